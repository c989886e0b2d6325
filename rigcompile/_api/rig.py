"""Loading a model to see what is in it."""

from os import PathLike
from pathlib import Path

import numpy as np

from rigcompile._formats.table import read_model
from rigcompile._humanoid.bounce import find_beat, measure_bounce
from rigcompile._reports import ClipFacts, JointFacts, MeshFacts, ModelFacts, TempoFacts
from rigcompile._rig.clip import Clip
from rigcompile._rig.model import Model
from rigcompile._rig.skeleton import Skeleton


class Rig:
    """A loaded model, as `load` returns it. `build` and `bake` take one in place of a path."""

    __module__ = "rigcompile"

    def __init__(self, path: Path, model: Model) -> None:
        self._path = path
        self._model = model

    def __repr__(self) -> str:
        model = self._model
        return f"<Rig {model.name}: {len(model.skeleton)} nodes, {len(model.clips)} clips>"

    @property
    def clip_names(self) -> list[str]:
        """The clips' names, in the file's order. A clip without a name has an empty one."""
        return [clip.name for clip in self._model.clips]

    @property
    def joint_names(self) -> list[str]:
        """Every node's name, in the file's order."""
        return list(self._model.skeleton.names)

    def describe(self, *, tempo: bool = False) -> ModelFacts:
        """List what is in the model: what `rigcompile inspect --json` prints.

        Args:
            tempo: Also find each clip's own tempo and first beat, from the bounce of its hips.
        """
        model = self._model
        mesh = model.mesh
        return ModelFacts(
            file=model.name,
            vertices=len(mesh.vertices) if mesh else 0,
            triangles=len(mesh.faces) if mesh else 0,
            lines=len(mesh.lines) if mesh else 0,
            clips=[_describe_clip(model, clip, tempo) for clip in model.clips],
            meshes=_describe_meshes(model),
            joints=_describe_joints(model.skeleton),
            morphs=list(dict.fromkeys(model.morph_names)),
            expressions=list(model.expressions),
            warnings=list(model.warnings),
        )


def _describe_clip(model: Model, clip: Clip, with_tempo: bool) -> ClipFacts:
    facts = ClipFacts(name=clip.name, start=clip.start, duration=clip.duration)
    if with_tempo:
        beat = find_beat(measure_bounce(model, clip))
        facts["tempo"] = TempoFacts(
            bpm=round(beat.bpm, 3) if beat else None,
            first_beat=round(beat.first_beat, 4) if beat else None,
            sure=bool(beat and beat.sure),
        )
    return facts


def _describe_meshes(model: Model) -> list[MeshFacts]:
    if not model.mesh:
        return []
    parts = model.mesh.parts
    triangle_counts = np.bincount(model.mesh.face_parts, minlength=len(parts)).tolist()
    by_node: dict[tuple[int, str], MeshFacts] = {}
    for part, triangles in zip(parts, triangle_counts, strict=True):
        node = model.skeleton.names[part.node]
        empty = MeshFacts(name=part.mesh_name, node=node, triangles=0, materials=[])
        facts = by_node.setdefault((part.node, part.mesh_name), empty)
        facts["triangles"] += triangles
        if part.material.name not in ("", *facts["materials"]):
            facts["materials"].append(part.material.name)
    return list(by_node.values())


def _describe_joints(skeleton: Skeleton) -> list[JointFacts]:
    return [
        JointFacts(
            name=name,
            parent=int(skeleton.parents[joint]),
            in_skin=bool(skeleton.in_skin[joint]),
            position=skeleton.rest_world[joint, :3, 3].tolist(),
        )
        for joint, name in enumerate(skeleton.names)
    ]


def load(path: str | PathLike[str], *, allow_outside: bool = False) -> Rig:
    """Read a model. `allow_outside` lets it refer to files outside its own folder."""
    return Rig(Path(path), read_model(Path(path), allow_outside))
