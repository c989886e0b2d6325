"""Aiming a head or an eye at a point."""

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._ik.chains import Chain
from rigcompile._maths import quaternions, transforms
from rigcompile._maths.vectors import length


def solve_aim(
    chain: Chain, shares: dict[int, float], forward: Floats, target: Floats, most: float | None
) -> None:
    """Point the tip's own `forward` axis at (F, 3) targets, turning by at most `most` radians.

    Each joint of `shares` does its part of the turn, from the top down. A target on the joint changes nothing.
    """
    place, gaze = line_of_sight(chain, forward)
    if most is not None:
        turn = quaternions.to_rotvec(quaternions.between(gaze, target - place))
        allowed = quaternions.from_rotvec(
            turn * np.minimum(most / np.maximum(length(turn), 1e-12), 1)[:, None]
        )
        limited = (
            place
            + quaternions.rotate(allowed, gaze)
            * (length(target - place) / np.maximum(length(gaze), 1e-300))[:, None]
        )
        target = np.where((length(turn) > most)[:, None], limited, target)
    left = sum(shares.values())
    for joint in (joint for joint in chain.joints if shares.get(joint)):
        world, (place, gaze) = chain.world(), line_of_sight(chain, forward)
        pivot = world[joint][:, :3, 3]
        chain.swing(
            joint, world, pivot + gaze, pivot + target - place, min(shares[joint] / left, 1.0)
        )
        left -= shares[joint]


def line_of_sight(chain: Chain, forward: Floats) -> tuple[Floats, Floats]:
    """The tip's (F, 3) places, and the directions that it looks in."""
    tip = chain.world()[chain.tips[0]]
    return tip[:, :3, 3], transforms.apply_linear(tip[:, :3, :3], forward)
