"""Decimating a mesh to a few edges that still have its shape and its limbs.

Edges collapse cheapest first, as in Garland and Heckbert's "Surface Simplification Using Quadric
Error Metrics" (1997), with three changes for a wireframe that moves:

- The error also counts distance, so the few vertices spread evenly.
- Merging vertices that follow different joints costs extra, so elbows and knees survive.
- An edge outlives its faces, so a thin limb ends as a line instead of vanishing.
"""

import numpy as np

from rigcompile._arrays import Floats, Ints, distinct_rows
from rigcompile._draw.edges import (
    distinct_edges,
    edge_keys,
    half_edges,
    mutual_first_choices,
    wire_edges,
    without_degenerate,
)
from rigcompile._draw.regions import connected_components
from rigcompile._maths.vectors import dot, length, unit
from rigcompile._rig.mesh import Mesh, SkinnedVertices

_DISTANCE_WEIGHT = 0.5  # the cost of moving at all, beside that of leaving the surface
_JOINT_PENALTY = 8.0  # how much more a collapse costs across two joints than within one
_SKIN_DIMENSIONS = 16  # numbers that stand for a vertex's skin weights
_MAX_ROUND_FRACTION = 0.2  # of the edges, collapsed in one round
_MIN_AREA = 1e-9  # gives a vertex that has only lines some weight in a mean
_BRIDGE_GAPS = (0.01, 0.023, 0.05)  # fractions of the figure's size, narrowest first


def decimate(mesh: Mesh, rest_vertices: Floats, max_edges: int) -> tuple[Ints, Ints, Ints]:
    """Reduce a mesh to at most `max_edges` edges.

    Returns:
        The (K,) indices of the vertices that are kept, and the (E, 2) edges and (T, 3) faces
        between those K. Every vertex is one of the mesh's own, so it has true weights and morphs.
    """
    figure_size = np.ptp(rest_vertices, axis=0).max() or 1  # A mesh may be a single point.
    positions = (rest_vertices - rest_vertices.mean(axis=0)) / figure_size
    clusters = _Clusters(mesh, positions)
    faces = mesh.faces
    edges = distinct_edges(np.concatenate([half_edges(faces), mesh.lines]))
    edges = _bridge_pieces(positions, edges)

    while len(edges) > max_edges:
        # A collapse takes up to three edges with it. The last few go one at a time, so as to land
        # on the limit.
        excess = len(edges) - max_edges
        max_collapses = min(int(_MAX_ROUND_FRACTION * len(edges)), excess // 4)
        merged_into = clusters.collapse(edges, max(1, max_collapses))
        edges = distinct_edges(merged_into[edges])
        faces = without_degenerate(merged_into[faces])

    survivors = np.unique(edges)
    kept = clusters.outermost_members(edges)[survivors]
    edges = np.searchsorted(survivors, edges)
    faces = np.searchsorted(survivors, faces)
    has_face = np.isin(edge_keys(edges), edge_keys(half_edges(faces)))
    return kept, wire_edges(rest_vertices[kept], faces, edges[~has_face]), faces


def _bridge_pieces(positions: Floats, edges: Ints) -> Ints:
    """Add edges that join the separate pieces of a mesh where they touch.

    Each piece would otherwise shrink to a speck, and limbs would fall apart.
    """
    for gap in _BRIDGE_GAPS:
        pieces = connected_components(len(positions), edges)
        # Each vertex could be joined to the first in its cell of a grid.
        cell_coordinates = np.floor(positions / gap).astype(np.int64)
        first_in_cell, cells = distinct_rows(cell_coordinates)
        bridges = np.stack([first_in_cell[cells], np.arange(len(positions))], axis=1)
        bridges = bridges[pieces[bridges[:, 0]] != pieces[bridges[:, 1]]]

        # Between any two pieces, only the shortest is built.
        lengths = length(positions[bridges[:, 0]] - positions[bridges[:, 1]])
        bridges = bridges[np.argsort(lengths, kind="stable")]
        shortest, _ = distinct_rows(np.sort(pieces[bridges], axis=1))
        edges = distinct_edges(np.concatenate([edges, bridges[shortest]]))
    return edges


def _embed_skin_weights(vertices: SkinnedVertices) -> Floats:
    """Describe each vertex's skin weights by a short vector.

    This is a random projection, which keeps the distances between weight vectors in far fewer
    numbers than there are joints.
    """
    joint_count = vertices.bound_joints.max() + 1
    random = np.random.default_rng(0)
    joint_directions = unit(random.normal(size=(joint_count, _SKIN_DIMENSIONS)))
    joints = vertices.bound_joints[vertices.bindings]
    return np.asarray(np.einsum("vk,vkt->vt", vertices.weights, joint_directions[joints]))


class _Clusters:
    """Groups of a mesh's vertices that have merged. Each is numbered by one of its members."""

    def __init__(self, mesh: Mesh, positions: Floats) -> None:
        self._positions = positions
        self._cluster_of = np.arange(len(positions))  # by vertex; the rest are by cluster
        self._centroids = positions.copy()
        self._skin_weights = _embed_skin_weights(mesh.vertices)

        corners = positions[mesh.faces]
        area_vectors = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        face_areas = length(area_vectors)  # doubled, but only their ratios matter
        normals = unit(area_vectors)
        self._areas = np.full(len(positions), _MIN_AREA)
        np.add.at(self._areas, mesh.faces, face_areas[:, None])

        # A quadric measures the squared distance by which a step leaves the planes of the faces.
        face_quadrics = face_areas[:, None, None] * normals[:, :, None] * normals[:, None]
        self._quadrics = np.zeros((len(positions), 3, 3))
        np.add.at(self._quadrics, mesh.faces, face_quadrics[:, None])

    def collapse(self, edges: Ints, max_collapses: int) -> Ints:
        """Merge across the cheapest edges that share no end. Returns what each cluster became."""
        cheapest_first = np.argsort(self._costs(edges), kind="stable")
        candidates = edges[cheapest_first[:max_collapses]]
        a, b = candidates[mutual_first_choices(candidates, len(self._areas))].T

        t = self._merge_fractions(a, b)[:, None]
        self._centroids[a] += t * (self._centroids[b] - self._centroids[a])
        self._skin_weights[a] += t * (self._skin_weights[b] - self._skin_weights[a])
        self._areas[a] += self._areas[b]
        self._quadrics[a] += self._quadrics[b]

        merged_into = np.arange(len(self._areas))
        merged_into[b] = a
        self._cluster_of = merged_into[self._cluster_of]
        return merged_into

    def outermost_members(self, edges: Ints) -> Ints:
        """Pick a vertex for each cluster, on the side away from its neighbours.

        The vertices nearest the centroids would shrink the figure.
        """
        centroids = self._centroids
        outward_sums = np.zeros_like(centroids)
        np.add.at(outward_sums, edges, centroids[edges] - centroids[edges[:, ::-1]])
        degrees = np.bincount(edges.ravel(), minlength=len(centroids))
        targets = centroids + outward_sums / np.maximum(degrees, 1)[:, None]

        distances = length(self._positions - targets[self._cluster_of])
        farthest_first = np.argsort(-distances, kind="stable")
        members = np.zeros(len(centroids), int)
        members[self._cluster_of[farthest_first]] = farthest_first  # The nearest is written last.
        return members

    def _merge_fractions(self, a: Ints, b: Ints) -> Floats:
        """Find how far from a to b their common centroid lies. The smaller one moves further."""
        return np.asarray(self._areas[b] / (self._areas[a] + self._areas[b]))

    def _costs(self, edges: Ints) -> Floats:
        """Estimate the error of collapsing each of (E, 2) edges."""
        a, b = edges.T
        steps = self._centroids[b] - self._centroids[a]
        t = self._merge_fractions(a, b)
        t_matrix = t[:, None, None]
        quadrics = self._quadrics[a] * t_matrix**2 + self._quadrics[b] * (1 - t_matrix) ** 2
        surface_error = np.einsum("ei,eij,ej->e", steps, quadrics, steps)
        distance_error = _DISTANCE_WEIGHT * self._areas[a] * t * dot(steps, steps)

        # This is 0 for equal weights, and about 1 between two joints.
        skin_difference = length(self._skin_weights[a] - self._skin_weights[b]) ** 2 / 2
        return np.asarray((surface_error + distance_error) * (1 + _JOINT_PENALTY * skin_difference))
