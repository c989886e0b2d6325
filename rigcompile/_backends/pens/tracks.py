"""Tracks: the lives of segments, each of which one pen draws from its first frame to its last.

Segments that are joined share a node. It is the nodes' paths that are simplified, so they stay
joined however few keys are left.
"""

from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints, offsets
from rigcompile._backends.pens.cels import Cels
from rigcompile._backends.pens.reduction import straighten_paths
from rigcompile._maths.vectors import unit

# A track keeps one ink for at least this many frames, or the edge of two colours would flicker.
_MIN_INK_FRAMES = 12


@dataclass(frozen=True, eq=False, kw_only=True)
class NodePaths:
    """N samples of the nodes' positions, path by path, at the starts of consecutive frames."""

    frames: Ints  # (N,)
    points: Floats  # (N, 3) in stage space
    directions: Floats  # (N, 2, 3): unit vectors along two of its lines, or zero if it cannot slide
    starts: Ints  # where each path's run of samples starts, and where the last ends

    def straightened(self, frame_times: Ints, tolerance: float) -> Floats:
        """Give the (N, 3) points, moved by up to a tolerance so that paths turn less often."""
        times = frame_times[self.frames].astype(float)
        return straighten_paths(
            frames=self.frames,
            times=times,
            points=self.points,
            directions=self.directions,
            starts=self.starts,
            tolerance=tolerance,
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Tracks:
    """The K samples of T tracks: one for each frame of a track, and one for where it arrives."""

    paths: NodePaths
    samples: Ints  # (K, 2): the samples of `paths` at its two ends
    starts: Ints  # (T + 1,): where each track's run of samples starts
    inks: Ints  # (T,)

    @property
    def frames(self) -> Ints:
        """(K,) the frame at whose start each sample is."""
        return np.asarray(self.paths.frames[self.samples[:, 0]])


def find_tracks(cels: Cels, *, nodes_slide: bool) -> Tracks:
    """Link the segments of consecutive frames that are the same line.

    Args:
        cels: With their nodes and lines.
        nodes_slide: Whether a node is any point of a stroke, and not a vertex of the model.
    """
    assert cels.lines is not None
    paths, departures = _node_paths(cels, nodes_slide=nodes_slide)
    order = np.argsort(cels.lines, kind="stable")
    departures = departures[order]
    frames = cels.frames[order]
    is_first = np.diff(cels.lines[order], prepend=-1) != 0
    is_first[1:] |= (np.diff(frames) != 1) | cels.cuts[frames[:-1]]
    is_first, inks = _split_by_ink(is_first, cels.inks[order])

    firsts = np.flatnonzero(is_first)
    stops = np.append(firsts[1:], len(order))
    return Tracks(
        paths=paths,
        samples=np.insert(departures, stops, departures[stops - 1] + 1, axis=0),
        starts=offsets(stops - firsts + 1),
        inks=inks[firsts],
    )


def _node_paths(cels: Cels, *, nodes_slide: bool) -> tuple[NodePaths, Ints]:
    """Gather the nodes' paths, and give the (S, 2) samples at which each segment's ends start."""
    assert cels.nodes is not None
    # A cut takes a step of its own, so that no path runs through it.
    frame_steps = offsets(np.where(cels.cuts, 3, 1))
    step_count = frame_steps[-1] + 2
    frames = np.repeat(cels.frames, 2)
    leaving = cels.nodes.ravel().astype(np.int64) * step_count + frame_steps[frames]

    # Where a node is in the next frame too, that comes first, and its arrival is not needed.
    keys, rows, samples = np.unique(
        np.concatenate([leaving, leaving + 1]), return_index=True, return_inverse=True
    )
    departures = samples[: len(leaving)]
    directions = np.zeros((len(keys), 2, 3), np.float32)
    if nodes_slide:
        along = np.repeat(unit(cels.ends[:, 1] - cels.ends[:, 0]), 2, axis=0)
        directions[departures[::-1], 0] = along[::-1]
        directions[departures, 1] = along

    paths = NodePaths(
        frames=np.concatenate([frames, frames + 1])[rows],
        points=np.concatenate([cels.ends, cels.arrivals]).reshape(-1, 3)[rows],
        directions=directions,
        starts=np.flatnonzero(np.diff(keys, prepend=-2, append=-2) != 1),
    )
    return paths, departures.reshape(-1, 2)


def _split_by_ink(is_first: Bools, inks: Ints) -> tuple[Bools, Ints]:
    """Give each stretch of a track its commonest ink, and start a new track where that changes."""
    tracks = np.cumsum(is_first) - 1
    ages = np.arange(len(tracks)) - np.flatnonzero(is_first)[tracks]
    frames_left = np.bincount(tracks)[tracks] - ages
    starts_stretch = is_first | ((ages % _MIN_INK_FRAMES == 0) & (frames_left >= _MIN_INK_FRAMES))
    stretches = np.cumsum(starts_stretch) - 1

    ink_count = inks.max() + 1
    votes = np.bincount(stretches * ink_count + inks, minlength=(stretches[-1] + 1) * ink_count)
    commonest = votes.reshape(-1, ink_count).argmax(axis=1)[stretches]
    return is_first | (np.diff(commonest, prepend=-1) != 0), commonest
