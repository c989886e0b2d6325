"""Binding a scene's actors. The result is frozen, and holds no name that could still be wrong."""

from collections.abc import Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

import numpy as np

from rigcompile._arrays import Bools, Floats
from rigcompile._bind.clips import ClipFinder
from rigcompile._bind.constraints import bind_constraints
from rigcompile._bind.models import Models
from rigcompile._bind.motion import bind_motion
from rigcompile._bind.scope import ChartNotes, Scope
from rigcompile._bind.staging import Parent, bind_parent, bind_staging
from rigcompile._cache import Cache
from rigcompile._deform.figure import Figure, make_figure
from rigcompile._errors import RigError
from rigcompile._graph.motion import Motion
from rigcompile._ik.constraints import Constraints
from rigcompile._maths.curves import Curve
from rigcompile._reports import DanceFacts
from rigcompile._retarget.review import MatchReview
from rigcompile._rig.clear_parts import find_clear_parts
from rigcompile._rig.model import Model
from rigcompile._scene.diagnostics import Diagnostics, Origin
from rigcompile._scene.scene import ActorEntry
from rigcompile._scene.schema import ActorSpec
from rigcompile._stage.placement import Staging
from rigcompile._tempo import Tempo


@dataclass(frozen=True, eq=False)
class Visibility:
    """When each part of a mesh is shown."""

    model: Model
    part_count: int
    toggles: tuple[tuple[Bools, Curve], ...]  # parts, and when they are shown; a later one wins
    tempo: Tempo

    def shown(self, seconds: Floats, morphs: Floats) -> Bools:
        """Tell for (F,) times and (F, M) morph weights which parts are shown: (F, parts)."""
        shown = np.ones((len(seconds), self.part_count), bool)
        if self.model.mesh:
            shown &= self.model.shown_parts(morphs)
        for parts, curve in self.toggles:
            shown[:, parts] = curve(self.tempo.beats(seconds))[:, None]
        return shown


@dataclass(frozen=True, eq=False, kw_only=True)
class BoundActor:
    """One actor with its names resolved. Each later stage takes the fields that it needs."""

    name: str
    spec: ActorSpec  # for the keys that name nothing, such as `style` and `span`
    figure: Figure  # what can be seen of it
    whole_figure: Figure  # with its clear parts, which `bake` keeps
    visibility: Visibility
    favoured: tuple[bool, ...]  # by part
    motion: Motion
    constraints: Constraints
    staging: Staging
    parent: Parent | None  # if it is a prop
    dances: Mapping[str, DanceFacts]  # by name, the clips that have a tempo of their own
    last_key: float | None  # the beat of the last change in anything; None if nothing is keyed
    matches: Mapping[str, MatchReview]  # by motion file

    @property
    def leaders(self) -> list[str]:
        """The actors that must be posed before it: its holder, and those that its targets name."""
        holders = [self.parent.actor] if self.parent else []
        return list(dict.fromkeys([*holders, *self.constraints.follows]))


@dataclass(frozen=True)
class Mistakes:
    """All that is wrong with one actor."""

    messages: tuple[str, ...]


def bind_actor(
    entry: ActorEntry,
    models: Models,
    tempo: Tempo,
    origin: Origin,
    *,
    notes: ChartNotes | None,
    cache: Cache,
) -> BoundActor | Mistakes:
    """Resolve every name in an actor's tables against its model."""
    diagnostics = Diagnostics(origin)
    model = None
    with diagnostics.at("actor", entry.name, "model"):
        model = models.of_actor(entry.name, origin.path.name)
    if not model:
        return Mistakes(tuple(diagnostics.messages))

    scope = Scope(
        name=entry.name,
        spec=entry.spec,
        model=model,
        models=models,
        tempo=tempo,
        origin=origin,
        diagnostics=diagnostics,
        cache=cache,
        notes=notes,
    )
    favoured = scope.parts(entry.spec.favor, "favor")
    visibility = _bind_visibility(scope, len(favoured))
    whole_figure = _bind_figure(scope, visibility)
    figure = _without_clear_parts(whole_figure, visibility, cache)
    staging = bind_staging(scope)
    parent = bind_parent(scope)
    clips = ClipFinder(scope)
    motion = bind_motion(scope, clips)
    samples = motion.samples if motion else model.skeleton.rest
    constraints = bind_constraints(scope, samples, figure.rest_vertices)
    if not motion or diagnostics.messages:
        return Mistakes(tuple(diagnostics.messages))
    return BoundActor(
        name=entry.name,
        spec=entry.spec,
        figure=figure,
        whole_figure=whole_figure,
        visibility=visibility,
        favoured=tuple(favoured.tolist()),
        motion=motion,
        constraints=constraints,
        staging=staging,
        parent=parent,
        dances=scope.dances,
        last_key=max(0.0, *scope.key_beats) if scope.key_beats else None,
        matches=clips.matches,
    )


def find_circles(actors: Mapping[str, BoundActor], origin: Origin) -> list[str]:
    """Report actors that follow each other in a circle, so that none can be posed first."""
    diagnostics = Diagnostics(origin)
    try:
        TopologicalSorter({name: actor.leaders for name, actor in actors.items()}).prepare()
    except CycleError as error:
        circle = error.args[1][::-1]
        names = " -> ".join(circle)
        for follower, leader in pairwise(circle):
            goal = actors[follower].constraints.follows.get(leader)
            if goal is not None:
                diagnostics.add(
                    ("actor", follower, "ik", goal),
                    f"these actors' targets follow each other in a circle: {names}. "
                    "Give one a fixed target.",
                )
                return diagnostics.messages
        diagnostics.add(
            ("actor", circle[0], "parent"),
            f"these props hold each other in a circle: {names}. Give one no parent.",
        )
    return diagnostics.messages


def carrier_of(actor: BoundActor, cast: Mapping[str, BoundActor]) -> BoundActor:
    """Find who carries a prop in the end. Any other actor carries itself."""
    while actor.parent:
        actor = cast[actor.parent.actor]
    return actor


def _bind_visibility(scope: Scope, part_count: int) -> Visibility:
    toggles = []
    parts = scope.model.mesh.parts if scope.model.mesh else ()
    optional = np.array([part.is_optional for part in parts], bool)
    if optional.any():
        toggles.append((optional, Curve.constant(False)))
    for glob, value in scope.spec.show.items():
        matched = scope.parts([glob], "show", glob)
        toggles.append((matched, scope.curve(value, ("show", glob), stand_in=True)))
    return Visibility(scope.model, part_count, tuple(toggles), scope.tempo)


def _bind_figure(scope: Scope, visibility: Visibility) -> Figure:
    """Leave out the parts that are hidden, and those that are never shown."""
    hidden = np.zeros(visibility.part_count, bool)
    for parts, curve in visibility.toggles:
        hidden[parts] = not curve.values.any()
    hidden |= scope.parts(scope.spec.hide, "hide")
    with scope.at("hide" if scope.spec.hide else "show"):
        if scope.model.mesh and hidden.all():
            hidden[:] = False  # The whole model stands in, while other mistakes are sought.
            raise RigError("that hides the whole model. Narrow the pattern.")
    dual_quaternions = scope.spec.skinning == "dual_quaternion"
    if scope.spec.skinning == "model":
        dual_quaternions = scope.model.dual_quaternions
    return scope.cache(make_figure)(
        scope.model, tuple(hidden.tolist()), dual_quaternions=dual_quaternions
    )


def _without_clear_parts(figure: Figure, visibility: Visibility, cache: Cache) -> Figure:
    """Leave out what cannot be seen, unless the scene shows it, or it is all that there is."""
    if not figure.mesh:
        return figure
    clear = cache(find_clear_parts)(figure.mesh) & ~np.array(figure.hidden)
    for parts, _ in visibility.toggles:
        clear &= ~parts
    hidden = clear | figure.hidden
    if not clear.any() or hidden.all():
        return figure
    dual_quaternions = figure.dual_quaternions
    return cache(make_figure)(
        figure.model, tuple(hidden.tolist()), dual_quaternions=dual_quaternions
    )
