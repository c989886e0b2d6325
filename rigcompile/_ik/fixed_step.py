"""A fixed grid of times for whatever has memory, so that no frame rate or span can change it."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil
from typing import Generic, Self, TypeVar

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._tempo import Tempo

_Result = TypeVar("_Result")

_MIN_STEPS_A_SECOND = 90
_STEPS_A_BEAT = 24  # or a multiple of it, so that beat-locked clips repeat on the grid
_LOOK_AHEAD = 1.0  # seconds; no result depends on what happens later than this


@dataclass(frozen=True)
class FixedStep:
    """Steps are whole parts of a beat or a loop, so a passage that repeats is simulated alike."""

    clock: Tempo
    steps_a_beat: int
    start: float  # seconds
    expected_end: float  # the last second that is likely to be asked for
    loops: bool = False  # whether each beat of the clock is one cycle of a loop

    @classmethod
    def on_beats(cls, tempo: Tempo, start: float, expected_end: float) -> Self:
        """Make a grid that divides the song's beats."""
        slowest_bpm = min(bpm for _, bpm in tempo.changes)
        multiple = ceil(_MIN_STEPS_A_SECOND * 60 / slowest_bpm / _STEPS_A_BEAT)
        return cls(tempo, _STEPS_A_BEAT * multiple, start, expected_end)

    @classmethod
    def on_cycles(cls, cycle: float, expected_end: float) -> Self:
        """Make a grid that divides a loop of this many seconds."""
        one_beat_a_cycle = Tempo([(0, 60 / cycle)])
        steps = ceil(cycle * _MIN_STEPS_A_SECOND)
        return cls(one_beat_a_cycle, steps, start=0, expected_end=expected_end, loops=True)

    def times(self, end: float) -> Floats:
        """List the grid's seconds, from its start until `end` is covered."""
        first, last = self.clock.beats([self.start, end]) * self.steps_a_beat
        steps = np.arange(np.floor(first), np.ceil(last) + 1)
        return self.clock.seconds(steps / self.steps_a_beat)


class Simulation(Generic[_Result]):
    """Runs a function over the grid, and again over a longer one if later times are asked for.

    A longer run only adds to a shorter, so threads may share it.
    """

    def __init__(self, grid: FixedStep, simulate: Callable[[Floats], _Result]) -> None:
        self._grid = grid
        self._simulate = simulate
        self._last_run: tuple[float, _Result] | None = None  # the last second it holds for

    def covering(self, seconds: Floats) -> _Result:
        """Give a result that holds at all of these times."""
        run = self._last_run
        if run is None or seconds.max() > run[0]:
            end = max(self._grid.expected_end, seconds.max())
            if run is not None:
                end *= 2  # Doubling keeps the total cost linear.
            end += _LOOK_AHEAD
            run = end, self._simulate(self._grid.times(end + _LOOK_AHEAD))
            self._last_run = run
        return run[1]
