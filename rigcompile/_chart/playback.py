"""What a player draws at a given millisecond, by the rules in docs/charts.md."""

from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Bools, Floats
from rigcompile._chart.notes import Notes, read_notes
from rigcompile._chart.reader import Chart, Group
from rigcompile._stage.space import FAR, depth_rate

_EARLIEST = -3000.0  # ms; players run in for a moment before time 0


@dataclass(frozen=True, eq=False)
class VisibleNotes:
    """What is on the track, in stage space."""

    arcs: Floats  # (A, 2, 3)
    colours: Floats  # (A,)
    floor: Floats  # (N, 2, 3)
    sky: Floats  # (S, 3)


class Playback:
    """ArcCreate's view of a chart."""

    def __init__(self, chart: Chart, base_bpm: float, note_speed: float) -> None:
        rate = depth_rate(note_speed) / base_bpm / 1000
        notes = ((group, read_notes(group)) for group in chart.groups if group.timings)
        self.groups = [
            GroupPlayback(group, each, rate)
            for group, each in notes
            if len(each.arcs) + len(each.floor)
        ]

    def visible_notes(self, times: Floats) -> list[VisibleNotes]:
        times = np.floor(
            times
        )  # Players count whole milliseconds. Between two, a frame is in mid-jump.
        nothing = (np.zeros((0, 2, 3)), np.zeros(0), np.zeros((0, 2, 3)), np.zeros((0, 3)))
        seen: list[list[tuple[Floats, ...]]] = [[nothing] for _ in times]
        for reel in self.groups:
            for index in np.flatnonzero(reel.in_range(times)):
                seen[index].append(reel.at(times[index]))
        return [VisibleNotes(*map(np.concatenate, zip(*pieces, strict=True))) for pieces in seen]

    def stills(self) -> Floats:
        """(S, 3) rows of from, until and reel: every showing of a frame of an animation."""
        rows = [
            np.insert(reel.showings(), 2, index, axis=1)
            for index, reel in enumerate(self.groups)
            if reel.is_frame
        ]
        table = np.concatenate([np.zeros((0, 3)), *rows])
        return table[np.argsort(table[:, 0], kind="stable")]

    def span(self) -> tuple[float, float]:
        """When there is something to see: the frame animations if there are any, or else the notes."""
        spans = self.stills()[:, :2]
        if not len(spans):
            spans = np.concatenate([np.zeros((0, 2)), *(reel.times for reel in self.groups)])
        return (float(spans.min()), float(spans.max())) if len(spans) else (0.0, 0.0)


class GroupPlayback:
    """One timing group, which scrolls by its own timings."""

    def __init__(self, group: Group, notes: Notes, rate: float) -> None:
        self.group, self.notes = group, notes
        self._changes, bpms, _ = np.array(group.timings).T
        self._speeds = bpms * rate
        self._travelled = (
            np.concatenate([[0], np.cumsum(np.diff(self._changes) * bpms[:-1])]) * rate
        )
        hides = [
            (each.number(0), each.number(3))
            for each in group.of("scenecontrol")
            if each.word(1) == "hidegroup"
        ]
        hides = [event for event in hides if np.isfinite(event).all()]
        self._hides = np.array([(-np.inf, 0), *sorted(hides, key=lambda event: event[0])])
        self.times = np.concatenate([notes.arcs[..., 0], notes.floor[..., 0]])
        self._positions = self._position(self.times)
        # A frame is a group of traces that stands still in view, and is gone before its arcs are played.
        standing = self._changes[(bpms == 0) & (self._changes < self.times.min())]
        self.is_frame = (
            group.only_traces and "noinput" in group.flags and bool(self.in_range(standing).any())
        )

    def _position(self, times: Floats) -> Floats:
        """How far the group has scrolled, in stage units."""
        step = np.maximum(np.searchsorted(self._changes, times, side="right") - 1, 0)
        return np.asarray(
            self._travelled[step] + (times - self._changes[step]) * self._speeds[step]
        )

    def in_range(self, times: Floats) -> Bools:
        hidden = self._hides[np.searchsorted(self._hides[:, 0], times, side="right") - 1, 1] > 0
        now = self._position(times)
        near = (self._positions.min() - now <= FAR) & (self._positions.max() >= now)
        return np.asarray(near & ~hidden & (times < self.times.max()))

    def showings(self, until: float = np.inf) -> Floats:
        """(S, 2): the whole milliseconds from which, and until which, any of it is in range."""
        # That can change only at an event, or where the scrolling crosses one of the two ends of the range.
        ends = np.array([[self._positions.min() - FAR], [self._positions.max()]])
        crossings = self._changes + (ends - self._travelled) / np.where(
            self._speeds == 0, np.inf, self._speeds
        )
        events = np.concatenate(
            [crossings.ravel(), self._changes, self._hides[1:, 0], [_EARLIEST, self.times.max()]]
        )
        times = np.unique(
            (np.floor(events)[:, None] + (0, 1)).clip(
                _EARLIEST, max(self.times.max() + 1, _EARLIEST)
            )
        )
        spans = times[np.diff(self.in_range(times), prepend=False)].reshape(-1, 2)
        return np.asarray(spans[spans[:, 0] < until])

    def arc_counts(self, times: Floats) -> Floats:
        """How many pieces of arc lie within the track's depth at each time."""
        positions, now = self._positions[: len(self.notes.arcs)], self._position(times)
        reached = np.searchsorted(np.sort(positions.min(1)), now + FAR, side="right")
        return np.asarray(reached - np.searchsorted(np.sort(positions.max(1)), now))

    def at(self, time: float) -> tuple[Floats, ...]:
        """The fields of a `VisibleNotes`."""
        notes, now = self.notes, self._position(np.array(time))

        def placed(pieces: Floats) -> tuple[Floats, Bools]:
            depths = self._position(pieces[..., 0]) - now
            kept = (pieces[..., 0].max(1) > time) & (depths.min(1) <= FAR) & (depths.max(1) >= 0)
            depths, points = (
                depths[kept],
                np.concatenate([pieces[kept, :, 1:], -depths[kept, :, None]], -1),
            )
            # Cut what lies past the far end of the track, or in front of the judgement line.
            rise = np.diff(depths, axis=1)
            slide = (depths.clip(0, FAR) - depths) / np.where(rise == 0, np.inf, rise)
            return points + slide[..., None] * np.diff(points, axis=1), kept

        arcs, kept = placed(notes.arcs)
        return (
            arcs,
            notes.colours[kept],
            placed(notes.floor)[0],
            placed(notes.sky[:, None].repeat(2, 1))[0][:, 0],
        )
