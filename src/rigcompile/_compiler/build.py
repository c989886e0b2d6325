"""A scene to a chart."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._chart.grid import Grid
from rigcompile._chart.groups import EARLIEST, Groups, group, origins
from rigcompile._chart.mark import Mark
from rigcompile._chart.text import write_groups, write_header
from rigcompile._compiler.actor import Actor
from rigcompile._compiler.cast import cast
from rigcompile._compiler.poses import distinct_poses
from rigcompile._compiler.styles import choose_style
from rigcompile._draw.segments import Poses
from rigcompile._errors import RigError
from rigcompile._maths.hull import outermost
from rigcompile._maths.threads import available
from rigcompile._scene.source import Source
from rigcompile._stage.visibility import speeds_on_screen

Progress: TypeAlias = Callable[[str, int, int], None]  # an actor's name, poses drawn, poses in all

_PARKING = 600_000  # ms; later than nearly any song's end
_PARKING_MARGIN = 60_000


@dataclass(frozen=True)
class _Take:
    """One actor, drawn."""

    groups: Groups
    report: dict[str, Any]
    warnings: list[str]


def compile_chart(source: Source, progress: Progress) -> tuple[bytes, dict[str, Any]]:
    """The chart's text, and the report."""
    song, actors = source.scene.song, cast(source)
    grid = Grid(round(song.base_bpm or song.bpm, 2), song.note_speed)
    takes: dict[str, _Take] = {}
    for name, actor in actors.items():
        spent = sum(len(take.groups.arcs) for take in takes.values())
        takes[name] = _perform(actor, *distinct_poses(actor), grid, spent, progress)

    every = [take.groups for take in takes.values()]
    start = max(EARLIEST, min(int(actor.frames.edges[0]) for actor in actors.values()))
    end = max(int(actor.frames.edges[-1]) for actor in actors.values())
    times = origins(every, song.scheme, max(_PARKING, end + _PARKING_MARGIN))
    pieces = [write_groups(groups, origin, grid) for groups, origin in zip(every, times, strict=True)]
    text = b"".join([write_header(grid.base_bpm, [(round(song.start), song.bpm)]), *pieces])

    warnings = [warning for take in takes.values() for warning in take.warnings]
    if song.scheme == "near":
        warnings.append(
            "the near scheme needs hidegroup. ArcCreate's play app obeys it only after the chart has been "
            "saved in the ArcCreate editor; until then it shows several frames at once."
        )
    report = {
        "frames": max(len(actor.frames) for actor in actors.values()),
        "arcs_per_frame": _most_at_once(every),
        "arcs": sum(len(groups.arcs) for groups in every),
        "groups": sum(map(len, every)),
        "bytes": len(text),
        "base_bpm": grid.base_bpm,
        "note_speed": song.note_speed,
        "scheme": song.scheme,
        "start": start,
        "end": end,
        "actors": {name: take.report for name, take in takes.items()},
        "warnings": list(dict.fromkeys(warnings)),
    }
    return text, report


def _perform(actor: Actor, poses: Poses, sequence: Ints, grid: Grid, spent: int, progress: Progress) -> _Take:
    song = actor.source.scene.song
    style_name, style = choose_style(actor, actor.spec.budget, grid.steps[1:])
    # Without reuse, a pose is still drawn once but written once for each of its frames.
    copies = np.ones(len(poses), int) if song.reuse else np.bincount(sequence)
    numbers: dict[bytes, int] = {}  # Different poses can snap to the same picture.
    drawings: list[Ints] = []
    pictures, hulls, arcs = [], [], 0
    progress(actor.name, 0, len(poses))
    for block in style.draw(poses, song.threads or available()):
        points = block.ends.reshape(-1, 3)
        hulls.append(points[outermost(points)])
        for drawing in grid.snap(block.ends, block.counts):
            number = numbers.setdefault(drawing.tobytes(), len(numbers))
            if number == len(drawings) or not song.reuse:
                arcs += len(drawing) * int(copies[len(pictures)])
            if number == len(drawings):
                drawings.append(drawing)
            pictures.append(number)
        if spent + arcs > song.max_arcs:
            raise _too_many(spent + arcs * copies.sum() / copies[: len(pictures)].sum(), song.max_arcs)
        progress(actor.name, len(pictures), len(poses))

    if not arcs:
        raise RigError(
            f"{actor.name} has nothing to draw in the {style_name} style. Try another --style or a larger --size."
        )
    shown = np.array(pictures)[sequence]
    if not song.reuse:
        drawings, shown = [drawings[number] for number in shown], np.arange(len(shown))
    groups = group(Mark.of(actor.source.name, actor.name), drawings, shown, actor.frames.edges)
    speeds, warnings = _visibility(actor, np.concatenate(hulls))
    report = {
        "style": style_name,
        "fps": actor.rate,
        "frames": len(shown),
        "arcs_per_frame": int(np.diff(groups.arc_starts).max(initial=0)),
        "arcs": len(groups.arcs),
        "groups": len(groups),
        "note_speeds": speeds,
    }
    return _Take(groups, report, [*actor.model.warnings, *warnings])


def _visibility(actor: Actor, hull: Floats) -> tuple[list[float] | None, list[str]]:
    speeds = speeds_on_screen(hull[outermost(hull)].astype(float), actor.source.scene.song.note_speed)
    if speeds is None:
        return None, [
            f"{actor.name} leaves the screen, or the depth that players draw. Try a smaller size, or move it."
        ]
    return list(speeds), []


def _too_many(estimate: float, limit: int) -> RigError:
    return RigError(
        f"this would take about {estimate:,.0f} arcs, and the limit is {limit:,}. Ways to cut:\n"
        "  fewer arcs a frame: --style contour or bones, --budget N, --total-budget N, --hide GLOB\n"
        "  fewer drawings: a lower --fps, a shorter --duration, or a loop (without --no-reuse)\n"
        "  or raise the limit with --max-arcs N"
    )


def _most_at_once(actors: list[Groups]) -> int:
    """The most arcs on screen at any millisecond."""
    sizes = np.concatenate(
        [np.repeat(np.diff(each.arc_starts), np.diff(each.showing_starts)) for each in actors]
    )
    spans = np.concatenate([each.showings for each in actors])
    changes = np.concatenate([sizes, -sizes])
    return int(np.cumsum(changes[np.lexsort((changes, spans.T.ravel()))]).max(initial=0))
