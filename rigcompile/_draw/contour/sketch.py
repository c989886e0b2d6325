"""Sketching each pose alone: finding every stroke that might be drawn."""

from functools import lru_cache
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Floats, Ints, chunks
from rigcompile._draw.contour.candidates import trace_candidates
from rigcompile._draw.contour.chains import CROWDED, POINT_SPACING
from rigcompile._draw.contour.crowding import resolve_crowding
from rigcompile._draw.contour.curves import Curves
from rigcompile._draw.contour.looks import Look
from rigcompile._draw.contour.marks import NO_MARKS, Marks
from rigcompile._draw.contour.saliency import Cues, curve_saliency, gather_cues, has_painted_lines
from rigcompile._draw.contour.sketches import Sketches, join_sketches, locate_chains
from rigcompile._draw.contour.surface import (
    PAINT,
    MeshAnalysis,
    Surface,
    build_surface,
    choose_details,
    choose_marks,
    draws_paint,
)
from rigcompile._draw.depth_images import Cutouts, find_cutouts, render_depth
from rigcompile._draw.occlusion import Occlusion
from rigcompile._draw.projection import unproject
from rigcompile._draw.skinning import StageSkinner
from rigcompile._draw.strokes import StagePoses, StyleOptions
from rigcompile._jit.threads import ordered_map
from rigcompile._maths.vectors import TINY

_POSES_A_BLOCK = 16  # Whole SIMD vectors of frames, on any processor.
_IMAGES_AT_ONCE = 4  # They should stay in the cache from one kernel to the next.
_SURFACES_KEPT = 8
_DETAIL_STEPS = 12  # in an octave of size on screen
_MIN_CLEARANCES_ACROSS = 20  # the figure, so that a tiny one keeps some inner lines


class _Subject(NamedTuple):
    """All that the kernels need to know of a figure in one look."""

    surface: Surface
    cues: Cues
    cutouts: Cutouts | None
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
        sketched = ordered_map(self._sketch_block, blocks, threads)
        return join_sketches(list(chain.from_iterable(sketched)))

    def _build_surface(
        self, line_width: float, has_face_lines: bool
    ) -> tuple[Surface, Cues, Marks]:
        analysis = self._analysis
        details = choose_details(analysis, self._options, line_width)
        surface = build_surface(
            analysis, self._options, details, line_width=line_width, has_face_lines=has_face_lines
        )
        marks = NO_MARKS
        if not has_face_lines:
            marks = choose_marks(analysis.features, details[0, PAINT], line_width)
        return surface, gather_cues(surface), marks

    def _gather_subject(self, look: Look, line_width: float) -> _Subject:
        """Gather a look's paint and curves, for a line of some width in model units."""
        looks = self._analysis.looks
        has_face_lines = (
            looks.has_face_lines(look, self._options.medium) and self._options.detail != 0
        )
        surface, cues, marks = self._surface(line_width, has_face_lines)
        is_painted = draws_paint(self._analysis, self._options, line_width)
        curves = looks.curves(
            look, face=has_face_lines, body=is_painted and has_painted_lines(surface)
        )
        return _Subject(
            surface=surface,
            cues=cues,
            cutouts=find_cutouts(looks.paint(look)),
            marks=marks,
            curves=curves,
            curve_saliency=curve_saliency(surface, curves),
        )

    def _sketch_block(self, which: Ints) -> list[Sketches]:
        """Sketch a block of poses, a few that have the same subject at a time."""
        poses = self._poses
        line_widths = self._options.medium.line_width / np.maximum(poses.scales[which], TINY)
        looks = self._analysis.looks.round(line_widths, poses.morphs[which], poses.shown[which])
        steps = np.rint(_DETAIL_STEPS * np.log2(line_widths))
        vertices_stage = self._skinner.skin(which)
        sketched = []
        first = 0
        for (look, step), run in groupby(zip(looks, steps.tolist(), strict=True)):
            subject = self._subject(look, 2 ** (step / _DETAIL_STEPS))
            count = len(list(run))
            for few in chunks(count, _IMAGES_AT_ONCE):
                rows = slice(first + few.start, first + few.stop)
                sketched.append(self._sketch_subject(subject, which[rows], vertices_stage[rows]))
            first += count
        if not self._occlusion:
            return sketched

        sketches = join_sketches(sketched)
        counts = np.diff(sketches.pose_starts)
        points_stage = unproject(sketches.points, np.repeat(poses.planes[which], counts))
        sketches.kinds[self._occlusion.hides(which, points_stage, counts)] = CROWDED
        return [sketches]

    def _sketch_subject(self, subject: _Subject, which: Ints, vertices_stage: Floats) -> Sketches:
        medium = self._options.medium
        planes, windows = self._poses.planes[which], self._poses.windows[which]
        shown = self._poses.shown[which].take(self._analysis.mesh.face_parts, axis=1)
        images, viewports = render_depth(
            vertices_stage,
            subject.surface.faces,
            shown,
            planes=planes,
            windows=windows,
            cutouts=subject.cutouts,
        )
        line_widths = medium.line_width * viewports.scales
        chains = trace_candidates(
            images,
            cues=subject.cues,
            marks=subject.marks,
            curves=subject.curves,
            curve_saliency=subject.curve_saliency,
            figure_sizes=viewports.figure_sizes,
            line_widths=line_widths,
        )
        clearances = np.maximum(medium.clearance * line_widths, POINT_SPACING)
        clearances = np.minimum(clearances, viewports.figure_sizes / _MIN_CLEARANCES_ACROSS)
        resolve_crowding(chains, viewports.shapes, clearances)
        return locate_chains(
            chains,
            images,
            viewports,
            surface=subject.surface,
            curves=subject.curves,
            windows=windows,
        )
