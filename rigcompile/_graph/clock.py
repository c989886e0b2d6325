"""Counting cycles at a playback rate that changes."""

from collections.abc import Callable
from itertools import pairwise
from math import ceil

import numpy as np

from rigcompile._arrays import Floats, Ints

_STEP = 1 / 60  # seconds between knots
_MAX_STEPS = 2000  # between two breaks
_GAUSS_POINTS, _GAUSS_WEIGHTS = np.polynomial.legendre.leggauss(3)

# The search for a time looks from a millisecond to a day ahead, then subdivides what it finds.
_SEARCH_OFFSETS = np.concatenate([[0], np.geomspace(1e-3, 86_400, 64)])
_SEARCH_SUBDIVISIONS = 256
_SEARCH_TOLERANCE = 1e-13  # relative; a narrower bracket has too few floats to subdivide


class Clock:
    """The integral of a rate over seconds.

    It is summed on a fixed grid of knots, so no frame rate or sub-range can change it.
    """

    def __init__(self, rate: Callable[[Floats], Floats], breaks: Floats) -> None:
        """Tabulate the integral.

        Args:
            rate: (F,) seconds to (F,) cycles a second.
            breaks: Seconds, in any order. The rate must be smooth between them, and constant
                before the first and after the last.
        """
        self._rate = rate
        self._knots = _knots_through(breaks)
        steps = self._integrate(self._knots[:-1], self._knots[1:])
        self._totals = np.concatenate([[0], np.cumsum(steps)])

    def __call__(self, seconds: Floats) -> Floats:
        """Count the cycles from the first break to each of (F,) times."""
        knot = last_at_or_before(self._knots, seconds)
        remainder = self._integrate(self._knots[knot], seconds)
        return np.asarray(self._totals[knot] + remainder)

    def _integrate(self, start: Floats, end: Floats) -> Floats:
        """Integrate the rate over (F,) intervals, by Gauss-Legendre quadrature."""
        half_width = (end - start)[:, None] / 2
        times = start[:, None] + half_width * (1 + _GAUSS_POINTS)
        rates = self._rate(times.ravel()).reshape(times.shape)
        return np.asarray((rates * half_width) @ _GAUSS_WEIGHTS)


def _knots_through(breaks: Floats) -> Floats:
    """Lay out rising times that include every break, evenly spaced between each two."""
    if len(breaks) == 0:
        return np.zeros(1)
    breaks = np.unique(breaks)
    pieces = []
    for start, end in pairwise(breaks):
        steps = min(ceil((end - start) / _STEP), _MAX_STEPS)
        pieces.append(np.linspace(start, end, steps, endpoint=False))
    return np.concatenate([*pieces, breaks[-1:]])


def last_at_or_before(knots: Floats, times: Floats) -> Ints:
    """Find the index of the last of some rising knots at or before each time, or else 0."""
    following = np.searchsorted(knots, times, side="right")
    return np.asarray(np.maximum(following - 1, 0))


def time_of(phase: Callable[[Floats], Floats], target: float, since: float) -> float:
    """Find the first time, from `since` on, at which a phase that never falls reaches a target.

    Returns:
        Seconds, or infinity if it does not get there within a day.
    """
    times = since + _SEARCH_OFFSETS
    while True:
        reached = phase(times) >= target
        if reached[0]:
            return float(times[0])
        if not reached[-1]:
            return np.inf
        first = reached.argmax()
        low = times[first - 1]
        high = times[first]
        if high - low <= _SEARCH_TOLERANCE * max(abs(high), 1):
            return float(high)
        times = np.linspace(low, high, _SEARCH_SUBDIVISIONS + 1)
