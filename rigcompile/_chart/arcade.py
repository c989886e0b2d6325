"""What Arcade-plus refuses or loses in a chart.

It has a grammar, in which white space and line ends count for nothing, and it refuses a whole chart
for any text outside that. It then drops each statement whose values are of the wrong type. It mends
a note that ends before it starts.
"""

import re
from collections.abc import Iterator

from rigcompile._chart.complaints import (
    ARC_EASINGS,
    ARC_KINDS,
    NEVER_CLOSED,
    NO_HEADER,
    PLAIN_ARC_ARGUMENTS,
    Complaint,
    holds_a_statement,
    quoted,
    wrong_count,
)
from rigcompile._chart.parser import NEWLINE
from rigcompile._chart.statements import ARC_EASING, ARC_IS_TRACE, TAP

_SPACE = r"[^\S\x1c-\x1f]*"  # Python counts those four as white space, and Unicode does not.
_WORD = "[a-zA-Z][a-zA-Z0-9_]*"
_INTEGER = "-?(?:0|[1-9][0-9]*)"
_VALUE = rf"(?:{_WORD}|{_INTEGER}(?:\.[0-9]+)?){_SPACE}"
_VALUES = rf"{_SPACE}(?:{_VALUE}(?:,{_SPACE}{_VALUE})*)?"
_SUBEVENT = rf"(?:{_WORD}{_SPACE})?\({_VALUES}\){_SPACE}"
_ITEM = re.compile(
    rf"""
    (?: (?P<kind>{_WORD}) {_SPACE} )? \( (?P<values>{_VALUES}) \) {_SPACE}
    (?: \[ {_SPACE} (?P<subevents> {_SUBEVENT} (?: , {_SPACE} {_SUBEVENT} )* )? \] {_SPACE} )?
    (?P<ending> [;{{] )
    | \}} {_SPACE} ;
    """,
    re.VERBOSE,
)
_SUBEVENT_PARTS = re.compile(r"(\w*)\s*\(([^)]*)\)")
_PLAIN_ARC = re.compile(rf"{_SPACE}arc\({PLAIN_ARC_ARGUMENTS}\);")
_SPACES = re.compile(_SPACE)
_REST_OF_LINE = re.compile(r".*")
_AUDIO_OFFSET = re.compile(r"\s*[-+]?0*[0-9]{1,9}\s*")

# One letter for each value: an integer, a float or a word.
_SIGNATURES = {
    TAP: "ii",
    "hold": "iii",
    "timing": "iff",
    "arc": "iiffwffiww",
    "camera": "iffffffwi",
    "scenecontrol": "iw",
}
_TYPE_NAMES = {"i": "a whole number", "f": "a number with a decimal point", "w": "a word"}
_CAMERA_EASING = 7
_CAMERA_EASINGS = ("l", "s", "qi", "qo", "reset")
_LAST_LANE = 5
_INT32_LIMIT = 2**31
# It keeps these with values of other types, but they then do nothing.
_TYPED_SCENECONTROLS = ("hidegroup", "enwidencamera", "enwidenlanes")


def arcade_complaints(text: str) -> list[Complaint]:
    """Check a chart's text."""
    text = NEWLINE.sub("\n", text) if "\r" in text else text
    header_end = re.search(r"^-$", text, re.MULTILINE)
    if not header_end:
        return [Complaint(1, NO_HEADER), *_check_body(text, 0)]
    header = text[: header_end.start()].split("\n")
    return [*_check_header(header), *_check_body(text, header_end.end())]


def _check_header(lines: list[str]) -> Iterator[Complaint]:
    for number, line in enumerate(lines, 1):
        key, colon, value = line.partition(":")
        if key == "AudioOffset" and not _AUDIO_OFFSET.fullmatch(value):
            yield Complaint(number, "AudioOffset is dropped: it must be a whole number")
        elif not colon and holds_a_statement(line):
            yield Complaint(number, "a statement above the - is dropped")


def _check_body(text: str, position: int) -> Iterator[Complaint]:
    open_groups: list[int] = []  # the line of each
    line = 1
    counted = 0  # the position up to which `line` has counted
    while True:
        plain_arc = _PLAIN_ARC.match(text, position)
        if plain_arc and int(plain_arc[1]) <= int(plain_arc[2]):
            position = plain_arc.end()
            continue
        position = _skip(_SPACES, text, position)
        if position == len(text):
            break
        line += text.count("\n", counted, position)
        counted = position

        item = _ITEM.match(text, position)
        is_stray_closing = item is not None and not item["ending"] and not open_groups
        if not item or is_stray_closing:
            position = _skip(_REST_OF_LINE, text, position)
            unread = text[counted:position].rstrip()
            yield Complaint(line, f"cannot read {quoted(unread)}")
            _guess_groups(unread, line, open_groups)
            continue
        position = item.end()
        if not item["ending"]:
            open_groups.pop()
            continue
        if item["ending"] == "{":
            open_groups.append(line)
        fault = _find_fault(item)
        if fault:
            yield Complaint(line, fault)
        elif _is_backwards(item):
            message = "it ends before it starts; the times are swapped, with a warning"
            yield Complaint(line, message, mended=True)
    yield from (Complaint(line, NEVER_CLOSED) for line in open_groups)


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    assert match  # The patterns may match nothing at all.
    return match.end()


def _guess_groups(unread: str, line: int, open_groups: list[int]) -> None:
    """Keep count of the groups across an unreadable line, so that it causes only one complaint."""
    if unread.startswith("timinggroup") and "};" not in unread:
        open_groups.append(line)
    elif unread.startswith("};") and open_groups:
        open_groups.pop()


def _find_fault(item: re.Match[str]) -> str | None:
    """Say why a statement, or some of it, is dropped."""
    kind = item["kind"] or TAP
    values = _split_values(item["values"])
    if (kind == "timinggroup") != (item["ending"] == "{"):
        return "a { must follow each timinggroup(...), and nothing else"
    if item["subevents"] and kind != "arc":
        return "only an arc can carry arctaps"
    if kind == "timinggroup":
        # Of several flags it keeps the first, with a warning.
        return _find_wrong_type(values, "w")
    if kind not in _SIGNATURES:
        return f"unknown statement {quoted(kind)}"

    signature = _SIGNATURES[kind]
    has_smoothness = kind == "arc" and len(values) == len(signature) + 1
    has_parameters = kind == "scenecontrol" and len(values) > len(signature)
    if len(values) != len(signature) and not has_smoothness and not has_parameters:
        return wrong_count(kind, len(signature), len(values))
    fault = _find_wrong_type(values, signature)
    if fault:
        return fault
    if kind == "arc":
        return _find_arc_fault(values, item["subevents"] or "")
    return _find_wrong_value(kind, values)


def _is_backwards(item: re.Match[str]) -> bool:
    """Tell whether a statement with no fault is a hold or an arc that ends before it starts."""
    if item["kind"] not in ("hold", "arc"):
        return False
    start, end = _split_values(item["values"])[:2]
    return int(start) > int(end)


def _split_values(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _type_of(value: str) -> str:
    if value[0].isalpha():
        return "w"
    return "f" if "." in value else "i"


def _find_wrong_type(values: list[str], signature: str) -> str | None:
    for value, letter in zip(values, signature, strict=False):
        if _type_of(value) != letter:
            return f"{quoted(value)} must be {_TYPE_NAMES[letter]}"
    for value in values:
        if _type_of(value) == "i" and not -_INT32_LIMIT <= float(value) < _INT32_LIMIT:
            return f"{quoted(value)} is too large"
    return None


def _find_wrong_value(kind: str, values: list[str]) -> str | None:
    if kind in (TAP, "hold") and not 0 <= int(values[-1]) <= _LAST_LANE:
        return f"a lane must be from 0 to {_LAST_LANE}"
    if kind == "timing" and float(values[-1]) < 0:
        return "a negative number of beats"
    if kind == "camera" and values[_CAMERA_EASING] not in _CAMERA_EASINGS:
        return f"unknown easing {quoted(values[_CAMERA_EASING])}"
    if kind == "scenecontrol" and values[1] in _TYPED_SCENECONTROLS:
        types = [_type_of(value) for value in values[2:]]
        if types != ["f", "i"]:
            return f"{values[1]} is ignored silently unless it ends like ,0.00,1)"
    return None


def _find_arc_fault(values: list[str], subevents: str) -> str | None:
    if values[ARC_EASING] not in ARC_EASINGS or values[ARC_IS_TRACE] not in ARC_KINDS:
        return "unknown easing or kind of arc"
    start, end = sorted(int(value) for value in values[:2])
    for kind, text in _SUBEVENT_PARTS.findall(subevents):
        arguments = _split_values(text)
        if kind != "arctap" or len(arguments) != 1 or _find_wrong_type(arguments, "i"):
            return "an arctap is dropped unless it has a whole time and nothing else"
        if not start <= int(arguments[0]) <= end:
            return "an arctap outside its arc"
    return None
