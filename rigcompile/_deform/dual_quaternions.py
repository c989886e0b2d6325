"""Splitting each skinning matrix into a stretch, which blends linearly, and a dual quaternion after it."""

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._jit.kernel import inlined, kernel

DUAL_ENTRIES = 20  # a 3x4 matrix for the stretch, then a dual quaternion for the rest
_MOST_STEPS = 20


@kernel
def dual_entries(matrices: Floats) -> Floats:
    """(N, 16) matrices, row by row -> (N, DUAL_ENTRIES)."""
    entries, turn, spare = (
        np.zeros((len(matrices), DUAL_ENTRIES), np.float32),
        np.empty((3, 3)),
        np.empty((3, 3)),
    )
    for index in range(len(matrices)):
        matrix, out = matrices[index], entries[index]
        _nearest_rotation(matrix, turn, spare)
        for i in range(3):
            for j in range(3):
                out[4 * i + j] = (
                    turn[0, i] * matrix[j] + turn[1, i] * matrix[4 + j] + turn[2, i] * matrix[8 + j]
                )
        x, y, z, w = out[12], out[13], out[14], out[15] = _quaternion(turn)
        a, b, c = matrix[3] / 2, matrix[7] / 2, matrix[11] / 2
        out[16], out[17], out[18] = (
            a * w + b * z - c * y,
            b * w + c * x - a * z,
            c * w + a * y - b * x,
        )
        out[19] = -a * x - b * y - c * z
    return entries


@inlined
def _nearest_rotation(matrix: Floats, turn: Floats, cofactors: Floats) -> None:
    """Newton's iteration for the polar decomposition, with cofactors in place of the inverse, so that a flattened
    matrix has one too. A mirror is left to the stretch as a negative scale, the same for every joint."""
    for i in range(3):
        for j in range(3):
            turn[i, j] = matrix[4 * i + j]
    for _ in range(_MOST_STEPS):
        size = other_size = volume = change = 0.0
        for i, i1, i2 in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
            for j, j1, j2 in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
                cofactor = cofactors[i, j] = (
                    turn[i1, j1] * turn[i2, j2] - turn[i1, j2] * turn[i2, j1]
                )
                size, other_size = size + turn[i, j] ** 2, other_size + cofactor**2
                volume += turn[i, j] * cofactor
        if (
            not other_size > 1e-24 * size**2
        ):  # A point or a line has no rotation of its own, so any will do.
            for i in range(3):
                for j in range(3):
                    turn[i, j] = i == j
            return
        mirrored = volume < -1e-6 * size * np.sqrt(
            size
        )  # Rounding gives a flat matrix a volume of either sign.
        own, other = np.sqrt(0.75 / size) * (-1 if mirrored else 1), np.sqrt(0.75 / other_size)
        for i in range(3):
            for j in range(3):
                change += (own * turn[i, j] - other * cofactors[i, j]) ** 2
                turn[i, j] = own * turn[i, j] + other * cofactors[i, j]
        if change < 1e-9:
            return


@inlined
def _quaternion(m: Floats) -> tuple[float, float, float, float]:
    """As `quaternions.from_matrix`, for one rotation."""
    xx, yy, zz = m[0, 0], m[1, 1], m[2, 2]
    if xx + yy + zz > 0:
        x, y, z, w = m[2, 1] - m[1, 2], m[0, 2] - m[2, 0], m[1, 0] - m[0, 1], 1 + xx + yy + zz
    elif xx >= max(yy, zz):
        x, y, z, w = 1 + xx - yy - zz, m[0, 1] + m[1, 0], m[0, 2] + m[2, 0], m[2, 1] - m[1, 2]
    elif yy >= zz:
        x, y, z, w = m[0, 1] + m[1, 0], 1 - xx + yy - zz, m[1, 2] + m[2, 1], m[0, 2] - m[2, 0]
    else:
        x, y, z, w = m[0, 2] + m[2, 0], m[1, 2] + m[2, 1], 1 - xx - yy + zz, m[1, 0] - m[0, 1]
    factor = 1 / np.sqrt(x * x + y * y + z * z + w * w)
    return x * factor, y * factor, z * factor, w * factor
