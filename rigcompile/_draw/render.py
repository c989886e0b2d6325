"""Rendering faces with their paint: in colour, or only to cut their clear parts out of the depth.

Screen space is that of `raster`.
"""

from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._draw.paint import ALPHA, MIN_SOLID_ALPHA, Paint, channel_at, least_alphas
from rigcompile._draw.raster import DECAL_BIAS, EDGE_TOLERANCE, EMPTY, MARGIN, MIN_AREA
from rigcompile._jit.kernel import inlined, kernel
from rigcompile._rig.mesh import Mesh

_OPAQUE_ALPHA = 0.97


class Picture(NamedTuple):
    """A rendered image of H rows, from the bottom up, and W columns."""

    colours: Floats  # (H, W, 4) unlit sRGB, already multiplied by its alpha
    depth: Floats  # (H, W) of the nearest solid face, or infinity
    face_ids: Ints  # (H, W) that face, or EMPTY


class _Canvas(NamedTuple):
    """N pictures. Without colours, they get only their depth and their faces."""

    colours: Floats  # (N, H, W, 4), or empty
    depth: Floats  # (N, H, W)
    face_ids: Ints  # (N, H, W)
    shapes: Ints  # (N, 2): the height and width that each has the use of


class _Pass(NamedTuple):
    """Which pixels to paint."""

    shown: Bools  # (N, T) faces
    fronts: Ints  # (T,) from `face_fronts`
    min_alpha: float
    end_alpha: float
    max_depth: Floats  # (N, H, W)


def render(
    screen: Floats, faces: Ints, shown: Bools, paint: Paint, *, fronts: Ints, shape: Ints
) -> Picture:
    """Render the (T,) shown faces into an image of some (height, width), with its margins.

    What is opaque comes first. The rest is then blended over it in the file's order, as in MMD.
    `fronts` is from `face_fronts`.
    """
    height, width = shape
    picture = Picture(
        colours=np.zeros((height, width, 4), np.float32),
        depth=np.full((height, width), np.inf, np.float32),
        face_ids=np.full((height, width), EMPTY, np.int32),
    )
    colours, depth, face_ids = picture
    canvas = _Canvas(colours[None], depth[None], face_ids[None], np.array([shape], np.int64))
    screens = np.ascontiguousarray(screen[None], np.float32)
    faces = np.ascontiguousarray(faces, np.int32)
    opaque = _Pass(shown[None], fronts, _OPAQUE_ALPHA, np.inf, canvas.depth)
    _fill_faces(screens, faces, paint, opaque, canvas)

    is_blended = shown & (least_alphas(paint) < _OPAQUE_ALPHA)
    blended = _Pass(is_blended[None], fronts, 0.0, _OPAQUE_ALPHA, canvas.depth.copy())
    _fill_faces(screens, faces, paint, blended, canvas)
    return picture


def face_fronts(mesh: Mesh, mirrored: Bools) -> Ints:
    """Give the (T,) sign of each face's area on screen when it is seen, or 0 if it has two sides.

    `mirrored` tells for (V,) vertices whether their transforms reverse the winding.
    """
    double_sided = np.array([part.material.double_sided for part in mesh.parts])
    signs = np.where(mirrored[mesh.faces[:, 0]], -1, 1)
    return np.where(double_sided[mesh.face_parts], 0, signs).astype(np.int8)


def add_cutouts(
    screens: Floats,
    faces: Ints,
    shown: Bools,
    paint: Paint,
    *,
    shapes: Ints,
    depth: Floats,
    face_ids: Ints,
) -> None:
    """Add faces to what `rasterize` has made of N poses, where they pass an alpha test."""
    canvas = _Canvas(np.empty((0, 0, 0, 4), np.float32), depth, face_ids, shapes)
    two_sided = np.zeros(len(faces), np.int8)
    solid = _Pass(shown, two_sided, MIN_SOLID_ALPHA, np.inf, depth)
    _fill_faces(screens, faces, paint, solid, canvas)


@kernel
def _fill_faces(screens: Floats, faces: Ints, paint: Paint, wanted: _Pass, canvas: _Canvas) -> None:  # noqa: PLR0917
    for pose in range(len(screens)):
        for face in range(len(faces)):
            if wanted.shown[pose, face]:
                _fill_face(screens[pose], faces, paint, wanted, canvas, pose, face)


@inlined
def _fill_face(  # noqa: PLR0917
    screen: Floats, faces: Ints, paint: Paint, wanted: _Pass, canvas: _Canvas, pose: int, face: int
) -> None:
    height, width = canvas.shapes[pose, 0], canvas.shapes[pose, 1]
    a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
    # One corner, and the other two relative to it.
    x, y, z = np.float64(screen[a, 0]), np.float64(screen[a, 1]), np.float64(screen[a, 2])
    x1, y1, z1 = screen[b, 0] - x, screen[b, 1] - y, screen[b, 2] - z
    x2, y2, z2 = screen[c, 0] - x, screen[c, 1] - y, screen[c, 2] - z
    area = x1 * y2 - y1 * x2
    left = max(x + min(0.0, x1, x2), MARGIN)
    right = min(x + max(0.0, x1, x2), width - 1 - MARGIN)
    bottom = max(y + min(0.0, y1, y2), MARGIN)
    top = min(y + max(0.0, y1, y2), height - 1 - MARGIN)
    is_seen = abs(area) > MIN_AREA and area * wanted.fronts[face] >= 0  # NaN fails too.
    if not (is_seen and left <= right and bottom <= top):
        return

    for row in range(int(np.ceil(bottom)), int(top) + 1):
        for column in range(int(np.ceil(left)), int(right) + 1):
            u = ((column - x) * y2 - (row - y) * x2) / area
            v = ((row - y) * x1 - (column - x) * y1) / area
            depth = z + u * z1 + v * z2
            is_inside = min(u, v, 1 - u - v) >= -EDGE_TOLERANCE
            if not (is_inside and depth <= wanted.max_depth[pose, row, column] + DECAL_BIAS):
                continue
            alpha = channel_at(paint, face, u, v, ALPHA)
            if not wanted.min_alpha <= alpha < wanted.end_alpha:
                continue
            if alpha >= MIN_SOLID_ALPHA and depth <= canvas.depth[pose, row, column] + DECAL_BIAS:
                canvas.depth[pose, row, column] = depth
                canvas.face_ids[pose, row, column] = face
            if len(canvas.colours):
                _blend(canvas.colours[pose, row, column], paint, face, u, v, alpha)


@inlined
def _blend(pixel: Floats, paint: Paint, face: int, u: float, v: float, alpha: float) -> None:  # noqa: PLR0917
    for channel in range(ALPHA):
        pixel[channel] += alpha * (channel_at(paint, face, u, v, channel) - pixel[channel])
    pixel[ALPHA] += alpha * (1 - pixel[ALPHA])
