"""A scene to a chart."""

from functools import partial
from typing import Any

import numpy as np

from rigcompile._backends.flipbook.grid import Grid
from rigcompile._backends.flipbook.groups import EARLIEST, Groups, origins
from rigcompile._backends.flipbook.text import write_groups
from rigcompile._compiler.actor import Actor
from rigcompile._compiler.budgets import share_out
from rigcompile._compiler.cast import cast
from rigcompile._compiler.host import Host
from rigcompile._compiler.poses import distinct_poses
from rigcompile._compiler.takes import Progress, Take, perform
from rigcompile._errors import RigError
from rigcompile._scene.source import Source

_NEAR_WARNING = (
    "the near scheme needs hidegroup. ArcCreate's play app obeys it only after the chart has been "
    "saved in the ArcCreate editor; until then it shows several frames at once."
)


def compile_chart(
    source: Source,
    progress: Progress,
    actors: list[Actor] | None = None,
    budgets: list[int | None] | None = None,
) -> tuple[bytes, dict[str, Any]]:
    """The chart's text, and the report. `actors` is the scene's cast, if that has been resolved already."""
    song = source.scene.song
    actors = [
        actor for actor in actors or cast(source).values() if actor.window[1] > actor.window[0]
    ]
    if not actors:
        raise RigError(
            "no actor's span lies within the song's. Lengthen that, or move an actor's span."
        )
    grid = Grid(round(source.base_bpm, 2), song.note_speed, song.dialect == "arccreate")
    host = Host(source, grid.base_bpm)
    keys = [(actor.identity, actor.frames.edges[0], len(actor.frames)) for actor in actors]
    posed = [
        source.remember(key, partial(distinct_poses, actor))
        for actor, key in zip(actors, keys, strict=True)
    ]
    drawings = [len(poses) if song.reuse else len(sequence) for poses, sequence in posed]
    takes: list[Take] = []
    for actor, key, (poses, sequence), budget in zip(
        actors, keys, posed, budgets or share_out(actors, drawings), strict=True
    ):
        spent = sum(len(take.groups.arcs) for take in takes)
        takes.append(
            source.remember(
                (key, budget, grid, spent),
                partial(perform, actor, poses, sequence, budget, grid, spent, progress),
            )
        )

    every = [take.groups for take in takes]
    start = max(EARLIEST, min(int(actor.frames.edges[0]) for actor in actors))
    end = max(int(actor.frames.edges[-1]) for actor in actors)
    times = origins(every, song.scheme, host.parking(end), host.taken())
    text = host.receive(
        piece for each in zip(every, times, strict=True) for piece in write_groups(*each, grid)
    )

    warnings = [warning for take in takes for warning in take.warnings] + host.warnings(start, end)
    warnings += [_NEAR_WARNING] * (song.scheme == "near")
    return text, {
        "frames": max(len(actor.frames) for actor in actors),
        "arcs_per_frame": _most_at_once(every),
        "arcs": sum(len(groups.arcs) for groups in every),
        "groups": sum(map(len, every)),
        "replaced": host.replaced,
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
    sizes = np.concatenate(
        [np.repeat(np.diff(each.arc_starts), np.diff(each.showing_starts)) for each in actors]
    )
    spans = np.concatenate([each.showings for each in actors])
    changes = np.concatenate([sizes, -sizes])
    return int(np.cumsum(changes[np.lexsort((changes, spans.T.ravel()))]).max(initial=0))
