"""The public face of the skinning kernel. Everything is checked here, because the kernel checks nothing."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rigcompile._arrays import Floats
from rigcompile._deform.deformer import Deformer
from rigcompile._errors import RigError
from rigcompile._jit.threads import available_cores
from rigcompile._rig.mesh import MorphDeltas
from rigcompile._rig.weights import normalized


class Skinner:
    """Linear blend or dual-quaternion skinning of one mesh over batches of frames.

    `positions` is (V, 3). `joints` and `weights` are (V, K), for any K. Each vertex's weights are divided
    by their sum; a vertex without any follows its first joint.
    """

    __module__ = "rigcompile"

    def __init__(
        self,
        positions: ArrayLike,
        joints: ArrayLike,
        weights: ArrayLike,
        *,
        skinning: str = "linear",
    ) -> None:
        if skinning not in ("linear", "dual_quaternion"):
            raise RigError(f'skinning must be "linear" or "dual_quaternion", not {skinning!r}.')
        points, indices = _numbers(positions, "positions"), _numbers(joints, "joints")
        shares = _numbers(weights, "weights")
        if points.ndim != 2 or points.shape[1] != 3:
            raise RigError(f"positions must have the shape (V, 3), not {points.shape}.")
        if (
            indices.shape != shares.shape
            or shares.shape[:-1] != (len(points),)
            or not shares.shape[1]
        ):
            raise RigError(
                f"joints and weights must both have the shape ({len(points)}, K) with K of 1 or more, "
                f"not {indices.shape} and {shares.shape}."
            )
        if (shares < 0).any():
            raise RigError("weights must not be negative.")
        shares = normalized(shares)
        used = indices[shares != 0]
        if ((used < 0) | (used >= 1 << 31) | (used != np.floor(used))).any():
            raise RigError("joints must be whole numbers from 0 up, which index the matrices.")
        self._joint_count = int(used.max()) + 1 if used.size else 0
        self._deformer = Deformer(points, indices, shares, MorphDeltas.none(), skinning != "linear")

    def skin(
        self,
        matrices: ArrayLike,
        out: NDArray[np.float32] | None = None,
        threads: int | None = None,
    ) -> NDArray[np.float32]:
        """(F, J, 4, 4) matrices, acting on column vectors -> (F, V, 3) float32 positions.

        `out` is filled and returned, if given. `threads` defaults to all cores and does not change the result.
        """
        palette = _numbers(matrices, "matrices")
        if palette.ndim != 4 or palette.shape[2:] != (4, 4):
            raise RigError(f"matrices must have the shape (F, J, 4, 4), not {palette.shape}.")
        if palette.shape[1] < self._joint_count:
            raise RigError(
                f"the mesh uses joint {self._joint_count - 1}, but there are matrices for {palette.shape[1]} "
                "joints. Give one for each joint."
            )
        shape = (len(palette), self._deformer.count, 3)
        if out is not None and not (
            isinstance(out, np.ndarray)
            and out.shape == shape
            and out.dtype == np.float32
            and out.flags.carray
        ):
            raise RigError(
                f"out must be a writable, C-contiguous float32 array of the shape {shape}."
            )
        if threads is not None and (not isinstance(threads, int | np.integer) or threads < 1):
            raise RigError(f"threads must be a whole number of 1 or more, not {threads!r}.")
        return self._deformer(
            palette, np.zeros((len(palette), 0)), out, threads or available_cores()
        )


def _numbers(values: ArrayLike, name: str) -> Floats:
    try:
        array = np.asarray(values)
    except ValueError:
        raise RigError(f"{name} must be an array of numbers, with rows of one length.") from None
    if array.dtype.kind not in "fiu" or not np.isfinite(array).all():
        raise RigError(f"{name} must hold finite numbers only.")
    return array
