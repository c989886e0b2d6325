"""A depth buffer. Pixel (row, column) has its centre at (x, y) = (column, row); smaller depths are nearer."""

from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._jit.kernel import inlined, kernel, unsigned
from rigcompile._jit.simd import LANES, count_from, fma, if_less, load, splat, store
from rigcompile._stage.camera import PHONE

EMPTY = -1
MARGIN = 6  # empty pixels on every side, so that nothing that looks at its neighbours needs a bounds check
_SLACK = 1e-4  # closes the cracks that rounding would leave along shared edges
_RESOLUTION = 400  # pixels across a figure, to within a third of an octave
_EYE_HEIGHT, _EYE_DISTANCE = PHONE.eye[1:].tolist()


class Frame(NamedTuple):
    """Where an image lies on its plane."""

    left: float  # stage units
    bottom: float
    scale: float  # pixels a stage unit
    size: float  # the figure's, in pixels


@kernel
def rasterize(
    screen: Floats, faces: Ints, shown: Bools, height: int, width: int
) -> tuple[Floats, Ints]:
    """The depth and the face at each pixel, from (V, 3) x, y and depth. Both sides of a face count."""
    depth, ids = (
        np.full((height, width), np.inf, np.float32),
        np.full((height, width), EMPTY, np.float32),
    )
    for face in range(len(faces)):
        if shown[face]:
            _fill(screen, faces[face, 0], faces[face, 1], faces[face, 2], face, depth, ids)
    return depth, ids.astype(np.int32)  # float32 holds every face's number exactly.


@inlined
def _fill(screen: Floats, a: int, b: int, c: int, face: int, depth: Floats, ids: Floats) -> None:
    x, y, z = screen[unsigned(a), 0], screen[unsigned(a), 1], screen[unsigned(a), 2]
    x1, y1, z1 = screen[unsigned(b), 0] - x, screen[unsigned(b), 1] - y, screen[unsigned(b), 2] - z
    x2, y2, z2 = screen[unsigned(c), 0] - x, screen[unsigned(c), 1] - y, screen[unsigned(c), 2] - z
    area = x1 * y2 - y1 * x2
    if not abs(area) > 1e-9:
        return
    left, right = (
        max(x + min(0.0, x1, x2), MARGIN),
        min(x + max(0.0, x1, x2), depth.shape[1] - 1 - MARGIN),
    )
    low, high = (
        max(y + min(0.0, y1, y2), MARGIN),
        min(y + max(0.0, y1, y2), depth.shape[0] - 1 - MARGIN),
    )
    if not (left <= right and low <= high):
        return
    ux, uy, vx, vy = y2 / area, -x2 / area, -y1 / area, x1 / area
    # Most faces are narrower than a vector, so a row of one is a single step without a branch. Lanes that run
    # past the row's end write back what they read, and the top margin keeps them inside the image.
    far, outside = splat(np.inf), splat(-_SLACK)
    for row in range(int(np.ceil(low)), int(high) + 1):
        for column in range(int(np.ceil(left)), int(right) + 1, LANES):
            across, at = count_from(column - x), row * depth.shape[1] + column
            u, v = (
                fma(across, splat(ux), splat((row - y) * uy)),
                fma(across, splat(vx), splat((row - y) * vy)),
            )
            here = if_less(
                splat(right - x + _SLACK),
                across,
                far,
                fma(u, splat(z1), fma(v, splat(z2), splat(z))),
            )
            here = if_less(
                u,
                outside,
                far,
                if_less(v, outside, far, if_less(splat(1.0) - u - v, outside, far, here)),
            )
            before = load(depth, at)
            store(depth, at, if_less(here, before, here, before))
            store(ids, at, if_less(here, before, splat(face), load(ids, at)))


@inlined
def barycentric(screen: Floats, a: int, b: int, c: int, x: float, y: float) -> tuple[float, float]:
    """The weights of corners b and c at a point of the screen, kept within their triangle."""
    x, y = x - screen[a, 0], y - screen[a, 1]
    x1, y1 = screen[b, 0] - screen[a, 0], screen[b, 1] - screen[a, 1]
    x2, y2 = screen[c, 0] - screen[a, 0], screen[c, 1] - screen[a, 1]
    area = x1 * y2 - y1 * x2
    u = min(max((x * y2 - y * x2) / area, 0.0), 1.0)
    return u, min(max((y * x1 - x * y1) / area, 0.0), 1 - u)


@kernel
def frame_figure(
    vertices: Floats, faces: Ints, shown: Bools, plane: float
) -> tuple[Floats, Frame, int, int]:
    """Project (V, 3) stage vertices through the phone's camera on to the plane at a depth, in pixels.

    Returns the (V, 3) screen vertices, their frame, and the image's height and width. The scale moves in steps and
    the origin in whole pixels, so a part that stands still keeps its pixels while the rest moves.
    """
    screen, reach = np.empty((len(vertices), 3)), _EYE_DISTANCE + plane
    left = bottom = np.inf
    right = top = -np.inf
    for index in range(len(vertices)):
        factor = reach / max(_EYE_DISTANCE - vertices[index, 2], 0.5)
        x, y = (
            vertices[index, 0] * factor,
            _EYE_HEIGHT + (vertices[index, 1] - _EYE_HEIGHT) * factor,
        )
        # This depth is linear across the screen, and near the plane it is in stage units.
        screen[index, 0], screen[index, 1], screen[index, 2] = x, y, reach * (1 - factor)
    for face in range(len(faces)):
        for corner in range(3 if shown[face] else 0):
            x, y = (
                screen[unsigned(faces[face, corner]), 0],
                screen[unsigned(faces[face, corner]), 1],
            )
            left, right, bottom, top = min(left, x), max(right, x), min(bottom, y), max(top, y)
    size = max(right - left, top - bottom)
    if not 1e-4 < size < 1e6:  # Nothing is shown, or it is scaled away to a point.
        return screen, Frame(0.0, 0.0, 1.0, 1.0), 2 * MARGIN, 2 * MARGIN
    scale = 2 ** (np.rint(3 * np.log2(_RESOLUTION / size)) / 3)
    left, bottom = np.floor(left * scale) - MARGIN, np.floor(bottom * scale) - MARGIN
    for index in range(len(vertices)):
        screen[index, 0] = screen[index, 0] * scale - left
        screen[index, 1] = screen[index, 1] * scale - bottom
        screen[index, 2] *= scale
    frame = Frame(left / scale, bottom / scale, scale, size * scale)
    return (
        screen,
        frame,
        int(top * scale - bottom) + MARGIN + 2,
        int(right * scale - left) + MARGIN + 2,
    )


def lift(points: Floats, planes: Floats) -> Floats:
    """Undo the projection: (..., 3) points on their planes, with depths in stage units, to stage space."""
    reach = _EYE_DISTANCE + planes
    on_plane = np.concatenate(
        [points[..., :2], np.broadcast_to(-planes, points.shape[:-1])[..., None]], -1
    )
    return PHONE.flatten(on_plane, reach / (1 - points[..., 2] / reach) - _EYE_DISTANCE)
