"""ArcCreate's channels, which are numbers that depend on time. Their counterpart is channels.js."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._chart.key_easings import Easing, linear
from rigcompile._chart.statements import Timing
from rigcompile._stage.camera import MIN_WIDE_ASPECT
from rigcompile._stage.space import depth_rate

_SCREEN_HEIGHT = 1080  # pixels


class PlayerContext(NamedTuple):
    """The player's settings that a channel can read."""

    note_speed: float
    aspect: float


@dataclass(frozen=True, eq=False)
class KeyTable:
    """The keys of one channel, of which there is at least one."""

    times: Floats  # (K,) ms, in order
    values: Floats  # (K,)
    easing_numbers: Ints  # (K,) indices into `easings`, each for the stretch after its key
    easings: list[Easing]

    def at(self, times: Floats) -> Floats:
        """Interpolate at (F,) times. The first and last values hold for ever."""
        following = np.searchsorted(self.times, times, side="right")
        before = np.maximum(following - 1, 0)
        after = np.minimum(following, len(self.times) - 1)
        # Beyond the ends the two keys are one, and no time lies between them.
        durations = np.maximum(self.times[after] - self.times[before], 1)
        t = ((times - self.times[before]) / durations).clip(0, 1)

        weights: Floats = np.empty_like(t)
        for number, easing in enumerate(self.easings):
            uses_easing = self.easing_numbers[before] == number
            weights[uses_easing] = easing(t[uses_easing])
        values = self.values[before] + weights * (self.values[after] - self.values[before])
        return np.asarray(np.where(times <= self.times[0], self.values[0], values))


@dataclass(frozen=True, eq=False, slots=True, kw_only=True)
class Channel:
    """One unit of a .sc.json, with the channels that it reads.

    Attributes:
        kind: Its type, without "channel." or "context.".
        value: A constant's.
        easing: A saw's.
        timings: Of the group that a "bpm", a "divisor" or a "floorposition" reads.
        depth: The levels of channels in it, with itself.
        steps: The most channels that are read to find one value.
    """

    kind: str
    inputs: tuple["Channel", ...] = ()
    value: float = 0.0
    keys: KeyTable | None = None
    easing: Easing = linear
    timings: Sequence[Timing] = ()
    depth: int = 1
    steps: int = 1

    def at(self, times: Floats, context: PlayerContext) -> Floats:
        """Evaluate it at (F,) whole milliseconds. A division by zero is not finite."""
        with np.errstate(all="ignore"):
            return np.broadcast_to(_evaluate(self, times, context), times.shape)


def _clamp(value: Floats, low: Floats, high: Floats) -> Floats:
    """Clamp as Unity does, where `low` wins if the limits are reversed."""
    return np.where(value < low, low, np.minimum(value, high))


_ARITHMETIC: dict[str, Callable[..., Floats]] = {
    "negate": np.negative,
    "inverse": np.reciprocal,
    "sum": np.add,
    "product": np.multiply,
    "min": np.minimum,
    "max": np.maximum,
    "modulo": np.fmod,
    "exp": np.power,
    "clamp": _clamp,
}
_WAVES: dict[str, Easing] = {"sine": np.sin, "cos": np.cos}

INPUT_COUNTS = {
    **dict.fromkeys(("negate", "inverse"), 1),
    **dict.fromkeys(("sum", "product", "min", "max", "modulo", "exp"), 2),
    "clamp": 3,
    **dict.fromkeys(("saw", *_WAVES), 4),
    "condition": 5,
}
SETTINGS: dict[str, Callable[[PlayerContext], float]] = {
    "droprate": lambda context: depth_rate(context.note_speed),
    "globaloffset": lambda _: 0.0,
    "screenwidth": lambda context: round(_SCREEN_HEIGHT * context.aspect),
    "screenheight": lambda _: _SCREEN_HEIGHT,
    "is16by9": lambda context: float(context.aspect > MIN_WIDE_ASPECT),
}
TIMING_KINDS = ("bpm", "divisor", "floorposition")


def reachable(channels: Iterable[Channel]) -> set[Channel]:
    """Collect these channels and all that they read."""
    found = set(channels)
    waiting = list(found)
    while waiting:
        unseen = set(waiting.pop().inputs) - found
        found |= unseen
        waiting += unseen
    return found


def _evaluate(channel: Channel, times: Floats, context: PlayerContext) -> Floats | float:
    """Find (F,) values, or one number if they are all the same."""
    kind = channel.kind
    if kind == "const":
        return channel.value
    if channel.keys:
        return channel.keys.at(times)
    if kind == "condition":
        return _choose(channel, times, context)
    if not channel.inputs:
        return _read_context(channel, times, context)

    inputs = [_evaluate(source, times, context) for source in channel.inputs]
    if kind in _ARITHMETIC:
        return _ARITHMETIC[kind](*inputs)

    period, offset, low, high = inputs
    if kind == "saw":
        weights = channel.easing(np.fmod(times + offset, period) / period)
    else:
        # As in ArcCreate, a wave swings about `low`, not between the two.
        weights = _WAVES[kind](2 * np.pi * (times + offset) / period)
    return low + weights * (high - low)


def _choose(condition: Channel, times: Floats, context: PlayerContext) -> Floats:
    """Evaluate each branch at only the times that take it, so that a tree of them is cheap."""
    control, threshold, *branches = condition.inputs
    excess = _evaluate(control, times, context) - _evaluate(threshold, times, context)
    excess = np.broadcast_to(excess, times.shape)
    is_above = excess > 0
    is_equal = excess == 0
    is_below = ~(is_above | is_equal)

    values = np.empty(times.shape)
    for branch, is_taken in zip(branches, (is_above, is_equal, is_below), strict=True):
        taken_times = times[is_taken]
        if len(taken_times):
            values[is_taken] = _evaluate(branch, taken_times, context)
    return values


def _read_context(channel: Channel, times: Floats, context: PlayerContext) -> Floats | float:
    if channel.kind == "currenttiming":
        return times
    if channel.kind in SETTINGS:
        return float(SETTINGS[channel.kind](context))

    starts, bpms, beats = np.array(channel.timings).T
    timing = np.maximum(np.searchsorted(starts, times, side="right") - 1, 0)
    if channel.kind == "bpm":
        return np.asarray(bpms[timing])
    if channel.kind == "divisor":
        return np.asarray(beats[timing])
    positions = np.concatenate([[0], np.cumsum(np.diff(starts) * bpms[:-1])])
    return np.asarray(positions[timing] + (times - starts[timing]) * bpms[timing])
