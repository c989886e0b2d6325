"""Keyframe reduction: keeping only the samples that straight lines cannot stand for."""

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._jit.allocation import zeros
from rigcompile._jit.kernel import inlined, kernel

# A longer stretch is halved without looking for its worst sample, or a long repeating motion would
# take quadratic time.
_MAX_SEARCHED = 64
# How much of a node's squared error along its own lines is forgiven. It hardly shows.
_SLIDE_DISCOUNT = 0.85


@kernel
def reduce_channel(times: Floats, values: Floats, tolerances: Floats, starts: Ints) -> Bools:
    """Flag the samples that must be keys, by the Douglas-Peucker algorithm.

    Args:
        times: (N,) rising within each curve.
        values: (N,).
        tolerances: (N,) how far each may be missed.
        starts: Where each curve's run of samples starts, and where the last ends.
    """
    is_key = zeros(len(times), np.bool_)
    for curve in range(len(starts) - 1):
        first, final = starts[curve], starts[curve + 1] - 1
        is_key[first] = is_key[final] = True
        while first < final:
            last = _next_key(is_key, first)
            slope = (values[last] - values[first]) / (times[last] - times[first])
            worst = first
            worst_miss = 1.0
            for sample in range(first + 1, last):
                expected = values[first] + slope * (times[sample] - times[first])
                miss = abs(values[sample] - expected) / tolerances[sample]
                if miss > worst_miss:
                    worst = sample
                    worst_miss = miss
            if worst == first:
                first = last
            elif last - first > _MAX_SEARCHED:
                is_key[(first + last) // 2] = True
            else:
                is_key[worst] = True
    return is_key


@kernel
def straighten_paths(  # noqa: PLR0917
    frames: Ints, times: Floats, points: Floats, directions: Floats, starts: Ints, tolerance: float
) -> Floats:
    """Move the samples of nodes' paths on to a few straight stretches.

    A stretch that misses is split at its roundest frame. So neighbouring nodes turn at the same
    frames, and the pen between them needs keys for one of them, not for both.

    Args:
        frames: (N,) consecutive within each path.
        times: (N,) of those frames.
        points: (N, 3).
        directions: (N, 2, 3) unit vectors along two of the node's lines, or zero.
        starts: Where each path's run of samples starts, and where the last ends.
        tolerance: How far a sample may be moved across those lines.
    """
    moved = points.copy()
    is_key = zeros(len(frames), np.bool_)
    for path in range(len(starts) - 1):
        first, final = starts[path], starts[path + 1] - 1
        is_key[final] = True
        while first < final:
            last = _next_key(is_key, first)
            fits = True
            for sample in range(first + 1, last):
                t = (times[sample] - times[first]) / (times[last] - times[first])
                for axis in range(3):
                    moved[sample, axis] = (1 - t) * points[first, axis] + t * points[last, axis]
                fits = _visible_error(points, moved, directions, sample) <= tolerance**2
                if not fits:
                    break
            if fits:
                for axis in range(3):
                    moved[last, axis] = points[last, axis]
                first = last
            else:
                is_key[first + _roundest_between(frames[first], frames[last]) - frames[first]] = (
                    True
                )
    return moved


@inlined
def _next_key(is_key: Bools, sample: int) -> int:
    key = sample + 1
    while not is_key[key]:
        key += 1
    return key


@inlined
def _visible_error(points: Floats, moved: Floats, directions: Floats, sample: int) -> float:
    """Give the squared distance that a sample has moved, as the worse of its lines shows it."""
    distance_squared = 0.0
    along_first = along_second = 0.0
    for axis in range(3):
        miss = moved[sample, axis] - points[sample, axis]
        distance_squared += miss * miss
        along_first += miss * directions[sample, 0, axis]
        along_second += miss * directions[sample, 1, axis]
    return distance_squared - _SLIDE_DISCOUNT * min(along_first**2, along_second**2)


@inlined
def _roundest_between(low: int, high: int) -> int:
    """Find the number strictly between two that is divisible by the highest power of two."""
    step = 1
    while (low // (2 * step) + 1) * 2 * step < high:
        step *= 2
    return (low // step + 1) * step
