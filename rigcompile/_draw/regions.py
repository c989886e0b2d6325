"""Connected components of a graph and of an image, by union-find.

SciPy's `connected_components` does the same job, but it is slow to import, and every build that
looks for a face or decimates a mesh would wait for it.
"""

import numpy as np

from rigcompile._arrays import Ints
from rigcompile._jit.kernel import inlined, kernel

BACKGROUND = -1


def connected_components(count: int, edges: Ints) -> Ints:
    """Number each of `count` nodes by the lowest node that (E, 2) edges connect it to."""
    parents = np.arange(count)
    _unite(parents, np.ascontiguousarray(edges, np.int64))
    return parents


def image_regions(labels: Ints) -> Ints:
    """Number the connected regions of equal labels in an image, each by its first pixel.

    Pixels that are labelled `BACKGROUND` stay so.
    """
    pixels = np.arange(labels.size).reshape(labels.shape)
    foreground = labels != BACKGROUND
    joins_next_row = (labels[1:] == labels[:-1]) & foreground[1:]
    joins_next_column = (labels[:, 1:] == labels[:, :-1]) & foreground[:, 1:]
    firsts = np.concatenate([pixels[:-1][joins_next_row], pixels[:, :-1][joins_next_column]])
    seconds = np.concatenate([pixels[1:][joins_next_row], pixels[:, 1:][joins_next_column]])
    regions = connected_components(labels.size, np.stack([firsts, seconds], axis=1))
    return np.where(foreground, regions.reshape(labels.shape), BACKGROUND)


@kernel
def _unite(parents: Ints, edges: Ints) -> None:
    """Merge the sets at the ends of each edge, and leave every node pointing at its root."""
    for edge in range(len(edges)):
        a = _find_root(parents, edges[edge, 0])
        b = _find_root(parents, edges[edge, 1])
        parents[max(a, b)] = min(a, b)
    # A parent is never higher than its child, so one pass in order reaches every root.
    for node in range(len(parents)):
        parents[node] = parents[parents[node]]


@inlined
def _find_root(parents: Ints, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]  # Halving the path speeds up later searches.
        node = parents[node]
    return node
