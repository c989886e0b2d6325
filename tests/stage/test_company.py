"""Actors that share a stage, and props."""

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose
from scipy.spatial import ConvexHull

import rigcompile
from rigcompile import RigError
from tests.documents import Document, angle_about, turn
from tests.player import ink, on_screen

WIDE = (16 / 9, 1)


@pytest.fixture
def write(tmp_path, mia):
    def scene(text):
        path = tmp_path / "scene.toml"
        path.write_text(text.replace("MIA", f"'{mia}'"), encoding="utf-8")
        return path

    return scene


@pytest.fixture
def balls(tmp_path, write):
    """A ball, and a smaller one that is partly behind it."""
    for name, radius, centre in [("near", 1, (0, 1, 0)), ("far", 0.6, (0.9, 1, -2))]:
        doc = Document()
        ball = trimesh.creation.icosphere(2, radius).apply_translation(centre)
        doc.node(mesh=doc.mesh(ball.triangles.reshape(-1, 3)))
        doc.save(tmp_path / f"{name}.glb")
    return write('actor.near.model = "near.glb"\nactor.far.model = "far.glb"')


def on_stage(path, actor, **options):
    return rigcompile.bake(path, actor=actor, space="stage", **options)


@pytest.mark.parametrize("options", [{}, {"place": "left"}, {"set": 'actor.near.shot="face"'}])
def test_a_shared_stage_keeps_sizes_and_distances(balls, options):
    def both(**more):
        baked = [rigcompile.bake(balls, actor=name, at=[0], **more) for name in ("near", "far")]
        points = np.concatenate([each.vertices[0] for each in baked])
        return np.linalg.norm(points - points[0], axis=1)[1:]

    ratios = both(space="stage", shared_stage=True, **options) / both()
    assert_allclose(ratios, ratios[0], rtol=1e-4)
    assert np.ptp(both(space="stage", **options) / both()) > 1


def test_actors_with_positions_share_the_scale(balls):
    settings = ["actor.near.position=[-3,0,-5]", "actor.far.position=[4,0,-5]"]
    near, far = (
        on_stage(balls, name, shared_stage=True, set=settings, yaw=0).vertices[0]
        for name in ("near", "far")
    )
    assert np.ptp(far[:, 1]) / np.ptp(near[:, 1]) == pytest.approx(0.6, abs=1e-4)
    assert_allclose([far[:, 0].mean(), far[:, 1].min()], [4, 0], atol=0.05)


@pytest.mark.parametrize("style", ["contour", "wire"])
@pytest.mark.parametrize(("span", "hides"), [("[0,2]", True), ("[1,2]", False)])
def test_the_nearer_hides_the_farther_while_it_is_there(balls, play, style, span, hides):
    settings = [
        f'actor.far.style="{style}"',
        'actor.near.style="contour"',
        f"actor.near.span={span}",
    ]
    options = {"shared_stage": True, "yaw": 0, "set": settings, "flat": True, "detail": 0}
    points = ink(play(balls, **options)[1].segments(100))
    near, far = (
        on_screen(on_stage(balls, name, at=[1.5], **options).vertices[0]) * WIDE
        for name in ("near", "far")
    )
    planes = ConvexHull(near).equations
    depth_inside = -(points @ planes[:, :2].T + planes[:, 2]).max(axis=1)
    assert (depth_inside.max() < 0.03) == hides
    assert points[:, 0].max() == pytest.approx(far[:, 0].max(), abs=0.02)


HOLDING = """
[actor.mia]
model = MIA
play = "Dance"
ik = [{ tip = "rightHand", target = [-0.3, 1.0, 0.3], weight = 0.5 }]
[actor.wand]
model = { box = [0.02, 0.5, 0.02] }
parent = { actor = "mia", joint = "rightHand" }
"""


@pytest.mark.parametrize("options", [{}, {"shot": "face"}, {"place": "left"}])
def test_a_prop_is_fixed_to_its_joint_after_ik(write, options):
    path = write(HOLDING)
    mia, wand = (on_stage(path, name, **options) for name in ("mia", "wand"))
    assert_allclose(wand.times, mia.times)
    hands = mia.joints[:, list(mia.joint_names).index("RightHand")]
    stored = rigcompile.bake(path, actor="wand", at=[0]).vertices[0]
    expected = stored @ hands[:, :3, :3].swapaxes(1, 2) + hands[:, None, :3, 3]
    assert_allclose(wand.vertices, expected, atol=1e-4)


def test_a_prop_is_upright_at_rest_however_its_joint_is_turned_and_scaled(tmp_path, write):
    doc = Document()
    doc.node(mesh=doc.mesh())
    doc.node("Hand", translation=[1, 2, 0], rotation=turn("z", 90), scale=[0.01] * 3)
    doc.save(tmp_path / "holder.glb")
    path = write(
        """
        actor.holder = { model = "holder.glb", place = "stage" }
        [actor.prop]
        model = "box"
        parent = { actor = "holder", joint = "Hand" }
        size = 2
        rotation = [0, 0, 30]
        position = [0.5, 0, 0]
        """
    )
    matrix = on_stage(path, "prop").joints[0, -1]
    assert_allclose(matrix[:3, 3], [1.5, 2, 0], atol=1e-6)
    assert_allclose(np.linalg.norm(matrix[:3, :3], axis=0), 2)
    assert angle_about("z", matrix[None] / 2) == pytest.approx(30, abs=1e-3)


def test_a_prop_holds_its_holders_key_poses_and_does_not_lengthen_a_loop(write):
    assert rigcompile.build(write(HOLDING), set="actor.mia.beats=1", bpm=120).report["end"] == 500
    actors = rigcompile.build(write(HOLDING), total_budget=900).report["actors"]
    assert actors["wand"]["frames"] == actors["mia"]["frames"] < 24
    assert actors["wand"]["arcs"] + actors["mia"]["arcs"] <= 900


@pytest.mark.parametrize(
    ("parent", "message"),
    [
        ('{ actor = "mya", joint = "Head" }', "actor.wand.parent.*mia"),
        ('{ actor = "mia", joint = "Hed" }', "Head"),
        ('{ actor = "wand", joint = 0 }', "circle: wand -> wand"),
        ('{ actor = "mia" }', "joint"),
    ],
)
def test_mistakes(write, parent, message):
    with pytest.raises(RigError, match=f"(?s){message}"):
        rigcompile.build(write(HOLDING.replace('{ actor = "mia", joint = "rightHand" }', parent)))
