"""Animation curves: one number over time, with stepped, linear and cubic keys."""

from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._formats.fbx.records import Record, damaged
from rigcompile._formats.fbx.tangents import Tangents, find_tangents, has_flag

# A key's flags, which rule the span after it.
_STEPPED = 0x2
_CUBIC = 0x8
_STEPS_TO_NEXT = 0x100

# The letters for what a curve does outside its keys. Any other holds the end key.
_REPEAT = "R"
_REPEAT_WITH_OFFSET = "A"
_MIRROR = "M"
_KEEP_SLOPE = "K"

_ATTRIBUTES_PER_KEY = 4
_BISECTIONS = 30
_STEP_SECONDS = 1e-4  # how long a step takes once it is baked to linear keys
_SAME_TIME = 1e-7  # Exporters round a frame's time to ticks in different ways.


@dataclass(frozen=True, eq=False, kw_only=True)
class Curve:
    """K keys, of which there is at least one.

    Attributes:
        times: (K,) seconds, never falling.
        values: (K,).
        flags: (K,) how each key is interpolated.
        tangents: Those of each span, if any is cubic.
        record: The curve as it is stored, which says how it is extrapolated.
    """

    times: Floats
    values: Floats
    flags: Ints
    tangents: Tangents | None
    record: Record

    def sample(self, times: Floats) -> Floats:
        """Evaluate it at (F,) seconds."""
        values = self._interpolate(times)
        if self.times[-1] - self.times[0] > _SAME_TIME:
            early = times < self.times[0] - _SAME_TIME
            late = times > self.times[-1] + _SAME_TIME
            for outside, side in ((early, "Pre"), (late, "Post")):
                rule = self.record.child(f"{side}-Extrapolation")
                if rule.children and outside.any():
                    values[outside] = self._extrapolate(times[outside], rule)
        return values

    def corners(self) -> Floats:
        """List the times that baking must keep: every key, and the other side of every step."""
        jumps = has_flag(self.flags[:-1], _STEPPED) & (np.diff(self.values) != 0)
        at_start = has_flag(self.flags[:-1], _STEPS_TO_NEXT)
        after_steps = self.times[:-1][jumps & at_start] + _STEP_SECONDS
        before_steps = self.times[1:][jumps & ~at_start] - _STEP_SECONDS
        return np.concatenate([self.times, after_steps, before_steps])

    def _interpolate(self, times: Floats) -> Floats:
        keys_reached = np.searchsorted(self.times, times + _SAME_TIME, side="right")
        before = np.maximum(keys_reached - 1, 0)
        after = np.minimum(before + 1, len(self.times) - 1)
        elapsed = times - self.times[before]
        interval = self.times[after] - self.times[before]
        values = self.values[before]

        # Only times between keys need more, and a baked motion has none.
        between = (elapsed > _SAME_TIME) & (interval > 0)
        spans = before[between]
        fraction = elapsed[between] / interval[between]
        values[between] = self._within_spans(spans, fraction)
        return np.asarray(values)

    def _within_spans(self, spans: Ints, fraction: Floats) -> Floats:
        start = self.values[spans]
        end = self.values[spans + 1]
        flags = self.flags[spans]
        values = start + fraction * (end - start)

        if self.tangents is not None and len(spans):
            interval = self.times[spans + 1] - self.times[spans]
            out_weight = self.tangents.out_weights[spans]
            in_weight = self.tangents.in_weights[spans]
            out_handle = start + self.tangents.out_slopes[spans] * out_weight * interval
            in_handle = end - self.tangents.in_slopes[spans] * in_weight * interval
            t = _bezier_parameter(out_weight, 1 - in_weight, fraction)
            cubic = _bezier((start, out_handle, in_handle, end), t)
            values = np.where(has_flag(flags, _CUBIC), cubic, values)

        held = np.where(has_flag(flags, _STEPS_TO_NEXT), end, start)
        return np.where(has_flag(flags, _STEPPED), held, values)

    def _extrapolate(self, times: Floats, rule: Record) -> Floats:
        """Evaluate it at times that are all before its keys, or all after them."""
        letter = rule.child("Type")
        mode = letter.text() or chr(letter.integer() % 128)
        first = self.times[0]
        period = self.times[-1] - first
        if mode == _KEEP_SLOPE:
            edge = 0 if times[0] < first else -1
            return np.asarray(
                self.values[edge] + self._end_slope(edge) * (times - self.times[edge])
            )
        if mode not in (_REPEAT, _REPEAT_WITH_OFFSET, _MIRROR):
            return self._interpolate(times)

        cycles = np.floor((times - first + _SAME_TIME) / period)
        repetitions = rule.child("Repetition").integer(default=-1)
        if repetitions >= 0:
            cycles = np.clip(cycles, -float(repetitions), float(repetitions))
        phase = times - first - cycles * period
        if mode == _MIRROR:
            phase = np.where(cycles % 2 == 1, period - phase, phase)
        values = self._interpolate(first + phase)
        if mode == _REPEAT_WITH_OFFSET:
            values += cycles * (self.values[-1] - self.values[0])
        return values

    def _end_slope(self, edge: int) -> float:
        """Find the slope at the first key, if `edge` is 0, or at the last, if it is -1."""
        flags = self.flags[:-1][edge]
        interval = np.diff(self.times)[edge]
        if flags & _STEPPED or interval == 0:
            return 0.0
        if flags & _CUBIC and self.tangents is not None:
            slopes = self.tangents.out_slopes if edge == 0 else self.tangents.in_slopes
            return float(slopes[edge])
        return float(np.diff(self.values)[edge] / interval)


def read_curve(record: Record, ticks_per_second: int) -> Curve | None:
    """Decode an AnimationCurve, or give None if it has no keys."""
    times = record.child("KeyTime").floats() / ticks_per_second
    values = record.child("KeyValueFloat").floats()
    if len(times) != len(values):
        raise damaged(f"a curve has {len(times):,} times for {len(values):,} values")
    if len(times) == 0:
        return None
    if (np.diff(times) < 0).any():
        raise damaged("a curve's keys are out of order")

    flags, attributes = _key_attributes(record, len(times))
    cubic = has_flag(flags, _CUBIC) & ~has_flag(flags, _STEPPED)
    tangents = None
    if cubic.any() and len(times) > 1:
        tangents = find_tangents(times, values, np.where(cubic, flags, 0), attributes)
    return Curve(times=times, values=values, flags=flags, tangents=tangents, record=record)


def _key_attributes(record: Record, key_count: int) -> tuple[Ints, Floats]:
    """Expand the run-length-coded (K,) flags and (K, 4) float32 attributes of the keys."""
    flags = record.child("KeyAttrFlags").integers()
    run_lengths = record.child("KeyAttrRefCount").integers().clip(0, key_count)
    stored = record.child("KeyAttrDataFloat").array()
    if len(flags) == 0:  # Simple exporters give none, and mean linear keys.
        return np.zeros(key_count, int), np.zeros((key_count, _ATTRIBUTES_PER_KEY), np.float32)

    sizes_agree = len(stored) == _ATTRIBUTES_PER_KEY * len(flags) and len(run_lengths) == len(flags)
    if not sizes_agree or run_lengths.sum() < key_count:
        raise damaged("a curve's attributes do not fit its keys")

    # The attributes are bit fields as much as numbers, and NaN is dealt with where they are used.
    with np.errstate(all="ignore"):
        # ASCII files print each float's bits as an integer, except in the earliest versions.
        if stored.itemsize == np.dtype(float).itemsize and (stored == np.rint(stored)).all():
            stored = stored.astype(np.int64).astype(np.uint32).view(np.float32)
        attributes = stored.astype(np.float32).reshape(-1, _ATTRIBUTES_PER_KEY)
    runs = np.searchsorted(np.cumsum(run_lengths), np.arange(key_count), side="right")
    return flags[runs], attributes[runs]


def _bezier(points: tuple[Floats | float, Floats, Floats, Floats | float], t: Floats) -> Floats:
    start, out_handle, in_handle, end = points
    u = 1 - t
    from_handles = 3 * u * t * (u * out_handle + t * in_handle)
    return np.asarray(u**3 * start + from_handles + t**3 * end)


def _bezier_parameter(out_handle: Floats, in_handle: Floats, fraction: Floats) -> Floats:
    """Find where a Bezier curve from 0 to 1 reaches each fraction, by bisection."""
    if np.allclose(out_handle, 1 / 3) and np.allclose(in_handle, 2 / 3):
        return fraction
    low = np.zeros_like(fraction)
    for step in 0.5 ** np.arange(1, _BISECTIONS + 1):
        middle = low + step
        reached = _bezier((0.0, out_handle, in_handle, 1.0), middle)
        low = np.where(reached <= fraction, middle, low)
    return low
