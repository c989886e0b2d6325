"""Sealing the files that we write, so that a later run can tell that they are untouched.

A seal is a checksum of a file, at its end, in a place that every reader of its format skips.
Charts have no such place; `_chart/sealing.py` does the same job for them.
"""

import io
import struct
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from rigcompile._io.saving import NewFile

SEAL_BYTES = 20
_BLOCK = 1 << 20


@dataclass(frozen=True)
class _Ending:
    """How a format's last bytes are written with a seal in them."""

    replaces: int  # so many bytes of the unsealed file
    with_seal: Callable[[bytes], bytes]


def _png_chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


_PNG_END = _png_chunk(b"IEND", b"")
_ZIP_COMMENT = _Ending(2, lambda seal: struct.pack("<H", len(seal)) + seal)
_ENDINGS = {
    ".arcpkg": _ZIP_COMMENT,
    ".npz": _ZIP_COMMENT,
    ".png": _Ending(
        len(_PNG_END), lambda seal: _png_chunk(b"tEXt", b"Software\0" + seal) + _PNG_END
    ),
    ".gif": _Ending(1, lambda seal: b"\x21\xfe" + bytes([len(seal)]) + seal + b"\0;"),  # a comment
    ".html": _Ending(0, lambda seal: b"<!-- " + seal + b"-->\n"),
    ".glb": _Ending(SEAL_BYTES, lambda seal: seal),  # Its writer leaves these bytes unused.
}


def sealed_file(path: Path, write: Callable[[BinaryIO], object], *, owner: str = "") -> NewFile:
    """Describe a file to save. It needs no backup of an untouched file of the same owner.

    Args:
        path: Its suffix tells its format.
        write: Writes the unsealed content.
        owner: A scene's name, where another scene's file is not ours to replace.
    """
    ending = _ENDINGS[path.suffix.lower()]

    def write_sealed(file: BinaryIO) -> None:
        write(file)
        length = file.seek(-ending.replaces, io.SEEK_END)
        seal = _seal_of(file, length, owner)
        file.seek(length)
        file.write(ending.with_seal(seal))

    def is_sealed(old: Path) -> bool:
        length = old.stat().st_size - len(ending.with_seal(bytes(SEAL_BYTES)))
        with old.open("rb") as file:
            return length > 0 and ending.with_seal(_seal_of(file, length, owner)) == file.read()

    return NewFile(path=path, write=write_sealed, is_disposable=is_sealed)


def _seal_of(file: BinaryIO, length: int, owner: str) -> bytes:
    """Make the seal of a file's first bytes, and leave the file just after them."""
    checksum = zlib.crc32(owner.encode("utf-8", "replace"))
    file.seek(0)
    for start in range(0, length, _BLOCK):
        checksum = zlib.crc32(file.read(min(_BLOCK, length - start)), checksum)
    return b"rigcompile %08x " % checksum
