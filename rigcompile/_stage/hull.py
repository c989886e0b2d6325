"""A cheap stand-in for the convex hull: the outermost point in each of many directions."""

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._jit.kernel import kernel
from rigcompile._maths.vectors import sphere_directions

# With 128 directions, the points kept from a sphere reach 98 % of its radius in every direction.
_DIRECTIONS = np.ascontiguousarray(sphere_directions(122).T, np.float32)


def outermost(points: Floats, groups: Ints | None = None) -> Ints:
    """The indices of the (N, 3) points that are outermost within their group in some direction."""
    groups = np.zeros(len(points), np.int64) if groups is None else groups.astype(np.int64)
    best = np.full((groups.max(initial=0) + 1, _DIRECTIONS.shape[1]), -1)
    _search(np.require(points, np.float32, ["C", "W"]), groups, _DIRECTIONS, best)
    return np.unique(best[best >= 0])


@kernel
def _search(points: Floats, groups: Ints, directions: Floats, best: Ints) -> None:
    reach = np.full(best.shape, -np.inf, np.float32)
    xs, ys, zs = directions[0], directions[1], directions[2]
    for index in range(len(points)):
        x, y, z, group = points[index, 0], points[index, 1], points[index, 2], groups[index]
        records = 0
        for way in range(len(xs)):  # This loop vectorises, and most points break no record.
            records += x * xs[way] + y * ys[way] + z * zs[way] > reach[group, way]
        for way in range(len(xs) if records else 0):
            along = x * xs[way] + y * ys[way] + z * zs[way]
            if along > reach[group, way]:
                reach[group, way], best[group, way] = along, index
