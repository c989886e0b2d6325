"""The second step, over the sequence: which points of the candidate strokes get ink.

Ink earns its worth less a threshold, and each stroke pays to start. Along one stroke the best choice is
found exactly, by dynamic programming. For steadiness a point also earns, or loses, by how much ink the same
spot of the model has in the frames around it. Those choices depend on each other, so they are repeated for a
few rounds, each of which reads only the round before: the order of the poses and the threads cannot matter.
"""

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._draw.contour.saliency import THRESHOLD
from rigcompile._draw.contour.sketch import CROWDED, INNER, Sketches
from rigcompile._jit.kernel import inlined, kernel, unsigned

ROUNDS = 4
MEMORY = 2  # frames that a point looks back, and ahead
_PULL = 0.75  # what full agreement of those frames adds to a point's worth, and full disagreement takes away
_SAME_SPOT = 0.03  # of the model's size
_CELLS = int(0.5 / _SAME_SPOT) + 3
_CROWDED_INK = 0.75  # A crowded point is not drawn, but there is probably ink beside it.
NO_LINK, NO_FRAME = -1, -2


@kernel
def link(sketches: Sketches, neighbours: Ints, first: int, end: int, links: Ints) -> None:
    """For the points of these poses, fill (P, 2) `links` with the same spot in the pose before and after.

    Only inner points have a choice to make. The others link to themselves.
    """
    anchors, starts = sketches.anchors, sketches.starts
    for pose in range(first, end):
        for side in range(2):
            other = neighbours[pose, side]
            # The other pose's points go into a grid, each of whose cells is a linked list.
            base, count = (
                starts[max(other, 0)],
                starts[other + 1] - starts[other] if other >= 0 else 0,
            )
            tops, beneath = np.full(_CELLS**3, -1, np.int32), np.empty(count, np.int32)
            for index in range(count):
                cell = _cell(anchors, base + index, 0.5)
                beneath[index], tops[cell] = tops[cell], index
            for point in range(starts[pose], starts[pose + 1]):
                if other < 0 or sketches.kinds[point] != INNER:
                    links[point, side] = NO_FRAME if other < 0 else point
                else:
                    links[point, side] = _nearest(anchors, point, tops, beneath, base)


@inlined
def _cell(anchors: Floats, point: int, shift: float) -> int:
    cell = 0
    for axis in range(3):
        place = anchors[point, axis] if 0 <= anchors[point, axis] <= 1 else 0.0
        cell = cell * _CELLS + int(place / (2 * _SAME_SPOT) + shift)
    return cell


@inlined
def _nearest(anchors: Floats, point: int, tops: Ints, beneath: Ints, base: int) -> int:
    """Cells are two search radii wide, so the eight around a point hold all that is near enough."""
    nearest, found, corner = _SAME_SPOT**2, NO_LINK, _cell(anchors, point, 0.0)
    x, y, z = anchors[point, 0], anchors[point, 1], anchors[point, 2]
    for step in range(8):
        index = tops[corner + (step & 1) + (step >> 1 & 1) * _CELLS + (step >> 2) * _CELLS**2]
        while index >= 0:
            each = unsigned(base + index)
            dx, dy, dz = anchors[each, 0] - x, anchors[each, 1] - y, anchors[each, 2] - z
            if dx * dx + dy * dy + dz * dz < nearest:
                nearest, found = dx * dx + dy * dy + dz * dz, base + index
            index = beneath[unsigned(index)]
    return found


@kernel
def agreement(links: Ints, ink: Floats) -> Floats:
    """(P,): what each point gains from the (P,) ink on its spot in the frames around it."""
    bonus = np.zeros(len(ink), np.float32)
    for point in range(len(ink)):
        votes = frames = 0.0
        for side in range(2):
            at = point
            for _ in range(MEMORY):
                at = links[at, side] if at >= 0 else at
                if at != NO_FRAME:
                    votes, frames = votes + (2 * ink[at] - 1 if at >= 0 else -1), frames + 1
        bonus[point] = _PULL * votes / max(frames, 1.0)
    return bonus


@kernel
def choose(sketches: Sketches, bonus: Floats, fees: Floats) -> Floats:
    """(P,) ink, 1 where a point is drawn. A stroke's start costs its pose's fee, as a length of full worth."""
    points, kinds = sketches.points, sketches.kinds
    ink = np.zeros(len(kinds), np.float32)
    came_from_ink = np.zeros((len(kinds), 2), np.bool_)  # for a point without ink, and for one with
    for pose in range(len(fees)):
        first = sketches.starts[pose]
        while first < sketches.starts[pose + 1]:
            end = first + 1
            while end < sketches.starts[pose + 1] and not sketches.firsts[end]:
                end += 1
            blank, inked = 0.0, -np.inf  # the best earnings so far, by how the last point ends
            for point in range(first, end):
                last = max(point - 1, first)
                step = np.hypot(
                    points[point, 0] - points[last, 0], points[point, 1] - points[last, 1]
                )
                carried = inked + step * (sketches.worths[point] - THRESHOLD + bonus[point])
                came_from_ink[point, 0], came_from_ink[point, 1] = (
                    inked > blank,
                    carried > blank - fees[pose],
                )
                blank, inked = (
                    max(blank, inked),
                    max(carried, blank - fees[pose]) if kinds[point] == INNER else -np.inf,
                )
            drawn = inked > blank
            for point in range(end - 1, first - 1, -1):
                ink[point] = (
                    drawn
                    if kinds[point] == INNER
                    else _CROWDED_INK
                    if kinds[point] == CROWDED
                    else 1
                )
                drawn = came_from_ink[point, int(drawn)]
            first = end
    return ink
