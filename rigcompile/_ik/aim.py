"""Aim (look-at) IK: pointing a head or an eye at a target. All vectors are in model space."""

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._ik.chains import Chain
from rigcompile._maths import quaternions, transforms
from rigcompile._maths.vectors import length

# Floors under divisors, for a target that is dead ahead and for a tip that is scaled to nothing.
_MIN_ANGLE = 1e-12
_MIN_LENGTH = 1e-300


def solve_aim(
    chain: Chain,
    weights: dict[int, float],
    forward: Floats,
    target: Floats,
    *,
    max_angle: float | None = None,
) -> None:
    """Rotate a chain's joints, from the root down, so that its tip looks at a target.

    Args:
        chain: Has one tip. It is changed in place.
        weights: Each joint's part of the rotation, relative to the others. The rest stay still.
        forward: (3,) the axis that looks, in the tip's own space.
        target: (F, 3) positions. One that lies on the tip changes nothing.
        max_angle: How far the line of sight may rotate, in radians.
    """
    if max_angle is not None:
        target = _clamp_target(chain, forward, target, max_angle)

    remaining_weight = sum(weights.values())
    for joint in chain.joints:
        weight = weights.get(joint)
        if not weight:
            continue
        world = chain.world()
        pivot = world[joint][:, :3, 3]
        eye, gaze = line_of_sight(chain, forward)
        # Each joint takes its part of the error that is left, so the last one takes all of it.
        fraction = min(weight / remaining_weight, 1.0)
        chain.swing(joint, world, start=pivot + gaze, end=pivot + target - eye, weight=fraction)
        remaining_weight -= weight


def line_of_sight(chain: Chain, forward: Floats) -> tuple[Floats, Floats]:
    """Find the tip's (F, 3) positions, and the (F, 3) directions of its own `forward` axis."""
    tip_matrix = chain.world()[chain.tips[0]]
    eye = tip_matrix[:, :3, 3]
    gaze = transforms.apply_linear(tip_matrix[:, :3, :3], forward)
    return eye, gaze


def _clamp_target(chain: Chain, forward: Floats, target: Floats, max_angle: float) -> Floats:
    """Move (F, 3) targets into a cone about the line of sight, keeping their distance."""
    eye, gaze = line_of_sight(chain, forward)
    to_target = target - eye
    rotvec = quaternions.to_rotvec(quaternions.shortest_arc(gaze, to_target))
    angle = length(rotvec)

    fraction = np.minimum(max_angle / np.maximum(angle, _MIN_ANGLE), 1)
    allowed_rotation = quaternions.from_rotvec(rotvec * fraction[:, None])
    allowed_gaze = quaternions.rotate(allowed_rotation, gaze)
    stretch = length(to_target) / np.maximum(length(gaze), _MIN_LENGTH)
    on_cone = eye + allowed_gaze * stretch[:, None]

    outside = angle > max_angle
    return np.where(outside[:, None], on_cone, target)
