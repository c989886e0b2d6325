"""Checking a chart: its syntax, cost and pens, and the gaps and ghosts in its frame animations."""

from collections.abc import Iterator
from math import ceil
from typing import Literal

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._chart.channels import PlayerContext
from rigcompile._chart.complaints import Complaint
from rigcompile._chart.load_time import GroupArcs, estimate_load, load_warnings
from rigcompile._chart.mark import Mark, is_parked, read_linger
from rigcompile._chart.pen_check import count_keys, pen_animations, sample_times
from rigcompile._chart.pen_loading import load_pens
from rigcompile._chart.pen_playback import PenPlayback
from rigcompile._chart.playback import GroupPlayback, Playback
from rigcompile._chart.reader import Chart, Group
from rigcompile._chart.syntax import common_complaints, complaints_by_player
from rigcompile._reports import CheckReport, FrameFlaw, LineFault

_MAX_GAP_FRAMES = 4  # A longer gap is taken to be a pause that is meant.
_MAX_SAMPLES = 20_000  # the instants at which the arcs on screen are counted
_PHONE_ASPECT = 16 / 9
_BPM_TOLERANCE = 0.011  # A chart holds two decimals of a project's base bpm.


def check_chart(
    chart: Chart, *, base_bpm: float, note_speed: float, player: str | None
) -> CheckReport:
    """Check a chart, with the files that it includes.

    A line is a fault if `player` refuses or loses it or, without one, if every player does.
    """
    by_player = complaints_by_player(chart)
    syntax = {name: _as_faults(complaints) for name, complaints in by_player.items()}
    if player:
        rejected = [complaint for complaint in by_player[player] if not complaint.mended]
    else:
        rejected = common_complaints(by_player)
    clashes = _base_bpm_clashes(chart)
    chart_pens = load_pens(chart)
    faults = _as_faults([*rejected, *clashes, *chart_pens.faults])

    playback = Playback(chart, base_bpm, note_speed)
    animations = _animations(playback)
    flaws = [flaw for frames in animations for flaw in _find_flaws(frames)]
    pen_playback = PenPlayback(chart_pens.pens, PlayerContext(note_speed, _PHONE_ASPECT))
    pens = pen_animations(pen_playback)
    generated_groups = [group for group in chart.all_groups if group.mark]
    group_arcs = [GroupArcs.of(group) for group in chart.all_groups]
    keys = count_keys(chart_pens.pens)
    load_seconds = estimate_load(group_arcs, keys=keys, has_pens=bool(chart_pens.pens))
    is_outdated = any(_is_parked_by_0_1(group) for group in generated_groups)
    return CheckReport(
        ok=not faults and not flaws,
        faults=faults,
        syntax=syntax,
        arcs=sum(len(group.of("arc")) for group in chart.all_groups),
        groups=len(chart.all_groups) - 1,  # The body is no timing group.
        generated_groups=len(generated_groups),
        most_on_screen=_max_arcs_on_screen(playback, pen_playback, sample_times(pens)),
        bytes=len(chart.data),
        load_seconds=load_seconds,
        animations=len(animations) + len(pens),
        gaps=[flaw for flaw in flaws if flaw["kind"] == "gap"],
        ghosts=[flaw for flaw in flaws if flaw["kind"] == "ghost"],
        base_bpm=base_bpm,
        base_bpm_clashes=_as_faults(clashes),
        pens=pens,
        keys=keys,
        pen_faults=_as_faults(list(chart_pens.faults)),
        warnings=[*chart_pens.warnings, *load_warnings(load_seconds, is_outdated=is_outdated)],
    )


def _is_parked_by_0_1(group: Group) -> bool:
    """Tell whether a parked group is from release 0.1, whose mark had no tally."""
    return group.mark is not None and group.mark.scene_check is None and is_parked(group)


def _as_faults(complaints: list[Complaint]) -> list[LineFault]:
    faults = []
    for complaint in complaints:
        fault = LineFault(line=complaint.line, message=complaint.message)
        if complaint.file:
            fault["file"] = complaint.file
        faults.append(fault)
    return faults


def _base_bpm_clashes(chart: Chart) -> list[Complaint]:
    """Find the animations that were built for another base bpm than the project or the first."""
    first_groups: dict[tuple[float, float], Group] = {}  # by scene and base bpm
    for group in chart.all_groups:
        # A pen suits any base bpm, and states 0.
        if group.mark and group.timings[0].bpm:
            first_groups.setdefault((group.mark.scene, group.timings[0].bpm), group)

    other = "the package has" if chart.project_bpm else "an earlier one for"
    expected = chart.base_bpm
    clashes = []
    for (_scene, bpm), group in first_groups.items():
        if abs(bpm - expected) > _BPM_TOLERANCE:
            message = (
                f"this animation was built for a base bpm of {bpm:g}, and {other} {expected:g}. "
                "A project has only one: build again with the same --base-bpm"
            )
            clashes.append(Complaint(group.line, message, group.file))
    return clashes


def _animations(playback: Playback) -> list[list[GroupPlayback]]:
    """Sort the frames by their marks. All frames without one count as a single animation."""
    frames_by_mark: dict[Mark | None, list[GroupPlayback]] = {}
    for frame in playback.groups:
        if frame.group.is_pen:  # one that has been edited
            continue
        if frame.is_frame or frame.group.mark:
            frames_by_mark.setdefault(frame.group.mark, []).append(frame)
    return list(frames_by_mark.values())


def _find_flaws(frames: list[GroupPlayback]) -> Iterator[FrameFlaw]:
    """Find where one animation shows no frame (a gap), or more than it should (a ghost)."""
    showings = [frame.showings() for frame in frames]
    starts, ends = np.concatenate(showings).T
    if not len(starts):
        return
    showing_frames = np.repeat(np.arange(len(frames)), [len(spans) for spans in showings])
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
        groups = [frames[frame].group for frame in showing_frames[involved]]
        places = sorted({(group.file, group.line) for group in groups})
        lines = [line for _file, line in places]
        flaw = FrameFlaw(kind=kind, start=int(start), end=int(end), lines=lines)
        if any(group.file for group in groups):
            flaw["files"] = [file for file, _line in places]
        yield flaw


def _frames_meant_at_once(group: Group) -> float:
    """Count the frames that may be shown together, which is more than one if they linger."""
    if not group.mark:
        return 1
    return read_linger(group)


def _max_arcs_on_screen(playback: Playback, pens: PenPlayback, pen_times: Floats) -> int:
    """Find the most arcs that are shown at once.

    Frames are counted exactly. Scrolling arcs are counted just before their own times, and a curve
    counts by its pieces. Pens are counted at `pen_times` alone.
    """
    instants = [np.zeros(1)]
    for group in playback.groups:
        if group.is_frame:
            instants.append(group.showings()[:, 0])
        else:
            instants.append(np.unique(group.times) - 1)
    times: Floats = np.unique(np.concatenate(instants))
    stride = ceil(len(times) / _MAX_SAMPLES)
    times = np.union1d(times[::stride], pen_times)

    totals = np.zeros(len(times))
    totals[np.searchsorted(times, pen_times)] = pens.counts(pen_times)
    for group in playback.groups:
        for first, stop in np.searchsorted(times, group.showings()):
            totals[first:stop] += group.arc_counts(times[first:stop])
    return int(totals.max())
