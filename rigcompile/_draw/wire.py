"""The `wire` style: a wireframe, which has the same edges in every frame."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints, chunks, offsets
from rigcompile._deform.figure import Figure
from rigcompile._draw.clipping import Clipper, Pieces
from rigcompile._draw.colours import vertex_colours
from rigcompile._draw.decimate import decimate
from rigcompile._draw.edges import wire_edges
from rigcompile._draw.hidden_lines import EDGE, LENGTH, POSE, T_END, T_START, visible_pieces
from rigcompile._draw.skinning import StageSkinner
from rigcompile._draw.strokes import Anchors, StagePoses, Strokes, Style, StyleOptions
from rigcompile._jit.simd import LANES
from rigcompile._jit.threads import ordered_map
from rigcompile._maths.vectors import length
from rigcompile._rig.mesh import SkinnedVertices
from rigcompile._stage.camera import PHONE

# About half of a closed mesh's edges face away, and some others are cut in two.
_EDGES_PER_VISIBLE_SEGMENT = 1.8
_MIN_EYE_DISTANCE = 1e-6  # keeps the perspective division finite for a point at or behind the eye
_WHOLE_EDGE = np.array([0.0, 1.0])  # the fractions of its length that it runs between


@dataclass(frozen=True, eq=False)
class Wireframe:
    """Edges between skinned vertices."""

    vertices: SkinnedVertices
    edges: Ints  # (E, 2)
    vertex_parts: Ints | None = None  # (V,): the part that each is shown with; None for always
    vertex_colours: Floats | None = None  # (V, 3) sRGB

    def edges_shown(self, parts_shown: Bools) -> Bools:
        """Flag the edges that are shown, (N, E), from the (N, parts) that are."""
        if self.vertex_parts is None:
            return np.ones((len(parts_shown), len(self.edges)), bool)
        return np.asarray(parts_shown[:, self.vertex_parts[self.edges]].all(axis=2))

    def anchor(self, edges: Ints, fractions: Floats) -> Anchors:
        """Pin S segments to the (S,) edges that they lie on, between (S, 2) fractions of each."""
        corners = self.edges[edges]
        # Where an edge is cut short, its end is joined to nothing.
        loose_ends = len(self.vertices) + 2 * edges[:, None] + [0, 1]
        colours = self.vertex_colours
        return Anchors(
            vertices=self.vertices,
            corners=np.stack([corners, corners], axis=1),
            weights=np.stack([1 - fractions, fractions], axis=-1),
            nodes=np.where(fractions == _WHOLE_EDGE, corners, loose_ends),
            colours=None if colours is None else colours[corners].mean(axis=1),
        )


@dataclass(frozen=True, eq=False)
class Wire:
    """Draws a wireframe, whether or not its own faces hide its edges."""

    wireframe: Wireframe
    options: StyleOptions

    def draw(self, poses: StagePoses, threads: int) -> Iterator[Strokes]:
        """Draw each pose as one segment for each edge that is shown."""
        wireframe = self.wireframe
        needs_anchors = self.options.medium.needs_anchors
        skinner = StageSkinner(wireframe.vertices, poses)
        clipper = Clipper(poses, to_window=self.options.is_fitted)

        def draw_block(block: slice) -> Strokes:
            shown = wireframe.edges_shown(poses.shown[block])
            vertices_stage = skinner.skin(block)
            ends = vertices_stage[:, wireframe.edges][shown]
            may_cut = clipper.may_cut(block, vertices_stage)
            if not (may_cut or needs_anchors):
                return Strokes(ends, shown.sum(axis=1))

            edge_poses, edges = np.nonzero(shown)
            pieces = Pieces(edge_poses, edges, ends, np.tile(_WHOLE_EDGE, (len(edges), 1)))
            if may_cut:
                pieces = clipper.clip(block, pieces)
            return _draw_pieces(wireframe, pieces, len(shown), self.options)

        return ordered_map(draw_block, chunks(len(poses), LANES), threads)


@dataclass(frozen=True, eq=False)
class VisibleWire:
    """Draws a wireframe without its hidden lines."""

    wireframe: Wireframe
    faces: Ints  # (T, 3) int32
    options: StyleOptions

    def draw(self, poses: StagePoses, threads: int) -> Iterator[Strokes]:
        """Draw the visible pieces of the edges in each pose. Past the budget, the shortest go."""
        wireframe = self.wireframe
        skinner = StageSkinner(wireframe.vertices, poses)
        clipper = Clipper(poses, to_window=self.options.is_fitted)

        def draw_block(block: slice) -> Strokes:
            vertices_stage = skinner.skin(block)
            found = self._find_pieces(vertices_stage, poses, block)
            found = found[_longest_first(found[:, POSE], found[:, LENGTH])]
            piece_poses = found[:, POSE].astype(int)
            edges = found[:, EDGE].astype(int)
            edge_ends = vertices_stage[piece_poses[:, None], wireframe.edges[edges]]
            fractions = _undo_perspective(edge_ends, found[:, T_START : T_END + 1])
            pieces = Pieces(piece_poses, edges, edge_ends, fractions)
            if clipper.may_cut(block, vertices_stage):
                pieces = clipper.clip(block, pieces)
            pieces = pieces.take(_within_budget(pieces.poses, self.options.budget))
            return _draw_pieces(wireframe, pieces, len(vertices_stage), self.options)

        return ordered_map(draw_block, chunks(len(poses), LANES), threads)

    def _find_pieces(self, vertices_stage: Floats, poses: StagePoses, block: slice) -> Floats:
        parts_shown = poses.shown[block]
        vertices_shown = parts_shown[:, self.wireframe.vertex_parts]
        # Any other memory layout would compile the kernel a second time.
        faces_shown = np.ascontiguousarray(vertices_shown[:, self.faces].all(axis=2))
        edges_shown = np.ascontiguousarray(self.wireframe.edges_shown(parts_shown))
        return visible_pieces(
            vertices_stage=vertices_stage,
            faces=self.faces,
            faces_shown=faces_shown,
            edges=self.wireframe.edges,
            edges_shown=edges_shown,
            planes=poses.planes[block],
            windows=poses.windows[block],
        )


def _draw_pieces(
    wireframe: Wireframe, pieces: Pieces, pose_count: int, options: StyleOptions
) -> Strokes:
    """Make strokes of pieces. Another actor may have cut edges in two, and so passed the budget."""
    ends = pieces.points_at(pieces.fractions)
    counts = np.bincount(pieces.poses, minlength=pose_count)
    budget = options.budget
    if budget is not None and counts.max() > budget:
        order = _longest_first(pieces.poses, length(ends[:, 1] - ends[:, 0]))
        kept = order[_within_budget(pieces.poses[order], budget)]
        pieces = pieces.take(kept)
        ends = ends[kept]
        counts = counts.clip(max=budget)
    if not options.medium.needs_anchors:
        return Strokes(ends, counts)
    return Strokes(ends, counts, wireframe.anchor(pieces.edges, pieces.fractions))


def _longest_first(poses: Ints | Floats, lengths: Floats) -> Ints:
    """Order pieces by pose, and then longest first."""
    return np.asarray(np.lexsort((-lengths, poses)))


def _within_budget(poses: Ints, budget: int | None) -> Bools:
    """Flag the first `budget` pieces of each pose. They come pose by pose."""
    if budget is None:
        return np.ones(len(poses), bool)
    ranks = np.arange(len(poses)) - offsets(np.bincount(poses))[poses]
    return np.asarray(ranks < budget)


def _undo_perspective(ends: Floats, t_screen: Floats) -> Floats:
    """Turn (S, 2) fractions of the way along (S, 2, 3) segments on screen into true fractions."""
    eye_distances = np.maximum(PHONE.eye[2] - ends[..., 2], _MIN_EYE_DISTANCE)
    start_weight = (1 - t_screen) * eye_distances[:, 1:]
    end_weight = t_screen * eye_distances[:, :1]
    return np.asarray(end_weight / (end_weight + start_weight))


def _configure(figure: Figure, options: StyleOptions) -> Wire | VisibleWire:
    """Find a figure's wireframe, and decimate it if it has too many edges for the budget."""
    mesh = figure.mesh
    assert mesh is not None
    vertices = mesh.vertices
    vertex_parts = mesh.vertex_parts
    colours = vertex_colours(mesh) if options.medium.needs_anchors else None
    faces = mesh.faces
    edges = wire_edges(figure.rest_vertices, faces, mesh.lines)

    budget = options.budget
    if budget is not None:
        max_edges = budget if options.hidden_lines else int(budget * _EDGES_PER_VISIBLE_SEGMENT)
        if len(edges) > max_edges:
            kept, edges, faces = decimate(mesh, figure.rest_vertices, max_edges)
            vertices = vertices.subset(kept)
            vertex_parts = vertex_parts[kept]
            colours = None if colours is None else colours[kept]

    if options.hidden_lines or not len(faces):
        return Wire(Wireframe(vertices, edges[:budget], vertex_parts, colours), options)
    wireframe = Wireframe(vertices, edges, vertex_parts, colours)
    return VisibleWire(wireframe, faces.astype(np.int32), options)


WIRE: Style[Figure] = Style(
    analyse=lambda figure: figure,
    configure=_configure,
    flat=False,
    needs_budget=False,
    draws_from="edges",
)
