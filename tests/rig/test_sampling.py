import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import CubicHermiteSpline

import rigcompile
from tests.documents import Document, angle_about, turn


@pytest.fixture
def sample(tmp_path):
    def matrices(channel, at, **fields):
        doc = Document()
        doc.clip("Clip", (doc.node(mesh=doc.mesh(), **fields), *channel))
        return rigcompile.bake(doc.save(tmp_path / "a.glb"), at=at).joints[:, 0]

    return matrices


def test_linear_keys_are_hit_and_the_ends_hold(sample):
    channel = ("translation", [1, 2, 4], [[0, 0, 0], [2, 0, 0], [8, 0, 0]])
    assert_allclose(sample(channel, [0, 1, 1.5, 2, 3, 9])[:, 0, 3], [0, 0, 1, 2, 5, 8])


def test_a_step_changes_at_its_key_although_float32_rounds_the_key_up(sample):
    channel = ("translation", [0, 0.1], [[0, 0, 0], [1, 0, 0]], "STEP")
    assert sample(channel, [0.0999, 0.1])[:, 0, 3].tolist() == [0, 1]


def test_one_key_and_repeated_times(sample):
    assert sample(("translation", [1], [[3, 0, 0]]), [0, 5])[:, 0, 3].tolist() == [3, 3]
    jump = ("translation", [0, 1, 1, 2], [[0, 0, 0], [1, 0, 0], [5, 0, 0], [7, 0, 0]])
    assert_allclose(sample(jump, [0.5, 1, 1.5])[:, 0, 3], [0.5, 5, 6])


def test_cubic_tangents_scale_by_the_key_interval(sample):
    times, values, slopes = [0, 2, 2.5], np.array([0, 4, 1.0]), np.array([1, -2, 3.0])
    stored = np.stack([slopes, values, slopes], 1).reshape(-1, 1) * (1, 0, 0)
    at = np.linspace(0, 2.5, 11)
    assert_allclose(
        sample(("translation", times, stored, "CUBICSPLINE"), at)[:, 0, 3],
        CubicHermiteSpline(times, values, slopes)(at),
        atol=1e-9,
    )


def test_cubic_rotations_do_not_stretch(sample):
    still = [0, 0, 0, 0]
    stored = [still, turn("z", 0), still, still, turn("z", 120), still]
    matrix = sample(("rotation", [0, 1], stored, "CUBICSPLINE"), [0.5])[0]
    assert_allclose(np.linalg.norm(matrix[:3, :3], axis=0), 1)
    assert angle_about("z", matrix) == pytest.approx(60, abs=1e-4)


def test_rotation_is_slerp_the_short_way(sample):
    channel = ("rotation", [0, 1], [turn("y", 0), np.negative(turn("y", 160))])
    assert angle_about("y", sample(channel, [0.25]))[0] == pytest.approx(40, abs=1e-4)


def test_what_a_clip_does_not_key_stays_as_stored(sample):
    matrix = sample(("translation", [0], [[1, 2, 3]]), [0], rotation=turn("x", 30))[0]
    assert angle_about("x", matrix) == pytest.approx(30)


def test_children_may_come_before_their_parents(tmp_path):
    doc = Document()
    doc.node("Child", translation=[1, 0, 0], mesh=doc.mesh())
    doc.node("Parent", rotation=turn("z", 90), scale=[2, 2, 2], children=[0])
    baked = rigcompile.bake(doc.save(tmp_path / "a.glb"), rest=True)
    assert_allclose(baked.joints[0, 0, :3, 3], [0, 2, 0], atol=1e-12)
    assert (baked.joint_names.tolist(), baked.parents.tolist(), baked.times.tolist()) == (
        ["Child", "Parent"],
        [1, -1],
        [0],
    )
