"""One frame's strokes as polylines, for kernels.

A *place* on them is the number of a corner, plus the fraction of the way to the next.
"""

from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._jit.allocation import empty, zeros
from rigcompile._jit.kernel import inlined, subroutine

NONE = -1  # in place of a place or an index
TINY = 1e-9  # keeps a division by a squared length finite


class Polylines(NamedTuple):
    """The C corners of one frame's strokes."""

    points: Floats  # (C, 3)
    arrivals: Floats  # (C, 3)
    inks: Ints  # (C,): of the segment that starts there
    heads: Ints  # (C,): the first corner of its stroke
    tails: Ints  # (C,): the last
    outline: tuple[int, int]  # the first corner of the longest stroke, and the last


@subroutine
def chain_segments(ends: Floats, arrivals: Floats, inks: Ints, first: int, stop: int) -> Polylines:  # noqa: PLR0917
    """Join the segments from `first` to `stop` into strokes, where they come head to tail."""
    capacity = 2 * (stop - first)
    points = empty((capacity, 3), np.float64)
    carried = empty((capacity, 3), np.float64)
    corner_inks = zeros(capacity, np.int64)
    heads = empty(capacity, np.int64)
    tails = empty(capacity, np.int64)
    count = 0
    head = 0
    for segment in range(first, stop):
        is_joined = count > 0
        for axis in range(3):
            if is_joined and points[count - 1, axis] != ends[segment, 0, axis]:
                is_joined = False
        if not is_joined:
            head = count
        for end in range(1 if is_joined else 0, 2):
            for axis in range(3):
                points[count, axis] = ends[segment, end, axis]
                carried[count, axis] = arrivals[segment, end, axis]
            heads[count] = head
            count += 1
        corner_inks[count - 2] = inks[segment]

    for corner in range(count - 1, -1, -1):
        is_last = corner == count - 1 or heads[corner + 1] != heads[corner]
        tails[corner] = corner if is_last else tails[corner + 1]
    outline = _longest_stroke(points, tails, count)
    return Polylines(points[:count], carried[:count], corner_inks, heads, tails, outline)


@inlined
def _longest_stroke(points: Floats, tails: Ints, count: int) -> tuple[int, int]:
    longest = (0, 0)
    greatest_length = 0.0
    head = 0
    while head < count:
        length = 0.0
        for corner in range(head, tails[head]):
            length += np.sqrt(squared_distance(points, corner, points, corner + 1))
        if length > greatest_length:
            longest = (head, tails[head])
            greatest_length = length
        head = tails[head] + 1
    return longest


@inlined
def nearest_place(  # noqa: PLR0917
    drawing: Polylines, corners: tuple[int, int], points: Floats, point: int, max_distance: float
) -> float:
    """Find the place between two corners that is nearest to one of some points, or else -1."""
    nearest = float(NONE)
    least = max_distance**2
    for corner in range(corners[0], corners[1]):
        if corner != drawing.tails[corner]:
            t, distance_squared = closest_on_segment(
                drawing.points, corner, corner + 1, points, point
            )
            if distance_squared < least:
                nearest = corner + t
                least = distance_squared
    return nearest


@inlined
def mean_squared_step(drawing: Polylines) -> float:
    """Measure how far the figure carries the corners by the next frame."""
    total = 0.0
    for corner in range(len(drawing.points)):
        total += squared_distance(drawing.points, corner, drawing.arrivals, corner)
    return total / max(len(drawing.points), 1)


@inlined
def interpolate(corners: Floats, place: float, out: Floats, row: int) -> None:
    """Put the point at a place along (C, 3) corners into a row of `out`."""
    corner = int(place)
    t = place - corner
    for axis in range(3):
        out[row, axis] = corners[corner, axis]
        if t > 0:
            out[row, axis] += t * (corners[corner + 1, axis] - corners[corner, axis])


@inlined
def squared_distance(points: Floats, point: int, others: Floats, other: int) -> float:
    """Measure from one of some points to one of some others."""
    total = 0.0
    for axis in range(3):
        total += (points[point, axis] - others[other, axis]) ** 2
    return total


@inlined
def closest_on_segment(  # noqa: PLR0917
    ends: Floats, a: int, b: int, points: Floats, point: int
) -> tuple[float, float]:
    """Find the fraction of the way from a to b that is nearest to a point, and its squared miss."""
    along = 0.0
    for axis in range(3):
        along += (points[point, axis] - ends[a, axis]) * (ends[b, axis] - ends[a, axis])
    t = min(max(along / (squared_distance(ends, a, ends, b) + TINY), 0.0), 1.0)
    miss_squared = 0.0
    for axis in range(3):
        nearest = ends[a, axis] + t * (ends[b, axis] - ends[a, axis])
        miss_squared += (points[point, axis] - nearest) ** 2
    return t, miss_squared
