"""Drawing eyes and mouths. Each is a patch of the surface, and becomes a dot, a curve or a ring."""

from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._draw.contour.tracing import put
from rigcompile._jit.kernel import inlined, subroutine

MARK_WORTH = 40.0  # A face is the last thing to go.
_IN_SIGHT = 0.3  # the share of a patch that must be seen
_SINK = 1.0  # pixels that a point may lie behind the surface and still count as seen


class Marks(NamedTuple):
    """SkinnedVertices on the surface. Mark i has those from `starts[i]` until `starts[i + 1]`."""

    faces: Ints  # (S,)
    weights: Floats  # (S, 3) barycentric
    starts: Ints


NO_MARKS = Marks(np.zeros(0, np.int64), np.zeros((0, 3)), np.zeros(1, np.int64))


@subroutine
def trace_marks(
    marks: Marks, faces: Ints, screen: Floats, depth: Floats, ids: Ints, pen: float, path: Floats, count: int
) -> int:  # fmt: skip
    """Add a chain for each mark that is in sight. `pen` is a line's width in pixels. Returns the new count."""
    points = np.empty((len(marks.faces), 2))
    for mark in range(len(marks.starts) - 1):
        first, end, seen = marks.starts[mark], marks.starts[mark + 1], 0
        for sample in range(first, end):
            x = y = z = 0.0
            for corner in range(3):
                vertex, weight = faces[marks.faces[sample], corner], marks.weights[sample, corner]
                x, y, z = (
                    x + weight * screen[vertex, 0],
                    y + weight * screen[vertex, 1],
                    z + weight * screen[vertex, 2],
                )
            if 0 <= y < ids.shape[0] - 1 and 0 <= x < ids.shape[1] - 1:
                row, column = int(y + 0.5), int(x + 0.5)
                if ids[row, column] == marks.faces[sample] or abs(z - depth[row, column]) <= _SINK:
                    points[seen, 0], points[seen, 1] = x, y
                    seen += 1
        if seen > max(_IN_SIGHT * (end - first), 2):
            count = _outline_patch(points, seen, pen, path, count)
    return count


@inlined
def _outline_patch(points: Floats, seen: int, pen: float, path: Floats, count: int) -> int:
    x = y = xx = xy = yy = 0.0
    for index in range(seen):
        x, y = x + points[index, 0] / seen, y + points[index, 1] / seen
    for index in range(seen):
        dx, dy = points[index, 0] - x, points[index, 1] - y
        xx, xy, yy = xx + dx * dx / seen, xy + dx * dy / seen, yy + dy * dy / seen
    angle = (
        np.arctan2(2 * xy, xx - 1.5 * yy) / 2
    )  # A round patch has no long axis: favour the upright.
    cos, sin = np.cos(angle), np.sin(angle)

    # Fit across = bend * (along ** 2 - its mean). An ellipse's radius is twice its deviation.
    spread, fourth, lean, across = (
        xx * cos * cos + 2 * xy * cos * sin + yy * sin * sin,
        0.0,
        0.0,
        0.0,
    )
    for index in range(seen):
        dx, dy = points[index, 0] - x, points[index, 1] - y
        u, v = (dx * cos + dy * sin) ** 2 - spread, dy * cos - dx * sin
        fourth, lean, across = fourth + u * u / seen, lean + u * v / seen, across + v * v / seen
    bend = lean / (fourth + 1e-9)
    long, short = 2 * np.sqrt(spread), 2 * np.sqrt(max(across - bend * lean, 0.0))

    ring = short > 1.3 * pen
    if short > 0.4 * long:
        bend = 0.0
    for step in range(9 if ring else 7):
        if ring:
            u, v = (
                (long - pen / 2) * np.cos(step * np.pi / 4),
                (short - pen / 2) * np.sin(step * np.pi / 4),
            )
        else:
            u = max(long - pen / 4, pen / 4) * (step / 3 - 1)
            v = bend * (u * u - spread)
        count = put(
            path, count, x + u * cos - v * sin, y + u * sin + v * cos, MARK_WORTH, step == 0
        )
    return count
