"""Cutting strokes into segments where they were cut in the frame before.

A style cuts each stroke wherever suits that one drawing, so its corners wander. Here the strokes
are cut again, so that a pen can stay with its line. Each node of the frame before is carried along
by the figure and put down on the nearest stroke. A shortest path along the stroke then chooses
between those nodes and the stroke's own corners, paying for its error, for each segment, and for
each pen that has to start anew.

Lengths are in percent of the figure's size. An error is a squared distance, summed along a stroke.
`polylines` says what a place is.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._backends.pens.cels import Cels
from rigcompile._backends.pens.polylines import (
    NONE,
    TINY,
    Polylines,
    chain_segments,
    closest_on_segment,
    interpolate,
    mean_squared_step,
    nearest_place,
    squared_distance,
)
from rigcompile._jit.allocation import empty, full, zeros
from rigcompile._jit.kernel import inlined, kernel, subroutine

_MAX_SNAP = 2.0  # from a carried node to the stroke that it is put down on
# The outline slides over a figure that turns. So its nodes may be put down further away, by this
# for each unit that the figure moves, but only on the outline: any other stroke would tangle it.
_SNAP_A_STEP = 1.0
_MAX_SHIFT = 2.5  # from there to a corner that it may become
_SHIFT_COST = 0.15  # for each unit of squared distance
_NEW_PEN_COST = 0.6
_MIN_KEPT_LENGTH = 0.4  # A pen that has shrunk further is worth no more than a new one.
_MIN_PRICE = 0.015  # of a segment. It rises until the drawing fits its budget.
_PRICE_GROWTH = 1.3
# Fine corners cannot be seen on a figure that moves fast, and their keys are better spent on more
# frames. So the price also rises by this, for each unit of its mean squared step.
_STEP_PRICE = 0.06
_MAX_CORNERS_PASSED = 4  # by one segment
# Where the style drew shorter segments than this, as in an eye, it wants more precision.
_PLAIN_LENGTH = 2.0
_MAX_WEIGHT = 30.0


class _Terms(NamedTuple):
    """What a drawing may spend."""

    budget: int  # segments
    new_pen_cost: float
    step_price: float


class _Nodes(NamedTuple):
    """The N nodes of one frame, stroke by stroke."""

    arrivals: Floats  # (N, 3)
    numbers: Ints  # (N,): the same for both ends of a closed stroke
    joins_previous: Ints  # (N,): 1 if a segment runs to it from the one before
    max_slides: Floats  # (N,): how far over the outline it may slide, or 0 if it is not on that


class _Candidates(NamedTuple):
    """The M places at which a drawing might be cut, in order."""

    places: Floats  # (M,)
    points: Floats  # (M, 3)
    old_nodes: Ints  # (M,): the node of the frame before that it would continue, or -1
    costs: Floats  # (M,)


def recut(cels: Cels, thrift: float) -> Cels:
    """Cut every frame's strokes again, into no more segments than the fullest frame has.

    The result has nodes, each of which is in one frame only. At a `thrift` of 1, detail is given
    up to save keys, and nearer 0 it is kept.
    """
    unit = np.float32(cels.figure_size / 100)
    ends, arrivals, inks, nodes, starts = _recut_frames(
        ends=cels.ends / unit,
        arrivals=cels.arrivals / unit,
        inks=cels.inks.astype(np.int32),
        starts=cels.starts,
        cuts=cels.cuts,
        terms=_Terms(
            budget=int(np.diff(cels.starts).max()),
            new_pen_cost=thrift * _NEW_PEN_COST,
            step_price=thrift * _STEP_PRICE,
        ),
    )
    return replace(
        cels, ends=ends * unit, arrivals=arrivals * unit, inks=inks, nodes=nodes, starts=starts
    )


@kernel
def _recut_frames(  # noqa: PLR0917
    ends: Floats, arrivals: Floats, inks: Ints, starts: Ints, cuts: Bools, terms: _Terms
) -> tuple[Floats, Floats, Ints, Ints, Ints]:
    """Give the new ends, arrivals, inks, nodes and starts, as in `Cels`."""
    capacity = (len(starts) - 1) * terms.budget
    new_ends = empty((capacity, 2, 3), np.float32)
    new_arrivals = empty((capacity, 2, 3), np.float32)
    new_inks = empty(capacity, np.int32)
    new_nodes = empty((capacity, 2), np.int64)
    new_starts = zeros(len(starts), np.int64)

    old = _blank_nodes(0)
    next_number = 0
    total = 0
    for frame in range(len(starts) - 1):
        drawing = chain_segments(ends, arrivals, inks, starts[frame], starts[frame + 1])
        candidates = _list_candidates(drawing, old)
        if frame > 0 and not cuts[frame - 1]:
            _store_arrivals(old, new_arrivals, new_starts[frame - 1])
        chosen = _choose_cuts(drawing, candidates, old, terms)
        old = _make_nodes(drawing, candidates, chosen, next_number)
        next_number += len(chosen)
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
def _list_candidates(drawing: Polylines, old: _Nodes) -> _Candidates:
    """List a drawing's own corners, and the places that old nodes could take.

    An old node that arrives near a stroke is put down on it.
    """
    corner_count = len(drawing.points)
    capacity = corner_count + 3 * len(old.numbers)
    places = empty(capacity, np.float64)
    old_nodes = full(capacity, NONE, np.int64)
    costs = zeros(capacity, np.float64)
    for corner in range(corner_count):
        places[corner] = corner

    count = corner_count
    for node in range(len(old.numbers)):
        place = nearest_place(drawing, (0, corner_count), old.arrivals, node, _MAX_SNAP)
        if place == NONE and old.max_slides[node] > 0:
            max_distance = old.max_slides[node]
            place = nearest_place(drawing, drawing.outline, old.arrivals, node, max_distance)
        if place == NONE:
            continue
        interpolate(drawing.points, place, old.arrivals, node)
        first = count
        places[count] = place
        count += 1
        corner = int(place + 0.5)
        shift_squared = squared_distance(drawing.points, corner, old.arrivals, node)
        if shift_squared < _MAX_SHIFT**2:
            # Both ends of a closed stroke are one node.
            head, tail = drawing.heads[corner], drawing.tails[corner]
            is_closed = squared_distance(drawing.points, head, drawing.points, tail) == 0
            is_seam = is_closed and corner in (head, tail)
            places[count] = head if is_seam else corner
            places[count + 1] = tail
            costs[count] = costs[count + 1] = _SHIFT_COST * shift_squared
            count += 2 if is_seam else 1
        for candidate in range(first, count):
            old_nodes[candidate] = node

    order = _order_by_place(places[:count], corner_count)
    listed = _Candidates(
        empty(count, np.float64),
        empty((count, 3), np.float64),
        empty(count, np.int64),
        empty(count, np.float64),
    )
    for rank in range(count):
        listed.places[rank] = places[order[rank]]
        listed.old_nodes[rank] = old_nodes[order[rank]]
        listed.costs[rank] = costs[order[rank]]
        interpolate(drawing.points, listed.places[rank], listed.points, rank)
    return listed


@subroutine
def _order_by_place(places: Floats, corner_count: int) -> Ints:
    """Sort stably: by counting those after each corner, and among these few by insertion."""
    starts = zeros(corner_count + 1, np.int64)
    for place in places:
        starts[int(place) + 1] += 1
    for corner in range(corner_count):
        starts[corner + 1] += starts[corner]

    order = empty(len(places), np.int64)
    filled = zeros(corner_count, np.int64)
    for candidate in range(len(places)):
        corner = int(places[candidate])
        slot = starts[corner] + filled[corner]
        while slot > starts[corner] and places[order[slot - 1]] > places[candidate]:
            order[slot] = order[slot - 1]
            slot -= 1
        order[slot] = candidate
        filled[corner] += 1
    return order


@subroutine
def _choose_cuts(drawing: Polylines, candidates: _Candidates, old: _Nodes, terms: _Terms) -> Ints:
    """Choose candidates along each stroke, from its head to its tail, within a budget."""
    places = candidates.places
    # Each candidate can be reached from those between `earliest` and itself, at a cost.
    earliest = empty(len(places), np.int64)
    cost_starts = zeros(len(places) + 1, np.int64)
    first = 0
    for last in range(len(places)):
        head = drawing.heads[int(places[last])]
        while places[first] < max(head, places[last] - _MAX_CORNERS_PASSED):
            first += 1
        earliest[last] = first
        cost_starts[last + 1] = cost_starts[last] + last - first
    weights = _weigh_segments(drawing.points)
    costs = empty(cost_starts[-1], np.float64)
    for last in range(len(places)):
        for first in range(earliest[last], last):
            cost = _segment_error(drawing.points, weights, candidates, first, last)
            if not _keeps_pen(candidates, old, first, last):
                cost += terms.new_pen_cost
            costs[cost_starts[last] + first - earliest[last]] = cost

    # This ends, because at a high price no path has more segments than the drawing's own.
    price = _MIN_PRICE + terms.step_price * mean_squared_step(drawing)
    while True:
        chosen, segments = _shortest_paths(drawing, candidates, earliest, cost_starts, costs, price)
        if segments <= terms.budget:
            return chosen
        price *= _PRICE_GROWTH


@subroutine
def _shortest_paths(  # noqa: PLR0917
    drawing: Polylines,
    candidates: _Candidates,
    earliest: Ints,
    cost_starts: Ints,
    costs: Floats,
    price: float,
) -> tuple[Ints, int]:
    """Give the candidates on the cheapest path along each stroke, and count its segments."""
    places = candidates.places
    totals = empty(len(places), np.float64)
    previous = full(len(places), NONE, np.int64)
    for last in range(len(places)):
        is_head = places[last] == drawing.heads[int(places[last])]
        least = 0.0 if is_head else np.inf
        for first in range(earliest[last], last):
            total = totals[first] + costs[cost_starts[last] + first - earliest[last]] + price
            if total < least and not is_head:
                least = total
                previous[last] = first
        totals[last] = least + candidates.costs[last]

    chosen = empty(len(places), np.int64)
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
        while best != NONE:
            slot -= 1
            chosen[slot] = best
            segments += 1
            best = previous[best]
    return chosen[slot:], segments


@inlined
def _segment_error(  # noqa: PLR0917
    corners: Floats, weights: Floats, candidates: _Candidates, first: int, last: int
) -> float:
    """Find how badly one segment between two candidates stands for the stroke between them."""
    start, end = candidates.places[first], candidates.places[last]
    if end == start:
        return np.inf
    points = candidates.points
    error = 0.0
    miss = 0.0
    for corner in range(int(start), int(np.ceil(end))):
        next_miss = 0.0
        if corner + 1 < end:
            _, miss_squared = closest_on_segment(points, first, last, corners, corner + 1)
            next_miss = np.sqrt(miss_squared)
        covered = min(end, corner + 1) - max(start, corner)
        mean_squared = (miss * miss + miss * next_miss + next_miss * next_miss) * (1 / 3)
        error += weights[corner] * covered * mean_squared
        miss = next_miss
    return error


@subroutine
def _weigh_segments(points: Floats) -> Floats:
    """Give what an error counts for along the whole of the segment after each corner."""
    weights = zeros(len(points), np.float64)
    for corner in range(len(points) - 1):
        length_squared = squared_distance(points, corner, points, corner + 1)
        precision = min(max(_PLAIN_LENGTH**2 / (length_squared + TINY), 1.0), _MAX_WEIGHT)
        weights[corner] = precision * np.sqrt(length_squared)
    return weights


@inlined
def _keeps_pen(candidates: _Candidates, old: _Nodes, first: int, last: int) -> bool:
    """Tell whether a segment between two candidates continues one of the frame before."""
    a, b = candidates.old_nodes[first], candidates.old_nodes[last]
    if min(a, b) == NONE or abs(a - b) != 1 or not old.joins_previous[max(a, b)]:
        return False
    points = candidates.points
    return squared_distance(points, first, points, last) > _MIN_KEPT_LENGTH**2


@subroutine
def _blank_nodes(count: int) -> _Nodes:
    return _Nodes(
        arrivals=empty((count, 3), np.float64),
        numbers=empty(count, np.int64),
        joins_previous=zeros(count, np.int64),
        max_slides=zeros(count, np.float64),
    )


@subroutine
def _make_nodes(
    drawing: Polylines, candidates: _Candidates, chosen: Ints, first_number: int
) -> _Nodes:
    """Make the chosen candidates nodes."""
    count = len(chosen)
    nodes = _blank_nodes(count)
    max_slide = _MAX_SNAP + _SNAP_A_STEP * np.sqrt(mean_squared_step(drawing))
    points = candidates.points
    head = 0
    for node in range(count):
        place = candidates.places[chosen[node]]
        interpolate(drawing.arrivals, place, nodes.arrivals, node)
        if drawing.outline[0] <= place <= drawing.outline[1]:
            nodes.max_slides[node] = max_slide
        if place == drawing.heads[int(place)]:
            head = node
        else:
            nodes.joins_previous[node] = 1

        nodes.numbers[node] = first_number + node
        is_tail = place == drawing.tails[int(place)]
        if is_tail and squared_distance(points, chosen[node], points, chosen[head]) == 0:
            nodes.numbers[node] = first_number + head
    return nodes
