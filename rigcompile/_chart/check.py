"""Checking a chart: its syntax, its cost, and the gaps and ghosts in its frame animations."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._chart.mark import PLAIN_BEATS
from rigcompile._chart.playback import GroupPlayback, Playback
from rigcompile._chart.reader import Chart
from rigcompile._chart.syntax import PLAYERS, complaints

_PAUSE = 4  # frames; a longer gap is taken to be meant
_MOST_SAMPLES = 20_000


def check_chart(
    chart: Chart, size: int, base_bpm: float, note_speed: float, player: str | None
) -> dict[str, Any]:
    """A line is a fault if `player` rejects it or, without one, if every player does."""
    found = complaints(chart)
    playback = Playback(chart, base_bpm, note_speed)
    animations: dict[object, list[GroupPlayback]] = {}
    for reel in playback.groups:
        if reel.is_frame or reel.group.mark:
            animations.setdefault(reel.group.mark, []).append(reel)
    flaws = [flaw for reels in animations.values() for flaw in _flaws(reels)]
    gaps, ghosts = (
        [flaw for flaw in flaws if flaw.get("kind") == kind] for kind in ("gap", "ghost")
    )
    rejected = [
        each for each in found if (player in each.players if player else each.players == PLAYERS)
    ]
    return {
        "ok": not (rejected or flaws),
        "faults": [{"line": each.line, "message": each.message} for each in rejected],
        "syntax": {
            name: [
                {"line": each.line, "message": each.message}
                for each in found
                if name in each.players
            ]
            for name in PLAYERS
        },
        "arcs": sum(len(group.of("arc")) for group in chart.groups),
        "groups": len(chart.groups) - 1,
        "generated_groups": sum(bool(group.mark) for group in chart.groups),
        "most_on_screen": _most_on_screen(playback),
        "bytes": size,
        "animations": len(animations),
        "gaps": gaps,
        "ghosts": ghosts,
    }


def _flaws(reels: list[GroupPlayback]) -> Iterator[dict[str, Any]]:
    """The stretches in which one animation shows no frame, or more than it should."""
    spans = [reel.showings() for reel in reels]
    table = np.concatenate(spans)
    if not len(table):
        return
    lines = np.repeat([reel.group.line for reel in reels], [len(each) for each in spans])
    allowed = max(
        reel.group.timings[1][2] - PLAIN_BEATS + 1 if reel.group.mark else 1 for reel in reels
    )
    times = np.unique(table)
    counts = np.searchsorted(np.sort(table[:, 0]), times, side="right") - np.searchsorted(
        np.sort(table[:, 1]), times, side="right"
    )
    longest_gap = _PAUSE * np.median(np.diff(table))
    for index in np.flatnonzero((counts[:-1] == 0) | (counts[:-1] > allowed)):
        start, end = times[index : index + 2]
        if counts[index] or end - start <= longest_gap:
            touching = (
                (table[:, 0] < end) & (table[:, 1] > start)
                if counts[index]
                else (table[:, 1] == start) | (table[:, 0] == end)
            )
            kind = "ghost" if counts[index] else "gap"
            yield {
                "kind": kind,
                "start": int(start),
                "end": int(end),
                "lines": sorted(set(lines[touching].tolist())),
            }


def _most_on_screen(playback: Playback) -> int:
    """Frames are counted exactly. Scrolling arcs are counted at their own times, and a curve by its pieces."""
    starts = [
        reel.showings()[:, 0] if reel.is_frame else np.unique(reel.times) - 1
        for reel in playback.groups
    ]
    times: Floats = np.unique(np.concatenate([np.zeros(1), *starts]))
    times = times[:: -(-len(times) // _MOST_SAMPLES)]
    total = np.zeros(len(times))
    for reel in playback.groups:
        for first, end in np.searchsorted(times, reel.showings()):
            total[first:end] += reel.arc_counts(times[first:end])
    return int(total.max())
