"""Running the iterative IK solvers: CCD, FABRIK and the Jacobian.

Each frame stops on its own, so no frame depends on the others. All positions are in model space.
"""

from collections.abc import Callable

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._ik.ccd import ccd_step
from rigcompile._ik.chains import Chain
from rigcompile._ik.fabrik import fabrik_step, point_bones
from rigcompile._ik.jacobian import solve_jacobian
from rigcompile._maths import quaternions
from rigcompile._maths.vectors import TINY, length

TOLERANCE = 1e-6  # how near a tip must come to its target, as a fraction of the chain's length

# One iteration of each solver that runs before the Jacobian.
_STEPS: dict[str, Callable[[Chain, Floats], None]] = {"ccd": ccd_step, "fabrik": fabrik_step}
_MAX_ITERATIONS = 24

# These are fractions of the chain's length. A chain starts to count as straight once its tip is
# this far from its root, and counts fully a ramp's width further on.
_STRAIGHT_FROM = 0.9
_STRAIGHT_RAMP = 0.08
_MAX_SHORTENING = 0.25  # A target that is nearer than the tip by more adds no more pre-bend.


def solve_iterative(
    chain: Chain, solver: str, hinges: dict[int, Floats], targets: Floats, *, weights: Floats
) -> None:
    """Rotate a chain's joints to bring its tips to their targets. No frame is left worse off.

    Args:
        chain: Is changed in place. Only the Jacobian solver takes several tips.
        solver: "ccd", "fabrik" or "jacobian".
        hinges: The (3,) axis that each joint should bend about if the chain is straight, in the
            space of the joint's parent.
        targets: (F, tips, 3) positions.
        weights: (F, tips) how much each target matters.
    """
    original = chain[np.arange(len(targets))]
    chain_length = chain.length()
    root_position = chain.world()[chain.root][:, :3, 3]
    tip_distances = length(chain.tip_positions() - root_position[:, None])
    target_distances = length(targets - root_position[:, None])

    bends = _pre_bend_angles(tip_distances, target_distances, chain_length, weights)
    for joint, axis in hinges.items():
        chain.rotate(joint, quaternions.from_axis_angle(axis, bends / len(hinges)))

    out_of_reach = target_distances[:, 0] >= chain_length
    if len(chain.tips) == 1 and out_of_reach.any():
        stretched = chain[out_of_reach]
        point_bones(stretched, [targets[out_of_reach, 0]] * len(chain.free))
        chain[out_of_reach] = stretched

    if solver in _STEPS:
        for _ in range(_MAX_ITERATIONS):
            misses = length(targets - chain.tip_positions())[:, 0]
            frames = np.flatnonzero((misses > TOLERANCE * chain_length) & ~out_of_reach)
            if not len(frames):
                break
            unsolved = chain[frames]
            _STEPS[solver](unsolved, targets[frames, 0])
            chain[frames] = unsolved

    # CCD and FABRIK give the pose its shape, but crawl near full reach and against limits.
    # The Jacobian finishes it.
    solve_jacobian(chain, targets, weights, TOLERANCE)

    worse = _cost(chain, targets, weights) > _cost(original, targets, weights)
    chain[worse] = original[worse]


def _pre_bend_angles(
    tip_distances: Floats, target_distances: Floats, chain_length: Floats, weights: Floats
) -> Floats:
    """Choose how far to bend a straight chain before solving.

    A straight chain is singular: no small rotation brings its tip nearer to a target on its own
    line. The nearer that target is to the root, the more the chain is bent.

    Args:
        tip_distances: (F, tips) from the root.
        target_distances: (F, tips) from the root.
        chain_length: (F,), which may be 0.
        weights: (F, tips) how much each target matters.

    Returns:
        (F,) radians, to be divided among the joints.
    """
    safe_length = np.maximum(chain_length, TINY)[:, None]
    shortening = (tip_distances - target_distances) / safe_length
    # A slight bend shortens a chain by the square of its angle.
    half_angles = np.sqrt(shortening.clip(0, _MAX_SHORTENING))

    # The length of a branched chain does not tell whether a branch is straight, so it always bends.
    tip_count = tip_distances.shape[1]
    if tip_count == 1:
        extension = tip_distances / safe_length
        straightness = ((extension - _STRAIGHT_FROM) / _STRAIGHT_RAMP).clip(0, 1)
        half_angles = half_angles * straightness
    return np.asarray(2 * (half_angles * weights).max(axis=1))


def _cost(chain: Chain, targets: Floats, weights: Floats) -> Floats:
    """Sum the squares of the weighted distances from the tips to their targets: (F,)."""
    weighted_misses = length(targets - chain.tip_positions()) * weights
    return np.asarray(np.square(weighted_misses).sum(axis=1))
