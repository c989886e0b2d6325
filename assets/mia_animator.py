"""Keying Mia's joints for every frame of a clip at once."""

import numpy as np
from mia_body import MORPHS
from mia_skeleton import JOINTS, POSITIONS, SIDES
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import Rotation
from trimesh import unitize

_KEYS_PER_SECOND = 60
_TAIL_BONES = 4
_TAIL_LAG = 0.13  # cycles by which each bone trails the one before


class Animator:
    """The K keys of one clip, and ways to set them.

    Each angle or length may be one number, or an array with a number for each key. Angles are
    degrees: +x bows, +y turns to her left, and +z leans to her right.

    Attributes:
        times: (K,) seconds.
        phase: (K,) fractions of the clip, from 0 to 1.
        rotations: K local rotations for each joint's name.
        hips: (K, 3) positions of the hips.
        morphs: (K,) weights for each morph target's name.
    """

    def __init__(self, seconds):
        key_count = round(_KEYS_PER_SECOND * seconds) + 1
        self.times = np.linspace(0, seconds, key_count)
        self.phase = self.times / seconds
        self.rotations = {name: Rotation.identity(key_count) for name in JOINTS}
        self.hips = self._vectors(*POSITIONS["Hips"])
        self.morphs = {name: np.zeros(key_count) for name in MORPHS}

    def sine(self, cycles=1, lag=0):
        """Make a wave with this many cycles in the clip. It starts `lag` cycles late."""
        return np.sin(2 * np.pi * (cycles * self.phase - lag))

    def ease(self, keys):
        """Make a smooth curve through {phase: value}, which is at rest at both ends."""
        values = list(keys.values())
        # Repeating the first and last values outside the clip flattens the ends.
        curve = PchipInterpolator([-1, *keys, 2], [values[0], *values, values[-1]])
        return curve(self.phase)

    def step_cycle(self, *, lag, stance):
        """Find where a stepping foot is.

        Args:
            lag: The phase at which the foot lands.
            stance: The fraction of the cycle for which it is down.

        Returns:
            How far ahead it is, from 0.5 to -0.5 at a steady rate while it is down, and its lift,
            from 0 to 1.
        """
        phase = (self.phase - lag) % 1
        swing = ((phase - stance) / (1 - stance)).clip(0, 1)
        # The ground moves back steadily, and the foot eases forward over it by one cycle's travel.
        smoothstep = swing**2 * (3 - 2 * swing)
        ahead = 0.5 + (smoothstep - phase) / stance
        lift = np.sin(np.pi * swing) ** 1.5
        return ahead, lift

    def move_hips(self, x=0, y=0, z=0):
        """Add an offset to the position of the hips."""
        self.hips += self._vectors(x, y, z)

    def rotate(self, joint, x=0, y=0, z=0):
        """Set a joint's rotation: about z first, then x, then y."""
        angles = self._vectors(z, x, y)
        self.rotations[joint] = Rotation.from_euler("zxy", angles, degrees=True)

    def pose_arm(self, side, *, lift, forward=0, bend=10, roll=0):
        """Set the rotations of an upper arm and its forearm.

        Args:
            side: "Left" or "Right".
            lift: The arm's angle above the horizontal.
            forward: How far it swings forwards.
            bend: The elbow's angle from straight.
            roll: The twist of the upper arm. The elbow bends forwards at 0, and upwards at 90.
        """
        sign = SIDES[side]
        self.rotate(f"{side}Arm", x=-forward, z=sign * lift)
        self.rotations[f"{side}Arm"] *= self._about_x(-roll)
        self.rotate(f"{side}ForeArm", y=-sign * bend)

    def place_foot(self, side, *, x=0, y=0, z=0, pitch=0):
        """Put an ankle this far from where it is at rest, by two-bone IK.

        Call it once the hips are posed. A positive `pitch` points the toes down.
        """
        hip_rest = POSITIONS[f"{side}UpLeg"]
        knee_rest = POSITIONS[f"{side}Leg"]
        pelvis_model = self.rotations["Hips"]
        hip = self.hips + pelvis_model.apply(hip_rest - POSITIONS["Hips"])
        ankle = POSITIONS[f"{side}Foot"] + self._vectors(x, y, z)
        hip_to_ankle = ankle - hip

        # The shin is as long as the thigh, so each takes half of the bend.
        leg_length = 2 * (hip_rest[1] - knee_rest[1])
        extension = np.linalg.norm(hip_to_ankle, axis=1) / leg_length
        half_bend = np.arccos(np.minimum(extension, 1))[:, None]  # Out of reach, it is straight.

        # Point a straight leg at the ankle, with its knee facing as the pelvis does.
        up = unitize(-hip_to_ankle)
        facing = pelvis_model.apply((0, 0, 1))
        hinge = unitize(np.cross(up, facing))
        axes = np.stack([hinge, up, np.cross(hinge, up)], axis=-1)
        straight_model = Rotation.from_matrix(axes)

        thigh_model = straight_model * Rotation.from_euler("x", -half_bend)
        shin_local = Rotation.from_euler("x", 2 * half_bend)
        shin_model = thigh_model * shin_local
        foot_model = self._about_x(pitch)
        self.rotations[f"{side}UpLeg"] = pelvis_model.inv() * thigh_model
        self.rotations[f"{side}Leg"] = shin_local
        self.rotations[f"{side}Foot"] = shin_model.inv() * foot_model

    def wag_tail(self, *, cycles, angle):
        """Send a wave down the tail, which swings each bone by this angle."""
        for index in range(_TAIL_BONES):
            lag = _TAIL_LAG * index
            yaw = angle * self.sine(cycles, lag)
            roll = angle / 3 * self.sine(cycles, 0.2 + lag)
            self.rotate(f"Tail{index + 1}", y=yaw, z=roll)

    def _per_key(self, value):
        """Spread a number, or keep an array, as (K,) floats."""
        return np.full(len(self.times), value, float)

    def _vectors(self, x, y, z):
        components = [self._per_key(value) for value in (x, y, z)]
        return np.stack(components, axis=-1)

    def _about_x(self, angle):
        return Rotation.from_euler("x", self._per_key(angle)[:, None], degrees=True)
