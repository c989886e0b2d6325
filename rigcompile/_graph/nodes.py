"""The interface that every node of the animation graph offers.

A `Node` is a definition. Entering it gives a `Playing`, which is a pure function of the song's
time: any frames can be asked for, in any order and from any thread. Its quaternions keep their sign
from one instant to the next, which lets a blend choose the shortest arc once and stay with it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, TypeAlias

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._graph.clock import Clock
from rigcompile._rig.pose import Pose

# Normalized time: (F,) seconds to the (F,) cycles that have been played by then.
Phase: TypeAlias = Callable[[Floats], Floats]

_MIN_RATE = 1e-30  # cycles a second; keeps the period of a stopped clip finite


@dataclass(frozen=True, kw_only=True)
class Span:
    """An interval in which one state plays. Its times are in seconds."""

    path: tuple[str, ...]  # the state's name, after those of the states that it is nested in
    start: float
    end: float  # when the next state is entered
    fade_end: float  # when it has faded in
    mode: str  # of that fade
    cause: str  # why it was entered, in words for the user

    def within(self, name: str) -> "Span":
        """Return this span, nested in a state of the given name."""
        return replace(self, path=(name, *self.path))


class Playing(ABC):
    """A node that has been entered, as a pure function of time."""

    @abstractmethod
    def pose(self, seconds: Floats) -> Pose:
        """Evaluate a fresh pose at (F,) times, which may come in any order."""

    @abstractmethod
    def root_delta(self, start: Floats, end: Floats) -> Floats:
        """Measure the root motion over (F,) short intervals, as (F, 3) deltas: see `planar`."""

    def spans(self, until: float) -> list[Span]:
        """List the states that are entered before this time, nested ones too."""
        return []

    def clip_seconds(self, seconds: Floats) -> Floats:
        """Give the (F,) times on the time line of its one clip, which do not wrap round with it."""
        return seconds


class Node(ABC):
    """Something that can be played: a clip, a blend, a sequence or a state machine."""

    name: str
    has_states: ClassVar[bool] = False

    @property
    @abstractmethod
    def breaks(self) -> Floats:
        """The seconds at which its rate may jump or bend."""

    @property
    @abstractmethod
    def cyclic(self) -> bool:
        """Whether it has a phase that other nodes can share."""

    @property
    def size(self) -> int:
        """How many clips and machines play at once in it."""
        return 1

    @abstractmethod
    def rate(self, seconds: Floats) -> Floats:
        """Find the playback rate at (F,) times, in cycles a second."""

    @abstractmethod
    def play(self, since: float, phase: Phase) -> Playing:
        """Enter the node at a time, with a phase that may be its own or another node's."""

    @cached_property
    def clock(self) -> Clock:
        """The integral of its rate."""
        return Clock(self.rate, self.breaks)

    def phase_from(self, since: float) -> Phase:
        """Make the node's own phase, which is 0 at the given time."""
        origin = self.clock(np.array([since]))
        return lambda seconds: self.clock(seconds) - origin


def mean_rate(rates: Floats, weights: Floats) -> Floats:
    """Find the (F,) rate whose period is the weighted mean of N periods.

    Args:
        rates: (F, N) cycles a second.
        weights: (F, N). In a frame with no weight at all, the rates count alike.
    """
    has_weight = weights.any(axis=1, keepdims=True)
    weights = np.where(has_weight, weights, 1.0)
    weighted_periods = weights / np.maximum(rates, _MIN_RATE)
    return np.asarray(weights.sum(axis=1) / weighted_periods.sum(axis=1))
