"""The names that rigging tools give to a humanoid's bones."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import product

# For each part in VRM 1.0, the plain names that may stand for it, in order of preference. The order
# of the parts matters too: a joint has one role, so "leg" is the shin only where something else is
# the thigh.
CENTRAL_NAMES = {
    "hips": ("hips", "pelvis", "hip", "下半身"),
    "neck": ("neck", "首"),
    "head": ("head", "頭"),
}
SIDED_NAMES = {
    "UpperArm": ("upperarm", "uparm", "armupper", "arm", "shldr", "humerus", "腕", "shoulder"),
    "LowerArm": ("forearm", "lowerarm", "lowarm", "loarm", "armlower", "elbow", "radius", "ひじ"),
    "Hand": ("hand", "wrist", "手首"),
    "Shoulder": ("clavicle", "collar", "shoulder", "肩"),
    "UpperLeg": ("upperleg", "upleg", "legupper", "thigh", "femur", "hip", "leg", "足"),
    "LowerLeg": (
        "lowerleg",
        "lowleg",
        "loleg",
        "leglower",
        "shin",
        "calf",
        "knee",
        "tibia",
        "leg",
        "ひざ",
    ),
    "Foot": ("foot", "ankle", "足首"),
    "Toes": ("toebase", "toes", "toe", "ball", "つま先"),
    "Thumb": ("handthumb", "thumb", "親指"),
    "Index": ("handindex", "findex", "index", "人指"),
    "Middle": ("handmiddle", "fmiddle", "middle", "mid", "中指"),
    "Ring": ("handring", "fring", "ring", "薬指"),
    "Little": ("handpinky", "fpinky", "pinky", "little", "小指"),
}

_SIDE_WORDS = {
    "l": "left",
    "left": "left",
    "左": "left",
    "r": "right",
    "right": "right",
    "右": "right",
}
_TOOL_WORDS = {"def", "b", "c", "j", "bip", "biped", "mixamorig", "cc", "valve"}
_GENERIC_WORDS = {"joint", "jnt", "bone", "skeleton", "bend"}
# A finger's bones are told apart by their order, not by these.
_FINGER_BONE_WORDS = {"proximal", "intermediate", "distal", "metacarpal"}
_DROPPED_WORDS = {*_SIDE_WORDS, *_TOOL_WORDS, *_GENERIC_WORDS, *_FINGER_BONE_WORDS}

_KNOWN_NAMES = {name for names in (CENTRAL_NAMES | SIDED_NAMES).values() for name in names}
_MIN_AFFIX_USES = 6  # bones; fewer could not make two pairs of limbs
_ENOUGH_KNOWN = 14  # the limbs, the hips and the head
_MAX_AFFIX_WORDS = 6
_MIN_AFFIX_GAIN = 3  # known names; one or two may appear by chance
_MAX_AFFIXES = 6  # The commonest are tried.

_Words = tuple[str, ...]

_NAMESPACE = re.compile(r".*[:|]|^CC_Base")
_WORD = re.compile(
    r"[左右]"  # a side in Japanese
    r"|(?i:left|right)"  # a side in English, though the next word runs on from it
    r"|[A-Z]+(?![a-z])"  # a run of capitals
    r"|[A-Z]?[a-z]+"  # a word, perhaps of camel case
    r"|[^\x00-\x7f\d左右]+"  # a run of any other script
)


def plain_name(name: str) -> tuple[str, str]:
    """Split a bone's name into its side, and the rest without prefixes, numbers or punctuation.

    Returns:
        "left", "right" or "", and the rest in lower case. "mixamorig:LeftForeArm" gives
        ("left", "forearm").
    """
    return _side_and_rest(_words(name))


def plain_names(names: Sequence[str]) -> list[tuple[str, str]]:
    """Find the `plain_name` of each of a skeleton's bones, without the words that they share.

    A performer's or a rig's name often stands before or after every bone's. It is told by what it
    hides: with it gone, more of the bones have known names.
    """
    words = [_words(name) for name in names]
    distinct = list(dict.fromkeys(words))
    trimmed = dict(zip(distinct, _without_affixes(distinct), strict=True))
    return [_side_and_rest(trimmed[each]) for each in words]


def _words(name: str) -> _Words:
    local_name = _NAMESPACE.sub("", name)
    return tuple(word.lower() for word in _WORD.findall(local_name))


def _side_and_rest(words: _Words) -> tuple[str, str]:
    sides = [_SIDE_WORDS[word] for word in words if word in _SIDE_WORDS]
    side = sides[0] if sides else ""
    rest = "".join(word for word in words if word not in _DROPPED_WORDS)
    return side, rest


def _count_known(names: list[_Words]) -> int:
    """Count the distinct parts of a humanoid that these names stand for."""
    parts = {_side_and_rest(words) for words in names}
    return sum(rest in _KNOWN_NAMES for _, rest in parts)


def _without_affixes(names: list[_Words]) -> list[_Words]:
    """Take off the prefix and the suffix, if any, that leave the most known names."""
    best = names
    best_count = _count_known(names)
    if best_count >= _ENOUGH_KNOWN:
        return names
    suffixes = [suffix[::-1] for suffix in _common_prefixes([words[::-1] for words in names])]
    for prefix, suffix in product([(), *_common_prefixes(names)], [(), *suffixes]):
        trimmed = [_trim(words, prefix, suffix) for words in names]
        count = _count_known(trimmed)
        if count >= best_count + _MIN_AFFIX_GAIN:
            best = trimmed
            best_count = count
    return best


def _common_prefixes(names: list[_Words]) -> list[_Words]:
    """List the runs of words that many distinct names start with, the commonest first."""
    uses = Counter(
        words[:count]
        for words in names
        for count in range(1, min(len(words), _MAX_AFFIX_WORDS + 1))
    )
    return [prefix for prefix, count in uses.most_common(_MAX_AFFIXES) if count >= _MIN_AFFIX_USES]


def _trim(words: _Words, prefix: _Words, suffix: _Words) -> _Words:
    if words[: len(prefix)] == prefix:
        words = words[len(prefix) :]
    if suffix and words[-len(suffix) :] == suffix:
        words = words[: -len(suffix)]
    return words
