"""What a chart is made of: statements, in timing groups."""

from dataclasses import dataclass, field
from functools import cached_property
from math import isnan, nan
from typing import NamedTuple

from rigcompile._chart.expressions import evaluate
from rigcompile._chart.mark import Mark, is_pen, is_signed, read_mark

TAP = ""  # the kind of a tap, which has no name before its bracket
UNREADABLE = "?"  # the kind of text that is no statement

# Where the arguments are in arc(start,end,x0,x1,easing,y0,y1,colour,effect,trace).
ARC_EASING = 4
ARC_COLOUR = 7
ARC_IS_TRACE = 9

_MAX_NUMBER = 1e12


def read_number(text: str) -> float:
    """Read a number or an expression: NaN if it is unreadable or absurdly large."""
    value: float | None
    try:
        value = float(text)
    except ValueError:
        value = evaluate(text)
    if value is None:
        return nan
    return value if abs(value) < _MAX_NUMBER else nan


class Statement(NamedTuple):
    """One `kind(arguments)[arctaps];`, with its arguments still as text."""

    kind: str
    arguments: list[str]
    arctaps: str | None
    line: int

    def number(self, index: int) -> float:
        """Read an argument as a number: NaN if it is missing, unreadable or absurdly large."""
        # Not through `read_number`: a long chart has millions of plain numbers, and calls are slow.
        try:
            value = float(self.arguments[index])
        except IndexError:
            return nan
        except ValueError:
            return read_number(self.arguments[index])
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


@dataclass
class Group:
    """A timing group, or the body of the chart, which is all that lies outside the groups.

    Attributes:
        flags: The text in the brackets of `timinggroup(...)`.
        line: The line that opens it, counted from 1. It is 0 for the body.
        last_line: The line that closes it. None if it shares its first or last line with other
            text, and so cannot be cut out.
        file: The included file that it is in, from the chart's folder. Empty for the chart itself.
    """

    flags: str = ""
    line: int = 0
    last_line: int | None = None
    closed: bool = True
    statements: list[Statement] = field(default_factory=list)
    file: str = ""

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

    @property
    def is_pen(self) -> bool:
        """Whether it was generated for pens: a pen, or with no arc their parent or a filler."""
        return is_pen(self)

    @cached_property
    def mark(self) -> Mark | None:
        """The scene and actor that it was generated for. None if any of it is the author's."""
        return read_mark(self)
