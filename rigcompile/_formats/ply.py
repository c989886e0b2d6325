"""Reading the faces of a Stanford PLY file, in text or in either byte order.

A header declares *elements*, such as "vertex" and "face", and the *properties* of each one's
records. A property is a number, or a list of numbers with its length in front.
"""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, Ints, offsets
from rigcompile._errors import RigError
from rigcompile._formats import rigid
from rigcompile._io.text import decode_text
from rigcompile._jit.kernel import checked_kernel
from rigcompile._rig.model import Model

_TYPE_NAMES = {
    "i1": ("char", "int8"),
    "u1": ("uchar", "uint8"),
    "i2": ("short", "int16"),
    "u2": ("ushort", "uint16"),
    "i4": ("int", "int32"),
    "u4": ("uint", "uint32"),
    "i8": ("int64",),
    "u8": ("uint64",),
    "f2": ("float16",),
    "f4": ("float", "float32"),
    "f8": ("double", "float64"),
}
_TYPES = {name: np.dtype(code) for code, names in _TYPE_NAMES.items() for name in names}
_BYTE_ORDERS = {"ascii": None, "binary_little_endian": "<", "binary_big_endian": ">"}
_CORNER_LISTS = ("vertex_indices", "vertex_index")
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")
_HEADER_END = re.compile(rb"[\r\n][ \t]*end_header[ \t]*(\r\n|\n|\r)")
_MAX_HEADER_BYTES = 1 << 20
_BYTE_VALUES = 256.0


class _Property(NamedTuple):
    name: str
    dtype: np.dtype[Any]
    length_dtype: np.dtype[Any] | None  # None unless it is a list


@dataclass(frozen=True)
class _Element:
    name: str
    count: int
    properties: list[_Property] = field(default_factory=list)


class _Column(NamedTuple):
    """One property of all N records of an element."""

    values: Floats  # all the records' numbers, end to end
    lengths: Ints  # (N,)


def read_ply(name: str, data: bytes) -> Model:
    """Read a PLY file's vertices and faces, and skip whatever else it holds."""
    if data.startswith(_UTF16_MARKS):
        data = decode_text(data).encode()
    header_end = _HEADER_END.search(data, 0, _MAX_HEADER_BYTES)
    if not header_end:
        raise rigid.no_faces("PLY")
    byte_order, elements = _read_header(data[: header_end.start()])

    body = _Body(data[header_end.end() :], byte_order)
    columns: dict[str, _Column] = {}
    for element in elements:
        wanted = {"vertex": ("x", "y", "z"), "face": _CORNER_LISTS}.get(element.name, ())
        columns |= body.read(element, wanted)
    body.check_finished()

    faces = next((columns[key] for key in _CORNER_LISTS if key in columns), None)
    if faces is None:
        raise rigid.no_faces("PLY")
    if not all(axis in columns and (columns[axis].lengths == 1).all() for axis in "xyz"):
        raise _damaged("its vertices have no x, y and z")
    if len({len(columns[axis].values) for axis in "xyz"}) > 1:
        raise _damaged("it declares its vertices twice")
    # Clipping keeps the cast from overflowing, and leaves a bad index still out of range.
    corners = np.nan_to_num(faces.values, nan=-1).clip(-1, _limits.VERTICES).astype(int)
    positions = np.column_stack([columns[axis].values for axis in "xyz"])
    return rigid.polygon_model(
        name, "PLY", positions=positions, corners=corners, counts=faces.lengths
    )


def _damaged(cause: str) -> RigError:
    return RigError(f"this PLY file is damaged: {cause}. Export or download it again.")


def _read_header(header: bytes) -> tuple[str | None, list[_Element]]:
    """Read the byte order, which is None for text, and the elements."""
    byte_order = None
    elements: list[_Element] = []
    for number, line in enumerate(header.splitlines(), start=1):
        try:
            match line.decode("latin-1").split():
                case ["format", encoding, *_]:
                    byte_order = _BYTE_ORDERS[encoding]
                case ["element", name, count] if count.isdecimal():
                    elements.append(_Element(name, int(count)))
                case ["property", "list", length_type, item_type, name]:
                    found = _Property(name, _TYPES[item_type], _TYPES[length_type])
                    elements[-1].properties.append(found)
                case ["property", item_type, name]:
                    elements[-1].properties.append(_Property(name, _TYPES[item_type], None))
                case ["element" | "property", *_]:
                    raise ValueError
        except (LookupError, ValueError):
            raise _damaged(f"line {number} of its header cannot be read") from None
    return byte_order, elements


class _Body:
    """Reads element after element from a stream of *units*: bytes, or the numbers of a text."""

    def __init__(self, data: bytes, byte_order: str | None) -> None:
        self._byte_order = byte_order
        self._position = 0
        self._units: Floats = np.frombuffer(data, np.uint8)
        if byte_order is None:
            try:
                self._units = np.array(data.rstrip(b"\0\x1a").split(), float)
            except ValueError:
                raise _damaged("it has a word where a number should be") from None

    def read(self, element: _Element, wanted: tuple[str, ...]) -> dict[str, _Column]:
        """Pass over the next element's records, and return the wanted properties by name."""
        properties = element.properties
        if not properties:
            return {}
        cut_short = _damaged(f"it ends before its last {element.name[:20]!r} record")
        # Each property takes at least one unit, so a false count is refused before memory goes.
        if element.count * len(properties) > len(self._units) - self._position:
            raise cut_short
        limit = _limits.VERTICES if element.name == "vertex" else _limits.TRIANGLES
        _limits.check(element.count, limit, "records of one element", "Simplify the model.")

        # Per property, its column in `starts` and `lengths`, or -1.
        kept = {each.name: index for index, each in enumerate(properties) if each.name in wanted}
        slots = np.full(len(properties), -1)
        slots[list(kept.values())] = np.arange(len(kept))
        starts = np.zeros((element.count, len(kept)), np.int64)
        lengths = np.zeros_like(starts)
        layout = np.array([self._layout(each) for each in properties])
        is_big_endian = self._byte_order == ">"
        end = _walk(self._units, self._position, layout, is_big_endian, slots, starts, lengths)
        if end < 0:
            raise cut_short
        self._position = end
        return {
            name: self._gather(properties[index].dtype, starts[:, slot], lengths[:, slot])
            for slot, (name, index) in enumerate(kept.items())
        }

    def check_finished(self) -> None:
        """Refuse data past the last record: the header's counts or types must then be wrong."""
        rest = self._units[self._position :]
        is_padding = self._byte_order is not None and not rest.tobytes().strip(b"\0\r\n ")
        if len(rest) and not is_padding:
            raise _damaged("it holds more than its header declares")

    def _size(self, dtype: np.dtype[Any]) -> int:
        return dtype.itemsize if self._byte_order else 1

    def _layout(self, each: _Property) -> tuple[int, int]:
        """Count the units of a property's length, which is 0 if it is no list, and of an item."""
        length_size = 0 if each.length_dtype is None else self._size(each.length_dtype)
        return length_size, self._size(each.dtype)

    def _gather(self, dtype: np.dtype[Any], starts: Ints, lengths: Ints) -> _Column:
        """Collect the numbers of N runs, which begin at these units."""
        _limits.check(lengths.sum(), _limits.ACCESSOR_VALUES, "corners", "Simplify the model.")
        size = self._size(dtype)
        firsts = offsets(lengths)
        items = np.repeat(starts - size * firsts[:-1], lengths) + size * np.arange(firsts[-1])
        if self._byte_order is None:
            return _Column(self._units[items], lengths)
        raw = np.column_stack([self._units[items + byte] for byte in range(size)])
        with np.errstate(invalid="ignore"):  # A signalling NaN is refused later, like any other.
            values = raw.view(f"{self._byte_order}{dtype.str[1:]}").ravel().astype(float)
        return _Column(values, lengths)


@checked_kernel
def _walk(  # noqa: PLR0917
    units: Floats,
    position: int,
    layout: Ints,
    is_big_endian: bool,
    slots: Ints,
    starts: Ints,
    lengths: Ints,
) -> int:
    """Fill in where each record's kept properties start, and how many items they have.

    Returns:
        The position after the last record, or -1 if the records do not fit.
    """
    for record in range(len(starts)):
        for index in range(len(layout)):
            length_size, item_size = layout[index]
            if position + length_size > len(units):
                return -1
            length = 0.0 if length_size else 1.0
            for digit in range(length_size):
                offset = digit if is_big_endian else length_size - 1 - digit
                length = length * _BYTE_VALUES + units[position + offset]
            position += length_size
            # Written with `not`, the comparison refuses NaN too.
            if not 0 <= length * item_size <= len(units) - position:
                return -1
            if slots[index] >= 0:
                starts[record, slots[index]] = position
                lengths[record, slots[index]] = int(length)
            position += int(length) * item_size
    return position
