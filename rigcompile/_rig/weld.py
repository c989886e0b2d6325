"""Joining the copies of a vertex that exporters make at UV seams and hard edges."""

from dataclasses import replace

import numpy as np

from rigcompile._arrays import distinct_rows
from rigcompile._rig.mesh import Mesh

# Copies agree to within these: a share of the node's size, and an amount of weight.
_POSITION_STEP = 1e-6
_WEIGHT_STEP = 1e-5


def weld(mesh: Mesh) -> Mesh:
    """Merge the vertices of one node that can never part: same place, same weights, same morphs."""
    points = mesh.vertices
    nodes = np.array([part.node for part in mesh.parts])[mesh.vertex_parts]
    step = np.zeros(nodes.max() + 1)
    for node in np.unique(nodes):
        step[node] = (
            _POSITION_STEP * np.ptp(points.positions[nodes == node].astype(float), axis=0).max()
            or 1
        )
    scale = 1 / step[nodes, None]

    weights = np.rint(points.weights / _WEIGHT_STEP).astype(np.int64)
    influences = np.sort(
        np.where(weights > 0, points.bindings.astype(np.int64) << 20 | weights, 0), axis=1
    )

    # Each vertex's morph offsets are summed into a 64-bit fingerprint, with a random factor a component.
    deltas = points.deltas
    factors = np.random.default_rng(0).integers(1, 1 << 62, (deltas.morphs.max(initial=0) + 1, 3))
    steps = np.rint(np.clip(deltas.offsets * scale[deltas.vertices], -1e18, 1e18)).astype(np.int64)
    fingerprint = np.zeros(len(points), np.int64)
    np.add.at(fingerprint, deltas.vertices, (steps * factors[deltas.morphs]).sum(1))

    places = np.rint(np.clip(points.positions * scale, -1e18, 1e18)).astype(np.int64)
    kept, numbers = distinct_rows(np.column_stack([nodes, places, influences, fingerprint]))
    return replace(
        mesh, vertices=points.subset(kept), faces=numbers[mesh.faces], lines=numbers[mesh.lines]
    )
