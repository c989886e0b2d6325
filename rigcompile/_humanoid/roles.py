"""Finding which joint is which part of a humanoid.

A *role* is a bone name of VRM 1.0, such as "leftUpperArm". A VRM's own table comes first, then the
names that rigging tools give, checked against the skeleton's shape, and last that shape alone.
"""

from typing import TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from rigcompile._humanoid.bone_names import CENTRAL_NAMES, SIDED_NAMES, plain_names
from rigcompile._humanoid.evidence import (
    faces_backwards,
    limbs_in_motion,
    sample_positions,
    with_limbs_checked,
)
from rigcompile._humanoid.shape import SIDES, head_by_shape, limbs_by_shape
from rigcompile._rig.model import Model
from rigcompile._rig.skeleton import Skeleton

# Each finger's bones, from the hand outwards.
FINGERS = {
    "Thumb": ("Metacarpal", "Proximal", "Distal"),
    "Index": ("Proximal", "Intermediate", "Distal"),
    "Middle": ("Proximal", "Intermediate", "Distal"),
    "Ring": ("Proximal", "Intermediate", "Distal"),
    "Little": ("Proximal", "Intermediate", "Distal"),
}

_LIMB_BONES = [
    side + part for side in SIDES for part in ("UpperArm", "LowerArm", "UpperLeg", "LowerLeg")
]
_MAX_UNNAMED_LIMB_BONES = 1  # With more, the skeleton's shape is trusted over its names.

# The joints with each side and plain name, the likeliest first.
_JointsByName: TypeAlias = dict[tuple[str, str], list[int]]

# It needs no lock: threads that race find the same roles.
_roles_by_model: WeakKeyDictionary[Model, dict[str, int]] = WeakKeyDictionary()


def find_roles(model: Model) -> dict[str, int]:
    """Find the joint of as many roles as can be told.

    They are found once for each model. The dict is a copy, which the caller may change.
    """
    roles = _roles_by_model.get(model)
    if roles is None:
        roles = dict(model.humanoid) if model.humanoid else _infer_roles(model)
        _roles_by_model[model] = roles
    return roles.copy()


def _infer_roles(model: Model) -> dict[str, int]:
    """Find the roles of a model that has no table of them."""
    roles = with_limbs_checked(model, roles_by_name(model.skeleton))
    unnamed = [role for role in _LIMB_BONES if role not in roles]
    if len(unnamed) > _MAX_UNNAMED_LIMB_BONES:
        roles = _roles_by_shape(model) or roles
    if _is_mirrored(model, roles):
        roles = {_opposite_role(role): joint for role, joint in roles.items()}
    if "head" in roles:
        return roles
    return head_by_shape(model, roles) | roles


def _roles_by_shape(model: Model) -> dict[str, int]:
    if not model.rest_is_pose and model.clips:
        return limbs_in_motion(model)
    positions = model.skeleton.rest_world[:, :3, 3] @ model.upright.T
    return limbs_by_shape(model.skeleton, positions)


def _is_mirrored(model: Model, roles: dict[str, int]) -> bool:
    """Tell whether the limbs taken for left are on the figure's right, as in a mirrored file."""
    if not model.rest_is_pose:
        return faces_backwards(model.skeleton, roles, sample_positions(model))
    leftwards = model.skeleton.rest_world[:, :3, 3] @ model.upright[0]
    for part in ("UpperArm", "UpperLeg"):
        left = roles.get("left" + part)
        right = roles.get("right" + part)
        if left is None or right is None or leftwards[left] >= leftwards[right]:
            return False
    return True


def _opposite_role(role: str) -> str:
    if role.startswith("left"):
        return "right" + role.removeprefix("left")
    if role.startswith("right"):
        return "left" + role.removeprefix("right")
    return role


def roles_by_name(skeleton: Skeleton) -> dict[str, int]:
    """Find the joint of each role that the joints' names give away."""
    joints_by_name = _index_by_name(skeleton)
    parts = [("", part, names) for part, names in CENTRAL_NAMES.items()]
    for side in SIDES:
        parts += [(side, part, names) for part, names in SIDED_NAMES.items()]

    roles: dict[str, int] = {}
    for side, part, names in parts:
        joints = _free_joints(joints_by_name, side, names, taken=set(roles.values()))
        if not joints:
            continue
        if part in FINGERS:
            chain = [joint for joint in joints if joints[0] in skeleton.lineage(joint)]
            for bone, joint in zip(FINGERS[part], chain, strict=False):
                roles[side + part + bone] = joint
        else:
            roles[side + part] = joints[0]

    for side in SIDES:
        roles = _with_thigh_corrected(roles, side, skeleton, joints_by_name)
        roles = _with_foot_corrected(roles, side, skeleton, joints_by_name)
    # A mesh node can have a bone's name without being one.
    return {role: joint for role, joint in roles.items() if skeleton.bones[joint]}


def _index_by_name(skeleton: Skeleton) -> _JointsByName:
    """Group the joints by side and plain name: a skin's joints first, and higher before lower."""
    joints = np.concatenate(skeleton.levels).tolist()
    joints.sort(key=lambda joint: not skeleton.in_skin[joint])
    joints_by_name: _JointsByName = {}
    names = plain_names(skeleton.names)
    for joint in joints:
        joints_by_name.setdefault(names[joint], []).append(joint)
    return joints_by_name


def _free_joints(
    joints_by_name: _JointsByName, side: str, names: tuple[str, ...], taken: set[int]
) -> list[int]:
    """List the joints that are not taken, under the first of these names that has any."""
    for name in names:
        named = joints_by_name.get((side, name), [])
        free = [joint for joint in named if joint not in taken]
        if free:
            return free
    return []


def _with_thigh_corrected(
    roles: dict[str, int], side: str, skeleton: Skeleton, joints_by_name: _JointsByName
) -> dict[str, int]:
    """Make a "Leg" the thigh, where a "Hip" was taken for it and a "Knee" lies beneath it."""
    thigh = roles.get(side + "UpperLeg")
    shin = roles.get(side + "LowerLeg")
    if thigh is None or shin is None:
        return roles
    if thigh not in joints_by_name.get((side, "hip"), []):
        return roles
    above_shin = skeleton.lineage(shin)[:-1]
    for leg in joints_by_name.get((side, "leg"), []):
        if leg in above_shin:
            roles = roles | {side + "UpperLeg": leg}
    return roles


def _with_foot_corrected(
    roles: dict[str, int], side: str, skeleton: Skeleton, joints_by_name: _JointsByName
) -> dict[str, int]:
    """Make an "Ankle" above a "Foot" the foot, and that "Foot" the toes unless they are known."""
    foot = roles.get(side + "Foot")
    if foot is None:
        return roles
    ankles = set(joints_by_name.get((side, "ankle"), []))
    above_foot = set(skeleton.lineage(foot)[:-1])
    for ankle in ankles & above_foot:
        roles = {side + "Toes": foot} | roles | {side + "Foot": ankle}
    return roles
