"""Listing the segments of successive frames that lie alike, so that one may become the other.

Lengths are in percent of the figure's size.
"""

from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._backends.pens.nearby import list_near, no_circles, set_circle
from rigcompile._backends.pens.polylines import TINY
from rigcompile._jit.allocation import empty, zeros
from rigcompile._jit.kernel import inlined, kernel, subroutine, unsigned
from rigcompile._jit.tuples import Vector, dot, subtract

_MAX_MISS = 5.0  # across a line, between where an end arrives and where it is handed over to
_ALONG_WEIGHT = 0.2  # of the squared miss along a line, which shows less
_MAX_DISTANCE = _MAX_MISS / _ALONG_WEIGHT**0.5  # between ends, and so between middles
_MIN_COSINE = 0.3  # between the two segments
_MAX_PAIRS_A_SEGMENT = 32


class Pairs(NamedTuple):
    """The P pairs between F frames and the frames that follow them."""

    olds: Ints  # (P,) segments
    news: Ints  # (P,)
    is_flipped: Bools  # (P,): whether they run opposite ways
    costs: Floats  # (P,) up to 2
    starts: Ints  # (F + 1,): where each frame's run of pairs starts


@kernel
def list_pairs(ends: Floats, arrivals: Floats, starts: Ints, cuts: Bools) -> Pairs:
    """List the pairs of the frames that have these (F + 2,) starts and (F,) cuts, as in `Cels`."""
    capacity = _MAX_PAIRS_A_SEGMENT * (starts[len(cuts)] - starts[0])
    pairs = Pairs(
        olds=empty(capacity, np.int64),
        news=empty(capacity, np.int64),
        is_flipped=empty(capacity, np.bool_),
        costs=empty(capacity, np.float64),
        starts=zeros(len(cuts) + 1, np.int64),
    )
    count = 0
    for frame in range(len(cuts)):
        if not cuts[frame]:
            frames = starts[frame], starts[frame + 1], starts[frame + 2]
            count = _add_pairs(ends, arrivals, frames, pairs, count)
        pairs.starts[frame + 1] = count
    return pairs


@subroutine
def _add_pairs(  # noqa: PLR0917
    ends: Floats, arrivals: Floats, starts: tuple[int, int, int], pairs: Pairs, count: int
) -> int:
    """Add the pairs between two frames, and give the new count."""
    first, middle, stop = starts
    middles = no_circles(stop - middle)
    for new in range(middle, stop):
        x, y = _middle(ends, new)
        set_circle(middles, new - middle, x, y, 0.0)

    near = empty(stop - middle, np.int64)
    end_count = count + _MAX_PAIRS_A_SEGMENT * (middle - first)
    for old in range(first, middle):
        x, y = _middle(arrivals, old)
        old_start, old_end = _ends_of(arrivals, old)
        old_step = subtract(old_end, old_start)
        old_squared = dot(old_step, old_step)
        discount = (1 - _ALONG_WEIGHT) / (old_squared + TINY)
        for index in range(list_near(middles, x, y, _MAX_DISTANCE, near)):
            new = middle + near[unsigned(index)]
            start, end = _ends_of(ends, new)
            step = subtract(end, start)
            product = dot(old_step, step)
            if product < 0:
                start, end = end, start
            start_cost = _miss_cost(subtract(start, old_start), old_step, discount)
            end_cost = _miss_cost(subtract(end, old_end), old_step, discount)
            lengths_squared = old_squared * dot(step, step) + TINY
            is_aligned = product * product >= _MIN_COSINE**2 * lengths_squared
            if is_aligned & (max(start_cost, end_cost) <= 1) & (count < end_count):
                pairs.olds[count] = old
                pairs.news[count] = new
                pairs.is_flipped[count] = product < 0
                pairs.costs[count] = start_cost + end_cost
                count += 1
    return count


@inlined
def _middle(ends: Floats, segment: int) -> tuple[float, float]:
    x = (ends[segment, 0, 0] + ends[segment, 1, 0]) / 2
    y = (ends[segment, 0, 1] + ends[segment, 1, 1]) / 2
    return x, y


@inlined
def _ends_of(ends: Floats, segment: int) -> tuple[Vector, Vector]:
    at = unsigned(segment)
    start = ends[at, 0, 0], ends[at, 0, 1], ends[at, 0, 2]
    end = ends[at, 1, 0], ends[at, 1, 1], ends[at, 1, 2]
    return start, end


@inlined
def _miss_cost(miss: Vector, line: Vector, discount: float) -> float:
    """Rate the miss between two ends as it shows, from 0 to 1 at the most that is allowed."""
    along = dot(miss, line)
    return (dot(miss, miss) - discount * along * along) * (1 / _MAX_MISS**2)
