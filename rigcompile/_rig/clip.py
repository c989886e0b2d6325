"""Keyframed motion, sampled as glTF 2.0 prescribes (appendix C of its specification)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._maths import quaternions
from rigcompile._maths.vectors import dot
from rigcompile._rig.pose import Channel, Pose

Interpolation: TypeAlias = Literal["STEP", "LINEAR", "CUBICSPLINE"]

# Key times are stored as float32. A time within this relative error of a step has reached it.
_KEY_PRECISION = 2e-7
# In seconds. A chart can show nothing shorter.
_MIN_DURATION = 2e-3
MIN_MOVE_SECONDS = 0.25  # A clip that is no longer is probably a still pose.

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

    @property
    def key_values(self) -> Floats:
        """The (K, N, C) values at its keys, without any tangents."""
        return self.values[:, _VALUE] if self.interpolation == "CUBICSPLINE" else self.values

    def sample_into(self, pose: Pose, times: Floats) -> None:
        """Set its targets in a fresh pose, at (F,) seconds. The end keys hold outside the track."""
        channel = getattr(pose, self.channel)
        if self.channel == "morphs":
            channel = channel.reshape(*channel.shape, 1)
        if self.interpolation == "STEP":
            nudged = times + _KEY_PRECISION * np.abs(times)
            channel[:, self.targets] = self.values[self._key_before(nudged)]
            return

        before = self._key_before(times)
        if self.interpolation == "CUBICSPLINE":
            channel[:, self.targets] = self._sample_cubic(before, times)
            return

        from rigcompile._rig.kernels import sample_linear  # Reading a model needs no Numba.

        key_times, keys, targets = self._kernel_keys
        assert keys.shape[1:] == (len(targets), channel.shape[2])  # The kernel checks no index.
        assert targets.max(initial=-1) < channel.shape[1]
        sample_linear(key_times, keys, targets, np.array(times, float), before, channel)

    def _sample_cubic(self, before: Ints, times: Floats) -> Floats:
        after = np.minimum(before + 1, len(self.times) - 1)
        interval = self.times[after] - self.times[before]
        # Past the last key the interval is 0. Dividing by infinity holds the key.
        divisor = np.where(interval > 0, interval, np.inf)
        fraction = np.clip((times - self.times[before]) / divisor, 0, 1).astype(float)
        t = fraction[:, None, None]
        values = _hermite(self.values[before], self.values[after], t, interval[:, None, None])
        return quaternions.normalize(values) if self.channel == "rotation" else values

    @cached_property
    def _kernel_keys(self) -> tuple[Floats, Floats, Ints]:
        """Its times, values and targets, in the one form that the kernel is compiled for."""
        assert len(self.values) == len(self.times)
        keys = np.require(self.values, float, ["C", "W", "A"])
        if self.channel == "rotation" and not np.allclose(dot(keys, keys), 1, rtol=0, atol=1e-14):
            keys = quaternions.normalize(keys)
        return np.array(self.times, float), keys, np.require(self.targets, np.int64, ["C", "W"])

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
            track.sample_into(pose, times)
        return pose


# The clip without tracks, which leaves a model in its rest pose.
STILL = Clip(name="", start=0.0, end=0.0, decode=list)
