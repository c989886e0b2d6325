"""Selecting which points of the candidate strokes get ink.

Each unit of inked length gains its saliency less a threshold, and each inked stretch has a cost to
start, which keeps out specks and bridges small gaps. Along one stroke the best choice is found
exactly, by the Viterbi algorithm with two states: blank and inked.
"""

from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Floats, chunks
from rigcompile._draw.contour.chains import CROWDED, INNER
from rigcompile._draw.contour.saliency import THRESHOLD
from rigcompile._draw.contour.sketches import Sketches
from rigcompile._jit.allocation import empty
from rigcompile._jit.kernel import kernel
from rigcompile._jit.threads import for_each

_CROWDED_INK = 0.75  # A crowded point is not drawn, but there is probably ink beside it.
_POSES_A_JOB = 64
_BLANK, _INKED = range(2)


class Selection(NamedTuple):
    """What has been decided about the P points of some sketches."""

    ink: Floats  # (P,): 1 where a point is drawn, and less where it is not
    bonus: Floats  # (P,): the saliency that it gained or lost by the frames around it


def select_independently(sketches: Sketches, start_costs: Floats, threads: int) -> Selection:
    """Select the ink of each pose without regard to the others."""
    no_bonus = np.zeros(len(sketches.kinds), np.float32)
    return select_ink(sketches, no_bonus, start_costs, threads)


def select_ink(sketches: Sketches, bonus: Floats, start_costs: Floats, threads: int) -> Selection:
    """Select the ink that gains the most.

    Args:
        sketches: The P points of N poses.
        bonus: (P,) float32, added to each point's saliency.
        start_costs: (N,) the cost of starting a stretch, as `min_start_costs` gives it.
        threads: How many to use.
    """
    start_costs_stage = start_costs * (sketches.figure_sizes / 100)
    selection = Selection(np.zeros_like(bonus), bonus)

    def select(poses: slice) -> None:
        _viterbi(sketches, start_costs_stage, poses.start, poses.stop, selection)

    for_each(select, chunks(len(start_costs), _POSES_A_JOB), threads)
    return selection


@kernel
def _viterbi(  # noqa: PLR0917
    sketches: Sketches, start_costs: Floats, first_pose: int, end_pose: int, selection: Selection
) -> None:
    """Fill in the ink of some poses."""
    points = sketches.points
    kinds = sketches.kinds
    ink, bonus = selection
    base = sketches.pose_starts[first_pose]
    # By point and state: whether the best way to get there has ink on the point before.
    follows_ink = empty((sketches.pose_starts[end_pose] - base, 2), np.bool_)
    for pose in range(first_pose, end_pose):
        first = sketches.pose_starts[pose]
        pose_end = sketches.pose_starts[pose + 1]
        while first < pose_end:
            end = first + 1
            while end < pose_end and not sketches.is_start[end]:
                end += 1

            # Forwards along the stroke, find the best gain so far that ends in each state.
            best_blank = 0.0
            best_inked = -np.inf
            for point in range(first, end):
                previous = max(point - 1, first)
                dx = points[point, 0] - points[previous, 0]
                dy = points[point, 1] - points[previous, 1]
                step = np.sqrt(dx * dx + dy * dy)
                gain = step * (sketches.saliency[point] - THRESHOLD + bonus[point])
                if_continued = best_inked + gain
                if_started = best_blank - start_costs[pose]
                follows_ink[point - base, _BLANK] = best_inked > best_blank
                follows_ink[point - base, _INKED] = if_continued > if_started
                best_blank = max(best_blank, best_inked)
                best_inked = max(if_continued, if_started) if kinds[point] == INNER else -np.inf

            # Backwards, read off the choices that led to the best of all.
            is_inked = best_inked > best_blank
            for point in range(end - 1, first - 1, -1):
                if kinds[point] == CROWDED:
                    ink[point] = _CROWDED_INK
                elif kinds[point] != INNER or is_inked:
                    ink[point] = 1
                is_inked = follows_ink[point - base, _INKED if is_inked else _BLANK]
            first = end
