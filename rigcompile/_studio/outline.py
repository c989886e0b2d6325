"""What the page's timeline shows of a scene: each actor's span, its machines and its weights."""

import numpy as np

from rigcompile._bind.actors import BoundActor
from rigcompile._cache import Cache
from rigcompile._graph.machines import Sequence
from rigcompile._graph.motion import MotionTrack
from rigcompile._graph.nodes import Span
from rigcompile._pipeline.rehearse import read_cast
from rigcompile._pipeline.schedule import Schedule, schedule_actors
from rigcompile._scene.scene import Scene
from rigcompile._studio.page_messages import (
    ActorOutline,
    MachineRow,
    Outline,
    StateBar,
    TrackOutline,
)
from rigcompile._tempo import Tempo

_WEIGHT_SAMPLES = 200
_DECIMALS = 4


def outline_scene(scene: Scene, cache: Cache) -> Outline:
    """Bind and schedule a scene, which is quick, and draw none of it."""
    cast = read_cast(scene, cache)
    tempo = next(iter(cast.values())).motion.tempo
    schedules = schedule_actors(cast, scene.song, tempo, cache)
    return Outline(
        start=scene.song.start,
        bpm=[list(change) for change in tempo.changes],
        note_speed=scene.song.note_speed,
        actors={name: _outline_actor(actor, schedules[name]) for name, actor in cast.items()},
    )


def _outline_actor(actor: BoundActor, schedule: Schedule) -> ActorOutline:
    tempo = actor.motion.tempo
    span = tempo.beats(schedule.window if schedule.frames else schedule.fit_window)
    beats = np.linspace(span[0], span[1], _WEIGHT_SAMPLES)
    tracks = [
        TrackOutline(
            plays=track.node.name,
            machines=_machine_rows(track, schedule.spans[track.name], tempo),
            weights=track.weight(beats).round(2).tolist() if track.weight else [],
        )
        for track in actor.motion.tracks
    ]
    return ActorOutline(span=span.round(_DECIMALS).tolist(), tracks=tracks)


def _machine_rows(track: MotionTrack, spans: list[Span], tempo: Tempo) -> list[MachineRow]:
    """Give a row to each machine in a track. The page has a sequence's cues from the scene."""
    is_machine = track.node.has_states and not isinstance(track.node, Sequence)
    outer = [track.node.name] if is_machine else []
    rows: dict[str, MachineRow] = {}
    for span in spans:
        *machines, state = [*outer, *span.path]
        if machines:
            name = " · ".join(machines)
            start, faded, end = tempo.beats([span.start, span.fade_end, span.end]).tolist()
            bar = StateBar(name=state, start=start, faded=faded, end=end)
            rows.setdefault(name, MachineRow(name=name, states=[]))["states"].append(bar)
    return list(rows.values())
