"""A file as a reader gets it, and the way to the files that it names."""

import os
import unicodedata
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from rigcompile._errors import located
from rigcompile._io.files import read_bytes
from rigcompile._io.text import decode_text


@dataclass(frozen=True)
class InputFile:
    """A file as a reader gets it.

    Attributes:
        allow_outside: Whether it may refer to files outside its own folder.
        sibling_paths: The files that `sibling` has read so far.
    """

    path: Path
    data: bytes
    allow_outside: bool
    sibling_paths: set[Path] = field(default_factory=set, compare=False, kw_only=True)

    @property
    def name(self) -> str:
        """The file's name, without its folder."""
        return self.path.name

    @cached_property
    def text(self) -> str:
        """The content as text. It is decoded on first use, so a binary format never is."""
        return decode_text(self.data)

    def sibling(self, name: str) -> bytes | None:
        """Read a file that this one names, in any letter case and with either slash.

        Only a file that is read before the reader returns is known as an input, which saving
        never replaces.

        Returns:
            Its content, or None if it is missing, or outside the folder without `allow_outside`.

        Raises:
            RigError: It is there, but cannot be read.
        """
        folder = Path(os.path.realpath(self.path.absolute().parent))
        path = _find_file(folder, name.replace("\\", "/"))
        if path is None or not (self.allow_outside or path.is_relative_to(folder)):
            return None
        self.sibling_paths.add(path)
        with located(name):
            return read_bytes(path)


def fold_name(name: str) -> str:
    """Make a key that is the same in any letter case, and for macOS's decomposed letters."""
    return unicodedata.normalize("NFC", name).casefold()


def _find_file(folder: Path, name: str) -> Path | None:
    """Find the real path of a file, matching each part of its name in any letter case."""
    if name.startswith("//"):  # Windows would ask the network for it.
        return None
    path = folder
    try:
        for part in Path(name).parts:
            path = _find_child(path, part)
        return Path(os.path.realpath(path)) if path.is_file() else None
    except (OSError, ValueError):  # A NUL in the name is a ValueError.
        return None


def _find_child(folder: Path, name: str) -> Path:
    exact = folder / name
    if exact.exists():
        return exact
    key = fold_name(name)
    matches = (child for child in folder.iterdir() if fold_name(child.name) == key)
    return min(matches, default=exact)
