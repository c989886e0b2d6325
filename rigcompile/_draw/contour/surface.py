"""What the contour style knows about a mesh before it sees any pose."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._deform.figure import Figure
from rigcompile._draw.colours import VARIED, even_colours
from rigcompile._draw.contour.allowance import saliency_gain
from rigcompile._draw.contour.face_lines import Expression, FaceTracer
from rigcompile._draw.contour.facial_features import FacialFeatures, find_facial_features
from rigcompile._draw.contour.landmarks import face_region
from rigcompile._draw.contour.looks import Looks
from rigcompile._draw.contour.marks import NO_MARKS, Marks, join_marks
from rigcompile._draw.contour.views import Sitter
from rigcompile._draw.paint import lay_out_paint
from rigcompile._draw.strokes import StyleOptions
from rigcompile._humanoid.roles import find_roles
from rigcompile._maths.vectors import TINY, length
from rigcompile._rig.mesh import Mesh

PAINT, CREASE = range(2)  # the columns of `Surface.detail`

_FAVOUR = 2.0  # the factor on the saliency of a favoured part's lines
# Where lines are thin enough for a face, a chin and fingers get theirs from a shallow gap.
_FINE_RELIEF = 1.8
_FEATURE_RELIEF = 0.4
_HEAD_IMPORTANCE = 1.5
_HAND_IMPORTANCE = 2.0

# The default detail, by the square root of the mesh's area in line widths. A slim figure on the
# track has no room for any, a bulky one has enough for its strongest borders, and one far back has
# enough for creases too.
_FIGURE_SIZES = (10, 27, 36, 55, 100)
_DEFAULT_DETAILS = (0.1, 0.25, 0.38, 0.38, 0.6)
# Painted lines need thin lines or a close shot. The budget then decides how faint they may be.
_MIN_PAINTED_SIZE = 140
_BUDGETS = (150, 500)
_AFFORDED_DETAILS = (0.6, 1.0)
# Broad faces, as of a box, have room for creases whatever the figure's size.
_BROAD_FACE_WIDTH = 3.0  # line widths
_BROAD_CREASE_DETAIL = 0.55

# Any closer, in line widths, and the facial features would run together.
_MIN_EYE_GAP = 1.7
_MIN_MOUTH_DROP = 1.2
_ALL_FEATURES_DETAIL = 0.9  # From this detail on, they are drawn however close.


@dataclass(frozen=True, eq=False, kw_only=True)
class MeshAnalysis:
    """A figure's mesh, with all that is slow to find out about it."""

    mesh: Mesh
    rest_vertices: Floats  # (V, 3) in model space
    length: float  # the longest side of the box round those
    features: FacialFeatures | None
    looks: Looks
    colours: Floats  # (T, 3) as `even_colours` gives them
    area: float  # in model units
    in_head: Bools  # (T,)
    in_features: Bools  # (T,): about the eyes, the nose and the mouth
    in_hair: Bools  # (T,)
    in_hands: Bools  # (T,)


class Surface(NamedTuple):
    """A mesh's T faces, as the kernels need them."""

    faces: Ints  # (T, 3)
    parts: Ints  # (T,)
    colours: Floats  # (T, 3) between which a border is drawn; VARIED for none
    detail: Floats  # (T, 2) from 0 to 1: for colour or PAINT, and for a CREASE or a border of parts
    favour: Floats  # (T,): a factor on the saliency of a face's lines
    relief: Floats  # (T,): a factor on the gap in depth behind a face
    importance: Floats  # (T,): a factor on the error of drawing its lines badly
    rest_vertices: Floats  # (V, 3), scaled into the unit cube


def analyse_mesh(figure: Figure) -> MeshAnalysis:
    """Find a figure's colours, its head and hands, and its eyes and mouth."""
    model = figure.model
    sitter = Sitter.of(figure)
    mesh = sitter.mesh
    paint = lay_out_paint(mesh)
    features = find_facial_features(model, sitter, paint)
    shown = model.shown_parts(model.skeleton.rest.morphs)[0]
    neutral = Expression(vertices=sitter.vertices, paint=paint, shown=shown)
    in_head = np.asarray(face_region(model, sitter)[mesh.faces].any(axis=1))
    face = FaceTracer(sitter, features, neutral, in_head) if features else None
    roles = find_roles(model)
    hands = [roles[role] for role in ("leftHand", "rightHand") if role in roles]
    nowhere = np.zeros(len(mesh.faces), bool)
    return MeshAnalysis(
        mesh=mesh,
        rest_vertices=figure.rest_vertices,
        length=float(np.ptp(figure.rest_vertices, axis=0).max()) or 1.0,  # It may be a point.
        features=features,
        looks=Looks(sitter, paint, face),
        colours=even_colours(paint),
        area=float(_areas(figure.rest_vertices[mesh.faces]).sum()),
        in_head=in_head,
        in_features=face.feature_faces if face else nowhere,
        in_hair=face.hair_faces if face else nowhere,
        in_hands=model.skeleton.subtree(hands)[mesh.vertices.main_joints[mesh.faces[:, 0]]],
    )


def draws_paint(analysis: MeshAnalysis, options: StyleOptions, line_width: float) -> bool:
    """Tell whether colours are drawn by their painted lines, or by the borders between faces.

    In thick lines a texture's pattern would clot, and only its plain areas are worth telling apart.
    """
    return options.medium.is_thin or np.sqrt(analysis.area) > _MIN_PAINTED_SIZE * line_width


def default_detail(analysis: MeshAnalysis, line_width: float) -> float:
    """Find the detail that a figure has room for, with a line of some width in model units."""
    size = np.sqrt(analysis.area) / line_width
    return float(np.interp(size, _FIGURE_SIZES, _DEFAULT_DETAILS))


def choose_details(analysis: MeshAnalysis, options: StyleOptions, line_width: float) -> Floats:
    """Give each face its (T, 2) detail, for a line of some width in model units."""
    mesh = analysis.mesh
    if options.detail is not None:
        return np.full((len(mesh.faces), 2), options.detail)
    details = np.full((len(mesh.faces), 2), default_detail(analysis, line_width))
    if draws_paint(analysis, options, line_width):
        afforded = np.interp(options.budget or 0, _BUDGETS, _AFFORDED_DETAILS)
        details[:, PAINT] *= afforded / _DEFAULT_DETAILS[-1]

    triangles = analysis.rest_vertices[mesh.faces]
    longest_sides = length(np.roll(triangles, 1, axis=1) - triangles).max(axis=1)
    widths = 2 * _areas(triangles) / np.maximum(longest_sides, TINY)
    is_broad = widths > _BROAD_FACE_WIDTH * line_width
    details[is_broad, CREASE] = details[is_broad, CREASE].clip(min=_BROAD_CREASE_DETAIL)
    return details


def build_surface(
    analysis: MeshAnalysis,
    options: StyleOptions,
    details: Floats,
    *,
    line_width: float,
    has_face_lines: bool,
) -> Surface:
    """Decide how much each face's lines count, for a line of some width in model units."""
    mesh = analysis.mesh
    relief = np.ones(len(mesh.faces))
    importance = np.ones(len(mesh.faces))
    is_painted = draws_paint(analysis, options, line_width)
    colours = np.full_like(analysis.colours, VARIED) if is_painted else analysis.colours.copy()
    parts = _border_parts(mesh) if is_painted else mesh.face_parts
    if is_painted:
        # Pale hair that lies flat on pale skin has neither colour nor depth to show its edge.
        colours[analysis.in_head] = 1
        colours[analysis.in_hair] = 0
    if has_face_lines:
        relief[analysis.in_head | analysis.in_hands] = _FINE_RELIEF
        importance[analysis.in_head] = _HEAD_IMPORTANCE
        importance[analysis.in_hands] = _HAND_IMPORTANCE
        # The face has its own lines, and nothing may scribble over them.
        relief[analysis.in_features] = _FEATURE_RELIEF
        colours[analysis.in_features] = VARIED
        details = details.copy()
        details[analysis.in_head & ~analysis.in_hair, CREASE] = 0

    rest_vertices = analysis.rest_vertices
    gain = saliency_gain(options, analysis.length / line_width)
    favoured = np.array(options.favoured)[mesh.face_parts]
    in_unit_cube = (rest_vertices - rest_vertices.min(axis=0)) / analysis.length
    return Surface(
        faces=mesh.faces.astype(np.int32),
        parts=parts.astype(np.int32),
        colours=colours.astype(np.float32),
        detail=np.where(favoured[:, None], 1, details).astype(np.float32),
        favour=(gain * np.where(favoured, _FAVOUR, 1)).astype(np.float32),
        relief=relief.astype(np.float32),
        importance=importance.astype(np.float32),
        rest_vertices=in_unit_cube.astype(np.float32),
    )


def _border_parts(mesh: Mesh) -> Ints:
    """Number the (T,) faces by part. Textured parts show their own borders, so are all one."""
    is_used = np.bincount(mesh.face_parts, minlength=len(mesh.parts)) > 0
    textured = [
        used and part.material.texture() is not None
        for part, used in zip(mesh.parts, is_used, strict=True)
    ]
    return np.where(np.array(textured)[mesh.face_parts], -1, mesh.face_parts)


def _areas(triangles: Floats) -> Floats:
    a, b, c = triangles.astype(float).swapaxes(0, 1)
    return length(np.cross(b - a, c - a)) / 2


def choose_marks(features: FacialFeatures | None, detail: float, line_width_model: float) -> Marks:
    """Keep the facial features that are far enough apart to be told from each other."""
    if features is None or detail == 0:
        return NO_MARKS
    clearance = line_width_model if detail < _ALL_FEATURES_DETAIL else 0
    if features.eye_gap < _MIN_EYE_GAP * clearance:
        return NO_MARKS
    if features.mouth is None or features.mouth_drop < _MIN_MOUTH_DROP * clearance:
        return join_marks(features.eyes)
    return join_marks([*features.eyes, features.mouth])
