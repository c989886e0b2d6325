"""The joints that a solver works on.

Every turn is worked out in the space of the joint's own parent. That keeps solvers exact under scaled,
squashed and mirrored parents, where a turn in model space would not be a rotation of the joint at all.
"""

from collections.abc import Mapping
from copy import copy
from typing import Protocol

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._maths import quaternions, transforms
from rigcompile._maths.vectors import length
from rigcompile._rig.pose import Pose
from rigcompile._rig.skeleton import Skeleton


class Limit(Protocol):
    def clamp(self, rotation: Floats) -> Floats:
        """The nearest (F, 4) local rotations that are allowed."""


class Chain:
    """The joints from a root down to one tip or several, over F frames. It holds its own rotations."""

    def __init__(
        self,
        skeleton: Skeleton,
        pose: Pose,
        root: int,
        tips: list[int],
        limits: Mapping[int, Limit] | None = None,
    ) -> None:
        self.skeleton, self.tips = skeleton, tips
        paths = [(path := skeleton.lineage(tip))[path.index(root) :] for tip in tips]
        self.joints = list(
            dict.fromkeys(joint for path in paths for joint in path)
        )  # parents first
        self.free = list(
            dict.fromkeys(joint for path in paths for joint in path[:-1])
        )  # those that move a tip
        self.limits = {
            joint: limit for joint, limit in (limits or {}).items() if joint in self.joints
        }
        self.rotations = {joint: pose.rotation[:, joint].copy() for joint in self.joints}
        self._offsets = {joint: pose.translation[:, joint] for joint in self.joints}
        self._scales = {joint: pose.scale[:, joint] for joint in self.joints}
        self._base = skeleton.world_of(pose, int(skeleton.parents[root]))

    def __getitem__(self, frames: Ints | Bools) -> "Chain":
        """A copy with only these frames."""
        part = copy(self)
        part.rotations, part._offsets, part._scales = (
            {joint: values[frames] for joint, values in table.items()}
            for table in (self.rotations, self._offsets, self._scales)
        )
        part._base = self._base[frames]
        return part

    def __setitem__(self, frames: Ints | Bools, part: "Chain") -> None:
        for joint, rotation in part.rotations.items():
            self.rotations[joint][frames] = rotation

    def world(self) -> dict[int, Floats]:
        """(F, 4, 4) model-space matrices of its joints, and of the root's parent."""
        world = {int(self.skeleton.parents[self.joints[0]]): self._base}
        for joint in self.joints:
            world[joint] = world[self.skeleton.parents[joint]] @ self.local(joint)
        return world

    def local(self, joint: int) -> Floats:
        return transforms.compose(self._offsets[joint], self.rotations[joint], self._scales[joint])

    def ends(self) -> Floats:
        """(F, tips, 3)."""
        world = self.world()
        return np.stack([world[tip][:, :3, 3] for tip in self.tips], 1)

    def length(self) -> Floats:
        """(F,): the sum of its bones, in model space."""
        world = self.world()
        bones = [
            (world[joint] - world[self.skeleton.parents[joint]])[:, :3, 3]
            for joint in self.joints[1:]
        ]
        return np.asarray(np.sum([length(bone) for bone in bones], 0))

    def seen_from(self, joint: int, world: dict[int, Floats], points: Floats) -> Floats:
        """(F, 3) model-space points, relative to a joint and in the axes of its parent."""
        inverse = transforms.inverse3(world[self.skeleton.parents[joint]][:, :3, :3])
        return transforms.apply_linear(inverse, points - world[joint][:, :3, 3])

    def rotate(self, joint: int, rotation: Floats) -> None:
        """Turn a joint further, in the axes of its parent, as far as its limit allows."""
        turned = quaternions.normalize(quaternions.multiply(rotation, self.rotations[joint]))
        self.rotations[joint] = self.limits[joint].clamp(turned) if joint in self.limits else turned

    def swing(
        self, joint: int, world: dict[int, Floats], start: Floats, end: Floats, share: float = 1.0
    ) -> None:
        """Turn a joint the least way that carries one point towards another."""
        whole = quaternions.between(
            self.seen_from(joint, world, start), self.seen_from(joint, world, end)
        )
        self.rotate(
            joint,
            whole if share == 1 else quaternions.from_rotvec(share * quaternions.to_rotvec(whole)),
        )

    def orient(self, joint: int, orientation: Floats) -> None:
        """Give a joint (F, 4) orientations in model space."""
        now = transforms.orientation(self.world()[joint])
        parent = transforms.orientation(self.world()[self.skeleton.parents[joint]])
        change = quaternions.multiply(orientation, quaternions.inverse(now))
        self.rotate(
            joint,
            quaternions.multiply(quaternions.inverse(parent), quaternions.multiply(change, parent)),
        )

    def write(self, pose: Pose, weight: Floats) -> None:
        """Move a pose (F,) shares of the way to the chain's rotations."""
        rows = np.flatnonzero(weight)
        for joint, rotation in self.rotations.items():
            mixed = quaternions.slerp(pose.rotation[rows, joint], rotation[rows], weight[rows])
            pose.rotation[rows, joint] = (
                self.limits[joint].clamp(mixed) if joint in self.limits else mixed
            )
