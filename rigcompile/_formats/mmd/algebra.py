"""Vectors and xyzw quaternions as tuples, which kernels keep in registers."""

from typing import TypeAlias

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._jit.kernel import inlined

Vector: TypeAlias = tuple[float, float, float]
Quaternion: TypeAlias = tuple[float, float, float, float]

IDENTITY = (0.0, 0.0, 0.0, 1.0)


@inlined
def vector_at(rows: Floats, row: int) -> Vector:
    """Load a row of (N, 3)."""
    return rows[row, 0], rows[row, 1], rows[row, 2]


@inlined
def quaternion_at(rows: Floats, row: int) -> Quaternion:
    """Load a row of (N, 4)."""
    return rows[row, 0], rows[row, 1], rows[row, 2], rows[row, 3]


@inlined
def store(rows: Floats, row: int, values: tuple[float, ...]) -> None:
    """Store a vector or a quaternion in a row."""
    for column in range(len(values)):
        rows[row, column] = values[column]


@inlined
def add_scaled(a: Vector, b: Vector, factor: float) -> Vector:
    """Find a + factor * b."""
    return a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]


@inlined
def dot(a: Vector, b: Vector) -> float:
    """Find the dot product."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def cross(a: Vector, b: Vector) -> Vector:
    """Find the cross product."""
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def unit(v: Vector) -> Vector:
    """Scale to unit length. A vector without length stays as it is."""
    size = np.sqrt(dot(v, v))
    if size == 0:
        return v
    return v[0] / size, v[1] / size, v[2] / size


@inlined
def multiply(a: Quaternion, b: Quaternion) -> Quaternion:
    """Compose two rotations into the one that applies `b`, then `a`."""
    ax, ay, az, aw = a
    bx, by, bz, bw = b
    x = aw * bx + ax * bw + ay * bz - az * by
    y = aw * by - ax * bz + ay * bw + az * bx
    z = aw * bz + ax * by - ay * bx + az * bw
    w = aw * bw - ax * bx - ay * by - az * bz
    return x, y, z, w


@inlined
def inverse(q: Quaternion) -> Quaternion:
    """Invert a rotation."""
    return -q[0], -q[1], -q[2], q[3]


@inlined
def rotate(q: Quaternion, v: Vector) -> Vector:
    """Rotate a vector."""
    xyz = (q[0], q[1], q[2])
    once = cross(xyz, v)
    return add_scaled(add_scaled(v, once, 2 * q[3]), cross(xyz, once), 2.0)


@inlined
def about(axis: Vector, angle: float) -> Quaternion:
    """Make the rotation about a unit axis."""
    sine = np.sin(angle / 2)
    return axis[0] * sine, axis[1] * sine, axis[2] * sine, np.cos(angle / 2)


@inlined
def basis(axis: int) -> Vector:
    """Give the unit vector along x, y or z."""
    if axis == 0:
        return 1.0, 0.0, 0.0
    if axis == 1:
        return 0.0, 1.0, 0.0
    return 0.0, 0.0, 1.0


@inlined
def power(q: Quaternion, ratio: float) -> Quaternion:
    """Scale a rotation's angle, taken the short way round, by any ratio."""
    xyz = (q[0], q[1], q[2])
    angle = 2 * np.arctan2(np.sqrt(dot(xyz, xyz)), abs(q[3]))
    return about(unit(xyz), ratio * np.copysign(angle, q[3]))
