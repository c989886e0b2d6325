"""What a scene asks of an actor's body, with its names resolved: goals, legs, springs, limits."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._ik.limits import JointLimit
from rigcompile._ik.targets import Target
from rigcompile._ik.touches import NoteTarget
from rigcompile._maths.curves import Curve

if TYPE_CHECKING:  # It imports Numba, which the scene's schema must not.
    from rigcompile._ik.physics_rig import SpringRig


@dataclass(frozen=True, eq=False, kw_only=True)
class Goal:
    """A chain of joints, and the target that its tip reaches for or looks at."""

    key_path: tuple[str, str, str, int]  # its table in the scene, as ("actor", "mia", "ik", 0)
    solver: str  # a key of `SOLVERS`
    root: int
    tip: int
    target: Target | NoteTarget
    weight: Curve
    hinges: Mapping[int, Floats]  # the axis that each inner joint bends about when it is straight

    # For two bones:
    mid: int | None
    pole: Target | None
    orientation: Target | None
    twist: Curve  # degrees
    soften: float

    # For an aim:
    forward: Floats  # (3,): the tip's own axis that looks
    aim_weights: dict[int, float]  # each joint's part of the rotation
    max_angle: float | None  # radians

    @property
    def index(self) -> int:
        """Its place among the actor's goals."""
        return self.key_path[-1]

    @property
    def aims(self) -> bool:
        """Whether the tip looks at its target, rather than reaching it."""
        return self.solver == "aim"


@dataclass(frozen=True, eq=False)
class Leg:
    """A leg whose foot is planted."""

    hip: int
    knee: int
    ankle: int
    hinge: Floats  # (3,): the knee's axis, in the space of its parent
    toe: Floats  # (3,): what it stands on when on tiptoe, in the ankle's space


@dataclass(frozen=True, eq=False)
class Floor:
    """The ground, in the model's space after that has been stood along +y."""

    height: float  # at the origin
    slope: Floats  # (2,): its rise along x and along z
    soles: float  # the height of the figure's lowest point at rest

    def height_under(self, points: Floats) -> Floats:
        """Give the ground's height beneath (..., 3) points."""
        return np.asarray(self.height + points[..., ::2] @ self.slope)


@dataclass(frozen=True, eq=False, kw_only=True)
class Spring:
    """One bone that lags behind the body."""

    joint: int
    end: Floats  # (3,) in the joint's own space
    frequency: float  # swings a second
    damping: float  # 1 returns without overshooting
    gravity: float  # model units a second squared
    max_angle: float  # radians from where it would point


@dataclass(frozen=True, eq=False, kw_only=True)
class Constraints:
    """All of one actor's."""

    limits: Mapping[int, JointLimit]
    legs: tuple[Leg, ...]
    floor: Floor
    goals: tuple[Goal, ...]
    springs: tuple[Spring, ...]  # parents first
    physics: "SpringRig | None"  # the model's own springs
    follows: Mapping[str, int]  # the other actors that targets name, each with its first goal
    watches_camera: bool  # whether a target is the camera, or something seen through it

    @property
    def has_memory(self) -> bool:
        """Whether a pose depends on all the poses before it."""
        return bool(self.legs or self.springs)

    @property
    def needs_stage(self) -> bool:
        """Whether a target depends on where the actor has been placed."""
        return self.watches_camera or bool(self.follows)
