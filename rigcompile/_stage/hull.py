"""A cheap stand-in for the convex hull: the support point in each of many directions."""

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._jit.allocation import full
from rigcompile._jit.kernel import inlined, kernel
from rigcompile._jit.simd import LANES, Lanes, lanes_below, load, maximum, pop_lane, splat, store
from rigcompile._maths.vectors import sphere_directions

# (3, 128). With so many, the points kept from a sphere span 98 % of its radius in every direction.
_DIRECTIONS = np.ascontiguousarray(sphere_directions(122).T, np.float32)
_CLUSTER = 24  # successive points that are tested as one box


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
    first = 0
    while first < len(points):
        group = groups[first]
        end = first + 1
        while end < min(first + _CLUSTER, len(points)) and groups[end] == group:
            end += 1

        # Successive points lie close together, and most of their boxes can break no record.
        records = farthest[group]
        if _box_may_break_record(points[first:end], directions, records):
            for point in range(first, end):
                _update_records(points, point, directions, records, supports[group])
        first = end


@inlined
def _box_may_break_record(points: Floats, directions: Floats, records: Floats) -> bool:
    x_low, x_high = _extent(points, 0)
    y_low, y_high = _extent(points, 1)
    z_low, z_high = _extent(points, 2)
    beyond = 0
    for first in range(0, len(records), LANES):
        xs, ys, zs = _load_directions(directions, first)
        # These round as a point's own terms do, so no point of the box can come out further.
        x = maximum(x_low * xs, x_high * xs)
        y = maximum(y_low * ys, y_high * ys)
        z = maximum(z_low * zs, z_high * zs)
        beyond |= lanes_below(load(records, first), x + y + z)
    return beyond != 0


@inlined
def _extent(points: Floats, axis: int) -> tuple[Lanes, Lanes]:
    low, high = np.float32(np.inf), np.float32(-np.inf)
    for point in range(len(points)):
        value = points[point, axis]
        low, high = min(low, value), max(high, value)
    return splat(low), splat(high)


@inlined
def _load_directions(directions: Floats, first: int) -> tuple[Lanes, Lanes, Lanes]:
    count = directions.shape[1]
    return (
        load(directions, first),
        load(directions, count + first),
        load(directions, 2 * count + first),
    )


@inlined
def _update_records(  # noqa: PLR0917
    points: Floats, point: int, directions: Floats, records: Floats, supports: Ints
) -> None:
    x, y, z = splat(points[point, 0]), splat(points[point, 1]), splat(points[point, 2])
    for first in range(0, len(records), LANES):
        xs, ys, zs = _load_directions(directions, first)
        distances = x * xs + y * ys + z * zs
        broken = lanes_below(load(records, first), distances)
        if broken:
            store(records, first, maximum(distances, load(records, first)))
        while broken:
            lane, broken = pop_lane(broken)
            supports[first + lane] = point
