"""Retargeting translations: the travel of the hips, and the height that keeps feet on the floor."""

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._humanoid.shape import LEG, SIDES
from rigcompile._maths import transforms
from rigcompile._maths.vectors import length
from rigcompile._retarget.matching import Match, limb_joints
from rigcompile._retarget.reference import ReferencePose
from rigcompile._rig.pose import Pose
from rigcompile._rig.skeleton import Skeleton

# The floor of a capture is this quantile, over its frames, of the height of the lowest joint.
_FLOOR_QUANTILE = 0.2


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
    skeleton = ours.model.skeleton
    our_hips, their_hips = match.hips
    scale = _size_ratio(ours, theirs, match)

    origin, floor = _find_origin(theirs, their_hips, their_positions)
    their_travel = their_positions[:, their_hips] - origin
    hips_upright = ours.positions[our_hips] + scale * their_travel
    carrier = _carrier(ours, our_hips)
    hips_carry_all = carrier == our_hips and _carrier(theirs, their_hips) == their_hips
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
        their_feet = [foot for _, _, foot in limb_joints(theirs.roles, LEG)]
        their_lifts = their_positions[:, their_feet, 1] - theirs.positions[their_feet, 1] - floor
        _ground_feet(pose, ours, carrier, scale * their_lifts.min(axis=1))


def _carrier(reference: ReferencePose, hips: int) -> int:
    """Find the joint that moves the whole body: the hips, or where the spine parts from them."""
    skeleton = reference.model.skeleton
    above_spine = skeleton.lineage(reference.roles.get("spine", hips))
    shared = [joint for joint in skeleton.lineage(hips) if joint in above_spine]
    return shared[-1] if shared else hips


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
        our_size = _leg_length(ours)
        their_size = _leg_length(theirs)
    else:
        our_hips, their_hips = match.hips
        our_size = _hip_height(ours, our_hips)
        their_size = _hip_height(theirs, their_hips)
    return our_size / their_size if their_size else 1.0


def _leg_length(reference: ReferencePose) -> float:
    """Measure from hip joint to ankle along the bones, as the mean of both legs."""
    legs = limb_joints(reference.roles, LEG)
    bones = np.diff(reference.positions[legs], axis=1)
    leg_lengths = length(bones).sum(axis=1)
    return float(leg_lengths.mean())


def _hip_height(reference: ReferencePose, hips: int) -> float:
    """Measure up to the hips from the origin, or from the lowest joint if that is lower."""
    heights = reference.positions[:, 1]
    return float(heights[hips] - min(heights.min(), 0))


def _find_origin(theirs: ReferencePose, hips: int, positions: Floats) -> tuple[Floats, float]:
    """Find where the reference pose would stand in a clip of (F, J, 3) upright positions.

    Returns:
        The (3,) position of its hips, and how far the clip's floor is above its own.
    """
    if theirs.model.clips_start_at_rest:
        return theirs.positions[hips], 0.0

    # A capture starts anywhere in its room, whose floor only the feet can tell.
    lowest_heights = positions[..., 1].min(axis=1)
    floor = np.quantile(lowest_heights, _FLOOR_QUANTILE) - theirs.positions[:, 1].min()
    x, _, z = positions[0, hips]
    y = theirs.positions[hips, 1] + floor
    return np.array([x, y, z]), floor


def _ground_feet(pose: Pose, ours: ReferencePose, hips: int, wanted_lift: Floats) -> None:
    """Raise or lower the hips until the lower foot is (F,) above its height in the reference pose.

    Our legs have other proportions than theirs, so the figure would otherwise float or sink.
    """
    skeleton = ours.model.skeleton
    up_model = ours.model.upright[1]
    legs = limb_joints(ours.roles, LEG)

    lifts = []
    for _, knee, foot in legs:
        height = _end_of_shin(skeleton, pose, knee, foot) @ up_model
        lifts.append(height - ours.positions[foot, 1])
    rise = wanted_lift - np.min(lifts, axis=0)
    hips_model = skeleton.world_of(pose, hips)[:, :3, 3]
    _set_position(skeleton, pose, hips, hips_model + np.outer(rise, up_model))

    # Some rigs hang their feet from the root, as IK targets. The legs do not carry those along.
    for _, knee, foot in legs:
        if knee not in skeleton.lineage(foot):
            _set_position(skeleton, pose, foot, _end_of_shin(skeleton, pose, knee, foot))


def _end_of_shin(skeleton: Skeleton, pose: Pose, knee: int, foot: int) -> Floats:
    """Find where a foot would be if it were fixed to the knee: (F, 3) in model space."""
    rest_to_knee = transforms.inverse(skeleton.rest_world[knee])
    foot_knee = transforms.apply(rest_to_knee, skeleton.rest_world[foot, :3, 3])
    return transforms.apply(skeleton.world_of(pose, knee), foot_knee)


def _set_position(skeleton: Skeleton, pose: Pose, joint: int, positions_model: Floats) -> None:
    """Set a joint's local translations so that it is at these (F, 3) positions."""
    parent_to_model = skeleton.world_of(pose, int(skeleton.parents[joint]))
    model_to_parent = transforms.inverse(parent_to_model)
    pose.translation[:, joint] = transforms.apply(model_to_parent, positions_model)
