"""Weights that mix scattered samples to reproduce a point, in one dimension or two."""

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._maths.vectors import dot, length

_COLLINEAR = 1e-9


class BlendSpace:
    """N distinct places, (N, 1) or (N, 2). Outside their hull, the nearest point of the hull counts."""

    def __init__(self, places: Floats) -> None:
        self._places = places
        self._triangles: Ints = np.zeros((0, 3), int)
        _, spread, axes = np.linalg.svd(places - places.mean(0))
        if len(spread) < 2 or spread[1] <= _COLLINEAR * spread[0]:
            order = np.argsort(places @ axes[0])
            self._rim = (
                np.stack([order[:-1], order[1:]], 1) if len(order) > 1 else np.zeros((1, 2), int)
            )
            return
        from scipy.spatial import Delaunay

        # A square has two valid triangulations. Sorting makes the choice independent of the listing order.
        order = np.lexsort(places.T)
        mesh = Delaunay(places[order])
        self._triangles, self._rim = order[mesh.simplices], order[mesh.convex_hull]

    def weights(self, points: Floats) -> Floats:
        """(F, D) points -> (F, N) weights, none negative, that sum to 1."""
        weights, rows = np.zeros((len(points), len(self._places))), np.arange(len(points))
        start, end = self._places[self._rim.T]
        offset, along = points[:, None] - start, end - start
        shares = (dot(offset, along) / np.maximum(dot(along, along), 1e-300)).clip(0, 1)
        nearest = length(offset - shares[..., None] * along).argmin(1)
        weights[rows, self._rim[nearest, 0]] = 1 - shares[rows, nearest]
        weights[rows, self._rim[nearest, 1]] += shares[rows, nearest]
        for corners in self._triangles:
            matrix = np.column_stack([self._places[corners], np.ones(3)])
            if (
                np.linalg.cond(matrix) < 1e12
            ):  # BlendSpace in a row on the hull can make a triangle without area.
                inner = np.column_stack([points, np.ones(len(points))]) @ np.linalg.inv(matrix)
                inside = np.flatnonzero(inner.min(1) > -1e-12)
                weights[inside] = 0
                weights[inside[:, None], corners] = inner[inside]
        weights[weights < 1e-12] = 0  # On a sample, rounding must not wake the others.
        return np.asarray(weights / weights.sum(1, keepdims=True))
