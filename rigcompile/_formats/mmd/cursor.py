"""Reading a binary file from front to back, never past its end, and MMD's names and axes."""

import struct
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from rigcompile import _limits
from rigcompile._arrays import Floats, Ints
from rigcompile._errors import RigError

_MAX_NUMBER = 1e15  # Far beyond any model, and its square still fits a float32.


def damaged(fault: str) -> RigError:
    """Make the error for a file that breaks its format."""
    return RigError(f"the file is damaged: {fault}. Download or export it again.")


class Cursor:
    """A position in little-endian data.

    Attributes:
        section: The plural noun for what is being read, for errors.
    """

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.offset = 0
        self.section = "header"

    @property
    def remaining(self) -> int:
        """The number of bytes that are still to be read."""
        return len(self.data) - self.offset

    def skip(self, size: int) -> int:
        """Pass over some bytes, and return the offset of the first."""
        self._require(size)
        self.offset += size
        return self.offset - size

    def take(self, size: int) -> bytes:
        """Read some bytes."""
        start = self.skip(size)
        return self.data[start : self.offset]

    def unpack(self, layout: str) -> tuple[Any, ...]:
        """Read the fields of a `struct` layout."""
        start = self.skip(struct.calcsize("<" + layout))
        return struct.unpack_from("<" + layout, self.data, start)

    def integer(self, layout: str) -> int:
        """Read one whole number."""
        return int(self.unpack(layout)[0])

    def array(self, dtype: DTypeLike, count: int) -> Floats:
        """View the next `count` records."""
        start = self.skip(np.dtype(dtype).itemsize * count)
        return np.frombuffer(self.data, dtype, count, start)

    def begin(self, section: str, layout: str, min_size: int, limit: int) -> int:
        """Read the count that starts a section of records, each of at least `min_size` bytes."""
        self.section = section
        count = self.integer(layout)
        self._require(count * min_size)
        _limits.check(count, limit, section, "Use a simpler file.")
        return count

    def _require(self, size: int) -> None:
        if not 0 <= size <= self.remaining:
            raise damaged(f"it ends within its {self.section}")


def before_nul(field: bytes) -> bytes:
    """Cut a name from its field, which holds rubbish after the terminator."""
    return field.partition(b"\0")[0]


def shift_jis(field: bytes) -> str:
    """Decode a name, without the half of a character that its field's width may have left."""
    return before_nul(field).decode("cp932", "replace").removesuffix("\ufffd")


def finite(values: ArrayLike, what: str) -> Floats:
    """Convert to float64, or refuse what is no usable number."""
    with np.errstate(invalid="ignore"):  # Widening a signalling NaN warns.
        numbers = np.asarray(values, float)
    if not (np.abs(numbers) < _MAX_NUMBER).all():
        raise damaged(f"its {what} hold a number that is infinite or undefined")
    return numbers


def finite_or_zero(values: ArrayLike) -> Floats:
    """Convert to float64, for numbers that editors leave undefined and a model can do without."""
    with np.errstate(invalid="ignore"):
        numbers = np.asarray(values, float)
    return np.where(np.abs(numbers) < _MAX_NUMBER, numbers, 0)


def check_indices(indices: ArrayLike, count: int, fault: str) -> Ints:
    """Refuse indices that are not from 0 to `count` - 1."""
    checked = np.asarray(indices, np.int64)
    if ((checked < 0) | (checked >= count)).any():
        raise damaged(fault)
    return checked


def points(values: ArrayLike, what: str) -> Floats:
    """Convert (..., 3) points or offsets from MMD's left-handed axes."""
    return np.asarray(finite(values, what) * (1, 1, -1))


def rotations(values: ArrayLike, what: str) -> Floats:
    """Convert (..., 4) quaternions from MMD's left-handed axes. They are not normalised."""
    return np.asarray(finite(values, what) * (-1, -1, 1, 1))
