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

_EXIT_DECIMALS = 10  # of an exit's beat; the rest is rounding in the search for it


class _NodeWithStates(Node):
    """A node whose states keep their own clocks, so that it has no phase to share."""

    has_states = True

    @property
    def breaks(self) -> Floats:
        return np.zeros(0)

    @property
    def cyclic(self) -> bool:
        return False

    def rate(self, seconds: Floats) -> Floats:
        return np.ones(len(seconds))


@dataclass(frozen=True, eq=False)
class Sequence(_NodeWithStates):
    """States that are entered at fixed times of the song."""

    name: str
    switches: list[Switch]  # in order of time
    tempo: Tempo

    def play(self, since: float, phase: Phase) -> Playing:
        """Play the switches at their own times, whenever the sequence is entered."""
        remaining = iter(self.switches[1:])
        return Timeline(self.switches[0], lambda _: next(remaining, None), self.tempo)


@dataclass(frozen=True, kw_only=True)
class Transition:
    """A rule by which a state machine leaves some states for another."""

    sources: tuple[Node, ...] | None  # None: any state but the target
    target: Node
    fade: Fade
    when: Condition | None
    exit: float | None  # the exit time: cycles that the source must have played
    after: float | None  # beats that the source must have played
    snap: float | None  # It waits for a multiple of this many beats.

    @property
    def cause(self) -> str:
        """What it waits for, in words for the user."""
        parts = []
        if self.when:
            parts.append(f"when {self.when.text}")
        waits = {"exit": self.exit, "after": self.after, "snap": self.snap}
        for name, value in waits.items():
            if value is not None:
                parts.append(f"{name} {value:g}")
        return ", ".join(parts) or "at once"

    def leaves(self, node: Node) -> bool:
        """Tell whether it can be taken from a state that plays this node."""
        if self.sources is None:
            return node is not self.target
        return node in self.sources


@dataclass(frozen=True, eq=False, kw_only=True)
class Machine(_NodeWithStates):
    """A state machine, whose states are nodes."""

    name: str
    start: Node
    transitions: list[Transition]
    tempo: Tempo
    location: str  # where the scene defines it, for errors that show only when it runs

    def play(self, since: float, phase: Phase) -> Playing:
        """Start the machine afresh at this time."""
        first = Switch(since, self.start, Fade(), "start")
        return Timeline(first, _MachineRun(self).next_switch, self.tempo)


class _MachineRun:
    """One run of a machine. It remembers what has happened at the current instant."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._consumed_triggers: set[str] = set()
        self._visited: list[Node] = []  # left since time last passed or a trigger was consumed
        self._in_first_state = True

    def next_switch(self, state: State) -> Switch | None:
        """Take the transition that leaves the newest state, if one ever does.

        If this raises, the run is unchanged, so that asking again raises the same error.
        """
        transition, beat = self._earliest_transition(state)
        if transition is None:
            return None

        fired = transition.when.fired(beat) if transition.when else set()
        consumed = self._consumed_triggers
        visited: list[Node] = []
        if beat > state.beat + SAME_INSTANT:
            consumed = set()
        elif fired <= consumed:
            # No time has passed and no trigger is used up, so this may go on for ever.
            visited = [*self._visited, state.node]
            self._refuse_loop(visited, transition.target, beat)

        self._consumed_triggers = consumed | fired
        self._visited = visited
        self._in_first_state = False
        # The round trip through beats must not put the switch before the state's own start.
        time = max(float(self._machine.tempo.seconds(beat)), state.start)
        return Switch(time, transition.target, transition.fade, transition.cause)

    def _refuse_loop(self, visited: list[Node], target: Node, beat: float) -> None:
        """Raise if the target is among the states that were left at this same instant."""
        if target not in visited:
            return
        loop = [*visited[visited.index(target) :], target]
        names = " -> ".join(node.name for node in loop)
        raise RigError(
            f"{self._machine.location}: at beat {beat:g} the states {names} follow each other in "
            "no time, for ever. Give one of those transitions an `exit`, an `after` or a narrower "
            "`when`."
        )

    def _earliest_transition(self, state: State) -> tuple[Transition | None, float]:
        """Find the transition that is due first, and its beat. Their order only breaks ties."""
        earliest = None
        earliest_beat = np.inf
        for transition in self._machine.transitions:
            if not transition.leaves(state.node):
                continue
            beat = self._due_beat(transition, state)
            if beat < earliest_beat - SAME_INSTANT:
                earliest = transition
                earliest_beat = beat
        return earliest, earliest_beat

    def _due_beat(self, transition: Transition, state: State) -> float:
        """Find the beat at which a transition would leave this state, or infinity for never."""
        beat = state.beat + (transition.after or 0)
        if transition.exit:
            beat = max(beat, self._exit_beat(state, transition.exit))
        if transition.when and beat < np.inf:
            beat = self._wait_for(transition.when, state, beat)
        if not transition.snap or beat == np.inf:
            return beat

        snaps = beat / transition.snap
        if not transition.when and beat == state.beat:
            # With nothing else to wait for, the beat of entering the state is not "the next".
            return transition.snap * (floor(snaps + SAME_INSTANT) + 1)
        return transition.snap * ceil(snaps - SAME_INSTANT)

    def _exit_beat(self, state: State, cycles: float) -> float:
        """Find the beat at which a state has played this many cycles."""
        entry_phase = state.phase(np.array([state.start]))[0]
        time = time_of(state.phase, entry_phase + cycles, state.start)
        beat = float(self._machine.tempo.beats(time))
        return round(beat, _EXIT_DECIMALS)

    def _wait_for(self, condition: Condition, state: State, beat: float) -> float:
        """Find the first beat, from this one on, at which a condition lets the state be left."""
        if not condition.triggers:
            instant_counts = self._in_first_state or beat > state.beat
            return condition.first(beat, instant_counts)
        # A trigger that comes early is not lost: it waits for the exit.
        unconsumed = condition.fired(state.beat) - self._consumed_triggers
        trigger_beat = condition.first(state.beat, instant_counts=bool(unconsumed))
        return max(beat, trigger_beat)
