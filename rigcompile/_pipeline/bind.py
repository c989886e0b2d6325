"""The bind stage: the song's tempo, and every actor with its names resolved."""

from collections.abc import Iterable
from math import isnan

from rigcompile import _limits
from rigcompile._bind.actors import BoundActor, Mistakes, bind_actor, find_circles
from rigcompile._bind.models import Models
from rigcompile._bind.notes import notes_to_touch
from rigcompile._cache import Cache
from rigcompile._chart.reader import Chart
from rigcompile._errors import RigError
from rigcompile._scene.diagnostics import raise_if_any
from rigcompile._scene.scene import Scene
from rigcompile._tempo import Tempo

_DEFAULT_BPM = 120.0


def song_tempo(scene: Scene, chart: Chart | None, cache: Cache) -> Tempo:
    """Take the tempo from the scene, else from the chart's first timing, else 120 bpm."""
    changes = scene.song.bpm
    if not changes:
        bpm = first_bpm(scene, chart, way_out="--bpm") if chart else _DEFAULT_BPM
        changes = ((0, bpm),)
    return cache(Tempo)(changes)


def first_bpm(scene: Scene, chart: Chart, *, way_out: str) -> float:
    """Take the bpm of a chart's first timing. If it is no use, name the flag to give instead."""
    if chart.first_timing and isnan(chart.first_bpm):
        raise RigError(
            f"{scene.chart_path}: line {chart.first_timing.line}: cannot read the first timing, "
            "which gives the tempo and the base bpm. Write it like timing(0,174.00,4.00); "
            "or give both --bpm and --base-bpm."
        )
    if not _limits.SLOWEST_BPM <= chart.first_bpm <= _limits.FASTEST_BPM:
        raise RigError(
            f"{scene.chart_path}: its first timing has a bpm of {chart.first_bpm:g}. "
            f"Give {way_out}."
        )
    return chart.first_bpm


def bind_actors(
    scene: Scene, models: Models, tempo: Tempo, cache: Cache, *, chart: Chart | None
) -> dict[str, BoundActor]:
    """Bind every actor, or raise one error with all that is wrong with them."""
    actors = {}
    mistakes: list[str] = []
    for entry in scene.actors:
        notes = notes_to_touch(entry, scene.song, chart, tempo)
        result = cache(bind_actor)(entry, models, tempo, scene.origin, notes=notes, cache=cache)
        if isinstance(result, Mistakes):
            mistakes += result.messages
        else:
            actors[entry.name] = result
    raise_if_any(mistakes + find_circles(actors, scene.origin))
    return actors


def with_followed(cast: dict[str, BoundActor], names: Iterable[str]) -> dict[str, BoundActor]:
    """Pick some actors, and all whose joints they follow, in the scene's order."""
    picked = set()
    pending = list(names)
    while pending:
        name = pending.pop()
        if name not in picked:
            picked.add(name)
            pending += cast[name].leaders
    return {name: actor for name, actor in cast.items() if name in picked}
