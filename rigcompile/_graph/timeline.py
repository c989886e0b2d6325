"""States that follow one another, with fades between them.

Sequences and state machines both play as a timeline. A fade starts from the running blend of all
the states before it, so an interruption never jumps.
"""

import threading
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import Literal

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, Ints
from rigcompile._errors import RigError
from rigcompile._graph import mixing
from rigcompile._graph.clock import Clock
from rigcompile._graph.inertialization import Inertialization
from rigcompile._graph.nodes import Node, Playing, Span, mean_rate
from rigcompile._maths.curves import SAME_INSTANT
from rigcompile._maths.easing import EASES
from rigcompile._rig.pose import Pose
from rigcompile._tempo import Tempo

# Seconds. This long before a switch gives what was on screen, even if the source's loop wraps at
# that very instant.
_JUST_BEFORE = 1e-7
_START = attrgetter("state.start")


@dataclass(frozen=True)
class Fade:
    """How a state takes over from those before it."""

    beats: float = 0.0  # 0 is a cut
    ease: str = "smooth"
    # The source plays on, or holds its last pose, or leaves an offset that dies away.
    mode: Literal["smooth", "frozen", "inertial"] = "smooth"
    sync: bool = False  # enter at the source's phase, and share one phase while both play


@dataclass(frozen=True)
class Switch:
    """A change of state, at a time in seconds."""

    time: float
    node: Node
    fade: Fade
    cause: str  # in words for the user


class State:
    """One visit to a node. Making one leaves the previous state as it was."""

    def __init__(self, switch: Switch, previous: "State | None", tempo: Tempo) -> None:
        self._tempo = tempo
        self.node = switch.node
        self.cause = switch.cause
        self.start = switch.time
        self.beat = float(tempo.beats(self.start))
        self.fade = switch.fade if previous else Fade()
        self.fade_end = self.start
        if self.fade.beats:
            self.fade_end = float(tempo.seconds(self.beat + self.fade.beats))

        self._sync_source: State | None = None  # the earlier state whose phase this one continues
        self._sync_leader: State | None = None  # the later state whose phase this one has joined
        entry_time = np.array([self.start])
        if previous and self.fade.sync and previous.node.cyclic and self.node.cyclic:
            self._sync_source = previous
            entry_phase = previous.phase(entry_time)
            later_breaks = self.node.breaks[self.node.breaks > self.start]
            self._clock = Clock(self._rate, np.append(later_breaks, [self.start, self.fade_end]))
        else:
            entry_phase = np.zeros(1)
            self._clock = self.node.clock
        self._phase_offset = entry_phase - self._clock(entry_time)
        self.playing = self.node.play(self.start, self.phase)

    def take_lead(self) -> None:
        """Make the source of a synced fade follow this state's phase, from this state's start."""
        if self._sync_source:
            self._sync_source._sync_leader = self

    def fade_weight(self, seconds: Floats) -> Floats:
        """Find how far the state has faded in at (F,) times, eased, from 0 to 1."""
        if not self.fade.beats:
            return np.ones(len(seconds))
        t = (self._tempo.beats(seconds) - self.beat) / self.fade.beats
        return EASES[self.fade.ease](t.clip(0, 1))

    def phase(self, seconds: Floats) -> Floats:
        """Count the state's cycles at (F,) times."""
        phase = self._phase_offset + self._clock(seconds)
        leader = self._sync_leader
        if leader:
            joined = seconds > leader.start
            if joined.any():
                phase[joined] = leader.phase(seconds[joined])
        return np.asarray(phase)

    def _rate(self, seconds: Floats) -> Floats:
        """Find the cycles a second. In a synced smooth fade, the two periods are blended."""
        rate = self.node.rate(seconds)
        if not self._sync_source or self.fade.mode != "smooth":
            return rate
        fading = seconds < self.fade_end
        if fading.any():
            weight = self.fade_weight(seconds[fading])
            source_rate = self._sync_source._rate(seconds[fading])
            rates = np.stack([source_rate, rate[fading]], axis=1)
            weights = np.stack([1 - weight, weight], axis=1)
            rate[fading] = mean_rate(rates, weights)
        return rate


@dataclass(eq=False)
class _TimelineEntry:
    """A state, and how it is blended with those before it."""

    state: State
    signs: Floats  # put its quaternions on the shortest arc from the pose that it takes over
    source: Pose | Inertialization | None = None  # what a frozen or an inertial fade starts from
    hidden_from: float = np.inf  # the time at which later states have replaced it completely

    def fade_in(self, pose: Pose, beneath: Pose, seconds: Floats) -> Pose:
        """Blend the state's pose with that of the earlier states, at (F,) times in its fade."""
        if isinstance(self.source, Inertialization):
            return self.source.apply(pose, seconds)
        source = beneath if self.source is None else self.source
        weights = self.state.fade_weight(seconds)[:, None]
        return mixing.crossfade(source, pose, weights, weights)


class Timeline(Playing):
    """A schedule of states, which is resolved only as far as it is asked for.

    Resolving a switch changes nothing before that switch's time. So no answer depends on what was
    asked earlier, and only resolving needs the lock: threads evaluate poses side by side. A switch
    that raises is not recorded at all, and raises again whenever its time is asked for.
    """

    def __init__(
        self, first: Switch, next_switch: Callable[[State], Switch | None], tempo: Tempo
    ) -> None:
        """Enter the first state, which also covers all earlier times.

        Args:
            first: Its fade is ignored.
            next_switch: Gives the switch that ends a state, or None. It is called for each state in
                order, by one thread at a time. If it raises, it must have changed nothing.
            tempo: Measures the fades.
        """
        self._next_switch = next_switch
        self._tempo = tempo
        self._lock = threading.Lock()
        state = State(first, None, tempo)
        self._entries = [_TimelineEntry(state, signs=np.array(1.0))]
        self._states = [state]  # scheduled, which is quick. It may be ahead of the entries.
        self._pending = next_switch(state)

    def pose(self, seconds: Floats) -> Pose:
        """Blend the states that play at (F,) times."""
        self._resolve_through(seconds.max())
        return self._blend(seconds)

    def root_delta(self, start: Floats, end: Floats) -> Floats:
        """Blend the states' (F, 3) root deltas, with their weights in each interval's middle."""
        self._resolve_through(max(start.max(), end.max()))
        middle = (start + end) / 2
        blended = np.zeros((len(start), 3))
        for entry, frames in self._active(middle):
            weights = entry.state.fade_weight(middle[frames])[:, None]
            deltas = entry.state.playing.root_delta(start[frames], end[frames])
            blended[frames] += weights * (deltas - blended[frames])
        return blended

    def spans(self, until: float) -> list[Span]:
        """List the states that are entered before this time, and resolve no others."""
        cutoff = until - SAME_INSTANT
        self._resolve_while(lambda time: time < cutoff)
        states = [entry.state for entry in self._entries if entry.state.start < cutoff]
        spans = []
        for index, state in enumerate(states):
            end = states[index + 1].start if index + 1 < len(states) else until
            span = Span(
                path=(state.node.name,),
                start=state.start,
                end=end,
                fade_end=state.fade_end,
                mode=state.fade.mode,
                cause=state.cause,
            )
            spans.append(span)
            spans += [inner.within(state.node.name) for inner in state.playing.spans(end)]
        return spans

    def _active(self, seconds: Floats) -> list[tuple[_TimelineEntry, Ints]]:
        """List the entries that play at some of these times, oldest first, with those frames."""
        # Both starts and ends rise. The slice is a copy, as another thread may be appending.
        first = bisect_left(self._entries, seconds.min(), key=attrgetter("hidden_from"))
        stop = bisect_right(self._entries, seconds.max() + 2 * SAME_INSTANT, key=_START)
        entries = self._entries[first : max(stop, first + 1)]
        intervals = [(entry.state.start, entry.hidden_from) for entry in entries]
        if first == 0:
            intervals[0] = (-np.inf, entries[0].hidden_from)
        order = np.argsort(seconds, kind="stable")
        starts, stops = np.searchsorted(seconds[order] + SAME_INSTANT, intervals).T
        active = np.flatnonzero(stops > starts)
        return [(entries[index], order[starts[index] : stops[index]]) for index in active]

    def _blend(self, seconds: Floats) -> Pose:
        """Evaluate the states that are resolved so far, each over those before it."""
        blended = None
        for entry, frames in self._active(seconds):
            state = entry.state
            times = seconds[frames]
            pose = mixing.signed(state.playing.pose(times), entry.signs)
            if blended is None:
                blended = pose[:1].repeated(len(seconds))
            fading = np.flatnonzero(times < state.fade_end - SAME_INSTANT)
            if state.fade.beats and len(fading):
                beneath = blended[frames[fading]]
                pose[fading] = entry.fade_in(pose[fading], beneath, times[fading])
            blended[frames] = pose
        assert blended is not None
        return blended

    def _resolve_through(self, latest: float) -> None:
        """Resolve every switch up to this time, and those at it."""
        self._resolve_while(lambda time: time <= latest + SAME_INSTANT)

    def _resolve_while(self, is_needed: Callable[[float], bool]) -> None:
        """Resolve switches in order, for as long as their times are needed."""
        with self._lock:
            # All are scheduled before any is posed, so that too many are refused at once. In each
            # step, all that can raise comes before any change to the timeline.
            while self._pending and is_needed(self._pending.time):
                way_out = "Look for states that swap endlessly."
                _limits.check(len(self._states), _limits.TRANSITIONS, "transitions", way_out)
                state = State(self._pending, self._states[-1], self._tempo)
                self._pending = self._next_switch(state)
                self._states.append(state)
            for state in self._states[len(self._entries) :]:
                if not is_needed(state.start):
                    break
                self._check_overlap(state)
                self._append(self._make_entry(state))

    def _check_overlap(self, state: State) -> None:
        """Refuse a state that would make too many fades at once."""
        max_fades = _limits.OVERLAPPING_FADES
        if len(self._entries) <= max_fades:
            return
        if self._entries[-max_fades - 1].hidden_from > state.start + SAME_INSTANT:
            beat = state.beat
            raise RigError(
                f"more than {max_fades} fades overlap at beat {beat:g}. "
                "Shorten them, or switch less often."
            )

    def _make_entry(self, state: State) -> _TimelineEntry:
        """Measure what a state's fade needs of the states before it."""
        # At the very start there is no "before".
        has_past = state.start > self._entries[0].state.start + SAME_INSTANT
        source_time = state.start
        if has_past and state.fade.mode != "smooth":
            source_time = state.start - _JUST_BEFORE
        source_pose = self._blend(np.array([source_time]))

        target_pose = state.playing.pose(np.array([state.start]))
        signs = mixing.signs_towards(target_pose, source_pose)
        if not state.fade.beats or state.fade.mode == "smooth":
            return _TimelineEntry(state, signs)
        if state.fade.mode == "frozen":
            return _TimelineEntry(state, signs, source_pose)
        inertialization = Inertialization.between(
            source_pose,
            source=self._blend if has_past else None,
            target=state.playing.pose,
            start=state.start,
            end=state.fade_end,
        )
        return _TimelineEntry(state, signs, inertialization)

    def _append(self, entry: _TimelineEntry) -> None:
        """Record a new state, and when it replaces the earlier ones."""
        state = entry.state
        state.take_lead()
        # Only a smooth fade needs the earlier states to play on.
        hidden_from = state.fade_end if state.fade.mode == "smooth" else state.start
        for earlier in reversed(self._entries):
            if earlier.hidden_from <= hidden_from:
                break
            earlier.hidden_from = hidden_from
        self._entries.append(entry)
