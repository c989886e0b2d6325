"""Finding each point of a sketch again in the poses before and after it.

Points are matched by where they lie on the model at rest, so it does not matter how fast a limb
moves. The nearest neighbour is found in a uniform grid whose cells are linked lists.
"""

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._draw.contour.chains import INNER
from rigcompile._draw.contour.sketches import Sketches
from rigcompile._jit.allocation import empty, full
from rigcompile._jit.kernel import inlined, kernel, unsigned

NO_MATCH = -1  # The other pose has no stroke at this spot.
NO_FRAME = -2  # There is no other pose: the animation starts or ends here.

_SEARCH_RADIUS = 0.03  # of the model's size
_CELL_SIZE = 2 * _SEARCH_RADIUS
_CELLS_ACROSS = int(1 / _CELL_SIZE) + 3  # the unit cube, with room for rounding and for neighbours
_END_OF_LIST = -1

# What is added to a position in cells before it is rounded down.
_NEAREST_CELL = 0.5
_LOWEST_OF_EIGHT_AROUND = 0.0


@kernel
def match_points(  # noqa: PLR0917
    sketches: Sketches, neighbours: Ints, first_pose: int, end_pose: int, matches: Ints
) -> None:
    """Match the points of some poses with those of their neighbours.

    Only points inside the outline can be left out, so only they need a match. The others, of the
    outline and the face, match themselves.

    Args:
        sketches: The P points of N poses.
        neighbours: (N, 2) the pose before and the pose after each, or -1.
        first_pose: The first pose to match.
        end_pose: The one after the last.
        matches: (P, 2), filled with each point's match before and after, NO_MATCH or NO_FRAME.
    """
    rest_points = sketches.rest_points
    starts = sketches.pose_starts
    for pose in range(first_pose, end_pose):
        for side in range(2):
            other = neighbours[pose, side]
            if other < 0:
                for point in range(starts[pose], starts[pose + 1]):
                    matches[point, side] = NO_FRAME
                continue

            # The lists hold indices that count from the other pose's first point.
            base = starts[other]
            cell_heads = full(_CELLS_ACROSS**3, _END_OF_LIST, np.int32)
            next_in_cell = empty(starts[other + 1] - base, np.int32)
            for index in range(len(next_in_cell)):
                cell = _cell_index(rest_points, base + index, _NEAREST_CELL)
                next_in_cell[index] = cell_heads[cell]
                cell_heads[cell] = index

            for point in range(starts[pose], starts[pose + 1]):
                match = point
                if sketches.kinds[point] == INNER:
                    match = _nearest_point(rest_points, point, cell_heads, next_in_cell, base)
                matches[point, side] = match


@inlined
def _cell_index(rest_points: Floats, point: int, rounding: float) -> int:
    """Find a cell of the grid for a point: `_NEAREST_CELL` or `_LOWEST_OF_EIGHT_AROUND`."""
    cell = 0
    for axis in range(3):
        coordinate = rest_points[point, axis]
        # Indices are not checked, so neither a rounding error nor NaN may lead out of the grid.
        coordinate = coordinate if 0 <= coordinate <= 1 else 0.0
        cell = cell * _CELLS_ACROSS + int(coordinate / _CELL_SIZE + rounding)
    return cell


@inlined
def _nearest_point(  # noqa: PLR0917
    rest_points: Floats, point: int, cell_heads: Ints, next_in_cell: Ints, base: int
) -> int:
    """Find the grid's nearest point within the search radius of a point, or NO_MATCH."""
    x, y, z = rest_points[point, 0], rest_points[point, 1], rest_points[point, 2]
    nearest = NO_MATCH
    nearest_squared = _SEARCH_RADIUS**2
    # Cells are two search radii wide, so the eight around a point hold all that is near enough.
    lowest_cell = _cell_index(rest_points, point, _LOWEST_OF_EIGHT_AROUND)
    for octant in range(8):
        step_x, step_y, step_z = octant >> 2, octant >> 1 & 1, octant & 1
        cell = lowest_cell + (step_x * _CELLS_ACROSS + step_y) * _CELLS_ACROSS + step_z
        index = cell_heads[cell]
        while index != _END_OF_LIST:
            other = unsigned(base + index)  # As a subscript, it then needs no test for a sign.
            dx = rest_points[other, 0] - x
            dy = rest_points[other, 1] - y
            dz = rest_points[other, 2] - z
            distance_squared = dx * dx + dy * dy + dz * dz
            if distance_squared < nearest_squared:
                nearest_squared = distance_squared
                nearest = base + index
            index = next_in_cell[unsigned(index)]
    return nearest
