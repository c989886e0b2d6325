"""Binding a geometry's vertices to bones, or to its own node."""

from dataclasses import dataclass

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, Ints, offsets
from rigcompile._formats.fbx.document import Document, Element
from rigcompile._formats.fbx.nodes import NodeTree, geometric_matrix
from rigcompile._formats.fbx.records import SIMPLIFY_HINT, damaged
from rigcompile._rig.mesh import MorphDeltas, SkinnedVertices
from rigcompile._rig.weights import normalized

_OWN_NODE = 0  # the binding that a vertex follows if no bone has weight on it


@dataclass(frozen=True, eq=False, kw_only=True)
class _Cluster:
    """One bone's part of a skin: N vertices with their weights, and the matrix to its space."""

    joint: int
    inverse_bind: Floats
    vertices: Ints
    weights: Floats


def bind(
    node: Element, geometry: Element, positions: Floats, *, tree: NodeTree, unit: float
) -> SkinnedVertices:
    """Bind the (V, 3) positions of a geometry on a node. They have no morph offsets yet."""
    own_node = _Cluster(
        joint=tree.joints[node],
        inverse_bind=np.eye(4),
        vertices=np.zeros(0, int),
        weights=np.zeros(0),
    )
    clusters = [own_node]
    influence_count = 0
    for skin in geometry.attached("Deformer", "Skin")[:1]:
        for element in skin.attached("Deformer", "Cluster"):
            bones = element.attached("Model")
            if bones:
                clusters.append(_read_cluster(element, tree.joints[bones[0]], len(positions), unit))
                influence_count += len(clusters[-1].weights)
                check_influences(influence_count)

    bindings, weights = _by_vertex(clusters, len(positions))
    inverse_binds = np.array([cluster.inverse_bind for cluster in clusters])
    return SkinnedVertices(
        positions=positions.astype(np.float32),
        bindings=bindings,
        weights=normalized(weights),
        deltas=MorphDeltas.none(),
        bound_joints=np.array([cluster.joint for cluster in clusters]),
        inverse_binds=inverse_binds @ geometric_matrix(node, unit),
    )


def dual_quaternion_share(document: Document) -> float:
    """Find how much of a file's skins blends dual quaternions, from 0 to 1. The rest is linear."""
    dual = 0.0
    total = 0
    for geometry in document.all("Geometry"):
        for skin in geometry.attached("Deformer", "Skin")[:1]:
            vertex_count = len(geometry.record.child("Vertices").floats(3))
            total += vertex_count
            skinning_type = skin.record.child("SkinningType").text()
            if skinning_type == "DualQuaternion":
                dual += vertex_count
            elif skinning_type == "Blend":
                dual += skin.record.child("BlendWeights").floats().clip(0, 1).sum()
    return float(dual / max(total, 1))


def check_influences(count: int) -> None:
    """Refuse a table of skin weights with too many entries."""
    _limits.check(count, _limits.ACCESSOR_VALUES, "skin weights", SIMPLIFY_HINT)


def _read_cluster(cluster: Element, joint: int, vertex_count: int, unit: float) -> _Cluster:
    vertices = cluster.record.child("Indexes").integers()
    weights = cluster.record.child("Weights").floats()
    if len(vertices) != len(weights):
        raise damaged(f"a bone has {len(weights):,} weights for {len(vertices):,} vertices")

    # Unlike the SDK's matrix of that name, the stored one goes from the mesh to the bone.
    stored = cluster.record.child("Transform").floats(4)
    inverse_bind = np.eye(4)
    if len(stored) == len(inverse_bind):
        inverse_bind[:3] = stored.T[:3]
    elif len(vertices):
        raise damaged("a bone of a skin has no bind matrix")
    inverse_bind[:3, 3] *= unit

    # Exporters leave entries for vertices that were deleted after skinning.
    kept = (vertices >= 0) & (vertices < vertex_count) & (weights > 0)
    return _Cluster(
        joint=joint, inverse_bind=inverse_bind, vertices=vertices[kept], weights=weights[kept]
    )


def _by_vertex(clusters: list[_Cluster], vertex_count: int) -> tuple[Ints, Floats]:
    """Regroup the weights, which are stored bone by bone, into (V, K) bindings and weights."""
    vertices = np.concatenate([cluster.vertices for cluster in clusters])
    entry_weights = np.concatenate([cluster.weights for cluster in clusters])
    entry_bindings = np.repeat(np.arange(len(clusters)), [len(c.vertices) for c in clusters])
    counts = np.bincount(vertices, minlength=vertex_count)
    width = int(counts.max(initial=1))
    check_influences(vertex_count * width)

    order = np.argsort(vertices, kind="stable")
    rows = vertices[order]
    columns = np.arange(len(rows)) - offsets(counts)[rows]
    bindings = np.full((vertex_count, width), _OWN_NODE)
    weights = np.zeros((vertex_count, width))
    bindings[rows, columns] = entry_bindings[order]
    weights[rows, columns] = entry_weights[order]
    return bindings, weights
