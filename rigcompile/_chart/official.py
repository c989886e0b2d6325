"""What the official game is said to refuse in a chart. All of this is second-hand."""

import re
from collections.abc import Iterator
from math import isnan

from rigcompile._chart.complaints import (
    ARC_EASINGS,
    ARC_KINDS,
    NEVER_CLOSED,
    NO_HEADER,
    PLAIN_ARC_ARGUMENTS,
    Complaint,
    quoted,
    wrong_count,
)
from rigcompile._chart.reader import COMMENT_STARTS, Chart
from rigcompile._chart.statements import (
    ARC_EASING,
    ARC_IS_TRACE,
    TAP,
    UNREADABLE,
    Group,
    Statement,
    read_number,
)

# Each statement's arguments, with one letter for each: an integer, a float, a lane or a word. A
# second signature has the optional ones too.
_SIGNATURES = {
    TAP: ("il",),
    "hold": ("iil",),
    "timing": ("iff",),
    "arc": ("iiffwffiww", "iiffwffiwwf"),
    "camera": ("iffffffwi",),
    "flick": ("iffff",),
}
_NUMBER_TYPES = {
    "i": (re.compile(r"-?[0-9]+"), "a whole number"),
    "f": (re.compile(r"-?[0-9]+\.[0-9]+"), "a number with a decimal point"),
    "l": (re.compile(r"-?[0-9]+(\.[0-9]+)?"), "a plain number"),
}
_PLAIN_ARC = re.compile(PLAIN_ARC_ARGUMENTS)
_HEADER_KEYS = ("AudioOffset", "TimingPointDensityFactor")
_FLAG = re.compile(r"noinput|fadingholds|angle[xy]\d+")


def official_complaints(chart: Chart) -> list[Complaint]:
    """Check a chart, as parsed."""
    found = list(_check_header(chart))
    for line in chart.loose_lines:
        found.append(Complaint(line, "a statement must be on one line, with its ending"))
    for group in chart.groups:
        found += _check_group(group, is_body=group is chart.groups[0])
        for statement in group.statements:
            fault = _find_fault(statement)
            if fault:
                found.append(Complaint(statement.line, fault))
    return found


def _check_header(chart: Chart) -> Iterator[Complaint]:
    if not chart.has_header:
        yield Complaint(1, NO_HEADER)
    if chart.encoding.startswith("utf-16"):
        yield Complaint(1, "it is UTF-16 text; save it as UTF-8")
    for key, entry in chart.header.items():
        if key in _HEADER_KEYS and isnan(read_number(entry.value)):
            yield Complaint(entry.line, f"{key} is not a number")


def _check_group(group: Group, *, is_body: bool) -> Iterator[Complaint]:
    line = 1 if is_body else group.line
    if not group.closed:
        yield Complaint(line, NEVER_CLOSED)
    if not any(timing.time == 0 for timing in group.timings):
        owner = "chart" if is_body else "group"
        yield Complaint(line, f"the {owner} has no timing at time 0")
    if group.flags and not all(_FLAG.fullmatch(flag) for flag in group.flags.split("_")):
        yield Complaint(line, f"unknown group flags {quoted(group.flags)}")


def _find_fault(statement: Statement) -> str | None:
    kind = statement.kind
    plain_arc = _PLAIN_ARC.fullmatch(",".join(statement.arguments)) if kind == "arc" else None
    if plain_arc and int(plain_arc[1]) <= int(plain_arc[2]):
        return None
    if kind == UNREADABLE:
        text = statement.word(0)
        return "a comment" if text.startswith(COMMENT_STARTS) else f"cannot read {quoted(text)}"
    if kind == "scenecontrol":  # Its arguments vary.
        return None
    if kind not in _SIGNATURES:
        return f"unknown statement {quoted(kind)}"
    return _find_wrong_type(statement) or _find_wrong_value(statement)


def _find_wrong_type(statement: Statement) -> str | None:
    signatures = _SIGNATURES[statement.kind]
    count = len(statement.arguments)
    fitting = [signature for signature in signatures if len(signature) == count]
    if not fitting:
        return wrong_count(statement.kind, len(signatures[0]), count)
    for letter, argument in zip(fitting[0], statement.arguments, strict=True):
        if letter in _NUMBER_TYPES:
            pattern, description = _NUMBER_TYPES[letter]
            if not pattern.fullmatch(argument.strip()):
                return f"{quoted(argument)} must be {description}"
    return None


def _find_wrong_value(statement: Statement) -> str | None:
    kind = statement.kind
    start = statement.number(0)
    if start < 0:
        return "a negative time"
    if kind in ("arc", "hold") and start > statement.number(1):
        return f"this {kind} ends before it starts"
    if kind == "timing" and statement.number(1) != 0 and statement.number(2) == 0:
        return "a timing with a bpm but no beats"
    if kind == "arc":
        has_easing = statement.word(ARC_EASING) in ARC_EASINGS
        if not has_easing or statement.word(ARC_IS_TRACE) not in ARC_KINDS:
            return "unknown easing or kind of arc"
    return None
