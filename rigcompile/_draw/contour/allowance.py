"""What a drawing may spend, and how small a thing is then worth a segment.

A larger budget buys finer curves. In a close shot it also buys shorter strokes and fainter lines,
which on a whole figure would only be specks. Lines that snap to a lattice could show none of those.
"""

from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._draw.strokes import StyleOptions

_PLAIN_BUDGET = 120  # segments: enough for a figure's outline and its main lines
_FULL_BUDGET = 500  # With more, lines would only follow the pixels.
_MIN_PRICE = 0.06
_MIN_START_COST = 1.2  # a length at a gain of 1, in percent of the figure's size
# How each of these follows the generosity.
_PRICE_EXPONENT = -1.7
_START_COST_EXPONENT = -1.5
_SALIENCY_EXPONENT = 0.3
# How much of that holds, by the figure's length in line widths: whole, and in a shot of its face.
_FIGURE_LENGTHS = (160, 600)
_CLOSENESS = (0.15, 1.0)


class Allowance(NamedTuple):
    """What one drawing may spend."""

    budget: int  # segments
    min_price: float  # of a segment, in the units of `polylines`


def choose_allowance(options: StyleOptions) -> Allowance:
    """Set the terms for simplifying."""
    assert options.budget is not None
    return Allowance(options.budget, _MIN_PRICE * _generosity(options) ** _PRICE_EXPONENT)


def min_start_costs(options: StyleOptions, figure_lengths: Floats) -> Floats:
    """Give the least cost of starting a stroke, for (N,) lengths of the figure in line widths."""
    closeness = np.interp(figure_lengths, _FIGURE_LENGTHS, _CLOSENESS)
    return np.asarray(_MIN_START_COST * _generosity(options) ** (_START_COST_EXPONENT * closeness))


def saliency_gain(options: StyleOptions, figure_length: float) -> float:
    """Give the factor on every inner line's saliency, for a figure so many line widths long."""
    closeness = np.interp(figure_length, _FIGURE_LENGTHS, _CLOSENESS)
    return float(_generosity(options) ** (_SALIENCY_EXPONENT * closeness))


def _generosity(options: StyleOptions) -> float:
    if not options.medium.is_thin:
        return 1.0
    return min(max(options.budget or 0, _PLAIN_BUDGET), _FULL_BUDGET) / _PLAIN_BUDGET
