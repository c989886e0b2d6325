"""A scene to a chart."""

from typing import Any

import numpy as np

from rigcompile._chart.grid import Grid
from rigcompile._chart.groups import EARLIEST, Groups, origins
from rigcompile._chart.text import write_groups, write_header
from rigcompile._compiler.budgets import share_out
from rigcompile._compiler.cast import cast
from rigcompile._compiler.poses import distinct_poses
from rigcompile._compiler.takes import Progress, Take, perform
from rigcompile._errors import RigError
from rigcompile._scene.source import Source

_PARKING = 600_000  # ms; later than nearly any song's end
_PARKING_MARGIN = 60_000
_NEAR_WARNING = (
    "the near scheme needs hidegroup. ArcCreate's play app obeys it only after the chart has been "
    "saved in the ArcCreate editor; until then it shows several frames at once."
)


def compile_chart(source: Source, progress: Progress) -> tuple[bytes, dict[str, Any]]:
    """The chart's text, and the report."""
    song, tempo = source.scene.song, source.tempo
    actors = [actor for actor in cast(source).values() if actor.window[1] > actor.window[0]]
    if not actors:
        raise RigError("no actor's span lies within the song's. Lengthen that, or move an actor's span.")
    grid = Grid(round(song.base_bpm or tempo.changes[0][1], 2), song.note_speed)
    posed = [distinct_poses(actor) for actor in actors]
    drawings = [len(poses) if song.reuse else len(sequence) for poses, sequence in posed]
    takes: list[Take] = []
    for actor, (poses, sequence), budget in zip(actors, posed, share_out(actors, drawings), strict=True):
        spent = sum(len(take.groups.arcs) for take in takes)
        takes.append(perform(actor, poses, sequence, budget, grid, spent, progress))

    every = [take.groups for take in takes]
    start = max(EARLIEST, min(int(actor.frames.edges[0]) for actor in actors))
    end = max(int(actor.frames.edges[-1]) for actor in actors)
    times = origins(every, song.scheme, max(_PARKING, end + _PARKING_MARGIN))
    pieces = [write_groups(groups, origin, grid) for groups, origin in zip(every, times, strict=True)]
    tempos = [(round(song.start + 1000 * float(tempo.seconds(beat))), bpm) for beat, bpm in tempo.changes]
    text = b"".join([write_header(grid.base_bpm, tempos), *pieces])

    warnings = [warning for take in takes for warning in take.warnings] + [_NEAR_WARNING] * (song.scheme == "near")
    return text, {
        "frames": max(len(actor.frames) for actor in actors),
        "arcs_per_frame": _most_at_once(every),
        "arcs": sum(len(groups.arcs) for groups in every),
        "groups": sum(map(len, every)),
        "bytes": len(text),
        "base_bpm": grid.base_bpm,
        "note_speed": song.note_speed,
        "scheme": song.scheme,
        "start": start,
        "end": end,
        "actors": {actor.name: take.report for actor, take in zip(actors, takes, strict=True)},
        "warnings": list(dict.fromkeys(warnings)),
    }


def _most_at_once(actors: list[Groups]) -> int:
    """The most arcs on screen at any millisecond."""
    sizes = np.concatenate([np.repeat(np.diff(each.arc_starts), np.diff(each.showing_starts)) for each in actors])
    spans = np.concatenate([each.showings for each in actors])
    changes = np.concatenate([sizes, -sizes])
    return int(np.cumsum(changes[np.lexsort((changes, spans.T.ravel()))]).max(initial=0))
