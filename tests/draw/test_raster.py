"""The kernels that search images and points in the SIMD lanes, against plain NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rigcompile._draw.contour.chains import INNER
from rigcompile._draw.contour.correspondence import NO_FRAME, NO_MATCH, match_points
from rigcompile._draw.contour.sketches import Sketches
from rigcompile._draw.raster import EMPTY, MARGIN, rasterize
from rigcompile._maths.vectors import sphere_directions
from rigcompile._stage.hull import outermost


def depths_by_face(triangles, height, width):
    """Solve for each pixel's barycentric weights: (T, H, W) depths, and how far inside it is."""
    rows, columns = np.mgrid[:height, :width]
    pixels = np.stack([columns.ravel(), rows.ravel(), np.ones(rows.size)])
    corners = np.concatenate([triangles[..., :2], np.ones((len(triangles), 3, 1))], axis=2)
    weights = np.linalg.inv(corners.swapaxes(1, 2)) @ pixels
    depths = np.einsum("tc,tcp->tp", triangles[..., 2], weights)
    return depths.reshape(-1, height, width), weights.min(axis=1).reshape(-1, height, width)


@pytest.mark.parametrize(("count", "size"), [(1, 30), (131, 8), (700, 1.5)])
def test_each_pixel_shows_the_nearest_face_and_the_margins_stay_empty(count, size):
    rng = np.random.default_rng(count)
    shapes = np.array([[41, 37], [30, 52]])
    centres = rng.uniform(0, 45, (2, count, 1, 3))
    triangles = (centres + rng.normal(0, size, (2, count, 3, 3))).astype(np.float32)
    shown = np.arange(2 * count).reshape(2, count) % 7 != 3
    faces = np.arange(3 * count, dtype=np.int32).reshape(-1, 3)
    depth, face_ids = rasterize(triangles.reshape(2, -1, 3), faces, shown, shapes)
    assert (face_ids != EMPTY).any()

    for pose, (height, width) in enumerate(shapes):
        depths, insides = depths_by_face(triangles[pose].astype(float), *depth.shape[1:])
        in_image = np.zeros(depth.shape[1:], bool)
        in_image[MARGIN : height - MARGIN, MARGIN : width - MARGIN] = True
        depths[(insides < 0) | ~shown[pose, :, None, None] | ~in_image] = np.inf
        expected = np.where(np.isfinite(depths).any(axis=0), depths.argmin(axis=0), EMPTY)
        is_clear = (np.abs(insides) > 1e-3).all(axis=0) | ~in_image  # of every edge
        is_clear &= (depths < depths.min(axis=0) + 0.02).sum(axis=0) < 2  # and of every tie
        assert_array_equal(face_ids[pose][is_clear], expected[is_clear])
        assert_allclose(depth[pose][is_clear], depths.min(axis=0)[is_clear], atol=0.01)


def test_of_two_faces_in_one_plane_the_later_is_seen_all_over():
    xy = np.array([[7.3, 7.1], [90.2, 9.7], [11.9, 88.4], [95.1, 2.2], [3.3, 97.7], [1.1, 1.7]])
    screens = np.column_stack([xy, xy @ (0.37, -1.91) + 113.7])[None].astype(np.float32)
    faces = np.arange(6, dtype=np.int32).reshape(2, 3)
    shapes = np.array([[100, 100]])
    _, both = rasterize(screens, faces, np.array([[True, True]]), shapes)
    _, later = rasterize(screens, faces, np.array([[False, True]]), shapes)
    assert (later == 1).sum() > 3000
    assert (both[later == 1] == 1).all()


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_a_face_with_a_corner_that_is_nowhere_covers_nothing(value):
    screens = np.array([[[8, 8, 0], [20, 8, 0], [value, value, 0]]], np.float32)
    faces = np.array([[0, 1, 2], [2, 0, 1], [1, 2, 0]], np.int32)
    _, face_ids = rasterize(screens, faces, np.ones((1, 3), bool), np.array([[30, 30]]))
    assert (face_ids == EMPTY).all()


def test_a_point_matches_the_nearest_of_the_next_pose_within_3_percent():
    rest = np.random.default_rng(0).uniform(0, 1, (2, 1500, 3)).astype(np.float32)
    rest[..., 2] *= 0.2
    rest[1, :3] = [[0, 0, 0], [1, 1, 1], [1, 0, 0.2]]
    rest[0, :3] = np.abs(rest[1, :3] - 0.01)
    blank = Sketches(*[np.zeros(0)] * len(Sketches._fields))
    sketches = blank._replace(
        rest_points=rest.reshape(-1, 3),
        kinds=np.full(3000, INNER, np.uint8),
        pose_starts=np.array([0, 1500, 3000]),
    )
    matches = np.empty((3000, 2), np.int32)
    match_points(sketches, np.array([[-1, 1], [0, -1]]), 0, 1, matches)

    distances = np.linalg.norm(rest[0, :, None] - rest[1], axis=2)
    expected = np.where(distances.min(axis=1) < 0.03, 1500 + distances.argmin(axis=1), NO_MATCH)
    assert 300 < (expected == NO_MATCH).sum() < 1200
    assert_array_equal(matches[:1500, 1], expected)
    assert (matches[:1500, 0] == NO_FRAME).all()


def test_the_outermost_points_of_a_long_path_are_those_of_each_group():
    points = np.random.default_rng(0).normal(size=(5000, 3)).cumsum(axis=0).astype(np.float32)
    groups = np.arange(5000) // 70 % 3
    reaches = points @ sphere_directions(122).T
    farthest = [np.where(groups[:, None] == each, reaches, -np.inf).argmax(0) for each in range(3)]
    assert_array_equal(outermost(points, groups), np.unique(farthest))
