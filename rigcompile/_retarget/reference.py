"""Reference poses: the standing poses that retargeting measures each skeleton's motion from.

They are in upright space, where +y is up and the figure faces +z.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._humanoid.roles import FINGERS
from rigcompile._humanoid.shape import ARM, LEG, SIDES
from rigcompile._ik.limbs import main_child
from rigcompile._maths import quaternions, transforms
from rigcompile._maths.vectors import dot, length, reject, unit
from rigcompile._rig.model import Model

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
_STANCE_ROLES = {"head", *(side + bone for side in SIDES for bone in LEG)}

_MIN_STANDING_COSINE = 0.7  # between the legs and the trunk of a figure that stands
_MIN_UPRIGHT_COSINE = 0.5  # between a figure and its model's up axis, for that axis to be trusted
_MIN_SNAP_COSINE = 0.95  # A figure this near to an axis is taken to stand along it.

_KEEP_ROLL = (0, 0, 1, 1)  # Multiplied by this, a quaternion keeps only its twist about z.


@dataclass(frozen=True, eq=False, kw_only=True)
class ReferencePose:
    """One model, standing in upright space.

    Attributes:
        roles: Its joint for each role that is known.
        model_to_upright: (3, 3) the rotation that stood it up.
        positions: (J, 3) of its joints.
        orientations: (J, 4) of its joints.
    """

    model: Model
    roles: dict[str, int]
    model_to_upright: Floats
    positions: Floats
    orientations: Floats


def reference_pose(model: Model, roles: dict[str, int]) -> ReferencePose:
    """Find a pose in which a model stands, and rotate it into upright space."""
    matrices_model, model_to_upright = _find_stance(model, roles)
    matrices_upright = transforms.affine(model_to_upright) @ matrices_model
    return ReferencePose(
        model=model,
        roles=roles,
        model_to_upright=model_to_upright,
        positions=matrices_upright[:, :3, 3],
        orientations=transforms.orientation(matrices_upright),
    )


def _find_stance(model: Model, roles: dict[str, int]) -> tuple[Floats, Floats]:
    """Choose the pose to measure from, and the (3, 3) rotation that stands it upright.

    It is the rest pose, which can lie along any axis. Where that may be no pose at all, as in a
    BVH, the first frame of its first clip, if it has one, can stand in for it.

    Returns:
        The pose's (J, 4, 4) matrices in model space, and the rotation.
    """
    skeleton = model.skeleton
    if not roles.keys() >= _STANCE_ROLES:
        return skeleton.rest_world, model.upright

    candidates = [skeleton.rest_world]
    if not model.rest_is_pose and model.clips:
        first_frame = model.evaluate(model.clips[0], np.zeros(1))
        candidates.append(skeleton.world(first_frame)[0])

    for matrices in candidates:
        positions = {role: matrices[joint, :3, 3] for role, joint in roles.items()}
        up = _standing_direction(positions)
        if up is None:
            continue
        declared_up = model.upright[1]
        if model.rest_is_pose and up @ declared_up > _MIN_UPRIGHT_COSINE:
            return matrices, model.upright
        return matrices, _upright_rotation(positions, up)
    return skeleton.rest_world, model.upright


def _standing_direction(positions: dict[str, Floats]) -> Floats | None:
    """Find the unit vector from the feet to the head, or None if the figure is not standing."""
    head = positions["head"]
    pelvis = (positions["leftUpperLeg"] + positions["rightUpperLeg"]) / 2
    feet = (positions["leftFoot"] + positions["rightFoot"]) / 2
    straightness = dot(unit(head - pelvis), unit(pelvis - feet))
    if straightness > _MIN_STANDING_COSINE:
        return unit(head - feet)
    return None


def _upright_rotation(positions: dict[str, Floats], up: Floats) -> Floats:
    """Find the (3, 3) rotation that takes `up` to +y, and the figure's left to +x."""
    # Take the axis that the figure leans from, not the lean itself, so that it keeps its lean.
    if np.abs(up).max() > _MIN_SNAP_COSINE:
        up = np.rint(up)
    across_hips = positions["leftUpperLeg"] - positions["rightUpperLeg"]
    left = unit(reject(across_hips, up))
    front = np.cross(left, up)
    return np.array([left, up, front])


def align_limbs(ours: ReferencePose, theirs: ReferencePose, pairs: dict[int, int]) -> Floats:
    """Find the rotations that point our limbs as theirs point, so that T and A poses can meet.

    The trunk, shoulders and feet are left as they stand: riggers place those joints very
    differently.

    Args:
        ours: The character that will play the clip.
        theirs: The skeleton that the clip was made for.
        pairs: For each of our joints that is matched, theirs.

    Returns:
        (J, 4) for each of our joints, its whole change of orientation in upright space.
    """
    skeleton = ours.model.skeleton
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
        child = main_child(model.skeleton, joint)
    if child is not None:
        bone = reference.positions[child] - start
        if length(bone) > 0:
            return np.asarray(bone)

    centre_model = _skinned_centre(model, joint)
    if centre_model is None:
        return np.zeros(3)
    return np.asarray(reference.model_to_upright @ centre_model - start)


def _skinned_centre(model: Model, joint: int) -> Floats | None:
    """Find the mean rest position of the vertices that a joint is the main influence on, if any."""
    if not model.mesh:
        return None
    vertices = model.mesh.vertices
    owned = vertices.main_joints == joint
    if not owned.any():
        return None

    strongest = vertices.weights[owned].argmax(axis=1)
    palette = vertices.palette(model.skeleton.rest_world)
    matrices = palette[vertices.bindings[owned, strongest]]
    positions_model = transforms.apply(matrices, vertices.positions[owned])
    return np.asarray(positions_model.mean(axis=0))
