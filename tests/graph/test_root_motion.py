import numpy as np
import pytest
from numpy.testing import assert_allclose

import rigcompile
from rigcompile._formats.table import read_model
from rigcompile._humanoid.hips import hips_and_body
from tests.documents import Document, turn


@pytest.fixture
def hips(joint):
    return lambda actor, mode, at: joint("Hips", f'root_motion = "{mode}"\n{actor}', at)[:, :3, 3]


@pytest.mark.parametrize(
    ("mode", "forward"), [("keep", [1, 0, 1]), ("pin", [0, 0, 0]), ("accumulate", [1, 2, 7])]
)
def test_the_three_modes_leave_height_and_sway_alone(hips, mode, forward):
    assert_allclose(
        hips('play = "Go"', mode, [0.5, 1, 3.5]),
        np.column_stack([[0.25, 0, 0.25], [1.5, 1, 1.5], forward]),
        atol=1e-9,
    )


@pytest.fixture
def roamer(tmp_path):
    """Its hips go 5 out and back along x in 20 s, drift along z, and sway twice a second."""
    doc, times = Document(), np.linspace(0, 20, 1201)
    x = 5 * np.sin(np.pi * times / 20) ** 2 + 0.1 * np.sin(4 * np.pi * times)
    doc.clip(
        "Roam",
        (doc.node("Hips", mesh=doc.mesh()), "translation", times, np.c_[x, 1 + 0 * x, times / 4]),
    )
    return doc.save(tmp_path / "a.glb")


def test_stay_takes_out_roaming_and_leaves_the_sway(roamer):
    baked = rigcompile.bake(roamer, root_motion="stay", fps=20, duration=30_000)
    sway = 0.1 * np.sin(4 * np.pi * baked.times / 1000)
    assert_allclose(baked.joints[:, 0, :3, 3], np.c_[sway, 1 + 0 * sway, 0 * sway], atol=0.025)


def test_a_figure_that_roaming_makes_small_is_told_of_stay(roamer):
    pinned, staying = (
        rigcompile.build(roamer, fps=1, root_motion=mode).report["warnings"]
        for mode in ("pin", "stay")
    )
    assert "--root-motion stay" in pinned[0]
    assert staying == []


def test_pin_leaves_turning_alone(joint):
    pinned, kept = (
        joint("Hips", f'play = "Corner"\nroot_motion = "{mode}"', [0.5]) for mode in ("pin", "keep")
    )
    assert_allclose(pinned[0, :3], np.column_stack([kept[0, :3, :3], [0, 1, 0]]), atol=1e-9)


def test_loops_compose_in_their_own_heading(hips):
    square = [[0, 1, 0.5], [0, 1, 1], [0.5, 1, 1], [1, 1, 1], [1, 1, 0], [0, 1, 0]]
    assert_allclose(
        hips('play = "Corner"', "accumulate", [0.5, 1, 1.5, 2, 3, 4]), square, atol=1e-6
    )


def test_playing_backwards_retraces(hips):
    actor = 'play = [[0, "Corner"], [2, "back"]]\nclip.back = { source = "Corner", speed = -1 }'
    assert_allclose(
        hips(actor, "accumulate", [2.5, 3.25, 4]),
        hips(actor, "accumulate", [1.5, 0.75, 0]),
        atol=1e-6,
    )


def test_steps_blend_before_they_add_up(hips):
    """A smooth fade over a second gives each clip half of that second."""
    assert_allclose(
        hips('play = [[0, "Go"], [1, "Side", { fade = 1 }]]', "accumulate", [3]),
        [[3, 1, 3]],
        atol=1e-6,
    )
    assert_allclose(
        hips('play = [[0, "Side"], [0.3333, "At0"]]', "accumulate", [3]),
        [[0.6666, 1, 0]],
        atol=1e-9,
    )


def test_travel_is_horizontal_in_the_world_under_a_turned_and_scaled_parent(tmp_path):
    doc = Document()
    node = doc.node("Hips", doc.node(rotation=turn("x", -90), scale=[0.01] * 3), mesh=doc.mesh())
    doc.clip("Climb", (node, "translation", [0, 1], [[0, 0, 0], [0, -200, 100]]))
    path = doc.save(tmp_path / "a.glb")
    assert_allclose(rigcompile.bake(path, fps=2).joints[1, node, :3, 3], [0, 0.5, 0], atol=1e-9)
    assert_allclose(rigcompile.bake(path, at=[0.5]).joints[0, node, :3, 3], [0, 0.5, 1], atol=1e-9)


def test_taking_travel_out_and_adding_it_up_gives_the_clip_for_every_joint(scene):
    kept, summed = (
        rigcompile.bake(scene('play = "Corner"'), at=[0.3, 0.9], root_motion=mode)
        for mode in ("keep", "accumulate")
    )
    assert_allclose(summed.joints, kept.joints, atol=1e-9)


def test_a_still_cubic_track_above_the_hips_does_not_take_their_travel(tmp_path):
    doc = Document()
    root = doc.node("Root")
    hips = doc.node("Hips", root, mesh=doc.mesh())
    still = [[0, 0, 0], [0, 1, 0], [0, 0, 0]] * 2  # each key's tangent, value and tangent
    doc.clip(
        "Go",
        (root, "translation", [0, 1], still, "CUBICSPLINE"),
        (hips, "translation", [0, 1], [[0, 0, 0], [0, 0, 2]]),
    )
    baked = rigcompile.bake(doc.save(tmp_path / "a.glb"), root_motion="pin", fps=2)
    assert_allclose(baked.joints[1, [root, hips], :3, 3], [[0, 1, 0]] * 2, atol=1e-9)


@pytest.mark.parametrize(
    ("name", "is_hips"),
    [
        *((name, False) for name in ("Ships", "WARSHIPS", "chips", "Whips", "Hipster", "Ship")),
        *((name, True) for name in ("Hips", "mixamorighips", "BonesHips", "b_HIP", "Bip01Pelvis")),
    ],
)
def test_hips_are_not_found_within_another_word(tmp_path, name, is_hips):
    doc = Document()
    root = doc.node("Root", mesh=doc.mesh())
    child = doc.node(name, root, mesh=doc.mesh())
    hips, _ = hips_and_body(read_model(doc.save(tmp_path / "a.glb")))
    assert hips == (child if is_hips else root)
