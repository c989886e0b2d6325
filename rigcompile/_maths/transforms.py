"""Affine transforms that act on column vectors, with leading batch axes that broadcast.

A `matrix` is (..., 4, 4). Its `linear` part is the upper left (..., 3, 3).
"""

import numpy as np
from numpy.typing import ArrayLike

from rigcompile._arrays import Floats
from rigcompile._maths import quaternions
from rigcompile._maths.vectors import dot, length

# A matrix with no more than this scale, or this determinant, flattens space.
_MIN_SCALE = 1e-30
_MIN_DETERMINANT = 1e-200
# From this close to orthonormal, so many Newton steps reach float64's precision.
_NEARLY_ORTHONORMAL = 1e-4
_NEWTON_STEPS = 2


def affine(linear: Floats, translation: ArrayLike = (0.0, 0.0, 0.0)) -> Floats:
    """Build matrices from their linear parts and (..., 3) translations."""
    batch_shape = np.broadcast_shapes(linear.shape[:-2], np.shape(translation)[:-1])
    matrix = np.zeros((*batch_shape, 4, 4))
    matrix[..., :3, :3] = linear
    matrix[..., :3, 3] = translation
    matrix[..., 3, 3] = 1
    return matrix


def compose(translation: Floats, rotation: Floats, scale: Floats) -> Floats:
    """Build the matrices that scale, then rotate by a quaternion, then translate."""
    linear = quaternions.to_matrix(rotation) * scale[..., None, :]
    return affine(linear, translation)


def determinant(linear: Floats) -> Floats:
    """Find determinants by the triple product, several times quicker than LAPACK at 3x3."""
    normal = np.cross(linear[..., 1, :], linear[..., 2, :])
    return dot(linear[..., 0, :], normal)


def decompose(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """Split matrices into translation, rotation (a quaternion) and scale.

    A mirror becomes a negative scale in x. Shear is lost.
    """
    translation = matrix[..., :3, 3]
    linear = matrix[..., :3, :3]
    scale = length(linear.swapaxes(-1, -2))
    scale[..., 0] *= _handedness(linear)
    # An axis that is scaled away stays zero, and `nearest_rotation` finds it a direction.
    divisor = np.where(scale == 0, 1, scale)
    axes = linear / divisor[..., None, :]
    rotation = quaternions.from_matrix(nearest_rotation(axes))
    return translation, rotation, scale


def nearest_rotation(linear: Floats) -> Floats:
    """Find the (..., 3, 3) proper rotation closest to each matrix, even a flat or mirrored one."""
    # Most are a rotation times a uniform scale, give or take float32. Newton's iteration settles
    # those far sooner than an SVD.
    scale = np.cbrt(np.maximum(determinant(linear), 0))
    # Dividing by infinity makes zeros of a flat or mirrored matrix, which sends it to the SVD.
    divisor = np.where(scale > _MIN_SCALE, scale, np.inf)
    rotation = linear / divisor[..., None, None]

    gram = rotation.swapaxes(-1, -2) @ rotation
    error = np.abs(gram - np.eye(3)).max(axis=(-1, -2))
    needs_svd = np.asarray(error > _NEARLY_ORTHONORMAL)
    rotation[needs_svd] = 0  # Or the iteration could overflow on them.
    for _ in range(_NEWTON_STEPS):
        correction = 1.5 * np.eye(3) - 0.5 * rotation.swapaxes(-1, -2) @ rotation
        rotation = rotation @ correction

    rotation[needs_svd] = _nearest_rotation_by_svd(linear[needs_svd])
    return np.asarray(rotation)


def _nearest_rotation_by_svd(linear: Floats) -> Floats:
    left, _, right = np.linalg.svd(linear)
    # Where the product would mirror, flip the axis of the least singular value.
    sign = np.sign(determinant(left @ right))
    left[..., 2] *= sign[..., None]
    return np.asarray(left @ right)


def orientation(matrix: Floats) -> Floats:
    """Find the rotation of matrices, as quaternions. A mirror is a negative uniform scale."""
    linear = matrix[..., :3, :3]
    unmirrored = linear * _handedness(linear)[..., None, None]
    return quaternions.from_matrix(nearest_rotation(unmirrored))


def _handedness(linear: Floats) -> Floats:
    """Give -1 for each matrix that mirrors, and 1 for the others."""
    return np.where(determinant(linear) < 0, -1, 1)


def inverse3(linear: Floats) -> Floats:
    """Invert (..., 3, 3) matrices. One that flattens space has no inverse, and gives zeros."""
    x, y, z = np.moveaxis(linear, -1, 0)
    adjugate = np.stack([np.cross(y, z), np.cross(z, x), np.cross(x, y)], axis=-2)
    volume = dot(x, adjugate[..., 0, :])
    divisor = np.where(np.abs(volume) > _MIN_DETERMINANT, volume, np.inf)
    return np.asarray(adjugate / divisor[..., None, None])


def inverse(matrix: Floats) -> Floats:
    """Invert affine matrices. One that flattens space gives the map of all points to the origin."""
    linear = inverse3(matrix[..., :3, :3])
    translation = -apply_linear(linear, matrix[..., :3, 3])
    return affine(linear, translation)


def apply_linear(linear: Floats, vectors: Floats) -> Floats:
    """Transform (..., 3) vectors by (..., 3, 3) matrices."""
    return np.asarray(np.einsum("...ij,...j->...i", linear, vectors))


def apply(matrix: Floats, points: Floats) -> Floats:
    """Transform (..., 3) points by (..., 4, 4) matrices."""
    linear = matrix[..., :3, :3]
    translation = matrix[..., :3, 3]
    return np.asarray(apply_linear(linear, points) + translation)


def rotation_y(angle: ArrayLike) -> Floats:
    """Make (..., 3, 3) rotations about the vertical. A positive angle takes +z towards +x."""
    return quaternions.to_matrix(quaternions.from_axis_angle((0, 1, 0), angle))
