"""Tracing a rendered image into chains of points: the outline, and the lines inside it."""

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._draw.contour.chains import IS_START, POINT_SPACING, X, Y, append_point
from rigcompile._draw.raster import EMPTY
from rigcompile._jit.allocation import zeros
from rigcompile._jit.kernel import inlined, subroutine, unsigned
from rigcompile._jit.simd import LANES, lanes_below, lanes_unlike, load, pop_lane, splat, splat_bits

_OUTLINE_SALIENCY = 1.5
_TO_PIXEL_SIDE = 0.49  # just short of the true edge, so that a point still rounds to its own pixel
_MIN_LOOP_SIDES = 4 * POINT_SPACING  # A shorter loop is a speck or a pinhole.

_MIN_LINE_POINTS = 3
_MAX_JUMP = 4  # pixels in x and in y, from one point of a line to the next
_MIN_JUMP = 2.3  # pixels; anything nearer is erased instead
_ERASE_RADIUS = 2  # pixels in x and in y
_ERASE_DISTANCE_SQUARED = 5
_MIN_TURN_COSINE = -0.3  # A line may turn a little past a right angle.
# What counts in choosing the next point, beside the cosine of the turn.
_SPACING_WEIGHT = 0.15
_SALIENCY_WEIGHT = 0.5

_REACH = range(-_MAX_JUMP, _MAX_JUMP + 1)
# A mask has a bit for each of these, so there may be no more than 63.
_JUMPS = np.array([(x, y) for y in _REACH for x in _REACH if np.hypot(x, y) > _MIN_JUMP])
_JUMP_LENGTHS = np.hypot(*_JUMPS.T)


@subroutine
def trace_outline(face_ids: Ints, chains: Floats) -> int:
    """Begin the chains with closed loops round the figure and its holes.

    Each loop ends on its first point. Returns the count of points.
    """
    height, width = face_ids.shape
    top_walked = zeros((height, width), np.bool_)  # by pixel: whether its top side is in a loop
    count = 0
    for row in range(height - 2, 0, -1):
        for first in range(0, width, LANES):
            is_filled = lanes_unlike(load(face_ids, row * width + first), splat_bits(EMPTY))
            is_under = lanes_unlike(load(face_ids, (row + 1) * width + first), splat_bits(EMPTY))
            tops = is_filled & ~is_under
            while tops:
                lane, tops = pop_lane(tops)
                if not top_walked[row, first + lane]:
                    count = _walk_loop(face_ids, top_walked, row, first + lane, chains, count)
    return count


@inlined
def _walk_loop(  # noqa: PLR0917
    face_ids: Ints, top_walked: Bools, row: int, column: int, chains: Floats, count: int
) -> int:
    """Follow the cracks between filled and empty pixels, from the top of one pixel back to it."""
    first = count
    sides = 0
    x, y = column, row  # the filled pixel
    out_x, out_y = 0, 1  # from there to the empty one
    while True:
        if out_y == 1:
            top_walked[y, x] = True
        if sides % POINT_SPACING == 0:
            side_x, side_y = x + _TO_PIXEL_SIDE * out_x, y + _TO_PIXEL_SIDE * out_y
            count = append_point(chains, count, side_x, side_y, _OUTLINE_SALIENCY, sides == 0)
        sides += 1

        along_x, along_y = out_y, -out_x
        if face_ids[y + along_y + out_y, x + along_x + out_x] != EMPTY:  # a concave corner
            x, y = x + along_x + out_x, y + along_y + out_y
            out_x, out_y = -along_x, -along_y
        elif face_ids[y + along_y, x + along_x] != EMPTY:  # straight on
            x, y = x + along_x, y + along_y
        else:  # a convex corner
            out_x, out_y = along_x, along_y
        if x == column and y == row and out_y == 1:
            break

    if sides < _MIN_LOOP_SIDES:
        return first
    return append_point(chains, count, float(x), y + _TO_PIXEL_SIDE, _OUTLINE_SALIENCY, False)


@subroutine
def trace_inner_lines(saliency: Floats, chains: Floats, count: int) -> int:
    """Add chains along the salient pixels of an image, erasing them. Returns the new count."""
    height, width = saliency.shape
    for row in range(height):
        for first in range(0, width, LANES):
            seeds = lanes_below(splat(0.0), load(saliency, row * width + first))
            while seeds:
                lane, seeds = pop_lane(seeds)
                if saliency[row, first + lane] > 0 and count < len(chains):
                    count = _trace_line(saliency, row, first + lane, chains, count)
    return count


@inlined
def _trace_line(saliency: Floats, row: int, column: int, chains: Floats, count: int) -> int:  # noqa: PLR0917
    """Add the chain through a salient pixel, unless it is too short."""
    first = count
    x, y = float(column), float(row)
    count = append_point(chains, count, x, y, np.float64(saliency[row, column]), False)
    count = _extend_line(saliency, chains, count, 0.0, 0.0)

    # The seed may lie mid-line, so turn the chain round and carry on the other way.
    if count - first > 1:
        _reverse(chains, first, count)
        behind = max(first, count - 3)  # Two steps give a steadier heading than one.
        dx, dy = x - chains[behind, X], y - chains[behind, Y]
        distance = np.sqrt(dx * dx + dy * dy)
        count = _extend_line(saliency, chains, count, dx / distance, dy / distance)

    chains[first, IS_START] = 1
    return count if count - first >= _MIN_LINE_POINTS else first


@inlined
def _extend_line(  # noqa: PLR0917
    saliency: Floats, chains: Floats, count: int, heading_x: float, heading_y: float
) -> int:
    """Extend the last chain as far as it goes. The heading is a unit vector, or 0 for any way."""
    x, y = int(chains[count - 1, X]), int(chains[count - 1, Y])
    while count < len(chains):
        jump_x, jump_y = _best_jump(saliency, x, y, heading_x, heading_y)
        found = np.float64(saliency[y + jump_y, x + jump_x])
        # Erasing a disc leaves nothing of a line that is a few pixels thick to be traced again.
        for dy in range(-_ERASE_RADIUS, _ERASE_RADIUS + 1):
            for dx in range(-_ERASE_RADIUS, _ERASE_RADIUS + 1):
                if dx * dx + dy * dy <= _ERASE_DISTANCE_SQUARED:
                    saliency[unsigned(y + dy), unsigned(x + dx)] = 0
        if jump_x == 0 and jump_y == 0:
            break

        x, y = x + jump_x, y + jump_y
        count = append_point(chains, count, float(x), float(y), found, False)
        heading_x += jump_x / POINT_SPACING
        heading_y += jump_y / POINT_SPACING
        norm = np.sqrt(heading_x**2 + heading_y**2) + 1e-9  # never 0, so it stays finite
        heading_x /= norm
        heading_y /= norm
    return count


@inlined
def _best_jump(  # noqa: PLR0917
    saliency: Floats, x: int, y: int, heading_x: float, heading_y: float
) -> tuple[int, int]:
    """Find the offset of a line's next pixel, or (0, 0) at its end.

    The best is straight ahead, POINT_SPACING away, and salient.
    """
    # Which jumps land on a salient pixel cannot be predicted, so this has no branch.
    landings = 0
    for jump in range(len(_JUMPS)):
        row, column = unsigned(y + _JUMPS[jump, 1]), unsigned(x + _JUMPS[jump, 0])
        landings |= (saliency[row, column] > 0) << jump

    best_score = -np.inf
    best_x = best_y = 0
    while landings:
        jump, landings = pop_lane(landings)
        dx, dy = _JUMPS[jump, 0], _JUMPS[jump, 1]
        distance = _JUMP_LENGTHS[jump]
        turn_cosine = (dx * heading_x + dy * heading_y) / distance
        spacing_penalty = _SPACING_WEIGHT * abs(distance - POINT_SPACING)
        found = saliency[unsigned(y + dy), unsigned(x + dx)]
        score = turn_cosine - spacing_penalty + _SALIENCY_WEIGHT * min(found, 1.0)
        if (turn_cosine > _MIN_TURN_COSINE) & (score > best_score):
            best_score = score
            best_x, best_y = dx, dy
    return best_x, best_y


@inlined
def _reverse(chains: Floats, first: int, end: int) -> None:
    for offset in range((end - first) // 2):
        a = first + offset
        b = end - 1 - offset
        for column in range(chains.shape[1]):
            chains[a, column], chains[b, column] = chains[b, column], chains[a, column]
