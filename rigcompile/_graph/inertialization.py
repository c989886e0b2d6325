"""Inertial transitions: cut to the target, and let the offset from the source die away.

After David Bollo, "Inertialization: High-Performance Animation Transitions in Gears of War"
(GDC 2018), with a cubic that keeps the source's pose and velocity at the switch and reaches exactly
zero at the end.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._maths import quaternions
from rigcompile._rig.pose import Pose, PoseSource

_STEP = 1e-5  # seconds, for finite differences


class _PoseOffset(NamedTuple):
    """A difference between poses, in a form that can be scaled and summed."""

    translation: Floats  # (F, J, 3)
    rotation: Floats  # (F, J, 3) rotation vectors: axis times angle
    scale: Floats  # (F, J, 3)
    morphs: Floats  # (F, M)


@dataclass(frozen=True, eq=False)
class Inertialization:
    """The offset that one inertial transition adds to its target, from `start` to `end` seconds."""

    offset: _PoseOffset  # one frame: the source minus the target, at the start
    velocity: _PoseOffset  # how fast that changes, a second
    start: float
    end: float

    @staticmethod
    def between(
        source_pose: Pose,
        source: PoseSource | None,
        target: PoseSource,
        *,
        start: float,
        end: float,
    ) -> "Inertialization":
        """Measure the offset between two motions at a switch, and its velocity.

        Args:
            source_pose: One frame: what is shown at the switch.
            source: The motion before the switch, or None if it was standing still.
            target: The motion from the switch on.
            start: The time of the switch, in seconds.
            end: When the offset has died away.
        """
        steps = np.array([_STEP, 2 * _STEP])
        source_before = source(start - steps) if source else source_pose.repeated(2)
        target_after = target(start + np.append(0, steps))
        target_pose = target_after[:1]
        offset = _subtract(source_pose, target_pose)

        # Where the source would be one step on, against where the target will be.
        source_step = _subtract(source_before[:1], source_before[1:])
        target_step = _subtract(target_after[2:], target_after[1:2])
        next_offset = _subtract(_add(source_pose, source_step), _add(target_pose, target_step))
        velocity = [(later - now) / _STEP for now, later in zip(offset, next_offset, strict=True)]
        return Inertialization(offset, _PoseOffset(*velocity), start, end)

    def apply(self, target: Pose, seconds: Floats) -> Pose:
        """Add what is left of the offset at (F,) times to the target's pose at those times."""
        duration = self.end - self.start
        t = ((seconds - self.start) / duration).clip(0, 1)
        # The cubic Hermite basis functions for the first point and the first tangent.
        offset_weight = (1 - t) ** 2 * (1 + 2 * t)
        velocity_weight = duration * t * (1 - t) ** 2
        channels = []
        for offset, velocity in zip(self.offset, self.velocity, strict=True):
            from_offset = np.multiply.outer(offset_weight, offset[0])
            from_velocity = np.multiply.outer(velocity_weight, velocity[0])
            channels.append(from_offset + from_velocity)
        return _add(target, _PoseOffset(*channels))


def _subtract(pose: Pose, base: Pose) -> _PoseOffset:
    """Find the offset that takes the base to the pose, by the shortest arc."""
    aligned = quaternions.aligned(pose.rotation, base.rotation)
    rotation = quaternions.multiply(aligned, quaternions.inverse(base.rotation))
    return _PoseOffset(
        translation=pose.translation - base.translation,
        rotation=quaternions.to_rotvec(rotation),
        scale=pose.scale - base.scale,
        morphs=pose.morphs - base.morphs,
    )


def _add(base: Pose, offset: _PoseOffset) -> Pose:
    rotation = quaternions.from_rotvec(offset.rotation)
    return Pose(
        translation=base.translation + offset.translation,
        rotation=quaternions.multiply(rotation, base.rotation),
        scale=base.scale + offset.scale,
        morphs=base.morphs + offset.morphs,
    )
