"""What a drawing may spend, and how small a thing is then worth a segment."""

from typing import NamedTuple

from rigcompile._draw.strokes import StyleOptions

_PLAIN_BUDGET = 120  # segments: enough for a figure's outline and its main lines
_FULL_BUDGET = 500  # With more, lines would only follow the pixels.
_MIN_PRICE = 0.06
_MIN_START_COST = 1.2
# How each of these follows the generosity.
_PRICE_EXPONENT = -1.7
_START_COST_EXPONENT = -0.8
_SALIENCY_EXPONENT = 0.3


class Allowance(NamedTuple):
    """The terms on which one actor is drawn."""

    budget: int  # segments
    min_price: float  # of a segment, in the units of `polylines`
    min_start_cost: float  # of a stroke: a length at a gain of 1, in percent of the figure's size
    saliency_gain: float  # a factor on every inner line's


def choose_allowance(options: StyleOptions) -> Allowance:
    """Let a larger budget buy finer curves, shorter strokes and fainter lines.

    Lines that snap to a lattice could show none of those.
    """
    assert options.budget is not None
    generosity = min(max(options.budget, _PLAIN_BUDGET), _FULL_BUDGET) / _PLAIN_BUDGET
    if any(options.medium.resolution):
        generosity = 1.0
    return Allowance(
        budget=options.budget,
        min_price=_MIN_PRICE * generosity**_PRICE_EXPONENT,
        min_start_cost=_MIN_START_COST * generosity**_START_COST_EXPONENT,
        saliency_gain=generosity**_SALIENCY_EXPONENT,
    )
