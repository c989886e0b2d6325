"""The skinning kernel, with frames in the SIMD lanes.

Frames are cut into blocks of LANES, and a block's matrices are laid out [joint, entry, frame], so there are no
gathers. Vertices are summed in a scratch tile, one joint at a time: the joint's matrix stays in registers, and an
influence costs twelve multiply-adds and few loads. The tile is then transposed into the (F, V, 3) output while it
is still in the first-level cache.
"""

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._deform.dual_quaternions import DUAL_ENTRIES
from rigcompile._deform.layout import SLOT, TILE, ZEROS, Layout, Rows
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

_Row = tuple[Lanes, Lanes, Lanes, Lanes]


@subroutine
def _aligned(count: int) -> Floats:
    """Scratch space that starts on a cache line. Straddling lines costs a third of the speed."""
    space = np.zeros(count + LANES, np.float32)
    skip = (-np.int64(space.ctypes.data) % 64) // 4
    return space[skip : skip + count]


@inlined
def _get(tile: Floats, slot: int) -> tuple[Lanes, Lanes, Lanes]:
    return load(tile, slot), load(tile, slot + LANES), load(tile, slot + 2 * LANES)


@inlined
def _row(palette: Floats, at: int) -> _Row:
    return (
        load(palette, at),
        load(palette, at + LANES),
        load(palette, at + 2 * LANES),
        load(palette, at + 3 * LANES),
    )


@inlined
def _add_product(row: _Row, x: Lanes, y: Lanes, z: Lanes, weight: Lanes, total: Lanes) -> Lanes:
    return fma(row[0], x, fma(row[1], y, fma(row[2], z, fma(row[3], weight, total))))


@inlined
def _morph(weights: Floats, morphs: Rows, row: int, shifts: Floats) -> bool:
    """Sum how far the morphs move each vertex of a tile. Returns whether it has any."""
    starts, indices, offsets = morphs
    first, last = starts[unsigned(row)], starts[unsigned(row + 1)]
    if first == last:
        return False
    for at in range(0, TILE * SLOT, LANES):
        store(shifts, at, splat(0.0))
    for entry in range(first, last):
        weight, slot = (
            load(weights, indices[unsigned(2 * entry)] * LANES),
            indices[unsigned(2 * entry + 1)],
        )
        for axis in range(3):
            at = slot + axis * LANES
            store(
                shifts,
                at,
                fma(weight, splat(offsets[unsigned(3 * entry + axis)]), load(shifts, at)),
            )
    return True


@inlined
def _add_run(
    palette: Floats, at: int, runs: Rows, run: int, morphed: bool, shifts: Floats, tile: Floats
) -> None:
    """Add what one joint, whose matrix is at `at`, does to the vertices of a tile."""
    starts, slots, points = runs
    top, middle, bottom = (
        _row(palette, at),
        _row(palette, at + 4 * LANES),
        _row(palette, at + 8 * LANES),
    )
    for entry in range(starts[unsigned(run)], starts[unsigned(run + 1)]):
        source, slot = slots[unsigned(2 * entry)], slots[unsigned(2 * entry + 1)]
        x, y = splat(points[unsigned(4 * entry)]), splat(points[unsigned(4 * entry + 1)])
        z, weight = splat(points[unsigned(4 * entry + 2)]), splat(points[unsigned(4 * entry + 3)])
        if morphed:
            dx, dy, dz = _get(shifts, slot)
            x, y, z = fma(weight, dx, x), fma(weight, dy, y), fma(weight, dz, z)
        sum_x, sum_y, sum_z = _get(tile, source)
        store(tile, slot, _add_product(top, x, y, z, weight, sum_x))
        store(tile, slot + LANES, _add_product(middle, x, y, z, weight, sum_y))
        store(tile, slot + 2 * LANES, _add_product(bottom, x, y, z, weight, sum_z))


@inlined
def _turn(palette: Floats, influences: Rows, vertex: int, tile: Floats, slot: int) -> None:
    """Kavan et al., "Geometric Skinning with Approximate Dual Quaternion Blending" (2008)."""
    starts, joints, weights = influences
    first, last = starts[unsigned(vertex)], starts[unsigned(vertex + 1)]
    x, y, z = _get(tile, slot)
    lead = (joints[first] * DUAL_ENTRIES + 12) * LANES
    rx = ry = rz = rw = dx = dy = dz = dw = splat(0.0)
    for entry in range(first, last):
        at, agreement = (joints[entry] * DUAL_ENTRIES + 12) * LANES, splat(0.0)
        for offset in range(0, 4 * LANES, LANES):
            agreement = fma(load(palette, at + offset), load(palette, lead + offset), agreement)
        weight = copysign(splat(weights[entry]), agreement)
        rx, ry = fma(weight, load(palette, at), rx), fma(weight, load(palette, at + LANES), ry)
        rz, rw = (
            fma(weight, load(palette, at + 2 * LANES), rz),
            fma(weight, load(palette, at + 3 * LANES), rw),
        )
        dx, dy = (
            fma(weight, load(palette, at + 4 * LANES), dx),
            fma(weight, load(palette, at + 5 * LANES), dy),
        )
        dz, dw = (
            fma(weight, load(palette, at + 6 * LANES), dz),
            fma(weight, load(palette, at + 7 * LANES), dw),
        )
    # Dividing once by the squared norm spares the square root.
    twice = splat(2.0) / (rx * rx + ry * ry + rz * rz + rw * rw)
    ux, uy, uz = (
        ry * z - rz * y + rw * x + dx,
        rz * x - rx * z + rw * y + dy,
        rx * y - ry * x + rw * z + dz,
    )
    store(tile, slot, fma(twice, ry * uz - rz * uy + rw * dx - dw * rx, x))
    store(tile, slot + LANES, fma(twice, rz * ux - rx * uz + rw * dy - dw * ry, y))
    store(tile, slot + 2 * LANES, fma(twice, rx * uy - ry * ux + rw * dz - dw * rz, z))


@inlined
def _into_lanes(source: Floats, first: int, frames: int, target: Floats) -> None:
    """Lay out some frames of (F, N) as [N, LANES]."""
    width = source.shape[1]
    whole = width & -LANES if frames == LANES else 0
    for value in range(0, whole, LANES):
        transpose(source, first * width + value, width, target, value * LANES, LANES)
    for value in range(whole, width):
        for frame in range(frames):
            target[unsigned(value * LANES + frame)] = source[
                unsigned(first + frame), unsigned(value)
            ]


@inlined
def _out_of_lanes(
    tile: Floats, values: int, out: Floats, first: int, frames: int, column: int
) -> None:
    """Write [values, LANES] to some frames of (F, N), from a column on."""
    width = out.shape[1]
    whole = values & -LANES if frames == LANES else 0
    for value in range(0, whole, LANES):
        at = first * width + column + value
        # Ask for the next tile's output now, so that memory and arithmetic overlap.
        for frame in range(LANES):
            prefetch(out, at + frame * width + 3 * TILE)
        transpose(tile, value * LANES, LANES, out, at, width)
    if whole < values:
        for frame in range(frames):
            for value in range(whole, values):
                out[unsigned(first + frame), unsigned(column + value)] = tile[
                    unsigned(value * LANES + frame)
                ]


@kernel
def skin(
    mesh: Layout, influences: Rows | None, matrices: Floats, morph_weights: Floats, out: Floats
) -> None:
    """Morph and skin by (F, J * 16) matrices and (F, M) weights into the (F, V * 3) `out`.

    Given each vertex's `influences`, it blends dual quaternions, and a joint has DUAL_ENTRIES in place of 16.
    """
    tile_starts, run_joints, runs, morphs = mesh
    entries = 16 if influences is None else DUAL_ENTRIES
    count, frames = out.shape[1] // 3, min(LANES, len(out))
    palette, weights = _aligned(matrices.shape[1] * LANES), _aligned(morph_weights.shape[1] * LANES)
    tile, shifts = _aligned(ZEROS + SLOT), _aligned(TILE * SLOT)
    for block in range(0, len(out), LANES):
        first = min(
            block, len(out) - frames
        )  # The last block overlaps the one before, to be whole.
        _into_lanes(matrices, first, frames, palette)
        _into_lanes(morph_weights, first, frames, weights)
        for index in range(len(tile_starts) - 1):
            morphed, size = _morph(weights, morphs, index, shifts), min(TILE, count - index * TILE)
            for run in range(tile_starts[unsigned(index)], tile_starts[unsigned(index + 1)]):
                _add_run(
                    palette, run_joints[run] * entries * LANES, runs, run, morphed, shifts, tile
                )
            if influences is not None:
                for vertex in range(size):
                    _turn(palette, influences, index * TILE + vertex, tile, vertex * SLOT)
            _out_of_lanes(tile, 3 * size, out, first, frames, 3 * index * TILE)
