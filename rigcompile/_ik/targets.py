"""What a goal can reach for: points and orientations in model space, which may move."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._maths import quaternions, transforms
from rigcompile._maths.curves import Curve
from rigcompile._rig.pose import Pose
from rigcompile._rig.skeleton import Skeleton


class Surroundings(Protocol):
    """The rest of the scene, in one actor's model space."""

    def camera(self, seconds: Floats) -> Floats:
        """Locate the camera: (F, 3)."""

    def from_stage(self, points_stage: Floats, seconds: Floats) -> Floats:
        """Locate (F, 3) points of the stage."""

    def joint(self, actor: str, joint: int, seconds: Floats) -> Floats:
        """Locate another actor's joint, after that actor's own IK: (F, 4, 4)."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Moments:
    """The F instants at which targets are wanted."""

    seconds: Floats
    beats: Floats
    skeleton: Skeleton
    pose: Pose  # as far as it has been solved
    surroundings: Surroundings | None  # None if no target refers to them


class Target(Protocol):
    """A point or an orientation."""

    def at(self, moments: Moments) -> Floats:
        """Give (F, 3) positions or (F, 4) quaternions, in model space."""


@dataclass(frozen=True)
class JointReference:
    """A joint of this actor or of another."""

    joint: int
    actor: str | None = None  # None for this actor

    def matrices(self, moments: Moments) -> Floats:
        """Give its (F, 4, 4) matrices in this actor's model space."""
        if self.actor is None:
            return moments.skeleton.world_of(moments.pose, self.joint)
        assert moments.surroundings
        return moments.surroundings.joint(self.actor, self.joint, moments.seconds)


@dataclass(frozen=True)
class KeyedPoint(Target):
    """A point that is constant, or keyed over the beats."""

    position: Curve

    def at(self, moments: Moments) -> Floats:
        """Sample the keys."""
        return self.position(moments.beats)


@dataclass(frozen=True)
class CameraPoint(Target):
    """The player's eye."""

    def at(self, moments: Moments) -> Floats:
        """Locate the camera."""
        assert moments.surroundings
        return moments.surroundings.camera(moments.seconds)


@dataclass(frozen=True)
class JointPoint(Target):
    """A point that follows a joint."""

    reference: JointReference
    offset: tuple[float, float, float]  # in model space

    def at(self, moments: Moments) -> Floats:
        """Locate the joint, and add the offset."""
        return np.asarray(self.reference.matrices(moments)[:, :3, 3] + self.offset)


@dataclass(frozen=True, eq=False)
class KeyedOrientation(Target):
    """A rotation away from the tip's orientation at rest."""

    degrees: Curve  # about x, then y, then z of model space
    rest: Floats  # (4,)

    def at(self, moments: Moments) -> Floats:
        """Sample the keys, and apply them to the orientation at rest."""
        rotation = quaternions.from_euler(np.radians(self.degrees(moments.beats)))
        return quaternions.multiply(rotation, self.rest)


@dataclass(frozen=True)
class JointOrientation(Target):
    """The orientation of a joint."""

    reference: JointReference

    def at(self, moments: Moments) -> Floats:
        """Take the rotation out of the joint's matrices."""
        return transforms.orientation(self.reference.matrices(moments))
