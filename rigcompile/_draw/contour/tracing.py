"""From a rendered image to chains of points: the outline, and the lines inside it.

A chain is a run of rows in a `path` array, about STEP pixels apart. The last column is 1 where a chain starts.
"""

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._draw.raster import EMPTY
from rigcompile._jit.kernel import inlined, subroutine

STEP = 3
X, Y, WORTH, STARTS = range(4)
OUTLINE_WORTH = 1.5
_REACH = 4  # how far a line may jump, in pixels


@inlined
def put(path: Floats, count: int, x: float, y: float, worth: float, starts: bool) -> int:
    """Add a point, if there is room, and return the new count."""
    if count == len(path):
        return count
    path[count, X], path[count, Y], path[count, WORTH], path[count, STARTS] = x, y, worth, starts
    return count + 1


@subroutine
def trace_outline(ids: Ints, path: Floats) -> int:
    """Closed loops round the figure and its holes, each ending on its first point. Returns the points' count."""
    done = np.zeros(ids.shape, np.bool_)  # whether a pixel's lower side has been walked
    count = 0
    for row in range(ids.shape[0] - 2, 0, -1):
        for column in range(1, ids.shape[1] - 1):
            if (
                ids[row, column] != EMPTY
                and ids[row + 1, column] == EMPTY
                and not done[row, column]
            ):
                count = _walk_loop(ids, done, row, column, path, count)
    return count


@inlined
def _walk_loop(ids: Ints, done: Ints, row: int, column: int, path: Floats, count: int) -> int:
    """Walk along pixel sides, with (out_x, out_y) pointing from a filled pixel to an empty one."""
    first, x, y, out_x, out_y, sides = count, column, row, 0, 1, 0
    while True:
        if out_y == 1:
            done[y, x] = True
        if sides % STEP == 0:
            # Just short of the true edge, so that the point still rounds to its own pixel.
            count = put(path, count, x + 0.49 * out_x, y + 0.49 * out_y, OUTLINE_WORTH, sides == 0)
        sides += 1
        on_x, on_y = out_y, -out_x
        if ids[y + on_y + out_y, x + on_x + out_x] != EMPTY:
            x, y, out_x, out_y = x + on_x + out_x, y + on_y + out_y, -on_x, -on_y
        elif ids[y + on_y, x + on_x] != EMPTY:
            x, y = x + on_x, y + on_y
        else:
            out_x, out_y = on_x, on_y
        if x == column and y == row and out_y == 1:
            break
    return first if sides < 4 * STEP else put(path, count, column, row + 0.49, OUTLINE_WORTH, False)


@subroutine
def trace_lines(worth: Floats, path: Floats, count: int) -> int:
    """Follow the pixels that have some worth into chains, wiping them on the way. Returns the new count."""
    for row in range(worth.shape[0]):
        for column in range(worth.shape[1]):
            if worth[row, column] > 0 and count < len(path):
                first = count
                count = put(path, count, column, row, worth[row, column], False)
                count = _follow(worth, path, count, 0.0, 0.0)
                if (
                    count - first > 1
                ):  # Turn the chain round, and carry on from the seed the other way.
                    _reverse(path, first, count)
                    back = max(first, count - 3)
                    dx, dy = column - path[back, X], row - path[back, Y]
                    count = _follow(
                        worth, path, count, dx / np.hypot(dx, dy), dy / np.hypot(dx, dy)
                    )
                path[first, STARTS] = 1
                if count - first < 3:
                    count = first
    return count


@inlined
def _follow(worth: Floats, path: Floats, count: int, dx: float, dy: float) -> int:
    """Extend the last chain. Each step prefers to go straight on, STEP pixels, to a pixel of worth."""
    x, y = int(path[count - 1, X]), int(path[count - 1, Y])
    while count < len(path):
        best, to_x, to_y = -np.inf, 0, 0
        for j in range(-_REACH, _REACH + 1):
            for i in range(-_REACH, _REACH + 1):
                if worth[y + j, x + i] > 0:
                    distance = np.sqrt(i * i + j * j)
                    ahead = (i * dx + j * dy) / max(distance, 1.0)
                    merit = (
                        ahead - 0.15 * abs(distance - STEP) + 0.5 * min(worth[y + j, x + i], 1.0)
                    )
                    if distance > 2.3 and ahead > -0.3 and merit > best:
                        best, to_x, to_y = merit, i, j
        found = worth[y + to_y, x + to_x]
        for j in range(-2, 3):
            for i in range(-2, 3):
                if i * i + j * j <= 5:
                    worth[y + j, x + i] = 0
        if best == -np.inf:
            break
        x, y = x + to_x, y + to_y
        count = put(path, count, x, y, found, False)
        dx, dy = dx + to_x / STEP, dy + to_y / STEP
        size = np.hypot(dx, dy) + 1e-9
        dx, dy = dx / size, dy / size
    return count


@inlined
def _reverse(path: Floats, first: int, end: int) -> None:
    for offset in range((end - first) // 2):
        a, b = first + offset, end - 1 - offset
        for column in range(path.shape[1]):
            path[a, column], path[b, column] = path[b, column], path[a, column]
