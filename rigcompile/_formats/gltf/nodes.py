"""Reading the node tree: its hierarchy, its stored pose, and which nodes are visible."""

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Bools, Ints
from rigcompile._formats.gltf import schema
from rigcompile._formats.gltf.morph_targets import MorphTable
from rigcompile._formats.gltf.schema import damaged, lookup
from rigcompile._maths import quaternions, transforms
from rigcompile._rig.pose import Pose
from rigcompile._rig.skeleton import Skeleton

_NO_PARENT = -1
_IDENTITY_MATRIX = np.eye(4).ravel().tolist()


def read_skeleton(document: schema.Document, morphs: MorphTable) -> Skeleton:
    """Make a skeleton with one joint for each node, whether or not a skin uses it."""
    nodes = document.nodes
    way_out = "Export the character without its surroundings."
    _limits.check(len(nodes), _limits.NODES, "nodes", way_out)

    names = tuple(node.name for node in nodes)
    parents = _find_parents(nodes)
    in_skin = _find_skin_joints(document)
    rest = _read_rest_pose(nodes, morphs)
    skeleton = Skeleton(names, parents, rest, in_skin)

    roots = skeleton.levels[0]
    unreachable = np.flatnonzero(~skeleton.subtree(roots))
    if len(unreachable):
        raise damaged(f"node {unreachable[0]} is on or below a cycle: a node is its own ancestor")
    return skeleton


def find_visible_nodes(document: schema.Document, skeleton: Skeleton) -> Ints:
    """List the visible nodes of the default scene, or of the whole file if it has no scene."""
    if document.scenes:
        roots = lookup(document.scenes, document.scene or 0, "scene").nodes
        for root in roots:
            lookup(document.nodes, root, "node")
    else:
        roots = skeleton.levels[0].tolist()

    hidden = [index for index, node in enumerate(document.nodes) if _is_hidden(node)]
    visible = skeleton.subtree(roots) & ~skeleton.subtree(hidden)
    return np.flatnonzero(visible)


def _find_parents(nodes: list[schema.GltfNode]) -> Ints:
    parents = np.full(len(nodes), _NO_PARENT)
    for index, node in enumerate(nodes):
        for child in node.children or ():
            lookup(nodes, child, "node")
            if parents[child] not in (_NO_PARENT, index):
                raise damaged(f"node {child} has two parents")
            parents[child] = index
    return parents


def _find_skin_joints(document: schema.Document) -> Bools:
    """Flag the nodes that any skin lists as joints."""
    in_skin = np.zeros(len(document.nodes), bool)
    for skin in document.skins:
        highest_joint = max(skin.joints, default=0)
        lookup(document.nodes, highest_joint, "node")
        in_skin[skin.joints] = True
    return in_skin


def _read_rest_pose(nodes: list[schema.GltfNode], morphs: MorphTable) -> Pose:
    """Gather the nodes' stored transforms and morph weights into a pose of one frame."""
    translation = np.array([node.translation or (0, 0, 0) for node in nodes], float).reshape(-1, 3)
    rotation = np.array([node.rotation or (0, 0, 0, 1) for node in nodes], float).reshape(-1, 4)
    scale = np.array([node.scale or (1, 1, 1) for node in nodes], float).reshape(-1, 3)

    # Some exporters write an identity matrix beside the real translation, rotation and scale.
    with_matrix = [
        index for index, node in enumerate(nodes) if node.matrix not in (None, _IDENTITY_MATRIX)
    ]
    if with_matrix:
        column_major = np.array([nodes[index].matrix for index in with_matrix])
        matrices = column_major.reshape(-1, 4, 4).swapaxes(1, 2)
        decomposed = transforms.decompose(matrices)
        translation[with_matrix], rotation[with_matrix], scale[with_matrix] = decomposed

    return Pose(
        translation=translation[None],
        rotation=quaternions.normalize(rotation)[None],
        scale=scale[None],
        morphs=np.array([morphs.default_weights]),
    )


def _is_hidden(node: schema.GltfNode) -> bool:
    """Tell whether KHR_node_visibility hides a node, and with it all that is below."""
    if node.extensions is None or node.extensions.visibility is None:
        return False
    return not node.extensions.visibility.visible
