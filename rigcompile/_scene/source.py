"""From a file and options to a checked scene that knows where each of its values came from."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from rigcompile._chart.reader import Chart, read_chart
from rigcompile._errors import RigError, located
from rigcompile._formats.arc_script import Script
from rigcompile._formats.rigid import box
from rigcompile._formats.table import read_input, read_model
from rigcompile._io.files import read_bytes, stamp
from rigcompile._io.text import decode_text
from rigcompile._rig.model import Model
from rigcompile._scene import document, schema
from rigcompile._scene.document import Keys
from rigcompile._scene.memory import Memory
from rigcompile._scene.problems import Problems
from rigcompile._tempo import Tempo

_Result = TypeVar("_Result")
_DEFAULT_BPM = 120.0


@dataclass(frozen=True)
class Source:
    path: Path
    scene: schema.Scene
    problems: Problems
    models: dict[Path, Model] = field(default_factory=dict)  # those loaded so far
    tree: document.Tree = field(default_factory=dict)  # the scene as plain tables
    memory: Memory | None = None

    def remember(self, key: Hashable, work: Callable[[], _Result]) -> _Result:
        """Do some work, unless an earlier build in this process has done it for the same key."""
        return self.memory.recall(key, work) if self.memory else work()

    @property
    def is_scene_file(self) -> bool:
        return _is_scene_file(self.path)

    @property
    def name(self) -> str:
        return self.scene.song.name or self.path.stem

    @property
    def chart_path(self) -> Path | None:
        return self.path.parent / self.scene.song.chart if self.scene.song.chart else None

    @cached_property
    def chart(self) -> Chart | None:
        """The author's, if the animation goes into one."""
        with self.problems.at("song", "chart"):
            return read_chart(self.chart_path) if self.chart_path else None
        self.problems.stop_if_any()
        return None

    @property
    def audio(self) -> Path | None:
        return self.path.parent / self.scene.song.audio if self.scene.song.audio else None

    @property
    def tempo(self) -> Tempo:
        return Tempo(self.scene.song.bpm or [(0, self._chart_bpm("--bpm") or _DEFAULT_BPM)])

    @property
    def base_bpm(self) -> float:
        return self.scene.song.base_bpm or self._chart_bpm("--base-bpm") or self.tempo.changes[0][1]

    def _chart_bpm(self, flag: str) -> float | None:
        if self.chart and not 1 <= self.chart.first_bpm <= 10_000:
            raise RigError(
                f"{self.chart_path}: its first timing has a bpm of {self.chart.first_bpm:g}. Give {flag}."
            )
        return self.chart.first_bpm if self.chart else None

    def model(self, name: str | schema.Box) -> Model:
        """A model by its path from the scene file. Each is read once."""
        if isinstance(name, schema.Box):
            return box("the box", list(name.box))
        if (path := self.path.parent / name) not in self.models:
            outside = self.scene.song.allow_outside
            self.models[path] = self.remember(
                (path, outside, stamp(path)), lambda: read_model(path, outside)
            )
        return self.models[path]


def _is_scene_file(path: Path) -> bool:
    return path.name.lower().endswith((".toml", ".toml.txt"))  # Notepad adds .txt unasked.


def open_source(
    path: Path,
    options: Mapping[str, Any],
    loaded: Model | None = None,
    memory: Memory | None = None,
) -> Source:
    """`path` is a scene file, or a model or script, which becomes a scene of one actor and may be `loaded` already."""
    options = dict(options)
    if _is_scene_file(path):
        with located(str(path)):
            tree = document.parse_toml(decode_text(read_bytes(path)))
    else:
        found = loaded or read_input(path, bool(options.get("allow_outside")))
        tree = {"actor": {path.stem: {"model": path.name}}}
        if isinstance(found, Script):
            tree["song"] = {
                "start": found.start,
                "fps": found.fps,
                "bpm": found.bpm,
                "scheme": found.scheme,
                "duration": found.duration,
            }
            tree["actor"][path.stem] |= {
                "place": "stage",
                "style": "wire",
                "root_motion": "keep",
                "clip": {"script": {"loop": False}},
            }
        loaded = found.model if isinstance(found, Script) else found
    document.respell(tree)
    settings = options.pop("set", None) or ()
    flags = document.apply_options(tree, options)
    document.apply_settings(tree, settings)
    document.respell(tree)

    def place(keys: Keys) -> str:
        flag = flags.get(keys[:2]) or flags.get(keys[:3])
        return flag or ": ".join(filter(None, [str(path), document.dotted(keys)]))

    problems = Problems(place)
    try:
        scene = schema.Scene.model_validate(tree)
    except ValidationError as invalid:
        problems.add_invalid(invalid)
        problems.stop_if_any()
    return Source(path, scene, problems, {path: loaded} if loaded else {}, tree, memory)
