"""Connected regions, of a mesh and of an image."""

import numpy as np

from rigcompile._arrays import Ints
from rigcompile._jit.kernel import inlined, kernel


def components(count: int, pairs: Ints) -> Ints:
    """(count,): for each item, the lowest item that it is joined to through (E, 2) pairs."""
    roots = np.arange(count)
    _unite(roots, np.ascontiguousarray(pairs, np.int64))
    return roots


def image_regions(labels: Ints) -> Ints:
    """Number the connected regions of equal labels, each by its first pixel. Negative labels give -1."""
    index = np.arange(labels.size).reshape(labels.shape)
    down, across = (
        (labels[1:] == labels[:-1]) & (labels[1:] >= 0),
        (labels[:, 1:] == labels[:, :-1]) & (labels[:, 1:] >= 0),
    )
    firsts = np.concatenate([index[:-1][down], index[:, :-1][across]])
    seconds = np.concatenate([index[1:][down], index[:, 1:][across]])
    return np.where(
        labels < 0,
        -1,
        components(labels.size, np.stack([firsts, seconds], 1)).reshape(labels.shape),
    )


@inlined
def _root(roots: Ints, item: int) -> int:
    while roots[item] != item:
        roots[item] = roots[roots[item]]
        item = roots[item]
    return item


@kernel
def _unite(roots: Ints, pairs: Ints) -> None:
    for pair in range(len(pairs)):
        a, b = _root(roots, pairs[pair, 0]), _root(roots, pairs[pair, 1])
        roots[max(a, b)] = min(a, b)
    for item in range(len(roots)):
        roots[item] = roots[roots[item]]
