"""Closed, skinned surfaces: what the parts of Mia's body are modelled with."""

from dataclasses import dataclass, field

import numpy as np
import trimesh
from mia_skeleton import JOINTS
from scipy.interpolate import PchipInterpolator

_RINGS_PER_STATION = 3


@dataclass
class Shape:
    """A closed mesh in one material."""

    mesh: trimesh.Trimesh
    weights: np.ndarray  # (V, J) skin weights
    material: str
    uvs: np.ndarray | None = None  # (V, 2), if the material has a texture
    morphs: dict[str, np.ndarray] = field(default_factory=dict)  # name -> (V, 3) offsets


def rigid_weights(joint):
    """Make the (J,) skin weights of a vertex that follows one joint alone."""
    return np.eye(len(JOINTS))[JOINTS.index(joint)]


def loft(rings, weights, material, uvs=None):
    """Make a closed surface through rings of points.

    Args:
        rings: (R, N, 3) points. The first ring and the last have each shrunk to one point.
        weights: Skin weights that broadcast to (R, N, J).
        material: The name of a material.
        uvs: (R, N, 2) texture coordinates.
    """
    ring_count, ring_size = rings.shape[:2]
    triangles = _join_rings(ring_count, ring_size)
    used, renumbered = np.unique(triangles, return_inverse=True)
    vertices = rings.reshape(-1, 3)[used]
    mesh = trimesh.Trimesh(vertices, renumbered.reshape(-1, 3), process=False)
    if mesh.volume < 0:  # The triangles face inwards.
        mesh.invert()

    weights = np.broadcast_to(weights, (ring_count, ring_size, len(JOINTS)))
    vertex_weights = weights.reshape(-1, len(JOINTS))[used]
    return Shape(mesh, vertex_weights, material, None if uvs is None else uvs.reshape(-1, 2)[used])


def _join_rings(ring_count, ring_size):
    """Find the (T, 3) triangles between successive rings, with a fan at each end."""
    grid = np.arange(ring_count * ring_size).reshape(ring_count, ring_size)
    grid[0] = grid[0, 0]
    grid[-1] = grid[-1, 0]
    following = np.roll(grid, -1, axis=1)
    quads = np.stack([grid[:-1], following[:-1], following[1:], grid[1:]], axis=-1)
    triangles = trimesh.geometry.triangulate_quads(quads.reshape(-1, 4))
    # Half of each quad in a fan has collapsed to a line.
    has_three_corners = (triangles != np.roll(triangles, 1, axis=1)).all(axis=1)
    return triangles[has_three_corners]


def tube(stations, material, *, across=(0, 0, 1), squash=1.0, ring_size=12):
    """Make a smooth tube.

    Args:
        stations: The (centre, radius, joint) that it passes through. The ends have radius 0.
        material: The name of a material.
        across: A direction in which the tube never runs, to orient its rings.
        squash: The scale of its cross-section along `across`.
        ring_size: How many vertices go round it.
    """
    centres, radii, joints = zip(*stations, strict=True)
    knots = np.arange(len(stations))
    ring_knots = np.linspace(0, knots[-1], _RINGS_PER_STATION * knots[-1] + 1)

    def at_rings(values):
        return PchipInterpolator(knots, values)(ring_knots)

    path = at_rings(np.array(centres, float))
    tangents = trimesh.unitize(np.gradient(path, axis=0))
    normals = trimesh.unitize(np.cross(tangents, across))
    binormals = np.cross(normals, tangents)
    angles = np.linspace(0, 2 * np.pi, ring_size, endpoint=False)[:, None]
    sections = normals[:, None] * np.cos(angles) + squash * binormals[:, None] * np.sin(angles)

    # Interpolating squares gives round ends. Rounding can take a 0 just below zero.
    squared_radii = at_rings(np.square(radii)).clip(0)
    rings = path[:, None] + np.sqrt(squared_radii)[:, None, None] * sections
    station_weights = [rigid_weights(joint) for joint in joints]
    weights = at_rings(station_weights).clip(0)
    return loft(rings, weights[:, None], material)
