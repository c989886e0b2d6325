"""Preparing the contour style for one figure."""

import numpy as np

from rigcompile._arrays import Bools, Floats
from rigcompile._draw.colours import face_colours
from rigcompile._draw.contour.facial_features import Face, find_face
from rigcompile._draw.contour.marks import NO_MARKS, Marks
from rigcompile._draw.contour.saliency import Surface
from rigcompile._maths.vectors import TINY, length
from rigcompile._rig.mesh import Mesh
from rigcompile._rig.model import Model

_FAVOUR = 2.0
_EYE_GAP, _MOUTH_DROP = 1.7, 1.2  # in line widths; any closer, and the features run together
_BROAD, _CREASES = (
    3.0,
    0.55,
)  # Between faces this many lines wide, creases have at least this detail.
_EVERY_FACE = 0.9  # From this detail on, a face is drawn however small.


def examine(model: Model, mesh: Mesh, rest: Floats) -> tuple[Floats, Face | None]:
    """The (T, 4) colours of a mesh's faces, and its eyes and mouth. `rest` is the (V, 3) mesh in model space."""
    colours = face_colours(mesh)
    return colours, find_face(model, mesh, rest @ model.upright.T, colours[:, 3] > 0.4)


def study(
    mesh: Mesh,
    rest: Floats,
    examined: tuple[Floats, Face | None],
    scale: float,
    detail: float | None,
    favoured: Bools,
    line_width: float,
) -> tuple[Surface, Marks]:
    """`scale` takes the mesh to stage units, and `favoured` is by part."""
    colours, face = examined
    size = float(np.ptp(rest, axis=0).max()) or 1.0
    details = (
        _default_details(rest[mesh.faces] * scale, line_width)
        if detail is None
        else np.full((len(mesh.faces), 2), detail)
    )
    detail = float(details[0, 0])
    favoured = favoured[mesh.face_parts]
    surface = Surface(
        mesh.faces.astype(np.int32),
        mesh.face_parts.astype(np.int32),
        colours[:, :3].astype(np.float32),
        np.where(favoured[:, None], 1, details).astype(np.float32),
        np.where(favoured, _FAVOUR, 1).astype(np.float32),
        ((rest - rest.min(0)) / size).astype(np.float32),
    )
    pen = line_width / scale if detail < _EVERY_FACE else 0
    if detail and face and face.eye_gap >= _EYE_GAP * pen:
        return surface, face.marks(with_mouth=face.mouth_drop >= _MOUTH_DROP * pen)
    return surface, NO_MARKS


def _default_details(triangles: Floats, line_width: float) -> Floats:
    """More detail where there is more room for it: a slim figure on the track has none, a bulky one enough for
    its strongest borders, and one far back enough for creases too. So have broad faces, as of a box."""
    sides = (np.roll(triangles, 1, axis=1) - triangles) / line_width
    areas = length(np.cross(sides[:, 0], sides[:, 1])) / 2
    detail = np.interp(np.sqrt(areas.sum()), (10, 27, 36, 55, 100), (0.1, 0.25, 0.38, 0.38, 0.6))
    widths = 2 * areas / np.maximum(length(sides).max(1), TINY)
    return np.column_stack(
        [np.full(len(areas), detail), np.where(widths > _BROAD, max(detail, _CREASES), detail)]
    )
