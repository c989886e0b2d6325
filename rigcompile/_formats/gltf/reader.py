"""Reading a glTF file as a model."""

import numpy as np

from rigcompile._errors import RigError
from rigcompile._formats.gltf import schema
from rigcompile._formats.gltf.accessors import AccessorReader
from rigcompile._formats.gltf.animations import AnimationReader
from rigcompile._formats.gltf.container import Container
from rigcompile._formats.gltf.materials import MaterialReader
from rigcompile._formats.gltf.meshes import read_mesh
from rigcompile._formats.gltf.morph_targets import read_morphs
from rigcompile._formats.gltf.nodes import find_visible_nodes, read_skeleton
from rigcompile._formats.gltf.primitives import POINTS
from rigcompile._formats.gltf.vrm import apply_vrm
from rigcompile._formats.gltf.vrm_materials import add_material_binds
from rigcompile._formats.gltf.vrm_rules import add_gaze, add_node_constraints
from rigcompile._formats.gltf.vrm_springs import add_springs
from rigcompile._formats.input_file import InputFile
from rigcompile._humanoid.orientation import orient_character
from rigcompile._rig.model import Model


def read_gltf(file: InputFile) -> Model:
    """Read a .gltf, .glb, .vrm or .vrma file."""
    container = Container(file)
    container.record_linked_images()
    document = container.document
    accessors = AccessorReader(container)

    morphs = read_morphs(document)
    skeleton = read_skeleton(document, morphs)
    visible_nodes = find_visible_nodes(document, skeleton)
    materials = MaterialReader(accessors)
    mesh = read_mesh(accessors, materials, visible_nodes, morphs)

    warnings = []
    if _has_points(document):
        if mesh is None:
            raise RigError(
                "it holds only bare points, which have no edges to draw. "
                "Use a model with faces or lines."
            )
        warnings.append(f"{file.name}: its bare points are left out, as they have no edges.")
    if len(skeleton) == 0:
        raise RigError(
            "it has no nodes, so there is nothing in it. "
            "Export it again with the character selected."
        )

    model = Model(
        name=file.name,
        skeleton=skeleton,
        mesh=mesh,
        clips=AnimationReader(accessors, morphs, file.name).read_clips(),
        morph_names=tuple(morphs.names),
        morph_nodes=tuple(morphs.nodes),
        facing=_exporter_facing(document),
        warnings=tuple(warnings),
        gltf_path=file.path.absolute(),
    )
    model = orient_character(model)
    model = add_springs(model, document.extensions)
    model = add_node_constraints(model, document)
    model = add_gaze(model, document.extensions)
    model = apply_vrm(model, document, morphs)
    return add_material_binds(model, document, materials)


def _has_points(document: schema.Document) -> bool:
    return any(
        primitive.mode == POINTS for mesh in document.meshes for primitive in mesh.primitives
    )


def _exporter_facing(document: schema.Document) -> float:
    """Find the angle about y, in radians, that makes this exporter's models face +z."""
    generator = str(document.asset.get("generator"))
    # glTF models face +z, but Blockbench keeps Minecraft's "north", which is -z.
    return np.pi if "Blockbench" in generator else 0.0
