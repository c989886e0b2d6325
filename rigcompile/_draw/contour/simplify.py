"""Simplifying the inked points of each pose to a few segments, within a budget.

This is rate-distortion optimisation, with a *price* for each segment as the Lagrange multiplier. A
corner stays if losing it would add more error than that price, and a stroke stays if it explains
more than its segments cost. The price rises until the drawing fits its budget. `polylines` gives
the units of error.
"""

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._draw.contour.allowance import Allowance
from rigcompile._draw.contour.chains import OUTLINE
from rigcompile._draw.contour.polylines import WEIGHT, X, Y, segment_error, squared_distance
from rigcompile._draw.contour.selection import Selection
from rigcompile._draw.contour.sketches import Sketches
from rigcompile._draw.contour.snapping import Lattice, snap_stroke
from rigcompile._draw.strokes import Medium
from rigcompile._jit.allocation import empty, full, zeros
from rigcompile._jit.kernel import inlined, kernel, subroutine

OMISSION_ERROR = 1.0  # for each unit of length that is left out, at a saliency of 1
_MAX_WEIGHT = 4.0  # on an error, from its saliency. A mark of the face has as much.
_SHORT_LOOP = 80  # points of outline: a hole, or a prop that has come loose

_PRICE_GROWTH = 1.2  # in each round
_WARM_UP_ROUNDS = 12  # below the least price, so that the cheapest corners still go first
_MAX_SHORT_STROKE = 5  # segments
_LONG_STROKE_DISCOUNT = 0.5  # on the price of a longer stroke's segments
_UNKNOWN = -1.0  # in place of an error that has yet to be measured

_NO_LATTICE = Lattice(0.0, 0.0, 0.0, 0.0)


def simplify(
    sketches: Sketches, selection: Selection, poses: slice, *, allowance: Allowance, medium: Medium
) -> tuple[Floats, Ints, Ints]:
    """Draw some of the poses within their budget, on the medium's lattice.

    Returns:
        The (S, 2, 3) ends of the segments in the space of `Sketches.points`, the (S, 2) points of
        the sketches that they stand for, and each pose's count.
    """
    lattice = Lattice(*medium.origin, *medium.resolution)
    ends, sources, counts, _ = _simplify_poses(
        sketches, selection, poses.start, poses.stop, allowance=allowance, lattice=lattice
    )
    return ends, sources, counts


def segment_prices(
    sketches: Sketches, selection: Selection, poses: slice, *, allowance: Allowance
) -> Floats:
    """Find the price of a segment at which each of some poses fits the budget."""
    _, _, _, prices = _simplify_poses(
        sketches, selection, poses.start, poses.stop, allowance=allowance, lattice=_NO_LATTICE
    )
    return prices


@kernel
def _simplify_poses(  # noqa: PLR0917
    sketches: Sketches,
    selection: Selection,
    first_pose: int,
    end_pose: int,
    allowance: Allowance,
    lattice: Lattice,
) -> tuple[Floats, Ints, Ints, Floats]:
    """Return the segments' ends and their sources, and each pose's count and price."""
    pose_count = end_pose - first_pose
    point_count = sketches.pose_starts[end_pose] - sketches.pose_starts[first_pose]
    ends = empty((min(point_count, pose_count * allowance.budget), 2, 3), np.float64)
    sources = empty((len(ends), 2), np.int64)
    counts = zeros(pose_count, np.int64)
    prices = zeros(pose_count, np.float64)
    total = 0
    for index in range(pose_count):
        pose = first_pose + index
        unit = sketches.figure_sizes[pose] / 100
        points, heads, tails, values = _gather_strokes(sketches, selection, pose, unit)
        next_corner, prices[index] = _fit_budget(points, heads, tails, values, allowance)

        corners = points.copy()
        for stroke in range(len(heads)):
            if not values[stroke] > 0:
                continue
            head, tail = heads[stroke], tails[stroke]
            if lattice.step_x > 0:
                snap_stroke(points, corners, next_corner, head, tail, lattice, unit)
            corner = head
            while corner != tail:
                for axis in range(3):
                    ends[total, 0, axis] = corners[corner, axis] * unit
                    ends[total, 1, axis] = corners[next_corner[corner], axis] * unit
                sources[total, 0] = sketches.pose_starts[pose] + corner
                corner = next_corner[corner]
                sources[total, 1] = sketches.pose_starts[pose] + corner
                counts[index] += 1
                total += 1
    return ends[:total], sources[:total], counts, prices


@subroutine
def _gather_strokes(
    sketches: Sketches, selection: Selection, pose: int, unit: float
) -> tuple[Floats, Ints, Ints, Floats]:
    """Find a pose's unbroken runs of ink. `unit` is one percent of its size, in stage units.

    Returns:
        All the pose's points, with the columns of `polylines`. Then for each run: its first point,
        its last point, and its *value*, which is the error of leaving it out.
    """
    ink, bonus = selection
    start = sketches.pose_starts[pose]
    count = sketches.pose_starts[pose + 1] - start
    points = empty((count, WEIGHT + 1), np.float64)
    heads = empty(count, np.int64)
    tails = empty(count, np.int64)
    values = zeros(count, np.float64)
    stroke = -1
    for point in range(count):
        source = start + point
        for axis in range(3):
            points[point, axis] = sketches.points[source, axis] / unit
        if sketches.is_start[source]:
            points[point, WEIGHT] = 0.0
            continue

        previous = point - 1
        step = np.sqrt(squared_distance(points, point, points[previous, X], points[previous, Y]))
        saliency = sketches.saliency[source]
        importance = sketches.importance[source]
        points[point, WEIGHT] = step * importance * min(max(saliency, 1.0), _MAX_WEIGHT)
        if ink[source] == 1 and ink[source - 1] == 1:
            if stroke < 0 or tails[stroke] != previous:
                stroke += 1
                heads[stroke] = previous
            tails[stroke] = point
            values[stroke] += step * OMISSION_ERROR * saliency**2 * (1 + bonus[source]) * importance

    stroke_count = stroke + 1
    for stroke in range(stroke_count):
        # The main outline must outlast everything else.
        if sketches.kinds[start + heads[stroke]] == OUTLINE:
            relative_length = (tails[stroke] - heads[stroke]) / _SHORT_LOOP
            values[stroke] *= 1 + relative_length**4
    return points, heads[:stroke_count], tails[:stroke_count], values[:stroke_count]


@subroutine
def _fit_budget(  # noqa: PLR0917
    points: Floats, heads: Ints, tails: Ints, values: Floats, allowance: Allowance
) -> tuple[Ints, float]:
    """Drop corners and strokes at a rising price, until the segments fit the budget.

    A stroke is dropped by setting its value to 0.

    Returns:
        For each corner that is kept, the next one along its stroke; and the final price.
    """
    next_corner = _count_from_one(len(points))
    errors = zeros(len(points), np.float64)  # by corner: of the segment that starts there
    # Of one segment for the two that meet there.
    merged_errors = full(len(points), _UNKNOWN, np.float64)
    total = 0
    for stroke in range(len(heads)):
        total += tails[stroke] - heads[stroke]

    budget, min_price = allowance
    price = min_price / _PRICE_GROWTH**_WARM_UP_ROUNDS
    while price < min_price or total > budget:
        price *= _PRICE_GROWTH
        warming_up = price < min_price
        for stroke in range(len(heads)):
            if not values[stroke] > 0:
                continue
            # Try to merge each segment, from corner a to corner b, with the next, from b to c.
            a = heads[stroke]
            segments = 0
            error = 0.0
            while a != tails[stroke]:
                b = next_corner[a]
                if b != tails[stroke] and (warming_up or total > budget):
                    c = next_corner[b]
                    if merged_errors[b] == _UNKNOWN:
                        merged_errors[b] = segment_error(
                            points, a, c, points[a, X], points[a, Y], points[c, X], points[c, Y]
                        )
                    if merged_errors[b] - errors[a] - errors[b] < price:
                        next_corner[a] = c
                        errors[a] = merged_errors[b]
                        merged_errors[a] = merged_errors[c] = _UNKNOWN
                        total -= 1
                segments += 1
                error += errors[a]
                a = next_corner[a]

            # A stroke is judged by the segments that it has left, so only once the cheap corners
            # are gone.
            may_drop = not warming_up and total > budget
            if may_drop and _costs_too_much(values[stroke], error, segments, price):
                values[stroke] = 0
                total -= segments
    return next_corner, price


@subroutine
def _count_from_one(count: int) -> Ints:
    """Stand in for `np.arange`, which is slow to compile."""
    numbers = empty(count, np.int64)
    for index in range(count):
        numbers[index] = index + 1
    return numbers


@inlined
def _costs_too_much(value: float, error: float, segments: int, price: float) -> bool:
    """Tell whether a stroke's segments cost more than the error that they save."""
    if segments <= _MAX_SHORT_STROKE:
        return value - error < price * segments
    # A long stroke is kept however rough it has become: a coarse outline is better than none.
    return value < price * segments * _LONG_STROKE_DISCOUNT
