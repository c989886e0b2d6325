"""Cutting a wireframe's edges down to what can be seen: in its window, and past other actors."""

from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._draw.occlusion import Occlusion
from rigcompile._draw.projection import NEAR
from rigcompile._draw.strokes import StagePoses
from rigcompile._stage.camera import PHONE

_SAMPLES = 24  # along an edge, to find where another actor hides it


class Pieces(NamedTuple):
    """S stretches of edges, pose by pose."""

    poses: Ints  # (S,) within a block
    edges: Ints  # (S,)
    edge_ends: Floats  # (S, 2, 3) of the whole edge, in stage space
    fractions: Floats  # (S, 2) of its length

    def take(self, rows: Ints | Bools) -> "Pieces":
        """Keep some of them."""
        return Pieces(*(column[rows] for column in self))

    def points_at(self, fractions: Floats) -> Floats:
        """Give the (S, K, 3) points at (S, K) fractions. At 0 and 1 they are the very ends."""
        t = fractions[..., None]
        return np.asarray((1 - t) * self.edge_ends[:, :1] + t * self.edge_ends[:, 1:])


class Clipper:
    """Clips the edges of one actor."""

    def __init__(self, poses: StagePoses, *, to_window: bool) -> None:
        self._poses = poses
        self._to_window = to_window
        self._occlusion = Occlusion(poses)

    def may_cut(self, block: slice, vertices_stage: Floats) -> bool:
        """Tell whether any edge between the (N, V, 3) vertices of some poses may be cut."""
        return bool(self._occlusion or not _are_within(vertices_stage, *self._bounds(block)).all())

    def clip(self, block: slice, pieces: Pieces) -> Pieces:
        """Narrow the pieces of some poses to what is seen of them. One may become two, or none."""
        normals, offsets = self._bounds(block)
        inside = np.einsum("sex,sbx->esb", pieces.edge_ends, normals[pieces.poses])
        at_start, at_end = inside - offsets[pieces.poses]
        crossings = at_start / np.where(at_start == at_end, 1, at_start - at_end)
        first = np.where(at_start < 0, np.where(at_end < 0, 1, crossings), 0).max(axis=1)
        last = np.where(at_end < 0, np.where(at_start < 0, 0, crossings), 1).min(axis=1)
        first = np.maximum(first, pieces.fractions[:, 0])
        last = np.minimum(last, pieces.fractions[:, 1])
        pieces = pieces._replace(fractions=np.column_stack([first, last])).take(first < last)
        return self._unhidden(block, pieces) if self._occlusion else pieces

    def _bounds(self, block: slice) -> tuple[Floats, Floats]:
        normals, offsets = _view_bounds(self._poses.planes[block], self._poses.windows[block])
        return (normals, offsets) if self._to_window else (normals[:, :1], offsets[:, :1])

    def _unhidden(self, block: slice, pieces: Pieces) -> Pieces:
        """Keep what no actor hides at each end of a piece, or else its longest stretch between."""
        starts = pieces.fractions[:, :1]
        spans = pieces.fractions[:, 1:] - starts
        points = pieces.points_at(starts + spans * (np.arange(_SAMPLES) + 0.5) / _SAMPLES)
        which = np.arange(len(self._poses))[block]
        counts = _SAMPLES * np.bincount(pieces.poses, minlength=len(which))
        hidden = self._occlusion.hides(which, points.reshape(-1, 3), counts).reshape(-1, _SAMPLES)

        passed = np.arange(1, _SAMPLES + 1)
        run_lengths = passed - np.maximum.accumulate(np.where(hidden, passed, 0), axis=1)
        stops = run_lengths.argmax(axis=1) + 1
        longest = np.column_stack([stops - run_lengths.max(axis=1), stops])
        leading = np.outer(hidden.argmax(axis=1), (0, 1))  # It is empty if nothing is hidden.
        trailing = _SAMPLES - np.outer(run_lengths[:, -1], (1, 0))
        has_no_end = hidden[:, :1] & hidden[:, -1:]
        runs = np.stack([np.where(has_no_end, longest, leading), trailing], axis=1) / _SAMPLES

        fractions = (1 - runs) * starts[..., None] + runs * pieces.fractions[:, 1, None, None]
        doubled = pieces.take(np.repeat(np.arange(len(runs)), 2))
        doubled = doubled._replace(fractions=fractions.reshape(-1, 2))
        return doubled.take((runs[..., 0] < runs[..., 1]).ravel())


def are_in_windows(points_stage: Floats, planes: Floats, windows: Floats) -> Bools:
    """Tell which (N, V, 3) points are seen through (N, 4, 2) windows on (N,) planes."""
    return np.asarray(_are_within(points_stage, *_view_bounds(planes, windows)).all(axis=1))


def _view_bounds(planes: Floats, windows: Floats) -> tuple[Floats, Floats]:
    """Give the near plane and the four sides of N views: (N, 5, 3) inward normals, and offsets."""
    corners = np.pad(windows, ((0, 0), (0, 0), (0, 1)))
    corners[..., 2] = -planes[:, None]
    rays = corners - PHONE.eye
    ahead = np.tile([0.0, 0.0, -1.0], (len(planes), 1, 1))
    normals = np.concatenate([ahead, np.cross(rays, np.roll(rays, 1, axis=1))], axis=1)
    offsets = normals @ PHONE.eye
    offsets[:, 0] += NEAR
    return normals, offsets


def _are_within(points_stage: Floats, normals: Floats, offsets: Floats) -> Bools:
    """Test (N, V, 3) points against each of B bounds: (N, B, V)."""
    distances = normals.astype(points_stage.dtype) @ points_stage.swapaxes(1, 2)
    return np.asarray(distances >= offsets[..., None])
