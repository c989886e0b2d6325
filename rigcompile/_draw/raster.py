"""A software rasteriser with a depth buffer.

In *screen space*, pixel (row, column) has its centre at (x, y) = (column, row), with y up. Depth is
in pixels too, and smaller depths are nearer.
"""

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._jit.kernel import inlined, kernel, subroutine, unsigned
from rigcompile._jit.simd import LANES, count_from, fma, if_less, load, minimum, splat, store_whole

EMPTY = -1  # in place of a face's number, where no face covers a pixel
MARGIN = 6  # empty pixels on every side, so that looking at neighbours needs no bounds check
EDGE_TOLERANCE = 1e-4  # closes the cracks that rounding would leave along shared edges
MIN_AREA = 1e-9  # A face that is seen edge-on has no barycentric coordinates.

_BOX_COLUMNS = 5
_FACE, _LEFT, _RIGHT, _BOTTOM, _TOP = range(_BOX_COLUMNS)
_PLANE_COLUMNS = 9
_X, _Y, _Z, _DU_DX, _DU_DY, _DV_DX, _DV_DY, _DZ_DU, _DZ_DV = range(_PLANE_COLUMNS)
_FACES_A_BATCH = 256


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
    # Rows are padded to whole vectors. A vector is then either the very one that was last written
    # or apart from it, and the processor never stalls on a store that it must partly read back.
    stride = (width + LANES - 1) & -LANES
    depths = np.full((height, stride), np.inf, np.float32)
    # The SIMD vectors are float32, which holds every face's number exactly.
    numbers = np.full((height, stride), EMPTY, np.float32)
    boxes = np.empty((len(faces) + 1, _BOX_COLUMNS), np.int32)
    count = _find_boxes(screen, faces, shown, height, width, boxes)
    planes = np.empty((_FACES_A_BATCH, _PLANE_COLUMNS), np.float32)
    for first in range(0, count, _FACES_A_BATCH):
        # Setting up has a long chain of steps and no branch, so many faces are in it at once.
        batch = min(_FACES_A_BATCH, count - first)
        for row in range(batch):
            _set_up(screen, faces, boxes, first + row, planes, row)
        _fill_triangles(boxes[first : first + batch], planes, depths, numbers)

    depth = np.empty((height, width), np.float32)
    face_ids = np.empty((height, width), np.int32)
    for row in range(height):
        for column in range(width):
            depth[row, column] = depths[row, column]
            face_ids[row, column] = numbers[row, column]
    return depth, face_ids


@subroutine
def _find_boxes(  # noqa: PLR0917
    screen: Floats, faces: Ints, shown: Bools, height: int, width: int, boxes: Ints
) -> int:
    """List the faces whose bounding box holds a pixel's centre, with those boxes, and count them.

    Many faces of a detailed model are smaller than a pixel, and which of them have one cannot be
    predicted. So this has no branch: it writes every face, and steps past those that are kept.
    """
    # For each vertex, the first pixel at or after it and the last at or before it, in x and in y.
    pixels = np.empty((len(screen), 4), np.int32)
    for vertex in range(len(screen)):
        for axis, size in enumerate((width, height)):
            value = screen[vertex, axis]
            value = value if value > 0 else 0.0  # NaN too
            value = value if value < size else size
            pixels[vertex, 2 * axis] = max(np.ceil(value), MARGIN)
            pixels[vertex, 2 * axis + 1] = min(np.floor(value), size - 1 - MARGIN)

    count = 0
    for face in range(len(faces)):
        a, b, c = unsigned(faces[face, 0]), unsigned(faces[face, 1]), unsigned(faces[face, 2])
        left = min(pixels[a, 0], pixels[b, 0], pixels[c, 0])
        right = max(pixels[a, 1], pixels[b, 1], pixels[c, 1])
        bottom = min(pixels[a, 2], pixels[b, 2], pixels[c, 2])
        top = max(pixels[a, 3], pixels[b, 3], pixels[c, 3])
        box = unsigned(count)
        boxes[box, _FACE] = face
        boxes[box, _LEFT], boxes[box, _RIGHT] = left, right
        boxes[box, _BOTTOM], boxes[box, _TOP] = bottom, top
        count += shown[face] & (left <= right) & (bottom <= top)
    return count


@inlined
def _set_up(  # noqa: PLR0917
    screen: Floats, faces: Ints, boxes: Ints, index: int, planes: Floats, row: int
) -> None:
    """Work out how a face's barycentric weights and its depth change from its box's corner on."""
    face = unsigned(boxes[index, _FACE])
    a, b, c = unsigned(faces[face, 0]), unsigned(faces[face, 1]), unsigned(faces[face, 2])
    # One corner, and the other two relative to it.
    x, y, z = screen[a, 0], screen[a, 1], screen[a, 2]
    x1, y1, z1 = screen[b, 0] - x, screen[b, 1] - y, screen[b, 2] - z
    x2, y2, z2 = screen[c, 0] - x, screen[c, 1] - y, screen[c, 2] - z
    area = x1 * y2 - y1 * x2
    per_area = 1 / area
    planes[row, _X] = boxes[index, _LEFT] - x
    planes[row, _Y] = boxes[index, _BOTTOM] - y
    planes[row, _Z] = z if abs(area) > MIN_AREA else np.inf  # NaN fails too.
    planes[row, _DU_DX], planes[row, _DU_DY] = y2 * per_area, -x2 * per_area
    planes[row, _DV_DX], planes[row, _DV_DY] = -y1 * per_area, x1 * per_area
    planes[row, _DZ_DU], planes[row, _DZ_DV] = z1, z2


@inlined
def _fill_triangles(boxes: Ints, planes: Floats, depth: Floats, face_ids: Floats) -> None:
    for row in range(len(boxes)):
        _fill_triangle(boxes[row], planes[row], depth, face_ids)


@inlined
def _fill_triangle(box: Ints, plane: Floats, depth: Floats, face_ids: Floats) -> None:
    """Test the pixels of a face's box. u and v are the barycentric weights of corners b and c."""
    left, right, bottom, top = box[_LEFT], box[_RIGHT], box[_BOTTOM], box[_TOP]
    du_dx, du_dy = splat(plane[_DU_DX]), splat(plane[_DU_DY])
    dv_dx, dv_dy = splat(plane[_DV_DX]), splat(plane[_DV_DY])
    dz_du, dz_dv = splat(plane[_DZ_DU]), splat(plane[_DZ_DV])
    face = splat(box[_FACE])
    far = splat(np.inf)
    min_weight = splat(-EDGE_TOLERANCE)

    # Most faces are narrower than a SIMD vector, so a row of one is a single step without a branch.
    # Lanes outside the box or the triangle go infinitely far, and so fail the depth test.
    for column in range(left & -LANES, right + 1, LANES):
        columns = count_from(column - left)
        dx = columns + splat(plane[_X])
        corner_depth = if_less(columns, splat(0), far, splat(plane[_Z]))
        corner_depth = if_less(splat(right - left), columns, far, corner_depth)
        for row in range(bottom, top + 1):
            dy = splat(plane[_Y] + np.float32(row - bottom))
            u = fma(dx, du_dx, dy * du_dy)
            v = fma(dx, dv_dx, dy * dv_dy)
            new_depth = fma(u, dz_du, fma(v, dz_dv, corner_depth))
            least_weight = minimum(minimum(u, v), splat(1.0) - u - v)
            new_depth = if_less(least_weight, min_weight, far, new_depth)

            pixel = row * depth.shape[1] + column
            old_depth = load(depth, pixel)
            store_whole(depth, pixel, minimum(new_depth, old_depth))
            store_whole(face_ids, pixel, if_less(new_depth, old_depth, face, load(face_ids, pixel)))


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
