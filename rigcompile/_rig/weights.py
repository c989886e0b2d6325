"""Normalising skin weights."""

import numpy as np

from rigcompile._arrays import Floats


def normalized(weights: Floats) -> Floats:
    """Scale (V, K) weights to sum to 1, as float32. A vertex with none follows its first joint."""
    weights = weights.astype(float)  # A copy, so the caller's array is left alone.
    unweighted = weights.sum(axis=1) == 0
    weights[unweighted, 0] = 1
    totals = weights.sum(axis=1, keepdims=True)
    return np.asarray(weights / totals, np.float32)
