"""Moving a stroke's corners to the nodes of a back end's lattice that fit it best.

The best node is often not the nearest, but one just outside a curve.
"""

from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._draw.contour.polylines import X, Y, segment_error, squared_distance
from rigcompile._jit.kernel import inlined

_SWEEPS = 2  # along the stroke; each searches one stride further than the last
_STRIDE = 0.5  # percent of the figure's size; a finer lattice is searched in steps of about this
# The weights of a corner's own squared distance from its point.
_END_WEIGHT = 1.0
_INNER_WEIGHT = 0.25
_CLOSED_GAP_SQUARED = 1e-6  # A stroke whose ends are closer is a loop.
_MIN_LENGTH_SQUARED = 1e-9
_COLLAPSE_PENALTY = 1e3  # A segment needs some length, or an eye could vanish.


class Lattice(NamedTuple):
    """A medium's lattice, in stage units and in a form that kernels take."""

    origin_x: float
    origin_y: float
    step_x: float
    step_y: float


@inlined
def snap_stroke(  # noqa: PLR0917
    points: Floats,
    corners: Floats,
    next_corner: Ints,
    head: int,
    tail: int,
    lattice: Lattice,
    unit: float,
) -> None:
    """Move each corner of one stroke in turn to its best node, with the others held still.

    Args:
        points: The pose's points, as traced.
        corners: A copy of them, in which the corners are moved.
        next_corner: By corner, the one after it.
        head: The stroke's first corner.
        tail: Its last.
        lattice: Where the nodes are.
        unit: The length of one unit of `points`, in stage units.
    """
    origin_x, origin_y, step_x, step_y = lattice
    stride_x = max(np.rint(_STRIDE * unit / step_x), 1.0)
    stride_y = max(np.rint(_STRIDE * unit / step_y), 1.0)
    gap_squared = squared_distance(points, head, points[tail, X], points[tail, Y])
    is_closed = gap_squared < _CLOSED_GAP_SQUARED

    for sweep in range(_SWEEPS):
        before = corner = head
        while True:
            after = corner if corner == tail else next_corner[corner]
            is_end = corner in (head, tail)
            weight = _END_WEIGHT if is_end else _INNER_WEIGHT
            # Both ends of a loop take the nearest node, so that it stays closed.
            radius = 0 if is_closed and is_end else 1 + sweep
            nearest_column = np.rint((points[corner, X] * unit - origin_x) / step_x)
            nearest_row = np.rint((points[corner, Y] * unit - origin_y) / step_y)
            before_x, before_y = corners[before, X], corners[before, Y]
            after_x, after_y = corners[after, X], corners[after, Y]

            least_error = np.inf
            for i in range(-radius, radius + 1):
                x = (origin_x + (nearest_column + i * stride_x) * step_x) / unit
                for j in range(-radius, radius + 1):
                    y = (origin_y + (nearest_row + j * stride_y) * step_y) / unit
                    error = squared_distance(points, corner, x, y) * weight
                    error += segment_error(points, before, corner, before_x, before_y, x, y)
                    if error >= least_error:
                        continue
                    error += segment_error(points, corner, after, x, y, after_x, after_y)
                    length_squared = squared_distance(corners, before, x, y)
                    if corner != head and length_squared < _MIN_LENGTH_SQUARED:
                        error += _COLLAPSE_PENALTY
                    if error < least_error:
                        least_error = error
                        corners[corner, X] = x
                        corners[corner, Y] = y

            if corner == tail:
                break
            before = corner
            corner = after
