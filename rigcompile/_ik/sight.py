"""Touching a point of the stage as the player sees it: anywhere on the line of sight through it."""

from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._ik.chains import Chain
from rigcompile._ik.targets import Moments, Target
from rigcompile._maths import transforms
from rigcompile._maths.curves import Curve
from rigcompile._maths.vectors import dot, length, unit

_EASY_REACH = 0.75  # of a limb's length: how far it is held out along a line through its root
_TURNING_AWAY = 4  # A hand changes sides while the cosine to the viewer falls from 0 to -2 / this.
_MIN_LENGTH = 1e-300


@dataclass(frozen=True, eq=False)
class Limb:
    """The joints that do the reaching."""

    root: int
    tip: int
    front: Floats  # (3,): the way that the body faces, in the space of the root's parent


@dataclass(frozen=True, eq=False)
class SightLines:
    """F lines from the player's eye through points of the stage, in model space."""

    points: Floats  # (F, 3)
    to_eye: Floats  # (F, 3), of length 1

    @staticmethod
    def through(points_stage: Floats, moments: Moments) -> "SightLines":
        """Carry the lines through (F, 3) stage points into the actor's model space."""
        assert moments.surroundings
        points = moments.surroundings.from_stage(points_stage, moments.seconds)
        return SightLines(points, unit(moments.surroundings.camera(moments.seconds) - points))

    def nearest(self, points: Floats) -> Floats:
        """Find the point of each line that is nearest to each of (F, 3) points."""
        along = dot(points - self.points, self.to_eye)
        return np.asarray(self.points + along[:, None] * self.to_eye)

    def distance(self, points: Floats) -> Floats:
        """Measure (F,) from points to their lines."""
        return length(self.nearest(points) - points)


def stretch_needed(lines: SightLines, limb: Limb, moments: Moments) -> Floats:
    """Measure (F,) from a limb's root to the lines, in its lengths. Beyond 1 is out of reach."""
    chain = Chain(moments.skeleton, moments.pose, limb.root, [limb.tip])
    root = chain.world()[limb.root][:, :3, 3]
    return np.asarray(lines.distance(root) / np.maximum(chain.length(), _MIN_LENGTH))


def touching_points(points_stage: Floats, limb: Limb | None, moments: Moments) -> Floats:
    """Choose the (F, 3) points in model space at which a limb touches stage points on screen.

    A far line is met where it is nearest. A near one would fold the limb into the body there, so it
    is met further out, in front of the body. With no limb, the points are taken where they are.
    """
    lines = SightLines.through(points_stage, moments)
    if limb is None:
        return lines.points
    chain = Chain(moments.skeleton, moments.pose, limb.root, [limb.tip])
    world = chain.world()
    nearest = lines.nearest(world[limb.root][:, :3, 3])
    slack = np.maximum(1 - stretch_needed(lines, limb, moments) ** 2, 0)

    front = unit(transforms.apply_linear(world[chain.parent(limb.root)][:, :3, :3], limb.front))
    side = (1 + _TURNING_AWAY * dot(front, lines.to_eye)).clip(-1, 1)
    outwards = _EASY_REACH * chain.length() * slack * side
    return np.asarray(nearest + outwards[:, None] * lines.to_eye)


@dataclass(frozen=True)
class StagePoint(Target):
    """A point of the stage that is constant, or keyed over the beats."""

    position: Curve
    limb: Limb | None = None  # None for a pole, or a joint that only looks

    def at(self, moments: Moments) -> Floats:
        """Find where the limb meets the line of sight through it."""
        return touching_points(self.position(moments.beats), self.limb, moments)
