"""Joining the copies of a vertex that exporters make at UV seams and hard edges."""

from dataclasses import replace

import numpy as np

from rigcompile._arrays import Floats, Ints, distinct_rows
from rigcompile._rig.mesh import Mesh, MorphDeltas, SkinnedVertices, SphericalBlend

# Copies agree when rounded to these steps: a fraction of their node's size, and a skin weight.
_POSITION_STEP = 1e-6
_WEIGHT_STEP = 1e-5

_WEIGHT_BITS = 20  # Enough for 1 / _WEIGHT_STEP.
_MAX_STEPS = 1e18  # Fits an int64.


def weld(mesh: Mesh) -> Mesh:
    """Merge vertices that can never part: same node, position, skin weights and morph offsets."""
    vertices = mesh.vertices
    part_nodes = np.array([part.node for part in mesh.parts])
    nodes = part_nodes[mesh.vertex_parts]
    steps_per_unit = 1 / _position_steps(vertices.positions, nodes)

    keys = [
        nodes,
        _quantize(vertices.positions * steps_per_unit),
        _influence_keys(vertices),
        _morph_hashes(vertices.deltas, steps_per_unit),
    ]
    if vertices.spherical:
        keys.append(_spherical_keys(vertices.spherical, steps_per_unit))
    kept, new_index = distinct_rows(np.column_stack(keys))
    return replace(
        mesh,
        vertices=vertices.subset(kept),
        faces=new_index[mesh.faces],
        lines=new_index[mesh.lines],
    )


def _position_steps(positions: Floats, nodes: Ints) -> Floats:
    """Choose the (V, 1) length that each vertex is rounded to. Nodes may differ in their units."""
    steps = np.zeros(nodes.max() + 1)
    for node in np.unique(nodes):
        node_positions = positions[nodes == node].astype(float)
        size = np.ptp(node_positions, axis=0).max()
        steps[node] = _POSITION_STEP * size
    steps[steps == 0] = 1  # Any step will do where all the vertices are at one point.
    return steps[nodes, None]


def _quantize(steps: Floats) -> Ints:
    bounded = np.clip(steps, -_MAX_STEPS, _MAX_STEPS)
    return np.asarray(np.rint(bounded).astype(np.int64))


def _influence_keys(vertices: SkinnedVertices) -> Ints:
    """Pack each binding with its weight into (V, K) integers, sorted so that order is ignored."""
    weights = np.rint(vertices.weights / _WEIGHT_STEP).astype(np.int64)
    packed = (vertices.bindings.astype(np.int64) << _WEIGHT_BITS) | weights
    packed[weights <= 0] = 0  # An unused influence may name any binding.
    return np.sort(packed, axis=1)


def _spherical_keys(blend: SphericalBlend, steps_per_unit: Floats) -> Ints:
    """Round each vertex's centre and offset to (V, 6) integers, which are 0 if it has none."""
    values = np.zeros((len(steps_per_unit), 6))
    values[blend.vertices] = np.hstack([blend.centres, blend.offsets])
    return _quantize(values * steps_per_unit)


def _morph_hashes(deltas: MorphDeltas, steps_per_unit: Floats) -> Ints:
    """Hash all of each vertex's morph offsets into one of (V,) 64-bit integers.

    The hash is their sum, which wraps round, with a random factor for each axis of each target.
    """
    morph_count = deltas.morphs.max(initial=0) + 1
    factors = np.random.default_rng(0).integers(1, 1 << 62, (morph_count, 3))
    offsets = _quantize(deltas.offsets * steps_per_unit[deltas.vertices])
    entry_hashes = (offsets * factors[deltas.morphs]).sum(axis=1)

    hashes = np.zeros(len(steps_per_unit), np.int64)
    np.add.at(hashes, deltas.vertices, entry_hashes)
    return hashes
