"""Blend spaces: weights that mix scattered samples to reproduce a point, in 1D or 2D."""

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._maths.delaunay import triangulate
from rigcompile._maths.vectors import dot, length

# Samples lie on a line if their spread across it is at most this fraction of that along it.
_COLLINEAR = 1e-9
# A triangle whose matrix is conditioned worse than this has no area.
_MAX_CONDITION = 1e12
# A weight closer to 0 than this is rounding.
_WEIGHT_TOLERANCE = 1e-12
# A lone sample makes an edge without length, which must not be divided by.
_MIN_SQUARED_LENGTH = 1e-300


class BlendSpace:
    """Interpolates between samples by barycentric coordinates in their Delaunay triangulation.

    A point outside the samples' convex hull is treated as the nearest point of the hull.

    Args:
        positions: The distinct positions of N samples, (N, 1) or (N, 2).
    """

    def __init__(self, positions: Floats) -> None:
        self._positions = positions
        triangles, self._hull_edges = _triangulate(positions)
        matrices = np.pad(
            positions[triangles], ((0, 0), (0, 0), (0, 3 - positions.shape[1])), constant_values=1
        )
        # Samples in a row on the hull can make a triangle without area.
        has_area = (
            np.linalg.cond(matrices) < _MAX_CONDITION if len(triangles) else np.zeros(0, bool)
        )
        self._triangles = triangles[has_area]
        self._to_barycentric = np.linalg.inv(matrices[has_area])

    def weights(self, points: Floats) -> Floats:
        """Find each sample's weight at (F, D) points: (F, N), none negative, rows summing to 1."""
        weights = self._weights_on_hull(points)

        homogeneous = np.column_stack([points, np.ones(len(points))])
        for corners, to_barycentric in zip(self._triangles, self._to_barycentric, strict=True):
            barycentric = homogeneous @ to_barycentric
            inside = np.flatnonzero(barycentric.min(axis=1) > -_WEIGHT_TOLERANCE)
            weights[inside] = 0
            weights[inside[:, None], corners] = barycentric[inside]

        # Exactly on one sample, rounding must not give weight to the others.
        weights[weights < _WEIGHT_TOLERANCE] = 0
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def _weights_on_hull(self, points: Floats) -> Floats:
        """Find the (F, N) weights of the point of the hull's outline that is nearest to each."""
        starts, ends = self._positions[self._hull_edges.T]
        edges = ends - starts
        offsets = points[:, None] - starts
        squared_lengths = np.maximum(dot(edges, edges), _MIN_SQUARED_LENGTH)
        fractions = np.clip(dot(offsets, edges) / squared_lengths, 0, 1)
        distances = length(offsets - fractions[..., None] * edges)

        rows = np.arange(len(points))
        nearest = distances.argmin(axis=1)
        t = fractions[rows, nearest]
        weights = np.zeros((len(points), len(self._positions)))
        weights[rows, self._hull_edges[nearest, 0]] = 1 - t
        weights[rows, self._hull_edges[nearest, 1]] += t
        return weights


def _triangulate(positions: Floats) -> tuple[Ints, Ints]:
    """Find the (T, 3) triangles between samples, and the (E, 2) edges of their convex hull.

    Samples on a line have no triangles, and an edge between each two neighbours.
    """
    no_triangles = np.zeros((0, 3), int)
    if len(positions) == 1:
        return no_triangles, np.zeros((1, 2), int)

    _, spreads, principal_axes = np.linalg.svd(positions - positions.mean(axis=0))
    if len(spreads) < 2 or spreads[1] <= _COLLINEAR * spreads[0]:
        order = np.argsort(positions @ principal_axes[0])
        return no_triangles, np.stack([order[:-1], order[1:]], axis=1)

    # A square has two valid triangulations. Sorting picks the same one in any listing order.
    order = np.lexsort(positions.T)
    triangles, hull = triangulate(positions[order])
    return order[triangles], order[hull]
