"""One frame's strokes as polylines, for kernels.

A *place* on them is the number of a corner, plus the fraction of the way to the next.
"""

from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._backends.pens.nearby import list_near, no_circles, set_circle
from rigcompile._jit.allocation import empty, zeros
from rigcompile._jit.kernel import inlined, subroutine, unsigned
from rigcompile._jit.tuples import dot, scaled, subtract, vector_at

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
    circles: Floats  # round the segment that starts at each corner, for `list_near`
    near: Ints  # (C,) room for its results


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
    circles = _enclose_segments(points, tails, count)
    outline = _longest_stroke(points, tails, count)
    return Polylines(
        points[:count],
        carried[:count],
        corner_inks,
        heads,
        tails,
        outline,
        circles,
        empty(count, np.int64),
    )


@subroutine
def _enclose_segments(points: Floats, tails: Ints, count: int) -> Floats:
    circles = no_circles(count)
    for corner in range(count):
        if corner != tails[corner]:
            x = (points[corner, 0] + points[corner + 1, 0]) / 2
            y = (points[corner, 1] + points[corner + 1, 1]) / 2
            radius = np.sqrt(squared_distance(points, corner, points, corner + 1)) / 2
            set_circle(circles, corner, x, y, radius)
    return circles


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
    x, y = points[point, 0], points[point, 1]
    for index in range(list_near(drawing.circles, x, y, max_distance, drawing.near)):
        corner = drawing.near[index]
        if corners[0] <= corner < corners[1]:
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
        total += (points[unsigned(point), axis] - others[unsigned(other), axis]) ** 2
    return total


@inlined
def closest_on_segment(  # noqa: PLR0917
    ends: Floats, a: int, b: int, points: Floats, point: int
) -> tuple[float, float]:
    """Find the fraction of the way from a to b that is nearest to a point, and its squared miss."""
    start = vector_at(ends, unsigned(a))
    step = subtract(vector_at(ends, unsigned(b)), start)
    offset = subtract(vector_at(points, unsigned(point)), start)
    t = min(max(dot(offset, step) / (dot(step, step) + TINY), 0.0), 1.0)
    miss = subtract(offset, scaled(step, t))
    return t, dot(miss, miss)
