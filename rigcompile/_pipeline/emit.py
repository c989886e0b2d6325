"""The emit stage: choosing a back end from the table, and having it turn drawings into a chart."""

from typing import Any

from rigcompile._backends.interface import Backend, ChartSettings, Output
from rigcompile._backends.table import load_backend
from rigcompile._backends.target_chart import TargetChart
from rigcompile._cache import Cache
from rigcompile._draw.drawings import Drawings, Progress
from rigcompile._jit.threads import available_cores
from rigcompile._pipeline.bind import first_bpm
from rigcompile._pipeline.pen_budgets import pen_share
from rigcompile._scene.scene import Scene
from rigcompile._tempo import Tempo


def open_backend(
    scene: Scene, target_chart: TargetChart, tempo: Tempo, cache: Cache
) -> Backend[Any]:
    """Set up the back end that the scene's `scheme` names."""
    song = scene.song
    settings = ChartSettings(
        scene_name=scene.name,
        tempo=tempo,
        beat_zero=song.start,
        base_bpm=round(_base_bpm(scene, target_chart, tempo), 2),  # Charts hold two decimals.
        note_speed=song.note_speed,
        dialect=song.dialect,
        reuse=song.reuse,
        max_arcs=song.max_arcs,
        tween=song.tween,
        rate_is_given=bool(song.fps or song.frames_per_beat),
        trace_colour=song.trace_color,
        pens_an_actor=pen_share(scene),
    )
    return cache(load_backend(song.scheme))(settings)


def emit_chart(
    backend: Backend[Any],
    drawings: dict[str, Drawings],
    target_chart: TargetChart,
    *,
    threads: int | None,
    progress: Progress,
    cache: Cache,
) -> Output:
    """Encode each actor's drawings, then put them all into the target chart."""
    threads = threads or available_cores()
    encoded = {
        name: cache(backend.encode)(each, threads, progress) for name, each in drawings.items()
    }
    return backend.assemble(encoded, target_chart)


def _base_bpm(scene: Scene, target_chart: TargetChart, tempo: Tempo) -> float:
    if scene.song.base_bpm:
        return scene.song.base_bpm
    if target_chart.chart:
        return first_bpm(scene, target_chart.chart, way_out="--base-bpm")
    _, bpm = tempo.changes[0]
    return bpm
