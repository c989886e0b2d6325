"""Parsing binary FBX into records."""

import struct
import zlib
from functools import partial

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats
from rigcompile._formats.fbx.records import (
    SIMPLIFY_HINT,
    Record,
    Value,
    check_tree,
    check_version,
    damaged,
)

MAGIC = b"Kaydara FBX Binary"

_FULL_MAGIC = MAGIC + b"  \0\x1a"  # A byte for the byte order follows it.
_FIRST_WIDE_VERSION = 7500  # From this one, a record's offsets have 64 bits.
# The `struct` code for each of FBX's type letters.
_SCALARS = {"B": "b", "C": "b", "Z": "B", "Y": "h", "I": "i", "L": "q", "F": "f", "D": "d"}
_ARRAYS = {"b": "b", "c": "b", "i": "i", "l": "q", "f": "f", "d": "d"}
_STRINGS = ("S", "R")


def parse_binary(data: bytes) -> Record:
    """Parse a file into a nameless record that holds its top-level ones."""
    return _BinaryParser(data).parse()


class _BinaryParser:
    """A cursor over the file, which checks every length against the bytes that are left."""

    def __init__(self, data: bytes) -> None:
        self._data = memoryview(data)
        self._position = len(_FULL_MAGIC)
        self._byte_order = ">" if self._take(1)[0] else "<"
        if not data.startswith(_FULL_MAGIC):
            raise damaged("its bytes were altered, as saving it from a text editor does")
        (version,) = self._unpack("I")
        check_version(version)
        self._header = "QQQB" if version >= _FIRST_WIDE_VERSION else "IIIB"
        self._record_count = 0
        self._array_values = 0

    def parse(self) -> Record:
        """Parse every record."""
        return Record("", children=self._records(len(self._data), depth=0))

    def _take(self, length: int) -> memoryview:
        start = self._position
        self._position += length
        if self._position > len(self._data):
            raise damaged("it is cut short")
        return self._data[start : self._position]

    def _unpack(self, codes: str) -> tuple[int, ...]:
        layout = self._byte_order + codes
        return struct.unpack(layout, self._take(struct.calcsize(layout)))

    def _records(self, parent_end: int, depth: int) -> list[Record]:
        """Parse siblings, up to their parent's end or the null record that closes them."""
        records = []
        while self._position < parent_end:
            start = self._position
            end, value_count, _, name_length = self._unpack(self._header)
            if end == 0:
                break
            if end > len(self._data):
                raise damaged("it is cut short")
            # Values count too, or one record could hold a billion.
            self._record_count += 1 + value_count // _limits.FBX_VALUES_PER_RECORD
            check_tree(self._record_count, depth)

            name = str(self._take(name_length), "latin-1")
            values = [self._value() for _ in range(value_count)]
            if not self._position <= end <= parent_end:
                raise damaged(f"the record at byte {start:,} has a wrong length")
            records.append(Record(name, values, self._records(end, depth + 1)))
            self._position = end
        return records

    def _value(self) -> Value:
        letter = chr(self._take(1)[0])
        if letter in _SCALARS:
            return self._unpack(_SCALARS[letter])[0]
        if letter in _STRINGS:
            (length,) = self._unpack("I")
            return bytes(self._take(length))
        if letter not in _ARRAYS:
            raise damaged(f"the value at byte {self._position - 1:,} is of no known type")

        count, compressed, length = self._unpack("III")
        stored = self._take(length)
        self._array_values += count
        _limits.check(self._array_values, _limits.FBX_ARRAY_VALUES, "numbers", SIMPLIFY_HINT)
        dtype = self._byte_order + _ARRAYS[letter]
        return partial(_decode_array, stored, dtype, count, compressed=bool(compressed))


def _decode_array(stored: memoryview, dtype: str, count: int, *, compressed: bool) -> Floats:
    size = count * np.dtype(dtype).itemsize
    content: bytes | memoryview = stored
    if compressed and count:
        inflater = zlib.decompressobj()
        try:
            # The spare byte lets it reach the checksum, and shows an array that is too long.
            content = inflater.decompress(stored, size + 1)
        except zlib.error:
            raise damaged("a compressed array cannot be unpacked") from None
    if count and len(content) != size:
        raise damaged(f"an array does not hold the {count:,} numbers that it declares")
    return np.frombuffer(content, dtype, count)
