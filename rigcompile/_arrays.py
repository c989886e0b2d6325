"""Array types, and the index arithmetic that several stages share."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# The names document intent. Precision is left open: poses are float64 and vertices float32.
Floats: TypeAlias = NDArray[Any]
Ints: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[np.bool_]

_TIMES_PER_BLOCK = 1024
_POSES_PER_BLOCK = 256
_JOINTS_PER_BLOCK = 1 << 17  # summed over its poses


def distinct_rows(rows: Ints) -> tuple[Ints, Ints]:
    """Number the D distinct rows of an (N, C) array, in order of first appearance.

    Returns:
        The (D,) index at which each distinct row first appears, and the (N,) number of every row.
    """
    rows = np.ascontiguousarray(rows)
    # Seen as one string of bytes each, rows sort much sooner than with `np.unique(axis=0)`.
    row_dtype = np.dtype((np.void, rows.itemsize * rows.shape[1]))
    keys = rows.view(row_dtype).ravel()
    _, first_indices, sorted_numbers = np.unique(keys, return_index=True, return_inverse=True)

    by_appearance = np.argsort(first_indices)
    renumbered = np.argsort(by_appearance)
    return first_indices[by_appearance], renumbered[sorted_numbers]


def offsets(counts: Ints) -> Ints:
    """Find where each of N runs with these lengths starts, and where the last ends: (N + 1,)."""
    ends = np.cumsum(counts)
    return np.concatenate([[0], ends]).astype(np.int64)


def runs(flags: Bools) -> Ints:
    """Find the R runs of true values: (R, 2), each one's first index and the one after its last."""
    changes = np.diff(flags, prepend=False, append=False)
    return np.flatnonzero(changes).reshape(-1, 2)


def chunks(count: int, size: int) -> list[slice]:
    """Cut `count` items into slices of at most `size`."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def pose_blocks(count: int, joint_count: int) -> list[slice]:
    """Cut `count` poses into blocks that are quick to work on, and small even for a huge rig."""
    return chunks(count, min(max(_JOINTS_PER_BLOCK // max(joint_count, 1), 1), _POSES_PER_BLOCK))


def in_blocks(function: Callable[[Floats], Floats], times: Floats) -> Floats:
    """Evaluate a function of many times block by block, so that few whole poses are in memory."""
    blocks = chunks(len(times), _TIMES_PER_BLOCK)
    return np.concatenate([function(times[block]) for block in blocks])
