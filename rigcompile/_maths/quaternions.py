"""Rotations as unit quaternions in xyzw order, with angles in radians.

The last axis is the quaternion. All others are batch axes, which broadcast between arguments.
"""

import numpy as np
from numpy.typing import ArrayLike

from rigcompile._arrays import Floats
from rigcompile._maths.vectors import dot, length, perpendicular, unit

IDENTITY = np.array([0.0, 0.0, 0.0, 1.0])

# Two directions are parallel or opposite if the sine of their angle is no more than this.
_PARALLEL_SINE = 1e-12


def normalize(q: Floats) -> Floats:
    """Scale to unit length. Exporters write zeros for "no rotation", so those give the identity."""
    return unit(q, fallback=IDENTITY)


def multiply(a: Floats, b: Floats) -> Floats:
    """Compose two rotations into the one that applies `b`, then `a`."""
    ax, ay, az, aw = np.moveaxis(a, -1, 0)
    bx, by, bz, bw = np.moveaxis(b, -1, 0)
    x = aw * bx + ax * bw + ay * bz - az * by
    y = aw * by - ax * bz + ay * bw + az * bx
    z = aw * bz + ax * by - ay * bx + az * bw
    w = aw * bw - ax * bx - ay * by - az * bz
    return np.stack([x, y, z, w], axis=-1)


def inverse(q: Floats) -> Floats:
    """Invert a rotation. For a unit quaternion, that is its conjugate."""
    return np.asarray(q * (-1.0, -1.0, -1.0, 1.0))


def rotate(q: Floats, v: Floats) -> Floats:
    """Rotate (..., 3) vectors."""
    xyz = q[..., :3]
    w = q[..., 3:]
    twice_cross = 2 * np.cross(xyz, v)
    return np.asarray(v + w * twice_cross + np.cross(xyz, twice_cross))


def from_axis_angle(axis: ArrayLike, angle: ArrayLike) -> Floats:
    """Make the right-handed rotation by (...) angles about (..., 3) unit axes."""
    axes = np.asarray(axis, float)
    angles = np.asarray(angle, float)
    return from_rotvec(axes * angles[..., None])


def from_euler(angles: Floats, order: str = "xyz") -> Floats:
    """Make a rotation from extrinsic Euler angles, which are about fixed axes.

    Args:
        angles: (..., N), one for each letter of `order`.
        order: The N axes, in the order in which their rotations apply.
    """
    rotation = np.broadcast_to(IDENTITY, (*angles.shape[:-1], 4))
    for letter, angle in zip(order, np.moveaxis(angles, -1, 0), strict=True):
        axis = np.eye(3)["xyz".index(letter)]
        rotation = multiply(from_axis_angle(axis, angle), rotation)
    return rotation


def shortest_arc(a: Floats, b: Floats) -> Floats:
    """Find the shortest-arc rotation from one (..., 3) direction to another.

    It is the identity if either has no length.
    """
    a, b = np.broadcast_arrays(unit(a), unit(b))
    normal = np.cross(a, b)
    sine = length(normal)
    # A vector without length may give -0, for which atan2 is pi. Adding 0 makes it +0.
    cosine = dot(a, b) + 0.0
    # Opposite directions have no plane of their own, so any will do.
    axis = np.where(sine[..., None] > _PARALLEL_SINE, unit(normal), perpendicular(a))
    return from_axis_angle(axis, np.arctan2(sine, cosine))


def from_rotvec(v: Floats) -> Floats:
    """Make a rotation from a (..., 3) rotation vector, axis times angle: the exponential map."""
    half_angle = length(v)[..., None] / 2
    # This is axis * sin(half_angle), in a form that holds at angle 0.
    xyz = v / 2 * np.sinc(half_angle / np.pi)
    return np.concatenate([xyz, np.cos(half_angle)], axis=-1)


def to_rotvec(q: Floats) -> Floats:
    """Convert to a (..., 3) rotation vector, axis times angle: the logarithmic map.

    The sign of `q` is respected: a negative w gives the long way round.
    """
    xyz = q[..., :3]
    angle = 2 * np.arctan2(length(xyz), q[..., 3])
    # A whole revolution, w = -1, has an angle but no axis of its own.
    axis = unit(xyz, fallback=(1.0, 0.0, 0.0))
    return np.asarray(axis * angle[..., None])


def aligned(q: Floats, reference: Floats) -> Floats:
    """Choose `q` or `-q`, the same rotation, whichever is in the reference's hemisphere."""
    opposed = dot(q, reference) < 0
    return np.where(opposed[..., None], -q, q)


def unwound(q: Floats) -> Floats:
    """Flip signs along the first axis, so that each step goes the short way round."""
    flips = np.where(dot(q[1:], q[:-1]) < 0, -1.0, 1.0)
    signs = np.cumprod(flips, axis=0)
    return np.concatenate([q[:1], q[1:] * signs[..., None]])


def slerp_signed(a: Floats, b: Floats, t: Floats) -> Floats:
    """Interpolate at a constant angular speed, along the arc that the two signs choose.

    Args:
        a: The rotation at 0.
        b: The rotation at 1.
        t: (...) the fraction of the way from `a` to `b`.
    """
    t = np.asarray(t)[..., None]
    # atan2 keeps its precision for nearly equal rotations, where acos does not.
    half_arc = np.arctan2(length(a - b), length(a + b))
    arc_over_pi = (2 / np.pi * half_arc)[..., None]
    # These are slerp's sine weights up to a common factor, in a form that holds at angle 0.
    from_a = a * (1 - t) * np.sinc(arc_over_pi * (1 - t))
    from_b = b * t * np.sinc(arc_over_pi * t)
    return normalize(from_a + from_b)


def slerp(a: Floats, b: Floats, t: Floats) -> Floats:
    """Interpolate as `slerp_signed` does, but the short way round whatever the signs."""
    return slerp_signed(a, aligned(b, a), t)


def to_matrix(q: Floats) -> Floats:
    """Convert to (..., 3, 3) matrices that act on column vectors."""
    x, y, z, w = np.moveaxis(q, -1, 0)
    top = [0.5 - y * y - z * z, x * y - z * w, x * z + y * w]
    middle = [x * y + z * w, 0.5 - x * x - z * z, y * z - x * w]
    bottom = [x * z - y * w, y * z + x * w, 0.5 - x * x - y * y]
    halves = np.stack([*top, *middle, *bottom], axis=-1)
    return np.asarray(2 * halves.reshape(*q.shape[:-1], 3, 3))


def from_matrix(m: Floats) -> Floats:
    """Convert (..., 3, 3) rotation matrices to quaternions, by Shepperd's method."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.moveaxis(m, (-2, -1), (0, 1))
    # Row i is q times 4 q[i]. The row with the largest diagonal entry is the best conditioned.
    rows = [
        [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
        [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
        [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
        [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
    ]
    candidates = np.moveaxis(np.array(rows), (0, 1), (-2, -1))
    diagonal = np.einsum("...ii->...i", candidates)
    best = diagonal.argmax(axis=-1)
    chosen = np.take_along_axis(candidates, best[..., None, None], axis=-2)
    return normalize(chosen[..., 0, :])
