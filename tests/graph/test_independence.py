from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rigcompile

SCENE = Path(__file__).parents[1] / "data" / "everything.toml"


@pytest.fixture(scope="module")
def whole():
    return rigcompile.bake(SCENE, actor="mia", space="stage", fps=24)


def test_poses_agree_between_24_and_120_fps(whole):
    fine = rigcompile.bake(SCENE, actor="mia", space="stage", fps=120)
    assert_allclose(fine.times[::5], whole.times)
    assert_allclose(fine.joints[::5], whole.joints, atol=1e-9)
    assert_allclose(fine.vertices[::5], whole.vertices, atol=1e-5)


@pytest.mark.parametrize(
    "options", [{"set": ["song.span=[5.3, 16]"]}, {"duration": 3000}, {"at": [10, 2, 5.5]}]
)
def test_a_sub_range_is_a_slice_of_the_whole(whole, options):
    part = rigcompile.bake(SCENE, actor="mia", space="stage", fps=24, **options)
    frames = np.searchsorted(whole.times, part.times - 1e-6)
    assert_allclose(part.times, whole.times[frames])
    assert_allclose(part.joints, whole.joints[frames], atol=1e-9)


def test_reruns_give_the_same_bytes(tmp_path):
    charts = [
        rigcompile.build(SCENE, fps=4, threads=threads).write(tmp_path / "a.aff").read_bytes()
        for threads in (1, 2)
    ]
    assert charts[0] == charts[1]
