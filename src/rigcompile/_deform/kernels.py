"""The skinning kernel, with frames in the SIMD lanes.

Frames are cut into blocks of LANES. A block's matrices are laid out [joint, entry, frame], so a vertex
needs only contiguous loads and multiply-adds: no gathers and no shuffles. Vertices go through a scratch
tile, which is transposed in registers into the (F, V, 3) output while it is still in the first-level cache.
"""

from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._maths.kernel import inlined, kernel, unsigned
from rigcompile._maths.simd import LANES, Lanes, copysign, fma, load, prefetch, splat, store, transpose8

TILE = 64
DUAL_ENTRIES = 20  # a 3x4 matrix for the stretch, then a dual quaternion for the rest


class Layout(NamedTuple):
    """A mesh as the kernel reads it. Within a tile, vertices are sorted by their number of influences,
    which keeps the inner loop's exit predictable."""

    positions: Floats  # (3V,)
    slots: Ints  # (V,): each vertex's place in its tile, in the output's order
    starts: Ints  # (V + 1,): its run in the next two
    joints: Ints
    weights: Floats
    morph_starts: Ints  # (V + 1,): its run in the next two
    morphs: Ints
    offsets: Floats  # (3E,)


@kernel
def _aligned(count: int) -> Floats:
    """Scratch space that starts on a cache line. Straddling lines costs a third of the speed."""
    space = np.zeros(count + LANES, np.float32)
    skip = (-np.int64(space.ctypes.data) % 64) // 4
    return space[skip : skip + count]


@inlined
def _row(palette: Floats, at: int, x: Lanes, y: Lanes, z: Lanes) -> Lanes:
    """One row of a 3x4 matrix times a point."""
    total = fma(load(palette, at), x, load(palette, at + 3 * LANES))
    return fma(load(palette, at + 2 * LANES), z, fma(load(palette, at + LANES), y, total))


@inlined
def _morphed(
    positions: Floats, starts: Ints, morphs: Ints, offsets: Floats, weights: Floats, vertex: int
) -> tuple[Lanes, Lanes, Lanes]:
    x, y = splat(positions[unsigned(3 * vertex)]), splat(positions[unsigned(3 * vertex + 1)])
    z = splat(positions[unsigned(3 * vertex + 2)])
    if len(morphs):
        for entry in range(starts[unsigned(vertex)], starts[unsigned(vertex + 1)]):
            weight = load(weights, morphs[entry] * LANES)
            x = fma(weight, splat(offsets[3 * entry]), x)
            y = fma(weight, splat(offsets[3 * entry + 1]), y)
            z = fma(weight, splat(offsets[3 * entry + 2]), z)
    return x, y, z


@inlined
def _blend_matrices(
    palette: Floats, size: int, joints: Ints, weights: Floats, first: int, last: int, x: Lanes, y: Lanes, z: Lanes
) -> tuple[Lanes, Lanes, Lanes]:
    out_x = out_y = out_z = splat(0.0)
    for entry in range(first, last):
        row, weight = joints[entry] * size, splat(weights[entry])
        out_x = fma(weight, _row(palette, row, x, y, z), out_x)
        out_y = fma(weight, _row(palette, row + 4 * LANES, x, y, z), out_y)
        out_z = fma(weight, _row(palette, row + 8 * LANES, x, y, z), out_z)
    return out_x, out_y, out_z


@inlined
def _blend_dual(
    palette: Floats, joints: Ints, weights: Floats, first: int, last: int, x: Lanes, y: Lanes, z: Lanes
) -> tuple[Lanes, Lanes, Lanes]:
    """Kavan et al., "Geometric Skinning with Approximate Dual Quaternion Blending" (2008)."""
    lead = (joints[first] * DUAL_ENTRIES + 12) * LANES
    rx = ry = rz = rw = dx = dy = dz = dw = splat(0.0)
    for entry in range(first, last):
        at, agreement = (joints[entry] * DUAL_ENTRIES + 12) * LANES, splat(0.0)
        for offset in range(0, 4 * LANES, LANES):
            agreement = fma(load(palette, at + offset), load(palette, lead + offset), agreement)
        weight = copysign(splat(weights[entry]), agreement)
        rx, ry = fma(weight, load(palette, at), rx), fma(weight, load(palette, at + LANES), ry)
        rz, rw = (fma(weight, load(palette, at + 2 * LANES), rz), fma(weight, load(palette, at + 3 * LANES), rw))
        dx, dy = (fma(weight, load(palette, at + 4 * LANES), dx), fma(weight, load(palette, at + 5 * LANES), dy))
        dz, dw = (fma(weight, load(palette, at + 6 * LANES), dz), fma(weight, load(palette, at + 7 * LANES), dw))
    # Dividing once by the squared norm spares the square root.
    twice = splat(2.0) / (rx * rx + ry * ry + rz * rz + rw * rw)
    ux, uy, uz = ry * z - rz * y + rw * x + dx, rz * x - rx * z + rw * y + dy, rx * y - ry * x + rw * z + dz
    return (
        fma(twice, ry * uz - rz * uy + rw * dx - dw * rx, x),
        fma(twice, rz * ux - rx * uz + rw * dy - dw * ry, y),
        fma(twice, rx * uy - ry * ux + rw * dz - dw * rz, z),
    )


@inlined
def _into_lanes(source: Floats, entries: int, first: int, target: Floats) -> None:
    """Lay out a block of (F, N, entries or more) as [N, entries, LANES]. The last frame pads it."""
    for lane in range(LANES):
        frame = source[min(first + lane, len(source) - 1)]
        for item in range(frame.shape[0]):
            for entry in range(entries):
                target[unsigned((item * entries + entry) * LANES + lane)] = frame[item, entry]


@inlined
def _out_of_lanes(tile: Floats, values: int, frames: int, out: Floats, at: int, stride: int) -> None:
    """Write `values` rows of the tile as columns of `frames` rows of `out`, which are `stride` apart."""
    whole_values, whole_frames = values & ~7, frames & ~7
    for frame in range(0, whole_frames, 8):
        for value in range(0, whole_values, 8):
            transpose8(tile, value * LANES + frame, out, at + frame * stride + value, stride)
    for frame in range(frames):
        for value in range(whole_values if frame < whole_frames else 0, values):
            out[at + frame * stride + value] = tile[value * LANES + frame]


@kernel
def skin(mesh: Layout, matrices: Floats, morph_weights: Floats, out: Floats) -> None:
    """Morph and skin by (F, J, 16) matrices and (F, M, 1) weights into the flat (F * V * 3,) `out`.

    With (F, J, DUAL_ENTRIES) in place of the matrices, it blends dual quaternions.
    """
    positions, slots, starts, joints, weights, morph_starts, morphs, offsets = mesh
    count, frames = len(slots), len(matrices)
    entries = DUAL_ENTRIES if matrices.shape[2] == DUAL_ENTRIES else 12
    palette = _aligned(matrices.shape[1] * entries * LANES)
    morph_lanes = _aligned(morph_weights.shape[1] * LANES)
    tile = _aligned(TILE * 3 * LANES)
    for frame in range(0, frames, LANES):
        _into_lanes(matrices, entries, frame, palette)
        _into_lanes(morph_weights, 1, frame, morph_lanes)
        for first in range(0, count, TILE):
            size, at = min(TILE, count - first), 3 * (frame * count + first)
            for index in range(size):
                # Each vertex asks for its share of the next tile's output, so memory and arithmetic overlap.
                ahead = at + 3 * (TILE + (index & (LANES - 1)) * count + (index & -LANES))
                for line in range(3):
                    prefetch(out, ahead + line * LANES)
                vertex = first + index
                x, y, z = _morphed(positions, morph_starts, morphs, offsets, morph_lanes, vertex)
                begin, end = starts[unsigned(vertex)], starts[unsigned(vertex + 1)]
                x, y, z = _blend_matrices(palette, entries * LANES, joints, weights, begin, end, x, y, z)
                if entries == DUAL_ENTRIES:
                    x, y, z = _blend_dual(palette, joints, weights, begin, end, x, y, z)
                slot = slots[unsigned(vertex)] * (3 * LANES)
                store(tile, slot, x)
                store(tile, slot + LANES, y)
                store(tile, slot + 2 * LANES, z)
            _out_of_lanes(tile, 3 * size, min(LANES, frames - frame), out, at, 3 * count)
