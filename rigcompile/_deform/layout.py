"""A mesh as the skinning kernel reads it.

Consecutive vertices form a *tile*, which the kernel sums in a scratch buffer. A vertex's *slot* is
its offset in that buffer. A tile's influences are sorted by joint, and those of one joint are a
*run*, through which the joint's matrix stays in registers.
"""

from math import ceil
from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._jit.simd import LANES
from rigcompile._rig.mesh import MorphDeltas

TILE_VERTICES = 32
SLOT_SIZE = 3 * LANES  # The floats of one vertex: x, y and z, each in LANES frames.
ZERO_SLOT = TILE_VERTICES * SLOT_SIZE  # A spare slot after the vertices, which stays at zero.


class SparseRows(NamedTuple):
    """Compressed sparse rows (CSR). Row r has the entries from `starts[r]` to `starts[r + 1]`.

    An entry may have several indices and several values. They lie side by side in the flat arrays.
    """

    starts: Ints  # uint32
    indices: Ints  # uint32
    values: Floats  # float32


class TiledMesh(NamedTuple):
    """Vertices, skin weights and morph targets, in tiles.

    Attributes:
        tile_starts: Tile t has the runs from `tile_starts[t]` to `tile_starts[t + 1]`.
        run_joints: The joint of each run.
        runs: A row for each run, and an entry for each influence. Its indices are the slot to read
            the sum so far from and the slot to write; its values are weight * (x, y, z, 1).
        morphs: A row for each tile, and an entry for each morph offset. Its indices are the morph
            target and the slot; its values are the offset's (x, y, z).
    """

    tile_starts: Ints
    run_joints: Ints
    runs: SparseRows
    morphs: SparseRows


def tile_mesh(positions: Floats, joints: Ints, weights: Floats, deltas: MorphDeltas) -> TiledMesh:
    """Lay out (V, 3) positions with (V, K) joints and weights. Every vertex must have a weight."""
    tile_count = ceil(len(positions) / TILE_VERTICES)

    # From here on, the arrays have an entry for each influence, sorted by tile and then by joint.
    used = weights != 0
    vertices = np.nonzero(used)[0]
    joints = joints[used].astype(np.int64)
    order = np.lexsort((joints, vertices // TILE_VERTICES))
    vertices = vertices[order]
    joints = joints[order]
    weights = weights[used][order, None]

    tiles = vertices // TILE_VERTICES
    starts_tile = np.diff(tiles, prepend=-1) != 0
    changes_joint = np.diff(joints, prepend=-1) != 0
    starts_run = starts_tile | changes_joint
    run_indices = np.cumsum(starts_run) - 1
    run_count = int(starts_run.sum())

    slots = _slots(vertices)
    # A vertex's first influence adds to zeros, so a tile never needs clearing.
    _, first_influences = np.unique(vertices, return_index=True)
    read_slots = slots.copy()
    read_slots[first_influences] = ZERO_SLOT
    weighted_points = np.hstack([weights * positions[vertices], weights])

    return TiledMesh(
        tile_starts=_row_starts(tiles[starts_run], tile_count),
        run_joints=joints[starts_run].astype(np.uint32),
        runs=_sparse_rows(run_indices, run_count, [read_slots, slots], weighted_points),
        morphs=_morphs_by_tile(deltas, tile_count),
    )


def influences_by_vertex(joints: Ints, weights: Floats) -> SparseRows:
    """List each vertex's joints and weights, in the order in which dual quaternions are blended."""
    used = weights != 0
    vertices = np.nonzero(used)[0]
    return _sparse_rows(vertices, len(weights), [joints[used]], weights[used])


def _morphs_by_tile(deltas: MorphDeltas, tile_count: int) -> SparseRows:
    tiles = deltas.vertices // TILE_VERTICES
    order = np.lexsort((deltas.morphs, tiles))
    deltas = deltas[order]
    indices = [deltas.morphs, _slots(deltas.vertices)]
    return _sparse_rows(tiles[order], tile_count, indices, deltas.offsets)


def _slots(vertices: Ints) -> Ints:
    index_in_tile = vertices % TILE_VERTICES
    return np.asarray(index_in_tile * SLOT_SIZE)


def _row_starts(entry_rows: Ints, row_count: int) -> Ints:
    """Find where each row starts among entries that are sorted by row, and where the last ends."""
    starts = np.searchsorted(entry_rows, np.arange(row_count + 1))
    return starts.astype(np.uint32)


def _sparse_rows(
    entry_rows: Ints, row_count: int, indices: list[Ints], values: Floats
) -> SparseRows:
    """Pack E entries that are sorted by row, from columns of (E,) indices and (E, ...) values."""
    index_table = np.stack(indices, axis=1)
    return SparseRows(
        starts=_row_starts(entry_rows, row_count),
        indices=index_table.astype(np.uint32).ravel(),
        values=values.astype(np.float32).ravel(),
    )
