"""What a pose modifier is, and the simplest: the model's own constraints, and joint limits."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from rigcompile._arrays import Floats
from rigcompile._ik.constraints import Constraints
from rigcompile._ik.fixed_step import FixedStep
from rigcompile._ik.targets import Surroundings
from rigcompile._reports import IkMiss
from rigcompile._rig.model import Model
from rigcompile._rig.node_constraints import NodeConstraint
from rigcompile._rig.pose import Pose, PoseSource
from rigcompile._tempo import Tempo


@dataclass(frozen=True, eq=False, kw_only=True)
class ModifierContext:
    """What a modifier may know of its actor. `model.to_y_up` tells which way is up."""

    actor: str
    model: Model
    constraints: Constraints
    tempo: Tempo
    grid: FixedStep
    surroundings: Surroundings | None
    body: int  # the joint that carries the whole figure
    samples: Pose  # a few poses of every clip that is played
    pinned_travel: Callable[[Floats], Floats]  # (F,) seconds to the (F, 2) x and z left out
    is_rough: bool = False  # whether it is for a draft of one instant


@dataclass(frozen=True)
class Review:
    """Where modifiers did not get what was asked of them."""

    misses: tuple[IkMiss, ...] = ()
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Marker:
    """A goal at one instant, for the studio to show. Its points are in model space."""

    index: int  # among its actor's goals
    tip: int
    target: Floats
    pole: Floats | None
    weight: float
    missed: bool  # whether it would not be met at full weight


class Modifier(ABC):
    """Changes the poses that come from beneath it. It too is a pure function of time."""

    def __init__(self, beneath: PoseSource, context: ModifierContext) -> None:
        self.beneath = beneath
        self.context = context
        self.skeleton = context.model.skeleton

    @staticmethod
    @abstractmethod
    def is_needed(context: ModifierContext) -> bool:
        """Tell whether this actor gives it anything to do."""

    @abstractmethod
    def pose(self, seconds: Floats) -> Pose:
        """Give the modified pose at (F,) times."""

    def review(self, seconds: Floats) -> Review:
        """Find what went wrong at these times."""
        return Review()

    def markers(self, second: float) -> list[Marker]:
        """List its goals at one instant."""
        return []


class ModelConstraints(Modifier):
    """Applies the rules of the model's own file, which blending may have broken."""

    @staticmethod
    def is_needed(context: ModifierContext) -> bool:
        """Tell whether the model has constraints."""
        return bool(context.model.constraints)

    def pose(self, seconds: Floats) -> Pose:
        """Set the driven joints."""
        return self.context.model.constrained(self.beneath(seconds))


class NodeFollowers(Modifier):
    """Lets twist bones and the like follow the limbs that limits and IK have moved."""

    @staticmethod
    def is_needed(context: ModifierContext) -> bool:
        """Tell whether the model has such joints, and the scene moves any joint."""
        scene = context.constraints
        follows = any(isinstance(each, NodeConstraint) for each in context.model.constraints)
        return follows and bool(scene.limits or scene.legs or scene.goals)

    def pose(self, seconds: Floats) -> Pose:
        """Set the driven joints again."""
        return self.context.model.constrained(self.beneath(seconds))


class LimitClamp(Modifier):
    """Keeps the animation within the joints' limits. Later modifiers keep to them themselves."""

    @staticmethod
    def is_needed(context: ModifierContext) -> bool:
        """Tell whether any joint is limited."""
        return bool(context.constraints.limits)

    def pose(self, seconds: Floats) -> Pose:
        """Clamp each limited joint's rotation."""
        pose = self.beneath(seconds)
        for joint, limit in self.context.constraints.limits.items():
            pose.rotation[:, joint] = limit.clamp(pose.rotation[:, joint])
        return pose
