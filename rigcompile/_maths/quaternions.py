"""Unit quaternions in xyzw order. The last axis is the quaternion; all others are batch axes."""

import numpy as np
from numpy.typing import ArrayLike

from rigcompile._arrays import Floats
from rigcompile._maths.vectors import dot, length, perpendicular, unit

IDENTITY = np.array([0.0, 0.0, 0.0, 1.0])


def normalize(q: Floats) -> Floats:
    """Scale to unit length. Exporters write zeros for "no rotation", so those become the identity."""
    return unit(q, IDENTITY)


def multiply(a: Floats, b: Floats) -> Floats:
    """The rotation that applies `b`, then `a`."""
    ax, ay, az, aw = np.moveaxis(a, -1, 0)
    bx, by, bz, bw = np.moveaxis(b, -1, 0)
    x = aw * bx + ax * bw + ay * bz - az * by
    y = aw * by - ax * bz + ay * bw + az * bx
    z = aw * bz + ax * by - ay * bx + az * bw
    return np.stack([x, y, z, aw * bw - ax * bx - ay * by - az * bz], -1)


def inverse(q: Floats) -> Floats:
    return np.asarray(q * (-1.0, -1.0, -1.0, 1.0))


def rotate(q: Floats, v: Floats) -> Floats:
    twice = 2 * np.cross(q[..., :3], v)
    return np.asarray(v + q[..., 3:] * twice + np.cross(q[..., :3], twice))


def from_axis_angle(axis: ArrayLike, angle: ArrayLike) -> Floats:
    """The right-handed turn about a unit axis."""
    return from_rotvec(np.asarray(axis, float) * np.asarray(angle, float)[..., None])


def from_euler(angles: Floats, order: str = "xyz") -> Floats:
    """(..., N) turns about the fixed axes that `order` names, the first of them first."""
    result = np.broadcast_to(IDENTITY, (*angles.shape[:-1], 4))
    for axis, angle in zip(order, np.moveaxis(angles, -1, 0), strict=True):
        result = multiply(from_axis_angle(np.eye(3)["xyz".index(axis)], angle), result)
    return result


def between(a: Floats, b: Floats) -> Floats:
    """The least turn from one direction to another, or none if either has no length."""
    a, b = np.broadcast_arrays(unit(a), unit(b))
    across = np.cross(a, b)
    # Opposite directions have no plane of their own, so any will do.
    axis = np.where(length(across)[..., None] > 1e-12, unit(across), perpendicular(a))
    return from_axis_angle(axis, np.arctan2(length(across), dot(a, b) + 0.0))


def from_rotvec(v: Floats) -> Floats:
    """The turn whose axis times angle is `v`."""
    half = length(v)[..., None] / 2
    return np.concatenate([v / 2 * np.sinc(half / np.pi), np.cos(half)], -1)


def to_rotvec(q: Floats) -> Floats:
    """Axis times angle. The sign of `q` is respected: a negative w gives the long way round."""
    angle = 2 * np.arctan2(length(q[..., :3]), q[..., 3])
    return np.asarray(unit(q[..., :3], (1.0, 0.0, 0.0)) * angle[..., None])


def aligned(q: Floats, reference: Floats) -> Floats:
    """`q` or `-q`, whichever is nearer to the reference."""
    return np.where(dot(q, reference)[..., None] < 0, -q, q)


def unwound(q: Floats) -> Floats:
    """Flip signs along the first axis so that each rotation is the short way round from the one before."""
    flips = np.where(dot(q[1:], q[:-1]) < 0, -1.0, 1.0)
    return np.concatenate([q[:1], q[1:] * np.cumprod(flips, axis=0)[..., None]])


def slerp_signed(a: Floats, b: Floats, share: Floats) -> Floats:
    """Move from `a` towards `b` at a constant rate, along the arc that their signs choose."""
    # atan2 keeps its precision for nearly equal rotations, where acos does not.
    turns = (2 / np.pi * np.arctan2(length(a - b), length(a + b)))[..., None]
    share = np.asarray(share)[..., None]
    # These are slerp's sine weights up to a common factor, in a form that holds at angle 0.
    return normalize(
        a * (1 - share) * np.sinc(turns * (1 - share)) + b * share * np.sinc(turns * share)
    )


def slerp(a: Floats, b: Floats, share: Floats) -> Floats:
    """Move from `a` towards `b` at a constant rate, the short way round."""
    return slerp_signed(a, aligned(b, a), share)


def to_matrix(q: Floats) -> Floats:
    """(..., 4) -> (..., 3, 3), acting on column vectors."""
    x, y, z, w = np.moveaxis(q, -1, 0)
    rows = [
        [0.5 - y * y - z * z, x * y - z * w, x * z + y * w],
        [x * y + z * w, 0.5 - x * x - z * z, y * z - x * w],
        [x * z - y * w, y * z + x * w, 0.5 - x * x - y * y],
    ]
    return np.asarray(
        2 * np.stack([cell for row in rows for cell in row], -1).reshape(*q.shape[:-1], 3, 3)
    )


def from_matrix(m: Floats) -> Floats:
    """(..., 3, 3) rotation matrices -> (..., 4)."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.moveaxis(m, (-2, -1), (0, 1))
    # Row i is q times 4 q[i]. The row with the largest diagonal entry is the best conditioned.
    rows = np.array(
        [
            [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
            [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
            [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
            [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
        ]
    )
    rows = np.moveaxis(rows, (0, 1), (-2, -1))
    best = np.einsum("...ii->...i", rows).argmax(-1)
    return normalize(np.take_along_axis(rows, best[..., None, None], -2)[..., 0, :])
