"""Making hands meet where they meet in the source, although our arms and shoulders differ."""

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._errors import RigError
from rigcompile._humanoid.shape import ARM
from rigcompile._ik.chains import Chain
from rigcompile._ik.limbs import hinge_axis
from rigcompile._ik.two_bone import solve_two_bone
from rigcompile._maths import transforms
from rigcompile._maths.easing import EASES
from rigcompile._maths.vectors import TINY, length
from rigcompile._retarget.matching import Match, limb_joints
from rigcompile._rig.model import Model
from rigcompile._rig.pose import Pose

# Distances between the source's wrists, in arm lengths. The IK fades out from one to the other.
_TOUCHING = 0.35
_APART = 0.8


def join_hands(ours: Model, pose: Pose, match: Match, their_positions: Floats) -> None:
    """Bend our arms so that, when their wrists are close, ours are as close for our size.

    Args:
        ours: The model that is posed, with the skeleton of its reference pose.
        pose: Its retargeted pose, which is changed in place.
        match: Must know both arms of both skeletons.
        their_positions: (F, J, 3) their joints, in the axes of our model space.
    """
    if not match.has_limbs(ARM):
        raise RigError(
            "`hands` needs an upper arm, a forearm and a hand on each side of both skeletons. "
            "Map them."
        )
    gap = _wrist_gap(their_positions, match.their_roles)
    closeness = (_APART - length(gap)) / (_APART - _TOUCHING)
    weight = EASES["smooth"](closeness.clip(0, 1))

    arms = limb_joints(match.our_roles, ARM)
    chains = [Chain(ours.skeleton, pose, shoulder, [wrist]) for shoulder, _, wrist in arms]
    left, right = chains
    midpoint = (left.tip_positions() + right.tip_positions())[:, 0] / 2
    half_gap = gap * left.length()[:, None] / 2
    targets = (midpoint + half_gap, midpoint - half_gap)

    for chain, (shoulder, elbow, wrist), target in zip(chains, arms, targets, strict=True):
        hand_orientation = transforms.orientation(chain.world()[wrist])
        hinge = hinge_axis(ours, pose, root=shoulder, mid=elbow, tip=wrist)
        solve_two_bone(chain, elbow, hinge, target)
        chain.orient(wrist, hand_orientation)
        chain.blend_into(pose, weight)


def _wrist_gap(positions: Floats, roles: dict[str, int]) -> Floats:
    """Find the (F, 3) vectors from the right wrist to the left, in arm lengths."""
    left_arm, right_arm = limb_joints(roles, ARM)
    bones = np.diff(positions[:, left_arm], axis=1)
    arm_length = length(bones).sum(axis=1)
    gap = positions[:, left_arm[-1]] - positions[:, right_arm[-1]]
    # An arm that is scaled to nothing has no length to divide by.
    return np.asarray(gap / np.maximum(arm_length[:, None], TINY))
