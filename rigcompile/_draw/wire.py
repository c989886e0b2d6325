"""The `wire` style: a wireframe, which has the same edges in every frame."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints, chunks, offsets
from rigcompile._deform.figure import Figure
from rigcompile._draw.decimate import decimate
from rigcompile._draw.edges import wire_edges
from rigcompile._draw.hidden_lines import EDGE, LENGTH, POSE, T_END, T_START, visible_pieces
from rigcompile._draw.skinning import StageSkinner
from rigcompile._draw.strokes import StagePoses, Strokes, Style, StyleOptions
from rigcompile._jit.simd import LANES
from rigcompile._jit.threads import ordered_map
from rigcompile._rig.mesh import SkinnedVertices
from rigcompile._stage.camera import PHONE

# About half of a closed mesh's edges face away, and some others are cut in two.
_EDGES_PER_VISIBLE_SEGMENT = 1.8
_MIN_EYE_DISTANCE = 1e-6  # keeps the perspective division finite for a point at or behind the eye


@dataclass(frozen=True, eq=False)
class Wire:
    """Draws edges between skinned vertices, whether or not anything hides them."""

    vertices: SkinnedVertices
    edges: Ints  # (E, 2)
    vertex_parts: Ints | None = None  # (V,): the part that each is shown with; None for always

    def draw(self, poses: StagePoses, threads: int) -> Iterator[Strokes]:
        """Draw each pose as one segment for each edge that is shown."""
        skinner = StageSkinner(self.vertices, poses)

        def draw_block(block: slice) -> Strokes:
            ends = skinner.skin(block)[:, self.edges]
            if self.vertex_parts is None:
                counts = np.full(len(ends), len(self.edges))
                return Strokes(ends.reshape(-1, 2, 3), counts)
            edge_parts = self.vertex_parts[self.edges]
            edges_shown = poses.shown[block][:, edge_parts].all(axis=2)
            return Strokes(ends[edges_shown], edges_shown.sum(axis=1))

        return ordered_map(draw_block, chunks(len(poses), LANES), threads)


@dataclass(frozen=True, eq=False, kw_only=True)
class VisibleWire:
    """Draws a wireframe without its hidden lines."""

    vertices: SkinnedVertices
    edges: Ints  # (E, 2)
    faces: Ints  # (T, 3) int32
    vertex_parts: Ints  # (V,): the part that each is shown with
    budget: int | None

    def draw(self, poses: StagePoses, threads: int) -> Iterator[Strokes]:
        """Draw the visible pieces of the edges in each pose. Past the budget, the shortest go."""
        skinner = StageSkinner(self.vertices, poses)

        def draw_block(block: slice) -> Strokes:
            vertices_stage = skinner.skin(block)
            pieces = self._find_pieces(vertices_stage, poses.shown[block], poses.planes[block])
            pieces = _longest_pieces(pieces, self.budget)
            piece_poses = pieces[:, POSE].astype(int)
            piece_edges = self.edges[pieces[:, EDGE].astype(int)]
            edge_ends = vertices_stage[piece_poses[:, None], piece_edges]
            ends = _perspective_lerp(edge_ends, pieces[:, T_START : T_END + 1])
            return Strokes(ends, np.bincount(piece_poses, minlength=len(vertices_stage)))

        return ordered_map(draw_block, chunks(len(poses), LANES), threads)

    def _find_pieces(self, vertices_stage: Floats, parts_shown: Bools, planes: Floats) -> Floats:
        vertices_shown = parts_shown[:, self.vertex_parts]
        # Any other memory layout would compile the kernel a second time.
        faces_shown = np.ascontiguousarray(vertices_shown[:, self.faces].all(axis=2))
        edges_shown = np.ascontiguousarray(vertices_shown[:, self.edges].all(axis=2))
        return visible_pieces(
            vertices_stage=vertices_stage,
            faces=self.faces,
            faces_shown=faces_shown,
            edges=self.edges,
            edges_shown=edges_shown,
            planes=planes,
        )


def _longest_pieces(pieces: Floats, budget: int | None) -> Floats:
    """Sort pieces by pose and then longest first, and keep at most `budget` in each pose."""
    pieces = pieces[np.lexsort((-pieces[:, LENGTH], pieces[:, POSE]))]
    if budget is None:
        return pieces
    poses = pieces[:, POSE].astype(int)
    pose_starts = offsets(np.bincount(poses))
    ranks = np.arange(len(pieces)) - pose_starts[poses]
    return np.asarray(pieces[ranks < budget])


def _perspective_lerp(ends: Floats, t_screen: Floats) -> Floats:
    """Find the points at (S, 2) fractions of the way along (S, 2, 3) segments, as on screen."""
    eye_distances = np.maximum(PHONE.eye[2] - ends[..., 2], _MIN_EYE_DISTANCE)
    start_weight = (1 - t_screen) * eye_distances[:, 1:]
    end_weight = t_screen * eye_distances[:, :1]
    t_stage = end_weight / (end_weight + start_weight)
    start = ends[:, :1]
    end = ends[:, 1:]
    return np.asarray(start + t_stage[..., None] * (end - start))


def _configure(figure: Figure, options: StyleOptions) -> Wire | VisibleWire:
    """Find a figure's wireframe, and decimate it if it has too many edges for the budget."""
    mesh = figure.mesh
    assert mesh is not None
    vertices = mesh.vertices
    vertex_parts = mesh.vertex_parts
    faces = mesh.faces
    edges = wire_edges(figure.rest_vertices, faces, mesh.lines)

    budget = options.budget
    if budget is not None:
        max_edges = budget if options.hidden_lines else int(budget * _EDGES_PER_VISIBLE_SEGMENT)
        if len(edges) > max_edges:
            kept, edges, faces = decimate(mesh, figure.rest_vertices, max_edges)
            vertices = vertices.subset(kept)
            vertex_parts = vertex_parts[kept]

    if options.hidden_lines or not len(faces):
        return Wire(vertices, edges[:budget], vertex_parts)
    return VisibleWire(
        vertices=vertices,
        edges=edges,
        faces=faces.astype(np.int32),
        vertex_parts=vertex_parts,
        budget=budget,
    )


WIRE: Style[Figure] = Style(
    analyse=lambda figure: figure,
    configure=_configure,
    flat=False,
    needs_budget=False,
    draws_from="edges",
)
