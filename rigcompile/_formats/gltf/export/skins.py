"""Writing a model's bindings as one glTF skin."""

import numpy as np
import pygltflib

from rigcompile import _limits
from rigcompile._arrays import Floats, Ints, distinct_rows
from rigcompile._formats.gltf.export.builder import GlbBuilder, append
from rigcompile._rig.mesh import SkinnedVertices
from rigcompile._rig.skeleton import Skeleton

INFLUENCES_A_SET = 4  # in one pair of JOINTS_n and WEIGHTS_n


def add_skin(builder: GlbBuilder, skeleton: Skeleton, vertices: SkinnedVertices | None) -> None:
    """Add the skin. Its first joints are the bindings of `vertices`, in their order.

    The skeleton's other bones follow, so that an editor puts them into the same armature.
    """
    bound_joints = vertices.bound_joints if vertices else np.zeros(0, int)
    bound_matrices = vertices.inverse_binds if vertices else np.zeros((0, 4, 4))
    unbound_joints = np.setdiff1d(np.flatnonzero(skeleton.in_skin), bound_joints)
    # A bone that is scaled to nothing has no true inverse.
    unbound_matrices = np.linalg.pinv(skeleton.rest_world[unbound_joints])
    joints = _distinct_nodes(builder, [*bound_joints.tolist(), *unbound_joints.tolist()])
    if not joints:
        return
    _limits.check(len(joints), _limits.NODES, "joints in a skin", "Write an .npz.")

    matrices = np.concatenate([bound_matrices, unbound_matrices])
    matrices[:, 3] = (0, 0, 0, 1)  # glTF wants it exact.
    column_major = matrices.swapaxes(1, 2).reshape(-1, 16)
    skin = pygltflib.Skin(joints=joints, inverseBindMatrices=builder.add_accessor(column_major))
    builder.gltf.skins.append(skin)


def _distinct_nodes(builder: GlbBuilder, joints: list[int]) -> list[int]:
    """Replace each repeat of a joint, which a skin may list only once, by a new child of it."""
    nodes = builder.gltf.nodes
    seen = set()
    distinct = []
    for joint in joints:
        if joint in seen:
            child = append(nodes, pygltflib.Node())
            nodes[joint].children.append(child)
            distinct.append(child)
        else:
            seen.add(joint)
            distinct.append(joint)
    return distinct


def merge_bindings(vertices: SkinnedVertices) -> tuple[Ints, Ints]:
    """Find the D bindings that differ: (D,) the first of each, and (B,) each binding's number."""
    matrices = vertices.inverse_binds.reshape(-1, 16)
    # Adding zero turns -0.0, whose bytes differ, into 0.0.
    return distinct_rows(np.column_stack([vertices.bound_joints, matrices + 0.0]))


def tidy_influences(bindings: Ints, weights: Floats) -> tuple[Ints, Floats]:
    """Put (V, K) influences as glTF wants them, in whole sets of four.

    No vertex names a binding twice, the heaviest comes first, and an unused slot names binding 0.
    """
    weights = weights.astype(float)
    for slot in range(1, weights.shape[1]):
        first_slots = (bindings == bindings[:, slot, None]).argmax(axis=1)
        repeats = np.flatnonzero(first_slots < slot)
        weights[repeats, first_slots[repeats]] += weights[repeats, slot]
        weights[repeats, slot] = 0

    used_slots = np.count_nonzero(weights, axis=1).max()
    order = np.argsort(-weights, axis=1, kind="stable")[:, :used_slots]
    padding = ((0, 0), (0, -used_slots % INFLUENCES_A_SET))
    weights = np.pad(np.take_along_axis(weights, order, axis=1), padding)
    bindings = np.pad(np.take_along_axis(bindings, order, axis=1), padding)
    bindings[weights == 0] = 0
    return bindings, weights / weights.sum(axis=1, keepdims=True)
