"""Choosing each group's origin: the even chart millisecond at which its depth is zero.

A group's arcs are written just after its origin. docs/charts.md explains the two schemes.
"""

from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Ints, offsets
from rigcompile._backends.flipbook.groups import Groups
from rigcompile._errors import RigError

# All of these are in milliseconds.
LATEST = (1 << 24) - 1  # Arcade-plus holds some times in float32.
PARKING = 600_000  # This is later than nearly any song's end.
_PARKING_GAP = 12  # Arcs less than 10 ms apart can link across groups.
_HEADROOM = 40_000  # left free before a scene's arcs, for scenes that are added to the chart later
_NEAR_GAP = 2  # An origin needs a timing 1 ms before it, after the one that ends the last showing.


@dataclass(frozen=True)
class Parking:
    """Where parked arcs may go, in chart milliseconds.

    Attributes:
        start: The earliest origin, which the song never reaches.
        taken: The first and the last arc time of each group of other scenes, in order of time.
        ceiling: The earliest arc time of other scenes' groups that come before ours in the file.
    """

    start: int = PARKING
    taken: tuple[tuple[int, int], ...] = ()
    ceiling: int | None = None


def near_origins(actors: list[Groups]) -> list[Ints]:
    """Put each group's origin right after its last showing. Gives (G,) for each actor."""
    origins = []
    for groups in actors:
        earliest = groups.last_ends + _NEAR_GAP
        origins.append(earliest + earliest % 2)
        _check_precision(origins[-1] + groups.depth_ranges[:, 1])
    return origins


def parked_origins(actors: list[Groups], parking: Parking) -> list[Ints]:
    """Line all the groups up past the song's end, the last first. Gives (G,) for each actor.

    For each arc that it loads, ArcCreate asks every earlier group of the file for neighbours in
    time. A group whose arcs are all later answers at once, and any other scans them. So falling
    times load about seven times faster than rising ones.
    """
    nearest, deepest = np.concatenate([groups.depth_ranges for groups in actors]).T
    slot_lengths = deepest - nearest + _PARKING_GAP
    slot_ends = offsets(slot_lengths)[1:]
    block_length = int(slot_lengths.sum())

    earliest_arc = _round_up_to_even(parking.start) + int(nearest.max(initial=0))
    block_end = _find_block_start(block_length, earliest_arc, parking) + block_length
    origins = block_end - slot_ends - nearest
    _check_precision(origins + deepest)
    actor_starts = np.cumsum([len(groups) for groups in actors])
    return np.split(origins, actor_starts[:-1])


def _find_block_start(length: int, earliest: int, parking: Parking) -> int:
    """Find room for all of a scene's arcs: if it can, just before those of the scenes above it."""
    if parking.ceiling is not None:
        below_ceiling = parking.ceiling - parking.ceiling % 2 - length
        if (
            below_ceiling >= earliest
            and _first_clear(below_ceiling, length, parking) == below_ceiling
        ):
            return below_ceiling
    return _first_clear(earliest + _HEADROOM, length, parking)


def _first_clear(start: int, length: int, parking: Parking) -> int:
    """Find the first time from `start` on at which a block keeps clear of other scenes' arcs."""
    for taken_start, taken_end in parking.taken:
        if taken_start < start + length and taken_end + _PARKING_GAP > start:
            start = _round_up_to_even(taken_end) + _PARKING_GAP
    return start


def _check_precision(arc_times: Ints) -> None:
    if arc_times.max(initial=0) > LATEST:
        raise RigError(
            f"the arcs would be written past {LATEST:,} ms, where players lose precision. "
            "Use --flat, a lower --fps, a shorter --duration or an earlier --start."
        )


def _round_up_to_even(time: int) -> int:
    return time + time % 2
