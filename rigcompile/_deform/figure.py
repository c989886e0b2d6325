"""A model as one actor shows it: without its hidden parts, and with its way of skinning."""

from dataclasses import dataclass, field, replace

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._deform.deformer import skin_one_pose
from rigcompile._rig.mesh import Mesh
from rigcompile._rig.model import Model


@dataclass(frozen=True, kw_only=True)
class Figure:
    """What is placed and drawn. Equal choices on one model make equal figures, for caches."""

    model: Model
    hidden: tuple[bool, ...]  # by part: whether it is never shown
    dual_quaternions: bool
    mesh: Mesh | None = field(compare=False)  # the other parts; None if the model has no mesh
    rest_vertices: Floats = field(compare=False)  # (V, 3) in model space; without a mesh, joints

    @property
    def has_faces(self) -> bool:
        """Whether it has a surface, and not only lines or a skeleton."""
        return self.mesh is not None and len(self.mesh.faces) > 0


def make_figure(model: Model, hidden: tuple[bool, ...], *, dual_quaternions: bool) -> Figure:
    """Leave the hidden parts out of a model, and skin the others in the rest pose."""
    skeleton = model.skeleton
    if model.mesh:
        mesh = model.mesh.only(~np.array(hidden))
        mesh = replace(mesh, vertices=replace(mesh.vertices, dual_quaternions=dual_quaternions))
        rest_vertices = skin_one_pose(mesh.vertices, skeleton.rest_world, skeleton.rest.morphs)
    else:
        mesh = None
        rest_vertices = skeleton.rest_world[skeleton.figure_joints, :3, 3]
    return Figure(
        model=model,
        hidden=hidden,
        dual_quaternions=dual_quaternions,
        mesh=mesh,
        rest_vertices=rest_vertices,
    )
