"""Joints that follow other joints, as `VRMC_node_constraint` defines: twist bones and sleeves."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._maths import quaternions, transforms
from rigcompile._maths.vectors import length
from rigcompile._rig.pose import Pose
from rigcompile._rig.skeleton import Skeleton


@dataclass(frozen=True, eq=False, kw_only=True)
class NodeConstraint(ABC):
    """Sets a joint's rotation from a source joint, whatever a clip has keyed for it."""

    joint: int
    source: int
    weight: float  # 0 leaves the joint at rest

    def apply(self, skeleton: Skeleton, pose: Pose) -> Pose:
        """Set the joint's rotation, in place."""
        rest = skeleton.rest.rotation[0, self.joint]
        rests = np.broadcast_to(rest, (len(pose), 4))
        weights = np.full(len(pose), self.weight)
        pose.rotation[:, self.joint] = quaternions.slerp(rests, self._goal(skeleton, pose), weights)
        return pose

    def inputs(self, skeleton: Skeleton) -> list[int]:
        """List the joints whose rotations it reads."""
        return [self.source]

    @abstractmethod
    def _goal(self, skeleton: Skeleton, pose: Pose) -> Floats:
        """Give the joint's (F, 4) local rotations at full weight."""


class RotationConstraint(NodeConstraint):
    """Rotates a joint about its own axes as the source rotates about its own."""

    def _goal(self, skeleton: Skeleton, pose: Pose) -> Floats:
        rest = skeleton.rest.rotation[0]
        from_rest = quaternions.inverse(rest[self.source])
        delta = quaternions.multiply(from_rest, pose.rotation[:, self.source])
        return quaternions.multiply(rest[self.joint], delta)


@dataclass(frozen=True, eq=False, kw_only=True)
class RollConstraint(NodeConstraint):
    """Takes only the part of the source's rotation that twists about one of the joint's axes."""

    axis: Floats  # (3,) in the joint's space

    def _goal(self, skeleton: Skeleton, pose: Pose) -> Floats:
        rest = skeleton.rest.rotation[0]
        from_rest = quaternions.inverse(rest[self.source])
        delta_parent = quaternions.multiply(pose.rotation[:, self.source], from_rest)
        axis_parent = quaternions.rotate(rest[self.joint], self.axis)
        unswing = quaternions.shortest_arc(
            quaternions.rotate(delta_parent, axis_parent), axis_parent
        )
        twist_parent = quaternions.multiply(unswing, delta_parent)
        return quaternions.multiply(twist_parent, rest[self.joint])


@dataclass(frozen=True, eq=False, kw_only=True)
class AimConstraint(NodeConstraint):
    """Points one of a joint's axes at the source."""

    axis: Floats  # (3,) in the joint's space

    def inputs(self, skeleton: Skeleton) -> list[int]:
        """List the joints whose rotations move the joint or its source."""
        return skeleton.lineage(self.joint)[:-1] + skeleton.lineage(self.source)[:-1]

    def _goal(self, skeleton: Skeleton, pose: Pose) -> Floats:
        rest = skeleton.rest.rotation[0, self.joint]
        parent = skeleton.world_of(pose, int(skeleton.parents[self.joint]))
        source_model = skeleton.world_of(pose, self.source)[:, :3, 3]
        source_parent = transforms.apply(transforms.inverse(parent), source_model)
        to_source = source_parent - pose.translation[:, self.joint]
        axis_parent = quaternions.rotate(rest, self.axis)
        # A source that lies on the joint is in no direction.
        to_source[length(to_source) < 1e-9] = axis_parent
        return quaternions.multiply(quaternions.shortest_arc(axis_parent, to_source), rest)
