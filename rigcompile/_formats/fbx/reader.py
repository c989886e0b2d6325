"""Reading an FBX file as a model."""

import numpy as np

from rigcompile._arrays import Bools
from rigcompile._errors import RigError, first_few, printable
from rigcompile._formats.fbx.ascii import parse_ascii
from rigcompile._formats.fbx.binary import MAGIC, parse_binary
from rigcompile._formats.fbx.blend_shapes import BlendShapeTable
from rigcompile._formats.fbx.clips import TakeBaker
from rigcompile._formats.fbx.document import Document, Element
from rigcompile._formats.fbx.layers import Take
from rigcompile._formats.fbx.materials import MaterialLibrary
from rigcompile._formats.fbx.meshes import MeshGatherer
from rigcompile._formats.fbx.nodes import NodeTree, stored_values
from rigcompile._formats.fbx.skins import dual_quaternion_share
from rigcompile._formats.fbx.visibility import blinks, hidden_nodes
from rigcompile._formats.input_file import InputFile
from rigcompile._humanoid.orientation import orient_character
from rigcompile._rig.mesh import Mesh
from rigcompile._rig.model import Model
from rigcompile._rig.pose import Pose
from rigcompile._rig.skeleton import Skeleton

_BONES = ("LimbNode", "Limb", "Root")
_CURVED_GEOMETRY = ("Nurbs", "NurbsSurface", "TrimNurbsSurface", "Patch")
_MOSTLY = 0.5


def read_fbx(file: InputFile) -> Model:
    """Read a binary or ASCII file, in metres and on glTF's axes."""
    root = parse_binary(file.data) if file.data.startswith(MAGIC) else parse_ascii(file.text)
    document = Document(root)
    takes = [Take(stack, document) for stack in document.all("AnimationStack")]
    tree = NodeTree(document, takes)
    if not tree.nodes:
        raise RigError(
            "it has no nodes, so there is nothing in it. "
            "Export it again with the character selected."
        )

    blend_shapes = BlendShapeTable(document)
    materials = MaterialLibrary(file, document)
    gatherer = MeshGatherer(
        tree=tree,
        materials=materials,
        blend_shapes=blend_shapes,
        unit=document.unit,
        hidden=hidden_nodes(tree, takes),
    )
    mesh = gatherer.gather()
    dual_share = dual_quaternion_share(document)
    warnings = [*_deformer_warnings(document, dual_share), *_visibility_warnings(mesh, tree, takes)]

    rest = _rest_pose(tree, blend_shapes)
    baker = TakeBaker(file_name=file.name, document=document, tree=tree, blend_shapes=blend_shapes)
    skeleton = Skeleton(tuple(tree.names), np.array(tree.parents), rest, _bones(document, tree))
    model = Model(
        name=file.name,
        skeleton=skeleton,
        mesh=mesh,
        clips=tuple(baker.clip(take) for take in takes),
        empty_clips=frozenset(index for index, take in enumerate(takes) if take.is_empty),
        morph_names=tuple(blend_shapes.names),
        morph_nodes=tuple(blend_shapes.nodes),
        dual_quaternions=dual_share > _MOSTLY,
        warnings=tuple(f"{file.name}: {warning}" for warning in warnings),
    )
    return orient_character(model)


def _rest_pose(tree: NodeTree, blend_shapes: BlendShapeTable) -> Pose:
    joints = tree.local_transforms(stored_values)
    return Pose(
        translation=np.stack([joint.translation for joint in joints], axis=1),
        rotation=np.stack([joint.rotation for joint in joints], axis=1),
        scale=np.stack([joint.scale for joint in joints], axis=1),
        morphs=np.array(blend_shapes.weights(stored_values)).reshape(1, -1),
    )


def _bones(document: Document, tree: NodeTree) -> Bools:
    """Flag the (J,) joints that are bones by their type, or that a skin uses."""
    bones = [node for node in tree.nodes if node.subtype in _BONES]
    for deformer in document.all("Deformer"):
        if deformer.subtype == "Cluster":
            bones.extend(deformer.attached("Model"))
    flags = np.zeros(len(tree.names), bool)
    flags[[tree.joints[bone] for bone in bones]] = True
    return flags


def _deformer_warnings(document: Document, dual_share: float) -> list[str]:
    """Tell of what the file holds that would make it look otherwise in its own program."""
    deformers = document.all("Deformer")
    warnings = []
    if any(geometry.subtype in _CURVED_GEOMETRY for geometry in document.all("Geometry")):
        warnings.append("its NURBS surfaces are left out. Convert them to polygons.")
    if any(deformer.subtype == "VertexCacheDeformer" for deformer in deformers):
        warnings.append("its vertex cache is not played. Export bones or blend shapes instead.")
    if any(_has_lost_its_bone(deformer) for deformer in deformers):
        warnings.append(
            "some skin weights belong to the scene's root or to a missing bone, and are left out. "
            "Export it again with all its bones."
        )
    if 0 < dual_share < 1:
        warnings.append(
            f"its skin is {dual_share:.0%} dual quaternions and the rest linear, but one method "
            "skins it all: the commoner, unless --skinning chooses."
        )
    return warnings


def _has_lost_its_bone(deformer: Element) -> bool:
    is_loose = deformer.subtype == "Cluster" and not deformer.attached("Model")
    return is_loose and bool(deformer.record.child("Weights").floats().any())


def _visibility_warnings(mesh: Mesh | None, tree: NodeTree, takes: list[Take]) -> list[str]:
    """Name the meshes that are left out, and those whose visibility keys are not played."""
    parts = mesh.parts if mesh else ()
    hidden = sorted({printable(tree.names[part.node]) for part in parts if part.is_optional})
    drawn = {tree.nodes[part.node] for part in parts if not part.is_optional}
    blinking = sorted(printable(node.name) for node in drawn if blinks(node, takes))
    warnings = []
    if hidden:
        warnings.append(
            f"these meshes are marked hidden, so only a scene's `show` draws them: "
            f"{first_few(hidden)}."
        )
    if blinking:
        warnings.append(
            f"keys of visibility are not played, so these are always drawn: {first_few(blinking)}. "
            "Use --hide, or key `show` in a scene."
        )
    return warnings
