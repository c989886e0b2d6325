"""Preparing a mesh for the skinning kernel, and running it over threads."""

import numpy as np

from rigcompile._arrays import Floats, Ints, chunks, offsets
from rigcompile._deform import kernels
from rigcompile._maths import quaternions, transforms
from rigcompile._maths.simd import LANES
from rigcompile._maths.threads import ordered_map
from rigcompile._rig.mesh import MorphDeltas, Points

# Fewer vertex-frames than this are done sooner than a thread starts.
_WORTH_A_THREAD = 250_000


class Deformer:
    """Morphs and skins one set of vertices. It trusts its input: the kernel checks no index."""

    def __init__(self, positions: Floats, joints: Ints, weights: Floats, deltas: MorphDeltas, dual: bool) -> None:
        """(V, 3) positions, with (V, K) joints and weights whose rows sum to 1."""
        self.count, self._dual = len(positions), dual
        counts = (weights != 0).sum(1)
        order = np.lexsort((counts, np.arange(self.count) // kernels.TILE))
        used = weights[order] != 0
        places = np.argsort(order)[deltas.vertices]
        deltas = deltas[np.argsort(places, kind="stable")]
        self._layout = kernels.Layout(
            positions[order].astype(np.float32).ravel(),
            (order % kernels.TILE).astype(np.uint8),
            offsets(counts[order]).astype(np.uint32),
            joints[order][used].astype(np.uint32),
            weights[order][used].astype(np.float32),
            offsets(np.bincount(places, minlength=self.count)).astype(np.uint32),
            deltas.morphs.astype(np.uint32),
            deltas.offsets.astype(np.float32).ravel(),
        )

    @staticmethod
    def of(points: Points, morphs: Floats) -> "Deformer":
        """A deformer for frames with these (F, M) morph weights. Morphs that stay at 0 cost nothing."""
        deltas = points.deltas[np.asarray(morphs.any(0))[points.deltas.morphs]]
        return Deformer(points.positions, points.bindings, points.weights, deltas, points.dual)

    def __call__(self, matrices: Floats, morphs: Floats, out: Floats | None = None, threads: int = 1) -> Floats:
        """(F, J, 4, 4) matrices and (F, M) morph weights -> (F, V, 3) float32."""
        frames = len(matrices)
        result = np.empty((frames, self.count, 3), np.float32) if out is None else out

        if not self.count:
            return result

        def skin(block: slice) -> None:
            entries = _dual_entries(matrices[block]) if self._dual else matrices[block]
            palette = np.array(entries, np.float32, order="C").reshape(*entries.shape[:2], -1)
            weights = np.array(morphs[block, :, None], np.float32, order="C")
            kernels.skin(self._layout, palette, weights, result[block].ravel())

        threads = max(1, min(threads, frames * self.count // _WORTH_A_THREAD))
        size = LANES * max(1, min(16, -(-frames // (LANES * threads))))
        for _ in ordered_map(skin, chunks(frames, size), threads):
            pass
        return result


def _dual_entries(matrices: Floats) -> Floats:
    """Split (..., 4, 4) matrices into a stretch, which blends linearly, and a rigid motion after it."""
    linear = matrices[..., :3, :3].astype(float)
    # A mirror is left in the stretch as a negative scale, the same for every joint.
    turn = transforms.nearest_rotation(linear * np.sign(np.linalg.det(linear))[..., None, None])
    stretch, real = transforms.affine(turn.swapaxes(-1, -2) @ linear), quaternions.from_matrix(turn)
    dual = quaternions.multiply(np.insert(matrices[..., :3, 3].astype(float), 3, 0, axis=-1), real) / 2
    return np.concatenate([stretch[..., :3, :].reshape(*real.shape[:-1], 12), real, dual], -1)


def rest_vertices(points: Points, world: Floats, morphs: Floats) -> Floats:
    """(V, 3) float64 vertices of one pose, from (J, 4, 4) joint matrices and (1, M) morph weights."""
    return np.asarray(Deformer.of(points, morphs)(points.palette(world)[None], morphs)[0], float)
