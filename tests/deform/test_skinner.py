import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

from rigcompile import RigError, Skinner


def rig(vertices, frames, influences, seed=0):
    rng = np.random.default_rng(seed)
    weights = rng.random((vertices, influences)) * (rng.random((vertices, influences)) < 0.7)
    weights[:, -1] += 0.01
    matrices = np.tile(np.eye(4), (frames, 9, 1, 1))
    matrices[..., :3, :] = rng.normal(size=(frames, 9, 3, 4))
    return rng.normal(size=(vertices, 3)), rng.integers(0, 9, weights.shape), weights, matrices


def linear_blend(positions, joints, weights, matrices):
    points = np.column_stack([positions, np.ones(len(positions))])
    return np.einsum("vk,fvkij,vj->fvi", weights / weights.sum(1, keepdims=True), matrices[:, joints, :3], points)


@pytest.mark.parametrize("vertices", [0, 1, 3, 64, 65, 203])
@pytest.mark.parametrize("frames", [0, 1, 8, 16, 27])
@pytest.mark.parametrize("influences", [1, 4, 7])
def test_it_matches_numpy_and_writes_nothing_past_its_output(vertices, frames, influences):
    *mesh, matrices = rig(vertices, frames, influences)
    space = np.full((frames + 2, vertices, 3), 7, np.float32)
    out = space[1:-1]
    assert Skinner(*mesh).skin(matrices, out=out) is out
    assert_allclose(out, linear_blend(*mesh, matrices), atol=1e-5)
    assert (space[[0, -1]] == 7).all()


def test_threads_do_not_change_the_result():
    *mesh, matrices = rig(5000, 300, 4)
    assert_array_equal(Skinner(*mesh).skin(matrices, threads=1), Skinner(*mesh).skin(matrices, threads=5))


@pytest.mark.parametrize("degrees", [90, 170])
@pytest.mark.parametrize("scale", [1, 0.01, -3])
def test_a_twist_thins_a_limb_unless_dual_quaternions_blend_it(degrees, scale):
    matrices = np.tile(np.eye(4), (1, 2, 1, 1))
    matrices[0, 1, :3, :3] = Rotation.from_euler("y", degrees, degrees=True).as_matrix()
    parent = np.diag([scale, abs(scale), abs(scale), 1.0])
    parent[:3, 3] = 1, 2, 3
    half = np.radians(degrees / 2)
    for method, radius in (("linear", np.cos(half)), ("dual_quaternion", 1)):
        point = Skinner([[1, 5, 0]], [[0, 1]], [[0.5, 0.5]], skinning=method).skin(parent @ matrices)[0, 0]
        assert_allclose(point, (parent @ [radius * np.cos(half), 5, -radius * np.sin(half), 1])[:3], atol=1e-5)


def test_dual_quaternions_with_one_influence_are_exactly_the_matrix():
    *mesh, matrices = rig(70, 19, 1)
    assert_allclose(Skinner(*mesh, skinning="dual_quaternion").skin(matrices), linear_blend(*mesh, matrices), atol=2e-5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"positions": [[0, 0]]}, "positions"),
        ({"positions": [[0, 0, np.nan]]}, "finite"),
        ({"joints": [[-1]]}, "joints"),
        ({"joints": [[0.5]]}, "whole"),
        ({"joints": [[2]]}, "joint 2"),
        ({"weights": [[1, 0]]}, "shape"),
        ({"weights": [[-1]]}, "negative"),
        ({"matrices": np.eye(4)}, "matrices"),
        ({"out": np.zeros((1, 1, 3))}, "float32"),
        ({"out": np.zeros((2, 1, 3), np.float32)}, "shape"),
        ({"threads": 0}, "threads"),
    ],
)
def test_bad_arguments_never_reach_the_kernel(change, message):
    mesh = {"positions": [[0, 0, 0]], "joints": [[1]], "weights": [[1]]}
    call = {"matrices": np.zeros((1, 2, 4, 4)), "out": None, "threads": None}
    mesh, call = ({key: change.get(key, value) for key, value in each.items()} for each in (mesh, call))
    with pytest.raises(RigError, match=message):
        Skinner(**mesh).skin(**call)
