"""Splitting each skinning matrix into a stretch and the rigid motion that follows it.

A dual quaternion holds only a rigid motion. The stretch (scale and shear) stays a matrix, which
is blended linearly before the dual quaternions are.
"""

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._jit.allocation import empty, zeros
from rigcompile._jit.kernel import inlined, kernel

# The floats that one joint has in a palette. For linear blending, it is a 4x4 matrix, row by row.
MATRIX_ENTRIES = 16
# For dual quaternions, it is a 3x4 matrix for the stretch, then two quaternions at these offsets.
DUAL_ENTRIES = 20
REAL_PART = 12
DUAL_PART = 16

_MAX_NEWTON_STEPS = 20
# The iteration has converged when the squared norm of its step is below this.
_CONVERGED = 1e-9
# Relative to a matrix's size, squared cofactors or a volume within these of 0 are rounding.
_COFACTOR_TOLERANCE = 1e-24
_VOLUME_TOLERANCE = 1e-6
# The squared Frobenius norm of half a rotation matrix.
_HALF_ROTATION_NORM2 = 0.75
# Each index of a 3x3 matrix, with the two that follow it.
_CYCLES = ((0, 1, 2), (1, 2, 0), (2, 0, 1))


@kernel
def to_dual_palette(matrices: Floats) -> Floats:
    """Convert (N, MATRIX_ENTRIES) skinning matrices to (N, DUAL_ENTRIES) float32."""
    palette = zeros((len(matrices), DUAL_ENTRIES), np.float32)
    rotation = empty((3, 3), np.float64)
    scratch = empty((3, 3), np.float64)
    for index in range(len(matrices)):
        matrix = matrices[index]
        out = palette[index]
        _polar_rotation(matrix, rotation, scratch)

        # The stretch is what is left with the rotation undone: rotation.T @ matrix.
        for i in range(3):
            for j in range(3):
                out[4 * i + j] = (
                    rotation[0, i] * matrix[j]
                    + rotation[1, i] * matrix[4 + j]
                    + rotation[2, i] * matrix[8 + j]
                )

        x, y, z, w = to_quaternion(rotation)
        out[REAL_PART] = x
        out[REAL_PART + 1] = y
        out[REAL_PART + 2] = z
        out[REAL_PART + 3] = w

        # The dual part is half the translation times the real part.
        tx, ty, tz = matrix[3] / 2, matrix[7] / 2, matrix[11] / 2
        out[DUAL_PART] = tx * w + ty * z - tz * y
        out[DUAL_PART + 1] = ty * w + tz * x - tx * z
        out[DUAL_PART + 2] = tz * w + tx * y - ty * x
        out[DUAL_PART + 3] = -tx * x - ty * y - tz * z
    return palette


@inlined
def _polar_rotation(matrix: Floats, rotation: Floats, cofactors: Floats) -> None:
    """Find the rotation of a matrix's polar decomposition, by Newton's iteration.

    Each step averages the matrix and its cofactors, both scaled to the size of a rotation. With
    cofactors in place of the usual inverse transpose, a flattened matrix has a rotation too. A
    mirror is left to the stretch as a negative scale, the same for every joint.

    Args:
        matrix: (MATRIX_ENTRIES,).
        rotation: (3, 3), for the result.
        cofactors: (3, 3) scratch space.
    """
    for i in range(3):
        for j in range(3):
            rotation[i, j] = matrix[4 * i + j]

    for _ in range(_MAX_NEWTON_STEPS):
        norm2, cofactor_norm2, volume = _fill_cofactors(rotation, cofactors)

        # A point or a line has no rotation of its own, so any will do. `not` catches NaN too.
        if not cofactor_norm2 > _COFACTOR_TOLERANCE * (norm2 * norm2):
            for i in range(3):
                for j in range(3):
                    rotation[i, j] = 1.0 if i == j else 0.0
            return

        # Rounding gives a flat matrix a volume of either sign.
        mirrored = volume < -_VOLUME_TOLERANCE * norm2 * np.sqrt(norm2)
        sign = -1.0 if mirrored else 1.0
        own_scale = sign * np.sqrt(_HALF_ROTATION_NORM2 / norm2)
        cofactor_scale = np.sqrt(_HALF_ROTATION_NORM2 / cofactor_norm2)

        change = 0.0
        for i in range(3):
            for j in range(3):
                own_half = own_scale * rotation[i, j]
                cofactor_half = cofactor_scale * cofactors[i, j]
                difference = own_half - cofactor_half
                change += difference * difference
                rotation[i, j] = own_half + cofactor_half
        if change < _CONVERGED:
            return


@inlined
def _fill_cofactors(m: Floats, cofactors: Floats) -> tuple[float, float, float]:
    """Write the cofactors of a (3, 3) matrix.

    Returns:
        The squared Frobenius norms of the matrix and of its cofactors, and 3 times its determinant.
    """
    norm2 = 0.0
    cofactor_norm2 = 0.0
    volume = 0.0
    for i, i1, i2 in _CYCLES:
        for j, j1, j2 in _CYCLES:
            cofactor = m[i1, j1] * m[i2, j2] - m[i1, j2] * m[i2, j1]
            cofactors[i, j] = cofactor
            entry = m[i, j]
            norm2 += entry * entry
            cofactor_norm2 += cofactor * cofactor
            volume += entry * cofactor
    return norm2, cofactor_norm2, volume


@inlined
def to_quaternion(m: Floats) -> tuple[float, float, float, float]:
    """Convert one (3, 3) rotation as `quaternions.from_matrix` does, from a large component."""
    xx, yy, zz = m[0, 0], m[1, 1], m[2, 2]
    if xx + yy + zz > 0:
        x = m[2, 1] - m[1, 2]
        y = m[0, 2] - m[2, 0]
        z = m[1, 0] - m[0, 1]
        w = 1 + xx + yy + zz
    elif xx >= max(yy, zz):
        x = 1 + xx - yy - zz
        y = m[0, 1] + m[1, 0]
        z = m[0, 2] + m[2, 0]
        w = m[2, 1] - m[1, 2]
    elif yy >= zz:
        x = m[0, 1] + m[1, 0]
        y = 1 - xx + yy - zz
        z = m[1, 2] + m[2, 1]
        w = m[0, 2] - m[2, 0]
    else:
        x = m[0, 2] + m[2, 0]
        y = m[1, 2] + m[2, 1]
        z = 1 - xx - yy + zz
        w = m[1, 0] - m[0, 1]
    scale = 1 / np.sqrt(x * x + y * y + z * z + w * w)
    return x * scale, y * scale, z * scale, w * scale
