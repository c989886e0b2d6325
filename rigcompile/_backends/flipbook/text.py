"""Writing timing groups as a chart's text. docs/charts.md explains the template.

All text comes from one table of 16-byte records. A record holds some text, and that text's length
in its last byte. The kernel copies a whole record and then advances by the length, so a line costs
a dozen moves and no formatting.
"""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise

import numpy as np

from rigcompile._arrays import Ints
from rigcompile._backends.flipbook.grid import MS_PER_DEPTH_STEP, Grid
from rigcompile._backends.flipbook.groups import Groups
from rigcompile._chart.mark import PLAIN_BEATS, SIGNATURE
from rigcompile._jit.kernel import inlined, kernel, unsigned
from rigcompile._jit.simd import copy16

_CHUNK_BYTES = 1 << 21  # This much stays in the cache, and files take large writes fastest.
_RECORD_BYTES = 16
_MAX_RECORD_TEXT = _RECORD_BYTES - 1  # also the index of the byte that holds the length

# Times have at most 8 digits and coordinates 8 characters, so these sizes are never exceeded.
_MAX_ARC_BYTES = 80
_MAX_TIMES_BYTES = 48  # for the numbers of one showing, or for a group's other times

# The table starts with the template's fixed phrases, whose text `_phrases` gives. Each has several
# records set aside, and an empty record ends it. These are the numbers of their first records.
_RECORDS_PER_PHRASE = 10
_PHRASES = range(0, 15 * _RECORDS_PER_PHRASE, _RECORDS_PER_PHRASE)
(
    _GROUP_START,
    _TIMING_START,
    _JUMP_IN,
    _STAND_STILL,
    _JUMP_OUT,
    _TALLY_END,
    _SCENE_MARK,
    _ACTOR_MARK,
    _SCENECONTROL_START,
    _HIDE_GROUP,
    _ARC_START,
    _COMMA,
    _EASING,
    _ARC_END,
    _GROUP_END,
) = _PHRASES

# The numbers follow. A time is written as one or two blocks of four digits.
_BLOCK = 10_000
_PLAIN_BLOCKS = _PHRASES.stop  # "0" to "9999"
_PADDED_BLOCKS = _PLAIN_BLOCKS + _BLOCK  # "0000" to "9999"
_COORDINATES = _PADDED_BLOCKS + _BLOCK  # a comma and each x or y, from the lowest up

# Where an arc's numbers are in `Groups.arcs`, once that is flattened.
_NEAR_DEPTH, _NEAR_X, _NEAR_Y, _FAR_DEPTH, _FAR_X, _FAR_Y = range(6)
_ARC_SIZE = 6


def write_groups(groups: Groups, origins: Ints, grid: Grid, *, hidegroup: bool) -> Iterator[bytes]:
    """Write one actor's timing groups, and yield the text in chunks of whole groups.

    Args:
        groups: The G groups.
        origins: (G,) the time at which each group's depth is zero, in milliseconds.
        grid: The grid that the arcs were snapped to.
        hidegroup: Whether each group is hidden from the end of its last showing.
    """
    phrases = _phrases(groups, grid)
    lowest, highest = _coordinate_range(groups.arcs)
    phrase_records = _phrase_records(phrases)
    coordinate_records = _coordinate_records(lowest, highest, grid.decimals)
    table = np.concatenate([phrase_records, _block_records(), coordinate_records])

    chunk_starts, max_chunk_bytes = _plan_chunks(groups, phrases)
    # The last record is copied whole, however short its text is.
    buffer = np.empty(max_chunk_bytes + _RECORD_BYTES, np.uint8)

    arcs = groups.arcs.ravel()
    showings = groups.showings.astype(np.int64)
    origins = origins.astype(np.int64)
    tallies = groups.mark.tallies(np.diff(groups.arc_starts))
    for first, end in pairwise(chunk_starts):
        size = _write_chunk(
            buffer,
            table,
            lowest,
            arcs,
            groups.arc_starts[first : end + 1],
            showings,
            groups.showing_starts[first : end + 1],
            origins[first:end],
            tallies[first:end],
            hidegroup,
        )
        yield buffer[:size].tobytes()


def _phrases(groups: Groups, grid: Grid) -> dict[int, str]:
    """Give the text that stands between the template's times and coordinates.

    A phrase that ends a line also starts the next, where that is always of one kind.
    """
    first_timing = f"timing(0,{grid.base_bpm:.2f},{SIGNATURE:.2f});"
    linger_beats = PLAIN_BEATS + groups.linger - 1
    return {
        _GROUP_START: f"timinggroup({grid.flags}){{\n  {first_timing}\n",
        _TIMING_START: "  timing(",
        _JUMP_IN: f",{grid.jump_bpm}.00,{linger_beats}.00);\n  timing(",
        _STAND_STILL: ",0.00,0.00);\n  timing(",
        _JUMP_OUT: f",-{grid.jump_bpm}.00,",
        _TALLY_END: ".00);\n  timing(",
        _SCENE_MARK: f",{grid.jump_bpm}.00,{groups.mark.scene:.2f});\n  timing(",
        _ACTOR_MARK: f",{grid.slow_bpm:.2f},{groups.mark.actor:.2f});\n",
        _SCENECONTROL_START: "  scenecontrol(",
        _HIDE_GROUP: ",hidegroup,0.00,1);\n",
        _ARC_START: "  arc(",
        _COMMA: ",",
        _EASING: ",s",
        _ARC_END: ",0,none,true);\n",
        _GROUP_END: "};\n",
    }


def _plan_chunks(groups: Groups, phrases: dict[int, str]) -> tuple[list[int], int]:
    """Divide the groups into chunks of about `_CHUNK_BYTES` of text.

    Returns:
        The first group of each chunk followed by the number of groups, and a size in bytes that
        no chunk's text passes.
    """
    # All the phrases together are longer than those of one showing, or a group's other phrases.
    phrase_bytes = sum(len(text) for text in phrases.values())
    max_part_bytes = phrase_bytes + _MAX_TIMES_BYTES
    parts_before = groups.showing_starts + np.arange(len(groups) + 1)
    max_bytes_before = _MAX_ARC_BYTES * groups.arc_starts + max_part_bytes * parts_before

    chunk_of_group = max_bytes_before[:-1] // _CHUNK_BYTES
    _, first_groups = np.unique(chunk_of_group, return_index=True)
    chunk_starts = np.append(first_groups, len(groups))
    chunk_bytes = np.diff(max_bytes_before[chunk_starts])
    return chunk_starts.tolist(), int(chunk_bytes.max(initial=0))


def _pack_records(texts: list[str]) -> Ints:
    """Pack short ASCII texts into a flat array of bytes, one record for each."""
    table = np.array(texts, f"S{_RECORD_BYTES}").view(np.uint8)
    table[_MAX_RECORD_TEXT::_RECORD_BYTES] = list(map(len, texts))
    return table


def _phrase_records(phrases: dict[int, str]) -> Ints:
    """Spread each phrase over the records that are set aside for it."""
    texts = []
    for phrase in _PHRASES:
        for record in range(_RECORDS_PER_PHRASE):
            start = record * _MAX_RECORD_TEXT
            texts.append(phrases[phrase][start : start + _MAX_RECORD_TEXT])
    return _pack_records(texts)


@cache
def _block_records() -> Ints:
    """Make the records of every block of four digits, without leading zeros and then with them."""
    plain = [str(number) for number in range(_BLOCK)]
    padded = [text.zfill(4) for text in plain]
    return _pack_records(plain + padded)


def _coordinate_records(lowest: int, highest: int, decimals: int) -> Ints:
    """Make the records of every x or y in a range of grid steps, each after a comma."""
    steps_per_unit = 10**decimals
    texts = [f",{steps / steps_per_unit:.{decimals}f}" for steps in range(lowest, highest + 1)]
    return _pack_records(texts)


@kernel
def _coordinate_range(arcs: Ints) -> tuple[int, int]:
    """Find a range that holds 0 and every x and y of (A, 2, 3) arcs.

    This is a kernel because NumPy takes longer over that slice than writing all the text does.
    """
    lowest = 0
    highest = 0
    for arc in range(len(arcs)):
        near_x, near_y = arcs[arc, 0, 1], arcs[arc, 0, 2]
        far_x, far_y = arcs[arc, 1, 1], arcs[arc, 1, 2]
        lowest = min(lowest, min(near_x, near_y, far_x, far_y))
        highest = max(highest, max(near_x, near_y, far_x, far_y))
    return lowest, highest


@inlined
def _put_record(buffer: Ints, cursor: int, table: Ints, record: int) -> int:
    """Write one record's text at the cursor, and return the cursor after it."""
    record_start = record * _RECORD_BYTES
    copy16(table, record_start, buffer, cursor)
    length = table[unsigned(record_start + _MAX_RECORD_TEXT)]
    return int(cursor + length)


@inlined
def _put_phrase(buffer: Ints, cursor: int, table: Ints, record: int) -> int:
    """Write records from this one up to the next empty one, and return the cursor after them."""
    while table[unsigned(record * _RECORD_BYTES)]:
        cursor = _put_record(buffer, cursor, table, record)
        record += 1
    return cursor


@inlined
def _put_time(buffer: Ints, cursor: int, table: Ints, time: int) -> int:
    """Write a time from 0 to below 10 ** 8, and return the cursor after it."""
    # Unsigned division spares the correction that Python's rounding needs for negative numbers.
    quotient = unsigned(time) // unsigned(_BLOCK)
    high_block = int(np.int64(quotient))
    if not high_block:
        return _put_record(buffer, cursor, table, _PLAIN_BLOCKS + time)
    low_block = time - _BLOCK * high_block
    cursor = _put_record(buffer, cursor, table, _PLAIN_BLOCKS + high_block)
    return _put_record(buffer, cursor, table, _PADDED_BLOCKS + low_block)


@kernel
def _write_chunk(  # noqa: PLR0917
    buffer: Ints,
    table: Ints,
    lowest: int,
    arcs: Ints,
    arc_starts: Ints,
    showings: Ints,
    showing_starts: Ints,
    origins: Ints,
    tallies: Ints,
    hidegroup: bool,
) -> int:
    """Write the text of G groups, and return its size in bytes.

    Phrases that always fit one record are written with `_put_record`, which has no loop.

    Args:
        buffer: Bytes to write into. Nothing checks that they are enough.
        table: The records, as flat bytes.
        lowest: The x or y, in grid steps, of the table's first coordinate.
        arcs: All the actor's arcs, flattened.
        arc_starts: (G + 1,) where each group's arcs start, counted in arcs.
        showings: (S, 2) all the actor's showings.
        showing_starts: (G + 1,) where each group's showings start.
        origins: (G,) the time at which each group's depth is zero.
        tallies: (G,) each group's part of the mark.
        hidegroup: Whether each group is hidden from the end of its last showing.
    """
    cursor = 0
    zero_record = _COORDINATES - lowest
    for group in range(len(origins)):
        cursor = _put_phrase(buffer, cursor, table, _GROUP_START)
        cursor = _put_record(buffer, cursor, table, _TIMING_START)

        end = 0
        for showing in range(showing_starts[group], showing_starts[group + 1]):
            start, end = showings[showing, 0], showings[showing, 1]
            showing_lines = (
                (start - 1, _JUMP_IN),
                (start, _STAND_STILL),
                (end - 1, _JUMP_OUT),
                (tallies[group], _TALLY_END),
                (end, _STAND_STILL),
            )
            for number, phrase in showing_lines:
                cursor = _put_time(buffer, cursor, table, number)
                cursor = _put_phrase(buffer, cursor, table, phrase)

        origin = origins[group]
        for time, phrase in ((origin - 1, _SCENE_MARK), (origin, _ACTOR_MARK)):
            cursor = _put_time(buffer, cursor, table, time)
            cursor = _put_phrase(buffer, cursor, table, phrase)
        if hidegroup:
            cursor = _put_record(buffer, cursor, table, _SCENECONTROL_START)
            cursor = _put_time(buffer, cursor, table, end)
            cursor = _put_phrase(buffer, cursor, table, _HIDE_GROUP)

        first_number = _ARC_SIZE * arc_starts[group]
        end_number = _ARC_SIZE * arc_starts[group + 1]
        for arc in range(first_number, end_number, _ARC_SIZE):
            near_time = origin + MS_PER_DEPTH_STEP * arcs[unsigned(arc + _NEAR_DEPTH)]
            far_time = origin + MS_PER_DEPTH_STEP * arcs[unsigned(arc + _FAR_DEPTH)]
            near_x, near_y = arcs[unsigned(arc + _NEAR_X)], arcs[unsigned(arc + _NEAR_Y)]
            far_x, far_y = arcs[unsigned(arc + _FAR_X)], arcs[unsigned(arc + _FAR_Y)]

            cursor = _put_record(buffer, cursor, table, _ARC_START)
            cursor = _put_time(buffer, cursor, table, near_time)
            cursor = _put_record(buffer, cursor, table, _COMMA)
            cursor = _put_time(buffer, cursor, table, far_time)
            cursor = _put_record(buffer, cursor, table, zero_record + near_x)
            cursor = _put_record(buffer, cursor, table, zero_record + far_x)
            cursor = _put_record(buffer, cursor, table, _EASING)
            cursor = _put_record(buffer, cursor, table, zero_record + near_y)
            cursor = _put_record(buffer, cursor, table, zero_record + far_y)
            cursor = _put_record(buffer, cursor, table, _ARC_END)

        cursor = _put_record(buffer, cursor, table, _GROUP_END)
    return cursor
