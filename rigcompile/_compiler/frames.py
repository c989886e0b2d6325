"""When each frame is sampled, and when it is shown."""

from dataclasses import dataclass
from math import ceil, floor

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, Ints
from rigcompile._tempo import Tempo

_SLACK = 1e-6  # of a frame: an end this close to a frame's start does not begin that frame


@dataclass(frozen=True, eq=False)
class Frames:
    seconds: Floats  # (F,) from beat 0, unrounded
    edges: Ints  # (F + 1,) chart milliseconds: frame n is shown from edge n until edge n + 1

    rate: float  # frames a second, at the start

    def __len__(self) -> int:
        return len(self.seconds)

    def at(self, time: float) -> "Frames | None":
        """Only the frame that is shown at a chart millisecond, if any is."""
        index = int(np.searchsorted(self.edges, time, side="right")) - 1
        return (
            Frames(self.seconds[index : index + 1], self.edges[index : index + 2], self.rate)
            if 0 <= index < len(self)
            else None
        )

    @staticmethod
    def of(clock: Tempo, per_tick: float, window: tuple[float, float], start: float) -> "Frames":
        """The frames that cover a window of seconds, at `per_tick` frames to each beat of `clock`.

        They are counted from beat 0, at chart time `start`, so a shorter window gives a slice of a longer.
        """
        _limits.check(
            max(map(abs, window)),
            _limits.SECONDS,
            "seconds",
            "Shorten the animation. A scene's times are beats, not milliseconds.",
        )
        first, last = (clock.beats(window) * per_tick).tolist()
        _limits.check(
            last - first, _limits.FRAMES, "frames", "Lower --fps or shorten the animation."
        )
        numbers = np.arange(
            floor(first + _SLACK), max(ceil(last - _SLACK), floor(first + _SLACK) + 1)
        )
        seconds = clock.seconds(numbers / per_tick)
        rate = per_tick / float(clock.beat_length(window[0]))
        offsets = np.round(1000 * np.array([window[0], *seconds[1:], window[1]]), 6)
        return Frames(seconds, floor(start) + np.rint(start % 1 + offsets).astype(np.int64), rate)
