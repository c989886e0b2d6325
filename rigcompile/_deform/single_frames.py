"""Skinning fewer frames than fill the SIMD lanes, with vertices in the lanes instead.

Vertices are sorted by their joints and cut into *packs* of LANES, so that a pack has few joints.
Each of those is a *term* of the pack's sum, in which a vertex that it does not move has no weight.
The terms are those of `kernels.py`, in the same order, so a frame has the same bits from either.
"""

from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._deform.dual_quaternions import MATRIX_ENTRIES
from rigcompile._jit.allocation import empty
from rigcompile._jit.kernel import inlined, kernel, unsigned
from rigcompile._jit.simd import (
    LANES,
    Lanes,
    copy16,
    fma,
    load,
    point_offset,
    splat,
    splat_at,
    store_points,
)

_TERM_SIZE = 4 * LANES


class PackedMesh(NamedTuple):
    """P packs of vertices, with their T terms."""

    sources: Ints  # (V,) uint32: where among the packs' sums each vertex ends up
    term_starts: Ints  # (P + 1,) uint32
    term_joints: Ints  # (T,) uint32
    weighted_points: Floats  # (T, 4, LANES) float32: weight * (x, y, z, 1)


def pack_mesh(positions: Floats, joints: Ints, weights: Floats) -> PackedMesh:
    """Lay out (V, 3) positions with (V, K) joints and weights. There must be a vertex."""
    joints = np.where(weights != 0, joints, -1).astype(np.int64)
    order = np.lexsort(np.sort(joints, axis=1).T)
    packs, lanes = np.divmod(np.arange(len(order)), LANES)
    sources = np.empty(len(order), np.uint32)
    sources[order] = packs * _TERM_SIZE + point_offset(lanes)

    # From here on, the arrays have an entry for each influence, sorted by place and then by joint.
    places, slots = np.nonzero(weights[order])
    by_joint = np.lexsort((joints[order[places], slots], places))
    places, slots = places[by_joint], slots[by_joint]
    vertices = order[places]
    joints = joints[vertices, slots]
    weights = weights[vertices, slots, None]

    # A vertex may name one joint twice. Each naming is a term of its own.
    starts_naming = (np.diff(places, prepend=-1) != 0) | (np.diff(joints, prepend=-1) != 0)
    indices = np.arange(len(places))
    repeats = indices - np.maximum.accumulate(np.where(starts_naming, indices, 0))
    packs, lanes = packs[places], lanes[places]
    shape = (packs[-1] + 1, joints.max() + 1, repeats.max() + 1)
    entry_keys = np.ravel_multi_index((packs, joints, repeats), shape)
    keys, terms = np.unique(entry_keys, return_inverse=True)
    term_packs, term_joints, _ = np.unravel_index(keys, shape)

    weighted_points = np.zeros((len(keys), 4, LANES), np.float32)
    weighted_points[terms, :, lanes] = np.hstack([weights * positions[vertices], weights])
    return PackedMesh(
        sources=sources,
        term_starts=np.searchsorted(term_packs, np.arange(shape[0] + 1)).astype(np.uint32),
        term_joints=term_joints.astype(np.uint32),
        weighted_points=weighted_points,
    )


@kernel
def skin_singly(  # noqa: PLR0917
    sources: Ints,
    term_starts: Ints,
    term_joints: Ints,
    weighted_points: Floats,
    matrices: Floats,
    out: Floats,
) -> None:
    """Blend (F, J, 4, 4) matrices into the (F, V, 3) `out`, with no morphs.

    The first four are a `PackedMesh`. They come apart because Numba takes as long to tell the type
    of a tuple as to skin thousands of vertices.
    """
    pack_count = len(term_starts) - 1
    sums = empty(pack_count * _TERM_SIZE, np.float32)
    for frame in range(len(matrices)):
        palette = matrices[frame]
        for pack in range(pack_count):
            x = y = z = splat(0.0)
            for term in range(term_starts[pack], term_starts[unsigned(pack + 1)]):
                matrix_at = term_joints[term] * MATRIX_ENTRIES
                x = _add_row(palette, matrix_at, weighted_points, term, x)
                y = _add_row(palette, matrix_at + 4, weighted_points, term, y)
                z = _add_row(palette, matrix_at + 8, weighted_points, term, z)
            store_points(sums, pack * _TERM_SIZE, x, y, z)

        # Each vertex's fourth float is overwritten by the next vertex. The last has no room for it.
        positions = out[frame]
        last = len(sources) - 1
        for vertex in range(last):
            copy16(sums, sources[vertex], positions, 3 * vertex)
        for axis in range(3):
            positions[last, axis] = sums[sources[last] + axis]


@inlined
def _add_row(  # noqa: PLR0917
    palette: Floats, row_at: int, weighted_points: Floats, term: int, total: Lanes
) -> Lanes:
    """Add the product of one row of a matrix and a term's points to a total."""
    for column in range(3, -1, -1):
        coordinates = load(weighted_points, term * _TERM_SIZE + column * LANES)
        total = fma(splat_at(palette, row_at + column), coordinates, total)
    return total
