"""What /api/build tells of a compiled scene: states, IK misses and beats."""

from math import ceil, floor

import numpy as np

from rigcompile._graph.nodes import Span
from rigcompile._pipeline.compile import Compilation
from rigcompile._studio.messages import StateBar, TimelineRow

_MAX_BEATS = 20_000


def timeline_rows(compilation: Compilation, beat_zero: float) -> list[TimelineRow]:
    """Give a row to each track of each actor, and to each machine that is nested in one."""
    rows: dict[str, TimelineRow] = {}
    for actor, report in compilation.report["actors"].items():
        for track, spans in compilation.schedules[actor].spans.items():
            for span in spans:
                name = _row_name(actor, track, span)
                row = rows.setdefault(name, TimelineRow(name=name, states=[], misses=[]))
                row["states"].append(_state_bar(span, beat_zero))
        for miss in report["misses"]:
            seconds = compilation.tempo.seconds([miss["start"], miss["end"]])
            rows[actor]["misses"].append((beat_zero + 1000 * seconds).tolist())
    return list(rows.values())


def beat_marks(compilation: Compilation, beat_zero: float) -> list[list[float]]:
    """List the time and the number of each whole beat that the animation touches."""
    tempo = compilation.tempo
    ends = np.array([compilation.report["start"], compilation.report["end"]])
    start, end = tempo.beats((ends - beat_zero) / 1000)
    first = floor(start)
    beats = np.arange(first, min(ceil(end), first + _MAX_BEATS) + 1)
    times = beat_zero + 1000 * tempo.seconds(beats)
    return [[time, beat] for time, beat in zip(times.tolist(), beats.tolist(), strict=True)]


def _row_name(actor: str, track: str, span: Span) -> str:
    owner = [actor] if track == "base" else [actor, track]
    return " · ".join([*owner, *span.path[:-1]])


def _state_bar(span: Span, beat_zero: float) -> StateBar:
    return StateBar(
        name=span.path[-1],
        start=beat_zero + 1000 * span.start,
        faded=beat_zero + 1000 * span.fade_end,
        end=beat_zero + 1000 * span.end,
    )
