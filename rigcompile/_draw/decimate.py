"""Thinning a mesh to a few edges that still have its shape and its limbs.

Edges collapse cheapest first, as in Garland and Heckbert's "Surface Simplification Using Quadric Error
Metrics" (1997), with three changes for a wireframe that moves. The error also counts distance, so the few
vertices spread evenly. Merging vertices that follow different joints costs extra, so elbows and knees survive.
And an edge outlives its faces, so a thin limb ends as a line instead of vanishing.
"""

import numpy as np

from rigcompile._arrays import Floats, Ints, distinct_rows
from rigcompile._draw.edges import distinct_edges, sides, wire_edges
from rigcompile._draw.regions import components
from rigcompile._maths.vectors import dot, length, unit
from rigcompile._rig.mesh import Mesh

_SPREAD = 0.5  # the weight of distance, beside that of leaving the surface
_JOINTS = 8.0  # how much more a collapse costs across two joints than within one
_JOINT_TRAITS = 16
_SHARE_A_ROUND = 0.2
_TOUCHING = (0.01, 0.023, 0.05)  # shares of the figure


def decimate(mesh: Mesh, rest: Floats, budget: int) -> tuple[Ints, Ints, Ints]:
    """At most `budget` edges and the faces between them, as (V,) kept vertices, (E, 2) and (T, 3).

    Every kept vertex is one of the mesh's own, so it has true weights and morphs.
    """
    places = (rest - rest.mean(0)) / (np.ptp(rest, axis=0).max() or 1)
    clusters = _Clusters(mesh, places)
    faces, edges = mesh.faces, distinct_edges(np.concatenate([sides(mesh.faces), mesh.lines]))
    edges = _with_bridges(places, edges)
    while len(edges) > budget:
        # A collapse takes up to three edges with it. The last few go one at a time, to land on the budget.
        target = clusters.collapse(
            edges, max(1, min(int(_SHARE_A_ROUND * len(edges)), (len(edges) - budget) // 4))
        )
        faces, edges = target[faces], distinct_edges(target[edges])
        faces = faces[(faces != np.roll(faces, 1, axis=1)).all(1)]
    used, numbers = np.unique(edges, return_inverse=True)
    kept = clusters.outermost_members(edges)[used]
    faces, edges = np.searchsorted(used, faces), numbers.reshape(-1, 2)
    loose = edges[~np.isin(edges @ (len(used), 1), distinct_edges(sides(faces)) @ (len(used), 1))]
    return kept, wire_edges(rest[kept], faces, loose), faces


def _with_bridges(places: Floats, edges: Ints) -> Ints:
    """Join separate pieces where they touch. Each would otherwise shrink to a speck, and limbs would fall apart."""
    for gap in _TOUCHING:
        pieces = components(len(places), edges)
        firsts, cells = distinct_rows(np.floor(places / gap).astype(np.int64))
        pairs = np.stack([firsts[cells], np.arange(len(places))], 1)
        pairs = pairs[pieces[pairs[:, 0]] != pieces[pairs[:, 1]]]
        pairs = pairs[np.argsort(length(places[pairs[:, 0]] - places[pairs[:, 1]]), kind="stable")]
        edges = distinct_edges(
            np.concatenate([edges, pairs[distinct_rows(np.sort(pieces[pairs], axis=1))[0]]])
        )
    return edges


class _Clusters:
    """Groups of the mesh's vertices. Each is numbered by one of its members."""

    def __init__(self, mesh: Mesh, places: Floats) -> None:
        self._places, self._owners = places, np.arange(len(places))
        corners = places[mesh.faces]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        areas, normals = length(normals), unit(normals)
        self._masses = np.full(len(places), 1e-9)
        self._planes = np.zeros((len(places), 3, 3))  # the sum of area * normal * normal
        np.add.at(self._masses, mesh.faces, areas[:, None])
        np.add.at(
            self._planes,
            mesh.faces,
            (areas[:, None, None] * normals[:, :, None] * normals[:, None])[:, None],
        )
        self._centres = places.copy()
        # Random directions keep the distances between weight vectors, in far fewer numbers than there are joints.
        points = mesh.vertices
        traits = unit(
            np.random.default_rng(0).normal(size=(points.bound_joints.max() + 1, _JOINT_TRAITS))
        )
        self._traits = np.einsum(
            "vk,vkt->vt", points.weights, traits[points.bound_joints[points.bindings]]
        )

    def collapse(self, edges: Ints, most: int) -> Ints:
        """Merge across the cheapest edges that share no end. Returns what each cluster became."""
        a, b = edges.T
        masses, step = self._masses, self._centres[b] - self._centres[a]
        # Each cluster moves to the common centre, so the lighter one moves further.
        share = (masses[b] / (masses[a] + masses[b]))[:, None, None]
        quadric = self._planes[a] * share**2 + self._planes[b] * (1 - share) ** 2
        cost = np.einsum("ei,eij,ej->e", step, quadric, step) + _SPREAD * masses[a] * share[
            :, 0, 0
        ] * dot(step, step)
        cost *= 1 + _JOINTS * length(self._traits[a] - self._traits[b]) ** 2 / 2
        cheapest = edges[np.argsort(cost, kind="stable")[:most]]
        rank, first = np.arange(len(cheapest))[:, None], np.full(len(masses), len(cheapest))
        np.minimum.at(first, cheapest, rank)
        a, b = cheapest[(first[cheapest] == rank).all(1)].T

        moved = (masses[b] / (masses[a] + masses[b]))[:, None]
        for means in (self._centres, self._traits):
            means[a] += moved * (means[b] - means[a])
        masses[a] += masses[b]
        self._planes[a] += self._planes[b]
        target = np.arange(len(masses))
        target[b] = a
        self._owners = target[self._owners]
        return target

    def outermost_members(self, edges: Ints) -> Ints:
        """For each cluster, a member on the side away from its neighbours. Centres would shrink the figure."""
        outward, degrees = (
            np.zeros_like(self._centres),
            np.bincount(edges.ravel(), minlength=len(self._centres)),
        )
        np.add.at(outward, edges, self._centres[edges] - self._centres[edges[:, ::-1]])
        aims = self._centres + outward / np.maximum(degrees, 1)[:, None]
        order = np.argsort(-length(self._places - aims[self._owners]), kind="stable")
        members = np.zeros(len(aims), int)
        members[self._owners[order]] = order  # The nearest is written last.
        return members
