"""The skeleton that a motion is solved on when it has no MMD model.

It has the proportions of the Miku that comes with MikuMikuDance, which most dances are keyed for,
and the bones that have since become standard.
"""

# MMD spells these names in full-width characters.
# ruff: noqa: RUF001

import numpy as np

from rigcompile._formats.mmd.document import NO_BONE, Bone, IkChain, IkLink
from rigcompile._formats.mmd.pmd import KNEE_LIMITS

# Each bone's name, its parent's, and its position. * stands for the side; these are the left's.
_TRUNK = (
    ("全ての親", "", (0, 0, 0)),
    ("センター", "全ての親", (0, 8, 0)),
    ("グルーブ", "センター", (0, 8.2, 0)),
    ("腰", "グルーブ", (0, 12, -0.2)),
    ("下半身", "腰", (0, 13.24, 0.26)),
    ("上半身", "腰", (0, 13.3, 0.26)),
    ("上半身2", "上半身", (0, 14.4, 0.26)),
    ("首", "上半身2", (0, 16.42, 0)),
    ("頭", "首", (0, 16.8, 0)),
    ("頭先", "頭", (0, 19.2, 0)),
)
_LIMBS = (
    ("*肩P", "上半身2", (0.14, 16.13, -0.26)),
    ("*肩", "*肩P", (0.14, 16.13, -0.26)),
    ("*肩C", "*肩", (0.89, 15.69, -0.32)),
    ("*腕", "*肩C", (0.89, 15.69, -0.32)),
    ("*腕捩", "*腕", (2.24, 14.92, -0.3)),
    ("*ひじ", "*腕捩", (3.59, 14.15, -0.28)),
    ("*手捩", "*ひじ", (4.43, 13.44, -0.275)),
    ("*手首", "*手捩", (5.27, 12.73, -0.27)),
    ("*親指０", "*手首", (5.35, 12.55, -0.1)),
    ("*親指１", "*親指０", (5.5, 12.3, 0.1)),
    ("*親指２", "*親指１", (5.65, 12.05, 0.25)),
    ("腰キャンセル*", "下半身", (0.8, 10.75, 0.07)),
    ("*足", "腰キャンセル*", (0.8, 10.75, 0.07)),
    ("*ひざ", "*足", (0.67, 5.93, 0.05)),
    ("*足首", "*ひざ", (0.88, 1.34, 0)),
    ("*つま先", "*足首", (0.93, 0, 2.46)),
    ("*足IK親", "全ての親", (0.88, 0, 0)),
    ("*足ＩＫ", "*足IK親", (0.88, 1.34, 0)),
    ("*つま先ＩＫ", "*足ＩＫ", (0.93, 0, 2.46)),
)
# They come last, and only tell where a motion looks. They have no length, so none is drawn.
_EYES = ("両目", "左目", "右目")
# The fingers carry on along the forearm, side by side.
_FINGER_DEPTHS = {"人指": -0.05, "中指": -0.25, "薬指": -0.43, "小指": -0.6}
_KNUCKLES = {"１": (5.97, 12.2), "２": (6.25, 11.97), "３": (6.46, 11.8)}
_CANCELS = {"*肩C": "*肩P", "腰キャンセル*": "腰"}
_TWISTS = ("*腕捩", "*手捩")
_SIDES = {"左": (1, 1, 1), "右": (-1, 1, 1)}

HEAD_HEIGHT = next(position[1] for name, _, position in _TRUNK if name == "頭")
EYE_BONE_COUNT = len(_EYES)
FULL_GAZE = np.radians(20)  # about the furthest that dances turn the eyes


def standard_bones() -> tuple[list[Bone], list[int | IkChain]]:
    """Make the bones, and their deform order."""
    rows = [(name, parent, np.array(position, float)) for name, parent, position in _TRUNK]
    for side, mirror in _SIDES.items():
        for name, parent, position in (*_LIMBS, *_fingers()):
            mirrored = np.array(position, float) * mirror
            rows.append((name.replace("*", side), parent.replace("*", side), mirrored))
    head = next(position for name, _, position in rows if name == "頭")
    rows += [(name, "頭", head) for name in _EYES]
    indices = {name: index for index, (name, _, _) in enumerate(rows)}
    bones = [
        Bone(name=name, position=position, parent=indices.get(parent, NO_BONE))
        for name, parent, position in rows
    ]

    steps: list[int | IkChain] = list(range(len(bones)))
    for side in _SIDES:
        of_side = indices | {name.replace(side, "*"): indices[name] for name in indices}
        for name, source in _CANCELS.items():
            bones[of_side[name]].source = of_side[source]
            bones[of_side[name]].rotation_ratio = -1.0
        bones[of_side["*目"]].source = indices["両目"]
        bones[of_side["*目"]].rotation_ratio = 1.0
        for name in _TWISTS:
            twist = bones[of_side[name]]
            twist.fixed_axis = twist.position - bones[twist.parent].position
        steps += _leg_chains(of_side)
    return bones, steps


def _fingers() -> list[tuple[str, str, tuple[float, float, float]]]:
    rows = []
    for finger, z in _FINGER_DEPTHS.items():
        parent = "*手首"
        for number, (x, y) in _KNUCKLES.items():
            name = f"*{finger}{number}"
            rows.append((name, parent, (x, y, z)))
            parent = name
    return rows


def _leg_chains(bones: dict[str, int]) -> list[IkChain]:
    leg = [IkLink(bones["*ひざ"], KNEE_LIMITS), IkLink(bones["*足"])]
    foot = [IkLink(bones["*足首"])]
    return [
        IkChain(goal=bones["*足ＩＫ"], effector=bones["*足首"], loops=40, unit_angle=2, links=leg),
        IkChain(
            goal=bones["*つま先ＩＫ"], effector=bones["*つま先"], loops=3, unit_angle=4, links=foot
        ),
    ]
