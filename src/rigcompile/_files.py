"""Reading files as people really save them, and writing them whole or not at all."""

import codecs
import io
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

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
        raise RigError(f"cannot be read: {_reason(error)}.") from None
    if data.startswith(b"version https://git-lfs"):
        raise RigError("this is a Git LFS pointer, not the file itself. Run `git lfs pull` to fetch it.")
    return data


def stamp(path: Path) -> object:
    """Changes when the file does, or when a .bin file beside a .gltf does."""
    try:
        files = [path, *(sorted(path.parent.glob("*.bin")) if path.suffix.lower() == ".gltf" else ())]
        return tuple((status.st_mtime_ns, status.st_size) for status in map(Path.stat, files))
    except (OSError, ValueError):
        return None


def sniff_encoding(data: bytes) -> str:
    """UTF-8, or UTF-16 with or without a byte order mark. Other encodings cannot be told apart."""
    if data.startswith(codecs.BOM_UTF16_LE) or (data[1:2] == b"\0" and data[0]):
        return "utf-16-le"
    return "utf-16-be" if data.startswith((codecs.BOM_UTF16_BE, b"\0")) else "utf-8"


def audio_length(path: Path) -> float:
    """In seconds."""
    from tinytag import TinyTag, TinyTagException

    with suppress(TinyTagException):
        if seconds := TinyTag.get(path.name, io.BytesIO(read_bytes(path)), tags=False).duration:
            return seconds
    raise RigError("its length cannot be read. Give an .ogg, .wav or .mp3 file.")


def decode_text(data: bytes) -> str:
    try:
        return data.decode(sniff_encoding(data)).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        if sniff_encoding(data) != "utf-8":
            raise RigError("it is UTF-16 text that is damaged or cut short. Save it again.") from None
        line = data.count(b"\n", 0, error.start) + 1
        raise RigError(
            f"line {line} is not UTF-8 text (GBK, Shift-JIS or ANSI, perhaps). "
            "Save the file again with the encoding UTF-8."
        ) from None


def decode_names(data: bytes) -> str:
    """Text in which only names can be other than ASCII, so a guess at the encoding does no harm.

    Motions from MikuMikuDance are in Shift-JIS, and always have kana. Others from Windows are most often in GBK.
    """
    if (encoding := sniff_encoding(data)) == "utf-8":
        with suppress(UnicodeDecodeError):
            return codecs.getincrementaldecoder("utf-8-sig")().decode(data)  # It may be only a file's start.
        encoding = "cp932" if re.search("[\u3041-\u30fa]", data.decode("cp932", "replace")) else "gbk"
    return data.decode(encoding, "replace").removeprefix("\ufeff")


def check_output(path: str | os.PathLike[str], *suffixes: str) -> Path:
    """The suffix chooses the format, and insisting on it keeps a slip from overwriting a model."""
    if Path(path).suffix.lower() not in suffixes:
        raise RigError(f"{path}: the output's name must end in {' or '.join(suffixes)}.")
    try:
        Path(path).stat()
    except (FileNotFoundError, NotADirectoryError):
        pass
    except (OSError, ValueError) as error:
        raise RigError(f"cannot write {path}: {_reason(error)}. Choose another name.") from None
    return Path(path)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only if the block finishes."""
    target = Path(os.path.realpath(path))
    draft = target.parent / f".rigcompile-{secrets.token_hex(4)}.tmp"
    try:
        if target.exists() and not target.is_file():
            raise RigError(f"cannot write {path}: it is a folder or a device. Give a file name.")
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise RigError(
            f"cannot write {path}: {_reason(error)}. It was left as it was. "
            "Check that the folder is writable, the disk has room and no other program holds the file."
        ) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def _reason(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error)
