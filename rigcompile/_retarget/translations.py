"""Retargeting translations: the travel of the hips, and the height that keeps feet on the floor."""

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._humanoid.shape import LEG, SIDES, fork
from rigcompile._maths import transforms
from rigcompile._retarget.ground import (
    clearance,
    find_floor,
    foot_roles,
    lowest_lift,
    rise_to_floor,
)
from rigcompile._retarget.matching import Match
from rigcompile._retarget.reference import ReferencePose
from rigcompile._rig.pose import Pose
from rigcompile._rig.skeleton import Skeleton


def apply_translations(
    pose: Pose, ours: ReferencePose, theirs: ReferencePose, *, match: Match, their_positions: Floats
) -> None:
    """Move our hips as theirs move, scaled to our size.

    Args:
        pose: F frames that have their rotations already. They are changed in place.
        ours: Our reference pose.
        theirs: Their reference pose.
        match: Gives the hips and the legs.
        their_positions: (F, J, 3) their animated joints, in upright space.
    """
    skeleton = ours.skeleton
    our_hips, their_hips = match.hips
    scale = _size_ratio(ours, theirs, match)

    floor = find_floor(theirs, their_positions)
    origin = theirs.positions[their_hips] + (0, floor, 0)
    if not theirs.model.clips_start_at_rest:
        # A capture starts anywhere in its room.
        origin[::2] = their_positions[0, their_hips, ::2]
    their_travel = their_positions[:, their_hips] - origin
    hips_upright = ours.positions[our_hips] + scale * their_travel
    carrier = find_carrier(ours)
    hips_carry_all = carrier == our_hips and find_carrier(theirs) == their_hips
    if hips_carry_all or not match.has_limbs(LEG[:1]):
        _set_position(skeleton, pose, our_hips, hips_upright @ ours.model.upright)
    else:
        # Hips that hang beside the spine pivot at the waist, so the thighs are matched instead.
        our_thighs = [ours.roles[side + "UpperLeg"] for side in SIDES]
        their_thighs = [theirs.roles[side + "UpperLeg"] for side in SIDES]
        from_hips = their_positions[:, their_thighs] - their_positions[:, [their_hips]]
        swing = from_hips - (theirs.positions[their_thighs] - theirs.positions[their_hips])
        wanted = ours.positions[our_thighs] + scale * (their_travel[:, None] + swing)
        centre_model = wanted.mean(axis=1) @ ours.model.upright
        _carry(skeleton, pose, carrier, joints=our_thighs, centre_model=centre_model)

    if match.has_limbs(LEG):
        feet = foot_roles(ours, theirs)
        rise = rise_to_floor(
            pose,
            ours,
            feet=feet,
            lift=scale * (lowest_lift(theirs, feet, their_positions) - floor),
            their_clearance=scale * (clearance(theirs, their_positions) - floor),
        )
        carrier_model = skeleton.world_of(pose, carrier)[:, :3, 3]
        _set_position(
            skeleton, pose, carrier, carrier_model + np.outer(rise, ours.model.upright[1])
        )


def find_carrier(reference: ReferencePose) -> int:
    """Find the joint that moves the whole body: the hips, or where the spine parts from them."""
    hips = reference.hips
    carrier, _ = fork(reference.skeleton, hips, reference.roles.get("spine", hips))
    return carrier if carrier >= 0 else hips


def _carry(
    skeleton: Skeleton, pose: Pose, carrier: int, *, joints: list[int], centre_model: Floats
) -> None:
    """Move a joint so that the mean of some joints beneath it is at these (F, 3) positions."""
    actual = np.mean([skeleton.world_of(pose, joint)[:, :3, 3] for joint in joints], axis=0)
    carrier_model = skeleton.world_of(pose, carrier)[:, :3, 3]
    _set_position(skeleton, pose, carrier, carrier_model + centre_model - actual)


def _size_ratio(ours: ReferencePose, theirs: ReferencePose, match: Match) -> float:
    """Divide our size by theirs: by the legs if both have them, or else by the hips' height."""
    if match.has_limbs(LEG):
        our_size = ours.leg_length
        their_size = theirs.leg_length
    else:
        our_hips, their_hips = match.hips
        our_size = _hip_height(ours, our_hips)
        their_size = _hip_height(theirs, their_hips)
    return our_size / their_size if their_size else 1.0


def _hip_height(reference: ReferencePose, hips: int) -> float:
    """Measure up to the hips from the origin, or from the lowest joint if that is lower."""
    heights = reference.positions[:, 1]
    return float(heights[hips] - min(heights.min(), 0))


def _set_position(skeleton: Skeleton, pose: Pose, joint: int, positions_model: Floats) -> None:
    """Set a joint's local translations so that it is at these (F, 3) positions."""
    parent_to_model = skeleton.world_of(pose, int(skeleton.parents[joint]))
    model_to_parent = transforms.inverse(parent_to_model)
    pose.translation[:, joint] = transforms.apply(model_to_parent, positions_model)
