"""Close shots: what they frame, how they follow, and that no line is spent outside them."""

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose

import rigcompile
from rigcompile import RigError
from rigcompile._stage.following import Path
from tests.documents import Document
from tests.player import on_screen


def seen(model, joint, **options):
    """Where a joint is on screen in each frame."""
    baked = rigcompile.bake(model, space="stage", **options)
    return on_screen(baked.joints[:, list(baked.joint_names).index(joint), :3, 3])


def scales(model, **options):
    joints = rigcompile.bake(model, space="stage", **options).joints
    return np.linalg.norm(joints[:, 0, :3, 0], axis=1)


@pytest.mark.parametrize("place", ["center", "left", "right"])
@pytest.mark.parametrize("clip", ["Jump", "Dance", "WalkForward"])
def test_a_face_shot_holds_the_face_large_and_on_screen(mia, place, clip):
    options = {"clip": clip, "place": place, "root_motion": "keep", "fps": 12}
    rest = rigcompile.bake(mia, rest=True).vertices[0]
    is_face = (np.abs(rest[:, 1] - 1.15) < 0.12) & (rest[:, 2] > 0.2)
    whole, close = (
        on_screen(rigcompile.bake(mia, space="stage", shot=shot, **options).vertices[:, is_face])
        for shot in ("full", "face")
    )
    assert np.abs(close).max() < 1
    assert np.ptp(close[..., 1], axis=1).mean() > 1.6 * np.ptp(whole[..., 1], axis=1).mean()


def test_a_waist_shot_ends_at_the_hips(mia):
    still = {"clip": "rest", "shot": "waist", "scheme": "pens"}
    track_level = on_screen(np.array([0, 0, -5]))[1]
    assert seen(mia, "LeftUpLeg", **still)[0, 1] == pytest.approx(track_level, abs=0.06)
    assert track_level + 0.3 < seen(mia, "Head", **still)[0, 1] < 0.6


@pytest.mark.parametrize("style", ["contour", "wire", "bones"])
@pytest.mark.parametrize("place", ["center", "left"])
def test_no_line_of_a_close_shot_is_off_screen_and_none_is_warned_of(mia, play, style, place):
    options = {"style": style, "place": place, "budget": 150, "flat": True}
    report, player = play(mia, clip="Dance", shot="face", fps=4, **options)
    points = np.concatenate([player.segments(time) for time in range(10, 2000, 250)])
    assert len(points) > 20
    assert np.abs(on_screen(points)).max() < 1.04
    assert report["warnings"] == []
    if place == "center":
        assert points[..., 1].min() > -0.1  # Nothing lies under the track.
    else:
        assert (-points[..., 0] > 8.5 * (1 - points[..., 1] / 9)).all()  # nor over the lanes


def test_a_figure_that_is_too_large_keeps_its_lines_for_the_screen_and_is_told_of_shots(mia, play):
    report, player = play(mia, clip="rest", size=4)
    assert np.abs(on_screen(player.segments(10))).max() < 1.04
    assert "--shot waist" in report["warnings"][0]


def test_keys_cut_unless_they_have_an_ease(mia):
    whole, face = (scales(mia, clip="rest", shot=shot)[0] for shot in ("full", "face"))
    options = {"clip": "rest", "bpm": 60, "fps": 2, "duration": 3000}
    cut = scales(mia, shot=[[0, "full"], [2, "face"]], **options)
    assert_allclose(cut, [whole] * 4 + [face] * 2, rtol=1e-6)
    eased = scales(mia, shot=[[0, "full"], [2, "face", "linear"]], **options)
    assert (np.diff(eased[:5]) > 0).all()
    assert_allclose(eased[[0, 4]], [whole, face], rtol=1e-6)
    by_name = scales(mia, shot="view", param={"view": [[0, "full"], [2, "face"]]}, **options)
    assert_allclose(by_name, cut)


def test_a_full_shot_among_others_is_the_plain_fit(mia):
    options = {"clip": "Dance", "space": "stage", "duration": 500, "place": "right"}
    plain = rigcompile.bake(mia, **options).vertices
    keyed = rigcompile.bake(mia, shot=[[0, "full"], [4, "face"]], **options).vertices
    assert_allclose(keyed, plain, atol=0.05)  # They are fitted at different instants.


def test_a_loop_in_a_close_shot_still_costs_one_cycle(mia):
    options = {"clip": "Walk", "shot": "face", "fps": 8}
    once = rigcompile.build(mia, **options).report["arcs"]
    assert rigcompile.build(mia, duration=20_000, **options).report["arcs"] <= 1.05 * once


def test_the_frame_ignores_a_bob_and_keeps_up_with_a_dash():
    seconds = np.arange(300) / 30
    points = np.zeros((300, 3))
    points[:, 1] = 0.05 * np.sin(2 * np.pi * 2 * seconds)
    points[:, 0] = np.interp(seconds, (4, 5), (0, 3))
    calm = Path(seconds, points, None).calmed(leash=0.1)(seconds)
    assert np.ptp(calm[:60, 1]) < 0.01
    assert np.linalg.norm(calm - points, axis=1).max() < 0.2


def test_a_figure_with_no_head_shows_its_top(cube):
    vertices = rigcompile.bake(cube, clip="rest", shot="face", space="stage").vertices[0]
    assert np.isfinite(vertices).all()
    assert 0 < on_screen(vertices[np.argsort(vertices[:, 1])[4:]].mean(axis=0))[1] < 1


@pytest.fixture
def walker(tmp_path):
    doc = Document()
    hips = doc.node("Hips", mesh=doc.mesh(trimesh.creation.box().triangles.reshape(-1, 3)))
    doc.clip("Pace", (hips, "translation", [0, 5, 10], [[0, 0, 0], [20, 0, 0], [0, 0, 0]]))
    return doc.save(tmp_path / "walker.glb")


def test_pens_follow_a_dancer_who_roams(walker):
    followed, fitted = (
        scales(walker, scheme="pens", **more)[0] for more in ({}, {"root_motion": "pin"})
    )
    assert followed > 2 * fitted
    assert rigcompile.build(walker, scheme="pens").report["warnings"] == []
    assert "roams far" in rigcompile.build(walker).report["warnings"][0]


@pytest.mark.parametrize(("place", "warned"), [("left", ["a", "b"]), ("right", [])])
def test_dancers_who_share_a_place_are_not_followed_and_are_warned_of(walker, place, warned):
    scene = walker.with_name("scene.toml")
    scene.write_text(
        'actor.a = {model = "walker.glb", place = "left"}\n'
        f'actor.b = {{model = "walker.glb", place = "{place}"}}',
        encoding="utf-8",
    )
    warnings = rigcompile.build(scene, scheme="pens", shared_stage=True).report["warnings"]
    assert [warning.split()[0] for warning in warnings if "roams far" in warning] == warned


@pytest.mark.parametrize("flat", [True, False])
def test_what_passes_behind_the_eye_is_clipped(tmp_path, pens, flat):
    doc = Document()
    doc.node(mesh=doc.mesh([[1, 7, -5], [1, 7, 30]], [0, 1], mode=1))
    options = {"place": "stage", "position": (0, 0, -20), "style": "wire", "flat": flat}
    (ends,) = pens(doc.save(tmp_path / "a.glb"), line_width=0.01, **options).lines(10)[0]
    rays = ends[np.argsort(ends[:, 0] / (9 - ends[:, 2]))] - (0, 9, 9)
    # It runs from 34 before the eye, to the near plane at 0.5.
    assert_allclose(rays[:, :2] / -rays[:, 2:], np.outer([1 / 34, 2], [1, -2]), rtol=0.05)


def test_a_keyed_entrance_is_no_warning(mia):
    position = [[0, [-30, 0, -5]], [2, [0, 0, -5]]]
    assert rigcompile.build(mia, clip="Walk", fps=4, position=position).report["warnings"] == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shot": "fase"}, "face"),
        ({"shot": [[0, "wide"]]}, "waist"),
        ({"shot": "face", "place": "stage"}, "not fitted"),
    ],
)
def test_mistakes(mia, options, message):
    with pytest.raises(RigError, match=message):
        rigcompile.build(mia, **options)
