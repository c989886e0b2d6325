"""When each frame is sampled, and when it is shown."""

from dataclasses import dataclass
from math import ceil, floor
from typing import NamedTuple

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, Ints
from rigcompile._tempo import Tempo

_SLACK = 1e-6  # of a frame: an end this close to a frame's start does not begin that frame


class Interval(NamedTuple):
    """A stretch of seconds from beat 0."""

    start: float
    end: float


@dataclass(frozen=True, eq=False)
class Frames:
    """F frames of one actor."""

    seconds: Floats  # (F,) from beat 0, unrounded: when each is posed
    edges: Ints  # (F + 1,) chart milliseconds: frame n is shown from edge n until edge n + 1
    rate: float  # frames a second, at the start
    closes_loop: bool  # whether they are exactly one cycle, so that the last leads to the first

    def __len__(self) -> int:
        return len(self.seconds)


def frames_over(
    window: Interval, clock: Tempo, frames_a_beat: float, *, beat_zero: float, closes_loop: bool
) -> Frames:
    """Make the frames that cover a window.

    They are counted from beat 0, so a shorter window gives a slice of a longer.

    Args:
        window: The seconds to cover.
        clock: Whose beats the frames divide: the song's, or a steady one for a rate in seconds.
        frames_a_beat: Of that clock.
        beat_zero: Its chart millisecond.
        closes_loop: Whether the window is one cycle of a loop.
    """
    way_out = "Shorten the animation. A scene's times are beats, not milliseconds."
    _limits.check(max(map(abs, window)), _limits.SECONDS, "seconds", way_out)
    start, end = (clock.beats(window) * frames_a_beat).tolist()
    _limits.check(end - start, _limits.FRAMES, "frames", "Lower --fps or shorten the animation.")

    first = floor(start + _SLACK)
    stop = max(ceil(end - _SLACK), first + 1)
    seconds = clock.seconds(np.arange(first, stop) / frames_a_beat)

    # Rounding twice keeps float error from tipping a time that lies on a half millisecond.
    offsets = np.round(1000 * np.array([window.start, *seconds[1:], window.end]), 6)
    edges = floor(beat_zero) + np.rint(beat_zero % 1 + offsets).astype(np.int64)
    rate = frames_a_beat / float(clock.beat_length(window.start))
    return Frames(seconds, edges, rate, closes_loop)


def frame_at(frames: Frames, time: float) -> Frames | None:
    """Pick the one frame that is shown at a chart millisecond, if any is."""
    return frames_between(frames, time, time)


def frames_between(frames: Frames, start: float, end: float) -> Frames | None:
    """Pick the frames that are shown from one chart millisecond to another, if any are."""
    after_start, after_end = np.searchsorted(frames.edges, [start, end], side="right").tolist()
    first = max(after_start - 1, 0)
    stop = min(after_end, len(frames))
    if first >= stop:
        return None
    edges = frames.edges[first : stop + 1]
    return Frames(frames.seconds[first:stop], edges, frames.rate, closes_loop=False)
