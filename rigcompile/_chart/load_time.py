"""Estimating how long each editor takes to load a chart.

The constants are fitted to the editors' own C#, run outside Unity on one desktop core.
docs/performance.md has the measurements. Arcade-plus's leave out all that Unity itself does.
"""

from collections.abc import Sequence
from math import isnan
from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Floats, chunks
from rigcompile._chart.reader import Group
from rigcompile._reports import LoadSeconds

SLOW_LOAD = 10.0  # seconds

# ArcCreate, in seconds. For each arc it asks every group before it for neighbours in time. A group
# whose arcs are all later answers at once. Any other scans some of them, or all if it is flat.
_START = 0.13
_PER_GROUP = 0.3e-3
_PER_ARC = 95e-6
_PER_GROUP_ASKED = 0.9e-6
_PER_FLAT_ARC_SCANNED = 80e-9
_PER_SOLID_ARC_SCANNED = 27e-9
_PER_KEY = 2.8e-6

# Arcade-plus tests every pair of arcs, whatever their times and groups.
_ARCADE_PER_ARC = 165e-6
_ARCADE_PER_PAIR = 45e-9

_FLAT_SPAN = 2  # ms; rounding can put a flat drawing's arcs on two steps of depth
_GROUPS_A_BLOCK = 512
_EDITOR_NAMES = ("ArcCreate", "Arcade-plus")


class GroupArcs(NamedTuple):
    """What the cost of loading one timing group depends on."""

    arcs: int = 0
    first: float = 0  # the earliest and the latest time of any of them, in ms
    last: float = 0

    @staticmethod
    def of(group: Group) -> "GroupArcs":
        """Measure a group of a parsed chart."""
        arcs = group.of("arc")
        numbers = [arc.number(index) for arc in arcs for index in (0, 1)]
        times = [time for time in numbers if not isnan(time)]
        return GroupArcs(len(arcs), min(times, default=0), max(times, default=0))


def estimate_load(groups: Sequence[GroupArcs], *, keys: int, has_pens: bool) -> LoadSeconds:
    """Estimate the seconds that each editor needs.

    Args:
        groups: The chart's body, and then its timing groups in ArcCreate's order.
        keys: How many its .sc.json holds.
        has_pens: Whether any group is a pen, which Arcade-plus cannot play.
    """
    counts, firsts, lasts = np.array(groups, float).T
    arc_count = counts.sum()
    reading = _START + _PER_GROUP * len(groups) + _PER_ARC * arc_count + _PER_KEY * keys
    asking = _PER_GROUP_ASKED * counts @ np.arange(len(groups))
    is_flat = lasts - firsts <= _FLAT_SPAN
    scan_costs = counts * np.where(is_flat, _PER_FLAT_ARC_SCANNED, _PER_SOLID_ARC_SCANNED)
    scanning = counts @ _sum_over_groups_scanned(scan_costs, firsts, lasts)

    arcade = _ARCADE_PER_ARC * arc_count + _ARCADE_PER_PAIR * arc_count**2
    return LoadSeconds(
        arccreate=round(float(reading + asking + scanning), 2),
        arcade=None if has_pens else round(float(arcade), 2),
    )


def _sum_over_groups_scanned(costs: Floats, firsts: Floats, lasts: Floats) -> Floats:
    """For each group, sum the costs of those before it whose arcs are not all later than its own.

    It works in blocks, because a table of all the pairs of a long dance would not fit in memory.
    """
    times, ranks = np.unique(firsts, return_inverse=True)
    ranks_reached = np.searchsorted(times, lasts, side="right") - 1
    loaded_by_rank = np.zeros(len(times))
    sums = np.zeros(len(costs))
    for block in chunks(len(costs), _GROUPS_A_BLOCK):
        in_earlier_blocks = np.cumsum(loaded_by_rank)[ranks_reached[block]]
        is_scanned = np.tril(firsts[block] <= lasts[block, None], k=-1)
        sums[block] = in_earlier_blocks + is_scanned @ costs[block]
        np.add.at(loaded_by_rank, ranks[block], costs[block])
    return sums


def describe_load(seconds: LoadSeconds) -> str:
    """Word an estimate, such as "about 3 s in ArcCreate, 21 s in Arcade-plus"."""
    estimates = zip(_EDITOR_NAMES, (seconds["arccreate"], seconds["arcade"]), strict=True)
    parts = [f"{_duration(time)} in {editor}" for editor, time in estimates if time is not None]
    return "about " + ", ".join(parts)


def load_warnings(seconds: LoadSeconds, *, is_outdated: bool = False) -> list[str]:
    """Warn if an editor would be slow to load a chart, and name the ways out.

    Args:
        seconds: The estimate.
        is_outdated: Whether it has groups of release 0.1, which parked them in the slow order.
    """
    arcade = seconds["arcade"]
    if max(seconds["arccreate"], arcade or 0) <= SLOW_LOAD:
        return []
    if arcade is None:
        ways_out = (
            "Use --scheme pens for every animation in it, with a smaller --budget, a lower --fps, "
            "a shorter --duration or a loop."
        )
    else:
        ways_out = (
            "Use --scheme pens, which ArcCreate loads in seconds (no other player shows it). "
            "Or cut arcs: --total-budget 12000, a loop, a lower --fps or a shorter --duration."
        )
    if is_outdated:
        ways_out += " Just building its animation again will make ArcCreate several times faster."
    return [f"this chart will be slow to load: {describe_load(seconds)}. {ways_out}"]


def _duration(seconds: float) -> str:
    minutes = seconds / 60
    if minutes >= 120:
        return f"{minutes / 60:,.1f} hours"
    if minutes >= 2:
        return f"{minutes:.0f} minutes"
    return f"{seconds:.0f} s" if seconds >= 2 * SLOW_LOAD else f"{seconds:.1f} s"
