"""Timing groups to bytes. docs/charts.md explains the template.

All text comes from one table of phrases. The kernel copies a whole vector of bytes from the table and then
advances by the phrase's true length, so a line costs a dozen moves and no formatting.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from rigcompile._arrays import Ints, offsets
from rigcompile._chart.grid import Grid
from rigcompile._chart.groups import Groups
from rigcompile._chart.mark import PLAIN_BEATS, SIGNATURE
from rigcompile._maths.kernel import inlined, kernel, unsigned
from rigcompile._maths.simd import LANES, load, store

_PIECE = 1 << 17  # bytes; a buffer that stays in the cache
_STEP = 4 * LANES  # bytes in one copy
_OPEN, _TIMING, _ARRIVE, _HOLD, _LEAVE, _SCENE, _ACTOR, _HIDE, _ARC, _COMMA, _EASING, _ARC_END, _CLOSE = range(13)
_PLAIN = 13  # then 0 to 9999
_PADDED = _PLAIN + 10_000  # then 0000 to 9999
_COORDINATES = _PADDED + 10_000  # then a comma and each x or y, from the lowest
_DIGITS = (b"%d" * 10_000 + b"%04d" * 10_000) % (*range(10_000), *range(10_000))
_DIGIT_COUNTS = np.repeat([1, 2, 3, 4], [10, 90, 900, 19_000])


def write_groups(groups: Groups, origins: Ints, grid: Grid) -> Iterator[bytes]:
    """The text of one actor's groups, in pieces. Their depth is zero at these times."""
    lowest, highest = int(groups.arcs[..., 1:].min(initial=0)), int(groups.arcs[..., 1:].max(initial=0))
    words = [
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
    numbers = [b",%.*f" % (grid.decimals, value / 10**grid.decimals) for value in range(lowest, highest + 1)]
    table = np.frombuffer(b"".join(["".join(words).encode(), _DIGITS, *numbers, bytes(_STEP)]), np.uint8)
    starts = offsets(np.concatenate([list(map(len, words)), _DIGIT_COUNTS, list(map(len, numbers))])).astype(np.uint32)

    # Times have at most 8 digits and coordinates 8 characters, so these sizes are never exceeded.
    group_room = sum(map(len, words)) + 40
    room = 80 * groups.arc_starts + group_room * (groups.showing_starts + np.arange(len(groups) + 1))
    cuts = np.append(np.unique(room[:-1] // _PIECE, return_index=True)[1], len(groups))
    out = np.empty(np.diff(room[cuts]).max(initial=0) + _STEP, np.uint8)
    showings, origins = groups.showings.astype(np.int64), origins.astype(np.int64)
    for first, end in pairwise(cuts.tolist()):
        arcs, shows = groups.arc_starts[first : end + 1], groups.showing_starts[first : end + 1]
        yield out[
            : _write(out, table, starts, lowest, groups.arcs, arcs, showings, shows, origins[first:end])
        ].tobytes()


@inlined
def _put(out: Ints, at: int, table: Ints, starts: Ints, phrase: int) -> int:
    start = np.int64(starts[unsigned(phrase)])
    size = np.int64(starts[unsigned(phrase + 1)]) - start
    store(out, at, load(table, start))
    for done in range(_STEP, size, _STEP):
        store(out, at + done, load(table, start + done))
    return int(at + size)


@inlined
def _put_time(out: Ints, at: int, table: Ints, starts: Ints, time: int, then: int) -> int:
    """A time below 10 ** 8, and the phrase that follows it."""
    if time >= 10_000:
        at = _put(out, at, table, starts, _PLAIN + time // 10_000)
    at = _put(out, at, table, starts, (_PADDED if time >= 10_000 else _PLAIN) + time % 10_000)
    return _put(out, at, table, starts, then)


@kernel
def _write(
    out: Ints, table: Ints, starts: Ints, lowest: int,
    arcs: Ints, arc_starts: Ints, showings: Ints, showing_starts: Ints, origins: Ints,
) -> int:  # fmt: skip
    at, zero = 0, _COORDINATES - lowest
    for group in range(len(origins)):
        origin, until = origins[group], 0
        at = _put(out, _put(out, at, table, starts, _OPEN), table, starts, _TIMING)
        for showing in range(showing_starts[group], showing_starts[group + 1]):
            since, until = showings[showing, 0], showings[showing, 1]
            for time, then in ((since - 1, _ARRIVE), (since, _HOLD), (until - 1, _LEAVE), (until, _HOLD)):
                at = _put_time(out, at, table, starts, time, then)
        for time, then in ((origin - 1, _SCENE), (origin, _ACTOR), (until, _HIDE)):
            at = _put_time(out, at, table, starts, time, then)
        for index in range(arc_starts[group], arc_starts[group + 1]):
            arc = unsigned(index)
            at = _put(out, at, table, starts, _ARC)
            at = _put_time(out, at, table, starts, origin + 2 * arcs[arc, 0, 0], _COMMA)
            at = _put_time(out, at, table, starts, origin + 2 * arcs[arc, 1, 0], zero + arcs[arc, 0, 1])
            at = _put(out, at, table, starts, zero + arcs[arc, 1, 1])
            at = _put(out, at, table, starts, _EASING)
            at = _put(out, at, table, starts, zero + arcs[arc, 0, 2])
            at = _put(out, at, table, starts, zero + arcs[arc, 1, 2])
            at = _put(out, at, table, starts, _ARC_END)
        at = _put(out, at, table, starts, _CLOSE)
    return at


def write_header(base_bpm: float, tempos: list[tuple[int, float]]) -> bytes:
    """The start of a chart of our own. Editors take the first timing's bpm as the base bpm."""
    timings = {0: base_bpm}
    for time, bpm in tempos:
        if round(bpm, 2) != timings[max(timings)]:
            timings[max(time, 1)] = round(bpm, 2)
    lines = ["AudioOffset:0", "-", *(f"timing({time},{bpm:.2f},4.00);" for time, bpm in timings.items())]
    return "\n".join([*lines, ""]).encode()
