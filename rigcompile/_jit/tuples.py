"""Single vectors and quaternions as tuples, which a kernel keeps in registers."""

from math import sqrt
from typing import TypeAlias

from rigcompile._arrays import Floats
from rigcompile._jit.kernel import inlined

Vector: TypeAlias = tuple[float, float, float]
Quaternion: TypeAlias = tuple[float, float, float, float]


@inlined
def vector_at(table: Floats, row: int, first: int = 0) -> Vector:
    """Read three columns of a row, from `first` on."""
    return table[row, first], table[row, first + 1], table[row, first + 2]


@inlined
def quaternion_at(table: Floats, row: int, first: int = 0) -> Quaternion:
    """Read four columns of a row, from `first` on."""
    x, y, z = vector_at(table, row, first)
    return x, y, z, table[row, first + 3]


@inlined
def set_row(table: Floats, row: int, v: Vector) -> None:
    """Write a row of an (N, 3) array."""
    table[row, 0], table[row, 1], table[row, 2] = v


@inlined
def column(matrices: Floats, index: int, which: int) -> Vector:
    """Read a column of one of (N, 3, 4) matrices."""
    return matrices[index, 0, which], matrices[index, 1, which], matrices[index, 2, which]


@inlined
def set_column(matrices: Floats, index: int, which: int, v: Vector) -> None:
    """Write a column of one of (N, 3, 4) matrices."""
    matrices[index, 0, which], matrices[index, 1, which], matrices[index, 2, which] = v


@inlined
def scaled(a: Vector, factor: float) -> Vector:
    """Multiply by a number."""
    return a[0] * factor, a[1] * factor, a[2] * factor


@inlined
def add_scaled(a: Vector, b: Vector, factor: float) -> Vector:
    """Compute a + b * factor."""
    return a[0] + b[0] * factor, a[1] + b[1] * factor, a[2] + b[2] * factor


@inlined
def subtract(a: Vector, b: Vector) -> Vector:
    """Compute a - b."""
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inlined
def dot(a: Vector, b: Vector) -> float:
    """Take the dot product."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def cross(a: Vector, b: Vector) -> Vector:
    """Take the cross product."""
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def length(a: Vector) -> float:
    """Measure the Euclidean length."""
    return sqrt(dot(a, a))


@inlined
def unit(a: Vector) -> Vector:
    """Scale to length 1. A vector of no length stays so."""
    size = length(a)
    return scaled(a, 1 / size) if size > 0 else (0.0, 0.0, 0.0)


@inlined
def perpendicular(a: Vector) -> Vector:
    """Find some unit vector at right angles to a unit vector."""
    return unit(cross(a, (1.0, 0.0, 0.0) if abs(a[0]) < 0.5 else (0.0, 1.0, 0.0)))


@inlined
def multiply(a: Quaternion, b: Quaternion) -> Quaternion:
    """Compose two rotations into the one that applies `b`, then `a`."""
    a_axis = (a[0], a[1], a[2])
    b_axis = (b[0], b[1], b[2])
    axis = add_scaled(cross(a_axis, b_axis), a_axis, b[3])
    x, y, z = add_scaled(axis, b_axis, a[3])
    return x, y, z, a[3] * b[3] - dot(a_axis, b_axis)


@inlined
def rotate(q: Quaternion, v: Vector) -> Vector:
    """Rotate a vector by a quaternion of any length but 0."""
    axis = (q[0], q[1], q[2])
    twice_cross = scaled(cross(axis, v), 2 / (dot(axis, axis) + q[3] * q[3]))
    return add_scaled(add_scaled(v, twice_cross, q[3]), cross(axis, twice_cross), 1.0)


@inlined
def shortest_arc(a: Vector, b: Vector) -> Quaternion:
    """Find the rotation from one unit vector to another. If either is 0, it is the identity."""
    w = 1 + dot(a, b)
    if w < 1e-12:  # They are opposite, so any axis at right angles serves.
        x, y, z = perpendicular(a)
        return x, y, z, 0.0
    axis = cross(a, b)
    factor = 1 / sqrt(dot(axis, axis) + w * w)
    x, y, z = scaled(axis, factor)
    return x, y, z, w * factor


@inlined
def transform_vector(matrices: Floats, index: int, v: Vector) -> Vector:
    """Apply the linear part of one of (N, 3, 4) matrices."""
    result = scaled(column(matrices, index, 0), v[0])
    result = add_scaled(result, column(matrices, index, 1), v[1])
    return add_scaled(result, column(matrices, index, 2), v[2])


@inlined
def transform_point(matrices: Floats, index: int, point: Vector) -> Vector:
    """Apply one of (N, 3, 4) matrices."""
    return add_scaled(transform_vector(matrices, index, point), column(matrices, index, 3), 1.0)


@inlined
def untransform_vector(matrices: Floats, index: int, v: Vector) -> Vector:
    """Undo `transform_vector`, by Cramer's rule. A matrix that flattens space gives 0."""
    x = column(matrices, index, 0)
    y = column(matrices, index, 1)
    z = column(matrices, index, 2)
    determinant = dot(x, cross(y, z))
    if abs(determinant) < 1e-100:
        return 0.0, 0.0, 0.0
    numerators = (dot(v, cross(y, z)), dot(v, cross(z, x)), dot(v, cross(x, y)))
    return scaled(numerators, 1 / determinant)
