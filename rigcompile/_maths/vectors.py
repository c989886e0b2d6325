"""Vector helpers. The last axis is the vector; all others are batch axes."""

import numpy as np
from numpy.typing import ArrayLike

from rigcompile._arrays import Floats

# Lengths below this have no usable direction.
TINY = 1e-30


def dot(a: Floats, b: Floats) -> Floats:
    """Take the dot product along the last axis."""
    return np.asarray(np.einsum("...i,...i->...", a, b))


def length(a: Floats) -> Floats:
    """Measure the Euclidean length along the last axis."""
    return np.asarray(np.sqrt(dot(a, a)))


def unit(a: Floats, fallback: ArrayLike = 0.0) -> Floats:
    """Scale `a` to length 1, or give `fallback` where it has no length."""
    norm = length(a)[..., None]
    # `where` evaluates both sides, so the divisor must be safe even where it is not used.
    normalized = a / np.maximum(norm, TINY)
    return np.where(norm > TINY, normalized, fallback)


def reject(a: Floats, direction: Floats) -> Floats:
    """Remove from `a` its part along a unit direction, leaving the part at right angles."""
    projection = dot(a, direction)[..., None] * direction
    return np.asarray(a - projection)


def perpendicular(a: Floats) -> Floats:
    """Find some unit vector at right angles to `a`."""
    # The axis along which `a` is shortest is the farthest from being parallel to it.
    shortest = np.abs(a).argmin(axis=-1)
    axis = np.eye(3)[shortest]
    return unit(np.cross(a, axis), fallback=(1.0, 0.0, 0.0))


def sphere_directions(count: int) -> Floats:
    """List the six axis directions, then `count` more on a Fibonacci sphere: (count + 6, 3)."""
    index = np.arange(count)
    height = 1 - (2 * index + 1) / count
    radius = np.sqrt(1 - height**2)
    angle = index * np.pi * (3 - np.sqrt(5))  # Steps of the golden angle spread them evenly.
    spiral = np.stack([radius * np.cos(angle), height, radius * np.sin(angle)], axis=-1)
    return np.concatenate([np.eye(3), -np.eye(3), spiral])
