"""Building a chart."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

from rigcompile._api.inputs import Input, open_input
from rigcompile._compiler.build import compile_chart
from rigcompile._files import check_output, replacing


class Build:
    """A compiled chart, as `build` returns it. Nothing is on disk until `write`."""

    __module__ = "rigcompile"

    def __init__(self, text: bytes, report: dict[str, Any]) -> None:
        self._text = text
        self.report = report
        """What `rigcompile build --json` prints."""

    def write(self, path: str | PathLike[str]) -> Path:
        """Write the chart as an .aff file, whole or not at all."""
        with replacing(check_output(path, ".aff")) as file:
            file.write(self._text)
        return Path(path)


def build(source: Input, *, progress: Callable[[str, int, int], None] | None = None, **options: Any) -> Build:
    """Compile a model or a scene file into a chart. The keywords are the options of `rigcompile build`.

    `progress` is called with an actor's name, how many of its poses are drawn, and how many there are.
    """
    return Build(*compile_chart(open_input(source, options), progress or (lambda *_: None)))
