"""Easing curves. Each maps t from 0 to 1 onto a weight from 0 to 1."""

from collections.abc import Callable

import numpy as np

from rigcompile._arrays import Floats

# A t that is this close to 1 has arrived, but for rounding.
_STEP_TOLERANCE = 1e-9


def _linear(t: Floats) -> Floats:
    return t


def _smoothstep(t: Floats) -> Floats:
    smoothed: Floats = t * t * (3 - 2 * t)
    return smoothed


def _sine_in(t: Floats) -> Floats:
    # cos(pi / 2) is not quite 0 in floating point, and the curve must end at exactly 1.
    return np.where(t < 1, 1 - np.cos(np.pi / 2 * t), 1.0)


def _sine_out(t: Floats) -> Floats:
    return np.sin(np.pi / 2 * t)


def _step(t: Floats) -> Floats:
    return np.floor(t + _STEP_TOLERANCE)


EASES: dict[str, Callable[[Floats], Floats]] = {
    "linear": _linear,
    "smooth": _smoothstep,
    "in": _sine_in,
    "out": _sine_out,
    "step": _step,
    # The spellings of arcs. In charts `si` starts fast and `so` starts slow, which is the reverse
    # of "sine in" and "sine out".
    "s": _linear,
    "b": _smoothstep,
    "so": _sine_in,
    "si": _sine_out,
}
