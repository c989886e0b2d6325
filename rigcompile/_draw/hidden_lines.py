"""Hidden-line removal: cutting away the parts of a wireframe that its own faces hide."""

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._draw.depth_images import DepthImages, render_depth
from rigcompile._draw.edges import PIECES_PER_EDGE
from rigcompile._draw.raster import MARGIN
from rigcompile._jit.allocation import empty
from rigcompile._jit.kernel import inlined, kernel

# The columns that describe a visible piece of an edge. It runs between two fractions of the edge's
# length on screen, and its own length is in pixels.
POSE, EDGE, T_START, T_END, LENGTH = range(5)

_SAMPLE_SPACING = 2.0  # pixels between depth tests
_DEPTH_BIAS = 3.0  # pixels that an edge may lie behind the surface
_MIN_SAMPLES = 4  # A shorter piece of a partly hidden edge is a speck.
_MAX_LENGTH = 1e6  # pixels; a longer edge would take too long to sample
_ENDLESS_WINDOW = 1e9 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])


def visible_pieces(
    *,
    vertices_stage: Floats,
    faces: Ints,
    faces_shown: Bools,
    edges: Ints,
    edges_shown: Bools,
    planes: Floats,
    windows: Floats,
) -> Floats:
    """Find the pieces of edges that the camera sees, in each of N poses.

    What lies outside a pose's window is tested against a second image, of the whole figure. One
    image for both would be coarse in the window, if the figure reached far past it.

    Args:
        vertices_stage: (N, V, 3).
        faces: (T, 3) int32.
        faces_shown: (N, T).
        edges: (E, 2).
        edges_shown: (N, E).
        planes: (N,) the depth of each pose's image plane.
        windows: (N, 4, 2) on those planes.

    Returns:
        A row for each piece, with the columns POSE, EDGE, T_START, T_END and LENGTH.
    """

    def render(windows: Floats) -> DepthImages:
        images, _ = render_depth(vertices_stage, faces, faces_shown, planes=planes, windows=windows)
        return images

    whole = near = render(windows)
    points = near.screens[..., 1::-1]
    if not ((points >= MARGIN) & (points < near.shapes[:, None] - 1 - MARGIN)).all():
        whole = render(np.broadcast_to(_ENDLESS_WINDOW, windows.shape))
    return _find_pieces(near, whole, edges, edges_shown)


@kernel
def _find_pieces(near: DepthImages, whole: DepthImages, edges: Ints, edges_shown: Bools) -> Floats:
    max_pieces_per_pose = PIECES_PER_EDGE * len(edges)
    pieces = empty((len(edges_shown) * max_pieces_per_pose, LENGTH + 1), np.float64)
    count = 0
    for pose in range(len(edges_shown)):
        screen, depth, shape = near.screens[pose], near.depth[pose], near.shapes[pose]
        whole_screen, whole_depth = whole.screens[pose], whole.depth[pose]
        whole_shape = whole.shapes[pose]
        max_count = count + max_pieces_per_pose
        for edge in range(len(edges)):
            a, b = edges[edge, 0], edges[edge, 1]
            # A window that shows none of the figure has no scale of its own.
            length = max(_length(screen, a, b), _length(whole_screen, a, b))
            if not (edges_shown[pose, edge] and length < _MAX_LENGTH):
                continue

            # A run of visible samples ends at a hidden one, or just past the last.
            samples = int(length / _SAMPLE_SPACING) + 1
            run_start = 0
            for sample in range(samples + 1):
                t = (sample + 0.5) / samples
                x, y, z = _point_at(screen, a, b, t)
                if _holds(shape, x, y):
                    is_hidden = _is_behind(depth, x, y, z)
                else:
                    x, y, z = _point_at(whole_screen, a, b, t)
                    is_hidden = _holds(whole_shape, x, y) and _is_behind(whole_depth, x, y, z)
                if sample < samples and not is_hidden:
                    continue
                run_length = sample - run_start
                if run_length >= min(_MIN_SAMPLES, samples) and count < max_count:
                    pieces[count, POSE] = pose
                    pieces[count, EDGE] = edge
                    pieces[count, T_START] = run_start / samples
                    pieces[count, T_END] = sample / samples
                    pieces[count, LENGTH] = length * run_length / samples
                    count += 1
                run_start = sample + 1
    return pieces[:count]


@inlined
def _holds(shape: Ints, x: float, y: float) -> bool:
    """Tell whether a point is within an image's margins, where faces are rendered."""
    return bool(MARGIN <= x < shape[1] - 1 - MARGIN and MARGIN <= y < shape[0] - 1 - MARGIN)


@inlined
def _length(screen: Floats, a: int, b: int) -> float:
    return float(np.hypot(screen[b, 0] - screen[a, 0], screen[b, 1] - screen[a, 1]))


@inlined
def _point_at(screen: Floats, a: int, b: int, t: float) -> tuple[float, float, float]:
    """Find the point at a fraction t of the way from vertex a to vertex b."""
    x = screen[a, 0] + t * (screen[b, 0] - screen[a, 0])
    y = screen[a, 1] + t * (screen[b, 1] - screen[a, 1])
    z = screen[a, 2] + t * (screen[b, 2] - screen[a, 2])
    return x, y, z


@inlined
def _is_behind(depth: Floats, x: float, y: float, z: float) -> bool:
    # The point lies between pixels, so it is seen if any of the four has nothing in front of it.
    row, column = int(y), int(x)
    deepest = max(
        depth[row, column],
        depth[row + 1, column],
        depth[row, column + 1],
        depth[row + 1, column + 1],
    )
    return bool(z > deepest + _DEPTH_BIAS)
