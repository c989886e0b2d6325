"""All that happens to a pose after blending, as an ordered list of modifiers."""

from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._ik.feet import FootPlanter
from rigcompile._ik.goal_solver import GoalSolver
from rigcompile._ik.modifiers import (
    LimitClamp,
    Marker,
    ModelConstraints,
    Modifier,
    ModifierContext,
    NodeFollowers,
    Review,
)
from rigcompile._ik.physics import PhysicsSimulator
from rigcompile._ik.springs import SpringSimulator
from rigcompile._rig.pose import Pose, PoseSource

# Each works on the result of the one before it.
MODIFIERS: tuple[type[Modifier], ...] = (
    ModelConstraints,
    LimitClamp,
    FootPlanter,
    GoalSolver,
    NodeFollowers,
    SpringSimulator,
    PhysicsSimulator,
)


@dataclass(frozen=True)
class SettledLoop:
    """The one cycle of a loop that stands for all, played once its springs have settled."""

    start: float  # seconds
    length: float

    def wrap(self, seconds: Floats) -> Floats:
        """Move times into this cycle."""
        # Rounding puts a frame that falls on the seam at the start of a cycle, never at its end.
        phase = np.round(seconds / self.length, 10) % 1
        return np.asarray(self.start + self.length * phase)


@dataclass(frozen=True, eq=False)
class ConstraintStack:
    """An actor's final motion."""

    blended: PoseSource
    modifiers: tuple[Modifier, ...]
    loop: SettledLoop | None

    def pose(self, seconds: Floats) -> Pose:
        """Give the final pose at (F,) times."""
        if self.loop:
            seconds = self.loop.wrap(seconds)
        return self.modifiers[-1].pose(seconds) if self.modifiers else self.blended(seconds)

    def review(self, seconds: Floats) -> Review:
        """Gather what went wrong at these times, from the last modifier to the first."""
        reviews = [modifier.review(seconds) for modifier in reversed(self.modifiers)]
        return Review(
            misses=tuple(miss for review in reviews for miss in review.misses),
            warnings=tuple(warning for review in reviews for warning in review.warnings),
        )

    def markers(self, second: float) -> list[Marker]:
        """List the goals at one instant."""
        if self.loop:
            second = float(self.loop.wrap(np.array(second)))
        return [marker for modifier in self.modifiers for marker in modifier.markers(second)]


def stack_modifiers(
    blended: PoseSource, context: ModifierContext, loop: SettledLoop | None
) -> ConstraintStack:
    """Put the modifiers that an actor needs on top of its blended motion."""
    modifiers: list[Modifier] = []
    for kind in MODIFIERS:
        if kind.is_needed(context):
            beneath = modifiers[-1].pose if modifiers else blended
            modifiers.append(kind(beneath, context))
    return ConstraintStack(blended, tuple(modifiers), loop)
