"""The paint and the curves of a figure, as it looks in each pose.

Finding curves is slow, and they must not shimmer. So a pose's size on screen, its expression and
its paint are rounded to a *look*, and the curves of each look are found once. Between one look and
the next, they ride on the mesh.
"""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._draw.colours import colours_at
from rigcompile._draw.contour.curves import NO_CURVES, Curves, join_curves
from rigcompile._draw.contour.face_lines import Expression, FaceTracer
from rigcompile._draw.contour.painted_lines import find_painted_lines
from rigcompile._draw.contour.views import Sitter
from rigcompile._draw.paint import ALPHA, Paint, repaint
from rigcompile._draw.strokes import Medium
from rigcompile._maths.vectors import length

_LEVELS_AN_OCTAVE = 2
_MAX_LEVEL = 80
# In line widths. A smaller face has room only for `marks`. Thin lines can be made thinner for it.
_MIN_EYE_GAP = 6.0
_MIN_THIN_EYE_GAP = 4.0
_LINES_A_STEP = 1.5  # that a morph moves the face, before it has a new look
_MAX_STEPS = 3  # from a morph's weight of 0 to 1
_UV_STEPS = 16
_OPACITY_STEPS = 4
_LOOKS_KEPT = 512
_BODIES_KEPT = 16


class Look(NamedTuple):
    """A figure's appearance, rounded."""

    level: int  # of detail: the line's width in model units, as a logarithm
    morphs: tuple[float, ...]  # (M,) 0 for those that change neither the face nor the paint
    opacities: tuple[float, ...]  # (P,) 0 for a part that is not shown

    @property
    def line_width(self) -> float:
        """In model units."""
        return float(2 ** (self.level / _LEVELS_AN_OCTAVE))


class Looks:
    """Finds the paint and the curves of one figure's looks, and remembers the curves."""

    def __init__(self, sitter: Sitter, paint: Paint, face: FaceTracer | None) -> None:
        self._sitter = sitter
        self._paint = paint
        self._face = face
        mesh = sitter.mesh
        self._framed = face.framed_faces if face else np.zeros(len(mesh.faces), bool)
        self._body_parts = np.unique(mesh.face_parts[~self._framed])
        uv_deltas = mesh.uv_deltas
        self._uv_morphs = np.unique(uv_deltas.morphs)
        self._body_uv_morphs = np.unique(uv_deltas.morphs[~self._framed[uv_deltas.corners // 3]])
        self._face_motions = cache(self._measure_face_motions)
        self.face_lines = lru_cache(_LOOKS_KEPT)(self._find_face_lines)
        self._painted_lines = lru_cache(_BODIES_KEPT)(self._find_painted_lines)

    def round(self, line_widths: Floats, morphs: Floats, shown: Bools) -> list[Look]:
        """Round N poses, from their (N,) line widths in model units, (N, M) morphs and parts."""
        levels: Ints = np.rint(_LEVELS_AN_OCTAVE * np.log2(line_widths))
        levels = levels.clip(-_MAX_LEVEL, _MAX_LEVEL).astype(int)
        rounded_widths = 2.0 ** (levels / _LEVELS_AN_OCTAVE)
        motions = self._face_motions(morphs.shape[1])
        steps = np.rint(motions / (_LINES_A_STEP * rounded_widths[:, None]))
        steps = steps.clip(max=_MAX_STEPS)
        steps[:, self._uv_morphs] = _UV_STEPS
        weights = np.rint(morphs * steps) / np.maximum(steps, 1)

        opacities = self._sitter.mesh.opacities(morphs)
        # A part that a scene shows is seen, whatever its material says.
        opacities = np.where(opacities > 0, np.ceil(opacities * _OPACITY_STEPS) / _OPACITY_STEPS, 1)
        rows = zip(levels.tolist(), weights.tolist(), (opacities * shown).tolist(), strict=True)
        return [Look(level, tuple(each), tuple(parts)) for level, each, parts in rows]

    def has_face_lines(self, look: Look, medium: Medium) -> bool:
        """Tell whether the face is large enough to be drawn with its own lines."""
        face = self._face
        min_gap = _MIN_THIN_EYE_GAP if medium.is_thin else _MIN_EYE_GAP
        return face is not None and face.features.eye_gap > min_gap * look.line_width

    def paint(self, look: Look) -> Paint:
        """Give the paint, with its textures slid and its parts faded."""
        mesh = self._sitter.mesh
        return repaint(self._paint, mesh, np.array(look.morphs), np.array(look.opacities))

    def colours_at(self, faces: Ints, uvs: Floats, *, morphs: Floats, counts: Ints) -> Floats:
        """Sample (S, 3) sRGB at points of N poses, which have (N, M) morphs and (N,) points."""
        # Of a look, only its slid textures change a colour.
        slides = np.zeros_like(morphs)
        slides[:, self._uv_morphs] = np.rint(morphs[:, self._uv_morphs] * _UV_STEPS) / _UV_STEPS
        distinct, numbers = np.unique(slides, axis=0, return_inverse=True)
        opacities = self._paint.part_colours[:, ALPHA]
        colours = np.empty((len(faces), 3))
        for number, weights in enumerate(distinct):
            paint = repaint(self._paint, self._sitter.mesh, weights, opacities)
            points = np.repeat(numbers.ravel() == number, counts)
            colours[points] = colours_at(paint, faces[points], uvs[points])[:, :ALPHA]
        return colours

    def curves(self, look: Look, *, face: bool, body: bool) -> Curves:
        """Give the lines of the face, and those that are painted on the rest, where asked for."""
        face_lines = self.face_lines(look) if face else NO_CURVES
        if not body:
            return face_lines
        # What only changes the face must not make the body's lines be found again.
        morphs = np.zeros(len(look.morphs))
        morphs[self._body_uv_morphs] = np.array(look.morphs)[self._body_uv_morphs]
        opacities = np.array(look.opacities)
        if face:
            opacities = np.array([part.material.colour[3] for part in self._sitter.mesh.parts])
            opacities[self._body_parts] = np.array(look.opacities)[self._body_parts]
        body_look = Look(look.level, tuple(morphs.tolist()), tuple(opacities.tolist()))
        return join_curves([face_lines, self._painted_lines(body_look, face)])

    def _measure_face_motions(self, morph_count: int) -> Floats:
        """Measure (M,) the furthest that each morph moves the face, in model units."""
        mesh = self._sitter.mesh
        in_face = np.zeros(len(mesh.vertices), bool)
        in_face[mesh.faces[self._framed]] = True
        deltas = mesh.vertices.deltas
        entries = in_face[deltas.vertices]
        motions = np.zeros(morph_count)
        np.maximum.at(motions, deltas.morphs[entries], length(self._sitter.morph_offsets[entries]))
        return motions

    def _find_face_lines(self, look: Look) -> Curves:
        assert self._face
        expression = Expression(
            vertices=self._sitter.morphed(np.array(look.morphs)),
            paint=self.paint(look),
            shown=np.array(look.opacities) > 0,
        )
        return self._face.trace(expression, look.line_width)

    def _find_painted_lines(self, look: Look, without_face: bool) -> Curves:
        return find_painted_lines(
            self._sitter,
            self.paint(look),
            np.array(look.opacities) > 0,
            line_width=look.line_width,
            left_out=self._framed & without_face,
        )
