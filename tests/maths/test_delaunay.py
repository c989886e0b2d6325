"""Our triangulation, held against Qhull's where that is unique, and against geometry elsewhere."""

from itertools import product

import numpy as np
import pytest
from scipy.spatial import ConvexHull, Delaunay

from rigcompile._maths.delaunay import triangulate


def as_set(rows):
    return {frozenset(row) for row in rows.tolist()}


def grid(xs, ys):
    return np.array([(x, y) for y, x in product(ys, xs)], float)


@pytest.mark.parametrize("count", [3, 4, 5, 9, 40, 1000])
def test_scattered_points_are_split_as_qhull_splits_them(count):
    points = np.random.default_rng(count).normal(size=(count, 2)) * (90, 1)
    triangles, hull = triangulate(points)
    theirs = Delaunay(points)
    assert as_set(triangles) == as_set(theirs.simplices)
    assert as_set(hull) == as_set(theirs.convex_hull)


@pytest.mark.parametrize("points", [grid((0, 1), (0, 1)), grid((-1, 0, 1), (-1, 0, 1))])
def test_a_square_and_nine_directions_keep_the_split_of_release_0_1(points):
    assert as_set(triangulate(points)[0]) == as_set(Delaunay(points).simplices)


CIRCLE = np.array([(np.cos(angle), np.sin(angle)) for angle in np.arange(12) * np.pi / 6])


@pytest.mark.parametrize("points", [grid(range(7), np.arange(5) / 10), CIRCLE, 1e6 + 1e3 * CIRCLE])
def test_points_on_circles_are_covered_once(points):
    triangles, _ = triangulate(points)
    a, b, c = points[triangles].swapaxes(0, 1)
    areas = np.linalg.det(np.stack([b - a, c - a], 1)) / 2
    assert areas.min() > 0
    assert areas.sum() == pytest.approx(ConvexHull(points).volume)
    assert set(triangles.ravel()) == set(range(len(points)))
