"""Checking a chart: its syntax, its cost, and the gaps and ghosts in its frame animations."""

from collections.abc import Iterator
from math import ceil
from typing import Literal

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._chart.mark import Mark, read_linger
from rigcompile._chart.playback import GroupPlayback, Playback
from rigcompile._chart.reader import Chart, Group
from rigcompile._chart.syntax import PLAYERS, Complaint, complaints
from rigcompile._reports import CheckReport, FrameFlaw, LineFault

_MAX_GAP_FRAMES = 4  # A longer gap is taken to be a pause that is meant.
_MAX_SAMPLES = 20_000  # the instants at which the arcs on screen are counted


def check_chart(
    chart: Chart, *, base_bpm: float, note_speed: float, player: str | None
) -> CheckReport:
    """Check a chart of `size` bytes.

    A line is a fault if `player` rejects it or, without one, if every player does.
    """
    found = complaints(chart)
    syntax = {name: _faults(found, rejected_by={name}) for name in PLAYERS}
    faults = _faults(found, rejected_by={player} if player else set(PLAYERS))

    playback = Playback(chart, base_bpm, note_speed)
    animations = _animations(playback)
    flaws = [flaw for frames in animations for flaw in _find_flaws(frames)]
    generated_groups = [group for group in chart.groups if group.mark]
    return CheckReport(
        ok=not faults and not flaws,
        faults=faults,
        syntax=syntax,
        arcs=sum(len(group.of("arc")) for group in chart.groups),
        groups=len(chart.groups) - 1,  # The body is no timing group.
        generated_groups=len(generated_groups),
        most_on_screen=_max_arcs_on_screen(playback),
        bytes=len(chart.data),
        animations=len(animations),
        gaps=[flaw for flaw in flaws if flaw["kind"] == "gap"],
        ghosts=[flaw for flaw in flaws if flaw["kind"] == "ghost"],
    )


def _faults(found: list[Complaint], rejected_by: set[str]) -> list[LineFault]:
    """List the lines that all of these players reject."""
    return [
        LineFault(line=complaint.line, message=complaint.message)
        for complaint in found
        if rejected_by.issubset(complaint.players)
    ]


def _animations(playback: Playback) -> list[list[GroupPlayback]]:
    """Sort the frames by their marks. All frames without one count as a single animation."""
    frames_by_mark: dict[Mark | None, list[GroupPlayback]] = {}
    for frame in playback.groups:
        if frame.is_frame or frame.group.mark:
            frames_by_mark.setdefault(frame.group.mark, []).append(frame)
    return list(frames_by_mark.values())


def _find_flaws(frames: list[GroupPlayback]) -> Iterator[FrameFlaw]:
    """Find where one animation shows no frame (a gap), or more than it should (a ghost)."""
    showings = [frame.showings() for frame in frames]
    starts, ends = np.concatenate(showings).T
    if not len(starts):
        return
    group_lines = [frame.group.line for frame in frames]
    showing_lines = np.repeat(group_lines, [len(spans) for spans in showings])
    max_shown = max(_frames_meant_at_once(frame.group) for frame in frames)
    max_gap = _MAX_GAP_FRAMES * np.median(ends - starts)

    # Count the frames that are shown between each change and the next.
    changes = np.union1d(starts, ends)
    started = np.searchsorted(np.sort(starts), changes[:-1], side="right")
    ended = np.searchsorted(np.sort(ends), changes[:-1], side="right")
    shown = started - ended

    for index in np.flatnonzero((shown == 0) | (shown > max_shown)):
        start, end = changes[index : index + 2]
        kind: Literal["gap", "ghost"]
        if shown[index]:
            kind = "ghost"
            involved = (starts < end) & (ends > start)
        elif end - start <= max_gap:
            kind = "gap"
            involved = (ends == start) | (starts == end)
        else:
            continue
        lines = np.unique(showing_lines[involved]).tolist()
        yield FrameFlaw(kind=kind, start=int(start), end=int(end), lines=lines)


def _frames_meant_at_once(group: Group) -> float:
    """Count the frames that may be shown together, which is more than one if they linger."""
    if not group.mark:
        return 1
    return read_linger(group)


def _max_arcs_on_screen(playback: Playback) -> int:
    """Find the most arcs that are shown at once.

    Frames are counted exactly. Scrolling arcs are counted just before their own times, and a curve
    counts by its pieces.
    """
    instants = [np.zeros(1)]
    for group in playback.groups:
        if group.is_frame:
            instants.append(group.showings()[:, 0])
        else:
            instants.append(np.unique(group.times) - 1)
    times: Floats = np.unique(np.concatenate(instants))
    stride = ceil(len(times) / _MAX_SAMPLES)
    times = times[::stride]

    totals = np.zeros(len(times))
    for group in playback.groups:
        for first, stop in np.searchsorted(times, group.showings()):
            totals[first:stop] += group.arc_counts(times[first:stop])
    return int(totals.max())
