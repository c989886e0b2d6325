"""4x4 affine matrices that act on column vectors, with leading batch axes."""

import numpy as np
from numpy.typing import ArrayLike

from rigcompile._arrays import Floats
from rigcompile._maths import quaternions
from rigcompile._maths.vectors import dot, length


def affine(linear: Floats, translation: ArrayLike = (0.0, 0.0, 0.0)) -> Floats:
    """(..., 3, 3) and (..., 3) -> (..., 4, 4)."""
    matrix = np.zeros((*np.broadcast_shapes(linear.shape[:-2], np.shape(translation)[:-1]), 4, 4))
    matrix[..., :3, :3] = linear
    matrix[..., :3, 3] = translation
    matrix[..., 3, 3] = 1
    return matrix


def compose(translation: Floats, rotation: Floats, scale: Floats) -> Floats:
    """Scale, then rotate, then move."""
    return affine(quaternions.to_matrix(rotation) * scale[..., None, :], translation)


def determinant(linear: Floats) -> Floats:
    """Of (..., 3, 3) matrices. The triple product is several times quicker than LAPACK at this size."""
    return dot(linear[..., 0, :], np.cross(linear[..., 1, :], linear[..., 2, :]))


def decompose(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """The translation, rotation and scale of a matrix. A mirror goes to x; shear is lost."""
    linear = matrix[..., :3, :3]
    scale = length(linear.swapaxes(-1, -2))
    scale[..., 0] *= np.where(determinant(linear) < 0, -1, 1)
    axes = linear / np.where(scale == 0, 1, scale)[..., None, :]
    return matrix[..., :3, 3], quaternions.from_matrix(nearest_rotation(axes)), scale


def nearest_rotation(linear: Floats) -> Floats:
    """The proper rotation closest to each (..., 3, 3) matrix, even a flattened or mirrored one."""
    # Most are a rotation times a scale, give or take float32. Two Newton steps settle those far sooner than an SVD.
    size = np.cbrt(np.maximum(determinant(linear), 0))
    turn = linear / np.where(size > 1e-30, size, np.inf)[..., None, None]
    hard = np.asarray(np.abs(turn.swapaxes(-1, -2) @ turn - np.eye(3)).max((-1, -2)) > 1e-4)
    turn[hard] = 0
    for _ in range(2):
        turn = turn @ (1.5 * np.eye(3) - 0.5 * turn.swapaxes(-1, -2) @ turn)
    left, _, right = np.linalg.svd(linear[hard])
    left[..., 2] *= np.sign(determinant(left @ right))[..., None]
    turn[hard] = left @ right
    return np.asarray(turn)


def orientation(matrix: Floats) -> Floats:
    """The rotation of (..., 4, 4) matrices as quaternions. A mirror counts as a negative uniform scale."""
    linear = matrix[..., :3, :3]
    return quaternions.from_matrix(
        nearest_rotation(linear * np.where(determinant(linear) < 0, -1, 1)[..., None, None])
    )


def inverse3(linear: Floats) -> Floats:
    """The inverses of (..., 3, 3) matrices. One that flattens space has none, and gives zeros."""
    x, y, z = np.moveaxis(linear, -1, 0)
    rows = np.stack([np.cross(y, z), np.cross(z, x), np.cross(x, y)], -2)
    volume = dot(x, rows[..., 0, :])[..., None, None]
    return np.asarray(rows / np.where(np.abs(volume) > 1e-200, volume, np.inf))


def inverse(matrix: Floats) -> Floats:
    linear = inverse3(matrix[..., :3, :3])
    return affine(linear, -apply_linear(linear, matrix[..., :3, 3]))


def apply_linear(linear: Floats, vectors: Floats) -> Floats:
    """(..., 3, 3) matrices times (..., 3) vectors."""
    return np.asarray(np.einsum("...ij,...j->...i", linear, vectors))


def apply(matrix: Floats, points: Floats) -> Floats:
    """Transform (..., 3) points. The batch axes of the two arguments broadcast."""
    return np.asarray(apply_linear(matrix[..., :3, :3], points) + matrix[..., :3, 3])


def rotation_y(angle: ArrayLike) -> Floats:
    """(..., 3, 3) rotations about the vertical. A positive angle takes +z towards +x."""
    return quaternions.to_matrix(quaternions.from_axis_angle((0, 1, 0), angle))
