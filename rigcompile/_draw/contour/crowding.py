"""Keeping strokes apart, since lines are so thick that close ones would merge into a blot.

Strokes are laid, best first, into an occupancy grid at half the image's resolution.
"""

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._draw.contour.chains import CROWDED, INNER, IS_START, POINT_SPACING, SALIENCY, X, Y
from rigcompile._draw.contour.saliency import THRESHOLD
from rigcompile._jit.kernel import inlined, subroutine, unsigned

_CELL_SIZE = 2  # pixels
_CLEAR, _NEAR_INK, _UNDER_INK = range(3)  # a cell's occupancy

# A faint line, such as a border, needs more room than others, or it only clots the picture.
_FAINT_SALIENCY = 0.75
_FAINT_CLEARANCE = 2.6  # clearances
_CRAMPED_FACTOR = 0.6  # on its saliency where it lacks that room

# What one point adds to its stroke's priority.
_MIN_PRIORITY = 0.001
_FIXED_PRIORITY = 1e6  # for the outline and the marks, which are laid first
_LAID = -1  # the priority of a stroke that has had its turn


@subroutine
def resolve_crowding(  # noqa: PLR0917
    chains: Floats, kinds: Ints, height: int, width: int, clearance: float
) -> None:
    """Mark as CROWDED the inner points that run along a better stroke, and weaken cramped ones.

    Args:
        chains: One pose's points. Their saliency is changed in place.
        kinds: Each point's kind, changed in place.
        height: The image's rows.
        width: The image's columns.
        clearance: The least distance between strokes, in pixels.
    """
    stroke_starts = np.zeros(len(chains) + 1, np.int64)
    priorities = np.zeros(len(chains))
    stroke_count = 0
    for point in range(len(chains)):
        if chains[point, IS_START] > 0:
            stroke_count += 1
        stroke_starts[stroke_count] = point + 1
        if kinds[point] == INNER:
            priorities[stroke_count - 1] += max(chains[point, SALIENCY] - THRESHOLD, _MIN_PRIORITY)
        else:
            priorities[stroke_count - 1] += _FIXED_PRIORITY

    occupancy = np.zeros((height // _CELL_SIZE + 1, width // _CELL_SIZE + 1), np.uint8)
    for _ in range(stroke_count):
        # There are few strokes, and a sort would be slow to compile.
        best = 0
        for stroke in range(stroke_count):
            if priorities[stroke] > priorities[best]:
                best = stroke
        priorities[best] = _LAID
        first, end = stroke_starts[best], stroke_starts[best + 1]
        _lay_stroke(occupancy, chains[first:end], kinds[first:end], clearance)


@inlined
def _lay_stroke(occupancy: Ints, chain: Floats, kinds: Ints, clearance: float) -> None:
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
            x, y = chain[point, X], chain[point, Y]
            _fill_disc(occupancy, x, y, clearance, _UNDER_INK)
            if point % 2 == 0:  # These discs are so wide that every other one will do.
                _fill_disc(occupancy, x, y, faint_clearance, _NEAR_INK)


@inlined
def _least_occupancy(occupancy: Ints, chain: Floats, point: int, distance: float) -> int:
    """Find the least occupancy along a chain, within some pixels of one of its points."""
    steps = int(distance / POINT_SPACING)
    least = _UNDER_INK
    for other in range(max(point - steps, 0), min(point + steps + 1, len(chain))):
        row = int(chain[other, Y] / _CELL_SIZE + 0.5)
        column = int(chain[other, X] / _CELL_SIZE + 0.5)
        least = min(least, occupancy[row, column])
    return least


@inlined
def _fill_disc(  # noqa: PLR0917
    occupancy: Ints, x_pixels: float, y_pixels: float, radius_pixels: float, level: int
) -> None:
    """Raise the occupancy within a disc to at least some level."""
    height, width = occupancy.shape
    x, y = x_pixels / _CELL_SIZE, y_pixels / _CELL_SIZE
    radius = radius_pixels / _CELL_SIZE
    first_row = max(int(y - radius) + 1, 0)
    end_row = min(int(y + radius) + 1, height)
    for row in range(first_row, end_row):
        half_chord = np.sqrt(max(radius**2 - (row - y) ** 2, 0.0))
        first_column = max(int(x - half_chord) + 1, 0)
        end_column = min(int(x + half_chord) + 1, width)
        for column in range(first_column, end_column):
            cell = unsigned(row), unsigned(column)
            occupancy[cell] = max(occupancy[cell], level)
