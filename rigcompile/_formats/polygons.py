"""Cutting polygons, which may be concave and need not be flat, into triangles."""

import mapbox_earcut
import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, Ints, offsets


def triangulate(points: Floats, counts: Ints) -> Ints:
    """Cut polygons into triangles that cover them and wind as they do.

    Args:
        points: (C, 3) the finite position of each corner, polygon after polygon.
        counts: (N,) how many corners each polygon has. One with fewer than three is left out.

    Returns:
        (T, 3) indices into `points`, in the order of the polygons.
    """
    triangle_count = np.maximum(counts - 2, 0).sum()
    _limits.check(triangle_count, _limits.TRIANGLES, "triangles", "Simplify the model.")
    way_out = "Triangulate the model when you export it."
    _limits.check(counts.max(initial=0), _limits.FACE_CORNERS, "corners of one face", way_out)

    starts = offsets(counts)[:-1]
    pieces = [np.zeros((0, 3), int)]
    for count in np.unique(counts[counts >= 3]).tolist():
        corners = starts[counts == count, None] + np.arange(count)
        pieces += _triangulate_alike(points, corners)
    triangles = np.concatenate(pieces)
    # Any corner tells a triangle's polygon.
    polygons = np.searchsorted(starts, triangles[:, 0], side="right")
    return np.asarray(triangles[np.argsort(polygons, kind="stable")])


def _triangulate_alike(points: Floats, corners: Ints) -> list[Ints]:
    """Cut (N, K) polygons of K corners each, as fans where those fit and else by ear clipping."""
    count = corners.shape[1]
    if count == 3:
        return [corners]
    spokes = points[corners].astype(float) - points[corners[:, :1]]
    fan_normals = np.cross(spokes[:, 1:-1], spokes[:, 2:])
    normals = fan_normals.sum(axis=1)
    # A fan covers its polygon exactly when none of its triangles faces the other way.
    is_fan = (np.einsum("ntc,nc->nt", fan_normals, normals) >= 0).all(axis=1)

    second = np.arange(1, count - 1)
    fan = np.column_stack([np.zeros_like(second), second, second + 1])
    pieces = [corners[is_fan][:, fan].reshape(-1, 3)]
    if count == 4:
        # One of a quad's two diagonals always lies inside it.
        other_fan = (fan + 1) % count
        return [*pieces, corners[~is_fan][:, other_fan].reshape(-1, 3)]
    for polygon in np.flatnonzero(~is_fan):
        triangles = _clip_ears(spokes[polygon], normals[polygon])
        pieces.append(corners[polygon][triangles])
    return pieces


def _clip_ears(outline: Floats, normal: Floats) -> Ints:
    """Cut one (K, 3) outline, as seen along the axis nearest to its normal, into (T, 3) corners."""
    flat = np.ascontiguousarray(np.delete(outline, np.abs(normal).argmax(), axis=1))
    ring_ends = np.array([len(flat)], np.uint32)
    indices = mapbox_earcut.triangulate_float64(flat, ring_ends)
    triangles = indices.reshape(-1, 3).astype(int)
    # Earcut chooses the winding itself.
    first, second, third = outline[triangles.T]
    is_reversed = np.cross(second - first, third - first) @ normal < 0
    return np.where(is_reversed[:, None], triangles[:, ::-1], triangles)
