"""Where the files beside a chart are read from. Nothing outside that place is ever read."""

import posixpath
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Protocol

from rigcompile._errors import RigError
from rigcompile._io.files import read_bytes, reason

_OUTSIDE = "it is outside the chart's folder, and so is not read. Move it beside the chart."


class ChartFolder(Protocol):
    """A chart's folder, on the disk or in a package. Names are relative to it."""

    def has(self, name: str) -> bool:
        """Tell whether it holds this file."""

    def read(self, name: str) -> bytes:
        """Read a file, or raise a `RigError` that does not name it."""

    def path_of(self, name: str) -> Path:
        """Give the file on the disk that `read` opens for this name."""


@dataclass(frozen=True)
class DiskFolder:
    """A `ChartFolder` on the disk."""

    root: Path

    def has(self, name: str) -> bool:
        """Tell whether it holds this file."""
        try:
            return self.path_of(name).is_file()
        except (RigError, OSError):
            return False

    def read(self, name: str) -> bytes:
        """Read a file, or raise a `RigError` that does not name it."""
        return read_bytes(self.path_of(name))

    def path_of(self, name: str) -> Path:
        """Find a file's path, and refuse one that leads outside, even through a link."""
        path = self.root / inner_name(name)
        try:
            is_inside = path.resolve().is_relative_to(self.root.resolve())
        except (OSError, ValueError, RuntimeError) as error:  # a NUL, or a loop of links
            raise RigError(f"cannot be read: {reason(error)}.") from None
        if not is_inside:
            raise RigError(_OUTSIDE)
        return path


def inner_name(name: str, beside: str = "") -> str:
    """Spell a file's name from the chart's folder with `/`, and refuse one that leaves the folder.

    Args:
        name: As an author wrote it, perhaps on Windows.
        beside: The file that it is relative to, by default the chart.
    """
    joined = posixpath.join(posixpath.dirname(beside), name.replace("\\", "/"))
    normal = posixpath.normpath(joined)
    # This is decided from the text alone: on Windows, even looking at a share's path connects.
    if PureWindowsPath(name).anchor or normal.split("/")[0] == "..":
        raise RigError(_OUTSIDE)
    return normal
