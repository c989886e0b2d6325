"""MMD's customary names for bones and morphs, and matching a motion's names to a model's."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import TypeVar

from rigcompile._formats.mmd.document import Bone

_Keys = TypeVar("_Keys")

_CENTRAL_ROLES = {
    "hips": "下半身",
    "spine": "上半身",
    "chest": "上半身2",
    "neck": "首",
    "head": "頭",
}
_SIDED_ROLES = {
    "Shoulder": "肩",
    "UpperArm": "腕",
    "LowerArm": "ひじ",
    "Hand": "手首",
    "UpperLeg": "足",
    "LowerLeg": "ひざ",
    "Foot": "足首",
    "Toes": "つま先",
    "Eye": "目",
    "ThumbMetacarpal": "親指0",
    "ThumbProximal": "親指1",
    "ThumbDistal": "親指2",
} | {
    finger + bone: f"{name}{number}"
    for finger, name in {
        "Index": "人指",
        "Middle": "中指",
        "Ring": "薬指",
        "Little": "小指",
    }.items()
    for number, bone in enumerate(("Proximal", "Intermediate", "Distal"), 1)
}
# These copy the leg that IK solves, and carry its skin.
_DEFORM_LEG = {"UpperLeg": "足D", "LowerLeg": "ひざD", "Foot": "足首D"}
_DEFORM_TOES = "足先EX"
_SIDES = {"left": "左", "right": "右"}
_LIMBS = ("UpperArm", "LowerArm", "UpperLeg", "LowerLeg")

# The morphs that stand for each of VRM's expressions, the nearest first.
_EXPRESSIONS = {
    "aa": ("あ", "あ2", "ワ"),
    "ih": ("い",),
    "ou": ("う",),
    "ee": ("え",),
    "oh": ("お",),
    "blink": ("まばたき", "笑い"),
    "blinkLeft": ("ウィンク2", "ウィンク"),
    "blinkRight": ("ウィンク2右", "ウィンク右"),
}


def _plain(name: str) -> str:
    """Remove the differences of width between such names as 足ＩＫ and 足IK."""
    return unicodedata.normalize("NFKC", name).strip()


def _first_indices(names: Sequence[str]) -> dict[str, int]:
    return {_plain(name): index for index, name in reversed(list(enumerate(names)))}


def humanoid_roles(bones: list[Bone]) -> dict[str, int]:
    """Find the bone of each of VRM's roles, or none if the model is no humanoid by its names."""
    indices = _first_indices([bone.name for bone in bones])
    names = dict(_CENTRAL_ROLES)
    for side, prefix in _SIDES.items():
        parts = dict(_SIDED_ROLES)
        if all(prefix + name in indices for name in _DEFORM_LEG.values()):
            parts |= _DEFORM_LEG | {"Toes": _DEFORM_TOES}
        names |= {side + part: prefix + name for part, name in parts.items()}
    roles = {role: indices[name] for role, name in names.items() if name in indices}
    needed = {"hips", *(side + limb for side in _SIDES for limb in _LIMBS)}
    return roles if needed <= roles.keys() else {}


def expression_morphs(morph_names: Sequence[str]) -> dict[str, list[int]]:
    """List the morphs for each of VRM's expressions that has any, the nearest first."""
    indices = _first_indices(morph_names)
    found = {
        expression: [indices[name] for name in names if name in indices]
        for expression, names in _EXPRESSIONS.items()
    }
    return {expression: morphs for expression, morphs in found.items() if morphs}


def match_names(keyed: Mapping[bytes, _Keys], names: Sequence[str], width: int) -> dict[int, _Keys]:
    """Find the keys for each of a model's names, which a motion cuts to `width` bytes.

    Where two names are cut alike, the first gets the keys. Names that differ only in the width of
    their characters match too, once the exact ones are paired.
    """
    unclaimed = dict(keyed)
    matched = {}
    for index, name in enumerate(names):
        for spelling in _spellings(name, width):
            if spelling in unclaimed:
                matched[index] = unclaimed.pop(spelling)
                break

    indices = _first_indices(names)
    for spelling, keys in unclaimed.items():
        near = indices.get(_plain(spelling.decode("cp932", "replace")))
        if near is not None:
            matched.setdefault(near, keys)
    return matched


def _spellings(name: str, width: int) -> list[bytes]:
    """List the bytes that editors write for a name. Under Chinese Windows, some write GBK."""
    whole = name.encode("cp932", "replace")
    cut = whole[:width]
    cut_between_characters = cut.decode("cp932", "ignore").encode("cp932")
    return [whole, cut, cut_between_characters, name.encode("gbk", "replace")[:width]]
