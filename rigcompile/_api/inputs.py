"""What the public functions accept as their source."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from rigcompile._api.rig import Rig
from rigcompile._scene.scene import Scene, open_scene

Input: TypeAlias = str | PathLike[str] | Rig


def open_input(source: Input, options: Mapping[str, object]) -> Scene:
    """Make a scene of a path or a loaded model, with options laid over it."""
    if isinstance(source, Rig):
        return open_scene(source._path, options, source._model)
    return open_scene(Path(source), options)
