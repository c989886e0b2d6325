"""Beats to seconds and back. Both are counted from beat 0."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from rigcompile._arrays import Floats, Ints


class Tempo:
    """A tempo map: sections of constant tempo. The first also covers everything before it.

    Args:
        changes: The (beat, bpm) with which each section starts, in rising order.
    """

    def __init__(self, changes: Sequence[tuple[float, float]]) -> None:
        self.changes = tuple(changes)
        self._start_beats, bpms = np.array(changes, float).T
        self._seconds_per_beat = 60 / bpms

        durations = np.diff(self._start_beats) * self._seconds_per_beat[:-1]
        self._start_seconds = np.concatenate([[0], np.cumsum(durations)])
        # So far they count from the first change, which need not be at beat 0.
        self._start_seconds -= self.seconds(0.0)

    @property
    def steady(self) -> bool:
        """Whether the tempo is the same throughout."""
        return bool(np.all(self._seconds_per_beat == self._seconds_per_beat[0]))

    def seconds(self, beats: ArrayLike) -> Floats:
        """Convert beats to seconds."""
        section = _find_section(self._start_beats, beats)
        elapsed_beats = beats - self._start_beats[section]
        elapsed_seconds = elapsed_beats * self._seconds_per_beat[section]
        return np.asarray(self._start_seconds[section] + elapsed_seconds)

    def beats(self, seconds: ArrayLike) -> Floats:
        """Convert seconds to beats."""
        section = _find_section(self._start_seconds, seconds)
        elapsed_seconds = seconds - self._start_seconds[section]
        elapsed_beats = elapsed_seconds / self._seconds_per_beat[section]
        return np.asarray(self._start_beats[section] + elapsed_beats)

    def beat_length(self, seconds: ArrayLike) -> Floats:
        """Find how many seconds a beat lasts at these times."""
        section = _find_section(self._start_seconds, seconds)
        return np.asarray(self._seconds_per_beat[section])


def _find_section(starts: Floats, times: ArrayLike) -> Ints:
    """Find the last section that has started at each time, or the first if none has."""
    started = np.searchsorted(starts, np.asarray(times), side="right")
    return np.asarray(np.maximum(started - 1, 0))
