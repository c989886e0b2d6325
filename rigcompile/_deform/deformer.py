"""Preparing a mesh for the skinning kernel, and running it over threads."""

from itertools import pairwise
from math import ceil

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, Ints
from rigcompile._deform import kernels
from rigcompile._deform.dual_quaternions import dual_entries
from rigcompile._deform.layout import by_vertex, lay_out
from rigcompile._jit.simd import LANES
from rigcompile._jit.threads import for_each
from rigcompile._rig.mesh import MorphDeltas, SkinnedVertices

# Fewer vertex-frames than this are done sooner than a thread wakes.
_WORTH_A_THREAD = 250_000
_MOST_FRAMES = 256  # in one call of the kernel, which bounds the copies made for it


class Deformer:
    """Morphs and skins one set of vertices. It trusts its input: the kernel checks no index."""

    def __init__(
        self, positions: Floats, joints: Ints, weights: Floats, deltas: MorphDeltas, dual: bool
    ) -> None:
        """(V, 3) positions, with (V, K) joints and weights whose rows sum to 1."""
        self.count = len(positions)
        self._layout = lay_out(positions, joints, weights, deltas)
        self._dual = by_vertex(joints, weights) if dual else None

    @staticmethod
    def of(points: SkinnedVertices, morphs: Floats) -> "Deformer":
        """A deformer for frames with these (F, M) morph weights. Morphs that stay at 0 cost nothing."""
        deltas = points.deltas[np.asarray(morphs.any(0))[points.deltas.morphs]]
        return Deformer(points.positions, points.bindings, points.weights, deltas, points.dual)

    def __call__(
        self, matrices: Floats, morphs: Floats, out: Floats | None = None, threads: int = 1
    ) -> Floats:
        """(F, J, 4, 4) matrices and (F, M) morph weights -> (F, V, 3) float32."""
        frames = len(matrices)
        result = np.empty((frames, self.count, 3), np.float32) if out is None else out
        if not result.size:
            return result

        def skin(block: slice) -> None:
            palette = _by_frame(matrices[block])
            if self._dual:
                palette = dual_entries(palette.reshape(-1, 16)).reshape(len(palette), -1)
            kernels.skin(
                self._layout,
                self._dual,
                palette,
                _by_frame(morphs[block]),
                _by_frame(result[block]),
            )

        threads = max(1, min(threads, frames * self.count // _WORTH_A_THREAD))
        pieces = threads * ceil(frames / (_MOST_FRAMES * threads))
        cuts = [LANES * (ceil(frames / LANES) * piece // pieces) for piece in range(pieces + 1)]
        for_each(skin, [slice(first, end) for first, end in pairwise(cuts) if first < end], threads)
        return result


def _by_frame(array: Floats) -> Floats:
    """(F, ...) as (F, N) in the one form that the kernel is compiled for. It is copied only if it must be."""
    with np.errstate(over="ignore"):
        array = (
            array
            if array.dtype == np.float32 and array.flags.carray
            else np.array(array, np.float32, order="C")
        )
    return array.reshape(len(array), -1)


def skin_one_pose(points: SkinnedVertices, world: Floats, morphs: Floats) -> Floats:
    """(V, 3) float64 vertices of one pose, from (J, 4, 4) joint matrices and (1, M) morph weights."""
    return _limits.check_bounded(
        Deformer.of(points, morphs)(points.palette(world)[None], morphs)[0].astype(float)
    )
