"""Reference poses: a figure standing, turned so that +y is up and it faces +z."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._humanoid.roles import FINGERS
from rigcompile._humanoid.shape import ARM, LEG, SIDES
from rigcompile._ik.limbs import main_child
from rigcompile._maths import quaternions, transforms
from rigcompile._maths.vectors import dot, length, reject, unit
from rigcompile._retarget.matching import Match
from rigcompile._rig.model import Model

_NEXT = {
    side + bone: side + following
    for side in SIDES
    for line in (
        ARM,
        LEG,
        ("Hand", "MiddleProximal"),
        *([name + bone for bone in bones] for name, bones in FINGERS.items()),
    )
    for bone, following in pairwise(line)
}


@dataclass(frozen=True, eq=False)
class Reference:
    turn: Floats  # (3, 3) from model space
    places: Floats  # (J, 3)
    orientations: Floats  # (J, 4)


def reference_pose(model: Model, roles: dict[str, int]) -> Reference:
    """The rest pose. It can lie along any axis. A BVH's can be no pose at all; then its first frame stands in."""
    skeleton, world, turn = model.skeleton, model.skeleton.rest_world, model.upright
    if {"head", *(side + bone for side in SIDES for bone in LEG)} <= roles.keys():
        firsts = (
            []
            if model.rest_is_pose
            else [skeleton.world(model.evaluate(model.clips[0], np.zeros(1)))[0]]
        )
        for candidate in (world, *firsts):
            at = {role: candidate[joint, :3, 3] for role, joint in roles.items()}
            pelvis, feet = (
                (at["left" + bone] + at["right" + bone]) / 2 for bone in (LEG[0], LEG[2])
            )
            if dot(unit(at["head"] - pelvis), unit(pelvis - feet)) > 0.7:
                up = unit(at["head"] - feet)
                if model.rest_is_pose and up @ turn[1] > 0.5:
                    break
                up = (
                    np.rint(up) if np.abs(up).max() > 0.95 else up
                )  # A natural stance leans a little.
                left = unit(reject(at["leftUpperLeg"] - at["rightUpperLeg"], up))
                world, turn = candidate, np.array([left, up, np.cross(left, up)])
                break
    world = transforms.affine(turn) @ world
    return Reference(turn, world[:, :3, 3], transforms.orientation(world))


def alignments(
    ours: Model, theirs: Model, found: Match, our_pose: Reference, their_pose: Reference
) -> Floats:
    """(J, 4) turns that put our limbs in their reference pose, so that a T pose and an A pose can meet.

    The trunk, shoulders and feet are left as they stand: riggers place those joints very differently.
    """
    skeleton, roles = ours.skeleton, {joint: role for role, joint in found.our_roles.items()}
    turns = np.tile(
        quaternions.IDENTITY, (len(skeleton) + 1, 1)
    )  # The last stands for "no parent".
    for joint in np.concatenate(skeleton.levels).tolist():
        role, turns[joint] = roles.get(joint, ""), turns[skeleton.parents[joint]]
        if role.endswith(LEG[2]):  # A foot follows the legs' spread, and stays level otherwise.
            turns[joint] = quaternions.normalize(turns[joint] * (0, 0, 1, 1))
        elif role in _NEXT and (other := found.pairs.get(joint)) is not None:
            limb = role.endswith((*ARM[:2], *LEG[:2]))
            if limb or _NEXT[role] in found.our_roles.keys() & found.their_roles.keys():
                our_bone = _bone(ours, our_pose, joint, found.our_roles.get(_NEXT[role]))
                their_bone = _bone(theirs, their_pose, other, found.their_roles.get(_NEXT[role]))
                swing = quaternions.between(quaternions.rotate(turns[joint], our_bone), their_bone)
                turns[joint] = quaternions.multiply(swing, turns[joint])
    return turns[:-1]


def _bone(model: Model, pose: Reference, joint: int, following: int | None) -> Floats:
    """From a joint to the next, or else through the middle of its flesh. Zero if it has neither."""
    following = main_child(model.skeleton, joint) if following is None else following
    if following is not None and length(bone := pose.places[following] - pose.places[joint]) > 0:
        return np.asarray(bone)
    if not model.mesh or not (own := model.mesh.vertices.main_joints == joint).any():
        return np.zeros(3)
    points = model.mesh.vertices
    matrices = points.palette(model.skeleton.rest_world)[
        points.bindings[own, points.weights[own].argmax(1)]
    ]
    return np.asarray(
        pose.turn @ transforms.apply(matrices, points.positions[own]).mean(0) - pose.places[joint]
    )
