"""Rating a line through each pixel of a rendered pose, for occlusions, borders and creases.

A full occlusion has a saliency of 1. A line is drawn if it stays above THRESHOLD for long enough.
"""

from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._draw.colours import VARIED
from rigcompile._draw.contour.curves import Curves
from rigcompile._draw.contour.surface import CREASE, PAINT, Surface
from rigcompile._draw.raster import EMPTY, MARGIN
from rigcompile._jit.allocation import empty, zeros
from rigcompile._jit.kernel import inlined, subroutine, unsigned
from rigcompile._jit.simd import LANES, lanes_unlike, load, splat_bits
from rigcompile._jit.tuples import dot, vector_at

THRESHOLD = 0.45
# Lines between this and THRESHOLD are kept in case the neighbouring frames draw them.
_MIN_SALIENCY = 0.08
_MIN_DETAIL_SALIENCY = 0.375  # Borders and creases do not fade in and out as occlusions do.

_DETAIL_GAIN = 1.4  # the strongest border's saliency at a detail of 1
_CREASE_STRENGTH = 0.7  # the sharpest crease's, relative to that
_PART_BORDER_STRENGTH = 0.6  # likewise for a border between parts, whatever their colours

# Each cue ramps up from nothing at its first value to its full strength at the second.
_SHALLOW_GAP = 0.008  # in depth, as a fraction of the figure's size
_DEEP_GAP = 0.032
_LOW_CONTRAST = 0.0  # across a painted line
_LOW_BORDER = 0.06  # between two faces, in any one sRGB channel
_HIGH_CONTRAST = 0.28
_SOFT_CREASE = np.cos(np.radians(25))  # between the normals
_SHARP_CREASE = np.cos(np.radians(55))

# The columns of a face's traits, after its sRGB. Its gain for paint is negative if that is VARIED.
_PART, _PAINT_GAIN, _CREASE_GAIN, _RELIEF, _FAVOUR = range(3, 8)


def has_painted_lines(surface: Surface) -> bool:
    """Tell whether any face has the detail for painted lines."""
    return bool(_DETAIL_GAIN * surface.detail[:, PAINT].max() > _MIN_DETAIL_SALIENCY)


def curve_saliency(surface: Surface, curves: Curves) -> Floats:
    """Rate the (N,) points of surface curves. One that is not worth a thought gets 0."""
    contrast = np.interp(curves.strength, (_LOW_CONTRAST, _HIGH_CONTRAST), (0, 1))
    saliency = np.minimum(_DETAIL_GAIN * surface.detail[curves.faces, PAINT] * contrast, 1)
    saliency = np.where(curves.is_feature, 1, saliency)
    mean = curves.means(saliency)
    return np.where(mean > _MIN_DETAIL_SALIENCY, saliency * surface.favour[curves.faces], 0)


class Cues(NamedTuple):
    """What decides the saliency of lines between a surface's T faces."""

    faces: Ints  # (T, 3)
    traits: Floats  # (T, 8), side by side because faces are looked up at random
    # Most pairs of faces have no line between them. These three tell so at a glance.
    kinds: Ints  # (T,): the same for faces that are too alike to have a border
    max_relief: float
    max_cosine: float  # between the normals at a crease that counts
    has_borders: bool
    has_creases: bool


def gather_cues(surface: Surface) -> Cues:
    """Lay a surface out for `rate_pixels`, and see which kinds of line it has the detail for."""
    gains = _DETAIL_GAIN * surface.detail
    gains[surface.colours[:, 0] == VARIED, PAINT] = -1
    columns = [surface.colours, surface.parts, gains[:, PAINT], gains[:, CREASE]]
    traits = np.column_stack([*columns, surface.relief, surface.favour]).astype(np.float32)

    max_gains = gains.max(axis=0, initial=_MIN_DETAIL_SALIENCY)
    min_border = _MIN_DETAIL_SALIENCY / max_gains[PAINT]
    min_contrast = np.interp(min_border, (0, 1), (_LOW_BORDER, _HIGH_CONTRAST))
    min_crease = _MIN_DETAIL_SALIENCY / (_CREASE_STRENGTH * max_gains[CREASE])
    red, green, blue = np.floor((surface.colours - VARIED) / min_contrast).astype(np.int32).T
    return Cues(
        faces=surface.faces,
        traits=traits,
        kinds=(surface.parts.astype(np.int64) << 24) | red << 16 | green << 8 | blue,
        max_relief=float(surface.relief.max(initial=1)),
        max_cosine=float(np.interp(min_crease, (0, 1), (_SOFT_CREASE, _SHARP_CREASE))),
        has_borders=bool(max_gains.max() > _MIN_DETAIL_SALIENCY),
        has_creases=bool(min_crease < 1),
    )


@subroutine
def rate_pixels(  # noqa: PLR0917
    cues: Cues, screen: Floats, depth: Floats, face_ids: Ints, figure_size: float
) -> Floats:
    """Rate the line between each two neighbouring pixels, and record it on the nearer of them.

    Args:
        cues: The mesh.
        screen: (V, 3) its vertices in screen space.
        depth: (H, W) as rendered.
        face_ids: (H, W) as rendered.
        figure_size: In pixels.
    """
    faces, traits, kinds, max_relief, max_cosine, has_borders, has_creases = cues
    min_gap = _SHALLOW_GAP * figure_size / max_relief
    normals = _facing_normals(screen, faces if has_creases else faces[:0], face_ids)
    height, width = depth.shape
    saliency = zeros((height, width), np.float32)
    columns = empty(width, np.int64)
    for row in range(MARGIN, height - MARGIN):
        for dy in range(2):  # Compare with the pixel to the right, then with the one above.
            dx = 1 - dy
            for index in range(_list_changes(face_ids, row, dy * width + dx, columns)):
                column = columns[index]
                here = unsigned(row), unsigned(column)
                there = unsigned(row + dy), unsigned(column + dx)
                a, b = unsigned(face_ids[here]), unsigned(face_ids[there])

                gap = depth[there] - depth[here]
                is_smooth = abs(gap) <= min_gap and (not has_borders or kinds[a] == kinds[b])
                if is_smooth and (not has_creases or _cosine(normals, a, b) > max_cosine):
                    continue

                value = 0.0
                nearer_relief = traits[a if gap > 0 else b, _RELIEF]
                if abs(gap) * nearer_relief > _SHALLOW_GAP * figure_size:
                    size = figure_size / nearer_relief
                    gap_before = depth[here] - depth[row - dy, column - dx]
                    gap_after = depth[row + 2 * dy, column + 2 * dx] - depth[there]
                    value = _occlusion(gap_before, gap, gap_after, size)
                if has_borders:
                    value = max(value, _border_or_crease(traits, normals, a, b))
                if value > _MIN_SALIENCY:
                    nearer = here if gap > 0 else there
                    favour = max(traits[a, _FAVOUR], traits[b, _FAVOUR])
                    saliency[nearer] = max(saliency[nearer], value * favour)
    return saliency


@inlined
def _list_changes(face_ids: Ints, row: int, step: int, columns: Ints) -> int:
    """List and count the columns of a row whose face is not that of the pixel a step further on.

    The outline is left out, since it is traced separately.
    """
    width = face_ids.shape[1]
    nothing = splat_bits(EMPTY)
    count = 0
    for first in range(0, width, LANES):
        here = load(face_ids, row * width + first)
        there = load(face_ids, row * width + first + step)
        on_figure = lanes_unlike(here, nothing) & lanes_unlike(there, nothing)
        changes = lanes_unlike(here, there) & on_figure
        for lane in range(LANES if changes else 0):
            columns[unsigned(count)] = first + lane
            count += changes >> lane & 1
    return count


@inlined
def _occlusion(gap_before: float, gap: float, gap_after: float, figure_size: float) -> float:
    """Rate the middle one of three successive steps in depth, in pixels."""
    # On a steep slope every pixel is a step, so only the largest of its neighbours counts. An
    # infinite step leads off the figure, and is no part of a slope.
    size = abs(gap)
    direction = np.sign(gap)
    if size < gap_before * direction < np.inf or size < gap_after * direction < np.inf:
        return 0.0
    return _ramp(size / figure_size, _SHALLOW_GAP, _DEEP_GAP)


@inlined
def _border_or_crease(traits: Floats, normals: Floats, a: int, b: int) -> float:
    """Rate the border or the crease between two faces. Without normals, there is no crease."""
    saliency = 0.0
    if traits[a, _PART] != traits[b, _PART]:
        saliency = _PART_BORDER_STRENGTH * max(traits[a, _CREASE_GAIN], traits[b, _CREASE_GAIN])

    contrast = abs(traits[a, 0] - traits[b, 0])
    for channel in range(1, 3):
        contrast = max(contrast, abs(traits[a, channel] - traits[b, channel]))
    gain_a, gain_b = traits[a, _PAINT_GAIN], traits[b, _PAINT_GAIN]
    gain = max(gain_a, gain_b) * (min(gain_a, gain_b) >= 0)
    saliency = max(saliency, gain * _ramp(contrast, _LOW_BORDER, _HIGH_CONTRAST))

    if len(normals):
        crease = _CREASE_STRENGTH * _ramp(_cosine(normals, a, b), _SOFT_CREASE, _SHARP_CREASE)
        saliency = max(saliency, crease * min(traits[a, _CREASE_GAIN], traits[b, _CREASE_GAIN]))
    return float(min(saliency, 1.0)) if saliency > _MIN_DETAIL_SALIENCY else 0.0


@inlined
def _cosine(normals: Floats, a: int, b: int) -> float:
    return dot(vector_at(normals, a), vector_at(normals, b))


@inlined
def _ramp(value: float, zero_at: float, one_at: float) -> float:
    t = (value - zero_at) * (1 / (one_at - zero_at))  # The constant factor spares a division.
    return min(max(t, 0.0), 1.0)


@subroutine
def _facing_normals(screen: Floats, faces: Ints, face_ids: Ints) -> Floats:
    """Find (T, 3) unit normals on the side that is seen, for only the faces that have a pixel."""
    normals = empty((len(faces), 3), np.float32)
    if not len(faces):
        return normals
    is_seen = zeros(len(faces) + 1, np.bool_)  # The extra entry, in front, takes EMPTY.
    for row in range(face_ids.shape[0]):
        for column in range(face_ids.shape[1]):
            is_seen[unsigned(face_ids[row, column] - EMPTY)] = True
    for face in range(len(faces)):
        if not is_seen[face + 1]:
            continue
        a, b, c = unsigned(faces[face, 0]), unsigned(faces[face, 1]), unsigned(faces[face, 2])
        x0, y0, z0 = screen[a, 0], screen[a, 1], screen[a, 2]
        x1, y1, z1 = screen[b, 0] - x0, screen[b, 1] - y0, screen[b, 2] - z0
        x2, y2, z2 = screen[c, 0] - x0, screen[c, 1] - y0, screen[c, 2] - z0
        x = y1 * z2 - z1 * y2
        y = z1 * x2 - x1 * z2
        z = x1 * y2 - y1 * x2
        norm = np.sqrt(x * x + y * y + z * z) + 1e-20  # A face without area gets a zero normal.
        factor = np.copysign(1 / norm, z)
        normals[face, 0] = x * factor
        normals[face, 1] = y * factor
        normals[face, 2] = z * factor
    return normals
