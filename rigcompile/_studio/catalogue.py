"""The names that an actor's keys may use: its clips, its parts, its joints and its morphs."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

import numpy as np

from rigcompile._bind.clips import table_source
from rigcompile._bind.joints import all_roles
from rigcompile._bind.models import Models
from rigcompile._errors import RigError
from rigcompile._formats.choosing import MOTION_SUFFIXES
from rigcompile._io.files import file_on_disk
from rigcompile._rig.model import Model
from rigcompile._scene.scene import Scene
from rigcompile._scene.schema import ActorSpec
from rigcompile._studio.downloads import readable_members
from rigcompile._studio.page_messages import Catalogue, ClipEntry

_DECIMALS = 4


def catalogue_actors(scene: Scene, models: Models) -> dict[str, Catalogue]:
    """Describe each actor whose model can be read."""
    catalogues = {}
    for actor in scene.actors:
        with suppress(RigError):  # The build says what is wrong.
            model = models.of_actor(actor.name, scene.name)
            parts = _name_parts(model)
            roles = all_roles(model)
            skeleton = model.skeleton
            joints = {skeleton.names[joint]: joint for joint in np.flatnonzero(skeleton.bones)}
            positions = skeleton.rest_world[:, :3, 3].round(_DECIMALS)
            catalogues[actor.name] = Catalogue(
                clips=list(list_clips(actor.spec, model, models)),
                parts=parts,
                hidden_by={glob: _hidden_by(glob, model) for glob in (*parts, *actor.spec.hide)},
                joints={
                    name: positions[joint].tolist()
                    for name, joint in (joints | roles).items()
                    if name
                },
                roles=list(roles),
                morphs=list(dict.fromkeys([*model.expressions, *model.morph_names])),
                size=float(np.ptp(positions, axis=0).max()) or 1.0,
                models=_zip_mates(scene, actor.spec),
            )
    return catalogues


def plain_source(spec: ActorSpec) -> str | None:
    """Name the file whose clips an actor's plain names refer to, or None for its model."""
    return spec.motion[0] if spec.motion else None


def clip_name(model: Model, index: int, file: str) -> str:
    """Name a motion's clip. A lone one is known by its file: it is often "Take 001"."""
    return PurePosixPath(file).stem if len(model.keyed_clips) == 1 else model.clip_labels[index]


def list_clips(spec: ActorSpec, model: Model, models: Models) -> Iterator[ClipEntry]:
    """List the actor's tables, and then the clips of its model and of the scene's motions."""
    plain_file = plain_source(spec)
    sources: dict[str | None, Model] = {} if plain_file else {None: model}
    sources |= {name: each for name, each in models.by_motion_file if isinstance(each, Model)}
    for name in spec.machine:
        yield ClipEntry(name=name, kind="machine", file=None, index=None, seconds=None)
    for name in spec.blend:
        yield ClipEntry(name=name, kind="blend", file=None, index=None, seconds=None)

    tabled = set()
    for name, table in spec.clip.items():
        file = table.file or plain_file
        with suppress(RigError, KeyError):
            source = sources[file]
            clip = source.find_clip(table_source(name, table, source))
            index = source.clips.index(clip)
            tabled.add((file, index))
            yield ClipEntry(name=name, kind="table", file=file, index=index, seconds=clip.duration)

    for file, source in sources.items():
        for index in source.keyed_clips:
            if (file, index) not in tabled:
                is_own = file is None or file == plain_file
                name = source.clip_labels[index] if is_own else clip_name(source, index, file or "")
                yield ClipEntry(
                    name=name,
                    kind="own" if is_own else "motion",
                    file=file,
                    index=index,
                    seconds=source.clips[index].duration,
                )


def _name_parts(model: Model) -> list[str]:
    """List the names that hide a part of a model: its meshes', and then its materials'."""
    parts = model.mesh.parts if model.mesh else ()
    meshes = [model.skeleton.names[part.node] or part.mesh_name for part in parts]
    names = filter(None, dict.fromkeys([*meshes, *(part.material.name for part in parts)]))
    return [name for name in names if not model.find_parts(name).all()]


def _hidden_by(glob: str, model: Model) -> list[int]:
    try:
        return np.flatnonzero(model.find_parts(glob)).tolist()
    except RigError:
        return []


def _zip_mates(scene: Scene, spec: ActorSpec) -> list[str]:
    """List the models in the zip that an actor's is in, as the scene would spell them."""
    if not isinstance(spec.model, str):
        return []
    path = scene.path_of(spec.model)
    holder = file_on_disk(path)
    if holder == path:
        return []
    prefix = spec.model.removesuffix(path.relative_to(holder).as_posix())
    members = readable_members(holder)
    return [prefix + name for name in members if not name.lower().endswith(MOTION_SUFFIXES)]
