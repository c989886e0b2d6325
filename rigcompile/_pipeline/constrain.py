"""The constrain stage: each actor's modifiers, stacked on its blended motion."""

from dataclasses import dataclass, replace
from graphlib import TopologicalSorter
from math import ceil

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._bind.actors import BoundActor
from rigcompile._cache import Cache
from rigcompile._ik.fixed_step import FixedStep
from rigcompile._ik.modifiers import ModifierContext
from rigcompile._ik.stack import ConstraintStack, SettledLoop, stack_modifiers
from rigcompile._maths import transforms
from rigcompile._pipeline.frames import Frames
from rigcompile._pipeline.schedule import Schedule
from rigcompile._rig.model import Model
from rigcompile._rig.skeleton import Skeleton
from rigcompile._stage.camera import PHONE
from rigcompile._stage.placement import Placement, WholePlacement
from rigcompile._stage.props import PropPlacement

_WARM_UP = 8.0  # seconds in which a loop's springs settle


@dataclass(frozen=True)
class _FollowedActor:
    name: str
    skeleton: Skeleton
    placement: Placement
    stack: ConstraintStack


@dataclass(frozen=True)
class _StageSurroundings:
    """The camera and other actors, as one placed actor sees them."""

    placement: Placement
    followed: tuple[_FollowedActor, ...]

    def camera(self, seconds: Floats) -> Floats:
        """Locate the camera in the actor's model space."""
        return transforms.apply(self._to_model(seconds), PHONE.eye)

    def from_stage(self, points_stage: Floats, seconds: Floats) -> Floats:
        """Carry (F, 3) points of the stage into the actor's model space."""
        return transforms.apply(self._to_model(seconds), points_stage)

    def joint(self, actor: str, joint: int, seconds: Floats) -> Floats:
        """Carry another actor's joint through the stage into this one's model space."""
        other = next(followed for followed in self.followed if followed.name == actor)
        joint_their_model = other.skeleton.world_of(other.stack.pose(seconds), joint)
        joint_stage = other.placement.matrices(seconds) @ joint_their_model
        return np.asarray(self._to_model(seconds) @ joint_stage)

    def _to_model(self, seconds: Floats) -> Floats:
        return transforms.inverse(self.placement.matrices(seconds))


def constrain_actors(
    actors: dict[str, BoundActor],
    schedules: dict[str, Schedule],
    frames: dict[str, Frames],
    placements: dict[str, Placement],
    *,
    cache: Cache,
    is_rough: bool = False,
) -> tuple[dict[str, ConstraintStack], dict[str, Placement]]:
    """Give each of these actors its final motion, after those that it follows.

    Args:
        actors: Some actors, and all that they follow.
        schedules: Theirs.
        frames: Those that will be asked for. Springs and feet are worked out that far at first.
        placements: At least those of the actors that follow, are followed or watch the camera.
        cache: For each actor's result.
        is_rough: Whether one instant is wanted quickly, and hair may swing a little otherwise.

    Returns:
        The motions, and the placements with each prop now on its joint.
    """
    leaders = {name: actor.leaders for name, actor in actors.items()}
    placements = dict(placements)
    stacks: dict[str, ConstraintStack] = {}
    for name in TopologicalSorter(leaders).static_order():
        parent = actors[name].parent
        if parent and name in placements:
            placements[name] = cache(_attach)(
                placements[name],
                holder=actors[parent.actor].figure.model,
                stack=stacks[parent.actor],
                placement=placements[parent.actor],
                joint=parent.joint,
            )
        surroundings = None
        if actors[name].constraints.needs_stage:
            followed = tuple(
                _FollowedActor(
                    other, actors[other].figure.model.skeleton, placements[other], stacks[other]
                )
                for other in actors[name].constraints.follows
            )
            surroundings = _StageSurroundings(placements[name], followed)
        last_second = float(frames[name].seconds[-1]) if name in frames else 0.0
        stacks[name] = cache(constrain_actor)(
            actors[name], schedules[name], surroundings, last_second, is_rough=is_rough
        )
    return stacks, placements


def _attach(
    grip: Placement, *, holder: Model, stack: ConstraintStack, placement: Placement, joint: int
) -> PropPlacement:
    """Put a prop on a joint. It is turned about its own origin, which is where it is held."""
    assert isinstance(grip, WholePlacement)
    return PropPlacement(
        grip=replace(grip, facing=replace(grip.facing, middle=np.zeros(3))),
        holder=holder,
        holder_pose=stack.pose,
        holder_placement=placement,
        joint=joint,
    )


def constrain_actor(
    actor: BoundActor,
    schedule: Schedule,
    surroundings: _StageSurroundings | None,
    last_second: float,
    *,
    is_rough: bool,
) -> ConstraintStack:
    """Stack one actor's modifiers. The result holds at any time, also after `last_second`."""
    motion = actor.motion
    period = schedule.period
    constraints = actor.constraints
    if period and constraints.has_memory and not constraints.follows:
        # A loop is played long enough to settle, and its last cycle then stands for all.
        loop = SettledLoop(period * ceil(_WARM_UP / period), period)
        grid = FixedStep.on_cycles(period, loop.start + period)
    elif period and constraints.physics and not constraints.follows:
        loop = None  # A model's own springs close a loop by themselves.
        grid = FixedStep.on_cycles(period, period)
    else:
        loop = None
        grid = FixedStep.on_beats(motion.tempo, min(0, schedule.window.start), last_second)
    context = ModifierContext(
        actor=actor.name,
        model=actor.figure.model,
        constraints=constraints,
        tempo=motion.tempo,
        grid=grid,
        surroundings=surroundings,
        body=motion.body,
        samples=motion.samples,
        pinned_travel=motion.pinned_travel,
        is_rough=is_rough,
    )
    return stack_modifiers(motion.pose, context, loop)
