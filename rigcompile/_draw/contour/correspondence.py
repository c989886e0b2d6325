"""Finding each point of a sketch again in the poses before and after it.

Points are matched by where they lie on the model at rest, so it does not matter how fast a limb
moves. The nearest neighbour is found in a uniform grid that is searched in the SIMD lanes.
"""

from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._draw.contour.chains import INNER
from rigcompile._draw.contour.sketches import Sketches
from rigcompile._jit.allocation import empty, full, zeros
from rigcompile._jit.kernel import inlined, kernel, subroutine, unsigned
from rigcompile._jit.simd import LANES, if_less, load, minimum, splat, splat_bits, store
from rigcompile._jit.tuples import vector_at

NO_MATCH = -1  # The other pose has no stroke at this spot.
NO_FRAME = -2  # There is no other pose: the animation starts or ends here.

_SEARCH_RADIUS = 0.03  # of the model's size
_CELL_SIZE = 2 * _SEARCH_RADIUS
_CELLS_ACROSS = int(1 / _CELL_SIZE) + 3  # the unit cube, with room for rounding and for neighbours
_NOTHING_NEAR = int(np.float32(_SEARCH_RADIUS**2).view(np.int32)) << 32

# What is added to a position in cells before it is rounded down.
_NEAREST_CELL = 0.5
_LOWEST_OF_EIGHT_AROUND = 0.0


class _Grid(NamedTuple):
    """N points in slots, cell by cell."""

    starts: Ints  # where each cell's run of slots starts, and where the last ends
    coordinates: Floats  # (3, N + LANES)
    points: Ints  # (N,) their numbers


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
    scratch = empty(2 * LANES, np.int32)
    for pose in range(first_pose, end_pose):
        for side in range(2):
            other = neighbours[pose, side]
            if other < 0:
                for point in range(starts[pose], starts[pose + 1]):
                    matches[point, side] = NO_FRAME
                continue

            grid = _fill_grid(rest_points, starts[other], starts[other + 1])
            for point in range(starts[pose], starts[pose + 1]):
                match = point
                if sketches.kinds[point] == INNER:
                    match = _nearest_point(rest_points, point, grid, scratch)
                matches[point, side] = match


@subroutine
def _fill_grid(rest_points: Floats, first: int, end: int) -> _Grid:
    """Sort a range of points by their cells, by counting."""
    cells = empty(end - first, np.uint32)
    starts = zeros(_CELLS_ACROSS**3 + 1, np.uint32)
    for index in range(len(cells)):
        cells[index] = _cell_index(rest_points, first + index, _NEAREST_CELL)
        starts[cells[index]] += 1
    total = 0
    for cell in range(len(starts)):
        total += starts[cell]
        starts[cell] = total

    # Filling a cell from its end brings its entry back to its start.
    coordinates = full((3, len(cells) + LANES), np.inf, np.float32)
    points = empty(len(cells), np.int64)
    for index in range(len(cells)):
        starts[cells[index]] -= 1
        slot = starts[cells[index]]
        points[slot] = first + index
        for axis in range(3):
            coordinates[axis, slot] = rest_points[unsigned(first + index), axis]
    return _Grid(starts, coordinates, points)


@inlined
def _cell_index(rest_points: Floats, point: int, rounding: float) -> int:
    """Find a cell of the grid for a point: `_NEAREST_CELL` or `_LOWEST_OF_EIGHT_AROUND`."""
    cell = 0
    for axis in range(3):
        coordinate = rest_points[unsigned(point), axis]
        # Indices are not checked, so neither a rounding error nor NaN may lead out of the grid.
        coordinate = coordinate if 0 <= coordinate <= 1 else 0.0
        cell = cell * _CELLS_ACROSS + int(coordinate * (1 / _CELL_SIZE) + rounding)
    return cell


@inlined
def _nearest_point(rest_points: Floats, point: int, grid: _Grid, scratch: Ints) -> int:
    """Find the grid's nearest point within the search radius of a point, or NO_MATCH."""
    x, y, z = vector_at(rest_points, unsigned(point))
    stride = grid.coordinates.shape[1]
    least = splat(_SEARCH_RADIUS**2)
    firsts = splat_bits(0)  # the first slot of the vector in which each lane found that
    # Cells are two search radii wide, so the eight around a point hold all that is near enough.
    # They are four runs of two. It does no harm to read past the end of one.
    lowest_cell = _cell_index(rest_points, point, _LOWEST_OF_EIGHT_AROUND)
    for run in range(4):
        cell = lowest_cell + ((run >> 1) * _CELLS_ACROSS + (run & 1)) * _CELLS_ACROSS
        slot = np.int64(grid.starts[unsigned(cell)])
        while slot < grid.starts[unsigned(cell + 2)]:
            dx = load(grid.coordinates, slot) - splat(x)
            dy = load(grid.coordinates, stride + slot) - splat(y)
            dz = load(grid.coordinates, 2 * stride + slot) - splat(z)
            squared = dx * dx + dy * dy + dz * dz
            firsts = if_less(squared, least, splat_bits(slot), firsts)
            least = minimum(squared, least)
            slot += LANES

    # A distance's bits are in the same order as it is. So one integer holds it and its slot.
    store(scratch, 0, least)
    store(scratch, LANES, firsts)
    best = _NOTHING_NEAR
    for lane in range(LANES):
        best = min(best, np.int64(scratch[lane]) << 32 | scratch[LANES + lane] + lane)
    return NO_MATCH if best == _NOTHING_NEAR else int(grid.points[unsigned(best & 0xFFFFFFFF)])
