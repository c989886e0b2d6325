"""Skinner against OpenUSD's UsdSkel, two NumPy methods, and this computer's own limits.

    pip install ".[bench]"
    python benchmarks/skinning.py [MODEL ...]

Every result is checked against float64 NumPy before anything is timed. The methods take turns, on one thread
unless named otherwise, and the best run of each counts. UsdSkel skins in place, so its points are reset for
each frame, outside the timing.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import sys
import time
import timeit
from functools import partial
from pathlib import Path

import numba
import numpy as np
from pxr import Gf, UsdSkel, Vt

import rigcompile
from rigcompile._jit.simd import LANES, fma, splat, store
from rigcompile._jit.threads import for_each

VERTICES, FRAMES, JOINTS, RUNS = 20_000, 600, 65, 15
MIXES = {"mixed": (0.35, 0.30, 0.20, 0.15), "four everywhere": (0, 0, 0, 1)}
CACHED_FRAMES = 32  # 8 MB of output
EINSUM_FRAMES = 30
RATIOS = {
    "rigcompile / UsdSkel": ("rigcompile", "UsdSkel"),
    "in cache / multiply-adds": ("rigcompile, in cache", "limit: multiply-adds"),
    "two threads / one": ("rigcompile, two threads", "rigcompile"),
}


def synthetic_mesh(shares, rng):
    """Vertices with 1 to 4 influences in random order. Neighbours use nearby joints, as in real meshes."""
    counts = rng.choice([1, 2, 3, 4], VERTICES, p=shares)
    weights = rng.uniform(0.1, 1, (VERTICES, 4)) * (np.arange(4) < counts[:, None])
    joints = (np.arange(VERTICES)[:, None] * JOINTS // VERTICES + np.arange(4)) % JOINTS
    return rng.uniform(-1, 1, (VERTICES, 3)), joints, weights / weights.sum(1, keepdims=True)


def real_mesh(path):
    points = rigcompile.load(path)._model.mesh.vertices
    return points.positions / np.abs(points.positions).max(), points.bindings, points.weights


def random_matrices(joints, rng):
    matrices = np.tile(np.eye(4), (FRAMES, joints, 1, 1))
    matrices[..., :3, :3] = np.linalg.qr(rng.normal(size=(FRAMES, joints, 3, 3)))[0]
    matrices[..., :3, 3] = rng.uniform(-1, 1, (FRAMES, joints, 3))
    return matrices.astype(np.float32)


def einsum(points, joints, weights, matrices):
    return np.einsum(
        "fvij,vj->fvi", np.einsum("vk,fvkij->fvij", weights, matrices[:, joints, :3]), points
    )


class Gemm:
    """One matrix product for each set of joints that vertices share. Its output is (V, F * 3), in its own order."""

    def __init__(self, points, joints, weights):
        sets, which = np.unique(np.where(weights > 0, joints, -1), axis=0, return_inverse=True)
        self.order, self.groups = np.argsort(which, kind="stable"), []
        for index, own in enumerate(sets):
            rows = np.flatnonzero(which == index)
            self.groups.append(
                (
                    own[own >= 0],
                    (weights[rows][:, own >= 0, None] * points[rows, None]).reshape(len(rows), -1),
                )
            )
        self.out = np.zeros((len(points), FRAMES * 3), np.float32)

    def skin(self, matrices):
        palette, at = np.ascontiguousarray(matrices[:, :, :3].transpose(1, 3, 0, 2)), 0
        for joints, weighted in self.groups:
            np.matmul(
                weighted,
                palette[joints].reshape(-1, FRAMES * 3),
                out=self.out[at : (at := at + len(weighted))],
            )


class Usd:
    """UsdSkel with every conversion done beforehand."""

    def __init__(self, positions, joints, weights, matrices):
        self.positions, self.influences = positions, joints.shape[1]
        self.joints, self.weights = (
            Vt.IntArray.FromNumpy(joints.ravel()),
            Vt.FloatArray.FromNumpy(weights.ravel()),
        )
        # USD's matrices act on row vectors.
        self.frames = [
            Vt.Matrix4fArray.FromNumpy(np.ascontiguousarray(m.swapaxes(1, 2))) for m in matrices
        ]

    def skin(self, frame):
        """One frame's points, and the seconds that skinning them took."""
        points, bind = Vt.Vec3fArray.FromNumpy(self.positions), Gf.Matrix4f(1)
        start = time.perf_counter()
        UsdSkel.SkinPointsLBS(
            bind, self.frames[frame], self.joints, self.weights, self.influences, points, True
        )
        return points, time.perf_counter() - start


@numba.njit
def multiply_adds(rounds, out):
    """Twelve independent chains, which keep every multiply-add unit busy."""
    x = splat(out[0])
    a, b, c, d, e, f = splat(1.0), splat(2.0), splat(3.0), splat(4.0), splat(5.0), splat(6.0)
    g, h, i, j, k, m = splat(7.0), splat(8.0), splat(9.0), splat(10.0), splat(11.0), splat(12.0)
    for _ in range(rounds):
        a, b, c, d, e, f = (
            fma(x, x, a),
            fma(x, x, b),
            fma(x, x, c),
            fma(x, x, d),
            fma(x, x, e),
            fma(x, x, f),
        )
        g, h, i, j, k, m = (
            fma(x, x, g),
            fma(x, x, h),
            fma(x, x, i),
            fma(x, x, j),
            fma(x, x, k),
            fma(x, x, m),
        )
    store(out, 0, a + b + c + d + e + f + g + h + i + j + k + m)


def timed(work, repeats=3):
    """The best of some calls in a row, so that it does not pay for the method before it."""
    return min(timeit.repeat(work, number=1, repeat=repeats))


def compare(positions, joints, weights):
    """Million vertex-frames a second, by method."""
    positions, joints, weights = (
        positions.astype(np.float32),
        joints.astype(np.int32),
        weights.astype(np.float32),
    )
    points, count = np.c_[positions, np.ones(len(positions), np.float32)], len(positions)
    matrices = random_matrices(joints.max() + 1, np.random.default_rng(1))
    ours, usd, gemm = (
        rigcompile.Skinner(positions, joints, weights),
        Usd(positions, joints, weights, matrices),
        Gemm(points, joints, weights),
    )
    out = ours.skin(matrices, threads=1)
    gemm.skin(matrices)
    for frame in range(FRAMES):
        expected = einsum(
            points.astype(float), joints, weights.astype(float), matrices[frame, None].astype(float)
        )[0]
        np.testing.assert_allclose(out[frame], expected, atol=1e-5)
        np.testing.assert_allclose(np.array(usd.skin(frame)[0]), expected, atol=1e-5)
        np.testing.assert_allclose(
            gemm.out[:, 3 * frame : 3 * frame + 3], expected[gemm.order], atol=1e-5
        )

    cached = partial(ours.skin, matrices[:CACHED_FRAMES], out[:CACHED_FRAMES], 1)
    rounds = int((weights > 0).sum()) * FRAMES // LANES  # An influence takes twelve multiply-adds.
    methods = {
        "rigcompile": lambda: timed(partial(ours.skin, matrices, out, 1)),
        "rigcompile, two threads": lambda: timed(partial(ours.skin, matrices, out, 2)),
        "rigcompile, in cache": lambda: timed(cached, 20) * FRAMES / CACHED_FRAMES,
        "UsdSkel": lambda: sum(usd.skin(frame)[1] for frame in range(FRAMES)),
        "NumPy GEMM": lambda: timed(partial(gemm.skin, matrices)),
        "NumPy einsum": lambda: (
            timed(partial(einsum, points, joints, weights, matrices[:EINSUM_FRAMES]), 1)
            * FRAMES
            / EINSUM_FRAMES
        ),
        "limit: multiply-adds": lambda: timed(
            partial(multiply_adds, rounds, np.zeros(LANES, np.float32))
        ),
        "limit: filling the output": lambda: timed(partial(out.fill, 1.5)),
        "the same, two threads": lambda: timed(
            partial(for_each, lambda half: half.fill(1.5), np.split(out, 2), 2)
        ),
    }
    best = np.min([[method() for method in methods.values()] for _ in range(RUNS)], 0)
    return dict(zip(methods, count * FRAMES / 1e6 / best, strict=True))


if __name__ == "__main__":
    meshes = {
        name: synthetic_mesh(shares, np.random.default_rng(1)) for name, shares in MIXES.items()
    }
    results = {
        name: compare(*mesh)
        for name, mesh in (
            meshes | {Path(path).stem: real_mesh(path) for path in sys.argv[1:]}
        ).items()
    }
    print(
        f"Million vertex-frames a second, over {FRAMES} frames. Synthetic meshes have {VERTICES:,} vertices."
    )
    print(f"{'':26}", *(f"{name:>18}" for name in results))
    for method in results["mixed"]:
        print(f"{method:26}", *(f"{each[method]:18,.0f}" for each in results.values()))
    for name, (method, other) in RATIOS.items():
        print(f"{name:26}", *(f"{each[method] / each[other]:18.2f}" for each in results.values()))
