"""Making skin weights usable."""

import numpy as np

from rigcompile._arrays import Floats


def normalized(weights: Floats) -> Floats:
    """(V, K) weights divided by their sums. A vertex without any follows its first joint."""
    shares = weights.astype(float)
    shares[shares.sum(1) == 0, 0] = 1
    return np.asarray(shares / shares.sum(1, keepdims=True), np.float32)
