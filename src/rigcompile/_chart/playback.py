"""What a player draws at a given millisecond, by the rules in docs/charts.md."""

import numpy as np

from rigcompile._arrays import Bools, Floats
from rigcompile._chart.reader import Chart, Group
from rigcompile._stage.space import CHART_ORIGIN, CHART_UNIT, FAR, depth_rate


class Playback:
    """ArcCreate's view of a chart's straight traces."""

    def __init__(self, chart: Chart, base_bpm: float, note_speed: float) -> None:
        rate = depth_rate(note_speed) / base_bpm / 1000
        self._groups = [_Lane(group, rate) for group in chart.groups if group.traces and group.timings]

    def segments(self, times: Floats) -> list[Floats]:
        """For each time, the (n, 2, 3) segments on the track, in stage space."""
        drawn: list[list[Floats]] = [[np.zeros((0, 2, 3))] for _ in times]
        for group in self._groups:
            for index in np.flatnonzero(group.in_range(times)):
                drawn[index].append(group.segments(times[index]))
        return [np.concatenate(pieces) for pieces in drawn]

    def stills(self) -> Floats:
        """(S, 3) rows of from, until and group: every stretch in which a group stands still in view."""
        rows = [np.insert(group.stills(), 2, index, axis=1) for index, group in enumerate(self._groups)]
        table = np.concatenate([np.zeros((0, 3)), *rows])
        return table[np.argsort(table[:, 0], kind="stable")]

    def span(self) -> tuple[float, float]:
        """When there is something to see: the frame animations if there are any, or else the traces."""
        spans = self.stills()[:, :2]
        if not len(spans):
            spans = np.concatenate([np.zeros((0, 2)), *(group.times for group in self._groups)])
        return (float(spans.min()), float(spans.max())) if len(spans) else (0.0, 0.0)


class _Lane:
    """One timing group, which scrolls by its own timings."""

    def __init__(self, group: Group, rate: float) -> None:
        self._changes, bpms, _ = np.array(sorted(group.timings, key=lambda timing: timing[0])).T
        self._bpms, self._rate = bpms, rate
        self._travelled = np.concatenate([[0], np.cumsum(np.diff(self._changes) * bpms[:-1])])
        self._hides = np.array([(-np.inf, 0), *sorted(group.hides, key=lambda event: event[0])])
        traces = np.array(group.traces).reshape(-1, 2, 3)
        self.times, self._xy = traces[..., 0], CHART_ORIGIN + traces[..., 1:] * CHART_UNIT
        self._positions = self._position(self.times)

    def _position(self, times: Floats) -> Floats:
        """How far the group has scrolled, in stage units."""
        step = np.maximum(np.searchsorted(self._changes, times, side="right") - 1, 0)
        return np.asarray((self._travelled[step] + (times - self._changes[step]) * self._bpms[step]) * self._rate)

    def in_range(self, times: Floats) -> Bools:
        hidden = self._hides[np.searchsorted(self._hides[:, 0], times, side="right") - 1, 1] > 0
        now = self._position(times)
        near = (self._positions.min() - now <= FAR) & (self._positions.max() >= now)
        return np.asarray(near & ~hidden & (times < self.times.max()))

    def segments(self, time: float) -> Floats:
        depths = self._positions - self._position(np.array(time))
        kept = (self.times.max(1) > time) & (depths.min(1) <= FAR) & (depths.max(1) >= 0)
        depths, points = depths[kept], np.concatenate([self._xy[kept], -depths[kept, :, None]], -1)
        # Cut what lies past the far end of the track, or in front of the judgement line.
        rise = np.diff(depths, axis=1)
        slide = (depths.clip(0, FAR) - depths) / np.where(rise == 0, np.inf, rise)
        return np.asarray(points + slide[..., None] * np.diff(points, axis=1))

    def stills(self) -> Floats:
        spans = np.stack([self._changes[:-1], self._changes[1:]], 1)[self._bpms[:-1] == 0]
        spans = spans[self.in_range(spans[:, 0])]
        spans[:, 1] += self.in_range(spans[:, 1])  # In its first millisecond, a jump has yet to move anything.
        return np.asarray(spans)
