"""From a sequence of drawings to timing groups: when each is shown, and where its arcs are written."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from rigcompile._arrays import Ints, offsets
from rigcompile._chart.mark import Mark
from rigcompile._errors import RigError

Scheme: TypeAlias = Literal["parked", "near"]

EARLIEST = 2  # A showing needs a timing 1 ms before it, and time 0 is taken by the group's first.
SHORTEST = 2  # It also needs one 1 ms before its end.
LATEST = (1 << 24) - 1  # Arcade-plus holds some times in float32.
PARKING = 600_000  # ms; later than nearly any song's end
_APART = 12  # Arcs less than 10 ms apart can link across groups.


@dataclass(frozen=True, eq=False)
class Groups:
    """One actor's G timing groups, as flat arrays."""

    mark: Mark
    arcs: Ints  # (A, 2, 3): depth, x and y, as `Grid.snap` gives them
    arc_starts: Ints  # (G + 1,)
    showings: Ints  # (S, 2): from and until, in milliseconds
    showing_starts: Ints  # (G + 1,)
    linger: int  # how many frames each picture stays

    def __len__(self) -> int:
        return len(self.arc_starts) - 1

    @property
    def last_ends(self) -> Ints:
        return np.asarray(self.showings[self.showing_starts[1:] - 1, 1])


def group(mark: Mark, drawings: list[Ints], sequence: Ints, edges: Ints, linger: int = 1) -> Groups:
    """Frame n shows `drawings[sequence[n]]` from `edges[n]` until `edges[n + linger]`.

    A drawing gets one group however often it is shown, and showings that touch become one.
    """
    sequence, edges = _showable(sequence, edges)
    sizes = np.array([len(drawing) for drawing in drawings])
    frames = np.argsort(sequence, kind="stable")
    frames = frames[sizes[sequence[frames]] > 0]
    starts = np.ones(len(frames), bool)
    starts[1:] = (np.diff(sequence[frames]) != 0) | (np.diff(frames) > linger)
    firsts, lasts = frames[starts], frames[np.roll(starts, -1)]
    spans = np.stack([edges[firsts], edges[np.minimum(lasts + linger, len(sequence))]], 1)
    used, times = np.unique(sequence[firsts], return_counts=True)
    arcs = np.concatenate([np.zeros((0, 2, 3), np.int32), *(drawings[index] for index in used)])
    return Groups(mark, arcs, offsets(sizes[used]), spans, offsets(times), linger)


def _showable(sequence: Ints, edges: Ints) -> tuple[Ints, Ints]:
    """Drop frames that are over before anything can be shown, or are too short to be. A neighbour fills in."""
    edges = np.maximum(edges, EARLIEST)
    kept = np.flatnonzero(np.diff(edges) >= SHORTEST)
    if not len(kept):
        raise RigError(
            f"nothing lasts {SHORTEST} ms after chart time {EARLIEST}. Give a later start or a longer duration."
        )
    return sequence[kept], np.concatenate([edges[:1], edges[kept[1:]], edges[-1:]])


def origins(
    actors: list[Groups], scheme: Scheme, parking: int, taken: list[tuple[int, int]]
) -> list[Ints]:
    """For each group, the even time T at which depth is zero. Its arcs are written just after T.

    `near` puts T right after the last showing. `parked` puts it at `parking` or later, past the song's end,
    and clear of the sorted stretches that are `taken`.
    """
    result = []
    free = parking = parking + parking % 2
    for groups in actors:
        if not len(groups):
            result.append(np.zeros(0, np.int64))
            continue
        nearest = 2 * np.minimum.reduceat(groups.arcs[:, 0, 0], groups.arc_starts[:-1]).astype(
            np.int64
        )
        deepest = 2 * np.maximum.reduceat(groups.arcs[:, 1, 0], groups.arc_starts[:-1]).astype(
            np.int64
        )
        if scheme == "near":
            times = (groups.last_ends + 3) // 2 * 2
        else:
            firsts = max(free, parking + nearest.max()) + offsets(deepest - nearest + _APART)
            for start, end in taken:
                if start < firsts[-1] and end + _APART > firsts[0]:
                    firsts += end + end % 2 + _APART - firsts[0]
            times, free = firsts[:-1] - nearest, firsts[-1]
        if (times + deepest).max() > LATEST:
            raise RigError(
                f"the arcs would be written past {LATEST:,} ms, where players lose precision. "
                "Use --flat, a lower --fps, a shorter --duration or an earlier --start."
            )
        result.append(times)
    return result
