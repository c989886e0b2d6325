"""Mia's clips. Each is a function of its phase, and lasts whole beats at 120 bpm."""

from functools import partial

import numpy as np
from mia_animator import Animator
from mia_skeleton import SIDES

_FOOTFALLS = {"Left": 0, "Right": 0.5}  # the phase at which each foot lands


def idle():
    """Sway, breathe and blink."""
    mia = Animator(seconds=2)
    mia.move_hips(x=0.012 * mia.sine(), y=-0.014 + 0.006 * mia.sine(2))
    mia.rotate("Hips", z=2 * mia.sine())
    mia.rotate("Chest", x=-2 + 1.5 * mia.sine(2, lag=0.1), z=-3 * mia.sine(lag=0.05))
    mia.rotate("Head", x=-3, y=5 * mia.sine(lag=0.2), z=-4 * mia.sine(lag=0.15))
    for side, sign in SIDES.items():
        mia.pose_arm(side, lift=-46 + 3 * mia.sine(2, lag=0.2), bend=12)
        mia.place_foot(side, x=0.02 * sign)
    mia.wag_tail(cycles=1, angle=9)
    mia.morphs["Blink"] = mia.ease({0: 0, 0.66: 0, 0.7: 1, 0.74: 1, 0.8: 0, 1: 0})
    return mia


def walk(*, travels=False):
    """Take two steps, in place or moving forwards."""
    mia = Animator(seconds=1)
    stride = 0.3
    stance = 0.6
    travel = stride / stance * mia.phase if travels else 0
    sway = mia.sine(lag=0.05)
    bob = mia.sine(2, lag=-0.2)
    twist = mia.sine(lag=-0.25)
    mia.move_hips(x=0.016 * sway, y=-0.026 - 0.012 * bob, z=travel)
    mia.rotate("Hips", y=-7 * twist, z=2.5 * mia.sine())
    mia.rotate("Chest", x=1, y=12 * twist, z=-3 * mia.sine())
    mia.rotate("Head", x=-4, y=-4 * twist, z=-3 * mia.sine(lag=0.1))
    for side, sign in SIDES.items():
        ahead, lift = mia.step_cycle(lag=_FOOTFALLS[side], stance=stance)
        mia.place_foot(side, y=0.09 * lift, z=stride * ahead + travel, pitch=20 * lift)
        swing = -sign * mia.sine(lag=-0.22)
        mia.pose_arm(side, lift=-52, forward=34 * swing, bend=22 + 12 * swing)
    mia.wag_tail(cycles=1, angle=10)
    return mia


def run():
    """Run two steps in place."""
    mia = Animator(seconds=0.5)
    twist = mia.sine(lag=-0.3)
    mia.move_hips(y=-0.025 - 0.028 * mia.sine(2, lag=0.1))
    mia.rotate("Hips", x=10, y=-9 * twist)
    mia.rotate("Chest", x=4, y=20 * twist)
    mia.rotate("Head", x=-14, y=-9 * twist)
    for side, sign in SIDES.items():
        ahead, lift = mia.step_cycle(lag=_FOOTFALLS[side], stance=0.35)
        mia.place_foot(side, y=0.2 * lift, z=0.3 * ahead - 0.04, pitch=40 * lift)
        mia.pose_arm(side, lift=-50, forward=-52 * sign * twist, bend=75)
        mia.rotate(f"{side}Ear", x=-14 + 8 * mia.sine(2, lag=0.3))
    mia.wag_tail(cycles=1, angle=8)
    return mia


def strafe(towards):
    """Step to her "Left" or "Right", in place, in phase with the walk."""
    mia = Animator(seconds=1)
    direction = SIDES[towards]
    mia.move_hips(y=-0.04 - 0.012 * mia.sine(2, lag=-0.2))
    mia.rotate("Hips", z=-4 * direction + 3 * mia.sine())
    mia.rotate("Chest", y=10 * direction, z=-4 * mia.sine())
    mia.rotate("Head", x=-3, y=16 * direction)
    for side, sign in SIDES.items():
        ahead, lift = mia.step_cycle(lag=_FOOTFALLS[side], stance=0.6)
        sideways = 0.07 * sign + 0.15 * direction * ahead
        mia.place_foot(side, x=sideways, y=0.08 * lift, pitch=14 * lift)
        mia.pose_arm(side, lift=-34 + 14 * direction * mia.sine(lag=-0.2), bend=25)
    mia.wag_tail(cycles=1, angle=10)
    return mia


def jump():
    """Crouch, jump with a smile, and land."""
    mia = Animator(seconds=1)
    flight = ((mia.phase - 0.3) / 0.4).clip(0, 1)  # 0 at take-off, and 1 on landing
    height = 4 * flight * (1 - flight)  # a parabola that peaks at 1
    crouch = mia.ease({0: 0.1, 0.18: 1, 0.3: 0, 0.7: 0, 0.8: 0.9, 1: 0.1})
    mia.move_hips(y=0.2 * height - 0.13 * crouch, z=-0.04 * crouch)
    mia.rotate("Hips", x=14 * crouch)
    mia.rotate("Chest", x=6 * crouch - 7 * height)
    mia.rotate("Head", x=-3 - 8 * crouch)
    arm_lift = mia.ease({0: -46, 0.18: -58, 0.42: 26, 0.6: 20, 0.82: -40, 1: -46})
    dip = crouch - 0.1  # from the slight crouch in which she starts
    for side, sign in SIDES.items():
        spread = sign * (0.02 + 0.08 * height)
        mia.place_foot(side, x=spread, y=0.31 * height, z=-0.12 * height, pitch=45 * height)
        mia.pose_arm(side, lift=arm_lift, forward=-30 * dip, bend=12, roll=60 * height)
        mia.rotate(f"{side}Ear", z=-20 * sign * dip)
    mia.wag_tail(cycles=1, angle=8)
    mia.morphs["Smile"] = height
    return mia


def wave():
    """Smile, and wave the right hand twice."""
    mia = Animator(seconds=1)
    beat = mia.sine(2)
    mia.move_hips(x=-0.02, y=-0.016 + 0.005 * beat)
    mia.rotate("Hips", z=-2)
    mia.rotate("Chest", x=-2, z=-4 + 1.5 * beat)
    mia.rotate("Head", x=-3, z=-8 + 2 * mia.sine(2, lag=0.1))
    mia.pose_arm("Right", lift=2 + 5 * mia.sine(2, lag=-0.1), bend=42 + 22 * beat, roll=80)
    mia.rotate("RightHand", y=18 * mia.sine(2, lag=0.15))
    mia.pose_arm("Left", lift=-42)
    for side, sign in SIDES.items():
        mia.place_foot(side, x=0.02 * sign)
    mia.wag_tail(cycles=2, angle=9)
    mia.morphs["Smile"][:] = 1
    return mia


def dance():
    """Dance four beats: a kick and a point to each side, with a bounce on every beat."""
    mia = Animator(seconds=2)
    lean = np.tanh(1.6 * mia.sine()) / np.tanh(1.6)  # a sine that lingers at its extremes
    bounce = np.abs(mia.sine(2))
    mia.move_hips(x=0.075 * lean, y=-0.07 + 0.05 * bounce)
    mia.rotate("Hips", y=10 * lean, z=7 * lean)
    mia.rotate("Spine", z=-7 * lean)
    mia.rotate("Chest", x=-3, y=-12 * lean, z=-6 * lean)
    mia.rotate("Head", x=-7 * bounce, y=5 * lean, z=-8 * mia.sine(lag=0.08))
    for side, sign in SIDES.items():
        # She kicks and points on the side that she leans away from.
        kick = (-sign * mia.sine()).clip(0) ** 3
        spread = sign * (0.04 + 0.06 * kick)
        mia.place_foot(side, x=spread, y=0.17 * kick, z=-0.1 * kick, pitch=40 * kick)
        point = (1 - sign * lean) / 2
        arm_lift = -38 + 52 * point + 12 * bounce
        mia.pose_arm(side, lift=arm_lift, forward=8, bend=38 - 22 * bounce, roll=80)
        mia.rotate(f"{side}Ear", z=-9 * sign * mia.sine(4, lag=0.1))
    mia.wag_tail(cycles=2, angle=13)
    mia.morphs["Smile"][:] = 1
    mia.morphs["Blink"] = mia.ease({0: 0, 0.64: 0, 0.68: 1, 0.82: 1, 0.86: 0, 1: 0})
    return mia


CLIPS = {
    "Idle": idle,
    "Walk": walk,
    "Run": run,
    "StrafeL": partial(strafe, "Left"),
    "StrafeR": partial(strafe, "Right"),
    "Jump": jump,
    "Wave": wave,
    "Dance": dance,
    "WalkForward": partial(walk, travels=True),
}
