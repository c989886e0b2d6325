"""One pose's points while they are simplified, and the error of drawing them as few segments.

Lengths are in percent of the figure's size. An error is a squared distance, summed along a stroke.
"""

from rigcompile._arrays import Floats
from rigcompile._jit.kernel import inlined, unsigned

# The columns of the points. The weight of a point's error includes the length that it stands for.
X, Y, DEPTH, WEIGHT = range(4)


@inlined
def squared_distance(points: Floats, point: int, x: float, y: float) -> float:
    """Measure from one of the points to (x, y), ignoring depth."""
    dx, dy = points[point, X] - x, points[point, Y] - y
    return float(dx * dx + dy * dy)


@inlined
def segment_error(  # noqa: PLR0917
    points: Floats, first: int, last: int, x0: float, y0: float, x1: float, y1: float
) -> float:
    """Measure how badly a segment from (x0, y0) to (x1, y1) stands for the points between two."""
    dx, dy = x1 - x0, y1 - y0
    inverse_length_squared = 1 / (dx * dx + dy * dy + 1e-12)  # A loop's ends coincide.
    error = 0.0
    for index in range(first + 1, last):
        point = unsigned(index)
        x, y = points[point, X] - x0, points[point, Y] - y0
        t = (x * dx + y * dy) * inverse_length_squared
        t = min(max(t, 0.0), 1.0)
        miss_x, miss_y = x - t * dx, y - t * dy
        error += points[point, WEIGHT] * (miss_x * miss_x + miss_y * miss_y)
    return error
