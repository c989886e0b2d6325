"""A glTF file to a model."""

from pathlib import Path

import numpy as np

from rigcompile._errors import RigError
from rigcompile._formats.gltf.accessors import Accessors
from rigcompile._formats.gltf.animations import Animations
from rigcompile._formats.gltf.container import Container
from rigcompile._formats.gltf.meshes import read_mesh
from rigcompile._formats.gltf.nodes import drawn_nodes, read_morphs, read_skeleton
from rigcompile._formats.gltf.primitives import POINTS
from rigcompile._formats.gltf.vrm import with_vrm
from rigcompile._humanoid.orientation import orient_character
from rigcompile._rig.model import Model


def read_gltf(path: Path, data: bytes, allow_outside: bool) -> Model:
    container = Container(path, data, allow_outside)
    document, accessors = container.document, Accessors(container)
    morphs = read_morphs(document)
    skeleton = read_skeleton(document, morphs)
    has_points = any(each.mode == POINTS for mesh in document.meshes for each in mesh.primitives)
    mesh = read_mesh(accessors, np.flatnonzero(drawn_nodes(document, skeleton)), morphs)
    if mesh is None and has_points:
        raise RigError(
            "it holds only bare points, which have no edges to draw. Use a model with faces or lines."
        )
    if not len(skeleton):
        raise RigError(
            "it has no nodes, so there is nothing in it. Export it again with the character selected."
        )
    model = Model(
        path.name,
        skeleton,
        mesh,
        Animations(accessors, morphs, path.name).clips(),
        tuple(morphs.names),
        tuple(morphs.nodes),
        gltf_path=path.absolute(),
        # glTF models face +z, but Blockbench keeps Minecraft's "north", which is -z.
        facing=np.pi if "Blockbench" in str(document.asset.get("generator")) else 0.0,
        warnings=(f"{path.name}: its bare points are left out, as they have no edges.",)
        if has_points
        else (),
    )
    return with_vrm(orient_character(model), document, morphs)
