"""Conditions such as `speed > 0.1 and not dancing`, and the exact beats at which they hold."""

from collections.abc import Mapping

import numpy as np

from rigcompile._arrays import Bools, Floats
from rigcompile._graph.condition_parser import LAST_BEAT, ParsedCondition, Term, parse_condition
from rigcompile._maths.curves import SAME_INSTANT, Curve, Trigger

_SAMPLES_PER_KEY = 16  # A comparison may cross and cross back between two keys.
_ROOT_ROUNDS = 8
_ROOT_SUBDIVISIONS = 256  # Each round narrows a root down this many times.
_ROOT_DECIMALS = 11  # The rest is the search's own rounding.
_KEY_TOLERANCE = 1e-6  # beats; a root this near to a key is that key


class Condition:
    """A transition's condition, solved in advance for every beat.

    An *event* is a beat at which it may change: a parameter's key, or a root of a comparison.
    """

    def __init__(self, text: str, parameters: Mapping[str, Curve | Trigger]) -> None:
        parsed = parse_condition(text, parameters)
        self.text = text
        self.triggers = parsed.triggers
        # Nothing changes between two events, so one sample at each and one after it tell all.
        with np.errstate(all="ignore"):  # The text may divide by zero.
            self._events = _find_events(parsed)
            next_events = np.append(self._events[1:], 2 * LAST_BEAT)
            self._holds_at: Bools = parsed.holds(self._events)
            self._holds_after: Bools = parsed.holds((self._events + next_events) / 2)

    @property
    def last_beat(self) -> float:
        """The last beat at which it may change, or 0 if that is later."""
        inner_events = self._events[np.abs(self._events) < LAST_BEAT]
        return float(inner_events.max(initial=0))

    def first(self, beat: float, instant_counts: bool) -> float:
        """Find the first beat, from this one on, at which it holds or from which it holds.

        Args:
            beat: Where the search starts.
            instant_counts: Whether it is enough to hold at that very beat and not after it. A state
                that was entered because `x > 1` became true must not leave at once by `x <= 1`.

        Returns:
            The beat, or infinity if it never holds again.
        """
        upcoming = int(np.searchsorted(self._events, beat + SAME_INSTANT))
        current = max(upcoming - 1, 0)
        if self._holds_after[current]:
            return beat
        on_event = abs(self._events[current] - beat) <= SAME_INSTANT
        if instant_counts and on_event and self._holds_at[current]:
            return beat
        later_events = self._events[current + 1 :]
        holds_later = (self._holds_at | self._holds_after)[current + 1 :]
        if not holds_later.any():
            return np.inf
        return float(later_events[holds_later.argmax()])

    def fired(self, beat: float) -> set[str]:
        """Name those of its triggers that fire at this beat."""
        names = set()
        for name, trigger in self.triggers.items():
            distances = np.abs(trigger.beats - beat)
            if (distances <= SAME_INSTANT).any():
                names.add(name)
        return names


def _find_events(parsed: ParsedCondition) -> Floats:
    """Find the beats at which a condition may change, in rising order."""
    keys = parsed.key_beats
    between_keys = np.linspace(keys[:-1], keys[1:], _SAMPLES_PER_KEY, endpoint=False)
    grid = np.append(between_keys.T, keys[-1])
    events = [keys]
    for difference in parsed.differences:
        roots = _find_roots(difference, grid)
        # A step is found just before its key, and a flat ease just after it. The key is the event.
        key_distances = np.abs(roots[:, None] - keys).min(axis=1)
        roots = roots[key_distances > _KEY_TOLERANCE]
        events.append(roots.round(_ROOT_DECIMALS))
    return np.unique(np.concatenate(events))


def _find_roots(function: Term, grid: Floats) -> Floats:
    """Find where a function first changes sign in each interval of a grid whose ends differ."""
    signs = np.sign(function(grid))
    intervals = np.flatnonzero(signs[1:] != signs[:-1])
    start_signs = signs[intervals]
    low = grid[intervals]
    high = grid[intervals + 1]
    rows = np.arange(len(intervals))
    for _ in range(_ROOT_ROUNDS):
        samples = np.linspace(low, high, _ROOT_SUBDIVISIONS + 1, axis=1)
        values = function(samples.ravel()).reshape(samples.shape)
        changed = np.sign(values) != start_signs[:, None]
        first_changed = changed.argmax(axis=1)
        low = samples[rows, np.maximum(first_changed - 1, 0)]
        high = samples[rows, first_changed]
    return np.asarray(high)
