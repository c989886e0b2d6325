"""Spherical blend skinning (MMD's SDEF), which overwrites the linear result for its vertices."""

from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._deform.dual_quaternions import MATRIX_ENTRIES, to_quaternion
from rigcompile._jit.allocation import empty
from rigcompile._jit.kernel import inlined, kernel
from rigcompile._rig.mesh import MorphDeltas, SkinnedVertices

_MIN_DETERMINANT = 1e-30  # A matrix with less flattens space, and the linear result stands.


class SphericalLayout(NamedTuple):
    """N vertices, sorted by their pair of bindings, with their morph offsets in sparse rows."""

    vertices: Ints  # (N,)
    bindings: Ints  # (N, 2)
    weights: Floats  # (N,) of the second binding
    arms: Floats  # (N, 3) from the centre to the vertex
    centres: Floats  # (N, 3)
    offsets: Floats  # (N, 3)
    delta_starts: Ints  # (N + 1,)
    delta_morphs: Ints
    delta_offsets: Floats


def lay_out_spherical(points: SkinnedVertices, deltas: MorphDeltas) -> SphericalLayout | None:
    """Prepare the vertices that blend spherically, if there are any."""
    blend = points.spherical
    if blend is None or not len(blend.vertices):
        return None
    order = np.lexsort(points.bindings[blend.vertices, :2].T)
    vertices = blend.vertices[order]
    rows = np.full(len(points), -1)
    rows[vertices] = np.arange(len(vertices))
    deltas = deltas[rows[deltas.vertices] >= 0]
    deltas = deltas[np.argsort(rows[deltas.vertices], kind="stable")]
    return SphericalLayout(
        vertices=vertices.astype(np.int64),
        bindings=np.ascontiguousarray(points.bindings[vertices, :2], np.int64),
        weights=points.weights[vertices, 1].astype(float),
        arms=np.ascontiguousarray(points.positions[vertices] - blend.centres[order]),
        centres=np.ascontiguousarray(blend.centres[order]),
        offsets=np.ascontiguousarray(blend.offsets[order]),
        delta_starts=np.searchsorted(rows[deltas.vertices], np.arange(len(vertices) + 1)),
        delta_morphs=deltas.morphs.astype(np.int64),
        delta_offsets=np.ascontiguousarray(deltas.offsets, float),
    )


@kernel
def skin_spherical(layout: SphericalLayout, palettes: Floats, morphs: Floats, out: Floats) -> None:
    """Skin the vertices into (F, 3 V) rows, from (F, 16 B) matrices and (F, M) weights.

    The rotation is blended relative to the first bone. Whatever scales, shears or mirrors the whole
    figure on the stage then cancels, and is applied again with that bone's matrix.
    """
    relative = empty((3, 3), np.float64)
    for frame in range(len(palettes)):
        palette = palettes[frame]
        first = -1
        second = -1
        axis_angle = (0.0, 0.0, 0.0, 0.0)
        is_regular = False
        for row in range(len(layout.vertices)):
            next_first = MATRIX_ENTRIES * layout.bindings[row, 0]
            next_second = MATRIX_ENTRIES * layout.bindings[row, 1]
            if next_first != first or next_second != second:
                first = next_first
                second = next_second
                is_regular = _relative_rotation(palette, first, second, relative)
                axis_angle = _axis_and_angle(relative)
            if not is_regular:
                continue

            weight = layout.weights[row]
            arm = _rotate(_morphed_arm(layout, row, morphs, frame), axis_angle, weight)
            for i in range(3):
                a = first + 4 * i
                b = second + 4 * i
                total = (1 - weight) * palette[a + 3] + weight * palette[b + 3]
                for j in range(3):
                    centre = layout.centres[row, j]
                    offset = layout.offsets[row, j]
                    total += palette[a + j] * (arm[j] + (1 - weight) * centre + offset)
                    total += palette[b + j] * (weight * centre - offset)
                out[frame, 3 * layout.vertices[row] + i] = total


@inlined
def _relative_rotation(palette: Floats, first: int, second: int, out: Floats) -> bool:
    """Write inverse(first) @ second for two matrices of a palette, and tell if there is one."""
    determinant = 0.0
    for j in range(3):
        determinant += palette[first + j] * _cofactor(palette, first, 0, j)
    for i in range(3):
        for j in range(3):
            total = 0.0
            for k in range(3):
                total += _cofactor(palette, first, k, i) * palette[second + 4 * k + j]
            out[i, j] = total / determinant
    return abs(determinant) > _MIN_DETERMINANT


@inlined
def _cofactor(palette: Floats, start: int, i: int, j: int) -> float:
    upper = start + 4 * ((i + 1) % 3)
    lower = start + 4 * ((i + 2) % 3)
    left = (j + 1) % 3
    right = (j + 2) % 3
    falling = np.float64(palette[upper + left]) * palette[lower + right]
    rising = np.float64(palette[upper + right]) * palette[lower + left]
    return float(falling - rising)


@inlined
def _axis_and_angle(rotation: Floats) -> tuple[float, float, float, float]:
    """Find the unit axis of a (3, 3) rotation, and its angle the short way round."""
    x, y, z, w = to_quaternion(rotation)
    sine = np.sqrt(x * x + y * y + z * z)
    if sine == 0:
        return 1.0, 0.0, 0.0, 0.0
    angle = np.copysign(2 * np.arctan2(sine, abs(w)), w)
    return x / sine, y / sine, z / sine, angle


@inlined
def _morphed_arm(
    layout: SphericalLayout, row: int, morphs: Floats, frame: int
) -> tuple[float, float, float]:
    x, y, z = layout.arms[row, 0], layout.arms[row, 1], layout.arms[row, 2]
    for entry in range(layout.delta_starts[row], layout.delta_starts[row + 1]):
        weight = morphs[frame, layout.delta_morphs[entry]]
        x += weight * layout.delta_offsets[entry, 0]
        y += weight * layout.delta_offsets[entry, 1]
        z += weight * layout.delta_offsets[entry, 2]
    return x, y, z


@inlined
def _rotate(
    vector: tuple[float, float, float], axis_angle: tuple[float, float, float, float], t: float
) -> tuple[float, float, float]:
    """Rotate a vector through a fraction of an angle, by Rodrigues' formula."""
    x, y, z = vector
    ax, ay, az, angle = axis_angle
    cosine = np.cos(t * angle)
    sine = np.sin(t * angle)
    along = (1 - cosine) * (ax * x + ay * y + az * z)
    return (
        cosine * x + sine * (ay * z - az * y) + along * ax,
        cosine * y + sine * (az * x - ax * z) + along * ay,
        cosine * z + sine * (ax * y - ay * x) + along * az,
    )
