"""The frames that pens are keyed for: all of an actor's, or one cycle if it only repeats itself."""

from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Ints
from rigcompile._backends.pens.pen import Loop
from rigcompile._draw.drawings import SampledPoses

_MAX_JITTER = 1.01  # milliseconds that rounding can put between a frame and a steady rate
_MAX_PERIODS_TRIED = 64
_MIN_CYCLES = 1.5  # With fewer, a loop's own machinery costs more than it saves.


@dataclass(frozen=True, eq=False)
class Timeline:
    """The F frames that are keyed."""

    sequence: Ints  # (F + 1,): the pose of each, and the pose that the last leads to
    times: Ints  # (F + 1,) rising milliseconds at which they start and end
    loop: Loop | None

    @property
    def seconds(self) -> float:
        """How long it lasts."""
        return float(self.times[-1] - self.times[0]) / 1000

    def only(self, frames: Ints) -> "Timeline":
        """Keep these frames, the last of which is the end."""
        return Timeline(self.sequence[frames], self.times[frames], self.loop)


def choose_timeline(sampled: SampledPoses, *, reuse: bool) -> Timeline:
    """Give one cycle of an actor's frames if they repeat at a steady rate, or else all of them."""
    sequence = sampled.sequence
    edges = sampled.edges
    if len(sampled.poses) == 1:
        return Timeline(sequence[[0, 0]], edges[[0, -1]], None)

    period = _period(sequence) if reuse else None
    # The first and the last frame may be cut short, so only the edges between count.
    inner_edges = edges[1:-1]
    if period and len(inner_edges) > 1:
        frames = np.arange(1, len(sequence))
        frame_length, origin = np.polyfit(frames, inner_edges, 1).tolist()
        if np.abs(origin + frame_length * frames - inner_edges).max() <= _MAX_JITTER:
            times = np.rint(frame_length * np.arange(period + 1)).astype(np.int64)
            cycle = Timeline(sequence[: period + 1], times, Loop(origin, frame_length * period))
            return _without_instants(cycle)

    # The last frame of exactly one cycle leads to the first. Any other last frame holds.
    last = sequence[-1]
    closes_loop = sampled.poses.neighbours[last, 1] == sequence[0]
    poses = np.append(sequence, sequence[0] if closes_loop else last)
    return _without_instants(Timeline(poses, edges, None))


def _without_instants(timeline: Timeline) -> Timeline:
    """Drop the frames that last less than a millisecond, as one that is cut short may."""
    lasting = np.flatnonzero(np.diff(timeline.times) > 0)
    return timeline.only(np.append(lasting, len(timeline.times) - 1))


def _period(sequence: Ints) -> int | None:
    """Find the fewest frames after which a sequence of poses always repeats."""
    # The rarest pose gives the fewest periods to try.
    appearances = np.flatnonzero(sequence == np.bincount(sequence).argmin())
    for period in (appearances[1 : _MAX_PERIODS_TRIED + 1] - appearances[0]).tolist():
        repeats = np.array_equal(sequence[period:], sequence[:-period])
        if repeats and len(sequence) >= _MIN_CYCLES * period:
            return int(period)
    return None
