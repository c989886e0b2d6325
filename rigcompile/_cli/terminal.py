"""Keeping control characters from the terminal, whoever prints them."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import TextIO

from rigcompile._errors import printable


class PlainStream:
    """A text stream that spells out every control character but the end of a line."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream  # None if the program was started with it closed

    def write(self, text: str) -> int:
        """Pass text on. A tab, as in a quoted line of a chart, reads best as a space."""
        if self._stream:
            self._stream.write(printable(text.replace("\t", " "), keep="\n"))
        return len(text)

    def flush(self) -> None:
        """Flush the stream behind it."""
        if self._stream:
            self._stream.flush()

    def isatty(self) -> bool:
        """Tell libraries to use no colours, which would be spelled out too."""
        return False


@contextmanager
def plain_output() -> Iterator[None]:
    """Filter standard output and standard error, for a block or as a function's decorator."""
    with redirect_stdout(PlainStream(sys.stdout)), redirect_stderr(PlainStream(sys.stderr)):
        yield
