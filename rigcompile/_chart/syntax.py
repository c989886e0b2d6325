"""Which players reject which lines.

For the editors this follows their source. For the game it is second-hand.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rigcompile._chart.reader import (
    ARC_EASING,
    ARC_IS_TRACE,
    TAP,
    UNREADABLE,
    Chart,
    Group,
    Statement,
)

OFFICIAL = "official"
ARCCREATE = "arccreate"
ARCADE = "arcade"
PLAYERS = (OFFICIAL, ARCCREATE, ARCADE)
_ALL_BUT_ARCCREATE = (OFFICIAL, ARCADE)

# Each statement's arguments, with one letter for each: a time, an integer, a float, a lane or a
# word. A second signature has the optional ones too.
_SIGNATURES = {
    TAP: ("tl",),
    "hold": ("ttl",),
    "timing": ("tff",),
    "arc": ("ttffwffiww", "ttffwffiwwf"),
    "camera": ("tffffffwi",),
    "flick": ("tffff",),
}
_NUMBER_PATTERNS = {
    "t": re.compile(r"-?\d+"),
    "i": re.compile(r"-?\d+"),
    "f": re.compile(r"-?\d+\.\d+"),
    "l": re.compile(r"-?\d+(\.\d+)?"),
}
_EXPRESSION = re.compile(r"[-+*/%^\d.e\s]*\d[-+*/%^\d.e\s]*")  # ArcCreate works these out.
_MAX_EXPRESSION_LENGTH = 100  # The pattern backtracks, so it sees no more than this.

_HEADER_KEYS = ("AudioOffset", "TimingPointDensityFactor")
_COMMENT_STARTS = ("//", "#", "/*", "*")
_ARC_EASINGS = ("s", "b", "si", "so", "sisi", "siso", "sosi", "soso")
_ARC_KINDS = ("true", "false", "designant")

_OFFICIAL_FLAG = re.compile(r"noinput|fadingholds|angle[xy]\d+")
_ARCCREATE_FLAG = re.compile(
    r"""
    no(input|clip|heightindicator|head|shadow|arccap|connection)
    | fadingholds | autoplay | ignoremirror | light | conflict
    | (
        name | angle[xy] | arcresolution | judgesize[xy] | judgeoffset[xyz]
        | max | perfect\w* | good\w* | miss\w*
      ) =.+
    """,
    re.VERBOSE,
)


class Complaint(NamedTuple):
    """A line that these players reject, and why."""

    line: int
    players: tuple[str, ...]
    message: str


def complaints(chart: Chart) -> list[Complaint]:
    """Find all that any player rejects in a chart, in order of line."""
    found = list(_check_header(chart))
    for group in chart.groups:
        found += _check_group(group, is_body=group is chart.groups[0])
        for statement in group.statements:
            found += _check_statement(statement)
    return sorted(found)


def _check_header(chart: Chart) -> Iterator[Complaint]:
    for line in chart.loose_lines:
        yield Complaint(line, PLAYERS, "a statement needs a line of its own, and its ;")
    if not chart.has_header:
        yield Complaint(1, PLAYERS, "the header is missing: AudioOffset:0 and a line with -")
    if chart.encoding.startswith("utf-16"):
        yield Complaint(1, (OFFICIAL,), "it is UTF-16 text; save it as UTF-8")
    for key, entry in chart.header.items():
        if key not in _HEADER_KEYS:
            yield Complaint(entry.line, (ARCCREATE,), f"unknown header {key}")
        elif not _is_expression(entry.value):
            yield Complaint(entry.line, PLAYERS, f"{key} is not a number")


def _check_group(group: Group, *, is_body: bool) -> Iterator[Complaint]:
    line = 1 if is_body else group.line
    if not group.closed:
        yield Complaint(line, PLAYERS, "this timinggroup is never closed")
    if not any(timing.time == 0 for timing in group.timings):
        players = (OFFICIAL, ARCCREATE) if group.timings else PLAYERS
        owner = "chart" if is_body else "group"
        yield Complaint(line, players, f"the {owner} has no timing at time 0")
    if group.flags:
        yield from _check_flags(group.flags, line)


def _check_flags(flags: str, line: int) -> Iterator[Complaint]:
    """Check a group's flags, which ArcCreate joins with commas and the game with underscores."""
    message = f"unknown group flags {flags[:60]}"
    if not all(_ARCCREATE_FLAG.fullmatch(flag.strip()) for flag in flags.split(",")):
        yield Complaint(line, (ARCCREATE,), message)
    if not all(_OFFICIAL_FLAG.fullmatch(flag) for flag in flags.split("_")):
        players = _ALL_BUT_ARCCREATE if "=" in flags else (OFFICIAL,)
        yield Complaint(line, players, message)


def _check_statement(statement: Statement) -> Iterator[Complaint]:
    if statement.kind == UNREADABLE:
        yield _describe_unreadable(statement)
    elif statement.kind in _SIGNATURES:
        yield from _check_arguments(statement)
    elif statement.kind != "scenecontrol":  # Every player has it, and its arguments vary.
        # ArcCreate has more statements, such as `include` and `fragment`.
        yield Complaint(statement.line, _ALL_BUT_ARCCREATE, f"unknown statement {statement.kind}")


def _describe_unreadable(statement: Statement) -> Complaint:
    text = statement.word(0)
    if text.startswith(_COMMENT_STARTS):
        return Complaint(statement.line, _ALL_BUT_ARCCREATE, "a comment")
    return Complaint(statement.line, PLAYERS, f"cannot read {text[:60]!r}")


def _check_arguments(statement: Statement) -> Iterator[Complaint]:
    """Check a statement that has a signature: its count of arguments, their forms and values."""
    signatures = _SIGNATURES[statement.kind]
    count = len(statement.arguments)
    fitting = [signature for signature in signatures if len(signature) == count]
    if not fitting:
        name = statement.kind or "tap"
        message = f"a {name} has {len(signatures[0])} arguments, not {count}"
        yield Complaint(statement.line, PLAYERS, message)
        return
    bad_number = _find_bad_number(statement, fitting[0])
    if bad_number:
        yield bad_number
    yield from _check_times(statement)
    if statement.kind == "arc":
        yield from _check_arc(statement)


def _find_bad_number(statement: Statement, signature: str) -> Complaint | None:
    """Find the first number that is not written as the signature asks."""
    for letter, argument in zip(signature, statement.arguments, strict=True):
        text = argument.strip()
        if letter == "w" or _NUMBER_PATTERNS[letter].fullmatch(text):
            continue
        if not _is_expression(text):
            return Complaint(statement.line, PLAYERS, f"{text[:30]!r} is not a number")
        if letter == "f":
            return Complaint(statement.line, _ALL_BUT_ARCCREATE, "a number needs its decimal point")
        return Complaint(statement.line, _ALL_BUT_ARCCREATE, "a time must be a whole number")
    return None


def _check_times(statement: Statement) -> Iterator[Complaint]:
    start = statement.number(0)
    if start < 0:
        yield Complaint(statement.line, (OFFICIAL,), "a negative time")
    if statement.kind in ("arc", "hold"):
        end = statement.number(1)
        if start > end:
            yield Complaint(statement.line, PLAYERS, f"this {statement.kind} ends before it starts")
    elif statement.kind == "timing":
        bpm = statement.number(1)
        beats = statement.number(2)
        if bpm != 0 and beats == 0:
            yield Complaint(statement.line, (OFFICIAL,), "a timing with a bpm but no beats")


def _check_arc(arc: Statement) -> Iterator[Complaint]:
    arc_kind = arc.word(ARC_IS_TRACE)
    if arc.word(ARC_EASING) not in _ARC_EASINGS or arc_kind not in _ARC_KINDS:
        yield Complaint(arc.line, PLAYERS, "unknown easing or kind of arc")
    has_smoothness = len(arc.arguments) > ARC_IS_TRACE + 1
    if has_smoothness or arc_kind == "designant":
        message = "smoothness and designant arcs are newer than this player"
        yield Complaint(arc.line, (ARCCREATE,), message)


def _is_expression(text: str) -> bool:
    return _EXPRESSION.fullmatch(text[:_MAX_EXPRESSION_LENGTH]) is not None
