"""The node tree, its stored pose and its morph targets."""

from dataclasses import dataclass

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Bools
from rigcompile._formats.gltf import schema
from rigcompile._formats.gltf.schema import damaged, item
from rigcompile._maths import quaternions, transforms
from rigcompile._rig.pose import Pose
from rigcompile._rig.skeleton import Skeleton


@dataclass(frozen=True)
class Morphs:
    """Every node's morph targets, numbered through the whole model."""

    of_node: dict[int, range]
    names: list[str]
    nodes: list[int]
    defaults: list[float]


def read_morphs(document: schema.Document) -> Morphs:
    morphs = Morphs({}, [], [], [])
    for index, node in enumerate(document.nodes):
        if node.mesh is None:
            continue
        mesh = item(document.meshes, node.mesh, "mesh")
        count = max((len(primitive.targets or ()) for primitive in mesh.primitives), default=0)
        _limits.check(
            len(morphs.names) + count, _limits.MORPH_TARGETS, "morph targets", "Remove some."
        )
        names, weights = _target_names(mesh), node.weights or mesh.weights or []
        morphs.of_node[index] = range(len(morphs.names), len(morphs.names) + count)
        morphs.names.extend(str(names[i]) if i < len(names) else str(i) for i in range(count))
        morphs.nodes.extend([index] * count)
        morphs.defaults.extend(weights[i] if i < len(weights) else 0.0 for i in range(count))
    return morphs


def _target_names(mesh: schema.Mesh) -> list[object]:
    """Names are no part of glTF, but exporters agree on `targetNames` in the extras."""
    for extras in (mesh.extras, *(primitive.extras for primitive in mesh.primitives)):
        if isinstance(extras, dict) and isinstance(names := extras.get("targetNames"), list):
            return names
    return []


def read_skeleton(document: schema.Document, morphs: Morphs) -> Skeleton:
    nodes = document.nodes
    _limits.check(
        len(nodes), _limits.NODES, "nodes", "Export the character without its surroundings."
    )
    parents = np.full(len(nodes), -1)
    for index, node in enumerate(nodes):
        for child in node.children or ():
            item(nodes, child, "node")
            if parents[child] not in (-1, index):
                raise damaged(f"node {child} has two parents")
            parents[child] = index
    in_skin = np.zeros(len(nodes), bool)
    for skin in document.skins:
        item(nodes, max(skin.joints, default=0), "node")
        in_skin[skin.joints] = True

    translation = np.array([node.translation or (0, 0, 0) for node in nodes], float).reshape(-1, 3)
    rotation = np.array([node.rotation or (0, 0, 0, 1) for node in nodes], float).reshape(-1, 4)
    scale = np.array([node.scale or (1, 1, 1) for node in nodes], float).reshape(-1, 3)
    # Some exporters write an identity matrix beside the real translation, rotation and scale.
    identity = np.eye(4).ravel().tolist()
    if given := [index for index, node in enumerate(nodes) if node.matrix not in (None, identity)]:
        matrices = (
            np.array([nodes[index].matrix for index in given]).reshape(-1, 4, 4).swapaxes(1, 2)
        )
        translation[given], rotation[given], scale[given] = transforms.decompose(matrices)
    rest = Pose(
        translation[None],
        quaternions.normalize(rotation)[None],
        scale[None],
        np.array([morphs.defaults]),
    )

    skeleton = Skeleton(tuple(node.name for node in nodes), parents, rest, in_skin)
    if len(stray := np.flatnonzero(~skeleton.subtree(skeleton.levels[0]))):
        raise damaged(f"node {stray[0]} is on or below a cycle: a node is its own ancestor")
    return skeleton


def drawn_nodes(document: schema.Document, skeleton: Skeleton) -> Bools:
    """The visible nodes of the default scene, or of the whole file if it has no scene."""
    roots = skeleton.levels[0].tolist()
    if document.scenes:
        roots = item(document.scenes, document.scene or 0, "scene").nodes
        for root in roots:
            item(document.nodes, root, "node")
    hidden = [
        index
        for index, node in enumerate(document.nodes)
        if node.extensions and node.extensions.visibility and not node.extensions.visibility.visible
    ]
    return skeleton.subtree(roots) & ~skeleton.subtree(hidden)
