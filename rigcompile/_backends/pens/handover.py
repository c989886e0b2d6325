"""Handing each pen over to a segment of the next frame that lies about where it arrives.

The likeliest pairs are made first. A node goes to one place and takes all its segments along, so
that they stay joined on the way. It may part in two only where its stroke does.

Lengths are in percent of the figure's size.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._backends.pens.cels import Cels
from rigcompile._backends.pens.nearby import list_near, no_circles, set_circle
from rigcompile._backends.pens.polylines import NONE, TINY
from rigcompile._jit.allocation import empty, zeros
from rigcompile._jit.kernel import inlined, kernel, subroutine, unsigned
from rigcompile._jit.tuples import Vector, dot, subtract

_MAX_MISS = 5.0  # across a line, between where an end arrives and where it is handed over to
_ALONG_WEIGHT = 0.2  # of the squared miss along a line, which shows less
_MAX_DISTANCE = _MAX_MISS / _ALONG_WEIGHT**0.5  # between ends, and so between middles
_MIN_COSINE = 0.3  # between the two segments
_MAX_GAP = 0.8  # that may open between two segments of an unbroken stroke: about a line's width
_MAX_BREAK = 3.0  # and between two that are about to become separate strokes
_ROUNDS = 10  # in each of which pairs of twice the cost are made
_MAX_PAIRS_A_SEGMENT = 32

_OLD, _NEW, _FLIPPED = range(3)  # the columns of a pair


class _Segments(NamedTuple):
    """As in `Cels`. The kernel changes `arrivals`, and turns segments round."""

    ends: Floats
    arrivals: Floats
    nodes: Ints
    lines: Ints


class _AllNodes(NamedTuple):
    """The N nodes of all frames."""

    points: Floats  # (N, 3)
    degrees: Ints  # (N,): how many segments end there
    destinations: Ints  # (N,): the node of the next frame that it goes to, or -1
    numbers: Ints  # (N,): which it shares with the node that it comes from


def hand_over(cels: Cels) -> Cels:
    """Number the lines and nodes that go on from frame to frame, from nodes of one frame each."""
    assert cels.nodes is not None
    unit = np.float32(cels.figure_size / 100)
    lines = np.arange(len(cels.ends))
    segments = _Segments(cels.ends / unit, cels.arrivals / unit, cels.nodes.copy(), lines)
    degrees = np.bincount(cels.nodes.ravel())
    points = np.zeros((len(degrees), 3), np.float32)
    points[cels.nodes] = segments.ends
    nodes = _AllNodes(points, degrees, np.full(len(degrees), NONE), np.arange(len(degrees)))
    _match_frames(segments, nodes, cels.starts, cels.cuts)

    destinations = nodes.destinations[segments.nodes]
    arrivals = np.where(destinations[..., None] == NONE, segments.arrivals, points[destinations])
    return replace(
        cels,
        ends=segments.ends * unit,
        arrivals=arrivals * unit,
        nodes=nodes.numbers[segments.nodes],
        lines=segments.lines,
    )


@kernel
def _match_frames(segments: _Segments, nodes: _AllNodes, starts: Ints, cuts: Bools) -> None:
    """Pair the segments of each frame with those of the next."""
    is_handed_over = zeros(len(segments.lines), np.bool_)
    for frame in range(len(starts) - 2):
        if cuts[frame]:
            continue
        pairs, costs = _list_pairs(segments, starts[frame], starts[frame + 1], starts[frame + 2])
        for doublings in range(_ROUNDS):
            max_cost = 2.0 ** (doublings + 2 - _ROUNDS)
            for pair in range(len(costs)):
                old, new = pairs[pair, _OLD], pairs[pair, _NEW]
                if costs[pair] > max_cost or is_handed_over[old] or segments.lines[new] != new:
                    continue
                if _stays_joined(segments, nodes, old, new, pairs[pair, _FLIPPED]):
                    _continue(segments, nodes, old, new, pairs[pair, _FLIPPED])
                    is_handed_over[old] = True


@subroutine
def _list_pairs(segments: _Segments, first: int, middle: int, stop: int) -> tuple[Ints, Floats]:
    """List the segments before and after `middle` that lie alike, with costs of up to 2."""
    capacity = _MAX_PAIRS_A_SEGMENT * (middle - first)
    pairs = empty((capacity, 3), np.int64)
    costs = empty(capacity, np.float64)
    middles = no_circles(stop - middle)
    for new in range(middle, stop):
        x, y = _middle(segments.ends, new)
        set_circle(middles, new - middle, x, y, 0.0)

    near = empty(stop - middle, np.int64)
    count = 0
    for old in range(first, middle):
        x, y = _middle(segments.arrivals, old)
        old_start, old_end = _ends_of(segments.arrivals, old)
        old_step = subtract(old_end, old_start)
        old_squared = dot(old_step, old_step)
        discount = (1 - _ALONG_WEIGHT) / (old_squared + TINY)
        for index in range(list_near(middles, x, y, _MAX_DISTANCE, near)):
            new = middle + near[unsigned(index)]
            start, end = _ends_of(segments.ends, new)
            step = subtract(end, start)
            product = dot(old_step, step)
            if product < 0:
                start, end = end, start
            start_cost = _miss_cost(subtract(start, old_start), old_step, discount)
            end_cost = _miss_cost(subtract(end, old_end), old_step, discount)
            is_aligned = product * product >= _MIN_COSINE**2 * (
                old_squared * dot(step, step) + TINY
            )
            if is_aligned & (max(start_cost, end_cost) <= 1) & (count < capacity):
                pairs[count, _OLD] = old
                pairs[count, _NEW] = new
                pairs[count, _FLIPPED] = product < 0
                costs[count] = start_cost + end_cost
                count += 1
    return pairs[:count], costs[:count]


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


@inlined
def _stays_joined(segments: _Segments, nodes: _AllNodes, old: int, new: int, flipped: int) -> bool:  # noqa: PLR0917
    """Tell whether an old segment can become a new one without tearing a stroke open."""
    for end in range(2):
        wanted = segments.nodes[new, end ^ flipped]
        taken = nodes.destinations[segments.nodes[old, end]]
        if taken in (NONE, wanted):
            continue
        is_break = min(nodes.degrees[wanted], nodes.degrees[taken]) == 1
        max_gap = _MAX_BREAK if is_break else _MAX_GAP
        gap_squared = 0.0
        for axis in range(3):
            gap_squared += (nodes.points[wanted, axis] - nodes.points[taken, axis]) ** 2
        if gap_squared > max_gap**2:
            return False
    return True


@inlined
def _continue(segments: _Segments, nodes: _AllNodes, old: int, new: int, flipped: int) -> None:  # noqa: PLR0917
    """Make a new segment the same line as an old one, running the same way."""
    if flipped:
        ends, arrivals, joints = segments.ends, segments.arrivals, segments.nodes
        joints[new, 0], joints[new, 1] = joints[new, 1], joints[new, 0]
        for axis in range(3):
            ends[new, 0, axis], ends[new, 1, axis] = ends[new, 1, axis], ends[new, 0, axis]
            start, end = arrivals[new, 0, axis], arrivals[new, 1, axis]
            arrivals[new, 0, axis], arrivals[new, 1, axis] = end, start
    segments.lines[new] = segments.lines[old]
    for end in range(2):
        source, destination = segments.nodes[old, end], segments.nodes[new, end]
        if nodes.destinations[source] == NONE:
            nodes.destinations[source] = destination
            if nodes.numbers[destination] == destination:
                nodes.numbers[destination] = nodes.numbers[source]
