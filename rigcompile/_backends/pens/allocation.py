"""Sharing tracks out between pens, each of which has one ink and draws one track at a time."""

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._backends.pens.tracks import Tracks
from rigcompile._jit.allocation import empty
from rigcompile._jit.kernel import kernel

# How well a free pen suits a track, from best to worst. One that is already at the track's start
# needs fewer keys, and one that has only just finished need not be hidden.
_IN_PLACE, _JUST_FINISHED, _IDLE, _NEW, _OTHER_INK = range(5)


def allocate_pens(tracks: Tracks, ink_distances: Floats, max_pens: int) -> tuple[Ints, Ints]:
    """Give the pen of each track, and the ink of each pen.

    Args:
        tracks: No more than `max_pens` of them are in any frame.
        ink_distances: (I, I) how unlike the inks are, from 0 to 1.
        max_pens: When there are this many, a track takes the free pen whose ink is most like its.
    """
    firsts = tracks.starts[:-1]
    lasts = tracks.starts[1:] - 1
    frames = tracks.frames
    return _allocate(
        order=np.argsort(frames[firsts], kind="stable"),
        frames=np.column_stack([frames[firsts], frames[lasts]]),
        samples=np.column_stack([tracks.samples[firsts, 0], tracks.samples[lasts, 0]]),
        inks=tracks.inks,
        ink_distances=ink_distances,
        max_pens=max_pens,
    )


@kernel
def _allocate(  # noqa: PLR0917
    order: Ints, frames: Ints, samples: Ints, inks: Ints, ink_distances: Floats, max_pens: int
) -> tuple[Ints, Ints]:
    """Take the tracks in order. `frames` and `samples` are (T, 2): at their starts and ends."""
    pens = empty(len(order), np.int64)
    pen_inks = empty(max_pens, np.int64)
    last_tracks = empty(max_pens, np.int64)
    count = 0
    for track in order:
        best = count
        best_rank = float(_NEW) if count < max_pens else np.inf
        for pen in range(count):
            before = last_tracks[pen]
            if frames[before, 1] > frames[track, 0]:
                continue
            if pen_inks[pen] != inks[track]:
                rank = _OTHER_INK + ink_distances[pen_inks[pen], inks[track]]
            elif samples[before, 1] == samples[track, 0]:
                rank = _IN_PLACE
            elif frames[before, 1] == frames[track, 0]:
                rank = _JUST_FINISHED
            else:
                rank = _IDLE
            if rank < best_rank:
                best = pen
                best_rank = rank
        if best == count:
            pen_inks[best] = inks[track]
            count += 1
        pens[track] = best
        last_tracks[best] = track
    return pens, pen_inks[:count]
