"""Making hands meet where they meet in the source, although our arms and shoulders have other lengths."""

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._errors import RigError
from rigcompile._humanoid.shape import ARM, SIDES
from rigcompile._ik.chains import Chain
from rigcompile._ik.limbs import hinge_axis
from rigcompile._ik.two_bone import solve_two_bone
from rigcompile._maths import transforms
from rigcompile._maths.easing import EASES
from rigcompile._maths.vectors import length
from rigcompile._retarget.matching import Match
from rigcompile._rig.model import Model
from rigcompile._rig.pose import Pose

_TOUCHING, _APART = 0.35, 0.8  # between the wrists, in arms


def join_hands(ours: Model, pose: Pose, found: Match, places: Floats) -> None:
    """`places` are their (F, J, 3) joints, in our axes."""
    if not all(
        side + bone in found.our_roles and side + bone in found.their_roles
        for side in SIDES
        for bone in ARM
    ):
        raise RigError(
            "`hands` needs an upper arm, a forearm and a hand on each side of both skeletons. Map them."
        )
    our_arms, their_arms = (
        [[roles[side + bone] for bone in ARM] for side in SIDES]
        for roles in (found.our_roles, found.their_roles)
    )
    chains = [Chain(ours.skeleton, pose, arm[0], [arm[2]]) for arm in our_arms]
    their_length = length(np.diff(places[:, their_arms[0]], axis=1)).sum(1)[:, None]
    gap = (places[:, their_arms[0][2]] - places[:, their_arms[1][2]]) / np.maximum(
        their_length, 1e-30
    )
    weight = EASES["smooth"](((_APART - length(gap)) / (_APART - _TOUCHING)).clip(0, 1))
    middle, half = (
        (chains[0].ends() + chains[1].ends())[:, 0] / 2,
        gap * chains[0].length()[:, None] / 2,
    )
    for chain, (root, elbow, hand), target in zip(
        chains, our_arms, (middle + half, middle - half), strict=True
    ):
        palm = transforms.orientation(chain.world()[hand])
        solve_two_bone(
            chain,
            elbow,
            hinge_axis(ours, pose, root, elbow, hand),
            target,
            None,
            np.zeros(len(pose)),
            0,
        )
        chain.orient(hand, palm)
        chain.write(pose, weight)
