"""Building a chart."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from rigcompile._api.inputs import Input, open_input
from rigcompile._cache import Cache
from rigcompile._draw.drawings import Progress, no_progress
from rigcompile._io.saving import ChangedError, check_output
from rigcompile._pipeline.compile import compile_scene
from rigcompile._pipeline.save import is_out_of_date, save_compilation
from rigcompile._reports import BuildReport
from rigcompile._scene.scene import Scene

_ATTEMPTS = 20  # Of several builds into one chart at once, one wins each time.


class Build:
    """A compiled chart, as `build` returns it. Nothing is on disk until `write`."""

    __module__ = "rigcompile"

    def __init__(self, scene: Scene, cache: Cache, progress: Progress = no_progress) -> None:
        self._compile = partial(compile_scene, scene, cache=cache, progress=progress)
        self._scene = scene
        self._compilation = self._compile()
        self.report: BuildReport = self._compilation.report
        """What `rigcompile build --json` prints."""
        self.backup: Path | None = None
        """Where the last `write` kept the file that it replaced, if that needed keeping."""

    def write(self, path: str | PathLike[str]) -> Path:
        """Write an .aff chart or an .arcpkg package, whole or not at all.

        If the `into` chart has been saved since it was read, the animation is merged into it again.
        """
        target = check_output(path, ".aff", ".arcpkg")
        for _ in range(_ATTEMPTS - 1):
            with suppress(ChangedError):
                return self._try_to_write(target)
        return self._try_to_write(target)

    def _try_to_write(self, target: Path) -> Path:
        if is_out_of_date(self._scene, self._compilation):
            self._compilation = self._compile()  # The cache still has all that is unchanged.
            self.report = self._compilation.report
        self.backup = save_compilation(self._scene, self._compilation, target).get(target)
        return target


def build(
    source: Input, *, progress: Callable[[str, int, int], None] | None = None, **options: Any
) -> Build:
    """Compile a model or a scene file into a chart.

    Args:
        source: A path or a `Rig`.
        progress: Called with an actor's name, how many of its poses are drawn, and their total.
        **options: Those of `rigcompile build`, with `_` for `-`.
    """

    def tell_progress(actor: str, done: int, total: int) -> None:
        if progress:  # It is wrapped because a cache may not be able to hash it.
            progress(actor, done, total)

    return Build(open_input(source, options), Cache(), tell_progress)
