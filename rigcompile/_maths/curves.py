"""Values that change over the beats."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._maths.easing import EASES

SAME_INSTANT = 1e-9  # in beats or seconds: times closer than this differ only by rounding


@dataclass(frozen=True, eq=False)
class Curve:
    """Numbers and points interpolate, names and booleans step, and the ends hold."""

    beats: Floats  # (K,), never falling
    values: Floats  # (K,) or (K, C)
    eases: tuple[str, ...]  # each shapes the segment that arrives at its key

    @staticmethod
    def of(keys: Sequence[tuple[float, Any, str]]) -> "Curve":
        beats, values, eases = zip(*keys, strict=True)
        array = np.array(values)
        return Curve(
            np.array(beats, float), array.astype(float) if array.dtype.kind == "i" else array, eases
        )

    @staticmethod
    def constant(value: Any) -> "Curve":
        return Curve.of([(0, value, "linear")])

    @property
    def varies(self) -> bool:
        return bool((self.values != self.values[0]).any())

    def __call__(self, beats: Floats) -> Floats:
        before = np.maximum(np.searchsorted(self.beats, beats + SAME_INSTANT) - 1, 0)
        if self.values.dtype.kind != "f":
            return np.asarray(self.values[before])
        after = np.minimum(before + 1, len(self.beats) - 1)
        gap = self.beats[after] - self.beats[before]
        share = ((beats - self.beats[before]) / np.where(gap > 0, gap, np.inf)).clip(0, 1)
        for name in set(self.eases) - {"linear"}:
            share = np.where((np.array(self.eases) == name)[after], EASES[name](share), share)
        share = share.reshape(share.shape + (1,) * (self.values.ndim - 1))
        return np.asarray(self.values[before] + share * (self.values[after] - self.values[before]))


@dataclass(frozen=True, eq=False)
class Trigger:
    """A parameter that is true only at some instants."""

    beats: Floats
