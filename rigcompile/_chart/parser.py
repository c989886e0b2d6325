"""Parsing a chart's text, leniently: a statement is taken if either editor would take it.

What is not understood is kept, as statements of the kind UNREADABLE. _preview/web/reader.js is the
counterpart, and tests/data/odd_syntax.toml holds both to the same cases.
"""

import re
from typing import NamedTuple

from rigcompile._chart.statements import UNREADABLE, Group, Statement

NEWLINE = re.compile(r"\r\n|\r|\n")

_MAX_LINE_LENGTH = 100_000  # A longer line is not parsed: the browser's patterns could overflow.
_MAX_WRAPPED_LINES = 32  # that one statement may run on to
_MAX_BRACKET_DEPTH = 8  # in an expression


def _balanced(depth: int) -> str:
    """Make a pattern for text whose round brackets are paired, and nested at most this deep."""
    if depth == 0:
        return "[^()]*"
    return rf"[^()]*(?:\({_balanced(depth - 1)}\)[^()]*)*"


# Charts that were joined together have byte order marks at the starts of later lines.
_BLANK = "\ufeff \t"
_HEADER_ENTRY = re.compile(r"[\s\ufeff]*(?P<key>\w+)\s*:(?P<value>.*)")
_STATEMENT = re.compile(
    rf"""
    [\s\ufeff]*
    (?:
        (?: (?P<kind>[a-z]+) \s* )?
        \( (?P<arguments> {_balanced(_MAX_BRACKET_DEPTH)} | [^);\n]* ) \) \s*
        (?: \[ (?P<arctaps>[^\]]*) \] \s* )?
        (?P<ending>[;{{])?
    |
        (?P<closing>\}}) \s* ;?
    )
    """,
    re.VERBOSE,
)
_STATEMENT_START = re.compile(r"[\s\ufeff]*(?:[a-z]+\s*)?(?:\(|$)")


class HeaderEntry(NamedTuple):
    """The value of a `key:value` line above the `-`."""

    value: str
    line: int


class ParsedText:
    """The header and groups in one file's text.

    Attributes:
        has_header: Whether the `-` that ends the header was found.
        groups: The body, and then the timing groups in the file's order.
        loose_lines: Where a statement lacks its ending, or runs on to the next line.
    """

    def __init__(self, text: str) -> None:
        self.header: dict[str, HeaderEntry] = {}
        self.has_header = False
        self._body = Group()
        self.groups = [self._body]
        self.loose_lines: list[int] = []
        self._group = self._body  # the one that takes the next statement
        self._group_starts_line = False

        self._lines = NEWLINE.split(text)
        # The line and column after the last statement that ran on from an earlier line.
        self._resume_line = 0
        self._resume_column = 0
        for number, line in enumerate(self._lines, 1):
            if number > self._resume_line:
                self._read_line(line.rstrip(), number, column=0)
            elif number == self._resume_line:
                self._read_line(line.rstrip(), number, column=self._resume_column)

    def _read_line(self, line: str, number: int, column: int) -> None:
        """Take one line, which has no white space at its end, from a column on."""
        if self._in_header() and self._read_header_line(line, number):
            return
        while column < len(line) < _MAX_LINE_LENGTH:
            match = _STATEMENT.match(line, column)
            is_whole = match is not None and match.lastgroup in ("ending", "closing")
            if not is_whole and self._read_wrapped(line[column:], number):
                return
            if not match or not self._read_statement(match, number):
                break
            column = match.end()
            if not is_whole:  # ArcCreate needs no ending, and skips the rest of the line.
                self.loose_lines.append(number)
                break
        rest = line[column:].strip(_BLANK)
        if rest:
            self._group.statements.append(Statement(UNREADABLE, [rest], None, number))

    def _read_wrapped(self, start: str, number: int) -> bool:
        """Take a statement that ends on a later line, as Arcade-plus does, if this starts one."""
        if not start.strip(_BLANK) or not _STATEMENT_START.match(start):
            return False
        following = self._lines[number : number + _MAX_WRAPPED_LINES]
        text = "\n".join([start, *following])[:_MAX_LINE_LENGTH]
        match = _STATEMENT.match(text)
        if not match or not match["ending"]:
            return False
        # An unclosed bracket must not swallow the statements below it.
        swallows_another = ";" in match[0][:-1]
        if swallows_another or not self._read_statement(match, number):
            return False
        if match["ending"] == "{":
            self._group_starts_line = False  # Its opening has no line to itself.
        self.loose_lines.append(number)
        self._resume_line = number + match[0].count("\n")
        self._resume_column = len(match[0].rpartition("\n")[2])
        return True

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
        elif kind == "timinggroup" and ending != ";":
            self._group = Group(flags=arguments.strip(), line=number, closed=False)
            self._group_starts_line = match.start() == 0
            self.groups.append(self._group)
        elif kind != "timinggroup" and ending != "{":
            statement = Statement(kind or "", arguments.split(","), arctaps, number)
            self._group.statements.append(statement)
        else:
            return False
        return True

    def _close_group(self, number: int, *, ends_line: bool) -> None:
        self._group.closed = True
        if self._group_starts_line and ends_line:
            self._group.last_line = number
        self._group = self._body
