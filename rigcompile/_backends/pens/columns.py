"""Writing millions of rows of text at once.

A column is an (N, width) array of bytes. Its zeros are padding, which `join` leaves out.
"""

import numpy as np

from rigcompile._arrays import Bools, Ints


def join(*columns: bytes | Ints) -> bytes:
    """Write rows from their columns, of which plain bytes are the same in every row."""
    row_count = next(len(column) for column in columns if not isinstance(column, bytes))
    arrays = []
    for column in columns:
        array = np.frombuffer(column, np.uint8) if isinstance(column, bytes) else column
        arrays.append(np.broadcast_to(array, (row_count, array.shape[-1])))
    table = np.concatenate(arrays, axis=1)
    return bytes(table[table != 0].tobytes())


def either(condition: Bools, if_true: bytes, if_false: bytes) -> Ints:
    """Make a column of one text or the other."""
    texts = np.array([if_false, if_true])
    return np.asarray(texts.view(np.uint8).reshape(2, -1)[condition.astype(np.intp)])


def digits(numbers: Ints, base: int, width: int) -> Ints:
    """Split (N,) numbers that are not negative into (N, width) digits, the highest first."""
    result = np.empty((width, len(numbers)), np.uint8)
    for place in reversed(range(width)):
        quotients = numbers // base
        result[place] = numbers - base * quotients
        numbers = quotients
    return result.T


def decimal(steps: Ints, decimals: int = 0, *, min_decimals: int = 0) -> Ints:
    """Make a column of steps of 10 ** -decimals, with no needless zero at either end."""
    sizes = np.abs(steps)
    width = max(len(str(sizes.max(initial=0))), decimals + 1)
    point = width - decimals
    places = digits(sizes, 10, width).T

    is_shown = places != 0
    is_shown[point - 1 : point + min_decimals] = True
    for place in range(1, point):
        is_shown[place] |= is_shown[place - 1]
    for place in reversed(range(point, width - 1)):
        is_shown[place] |= is_shown[place + 1]

    text = np.where(is_shown, places + ord("0"), 0).T
    signs = either(steps < 0, b"-", b"")
    points = either(is_shown[point:].any(axis=0), b".", b"")
    return np.concatenate([signs, text[:, :point], points, text[:, point:]], axis=1)
