"""Finding the best line from left to right through an image, by dynamic programming."""

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._jit.allocation import full, zeros
from rigcompile._jit.kernel import kernel

_MAX_RISE = 2  # pixels from one column to the next
_OFF_PATH = -1


def best_path(gains: Floats, slope_cost: float) -> Ints:
    """Give the (N, 2) columns and rows of the path that gathers most, wherever its ends are.

    Args:
        gains: (H, W), negative where a path should not go.
        slope_cost: For each squared pixel of rise from one column to the next.
    """
    rows = _best_rows(np.ascontiguousarray(gains.T, float), slope_cost)
    columns = np.flatnonzero(rows != _OFF_PATH)
    return np.column_stack([columns, rows[columns]])


@kernel
def _best_rows(gains: Floats, slope_cost: float) -> Ints:
    column_count, height = gains.shape
    totals = zeros((column_count, height), np.float64)
    previous = full((column_count, height), _OFF_PATH, np.int64)
    last_column = last_row = 0
    for column in range(column_count):
        for row in range(height):
            best = 0.0
            for before in range(max(row - _MAX_RISE, 0), min(row + _MAX_RISE + 1, height)):
                total = totals[column - 1, before] - slope_cost * (row - before) ** 2
                if column > 0 and total > best:
                    best = total
                    previous[column, row] = before
            totals[column, row] = best + gains[column, row]
            if totals[column, row] > totals[last_column, last_row]:
                last_column, last_row = column, row

    rows = full(column_count, _OFF_PATH, np.int64)
    while last_row != _OFF_PATH:
        rows[last_column] = last_row
        last_row = previous[last_column, last_row]
        last_column -= 1
    return rows
