"""Preparing the contour style for one figure."""

import numpy as np

from rigcompile._arrays import Bools, Floats
from rigcompile._draw.colours import face_colours
from rigcompile._draw.contour.faces import Face, find_face
from rigcompile._draw.contour.marks import NO_MARKS, Marks
from rigcompile._draw.contour.worth import Surface
from rigcompile._maths.vectors import length
from rigcompile._rig.mesh import Mesh
from rigcompile._rig.model import Model
from rigcompile._stage.space import TRACE_WIDTH

_FAVOUR = 2.0
_EYE_GAP, _MOUTH_DROP = 1.7, 1.2  # in trace widths; any closer, and the features run together
_EVERY_FACE = 0.9  # From this detail on, a face is drawn however small.


def examine(model: Model, mesh: Mesh, rest: Floats) -> tuple[Floats, Face | None]:
    """The (T, 4) colours of a mesh's faces, and its eyes and mouth. `rest` is the (V, 3) mesh in model space."""
    colours = face_colours(mesh)
    return colours, find_face(model, mesh, rest @ model.upright.T, colours[:, 3] > 0.4)


def study(
    mesh: Mesh, rest: Floats, examined: tuple[Floats, Face | None], scale: float, detail: float | None, favoured: Bools
) -> tuple[Surface, Marks]:
    """`scale` takes the mesh to stage units, and `favoured` is by part."""
    colours, face = examined
    size = float(np.ptp(rest, axis=0).max()) or 1.0
    if detail is None:
        detail = _default_detail(rest[mesh.faces] * scale)
    favoured = favoured[mesh.face_parts]
    surface = Surface(
        mesh.faces.astype(np.int32),
        mesh.face_parts.astype(np.int32),
        colours[:, :3].astype(np.float32),
        np.where(favoured, 1, detail).astype(np.float32),
        np.where(favoured, _FAVOUR, 1).astype(np.float32),
        ((rest - rest.min(0)) / size).astype(np.float32),
    )
    pen = TRACE_WIDTH / scale if detail < _EVERY_FACE else 0
    if detail and face and face.eye_gap >= _EYE_GAP * pen:
        return surface, face.marks(with_mouth=face.mouth_drop >= _MOUTH_DROP * pen)
    return surface, NO_MARKS


def _default_detail(triangles: Floats) -> float:
    """More detail where there is more room for it: a slim figure on the track has none, a bulky one enough for
    its strongest borders, and one far back enough for creases too."""
    area = length(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])).sum() / 2
    return float(np.interp(np.sqrt(area) / TRACE_WIDTH, (10, 27, 36, 55, 100), (0.1, 0.25, 0.38, 0.38, 0.6)))
