"""Planting feet: holding them still on the ground, fitting them to it, and lowering the hips to let them reach."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Floats, in_blocks
from rigcompile._ik.chains import Chain, Limit
from rigcompile._ik.contacts import LOW, Contacts, find_contacts
from rigcompile._ik.fixed_step import History, Timebase
from rigcompile._ik.two_bone import solve_two_bone
from rigcompile._maths import quaternions, transforms
from rigcompile._maths.easing import EASES
from rigcompile._maths.vectors import length, unit
from rigcompile._rig.pose import Pose
from rigcompile._rig.skeleton import Skeleton

_DEEPEST_CROUCH = 0.3  # legs
_FLOATING = (
    0.2  # legs; clips whose feet stay further than this from their standing height are in the air
)


@dataclass(frozen=True, eq=False)
class Leg:
    hip: int
    knee: int
    ankle: int
    hinge: Floats


@dataclass(frozen=True, eq=False)
class Floor:
    height: float  # at the origin
    slope: Floats  # (2,): its rise along x and along z

    def at(self, points: Floats) -> Floats:
        return np.asarray(self.height + points[..., ::2] @ self.slope)


@dataclass(eq=False)
class Feet:
    skeleton: Skeleton
    beneath: Callable[[Floats], Pose]
    travel: Callable[
        [Floats], Floats
    ]  # (F,) seconds -> (F, 2) x and z that pinning took out of those poses
    legs: list[Leg]
    body: int
    soles: float  # the height of the model's lowest point at rest
    floor: Floor
    samples: Pose  # of the clips that are played
    limits: Mapping[int, Limit]
    timebase: Timebase
    expected: float  # the last second that is likely to be asked for

    def __post_init__(self) -> None:
        rest = self.skeleton.rest_world[:, :3, 3]
        self._size = float(
            np.mean(
                [
                    length(np.diff(rest[[leg.hip, leg.knee, leg.ankle]], axis=0)).sum()
                    for leg in self.legs
                ]
            )
        )
        self._standing = rest[[leg.ankle for leg in self.legs], 1]
        # Captured and retargeted clips often stand a little above the floor, or in it.
        level = float(
            np.quantile((self._ankles(self.samples)[..., 1] - self._standing).min(1), 0.25)
        )
        self._level = level if abs(level) < _FLOATING * self._size else 0.0
        self.history = History(self.timebase, self._find, self.expected)

    def _ankles(self, pose: Pose) -> Floats:
        return np.stack([self.skeleton.world_of(pose, leg.ankle)[:, :3, 3] for leg in self.legs], 1)

    def _tracks(self, seconds: Floats, pose: Pose) -> Floats:
        """(F, legs, 3) in legs: x and z on the ground, and y above the standing height."""
        ankles = self._ankles(pose)
        ankles[..., ::2] += self.travel(seconds)[:, None]
        ankles[..., 1] -= self._standing + self._level
        return ankles / self._size

    def _find(self, times: Floats) -> list[Contacts]:
        tracks = in_blocks(lambda block: self._tracks(block, self.beneath(block)), times)
        return [find_contacts(times, track[:, ::2], track[:, 1]) for track in tracks.swapaxes(0, 1)]

    def pose(self, seconds: Floats) -> Pose:
        pose, skeleton = self.beneath(seconds), self.skeleton
        tracks, targets = self._tracks(seconds, pose), self._ankles(pose)
        for index, contacts in enumerate(self.history.covering(seconds)):
            targets[:, index, ::2] += self._size * contacts.correction(
                seconds, tracks[:, index, ::2]
            )
        airborne = EASES["smooth"]((2 * tracks[..., 1] / LOW - 1).clip(0, 1))
        lift = self._size * np.where(tracks[..., 1] > LOW, tracks[..., 1], LOW * airborne)
        # On a slope the ankle stands off the floor along its normal, which is further straight up.
        targets[..., 1] = (
            self.floor.at(targets)
            + (self._standing - self.soles) * np.hypot(1, length(self.floor.slope))
            + lift
        )

        rise = (
            self.floor.at(skeleton.world_of(pose, self.body)[:, :3, 3]) - self.soles - self._level
        )
        rise -= np.max(
            [
                self._crouch(pose, leg, targets[:, index], rise)
                for index, leg in enumerate(self.legs)
            ],
            0,
        )
        parent = skeleton.world_of(pose, int(skeleton.parents[self.body]))
        pose.translation[:, self.body] += (
            transforms.inverse3(parent[:, :3, :3])[:, :, 1] * rise[:, None]
        )

        normal = unit(np.insert(-self.floor.slope, 1, 1))
        tilt = quaternions.to_rotvec(quaternions.between(np.array([0, 1.0, 0]), normal))
        for index, leg in enumerate(self.legs):
            chain = Chain(skeleton, pose, leg.hip, [leg.ankle], self.limits)
            sole = transforms.orientation(chain.world()[leg.ankle])
            solve_two_bone(
                chain, leg.knee, leg.hinge, targets[:, index], None, np.zeros(len(seconds)), 0
            )
            near = 1 - EASES["smooth"]((tracks[:, index, 1:2] / LOW / 4 - 0.25).clip(0, 1))
            chain.orient(
                leg.ankle, quaternions.multiply(quaternions.from_rotvec(near * tilt), sole)
            )
            chain.write(pose, np.ones(len(seconds)))
        return pose

    def _crouch(self, pose: Pose, leg: Leg, target: Floats, rise: Floats) -> Floats:
        """(F,): how far the hips must come down for one leg to reach."""
        hip, knee, ankle = (
            self.skeleton.world_of(pose, joint)[:, :3, 3]
            for joint in (leg.hip, leg.knee, leg.ankle)
        )
        # Stop just short of a straight knee, unless the clip itself goes further.
        span = np.maximum(0.995 * (length(knee - hip) + length(ankle - knee)), length(ankle - hip))
        highest = np.sqrt(np.maximum(span**2 - length((target - hip)[:, ::2]) ** 2, 0))
        return np.asarray(
            (hip[:, 1] + rise - target[:, 1] - highest).clip(0, _DEEPEST_CROUCH * self._size)
        )
