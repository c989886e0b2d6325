"""Array types, and the index arithmetic that several stages share."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# The names document intent. Precision is left open: poses are float64 and vertices float32.
Floats: TypeAlias = NDArray[Any]
Ints: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[np.bool_]


def distinct_rows(rows: Ints) -> tuple[Ints, Ints]:
    """Number the distinct rows of an (N, C) array in order of first appearance.

    Returns the index of each distinct row's first appearance, and every row's number.
    """
    rows = np.ascontiguousarray(rows)
    keys = rows.view(np.dtype((np.void, rows.itemsize * rows.shape[1]))).ravel()
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return first[order], np.argsort(order)[inverse]


def offsets(counts: Ints) -> Ints:
    """Where each of N runs with these lengths starts, and where the last ends: shape (N + 1,)."""
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)


def runs(flags: Bools) -> Ints:
    """(R, 2): where each run of true starts, and where it has ended."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def chunks(count: int, size: int) -> list[slice]:
    """Slices of at most `size` items that cover `count` items."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def in_blocks(function: Callable[[Floats], Floats], times: Floats) -> Floats:
    """A function of many times, without holding whole poses for all of them."""
    return np.concatenate([function(times[block]) for block in chunks(len(times), 1024)])
