"""The first step, for each pose alone: every stroke that might be drawn."""

from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints, offsets
from rigcompile._draw.contour.marks import Marks, trace_marks
from rigcompile._draw.contour.saliency import THRESHOLD, Surface, worth_map
from rigcompile._draw.contour.tracing import STARTS, STEP, WORTH, X, Y, trace_lines, trace_outline
from rigcompile._draw.raster import EMPTY, Frame, barycentric, frame_figure, rasterize
from rigcompile._jit.kernel import inlined, kernel, subroutine, unsigned

OUTLINE, MARK, INNER, CROWDED = range(4)  # A crowded point lies under the ink of a better stroke.
_MOST_POINTS = 8000  # in one pose; a figure usually has about a thousand
_CLEARANCE = 0.6  # line widths between strokes
_ROOM = (
    2.6  # A faint line, such as a border, needs this many clearances, or it only clots the picture.
)
_FAINT, _CRAMPED = 0.75, 0.6
_BESIDE, _UNDER = 1, 2  # how near to ink a pixel is


class Sketches(NamedTuple):
    """The P points of the candidate strokes of N poses."""

    points: Floats  # (P, 3): x and y on the flat plane and depth from it, in stage units
    anchors: (
        Floats  # (P, 3): where the point lies on the model at rest; the same place in every pose
    )
    worths: Floats  # (P,)
    kinds: Ints  # (P,)
    firsts: Bools  # (P,): whether a stroke starts here
    starts: Ints  # (N + 1,): each pose's run of points
    sizes: Floats  # (N,): the figure's size in stage units


def sketch(
    surface: Surface,
    marks: Marks,
    vertices: Floats,
    shown: Bools,
    planes: Floats,
    line_width: float,
) -> Sketches:
    """Sketch (N, V, 3) stage vertices, of which (N, parts) are shown."""
    room = len(vertices) * _MOST_POINTS
    out = Sketches(
        np.empty((room, 3), np.float32),
        np.empty((room, 3), np.float32),
        np.empty(room, np.float32),
        np.empty(room, np.uint8),
        np.empty(room, bool),
        np.zeros(len(vertices) + 1, np.int64),
        np.empty(len(vertices)),
    )
    _sketch(
        surface,
        marks,
        vertices,
        np.ascontiguousarray(shown[:, surface.parts]),
        planes,
        line_width,
        out,
    )
    return out._replace(
        **{name: getattr(out, name)[: out.starts[-1]].copy() for name in out._fields[:5]}
    )


def join(blocks: list[Sketches]) -> Sketches:
    joined = Sketches(*map(np.concatenate, zip(*blocks, strict=True)))
    return joined._replace(
        starts=offsets(np.concatenate([np.diff(block.starts) for block in blocks]))
    )


@kernel
def _sketch(
    surface: Surface,
    marks: Marks,
    vertices: Floats,
    shown: Bools,
    planes: Floats,
    line_width: float,
    out: Sketches,
) -> None:
    path, faces = np.empty((_MOST_POINTS, 4)), surface.faces
    for pose in range(len(vertices)):
        screen, frame, height, width = frame_figure(
            vertices[pose], faces, shown[pose], planes[pose]
        )
        depth, ids = rasterize(screen, faces, shown[pose], height, width)
        outline = trace_outline(ids, path)
        marked = trace_marks(
            marks, faces, screen, depth, ids, line_width * frame.scale, path, outline
        )
        count = trace_lines(worth_map(surface, screen, depth, ids, frame.size), path, marked)

        start = out.starts[pose]
        out.starts[pose + 1], out.sizes[pose] = start + count, frame.size / frame.scale
        for index in range(count):
            out.kinds[start + index] = (
                OUTLINE if index < outline else MARK if index < marked else INNER
            )
        clearance = min(max(_CLEARANCE * line_width * frame.scale, STEP), frame.size / 20)
        _crowd(path[:count], out.kinds[start:], height, width, clearance)
        for index in range(count):
            out.worths[start + index], out.firsts[start + index] = (
                path[index, WORTH],
                path[index, STARTS] > 0,
            )
        _locate(
            surface,
            screen,
            depth,
            ids,
            frame,
            path[:count],
            out.points[start:],
            out.anchors[start:],
        )


@inlined
def _locate(
    surface: Surface, screen: Floats, depth: Floats, ids: Ints, frame: Frame,
    path: Floats, points: Floats, anchors: Floats,
) -> None:  # fmt: skip
    z, face = 0.0, 0
    for index in range(len(path)):
        x, y = path[index, X], path[index, Y]
        row, column = (
            min(max(int(y + 0.5), 0), len(ids) - 1),
            min(max(int(x + 0.5), 0), ids.shape[1] - 1),
        )
        if (
            ids[row, column] != EMPTY
        ):  # Only a mark can stray off the figure. It keeps the last depth.
            z, face = depth[row, column], ids[row, column]
        points[index, 0], points[index, 1] = (
            frame.left + x / frame.scale,
            frame.bottom + y / frame.scale,
        )
        points[index, 2] = z / frame.scale
        a, b, c = surface.faces[face, 0], surface.faces[face, 1], surface.faces[face, 2]
        u, v = barycentric(screen, a, b, c, x, y)
        for axis in range(3):
            anchors[index, axis] = (
                (1 - u - v) * surface.rest[a, axis]
                + u * surface.rest[b, axis]
                + v * surface.rest[c, axis]
            )


@subroutine
def _crowd(path: Floats, kinds: Ints, height: int, width: int, clearance: float) -> None:
    """Best stroke first, mark the inner points that run along ink already laid."""
    bounds, merits = np.zeros(len(path) + 1, np.int64), np.zeros(len(path))
    strokes = 0
    for index in range(len(path)):
        strokes += path[index, STARTS] > 0
        bounds[strokes] = index + 1
        merits[strokes - 1] += (
            max(path[index, WORTH] - THRESHOLD, 0.001) if kinds[index] == INNER else 1e6
        )
    ink = np.zeros((height // 2 + 1, width // 2 + 1), np.uint8)  # Half the resolution is plenty.
    for _ in range(strokes):
        stroke = 0
        for other in range(strokes):
            stroke = other if merits[other] > merits[stroke] else stroke
        first, end, merits[stroke] = bounds[stroke], bounds[stroke + 1], -1
        for index in range(first, end if kinds[first] == INNER else first):
            # A stroke may run into ink far enough to touch it, but no further.
            if _least_ink(ink, path, index, first, end, clearance) == _UNDER:
                kinds[index] = CROWDED
            elif path[index, WORTH] < _FAINT and _least_ink(
                ink, path, index, first, end, _ROOM * clearance
            ):
                path[index, WORTH] *= (
                    _CRAMPED  # Not a veto, which would blink: the sequence decides.
                )
        for index in range(first, end):
            if kinds[index] != CROWDED and path[index, WORTH] > THRESHOLD:
                _dab(ink, path[index, X], path[index, Y], clearance, _UNDER)
                if (index - first) % 2 == 0:
                    _dab(ink, path[index, X], path[index, Y], clearance * _ROOM, _BESIDE)


@inlined
def _least_ink(ink: Ints, path: Floats, index: int, first: int, end: int, reach: float) -> int:
    """The least ink at the points of a stroke that lie within reach of one of them."""
    least, steps = _UNDER, int(reach / STEP)
    for near in range(max(index - steps, first), min(index + steps + 1, end)):
        least = min(least, ink[int(path[near, Y] / 2 + 0.5), int(path[near, X] / 2 + 0.5)])
    return least


@inlined
def _dab(ink: Ints, x: float, y: float, radius: float, level: int) -> None:
    x, y, radius = x / 2, y / 2, radius / 2
    for row in range(max(int(y - radius) + 1, 0), min(int(y + radius) + 1, len(ink))):
        half = np.sqrt(max(radius**2 - (row - y) ** 2, 0.0))
        for column in range(max(int(x - half) + 1, 0), min(int(x + half) + 1, ink.shape[1])):
            ink[unsigned(row), unsigned(column)] = max(ink[unsigned(row), unsigned(column)], level)
