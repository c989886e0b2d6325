"""Spring bones: hair, ears and tails that lag behind the body and swing back.

The far end of each bone is a mass on a damped spring, which pulls it to where the bone would point. Bones are
simulated from the root down, each over the whole grid at once. There are no collisions.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Floats, in_blocks
from rigcompile._ik.chains import Limit
from rigcompile._ik.fixed_step import History, Timebase
from rigcompile._jit.kernel import kernel
from rigcompile._maths import quaternions, transforms
from rigcompile._maths.vectors import length
from rigcompile._rig.pose import Pose
from rigcompile._rig.skeleton import Skeleton

_STEP = 0.002  # seconds; well within what the stiffest spring allows


@dataclass(frozen=True, eq=False)
class Spring:
    joint: int
    end: Floats  # (3,) in the joint's own space
    frequency: float  # swings a second
    damping: float  # 1 returns without overshooting
    gravity: float  # model units a second squared
    most: float  # radians from where it would point


@dataclass(eq=False)
class Springs:
    skeleton: Skeleton
    beneath: Callable[[Floats], Pose]
    springs: list[Spring]  # parents first
    limits: Mapping[int, Limit]
    timebase: Timebase
    expected: float

    def __post_init__(self) -> None:
        self._history = History(self.timebase, self._simulate, self.expected)

    def pose(self, seconds: Floats) -> Pose:
        pose, (times, turns) = self.beneath(seconds), self._history.covering(seconds)
        for spring, turn in zip(self.springs, turns, strict=True):
            swing = quaternions.from_rotvec(
                np.stack([np.interp(seconds, times, axis) for axis in turn.T], 1)
            )
            rotation = quaternions.multiply(swing, pose.rotation[:, spring.joint])
            pose.rotation[:, spring.joint] = (
                self.limits[spring.joint].clamp(rotation)
                if spring.joint in self.limits
                else rotation
            )
        return pose

    def _simulate(self, times: Floats) -> tuple[Floats, list[Floats]]:
        """Each spring's (N, 3) turns in the axes of its parent, as axis times angle."""
        skeleton, sprung = self.skeleton, [spring.joint for spring in self.springs]
        anchors = sorted({int(skeleton.parents[joint]) for joint in sprung} - set(sprung))

        def matrices(block: Floats) -> Floats:
            pose = self.beneath(block)
            local = transforms.compose(
                pose.translation[:, sprung], pose.rotation[:, sprung], pose.scale[:, sprung]
            )
            return np.concatenate(
                [local, np.stack([skeleton.world_of(pose, joint) for joint in anchors], 1)], 1
            )

        # A joint's entry is local until its own turn comes, and in model space from then on.
        known = dict(zip(sprung + anchors, in_blocks(matrices, times).swapaxes(0, 1), strict=True))
        turns = []
        for spring in self.springs:
            parent, local = known[skeleton.parents[spring.joint]], known[spring.joint]
            pulled = transforms.apply(parent @ local, spring.end)
            lag = _lag(times, pulled, 2 * np.pi * spring.frequency, spring.damping, spring.gravity)
            bone = transforms.apply_linear(local[:, :3, :3], spring.end)
            # Only the sideways part of the lag turns a bone. Easing into the limit keeps the swing smooth.
            aside = transforms.apply_linear(transforms.inverse3(parent[:, :3, :3]), lag)
            turn = np.cross(bone, aside) / np.maximum(length(bone) ** 2, 1e-300)[:, None]
            size = np.maximum(length(turn), 1e-12)
            turns.append(turn * (spring.most * np.tanh(size / spring.most) / size)[:, None])
            local[:, :3, :3] = (
                quaternions.to_matrix(quaternions.from_rotvec(turns[-1])) @ local[:, :3, :3]
            )
            known[spring.joint] = parent @ local
        return times, turns


@kernel
def _lag(times: Floats, pulled: Floats, pace: float, damping: float, gravity: float) -> Floats:
    """(N, 3): how far a mass is from the moving point that it is tied to. It starts at rest beside it."""
    lags = np.zeros(pulled.shape)
    for axis in range(3):
        weight = -gravity if axis == 1 else 0.0
        lag = lags[0, axis] = weight / pace**2
        speed = (pulled[1, axis] - pulled[0, axis]) / (times[1] - times[0])
        for index in range(1, len(times)):
            steps = int((times[index] - times[index - 1]) / _STEP + 0.999)
            step = (times[index] - times[index - 1]) / max(steps, 1)
            drawn = (pulled[index, axis] - pulled[index - 1, axis]) / (
                times[index] - times[index - 1]
            )
            for _ in range(steps):
                speed += step * (weight - pace**2 * lag - 2 * damping * pace * (speed - drawn))
                lag += step * (speed - drawn)
            lags[index, axis] = lag
    return lags
