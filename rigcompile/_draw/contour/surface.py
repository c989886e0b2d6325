"""What the contour style knows about a mesh before it sees any pose."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._deform.figure import Figure
from rigcompile._draw.colours import even_colours, sample_faces
from rigcompile._draw.contour.facial_features import FacialFeatures, find_facial_features
from rigcompile._draw.contour.marks import NO_MARKS, Marks, join_marks
from rigcompile._draw.strokes import StyleOptions
from rigcompile._maths.vectors import TINY, length
from rigcompile._rig.mesh import Mesh

BORDER, CREASE = range(2)  # the columns of `Surface.detail`

_MIN_OPAQUE_ALPHA = 0.4
_FAVOUR = 2.0  # the factor on the saliency of a favoured part's lines

# The default detail, by the square root of the mesh's area in line widths. A slim figure on the
# track has no room for any, a bulky one has enough for its strongest borders, and one far back has
# enough for creases too.
_FIGURE_SIZES = (10, 27, 36, 55, 100)
_DEFAULT_DETAILS = (0.1, 0.25, 0.38, 0.38, 0.6)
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
    colours: Floats  # (T, 3) sRGB; negative where a texture varies across the face
    mean_colours: Floats  # (T, 3) sRGB
    features: FacialFeatures | None


class Surface(NamedTuple):
    """A mesh's T faces, as the kernels need them."""

    faces: Ints  # (T, 3)
    parts: Ints  # (T,)
    colours: Floats  # (T, 3) sRGB; negative where a texture varies across the face
    detail: Floats  # (T, 2) from 0 to 1: for a BORDER, and no less for a CREASE
    favour: Floats  # (T,): a factor on the saliency of a face's lines
    rest_vertices: Floats  # (V, 3), scaled into the unit cube


def analyse_mesh(figure: Figure) -> MeshAnalysis:
    """Find the colours of a figure's faces, and its eyes and mouth."""
    mesh = figure.mesh
    assert mesh is not None
    samples = sample_faces(mesh)
    colours = even_colours(samples)
    shown_at_rest = figure.model.shown_parts(figure.model.skeleton.rest.morphs)[0]
    opaque = (colours[:, 3] > _MIN_OPAQUE_ALPHA) & shown_at_rest[mesh.face_parts]
    vertices_upright = figure.rest_vertices @ figure.model.upright.T
    features = find_facial_features(figure.model, mesh, vertices_upright, opaque)
    return MeshAnalysis(
        mesh=mesh,
        rest_vertices=figure.rest_vertices,
        colours=colours[:, :3],
        mean_colours=samples[..., :3].mean(axis=0),
        features=features,
    )


def build_surface(
    analysis: MeshAnalysis, options: StyleOptions, scale: float
) -> tuple[Surface, Marks]:
    """Decide how much detail each face gets, and which facial features are drawn.

    Args:
        analysis: The mesh.
        options: They give the detail, the favoured parts and the width of a line.
        scale: The factor from model units to stage units.
    """
    mesh = analysis.mesh
    rest_vertices = analysis.rest_vertices
    line_width = options.medium.line_width
    if options.detail is None:
        details = _default_details(rest_vertices[mesh.faces] * scale, line_width)
    else:
        details = np.full((len(mesh.faces), 2), options.detail)
    figure_detail = float(details[0, BORDER])  # It is the same for every face.
    marks = _choose_marks(analysis.features, figure_detail, line_width / scale)

    favoured = np.array(options.favoured)[mesh.face_parts]
    figure_size = float(np.ptp(rest_vertices, axis=0).max()) or 1.0  # It may be a single point.
    in_unit_cube = (rest_vertices - rest_vertices.min(axis=0)) / figure_size
    surface = Surface(
        faces=mesh.faces.astype(np.int32),
        parts=mesh.face_parts.astype(np.int32),
        colours=analysis.colours.astype(np.float32),
        detail=np.where(favoured[:, None], 1, details).astype(np.float32),
        favour=np.where(favoured, _FAVOUR, 1).astype(np.float32),
        rest_vertices=in_unit_cube.astype(np.float32),
    )
    return surface, marks


def _default_details(triangles_stage: Floats, line_width: float) -> Floats:
    """Give (T, 3, 3) triangles as much (T, 2) detail as there is room for between the lines."""
    sides = (np.roll(triangles_stage, 1, axis=1) - triangles_stage) / line_width
    areas = length(np.cross(sides[:, 0], sides[:, 1])) / 2
    detail = np.interp(np.sqrt(areas.sum()), _FIGURE_SIZES, _DEFAULT_DETAILS)

    longest_sides = length(sides).max(axis=1)
    widths = 2 * areas / np.maximum(longest_sides, TINY)
    details = np.full((len(areas), 2), detail)
    details[widths > _BROAD_FACE_WIDTH, CREASE] = max(detail, _BROAD_CREASE_DETAIL)
    return details


def _choose_marks(features: FacialFeatures | None, detail: float, line_width_model: float) -> Marks:
    """Keep the facial features that are far enough apart to be told from each other."""
    if features is None or detail == 0:
        return NO_MARKS
    clearance = line_width_model if detail < _ALL_FEATURES_DETAIL else 0
    if features.eye_gap < _MIN_EYE_GAP * clearance:
        return NO_MARKS
    if features.mouth is None or features.mouth_drop < _MIN_MOUTH_DROP * clearance:
        return join_marks(features.eyes)
    return join_marks([*features.eyes, features.mouth])
