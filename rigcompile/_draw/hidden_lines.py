"""Cutting away the parts of a wireframe that its own faces hide."""

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._draw.raster import frame_figure, rasterize
from rigcompile._jit.kernel import inlined, kernel

_STEP = 2.0  # pixels between tests
_SINK = 3.0  # pixels that an edge may lie behind the surface
_SHORTEST = 4  # steps; a shorter piece of a partly hidden edge is a speck


@kernel
def visible_pieces(
    vertices: Floats,
    faces: Ints,
    faces_shown: Bools,
    edges: Ints,
    edges_shown: Bools,
    planes: Floats,
) -> Floats:
    """For (N, V, 3) stage vertices, rows of: pose, edge, from and until as shares of it, length on screen."""
    pieces, count = np.empty((2 * len(vertices) * len(edges), 5)), 0
    for pose in range(len(vertices)):
        screen, _, height, width = frame_figure(
            vertices[pose], faces, faces_shown[pose], planes[pose]
        )
        depth, _ = rasterize(screen, faces, faces_shown[pose], height, width)
        room = count + 2 * len(edges)
        for edge in range(len(edges)):
            a, b = edges[edge, 0], edges[edge, 1]
            size = np.hypot(screen[b, 0] - screen[a, 0], screen[b, 1] - screen[a, 1])
            if not (edges_shown[pose, edge] and size < 1e6):
                continue
            steps, since = int(size / _STEP) + 1, 0
            for step in range(steps + 1):
                if step < steps and _in_sight(screen, a, b, (step + 0.5) / steps, depth):
                    continue
                if step - since >= min(_SHORTEST, steps) and count < room:
                    pieces[count, 0], pieces[count, 1], pieces[count, 4] = (
                        pose,
                        edge,
                        size * (step - since) / steps,
                    )
                    pieces[count, 2], pieces[count, 3] = since / steps, step / steps
                    count += 1
                since = step + 1
    return pieces[:count]


@inlined
def _in_sight(screen: Floats, a: int, b: int, share: float, depth: Floats) -> bool:
    """An edge lies between pixels, so it is seen if any of the four around it has nothing in front of it."""
    x = screen[a, 0] + share * (screen[b, 0] - screen[a, 0])
    y = screen[a, 1] + share * (screen[b, 1] - screen[a, 1])
    if not (0 <= x < depth.shape[1] - 1 and 0 <= y < depth.shape[0] - 1):
        return True
    row, column = int(y), int(x)
    deepest = max(
        depth[row, column],
        depth[row + 1, column],
        depth[row, column + 1],
        depth[row + 1, column + 1],
    )
    return bool(screen[a, 2] + share * (screen[b, 2] - screen[a, 2]) <= deepest + _SINK)
