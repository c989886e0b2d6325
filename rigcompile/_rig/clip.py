"""Keyframed motion, sampled as glTF 2.0 prescribes (appendix C of its specification)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._maths import quaternions
from rigcompile._rig.pose import Channel, Pose

Interpolation: TypeAlias = Literal["STEP", "LINEAR", "CUBICSPLINE"]

# Key times are stored as float32. A time within this relative error of a step has reached it.
_KEY_PRECISION = 2e-7
_SHORTEST = 2e-3  # seconds; a chart can show nothing shorter


@dataclass(frozen=True, eq=False)
class Track:
    """One channel of N joints (or N morphs) that share their key times."""

    channel: Channel
    targets: Ints  # (N,)
    times: Floats  # (K,), never falling
    values: Floats  # (K, N, C); a cubic track has (K, 3, N, C): in tangent, value, out tangent
    interpolation: Interpolation = "LINEAR"

    def sample(self, times: Floats) -> Floats:
        """(F,) seconds -> (F, N, C). The first and last keys hold outside the track."""
        if self.interpolation == "STEP":
            times = times + _KEY_PRECISION * np.abs(times)
        before = np.maximum(np.searchsorted(self.times, times, side="right") - 1, 0)
        after = np.minimum(before + 1, len(self.times) - 1)
        gap = self.times[after] - self.times[before]
        share = np.clip((times - self.times[before]) / np.where(gap > 0, gap, np.inf), 0, 1)[
            :, None, None
        ]
        a, b = self.values[before], self.values[after]
        if self.interpolation == "STEP":
            return np.asarray(a)
        if self.interpolation == "CUBICSPLINE":
            slopes = (
                gap[:, None, None] * share * (1 - share) * ((1 - share) * a[:, 2] - share * b[:, 0])
            )
            value = a[:, 1] + share**2 * (3 - 2 * share) * (b[:, 1] - a[:, 1]) + slopes
            return quaternions.normalize(value) if self.channel == "rotation" else np.asarray(value)
        if self.channel == "rotation":
            return quaternions.slerp(a, b, share[..., 0])
        return np.asarray(a + share * (b - a))


@dataclass(frozen=True, eq=False)
class Clip:
    """A named motion. Its tracks are decoded on first use: most clips of a file are never played."""

    name: str
    start: float  # the first key, in seconds
    end: float  # the last key
    decode: Callable[[], list[Track]]

    @property
    def duration(self) -> float:
        """0 for a still, which exporters often write as two keys a moment apart."""
        return self.end - self.start if self.end - self.start >= _SHORTEST else 0.0

    @cached_property
    def tracks(self) -> list[Track]:
        return self.decode()

    def trimmed(self, start: float, end: float) -> "Clip":
        """A part of the clip, on the same time line."""
        return Clip(self.name, start, end, lambda: self.tracks)

    def sample(self, rest: Pose, times: Floats) -> Pose:
        """The pose at (F,) times on the clip's own time line. What the clip does not key stays at rest."""
        pose = rest.repeated(len(times))
        for track in self.tracks:
            values = track.sample(times)
            getattr(pose, track.channel)[:, track.targets] = (
                values[..., 0] if track.channel == "morphs" else values
            )
        return pose


STILL = Clip("", 0.0, 0.0, list)
