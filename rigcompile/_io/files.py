"""Reading files within the size limit, and noticing when they change."""

import os
import unicodedata
from pathlib import Path

from rigcompile import _limits
from rigcompile._errors import RigError

_GIT_LFS_POINTER = b"version https://git-lfs"


def read_bytes(path: Path) -> bytes:
    """Read a regular file. An error does not name the file: the caller adds that."""
    try:
        if not path.exists():
            raise RigError(f"no such file. Check the path: it leads to {path.absolute()}")
        if not path.is_file():
            raise RigError("this is a folder or a device. Give the path of a file.")
        _limits.check(path.stat().st_size, _limits.FILE_BYTES, "bytes", "Use a smaller file.")
        data = path.read_bytes()
    except (OSError, ValueError) as error:  # A NUL in the path is a ValueError.
        raise RigError(f"cannot be read: {reason(error)}.") from None
    if data.startswith(_GIT_LFS_POINTER):
        raise RigError(
            "this is a Git LFS pointer, not the file itself. Run `git lfs pull` to fetch it."
        )
    return data


def file_on_disk(path: Path) -> Path:
    """Find the file that holds a path such as pack.zip/model.pmx. Any other path is its own."""
    # Path.is_file would raise for a name that is too long, where os.path.isfile says no.
    holders = (parent for parent in path.parents if os.path.isfile(parent))  # noqa: PTH113
    return next(holders, path)


def path_from(folder: Path, target: Path) -> Path:
    """Find the way from a folder to a target, as a relative path if possible."""
    try:
        return Path(os.path.relpath(target, folder))
    except ValueError:  # They are on different Windows drives.
        return target.absolute()


def fold_name(name: str) -> str:
    """Make a key that is the same in any letter case, and for macOS's decomposed letters."""
    return unicodedata.normalize("NFC", name).casefold()


def stamp(path: Path) -> object:
    """Make a cache key that changes when the file does, or when a .bin file beside a .gltf does.

    It is None while the file cannot be reached.
    """
    try:
        files = [file_on_disk(path)]
        if path.suffix.lower() == ".gltf":
            files += sorted(path.parent.glob("*.bin"))
        statuses = [file.stat() for file in files]
    except (OSError, ValueError):
        return None
    return tuple((status.st_mtime_ns, status.st_size) for status in statuses)


def reason(error: Exception) -> str:
    """Give the system's words for an error, without its number and path."""
    return str(getattr(error, "strerror", None) or error)
