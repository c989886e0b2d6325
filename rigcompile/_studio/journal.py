"""Keeping a scene's unsaved steps in a file beside it, so that they outlast the studio.

This is a stored format: a change to `Step` or to what it holds needs a new version.
"""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from rigcompile._errors import RigError, located
from rigcompile._io.files import read_bytes
from rigcompile._io.saving import NewFile, plain_file, save
from rigcompile._studio.steps import Step


class _Journal(BaseModel):
    version: Literal[1] = 1
    steps: list[Step]


def journal_path(scene: Path) -> Path:
    """Name the file that holds a scene's unsaved steps."""
    return scene.with_name(f"{scene.name}.unsaved")


def read_journal(scene: Path) -> list[Step]:
    """Read the steps that an earlier run left unsaved."""
    path = journal_path(scene)
    if not path.exists():
        return []
    with located(str(path)):
        try:
            return _Journal.model_validate_json(read_bytes(path)).steps
        except ValidationError:
            raise RigError(
                "these unsaved changes are damaged, or from a later release. "
                "Move the file away to open the scene without them."
            ) from None


def write_journal(scene: Path, steps: list[Step]) -> None:
    """Record the unsaved steps. With none, there is no file."""
    path = journal_path(scene)
    if steps:
        file = plain_file(path, _Journal(steps=steps).model_dump_json().encode())
    elif path.exists():
        file = NewFile(path=path, write=None)
    else:
        return
    save([replace(file, is_disposable=lambda old: True)])
