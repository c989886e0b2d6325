"""From a file and options to a checked scene that knows where each of its values came from."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from rigcompile._errors import RigError, located, unknown
from rigcompile._scene import schema


@dataclass(frozen=True)
class Source:
    path: Path
    scene: schema.Scene

    @property
    def name(self) -> str:
        return self.scene.song.name or self.path.stem

    def at(self, *keys: str | int) -> AbstractContextManager[None]:
        return located(_flag(str(keys[-1])))


def _flag(key: str) -> str:
    return "--" + {"play": "clip"}.get(key, key).replace("_", "-")


def open_source(path: Path, options: Mapping[str, object]) -> Source:
    song, actor = {}, {"model": path.name}
    for name, value in options.items():
        key = {"clip": "play"}.get(name, name)
        if key not in schema.Song.model_fields and key not in schema.Actor.model_fields:
            raise unknown("option", name, [*schema.Song.model_fields, *schema.Actor.model_fields])
        if value is not None:
            (song if key in schema.Song.model_fields else actor)[key] = value
    try:
        return Source(path, schema.Scene.model_validate({"song": song, "actor": {path.stem: actor}}))
    except ValidationError as error:
        raise RigError("\n".join(f"{_flag(str(e['loc'][-1]))}: {e['msg']}" for e in error.errors())) from None
