"""Normalising and joining skin weights, and dropping the bindings that have none."""

import numpy as np

from rigcompile._arrays import Floats, Ints


def normalized(weights: Floats) -> Floats:
    """Scale (V, K) weights to sum to 1, as float32. A vertex with none follows its first joint."""
    weights = weights.astype(float)  # A copy, so the caller's array is left alone.
    unweighted = weights.sum(axis=1) == 0
    weights[unweighted, 0] = 1
    totals = weights.sum(axis=1, keepdims=True)
    return np.asarray(weights / totals, np.float32)


def stack_padded(arrays: list[Floats]) -> Floats:
    """Concatenate (V, K) arrays whose K differs, after widening the narrower ones with zeros."""
    width = max(array.shape[1] for array in arrays)
    padded = [np.pad(array, ((0, 0), (0, width - array.shape[1]))) for array in arrays]
    return np.concatenate(padded)


def used_bindings(bindings: Ints, weights: Floats) -> tuple[Ints, Ints]:
    """Find which of (V, K) bindings have any weight.

    Returns:
        Those B bindings in order, and the (V, K) index of each slot's among them.
    """
    # A slot with no weight repeats its vertex's heaviest binding, so that it keeps no other in use.
    heaviest_slots = weights.argmax(axis=1)[:, None]
    heaviest_bindings = np.take_along_axis(bindings, heaviest_slots, axis=1)
    bindings = np.where(weights > 0, bindings, heaviest_bindings)
    used, renumbered = np.unique(bindings, return_inverse=True)
    return used, renumbered.reshape(bindings.shape)
