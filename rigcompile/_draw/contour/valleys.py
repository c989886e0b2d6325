"""Finding where a pen would go in a picture: along the valleys of its blurred brightness.

One measure, the greatest curvature across a point, finds two kinds of line. A dark line that is
about as thin as the blur has its valley down the middle, and a border between two colours has one
just inside the darker. An even gradient has no curvature, so shading is no line. After Steger,
"An Unbiased Detector of Curvilinear Structures" (1998).
"""

from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._draw.raster import MARGIN
from rigcompile._jit.allocation import empty, zeros
from rigcompile._jit.kernel import inlined, kernel

BLUR = 1.8  # pixels: the standard deviation
STEP = 1.5  # pixels from one point of a valley to the next
X, Y, STRENGTH = range(3)  # the columns of a valley's points

_BLUR_RADIUS = 5
# Brightness, red against green, and yellow against blue.
_OPPONENT_AXES = np.array([[0.3, 0.55, 0.15], [0.5, -0.5, 0], [0.2, 0.2, -0.4]], np.float32)
_STEP_CURVATURE = 0.242 / BLUR**2  # the most that a blurred step of height 1 has
_SATURATION_DARKNESS = 0.5  # Of two colours that are as bright, the greyer counts as lighter.
_GREY = 0.02  # A colour with less saturation has no hue to speak of.
_BLACK_LEVEL = 0.4  # The eye sees a difference between dark colours better, but by no more.

_MAX_SWERVE = 4  # in each direction, of the headings that a step tries
_SWERVE = 0.2  # radians between them
_MIN_ALIGNMENT = 0.45  # the cosine between a step and the valley that it lands in
_CLAIM_RADIUS = 2.4  # pixels round a valley, in which no other may start or go on
_CLAIM_LAG = 4  # points. A valley leaves its newest ones unclaimed, or it would stop itself.


class Relief(NamedTuple):
    """How much each pixel is like the floor of a valley."""

    strength: Floats  # (H, W): about the contrast of the border that would give it
    angle: Floats  # (H, W): of the direction along the valley, in radians


def measure_relief(colours: Floats) -> Relief:
    """Measure a picture's (H, W, 4) colours. What is clear counts as a copy of its surroundings."""
    opponent = colours.copy()
    opponent[..., :3] = colours[..., :3] @ _OPPONENT_AXES.T
    offsets = np.arange(-_BLUR_RADIUS, _BLUR_RADIUS + 1)
    taps = np.exp(-0.5 * (offsets / BLUR) ** 2).astype(np.float32)
    blurred = _blur(_blur(opponent, taps, 4), taps, 4 * colours.shape[1])
    smooth = blurred[..., :3] / np.maximum(blurred[..., 3:], 1e-6)
    return Relief(*_curvature(smooth, np.ascontiguousarray(colours[..., 3])))


@kernel
def _blur(image: Floats, taps: Floats, stride: int) -> Floats:
    """Convolve along the axis that has this stride. The margins keep one row out of the next."""
    blurred = zeros(image.shape, np.float32)
    reach = _BLUR_RADIUS * stride
    target = blurred.ravel()[reach : image.size - reach]
    for tap in range(len(taps)):
        source = image.ravel()[tap * stride :]
        for index in range(len(target)):
            target[index] += taps[tap] * source[index]
    return blurred


@kernel
def _curvature(image: Floats, alpha: Floats) -> tuple[Floats, Floats]:
    """Find the Hessian's greater eigenvalue, in the mix of channels that curves most."""
    height, width = alpha.shape
    strength = zeros((height, width), np.float32)
    angle = zeros((height, width), np.float32)
    for row in range(MARGIN, height - MARGIN):
        for column in range(MARGIN, width - MARGIN):
            if alpha[row, column] < 0.5:
                continue
            saturation = np.hypot(image[row, column, 1], image[row, column, 2]) + _GREY
            xx = yy = xy = norm = darkness = 0.0
            for channel in range(3):
                here = image[row, column, channel]
                d_xx = image[row, column + 1, channel] + image[row, column - 1, channel] - 2 * here
                d_yy = image[row + 1, column, channel] + image[row - 1, column, channel] - 2 * here
                above = image[row + 1, column + 1, channel] - image[row + 1, column - 1, channel]
                below = image[row - 1, column + 1, channel] - image[row - 1, column - 1, channel]
                laplacian = d_xx + d_yy
                xx += laplacian * d_xx
                yy += laplacian * d_yy
                xy += laplacian * (above - below) / 4
                norm += laplacian * laplacian
                lightening = 1.0 if channel == 0 else -_SATURATION_DARKNESS * here / saturation
                darkness += laplacian * lightening
            if not darkness > 0:
                continue
            curvature = ((xx + yy) / 2 + np.hypot((xx - yy) / 2, xy)) / np.sqrt(norm)
            adaptation = _BLACK_LEVEL + (1 - _BLACK_LEVEL) * image[row, column, 0]
            strength[row, column] = curvature / (_STEP_CURVATURE * adaptation)
            angle[row, column] = (np.arctan2(2 * xy, xx - yy) + np.pi) / 2
    return strength, angle


def follow_valleys(
    relief: Relief, allowed: Bools, *, start_at: float, stop_at: float
) -> tuple[Floats, Ints]:
    """Trace the valleys that somewhere are as strong as `start_at`, the strongest first.

    They keep to the (H, W) pixels that are allowed.

    Returns:
        Their (N, 3) points, with the columns X, Y and STRENGTH; and the (N,) valley of each.
    """
    strength = relief.strength
    rows, columns = np.nonzero(allowed & (strength > start_at))
    angles = relief.angle[rows, columns]
    across_rows = np.rint(np.cos(angles)).astype(int)
    across_columns = np.rint(-np.sin(angles)).astype(int)
    beside = np.maximum(
        strength[rows + across_rows, columns + across_columns],
        strength[rows - across_rows, columns - across_columns],
    )
    seeds = np.column_stack([columns, rows, strength[rows, columns]])
    seeds = seeds[seeds[:, STRENGTH] >= beside]
    seeds = seeds[np.argsort(-seeds[:, STRENGTH], kind="stable")]
    return _follow_seeds(Relief(strength * allowed, relief.angle), seeds, stop_at)


@kernel
def _follow_seeds(relief: Relief, seeds: Floats, stop_at: float) -> tuple[Floats, Ints]:
    claimed = zeros(relief.strength.shape, np.bool_)
    points = empty((claimed.size // 2, 3), np.float64)
    valleys = empty(len(points), np.int64)
    count = 0
    for seed in range(len(seeds)):
        column, row = int(seeds[seed, X]), int(seeds[seed, Y])
        if claimed[row, column] or count == len(points):
            continue
        first = count
        for index in range(3):
            points[first, index] = seeds[seed, index]
        heading = np.float64(relief.angle[row, column])
        count = _extend(relief, claimed, points, first, first + 1, heading, stop_at)

        # The seed lies mid-valley, so turn the points round and carry on the other way.
        for offset in range((count - first) // 2):
            a, b = first + offset, count - 1 - offset
            for index in range(3):
                points[a, index], points[b, index] = points[b, index], points[a, index]
        for point in range(count - _CLAIM_LAG, count):
            _claim(claimed, points, max(point, first), False)
        count = _extend(relief, claimed, points, first, count, heading + np.pi, stop_at)
        for point in range(first, count):
            _claim(claimed, points, point, True)
            valleys[point] = seed
    return points[:count], valleys[:count]


@inlined
def _extend(  # noqa: PLR0917
    relief: Relief,
    claimed: Ints,
    points: Floats,
    first: int,
    count: int,
    heading: float,
    stop_at: float,
) -> int:
    """Add points until the valley fades, turns a corner or meets another. Returns the count."""
    height, width = claimed.shape
    while count < len(points):
        x, y = points[count - 1, X], points[count - 1, Y]
        best_score = best_heading = 0.0
        for swerve in range(-_MAX_SWERVE, _MAX_SWERVE + 1):
            tried = heading + swerve * _SWERVE
            next_x, next_y = x + STEP * np.cos(tried), y + STEP * np.sin(tried)
            if not (MARGIN < next_x < width - MARGIN and MARGIN < next_y < height - MARGIN):
                continue
            alignment = abs(np.cos(relief.angle[int(next_y + 0.5), int(next_x + 0.5)] - tried))
            strength = _interpolate(relief.strength, next_x, next_y)
            score = strength * (1 + alignment) * (3 + np.cos(swerve * _SWERVE))
            if score > best_score and alignment > _MIN_ALIGNMENT and strength > stop_at:
                best_score, best_heading = score, tried
                points[count, X] = next_x
                points[count, Y] = next_y
                points[count, STRENGTH] = strength
        if best_score == 0:
            break
        heading = best_heading
        count += 1
        if claimed[int(points[count - 1, Y] + 0.5), int(points[count - 1, X] + 0.5)]:
            break
        if count - first > _CLAIM_LAG:
            _claim(claimed, points, count - 1 - _CLAIM_LAG, True)
    return count


@inlined
def _claim(claimed: Ints, points: Floats, point: int, value: bool) -> None:
    x, y = points[point, X], points[point, Y]
    for row in range(int(y - _CLAIM_RADIUS) + 1, int(y + _CLAIM_RADIUS) + 1):
        for column in range(int(x - _CLAIM_RADIUS) + 1, int(x + _CLAIM_RADIUS) + 1):
            if (column - x) ** 2 + (row - y) ** 2 < _CLAIM_RADIUS**2:
                claimed[row, column] = value


@inlined
def _interpolate(image: Floats, x: float, y: float) -> float:
    column, row = int(x), int(y)
    u, v = x - column, y - row
    below = (1 - u) * image[row, column] + u * image[row, column + 1]
    above = (1 - u) * image[row + 1, column] + u * image[row + 1, column + 1]
    return float((1 - v) * below + v * above)
