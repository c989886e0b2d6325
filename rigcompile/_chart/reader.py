"""Reading a chart of any dialect, line by line. What is not understood is kept, and nothing is changed."""

import codecs
import re
from dataclasses import dataclass, field
from functools import cached_property
from math import nan
from pathlib import Path
from typing import NamedTuple

from rigcompile._chart.mark import SIGNATURE, Mark
from rigcompile._errors import RigError, located
from rigcompile._io.files import read_bytes
from rigcompile._io.text import decode_text, sniff_encoding

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_STATEMENT = re.compile(r"[\s\ufeff]*(?:([a-z]*)\s*\((.*?)\)\s*(?:\[(.*?)\])?\s*([;{])|(\})\s*;?)")
_HEADER = re.compile(r"[\s\ufeff]*(\w+)\s*:(.*)")
_LONGEST_LINE = 100_000


class Statement(NamedTuple):
    kind: str  # "" for a tap, and "?" for text that is no statement
    arguments: list[str]
    arctaps: str | None
    line: int

    def number(self, place: int) -> float:
        """An argument's value, or NaN if it is missing or no sensible number."""
        try:
            value = float(self.arguments[place])
        except (IndexError, ValueError):
            return nan
        return value if abs(value) < 1e12 else nan

    def word(self, place: int) -> str:
        return self.arguments[place].strip() if place < len(self.arguments) else ""


@dataclass
class Group:
    flags: str = ""
    line: int = 0
    span: tuple[int, int] | None = None  # its characters in the text, if it has its lines to itself
    closed: bool = True
    statements: list[Statement] = field(default_factory=list)

    def of(self, kind: str) -> list[Statement]:
        return [statement for statement in self.statements if statement.kind == kind]

    @cached_property
    def timings(self) -> list[tuple[float, float, float]]:
        """Time, bpm and beats, in order of time."""
        rows = ((each.number(0), each.number(1), each.number(2)) for each in self.of("timing"))
        return sorted(
            (row for row in rows if row[0] == row[0] and row[1] == row[1]), key=lambda row: row[0]
        )

    @cached_property
    def only_traces(self) -> bool:
        """Whether it holds nothing to play, and nothing but what a frame of an animation needs."""
        return all(
            each.kind == "timing"
            or (each.kind == "scenecontrol" and each.word(1) == "hidegroup")
            or (each.kind == "arc" and each.word(9) == "true" and not each.arctaps)
            for each in self.statements
        )

    @property
    def signed(self) -> bool:
        return len(self.timings) >= 3 and abs(self.timings[0][2] - SIGNATURE) < 0.005

    @cached_property
    def mark(self) -> Mark | None:
        """Ours, unless the author has put something of their own into it."""
        if not (self.signed and self.only_traces and self.span and "noinput" in self.flags):
            return None
        return Mark(round(self.timings[-2][2], 2), round(self.timings[-1][2], 2))


@dataclass
class Chart:
    text: str
    encoding: str  # `text.encode(encoding, errors)` gives the file's very bytes
    header: dict[str, tuple[str, int]]  # key -> value and line
    has_header: bool
    groups: list[Group]  # The first is the chart's body.

    @property
    def errors(self) -> str:
        return "surrogateescape" if self.encoding == "utf-8" else "surrogatepass"

    @property
    def newline(self) -> str:
        return found[0] if (found := re.search(r"\r\n|\r|\n", self.text)) else "\n"

    @property
    def first_bpm(self) -> float:
        """The first timing's, which is what a project normally has as its base bpm."""
        return next(group.timings[0][1] for group in self.groups if group.timings)

    @property
    def base_bpm(self) -> float:
        """The one that our groups were written for, or else the first timing's."""
        return (
            abs(next((group.timings[0][1] for group in self.groups if group.mark), self.first_bpm))
            or 100.0
        )

    @property
    def last_event(self) -> float:
        """The author's."""
        own = (each for group in self.groups if not group.mark for each in group.statements)
        times = (each.number(1 if each.kind in ("arc", "hold") else 0) for each in own)
        return max((time for time in times if time == time), default=0)


def read_chart(path: Path) -> Chart:
    with located(str(path)):
        if (data := read_bytes(path)).startswith(b"PK\x03\x04"):
            raise RigError(
                "this is a package or an archive. Give the .aff chart: unzip it, or build with -o OUT.aff."
            )
        chart = parse_chart(data)
        if len(data) % 2 and sniff_encoding(data) != "utf-8":
            decode_text(data)  # It says that the file is cut short.
        if not any(group.timings for group in chart.groups):
            raise RigError("this is not a chart: it has no timing(...) line. Give an .aff file.")
        return chart


def parse_chart(data: bytes) -> Chart:
    # Bytes that are not UTF-8, such as a name in GBK, pass through as they are. So does a byte order mark.
    encoding = sniff_encoding(data) if len(data) % 2 == 0 else "utf-8"
    chart = Chart("", encoding, {}, False, [group := Group()])
    chart.text = codecs.decode(data, encoding, chart.errors)
    opened: int | None = None  # where the open group's line starts, if the group starts that line
    for number, found in enumerate(_LINE.finditer(chart.text), 1):
        line, at = found[0].rstrip(), 0
        if (
            not chart.has_header
            and len(chart.groups) == 1
            and all(each.kind == "?" for each in group.statements[-1:])
        ):
            if line.strip("\ufeff \t") == "-":
                chart.has_header = True
                continue
            if entry := _HEADER.fullmatch(line):
                chart.header[entry[1]] = entry[2].strip(), number
                continue
        while len(line) < _LONGEST_LINE and (match := _STATEMENT.match(line, at)):
            kind, arguments, arctaps, ending, closing = match.groups()
            if closing and group is not chart.groups[0]:
                group.closed = True
                group.span = (
                    (opened, found.end())
                    if opened is not None and match.end() == len(line)
                    else None
                )
                group = chart.groups[0]
            elif closing or (ending == "{") != (kind == "timinggroup"):
                break
            elif ending == "{":
                opened = found.start() + line.startswith("\ufeff") if at == 0 else None
                chart.groups.append(group := Group(arguments.strip(), number, closed=False))
            else:
                group.statements.append(Statement(kind, arguments.split(","), arctaps, number))
            at = match.end()
        if rest := line[at:].strip("\ufeff \t"):
            group.statements.append(Statement("?", [rest], None, number))
    return chart
