"""Inertial transitions: cut to the target, and let the difference from the source die away.

After David Bollo, "Inertialization: High-Performance Animation Transitions in Gears of War" (GDC 2018), with
a cubic that keeps the source's pose and velocity at the switch and reaches exactly zero at the end.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._maths import quaternions
from rigcompile._rig.pose import Pose

_STEP = 1e-5  # seconds, for velocities


@dataclass(frozen=True, eq=False)
class Inertialization:
    offsets: list[Floats]  # by channel; rotations as axis times angle
    velocities: list[Floats]
    start: float
    end: float

    @staticmethod
    def between(
        seen: Pose,
        source: Callable[[Floats], Pose] | None,
        target: Callable[[Floats], Pose],
        start: float,
        end: float,
    ) -> "Inertialization":
        """`seen` is the source at the switch. Without a `source`, it was standing still."""
        steps = np.array([_STEP, 2 * _STEP])
        past, coming = (
            source(start - steps) if source else seen.repeated(2),
            target(start + np.append(0, steps)),
        )
        offsets = _gap(seen, coming[:1])
        # Where the source would be one step on, against where the target will be.
        later = _gap(
            _shifted(seen, _gap(past[:1], past[1:])),
            _shifted(coming[:1], _gap(coming[2:], coming[1:2])),
        )
        return Inertialization(
            offsets, [(b - a) / _STEP for a, b in zip(offsets, later, strict=True)], start, end
        )

    def apply(self, target: Pose, seconds: Floats) -> Pose:
        u = ((seconds - self.start) / (self.end - self.start)).clip(0, 1)
        held, carried = (1 - u) ** 2 * (1 + 2 * u), (self.end - self.start) * u * (1 - u) ** 2
        pairs = zip(self.offsets, self.velocities, strict=True)
        return _shifted(
            target,
            [np.multiply.outer(held, x[0]) + np.multiply.outer(carried, v[0]) for x, v in pairs],
        )


def _gap(a: Pose, b: Pose) -> list[Floats]:
    turn = quaternions.multiply(
        quaternions.aligned(a.rotation, b.rotation), quaternions.inverse(b.rotation)
    )
    return [
        a.translation - b.translation,
        quaternions.to_rotvec(turn),
        a.scale - b.scale,
        a.morphs - b.morphs,
    ]


def _shifted(pose: Pose, gap: list[Floats]) -> Pose:
    rotation = quaternions.multiply(quaternions.from_rotvec(gap[1]), pose.rotation)
    return Pose(pose.translation + gap[0], rotation, pose.scale + gap[2], pose.morphs + gap[3])
