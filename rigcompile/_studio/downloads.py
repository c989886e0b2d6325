"""Telling what each file is that an author has downloaded: a model, a motion, a chart or a song."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Literal, TypeAlias

from rigcompile._cache import Cache
from rigcompile._chart.reader import read_chart
from rigcompile._errors import RigError
from rigcompile._formats.archives import Archive
from rigcompile._formats.choosing import MOTION_SUFFIXES
from rigcompile._formats.mmd.camera import read_camera
from rigcompile._formats.table import read_model, readable_suffixes
from rigcompile._io.audio import audio_length
from rigcompile._io.files import read_bytes
from rigcompile._rig.model import Model

Kind: TypeAlias = Literal["model", "motion", "face", "camera", "chart", "song", "refused"]

_LONGEST_NAME = 40
_SONG_SUFFIXES = (".ogg", ".mp3", ".wav", ".flac", ".m4a", ".opus", ".aiff")
# These come along with a model or a chart, and are not opened themselves.
_COMPANION_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".bmp", ".tga", ".dds", ".gif", ".webp", ".spa", ".sph"),
    *(".bin", ".mtl", ".json", ".lua", ".arcproj", ".txt", ".md"),
)


@dataclass(frozen=True)
class Download:
    """One file that a scene can use, or that was meant to be one."""

    name: str  # its path from the folder that it was found in, which may lead into a zip
    kind: Kind
    triangles: int = 0
    seconds: float = 0  # of its longest clip, or of a song
    reason: str = ""  # why it is refused


def short_name(model: str) -> str:
    """Name an actor or a project after its model's file, or after the zip that holds that."""
    holder, _, _ = re.split(r"(\.zip/|$)", model, maxsplit=1, flags=re.IGNORECASE)
    name = PurePosixPath(holder).name.partition(".")[0]
    return re.sub(r"[^\w\- ]+", "_", name)[:_LONGEST_NAME].strip() or "model"


def numbered_names(name: str) -> Iterator[str]:
    """Yield a name, and then the same with 2, 3 and so on."""
    yield name
    yield from (f"{name} {number}" for number in count(2))


def readable_members(path: Path) -> list[str]:
    """List the models and the motions in a zip."""
    suffixes = (*readable_suffixes(), *MOTION_SUFFIXES)
    names = (member.name for member in Archive(read_bytes(path)).members)
    return [name for name in names if name.lower().endswith(suffixes)]


def identify(folder: Path, name: str, cache: Cache, version: object) -> list[Download]:
    """Find what one file is. A zip may be several things, and a texture or a readme is none."""
    return cache(_identify)(folder, name, version)


def _identify(folder: Path, name: str, version: object) -> list[Download]:
    suffix = Path(name).suffix.lower()
    if suffix in _COMPANION_SUFFIXES:
        return []
    if suffix != ".zip":
        return [_identify_file(folder, name)]
    try:
        members = readable_members(folder / name)
    except RigError as error:
        return [Download(name, "refused", reason=str(error))]
    inner_names = [f"{name}/{member}" for member in members]
    return [_identify_file(folder, each) for each in inner_names or [name]]


def _identify_file(folder: Path, name: str) -> Download:
    path = folder / name
    suffix = path.suffix.lower()
    try:
        if suffix == ".aff":
            read_chart(path)
            return Download(name, "chart")
        if suffix in _SONG_SUFFIXES:
            return Download(name, "song", seconds=audio_length(path))
        if suffix == ".vmd" and _is_camera(path):
            return Download(name, "camera")
        return _describe_model(name, read_model(path))
    except RigError as error:
        return Download(name, "refused", reason=str(error).removeprefix(f"{path}: "))


def _is_camera(path: Path) -> bool:
    try:
        read_camera(path)
    except RigError:
        return False
    return True


def _describe_model(name: str, model: Model) -> Download:
    seconds = max((model.clips[index].duration for index in model.keyed_clips), default=0)
    if model.mesh:
        return Download(name, "model", triangles=len(model.mesh.faces), seconds=seconds)
    return Download(name, "motion" if model.moves_body else "face", seconds=seconds)
