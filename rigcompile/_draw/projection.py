"""Between stage space and the screen space of `raster`, through the phone's camera.

The image lies on an upright plane at the figure's depth, and is just large enough for the figure.
"""

from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._draw.raster import MARGIN
from rigcompile._jit.allocation import full
from rigcompile._jit.kernel import inlined, kernel, unsigned
from rigcompile._stage.camera import PHONE

_RESOLUTION = 400  # pixels across a figure, to within one step of scale
_STEPS_PER_OCTAVE = 3
_EYE_Y, _EYE_Z = PHONE.eye[1:].tolist()  # Its x is 0.
NEAR = 0.5  # stage units before the eye. A face that comes any nearer is not seen.
_SPARE = 0.02  # of a window's height
_MIN_SIZE = 1e-4  # stage units
_MAX_SIZE = 1e6


class Viewports(NamedTuple):
    """Where N images lie on their planes."""

    origins: Floats  # (N, 2): the x and y of the first pixel, in stage units
    scales: Floats  # (N,) pixels per stage unit
    figure_sizes: Floats  # (N,): the larger of the figure's width and height, in pixels
    shapes: Ints  # (N, 2): the image's height and width


def project_figure(
    vertices_stage: Floats, faces: Ints, shown: Bools, *, planes: Floats, windows: Floats
) -> tuple[Floats, Viewports]:
    """Project N poses into images that fit the figure, or as much of it as is in a window.

    The scale moves in steps and the origin in whole pixels, so a part that stands still keeps its
    pixels while the rest moves.

    Args:
        vertices_stage: (N, V, 3) float32.
        faces: (T, 3) int32.
        shown: (N, T) which faces an image must hold. Those behind the eye are taken out of it.
        planes: (N,) the depth of each image's plane, in stage units.
        windows: (N, 4, 2) corners on those planes.

    Returns:
        The (N, V, 3) vertices in screen space, and the viewports.
    """
    screens = np.empty_like(vertices_stage)
    bounds = np.empty((len(screens), 2, 2))
    _project_poses(vertices_stage, faces, shown, planes, screens, bounds)

    # The image reaches a little past the window, so that its own edge is never drawn.
    spare = _SPARE * (windows[:, 2, 1:] - windows[:, 1, 1:])
    lows = np.maximum(bounds[:, 0], windows.min(axis=1) - spare)
    highs = np.minimum(bounds[:, 1], windows.max(axis=1) + spare)
    sizes = (highs - lows).max(axis=1)
    # It may show nothing, lie outside the window, or be scaled away to a point.
    is_blank = ~((sizes > _MIN_SIZE) & (sizes < _MAX_SIZE) & (lows <= highs).all(axis=1))
    lows[is_blank] = highs[is_blank] = 0
    sizes[is_blank] = _RESOLUTION

    scale_steps = np.rint(_STEPS_PER_OCTAVE * np.log2(_RESOLUTION / sizes))
    scales = 2 ** (scale_steps / _STEPS_PER_OCTAVE)
    first_pixels = np.floor(lows * scales[:, None]) - MARGIN
    _to_pixels(screens, scales, first_pixels)
    sides = (highs * scales[:, None] - first_pixels).astype(np.int64) + MARGIN + 2
    sides[is_blank] = 2 * MARGIN
    figure_sizes = np.where(is_blank, 1, sizes * scales)
    return screens, Viewports(
        origins=first_pixels / scales[:, None],
        scales=scales,
        figure_sizes=figure_sizes,
        shapes=sides[:, ::-1].copy(),
    )


@kernel
def _project_poses(  # noqa: PLR0917
    vertices_stage: Floats, faces: Ints, shown: Bools, planes: Floats, out: Floats, bounds: Floats
) -> None:
    """Fill `out` as `to_projected` would, and `bounds` with the least and greatest x and y."""
    last_uses = full(out.shape[1], -1, np.int32)  # the last survey to find a vertex in a shown face
    surveyed = 0
    for pose in range(len(out)):
        eye_to_plane = _EYE_Z + planes[pose]
        is_any_near = False
        for vertex in range(out.shape[1]):
            eye_to_vertex = _EYE_Z - vertices_stage[pose, vertex, 2]
            is_any_near |= eye_to_vertex < NEAR
            perspective = eye_to_plane / max(eye_to_vertex, NEAR)
            out[pose, vertex, 0] = vertices_stage[pose, vertex, 0] * perspective
            out[pose, vertex, 1] = _EYE_Y + (vertices_stage[pose, vertex, 1] - _EYE_Y) * perspective
            # This depth is linear across the screen, and near the plane it is in stage units.
            out[pose, vertex, 2] = eye_to_plane * (1 - perspective)
        for face in range(len(faces) if is_any_near else 0):
            for corner in range(3):
                if _EYE_Z - vertices_stage[pose, unsigned(faces[face, corner]), 2] < NEAR:
                    shown[pose, face] = False

        # Most poses show the same faces as the one before.
        has_changed = pose == 0
        for face in range(len(faces)):
            has_changed |= shown[pose, face] != shown[surveyed, face]
        if has_changed:
            surveyed = pose
            for face in range(len(faces)):
                for corner in range(3 if shown[pose, face] else 0):
                    last_uses[unsigned(faces[face, corner])] = pose

        _find_bounds(out[pose], last_uses, surveyed, bounds[pose])


@inlined
def _find_bounds(points: Floats, last_uses: Ints, survey: int, bounds: Floats) -> None:
    left = bottom = np.float32(np.inf)
    right = top = np.float32(-np.inf)
    for vertex in range(len(points)):
        if last_uses[vertex] == survey:
            x, y = points[vertex, 0], points[vertex, 1]
            left, right = min(left, x), max(right, x)
            bottom, top = min(bottom, y), max(top, y)
    bounds[0, 0], bounds[0, 1] = left, bottom
    bounds[1, 0], bounds[1, 1] = right, top


@kernel
def _to_pixels(points: Floats, scales: Floats, first_pixels: Floats) -> None:
    for pose in range(len(points)):
        scale, left, bottom = scales[pose], first_pixels[pose, 0], first_pixels[pose, 1]
        for vertex in range(points.shape[1]):
            points[pose, vertex, 0] = points[pose, vertex, 0] * scale - left
            points[pose, vertex, 1] = points[pose, vertex, 1] * scale - bottom
            points[pose, vertex, 2] *= scale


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
