"""What a build tells of the beat: where it is, and whether the dances and the chart keep to it."""

from collections.abc import Iterator
from math import ceil

import numpy as np

from rigcompile._arrays import Bools, Floats
from rigcompile._bind.actors import BoundActor
from rigcompile._chart.beat import ChartBeat, find_chart_beat
from rigcompile._chart.grids import off_whole
from rigcompile._chart.reader import Chart
from rigcompile._reports import BeatFacts
from rigcompile._scene.scene import Scene
from rigcompile._tempo import Tempo

_TOLERANCE = 30  # ms between the chart's beat and the scene's: about a frame
_SAME_TEMPO = 0.01  # octaves
_MIN_NOTES = 8  # Fewer may lie on a grid by chance.
_OPENING = 24  # notes; a shorter animation is judged by as many
_MAX_STRAY = 0.15  # of the notes
_RUN = 8  # notes in a row that show where the beats part


def review_beat(
    scene: Scene, actors: dict[str, BoundActor], chart: Chart | None, span: tuple[float, float]
) -> tuple[BeatFacts, list[str]]:
    """Describe the scene's beat, and warn where it is not the chart's.

    Args:
        scene: For the song's start.
        actors: Those that are shown.
        chart: The author's, if there is one.
        span: The chart milliseconds that are compiled.
    """
    start = scene.song.start
    tempo = next(iter(actors.values())).motion.tempo
    facts = BeatFacts(
        start=start,
        bpm=[[float(beat), float(bpm)] for beat, bpm in tempo.changes],
        found=sorted(scene.auto_keys),
        off_beat_from=None,
    )
    beat = find_chart_beat(chart) if chart and _keeps_time(scene, actors) else None
    if not beat or len(beat.notes) < _MIN_NOTES:
        return facts, []

    notes = _notes_in(beat.notes, *span)
    on_beat, on_half_beat = agreement(beat, notes, tempo, start)
    strays = 1 - on_half_beat.mean() > _MAX_STRAY
    is_steady = len(beat.tempo_from(start)) == 1
    if on_beat[:_OPENING].mean() < 0.5 or (strays and is_steady):
        return facts, [_wrong_grid_warning(beat, float(notes[~on_beat][0]), tempo, start)]
    if strays:
        return facts, [_parting_warning(beat, _first_run(notes, ~on_half_beat))]
    # After a bar of five and a half beats, the notes still lie on a steady grid.
    if 1 - on_beat.mean() > _MAX_STRAY:
        facts["off_beat_from"] = round(beat.grid_at(_first_run(notes, ~on_beat)).time)
    return facts, []


def agreement(beat: ChartBeat, times: Floats, tempo: Tempo, start: float) -> tuple[Bools, Bools]:
    """Compare a chart's beat with a scene's at (N,) chart milliseconds. Half or double time agrees.

    Returns:
        Where their beats fall together, and where they do or are just half a beat apart.
    """
    grids = [beat.grid_at(time) for time in times.tolist()]
    chart_period = np.array([grid.period for grid in grids])
    since_chart_beat = times - np.array([grid.time for grid in grids])
    seconds = (times - start) / 1000
    scene_period = 1000 * tempo.beat_length(seconds)
    since_scene_beat = tempo.beats(seconds) * scene_period

    octaves = np.log2(scene_period / chart_period)
    same_tempo = off_whole(octaves) < _SAME_TEMPO
    # Both are counted in the shorter of the two beats.
    chart_beats = since_chart_beat / chart_period * 2 ** np.maximum(-np.rint(octaves), 0)
    scene_beats = since_scene_beat / scene_period * 2 ** np.maximum(np.rint(octaves), 0)
    apart = scene_beats - chart_beats
    period = np.minimum(scene_period, chart_period)
    on_beat = off_whole(apart) * period <= _TOLERANCE
    on_half_beat = off_whole(2 * apart) * period / 2 <= _TOLERANCE
    return same_tempo & on_beat, same_tempo & on_half_beat


def dance_warnings(actor: BoundActor) -> Iterator[str]:
    """Warn of each clip whose beat is a guess."""
    for name, dance in actor.dances.items():
        if dance["sure"]:
            continue
        if dance["found"]:
            yield (
                f'{actor.name}: not sure of the tempo of "{name}", whose hips keep no steady '
                f"bounce. It is played as {dance['bpm']:.2f} bpm, which may be wrong. Give the bpm "
                "of the music that it was made for: --clip-bpm B, or the clip's `bpm`."
            )
        else:
            yield (
                f'{actor.name}: not sure where the beats of "{name}" are, as its hips do not '
                f"bounce at {dance['bpm']:g} bpm. Its start is taken as one. Check the tempo, or "
                "give the clip a `first_beat`, in seconds."
            )


def _keeps_time(scene: Scene, actors: dict[str, BoundActor]) -> bool:
    """Tell whether the beat matters. It does not to clips that only play at their own speed."""
    song = scene.song
    if song.frames_per_beat or scene.auto_keys or (song.bpm and scene.script_duration is None):
        return True
    return any(
        actor.dances
        or actor.last_key is not None
        or actor.spec.beats
        or any(table.beats for table in actor.spec.clip.values())
        for actor in actors.values()
    )


def _notes_in(notes: Floats, start: float, end: float) -> Floats:
    """Pick the notes of a span, and enough of the next or the last to judge by."""
    first, stop = np.searchsorted(notes, [start, end]).tolist()
    stop = min(max(stop, first + _OPENING), len(notes))
    return notes[min(first, max(stop - _OPENING, 0)) : stop]


def _first_run(notes: Floats, strays: Bools) -> float:
    """Find the first note of the first run of strays, or of the densest if none is unbroken."""
    counts = np.convolve(strays, np.ones(_RUN))[_RUN - 1 :]
    return float(notes[(counts * strays).argmax()])


def _wrong_grid_warning(beat: ChartBeat, first_stray: float, tempo: Tempo, start: float) -> str:
    grid = beat.grid_at(first_stray)
    bar = grid.bar * grid.period
    earliest = max(grid.time, beat.first_downbeat)
    # The bar line nearest to the start that was asked for.
    downbeat = earliest + bar * max(ceil((start - earliest) / bar - 0.5), 0)
    bpm = 60 / float(tempo.beat_length((first_stray - start) / 1000))
    return (
        f"the chart's notes are off the scene's beat, which is {bpm:g} bpm from {start:g} ms. "
        f"They fit --bpm {grid.bpm:g} --start {downbeat:.0f}. Give those, or auto for both."
    )


def _parting_warning(beat: ChartBeat, time: float) -> str:
    grid = beat.grid_at(time)
    return (
        f"the chart's notes leave the scene's beat at {time:.0f} ms. There they fit "
        f"{grid.bpm:g} bpm from {grid.time:.0f} ms. Give --bpm auto to follow the chart's tempo."
    )
