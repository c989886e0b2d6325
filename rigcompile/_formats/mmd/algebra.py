"""What MMD's kernels need of vectors and quaternions, besides `_jit.tuples`."""

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._jit.kernel import inlined
from rigcompile._jit.tuples import Quaternion, Vector, dot, unit

IDENTITY = (0.0, 0.0, 0.0, 1.0)


@inlined
def store(rows: Floats, row: int, values: tuple[float, ...]) -> None:
    """Store a vector or a quaternion in a row."""
    for column in range(len(values)):
        rows[row, column] = values[column]


@inlined
def inverse(q: Quaternion) -> Quaternion:
    """Invert a rotation."""
    return -q[0], -q[1], -q[2], q[3]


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
