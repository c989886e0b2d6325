"""What ArcCreate refuses or loses in a chart.

It reads one statement from the start of each line, and skips all other text without a word. Its
editor refuses a chart with a line that it cannot read, and its app plays on without that line.
"""

import re
from math import isfinite

from rigcompile._chart.complaints import (
    NEVER_CLOSED,
    NO_HEADER,
    PLAIN_ARC_ARGUMENTS,
    Complaint,
    holds_a_statement,
    quoted,
    without_comment,
    wrong_count,
)
from rigcompile._chart.expressions import evaluate
from rigcompile._chart.parser import NEWLINE
from rigcompile._chart.statements import ARC_COLOUR, TAP

# One letter for each argument: an integer, a float, a word or a boolean.
_SIGNATURES = {
    TAP: "if",
    "hold": "iif",
    "timing": "iff",
    "arc": "iiffwffiwb",
    "camera": "iffffffwi",
    "scenecontrol": "iw",  # The word runs to the bracket, and so has the other arguments in it.
    "timinggroup": "w",
    "include": "w",
    "fragment": "iw",
}
_HEADER_TYPES = {
    "AudioOffset": "i",
    "TimingPointDensityFactor": "f",
    "TimingPointsDensityFactor": "f",
}
_FLAG = re.compile(
    r"""
    no(input|clip|heightindicator|head|shadow|arccap|connection)
    | fadingholds | autoplay | ignoremirror | light | conflict
    | (
        name | angle[xy] | arcresolution | judgesize[xy] | judgeoffset[xyz]
        | max | (perfect|good|miss)(early|late)?
      ) =.*
    """,
    re.VERBOSE | re.IGNORECASE,
)
_PLAIN_ARC = re.compile(rf"arc\({PLAIN_ARC_ARGUMENTS}\);")
# What is no expression is tried as a C# number, which may have a plus or thousands separators.
_CSHARP_NUMBERS = {
    "i": re.compile(r"\s*[-+]?[0-9]+\s*", re.ASCII),
    "f": re.compile(
        r"\s*([-+]?([0-9][0-9,]*(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?|NaN|-?Infinity)\s*",
        re.ASCII,
    ),
}
_MAX_INT32 = 2**31 - 1
_ARCTAP_LEAD = len("[arctap(")  # It skips this many characters without looking at them.
_STRING_ARGUMENT = re.compile(r'".*?(?<!\\)"(?=,|$)')


class _RefusedError(Exception):
    """ArcCreate cannot read the line."""


def arccreate_complaints(text: str) -> list[Complaint]:
    """Check one file's text. The files that it includes are not looked at."""
    lines = [line.strip() for line in NEWLINE.split(text)]
    if "-" not in lines:
        return [Complaint(1, NO_HEADER), *_BodyCheck(lines, start=0).complaints]
    header_length = lines.index("-")
    found = []
    for number, line in enumerate(lines[:header_length], 1):
        try:
            _check_header_line(line)
        except _RefusedError as refusal:
            found.append(Complaint(number, str(refusal)))
    return found + _BodyCheck(lines, start=header_length + 1).complaints


def _check_header_line(line: str) -> None:
    key, _, value = line.partition(":")
    if not line:
        raise _RefusedError("a blank line in the header")
    if key not in _HEADER_TYPES:
        raise _RefusedError(f"unknown header {quoted(key)}")
    _read_number(value, _HEADER_TYPES[key])


class _BodyCheck:
    """Follows ArcCreate through the lines below the header."""

    def __init__(self, lines: list[str], start: int) -> None:
        self.complaints: list[Complaint] = []
        self._has_base_timing = False
        self._group_line = 0  # where the open group began, or 0 in the body
        self._group_has_timing = False
        self._missed_closing = False  # whether the open group has had a } that went unread

        for number, line in enumerate(lines[start:], start + 1):
            try:
                self._check_line(line, number)
            except _RefusedError as refusal:
                self.complaints.append(Complaint(number, str(refusal)))
        if self._group_line:
            self.complaints.append(Complaint(self._group_line, NEVER_CLOSED))
        if not self._has_base_timing:
            self.complaints.append(Complaint(1, "the chart has no timing at time 0"))

    def _check_line(self, line: str, number: int) -> None:
        plain_arc = _PLAIN_ARC.fullmatch(line)
        if plain_arc and int(plain_arc[1]) <= int(plain_arc[2]) and not self._missed_closing:
            return
        kind, bracket, rest = line.partition("(")
        if line.startswith("};"):
            self._end_group()
            skipped = line.removeprefix("};")
        elif bracket and kind in _SIGNATURES:
            skipped = self._check_statement(kind, rest, number)
        else:
            skipped = line

        if self._group_line and "}" in without_comment(skipped):
            self._missed_closing = True
        if holds_a_statement(skipped):
            reason = "one statement is read from each line"
            if skipped == line:
                reason = "a line must start with a known name and its ("
            raise _RefusedError(f"{quoted(skipped.lstrip('; '))} is lost silently: {reason}")

    def _end_group(self) -> None:
        if self._group_line and not self._group_has_timing:
            self.complaints.append(Complaint(self._group_line, "the group has no timing"))
        self._group_line = 0
        self._missed_closing = False

    def _check_statement(self, kind: str, text: str, number: int) -> str:
        """Check the text after a statement's opening bracket, and return what is left unread."""
        if kind == "timinggroup":
            self._end_group()  # There is no nesting: a group also ends where the next begins.
            self._group_line = number
            self._group_has_timing = False
        elif self._missed_closing:
            self.complaints.append(Complaint(self._group_line, NEVER_CLOSED))
            self._end_group()
        if kind == "timing":
            self._group_has_timing = True

        arguments, rest = _split_arguments(kind, text)
        pairs = zip(arguments, _SIGNATURES[kind], strict=True)
        numbers = [_read_argument(argument, letter) for argument, letter in pairs]
        if kind == "timing" and numbers[0] == 0 and not self._group_line:
            self._has_base_timing = True
        _check_values(kind, arguments, numbers)
        if kind == "arc":
            return _check_arctaps(rest, start=numbers[0], end=numbers[1])
        return rest


def _split_arguments(kind: str, text: str) -> tuple[list[str], str]:
    """Cut each argument at a comma, and the last at the first `)`. Also give what follows that."""
    count = len(_SIGNATURES[kind])
    *arguments, remainder = text.split(",", count - 1)
    last, bracket, rest = remainder.partition(")")
    if not bracket and ")" not in text:
        raise _RefusedError("the closing ) is not on this line")
    if len(arguments) + 1 < count or not bracket:
        written = text.partition(")")[0].count(",") + 1
        raise _RefusedError(wrong_count(kind, count, written))
    return [*arguments, last], rest


def _read_argument(text: str, letter: str) -> float:
    """Check an argument against its letter in a signature, and give its value if it is a number."""
    if letter in _CSHARP_NUMBERS:
        return _read_number(text, letter)
    if letter == "b" and text.strip().lower() not in ("true", "false"):
        raise _RefusedError(f"an arc must end with true or false, not {quoted(text)}")
    return 0


def _read_number(text: str, letter: str) -> float:
    value: float | None
    if _CSHARP_NUMBERS[letter].fullmatch(text):
        value = float(text.replace(",", ""))
    else:
        value = evaluate(text)
    if value is None:
        is_cut_short = text.count("(") > text.count(")")
        hint = ": the last argument cannot have brackets in it" if is_cut_short else ""
        raise _RefusedError(f"{quoted(text)} is not a number{hint}")
    if letter == "f":
        return value
    if not isfinite(value) or abs(value) > _MAX_INT32:
        raise _RefusedError(f"{quoted(text)} is too large, and is misread")
    return round(value)


def _check_values(kind: str, arguments: list[str], numbers: list[float]) -> None:
    if kind in ("hold", "arc") and numbers[1] < numbers[0]:
        raise _RefusedError(f"this {kind} ends before it starts")
    if kind == "hold" and numbers[1] == numbers[0]:
        raise _RefusedError("a hold of no length")
    if kind == "arc" and numbers[ARC_COLOUR] < 0:
        raise _RefusedError("a negative colour")
    if kind == "timing" and numbers[-1] < 0:
        raise _RefusedError("a negative number of beats")
    if kind == "camera" and numbers[-1] < 0:
        raise _RefusedError("a negative duration")
    if kind == "scenecontrol":
        _check_scenecontrol(arguments[-1])
    elif kind == "timinggroup":
        _check_flags(arguments[0])


def _check_flags(flags: str) -> None:
    if flags and not all(_FLAG.fullmatch(flag.strip()) for flag in flags.split(",")):
        raise _RefusedError(f"unknown group flags {quoted(flags)}")


def _check_scenecontrol(text: str) -> None:
    """Check what follows the time: a type, then numbers, and quoted strings with any commas."""
    comma = text.find(",")
    while 0 <= comma < len(text):
        start = comma + 1
        string = _STRING_ARGUMENT.match(text, start)
        if string:
            comma = string.end()
        else:
            comma = text.find(",", start)
            end = comma if comma >= 0 else len(text)
            _read_number(text[start:end], "f")


def _check_arctaps(text: str, *, start: float, end: float) -> str:
    """Check the text after an arc's closing bracket, and return what is left unread."""
    if text.startswith(";"):
        return text
    position = 0
    while True:
        closing = text.find(")", position + _ARCTAP_LEAD)
        if closing < 0 or closing == len(text) - 1:
            raise _RefusedError("an arc must end with ); or )[arctap(...)]; and no spaces")
        arguments = text[position + _ARCTAP_LEAD : closing].split(",")
        if "(" in arguments[0]:
            raise _RefusedError("a list of arctaps can have no spaces or other brackets in it")
        if len(arguments) == 2:
            _read_number(arguments[1], "f")  # its width
        if not start <= _read_number(arguments[0], "i") <= end:
            raise _RefusedError("an arctap outside its arc")
        position = closing + 1
        if text[position] != ",":
            return text[position:]
