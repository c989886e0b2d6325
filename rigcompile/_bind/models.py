"""The models and motions that a scene names, as they came from the disk."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from rigcompile._errors import RigError, unknown
from rigcompile._rig.camera import CameraMotion
from rigcompile._rig.model import Model

_Content = TypeVar("_Content")


@dataclass(frozen=True)
class Unreadable:
    """Why a file could not be read. Binding reports it at each key that names the file."""

    reason: str


@dataclass(frozen=True)
class Models:
    """Every model of one scene. It holds pairs, not dicts, so that a cache can compare it."""

    by_actor: tuple[tuple[str, Model | Unreadable], ...]
    by_motion_file: tuple[tuple[str, Model | Unreadable], ...]
    cameras: tuple[tuple[str, CameraMotion | Unreadable], ...]  # by file

    @property
    def disk_paths(self) -> set[Path]:
        """Every file that was read for them, such as buffers and zips."""
        models = [model for _, model in (*self.by_actor, *self.by_motion_file)]
        return {path for model in models if isinstance(model, Model) for path in model.disk_paths}

    def of_actor(self, name: str, scene_name: str) -> Model:
        """Find an actor's model."""
        models = dict(self.by_actor)
        if name not in models:
            raise unknown("actor", name, models, scene_name)
        return _readable(models[name])

    def of_motion_file(self, name: str) -> Model:
        """Find the model in a file that clips are taken from."""
        return _readable(dict(self.by_motion_file)[name])

    def camera(self, name: str) -> CameraMotion:
        """Find the camera in a file."""
        return _readable(dict(self.cameras)[name])


def _readable(content: _Content | Unreadable) -> _Content:
    if isinstance(content, Unreadable):
        raise RigError(content.reason)
    return content
