"""Cutting a wireframe's edges down to what can be seen: in its window, and past other actors."""

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._draw.occlusion import Occlusion
from rigcompile._draw.projection import NEAR
from rigcompile._draw.strokes import StagePoses
from rigcompile._stage.camera import PHONE

_SAMPLES = 24  # along an edge, to find where another actor hides it


class Clipper:
    """Clips the edges of one actor."""

    def __init__(self, poses: StagePoses, *, to_window: bool) -> None:
        self._poses = poses
        self._to_window = to_window
        self._occlusion = Occlusion(poses)

    def may_cut(self, block: slice, vertices_stage: Floats) -> bool:
        """Tell whether any edge between the (N, V, 3) vertices of some poses may be cut."""
        return bool(self._occlusion or not _are_within(vertices_stage, *self._bounds(block)).all())

    def clip(self, block: slice, poses: Ints, ends: Floats, fractions: Floats) -> Floats:
        """Narrow the (S, 2) fractions between which (S, 2, 3) edges are drawn.

        `poses` is each edge's pose within the block, and never falls. An edge of which nothing is
        left gets a first fraction that is no less than its second.
        """
        normals, offsets = self._bounds(block)
        inside = np.einsum("sex,sbx->esb", ends, normals[poses]) - offsets[poses]
        at_start, at_end = inside
        crossings = at_start / np.where(at_start == at_end, 1, at_start - at_end)
        first = np.where(at_start < 0, np.where(at_end < 0, 1, crossings), 0).max(axis=1)
        last = np.where(at_end < 0, np.where(at_start < 0, 0, crossings), 1).min(axis=1)
        clipped = np.column_stack(
            [np.maximum(first, fractions[:, 0]), np.minimum(last, fractions[:, 1])]
        )
        return self._longest_unhidden(block, poses, ends, clipped) if self._occlusion else clipped

    def _bounds(self, block: slice) -> tuple[Floats, Floats]:
        normals, offsets = _view_bounds(self._poses.planes[block], self._poses.windows[block])
        return (normals, offsets) if self._to_window else (normals[:, :1], offsets[:, :1])

    def _longest_unhidden(
        self, block: slice, poses: Ints, ends: Floats, fractions: Floats
    ) -> Floats:
        """Keep of each edge the longest stretch that no actor hides, so that the budget holds."""
        starts = fractions[:, :1]
        spans = fractions[:, 1:] - starts
        along = starts + spans * (np.arange(_SAMPLES) + 0.5) / _SAMPLES
        points = ends[:, :1] + along[..., None] * (ends[:, 1:] - ends[:, :1])
        which = np.arange(len(self._poses))[block]
        counts = _SAMPLES * np.bincount(poses, minlength=len(which))
        hidden = self._occlusion.hides(which, points.reshape(-1, 3), counts).reshape(-1, _SAMPLES)

        passed = np.arange(1, _SAMPLES + 1)
        run_lengths = passed - np.maximum.accumulate(np.where(hidden, passed, 0), axis=1)
        stops = run_lengths.argmax(axis=1) + 1
        run = np.column_stack([stops - run_lengths.max(axis=1), stops])
        return np.where(
            hidden.any(axis=1, keepdims=True), starts + spans * run / _SAMPLES, fractions
        )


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
