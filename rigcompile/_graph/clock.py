"""Counting cycles at a rate that changes."""

from collections.abc import Callable
from itertools import pairwise
from math import ceil

import numpy as np

from rigcompile._arrays import Floats

_STEP = 1 / 60  # seconds
_MOST_STEPS = 2000  # between two breaks
_GAUSS_PLACES, _GAUSS_WEIGHTS = np.polynomial.legendre.leggauss(3)


class Clock:
    """The integral of a rate over seconds. Its grid is fixed, so no frame rate or sub-range can change it.

    The rate is smooth between its breaks, and constant before the first and after the last.
    """

    def __init__(self, rate: Callable[[Floats], Floats], breaks: Floats) -> None:
        self._rate = rate
        breaks = np.unique(breaks) if len(breaks) else np.zeros(1)
        pieces = [
            np.linspace(start, end, min(ceil((end - start) / _STEP), _MOST_STEPS), endpoint=False)
            for start, end in pairwise(breaks)
        ]
        self._knots = np.concatenate([*pieces, breaks[-1:]])
        self._totals = np.concatenate(
            [[0], np.cumsum(self._between(self._knots[:-1], self._knots[1:]))]
        )

    def __call__(self, seconds: Floats) -> Floats:
        knot = np.maximum(np.searchsorted(self._knots, seconds, side="right") - 1, 0)
        return np.asarray(self._totals[knot] + self._between(self._knots[knot], seconds))

    def _between(self, start: Floats, end: Floats) -> Floats:
        half = (end - start)[:, None] / 2
        places = start[:, None] + half * (1 + _GAUSS_PLACES)
        return np.asarray(
            (self._rate(places.ravel()).reshape(places.shape) * half) @ _GAUSS_WEIGHTS
        )


def time_of(phase: Callable[[Floats], Floats], target: float, since: float) -> float:
    """When a phase that never falls first reaches a target, or infinity if it does not within a day."""
    times = since + np.concatenate([[0], np.geomspace(1e-3, 86_400, 64)])
    while True:
        reached = phase(times) >= target
        if reached[0] or not reached[-1]:
            return float(times[0]) if reached[0] else np.inf
        low, high = times[reached.argmax() - 1 :][:2]
        if high - low <= 1e-13 * max(abs(high), 1):
            return float(high)
        times = np.linspace(low, high, 257)
