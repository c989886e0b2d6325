"""The tangents of cubic keys. A file stores those set by hand, and only a rule for the others."""

from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints

# A cubic key's flags.
_TCB = 0x200  # Kochanek and Bartels's tension, continuity and bias
_USER = 0x400
_FLAT_BESIDE_EQUAL = 0x1000
_TIME_INDEPENDENT = 0x2000
_NO_OVERSHOOT = 0x4000
_OUT_WEIGHTED = 0x1000000
_NEXT_IN_WEIGHTED = 0x2000000

# The columns of a key's attributes. The third packs two 16-bit weights.
_OUT_SLOPE = 0
_NEXT_IN_SLOPE = 1
_WEIGHTS = 2
_WEIGHT_UNIT = 1e-4
_DEFAULT_WEIGHT = 1 / 3
_PERCENT = 0.01
_MAX_RELATIVE_BIAS = 5
_EXCESS_BIAS_SLOPE = 40
_STRAIGHT_TOLERANCE = 1e-5


@dataclass(frozen=True, eq=False, kw_only=True)
class Tangents:
    """How each of the (K - 1,) spans leaves its first key and enters its second.

    A slope is in units a second. A weight is a Bezier handle's length as a fraction of the span.
    """

    out_slopes: Floats
    in_slopes: Floats
    out_weights: Floats
    in_weights: Floats


def has_flag(flags: Ints, flag: int) -> Bools:
    """Test one bit of each key's flags."""
    return np.asarray(flags & flag != 0)


def find_tangents(times: Floats, values: Floats, flags: Ints, attributes: Floats) -> Tangents:
    """Find the tangents of at least two keys.

    Args:
        times: (K,) seconds.
        values: (K,).
        flags: (K,), which are 0 for a key that is not cubic.
        attributes: (K, 4) float32, as they are stored.
    """
    packed = attributes.view(np.uint32)[:-1, _WEIGHTS]
    stored_out = (packed & 0xFFFF) * _WEIGHT_UNIT
    stored_in = (packed >> 16) * _WEIGHT_UNIT
    out_weights = np.where(has_flag(flags[:-1], _OUT_WEIGHTED), stored_out, _DEFAULT_WEIGHT)
    in_weights = np.where(has_flag(flags[:-1], _NEXT_IN_WEIGHTED), stored_in, _DEFAULT_WEIGHT)

    numbers = np.nan_to_num(attributes).astype(float)
    intervals = np.diff(times)
    # Two keys at one time make a cut, which has no slope.
    secants = np.diff(values) / np.where(intervals > 0, intervals, np.inf)

    # From here on, slopes are by key. A TCB key's attributes hold no slope for the next key.
    is_tcb = has_flag(flags, _TCB)
    leaving = numbers[:, _OUT_SLOPE]
    entering = np.roll(np.where(is_tcb, 0, numbers[:, _NEXT_IN_SLOPE]), 1)

    # An automatic key stores a bias in place of each slope.
    is_automatic = (flags != 0) & ~has_flag(flags, _USER | _TCB)
    bounds = _slope_bounds(secants, flags, out_weights, in_weights)
    automatic_in = _automatic_slopes(intervals, secants, flags, -entering).clip(*bounds)
    automatic_out = _automatic_slopes(intervals, secants, flags, leaving).clip(*bounds)
    entering = np.where(is_automatic, automatic_in, entering)
    leaving = np.where(is_automatic, automatic_out, leaving)

    tcb_in, tcb_out = _tcb_slopes(secants, numbers)
    return Tangents(
        out_slopes=np.where(is_tcb, tcb_out, leaving)[:-1],
        in_slopes=np.where(is_tcb, tcb_in, entering)[1:],
        out_weights=out_weights,
        in_weights=in_weights,
    )


def _either_side(by_span: Floats) -> tuple[Floats, Floats]:
    """Give each key the values of the spans before and after it. An end key has one for both."""
    padded = np.pad(by_span, 1, mode="edge")
    return padded[:-1], padded[1:]


def _automatic_slopes(intervals: Floats, secants: Floats, flags: Ints, bias: Floats) -> Floats:
    """Find each key's (K,) Catmull-Rom slope, leant towards one neighbour by a percentage."""
    secant_before, secant_after = _either_side(secants)
    interval_before, interval_after = _either_side(intervals)
    total = interval_before + interval_after
    fraction_before = interval_before / np.where(total > 0, total, np.inf)
    chord = secant_after + fraction_before * (secant_before - secant_after)

    mean = (secant_before + secant_after) / 2
    favoured = np.where(bias > 0, secant_after, secant_before)
    biased = mean + _PERCENT * np.abs(bias) * (favoured - mean)

    # MotionBuilder's greatest biases add a slope of their own, even to a straight line.
    excess = np.maximum(_PERCENT * np.abs(bias) - _MAX_RELATIVE_BIAS, 0)
    is_straight = np.abs(favoured - mean) < _STRAIGHT_TOLERANCE
    direction = np.sign(np.where(is_straight, bias, favoured - mean))
    biased += direction * _EXCESS_BIAS_SLOPE * excess**2
    return np.asarray(np.where(has_flag(flags, _TIME_INDEPENDENT), chord, biased))


def _slope_bounds(
    secants: Floats, flags: Ints, out_weights: Floats, in_weights: Floats
) -> tuple[Floats, Floats]:
    """Find the (K,) least and greatest slopes that each automatic key's clamping allows."""
    # At these slopes a handle is level with the neighbouring key. The end keys are flat.
    level_before = np.append(0, secants / np.maximum(in_weights, _WEIGHT_UNIT))
    level_after = np.append(secants / np.maximum(out_weights, _WEIGHT_UNIT), 0)
    least = np.minimum(np.maximum(level_before, level_after), 0)
    greatest = np.maximum(np.minimum(level_before, level_after), 0)

    secant_before, secant_after = _either_side(secants)
    beside_equal = (secant_before == 0) | (secant_after == 0)
    free = np.where(has_flag(flags, _FLAT_BESIDE_EQUAL) & beside_equal, 0, np.inf)
    clamped = has_flag(flags, _NO_OVERSHOOT)
    return np.where(clamped, least, -free), np.where(clamped, greatest, free)


def _tcb_slopes(secants: Floats, attributes: Floats) -> tuple[Floats, Floats]:
    """Find the (K,) slopes into and out of each key, by Kochanek and Bartels's formula."""
    tension, continuity, bias, _ = attributes.T
    # An end key has one neighbour, which counts twice.
    secant_before = np.append(0, secants)
    secant_after = np.append(secants, 0)
    secant_after[0] *= 2
    secant_before[-1] *= 2

    from_before = (1 - tension) * (1 + bias) * secant_before / 2
    from_after = (1 - tension) * (1 - bias) * secant_after / 2
    entering = (1 - continuity) * from_before + (1 + continuity) * from_after
    leaving = (1 + continuity) * from_before + (1 - continuity) * from_after
    return entering, leaving
