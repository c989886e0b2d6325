"""What the public functions accept as their source."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from rigcompile._api.rig import Rig
from rigcompile._scene.source import Source, open_source

Input: TypeAlias = str | PathLike[str] | Rig


def open_input(source: Input, options: Mapping[str, object]) -> Source:
    if isinstance(source, Rig):
        return open_source(source._path, options, source._model)
    return open_source(Path(source), options)
