"""Keyframed parameters: values that change over the beats."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._maths.easing import EASES

# Times closer than this, in beats or in seconds, differ only by rounding.
SAME_INSTANT = 1e-9


@dataclass(frozen=True, eq=False)
class Curve:
    """A value with K keys. Numbers and points interpolate; names and booleans step.

    Attributes:
        beats: (K,) the time of each key, never falling.
        values: (K,), or (K, C) for points.
        eases: For each key, the name in `EASES` that shapes the segment arriving at it.
    """

    beats: Floats
    values: Floats
    eases: tuple[str, ...]

    @staticmethod
    def of(keys: Sequence[tuple[float, Any, str]]) -> "Curve":
        """Make a curve from (beat, value, ease) keys."""
        beats, values, eases = zip(*keys, strict=True)
        array = np.array(values)
        if array.dtype.kind == "i":
            array = array.astype(float)  # Only floats interpolate.
        return Curve(np.array(beats, float), array, eases)

    @staticmethod
    def constant(value: Any) -> "Curve":
        """Make a curve that has one value at all times."""
        return Curve.of([(0, value, "linear")])

    @property
    def varies(self) -> bool:
        """Whether any two keys differ in value."""
        return bool((self.values != self.values[0]).any())

    def __call__(self, beats: Floats) -> Floats:
        """Sample the curve. Its first and last values hold outside its keys."""
        keys_reached = np.searchsorted(self.beats, beats + SAME_INSTANT)
        before = np.maximum(keys_reached - 1, 0)
        start = self.values[before]
        if self.values.dtype.kind != "f":
            return np.asarray(start)

        after = np.minimum(before + 1, len(self.beats) - 1)
        interval = self.beats[after] - self.beats[before]
        # Past the last key the interval is 0. Dividing by infinity holds the key.
        divisor = np.where(interval > 0, interval, np.inf)
        t = np.clip((beats - self.beats[before]) / divisor, 0, 1)
        for name in set(self.eases) - {"linear"}:
            keys_with_ease = np.array(self.eases) == name
            t = np.where(keys_with_ease[after], EASES[name](t), t)

        component_axes = (1,) * (self.values.ndim - 1)
        t = t.reshape(t.shape + component_axes)
        return np.asarray(start + t * (self.values[after] - start))


@dataclass(frozen=True, eq=False)
class Trigger:
    """A parameter that is true only at the instants `beats`."""

    beats: Floats
