import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

from rigcompile import RigError, Skinner
from rigcompile._deform.deformer import Deformer
from rigcompile._deform.dual_quaternions import to_dual_palette
from rigcompile._rig.mesh import MorphDeltas


def rig(vertices, frames, influences, seed=0):
    rng = np.random.default_rng(seed)
    weights = rng.random((vertices, influences)) * (rng.random((vertices, influences)) < 0.7)
    weights[:, -1] += 0.01
    matrices = np.tile(np.eye(4), (frames, 9, 1, 1))
    matrices[..., :3, :] = rng.normal(size=(frames, 9, 3, 4))
    return rng.normal(size=(vertices, 3)), rng.integers(0, 9, weights.shape), weights, matrices


def linear_blend(positions, joints, weights, matrices):
    points = np.column_stack([positions, np.ones(len(positions))])
    return np.einsum(
        "vk,fvkij,vj->fvi", weights / weights.sum(1, keepdims=True), matrices[:, joints, :3], points
    )


@pytest.mark.parametrize("vertices", [0, 1, 3, 32, 33, 203])
@pytest.mark.parametrize("frames", [0, 1, 8, 16, 27, 257])
@pytest.mark.parametrize("influences", [1, 4, 7])
def test_it_matches_numpy_and_writes_nothing_past_its_output(vertices, frames, influences):
    *mesh, matrices = rig(vertices, frames, influences)
    space = np.full((frames + 2, vertices, 3), 7, np.float32)
    out = space[1:-1]
    assert Skinner(*mesh).skin(matrices, out=out) is out
    assert_allclose(out, linear_blend(*mesh, matrices), atol=1e-5)
    assert (space[[0, -1]] == 7).all()


@pytest.mark.parametrize("frames", [1, 16, 37])
@pytest.mark.parametrize(("dual", "influences"), [(False, 4), (True, 1)])
def test_morphs_move_vertices_before_they_are_skinned(frames, dual, influences):
    positions, joints, weights, matrices = rig(150, frames, influences)
    rng = np.random.default_rng(1)
    shapes, amounts = (
        rng.normal(size=(21, 150, 3)) * (rng.random((21, 150, 1)) < 0.2),
        rng.random((frames, 21)),
    )
    shapes[:, 32:96] = 0  # Whole tiles without a morph, between others that have some.
    morphs, vertices = np.nonzero(shapes.any(-1))
    deltas = MorphDeltas(vertices, morphs, shapes[morphs, vertices])
    normalized = weights / weights.sum(1, keepdims=True)
    skinned = Deformer(positions, joints, normalized, deltas, dual=dual)(matrices, amounts)
    for frame, morphed in enumerate(positions + np.einsum("fm,mvi->fvi", amounts, shapes)):
        assert_allclose(
            skinned[frame],
            linear_blend(morphed, joints, weights, matrices[frame, None])[0],
            atol=1e-4,
        )


def test_a_processor_without_wide_vectors_gives_the_same_points(tmp_path):
    *mesh, matrices = rig(100, 20, 4)
    np.savez(tmp_path / "in.npz", *mesh, matrices)
    code = (
        "import numpy, rigcompile\n"
        "*mesh, matrices = numpy.load('in.npz').values()\n"
        "rigcompile.Skinner(*mesh).skin(matrices).tofile('o')"
    )
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=os.environ | generic, check=True)
    assert_allclose(
        np.fromfile(tmp_path / "o", np.float32), linear_blend(*mesh, matrices).ravel(), atol=1e-5
    )


def test_threads_do_not_change_the_result():
    *mesh, matrices = rig(5000, 300, 4)
    assert_array_equal(
        Skinner(*mesh).skin(matrices, threads=1), Skinner(*mesh).skin(matrices, threads=5)
    )


@pytest.mark.parametrize("degrees", [90, 170])
@pytest.mark.parametrize("scale", [1, 0.01, -3])
def test_a_twist_thins_a_limb_unless_dual_quaternions_blend_it(degrees, scale):
    matrices = np.tile(np.eye(4), (1, 2, 1, 1))
    matrices[0, 1, :3, :3] = Rotation.from_euler("y", degrees, degrees=True).as_matrix()
    parent = np.diag([scale, abs(scale), abs(scale), 1.0])
    parent[:3, 3] = 1, 2, 3
    half = np.radians(degrees / 2)
    for method, radius in (("linear", np.cos(half)), ("dual_quaternion", 1)):
        point = Skinner([[1, 5, 0]], [[0, 1]], [[0.5, 0.5]], skinning=method).skin(
            parent @ matrices
        )[0, 0]
        assert_allclose(
            point, (parent @ [radius * np.cos(half), 5, -radius * np.sin(half), 1])[:3], atol=1e-5
        )


@pytest.mark.parametrize(
    "scales", [(1, 1, 1), (1e-4, 1e-4, 1e-4), (5, 0.01, 1), (1, 1, 0), (-1, -2, -3)]
)
def test_a_matrix_splits_into_the_stretch_and_the_rotation_that_made_it(scales):
    turns, axes = (Rotation.random(200, seed).as_matrix() for seed in (1, 2))
    stretches = axes * scales @ axes.swapaxes(1, 2)
    matrices = np.tile(np.eye(4, dtype=np.float32), (200, 1, 1))
    matrices[:, :3, :3] = turns @ stretches
    entries = to_dual_palette(matrices.reshape(-1, 16))
    assert_allclose(Rotation.from_quat(entries[:, 12:16]).as_matrix(), turns, atol=1e-5)
    assert_allclose(
        entries[:, :12].reshape(-1, 3, 4)[..., :3], stretches, atol=1e-5 * np.abs(scales).max()
    )


@pytest.mark.parametrize("scales", [(0, 0, 0), (0, 2, 0)])
def test_dual_quaternions_follow_a_joint_that_is_scaled_away(scales):
    *mesh, matrices = rig(70, 19, 1)
    matrices[..., :3] *= scales
    assert_allclose(
        Skinner(*mesh, skinning="dual_quaternion").skin(matrices),
        linear_blend(*mesh, matrices),
        atol=2e-5,
    )


def test_dual_quaternions_with_one_influence_are_exactly_the_matrix():
    *mesh, matrices = rig(70, 19, 1)
    assert_allclose(
        Skinner(*mesh, skinning="dual_quaternion").skin(matrices),
        linear_blend(*mesh, matrices),
        atol=2e-5,
    )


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
    mesh, call = (
        {key: change.get(key, value) for key, value in each.items()} for each in (mesh, call)
    )
    with pytest.raises(RigError, match=message):
        Skinner(**mesh).skin(**call)


@pytest.mark.parametrize("vertices", [1, 32, 33, 100])
def test_a_frame_has_the_same_bits_alone_as_in_a_batch(vertices):
    positions, joints, weights, matrices = rig(vertices, 40, 4)
    skinner = Skinner(positions, joints, weights)
    batch = skinner.skin(matrices)
    guarded = np.full((3, vertices, 3), 7, np.float32)
    skinner.skin(matrices[5:7], guarded[:2])
    assert_array_equal(guarded[:2], batch[5:7])
    assert (guarded[2] == 7).all()
