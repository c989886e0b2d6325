"""From a file and options to a checked scene that knows where each of its values came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from rigcompile._errors import located
from rigcompile._files import decode_text, read_bytes
from rigcompile._formats.models import read_model
from rigcompile._rig.model import Model
from rigcompile._scene import document, schema
from rigcompile._scene.document import Keys
from rigcompile._scene.problems import Problems
from rigcompile._tempo import Tempo

_DEFAULT_BPM = 120.0


@dataclass(frozen=True)
class Source:
    path: Path
    scene: schema.Scene
    problems: Problems
    models: dict[Path, Model] = field(default_factory=dict)  # those loaded so far

    @property
    def is_scene_file(self) -> bool:
        return _is_scene_file(self.path)

    @property
    def name(self) -> str:
        return self.scene.song.name or self.path.stem

    @property
    def tempo(self) -> Tempo:
        return Tempo(self.scene.song.bpm or [(0, _DEFAULT_BPM)])

    def model(self, name: str) -> Model:
        """A model by its path from the scene file. Each is read once."""
        if (path := self.path.parent / name) not in self.models:
            self.models[path] = read_model(path, self.scene.song.allow_outside)
        return self.models[path]


def _is_scene_file(path: Path) -> bool:
    return path.name.lower().endswith((".toml", ".toml.txt"))  # Notepad adds .txt unasked.


def open_source(path: Path, options: Mapping[str, Any], loaded: Model | None = None) -> Source:
    """`path` is a scene file, or a model, which becomes a scene of one actor and may be `loaded` already."""
    options = dict(options)
    if _is_scene_file(path):
        with located(str(path)):
            tree = document.parse_toml(decode_text(read_bytes(path)))
    else:
        loaded = loaded or read_model(path, bool(options.get("allow_outside")))
        tree = {"actor": {path.stem: {"model": path.name}}}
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
    return Source(path, scene, problems, {path: loaded} if loaded else {})
