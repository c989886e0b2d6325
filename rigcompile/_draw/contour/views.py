"""Orthographic views of a figure at rest, in which its face and its painted lines are found."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._deform.figure import Figure
from rigcompile._draw.paint import Paint
from rigcompile._draw.raster import EMPTY, MARGIN
from rigcompile._draw.render import Picture, face_fronts, render
from rigcompile._maths.transforms import apply_linear
from rigcompile._maths.vectors import unit
from rigcompile._rig.mesh import Mesh

# Each viewer's right, up and forward directions, as rows.
FRONT = np.diag([1.0, 1, -1])
BACK = np.diag([-1.0, 1, 1])
LEFT = np.array([[0.0, 0, -1], [0, 1, 0], [-1, 0, 0]])
RIGHT = np.array([[0.0, 0, 1], [0, 1, 0], [1, 0, 0]])
ABOVE = np.array([[1.0, 0, 0], [0, 0, -1], [0, -1, 0]])


class SurfacePoints(NamedTuple):
    """N points that are fixed to a mesh's surface, and so follow its skin and its morphs."""

    faces: Ints  # (N,)
    weights: Floats  # (N, 3) barycentric

    def locate(self, mesh: Mesh, vertices: Floats) -> Floats:
        """Find the (N, 3) points among (V, 3) vertices."""
        corners = vertices.take(mesh.faces.take(self.faces, axis=0), axis=0)
        return np.asarray(np.einsum("nc,nck->nk", self.weights, corners))


@dataclass(frozen=True, eq=False, kw_only=True)
class Sitter:
    """A mesh at rest, in *upright space*: it stands along +y and faces +z, in model units."""

    mesh: Mesh
    vertices: Floats  # (V, 3)
    fronts: Ints  # (T,) as `render` takes them
    morph_offsets: Floats  # (E, 3): those of the mesh's deltas

    @staticmethod
    def of(figure: Figure) -> "Sitter":
        """Stand a figure up, with its morph targets all at 0."""
        mesh = figure.mesh
        assert mesh is not None
        model = figure.model
        skinned = mesh.vertices
        linear = model.upright @ skinned.palette(model.skeleton.rest_world)[:, :3, :3]
        bindings = skinned.main_bindings
        deltas = skinned.deltas
        offsets = apply_linear(linear[bindings[deltas.vertices]], deltas.offsets)

        vertices = figure.rest_vertices @ model.upright.T
        rest_weights = model.skeleton.rest.morphs[0, deltas.morphs]
        np.subtract.at(vertices, deltas.vertices, rest_weights[:, None] * offsets)
        mirrored = np.linalg.det(linear)[bindings] < 0
        fronts = face_fronts(mesh, mirrored)
        return Sitter(mesh=mesh, vertices=vertices, fronts=fronts, morph_offsets=offsets)

    def morphed(self, morphs: Floats) -> Floats:
        """Give the (V, 3) vertices at (M,) morph weights."""
        deltas = self.mesh.vertices.deltas
        entries = np.flatnonzero((morphs != 0)[deltas.morphs])
        offsets = morphs[deltas.morphs[entries], None] * self.morph_offsets[entries]
        vertices = self.vertices.copy()
        np.add.at(vertices, deltas.vertices[entries], offsets)
        return vertices


@dataclass(frozen=True, eq=False)
class Framing:
    """What a view holds of upright space."""

    axes: Floats  # (3, 3), such as FRONT
    bounds: Floats  # (2, 2): the least and the greatest right and up
    scale: float  # pixels a model unit

    @property
    def shape(self) -> Ints:
        """The image's height and width, with its margins."""
        extent = np.ptp(self.bounds, axis=0)[::-1] * self.scale
        return np.asarray(extent.astype(int) + 2 * MARGIN + 2)

    def to_screen(self, points_upright: Floats) -> Floats:
        """Take (N, 3) points to screen space."""
        origin = np.append(self.bounds[0], 0)
        return np.asarray((points_upright @ self.axes.T - origin) * self.scale + MARGIN)


@dataclass(frozen=True, eq=False)
class View:
    """A picture of a mesh, and the way back from its pixels to the surface."""

    mesh: Mesh
    screen: Floats  # (V, 3)
    picture: Picture

    @cached_property
    def covered(self) -> Bools:
        """(H, W) whether a pixel shows any face."""
        return np.asarray(self.picture.face_ids != EMPTY)

    @cached_property
    def frontality(self) -> Floats:
        """(H, W) from 1 where a face looks at the viewer, to 0 edge-on or off the figure."""
        face_ids = self.picture.face_ids
        by_face = np.zeros(len(self.mesh.faces) + 1, np.float32)  # The last is that of EMPTY.
        seen = np.flatnonzero(np.bincount(face_ids[self.covered]))
        a, b, c = self.screen[self.mesh.faces[seen].T]
        by_face[seen] = np.abs(unit(np.cross(b - a, c - a))[:, 2])
        return np.asarray(by_face[face_ids])

    def beside(self, xy: Floats, radius: int) -> Bools:
        """Flag the (H, W) pixels within a square's radius of any of (N, 2) points."""
        height, width = self.covered.shape
        steps = np.arange(-radius, radius + 1)
        columns, rows = np.rint(xy).astype(int).T[..., None, None]
        near_rows = (rows + steps[:, None]).clip(0, height - 1)
        near_columns = (columns + steps).clip(0, width - 1)
        flags = np.zeros((height, width), bool)
        flags[near_rows, near_columns] = True
        return flags

    def points_at(self, xy: Floats) -> SurfacePoints:
        """Find what lies under (N, 2) points, whose pixels must be covered."""
        columns, rows = np.rint(xy).astype(int).T
        faces = self.picture.face_ids[rows, columns].astype(np.int64)
        corners = self.screen[:, :2].take(self.mesh.faces.take(faces, axis=0).T, axis=0)
        a, b, c = corners - xy
        areas = np.stack([_cross_2d(b, c), _cross_2d(c, a), _cross_2d(a, b)], axis=1)
        # A point may lie just outside the face that its pixel shows.
        weights = (areas / areas.sum(axis=1, keepdims=True)).clip(min=0)
        return SurfacePoints(faces, weights / weights.sum(axis=1, keepdims=True))


def take_view(
    sitter: Sitter, vertices: Floats, framing: Framing, *, paint: Paint, shown: Bools
) -> View:
    """Render the (T,) shown faces of a sitter, whose morphs have put it at (V, 3) vertices."""
    mesh = sitter.mesh
    screen = framing.to_screen(vertices)
    picture = render(screen, mesh.faces, shown, paint, fronts=sitter.fronts, shape=framing.shape)
    return View(mesh, screen, picture)


def _cross_2d(a: Floats, b: Floats) -> Floats:
    return np.asarray(a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0])
