"""Handing each pen over to a segment of the next frame that lies about where it arrives.

The likeliest pairs are made first. A node goes to one place and takes all its segments along, so
that they stay joined on the way. It may part in two only where its stroke does.

Lengths are in percent of the figure's size.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints, chunks
from rigcompile._backends.pens.cels import Cels
from rigcompile._backends.pens.pairing import Pairs, list_pairs
from rigcompile._backends.pens.polylines import NONE
from rigcompile._jit.kernel import inlined, kernel, unsigned
from rigcompile._jit.threads import ordered_map

_MAX_GAP = 0.8  # that may open between two segments of an unbroken stroke: about a line's width
_MAX_BREAK = 3.0  # and between two that are about to become separate strokes
_ROUNDS = 10  # in each of which pairs of twice the cost are made
_FRAMES_A_BLOCK = 64


class _Segments(NamedTuple):
    """The S segments of all frames, each running the way that it was drawn."""

    nodes: Ints  # (S, 2)
    lines: Ints  # (S,) as in `Cels`
    is_flipped: Bools  # (S,): whether its line runs the other way
    is_handed_over: Bools  # (S,)


class _AllNodes(NamedTuple):
    """The N nodes of all frames."""

    points: Floats  # (N, 3)
    degrees: Ints  # (N,): how many segments end there
    destinations: Ints  # (N,): the node of the next frame that it goes to, or -1
    numbers: Ints  # (N,): which it shares with the node that it comes from


def hand_over(cels: Cels, threads: int) -> Cels:
    """Number the lines and nodes that go on from frame to frame, from nodes of one frame each."""
    assert cels.nodes is not None
    unit = np.float32(cels.figure_size / 100)
    ends, arrivals = cels.ends / unit, cels.arrivals / unit
    count = len(ends)
    segments = _Segments(cels.nodes, np.arange(count), np.zeros(count, bool), np.zeros(count, bool))
    degrees = np.bincount(cels.nodes.ravel())
    points = np.zeros((len(degrees), 3), np.float32)
    points[cels.nodes] = ends
    nodes = _AllNodes(points, degrees, np.full(len(degrees), NONE), np.arange(len(degrees)))

    def pairs_in(frames: slice) -> Pairs:
        starts = cels.starts[frames.start : frames.stop + 2]
        return list_pairs(ends, arrivals, starts, cels.cuts[frames])

    for pairs in ordered_map(pairs_in, chunks(len(cels.starts) - 2, _FRAMES_A_BLOCK), threads):
        _match_frames(segments, nodes, pairs)

    destinations = nodes.destinations[cels.nodes]
    is_handed_over = destinations[..., None] != NONE
    arrivals = np.where(is_handed_over, points.take(destinations, axis=0), arrivals)
    numbers = nodes.numbers[cels.nodes]
    for both_ends in (ends, arrivals, numbers):
        both_ends[segments.is_flipped] = both_ends[segments.is_flipped, ::-1]
    return replace(
        cels, ends=ends * unit, arrivals=arrivals * unit, nodes=numbers, lines=segments.lines
    )


@kernel
def _match_frames(segments: _Segments, nodes: _AllNodes, pairs: Pairs) -> None:
    """Pair the segments of some frames with those of the next."""
    for frame in range(len(pairs.starts) - 1):
        for doublings in range(_ROUNDS):
            max_cost = 2.0 ** (doublings + 2 - _ROUNDS)
            for pair in range(pairs.starts[frame], pairs.starts[frame + 1]):
                if pairs.costs[unsigned(pair)] > max_cost:
                    continue
                old, new, flipped = pairs.olds[pair], pairs.news[pair], int(pairs.is_flipped[pair])
                is_free = not segments.is_handed_over[old] and segments.lines[new] == new
                if is_free and _stays_joined(segments, nodes, old, new, flipped):
                    _continue(segments, nodes, old, new, flipped)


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
    segments.lines[new] = segments.lines[old]
    segments.is_flipped[new] = segments.is_flipped[old] != flipped
    segments.is_handed_over[old] = True
    for end in range(2):
        source, destination = segments.nodes[old, end], segments.nodes[new, end ^ flipped]
        if nodes.destinations[source] == NONE:
            nodes.destinations[source] = destination
            if nodes.numbers[destination] == destination:
                nodes.numbers[destination] = nodes.numbers[source]
