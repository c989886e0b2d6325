"""Finding the joint that a scene names: by its own name, its index, or VRM's name for its part."""

import re

from rigcompile._errors import RigError
from rigcompile._humanoid.bone_names import plain_name
from rigcompile._humanoid.roles import find_roles
from rigcompile._rig.model import Model

_MAX_INDEX_DIGITS = 9
_HUMANOID_NAME = re.compile(
    r"hips|spine|chest|upperChest|neck|head|jaw|(left|right)"
    r"(Eye|Shoulder|(Upper|Lower)(Arm|Leg)|Hand|Foot|Toes|Thumb(Metacarpal|Proximal|Distal)"
    r"|(Index|Middle|Ring|Little)(Proximal|Intermediate|Distal))"
)
_FACE_ROLES = {
    ("left", "eye"): "leftEye",
    ("right", "eye"): "rightEye",
    ("left", "目"): "leftEye",
    ("right", "目"): "rightEye",
    ("", "jaw"): "jaw",
}


def find_joint(model: Model, name: str | int) -> int:
    """Find a joint's index. A joint's own name wins over an index and over a humanoid name."""
    skeleton = model.skeleton
    if isinstance(name, int) or name in skeleton.names:
        return skeleton.find(name, model.name)
    if name.isdecimal():  # The keys of a table are text, even where they are meant as indices.
        return skeleton.find(int(name[:_MAX_INDEX_DIGITS]), model.name)

    roles = all_roles(model)
    if name in roles:
        return roles[name]
    try:
        return skeleton.find(name, model.name)
    except RigError as error:
        raise RigError(f"{error}{_humanoid_hint(name, roles)}") from None


def _humanoid_hint(name: str, roles: dict[str, int]) -> str:
    if _HUMANOID_NAME.fullmatch(name):
        return f"\n  None of them is recognised as a humanoid's {name}. Give the joint's own name."
    letters = re.sub(r"[\W_]", "", name).casefold()
    for role in roles:
        if role.casefold() == letters:
            return f'\n  The humanoid name is spelt "{role}".'
    return ""


def all_roles(model: Model) -> dict[str, int]:
    """Add the trunk and the face to a model's roles, unless it has a table of its own."""
    roles = find_roles(model)
    if model.humanoid:
        return roles
    return _trunk_roles(model, roles) | _face_roles(model, roles) | roles


def _trunk_roles(model: Model, roles: dict[str, int]) -> dict[str, int]:
    """Name the joints that lead from the hips to where the arms branch off."""
    if not {"hips", "leftUpperArm", "rightUpperArm"} <= roles.keys():
        return {}
    skeleton = model.skeleton
    above_right_arm = skeleton.lineage(roles["rightUpperArm"])
    not_trunk = {*skeleton.lineage(roles["hips"]), roles.get("neck")}
    trunk = [
        joint
        for joint in skeleton.lineage(roles["leftUpperArm"])
        if joint in above_right_arm and joint not in not_trunk and skeleton.bones[joint]
    ]
    if len(trunk) > 3:
        trunk = [trunk[0], trunk[len(trunk) // 2], trunk[-1]]
    return dict(zip(("spine", "chest", "upperChest"), trunk, strict=False))


def _face_roles(model: Model, roles: dict[str, int]) -> dict[str, int]:
    """Find the eyes and the jaw by their names, among the joints below the head."""
    if "head" not in roles:
        return {}
    skeleton = model.skeleton
    in_head = skeleton.subtree(roles["head"])
    found: dict[str, int] = {}
    for joint, name in enumerate(skeleton.names):
        if in_head[joint] and (role := _FACE_ROLES.get(plain_name(name))):
            found.setdefault(role, joint)
    return found
