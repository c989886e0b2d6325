"""Time Skinner against OpenUSD's UsdSkel, two NumPy methods, and this computer's own limits.

    pip install ".[bench]"
    python benchmarks/skinning.py [MODEL ...]

Every result is checked against float64 NumPy before anything is timed. The methods take turns, on
one thread unless named otherwise, and the best run of each counts. UsdSkel skins in place, so its
points are reset for each frame, outside the timing.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # NumPy reads it when it is first imported.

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

VERTICES = 20_000
FRAMES = 600
JOINTS = 65
RUNS = 15
CACHED_FRAMES = 32  # 8 MB of output
EINSUM_FRAMES = 30  # It makes a matrix for each influence in each frame, so it gets only a few.
TOLERANCE = 1e-5

# The fractions of vertices that have one, two, three and four influences.
MIXES = {"mixed": (0.35, 0.30, 0.20, 0.15), "four everywhere": (0, 0, 0, 1)}
RATIOS = {
    "rigcompile / UsdSkel": ("rigcompile", "UsdSkel"),
    "one frame / UsdSkel": ("rigcompile, one frame", "UsdSkel"),
    "in cache / multiply-adds": ("rigcompile, in cache", "limit: multiply-adds"),
    "two threads / one": ("rigcompile, two threads", "rigcompile"),
}


class BenchMesh:
    """V skinned vertices with K influences each, in the types that every method takes."""

    def __init__(self, positions, joints, weights):
        self.positions = positions.astype(np.float32)  # (V, 3)
        self.joints = joints.astype(np.int32)  # (V, K)
        self.weights = weights.astype(np.float32)  # (V, K)
        ones = np.ones(len(positions), np.float32)
        self.homogeneous = np.column_stack([self.positions, ones])  # (V, 4)


def synthetic_mesh(mix):
    """Make vertices with one to four influences, in random order."""
    rng = np.random.default_rng(1)
    slots = np.arange(4)
    counts = rng.choice([1, 2, 3, 4], VERTICES, p=mix)
    weights = rng.uniform(0.1, 1, (VERTICES, 4))
    weights[slots >= counts[:, None]] = 0
    weights /= weights.sum(axis=1, keepdims=True)

    # Neighbouring vertices use nearby joints, as in real meshes.
    first_joints = np.arange(VERTICES) * JOINTS // VERTICES
    joints = (first_joints[:, None] + slots) % JOINTS
    positions = rng.uniform(-1, 1, (VERTICES, 3))
    return BenchMesh(positions, joints, weights)


def real_mesh(path):
    """Read a model's vertices, scaled to unit size so that one tolerance suits all models."""
    vertices = rigcompile.load(path)._model.mesh.vertices
    positions = vertices.positions / np.abs(vertices.positions).max()
    return BenchMesh(positions, vertices.bindings, vertices.weights)


def random_matrices(joint_count):
    """Make (FRAMES, J, 4, 4) float32 matrices, each orthogonal with a translation."""
    rng = np.random.default_rng(1)
    orthogonal, _ = np.linalg.qr(rng.normal(size=(FRAMES, joint_count, 3, 3)))
    matrices = np.tile(np.eye(4), (FRAMES, joint_count, 1, 1))
    matrices[..., :3, :3] = orthogonal
    matrices[..., :3, 3] = rng.uniform(-1, 1, (FRAMES, joint_count, 3))
    return matrices.astype(np.float32)


def skin_by_einsum(mesh, matrices):
    """Skin by the textbook formula, to (F, V, 3) positions as precise as the matrices."""
    blended = np.einsum("vk,fvkij->fvij", mesh.weights, matrices[:, mesh.joints, :3])
    return np.einsum("fvij,vj->fvi", blended, mesh.homogeneous)


class GemmSkinner:
    """Skinning by one matrix product for each set of joints that vertices share.

    Attributes:
        out: (V, FRAMES * 3) positions, which `skin` fills.
        order: (V,) the vertex that each row of `out` holds.
    """

    def __init__(self, mesh):
        used_joints = np.where(mesh.weights > 0, mesh.joints, -1)
        joint_sets, set_of_vertex = np.unique(used_joints, axis=0, return_inverse=True)
        self.order = np.argsort(set_of_vertex, kind="stable")
        self.out = np.zeros((len(mesh.positions), FRAMES * 3), np.float32)
        self._groups = []
        for index, joint_set in enumerate(joint_sets):
            vertices = np.flatnonzero(set_of_vertex == index)
            is_used = joint_set >= 0
            weights = mesh.weights[vertices][:, is_used]
            weighted_points = weights[:, :, None] * mesh.homogeneous[vertices, None]
            weighted_points = weighted_points.reshape(len(vertices), -1)
            self._groups.append((joint_set[is_used], weighted_points))

    def skin(self, matrices):
        """Fill `out` from (FRAMES, J, 4, 4) matrices."""
        palette = matrices[:, :, :3].transpose(1, 3, 0, 2)  # (joint, column, frame, row)
        palette = np.ascontiguousarray(palette)
        start = 0
        for joints, weighted_points in self._groups:
            stop = start + len(weighted_points)
            columns = palette[joints].reshape(-1, FRAMES * 3)
            np.matmul(weighted_points, columns, out=self.out[start:stop])
            start = stop


class UsdSkinner:
    """UsdSkel, with every conversion done beforehand."""

    def __init__(self, mesh, matrices):
        self._positions = mesh.positions
        self._influences = mesh.joints.shape[1]
        self._joints = Vt.IntArray.FromNumpy(mesh.joints.ravel())
        self._weights = Vt.FloatArray.FromNumpy(mesh.weights.ravel())
        # USD's matrices act on row vectors.
        transposed = np.ascontiguousarray(matrices.swapaxes(-1, -2))
        self._palettes = [Vt.Matrix4fArray.FromNumpy(palette) for palette in transposed]

    def skin(self, frame):
        """Skin one frame, and return its points and the seconds that skinning them took."""
        points = Vt.Vec3fArray.FromNumpy(self._positions)
        bind_matrix = Gf.Matrix4f(1)
        palette = self._palettes[frame]
        in_serial = True
        start = time.perf_counter()
        UsdSkel.SkinPointsLBS(
            bind_matrix, palette, self._joints, self._weights, self._influences, points, in_serial
        )
        return points, time.perf_counter() - start

    def time_all_frames(self):
        """Add up the seconds that skinning every frame takes."""
        return sum(self.skin(frame)[1] for frame in range(FRAMES))


@numba.njit
def multiply_adds(rounds, out):
    """Run twelve independent chains of multiply-adds, which keep every such unit busy."""
    x = splat(out[0])
    # Each chain is a variable of its own, so that it stays in a register.
    a = splat(1.0)
    b = splat(2.0)
    c = splat(3.0)
    d = splat(4.0)
    e = splat(5.0)
    f = splat(6.0)
    g = splat(7.0)
    h = splat(8.0)
    i = splat(9.0)
    j = splat(10.0)
    k = splat(11.0)
    m = splat(12.0)
    for _ in range(rounds):
        a = fma(x, x, a)
        b = fma(x, x, b)
        c = fma(x, x, c)
        d = fma(x, x, d)
        e = fma(x, x, e)
        f = fma(x, x, f)
        g = fma(x, x, g)
        h = fma(x, x, h)
        i = fma(x, x, i)
        j = fma(x, x, j)
        k = fma(x, x, k)
        m = fma(x, x, m)
    # A result that is not stored would be optimized away.
    store(out, 0, a + b + c + d + e + f + g + h + i + j + k + m)


def best_time(work, *, repeats=3, frames=FRAMES):
    """Time a function that does this many frames, and scale the seconds up to `FRAMES`.

    The best of some calls in a row counts, so that it does not pay for the method before it.
    """
    seconds = min(timeit.repeat(work, number=1, repeat=repeats))
    return seconds * FRAMES / frames


def check_results(mesh, matrices, *, ours, usd, gemm):
    """Check every frame from each skinner against float64 NumPy."""
    check = partial(np.testing.assert_allclose, atol=TOLERANCE)
    our_frames = ours.skin(matrices, threads=1)
    gemm.skin(matrices)
    gemm_frames = gemm.out.reshape(-1, FRAMES, 3).swapaxes(0, 1)
    for frame in range(FRAMES):
        (expected,) = skin_by_einsum(mesh, matrices[frame, None].astype(np.float64))
        usd_points, _ = usd.skin(frame)
        check(our_frames[frame], expected)
        check(np.array(usd_points), expected)
        check(gemm_frames[frame], expected[gemm.order])


def make_timers(mesh, matrices, *, ours, usd, gemm):
    """Make a function for each method, which measures the seconds that all the frames take."""

    def timer(work, **options):
        return partial(best_time, work, **options)

    out = ours.skin(matrices, threads=1)
    one_thread = partial(ours.skin, matrices, out, threads=1)
    two_threads = partial(ours.skin, matrices, out, threads=2)
    in_cache = partial(ours.skin, matrices[:CACHED_FRAMES], out[:CACHED_FRAMES], threads=1)
    singly = partial(ours.skin, matrices[:1], out[:1], threads=1)
    by_gemm = partial(gemm.skin, matrices)
    by_einsum = partial(skin_by_einsum, mesh, matrices[:EINSUM_FRAMES])

    # An influence takes twelve multiply-adds, which is one round in one lane.
    rounds = int(np.count_nonzero(mesh.weights > 0)) * FRAMES // LANES
    arithmetic = partial(multiply_adds, rounds, np.zeros(LANES, np.float32))
    fill = partial(out.fill, 1.5)
    fill_halves = partial(for_each, lambda half: half.fill(1.5), np.split(out, 2), 2)
    return {
        "rigcompile": timer(one_thread),
        "rigcompile, two threads": timer(two_threads),
        "rigcompile, in cache": timer(in_cache, repeats=20, frames=CACHED_FRAMES),
        "rigcompile, one frame": timer(singly, repeats=50, frames=1),
        "UsdSkel": usd.time_all_frames,
        "NumPy GEMM": timer(by_gemm),
        "NumPy einsum": timer(by_einsum, repeats=1, frames=EINSUM_FRAMES),
        "limit: multiply-adds": timer(arithmetic),
        "limit: filling the output": timer(fill),
        "the same, two threads": timer(fill_halves),
    }


def compare(mesh):
    """Measure each method on one mesh, in million vertex-frames a second."""
    matrices = random_matrices(mesh.joints.max() + 1)
    ours = rigcompile.Skinner(mesh.positions, mesh.joints, mesh.weights)
    usd = UsdSkinner(mesh, matrices)
    gemm = GemmSkinner(mesh)
    check_results(mesh, matrices, ours=ours, usd=usd, gemm=gemm)

    timers = make_timers(mesh, matrices, ours=ours, usd=usd, gemm=gemm)
    times = {method: [] for method in timers}
    for _ in range(RUNS):
        for method, timer in timers.items():
            times[method].append(timer())
    millions = len(mesh.positions) * FRAMES / 1e6
    return {method: millions / min(seconds) for method, seconds in times.items()}


def main(paths):
    """Print a table with a column for each synthetic mesh and each model."""
    meshes = {name: synthetic_mesh(mix) for name, mix in MIXES.items()}
    for path in paths:
        meshes[Path(path).stem] = real_mesh(path)
    columns = [compare(mesh) for mesh in meshes.values()]

    print(
        f"Million vertex-frames a second, over {FRAMES} frames. "
        f"Synthetic meshes have {VERTICES:,} vertices."
    )
    headings = [f"{name:>18}" for name in meshes]
    print(f"{'':26}", *headings)
    for method in columns[0]:
        cells = [f"{speeds[method]:18,.0f}" for speeds in columns]
        print(f"{method:26}", *cells)
    for name, (method, baseline) in RATIOS.items():
        cells = [f"{speeds[method] / speeds[baseline]:18.2f}" for speeds in columns]
        print(f"{name:26}", *cells)


if __name__ == "__main__":
    main(sys.argv[1:])
