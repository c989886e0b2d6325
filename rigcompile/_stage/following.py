"""Following a moving point calmly, as a camera operator who knows the dance would."""

from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._maths.vectors import TINY, length

# The path is the point's own, blurred over the first of these seconds. Wherever the point then
# strays too far, the path is drawn towards it, more sharply each time.
_BLURS = (0.7, 0.45, 0.45, 0.3, 0.3, 0.2, 0.2, 0.12, 0.12, 0.08, 0.08)
_REACH = 3  # standard deviations of a blur


@dataclass(frozen=True, eq=False)
class Path:
    """A point that moves."""

    seconds: Floats  # (N,) rising
    points: Floats  # (N, 3)
    period: float | None  # after which it repeats. Otherwise its ends hold.

    def __call__(self, seconds: Floats) -> Floats:
        """Give the (F, 3) points at (F,) times."""
        columns = [np.interp(seconds, self.seconds, x, period=self.period) for x in self.points.T]
        return np.column_stack(columns)

    def calmed(self, leash: float) -> "Path":
        """Smooth an evenly sampled path, but keep it within about `leash` of this one."""
        if len(self.seconds) < 2:
            return self
        # A cycle's last sample is its first again.
        count = len(self.seconds) - (self.period is not None)
        points = self.points[:count]
        calm = self._blur(points, _BLURS[0])
        for blur in _BLURS[1:]:
            strays = points - calm
            excess = 1 - leash / np.maximum(length(strays), leash + TINY)
            calm += self._blur(excess[:, None] * strays, blur)
        return Path(self.seconds[:count], calm, self.period)

    def _blur(self, points: Floats, seconds: float) -> Floats:
        step = max(float(np.diff(self.seconds).max()), TINY)
        deviation = min(seconds / step, len(points))
        reach = int(np.ceil(_REACH * deviation))
        weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / deviation) ** 2)
        rows = np.arange(-reach, len(points) + reach)
        padded = points.take(rows, axis=0, mode="wrap" if self.period else "clip")
        return np.column_stack([np.convolve(x, weights / weights.sum(), "valid") for x in padded.T])
