"""Styles that draw the same edges in every frame."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Floats, Ints, chunks, offsets
from rigcompile._deform.figure import Figure
from rigcompile._draw.decimate import decimate
from rigcompile._draw.edges import wire_edges
from rigcompile._draw.hidden_lines import visible_pieces
from rigcompile._draw.skinning import StageSkinner
from rigcompile._draw.strokes import StagePoses, Strokes, Style, StyleOptions
from rigcompile._jit.simd import LANES
from rigcompile._jit.threads import ordered_map
from rigcompile._rig.mesh import Mesh, SkinnedVertices
from rigcompile._stage.camera import PHONE

_EDGES_PER_VISIBLE_SEGMENT = (
    1.8  # About half of a closed mesh's edges face away, and some others are cut in two.
)


@dataclass(frozen=True, eq=False)
class Wire:
    points: SkinnedVertices
    edges: Ints  # (E, 2)
    parts: Ints | None = None  # (V,): the part that each vertex is shown with

    def draw(self, poses: StagePoses, threads: int) -> Iterator[Strokes]:
        skin = StageSkinner(self.points, poses).skin

        def draw_block(block: slice) -> Strokes:
            ends = skin(block)[:, self.edges]
            if self.parts is None:
                return Strokes(ends.reshape(-1, 2, 3), np.full(len(ends), len(self.edges)))
            shown = poses.shown[block][:, self.parts[self.edges]].all(2)
            return Strokes(ends[shown], shown.sum(1))

        return ordered_map(draw_block, chunks(len(poses), LANES), threads)


@dataclass(frozen=True, eq=False)
class VisibleWire:
    """A wire without its hidden lines. Past the budget, the shortest pieces go."""

    points: SkinnedVertices
    edges: Ints  # (E, 2)
    faces: Ints  # (T, 3)
    parts: Ints  # (V,)
    budget: int | None

    def draw(self, poses: StagePoses, threads: int) -> Iterator[Strokes]:
        skin, faces = StageSkinner(self.points, poses).skin, self.faces.astype(np.int32)

        def draw_block(block: slice) -> Strokes:
            vertices, shown = skin(block), poses.shown[block][:, self.parts]
            faces_shown, edges_shown = (
                np.ascontiguousarray(shown[:, each].all(2)) for each in (faces, self.edges)
            )
            pieces = visible_pieces(
                vertices, faces, faces_shown, self.edges, edges_shown, poses.planes[block]
            )
            pieces = pieces[np.lexsort((-pieces[:, 4], pieces[:, 0]))]
            pose, edge = pieces[:, :2].T.astype(int)
            counts = np.bincount(pose, minlength=len(vertices))
            kept = np.arange(len(pose)) - offsets(counts)[pose] < (self.budget or len(pose))
            ends = _between(vertices[pose[kept, None], self.edges[edge[kept]]], pieces[kept, 2:4])
            return Strokes(ends, np.bincount(pose[kept], minlength=len(vertices)))

        return ordered_map(draw_block, chunks(len(poses), LANES), threads)


def _between(ends: Floats, shares: Floats) -> Floats:
    """The points that lie (S, 2) shares of the way along (S, 2, 3) segments, as measured on screen."""
    near, far = np.maximum(PHONE.eye[2] - ends[..., 2], 1e-6).T[..., None]
    shares = shares * near / (shares * near + (1 - shares) * far)
    return np.asarray(ends[:, :1] + shares[..., None] * (ends[:, 1:] - ends[:, :1]))


def wire_within(
    mesh: Mesh, rest: Floats, budget: int | None, hidden_lines: bool
) -> Wire | VisibleWire:
    """The mesh's wireframe, decimated if it has more edges than the budget. `rest` is its (V, 3) vertices."""
    points, parts, faces = mesh.vertices, mesh.vertex_parts, mesh.faces
    edges = wire_edges(rest, faces, mesh.lines)
    if budget and len(edges) > (
        most := budget if hidden_lines else int(budget * _EDGES_PER_VISIBLE_SEGMENT)
    ):
        kept, edges, faces = decimate(mesh, rest, most)
        points, parts = points.subset(kept), parts[kept]
    if hidden_lines or not len(faces):
        return Wire(points, edges[:budget], parts)
    return VisibleWire(points, edges, faces, parts, budget)


def _configure(figure: Figure, options: StyleOptions) -> Wire | VisibleWire:
    assert figure.mesh is not None
    return wire_within(figure.mesh, figure.rest_vertices, options.budget, options.hidden_lines)


WIRE: Style[Figure] = Style(
    analyse=lambda figure: figure, configure=_configure, flat=False, needs_budget=False
)
