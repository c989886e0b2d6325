"""A software rasteriser with a depth buffer.

In *screen space*, pixel (row, column) has its centre at (x, y) = (column, row), with y up. Depth is
in pixels too, and smaller depths are nearer.

Most faces of a detailed model cover a pixel or two. So faces are set up side by side in the SIMD
lanes, and then each is filled a small tile of pixels at a time.
"""

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._jit.allocation import empty, zeros
from rigcompile._jit.kernel import inlined, kernel, unsigned
from rigcompile._jit.simd import (
    LANES,
    TILE_COLUMNS,
    TILE_ROWS,
    Lanes,
    ceil,
    floor,
    fma,
    if_less,
    lanes_below,
    load,
    load_tile,
    maximum,
    minimum,
    splat,
    splat_at,
    splat_bits,
    store,
    store_tile,
    tile_xs,
    tile_ys,
)

EMPTY = -1  # in place of a face's number, where no face covers a pixel
MARGIN = 6  # empty pixels on every side, so that looking at neighbours needs no bounds check
EDGE_TOLERANCE = 1e-4  # closes the cracks that rounding would leave along shared edges
# Pixels that a face may lie behind an earlier one, and still be seen. Without this, rounding would
# choose between faces in one plane, pixel by pixel.
DECAL_BIAS = 0.01
MIN_AREA = 1e-9  # A face that is seen edge-on has no barycentric coordinates.

# A batch of faces is a flat table with a run of _BATCH floats for each of its columns.
_BATCH = 128
_CORNER = 3 * _BATCH  # Its corners are a table of x, y and z, three times over.
_SETUP_SIZE = 13 * _BATCH  # Its set-up has the box, the box's corner, and the gradients.
_LEFT, _RIGHT, _BOTTOM, _TOP = range(0, 4 * _BATCH, _BATCH)
_X, _Y, _Z = range(4 * _BATCH, 7 * _BATCH, _BATCH)
_DU_DX, _DU_DY, _DV_DX, _DV_DY, _DZ_DU, _DZ_DV = range(7 * _BATCH, _SETUP_SIZE, _BATCH)


def rasterize(screens: Floats, faces: Ints, shown: Bools, shapes: Ints) -> tuple[Floats, Ints]:
    """Render the depth and the number of the nearest face at each pixel. No face is culled.

    Args:
        screens: (N, V, 3) float32 vertices in screen space, in each of N poses.
        faces: (T, 3) int32.
        shown: (N, T) which faces to render.
        shapes: (N, 2) the height and width of each pose's image, with both margins.

    Returns:
        Two (N, H, W) images, which are empty past a pose's own shape. W is a multiple of LANES.
    """
    height, width = shapes.max(axis=0)
    shape = (len(screens), height, width + -width % LANES)
    depth = np.empty(shape, np.float32)
    face_ids = np.empty(shape, np.int32)
    _rasterize_poses(screens, faces, shown, shapes, depth, face_ids)
    return depth, face_ids


@kernel
def _rasterize_poses(  # noqa: PLR0917
    screens: Floats, faces: Ints, shown: Bools, shapes: Ints, depths: Floats, face_ids: Ints
) -> None:
    corners = zeros(3 * _CORNER, np.float32)
    setups = empty(_SETUP_SIZE, np.float32)
    kept = empty(_BATCH, np.int64)
    for pose in range(len(screens)):
        screen, depth, ids = screens[pose], depths[pose], face_ids[pose]
        for pixel in range(0, depth.size, LANES):
            store(depth, pixel, splat(np.inf))
            store(ids, pixel, splat_bits(EMPTY))

        last_row, last_column = shapes[pose, 0] - 1 - MARGIN, shapes[pose, 1] - 1 - MARGIN
        for first in range(0, len(faces), _BATCH):
            batch = min(_BATCH, len(faces) - first)
            _gather_corners(screen, faces, first, batch, corners)
            count = 0
            for slot in range(0, batch, LANES):
                has_pixels = _set_up(corners, slot, last_row, last_column, setups)
                # Which faces have a pixel cannot be predicted, so this has no branch.
                for lane in range(min(LANES, batch - slot)):
                    kept[unsigned(count)] = slot + lane
                    count += (has_pixels >> lane) & shown[pose, unsigned(first + slot + lane)]
            for index in range(count):
                _fill_triangle(setups, kept[index], first + kept[index], depth, ids)
        _clear_margins(depth, ids, last_row, last_column)


@inlined
def _gather_corners(screen: Floats, faces: Ints, first: int, count: int, corners: Floats) -> None:  # noqa: PLR0917
    for slot in range(count):
        for corner in range(3):
            vertex = unsigned(faces[unsigned(first + slot), corner])
            for axis in range(3):
                corners[unsigned(corner * _CORNER + axis * _BATCH + slot)] = screen[vertex, axis]


@inlined
def _load_corner(corners: Floats, at: int) -> tuple[Lanes, Lanes, Lanes]:
    return load(corners, at), load(corners, at + _BATCH), load(corners, at + 2 * _BATCH)


@inlined
def _set_up(corners: Floats, slot: int, last_row: int, last_column: int, setups: Floats) -> int:  # noqa: PLR0917
    """Find the boxes of LANES faces, and how their barycentric weights and depths change in them.

    Returns:
        A mask of the faces that have an area, and a pixel's centre in their box.
    """
    x0, y0, z0 = _load_corner(corners, slot)
    x1, y1, z1 = _load_corner(corners, slot + _CORNER)
    x2, y2, z2 = _load_corner(corners, slot + 2 * _CORNER)
    left = maximum(ceil(minimum(minimum(x0, x1), x2)), splat(MARGIN))
    bottom = maximum(ceil(minimum(minimum(y0, y1), y2)), splat(MARGIN))
    right = minimum(floor(maximum(maximum(x0, x1), x2)), splat(last_column))
    top = minimum(floor(maximum(maximum(y0, y1), y2)), splat(last_row))
    is_between_pixels = lanes_below(right, left) | lanes_below(top, bottom)
    # Tiles keep to a grid of columns, so that a load never straddles two stores, which stalls it.
    left = floor(left * splat(1 / TILE_COLUMNS)) * splat(TILE_COLUMNS)
    store(setups, _LEFT + slot, left)
    store(setups, _RIGHT + slot, right)
    store(setups, _BOTTOM + slot, bottom)
    store(setups, _TOP + slot, top)

    area = (x1 - x0) * (y2 - y0) - (y1 - y0) * (x2 - x0)
    per_area = splat(1.0) / area
    store(setups, _X + slot, left - x0)
    store(setups, _Y + slot, bottom - y0)
    store(setups, _Z + slot, z0)
    store(setups, _DU_DX + slot, (y2 - y0) * per_area)
    store(setups, _DU_DY + slot, (x0 - x2) * per_area)
    store(setups, _DV_DX + slot, (y0 - y1) * per_area)
    store(setups, _DV_DY + slot, (x1 - x0) * per_area)
    store(setups, _DZ_DU + slot, z1 - z0)
    store(setups, _DZ_DV + slot, z2 - z0)
    has_area = lanes_below(splat(MIN_AREA**2), area * area)  # NaN fails too.
    return int(has_area & ~is_between_pixels)


@inlined
def _fill_triangle(setups: Floats, slot: int, face: int, depth: Floats, face_ids: Ints) -> None:  # noqa: PLR0917
    """Test the pixels of a face's box. u and v are the barycentric weights of corners b and c."""
    left = np.int32(setups[unsigned(_LEFT + slot)])
    right = np.int32(setups[unsigned(_RIGHT + slot)])
    bottom = np.int32(setups[unsigned(_BOTTOM + slot)])
    top = np.int32(setups[unsigned(_TOP + slot)])
    du_dx, du_dy = splat_at(setups, _DU_DX + slot), splat_at(setups, _DU_DY + slot)
    dv_dx, dv_dy = splat_at(setups, _DV_DX + slot), splat_at(setups, _DV_DY + slot)
    dz_du, dz_dv = splat_at(setups, _DZ_DU + slot), splat_at(setups, _DZ_DV + slot)
    corner_depth = splat_at(setups, _Z + slot)
    number = splat_bits(face)
    stride = depth.shape[1]

    # Lanes outside the triangle go infinitely far, and so fail the depth test.
    dx = tile_xs(setups[unsigned(_X + slot)])
    column = left
    while column <= right:
        dy = tile_ys(setups[unsigned(_Y + slot)])
        row = bottom
        while row <= top:
            u = fma(dy, du_dy, dx * du_dx)
            v = fma(dy, dv_dy, dx * dv_dx)
            least_weight = minimum(minimum(u, v), splat(1.0) - u - v)
            new_depth = fma(u, dz_du, fma(v, dz_dv, corner_depth))
            new_depth = if_less(splat(-EDGE_TOLERANCE), least_weight, new_depth, splat(np.inf))

            pixel = row * stride + column
            old_depth = load_tile(depth, pixel, stride)
            old_number = load_tile(face_ids, pixel, stride)
            store_tile(depth, pixel, stride, minimum(new_depth, old_depth))
            new_number = if_less(new_depth, old_depth + splat(DECAL_BIAS), number, old_number)
            store_tile(face_ids, pixel, stride, new_number)
            dy = dy + splat(TILE_ROWS)
            row += TILE_ROWS
        dx = dx + splat(TILE_COLUMNS)
        column += TILE_COLUMNS


@inlined
def _clear_margins(depth: Floats, face_ids: Ints, last_row: int, last_column: int) -> None:
    """Empty what tiles have spilled past the edges, where a window cuts through the figure."""
    stride = depth.shape[1]
    far, nothing = splat(np.inf), splat_bits(EMPTY)
    for row in range(MARGIN, last_row + 1, TILE_ROWS):
        for column in (MARGIN - TILE_COLUMNS, last_column + 1):
            store_tile(depth, row * stride + column, stride, far)
            store_tile(face_ids, row * stride + column, stride, nothing)
    for pixel in range((last_row + 1) * stride, (last_row + TILE_ROWS) * stride, LANES):
        store(depth, pixel, far)
        store(face_ids, pixel, nothing)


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
