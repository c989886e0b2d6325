"""The routes under /api, for programs. Each reads the scene file, and lays its edits over it."""

from pathlib import Path
from threading import Lock

from rigcompile._api.build import Build
from rigcompile._cache import Cache
from rigcompile._errors import RigError
from rigcompile._io.files import read_bytes
from rigcompile._io.saving import chart_path_for
from rigcompile._io.text import decode_text
from rigcompile._pipeline.compile import Compilation, compile_scene
from rigcompile._pipeline.frames import frame_at
from rigcompile._pipeline.rehearse import read_cast
from rigcompile._pipeline.schedule import NothingShownError
from rigcompile._scene.scene import Scene, open_scene
from rigcompile._scene.toml import KeyPath
from rigcompile._studio.builder import pen_sources
from rigcompile._studio.controls import Control, find_controls
from rigcompile._studio.messages import (
    ActorOverlay,
    Built,
    ControlFacts,
    Draft,
    Edits,
    Exported,
    Value,
)
from rigcompile._studio.operations import Edit as SetValue
from rigcompile._studio.overlay import overlay
from rigcompile._studio.saving import save_text, scene_text
from rigcompile._studio.song import audio_address
from rigcompile._studio.timeline import beat_marks, timeline_rows
from rigcompile._studio.toml_editing import edit_text

_CACHE_SIZE = 160  # results of stages; a build or a draft uses about ten for each actor
_EMPTY_DRAFT = Draft(chart="", baseBpm=120)


class Session:
    """Answers those requests. Models and unchanged actors are remembered between them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.files = {path}  # all that the scene is made from
        self._cache = Cache(_CACHE_SIZE)
        self._on_screen: Compilation | None = None  # the last good build or draft
        self._saving = Lock()

    def controls(self) -> list[ControlFacts]:
        """List the controls, with the values that the file gives them."""
        return [control.describe() for control in self._find_controls().values()]

    def draft(self, edits: Edits, time: float) -> Draft:
        """Compile just the frame that is shown at a chart millisecond."""
        scene = self._open(edits)
        try:
            compilation = compile_scene(scene, cache=self._cache, excerpt=(time, time))
        except NothingShownError:
            self._on_screen = None
            return _EMPTY_DRAFT
        self._on_screen = compilation
        output = compilation.output
        pens = pen_sources(scene, compilation)
        return Draft(chart=decode_text(output.chart), baseBpm=output.base_bpm, pens=pens)

    def build(self, edits: Edits) -> Built:
        """Compile the whole chart."""
        scene = self._open(edits)
        compilation = compile_scene(scene, cache=self._cache)
        self._on_screen = compilation
        return Built(
            chart=decode_text(compilation.output.chart),
            pens=pen_sources(scene, compilation),
            report=compilation.report,
            tracks=timeline_rows(compilation, scene.song.start),
            beats=beat_marks(compilation, scene.song.start),
            audio=audio_address(scene.audio_path),
        )

    def overlay(self, time: float, with_mesh: bool) -> list[ActorOverlay]:
        """Pose the actors that are on screen at a chart millisecond."""
        compilation = self._on_screen
        if not compilation:
            return []
        shown = [name for name, frames in compilation.frames.items() if frame_at(frames, time)]
        return [overlay(compilation, name, time, with_mesh=with_mesh) for name in shown]

    def export(self, edits: Edits) -> Exported:
        """Write the chart beside the scene."""
        scene = self._open(edits)
        build = Build(scene, self._cache)
        path = build.write(chart_path_for(self.path, scene.files - {scene.chart_path}))
        return Exported(path=str(path), backup=str(build.backup) if build.backup else None)

    def save(self, edits: Edits) -> dict[str, str]:
        """Write the edits into the scene file, unless it now has other values at those keys."""
        with self._saving:
            seen = read_bytes(self.path)
            if clashes := _clashes(edits, self._find_controls()):
                raise RigError(
                    f"{self.path.name} has been edited meanwhile, at {', '.join(clashes)}. Nothing "
                    "was saved. Revert to take the file's values, then make your change again."
                )
            read_cast(self._open(edits), self._cache)  # A scene with a mistake is not saved.
            text = scene_text(seen)
            for path, value in self._values(edits).items():
                text = edit_text(text, SetValue(path, value))
            save_text(self.path, seen, text)
        return {}

    def _find_controls(self) -> dict[str, Control]:
        return find_controls(open_scene(self.path, {}).tree)

    def _open(self, edits: Edits) -> Scene:
        scene = open_scene(self.path, {"set": self._values(edits)})
        self.files = scene.files
        return scene

    def _values(self, edits: Edits) -> dict[KeyPath, Value]:
        """Check the edits. Only controls can be set, so none can name another file."""
        controls = self._find_controls() if edits else {}
        values = {}
        for name, edit in edits.items():
            if name not in controls or not controls[name].accepts(edit["value"]):
                raise RigError(f"{name} cannot be set to that. Revert, or reload the page.")
            values[controls[name].setting.path] = edit["value"]
        return values


def _clashes(edits: Edits, controls: dict[str, Control]) -> list[str]:
    """List the edited controls that the file has lost, or has given a third value."""
    return [
        name
        for name, edit in edits.items()
        if name not in controls
        or controls[name].setting.value not in (edit.get("was"), edit["value"])
    ]
