"""The easings of scenecontrol keys. Their counterpart is key_easings.js.

These are Robert Penner's curves. An "in" starts slowly, so `si` is the reverse of an arc's.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from rigcompile._arrays import Floats

Easing: TypeAlias = Callable[[Floats], Floats]

_OVERSHOOT = 1.70158  # by a tenth
_IN_OUT_OVERSHOOT = 1.525 * _OVERSHOOT  # the same, for a curve of half the height
_ELASTIC_PERIOD = 0.3
_IN_OUT_ELASTIC_PERIOD = 0.45


def linear(t: Floats) -> Floats:
    """Ease at a steady rate, as ArcCreate does for any name that it does not know."""
    return t


def _power(exponent: int) -> Easing:
    return lambda t: t**exponent


def _sine(t: Floats) -> Floats:
    return 1 - np.cos(np.pi / 2 * t)


def _exponential(t: Floats) -> Floats:
    return np.where(t == 0, 0, 1024 ** (t - 1))


def _circle(t: Floats) -> Floats:
    return np.asarray(1 - np.sqrt(1 - t * t))


def _back(overshoot: float) -> Easing:
    return lambda t: t * t * (t + overshoot * (t - 1))


def _elastic(period: float) -> Easing:
    return lambda t: _exponential(t) * np.cos(2 * np.pi * (t - 1) / period)


def _reflected(ease_in: Easing) -> Easing:
    return lambda t: 1 - ease_in(1 - t)


def _both_ways(ease_in: Easing) -> Easing:
    def ease(t: Floats) -> Floats:
        from_nearer_end = ease_in(2 * np.minimum(t, 1 - t)) / 2
        return np.where(t < 1 / 2, from_nearer_end, 1 - from_nearer_end)

    return ease


def _spell(stem: str, words: str) -> list[list[str]]:
    """List a family's names for in, for out and for both: `2i` and `inquad`, and so on."""
    ways = (("i", "in"), ("o", "out"), ("b", "inout"))
    return [[stem + letter, *(way + word for word in words.split())] for letter, way in ways]


def _family(
    stem: str, words: str, ease_in: Easing, half: Easing | None = None
) -> dict[str, Easing]:
    """Make a family's easings by name. `half` is the start of its in-out, if that differs."""
    curves = (ease_in, _reflected(ease_in), _both_ways(half or ease_in))
    spellings = zip(_spell(stem, words), curves, strict=True)
    return {name: curve for names, curve in spellings for name in names}


KEY_EASINGS: dict[str, Easing] = {
    **_family("cnst", "constant const", np.zeros_like),
    **_family("s", "sine", _sine),
    **_family("2", "quadratic quad", _power(2)),
    **_family("3", "cubic cube", _power(3)),
    **_family("4", "quartic quart", _power(4)),
    **_family("5", "quintic quint", _power(5)),
    **_family("ex", "exponential expo", _exponential),
    **_family("c", "circle circ", _circle),
    **_family("bk", "back", _back(_OVERSHOOT), _back(_IN_OUT_OVERSHOOT)),
    **_family("el", "elastic", _elastic(_ELASTIC_PERIOD), _elastic(_IN_OUT_ELASTIC_PERIOD)),
}
KEY_EASINGS["b"] = KEY_EASINGS.pop("sb")
del KEY_EASINGS["incube"]  # ArcCreate lacks this one spelling.

# ArcCreate's bounces jump, and its "in" forgets the value that it starts from.
UNPLAYED_EASINGS = frozenset(name for names in _spell("bn", "bounce") for name in names)
