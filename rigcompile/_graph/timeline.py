"""States that follow one another, with fades between them. Sequences and state machines both play as one.

A fade starts from the running mixture of all before it, so an interruption never jumps. The schedule is
resolved only as far as it is asked for, and never depends on which times those are.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats
from rigcompile._errors import RigError
from rigcompile._graph import mixing
from rigcompile._graph.clock import Clock
from rigcompile._graph.inertialization import Inertialization
from rigcompile._graph.nodes import Node, Playing, Span, mean_rate
from rigcompile._maths.curves import SAME_INSTANT
from rigcompile._maths.easing import EASES
from rigcompile._rig.pose import Pose
from rigcompile._tempo import Tempo

_JUST_BEFORE = (
    1e-7  # seconds; what was on screen, even if the source's loop wraps at that very instant
)


@dataclass(frozen=True)
class Fade:
    beats: float = 0.0
    ease: str = "smooth"
    mode: Literal["smooth", "frozen", "inertial"] = "smooth"
    sync: bool = False  # enter at the source's phase, and share one phase while both play


@dataclass(frozen=True)
class Switch:
    time: float
    node: Node
    fade: Fade
    cause: str


class State:
    """One visit to a node."""

    def __init__(self, switch: Switch, previous: "State | None", tempo: Tempo) -> None:
        self.switch, self.node, self.start, self._tempo = switch, switch.node, switch.time, tempo
        self.beat = float(tempo.beats(self.start))
        self.fade = switch.fade if previous else Fade()
        self.fade_end = (
            float(tempo.seconds(self.beat + self.fade.beats)) if self.fade.beats else self.start
        )
        self._source = (
            previous
            if previous and self.fade.sync and previous.node.cyclic and self.node.cyclic
            else None
        )
        self._leader: State | None = None  # a later state whose phase this one has joined
        self._origin = np.zeros(1)
        self._clock = self.node.clock
        if self._source:
            self._origin = self._source.phase(np.array([self.start]))
            self._source._leader = self
            breaks = self.node.breaks[self.node.breaks > self.start]
            self._clock = Clock(self._rate, np.append(breaks, [self.start, self.fade_end]))
        self._origin = self._origin - self._clock(np.array([self.start]))
        self.playing = self.node.play(self.start, self.phase)

    def share(self, seconds: Floats) -> Floats:
        """How far the fade has come, eased."""
        if not self.fade.beats:
            return np.ones(len(seconds))
        return EASES[self.fade.ease](
            ((self._tempo.beats(seconds) - self.beat) / self.fade.beats).clip(0, 1)
        )

    def phase(self, seconds: Floats) -> Floats:
        phase = self._origin + self._clock(seconds)
        if self._leader and (joined := seconds > self._leader.start).any():
            phase[joined] = self._leader.phase(seconds[joined])
        return np.asarray(phase)

    def _rate(self, seconds: Floats) -> Floats:
        rate = self.node.rate(seconds)
        if (
            self._source
            and self.fade.mode == "smooth"
            and (fading := seconds < self.fade_end).any()
        ):
            share = self.share(seconds[fading])
            rates = np.stack([self._source._rate(seconds[fading]), rate[fading]], 1)
            rate[fading] = mean_rate(rates, np.stack([1 - share, share], 1))
        return rate


@dataclass
class _Entry:
    state: State
    signs: Floats | float = 1.0
    source: Pose | Inertialization | None = None  # what a frozen or an inertial fade starts from
    gone: float = np.inf  # when it stops being part of the mixture


class Timeline(Playing):
    def __init__(
        self, first: Switch, following: Callable[[State], Switch | None], tempo: Tempo
    ) -> None:
        self._following, self._tempo = following, tempo
        self._entries = [_Entry(State(first, None, tempo))]
        self._next = following(self._entries[0].state)

    def pose(self, seconds: Floats) -> Pose:
        self._resolve(seconds.max())
        return self._mixture(seconds)

    def stride(self, start: Floats, end: Floats) -> Floats:
        self._resolve(end.max())
        middle, total = (start + end) / 2, np.zeros((len(start), 3))
        for entry, rows in self._active(middle):
            share = entry.state.share(middle[rows])[:, None]
            total[rows] += share * (
                entry.state.playing.stride(start[rows], end[rows]) - total[rows]
            )
        return total

    def spans(self, until: float) -> list[Span]:
        self._resolve(until)
        states = [
            entry.state for entry in self._entries if entry.state.start < until - SAME_INSTANT
        ]
        spans = []
        for state, end in zip(
            states, [*(state.start for state in states[1:]), until], strict=False
        ):
            name = state.node.name
            spans.append(
                Span((name,), state.start, end, state.fade_end, state.fade.mode, state.switch.cause)
            )
            spans += [inner.within(name) for inner in state.playing.spans(end)]
        return spans

    def _active(self, seconds: Floats) -> list[tuple[_Entry, Floats]]:
        """The entries that play at some of these times, oldest first, with those times' indices."""
        order = np.argsort(seconds, kind="stable")
        bounds = [
            (entry.state.start if index else -np.inf, entry.gone)
            for index, entry in enumerate(self._entries)
        ]
        runs = np.searchsorted(seconds[order] + SAME_INSTANT, bounds)
        return [
            (self._entries[index], order[slice(*runs[index])])
            for index in np.flatnonzero(runs[:, 1] > runs[:, 0])
        ]

    def _mixture(self, seconds: Floats) -> Pose:
        result = None
        for entry, rows in self._active(seconds):
            state, times = entry.state, seconds[rows]
            pose = mixing.signed(state.playing.pose(times), np.asarray(entry.signs))
            result = result or pose[:1].repeated(len(seconds))
            if state.fade.beats and len(
                fading := np.flatnonzero(times < state.fade_end - SAME_INSTANT)
            ):
                if isinstance(entry.source, Inertialization):
                    pose[fading] = entry.source.apply(pose[fading], times[fading])
                else:
                    source = entry.source or result[rows[fading]]
                    pose[fading] = mixing.crossfade(
                        source, pose[fading], state.share(times[fading])[:, None]
                    )
            result[rows] = pose
        assert result is not None
        return result

    def _resolve(self, until: float) -> None:
        while self._next and self._next.time <= until + SAME_INSTANT:
            _limits.check(
                len(self._entries),
                _limits.TRANSITIONS,
                "transitions",
                "Look for states that swap endlessly.",
            )
            self._enter(self._next)
            self._next = self._following(self._entries[-1].state)

    def _enter(self, switch: Switch) -> None:
        most = _limits.OVERLAPPING_FADES
        if len(self._entries) > most and self._entries[-most - 1].gone > switch.time + SAME_INSTANT:
            raise RigError(
                f"more than {most} fades overlap at beat {self._tempo.beats(switch.time):g}. "
                "Shorten them, or switch less often."
            )
        # At the very start there is no "before".
        back = switch.time > self._entries[0].state.start + SAME_INSTANT
        frozen = switch.fade.mode != "smooth" and back
        seen = self._mixture(np.array([switch.time - _JUST_BEFORE * frozen]))
        entry = _Entry(state := State(switch, self._entries[-1].state, self._tempo))
        entry.signs = mixing.signs_towards(state.playing.pose(np.array([switch.time])), seen)
        if state.fade.beats and state.fade.mode == "frozen":
            entry.source = seen
        elif state.fade.beats and state.fade.mode == "inertial":
            entry.source = Inertialization.between(
                seen,
                self._mixture if back else None,
                state.playing.pose,
                state.start,
                state.fade_end,
            )
        hidden = state.fade_end if state.fade.mode == "smooth" else state.start
        for earlier in reversed(self._entries):
            if earlier.gone <= hidden:
                break
            earlier.gone = hidden
        self._entries.append(entry)
