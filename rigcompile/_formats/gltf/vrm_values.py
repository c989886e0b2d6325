"""Checking the values in VRM's unchecked JSON. A bad one raises one of `MALFORMED_JSON_ERRORS`."""

from collections.abc import Sized
from typing import Any

from rigcompile._rig.physics import Point

_MAX_NUMBER = 1e9  # far above any length, force or angle, and safe to square


def number(value: Any) -> float:
    """Read a finite number."""
    result = float(value)
    if not abs(result) < _MAX_NUMBER:  # Written with `not`, the comparison refuses NaN too.
        raise ValueError(value)
    return result


def point(values: Any) -> Point:
    """Read three numbers."""
    x, y, z = values
    return number(x), number(y), number(z)


def index_in(items: Sized, value: Any) -> int:
    """Read the index of one of these items."""
    index = int(value)
    if not 0 <= index < len(items):
        raise IndexError(value)
    return index
