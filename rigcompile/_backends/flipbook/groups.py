"""Laying drawings out as timing groups, and finding when each is shown.

A "showing" is one unbroken stretch of time for which a group is on screen.
"""

from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Ints, offsets
from rigcompile._backends.flipbook.grid import MS_PER_DEPTH_STEP
from rigcompile._chart.mark import Mark
from rigcompile._errors import RigError

# Both are in milliseconds.
EARLIEST = 2  # A showing needs a timing 1 ms before it, and time 0 is taken by the group's first.
SHORTEST = 2  # It also needs one 1 ms before its end.


@dataclass(frozen=True, eq=False, kw_only=True)
class Groups:
    """One actor's G timing groups, as flat arrays.

    Attributes:
        mark: The numbers by which a later build recognises these groups.
        arcs: (A, 2, 3) steps of depth, x and y, as `Grid.snap` gives them.
        arc_starts: (G + 1,) where each group starts in `arcs`, and where the last ends.
        showings: (S, 2) the start and end of each showing, in chart milliseconds.
        showing_starts: (G + 1,) the same as `arc_starts`, for `showings`.
        linger: The number of frames for which each picture stays.
    """

    mark: Mark
    arcs: Ints
    arc_starts: Ints
    showings: Ints
    showing_starts: Ints
    linger: int

    def __len__(self) -> int:
        return len(self.arc_starts) - 1

    @property
    def last_ends(self) -> Ints:
        """(G,) the time at which each group's last showing ends."""
        last_showings = self.showing_starts[1:] - 1
        return np.asarray(self.showings[last_showings, 1])

    @property
    def depth_ranges(self) -> Ints:
        """(G, 2) how many milliseconds after its origin each group's arcs start, and end."""
        first_arcs = self.arc_starts[:-1]
        nearest = np.minimum.reduceat(self.arcs[:, 0, 0], first_arcs)
        deepest = np.maximum.reduceat(self.arcs[:, 1, 0], first_arcs)
        return MS_PER_DEPTH_STEP * np.stack([nearest, deepest], axis=1).astype(np.int64)


def build_groups(
    mark: Mark, drawings: list[Ints], sequence: Ints, edges: Ints, *, linger: int = 1
) -> Groups:
    """Make one timing group for each drawing that is shown, however often that is.

    Frame n shows `drawings[sequence[n]]` from `edges[n]` until `edges[n + linger]`. Showings of one
    drawing that touch or overlap become one.

    Args:
        mark: The numbers that identify the scene and the actor.
        drawings: Each drawing's (A, 2, 3) arcs, from `Grid.snap`. An empty one gets no group.
        sequence: (F,) the drawing that each frame shows.
        edges: (F + 1,) the frames' boundaries, in chart milliseconds.
        linger: The number of frames for which each picture stays.
    """
    sequence, edges = _drop_unshowable_frames(sequence, edges)
    arc_counts = np.array([len(drawing) for drawing in drawings])

    # The frames that show anything, ordered by drawing and then by time.
    frames = np.argsort(sequence, kind="stable")
    frames = frames[arc_counts[sequence[frames]] > 0]

    changes_drawing = np.diff(sequence[frames]) != 0
    follows_gap = np.diff(frames) > linger
    starts_showing = np.ones(len(frames), bool)
    starts_showing[1:] = changes_drawing | follows_gap
    ends_showing = np.roll(starts_showing, -1)

    first_frames = frames[starts_showing]
    end_frames = np.minimum(frames[ends_showing] + linger, len(sequence))
    showings = np.stack([edges[first_frames], edges[end_frames]], axis=1)

    shown, showing_counts = np.unique(sequence[first_frames], return_counts=True)
    shown_drawings = [drawings[index] for index in shown]
    no_arcs = np.zeros((0, 2, 3), np.int32)  # NumPy cannot concatenate an empty list.
    return Groups(
        mark=mark,
        arcs=np.concatenate([no_arcs, *shown_drawings]),
        arc_starts=offsets(arc_counts[shown]),
        showings=showings,
        showing_starts=offsets(showing_counts),
        linger=linger,
    )


def _drop_unshowable_frames(sequence: Ints, edges: Ints) -> tuple[Ints, Ints]:
    """Drop frames that are too early or too short to be shown. A neighbour fills their time."""
    edges = np.maximum(edges, EARLIEST)
    kept = np.flatnonzero(np.diff(edges) >= SHORTEST)
    if not len(kept):
        raise RigError(
            f"nothing lasts {SHORTEST} ms after chart time {EARLIEST}. "
            "Give a later start or a longer duration."
        )
    kept_edges = np.concatenate([edges[:1], edges[kept[1:]], edges[-1:]])
    return sequence[kept], kept_edges
