"""What every node of the graph offers.

A `Node` is a definition. Entering it gives a `Playing`, which is a pure function of the song's time, so any
frames can be asked for in any order. Its quaternions keep their sign from one instant to the next, which lets
a mix choose the short way round once and stay with it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._graph.clock import Clock
from rigcompile._rig.pose import Pose

Phase: TypeAlias = Callable[[Floats], Floats]  # (F,) seconds -> (F,) cycles


@dataclass(frozen=True)
class Span:
    """A stretch in which a state plays, in seconds."""

    path: tuple[str, ...]  # the state's name, after those of the states that it is nested in
    start: float
    end: float
    fade_end: float
    mode: str
    cause: str

    def within(self, name: str) -> "Span":
        return replace(self, path=(name, *self.path))


class Playing(ABC):
    @abstractmethod
    def pose(self, seconds: Floats) -> Pose:
        """The pose at (F,) times, in any order."""

    @abstractmethod
    def stride(self, start: Floats, end: Floats) -> Floats:
        """(F, 3) travel over short stretches: x, z and turn, in the actor's own heading."""

    def spans(self, until: float) -> list[Span]:
        """The states that are entered before this time."""
        return []


class Node(ABC):
    name: str
    breaks: Floats  # the seconds at which its rate may jump or bend
    cyclic: bool  # whether it has a phase that others can share
    has_states = False
    size = 1  # how many clips and machines play at once in it

    @abstractmethod
    def rate(self, seconds: Floats) -> Floats:
        """Cycles a second."""

    @abstractmethod
    def play(self, since: float, phase: Phase) -> Playing:
        """Enter it at a time, with a phase that may be its own or another's."""

    @cached_property
    def clock(self) -> Clock:
        return Clock(self.rate, self.breaks)

    def phase_from(self, since: float) -> Phase:
        """Its own phase, which is 0 at that time."""
        origin = self.clock(np.array([since]))
        return lambda seconds: self.clock(seconds) - origin


def mean_rate(rates: Floats, weights: Floats) -> Floats:
    """The rate of the weighted mean period, from (F, N) of each. With no weight at all, they count alike."""
    weights = np.where(weights.any(1, keepdims=True), weights, 1.0)
    return np.asarray(weights.sum(1) / (weights / np.maximum(rates, 1e-30)).sum(1))
