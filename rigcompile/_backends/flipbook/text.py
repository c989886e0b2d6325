"""Timing groups to bytes. docs/charts.md explains the template.

All text comes from one table of 16-byte records: some text, and its length in the last byte. The kernel copies a
whole record and then advances by that length, so a line costs a dozen moves and no formatting.
"""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise

import numpy as np

from rigcompile._arrays import Ints
from rigcompile._backends.flipbook.grid import Grid
from rigcompile._backends.flipbook.groups import Groups
from rigcompile._chart.mark import PLAIN_BEATS, SIGNATURE
from rigcompile._jit.kernel import inlined, kernel, unsigned
from rigcompile._jit.simd import copy16

_PIECE = 1 << 21  # bytes; it stays in the cache, and files take large writes fastest
_RECORD = 16
_PHRASE = 10  # records set aside for each fixed phrase; an empty one ends it
_FIXED = range(0, 13 * _PHRASE, _PHRASE)
(
    _OPEN,
    _TIMING,
    _ARRIVE,
    _HOLD,
    _LEAVE,
    _SCENE,
    _ACTOR,
    _HIDE,
    _ARC,
    _COMMA,
    _EASING,
    _ARC_END,
    _CLOSE,
) = _FIXED
_PLAIN = _FIXED.stop  # then 0 to 9999
_PADDED = _PLAIN + 10_000  # then 0000 to 9999
_COORDINATES = _PADDED + 10_000  # then a comma and each x or y, from the lowest


def write_groups(groups: Groups, origins: Ints, grid: Grid) -> Iterator[bytes]:
    """The text of one actor's groups, in pieces. Their depth is zero at these times."""
    phrases = [
        f"timinggroup({grid.flags}){{\n  timing(0,{grid.base_bpm:.2f},{SIGNATURE:.2f});\n",
        "  timing(",
        f",{grid.jump_bpm}.00,{PLAIN_BEATS + groups.linger - 1}.00);\n  timing(",
        ",0.00,0.00);\n  timing(",
        f",-{grid.jump_bpm}.00,4.00);\n  timing(",
        f",{grid.jump_bpm}.00,{groups.mark.scene:.2f});\n  timing(",
        f",{grid.slow_bpm:.2f},{groups.mark.actor:.2f});\n  scenecontrol(",
        ",hidegroup,0.00,1);\n",
        "  arc(",
        ",",
        ",s",
        ",0,none,true);\n",
        "};\n",
    ]
    lowest, highest = _extent(groups.arcs)
    pieces = [
        phrase[(_RECORD - 1) * n :][: _RECORD - 1] for phrase in phrases for n in range(_PHRASE)
    ]
    numbers = [
        f",{value / 10**grid.decimals:.{grid.decimals}f}" for value in range(lowest, highest + 1)
    ]
    table = np.concatenate([_records(pieces), _digits(), _records(numbers)])

    # Times have at most 8 digits and coordinates 8 characters, so these sizes are never exceeded.
    group_room = sum(map(len, phrases)) + 40
    room = 80 * groups.arc_starts + group_room * (
        groups.showing_starts + np.arange(len(groups) + 1)
    )
    cuts = np.append(np.unique(room[:-1] // _PIECE, return_index=True)[1], len(groups))
    out = np.empty(np.diff(room[cuts]).max(initial=0) + _RECORD, np.uint8)
    showings, origins = groups.showings.astype(np.int64), origins.astype(np.int64)
    for first, end in pairwise(cuts.tolist()):
        arcs, shows = groups.arc_starts[first : end + 1], groups.showing_starts[first : end + 1]
        size = _write(
            out, table, lowest, groups.arcs.ravel(), arcs, showings, shows, origins[first:end]
        )
        yield out[:size].tobytes()


def _records(texts: list[str]) -> Ints:
    table = np.array(texts, f"S{_RECORD}").view(np.uint8)
    table[_RECORD - 1 :: _RECORD] = list(map(len, texts))
    return table


@cache
def _digits() -> Ints:
    return _records([form % number for form in ("%d", "%04d") for number in range(10_000)])


@kernel
def _extent(arcs: Ints) -> tuple[int, int]:
    """The least and the greatest x or y. NumPy takes longer over this slice than writing all the text does."""
    lowest = highest = 0
    for arc in range(len(arcs)):
        lowest = min(
            lowest, min(arcs[arc, 0, 1], arcs[arc, 0, 2], arcs[arc, 1, 1], arcs[arc, 1, 2])
        )
        highest = max(
            highest, max(arcs[arc, 0, 1], arcs[arc, 0, 2], arcs[arc, 1, 1], arcs[arc, 1, 2])
        )
    return lowest, highest


@inlined
def _put(out: Ints, at: int, table: Ints, record: int) -> int:
    copy16(table, record * _RECORD, out, at)
    return int(at + table[unsigned(record * _RECORD + _RECORD - 1)])


@inlined
def _put_phrase(out: Ints, at: int, table: Ints, record: int) -> int:
    while table[unsigned(record * _RECORD)]:
        at, record = _put(out, at, table, record), record + 1
    return at


@inlined
def _put_time(out: Ints, at: int, table: Ints, time: int) -> int:
    """A time from 0 to below 10 ** 8."""
    high = int(np.int64(unsigned(time) // unsigned(10_000)))
    if not high:
        return _put(out, at, table, _PLAIN + time)
    return _put(out, _put(out, at, table, _PLAIN + high), table, _PADDED + time - 10_000 * high)


@kernel
def _write(
    out: Ints, table: Ints, lowest: int,
    arcs: Ints, arc_starts: Ints, showings: Ints, showing_starts: Ints, origins: Ints,
) -> int:  # fmt: skip
    at, zero = 0, _COORDINATES - lowest
    for group in range(len(origins)):
        origin, until = origins[group], 0
        at = _put(out, _put_phrase(out, at, table, _OPEN), table, _TIMING)
        for showing in range(showing_starts[group], showing_starts[group + 1]):
            since, until = showings[showing, 0], showings[showing, 1]
            for time, then in (
                (since - 1, _ARRIVE),
                (since, _HOLD),
                (until - 1, _LEAVE),
                (until, _HOLD),
            ):
                at = _put_phrase(out, _put_time(out, at, table, time), table, then)
        for time, then in ((origin - 1, _SCENE), (origin, _ACTOR), (until, _HIDE)):
            at = _put_phrase(out, _put_time(out, at, table, time), table, then)
        for near in range(6 * arc_starts[group], 6 * arc_starts[group + 1], 6):
            far = near + 3
            at = _put_time(
                out, _put(out, at, table, _ARC), table, origin + 2 * arcs[unsigned(near)]
            )
            at = _put_time(
                out, _put(out, at, table, _COMMA), table, origin + 2 * arcs[unsigned(far)]
            )
            at = _put(out, at, table, zero + arcs[unsigned(near + 1)])
            at = _put(out, at, table, zero + arcs[unsigned(far + 1)])
            at = _put(out, at, table, _EASING)
            at = _put(out, at, table, zero + arcs[unsigned(near + 2)])
            at = _put(out, at, table, zero + arcs[unsigned(far + 2)])
            at = _put(out, at, table, _ARC_END)
        at = _put(out, at, table, _CLOSE)
    return at


def write_header(base_bpm: float, tempos: list[tuple[int, float]]) -> bytes:
    """The start of a chart of our own. Editors take the first timing's bpm as the base bpm."""
    timings = {0: base_bpm}
    for time, bpm in tempos:
        if round(bpm, 2) != timings[max(timings)]:
            timings[max(time, 1)] = round(bpm, 2)
    lines = [
        "AudioOffset:0",
        "-",
        *(f"timing({time},{bpm:.2f},4.00);" for time, bpm in timings.items()),
    ]
    return "\n".join([*lines, ""]).encode()
