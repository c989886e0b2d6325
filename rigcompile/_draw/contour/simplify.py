"""The last step: chains of inked points to a few segments on the medium's lattice.

A segment has a price. A corner stays if losing it would add more error than that, and a stroke stays if it
explains more than its segments cost. The price rises until the drawing fits its budget. Errors are squared
distances summed along the stroke, in hundredths of the figure's size.
"""

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._draw.contour.sketch import MARK, OUTLINE, Sketches
from rigcompile._jit.kernel import inlined, kernel, subroutine, unsigned

MISSING = 1.0  # the error for each unit of length, and of worth, of a stroke that is left out
_LOWEST_PRICE = 0.12  # Finer than this, segments would only follow the pixels.
_RISE = 1.2
_SHORT_LOOP = 80  # points: a hole, or a prop that has come loose
_FEW = 5  # segments
_MARK_CARE = 4.0  # A small error changes a face's expression.
_X, _Y, _DEPTH, _CARE = range(4)


@kernel
def simplify(
    sketches: Sketches, ink: Floats, bonus: Floats, first: int, end: int, budget: int, cell: Floats
) -> tuple[Floats, Ints, Floats]:
    """Fit these poses to a budget each, on a lattice, or on none if `cell`, its spacing and origin, is empty.

    Returns the (S, 2, 3) segments in the space of `Sketches.points`, each pose's count, and each pose's price.
    """
    segments = np.empty(
        (min(sketches.starts[end] - sketches.starts[first], (end - first) * budget), 2, 3)
    )
    counts, prices, total = np.zeros(end - first, np.int64), np.zeros(end - first), 0
    for pose in range(first, end):
        unit = sketches.sizes[pose] / 100
        chain, heads, tails, values = _gather(sketches, ink, bonus, pose, unit)
        following, price = _thin(chain, heads, tails, values, budget)
        corners = chain.copy()
        for stroke in range(len(heads)):
            if values[stroke] > 0:
                if len(cell):
                    _settle(chain, corners, following, heads[stroke], tails[stroke], cell, unit)
                at = heads[stroke]
                while at != tails[stroke]:
                    for axis in range(3):
                        segments[total, 0, axis] = corners[at, axis] * unit
                        segments[total, 1, axis] = corners[following[at], axis] * unit
                    at, total = following[at], total + 1
                    counts[pose - first] += 1
        prices[pose - first] = price
    return segments[:total], counts, prices


@subroutine
def _gather(
    sketches: Sketches, ink: Floats, bonus: Floats, pose: int, unit: float
) -> tuple[Floats, Ints, Ints, Floats]:
    """A pose's inked points, with each unbroken stroke's first and last point and its value."""
    start, count = sketches.starts[pose], sketches.starts[pose + 1] - sketches.starts[pose]
    chain, values = np.empty((count, 4)), np.zeros(count)
    heads, tails, strokes = np.empty(count, np.int64), np.empty(count, np.int64), 0
    for index in range(count):
        point = start + index
        for axis in range(3):
            chain[index, axis] = sketches.points[point, axis] / unit
        step = (
            0.0
            if sketches.firsts[point]
            else np.sqrt(_squared(chain, index, chain[index - 1, _X], chain[index - 1, _Y]))
        )
        chain[index, _CARE] = step * (
            _MARK_CARE if sketches.kinds[point] == MARK else max(sketches.worths[point], 1.0)
        )
        if ink[point] == 1 and not sketches.firsts[point] and ink[point - 1] == 1:
            if not strokes or tails[strokes - 1] != index - 1:
                heads[strokes] = index - 1
                strokes += 1
            tails[strokes - 1] = index
            values[strokes - 1] += step * MISSING * sketches.worths[point] ** 2 * (1 + bonus[point])
    for stroke in range(strokes):
        if (
            sketches.kinds[start + heads[stroke]] == OUTLINE
        ):  # The main outline must outlast everything else.
            values[stroke] *= 1 + ((tails[stroke] - heads[stroke]) / _SHORT_LOOP) ** 4
    return chain, heads[:strokes], tails[:strokes], values[:strokes]


@subroutine
def _thin(
    chain: Floats, heads: Ints, tails: Ints, values: Floats, budget: int
) -> tuple[Ints, float]:
    """Link each kept corner to the next, and zero the values of dropped strokes. Also returns the price."""
    following = np.arange(1, len(chain) + 1)
    # By corner: the error of the segment that starts there, and that of one segment in place of the two that meet there.
    errors, merged = np.zeros(len(chain)), np.full(len(chain), -1.0)
    segments = 0
    for stroke in range(len(heads)):
        segments += tails[stroke] - heads[stroke]
    price = _LOWEST_PRICE / _RISE**12
    while price < _LOWEST_PRICE or segments > budget:
        price *= _RISE
        for stroke in range(len(heads)):
            at, pieces, error = heads[stroke], 0, 0.0
            while values[stroke] > 0 and at != tails[stroke]:
                corner = following[at]
                if corner != tails[stroke] and (price < _LOWEST_PRICE or segments > budget):
                    beyond = following[corner]
                    if merged[corner] < 0:
                        merged[corner] = _error(
                            chain,
                            at,
                            beyond,
                            chain[at, _X],
                            chain[at, _Y],
                            chain[beyond, _X],
                            chain[beyond, _Y],
                        )
                    if merged[corner] - errors[at] - errors[corner] < price:
                        following[at], errors[at], segments = beyond, merged[corner], segments - 1
                        merged[at] = merged[beyond] = -1
                at, pieces, error = following[at], pieces + 1, error + errors[at]
            # A stroke is judged by the segments that it has left, so only once the cheap corners are gone.
            # A long one is kept however rough it has become: a coarse outline is better than none.
            explained = values[stroke] - error if pieces <= _FEW else values[stroke]
            if (
                pieces
                and price >= _LOWEST_PRICE
                and segments > budget
                and explained < price * pieces * (1 if pieces <= _FEW else 0.5)
            ):
                values[stroke], segments = 0, segments - pieces
    return following, price


@inlined
def _settle(
    chain: Floats, corners: Floats, following: Ints, head: int, tail: int, cell: Floats, unit: float
) -> None:
    """Move each corner to the nearby grid node that fits best, which is often just outside a curve."""
    closed = _squared(chain, head, chain[tail, _X], chain[tail, _Y]) < 1e-6
    for sweep in range(2):
        before, at = head, head
        while True:
            after = following[at] if at != tail else at
            column = np.rint((chain[at, _X] * unit - cell[2]) / cell[0])
            row = np.rint((chain[at, _Y] * unit - cell[3]) / cell[1])
            # Where the grid is fine, stride over it in steps of about half a hundredth of the figure.
            across, up = (
                max(np.rint(unit / 2 / cell[0]), 1.0),
                max(np.rint(unit / 2 / cell[1]), 1.0),
            )
            reach, best = 0 if closed and at in (head, tail) else 1 + sweep, np.inf
            for i in range(-reach, reach + 1):
                for j in range(-reach, reach + 1):
                    x, y = (
                        (cell[2] + (column + i * across) * cell[0]) / unit,
                        (cell[3] + (row + j * up) * cell[1]) / unit,
                    )
                    error = _squared(chain, at, x, y) * (1.0 if at in (head, tail) else 0.25)
                    error += _error(
                        chain, before, at, corners[before, _X], corners[before, _Y], x, y
                    )
                    error += _error(chain, at, after, x, y, corners[after, _X], corners[after, _Y])
                    if before != at and _squared(corners, before, x, y) < 1e-9:
                        error += 1e3  # A segment needs some length, or an eye could vanish.
                    if error < best:
                        best, corners[at, _X], corners[at, _Y] = error, x, y
            if at == tail:
                break
            before, at = at, after


@inlined
def _squared(chain: Floats, index: int, x: float, y: float) -> float:
    return float((chain[index, _X] - x) ** 2 + (chain[index, _Y] - y) ** 2)


@inlined
def _error(
    chain: Floats, first: int, last: int, x0: float, y0: float, x1: float, y1: float
) -> float:
    """How badly one segment stands for the points between two corners."""
    dx, dy, total = x1 - x0, y1 - y0, 0.0
    inverse = 1 / (dx * dx + dy * dy + 1e-12)
    for index in range(first + 1, last):
        x, y = chain[unsigned(index), _X] - x0, chain[unsigned(index), _Y] - y0
        along = min(max((x * dx + y * dy) * inverse, 0.0), 1.0)
        total += chain[unsigned(index), _CARE] * ((x - along * dx) ** 2 + (y - along * dy) ** 2)
    return total
