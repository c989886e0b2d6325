"""Between stage space and the screen space of `raster`, through the phone's camera.

The image lies on an upright plane at the figure's depth, and is just large enough for the figure.
"""

from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._draw.raster import MARGIN
from rigcompile._jit.kernel import kernel, unsigned
from rigcompile._stage.camera import PHONE

_RESOLUTION = 400  # pixels across a figure, to within one step of scale
_STEPS_PER_OCTAVE = 3
_EYE_Y, _EYE_Z = PHONE.eye[1:].tolist()  # Its x is 0.
_NEAR = 0.5  # stage units; a vertex at the eye or behind it is projected as if this far ahead
_MIN_SIZE = 1e-4  # stage units
_MAX_SIZE = 1e6


class Viewport(NamedTuple):
    """Where an image lies on its plane."""

    left: float  # stage units
    bottom: float
    scale: float  # pixels per stage unit
    figure_size: float  # the larger of the figure's width and height, in pixels


@kernel
def project_figure(
    vertices_stage: Floats, faces: Ints, shown: Bools, plane: float
) -> tuple[Floats, Viewport, int, int]:
    """Project a figure into an image that fits it.

    The scale moves in steps and the origin in whole pixels, so a part that stands still keeps its
    pixels while the rest moves.

    Args:
        vertices_stage: (V, 3).
        faces: (T, 3) int32.
        shown: (T,) which faces the image must hold.
        plane: The depth of the image's plane, in stage units.

    Returns:
        The (V, 3) vertices in screen space, the viewport, and the image's height and width.
    """
    screen = np.empty((len(vertices_stage), 3))
    eye_to_plane = _EYE_Z + plane
    for vertex in range(len(screen)):
        eye_to_vertex = max(_EYE_Z - vertices_stage[vertex, 2], _NEAR)
        perspective = eye_to_plane / eye_to_vertex
        screen[vertex, 0] = vertices_stage[vertex, 0] * perspective
        screen[vertex, 1] = _EYE_Y + (vertices_stage[vertex, 1] - _EYE_Y) * perspective
        # This depth is linear across the screen, and near the plane it is in stage units.
        screen[vertex, 2] = eye_to_plane * (1 - perspective)

    left = bottom = np.inf
    right = top = -np.inf
    for face in range(len(faces)):
        if shown[face]:
            for corner in range(3):
                index = unsigned(faces[face, corner])
                x, y = screen[index, 0], screen[index, 1]
                left, right = min(left, x), max(right, x)
                bottom, top = min(bottom, y), max(top, y)
    size = max(right - left, top - bottom)
    if not _MIN_SIZE < size < _MAX_SIZE:  # Nothing is shown, or it is scaled away to a point.
        return screen, Viewport(0.0, 0.0, 1.0, 1.0), 2 * MARGIN, 2 * MARGIN

    scale_steps = np.rint(_STEPS_PER_OCTAVE * np.log2(_RESOLUTION / size))
    scale = 2 ** (scale_steps / _STEPS_PER_OCTAVE)
    first_column = np.floor(left * scale) - MARGIN
    first_row = np.floor(bottom * scale) - MARGIN
    for vertex in range(len(screen)):
        screen[vertex, 0] = screen[vertex, 0] * scale - first_column
        screen[vertex, 1] = screen[vertex, 1] * scale - first_row
        screen[vertex, 2] *= scale

    viewport = Viewport(first_column / scale, first_row / scale, scale, size * scale)
    height = int(top * scale - first_row) + MARGIN + 2
    width = int(right * scale - first_column) + MARGIN + 2
    return screen, viewport, height, width


def unproject(points: Floats, planes: Floats) -> Floats:
    """Take projected points back to stage space.

    Args:
        points: (..., 3) x and y on the plane, and the projected depth, all in stage units.
        planes: The depth of each point's plane, which broadcasts to (...).
    """
    plane_z = np.broadcast_to(-planes, points.shape[:-1])
    on_plane = np.concatenate([points[..., :2], plane_z[..., None]], axis=-1)
    eye_to_plane = _EYE_Z + planes
    perspective = 1 - points[..., 2] / eye_to_plane
    depths = eye_to_plane / perspective - _EYE_Z
    return PHONE.flatten(on_plane, depths)
