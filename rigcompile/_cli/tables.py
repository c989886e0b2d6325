"""Tables as plain text. rich aligns them, since a Chinese character is two cells wide."""

import sys
from collections.abc import Sequence

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.measure import Measurement
from rich.segment import Segment
from rich.table import Table

from rigcompile._errors import printable


class _VerbatimCell:
    """Text that rich shows just as it is.

    Cells hold users' names, and rich reads markup and emoji codes in a `str`.
    """

    def __init__(self, text: str) -> None:
        self._text = text

    def __rich_measure__(self, console: Console, options: ConsoleOptions) -> Measurement:
        width = cell_len(self._text)
        return Measurement(width, width)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Segment(self._text)


def format_table(rows: Sequence[Sequence[str]], *, gap: str) -> list[str]:
    """Lay out rows as lines with no borders, and with `gap` in front of each column."""
    if not rows:  # rich would give a blank line.
        return []
    table = Table.grid()
    for row in rows:
        table.add_row(*[_VerbatimCell(gap + printable(text)) for text in row])

    # The text must not depend on the terminal, so a line may be any length.
    console = Console()
    unlimited = console.options.update_width(sys.maxsize)
    lines = []
    for segments in console.render_lines(table, unlimited, pad=False):
        line = "".join(segment.text for segment in segments)
        lines.append(line.rstrip())
    return lines
