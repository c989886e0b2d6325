"""Skinner against OpenUSD's UsdSkel.SkinPointsLBS, on one thread.

    pip install ".[bench]"
    python benchmarks/skinning.py

Both results are checked against float64 NumPy before anything is timed. The two take turns, and the best
run of each counts. UsdSkel skins in place, so its points are reset for each frame, outside the timing.
"""

import time

import numpy as np
from pxr import Gf, UsdSkel, Vt

import rigcompile

VERTICES, FRAMES, JOINTS, RUNS = 20_000, 600, 65, 7
MIXES = {"mixed": (0.35, 0.30, 0.20, 0.15), "four everywhere": (0, 0, 0, 1)}


def synthetic_mesh(shares, rng):
    """Vertices with 1 to 4 influences in random order. Neighbours use nearby joints, as in real meshes."""
    counts = rng.choice([1, 2, 3, 4], VERTICES, p=shares)
    weights = rng.uniform(0.1, 1, (VERTICES, 4)) * (np.arange(4) < counts[:, None])
    joints = (np.arange(VERTICES)[:, None] * JOINTS // VERTICES + np.arange(4)) % JOINTS
    positions = rng.uniform(-1, 1, (VERTICES, 3))
    weights /= weights.sum(1, keepdims=True)
    return positions.astype(np.float32), joints.astype(np.int32), weights.astype(np.float32)


def random_matrices(rng):
    matrices = np.tile(np.eye(4), (FRAMES, JOINTS, 1, 1))
    matrices[..., :3, :3] = np.linalg.qr(rng.normal(size=(FRAMES, JOINTS, 3, 3)))[0]
    matrices[..., :3, 3] = rng.uniform(-1, 1, (FRAMES, JOINTS, 3))
    return matrices.astype(np.float32)


class Usd:
    """UsdSkel with every conversion done beforehand."""

    def __init__(self, positions, joints, weights, matrices):
        self.positions = positions
        self.joints = Vt.IntArray.FromNumpy(joints.ravel())
        self.weights = Vt.FloatArray.FromNumpy(weights.ravel())
        # USD's matrices act on row vectors.
        self.frames = [Vt.Matrix4fArray.FromNumpy(np.ascontiguousarray(m.swapaxes(1, 2))) for m in matrices]

    def skin(self, frame):
        """One frame's points, and the seconds that skinning them took."""
        points, bind = Vt.Vec3fArray.FromNumpy(self.positions), Gf.Matrix4f(1)
        start = time.perf_counter()
        UsdSkel.SkinPointsLBS(bind, self.frames[frame], self.joints, self.weights, 4, points, True)
        return points, time.perf_counter() - start


def compare(shares):
    """Million vertex-frames a second: ours and UsdSkel's."""
    rng = np.random.default_rng(1)
    positions, joints, weights = synthetic_mesh(shares, rng)
    matrices = random_matrices(rng)
    ours, usd = rigcompile.Skinner(positions, joints, weights), Usd(positions, joints, weights, matrices)
    out = ours.skin(matrices, threads=1)
    homogeneous = np.c_[positions, np.ones(VERTICES)]
    for frame in range(FRAMES):
        blended = np.einsum("vk,vkij->vij", weights.astype(float), matrices[frame, :, :3].astype(float)[joints])
        expected = np.einsum("vij,vj->vi", blended, homogeneous)
        np.testing.assert_allclose(out[frame], expected, atol=1e-5)
        np.testing.assert_allclose(np.array(usd.skin(frame)[0]), expected, atol=1e-5)

    our_times, usd_times = [], []
    for _ in range(RUNS):
        start = time.perf_counter()
        ours.skin(matrices, out=out, threads=1)
        our_times.append(time.perf_counter() - start)
        usd_times.append(sum(usd.skin(frame)[1] for frame in range(FRAMES)))
    return [VERTICES * FRAMES / 1e6 / min(times) for times in (our_times, usd_times)]


if __name__ == "__main__":
    print(f"{VERTICES:,} vertices x {FRAMES} frames, one thread, million vertex-frames a second")
    for name, shares in MIXES.items():
        ours, usd = compare(shares)
        print(f"{name:16} rigcompile {ours:6.0f}   UsdSkel {usd:5.1f}   {ours / usd:.1f}x")
