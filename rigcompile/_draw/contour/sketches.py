"""Sketches: the candidate strokes of some poses, on their planes and on the model."""

from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints, offsets
from rigcompile._draw.contour.chains import (
    CROWDED,
    IS_START,
    OUTLINE,
    SALIENCY,
    SOURCE,
    TRACED,
    Chains,
    X,
    Y,
)
from rigcompile._draw.contour.curves import Curves
from rigcompile._draw.contour.surface import Surface
from rigcompile._draw.depth_images import DepthImages
from rigcompile._draw.projection import Viewports, is_in_window
from rigcompile._draw.raster import EMPTY, barycentric
from rigcompile._jit.kernel import inlined, kernel, unsigned

SURFACE_COLOUR = -1  # Textures are slow to read, and few points ever need it.

_OUTLINE_WIDTH = 1.5  # line widths
_MAX_HOLE_POINTS = 40


class Sketches(NamedTuple):
    """The P points of the candidate strokes of N poses."""

    points: Floats  # (P, 3): x and y on the pose's plane, and projected depth, in stage units
    rest_points: Floats  # (P, 3): the same spot on the model at rest, scaled into the unit cube
    faces: Ints  # (P,): the face that it lies on
    uvs: Floats  # (P, 2): the barycentric weights of that face's second and third corners
    saliency: Floats  # (P,)
    importance: Floats  # (P,): a factor on the error of drawing it badly, or not at all
    widths: Floats  # (P,) in line widths
    colours: Ints  # (P, 3) sRGB bytes, or SURFACE_COLOUR for those of the surface there
    kinds: Ints  # (P,): OUTLINE, MARK, INNER or CROWDED
    is_start: Bools  # (P,): whether a stroke starts here
    pose_starts: Ints  # (N + 1,): where each pose's run of points starts
    figure_sizes: Floats  # (N,) in stage units


def join_sketches(pieces: list[Sketches]) -> Sketches:
    """Put the sketches of successive poses together."""
    counts = np.concatenate([np.diff(piece.pose_starts) for piece in pieces])
    fields = [np.concatenate(arrays) for arrays in zip(*pieces, strict=True)]
    return Sketches(*fields)._replace(pose_starts=offsets(counts))


def locate_chains(
    chains: Chains,
    images: DepthImages,
    viewports: Viewports,
    *,
    surface: Surface,
    curves: Curves,
    windows: Floats,
) -> Sketches:
    """Find where the chains' points lie. Those outside the (N, 4, 2) windows become CROWDED."""
    count = len(chains.points)
    sketches = Sketches(
        points=np.empty((count, 3), np.float32),
        rest_points=np.empty((count, 3), np.float32),
        faces=np.empty(count, np.int32),
        uvs=np.empty((count, 2), np.float32),
        saliency=chains.points[:, SALIENCY].astype(np.float32),
        importance=np.empty(count, np.float32),
        widths=np.ones(count, np.float32),
        colours=np.full((count, 3), SURFACE_COLOUR, np.int16),
        kinds=chains.kinds,
        is_start=chains.points[:, IS_START] > 0,
        pose_starts=chains.pose_starts,
        figure_sizes=viewports.figure_sizes / viewports.scales,
    )
    _locate_poses(chains.points, images, viewports, surface, curves, windows, sketches)
    return sketches


@kernel
def _locate_poses(  # noqa: PLR0917
    chains: Floats,
    images: DepthImages,
    viewports: Viewports,
    surface: Surface,
    curves: Curves,
    windows: Floats,
    out: Sketches,
) -> None:
    faces, rest = surface.faces, surface.rest_vertices
    for pose in range(len(windows)):
        screen, face_ids = images.screens[pose], images.face_ids[pose]
        left, bottom = viewports.origins[pose, 0], viewports.origins[pose, 1]
        pixel_size = 1 / viewports.scales[pose]
        first, end = out.pose_starts[pose], out.pose_starts[pose + 1]
        face = 0
        for index in range(first, end):
            point = unsigned(index)
            x, y = chains[point, X], chains[point, Y]
            source = int(chains[point, SOURCE])
            face = _face_under(face_ids, x, y, face) if source == TRACED else curves.faces[source]
            a, b, c = unsigned(faces[face, 0]), unsigned(faces[face, 1]), unsigned(faces[face, 2])

            if source == TRACED:
                u, v = barycentric(screen, a, b, c, x, y)
                out.importance[point] = surface.importance[face]
            else:
                u, v = curves.weights[source, 1], curves.weights[source, 2]
                out.importance[point] = curves.importance[source]
                out.widths[point] = curves.widths[source]
                for channel in range(3):
                    out.colours[point, channel] = 255 * curves.colours[source, channel]
            w = 1 - u - v

            z = w * screen[a, 2] + u * screen[b, 2] + v * screen[c, 2]
            out.points[point, 0] = left + x * pixel_size
            out.points[point, 1] = bottom + y * pixel_size
            out.points[point, 2] = z * pixel_size
            out.faces[point] = face
            out.uvs[point, 0], out.uvs[point, 1] = u, v
            for axis in range(3):
                at_rest = w * rest[a, axis] + u * rest[b, axis] + v * rest[c, axis]
                out.rest_points[point, axis] = at_rest

        _thicken_outline(out.kinds, out.is_start, first, end, out.widths)
        window = windows[pose]
        for point in range(first, end):
            if not is_in_window(window, out.points[point, 0], out.points[point, 1]):
                out.kinds[point] = CROWDED


@inlined
def _face_under(face_ids: Ints, x: float, y: float, last_face: int) -> int:
    """Find the face at a point. Only a mark can stray off the figure. It keeps its last face."""
    height, width = face_ids.shape
    row = min(max(int(y + 0.5), 0), height - 1)
    column = min(max(int(x + 0.5), 0), width - 1)
    face = face_ids[unsigned(row), unsigned(column)]
    return last_face if face == EMPTY else int(face)


@inlined
def _thicken_outline(kinds: Ints, is_start: Bools, first: int, end: int, widths: Floats) -> None:  # noqa: PLR0917
    """Give a pose's outline a heavier line, but for small holes, which it would fill."""
    while first < end and kinds[first] == OUTLINE:
        loop_end = first + 1
        while loop_end < end and not is_start[loop_end]:
            loop_end += 1
        if loop_end - first > _MAX_HOLE_POINTS:
            for point in range(first, loop_end):
                widths[point] = _OUTLINE_WIDTH
        first = loop_end
