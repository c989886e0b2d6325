"""A software rasteriser with a depth buffer.

In *screen space*, pixel (row, column) has its centre at (x, y) = (column, row), with y up. Depth is
in pixels too, and smaller depths are nearer.
"""

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._jit.kernel import inlined, kernel, unsigned
from rigcompile._jit.simd import LANES, count_from, fma, if_less, load, splat, store

EMPTY = -1  # in place of a face's number, where no face covers a pixel
MARGIN = 6  # empty pixels on every side, so that looking at neighbours needs no bounds check
EDGE_TOLERANCE = 1e-4  # closes the cracks that rounding would leave along shared edges
MIN_AREA = 1e-9  # A face that is seen edge-on has no barycentric coordinates.


@kernel
def rasterize(  # noqa: PLR0917
    screen: Floats, faces: Ints, shown: Bools, height: int, width: int
) -> tuple[Floats, Ints]:
    """Render the depth and the number of the nearest face at each pixel. No face is culled.

    Args:
        screen: (V, 3) vertices in screen space.
        faces: (T, 3) int32.
        shown: (T,) which faces to render.
        height: The images' rows, with both margins.
        width: Their columns, likewise.
    """
    depth = np.full((height, width), np.inf, np.float32)
    # The SIMD vectors are float32, which holds every face's number exactly.
    face_ids = np.full((height, width), EMPTY, np.float32)
    for face in range(len(faces)):
        if shown[face]:
            _fill_triangle(screen, faces, face, depth, face_ids)
    return depth, face_ids.astype(np.int32)


@inlined
def _fill_triangle(  # noqa: PLR0917
    screen: Floats, faces: Ints, face: int, depth: Floats, face_ids: Floats
) -> None:
    a, b, c = unsigned(faces[face, 0]), unsigned(faces[face, 1]), unsigned(faces[face, 2])
    # One corner, and the other two relative to it.
    x, y, z = screen[a, 0], screen[a, 1], screen[a, 2]
    x1, y1, z1 = screen[b, 0] - x, screen[b, 1] - y, screen[b, 2] - z
    x2, y2, z2 = screen[c, 0] - x, screen[c, 1] - y, screen[c, 2] - z
    area = x1 * y2 - y1 * x2
    if not abs(area) > MIN_AREA:  # Written so that NaN returns too.
        return

    height, width = depth.shape
    left = max(x + min(0.0, x1, x2), MARGIN)
    right = min(x + max(0.0, x1, x2), width - 1 - MARGIN)
    bottom = max(y + min(0.0, y1, y2), MARGIN)
    top = min(y + max(0.0, y1, y2), height - 1 - MARGIN)
    if not (left <= right and bottom <= top):
        return

    # The gradients of u and v, the barycentric weights of corners b and c.
    du_dx, du_dy = y2 / area, -x2 / area
    dv_dx, dv_dy = -y1 / area, x1 / area
    far = splat(np.inf)
    min_weight = splat(-EDGE_TOLERANCE)
    # Most faces are narrower than a SIMD vector, so a row of one is a single step without a branch.
    # Lanes that run past the row's end write back what they read, and the top margin keeps them
    # inside the image.
    for row in range(int(np.ceil(bottom)), int(top) + 1):
        for column in range(int(np.ceil(left)), int(right) + 1, LANES):
            dx = count_from(column - x)
            dy = row - y
            u = fma(dx, splat(du_dx), splat(dy * du_dy))
            v = fma(dx, splat(dv_dx), splat(dy * dv_dy))
            new_depth = fma(u, splat(z1), fma(v, splat(z2), splat(z)))

            # Lanes outside the triangle go infinitely far, and so fail the depth test.
            new_depth = if_less(splat(right - x + EDGE_TOLERANCE), dx, far, new_depth)
            new_depth = if_less(splat(1.0) - u - v, min_weight, far, new_depth)
            new_depth = if_less(v, min_weight, far, new_depth)
            new_depth = if_less(u, min_weight, far, new_depth)

            pixel = row * width + column
            old_depth = load(depth, pixel)
            store(depth, pixel, if_less(new_depth, old_depth, new_depth, old_depth))
            old_ids = load(face_ids, pixel)
            store(face_ids, pixel, if_less(new_depth, old_depth, splat(face), old_ids))


@inlined
def barycentric(  # noqa: PLR0917
    screen: Floats, a: int, b: int, c: int, x: float, y: float
) -> tuple[float, float]:
    """Find the weights of corners b and c at a point of the screen, clamped to their triangle."""
    dx, dy = x - screen[a, 0], y - screen[a, 1]
    x1, y1 = screen[b, 0] - screen[a, 0], screen[b, 1] - screen[a, 1]
    x2, y2 = screen[c, 0] - screen[a, 0], screen[c, 1] - screen[a, 1]
    area = x1 * y2 - y1 * x2
    if not abs(area) > MIN_AREA:
        return 0.0, 0.0
    u = (dx * y2 - dy * x2) / area
    v = (dy * x1 - dx * y1) / area
    u = min(max(u, 0.0), 1.0)
    v = min(max(v, 0.0), 1 - u)
    return u, v
