"""Reading files, within the size limit."""

from pathlib import Path

from rigcompile import _limits
from rigcompile._errors import RigError


def read_bytes(path: Path) -> bytes:
    """A regular file's content. The caller says which file it was."""
    try:
        if not path.exists():
            raise RigError(f"no such file. Check the path: it leads to {path.absolute()}")
        if not path.is_file():
            raise RigError("this is a folder or a device. Give the path of a file.")
        _limits.check(path.stat().st_size, _limits.FILE_BYTES, "bytes", "Use a smaller file.")
        data = path.read_bytes()
    except (OSError, ValueError) as error:
        raise RigError(f"cannot be read: {reason(error)}.") from None
    if data.startswith(b"version https://git-lfs"):
        raise RigError(
            "this is a Git LFS pointer, not the file itself. Run `git lfs pull` to fetch it."
        )
    return data


def stamp(path: Path) -> object:
    """Changes when the file does, or when a .bin file beside a .gltf does."""
    try:
        files = [
            path,
            *(sorted(path.parent.glob("*.bin")) if path.suffix.lower() == ".gltf" else ()),
        ]
        return tuple((status.st_mtime_ns, status.st_size) for status in map(Path.stat, files))
    except (OSError, ValueError):
        return None


def reason(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error)
