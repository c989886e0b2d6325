"""Reading a chart of any dialect, line by line. What is not understood is kept as it is."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from math import isnan, nan
from pathlib import Path
from typing import NamedTuple

from rigcompile._chart.mark import Mark, is_signed, read_mark
from rigcompile._errors import RigError, located
from rigcompile._io.files import read_bytes
from rigcompile._io.text import decode

TAP = ""  # the kind of a tap, which has no name before its bracket
UNREADABLE = "?"  # the kind of text that is no statement

# Where the arguments are in arc(start,end,x0,x1,easing,y0,y1,colour,effect,trace).
ARC_EASING = 4
ARC_COLOUR = 7
ARC_IS_TRACE = 9

_ZIP_MAGIC = b"PK\x03\x04"
_MAX_LINE_LENGTH = 100_000  # A longer line is not parsed, since the pattern below backtracks.
_MAX_NUMBER = 1e12
_DEFAULT_BASE_BPM = 100.0

_NEWLINE = re.compile(r"\r\n|\r|\n")
# Charts that were joined together have byte order marks at the starts of later lines.
_BLANK = "\ufeff \t"
_HEADER_ENTRY = re.compile(r"[\s\ufeff]*(?P<key>\w+)\s*:(?P<value>.*)")
_STATEMENT = re.compile(
    r"""
    [\s\ufeff]*
    (?:
        (?P<kind>[a-z]*) \s* \( (?P<arguments>.*?) \) \s*
        (?: \[ (?P<arctaps>.*?) \] )? \s*
        (?P<ending>[;{])
    |
        (?P<closing>\}) \s* ;?
    )
    """,
    re.VERBOSE,
)


class Statement(NamedTuple):
    """One `kind(arguments)[arctaps];`, with its arguments still as text."""

    kind: str
    arguments: list[str]
    arctaps: str | None
    line: int

    def number(self, index: int) -> float:
        """Read an argument as a number: NaN if it is missing, unreadable or absurdly large."""
        try:
            value = float(self.arguments[index])
        except (IndexError, ValueError):
            return nan
        return value if abs(value) < _MAX_NUMBER else nan

    def word(self, index: int) -> str:
        """Read an argument as a word, which is empty if it is missing."""
        if index >= len(self.arguments):
            return ""
        return self.arguments[index].strip()

    @property
    def is_hidegroup(self) -> bool:
        """Whether it hides or shows its group."""
        return self.kind == "scenecontrol" and self.word(1) == "hidegroup"

    @property
    def is_trace(self) -> bool:
        """Whether it is an arc that is only drawn, with nothing on it to play."""
        return self.kind == "arc" and self.word(ARC_IS_TRACE) == "true" and not self.arctaps


class Timing(NamedTuple):
    """The numbers of a `timing` statement."""

    time: float  # ms
    bpm: float
    beats: float  # in a bar


class HeaderEntry(NamedTuple):
    """The value of a `key:value` line above the `-`."""

    value: str
    line: int


@dataclass
class Group:
    """A timing group, or the body of the chart, which is all that lies outside the groups.

    Attributes:
        flags: The text in the brackets of `timinggroup(...)`.
        line: The line that opens it, counted from 1. It is 0 for the body.
        last_line: The line that closes it. None if it shares its first or last line with other
            text, and so cannot be cut out.
    """

    flags: str = ""
    line: int = 0
    last_line: int | None = None
    closed: bool = True
    statements: list[Statement] = field(default_factory=list)

    def of(self, kind: str) -> list[Statement]:
        """List the statements of one kind."""
        return [statement for statement in self.statements if statement.kind == kind]

    @cached_property
    def timings(self) -> list[Timing]:
        """The timings whose time and bpm can be read, in order of time."""
        timings = []
        for statement in self.of("timing"):
            timing = Timing(statement.number(0), statement.number(1), statement.number(2))
            if not isnan(timing.time) and not isnan(timing.bpm):
                timings.append(timing)
        return sorted(timings, key=lambda timing: timing.time)

    @cached_property
    def only_traces(self) -> bool:
        """Whether it holds nothing to play, and nothing but what a frame of an animation needs."""
        return all(
            statement.kind == "timing" or statement.is_hidegroup or statement.is_trace
            for statement in self.statements
        )

    @property
    def signed(self) -> bool:
        """Whether it was generated, even if the author has edited it since."""
        return is_signed(self)

    @cached_property
    def mark(self) -> Mark | None:
        """The scene and actor that it was generated for. None if any of it is the author's."""
        return read_mark(self)


@dataclass(frozen=True, kw_only=True)
class Chart:
    """A parsed .aff file.

    Attributes:
        data: The file's bytes. Edits are spliced into these, so the author's text is never encoded
            again.
        text: The decoded text, without its byte order mark.
        bom: The byte order mark at the start of `data`, if any.
        has_header: Whether the `-` that ends the header was found.
        groups: The body, and then the timing groups in the file's order.
    """

    data: bytes
    text: str
    encoding: str
    bom: bytes
    header: dict[str, HeaderEntry]
    has_header: bool
    groups: list[Group]

    @property
    def newline(self) -> str:
        """The line end that the file uses first."""
        found = _NEWLINE.search(self.text)
        return found[0] if found else "\n"

    @property
    def first_bpm(self) -> float:
        """The bpm of the first timing, which is what a project normally has as its base bpm."""
        return next(group.timings[0].bpm for group in self.groups if group.timings)

    @property
    def base_bpm(self) -> float:
        """The base bpm that the generated groups were written for, or else the first bpm."""
        generated_bpms = (group.timings[0].bpm for group in self.groups if group.mark)
        bpm = next(generated_bpms, self.first_bpm)
        return abs(bpm) or _DEFAULT_BASE_BPM

    @property
    def last_event(self) -> float:
        """The time in ms at which the last of the author's notes and events ends."""
        end_times = []
        for group in self.groups:
            if group.mark:
                continue
            for statement in group.statements:
                end_index = 1 if statement.kind in ("arc", "hold") else 0
                end_times.append(statement.number(end_index))
        return max((time for time in end_times if not isnan(time)), default=0)


def read_chart(path: Path) -> Chart:
    """Read a chart from a file, and refuse a file that is no chart."""
    with located(str(path)):
        data = read_bytes(path)
        if data.startswith(_ZIP_MAGIC):
            raise RigError(
                "this is a package or an archive. "
                "Give the .aff chart: unzip it, or build with -o OUT.aff."
            )
        chart = parse_chart(data)
        if not any(group.timings for group in chart.groups):
            raise RigError("this is not a chart: it has no timing(...) line. Give an .aff file.")
        return chart


def parse_chart(data: bytes) -> Chart:
    """Parse any text as a chart. What cannot be read becomes statements of the kind UNREADABLE."""
    decoded = decode(data)
    parser = _Parser()
    for number, line in enumerate(_NEWLINE.split(decoded.text), 1):
        parser.read_line(line.rstrip(), number)
    return Chart(
        data=data,
        text=decoded.text,
        encoding=decoded.encoding,
        bom=decoded.bom,
        header=parser.header,
        has_header=parser.has_header,
        groups=parser.groups,
    )


class _Parser:
    """Collects a chart's header and groups from its lines, in order."""

    def __init__(self) -> None:
        self.header: dict[str, HeaderEntry] = {}
        self.has_header = False
        self._body = Group()
        self.groups = [self._body]
        self._group = self._body  # the one that takes the next statement
        self._group_starts_line = False

    def read_line(self, line: str, number: int) -> None:
        """Take one line, which has no white space at its end."""
        if self._in_header() and self._read_header_line(line, number):
            return
        column = 0
        while column < len(line) < _MAX_LINE_LENGTH:
            match = _STATEMENT.match(line, column)
            if not match or not self._read_statement(match, number):
                break
            column = match.end()
        rest = line[column:].strip(_BLANK)
        if rest:
            self._group.statements.append(Statement(UNREADABLE, [rest], None, number))

    def _in_header(self) -> bool:
        """Tell whether a header line may come next. A comment does not end the header."""
        if self.has_header or len(self.groups) > 1:
            return False
        statements = self._body.statements
        return not statements or statements[-1].kind == UNREADABLE

    def _read_header_line(self, line: str, number: int) -> bool:
        """Take an entry or the closing `-`. Return False if the line is neither."""
        if line.strip(_BLANK) == "-":
            self.has_header = True
            return True
        entry = _HEADER_ENTRY.fullmatch(line)
        if entry:
            self.header[entry["key"]] = HeaderEntry(entry["value"].strip(), number)
        return entry is not None

    def _read_statement(self, match: re.Match[str], number: int) -> bool:
        """Take a statement, or a group's opening or closing. Return False if it is out of place."""
        kind, arguments, arctaps, ending, closing = match.groups()
        if closing:
            if self._group is self._body:
                return False
            self._close_group(number, ends_line=match.end() == len(match.string))
        elif kind == "timinggroup" and ending == "{":
            self._group = Group(flags=arguments.strip(), line=number, closed=False)
            self._group_starts_line = match.start() == 0
            self.groups.append(self._group)
        elif kind != "timinggroup" and ending == ";":
            self._group.statements.append(Statement(kind, arguments.split(","), arctaps, number))
        else:
            return False
        return True

    def _close_group(self, number: int, *, ends_line: bool) -> None:
        self._group.closed = True
        if self._group_starts_line and ends_line:
            self._group.last_line = number
        self._group = self._body
