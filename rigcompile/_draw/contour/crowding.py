"""Keeping strokes apart, since lines are so thick that close ones would merge into a blot.

Strokes are laid, best first, into an occupancy grid at half the image's resolution.
"""

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._draw.contour.chains import (
    CROWDED,
    INNER,
    IS_START,
    POINT_SPACING,
    SALIENCY,
    Chains,
    X,
    Y,
)
from rigcompile._draw.contour.saliency import THRESHOLD
from rigcompile._jit.kernel import inlined, kernel
from rigcompile._jit.simd import (
    LANES,
    TILE_COLUMNS,
    TILE_ROWS,
    if_less,
    load_tile,
    maximum,
    splat,
    store_tile,
    tile_xs,
    tile_ys,
)

_CELL_SIZE = 2  # pixels
_CLEAR, _NEAR_INK, _UNDER_INK = range(3)  # a cell's occupancy

# A faint line, such as a border, needs more room than others, or it only clots the picture.
_FAINT_SALIENCY = 0.75
_FAINT_CLEARANCE = 2.6  # clearances
_CRAMPED_FACTOR = 0.6  # on its saliency where it lacks that room

# What one point adds to its stroke's priority.
_MIN_PRIORITY = 0.001
_FIXED_PRIORITY = 1e6  # for the outline and the marks, which are laid first


def resolve_crowding(chains: Chains, shapes: Ints, clearances: Floats) -> None:
    """Mark as CROWDED the inner points that run along a better stroke, and weaken cramped ones.

    Args:
        chains: Those of N poses. Their kinds and their saliency are changed in place.
        shapes: (N, 2) the height and width of each pose's image.
        clearances: (N,) the least distance between strokes, in pixels.
    """
    heads = np.flatnonzero(chains.points[:, IS_START])
    if not len(heads):
        return
    gains = np.maximum(chains.points[:, SALIENCY] - THRESHOLD, _MIN_PRIORITY)
    priorities = np.add.reduceat(np.where(chains.kinds == INNER, gains, _FIXED_PRIORITY), heads)
    poses = np.searchsorted(chains.pose_starts, heads, side="right") - 1
    ends = np.append(heads[1:], len(gains))
    strokes = np.column_stack([poses, heads, ends])[np.lexsort((-priorities, poses))]

    # There is room for the tiles that spill past the image.
    grid_shape = shapes.max(axis=0) // _CELL_SIZE + LANES
    occupancy = np.zeros((len(shapes), *grid_shape), np.float32)
    _lay_strokes(strokes, chains.points, chains.kinds, clearances, occupancy)


@kernel
def _lay_strokes(  # noqa: PLR0917
    strokes: Ints, chains: Floats, kinds: Ints, clearances: Floats, occupancy: Floats
) -> None:
    """Lay (S, 3) strokes in order. Each is a pose, its first point and the one after its last."""
    for stroke in range(len(strokes)):
        pose, first, end = strokes[stroke, 0], strokes[stroke, 1], strokes[stroke, 2]
        _lay_stroke(occupancy[pose], chains[first:end], kinds[first:end], clearances[pose])


@inlined
def _lay_stroke(occupancy: Floats, chain: Floats, kinds: Ints, clearance: float) -> None:
    """Make one stroke yield to the ink already laid, and then add its own."""
    faint_clearance = _FAINT_CLEARANCE * clearance
    if kinds[0] == INNER:
        for point in range(len(chain)):
            is_faint = chain[point, SALIENCY] < _FAINT_SALIENCY
            # A stroke may run into ink far enough to touch it, but no further.
            if _least_occupancy(occupancy, chain, point, clearance) == _UNDER_INK:
                kinds[point] = CROWDED
            elif is_faint and _least_occupancy(occupancy, chain, point, faint_clearance) != _CLEAR:
                # A veto would blink. This leaves the choice to the frames around.
                chain[point, SALIENCY] *= _CRAMPED_FACTOR

    for point in range(len(chain)):
        if kinds[point] != CROWDED and chain[point, SALIENCY] > THRESHOLD:
            x, y = chain[point, X] / _CELL_SIZE, chain[point, Y] / _CELL_SIZE
            # The faint lines' discs are so wide that every other one will do.
            radius = clearance if point & 1 else faint_clearance
            _fill_discs(occupancy, x, y, clearance / _CELL_SIZE, radius / _CELL_SIZE)


@inlined
def _least_occupancy(occupancy: Floats, chain: Floats, point: int, distance: float) -> float:
    """Find the least occupancy along a chain, within some pixels of one of its points."""
    steps = int(distance / POINT_SPACING)
    least = np.float32(_UNDER_INK)
    for other in range(max(point - steps, 0), min(point + steps + 1, len(chain))):
        row = int(chain[other, Y] / _CELL_SIZE + 0.5)
        column = int(chain[other, X] / _CELL_SIZE + 0.5)
        least = min(least, occupancy[row, column])
    return float(least)


@inlined
def _fill_discs(occupancy: Floats, x: float, y: float, ink_radius: float, radius: float) -> None:  # noqa: PLR0917
    """Mark a disc as near ink, and a smaller one as under it. Lengths are in cells."""
    height, width = occupancy.shape
    first_row, first_column = max(int(y - radius) + 1, 0), max(int(x - radius) + 1, 0)
    end_row = min(int(y + radius) + 1, height - TILE_ROWS)
    end_column = min(int(x + radius) + 1, width - TILE_COLUMNS)
    for column in range(first_column & -TILE_COLUMNS, end_column, TILE_COLUMNS):
        dx = tile_xs(column - x)
        for row in range(first_row, end_row, TILE_ROWS):
            dy = tile_ys(row - y)
            squared = dx * dx + dy * dy
            level = if_less(squared, splat(radius * radius), splat(_NEAR_INK), splat(_CLEAR))
            level = if_less(squared, splat(ink_radius * ink_radius), splat(_UNDER_INK), level)
            cell = row * width + column
            store_tile(occupancy, cell, width, maximum(level, load_tile(occupancy, cell, width)))
