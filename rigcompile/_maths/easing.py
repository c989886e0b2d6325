"""Easing curves, from 0 to 1."""

from collections.abc import Callable

import numpy as np

from rigcompile._arrays import Floats

EASES: dict[str, Callable[[Floats], Floats]] = {
    "linear": lambda u: u,
    "smooth": lambda u: u * u * (3 - 2 * u),
    "in": lambda u: np.where(u < 1, 1 - np.cos(np.pi / 2 * u), 1.0),
    "out": lambda u: np.sin(np.pi / 2 * u),
    "step": lambda u: np.floor(u + 1e-9),
}
# The spellings of arcs. In charts `si` starts fast and `so` slow, the reverse of "sine in" and "sine out".
EASES |= {"s": EASES["linear"], "b": EASES["smooth"], "so": EASES["in"], "si": EASES["out"]}
