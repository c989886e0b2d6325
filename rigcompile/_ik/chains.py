"""The joints that an IK solver works on.

Every rotation is worked out in the space of the joint's own parent. That keeps solvers exact under
scaled, squashed and mirrored parents, where a rotation in model space would not be a rotation of
the joint at all.
"""

from collections.abc import Iterable, Mapping
from copy import copy
from typing import Protocol

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._maths import quaternions, transforms
from rigcompile._maths.vectors import length
from rigcompile._rig.pose import Pose
from rigcompile._rig.skeleton import Skeleton


class Limit(Protocol):
    """A bound on one joint's rotation."""

    def clamp(self, rotation: Floats) -> Floats:
        """Find the allowed local rotations that are nearest to these (F, 4) ones."""


class Chain:
    """The joints from a root down to one tip or several, over F frames.

    A chain holds its own copy of the rotations. Solvers change that, and `blend_into` puts it
    back in a pose.

    Attributes:
        tips: The end effectors.
        joints: All from the root to the tips, parents first.
        free: The joints that a solver may rotate. At first, all that move a tip.
        limits: By joint, for those that have one.
        rotations: Each joint's (F, 4) local rotations.
    """

    def __init__(
        self,
        skeleton: Skeleton,
        pose: Pose,
        root: int,
        tips: list[int],
        *,
        limits: Mapping[int, Limit] | None = None,
    ) -> None:
        self.skeleton = skeleton
        self.tips = tips

        lineages = [skeleton.lineage(tip) for tip in tips]
        paths = [lineage[lineage.index(root) :] for lineage in lineages]
        self.joints = _merge_paths(paths)
        self.free = _merge_paths(path[:-1] for path in paths)

        limits = limits or {}
        self.limits = {joint: limit for joint, limit in limits.items() if joint in self.joints}

        self.rotations = {joint: pose.rotation[:, joint].copy() for joint in self.joints}
        self._translations = {joint: pose.translation[:, joint] for joint in self.joints}
        self._scales = {joint: pose.scale[:, joint] for joint in self.joints}
        self._root_parent_matrix = skeleton.world_of(pose, self.parent(root))

    def __getitem__(self, frames: Ints | Bools) -> "Chain":
        """Copy the chain with only these frames."""
        part = copy(self)
        part.rotations = _select_frames(self.rotations, frames)
        part._translations = _select_frames(self._translations, frames)
        part._scales = _select_frames(self._scales, frames)
        part._root_parent_matrix = self._root_parent_matrix[frames]
        return part

    def __setitem__(self, frames: Ints | Bools, part: "Chain") -> None:
        """Take the rotations of these frames from a copy that has only them."""
        for joint, rotation in part.rotations.items():
            self.rotations[joint][frames] = rotation

    @property
    def root(self) -> int:
        """The highest joint."""
        return self.joints[0]

    def parent(self, joint: int) -> int:
        """Look up a joint's parent, which is -1 at the top of the skeleton."""
        return int(self.skeleton.parents[joint])

    def world(self) -> dict[int, Floats]:
        """Compute the (F, 4, 4) model-space matrices of each joint, and of the root's parent."""
        world = {self.parent(self.root): self._root_parent_matrix}
        for joint in self.joints:
            world[joint] = world[self.parent(joint)] @ self.local(joint)
        return world

    def local(self, joint: int) -> Floats:
        """Compute a joint's (F, 4, 4) matrices in the space of its parent."""
        translation = self._translations[joint]
        return transforms.compose(translation, self.rotations[joint], self._scales[joint])

    def tip_positions(self) -> Floats:
        """Compute the (F, tips, 3) positions of the tips in model space."""
        world = self.world()
        return np.stack([world[tip][:, :3, 3] for tip in self.tips], axis=1)

    def length(self) -> Floats:
        """Compute the (F,) total length of the bones in model space."""
        world = self.world()
        bone_lengths = []
        for joint in self.joints[1:]:
            difference = world[joint] - world[self.parent(joint)]
            bone_lengths.append(length(difference[:, :3, 3]))
        return np.asarray(np.sum(bone_lengths, axis=0))

    def offset_from(self, joint: int, world: dict[int, Floats], points_model: Floats) -> Floats:
        """Find the vectors from a joint to (F, 3) points, in the space of the joint's parent."""
        model_to_parent = transforms.inverse3(world[self.parent(joint)][:, :3, :3])
        offsets_model = points_model - world[joint][:, :3, 3]
        return transforms.apply_linear(model_to_parent, offsets_model)

    def rotate(self, joint: int, rotation: Floats) -> None:
        """Rotate a joint further, in the space of its parent, as far as its limit allows."""
        rotated = quaternions.multiply(rotation, self.rotations[joint])
        self.rotations[joint] = self._clamp(joint, quaternions.normalize(rotated))

    def swing(
        self,
        joint: int,
        world: dict[int, Floats],
        *,
        start: Floats,
        end: Floats,
        weight: float = 1.0,
    ) -> None:
        """Rotate a joint by the shortest arc that carries one point towards another.

        Args:
            joint: The pivot.
            world: As from `world()`. Only the joint and its parent need be up to date.
            start: (F, 3) points in model space that move with the joint.
            end: (F, 3) points in model space that they should line up with.
            weight: The fraction of the arc to rotate by.
        """
        start_parent = self.offset_from(joint, world, start)
        end_parent = self.offset_from(joint, world, end)
        rotation = quaternions.shortest_arc(start_parent, end_parent)
        if weight != 1:
            rotation = quaternions.from_rotvec(weight * quaternions.to_rotvec(rotation))
        self.rotate(joint, rotation)

    def orient(self, joint: int, orientation: Floats) -> None:
        """Give a joint (F, 4) orientations in model space, as far as its limit allows."""
        world = self.world()
        current = transforms.orientation(world[joint])
        change_model = quaternions.multiply(orientation, quaternions.inverse(current))

        parent_to_model = transforms.orientation(world[self.parent(joint)])
        model_to_parent = quaternions.inverse(parent_to_model)
        changed_parent = quaternions.multiply(change_model, parent_to_model)
        change_parent = quaternions.multiply(model_to_parent, changed_parent)
        self.rotate(joint, change_parent)

    def blend_into(self, pose: Pose, weight: Floats) -> None:
        """Blend the chain's rotations into a pose, in place, by (F,) weights from 0 to 1."""
        frames = np.flatnonzero(weight)
        for joint, solved in self.rotations.items():
            animated = pose.rotation[frames, joint]
            blended = quaternions.slerp(animated, solved[frames], weight[frames])
            # The arc between two allowed rotations can pass outside the limit.
            pose.rotation[frames, joint] = self._clamp(joint, blended)

    def _clamp(self, joint: int, rotation: Floats) -> Floats:
        if joint in self.limits:
            return self.limits[joint].clamp(rotation)
        return rotation


def _merge_paths(paths: Iterable[list[int]]) -> list[int]:
    """List the joints of several paths once each, in order of first appearance."""
    return list(dict.fromkeys(joint for path in paths for joint in path))


def _select_frames(by_joint: dict[int, Floats], frames: Ints | Bools) -> dict[int, Floats]:
    return {joint: values[frames] for joint, values in by_joint.items()}
