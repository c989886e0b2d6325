"""The skinning kernel, with frames in the SIMD lanes.

Frames are cut into blocks of LANES, and a block's matrices are laid out [joint, entry, frame], so
there are no gathers. Vertices are summed in a scratch tile, one joint at a time: the joint's
matrix stays in registers, and an influence costs twelve multiply-adds and few loads. The tile is
then transposed into the (F, V, 3) output while it is still in the first-level cache.

So each `Lanes` below is one number, such as a vertex's x, in all the frames of a block.
`layout.py` explains tiles, slots and runs.
"""

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._deform.dual_quaternions import DUAL_ENTRIES, DUAL_PART, MATRIX_ENTRIES, REAL_PART
from rigcompile._deform.layout import SLOT_SIZE, TILE_VERTICES, ZERO_SLOT, SparseRows, TiledMesh
from rigcompile._jit.allocation import zeros
from rigcompile._jit.kernel import inlined, kernel, subroutine, unsigned
from rigcompile._jit.simd import (
    LANES,
    Lanes,
    copysign,
    fma,
    load,
    prefetch,
    splat,
    store,
    transpose,
)

_CACHE_LINE_BYTES = 64
_FLOAT_BYTES = 4

_Vector3 = tuple[Lanes, Lanes, Lanes]
_Vector4 = tuple[Lanes, Lanes, Lanes, Lanes]


@kernel
def skin(  # noqa: PLR0917
    mesh: TiledMesh,
    dual_influences: SparseRows | None,
    palettes: Floats,
    morph_weights: Floats,
    out: Floats,
) -> None:
    """Morph and skin F frames. All three arrays are contiguous float32.

    Args:
        mesh: The V vertices.
        dual_influences: Each vertex's influences, to blend dual quaternions, or None to blend
            matrices. Numba compiles each case apart, so the choice costs nothing.
        palettes: (F, J * MATRIX_ENTRIES), or (F, J * DUAL_ENTRIES) for dual quaternions.
        morph_weights: (F, M).
        out: (F, V * 3), for the positions.
    """
    tile_starts, run_joints, runs, morphs = mesh
    joint_entries = MATRIX_ENTRIES if dual_influences is None else DUAL_ENTRIES
    vertex_count = out.shape[1] // 3
    block_frames = min(LANES, len(out))

    palette = _aligned_zeros(palettes.shape[1] * LANES)
    weights = _aligned_zeros(morph_weights.shape[1] * LANES)
    tile = _aligned_zeros(ZERO_SLOT + SLOT_SIZE)
    morph_offsets = _aligned_zeros(TILE_VERTICES * SLOT_SIZE)

    for block_start in range(0, len(out), LANES):
        # The last block overlaps the one before, to be whole.
        first_frame = min(block_start, len(out) - block_frames)
        _read_block(palettes, first_frame, block_frames, palette)
        _read_block(morph_weights, first_frame, block_frames, weights)

        for tile_index in range(len(tile_starts) - 1):
            morphed = _sum_morphs(weights, morphs, tile_index, morph_offsets)
            first_vertex = tile_index * TILE_VERTICES
            tile_vertices = min(TILE_VERTICES, vertex_count - first_vertex)

            first_run = tile_starts[unsigned(tile_index)]
            end_run = tile_starts[unsigned(tile_index + 1)]
            for run in range(first_run, end_run):
                matrix_at = run_joints[run] * joint_entries * LANES
                _add_run(palette, matrix_at, runs, run, morphed, morph_offsets, tile)

            # With dual quaternions, the matrices above held only each joint's stretch.
            if dual_influences is not None:
                for vertex in range(tile_vertices):
                    slot = vertex * SLOT_SIZE
                    _blend_duals(palette, dual_influences, first_vertex + vertex, tile, slot)

            _write_tile(tile, 3 * tile_vertices, out, first_frame, block_frames, 3 * first_vertex)


@subroutine
def _aligned_zeros(count: int) -> Floats:
    """Allocate floats that start on a cache line. Straddling lines costs a third of the speed."""
    padded = zeros(count + _CACHE_LINE_BYTES // _FLOAT_BYTES, np.float32)
    bytes_to_line = -np.int64(padded.ctypes.data) % _CACHE_LINE_BYTES
    start = bytes_to_line // _FLOAT_BYTES
    return padded[start : start + count]


@inlined
def _load3(array: Floats, at: int) -> _Vector3:
    """Load a point, or three entries of a matrix."""
    x = load(array, at)
    y = load(array, at + LANES)
    z = load(array, at + 2 * LANES)
    return x, y, z


@inlined
def _load4(array: Floats, at: int) -> _Vector4:
    """Load a quaternion."""
    x = load(array, at)
    y = load(array, at + LANES)
    z = load(array, at + 2 * LANES)
    w = load(array, at + 3 * LANES)
    return x, y, z, w


@inlined
def _add_dot(row: _Vector3, point: _Vector3, total: Lanes) -> Lanes:
    """Add the dot product of a matrix's row and a point to a total."""
    total = fma(row[2], point[2], total)
    total = fma(row[1], point[1], total)
    return fma(row[0], point[0], total)


@inlined
def _sum_morphs(weights: Floats, morphs: SparseRows, tile_index: int, totals: Floats) -> bool:
    """Sum how far the morph targets move each vertex of a tile.

    Returns:
        Whether the tile has any. If it has none, `totals` is left as it was.
    """
    starts, indices, offsets = morphs
    first = starts[unsigned(tile_index)]
    end = starts[unsigned(tile_index + 1)]
    if first == end:
        return False

    for at in range(0, TILE_VERTICES * SLOT_SIZE, LANES):
        store(totals, at, splat(0.0))
    for entry in range(first, end):
        morph = indices[unsigned(2 * entry)]
        slot = indices[unsigned(2 * entry + 1)]
        weight = load(weights, morph * LANES)
        for axis in range(3):
            at = slot + axis * LANES
            offset = splat(offsets[unsigned(3 * entry + axis)])
            store(totals, at, fma(weight, offset, load(totals, at)))
    return True


@inlined
def _add_run(  # noqa: PLR0917
    palette: Floats,
    matrix_at: int,
    runs: SparseRows,
    run: int,
    morphed: bool,
    morph_offsets: Floats,
    tile: Floats,
) -> None:
    """Add one joint's term of linear blend skinning to the vertices of a tile that it moves."""
    starts, slots, weighted_points = runs
    # The translation is read afresh for each vertex. With it, AVX2 would run out of registers.
    row_x = _load3(palette, matrix_at)
    row_y = _load3(palette, matrix_at + 4 * LANES)
    row_z = _load3(palette, matrix_at + 8 * LANES)

    for entry in range(starts[unsigned(run)], starts[unsigned(run + 1)]):
        read_slot = slots[unsigned(2 * entry)]
        slot = slots[unsigned(2 * entry + 1)]
        x = splat(weighted_points[unsigned(4 * entry)])
        y = splat(weighted_points[unsigned(4 * entry + 1)])
        z = splat(weighted_points[unsigned(4 * entry + 2)])
        weight = splat(weighted_points[unsigned(4 * entry + 3)])
        if morphed:
            dx, dy, dz = _load3(morph_offsets, slot)
            x = fma(weight, dx, x)
            y = fma(weight, dy, y)
            z = fma(weight, dz, z)

        point = (x, y, z)
        sum_x, sum_y, sum_z = _load3(tile, read_slot)
        sum_x = fma(load(palette, matrix_at + 3 * LANES), weight, sum_x)
        sum_y = fma(load(palette, matrix_at + 7 * LANES), weight, sum_y)
        sum_z = fma(load(palette, matrix_at + 11 * LANES), weight, sum_z)
        store(tile, slot, _add_dot(row_x, point, sum_x))
        store(tile, slot + LANES, _add_dot(row_y, point, sum_y))
        store(tile, slot + 2 * LANES, _add_dot(row_z, point, sum_z))


@inlined
def _blend_duals(  # noqa: PLR0917
    palette: Floats, influences: SparseRows, vertex: int, tile: Floats, slot: int
) -> None:
    """Move one vertex of a tile by the blend of its joints' dual quaternions.

    Kavan et al., "Geometric Skinning with Approximate Dual Quaternion Blending" (2008).
    """
    starts, joints, weights = influences
    first = starts[unsigned(vertex)]
    end = starts[unsigned(vertex + 1)]
    x, y, z = _load3(tile, slot)
    pivot_at = (joints[first] * DUAL_ENTRIES + REAL_PART) * LANES

    # The weighted sum has a real part r and a dual part d.
    rx = ry = rz = rw = dx = dy = dz = dw = splat(0.0)
    for entry in range(first, end):
        joint_start = joints[entry] * DUAL_ENTRIES
        real_at = (joint_start + REAL_PART) * LANES
        dual_at = (joint_start + DUAL_PART) * LANES

        # q and -q are one rotation. Take the one in the hemisphere of the first influence's.
        cosine = splat(0.0)
        for offset in range(0, 4 * LANES, LANES):
            cosine = fma(load(palette, real_at + offset), load(palette, pivot_at + offset), cosine)
        weight = copysign(splat(weights[entry]), cosine)

        real = _load4(palette, real_at)
        rx = fma(weight, real[0], rx)
        ry = fma(weight, real[1], ry)
        rz = fma(weight, real[2], rz)
        rw = fma(weight, real[3], rw)
        dual = _load4(palette, dual_at)
        dx = fma(weight, dual[0], dx)
        dy = fma(weight, dual[1], dy)
        dz = fma(weight, dual[2], dz)
        dw = fma(weight, dual[3], dw)

    # The point p moves by 2 (cross(r, u) + rw d - dw r), where u = cross(r, p) + rw p + d.
    # Dividing that by the squared norm of r spares the square root that normalising would take.
    scale = splat(2.0) / (rx * rx + ry * ry + rz * rz + rw * rw)
    ux = ry * z - rz * y + rw * x + dx
    uy = rz * x - rx * z + rw * y + dy
    uz = rx * y - ry * x + rw * z + dz
    store(tile, slot, fma(scale, ry * uz - rz * uy + rw * dx - dw * rx, x))
    store(tile, slot + LANES, fma(scale, rz * ux - rx * uz + rw * dy - dw * ry, y))
    store(tile, slot + 2 * LANES, fma(scale, rx * uy - ry * ux + rw * dz - dw * rz, z))


@inlined
def _read_block(source: Floats, first_frame: int, frames: int, target: Floats) -> None:
    """Transpose up to LANES frames of an (F, N) array into [N, LANES]."""
    width = source.shape[1]
    # Whole squares are transposed with vectors, and what is left one float at a time.
    squares_end = width & -LANES if frames == LANES else 0
    for column in range(0, squares_end, LANES):
        transpose(source, first_frame * width + column, width, target, column * LANES, LANES)
    for column in range(squares_end, width):
        for frame in range(frames):
            value = source[unsigned(first_frame + frame), unsigned(column)]
            target[unsigned(column * LANES + frame)] = value


@inlined
def _write_tile(  # noqa: PLR0917
    tile: Floats, columns: int, out: Floats, first_frame: int, frames: int, first_column: int
) -> None:
    """Transpose a tile of [columns, LANES] into up to LANES frames of the (F, N) output."""
    width = out.shape[1]
    # Whole squares are transposed with vectors, and what is left one float at a time.
    squares_end = columns & -LANES if frames == LANES else 0
    for column in range(0, squares_end, LANES):
        at = first_frame * width + first_column + column
        # Ask for the next tile's output now, so that memory and arithmetic overlap.
        for frame in range(LANES):
            prefetch(out, at + frame * width + 3 * TILE_VERTICES)
        transpose(tile, column * LANES, LANES, out, at, width)
    if squares_end < columns:
        for frame in range(frames):
            for column in range(squares_end, columns):
                value = tile[unsigned(column * LANES + frame)]
                out[unsigned(first_frame + frame), unsigned(first_column + column)] = value
