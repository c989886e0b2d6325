"""Mia's clips. Each is a function of its phase, from 0 to 1, and all last whole beats at 120 bpm."""

from collections.abc import Callable
from functools import partial

import numpy as np
from mia_body import NAMES, PLACES, SIDES
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import Rotation
from trimesh import unitize

Angle = np.ndarray | float


class Motion:
    """The keys of one clip. Angles are degrees: +x bows, +y turns to her left, +z leans to her right."""

    def __init__(self, seconds: float) -> None:
        self.times = np.linspace(0, seconds, round(60 * seconds) + 1)
        self.phase = self.times / seconds
        self.rotations = {name: Rotation.identity(len(self.times)) for name in NAMES}
        self.hips = self.vector(*PLACES["Hips"])
        self.morphs = {"Blink": 0 * self.phase, "Smile": 0 * self.phase}

    def vector(self, x: Angle = 0, y: Angle = 0, z: Angle = 0) -> np.ndarray:
        return np.stack(np.broadcast_arrays(x, y, z, self.phase)[:3], -1).astype(float)

    def wave(self, cycles: float = 1, lag: float = 0) -> np.ndarray:
        return np.sin(2 * np.pi * (cycles * self.phase - lag))

    def curve(self, keys: dict[float, float]) -> np.ndarray:
        """Ease through {phase: value}, at rest at both ends."""
        phases, values = list(keys), list(keys.values())
        return PchipInterpolator([-1, *phases, 2], [values[0], *values, values[-1]])(self.phase)

    def turn(self, joint: str, x: Angle = 0, y: Angle = 0, z: Angle = 0) -> None:
        self.rotations[joint] = Rotation.from_euler("zxy", self.vector(z, x, y), degrees=True)

    def arm(
        self, side: str, lift: Angle, forward: Angle = 0, bend: Angle = 10, roll: Angle = 0
    ) -> None:
        """`lift` is from the horizontal. The elbow bends forwards, or upwards with a `roll` of 90."""
        x = SIDES[side]
        rolled = Rotation.from_euler("x", self.vector(-roll)[:, :1], degrees=True)
        self.turn(f"{side}Arm", x=-forward, z=x * lift)
        self.rotations[f"{side}Arm"] *= rolled
        self.turn(f"{side}ForeArm", y=-x * bend)

    def leg(self, side: str, x: Angle = 0, y: Angle = 0, z: Angle = 0, pitch: Angle = 0) -> None:
        """Put the ankle this far from where it stands at rest. Call it once the hips are posed."""
        pelvis = self.rotations["Hips"]
        hip = self.hips + pelvis.apply(PLACES[f"{side}UpLeg"] - PLACES["Hips"])
        reach = PLACES[f"{side}Foot"] + self.vector(x, y, z) - hip
        bone = PLACES[f"{side}UpLeg"][1] - PLACES[f"{side}Leg"][1]  # The shin is as long.
        half_bend = np.arccos(np.minimum(np.linalg.norm(reach, axis=1) / (2 * bone), 1))[:, None]
        up = unitize(-reach)
        hinge = unitize(np.cross(up, pelvis.apply((0, 0, 1))))
        straight = Rotation.from_matrix(np.stack([hinge, up, np.cross(hinge, up)], -1))
        thigh, knee = (
            straight * Rotation.from_euler("x", -half_bend),
            Rotation.from_euler("x", 2 * half_bend),
        )
        sole = Rotation.from_euler("x", self.vector(pitch)[:, :1], degrees=True)
        self.rotations[f"{side}UpLeg"] = pelvis.inv() * thigh
        self.rotations[f"{side}Leg"] = knee
        self.rotations[f"{side}Foot"] = (thigh * knee).inv() * sole

    def wag(self, cycles: float, size: float) -> None:
        for index in range(4):
            self.turn(
                f"Tail{index + 1}",
                y=size * self.wave(cycles, 0.13 * index),
                z=size / 3 * self.wave(cycles, 0.2 + 0.13 * index),
            )

    def step(self, lag: float, stance: float) -> tuple[np.ndarray, np.ndarray]:
        """A foot's place along its stride, from 0.5 to -0.5 at a steady rate while it is down, and its lift."""
        phase = (self.phase - lag) % 1
        swing = ((phase - stance) / (1 - stance)).clip(0, 1)
        # The ground moves back steadily, and the foot eases forward over it by one cycle's travel.
        return 0.5 + (swing**2 * (3 - 2 * swing) - phase) / stance, np.sin(np.pi * swing) ** 1.5


def idle() -> Motion:
    motion = Motion(2)
    motion.hips += motion.vector(0.012 * motion.wave(), -0.014 + 0.006 * motion.wave(2))
    motion.turn("Hips", z=2 * motion.wave())
    motion.turn("Chest", x=-2 + 1.5 * motion.wave(2, 0.1), z=-3 * motion.wave(1, 0.05))
    motion.turn("Head", x=-3, y=5 * motion.wave(1, 0.2), z=-4 * motion.wave(1, 0.15))
    for side, x in SIDES.items():
        motion.arm(side, -46 + 3 * motion.wave(2, 0.2), bend=12)
        motion.leg(side, x=0.02 * x)
    motion.wag(1, 9)
    motion.morphs["Blink"] = motion.curve({0: 0, 0.66: 0, 0.7: 1, 0.74: 1, 0.8: 0, 1: 0})
    return motion


def walk(travels: bool = False) -> Motion:
    motion, stride, stance = Motion(1), 0.3, 0.6
    travel = stride / stance * motion.phase * travels
    motion.hips += motion.vector(
        0.016 * motion.wave(1, 0.05), -0.026 - 0.012 * motion.wave(2, -0.2), travel
    )
    motion.turn("Hips", y=-7 * motion.wave(1, -0.25), z=2.5 * motion.wave())
    motion.turn("Chest", x=1, y=12 * motion.wave(1, -0.25), z=-3 * motion.wave())
    motion.turn("Head", x=-4, y=-4 * motion.wave(1, -0.25), z=-3 * motion.wave(1, 0.1))
    for (side, x), lag in zip(SIDES.items(), (0, 0.5), strict=True):
        place, lift = motion.step(lag, stance)
        motion.leg(side, y=0.09 * lift, z=stride * place + travel, pitch=20 * lift)
        swing = -x * motion.wave(1, -0.22)
        motion.arm(side, -52, 34 * swing, 22 + 12 * swing)
    motion.wag(1, 10)
    return motion


def run() -> Motion:
    motion = Motion(0.5)
    motion.hips += motion.vector(y=-0.025 - 0.028 * motion.wave(2, 0.1))
    motion.turn("Hips", x=10, y=-9 * motion.wave(1, -0.3))
    motion.turn("Chest", x=4, y=20 * motion.wave(1, -0.3))
    motion.turn("Head", x=-14, y=-9 * motion.wave(1, -0.3))
    for (side, x), lag in zip(SIDES.items(), (0, 0.5), strict=True):
        place, lift = motion.step(lag, 0.35)
        motion.leg(side, y=0.2 * lift, z=0.3 * place - 0.04, pitch=40 * lift)
        motion.arm(side, -50, -52 * x * motion.wave(1, -0.3), 75)
        motion.turn(f"{side}Ear", x=-14 + 8 * motion.wave(2, 0.3))
    motion.wag(1, 8)
    return motion


def strafe(direction: int) -> Motion:
    """A side step, in place, in phase with the walk."""
    motion = Motion(1)
    motion.hips += motion.vector(y=-0.04 - 0.012 * motion.wave(2, -0.2))
    motion.turn("Hips", z=-4 * direction + 3 * motion.wave())
    motion.turn("Chest", y=10 * direction, z=-4 * motion.wave())
    motion.turn("Head", x=-3, y=16 * direction)
    for (side, x), lag in zip(SIDES.items(), (0, 0.5), strict=True):
        place, lift = motion.step(lag, 0.6)
        motion.leg(side, x=0.07 * x + 0.15 * direction * place, y=0.08 * lift, pitch=14 * lift)
        motion.arm(side, -34 + 14 * direction * motion.wave(1, -0.2), bend=25)
    motion.wag(1, 10)
    return motion


def jump() -> Motion:
    motion = Motion(1)
    flight = ((motion.phase - 0.3) / 0.4).clip(0, 1)
    air = 4 * flight * (1 - flight)
    crouch = motion.curve({0: 0.1, 0.18: 1, 0.3: 0, 0.7: 0, 0.8: 0.9, 1: 0.1})
    motion.hips += motion.vector(y=0.2 * air - 0.13 * crouch, z=-0.04 * crouch)
    motion.turn("Hips", x=14 * crouch)
    motion.turn("Chest", x=6 * crouch - 7 * air)
    motion.turn("Head", x=-3 - 8 * crouch)
    lift = motion.curve({0: -46, 0.18: -58, 0.42: 26, 0.6: 20, 0.82: -40, 1: -46})
    for side, x in SIDES.items():
        motion.leg(side, x=x * (0.02 + 0.08 * air), y=0.31 * air, z=-0.12 * air, pitch=45 * air)
        motion.arm(side, lift, -30 * (crouch - 0.1), 12, 60 * air)
        motion.turn(f"{side}Ear", z=-20 * x * (crouch - 0.1))
    motion.wag(1, 8)
    motion.morphs["Smile"] = air
    return motion


def wave() -> Motion:
    motion = Motion(1)
    motion.hips += motion.vector(-0.02, -0.016 + 0.005 * motion.wave(2))
    motion.turn("Hips", z=-2)
    motion.turn("Chest", x=-2, z=-4 + 1.5 * motion.wave(2))
    motion.turn("Head", x=-3, z=-8 + 2 * motion.wave(2, 0.1))
    motion.arm("Right", 2 + 5 * motion.wave(2, -0.1), 0, 42 + 22 * motion.wave(2), 80)
    motion.turn("RightHand", y=18 * motion.wave(2, 0.15))
    motion.arm("Left", -42)
    for side, x in SIDES.items():
        motion.leg(side, x=0.02 * x)
    motion.wag(2, 9)
    motion.morphs["Smile"] += 1
    return motion


def dance() -> Motion:
    """Four beats: a kick and a point to each side, with a bounce on every beat."""
    motion = Motion(2)
    lean = np.tanh(1.6 * motion.wave()) / np.tanh(1.6)
    bounce = np.abs(motion.wave(2))
    motion.hips += motion.vector(0.075 * lean, -0.07 + 0.05 * bounce)
    motion.turn("Hips", y=10 * lean, z=7 * lean)
    motion.turn("Spine", z=-7 * lean)
    motion.turn("Chest", x=-3, y=-12 * lean, z=-6 * lean)
    motion.turn("Head", x=-7 * bounce, y=5 * lean, z=-8 * motion.wave(1, 0.08))
    for side, x in SIDES.items():
        free = (-x * motion.wave()).clip(0) ** 3
        motion.leg(side, x=x * (0.04 + 0.06 * free), y=0.17 * free, z=-0.1 * free, pitch=40 * free)
        up = (1 - x * lean) / 2
        motion.arm(side, -38 + 52 * up + 12 * bounce, 8, 38 - 22 * bounce, 80)
        motion.turn(f"{side}Ear", z=-9 * x * motion.wave(4, 0.1))
    motion.wag(2, 13)
    motion.morphs["Smile"] += 1
    motion.morphs["Blink"] = motion.curve({0: 0, 0.64: 0, 0.68: 1, 0.82: 1, 0.86: 0, 1: 0})
    return motion


CLIPS: dict[str, Callable[[], Motion]] = {
    "Idle": idle,
    "Walk": walk,
    "Run": run,
    "StrafeL": partial(strafe, 1),
    "StrafeR": partial(strafe, -1),
    "Jump": jump,
    "Wave": wave,
    "Dance": dance,
    "WalkForward": partial(walk, travels=True),
}
