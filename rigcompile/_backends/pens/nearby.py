"""Finding which of a frame's segments may be near a point, without measuring to each in full.

A few hundred segments are too few for a grid to pay. Their bounding circles are tested in the SIMD
lanes instead. Depth is ignored, which only lets more through.
"""

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._jit.allocation import full
from rigcompile._jit.kernel import inlined, subroutine, unsigned
from rigcompile._jit.simd import LANES, lanes_below, load, pop_lane, splat

_X, _Y, _RADIUS = range(3)
_SLACK = 0.01  # covers rounding to single precision


@subroutine
def no_circles(count: int) -> Floats:
    """Make room for some circles. Until it is set, each is near nothing."""
    return full((3, count + LANES), np.nan, np.float32)


@inlined
def set_circle(circles: Floats, index: int, x: float, y: float, radius: float) -> None:  # noqa: PLR0917
    """Put a circle in its place."""
    circles[_X, index] = x
    circles[_Y, index] = y
    circles[_RADIUS, index] = radius


@inlined
def list_near(circles: Floats, x: float, y: float, distance: float, found: Ints) -> int:  # noqa: PLR0917
    """List the circles that come within a distance of a point, in order, and count them."""
    stride = circles.shape[1]
    count = 0
    for first in range(0, stride - LANES, LANES):
        dx = load(circles, _X * stride + first) - splat(x)
        dy = load(circles, _Y * stride + first) - splat(y)
        reach = load(circles, _RADIUS * stride + first) + splat(distance + _SLACK)
        near = lanes_below(dx * dx + dy * dy, reach * reach)
        while near:
            lane, near = pop_lane(near)
            found[unsigned(count)] = first + lane
            count += 1
    return count
