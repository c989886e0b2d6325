"""Hidden-line removal: cutting away the parts of a wireframe that its own faces hide."""

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._draw.projection import project_figure
from rigcompile._draw.raster import rasterize
from rigcompile._jit.kernel import inlined, kernel

# The columns that describe a visible piece of an edge. It runs between two fractions of the edge's
# length on screen, and its own length is in pixels.
POSE, EDGE, T_START, T_END, LENGTH = range(5)

_SAMPLE_SPACING = 2.0  # pixels between depth tests
_DEPTH_BIAS = 3.0  # pixels that an edge may lie behind the surface
_MIN_SAMPLES = 4  # A shorter piece of a partly hidden edge is a speck.
_MAX_LENGTH = 1e6  # pixels; a longer edge would take too long to sample
_MAX_MEAN_PIECES = 2  # per edge, in one pose


@kernel
def visible_pieces(  # noqa: PLR0917
    vertices_stage: Floats,
    faces: Ints,
    faces_shown: Bools,
    edges: Ints,
    edges_shown: Bools,
    planes: Floats,
    windows: Floats,
) -> Floats:
    """Find the pieces of edges that the camera sees, in each of N poses.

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
    max_pieces_per_pose = _MAX_MEAN_PIECES * len(edges)
    pieces = np.empty((len(planes) * max_pieces_per_pose, LENGTH + 1))
    count = 0
    for pose in range(len(planes)):
        shown = faces_shown[pose]
        screen, _, height, width = project_figure(
            vertices_stage[pose], faces, shown, planes[pose], windows[pose]
        )
        depth, _ = rasterize(screen, faces, shown, height, width)
        max_count = count + max_pieces_per_pose
        for edge in range(len(edges)):
            a, b = edges[edge, 0], edges[edge, 1]
            length = np.hypot(screen[b, 0] - screen[a, 0], screen[b, 1] - screen[a, 1])
            if not (edges_shown[pose, edge] and length < _MAX_LENGTH):
                continue

            # A run of visible samples ends at a hidden one, or just past the last.
            samples = int(length / _SAMPLE_SPACING) + 1
            run_start = 0
            for sample in range(samples + 1):
                if sample < samples and _is_visible(screen, a, b, (sample + 0.5) / samples, depth):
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
def _is_visible(screen: Floats, a: int, b: int, t: float, depth: Floats) -> bool:  # noqa: PLR0917
    """Test the point at a fraction t of the way from vertex a to vertex b against the depth."""
    x = screen[a, 0] + t * (screen[b, 0] - screen[a, 0])
    y = screen[a, 1] + t * (screen[b, 1] - screen[a, 1])
    z = screen[a, 2] + t * (screen[b, 2] - screen[a, 2])
    height, width = depth.shape
    if not (0 <= x < width - 1 and 0 <= y < height - 1):
        return True  # The image holds every face, so nothing hides a point outside it.

    # The point lies between pixels, so it is seen if any of the four has nothing in front of it.
    row, column = int(y), int(x)
    deepest = max(
        depth[row, column],
        depth[row + 1, column],
        depth[row, column + 1],
        depth[row + 1, column + 1],
    )
    return bool(z <= deepest + _DEPTH_BIAS)
