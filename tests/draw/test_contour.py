import io

import numpy as np
import pytest
import trimesh
from PIL import Image, ImageDraw
from scipy.spatial import ConvexHull, cKDTree

import rigcompile
from benchmarks import flicker
from rigcompile._draw.contour import style
from tests.documents import Document
from tests.player import ink, on_screen

WIDE = np.array([16 / 9, 1])


def model(path, *shapes):
    doc = Document()
    for index, shape in enumerate(shapes):
        doc.node(f"Shape{index}", mesh=doc.mesh(shape.triangles.reshape(-1, 3)))
    return doc.save(path)


def seen(path, **options):
    return on_screen(rigcompile.bake(path, space="stage", **options).vertices[0]) * WIDE


def inside(points, outline):
    """How far each point lies inside the convex hull of an outline."""
    planes = ConvexHull(outline).equations
    return -(points @ planes[:, :2].T + planes[:, 2]).max(1)


BALL = trimesh.creation.icosphere(3)
VARIANTS = {
    "closed": [BALL],
    "inside out": [trimesh.Trimesh(BALL.vertices * (-1, 1, 1), BALL.faces)],
    "double-sided": [
        trimesh.Trimesh(
            BALL.vertices, np.concatenate([BALL.faces, BALL.faces[:, ::-1]]), process=False
        )
    ],
    "open behind": [BALL.submesh([BALL.triangles_center[:, 2] > -0.8])[0]],
    "in forty parts": BALL.submesh(np.array_split(np.arange(len(BALL.faces)), 40)),
    "with another inside": [BALL, trimesh.creation.box()],
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_ball_is_one_closed_outline(tmp_path, play, variant):
    path = model(tmp_path / "a.glb", *VARIANTS[variant])
    segments = play(path, style="contour", detail=0)[1].segments(10)
    assert np.abs(inside(ink(segments), seen(path))).max() < 0.015
    assert (np.unique(segments.reshape(-1, 3), axis=0, return_counts=True)[1] == 2).all()


def test_what_is_in_front_is_outlined_and_hides_what_is_behind(tmp_path, play):
    small = trimesh.creation.icosphere(3, 0.4).apply_translation((0.8, 0.4, 1.2))
    path = model(tmp_path / "a.glb", BALL, small)
    front = seen(path, yaw=0)[-len(small.vertices) :]
    for flat in (True, False):
        points = ink(play(path, style="contour", detail=0, yaw=0, flat=flat)[1].segments(10))
        assert cKDTree(points).query(front[ConvexHull(front).vertices])[0].max() < 0.03
        assert inside(points, front).max() < 0.06


def test_detail_and_favor_bring_out_creases(cube, play):
    options = {"clip": "rest", "style": "contour", "yaw": 40, "size": 0.6}
    outline = seen(cube, **options)
    depths = [
        inside(ink(play(cube, **options, **more)[1].segments(10)), outline).max()
        for more in ({"detail": 0}, {"detail": 1}, {"detail": 0, "favor": ["Cube"]})
    ]
    assert depths[0] < 0.02
    assert min(depths[1:]) > 0.1


@pytest.mark.parametrize(("size", "creased"), [(1, True), (0.15, False)])
def test_by_default_a_box_shows_its_edges_if_there_is_room_between_them(cube, play, size, creased):
    options = {"clip": "rest", "style": "contour", "yaw": 40, "size": size}
    outline = seen(cube, **options)
    depth = inside(ink(play(cube, **options)[1].segments(10)), outline).max()
    assert (depth > 0.2 * np.ptp(outline, axis=0).max()) == creased


@pytest.mark.parametrize("budget", [3, 5, 20, 80, 150])
def test_the_budget_holds_in_every_frame(mia, play, budget):
    _, player = play(mia, clip="Dance", fps=6, budget=budget, detail=1)
    assert budget / 2 <= max(len(group.arcs) for group in player.groups) <= budget


@pytest.mark.parametrize("budget", [8, 15, 25])
def test_a_tiny_budget_keeps_the_outline_in_every_frame(mia, play, budget):
    _, player = play(mia, clip="Run", budget=budget)
    assert (
        min(np.ptp(group.arcs[..., 2]) for group in player.groups) > 1.2
    )  # She is 1.6 chart units tall.


def test_a_total_budget_is_used_but_never_passed(mia):
    assert 2700 < rigcompile.build(mia, clip="Dance", total_budget=3000).report["arcs"] <= 3000
    report = rigcompile.build(mia.with_name("demo.toml"), total_budget=9000, duration=3000).report
    assert 7000 < report["arcs"] <= 9000
    with pytest.raises(rigcompile.RigError, match="at least 384"):
        rigcompile.build(mia, clip="Dance", total_budget=100, fps=24)


def test_threads_and_windows_do_not_change_a_byte(mia, tmp_path, monkeypatch):
    def text(threads):
        options = {"clip": "Dance", "fps": 23.99, "duration": 3000, "reuse": False, "budget": 90}
        return (
            rigcompile.build(mia, threads=threads, **options).write(tmp_path / "a.aff").read_bytes()
        )

    whole = text(1)
    monkeypatch.setattr(style, "_WINDOW", 20)
    assert text(3) == whole


def test_choosing_over_the_sequence_at_least_halves_flicker(mia):
    options = {**flicker.OPTIONS, "clip": "Dance", "duration": 1200, "detail": 0.6}
    (alone, depth), (steady, _) = (
        flicker.chart_ink(mia, steady=each, **options) for each in (False, True)
    )
    surface = flicker.Surface(rigcompile.bake(mia, space="stage", **options), depth)
    (ink_alone, blinks_alone, _), (ink_steady, blinks_steady, _) = (
        flicker.measure(each, surface) for each in (alone, steady)
    )
    assert blinks_steady < blinks_alone / 2
    assert ink_steady > 0.9 * ink_alone


def near(segments, point, radius=0.05):
    """The segments that lie wholly near a point of the screen."""
    ends = on_screen(segments) * WIDE
    return ends[(np.linalg.norm(ends - point, axis=-1) < radius).all(1)]


def test_mia_has_eyes_that_blink_and_a_mouth_that_smiles(mia, play):
    options = {"clip": "rest", "yaw": 0}
    head = rigcompile.bake(mia, space="stage", **options).joints[0, 0]
    left, right, mouth = (
        on_screen(
            np.array([[0.105, 1.175, 0.24, 1], [-0.105, 1.175, 0.24, 1], [0, 1.065, 0.22, 1]])
            @ head[:3].T
        )
        * WIDE
    )

    def extent(point, **morphs):
        return np.ptp(
            near(play(mia, morph=morphs, **options)[1].segments(10), point, 0.07).reshape(-1, 2),
            axis=0,
        )

    for eye in (left, right):
        assert extent(eye).argmax() == 1
        assert extent(eye, Blink=1).argmax() == 0
    assert extent(mouth, Smile=1)[0] > 1.3 * extent(mouth)[0]
    assert not len(near(play(mia, detail=0, **options)[1].segments(10), left))


def test_eyes_are_found_in_a_texture(tmp_path, play):
    picture, png, doc = Image.new("RGB", (100, 100), "wheat"), io.BytesIO(), Document()
    for x in (30, 70):
        ImageDraw.Draw(picture).ellipse((x - 3, 34, x + 3, 46), "black")
    picture.save(png, "PNG")
    doc.add("textures", {"source": doc.add("images", {"bufferView": doc.view(png.getvalue())})})
    material = doc.add("materials", {"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}})
    uvs = {"TEXCOORD_0": doc.accessor([[0, 1], [1, 1], [1, 0], [0, 0]])}
    doc.node(
        "Head",
        mesh=doc.mesh(
            [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]],
            [0, 1, 2, 0, 2, 3],
            attributes=uvs,
            material=material,
        ),
    )
    path = doc.save(tmp_path / "a.glb")
    node, segments = (
        rigcompile.bake(path, space="stage", yaw=0).joints[0, 0],
        play(path, style="contour", yaw=0)[1].segments(10),
    )
    for x in (0.3, 0.7):
        assert len(near(segments, on_screen(node[:3] @ (x, 0.6, 0, 1)) * WIDE, 0.12))


def test_a_figure_scaled_away_leaves_empty_frames(scene, play):
    _, player = play(
        scene('play = "At0"\nstyle = "contour"\nsize = [[0, 1], [1, 0, "step"], [2, 1, "step"]]')
    )
    assert player.shown([500, 1500, 2500]).sum(0).tolist() == [1, 0, 1]
