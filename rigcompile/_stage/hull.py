"""A cheap stand-in for the convex hull: the support point in each of many directions."""

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._jit.allocation import full
from rigcompile._jit.kernel import kernel
from rigcompile._maths.vectors import sphere_directions

# (3, 128). With so many, the points kept from a sphere span 98 % of its radius in every direction.
_DIRECTIONS = np.ascontiguousarray(sphere_directions(122).T, np.float32)


def outermost(points: Floats, groups: Ints | None = None) -> Ints:
    """Find the indices of the points that are outermost within their group in some direction.

    Args:
        points: (N, 3).
        groups: (N,) each point's group, numbered from 0. By default they are all in one.
    """
    points = np.require(points, np.float32, ["C", "W"])  # The one form that is compiled.
    groups = np.zeros(len(points), np.int64) if groups is None else groups.astype(np.int64)
    group_count = groups.max(initial=0) + 1
    supports = np.full((group_count, _DIRECTIONS.shape[1]), -1)
    _find_supports(points, groups, _DIRECTIONS, supports)
    return np.unique(supports[supports >= 0])


@kernel
def _find_supports(points: Floats, groups: Ints, directions: Floats, supports: Ints) -> None:
    """Fill the (G, D) `supports` with each group's farthest point along each direction."""
    farthest = full(supports.shape, -np.inf, np.float32)
    xs, ys, zs = directions[0], directions[1], directions[2]
    for point in range(len(points)):
        x, y, z = points[point, 0], points[point, 1], points[point, 2]
        group = groups[point]

        # Most points break no record. This loop only counts, so it vectorises.
        records_broken = 0
        for direction in range(len(xs)):
            distance = x * xs[direction] + y * ys[direction] + z * zs[direction]
            if distance > farthest[group, direction]:
                records_broken += 1
        if records_broken == 0:
            continue

        for direction in range(len(xs)):
            distance = x * xs[direction] + y * ys[direction] + z * zs[direction]
            if distance > farthest[group, direction]:
                farthest[group, direction] = distance
                supports[group, direction] = point
