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
# In seconds. A chart can show nothing shorter.
_MIN_DURATION = 2e-3

# The three entries of a cubic key.
_IN_TANGENT = 0
_VALUE = 1
_OUT_TANGENT = 2


@dataclass(frozen=True, eq=False)
class Track:
    """The keys of one channel, for N joints (or N morph targets) that share their key times.

    Attributes:
        channel: The field of `Pose` that it drives.
        targets: (N,) the indices of the joints or morph targets.
        times: (K,) in seconds, never falling.
        values: (K, N, C), where C is 4 for rotations, 1 for morph weights and otherwise 3. A cubic
            track has (K, 3, N, C): each key's in tangent, value and out tangent.
        interpolation: How values between keys are found.
    """

    channel: Channel
    targets: Ints
    times: Floats
    values: Floats
    interpolation: Interpolation = "LINEAR"

    def sample(self, times: Floats) -> Floats:
        """Find the (F, N, C) values at (F,) seconds. The end keys hold outside the track."""
        if self.interpolation == "STEP":
            nudged = times + _KEY_PRECISION * np.abs(times)
            return np.asarray(self.values[self._key_before(nudged)])

        before = self._key_before(times)
        after = np.minimum(before + 1, len(self.times) - 1)
        interval = self.times[after] - self.times[before]
        # Past the last key the interval is 0. Dividing by infinity holds the key.
        divisor = np.where(interval > 0, interval, np.inf)
        fraction = np.clip((times - self.times[before]) / divisor, 0, 1)

        t = fraction[:, None, None]
        start = self.values[before]
        end = self.values[after]
        if self.interpolation == "CUBICSPLINE":
            values = _hermite(start, end, t, interval[:, None, None])
            return quaternions.normalize(values) if self.channel == "rotation" else values
        if self.channel == "rotation":
            return quaternions.slerp(start, end, fraction[:, None])
        return np.asarray(start + t * (end - start))

    def _key_before(self, times: Floats) -> Ints:
        """Find the last key at or before each time, or the first key if there is none."""
        keys_reached = np.searchsorted(self.times, times, side="right")
        return np.asarray(np.maximum(keys_reached - 1, 0))


def _hermite(start: Floats, end: Floats, t: Floats, interval: Floats) -> Floats:
    """Evaluate the cubic Hermite spline between (F, 3, N, C) keys, `interval` seconds apart."""
    smoothstep = t**2 * (3 - 2 * t)
    from_values = start[:, _VALUE] + smoothstep * (end[:, _VALUE] - start[:, _VALUE])
    tangent = (1 - t) * start[:, _OUT_TANGENT] - t * end[:, _IN_TANGENT]
    from_tangents = interval * t * (1 - t) * tangent
    return np.asarray(from_values + from_tangents)


@dataclass(frozen=True, eq=False)
class Clip:
    """A named animation.

    Attributes:
        name: Empty if the file gives none.
        start: The time of the first key, in seconds.
        end: The time of the last key.
        decode: Reads the tracks. It is called on first use, as most clips are never played.
        solve: Poses the model at (F,) seconds, where a format has curves or IK of its own. The
            tracks then hold that motion at whole frames only.
    """

    name: str
    start: float
    end: float
    decode: Callable[[], list[Track]]
    solve: Callable[[Floats], Pose] | None = None

    @property
    def duration(self) -> float:
        """The length in seconds. 0 for a still, often exported as two keys a moment apart."""
        duration = self.end - self.start
        return duration if duration >= _MIN_DURATION else 0.0

    @cached_property
    def tracks(self) -> list[Track]:
        """The decoded tracks."""
        return self.decode()

    def trimmed(self, start: float, end: float) -> "Clip":
        """Take a part of the clip, on the same time line."""
        return Clip(self.name, start, end, decode=lambda: self.tracks, solve=self.solve)

    def sample(self, rest: Pose, times: Floats) -> Pose:
        """Sample the keys alone. `Model.evaluate` also applies a model's constraints.

        Args:
            rest: One frame, which fills in whatever the clip does not key.
            times: (F,) seconds on the clip's own time line.
        """
        if self.solve:
            return self.solve(times)
        pose = rest.repeated(len(times))
        for track in self.tracks:
            values = track.sample(times)
            if track.channel == "morphs":
                values = values[..., 0]
            channel = getattr(pose, track.channel)
            channel[:, track.targets] = values
        return pose


# The clip without tracks, which leaves a model in its rest pose.
STILL = Clip(name="", start=0.0, end=0.0, decode=list)
