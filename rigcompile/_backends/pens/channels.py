"""From the ends of segments to the channels that put a pen there, and how exact each must be."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._backends.pens.pen import SOLID_PARENT_DEGREES, Channel
from rigcompile._maths import quaternions
from rigcompile._maths.vectors import length

_STAGE_TO_WORLD = np.diag([-1.0, 1.0, 1.0])  # ArcCreate's +x is to the left.
# However short a pen is, its square ends would show a larger error than this.
_MAX_ANGLE_ERROR = np.radians(20)


class PenSpace(Protocol):
    """A space for pens, with the angles that aim one in it."""

    @property
    def from_stage(self) -> Floats:
        """The (3, 3) matrix that takes points to this space."""

    @property
    def angle_channels(self) -> tuple[Channel, ...]:
        """The A channels that aim a pen."""

    def angles(self, directions: Floats) -> Floats:
        """Give the (N, A) radians that aim pens along (N, 3) vectors."""

    def aim(self, angles: Floats) -> Floats:
        """Give the (N, 3) unit vectors that (N, A) radians aim along."""

    def radii(self, directions: Floats) -> Floats:
        """Give the (N, A) distances that the tips of (N, 3) vectors move for each radian."""


@dataclass(frozen=True)
class FlatSpace:
    """The world, in which a pen turns within an upright plane."""

    from_stage = _STAGE_TO_WORLD
    angle_channels: tuple[Channel, ...] = ("rz",)

    def angles(self, directions: Floats) -> Floats:
        """Give the angle about z, from straight up."""
        return np.asarray(np.arctan2(-directions[:, :1], directions[:, 1:2]))

    def aim(self, angles: Floats) -> Floats:
        """Undo `angles`."""
        return np.hstack([-np.sin(angles), np.cos(angles), np.zeros_like(angles)])

    def radii(self, directions: Floats) -> Floats:
        """Give the whole length."""
        return length(directions)[:, None]


def _stage_to_parent() -> Floats:
    x, y, z = np.radians(SOLID_PARENT_DEGREES)
    rotation = quaternions.from_euler(np.array([z, x, y]), "zxy")
    return np.asarray(quaternions.to_matrix(rotation).T @ _STAGE_TO_WORLD)


@dataclass(frozen=True)
class SolidSpace:
    """The space of a parent whose +y is the line of sight, so that ribbons face the screen."""

    from_stage = _stage_to_parent()
    angle_channels: tuple[Channel, ...] = ("rx", "ry")

    def angles(self, directions: Floats) -> Floats:
        """Give the angle away from the line of sight, and the angle round it."""
        x, y, z = directions.T
        return np.column_stack([np.arctan2(np.hypot(x, z), y), np.arctan2(x, z)])

    def aim(self, angles: Floats) -> Floats:
        """Undo `angles`."""
        away, around = angles.T
        across = np.sin(away)
        return np.column_stack([across * np.sin(around), np.cos(away), across * np.cos(around)])

    def radii(self, directions: Floats) -> Floats:
        """Give the whole length, and the length on screen."""
        x, _, z = directions.T
        return np.column_stack([length(directions), np.hypot(x, z)])


def swing(space: PenSpace, directions: Floats, following: Ints) -> Floats:
    """Measure how far tips stray from a straight path from (N, 3) vectors to those that follow.

    They do because it is their angles and lengths that change evenly.
    """
    angles = space.angles(directions)
    lengths = length(directions)
    turn = (angles[following] - angles + np.pi) % (2 * np.pi) - np.pi
    mean_length = (lengths + lengths[following]) / 2
    half_way = space.aim(angles + turn / 2) * mean_length[:, None]
    return length(half_way - (directions + directions.take(following, axis=0)) / 2)


def channel_samples(
    space: PenSpace, ends: Floats, *, width: float, tolerance: float
) -> dict[Channel, tuple[Floats, Floats]]:
    """Give each channel's (N,) values, and the (N,) errors that would move an end by a tolerance.

    Args:
        space: The pens' space.
        ends: (N, 2, 3) consecutive samples of segments, in that space.
        width: The pens' width. Each reaches half of it past its far end, which closes a corner.
        tolerance: A distance.
    """
    directions = ends[:, 1] - ends[:, 0]
    lengths = length(directions)
    overshoots = np.minimum(width / 2, lengths)  # A segment with no length leaves no dot.
    tolerances = np.full(len(ends), tolerance)
    x, y, z = np.ascontiguousarray(ends[:, 0].T)
    channels: dict[Channel, tuple[Floats, Floats]] = {
        "tx": (x, tolerances),
        "ty": (y, tolerances),
        "tz": (z, tolerances),
        "length": (lengths + overshoots, tolerances),
    }
    angles = np.unwrap(space.angles(directions), axis=0)
    angle_errors = tolerance / np.maximum(space.radii(directions), tolerance / _MAX_ANGLE_ERROR)
    for column, name in enumerate(space.angle_channels):
        channels[name] = np.degrees(angles[:, column]), np.degrees(angle_errors[:, column])
    return channels
