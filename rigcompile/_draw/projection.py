"""Between stage space and the screen space of `raster`, through the phone's camera.

The image lies on an upright plane at the figure's depth, and is just large enough for the figure.
"""

from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._draw.raster import MARGIN
from rigcompile._jit.kernel import inlined, kernel, unsigned
from rigcompile._stage.camera import PHONE

_RESOLUTION = 400  # pixels across a figure, to within one step of scale
_STEPS_PER_OCTAVE = 3
_EYE_Y, _EYE_Z = PHONE.eye[1:].tolist()  # Its x is 0.
NEAR = 0.5  # stage units before the eye. A face that comes any nearer is not seen.
_SPARE = 0.02  # of a window's height
_MIN_SIZE = 1e-4  # stage units
_MAX_SIZE = 1e6


class Viewport(NamedTuple):
    """Where an image lies on its plane."""

    left: float  # stage units
    bottom: float
    scale: float  # pixels per stage unit
    figure_size: float  # the larger of the figure's width and height, in pixels


@kernel
def project_figure(  # noqa: PLR0917
    vertices_stage: Floats, faces: Ints, shown: Bools, plane: float, window: Floats
) -> tuple[Floats, Viewport, int, int]:
    """Project a figure into an image that fits it, or as much of it as is in a window.

    The scale moves in steps and the origin in whole pixels, so a part that stands still keeps its
    pixels while the rest moves.

    Args:
        vertices_stage: (V, 3).
        faces: (T, 3) int32.
        shown: (T,) which faces the image must hold. Those behind the eye are taken out of it.
        plane: The depth of the image's plane, in stage units.
        window: (4, 2) corners on that plane.

    Returns:
        The (V, 3) vertices in screen space, the viewport, and the image's height and width.
    """
    screen = np.empty((len(vertices_stage), 3))
    eye_to_plane = _EYE_Z + plane
    is_any_near = False
    for vertex in range(len(screen)):
        is_any_near |= _EYE_Z - vertices_stage[vertex, 2] < NEAR
        eye_to_vertex = max(_EYE_Z - vertices_stage[vertex, 2], NEAR)
        perspective = eye_to_plane / eye_to_vertex
        screen[vertex, 0] = vertices_stage[vertex, 0] * perspective
        screen[vertex, 1] = _EYE_Y + (vertices_stage[vertex, 1] - _EYE_Y) * perspective
        # This depth is linear across the screen, and near the plane it is in stage units.
        screen[vertex, 2] = eye_to_plane * (1 - perspective)

    left = bottom = np.inf
    right = top = -np.inf
    is_used = np.zeros(len(screen), np.bool_)
    for face in range(len(faces)):
        for corner in range(3 if is_any_near else 0):
            if _EYE_Z - vertices_stage[unsigned(faces[face, corner]), 2] < NEAR:
                shown[face] = False
        for corner in range(3 if shown[face] else 0):
            is_used[unsigned(faces[face, corner])] = True
    for vertex in range(len(screen)):
        if is_used[vertex]:
            x, y = screen[vertex, 0], screen[vertex, 1]
            left, right = min(left, x), max(right, x)
            bottom, top = min(bottom, y), max(top, y)
    # The image reaches a little past the window, so that its own edge is never drawn.
    spare = _SPARE * (window[2, 1] - window[1, 1])
    left = max(left, min(window[0, 0], window[3, 0]) - spare)
    right = min(right, max(window[1, 0], window[2, 0]) + spare)
    bottom = max(bottom, min(window[0, 1], window[1, 1]) - spare)
    top = min(top, max(window[2, 1], window[3, 1]) + spare)
    size = max(right - left, top - bottom)
    # It may show nothing, lie outside the window, or be scaled away to a point.
    if not (_MIN_SIZE < size < _MAX_SIZE and left <= right and bottom <= top):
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


@inlined
def is_in_window(window: Floats, x: float, y: float) -> bool:
    """Tell whether a point of the plane lies within (4, 2) anticlockwise corners."""
    for corner in range(4):
        start_x, start_y = window[corner - 1, 0], window[corner - 1, 1]
        side_x, side_y = window[corner, 0] - start_x, window[corner, 1] - start_y
        if side_x * (y - start_y) < side_y * (x - start_x):
            return False
    return True


def to_projected(points_stage: Floats, planes: Floats) -> Floats:
    """Do the opposite of `unproject`."""
    eye_to_plane = _EYE_Z + planes
    perspective = eye_to_plane / np.maximum(_EYE_Z - points_stage[..., 2], NEAR)
    projected = PHONE.eye + (points_stage - PHONE.eye) * perspective[..., None]
    projected[..., 2] = eye_to_plane * (1 - perspective)
    return np.asarray(projected)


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
