"""Drawing eyes and mouths. Each is a patch of the surface, and becomes a dot, a curve or a ring."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Floats, Ints, offsets
from rigcompile._draw.contour.chains import append_point
from rigcompile._draw.contour.views import SurfacePoints
from rigcompile._jit.allocation import empty
from rigcompile._jit.kernel import inlined, subroutine

_MARK_SALIENCY = 40.0  # A character's face is the last thing to go.
_MIN_VISIBLE_FRACTION = 0.3  # of a mark's points
_DEPTH_TOLERANCE = 1.0  # pixels that a point may lie off the surface and still count as visible
_UPRIGHT_BIAS = 1.5  # A round patch has no long axis, so its variance in y counts for more.
_MIN_RING_RADIUS = 1.3  # line widths; a thinner patch leaves no room for a hole
_MAX_BENT_ASPECT = 0.4  # thickness over length; a thicker patch is drawn straight
_RING_SEGMENTS = 8
_CURVE_SEGMENTS = 6


class Marks(NamedTuple):
    """The S surface points of all marks. Mark i has those from `starts[i]` to `starts[i + 1]`."""

    faces: Ints  # (S,)
    weights: Floats  # (S, 3) barycentric
    starts: Ints


NO_MARKS = Marks(np.zeros(0, np.int64), np.zeros((0, 3)), np.zeros(1, np.int64))


def join_marks(features: Sequence[SurfacePoints]) -> Marks:
    """Pack one or more features into arrays that a kernel can take."""
    counts = np.array([len(feature.faces) for feature in features])
    return Marks(
        faces=np.concatenate([feature.faces for feature in features]),
        weights=np.concatenate([feature.weights for feature in features]),
        starts=offsets(counts),
    )


@subroutine
def trace_marks(  # noqa: PLR0917
    marks: Marks,
    faces: Ints,
    screen: Floats,
    depth: Floats,
    face_ids: Ints,
    line_width_pixels: float,
    chains: Floats,
    count: int,
) -> int:
    """Add a chain for each mark that is visible in a rendered pose. Returns the new count."""
    height, width = face_ids.shape
    visible = empty((len(marks.faces), 2), np.float64)
    for mark in range(len(marks.starts) - 1):
        first, end = marks.starts[mark], marks.starts[mark + 1]
        visible_count = 0
        for point in range(first, end):
            face = marks.faces[point]
            x = y = z = 0.0
            for corner in range(3):
                vertex = faces[face, corner]
                weight = marks.weights[point, corner]
                x += weight * screen[vertex, 0]
                y += weight * screen[vertex, 1]
                z += weight * screen[vertex, 2]
            if not (0 <= y < height - 1 and 0 <= x < width - 1):
                continue
            row, column = int(y + 0.5), int(x + 0.5)
            if face_ids[row, column] == face or abs(z - depth[row, column]) <= _DEPTH_TOLERANCE:
                visible[visible_count, 0] = x
                visible[visible_count, 1] = y
                visible_count += 1

        # It takes three points to fit a curve.
        if visible_count >= 3 and visible_count > _MIN_VISIBLE_FRACTION * (end - first):
            count = _append_mark(visible[:visible_count], line_width_pixels, chains, count)
    return count


@inlined
def _append_mark(points: Floats, line_width: float, chains: Floats, count: int) -> int:
    """Add the ring or the curve whose ink best covers (N, 2) points. All is in pixels."""
    centre_x, centre_y, cos, sin, variance_along = _principal_axis(points)
    bend, variance_across = _fit_parabola(points, centre_x, centre_y, cos, sin, variance_along)
    # A filled ellipse's radius is twice its standard deviation.
    long_radius = 2 * np.sqrt(variance_along)
    short_radius = 2 * np.sqrt(variance_across)
    is_ring = short_radius > _MIN_RING_RADIUS * line_width
    if short_radius > _MAX_BENT_ASPECT * long_radius:
        bend = 0.0

    segments = _RING_SEGMENTS if is_ring else _CURVE_SEGMENTS
    for index in range(segments + 1):
        # Both shapes are inset, because the line's own width covers the patch's edge.
        if is_ring:
            angle = index * 2 * np.pi / _RING_SEGMENTS
            along = (long_radius - line_width / 2) * np.cos(angle)
            across = (short_radius - line_width / 2) * np.sin(angle)
        else:
            half_length = max(long_radius - line_width / 4, line_width / 4)  # at least a dot
            along = half_length * (2 * index / _CURVE_SEGMENTS - 1)
            across = bend * (along * along - variance_along)
        x = centre_x + along * cos - across * sin
        y = centre_y + along * sin + across * cos
        count = append_point(chains, count, x, y, _MARK_SALIENCY, index == 0)
    return count


@inlined
def _principal_axis(points: Floats) -> tuple[float, float, float, float, float]:
    """Find the long axis of (N, 2) points.

    Returns:
        Their mean x and y, the cosine and sine of the axis's angle, and their variance along it.
    """
    count = len(points)
    mean_x = mean_y = 0.0
    for index in range(count):
        mean_x += points[index, 0] / count
        mean_y += points[index, 1] / count

    xx = xy = yy = 0.0  # the covariance matrix
    for index in range(count):
        dx, dy = points[index, 0] - mean_x, points[index, 1] - mean_y
        xx += dx * dx / count
        xy += dx * dy / count
        yy += dy * dy / count

    angle = np.arctan2(2 * xy, xx - _UPRIGHT_BIAS * yy) / 2
    cos, sin = np.cos(angle), np.sin(angle)
    variance = xx * cos * cos + 2 * xy * cos * sin + yy * sin * sin
    return mean_x, mean_y, cos, sin, variance


@inlined
def _fit_parabola(  # noqa: PLR0917
    points: Floats, centre_x: float, centre_y: float, cos: float, sin: float, variance_along: float
) -> tuple[float, float]:
    """Fit `across = bend * (along**2 - variance_along)` about an axis, by least squares.

    Returns:
        The bend, and the variance across the axis that it leaves unexplained.
    """
    count = len(points)
    basis_variance = covariance = variance_across = 0.0
    for index in range(count):
        dx, dy = points[index, 0] - centre_x, points[index, 1] - centre_y
        along = dx * cos + dy * sin
        across = dy * cos - dx * sin
        basis = along * along - variance_along
        basis_variance += basis * basis / count
        covariance += basis * across / count
        variance_across += across * across / count
    bend = covariance / (basis_variance + 1e-9)  # Points that coincide have no bend.
    return bend, max(variance_across - bend * covariance, 0.0)  # Rounding could make it negative.
