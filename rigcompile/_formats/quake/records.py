"""What MD2 and MDL share: tables of fixed records at stated offsets, and Quake's axes."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from rigcompile import _limits
from rigcompile._arrays import Floats, Ints
from rigcompile._errors import RigError

# Quake looks along +x, with +z up. These of its axes are glTF's x, y and z.
TO_GLTF_AXES = [1, 2, 0]


def damaged(fault: str) -> RigError:
    """Make the error for a file that contradicts itself."""
    return RigError(f"the file is damaged or cut short: {fault}. Download or export it again.")


def read_table(
    data: bytes, layout: DTypeLike, span: Ints | tuple[int, int], what: str
) -> NDArray[Any]:
    """View a table of records without copying it, if it lies inside the file.

    Args:
        data: The whole file.
        layout: The type of one record.
        span: The count of records, and the offset in bytes of the first.
        what: The plural noun that an error calls them.
    """
    count, offset = map(int, span)
    if count == 0:  # The offset of an empty table may be anything.
        return np.zeros(0, layout)
    end = offset + count * np.dtype(layout).itemsize
    if count < 0 or offset < 0 or end > len(data):
        raise damaged(f"its {what} lie outside it")
    return np.frombuffer(data, layout, count, offset)


def read_header(data: bytes, layout: np.dtype[np.void]) -> np.void:
    """View the record that a file starts with."""
    if len(data) < layout.itemsize:
        raise damaged("it ends inside its header")
    header: np.void = np.frombuffer(data, layout, 1)[0]
    return header


def read_name(field: bytes) -> str:
    """Decode a name. Tools leave rubbish after its NUL, and state no encoding."""
    stored = field.partition(b"\0")[0]
    for encoding in ("utf-8", "gb18030"):
        try:
            return stored.decode(encoding)
        except UnicodeDecodeError:
            continue
    return stored.decode("latin-1")


def check_indices(indices: Ints, count: int, what: str) -> None:
    """Refuse an index that is not one of `count` things. `what` is a noun with its article."""
    if ((indices < 0) | (indices >= count)).any():
        raise damaged(f"it names {what} that does not exist")


def finite(values: Floats, what: str) -> Floats:
    """Widen stored numbers to float64, and refuse them if any is NaN or endlessly large."""
    with np.errstate(invalid="ignore"):  # Casting a signalling NaN would warn.
        wide = values.astype(float)
    if not (np.abs(wide) < _limits.COORDINATE).all():
        raise damaged(f"its {what} hold NaN or a huge number")
    return wide
