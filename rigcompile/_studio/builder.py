"""Compiling a document's revisions: one frame at once, then a passage, and then the whole."""

from collections.abc import Callable
from threading import Lock

from rigcompile._cache import Cache
from rigcompile._interruption import checkpoint, interruptible
from rigcompile._io.text import decode_text
from rigcompile._pipeline.compile import Compilation, Drawn, compile_scene
from rigcompile._pipeline.rough import draw_roughly
from rigcompile._pipeline.save import is_out_of_date
from rigcompile._pipeline.schedule import NothingShownError
from rigcompile._pipeline.shortcuts import Shortcuts
from rigcompile._scene.scene import Scene
from rigcompile._studio.messages import PenSources
from rigcompile._studio.page_messages import Picture


class Builder:
    """Remembers the last whole build, and what a rough frame can take from it."""

    def __init__(self, cache: Cache) -> None:
        self.progress: float | None = None  # of the whole build that is running, from 0 to 1
        self._cache = cache
        self._shortcuts = Shortcuts()
        self._whole: tuple[Scene, Compilation] | None = None
        self._building = Lock()
        self._actor_names: list[str] = []  # of the scene that is being built, in its order

    def finished(self, scene: Scene) -> Compilation | None:
        """Give the whole build of this very scene, if there is one."""
        whole = self._whole
        return whole[1] if whole and whole[0] is scene else None

    def frame(self, scene: Scene, time: float) -> Drawn | None:
        """Draw the frame at a chart millisecond roughly, or give None if nobody is shown then."""
        try:
            return draw_roughly(scene, time, self._shortcuts, self._cache)
        except NothingShownError:
            return None

    def passage(
        self, scene: Scene, span: tuple[float, float], is_unwanted: Callable[[], bool]
    ) -> Compilation:
        """Draw the frames between two chart milliseconds."""
        with interruptible(is_unwanted):
            return compile_scene(scene, cache=self._cache, excerpt=span)

    def learn_from(self, compilation: Compilation) -> None:
        """Fit later rough frames as an exact build of the document was fitted."""
        self._shortcuts = compilation.shortcuts

    def whole(self, scene: Scene, is_unwanted: Callable[[], bool] = lambda: False) -> Compilation:
        """Build it all. Of several who ask at once, one builds, and the others wait for that."""
        with self._building, interruptible(is_unwanted):
            compilation = self.finished(scene)
            if compilation and not is_out_of_date(scene, compilation):
                return compilation
            checkpoint()
            self.progress = 0.0
            self._actor_names = [actor.name for actor in scene.actors]
            try:
                compilation = compile_scene(scene, cache=self._cache, progress=self._tell)
            finally:
                self.progress = None
            self._whole = scene, compilation
            self.learn_from(compilation)
            return compilation

    def _tell(self, actor: str, done: int, total: int) -> None:
        names = self._actor_names
        self.progress = (names.index(actor) + done / total) / len(names)


def picture_of(scene: Scene, compilation: Compilation) -> Picture:
    """Give a build's files, for the page to play."""
    output = compilation.output
    return Picture(
        chart=decode_text(output.chart),
        baseBpm=output.base_bpm,
        pens=pen_sources(scene, compilation),
        span=[output.start, output.end],
    )


def pen_sources(scene: Scene, compilation: Compilation) -> PenSources:
    """Give what a build's pens need besides its chart."""
    units = compilation.output.companions.scenecontrol or b"[]"
    return PenSources(scenecontrol=decode_text(units), traceColour=scene.song.trace_color)
