"""Which joint is which part of a humanoid, in the bone names of VRM 1.0.

A VRM's own table comes first, then the names that rigging tools give, and last the shape of the skeleton.
"""

import re

import numpy as np

from rigcompile._humanoid.shape import ARM, LEG, SIDES, head_by_shape, limbs_by_shape
from rigcompile._rig.model import Model
from rigcompile._rig.skeleton import Skeleton

FINGERS = {
    "Thumb": ("Metacarpal", "Proximal", "Distal"),
    **dict.fromkeys(("Index", "Middle", "Ring", "Little"), ("Proximal", "Intermediate", "Distal")),
}

# In order of preference. A joint has one role, so "leg" is the shin only where something else is the thigh.
_CENTRAL = {"hips": "hips pelvis hip 下半身", "neck": "neck 首", "head": "head 頭"}
_SIDED = {
    "UpperArm": "upperarm uparm armupper arm shldr humerus 腕 shoulder",
    "LowerArm": "forearm lowerarm lowarm armlower elbow radius ひじ",
    "Hand": "hand wrist 手首",
    "Shoulder": "clavicle collar shoulder 肩",
    "UpperLeg": "upperleg upleg legupper thigh femur hip leg 足",
    "LowerLeg": "lowerleg lowleg leglower shin calf knee tibia leg ひざ",
    "Foot": "foot ankle 足首",
    "Toes": "toebase toes toe ball つま先",
    "Thumb": "handthumb thumb 親指",
    "Index": "handindex findex index 人指",
    "Middle": "handmiddle fmiddle middle mid 中指",
    "Ring": "handring fring ring 薬指",
    "Little": "handpinky fpinky pinky little 小指",
}
_SIDE_WORDS = {
    "l": "left",
    "left": "left",
    "左": "left",
    "r": "right",
    "right": "right",
    "右": "right",
}
_NOISE = {
    "def",
    "b",
    "c",
    "j",
    "bip",
    "biped",
    "mixamorig",
    "cc",
    "joint",
    "jnt",
    "bone",
    "skeleton",
    "bend",
    "valve",
}
_NOISE |= {"proximal", "intermediate", "distal", "metacarpal"}
_SIDE = re.compile("^(left|right)")
_WORD = re.compile(r"[左右]|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\x00-\x7f\d左右]+")


def find_roles(model: Model) -> dict[str, int]:
    """Role -> joint, for as many roles as can be told."""
    if model.humanoid:
        return dict(model.humanoid)
    roles = roles_by_name(model.skeleton)
    limbs = [side + part for side in SIDES for part in (*ARM[:2], *LEG[:2])]
    if sum(role in roles for role in limbs) < len(limbs) - 1 and (guessed := limbs_by_shape(model)):
        roles = guessed
    elif model.rest_is_pose and _is_mirrored(model, roles):
        roles = {
            _SIDE.sub(lambda side: SIDES[side[0] == "left"], role): joint
            for role, joint in roles.items()
        }
    return roles if "head" in roles else head_by_shape(model, roles) | roles


def _is_mirrored(model: Model, roles: dict[str, int]) -> bool:
    """Whether the limbs named left are on the figure's right, as under a negative scale."""
    across = model.skeleton.rest_world[:, :3, 3] @ model.upright[0]
    pairs = [[roles.get(side + limb[0], -1) for side in SIDES] for limb in (ARM, LEG)]
    return all(min(left, right) >= 0 and across[left] < across[right] for left, right in pairs)


def plain_name(name: str) -> tuple[str, str]:
    """A name's side, and what is left without prefixes, numbers and punctuation."""
    words = [word.lower() for word in _WORD.findall(re.sub(r".*[:|]|^CC_Base", "", name))]
    side = next((_SIDE_WORDS[word] for word in words if word in _SIDE_WORDS), "")
    return side, "".join(word for word in words if word not in _NOISE and word not in _SIDE_WORDS)


def roles_by_name(skeleton: Skeleton) -> dict[str, int]:
    named: dict[tuple[str, str], list[int]] = {}
    for joint in sorted(
        np.concatenate(skeleton.levels).tolist(), key=lambda joint: not skeleton.in_skin[joint]
    ):
        named.setdefault(plain_name(skeleton.names[joint]), []).append(joint)
    roles: dict[str, int] = {}
    for side, table in (("", _CENTRAL), *((side, _SIDED) for side in SIDES)):
        for part, words in table.items():
            taken = set(roles.values())
            options = (
                [joint for joint in named.get((side, word), ()) if joint not in taken]
                for word in words.split()
            )
            if joints := next(filter(None, options), None):
                if part in FINGERS:
                    chain = [joint for joint in joints if joints[0] in skeleton.lineage(joint)]
                    roles |= {
                        side + part + bone: joint
                        for bone, joint in zip(FINGERS[part], chain, strict=False)
                    }
                else:
                    roles[side + part] = joints[0]
    for side in SIDES:  # A "Leg" beneath a "Hip", with a "Knee" beneath it, is the thigh.
        thigh, shin = roles.get(side + LEG[0]), roles.get(side + LEG[1])
        for joint in named.get((side, "leg"), ()) if thigh is not None and shin is not None else ():
            if (
                plain_name(skeleton.names[thigh or 0])[1] == "hip"
                and joint in skeleton.lineage(shin or 0)[:-1]
            ):
                roles[side + LEG[0]] = joint
    for side in SIDES:  # A "Foot" beneath an "Ankle" is the toes.
        foot = roles.get(side + LEG[2], -1)
        for ankle in set(named.get((side, "ankle"), ())) & set(skeleton.lineage(foot)[:-1]):
            roles = {side + "Toes": foot} | roles | {side + LEG[2]: ankle}
    # A mesh node can have a bone's name without being one.
    return {role: joint for role, joint in roles.items() if skeleton.bones[joint]}
