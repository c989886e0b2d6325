import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose

import rigcompile
from tests.documents import Document
from tests.player import Player, on_screen


def staged(model, **options):
    return rigcompile.bake(model, space="stage", **options)


def reach(points, speed=4.5):
    return max(
        np.abs(on_screen(points * (1, 1, speed / 4.5), tablet)).max() for tablet in (False, True)
    )


@pytest.mark.parametrize("extents", [(1, 2, 1), (300, 100, 20), (0.001, 0.002, 0.009), (5, 0.1, 5)])
@pytest.mark.parametrize("place", ["center", "left", "right"])
def test_any_units_and_shape_fill_their_place_on_both_screens(tmp_path, extents, place):
    doc, box = Document(), trimesh.creation.box(extents)
    doc.node(
        mesh=doc.mesh(box.vertices, box.faces), translation=[7 * extents[0], -3 * extents[1], 0]
    )
    points = staged(doc.save(tmp_path / "a.glb"), place=place).vertices[0]
    speeds = (1, 4.5, 10) if place == "center" else (4, 4.5, 6.5)
    assert 0.6 < max(reach(points, speed) for speed in speeds) < 1
    assert points[:, 2].max() < 0


@pytest.mark.parametrize("clip", ["Jump", "Dance", "Run"])
def test_the_whole_clip_stands_on_the_track(mia, clip):
    points = staged(mia, clip=clip, fps=60).vertices
    assert points[..., 1].min() == pytest.approx(0, abs=0.03)
    assert 0.9 < reach(points) < 1


@pytest.mark.parametrize(("place", "side"), [("left", -1), ("right", 1)])
def test_side_figures_are_upright_clear_of_the_lanes_and_far_back(mia, place, side):
    baked = staged(mia, clip="rest", place=place)
    hips, head = (
        on_screen(baked.joints[0, list(baked.joint_names).index(name), :3, 3])
        for name in ("Hips", "Head")
    )
    assert abs(head[0] - hips[0]) < 0.03 * (head[1] - hips[1])
    x, y = on_screen(baked.vertices[0]).T
    edge = on_screen(np.array([[8.5, 0, 0], [8.5, 0, -1e6]]))
    assert (side * x > np.interp(y, edge[:, 1], edge[:, 0])).all()
    assert baked.vertices[..., 2].max() < -30


def test_yaw_size_depth_position_and_mirror(mia):
    plain = staged(mia, clip="rest", yaw=0)
    root = plain.joints[0, 0, :3, :3]
    assert_allclose(root / root[0, 0], np.eye(3), atol=1e-12)
    assert_allclose(staged(mia, clip="rest", yaw=90).joints[0, 0, 1:3, 2], 0, atol=1e-12)
    assert staged(mia, clip="rest", yaw=90).joints[0, 0, 0, 2] > 0
    assert_allclose(
        staged(mia, clip="rest", yaw=0, size=0.5).joints[0, 0, :3, :3], root / 2, atol=1e-12
    )
    assert_allclose(
        staged(mia, clip="rest", yaw=0, mirror=True).vertices,
        plain.vertices * (-1, 1, 1),
        atol=1e-4,
    )
    for options, foot in (({"depth": 20}, (0, 0, -20)), ({"position": [3, 1, -9]}, (3, 1, -9))):
        points = staged(mia, clip="rest", **options).vertices[0]
        low, high = points.min(0), points.max(0)
        assert_allclose([(low[0] + high[0]) / 2, low[1], (low[2] + high[2]) / 2], foot, atol=0.05)


def test_the_place_depends_on_neither_the_rate_nor_the_duration(mia):
    first = staged(mia, clip="Jump").vertices[0]
    assert_allclose(staged(mia, clip="Jump", fps=5, duration=100).vertices[0], first)


@pytest.mark.parametrize("place", ["center", "left"])
def test_the_reported_note_speeds_are_where_it_stays_on_screen(mia, tmp_path, place):
    result = rigcompile.build(mia, clip="rest", place=place, style="bones")
    points = Player(result.write(tmp_path / "a.aff")).segments(10)
    slowest, fastest = result.report["actors"]["mia"]["note_speeds"]
    assert max(reach(points, slowest), reach(points, fastest)) < 1.005
    assert slowest == 1 or reach(points, slowest - 0.2) > 1


def test_leaving_the_screen_is_a_warning(mia):
    assert "leaves the screen" in rigcompile.build(mia, clip="rest", size=2).report["warnings"][0]


def test_keyed_position_turn_and_size(scene):
    keys = 'play = "At0"\nposition = [[0, [0, 0, -10]], [4, [2, 0, -14]]]\n'
    keys += "yaw = [[4, 0], [8, 90]]\nsize = [[8, 1], [12, 0.5]]"
    root = staged(scene(keys), at=[0, 4, 8, 12]).joints[:, 0, :3]
    scale = root[0, 0, 0]
    assert_allclose(root[1, :, 3] - root[0, :, 3], [2, 0, -4], atol=1e-9)
    assert_allclose(root[2:, :, 2], [[scale, 0, 0], [scale / 2, 0, 0]], atol=1e-9)
