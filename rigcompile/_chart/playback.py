"""What a player draws at a given millisecond, by the rules in docs/charts.md.

A note's *floor position* is how far its group will have scrolled by the note's time. Its depth is
that, less the group's floor position now. Times are in ms, and positions in stage units.
"""

from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Bools, Floats
from rigcompile._chart.mark import is_parked
from rigcompile._chart.notes import Notes, plays_as_pen, read_notes
from rigcompile._chart.reader import Chart, Group
from rigcompile._stage.space import FAR, depth_rate

_EARLIEST = -3000.0  # ms; players run in for a moment before time 0
_HIDEGROUP_VALUE = 3  # in scenecontrol(time,hidegroup,duration,hidden)


@dataclass(frozen=True, eq=False)
class VisibleNotes:
    """What is on the track at one instant, in stage space."""

    arcs: Floats  # (A, 2, 3)
    colours: Floats  # (A,)
    floor: Floats  # (N, 2, 3)
    sky: Floats  # (S, 3)


class GroupPlayback:
    """One timing group, which scrolls by its own timings.

    Attributes:
        times: (N, 2): when each piece of arc, and then each floor note, starts and ends.
        is_frame: Whether it is a frame of an animation: a group of traces that stands still in
            view, and is gone before its arcs are played.
    """

    def __init__(self, group: Group, notes: Notes, speed_per_bpm: float) -> None:
        """Work out the scrolling. `speed_per_bpm` is in stage units a millisecond, at 1 bpm."""
        self.group = group
        self.notes = notes
        self.times = np.concatenate([notes.arcs[..., 0], notes.floor[..., 0]])

        self._timing_times, bpms, _beats = np.array(group.timings).T
        self._timing_speeds = bpms * speed_per_bpm
        scrolled = np.cumsum(np.diff(self._timing_times) * bpms[:-1])
        self._timing_positions = np.concatenate([[0], scrolled]) * speed_per_bpm
        self._note_positions = self._floor_position(self.times)
        self._hide_times, self._is_hidden = _hidegroup_events(group)

        self.is_frame = False
        if group.only_traces and "noinput" in group.flags.lower():
            stops_early = (bpms == 0) & (self._timing_times < self.times.min())
            self.is_frame = bool(self.in_range(self._timing_times[stops_early]).any())

    def in_range(self, times: Floats) -> Bools:
        """Tell at which of (F,) times the group is shown, with its notes reaching the track."""
        last_event = np.searchsorted(self._hide_times, times, side="right") - 1
        hidden = self._is_hidden[last_event]
        now = self._floor_position(times)
        has_arrived = self._note_positions.min() - now <= FAR
        has_not_passed = self._note_positions.max() >= now
        has_not_ended = times < self.times.max()
        shown: Bools = has_arrived & has_not_passed & has_not_ended & ~hidden
        return shown

    def showings(self) -> Floats:
        """Find (S, 2) whole milliseconds from which, and until which, the group is in range."""
        # That can change only at an event, or where the scrolling crosses an end of the range.
        range_ends = np.array([[self._note_positions.min() - FAR], [self._note_positions.max()]])
        # A timing that stands still crosses nothing: an infinite speed gives back its own time.
        speeds = np.where(self._timing_speeds == 0, np.inf, self._timing_speeds)
        crossings = self._timing_times + (range_ends - self._timing_positions) / speeds
        last_time = self.times.max()
        events = np.concatenate(
            [crossings.ravel(), self._timing_times, self._hide_times[1:], [_EARLIEST, last_time]]
        )

        # Try the whole millisecond on either side of each.
        candidates = np.floor(events)[:, None] + (0, 1)
        latest = max(last_time + 1, _EARLIEST)
        times = np.unique(candidates.clip(_EARLIEST, latest))
        toggles = np.diff(self.in_range(times), prepend=False)
        spans: Floats = times[toggles].reshape(-1, 2)
        return spans

    def arc_counts(self, times: Floats) -> Floats:
        """Count the pieces of arc that lie within the track's depth at each of (F,) times."""
        arc_positions = self._note_positions[: len(self.notes.arcs)]
        near_ends = np.sort(arc_positions.min(1))
        far_ends = np.sort(arc_positions.max(1))
        now = self._floor_position(times)
        arrived = np.searchsorted(near_ends, now + FAR, side="right")
        passed = np.searchsorted(far_ends, now)
        return np.asarray(arrived - passed)

    def at(self, time: float) -> VisibleNotes:
        """Place the notes that are on the track at a time when the group is in range."""
        now = self._floor_position(np.array(time))
        arcs, visible_arcs = self._place(self.notes.arcs, time, now)
        floor, _ = self._place(self.notes.floor, time, now)
        # An arctap is placed as a piece of no length.
        sky, _ = self._place(self.notes.sky[:, None].repeat(2, 1), time, now)
        return VisibleNotes(arcs, self.notes.colours[visible_arcs], floor, sky[:, 0])

    def _place(self, pieces: Floats, time: float, now: Floats) -> tuple[Floats, Bools]:
        """Put straight pieces on the track.

        Args:
            pieces: (N, 2, 3) ends, as in `Notes`.
            time: The present time.
            now: The group's floor position then.

        Returns:
            The (V, 2, 3) ends of the visible pieces in stage space, and (N,) which those are.
        """
        end_times = pieces[..., 0]
        depths = self._floor_position(end_times) - now
        visible = (end_times.max(1) > time) & (depths.min(1) <= FAR) & (depths.max(1) >= 0)
        depths = depths[visible]
        ends_stage = np.concatenate([pieces[visible, :, 1:], -depths[..., None]], -1)

        # Cut what lies past the far end of the track, or in front of the judgement line, by
        # sliding each end along its piece. A piece at one depth has nothing to cut.
        depth_spans = np.diff(depths, axis=1)
        depth_spans = np.where(depth_spans == 0, np.inf, depth_spans)
        slides = (depths.clip(0, FAR) - depths) / depth_spans
        directions = np.diff(ends_stage, axis=1)
        return ends_stage + slides[..., None] * directions, visible

    def _floor_position(self, times: Floats) -> Floats:
        """Find how far the group has scrolled. The first timing holds before its own time too."""
        timing = np.searchsorted(self._timing_times, times, side="right") - 1
        timing = np.maximum(timing, 0)
        elapsed = times - self._timing_times[timing]
        return np.asarray(self._timing_positions[timing] + elapsed * self._timing_speeds[timing])


class Playback:
    """ArcCreate's view of a chart. `groups` has those with timings and notes, except pens."""

    def __init__(self, chart: Chart, base_bpm: float, note_speed: float) -> None:
        speed_per_bpm = depth_rate(note_speed) / base_bpm / 1000
        self.groups: list[GroupPlayback] = []
        for group in chart.all_groups:
            if not group.timings or plays_as_pen(group):
                continue
            notes = read_notes(group)
            if len(notes.arcs) or len(notes.floor):
                self.groups.append(GroupPlayback(group, notes, speed_per_bpm))

    def visible_notes(self, times: Floats) -> list[VisibleNotes]:
        """Find what is on the track at each of (F,) times."""
        # Players count whole milliseconds. Between two, a frame is in mid-jump.
        times = np.floor(times)
        parts_by_time: list[list[VisibleNotes]] = [[] for _ in times]
        for group in self.groups:
            for index in np.flatnonzero(group.in_range(times)):
                parts_by_time[index].append(group.at(times[index]))
        return [_join(parts) for parts in parts_by_time]

    def stills(self) -> Floats:
        """List every showing of a frame of an animation, in order of time.

        Returns:
            (S, 3): from when, until when, and the frame's index in `groups`.
        """
        tables = [np.zeros((0, 3))]
        for index, group in enumerate(self.groups):
            if group.is_frame:
                tables.append(np.insert(group.showings(), 2, index, axis=1))
        table = np.concatenate(tables)
        return table[np.argsort(table[:, 0], kind="stable")]

    def span(self) -> tuple[float, float]:
        """Find when there is something to see: the animations if there are any, or the notes."""
        if not self.groups:
            return 0.0, 0.0
        times = self.stills()[:, :2]
        if not len(times):
            times = np.concatenate([group.times for group in self.groups])
        return float(times.min()), float(times.max())


def _hidegroup_events(group: Group) -> tuple[Floats, Bools]:
    """Find when a group is hidden or shown, and which. The first event shows it, at time -inf."""
    events = [(-np.inf, 0.0)]
    for statement in group.of("scenecontrol"):
        event = (statement.number(0), statement.number(_HIDEGROUP_VALUE))
        if statement.is_hidegroup and np.isfinite(event).all():
            events.append(event)
    if is_parked(group):
        # Its arcs arrive after the song is over, so their passing is no part of the animation.
        events.append((group.timings[-2].time, 1.0))
    events.sort(key=lambda event: event[0])
    times, values = np.array(events).T
    return times, values > 0


def _join(parts: list[VisibleNotes]) -> VisibleNotes:
    """Put the notes of any number of groups together."""
    nothing = VisibleNotes(np.zeros((0, 2, 3)), np.zeros(0), np.zeros((0, 2, 3)), np.zeros((0, 3)))
    parts = [nothing, *parts]
    return VisibleNotes(
        arcs=np.concatenate([part.arcs for part in parts]),
        colours=np.concatenate([part.colours for part in parts]),
        floor=np.concatenate([part.floor for part in parts]),
        sky=np.concatenate([part.sky for part in parts]),
    )
