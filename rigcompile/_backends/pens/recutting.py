"""Cutting strokes into segments where they were cut in the frame before.

A style cuts each stroke wherever suits that one drawing, so its corners wander. Here the strokes
are cut again, so that a pen can stay with its line. Each node of the frame before is carried along
by the figure and put down on the nearest stroke. A shortest path along the stroke then chooses
between those nodes and the stroke's own corners, paying for its error, for each segment, and for
each pen that has to start anew.

Lengths are in percent of the figure's size. An error is a squared distance, summed along a stroke.
A *place* on a drawing is the number of a corner, plus the fraction of the way to the next.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._backends.pens.cels import Cels
from rigcompile._jit.kernel import inlined, kernel, subroutine

_MAX_SNAP = 2.0  # from a carried node to the stroke that it is put down on
# An outline slides over a limb that turns. So this is added for each unit that the figure moves.
_SNAP_A_STEP = 1.0
_MAX_SLIDE = 2.5  # from there to a corner that it may become
_SLIDE_COST = 0.15  # for each unit of squared distance
_NEW_PEN_COST = 0.6
_MIN_KEPT_LENGTH = 0.4  # A pen that has shrunk further is worth no more than a new one.
_MIN_PRICE = 0.05  # of a segment. It rises until the drawing fits its budget.
_PRICE_GROWTH = 1.3
# Fine corners cannot be seen on a figure that moves fast, and their keys are better spent on more
# frames. So the price also rises by this, for each unit of its mean squared step.
_STEP_PRICE = 0.06
_MAX_CORNERS_PASSED = 4  # by one segment
# Where the style drew shorter segments than this, as in an eye, it wants more precision.
_PLAIN_LENGTH = 2.0
_MAX_WEIGHT = 30.0

_NONE = -1
_TINY = 1e-9


class _Drawing(NamedTuple):
    """The C corners of one frame's strokes."""

    points: Floats  # (C, 3)
    arrivals: Floats  # (C, 3)
    inks: Ints  # (C,): of the segment that starts there
    heads: Ints  # (C,): the first corner of its stroke
    tails: Ints  # (C,): the last


class _Nodes(NamedTuple):
    """The N nodes of one frame, stroke by stroke."""

    arrivals: Floats  # (N, 3)
    numbers: Ints  # (N,): the same for both ends of a closed stroke
    joins_previous: Ints  # (N,): 1 if a segment runs to it from the one before


class _Candidates(NamedTuple):
    """The M places at which a drawing might be cut, in order."""

    places: Floats  # (M,)
    points: Floats  # (M, 3)
    old_nodes: Ints  # (M,): the node of the frame before that it would continue, or -1
    costs: Floats  # (M,)


def recut(cels: Cels) -> Cels:
    """Cut every frame's strokes again, into no more segments than the fullest frame has.

    The result has nodes, each of which is in one frame only.
    """
    unit = np.float32(cels.figure_size / 100)
    ends, arrivals, inks, nodes, starts = _recut_frames(
        ends=cels.ends / unit,
        arrivals=cels.arrivals / unit,
        inks=cels.inks.astype(np.int32),
        starts=cels.starts,
        cuts=cels.cuts,
        budget=int(np.diff(cels.starts).max()),
    )
    return replace(
        cels, ends=ends * unit, arrivals=arrivals * unit, inks=inks, nodes=nodes, starts=starts
    )


@kernel
def _recut_frames(  # noqa: PLR0917
    ends: Floats, arrivals: Floats, inks: Ints, starts: Ints, cuts: Bools, budget: int
) -> tuple[Floats, Floats, Ints, Ints, Ints]:
    """Give the new ends, arrivals, inks, nodes and starts, as in `Cels`."""
    capacity = (len(starts) - 1) * budget
    new_ends = np.empty((capacity, 2, 3), np.float32)
    new_arrivals = np.empty((capacity, 2, 3), np.float32)
    new_inks = np.empty(capacity, np.int32)
    new_nodes = np.empty((capacity, 2), np.int64)
    new_starts = np.zeros(len(starts), np.int64)

    old = _Nodes(np.zeros((0, 3)), np.zeros(0, np.int64), np.zeros(0, np.int64))
    max_snap = _MAX_SNAP
    next_number = 0
    total = 0
    for frame in range(len(starts) - 1):
        drawing = _chain(ends, arrivals, inks, starts[frame], starts[frame + 1])
        candidates = _list_candidates(drawing, old, max_snap)
        if frame > 0 and not cuts[frame - 1]:
            _store_arrivals(old, new_arrivals, new_starts[frame - 1])
        chosen = _choose_cuts(drawing, candidates, old, budget)
        old = _make_nodes(drawing, candidates, chosen, next_number)
        next_number += len(chosen)
        max_snap = _MAX_SNAP + _SNAP_A_STEP * np.sqrt(_mean_squared_step(drawing))
        _store_arrivals(old, new_arrivals, total)

        for node in range(1, len(chosen)):
            if not old.joins_previous[node]:
                continue
            for end in range(2):
                at = node - 1 + end
                new_nodes[total, end] = old.numbers[at]
                for axis in range(3):
                    new_ends[total, end, axis] = candidates.points[chosen[at], axis]
            middle = (candidates.places[chosen[node - 1]] + candidates.places[chosen[node]]) / 2
            new_inks[total] = drawing.inks[int(middle)]
            total += 1
        new_starts[frame + 1] = total
    return new_ends[:total], new_arrivals[:total], new_inks[:total], new_nodes[:total], new_starts


@inlined
def _store_arrivals(nodes: _Nodes, arrivals: Floats, first_segment: int) -> None:
    segment = first_segment
    for node in range(len(nodes.numbers)):
        if nodes.joins_previous[node]:
            for axis in range(3):
                arrivals[segment, 0, axis] = nodes.arrivals[node - 1, axis]
                arrivals[segment, 1, axis] = nodes.arrivals[node, axis]
            segment += 1


@subroutine
def _chain(ends: Floats, arrivals: Floats, inks: Ints, first: int, stop: int) -> _Drawing:  # noqa: PLR0917
    """Join the segments from `first` to `stop` into strokes, where they come head to tail."""
    capacity = 2 * (stop - first)
    points = np.empty((capacity, 3))
    carried = np.empty((capacity, 3))
    corner_inks = np.zeros(capacity, np.int64)
    heads = np.empty(capacity, np.int64)
    tails = np.empty(capacity, np.int64)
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
    return _Drawing(points[:count], carried[:count], corner_inks, heads, tails)


@subroutine
def _list_candidates(drawing: _Drawing, old: _Nodes, max_snap: float) -> _Candidates:
    """List a drawing's own corners, and the places that old nodes could take.

    An old node that arrives near a stroke is put down on it.
    """
    corner_count = len(drawing.points)
    capacity = corner_count + 3 * len(old.numbers)
    places = np.empty(capacity)
    old_nodes = np.full(capacity, _NONE)
    costs = np.zeros(capacity)
    for corner in range(corner_count):
        places[corner] = corner

    count = corner_count
    for node in range(len(old.numbers)):
        place = _nearest_place(drawing, old.arrivals, node, max_snap)
        if place == _NONE:
            continue
        _interpolate(drawing.points, place, old.arrivals, node)
        first = count
        places[count] = place
        count += 1
        corner = int(place + 0.5)
        slide_squared = _squared_distance(drawing.points, corner, old.arrivals, node)
        if slide_squared < _MAX_SLIDE**2:
            # Both ends of a closed stroke are one node.
            head, tail = drawing.heads[corner], drawing.tails[corner]
            is_closed = _squared_distance(drawing.points, head, drawing.points, tail) == 0
            is_seam = is_closed and corner in (head, tail)
            places[count] = head if is_seam else corner
            places[count + 1] = tail
            costs[count] = costs[count + 1] = _SLIDE_COST * slide_squared
            count += 2 if is_seam else 1
        for candidate in range(first, count):
            old_nodes[candidate] = node

    _sort_by_place(places, old_nodes, costs, count)
    points = np.empty((count, 3))
    for candidate in range(count):
        _interpolate(drawing.points, places[candidate], points, candidate)
    return _Candidates(places[:count], points, old_nodes[:count], costs[:count])


@inlined
def _sort_by_place(places: Floats, old_nodes: Ints, costs: Floats, count: int) -> None:
    """Sort by insertion, which is quick enough for a few hundred, and compiles soon."""
    for unsorted in range(1, count):
        place, node, cost = places[unsorted], old_nodes[unsorted], costs[unsorted]
        slot = unsorted
        while slot > 0 and places[slot - 1] > place:
            places[slot] = places[slot - 1]
            old_nodes[slot] = old_nodes[slot - 1]
            costs[slot] = costs[slot - 1]
            slot -= 1
        places[slot], old_nodes[slot], costs[slot] = place, node, cost


@inlined
def _nearest_place(drawing: _Drawing, points: Floats, point: int, max_distance: float) -> float:
    """Find the place on a drawing that is nearest to one of some points, or -1 if none is near."""
    nearest = float(_NONE)
    least = max_distance**2
    for corner in range(len(drawing.points)):
        if corner != drawing.tails[corner]:
            t, distance_squared = _closest(drawing.points, corner, corner + 1, points, point)
            if distance_squared < least:
                nearest = corner + t
                least = distance_squared
    return nearest


@subroutine
def _choose_cuts(drawing: _Drawing, candidates: _Candidates, old: _Nodes, budget: int) -> Ints:
    """Choose candidates along each stroke, from its head to its tail, within a budget."""
    places = candidates.places
    # Each candidate can be reached from those between `earliest` and itself, at a cost.
    earliest = np.empty(len(places), np.int64)
    cost_starts = np.zeros(len(places) + 1, np.int64)
    first = 0
    for last in range(len(places)):
        head = drawing.heads[int(places[last])]
        while places[first] < max(head, places[last] - _MAX_CORNERS_PASSED):
            first += 1
        earliest[last] = first
        cost_starts[last + 1] = cost_starts[last] + last - first
    costs = np.empty(cost_starts[-1])
    for last in range(len(places)):
        for first in range(earliest[last], last):
            cost = _segment_cost(drawing, candidates, old, first, last)
            costs[cost_starts[last] + first - earliest[last]] = cost

    # This ends, because at a high price no path has more segments than the drawing's own.
    price = _MIN_PRICE + _STEP_PRICE * _mean_squared_step(drawing)
    while True:
        chosen, segments = _shortest_paths(drawing, candidates, earliest, cost_starts, costs, price)
        if segments <= budget:
            return chosen
        price *= _PRICE_GROWTH


@inlined
def _mean_squared_step(drawing: _Drawing) -> float:
    total = 0.0
    for corner in range(len(drawing.points)):
        total += _squared_distance(drawing.points, corner, drawing.arrivals, corner)
    return total / max(len(drawing.points), 1)


@subroutine
def _shortest_paths(  # noqa: PLR0917
    drawing: _Drawing,
    candidates: _Candidates,
    earliest: Ints,
    cost_starts: Ints,
    costs: Floats,
    price: float,
) -> tuple[Ints, int]:
    """Give the candidates on the cheapest path along each stroke, and count its segments."""
    places = candidates.places
    totals = np.empty(len(places))
    previous = np.full(len(places), _NONE)
    for last in range(len(places)):
        is_head = places[last] == drawing.heads[int(places[last])]
        least = 0.0 if is_head else np.inf
        for first in range(earliest[last], last):
            total = totals[first] + costs[cost_starts[last] + first - earliest[last]] + price
            if total < least and not is_head:
                least = total
                previous[last] = first
        totals[last] = least + candidates.costs[last]

    chosen = np.empty(len(places), np.int64)
    slot = len(places)
    segments = 0
    last = len(places) - 1
    while last >= 0:
        tail = int(places[last])
        best = last
        while last >= 0 and places[last] >= drawing.heads[tail]:
            if places[last] == tail and totals[last] < totals[best]:
                best = last
            last -= 1
        segments -= 1  # A stroke has one fewer than it has nodes.
        while best != _NONE:
            slot -= 1
            chosen[slot] = best
            segments += 1
            best = previous[best]
    return chosen[slot:], segments


@inlined
def _segment_cost(  # noqa: PLR0917
    drawing: _Drawing, candidates: _Candidates, old: _Nodes, first: int, last: int
) -> float:
    """Find the error of one segment between two candidates, and the cost of a pen if it is new."""
    start, end = candidates.places[first], candidates.places[last]
    if end == start:
        return np.inf
    points = candidates.points
    error = 0.0
    miss = 0.0
    for corner in range(int(start), int(np.ceil(end))):
        next_miss = 0.0
        if corner + 1 < end:
            _, miss_squared = _closest(points, first, last, drawing.points, corner + 1)
            next_miss = np.sqrt(miss_squared)
        length_squared = _squared_distance(drawing.points, corner, drawing.points, corner + 1)
        weight = min(max(_PLAIN_LENGTH**2 / (length_squared + _TINY), 1.0), _MAX_WEIGHT)
        covered = np.sqrt(length_squared) * (min(end, corner + 1) - max(start, corner))
        error += weight * covered * (miss * miss + miss * next_miss + next_miss * next_miss) / 3
        miss = next_miss

    a, b = candidates.old_nodes[first], candidates.old_nodes[last]
    were_joined = min(a, b) != _NONE and abs(a - b) == 1 and old.joins_previous[max(a, b)] == 1
    if were_joined and _squared_distance(points, first, points, last) > _MIN_KEPT_LENGTH**2:
        return error
    return error + _NEW_PEN_COST


@subroutine
def _make_nodes(
    drawing: _Drawing, candidates: _Candidates, chosen: Ints, first_number: int
) -> _Nodes:
    """Make the chosen candidates nodes."""
    count = len(chosen)
    nodes = _Nodes(np.empty((count, 3)), np.empty(count, np.int64), np.zeros(count, np.int64))
    points = candidates.points
    head = 0
    for node in range(count):
        place = candidates.places[chosen[node]]
        _interpolate(drawing.arrivals, place, nodes.arrivals, node)
        if place == drawing.heads[int(place)]:
            head = node
        else:
            nodes.joins_previous[node] = 1

        nodes.numbers[node] = first_number + node
        is_tail = place == drawing.tails[int(place)]
        if is_tail and _squared_distance(points, chosen[node], points, chosen[head]) == 0:
            nodes.numbers[node] = first_number + head
    return nodes


@inlined
def _interpolate(corners: Floats, place: float, out: Floats, row: int) -> None:
    corner = int(place)
    t = place - corner
    for axis in range(3):
        out[row, axis] = corners[corner, axis]
        if t > 0:
            out[row, axis] += t * (corners[corner + 1, axis] - corners[corner, axis])


@inlined
def _squared_distance(points: Floats, point: int, others: Floats, other: int) -> float:
    total = 0.0
    for axis in range(3):
        total += (points[point, axis] - others[other, axis]) ** 2
    return total


@inlined
def _closest(ends: Floats, a: int, b: int, points: Floats, point: int) -> tuple[float, float]:  # noqa: PLR0917
    """Find the fraction of the way from a to b that is nearest to a point, and its squared miss."""
    along = 0.0
    for axis in range(3):
        along += (points[point, axis] - ends[a, axis]) * (ends[b, axis] - ends[a, axis])
    t = min(max(along / (_squared_distance(ends, a, ends, b) + _TINY), 0.0), 1.0)
    miss_squared = 0.0
    for axis in range(3):
        nearest = ends[a, axis] + t * (ends[b, axis] - ends[a, axis])
        miss_squared += (points[point, axis] - nearest) ** 2
    return t, miss_squared
