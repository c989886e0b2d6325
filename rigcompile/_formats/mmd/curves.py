"""Sampling the keys of a bone or a camera along their Bezier curves."""

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._formats.mmd.algebra import inverse, power, store
from rigcompile._formats.mmd.keys import BoneKeys
from rigcompile._jit.allocation import empty
from rigcompile._jit.kernel import inlined, kernel
from rigcompile._jit.tuples import multiply, quaternion_at

_ROTATION = 3  # the curve after those of x, y and z
_BISECTIONS = 30


@kernel
def sample_bone(keys: BoneKeys, frames: Floats) -> tuple[Floats, Floats]:
    """Find the (F, 3) translations and (F, 4) rotations at (F,) frames. The end keys hold."""
    translations = empty((len(frames), 3), np.float64)
    rotations = empty((len(frames), 4), np.float64)
    for row in range(len(frames)):
        reached = _keys_reached(keys.frames, frames[row])
        before = max(reached - 1, 0)
        after = min(reached, len(keys.frames) - 1)
        fraction = 0.0
        if after > before:
            span = keys.frames[after] - keys.frames[before]
            fraction = (frames[row] - keys.frames[before]) / span

        for axis in range(3):
            value = keys.translations[before, axis]
            change = keys.translations[after, axis] - value
            if change != 0:
                value += change * _ease(keys.curves, after, axis, fraction)
            translations[row, axis] = value

        start = quaternion_at(keys.rotations, before)
        arc = multiply(inverse(start), quaternion_at(keys.rotations, after))
        t = _ease(keys.curves, after, _ROTATION, fraction)
        store(rotations, row, multiply(start, power(arc, t)))
    return translations, rotations


@kernel
def sample_channels(key_frames: Floats, values: Floats, curves: Floats, frames: Floats) -> Floats:
    """Sample (K, C) values with (K, C, 4) curves at (F,) frames. A span of one frame holds."""
    samples = empty((len(frames), values.shape[1]), np.float64)
    for row in range(len(frames)):
        reached = _keys_reached(key_frames, frames[row])
        before = max(reached - 1, 0)
        after = min(reached, len(key_frames) - 1)
        span = key_frames[after] - key_frames[before]
        fraction = (frames[row] - key_frames[before]) / span if span > 1 else 0.0
        for channel in range(values.shape[1]):
            change = values[after, channel] - values[before, channel]
            t = _ease(curves, after, channel, fraction)
            samples[row, channel] = values[before, channel] + t * change
    return samples


@inlined
def _keys_reached(key_frames: Floats, frame: float) -> int:
    """Count the keys at or before a frame."""
    low = 0
    high = len(key_frames)
    while low < high:
        middle = (low + high) // 2
        if key_frames[middle] <= frame:
            low = middle + 1
        else:
            high = middle
    return low


@inlined
def _ease(curves: Floats, key: int, channel: int, fraction: float) -> float:
    """Find the curve's y where its x is `fraction`. Bisection holds where the curve is upright."""
    x1, y1 = curves[key, channel, 0], curves[key, channel, 1]
    x2, y2 = curves[key, channel, 2], curves[key, channel, 3]
    if fraction == 0 or (x1 == y1 and x2 == y2):
        return fraction
    t = 0.5
    step = 0.25
    for _ in range(_BISECTIONS):
        t += step if _bezier(x1, x2, t) < fraction else -step
        step /= 2
    return _bezier(y1, y2, t)


@inlined
def _bezier(first: float, second: float, t: float) -> float:
    """Evaluate the cubic from 0 to 1 that has these two control values."""
    rest = 1 - t
    return 3 * rest * t * (rest * first + t * second) + t * t * t
