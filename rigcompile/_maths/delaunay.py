"""The Delaunay triangulation of a few points in a plane, by gift wrapping.

McLain, "Two Dimensional Interpolation from Random Data" (1976). Beside each edge lies the cell of
the points that see it under the widest angle. The work is quadratic, which suits a blend space.
"""

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._maths.vectors import dot, length, unit

_SAME_ANGLE = 1e-9  # radians; points on one circle see an edge alike
_IN_LINE = 1e-12  # the sine under which a point is on an edge's line


def triangulate(points: Floats) -> tuple[Ints, Ints]:
    """Find the (T, 3) triangles of (N, 2) points that are not in a line, and their (E, 2) hull.

    Four or more points on one circle can be split in several ways. They make a fan from one that
    lies within a side of the hull, which keeps a grid symmetrical, or else from the first.
    """
    cells, hull = _find_cells(points)
    after = dict(hull)
    in_sides = set()
    for first, middle in hull:
        to_neighbours = points[[first, after.get(middle, first)]] - points[middle]
        if abs(_sines(*to_neighbours)) <= _IN_LINE:
            in_sides.add(middle)
    triangles = []
    for cell in cells:
        apex = min(in_sides.intersection(cell) or cell)
        triangles += [(apex, *side) for side in _sides(cell) if apex not in side]
    return np.array(triangles, int).reshape(-1, 3), np.array(hull, int)


def _find_cells(points: Floats) -> tuple[list[list[int]], list[tuple[int, int]]]:
    """List the convex cells whose circles hold no point, and the hull's edges, clockwise."""
    distances = length(points[1:] - points[0])
    nearest = 1 + int(distances.argmin())
    open_edges = [(0, nearest), (nearest, 0)]  # each with its left side still to be looked at
    closed: set[tuple[int, int]] = set()
    cells = []
    hull = []
    while open_edges:
        edge = open_edges.pop()
        if edge in closed:
            continue
        cell = _cell_on_left(points, *edge)
        if len(cell) == 2:
            hull.append(edge)
            closed.add(edge)
            continue
        cells.append(cell)
        closed.update(_sides(cell))
        open_edges += [(end, start) for start, end in _sides(cell)]
    return cells, hull


def _sides(cell: list[int]) -> list[tuple[int, int]]:
    return list(zip(cell, cell[1:] + cell[:1], strict=True))


def _sines(to_start: Floats, to_end: Floats) -> Floats:
    """Give the sine of the angle under which each point sees an edge, positive on its left."""
    crosses = to_start[..., 0] * to_end[..., 1] - to_start[..., 1] * to_end[..., 0]
    return np.asarray(crosses / np.maximum(length(to_start) * length(to_end), np.finfo(float).tiny))


def _cell_on_left(points: Floats, start: int, end: int) -> list[int]:
    """List the corners of the cell to the left of an edge, anticlockwise from the edge's own."""
    to_start = points[start] - points
    to_end = points[end] - points
    sines = _sines(to_start, to_end)
    is_left = sines > _IN_LINE
    angles = np.where(is_left, np.arctan2(sines, dot(unit(to_start), unit(to_end))), -1)
    corners = np.flatnonzero(is_left & (angles > angles.max() * (1 - _SAME_ANGLE)))

    along = points[end] - points[start]
    cosines = -to_start[corners] @ along / length(to_start[corners])
    return [start, end, *corners[np.argsort(-cosines)].tolist()]
