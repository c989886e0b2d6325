"""Sketching each pose alone: finding every stroke that might be drawn."""

from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints, chunks, offsets
from rigcompile._draw.contour.chains import (
    CROWDED,
    INNER,
    IS_START,
    MARK,
    OUTLINE,
    POINT_SPACING,
    SALIENCY,
    SOURCE,
    TRACED,
    X,
    Y,
    smooth_chains,
)
from rigcompile._draw.contour.crowding import resolve_crowding
from rigcompile._draw.contour.curves import Curves, trace_curves
from rigcompile._draw.contour.looks import Look
from rigcompile._draw.contour.marks import NO_MARKS, Marks, trace_marks
from rigcompile._draw.contour.saliency import curve_saliency, has_painted_lines, saliency_map
from rigcompile._draw.contour.surface import (
    PAINT,
    MeshAnalysis,
    Surface,
    build_surface,
    choose_details,
    choose_marks,
    draws_paint,
)
from rigcompile._draw.contour.tracing import trace_inner_lines, trace_outline
from rigcompile._draw.occlusion import Occlusion
from rigcompile._draw.paint import MIN_SOLID_ALPHA, Paint, channel_at, least_alphas
from rigcompile._draw.projection import Viewport, is_in_window, project_figure, unproject
from rigcompile._draw.raster import EMPTY, barycentric
from rigcompile._draw.render import rasterize_cutouts
from rigcompile._draw.skinning import StageSkinner
from rigcompile._draw.strokes import StagePoses, StyleOptions
from rigcompile._jit.kernel import inlined, kernel
from rigcompile._jit.threads import ordered_map
from rigcompile._maths.vectors import TINY

_MAX_POINTS = 16_000  # in one pose; a figure usually has two or three thousand
_OUTLINE_WIDTH = 1.5  # line widths
_MAX_HOLE_POINTS = 40
_POSES_A_BLOCK = 16  # Whole SIMD vectors of frames, on any processor.
_SURFACES_KEPT = 8
_DETAIL_STEPS = 12  # in an octave of size on screen
_MIN_CLEARANCES_ACROSS = 20  # the figure, so that a tiny one keeps some inner lines


class Sketches(NamedTuple):
    """The P points of the candidate strokes of N poses."""

    points: Floats  # (P, 3): x and y on the pose's plane, and projected depth, in stage units
    rest_points: Floats  # (P, 3): the same spot on the model at rest, scaled into the unit cube
    faces: Ints  # (P,): the face that it lies on
    uvs: Floats  # (P, 2): the barycentric weights of that face's second and third corners
    saliency: Floats  # (P,)
    importance: Floats  # (P,): a factor on the error of drawing it badly, or not at all
    widths: Floats  # (P,) in line widths
    colours: Ints  # (P, 3) sRGB bytes
    kinds: Ints  # (P,): OUTLINE, MARK, INNER or CROWDED
    is_start: Bools  # (P,): whether a stroke starts here
    pose_starts: Ints  # (N + 1,): where each pose's run of points starts
    figure_sizes: Floats  # (N,) in stage units


class _Subject(NamedTuple):
    """All that the kernel needs to know of a figure in one look."""

    surface: Surface
    paint: Paint
    is_solid: Bools  # (T,): whether a face needs no alpha test
    marks: Marks
    curves: Curves
    curve_saliency: Floats


class Sketcher:
    """Sketches a figure in any of an actor's poses."""

    def __init__(self, analysis: MeshAnalysis, options: StyleOptions, poses: StagePoses) -> None:
        self._analysis = analysis
        self._options = options
        self._skinner = StageSkinner(analysis.mesh.vertices, poses)
        self._poses = poses
        self._occlusion = Occlusion(poses)
        self._surface = lru_cache(_SURFACES_KEPT)(self._build_surface)
        self._subject = lru_cache(_SURFACES_KEPT)(self._gather_subject)

    def sketch(self, which: Ints, threads: int) -> Sketches:
        """Sketch the poses that have these indices."""
        blocks = [which[block] for block in chunks(len(which), _POSES_A_BLOCK)]
        sketched = list(ordered_map(self._sketch_block, blocks, threads))
        counts = np.concatenate([np.diff(block.pose_starts) for block in sketched])
        fields = [np.concatenate(arrays) for arrays in zip(*sketched, strict=True)]
        return Sketches(*fields)._replace(pose_starts=offsets(counts))

    def _build_surface(self, line_width: float, has_face_lines: bool) -> tuple[Surface, Marks]:
        analysis = self._analysis
        details = choose_details(analysis, self._options, line_width)
        surface = build_surface(
            analysis, self._options, details, line_width=line_width, has_face_lines=has_face_lines
        )
        if has_face_lines:
            return surface, NO_MARKS
        return surface, choose_marks(analysis.features, details[0, PAINT], line_width)

    def _gather_subject(self, look: Look, line_width: float) -> _Subject:
        """Gather a look's paint and curves, for a line of some width in model units."""
        looks = self._analysis.looks
        has_face_lines = (
            looks.has_face_lines(look, self._options.medium) and self._options.detail != 0
        )
        surface, marks = self._surface(line_width, has_face_lines)
        is_painted = draws_paint(self._analysis, self._options, line_width)
        curves = looks.curves(
            look, face=has_face_lines, body=is_painted and has_painted_lines(surface)
        )
        paint = looks.paint(look)
        return _Subject(
            surface=surface,
            paint=paint,
            is_solid=least_alphas(paint) >= MIN_SOLID_ALPHA,
            marks=marks,
            curves=curves,
            curve_saliency=curve_saliency(surface, curves),
        )

    def _sketch_block(self, which: Ints) -> Sketches:
        capacity = len(which) * _MAX_POINTS
        out = Sketches(
            points=np.empty((capacity, 3), np.float32),
            rest_points=np.empty((capacity, 3), np.float32),
            faces=np.empty(capacity, np.int32),
            uvs=np.empty((capacity, 2), np.float32),
            saliency=np.empty(capacity, np.float32),
            importance=np.empty(capacity, np.float32),
            widths=np.empty(capacity, np.float32),
            colours=np.empty((capacity, 3), np.uint8),
            kinds=np.empty(capacity, np.uint8),
            is_start=np.empty(capacity, bool),
            pose_starts=np.zeros(len(which) + 1, np.int64),
            figure_sizes=np.empty(len(which)),
        )
        poses = self._poses
        medium = self._options.medium
        line_widths = medium.line_width / np.maximum(poses.scales[which], TINY)
        looks = self._analysis.looks.round(line_widths, poses.morphs[which], poses.shown[which])
        vertices_stage = self._skinner.skin(which)
        faces_shown = np.ascontiguousarray(poses.shown[which][:, self._analysis.mesh.face_parts])
        first = 0
        steps = np.rint(_DETAIL_STEPS * np.log2(line_widths))
        for (look, step), run in groupby(zip(looks, steps.tolist(), strict=True)):
            end = first + len(list(run))
            _sketch_poses(
                subject=self._subject(look, 2 ** (step / _DETAIL_STEPS)),
                vertices_stage=vertices_stage,
                faces_shown=faces_shown,
                planes=poses.planes[which],
                windows=poses.windows[which],
                poses=(first, end),
                line_width=medium.line_width,
                clearance_stage=medium.clearance * medium.line_width,
                out=out,
            )
            first = end
        count = out.pose_starts[-1]
        if self._occlusion:
            counts = np.diff(out.pose_starts)
            points_stage = unproject(out.points[:count], np.repeat(poses.planes[which], counts))
            out.kinds[:count][self._occlusion.hides(which, points_stage, counts)] = CROWDED
        # Copies let the unused capacity be freed.
        return out._replace(
            points=out.points[:count].copy(),
            rest_points=out.rest_points[:count].copy(),
            faces=out.faces[:count].copy(),
            uvs=out.uvs[:count].copy(),
            saliency=out.saliency[:count].copy(),
            importance=out.importance[:count].copy(),
            widths=out.widths[:count].copy(),
            colours=out.colours[:count].copy(),
            kinds=out.kinds[:count].copy(),
            is_start=out.is_start[:count].copy(),
        )


@kernel
def _sketch_poses(  # noqa: PLR0917
    subject: _Subject,
    vertices_stage: Floats,
    faces_shown: Bools,
    planes: Floats,
    windows: Floats,
    poses: tuple[int, int],
    line_width: float,
    clearance_stage: float,
    out: Sketches,
) -> None:
    """Fill `out` for a range of N poses: (N, V, 3) vertices, (N, T) shown faces, (N,) planes."""
    surface, paint, is_solid, marks, curves, curve_saliency = subject
    faces = surface.faces
    buffer = np.empty((_MAX_POINTS, SOURCE + 1))
    for pose in range(poses[0], poses[1]):
        shown = faces_shown[pose]
        screen, viewport, height, width = project_figure(
            vertices_stage[pose], faces, shown, planes[pose], windows[pose]
        )
        depth, face_ids = rasterize_cutouts(screen, faces, shown, is_solid, paint, height, width)

        outline_end = trace_outline(face_ids, buffer)
        pixels_a_line = line_width * viewport.scale
        marks_end = trace_marks(
            marks, faces, screen, depth, face_ids, pixels_a_line, buffer, outline_end
        )
        curves_end = trace_curves(
            curves, curve_saliency, faces, screen, depth, pixels_a_line, buffer, marks_end
        )
        saliency = saliency_map(surface, screen, depth, face_ids, viewport.figure_size)
        count = trace_inner_lines(saliency, buffer, curves_end)
        chains = buffer[:count]
        smooth_chains(chains, 0, outline_end)
        smooth_chains(chains, curves_end, count)

        start = out.pose_starts[pose]
        out.pose_starts[pose + 1] = start + count
        out.figure_sizes[pose] = viewport.figure_size / viewport.scale
        kinds = out.kinds[start:]
        for point in range(count):
            source = int(chains[point, SOURCE])
            if point < outline_end:
                kinds[point] = OUTLINE
            elif point < marks_end or (source != TRACED and curves.is_feature[source]):
                kinds[point] = MARK
            else:
                kinds[point] = INNER

        clearance = max(clearance_stage * viewport.scale, POINT_SPACING)
        clearance = min(clearance, viewport.figure_size / _MIN_CLEARANCES_ACROSS)
        resolve_crowding(chains, kinds, height, width, clearance)
        _locate_points(subject, screen, face_ids, viewport, chains, out, start)
        _describe_points(subject, chains, out, start)
        _thicken_outline(chains, outline_end, out.widths[start:])
        for point in range(start, start + count):
            if not is_in_window(windows[pose], out.points[point, 0], out.points[point, 1]):
                out.kinds[point] = CROWDED


@inlined
def _locate_points(  # noqa: PLR0917
    subject: _Subject,
    screen: Floats,
    face_ids: Ints,
    viewport: Viewport,
    chains: Floats,
    out: Sketches,
    start: int,
) -> None:
    """Fill in, from `start` on, where the chains' points lie: on the plane and on the model."""
    height, width = face_ids.shape
    faces = subject.surface.faces
    rest = subject.surface.rest_vertices
    face = 0
    for index in range(len(chains)):
        point = start + index
        x, y = chains[index, X], chains[index, Y]
        row = min(max(int(y + 0.5), 0), height - 1)
        column = min(max(int(x + 0.5), 0), width - 1)
        source = int(chains[index, SOURCE])
        if source != TRACED:
            face = subject.curves.faces[source]
        elif face_ids[row, column] != EMPTY:  # Only a mark can stray off. It keeps the last face.
            face = face_ids[row, column]
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        if source != TRACED:
            u, v = subject.curves.weights[source, 1], subject.curves.weights[source, 2]
        else:
            u, v = barycentric(screen, a, b, c, x, y)
        w = 1 - u - v

        z = w * screen[a, 2] + u * screen[b, 2] + v * screen[c, 2]
        out.points[point, 0] = viewport.left + x / viewport.scale
        out.points[point, 1] = viewport.bottom + y / viewport.scale
        out.points[point, 2] = z / viewport.scale
        out.faces[point] = face
        out.uvs[point, 0] = u
        out.uvs[point, 1] = v
        for axis in range(3):
            out.rest_points[point, axis] = w * rest[a, axis] + u * rest[b, axis] + v * rest[c, axis]


@inlined
def _describe_points(subject: _Subject, chains: Floats, out: Sketches, start: int) -> None:
    """Fill in, from `start` on, how much the located points count and how they are inked."""
    curves = subject.curves
    for index in range(len(chains)):
        point = start + index
        out.saliency[point] = chains[index, SALIENCY]
        out.is_start[point] = chains[index, IS_START] > 0
        source = int(chains[index, SOURCE])
        if source != TRACED:
            out.importance[point] = curves.importance[source]
            out.widths[point] = curves.widths[source]
            for channel in range(3):
                out.colours[point, channel] = 255 * curves.colours[source, channel]
            continue

        face = int(out.faces[point])
        u, v = np.float64(out.uvs[point, 0]), np.float64(out.uvs[point, 1])
        out.importance[point] = subject.surface.importance[face]
        out.widths[point] = 1.0
        for channel in range(3):
            out.colours[point, channel] = 255 * channel_at(subject.paint, face, u, v, channel)


@inlined
def _thicken_outline(chains: Floats, outline_end: int, widths: Floats) -> None:
    """Give the outline's loops a heavier line, but for small holes, which it would fill."""
    first = 0
    for end in range(1, outline_end + 1):
        if end == outline_end or chains[end, IS_START] > 0:
            for point in range(first, end if end - first > _MAX_HOLE_POINTS else first):
                widths[point] = _OUTLINE_WIDTH
            first = end
