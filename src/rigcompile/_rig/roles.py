"""Which joint is which part of a humanoid, in the bone names of VRM 1.0.

A VRM's own table comes first, then the names that rigging tools give, and last the shape of the skeleton.
"""

import re
from itertools import combinations

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._maths import transforms
from rigcompile._maths.vectors import length
from rigcompile._rig.model import Model
from rigcompile._rig.skeleton import Skeleton

SIDES = ("left", "right")
ARM, LEG = ("UpperArm", "LowerArm", "Hand"), ("UpperLeg", "LowerLeg", "Foot")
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
_SIDE_WORDS = {"l": "left", "left": "left", "左": "left", "r": "right", "right": "right", "右": "right"}
_NOISE = {"def", "b", "c", "j", "bip", "biped", "mixamorig", "cc", "joint", "jnt", "bone", "skeleton", "bend", "valve"}
_NOISE |= {"proximal", "intermediate", "distal", "metacarpal"}
_WORD = re.compile(r"[左右]|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\x00-\x7f\d左右]+")


def find_roles(model: Model) -> dict[str, int]:
    """Role -> joint, for as many roles as can be told."""
    if model.humanoid:
        return dict(model.humanoid)
    roles = _by_name(model.skeleton)
    limbs = [side + part for side in SIDES for part in (*ARM[:2], *LEG[:2])]
    if sum(role in roles for role in limbs) >= len(limbs) - 1:
        return roles
    guessed = _by_shape(model)
    return guessed if guessed.keys() - roles.keys() else roles


def natural_facing(model: Model) -> float:
    """The right angles after which a humanoid looks along +z, if its named sides and its toes agree on that."""
    roles, places = _by_name(model.skeleton), model.skeleton.rest_world[:, :3, 3]
    if not {"leftUpperLeg", "rightUpperLeg", "leftFoot", "leftToes"} <= roles.keys():
        return model.facing
    left = places[roles["leftUpperLeg"]] - places[roles["rightUpperLeg"]]
    facing = np.pi / 2 * round(np.arctan2(left[2], left[0]) / (np.pi / 2))
    toes = transforms.turn(facing) @ (places[roles["leftToes"]] - places[roles["leftFoot"]])
    return facing if toes[2] > abs(toes[0]) else model.facing


def plain_name(name: str) -> tuple[str, str]:
    """A name's side, and what is left without prefixes, numbers and punctuation."""
    words = [word.lower() for word in _WORD.findall(re.sub(r".*[:|]|^CC_Base", "", name))]
    side = next((_SIDE_WORDS[word] for word in words if word in _SIDE_WORDS), "")
    return side, "".join(word for word in words if word not in _NOISE and word not in _SIDE_WORDS)


def _by_name(skeleton: Skeleton) -> dict[str, int]:
    named: dict[tuple[str, str], list[int]] = {}
    for joint in sorted(np.concatenate(skeleton.levels).tolist(), key=lambda joint: not skeleton.in_skin[joint]):
        named.setdefault(plain_name(skeleton.names[joint]), []).append(joint)
    roles: dict[str, int] = {}
    for side, table in (("", _CENTRAL), *((side, _SIDED) for side in SIDES)):
        for part, words in table.items():
            taken = set(roles.values())
            options = ([joint for joint in named.get((side, word), ()) if joint not in taken] for word in words.split())
            if joints := next(filter(None, options), None):
                if part in FINGERS:
                    chain = [joint for joint in joints if joints[0] in skeleton.lineage(joint)]
                    roles |= {side + part + bone: joint for bone, joint in zip(FINGERS[part], chain, strict=False)}
                else:
                    roles[side + part] = joints[0]
    for side in SIDES:  # A "Leg" beneath a "Hip", with a "Knee" beneath it, is the thigh.
        thigh, shin = roles.get(side + LEG[0]), roles.get(side + LEG[1])
        for joint in named.get((side, "leg"), ()) if thigh is not None and shin is not None else ():
            if plain_name(skeleton.names[thigh or 0])[1] == "hip" and joint in skeleton.lineage(shin or 0)[:-1]:
                roles[side + LEG[0]] = joint
    # A mesh node can have a bone's name without being one.
    return {role: joint for role, joint in roles.items() if skeleton.in_skin[joint] or not skeleton.in_skin.any()}


def _by_shape(model: Model) -> dict[str, int]:
    """For a figure that stands: feet are the lowest ends, hands the widest, and the head is the highest."""
    skeleton = model.skeleton
    places = skeleton.rest_world[:, :3, 3] @ model.upright.T
    body = np.flatnonzero(skeleton.in_skin if skeleton.in_skin.any() else np.ones(len(skeleton)))
    x, y, _ = (places - np.median(places[body], axis=0)).T
    ends = np.setdiff1d(body, skeleton.parents[body])
    if len(ends) < 5 or not (x[ends] > 0).any() or not (x[ends] < 0).any():
        return {}
    feet = [int(min(ends[sign * x[ends] > 0], key=lambda end: y[end])) for sign in (1, -1)]
    hips, legs = _fork(skeleton, *feet)
    upper = ends[~skeleton.below([leg[0] for leg in legs])[ends]]
    if hips < 0 or len(upper) < 3 or np.ptp(x[upper]) == 0:
        return {}
    chest, arms = _fork(skeleton, int(upper[x[upper].argmax()]), int(upper[x[upper].argmin()]))
    crown = upper[~skeleton.below([arm[0] for arm in arms])[upper]]
    if chest < 0 or not len(crown) or min(map(len, (*legs, *arms))) < 3:
        return {}
    neck = [joint for joint in skeleton.lineage(int(crown[y[crown].argmax()])) if joint not in skeleton.lineage(chest)]
    roles = {"hips": hips, "neck": neck[0], "head": neck[min(1, len(neck) - 1)]}
    if len(neck) == 1:
        del roles["neck"]
    for side, leg, arm in zip(SIDES, legs, arms, strict=True):
        # Fingers fork at the hand, and toes add a short bone. The limb is the best balanced pair of bones.
        forks = [index for index, joint in enumerate(arm) if index > 1 and (skeleton.parents[body] == joint).sum() > 2]
        for parts, path in ((LEG, leg), (ARM, arm[: forks[0] + 1] if forks else arm)):
            chosen = max(combinations(path, 3), key=lambda trio: _limb_merit(places, trio, path))
            roles |= {side + part: joint for part, joint in zip(parts, chosen, strict=True)}
    return roles


def _fork(skeleton: Skeleton, first: int, second: int) -> tuple[int, list[list[int]]]:
    """The lowest common ancestor of two ends, and the paths from below it to each."""
    paths = [skeleton.lineage(first), skeleton.lineage(second)]
    shared = sum(a == b for a, b in zip(*paths, strict=False))
    return (paths[0][shared - 1] if shared else -1), [path[shared:] for path in paths]


def balance(places: Floats, root: int, mid: int, tip: int) -> float:
    """How much three joints look like a limb: two long bones of about one length."""
    bones = length(places[[mid, tip]] - places[[root, mid]])
    return float(bones.min() - bones.max() / 2)


def _limb_merit(places: Floats, trio: tuple[int, ...], path: list[int]) -> float:
    # Without names, a joint between two of the trio is more often a real one than a twist joint.
    skipped = path.index(trio[2]) - path.index(trio[0]) - 2
    return balance(places, *trio) * 0.7**skipped
