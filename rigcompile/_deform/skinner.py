"""The public interface of the skinning kernel. It checks everything: the kernel checks nothing."""

from functools import cached_property
from math import isfinite

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rigcompile._arrays import Floats, Ints
from rigcompile._deform.deformer import Deformer, as_kernel_array
from rigcompile._deform.single_frames import PackedMesh, pack_mesh, skin_singly
from rigcompile._errors import RigError
from rigcompile._jit.simd import LANES
from rigcompile._jit.threads import available_cores
from rigcompile._rig.mesh import MorphDeltas
from rigcompile._rig.weights import normalized

# The kernel holds a joint's index in 32 bits.
_MAX_JOINTS = 1 << 31


class Skinner:
    """Linear blend or dual-quaternion skinning of one mesh over batches of frames.

    Args:
        positions: (V, 3) vertices in the bind pose.
        joints: (V, K) indices into the matrices, for any K.
        weights: (V, K). Each vertex's weights are divided by their sum. A vertex without any
            follows its first joint.
        skinning: "linear" or "dual_quaternion".

    Raises:
        RigError: An argument has the wrong shape, or a value that cannot be used.
    """

    __module__ = "rigcompile"  # `help` and `repr` show the public name.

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
        positions = _finite_array(positions, "positions")
        joints = _finite_array(joints, "joints")
        weights = _finite_array(weights, "weights")
        _check_mesh_shapes(positions, joints, weights)
        if (weights < 0).any():
            raise RigError("weights must not be negative.")

        weights = normalized(weights)
        self._joint_count = _count_joints(joints[weights != 0])
        dual = skinning == "dual_quaternion"
        self._is_linear = not dual
        self._vertices = positions.copy(), joints.copy(), weights
        self._deformer = Deformer(positions, joints, weights, MorphDeltas.none(), dual=dual)

    def skin(
        self,
        matrices: ArrayLike,
        out: NDArray[np.float32] | None = None,
        threads: int | None = None,
    ) -> NDArray[np.float32]:
        """Skin the mesh in F frames.

        Args:
            matrices: (F, J, 4, 4) skinning matrices, acting on column vectors.
            out: A C-contiguous (F, V, 3) float32 array to fill and return, in place of a new one.
            threads: The most threads to use; all cores by default. It does not change the result.

        Returns:
            (F, V, 3) float32 positions.

        Raises:
            RigError: An argument has the wrong shape, or a value that cannot be used.
        """
        matrices = _finite_array(matrices, "matrices")
        _check_matrices_shape(matrices, self._joint_count)
        frame_count = len(matrices)
        if out is not None:
            _check_out(out, shape=(frame_count, self._deformer.vertex_count, 3))

        if threads is None:
            threads = available_cores()
        elif not isinstance(threads, int | np.integer) or threads < 1:
            raise RigError(f"threads must be a whole number of 1 or more, not {threads!r}.")

        if self._is_linear and frame_count < LANES:
            return self._skin_few(matrices, out)
        no_morphs = np.zeros((frame_count, 0))
        return self._deformer(matrices, no_morphs, out=out, threads=threads)

    def _skin_few(self, matrices: Floats, out: Floats | None) -> Floats:
        if out is None:
            out = np.empty((len(matrices), self._deformer.vertex_count, 3), np.float32)
        if out.size:
            skin_singly(*self._packed, as_kernel_array(matrices), out)
        return out

    @cached_property
    def _packed(self) -> PackedMesh:
        return pack_mesh(*self._vertices)


def _finite_array(values: ArrayLike, name: str) -> Floats:
    """Convert an argument to an array of finite floats or integers, or refuse it."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise RigError(f"{name} must be an array of numbers, with rows of one length.") from None
    if array.dtype.kind not in "fiu" or not _is_finite(array):
        raise RigError(f"{name} must hold finite numbers only.")
    return array


def _is_finite(array: Floats) -> bool:
    # The sum of squares is several times as quick. It is finite unless a number is huge, or is not.
    return isfinite(np.vdot(array, array)) or bool(np.isfinite(array).all())


def _check_mesh_shapes(positions: Floats, joints: Ints, weights: Floats) -> None:
    if positions.ndim != 2 or positions.shape[1] != 3:
        raise RigError(f"positions must have the shape (V, 3), not {positions.shape}.")
    has_row_per_vertex = weights.ndim == 2 and len(weights) == len(positions)
    if not has_row_per_vertex or weights.shape[1] == 0 or joints.shape != weights.shape:
        raise RigError(
            f"joints and weights must both have the shape ({len(positions)}, K) "
            f"with K of 1 or more, not {joints.shape} and {weights.shape}."
        )


def _count_joints(used_joints: Ints) -> int:
    """Check the joints that have weight, and find how many matrices a frame needs for them."""
    out_of_range = (used_joints < 0) | (used_joints >= _MAX_JOINTS)
    fractional = used_joints != np.floor(used_joints)
    if out_of_range.any() or fractional.any():
        raise RigError("joints must be whole numbers from 0 up, which index the matrices.")
    if used_joints.size == 0:
        return 0
    return int(used_joints.max()) + 1


def _check_matrices_shape(matrices: Floats, joint_count: int) -> None:
    if matrices.ndim != 4 or matrices.shape[2:] != (4, 4):
        raise RigError(f"matrices must have the shape (F, J, 4, 4), not {matrices.shape}.")
    if matrices.shape[1] < joint_count:
        raise RigError(
            f"the mesh uses joint {joint_count - 1}, but there are matrices for "
            f"{matrices.shape[1]} joints. Give one for each joint."
        )


def _check_out(out: object, shape: tuple[int, int, int]) -> None:
    usable = (
        isinstance(out, np.ndarray)
        and out.shape == shape
        and out.dtype == np.float32
        and out.flags.carray
    )
    if not usable:
        raise RigError(f"out must be a writable, C-contiguous float32 array of the shape {shape}.")
