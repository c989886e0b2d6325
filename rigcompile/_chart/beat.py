"""Finding a chart's beat. Times are chart milliseconds, so `AudioOffset` has no part in it.

A timing may be the music's tempo or a scroll effect, so it counts only where the notes bear it out.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import floor, inf

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._chart.grids import (
    BEATS_A_BAR,
    Grid,
    grid_at_tempo,
    grid_of_notes,
    off_whole,
    same_pulse,
)
from rigcompile._chart.notes import hit_times
from rigcompile._chart.reader import Chart, Timing
from rigcompile._tempo import Tempo

_MUSICAL_BPM = (30, 500)
_MUSICAL_BAR = (2, 16)  # beats; others only draw bar lines for show
_MIN_NOTES = 4  # that can bear a timing out
_MIN_NOTES_ALONE = 12  # that can show a beat which no timing has
_BETTER = 0.1  # strength by which a timing must beat the grid before it
_FAR_BETTER = 0.2  # and by which the notes' own grid must beat the timings
_TEMPOS_TRIED = 8
_DRIFT = 25  # ms that rounded timings add up to, and that no eye sees
_ROUNDING = 2  # ms


@dataclass(frozen=True, eq=False)
class ChartBeat:
    """Where a chart's beats are."""

    grids: tuple[Grid, ...]  # each holds from its time; the first also covers all before
    notes: Floats  # (N,) rising: the times that are played

    @cached_property
    def first_downbeat(self) -> float:
        """The bar line at or before the first note, or after it if that is only a pickup."""
        grid = self.grids[0]
        on_lines = self.notes[grid.weights(self.notes) > 0]
        bars = float(grid.beats(on_lines[0] + _DRIFT)) / grid.bar
        whole_bars = floor(bars) if bars >= 0 else -floor(-bars + 2 * _DRIFT / grid.period)
        return round(grid.time + whole_bars * grid.bar * grid.period)

    def grid_at(self, time: float) -> Grid:
        """Find the grid that holds at a time."""
        return next((grid for grid in reversed(self.grids) if grid.time <= time), self.grids[0])

    def tempo_from(self, start: float) -> tuple[tuple[float, float], ...]:
        """List the (beat, bpm) changes that follow the chart, for a beat 0 at this time.

        Where a bar has a part of a beat, its last beats are stretched, so that the next bar starts
        on a whole one.
        """
        time = self.first_downbeat
        beat = 0
        bpm = self.grids[0].bpm
        changes = [(0.0, bpm)]
        for grid in self.grids[1:]:
            period = 60_000 / bpm
            elapsed = (grid.time - time) / period
            whole = round(elapsed)
            miss = abs(elapsed - whole) * period
            if whole < 1 or (grid.bpm == bpm and miss <= _DRIFT):
                continue
            if miss > _ROUNDING:
                stretched = min(whole, BEATS_A_BAR)
                stretched_bpm = bpm * stretched / (stretched + elapsed - whole)
                changes.append((beat + whole - stretched, stretched_bpm))
                time = grid.time
            else:
                time += whole * period
            beat += whole
            bpm = grid.bpm
            changes.append((beat, bpm))

        by_beat = dict(changes)
        if len(by_beat) == 1:
            return ((0, bpm),)
        shift = float(Tempo(list(by_beat.items())).beats((start - self.first_downbeat) / 1000))
        return tuple((beat - shift, bpm) for beat, bpm in by_beat.items())


def find_chart_beat(chart: Chart) -> ChartBeat | None:
    """Find a chart's beat, or None if it has too few notes, or they keep to no grid."""
    played = [group for group in chart.all_groups if "noinput" not in group.flags.lower()]
    times = sorted(time for group in played if not group.mark for time in hit_times(group))
    timings = next((group.timings for group in chart.all_groups if group.timings), [])
    return beat_of_notes(tuple(times), tuple(timings))


@lru_cache(maxsize=2)  # The studio reads the chart again for every draft.
def beat_of_notes(note_times: tuple[float, ...], timings: tuple[Timing, ...]) -> ChartBeat | None:
    """Find the beat of some rising notes, with a chart's timings as hints."""
    times = np.array(note_times)
    notes = np.unique(times)
    if not len(notes):
        return None
    grids = _borne_out(notes, timings)
    if len(notes) >= _MIN_NOTES_ALONE:
        grids = _shifted_to_notes(grids, times) if grids else _without_timings(times, timings)
    return ChartBeat(tuple(grids), notes) if grids else None


def _shifted_to_notes(grids: list[Grid], times: Floats) -> list[Grid]:
    """Prefer the notes' own phase where the timings only catch them on their finer lines."""
    notes = np.unique(times)
    own = grid_at_tempo(times, grids[0].bpm)
    return [own] if own.strength(notes) > _strength(grids, notes) + _FAR_BETTER else grids


def _without_timings(times: Floats, timings: tuple[Timing, ...]) -> list[Grid]:
    """Find one grid for all the notes: at a tempo that the chart states, or else at any."""
    stated = Counter(timing.bpm for timing in timings if _is_musical(timing))
    grids = [grid_at_tempo(times, bpm) for bpm, _ in stated.most_common(_TEMPOS_TRIED)]
    own = grid_of_notes(times)
    good_enough = own.strength(times) - _FAR_BETTER
    fitting = [grid for grid in [*grids, own] if grid.holds(times)]
    return [grid for grid in fitting if grid.strength(times) >= good_enough][:1]


def _is_musical(timing: Timing) -> bool:
    return _MUSICAL_BPM[0] <= timing.bpm <= _MUSICAL_BPM[1]


def _borne_out(notes: Floats, timings: tuple[Timing, ...]) -> list[Grid]:
    """Pick the timings that set the beat of the notes under them."""
    ends = [*(timing.time for timing in timings[1:]), inf]
    sections = []
    for timing, end in zip(timings, ends, strict=False):
        first, stop = np.searchsorted(notes, [timing.time - _ROUNDING, end - _ROUNDING])
        if _is_musical(timing) and stop - first >= min(_MIN_NOTES, len(notes)):
            sections.append((timing, notes[first:stop]))

    note_counts: Counter[float] = Counter()
    for timing, under in sections:
        note_counts[timing.bpm] += len(under)

    grids: list[Grid] = []
    for timing, under in sections:
        # Half or double the speed is the same beat. At first, the tempo with most notes names it.
        known = [grids[-1].bpm] if grids else [bpm for bpm, _ in note_counts.most_common()]
        bpm = next((bpm for bpm in known if same_pulse(bpm, timing.bpm)), timing.bpm)
        is_bar = _MUSICAL_BAR[0] <= timing.beats <= _MUSICAL_BAR[1]
        grid = Grid(timing.time, bpm, (timing.beats if is_bar else BEATS_A_BAR) * bpm / timing.bpm)
        if grid.holds(under) and (not grids or _takes_over(grid, grids[-1], under)):
            grids.append(grid)
    return grids


def _takes_over(grid: Grid, before: Grid, notes: Floats) -> bool:
    """Tell a timing that moves the beat from one that only changes how its notes scroll."""
    if not before.holds(notes) or grid.strength(notes) > before.strength(notes) + _BETTER:
        return True
    if grid.bpm != before.bpm:
        return False
    beats = before.beats(grid.time)
    miss = min(off_whole(beats), off_whole(beats / before.bar) * before.bar)
    return bool(miss * before.period <= _DRIFT)


def _strength(grids: list[Grid], notes: Floats) -> float:
    """Tell how much all the notes speak for the grids that they lie under."""
    parts = np.split(notes, np.searchsorted(notes, [grid.time - _ROUNDING for grid in grids[1:]]))
    weights = [grid.weights(part) for grid, part in zip(grids, parts, strict=True)]
    return float(np.concatenate(weights).mean())
