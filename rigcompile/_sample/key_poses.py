"""Choosing key poses: the few that are drawn, each held in place of the poses around it.

A *hold* is a run of consecutive poses that one key stands for. Its *error* is the sum of their
distances from the key, each counted once for every frame that shows it. A drawing has a *price* in
the same units, and is made only if it saves more error than that. So fast motion gets short holds
and slow motion long ones, and the price alone decides how many drawings there are.
"""

from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._jit.allocation import full, zeros
from rigcompile._jit.kernel import inlined, kernel
from rigcompile._maths.vectors import length

MAX_HOLD = 12  # poses, which is half a second. Any longer and a dance is a slide show.

_ALIKE = 0.03  # the greatest distance at which poses share a drawing: about a trace's width
_SAME = 0.003  # a distance too small to see: a third of a step of the chart's coordinates
_MAX_LOOKBACK = 2048  # how many of the latest drawings a hold may share, which bounds the time
_BEAT_DISCOUNT = 0.6  # off the price of a hold that starts on a beat
# Off the error of a key at which the motion turns back. The key of least error lies inside an
# extreme, and would shorten every swing.
_EXTREME_DISCOUNT = 0.4
_EXTREME_RADIUS = 2  # poses on either side; with one, a turn between two frames would be missed
_FULL_EXTREME = 0.5  # the fraction of the path through a pose that must double back
_IN_BETWEEN_GAIN = 0.6  # A pose leaves its hold for a drawing within this fraction of the distance.
_MIN_PATH = 1e-9


@dataclass(frozen=True, eq=False, kw_only=True)
class Holds:
    """Every hold that could be made of N poses. Column n is the hold of n + 1 poses."""

    features: Floats  # (N, D), from `pose_features`
    frame_counts: Floats  # (N,): how many frames show each pose
    price_factors: Floats  # (N,): for a hold that starts at each pose
    errors: Floats  # (N, MAX_HOLD), by the hold's first pose
    keys: Ints  # (N, MAX_HOLD): the best key for each


def merge_near_repeats(features: Floats) -> tuple[Ints, Ints]:
    """Count poses as one if they cannot be told apart, as in the cycles of a dance with springs.

    A pose that keeps coming back then weighs as much as all its frames, and so earns more drawings.

    Returns:
        Which of the N poses are kept, in order, and (N,) which of those each pose has become.
    """
    kept, merged = np.unique(_first_look_alikes(features), return_inverse=True)
    return kept, merged


def rate_holds(features: Floats, sequence: Ints, on_beat: Bools) -> Holds:
    """Find the best key for every possible hold, and its error.

    Args:
        features: (N, D) distinct poses, in order of first appearance. So a loop is looked at once,
            and all of its cycles get the same keys.
        sequence: (F,) the pose that each frame shows.
        on_beat: (F,) whether each frame starts on a beat.
    """
    arrives = np.diff(sequence, prepend=-1) != 0
    arrivals = np.bincount(sequence[arrives])
    arrivals_on_beat = np.bincount(sequence[arrives & on_beat], minlength=len(features))
    frame_counts = np.bincount(sequence).astype(float)

    key_factors = 1 - _EXTREME_DISCOUNT * _extremeness(features)
    errors, keys = _best_keys(features, frame_counts, key_factors)
    return Holds(
        features=features,
        frame_counts=frame_counts,
        price_factors=1 - _BEAT_DISCOUNT * arrivals_on_beat / arrivals,
        errors=errors,
        keys=keys,
    )


def choose_keys(holds: Holds, price: float, *, share: bool) -> Ints:
    """Choose the key that stands for each pose: (N,).

    Args:
        holds: The holds to choose from.
        price: Of one drawing, as an error.
        share: Whether a drawing may come back later. If not, it can only be held longer.
    """
    starts = _cheapest_holds(holds.errors, price * holds.price_factors)
    hold_lengths = np.diff(starts)
    own_keys = holds.keys[starts[:-1], hold_lengths - 1]
    lookback = _MAX_LOOKBACK if share else 1
    keys = _share_keys(holds.features, holds.frame_counts, starts, own_keys, price, lookback)
    return np.repeat(keys, hold_lengths)


def add_in_betweens(holds: Holds, key_of_pose: Ints) -> Ints:
    """Let a pose show another hold's key if that is much more like it, which costs no arcs."""
    return _nearer_keys(holds.features, key_of_pose, np.unique(key_of_pose))


def _extremeness(features: Floats) -> Floats:
    """Rate each pose from 0, where the motion passes straight through, to 1 where it turns back."""
    poses = np.arange(len(features))
    before = features[np.maximum(poses - _EXTREME_RADIUS, 0)]
    after = features[np.minimum(poses + _EXTREME_RADIUS, len(features) - 1)]
    path = length(features - before) + length(after - features)
    doubled_back = (path - length(after - before)) / np.maximum(path, _MIN_PATH)
    return np.asarray(np.clip(doubled_back / _FULL_EXTREME, 0, 1), float)


@inlined
def _distance(features: Floats, first: int, second: int, limit: float) -> float:
    """Measure the distance between two poses, or give infinity once it passes `limit`."""
    squared = 0.0
    for column in range(features.shape[1]):
        squared += (features[first, column] - features[second, column]) ** 2
        if squared > limit * limit:
            return np.inf
    return float(np.sqrt(squared))


@kernel
def _first_look_alikes(features: Floats) -> Ints:
    """Find for each pose the nearest kept one within `_SAME`. If there is none, it is kept."""
    look_alikes = np.arange(len(features))
    kept = zeros(len(features), np.int64)
    kept_count = 0
    for pose in range(len(features)):
        limit = _SAME
        for earlier in kept[max(kept_count - _MAX_LOOKBACK, 0) : kept_count]:
            distance = _distance(features, pose, earlier, limit)
            if distance < limit:
                limit = distance
                look_alikes[pose] = earlier
        if look_alikes[pose] == pose:
            kept[kept_count] = pose
            kept_count += 1
    return look_alikes


@kernel
def _best_keys(features: Floats, frame_counts: Floats, key_factors: Floats) -> tuple[Floats, Ints]:
    """Try each pose as the key of every hold that contains it, and keep each hold's best."""
    count = len(features)
    errors = full((count, MAX_HOLD), np.inf, np.float64)
    keys = zeros((count, MAX_HOLD), np.int64)
    errors_before = zeros(2 * MAX_HOLD, np.float64)  # running sums over the poses round one key
    for key in range(count):
        first = max(key - MAX_HOLD + 1, 0)
        end = min(key + MAX_HOLD, count)
        for pose in range(first, end):
            error = frame_counts[pose] * _distance(features, pose, key, np.inf)
            errors_before[pose - first + 1] = errors_before[pose - first] + error

        for start in range(first, key + 1):
            for stop in range(key + 1, min(start + MAX_HOLD, count) + 1):
                error = errors_before[stop - first] - errors_before[start - first]
                error *= key_factors[key]
                if error < errors[start, stop - start - 1]:
                    errors[start, stop - start - 1] = error
                    keys[start, stop - start - 1] = key
    return errors, keys


@kernel
def _cheapest_holds(errors: Floats, prices: Floats) -> Ints:
    """Cut the poses into the H holds of least error plus price, by dynamic programming.

    Returns:
        (H + 1,) the first pose of each hold, and then the number of poses.
    """
    count = len(errors)
    cost_from = zeros(count + 1, np.float64)
    hold_ends = zeros(count, np.int64)
    for start in range(count - 1, -1, -1):
        cost_from[start] = np.inf
        for stop in range(start + 1, min(start + MAX_HOLD, count) + 1):
            cost = prices[start] + errors[start, stop - start - 1] + cost_from[stop]
            if cost < cost_from[start] or stop == start + 1:
                cost_from[start] = cost
                hold_ends[start] = stop

    starts = zeros(count + 1, np.int64)
    hold = 0
    while starts[hold] < count:
        starts[hold + 1] = hold_ends[starts[hold]]
        hold += 1
    return starts[: hold + 1]


@inlined
def _hold_error(features: Floats, frame_counts: Floats, span: tuple[int, int], key: int) -> float:
    error = 0.0
    for pose in range(span[0], span[1]):
        error += frame_counts[pose] * _distance(features, pose, key, np.inf)
    return error


@kernel
def _share_keys(  # noqa: PLR0917
    features: Floats,
    frame_counts: Floats,
    starts: Ints,
    own_keys: Ints,
    price: float,
    lookback: int,
) -> Ints:
    """Give each hold an earlier key that looks like its own, if that adds less than the price."""
    keys = own_keys.copy()
    drawn = zeros(len(keys), np.int64)
    drawn_count = 0
    for hold in range(len(keys)):
        span = (starts[hold], starts[hold + 1])
        own_key = own_keys[hold]
        least_cost = price + _hold_error(features, frame_counts, span, own_key)
        for earlier in drawn[max(drawn_count - lookback, 0) : drawn_count]:
            if _distance(features, own_key, earlier, _ALIKE) < np.inf:
                cost = _hold_error(features, frame_counts, span, earlier)
                if cost < least_cost:
                    least_cost = cost
                    keys[hold] = earlier
        if keys[hold] == own_key:
            drawn[drawn_count] = own_key
            drawn_count += 1
    return keys


@kernel
def _nearer_keys(features: Floats, key_of_pose: Ints, keys: Ints) -> Ints:
    """Move each pose to the nearest of the sorted `keys` that is alike, and much nearer."""
    nearer = key_of_pose.copy()
    for pose in range(len(features)):
        limit = min(_ALIKE, _IN_BETWEEN_GAIN * _distance(features, pose, key_of_pose[pose], np.inf))
        middle = np.searchsorted(keys, pose)
        for key in keys[max(middle - _MAX_LOOKBACK, 0) : middle + _MAX_LOOKBACK]:
            distance = _distance(features, pose, key, limit)
            if distance < limit:
                limit = distance
                nearer[pose] = key
    return nearer
