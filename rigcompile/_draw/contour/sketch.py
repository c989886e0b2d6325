"""Sketching each pose alone: finding every stroke that might be drawn."""

from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints, chunks, offsets
from rigcompile._draw.contour.chains import (
    INNER,
    IS_START,
    MARK,
    OUTLINE,
    POINT_SPACING,
    SALIENCY,
    X,
    Y,
)
from rigcompile._draw.contour.crowding import resolve_crowding
from rigcompile._draw.contour.marks import Marks, trace_marks
from rigcompile._draw.contour.saliency import saliency_map
from rigcompile._draw.contour.surface import MeshAnalysis, Surface, build_surface
from rigcompile._draw.contour.tracing import trace_inner_lines, trace_outline
from rigcompile._draw.projection import Viewport, project_figure
from rigcompile._draw.raster import EMPTY, barycentric, rasterize
from rigcompile._draw.skinning import StageSkinner
from rigcompile._draw.strokes import StagePoses, StyleOptions
from rigcompile._jit.kernel import inlined, kernel
from rigcompile._jit.simd import LANES
from rigcompile._jit.threads import ordered_map

_MAX_POINTS = 8000  # in one pose; a figure usually has about a thousand
_MIN_CLEARANCES_ACROSS = 20  # the figure, so that a tiny one keeps some inner lines


class Sketches(NamedTuple):
    """The P points of the candidate strokes of N poses."""

    points: Floats  # (P, 3): x and y on the pose's plane, and projected depth, in stage units
    rest_points: Floats  # (P, 3): the same spot on the model at rest, scaled into the unit cube
    faces: Ints  # (P,): the face that it lies on
    uvs: Floats  # (P, 2): the barycentric weights of that face's second and third corners
    saliency: Floats  # (P,)
    kinds: Ints  # (P,): OUTLINE, MARK, INNER or CROWDED
    is_start: Bools  # (P,): whether a stroke starts here
    pose_starts: Ints  # (N + 1,): where each pose's run of points starts
    figure_sizes: Floats  # (N,) in stage units


class Sketcher:
    """Sketches a figure in any of an actor's poses."""

    def __init__(self, analysis: MeshAnalysis, options: StyleOptions, poses: StagePoses) -> None:
        self._surface, self._marks = build_surface(analysis, options, poses.scale)
        self._skinner = StageSkinner(analysis.mesh.vertices, poses)
        self._poses = poses
        self._medium = options.medium

    def sketch(self, which: Ints, threads: int) -> Sketches:
        """Sketch the poses that have these indices."""
        blocks = [which[block] for block in chunks(len(which), LANES)]
        sketched = list(ordered_map(self._sketch_block, blocks, threads))
        counts = np.concatenate([np.diff(block.pose_starts) for block in sketched])
        fields = [np.concatenate(arrays) for arrays in zip(*sketched, strict=True)]
        return Sketches(*fields)._replace(pose_starts=offsets(counts))

    def _sketch_block(self, which: Ints) -> Sketches:
        capacity = len(which) * _MAX_POINTS
        out = Sketches(
            points=np.empty((capacity, 3), np.float32),
            rest_points=np.empty((capacity, 3), np.float32),
            faces=np.empty(capacity, np.int32),
            uvs=np.empty((capacity, 2), np.float32),
            saliency=np.empty(capacity, np.float32),
            kinds=np.empty(capacity, np.uint8),
            is_start=np.empty(capacity, bool),
            pose_starts=np.zeros(len(which) + 1, np.int64),
            figure_sizes=np.empty(len(which)),
        )
        faces_shown = self._poses.shown[which][:, self._surface.parts]
        _sketch_poses(
            surface=self._surface,
            marks=self._marks,
            vertices_stage=self._skinner.skin(which),
            faces_shown=np.ascontiguousarray(faces_shown),
            planes=self._poses.planes[which],
            line_width=self._medium.line_width,
            clearance_stage=self._medium.clearance * self._medium.line_width,
            out=out,
        )
        # Copies let the unused capacity be freed.
        count = out.pose_starts[-1]
        return out._replace(
            points=out.points[:count].copy(),
            rest_points=out.rest_points[:count].copy(),
            faces=out.faces[:count].copy(),
            uvs=out.uvs[:count].copy(),
            saliency=out.saliency[:count].copy(),
            kinds=out.kinds[:count].copy(),
            is_start=out.is_start[:count].copy(),
        )


@kernel
def _sketch_poses(  # noqa: PLR0917
    surface: Surface,
    marks: Marks,
    vertices_stage: Floats,
    faces_shown: Bools,
    planes: Floats,
    line_width: float,
    clearance_stage: float,
    out: Sketches,
) -> None:
    """Fill `out` from (N, V, 3) vertices, (N, T) shown faces and the depths of (N,) planes."""
    faces = surface.faces
    buffer = np.empty((_MAX_POINTS, IS_START + 1))
    for pose in range(len(planes)):
        shown = faces_shown[pose]
        screen, viewport, height, width = project_figure(
            vertices_stage[pose], faces, shown, planes[pose]
        )
        depth, face_ids = rasterize(screen, faces, shown, height, width)

        outline_end = trace_outline(face_ids, buffer)
        marks_end = trace_marks(
            marks, faces, screen, depth, face_ids, line_width * viewport.scale, buffer, outline_end
        )
        saliency = saliency_map(surface, screen, depth, face_ids, viewport.figure_size)
        count = trace_inner_lines(saliency, buffer, marks_end)
        chains = buffer[:count]

        start = out.pose_starts[pose]
        out.pose_starts[pose + 1] = start + count
        out.figure_sizes[pose] = viewport.figure_size / viewport.scale
        kinds = out.kinds[start:]
        for point in range(count):
            if point < outline_end:
                kinds[point] = OUTLINE
            elif point < marks_end:
                kinds[point] = MARK
            else:
                kinds[point] = INNER

        clearance = max(clearance_stage * viewport.scale, POINT_SPACING)
        clearance = min(clearance, viewport.figure_size / _MIN_CLEARANCES_ACROSS)
        resolve_crowding(chains, kinds, height, width, clearance)
        for point in range(count):
            out.saliency[start + point] = chains[point, SALIENCY]
            out.is_start[start + point] = chains[point, IS_START] > 0

        _locate_points(surface, screen, depth, face_ids, viewport, chains, out, start)


@inlined
def _locate_points(  # noqa: PLR0917
    surface: Surface,
    screen: Floats,
    depth: Floats,
    face_ids: Ints,
    viewport: Viewport,
    chains: Floats,
    out: Sketches,
    start: int,
) -> None:
    """Fill in, from `start` on, where the chains' points lie: on the plane and on the model."""
    points = out.points
    rest_points = out.rest_points
    height, width = face_ids.shape
    faces = surface.faces
    rest = surface.rest_vertices
    z = 0.0
    face = 0
    for index in range(len(chains)):
        point = start + index
        x, y = chains[index, X], chains[index, Y]
        row = min(max(int(y + 0.5), 0), height - 1)
        column = min(max(int(x + 0.5), 0), width - 1)
        # Only a mark can stray off the figure. It keeps the last depth and face.
        if face_ids[row, column] != EMPTY:
            z = depth[row, column]
            face = face_ids[row, column]
        points[point, 0] = viewport.left + x / viewport.scale
        points[point, 1] = viewport.bottom + y / viewport.scale
        points[point, 2] = z / viewport.scale

        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        u, v = barycentric(screen, a, b, c, x, y)
        w = 1 - u - v
        out.faces[point] = face
        out.uvs[point, 0] = u
        out.uvs[point, 1] = v
        for axis in range(3):
            rest_points[point, axis] = w * rest[a, axis] + u * rest[b, axis] + v * rest[c, axis]
