"""Building a chart."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

from rigcompile._api.inputs import Input, open_input
from rigcompile._backends.interface import Output
from rigcompile._backends.package import Package
from rigcompile._chart.saving import save_chart
from rigcompile._draw.drawings import Progress, no_progress
from rigcompile._io.saving import check_output, replacing
from rigcompile._pipeline.cache import Cache
from rigcompile._pipeline.compile import compile_scene
from rigcompile._reports import BuildReport
from rigcompile._scene.scene import Scene


class Build:
    """A compiled chart, as `build` returns it. Nothing is on disk until `write`."""

    __module__ = "rigcompile"

    def __init__(self, scene: Scene, output: Output, report: BuildReport) -> None:
        self._scene = scene
        self._output = output
        self.report = report
        """What `rigcompile build --json` prints."""
        self.backup: Path | None = None
        """Where the last `write` kept the file that it replaced, if that held an author's work."""

    def write(self, path: str | PathLike[str]) -> Path:
        """Write an .aff chart or an .arcpkg package, whole or not at all."""
        target = check_output(path, ".aff", ".arcpkg")
        if target.suffix.lower() == ".aff":
            self.backup = save_chart(target, self._output.chart, self._scene.chart_path)
        else:
            with replacing(target) as file:
                self._package().write(file, self._output.chart)
        return target

    def _package(self) -> Package:
        scene = self._scene
        chart = scene.chart_path
        return Package(
            name=scene.name,
            audio=scene.audio_path or _beside(chart, "base.ogg", "base.wav"),
            base_bpm=self._output.base_bpm,
            trace_colour=scene.song.trace_color,
            needs_hidegroup=self._output.needs_hidegroup,
            scenecontrol=_beside(chart, f"{chart.stem}.sc.json") if chart else None,
        )


def _beside(chart: Path | None, *names: str) -> Path | None:
    """Find the first of these files that is in the folder of the author's chart."""
    paths = [chart.with_name(name) for name in names] if chart else []
    return next((path for path in paths if path.is_file()), None)


def _hashable(progress: Progress) -> Progress:
    """Wrap a caller's function, which a cache may not be able to hash."""
    return lambda actor, done, total: progress(actor, done, total)


def build(
    source: Input, *, progress: Callable[[str, int, int], None] | None = None, **options: Any
) -> Build:
    """Compile a model or a scene file into a chart.

    Args:
        source: A path or a `Rig`.
        progress: Called with an actor's name, how many of its poses are drawn, and their total.
        **options: Those of `rigcompile build`, with `_` for `-`.
    """
    scene = open_input(source, options)
    compilation = compile_scene(scene, cache=Cache(), progress=_hashable(progress or no_progress))
    return Build(scene, compilation.output, compilation.report)
