"""Beats to seconds and back. Both are counted from beat 0."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from rigcompile._arrays import Floats


class Tempo:
    """A tempo that changes in steps. The first step also covers everything before it."""

    def __init__(self, changes: Sequence[tuple[float, float]]) -> None:
        """`changes` holds (beat, bpm) pairs in rising order."""
        self.changes = tuple(changes)
        self._beats, bpms = np.array(changes, float).T
        self._lengths = 60 / bpms
        self._seconds = np.concatenate([[0], np.cumsum(np.diff(self._beats) * self._lengths[:-1])])
        self._seconds -= self.seconds(0.0)

    @property
    def steady(self) -> bool:
        return bool(np.all(self._lengths == self._lengths[0]))

    def seconds(self, beats: ArrayLike) -> Floats:
        step = _step(self._beats, beats)
        return np.asarray(self._seconds[step] + (beats - self._beats[step]) * self._lengths[step])

    def beats(self, seconds: ArrayLike) -> Floats:
        step = _step(self._seconds, seconds)
        return np.asarray(self._beats[step] + (seconds - self._seconds[step]) / self._lengths[step])

    def beat_length(self, seconds: ArrayLike) -> Floats:
        """Seconds a beat at these times."""
        return np.asarray(self._lengths[_step(self._seconds, seconds)])


def _step(starts: Floats, values: ArrayLike) -> Floats:
    return np.asarray(np.maximum(np.searchsorted(starts, np.asarray(values), side="right") - 1, 0))
