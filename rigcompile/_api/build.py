"""Building a chart."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

from rigcompile._api.inputs import Input, open_input
from rigcompile._backends.package import Package
from rigcompile._chart.saving import save_chart
from rigcompile._compiler.build import compile_chart
from rigcompile._io.saving import check_output, replacing
from rigcompile._scene.source import Source


class Build:
    """A compiled chart, as `build` returns it. Nothing is on disk until `write`."""

    __module__ = "rigcompile"

    def __init__(self, source: Source, text: bytes, report: dict[str, Any]) -> None:
        self._source, self._text = source, text
        self.report = report
        """What `rigcompile build --json` prints."""
        self.backup: Path | None = None
        """Where the last `write` kept the file that it replaced, if that held an author's work."""

    def write(self, path: str | PathLike[str]) -> Path:
        """Write an .aff chart or an .arcpkg package, whole or not at all."""
        target, origin, song = (
            check_output(path, ".aff", ".arcpkg"),
            self._source.chart_path,
            self._source.scene.song,
        )
        if target.suffix.lower() == ".aff":
            self.backup = save_chart(target, self._text, origin)
            return target

        def beside(*names: str) -> Path | None:
            return (
                next(filter(Path.is_file, map(origin.with_name, names)), None) if origin else None
            )

        audio = self._source.audio or beside("base.ogg", "base.wav")
        script = beside(f"{origin.stem}.sc.json") if origin else None
        package = Package(
            self._source.name,
            audio,
            self.report["base_bpm"],
            song.trace_color,
            song.scheme == "near",
            script,
        )
        with replacing(target) as file:
            package.write(file, self._text)
        return target


def build(
    source: Input, *, progress: Callable[[str, int, int], None] | None = None, **options: Any
) -> Build:
    """Compile a model or a scene file into a chart. The keywords are the options of `rigcompile build`.

    `progress` is called with an actor's name, how many of its poses are drawn, and how many there are.
    """
    opened = open_input(source, options)
    return Build(opened, *compile_chart(opened, progress or (lambda *_: None)))
