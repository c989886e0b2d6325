"""A mesh as the skinning kernel reads it: in tiles of vertices, each sorted by joint."""

from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._jit.simd import LANES
from rigcompile._rig.mesh import MorphDeltas

TILE = 32  # vertices
SLOT = 3 * LANES  # floats that one vertex takes in a tile
ZEROS = TILE * SLOT  # where a spare slot lies, which stays at zero


class Rows(NamedTuple):
    """Rows of uneven length. Row r holds the entries from starts[r] to starts[r + 1]."""

    starts: Ints
    indices: Ints
    values: Floats


class Layout(NamedTuple):
    """A run is what one joint adds to one tile."""

    tile_starts: Ints  # (T + 1,): each tile's runs
    run_joints: Ints
    runs: (
        Rows  # for each influence: the slot to add to and the slot to write; weight * (x, y, z, 1)
    )
    morphs: Rows  # by tile, for each offset: its morph and its slot; (x, y, z)


def lay_out(positions: Floats, joints: Ints, weights: Floats, deltas: MorphDeltas) -> Layout:
    """(V, 3) positions, with (V, K) joints and weights. Every vertex has a weight."""
    tiles = -(-len(positions) // TILE)
    used = weights != 0
    vertices, joints, weights = np.nonzero(used)[0], joints[used].astype(np.int64), weights[used]
    order = np.lexsort((joints, vertices // TILE))
    vertices, joints, weights = vertices[order], joints[order], weights[order, None]
    begins = (np.diff(vertices // TILE, prepend=-1) != 0) | (np.diff(joints, prepend=-1) != 0)
    slots = vertices % TILE * SLOT
    # A vertex's first influence adds to zeros, so a tile never needs clearing.
    sources = slots.copy()
    sources[np.unique(vertices, return_index=True)[1]] = ZEROS
    points = np.hstack([weights * positions[vertices], weights])

    deltas = deltas[np.lexsort((deltas.morphs, deltas.vertices // TILE))]
    return Layout(
        _starts(vertices[begins] // TILE, tiles),
        joints[begins].astype(np.uint32),
        _rows(np.cumsum(begins) - 1, int(begins.sum()), [sources, slots], points),
        _rows(
            deltas.vertices // TILE,
            tiles,
            [deltas.morphs, deltas.vertices % TILE * SLOT],
            deltas.offsets,
        ),
    )


def by_vertex(joints: Ints, weights: Floats) -> Rows:
    """Each vertex's joints and weights. Dual quaternions are blended in this order."""
    used = weights != 0
    return _rows(np.nonzero(used)[0], len(used), [joints[used]], weights[used])


def _starts(rows: Ints, count: int) -> Ints:
    return np.searchsorted(rows, np.arange(count + 1)).astype(np.uint32)


def _rows(rows: Ints, count: int, indices: list[Ints], values: Floats) -> Rows:
    """From entries that are sorted by their row."""
    return Rows(
        _starts(rows, count),
        np.stack(indices, 1).astype(np.uint32).ravel(),
        values.astype(np.float32).ravel(),
    )
