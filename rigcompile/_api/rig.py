"""Loading a model to see what is in it."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from rigcompile._formats.table import read_model
from rigcompile._rig.model import Model


class Rig:
    """A loaded model, as `load` returns it. `build` and `bake` take one in place of a path."""

    __module__ = "rigcompile"

    def __init__(self, path: Path, model: Model) -> None:
        self._path, self._model = path, model

    def __repr__(self) -> str:
        return f"<Rig {self._model.name}: {len(self._model.skeleton)} nodes, {len(self._model.clips)} clips>"

    @property
    def clip_names(self) -> list[str]:
        """In the file's order. A clip without a name has an empty one."""
        return [clip.name for clip in self._model.clips]

    @property
    def joint_names(self) -> list[str]:
        """Every node's name, in the file's order."""
        return list(self._model.skeleton.names)

    def describe(self) -> dict[str, Any]:
        """What `rigcompile inspect --json` prints."""
        model, skeleton, mesh = self._model, self._model.skeleton, self._model.mesh
        meshes: dict[int, dict[str, Any]] = {}
        if mesh:
            triangles = np.bincount(mesh.face_parts, minlength=len(mesh.parts)).tolist()
            for part, count in zip(mesh.parts, triangles, strict=True):
                entry = {"name": part.mesh_name, "node": skeleton.names[part.node], "triangles": 0}
                meshes.setdefault(part.node, entry)["triangles"] += count
        columns = (
            skeleton.parents.tolist(),
            skeleton.in_skin.tolist(),
            skeleton.rest_world[:, :3, 3].tolist(),
        )
        joints = zip(skeleton.names, *columns, strict=True)
        return {
            "file": model.name,
            "vertices": len(mesh.vertices) if mesh else 0,
            "triangles": len(mesh.faces) if mesh else 0,
            "lines": len(mesh.lines) if mesh else 0,
            "clips": [
                {"name": clip.name, "start": clip.start, "duration": clip.duration}
                for clip in model.clips
            ],
            "meshes": list(meshes.values()),
            "joints": [
                dict(zip(("name", "parent", "in_skin", "position"), joint, strict=True))
                for joint in joints
            ],
            "morphs": list(dict.fromkeys(model.morph_names)),
            "expressions": list(model.expressions),
            "warnings": list(model.warnings),
        }


def load(path: str | PathLike[str], *, allow_outside: bool = False) -> Rig:
    """Read a model. `allow_outside` lets it refer to files outside its own folder."""
    return Rig(Path(path), read_model(Path(path), allow_outside))
