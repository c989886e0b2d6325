"""Temporal coherence: selecting ink over a sequence of poses, so that lines do not flicker.

A point gains saliency if the same spot of the model has ink in the frames around it, and loses some
if it has not. Those choices depend on each other, so they are repeated for a few rounds. Each round
reads only the one before, so neither the order of the poses nor the threads can matter.
"""

import numpy as np

from rigcompile._arrays import Floats, Ints, chunks
from rigcompile._draw.contour.allowance import Allowance
from rigcompile._draw.contour.correspondence import NO_FRAME, NO_MATCH, match_points
from rigcompile._draw.contour.selection import (
    Selection,
    select_independently,
    select_ink,
)
from rigcompile._draw.contour.simplify import OMISSION_ERROR, segment_prices
from rigcompile._draw.contour.sketches import Sketches
from rigcompile._jit.kernel import kernel
from rigcompile._jit.threads import for_each, ordered_map

_POSES_A_BLOCK = 16
_POINTS_A_JOB = 1 << 17
_ROUNDS = 4
_VOTING_FRAMES = 2  # how far a point looks back, and ahead
_HYSTERESIS = 0.75  # the saliency that a point gains if all those have ink, and loses if none has
_SMOOTHING_PASSES = 4  # each averages a pose's price with those of its two neighbours

# No choice depends on a pose that is more frames away than this.
HORIZON = _SMOOTHING_PASSES + (_ROUNDS + 1) * _VOTING_FRAMES


def select_steadily(
    sketches: Sketches,
    neighbours: Ints,
    min_start_costs: Floats,
    *,
    allowance: Allowance,
    threads: int,
) -> Selection:
    """Select the ink of each pose so that it agrees with the poses around it.

    Args:
        sketches: The points of N poses.
        neighbours: (N, 2) the pose before and the pose after each, or -1.
        min_start_costs: (N,) of a stroke.
        allowance: A tighter budget makes short strokes cost more.
        threads: How many to use.
    """
    independent = select_independently(sketches, min_start_costs, threads)
    matches = np.empty((len(sketches.kinds), 2), np.int32)

    def match_and_price(block: slice) -> Floats:
        match_points(sketches, neighbours, block.start, block.stop, matches=matches)
        return segment_prices(sketches, independent, block, allowance=allowance)

    blocks = chunks(len(neighbours), _POSES_A_BLOCK)
    block_prices = list(ordered_map(match_and_price, blocks, threads))
    # A stroke near the budget's edge must meet the same price in the frames around it.
    prices = _smooth_over_time(np.concatenate(block_prices), neighbours)
    start_costs = np.maximum(min_start_costs, prices / OMISSION_ERROR)

    selection = select_ink(sketches, independent.bonus, start_costs, threads)
    average_ink = selection.ink
    for _ in range(_ROUNDS):
        bonus = _hysteresis_bonus(matches, average_ink, threads)
        selection = select_ink(sketches, bonus, start_costs, threads)
        # Without a moving average over the rounds, neighbours could swap choices for ever.
        average_ink = (average_ink + 2 * selection.ink) / 3
    return selection


def _smooth_over_time(values: Floats, neighbours: Ints) -> Floats:
    """Blur (N,) values by pose. A pose stands in for any neighbour that it lacks."""
    itself = np.arange(len(neighbours))[:, None]
    around = np.where(neighbours < 0, itself, neighbours)
    for _ in range(_SMOOTHING_PASSES):
        values = (values + values[around].sum(axis=1)) / 3
    return values


def _hysteresis_bonus(matches: Ints, ink: Floats, threads: int) -> Floats:
    """Let the frames around each point vote on it, from -1 for no ink on its spot to 1 for ink."""
    bonus = np.empty(len(ink), np.float32)

    def count_votes(points: slice) -> None:
        _count_votes(matches, ink, points.start, points.stop, bonus)

    for_each(count_votes, chunks(len(ink), _POINTS_A_JOB), threads)
    return bonus


@kernel
def _count_votes(matches: Ints, ink: Floats, first: int, end: int, bonus: Floats) -> None:  # noqa: PLR0917
    for point in range(first, end):
        votes = voters = 0.0
        for side in range(2):
            match = point
            for _ in range(_VOTING_FRAMES):
                # Once the spot is lost, it stays lost in the frames beyond.
                if match != NO_MATCH:
                    match = matches[match, side]
                if match == NO_FRAME:
                    break
                votes += -1.0 if match == NO_MATCH else 2 * ink[match] - 1
                voters += 1
        bonus[point] = _HYSTERESIS * votes / max(voters, 1.0)  # A still pose has no voters.
