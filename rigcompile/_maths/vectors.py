"""Vector helpers. The last axis is the vector; all others are batch axes."""

import numpy as np
from numpy.typing import ArrayLike

from rigcompile._arrays import Floats

# Lengths below this have no usable direction.
TINY = 1e-30


def dot(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("...i,...i->...", a, b))


def length(a: Floats) -> Floats:
    return np.asarray(np.sqrt(dot(a, a)))


def unit(a: Floats, fallback: ArrayLike = 0.0) -> Floats:
    """`a` scaled to length 1, or `fallback` where it has no length."""
    size = length(a)[..., None]
    return np.where(size > TINY, a / np.maximum(size, TINY), fallback)


def reject(a: Floats, direction: Floats) -> Floats:
    """The part of `a` at right angles to a unit direction."""
    return np.asarray(a - dot(a, direction)[..., None] * direction)


def perpendicular(a: Floats) -> Floats:
    """Some unit vector at right angles to `a`."""
    return unit(np.cross(a, np.eye(3)[np.abs(a).argmin(-1)]), (1.0, 0.0, 0.0))


def sphere_directions(count: int) -> Floats:
    """The six axis directions and `count` more, spread evenly by the golden angle: (count + 6, 3)."""
    height = 1 - (2 * np.arange(count) + 1) / count
    angle = np.arange(count) * np.pi * (3 - np.sqrt(5))
    radius = np.sqrt(1 - height**2)
    spiral = np.stack([radius * np.cos(angle), height, radius * np.sin(angle)], -1)
    return np.concatenate([np.eye(3), -np.eye(3), spiral])
