"""Mia's skeleton, in a T pose. Lengths are metres. She faces +z, and her left is +x."""

import numpy as np

SIDES = {"Left": 1, "Right": -1}  # the sign of x on each side
ARM_HEIGHT = 0.86
LEG_OFFSET = 0.095  # from her middle
TAIL = {
    "Tail1": (0, 0.58, -0.08),
    "Tail2": (-0.05, 0.48, -0.26),
    "Tail3": (-0.19, 0.4, -0.38),
    "Tail4": (-0.37, 0.43, -0.43),
    "TailTip": (-0.45, 0.58, -0.43),
}


def _chains():
    """Yield each chain of joints as (the joint that it hangs from, {name: position})."""
    spine = {
        "Root": (0, 0, 0),
        "Hips": (0, 0.6, 0),
        "Spine": (0, 0.69, 0),
        "Chest": (0, 0.79, 0),
        "Neck": (0, 0.9, 0),
        "Head": (0, 0.97, 0),
    }
    yield None, spine
    for side, sign in SIDES.items():
        arm = {
            f"{side}Shoulder": (sign * 0.04, ARM_HEIGHT, 0),
            f"{side}Arm": (sign * 0.12, ARM_HEIGHT, 0),
            f"{side}ForeArm": (sign * 0.31, ARM_HEIGHT, 0),
            f"{side}Hand": (sign * 0.49, ARM_HEIGHT, 0),
        }
        leg = {
            f"{side}UpLeg": (sign * LEG_OFFSET, 0.56, 0),
            f"{side}Leg": (sign * LEG_OFFSET, 0.32, 0),
            f"{side}Foot": (sign * LEG_OFFSET, 0.08, 0),
            f"{side}ToeBase": (sign * LEG_OFFSET, 0.03, 0.09),
        }
        ear = {
            f"{side}Ear": (sign * 0.175, 1.39, 0),
            f"{side}EarTip": (sign * 0.27, 1.63, 0.01),
        }
        yield "Chest", arm
        yield "Hips", leg
        yield "Head", ear
    yield "Hips", TAIL


def _build_skeleton():
    """Find each joint's parent, and its position in model space, both by name."""
    parents = {}
    positions = {}
    for parent, chain in _chains():
        for name, position in chain.items():
            parents[name] = parent
            positions[name] = np.array(position, float)
            parent = name
    return parents, positions


PARENTS, POSITIONS = _build_skeleton()
JOINTS = list(PARENTS)  # the names, in the order of the file's nodes
