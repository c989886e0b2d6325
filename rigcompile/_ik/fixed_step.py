"""A fixed grid of times for whatever has memory, so that no frame rate or sub-range can change it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._tempo import Tempo

_Result = TypeVar("_Result")
_LOOK_AHEAD = 1.0  # seconds; nothing depends on what happens later than this


@dataclass(frozen=True)
class Timebase:
    """Steps are whole parts of a beat, or of a loop, so that a passage that repeats is worked out alike."""

    clock: Tempo
    steps: int  # in each of its beats
    start: float  # seconds

    def until(self, end: float) -> Floats:
        first, last = self.clock.beats([self.start, end]) * self.steps
        return self.clock.seconds(np.arange(np.floor(first), np.ceil(last) + 1) / self.steps)


class History(Generic[_Result]):
    """Works something out over the grid, and again over a longer one if later times are asked for."""

    def __init__(
        self, timebase: Timebase, work: Callable[[Floats], _Result], expected: float
    ) -> None:
        self._timebase, self._work, self._expected = timebase, work, expected
        self._known: tuple[float, _Result] | None = None

    def covering(self, seconds: Floats) -> _Result:
        if not self._known or seconds.max() > self._known[0]:
            end = max(self._expected, seconds.max()) * (2 if self._known else 1) + _LOOK_AHEAD
            self._known = end, self._work(self._timebase.until(end + _LOOK_AHEAD))
        return self._known[1]
