"""Keying pens along their tracks.

Between two tracks a pen jumps within a millisecond, or is hidden, so it is never seen on its way.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rigcompile._arrays import Floats, Ints, offsets
from rigcompile._backends.pens.channels import PenSpace, channel_samples, swing
from rigcompile._backends.pens.pen import Channel, Keys
from rigcompile._backends.pens.reduction import reduce_channel
from rigcompile._backends.pens.tracks import Tracks

_CHANNEL_SHARE = 0.4  # of the tolerance. Only this error can open a gap between two pens.
_MAX_SUBSTEPS = 8  # of a frame, for a pen that turns fast
_STILL = 0.02  # of a channel's tolerance: a smaller change is none


@dataclass(frozen=True, eq=False)
class _Curves:
    """The samples of T tracks."""

    times: Floats  # (N,) milliseconds
    ends: Floats  # (N, 2, 3) in the pens' space
    starts: Ints  # (T + 1,)

    @cached_property
    def tracks(self) -> Ints:
        """(N,) the track of each sample."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))


@dataclass(frozen=True, eq=False, kw_only=True)
class Keyer:
    """Keys the pens of one actor."""

    tracks: Tracks
    pens: Ints  # (T,): the pen that draws each track
    frame_times: Ints  # (F + 1,) the milliseconds at which frames start and end
    space: PenSpace
    width: float

    def key(self, tolerance: float) -> list[dict[Channel, Keys]]:
        """Give each pen the keys that keep its ends within about this distance of their paths."""
        tracks = self.tracks
        points = tracks.paths.straightened(self.frame_times, tolerance) @ self.space.from_stage.T

        # From here on, tracks are in order of their pens, and then of time.
        times = self.frame_times[tracks.frames]
        order = np.lexsort((times[tracks.starts[:-1]], self.pens))
        counts = np.diff(tracks.starts)[order]
        starts = offsets(counts)
        rows = np.arange(starts[-1]) + np.repeat(tracks.starts[order] - starts[:-1], counts)
        curves = _Curves(
            times[rows].astype(float),
            points.take(tracks.samples.take(rows, axis=0), axis=0),
            starts,
        )

        channel_tolerance = min(_CHANNEL_SHARE * tolerance, self.width / 2)
        curves = _subdivide(curves, self.space, channel_tolerance)
        samples = channel_samples(
            self.space, curves.ends, width=self.width, tolerance=channel_tolerance
        )
        channels = {
            name: self._key_channel(curves, self.pens[order], *each, hides=name == "length")
            for name, each in samples.items()
        }
        return [
            dict(zip(channels, keys, strict=True)) for keys in zip(*channels.values(), strict=True)
        ]

    def _key_channel(
        self, curves: _Curves, pens: Ints, values: Floats, tolerances: Floats, *, hides: bool
    ) -> list[Keys]:
        """Key one channel of every pen. If it `hides` a pen, it is 0 while that has no track."""
        rows = np.flatnonzero(reduce_channel(curves.times, values, tolerances, curves.starts))
        key_tracks = curves.tracks[rows]
        key_pens = pens[key_tracks]
        times = curves.times[rows].astype(np.int64)
        values = values[rows]
        is_last = np.diff(key_tracks, append=len(pens)) != 0
        is_still = np.abs(np.diff(values, append=np.inf)) <= _STILL * tolerances[rows]
        holds = is_last | is_still
        is_handed_over = is_last & (np.diff(times, append=-1) == 0)
        is_handed_over &= np.diff(key_pens, append=-1) == 0

        # A track's last key is needless after a hold, or if the next track starts from its value.
        # If it stays, it makes way for that track's first key, or for the key that hides the pen.
        follows_hold = np.roll(holds, 1)
        is_needless = is_last & (follows_hold | (is_handed_over & is_still))
        makes_way = is_handed_over | (is_last & hides)
        kept = ~is_needless
        columns = [key_pens[kept], (times - makes_way)[kept], values[kept], holds[kept]]
        if hides:
            is_hidden_after = is_last & ~is_handed_over & (times < self.frame_times[-1])
            is_first = np.diff(key_pens, prepend=-1) != 0
            is_hidden_before = is_first & (times > self.frame_times[0])
            hidden_times = np.where(is_hidden_after, times, self.frame_times[0])
            hidden = is_hidden_after | is_hidden_before
            count = hidden.sum()
            extra = [key_pens[hidden], hidden_times[hidden], np.zeros(count), np.ones(count, bool)]
            columns = [np.concatenate(pair) for pair in zip(columns, extra, strict=True)]
        return _split_by_pen(*columns, still=_STILL * float(tolerances.min()))


def _subdivide(curves: _Curves, space: PenSpace, tolerance: float) -> _Curves:
    """Add samples within the frames in which a pen's far end would swing wide of its node."""
    directions = curves.ends[:, 1] - curves.ends[:, 0]
    following = np.arange(1, len(directions) + 1)
    following[curves.starts[1:] - 1] -= 1  # A track's last sample leads to itself.
    durations = curves.times[following] - curves.times

    # Halving a step quarters its swing.
    needed = np.ceil(np.sqrt(swing(space, directions, following) / tolerance))
    substeps = np.minimum(needed, durations // 2).clip(1, _MAX_SUBSTEPS).astype(np.int64)
    new_starts = offsets(substeps)
    rows = np.repeat(np.arange(len(substeps)), substeps)
    fractions = (np.arange(len(rows)) - new_starts[rows]) / substeps[rows]
    elapsed = np.rint(fractions * durations[rows])  # Keys are at whole milliseconds.
    fractions = elapsed / np.maximum(durations[rows], 1)
    ends = np.repeat(curves.ends, substeps, axis=0)
    added = np.flatnonzero(fractions)
    steps = curves.ends[following[rows[added]]] - ends[added]
    ends[added] += fractions[added, None, None] * steps
    return _Curves(curves.times[rows] + elapsed, ends, new_starts[curves.starts])


def _split_by_pen(
    pens: Ints, times: Ints, values: Floats, holds: Ints, *, still: float
) -> list[Keys]:
    """Sort keys out to their pens, without those that repeat a value that is held."""
    # They are nearly in order already, of which a stable sort on one key takes advantage.
    order = np.argsort(pens * (np.ptp(times) + 1) + times, kind="stable")
    pens, times, values, holds = (column[order] for column in (pens, times, values, holds))
    same_pen = np.diff(pens, prepend=-1) == 0
    steps = np.rint(values / still)
    is_repeat = same_pen & holds & np.roll(holds, 1) & (steps == np.roll(steps, 1))
    is_overwritten = np.roll(same_pen & (times == np.roll(times, 1)), -1)
    kept = np.flatnonzero(~is_repeat & ~is_overwritten)
    each_pen = np.split(kept, np.flatnonzero(np.diff(pens[kept])) + 1)
    return [Keys(times[rows], values[rows], holds[rows]) for rows in each_pen]
