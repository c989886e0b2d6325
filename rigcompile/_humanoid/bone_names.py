"""The names that rigging tools give to a humanoid's bones."""

import re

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
    "LowerArm": ("forearm", "lowerarm", "lowarm", "armlower", "elbow", "radius", "ひじ"),
    "Hand": ("hand", "wrist", "手首"),
    "Shoulder": ("clavicle", "collar", "shoulder", "肩"),
    "UpperLeg": ("upperleg", "upleg", "legupper", "thigh", "femur", "hip", "leg", "足"),
    "LowerLeg": ("lowerleg", "lowleg", "leglower", "shin", "calf", "knee", "tibia", "leg", "ひざ"),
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

_NAMESPACE = re.compile(r".*[:|]|^CC_Base")
_WORD = re.compile(
    r"[左右]"  # a side in Japanese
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
    local_name = _NAMESPACE.sub("", name)
    words = [word.lower() for word in _WORD.findall(local_name)]
    sides = [_SIDE_WORDS[word] for word in words if word in _SIDE_WORDS]
    side = sides[0] if sides else ""
    rest = "".join(word for word in words if word not in _DROPPED_WORDS)
    return side, rest
