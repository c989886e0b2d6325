"""Turning our limbs into their reference pose, so that T and A poses can meet."""

from itertools import pairwise

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._humanoid.roles import FINGERS
from rigcompile._humanoid.shape import ARM, LEG, SIDES
from rigcompile._ik.limbs import main_child
from rigcompile._maths import quaternions
from rigcompile._maths.vectors import length
from rigcompile._retarget.reference import ReferencePose

_FINGER_CHAINS = [[finger + bone for bone in bones] for finger, bones in FINGERS.items()]
# For each role whose bone is aligned, the role at the end of that bone: for example,
# "leftUpperArm" -> "leftLowerArm".
_CHILD_ROLES = {
    side + bone: side + child
    for side in SIDES
    for chain in (ARM, LEG, ("Hand", "MiddleProximal"), *_FINGER_CHAINS)
    for bone, child in pairwise(chain)
}
_LONG_BONES = ("UpperArm", "LowerArm", "UpperLeg", "LowerLeg")
_KEEP_ROLL = (0, 0, 1, 1)  # Multiplied by this, a quaternion keeps only its twist about z.


def align_limbs(ours: ReferencePose, theirs: ReferencePose, pairs: dict[int, int]) -> Floats:
    """Find the rotations that point our limbs as theirs point.

    The trunk, shoulders and feet are left as they stand: riggers place those joints very
    differently.

    Args:
        ours: The character that will play the clip.
        theirs: The skeleton that the clip was made for.
        pairs: For each of our joints that is matched, theirs.

    Returns:
        (J, 4) for each of our joints, its whole change of orientation in upright space.
    """
    skeleton = ours.skeleton
    role_of = {joint: role for role, joint in ours.roles.items()}

    # The extra row is read at index -1, as the parent of a root.
    rotations = np.tile(quaternions.IDENTITY, (len(skeleton) + 1, 1))
    for joint in np.concatenate(skeleton.levels).tolist():
        role = role_of.get(joint, "")
        rotation = rotations[skeleton.parents[joint]]
        if role.endswith("Foot"):
            # A foot follows the legs' spread, and stays level otherwise.
            rotation = quaternions.normalize(rotation * _KEEP_ROLL)
        elif joint in pairs and _can_align(role, ours, theirs):
            our_bone = _bone_vector(ours, joint, _CHILD_ROLES[role])
            their_bone = _bone_vector(theirs, pairs[joint], _CHILD_ROLES[role])
            swing = quaternions.shortest_arc(quaternions.rotate(rotation, our_bone), their_bone)
            rotation = quaternions.multiply(swing, rotation)
        rotations[joint] = rotation
    return rotations[:-1]


def _can_align(role: str, ours: ReferencePose, theirs: ReferencePose) -> bool:
    """Tell whether a role's bone is aligned. A hand's or a finger's needs its end in both."""
    if role not in _CHILD_ROLES:
        return False
    if role.endswith(_LONG_BONES):
        return True
    child_role = _CHILD_ROLES[role]
    return child_role in ours.roles and child_role in theirs.roles


def _bone_vector(reference: ReferencePose, joint: int, child_role: str) -> Floats:
    """Find the (3,) vector along a joint's bone, in upright space.

    It leads to the next joint, or else to the centre of the vertices that the joint moves. It is
    zero if there are neither.
    """
    model = reference.model
    start = reference.positions[joint]

    child = reference.roles.get(child_role)
    if child is None:
        child = main_child(reference.skeleton, joint)
    if child is not None:
        bone = reference.positions[child] - start
        if length(bone) > 0:
            return np.asarray(bone)

    if not model.mesh:
        return np.zeros(3)
    owned = np.flatnonzero(model.mesh.vertices.main_joints == joint)
    if len(owned) == 0:
        return np.zeros(3)
    points = model.mesh.vertices.rigidly_posed(reference.matrices, owned)
    return np.asarray(points.mean(axis=0) - start)
