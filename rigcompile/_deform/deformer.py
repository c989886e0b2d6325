"""Preparing a mesh for the skinning kernel, and running it over threads."""

from itertools import pairwise
from math import ceil

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, Ints
from rigcompile._deform import kernels
from rigcompile._deform.dual_quaternions import MATRIX_ENTRIES, to_dual_palette
from rigcompile._deform.layout import influences_by_vertex, tile_mesh
from rigcompile._deform.spherical import SphericalLayout, lay_out_spherical, skin_spherical
from rigcompile._jit.simd import LANES
from rigcompile._jit.threads import for_each
from rigcompile._rig.mesh import MorphDeltas, SkinnedVertices

# Fewer vertices times frames than this are done sooner than a thread wakes.
_MIN_WORK_PER_THREAD = 250_000
# This bounds the copies that are made for one call of the kernel.
_MAX_FRAMES_PER_CALL = 256


class Deformer:
    """Morphs and skins one set of vertices. It trusts its input: the kernel checks no index.

    Args:
        positions: (V, 3) in the bind pose.
        joints: (V, K) indices into the skinning matrices.
        weights: (V, K), with rows that sum to 1.
        deltas: The morph targets.
        dual: Whether to blend dual quaternions, not matrices.
    """

    def __init__(
        self, positions: Floats, joints: Ints, weights: Floats, deltas: MorphDeltas, *, dual: bool
    ) -> None:
        self.vertex_count = len(positions)
        self._mesh = tile_mesh(positions, joints, weights, deltas)
        self._dual_influences = influences_by_vertex(joints, weights) if dual else None
        self._spherical: SphericalLayout | None = None

    @staticmethod
    def of(points: SkinnedVertices, morphs: Floats) -> "Deformer":
        """Make a deformer for frames with these (F, M) morph weights.

        Morph targets that stay at 0 in all of them are left out, and cost nothing.
        """
        active = np.asarray(morphs.any(axis=0))
        deltas = points.deltas[active[points.deltas.morphs]]
        deformer = Deformer(
            points.positions, points.bindings, points.weights, deltas, dual=points.dual_quaternions
        )
        deformer._spherical = lay_out_spherical(points, deltas)
        return deformer

    def __call__(
        self, matrices: Floats, morphs: Floats, out: Floats | None = None, threads: int = 1
    ) -> Floats:
        """Morph and skin a batch of frames, to (F, V, 3) float32 positions.

        Args:
            matrices: (F, B, 4, 4) skinning matrices.
            morphs: (F, M) morph weights.
            out: A C-contiguous float32 array to fill and return, in place of a new one.
            threads: The most threads to use. The result does not depend on it.
        """
        frame_count = len(matrices)
        if out is None:
            out = np.empty((frame_count, self.vertex_count, 3), np.float32)
        if out.size == 0:
            return out

        def skin(frames: slice) -> None:
            self._skin(matrices[frames], morphs[frames], out[frames])

        useful_threads = frame_count * self.vertex_count // _MIN_WORK_PER_THREAD
        threads = max(1, min(threads, useful_threads))
        for_each(skin, _split_frames(frame_count, threads), threads)
        return out

    def _skin(self, matrices: Floats, morphs: Floats, out: Floats) -> None:
        """Call the kernel once, on this thread."""
        matrix_rows = _as_kernel_rows(matrices)
        palettes = matrix_rows
        if self._dual_influences is not None:
            entries = to_dual_palette(palettes.reshape(-1, MATRIX_ENTRIES))
            palettes = entries.reshape(len(matrices), -1)
        morph_rows = _as_kernel_rows(morphs)
        out_rows = _as_kernel_rows(out)
        kernels.skin(self._mesh, self._dual_influences, palettes, morph_rows, out_rows)
        if self._spherical is not None:
            skin_spherical(self._spherical, matrix_rows, morph_rows, out_rows)


def _split_frames(frame_count: int, threads: int) -> list[slice]:
    """Cut frames into nearly equal jobs of whole SIMD blocks, as many for each thread."""
    jobs_per_thread = ceil(frame_count / (_MAX_FRAMES_PER_CALL * threads))
    job_count = threads * jobs_per_thread
    block_count = ceil(frame_count / LANES)
    cuts = [LANES * (block_count * job // job_count) for job in range(job_count + 1)]
    return [slice(start, end) for start, end in pairwise(cuts) if start < end]


def _as_kernel_rows(array: Floats) -> Floats:
    """Give (F, ...) as (F, N), as the kernel takes it."""
    return as_kernel_array(array).reshape(len(array), -1)


def as_kernel_array(array: Floats) -> Floats:
    """Give an array in the one form that the kernels are compiled for, copying if need be.

    That form is float32, C-contiguous, aligned and writable.
    """
    if array.dtype != np.float32 or not array.flags.carray:
        with np.errstate(over="ignore"):  # Too large a value shows as infinity in the result.
            array = np.array(array, np.float32, order="C")
    return array


def skin_one_pose(points: SkinnedVertices, world: Floats, morphs: Floats) -> Floats:
    """Morph and skin a single pose, to (V, 3) float64 positions.

    Args:
        points: The vertices to deform.
        world: (J, 4, 4) joint matrices.
        morphs: (1, M) morph weights.
    """
    deformer = Deformer.of(points, morphs)
    palette = points.palette(world)
    positions = deformer(palette[None], morphs)[0]
    return _limits.check_bounded(positions.astype(float))
