"""Sequences and state machines: the two ways to decide which state comes next, and when."""

from dataclasses import dataclass
from math import ceil, floor

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._errors import RigError
from rigcompile._graph.clock import time_of
from rigcompile._graph.conditions import Condition
from rigcompile._graph.nodes import Node, Phase, Playing
from rigcompile._graph.timeline import Fade, State, Switch, Timeline
from rigcompile._maths.curves import SAME_INSTANT
from rigcompile._tempo import Tempo


class _Scheduled(Node):
    """A node whose states keep their own clocks."""

    cyclic = False
    has_states = True
    breaks = np.zeros(0)

    def rate(self, seconds: Floats) -> Floats:
        return np.ones(len(seconds))


@dataclass(eq=False)
class Sequence(_Scheduled):
    name: str
    switches: list[Switch]
    tempo: Tempo

    def play(self, since: float, phase: Phase) -> Playing:
        rest = iter(self.switches[1:])
        return Timeline(self.switches[0], lambda _: next(rest, None), self.tempo)


@dataclass(frozen=True)
class Transition:
    sources: tuple[Node, ...] | None  # None: any state but the target
    target: Node
    fade: Fade
    when: Condition | None
    exit: float | None  # cycles that the source must have played
    after: float | None  # beats that the source must have played
    snap: float | None  # It waits for a multiple of this many beats.

    @property
    def cause(self) -> str:
        parts = {"exit": self.exit, "after": self.after, "snap": self.snap}
        numbers = [f"{name} {value:g}" for name, value in parts.items() if value is not None]
        return (
            ", ".join([f"when {self.when.text}", *numbers] if self.when else numbers) or "at once"
        )


@dataclass(eq=False)
class Machine(_Scheduled):
    name: str
    start: Node
    transitions: list[Transition]
    tempo: Tempo
    place: str  # where the scene defines it, for errors that show only when it runs

    def play(self, since: float, phase: Phase) -> Playing:
        return Timeline(
            Switch(since, self.start, Fade(), "start"), _Run(self).following, self.tempo
        )


class _Run:
    """One run of a machine. It remembers what has happened at the current instant."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._spent: set[str] = set()  # triggers
        self._visited: list[Node] = []
        self._fresh = True  # whether the state is the machine's first

    def following(self, state: State) -> Switch | None:
        """The earliest transition wins. The order of the list only breaks ties."""
        best, beat = None, np.inf
        for transition in self._machine.transitions:
            leaves = (
                state.node is not transition.target
                if transition.sources is None
                else state.node in transition.sources
            )
            if leaves and (due := self._due(transition, state)) < beat - SAME_INSTANT:
                best, beat = transition, due
        if best is None:
            return None
        fired = best.when.fired(beat) if best.when else set()
        if beat > state.beat + SAME_INSTANT:
            self._spent, self._visited = set(), []
        elif fired - self._spent:
            self._visited = []
        else:
            self._visited.append(state.node)
        if best.target in self._visited:
            names = " -> ".join(
                node.name
                for node in [*self._visited[self._visited.index(best.target) :], best.target]
            )
            raise RigError(
                f"{self._machine.place}: at beat {beat:g} the states {names} follow each other in no time, for "
                "ever. Give one of those transitions an `exit`, an `after` or a narrower `when`."
            )
        self._spent |= fired
        self._fresh = False
        return Switch(
            max(float(self._machine.tempo.seconds(beat)), state.start),
            best.target,
            best.fade,
            best.cause,
        )

    def _due(self, transition: Transition, state: State) -> float:
        """The beat at which a transition would leave this state."""
        beat = state.beat + (transition.after or 0)
        if transition.exit:
            time = time_of(
                state.phase, state.phase(np.array([state.start]))[0] + transition.exit, state.start
            )
            beat = max(beat, round(float(self._machine.tempo.beats(time)), 10))
        if (when := transition.when) and when.triggers:
            # A trigger that comes early is not lost: it waits for the exit.
            beat = max(beat, when.first(state.beat, bool(when.fired(state.beat) - self._spent)))
        elif when and beat < np.inf:
            beat = when.first(beat, self._fresh or beat > state.beat)
        if (snap := transition.snap) and beat < np.inf:
            # With nothing else to wait for, the beat that the state was entered on is not "the next".
            idle = not when and beat == state.beat
            beat = snap * (
                floor(beat / snap + SAME_INSTANT) + 1 if idle else ceil(beat / snap - SAME_INSTANT)
            )
        return beat
