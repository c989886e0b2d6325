"""The first half of the pipeline, as far as final poses, for the commands that draw nothing."""

from dataclasses import dataclass

from rigcompile._bind.actors import BoundActor
from rigcompile._cache import NO_CACHE, Cache
from rigcompile._ik.stack import ConstraintStack
from rigcompile._pipeline.bind import bind_actors, song_tempo, with_followed
from rigcompile._pipeline.constrain import constrain_actors
from rigcompile._pipeline.place import place_actors
from rigcompile._pipeline.read import read_authors_chart, read_models
from rigcompile._pipeline.schedule import Schedule, schedule_actors
from rigcompile._scene.scene import Scene
from rigcompile._stage.placement import Placement


@dataclass(frozen=True, eq=False)
class Rehearsal:
    """Some actors, ready to be posed at any time."""

    schedules: dict[str, Schedule]
    placements: dict[str, Placement]
    stacks: dict[str, ConstraintStack]


def read_cast(scene: Scene, cache: Cache = NO_CACHE) -> dict[str, BoundActor]:
    """Read and bind a scene's actors. The chart is read only for its tempo or its notes."""
    models = read_models(scene, cache)
    touches_notes = any(goal.touches_notes for actor in scene.actors for goal in actor.spec.ik)
    chart = read_authors_chart(scene, cache) if touches_notes or not scene.song.bpm else None
    return bind_actors(scene, models, song_tempo(scene, chart, cache), cache, chart=chart)


def rehearse(
    scene: Scene, cast: dict[str, BoundActor], names: list[str], *, on_stage: bool = False
) -> Rehearsal:
    """Schedule and constrain the named actors.

    Fitting is slow, so an actor is placed only if a target needs it or `on_stage` asks for it.
    """
    actors = with_followed(cast, names)
    tempo = cast[names[0]].motion.tempo
    schedules = schedule_actors(cast, scene.song, tempo, NO_CACHE)
    frames = {name: each.frames for name, each in schedules.items() if each.frames}
    staged = [name for name, actor in actors.items() if on_stage or actor.constraints.needs_stage]
    placements, _ = place_actors(
        with_followed(cast, staged), cast, schedules, scene, cache=NO_CACHE
    )
    stacks, placements = constrain_actors(actors, schedules, frames, placements, cache=NO_CACHE)
    return Rehearsal(schedules, placements, stacks)
