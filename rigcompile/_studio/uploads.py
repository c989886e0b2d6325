"""Files that the page sends. They wait in a scratch folder until a project can take them."""

import filecmp
import re
import shutil
from collections.abc import AsyncIterable
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from rigcompile import _limits
from rigcompile._errors import RigError, printable
from rigcompile._io.files import reason

# What Windows refuses in a name, or takes for a drive, a stream or a device.
_UNSAFE_PART = re.compile(
    r'.*[\x00-\x1f<>:"\\|?*].*|.*[. ]|(con|prn|aux|nul|com\d|lpt\d)(\..*)?|', re.I | re.S
)
_WAY_OUT = "Drop fewer or smaller files."


class Uploads:
    """The files that have arrived, by their paths within what was dropped."""

    def __init__(self) -> None:
        self._scratch = TemporaryDirectory(prefix="rigcompile-")
        self.folder = Path(self._scratch.name)
        self._sizes: dict[str, int] = {}

    @property
    def names(self) -> list[str]:
        """Their paths, with forward slashes."""
        return list(self._sizes)

    async def receive(self, name: str, content: AsyncIterable[bytes], stated_size: int) -> None:
        """Keep one file, whole or not at all."""
        if any(_UNSAFE_PART.fullmatch(part) for part in name.split("/")):
            raise RigError(f'"{printable(name)}" cannot be a file in a project. Rename it.')
        _limits.check(len(self._sizes) + 1, _limits.UPLOADED_FILES, "files", _WAY_OUT)
        self._check_size(name, stated_size)

        path = self.folder / name
        size = 0
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                self._sizes.pop(name, None)
                async for block in content:
                    size += len(block)
                    self._check_size(name, size)
                    file.write(block)
        except (OSError, ValueError) as error:
            raise RigError(f"{printable(name)} cannot be kept: {reason(error)}.") from None
        self._sizes[name] = size

    def discard(self, name: str) -> None:
        """Forget a file."""
        if self._sizes.pop(name, None) is not None:
            (self.folder / name).unlink()

    def move_into(self, project: Path) -> str:
        """Move them all into a project's folder, and give the prefix that their names have there.

        Nothing is replaced. If a name is taken, they all go into a new folder, since a model and
        its textures must stay together.
        """
        prefixes = ("" if number == 1 else f"added {number}/" for number in count(1))
        try:
            prefix = next(each for each in prefixes if self._fit_into(project, each))
            for name in self.names:
                target = project / prefix / name
                if not target.exists():
                    target.parent.mkdir(parents=True, exist_ok=True)
                    shutil.move(self.folder / name, target)
        except OSError as error:
            raise RigError(
                f"cannot write into {project}: {reason(error)}. Check that the folder is writable "
                "and the disk has room."
            ) from None
        finally:
            self._sizes.clear()
        return prefix

    def close(self) -> None:
        """Delete the scratch folder."""
        self._scratch.cleanup()

    def _check_size(self, name: str, size: int) -> None:
        others = sum(each for other, each in self._sizes.items() if other != name)
        _limits.check(others + size, _limits.UPLOADED_BYTES, "bytes at once", _WAY_OUT)

    def _fit_into(self, project: Path, prefix: str) -> bool:
        """Tell whether each name is free or has the same content, and no link leads it outside."""
        for name in self._sizes:
            target = project / prefix / name
            if not target.resolve().is_relative_to(project.resolve()) or target.is_symlink():
                return False
            if any(parent.is_file() for parent in target.parents):
                return False
            if target.exists() and not filecmp.cmp(self.folder / name, target, shallow=False):
                return False
        return True
