"""Rigid motions in the floor's plane, in which root motion is measured.

Both forms are held as rows of (x, z, yaw):

- A *transform* rotates by its yaw about the vertical, then moves by its x and z.
- A *delta* is a steady velocity in the actor's own heading, times how long it lasts. It is the
  logarithm of a transform. Deltas can be scaled and blended, which transforms cannot.

With z + ix as a complex number, a rotation by a yaw is a multiplication.
"""

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._maths import transforms

X, Z, YAW = range(3)  # the columns


def integrate(deltas: Floats) -> Floats:
    """Find the (F, 3) transforms that deltas lead to, each along an arc of a circle."""
    return _multiply_positions(deltas, chord_factor(deltas[:, YAW]))


def chord_factor(yaw: Floats) -> Floats:
    """Find the complex factor that takes a straight step to its chord, when it bends by a yaw."""
    direction = np.exp(0.5j * yaw)
    shortening = np.sinc(yaw / (2 * np.pi))
    return np.asarray(direction * shortening)


def rotate(steps: Floats, headings: Floats) -> Floats:
    """Bring (F, 3) steps into model space from their own (F,) headings, in radians."""
    return _multiply_positions(steps, np.exp(1j * headings))


def to_matrices(motions: Floats) -> Floats:
    """Convert (F, 3) transforms to (F, 4, 4) matrices."""
    rotations = transforms.rotation_y(motions[:, YAW])
    heights = np.zeros(len(motions))
    translations = np.stack([motions[:, X], heights, motions[:, Z]], axis=1)
    return transforms.affine(rotations, translations)


def _multiply_positions(rows: Floats, factors: Floats) -> Floats:
    """Multiply each row's z + ix by a complex factor, and keep its yaw."""
    positions = (rows[:, Z] + 1j * rows[:, X]) * factors
    return np.stack([positions.imag, positions.real, rows[:, YAW]], axis=1)
