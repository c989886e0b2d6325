"""What a line through each pixel would be worth: for occlusions, borders and creases.

A full occlusion is worth 1. A line is drawn if it is worth more than THRESHOLD for long enough.
"""

from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._draw.raster import EMPTY, MARGIN
from rigcompile._jit.kernel import inlined, subroutine, unsigned

THRESHOLD = 0.45
_FAINTEST = (
    0.08  # Lines between this and THRESHOLD are kept in case the neighbouring frames draw them.
)
_FAINTEST_DETAIL = 0.375  # Borders and creases do not fade in and out as occlusions do.
_DETAIL, _CREASE = (
    1.4,
    0.7,
)  # the strongest border's worth at detail 1, and a crease's share of that
_SHALLOW, _DEEP = (
    0.008,
    0.032,
)  # gaps in depth, as shares of the figure, that are worth nothing and 1
_SOFT, _SHARP = np.cos(np.radians(25)), np.cos(np.radians(55))


class Surface(NamedTuple):
    """What the contour style knows about a mesh's T faces."""

    faces: Ints  # (T, 3)
    parts: Ints  # (T,)
    colours: Floats  # (T, 3) sRGB; negative where a texture varies across the face
    detail: Floats  # (T, 2) from 0 to 1: for borders, and no less for creases
    favour: Floats  # (T,): a factor on the worth of a face's lines
    rest: Floats  # (V, 3): the vertices at rest, in a box of size 1


@subroutine
def worth_map(surface: Surface, screen: Floats, depth: Floats, ids: Ints, size: float) -> Floats:
    """An image of worths, on the nearer pixel of each pair of neighbours that a line could run between."""
    worth = np.zeros(depth.shape, np.float32)
    faces, parts, colours, details, favours, _ = surface
    most = 0.0
    for face in range(len(faces)):  # Numba takes a second to compile max().
        most = max(most, _DETAIL * details[face, 1])
    normals = _normals(screen, faces[: len(faces) if most * _CREASE > _FAINTEST_DETAIL else 0])
    for up in range(2):
        over = 1 - up
        for row in range(MARGIN, depth.shape[0] - MARGIN):
            for column in range(MARGIN, depth.shape[1] - MARGIN):
                here, there = (
                    (unsigned(row), unsigned(column)),
                    (unsigned(row + up), unsigned(column + over)),
                )
                a, b, gap = ids[here], ids[there], depth[there] - depth[here]
                if min(a, b) == EMPTY:
                    continue
                value = 0.0
                if abs(gap) > _SHALLOW * size and a != b:
                    # On a steep slope every pixel is a step, so only the largest of its neighbours counts.
                    before = (depth[here] - depth[row - up, column - over]) * np.sign(gap)
                    after = (depth[row + 2 * up, column + 2 * over] - depth[there]) * np.sign(gap)
                    if not (abs(gap) < before < np.inf or abs(gap) < after < np.inf):
                        value = _ramp(abs(gap) / size, _SHALLOW, _DEEP)
                if most > _FAINTEST_DETAIL and a != b:
                    strength = (
                        _DETAIL * max(details[a, 0], details[b, 0]) * _border(parts, colours, a, b)
                    )
                    if len(normals):
                        strength = max(
                            strength,
                            _DETAIL * min(details[a, 1], details[b, 1]) * _crease(normals, a, b),
                        )
                    value = max(value, min(strength, 1.0) if strength > _FAINTEST_DETAIL else 0.0)
                if value > _FAINTEST:
                    nearer = here if gap > 0 else there
                    worth[nearer] = max(worth[nearer], value * max(favours[a], favours[b]))
    return worth


@inlined
def _crease(normals: Floats, a: int, b: int) -> float:
    facing = (
        normals[a, 0] * normals[b, 0]
        + normals[a, 1] * normals[b, 1]
        + normals[a, 2] * normals[b, 2]
    )
    return _CREASE * _ramp(facing, _SOFT, _SHARP)


@inlined
def _ramp(value: float, nothing: float, full: float) -> float:
    return min(max((value - nothing) / (full - nothing), 0.0), 1.0)


@inlined
def _border(parts: Ints, colours: Floats, a: int, b: int) -> float:
    """From 0 for no border to 1 for one between very different colours."""
    contrast = 0.0
    if colours[a, 0] >= 0 and colours[b, 0] >= 0:
        for channel in range(3):
            contrast = max(contrast, abs(colours[a, channel] - colours[b, channel]))
    return max(_ramp(contrast, 0.06, 0.28), 0.6 if parts[a] != parts[b] else 0.0)


@subroutine
def _normals(screen: Floats, faces: Ints) -> Floats:
    """(T, 3) unit normals on the side that is seen, whichever way a face is wound."""
    normals = np.empty((len(faces), 3), np.float32)
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        x1, y1, z1 = (
            screen[b, 0] - screen[a, 0],
            screen[b, 1] - screen[a, 1],
            screen[b, 2] - screen[a, 2],
        )
        x2, y2, z2 = (
            screen[c, 0] - screen[a, 0],
            screen[c, 1] - screen[a, 1],
            screen[c, 2] - screen[a, 2],
        )
        x, y, z = y1 * z2 - z1 * y2, z1 * x2 - x1 * z2, x1 * y2 - y1 * x2
        factor = np.copysign(1 / (np.sqrt(x * x + y * y + z * z) + 1e-20), z)
        normals[face, 0], normals[face, 1], normals[face, 2] = x * factor, y * factor, z * factor
    return normals
