"""Binding an actor's `[[layer]]` tables."""

from collections.abc import Callable

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._bind.clips import REST, ClipFinder
from rigcompile._bind.nodes import NodeBuilder
from rigcompile._bind.scope import Scope
from rigcompile._errors import RigError
from rigcompile._graph.clips import ClipNode
from rigcompile._graph.layers import joint_mask
from rigcompile._maths.curves import Curve
from rigcompile._rig.clip import Clip
from rigcompile._rig.model import Model
from rigcompile._rig.pose import Pose


def check_layer(scope: Scope, index: int) -> None:
    """Find the keys of a layer that contradict each other."""
    table = scope.spec.layer[index]
    with scope.at("layer", index):
        if table.additive and table.space == "model":
            raise RigError('an additive layer is always local. Remove space = "model".')
        if table.reference is not None and not table.additive:
            raise RigError("only an additive layer has a `reference`. Add additive = true.")


def bind_weight(scope: Scope, index: int) -> Curve:
    """Resolve a layer's weight."""
    table = scope.spec.layer[index]
    weight = scope.curve(table.weight, ("layer", index, "weight"))
    with scope.at("layer", index, "weight"):
        if not table.additive and (weight.values.min() < 0 or weight.values.max() > 1):
            raise RigError("must stay from 0 to 1. Only an additive layer can go beyond.")
    return weight


def bind_mask(scope: Scope, index: int) -> Floats:
    """Resolve a layer's mask to (J,) weights."""
    table = scope.spec.layer[index]
    skeleton = scope.model.skeleton
    if table.mask is None:
        return np.ones(len(skeleton))
    subtree_weights = {}
    for joint, weight in table.mask.items():
        with scope.at("layer", index, "mask"):
            subtree_weights[scope.joint(joint)] = weight
    return joint_mask(skeleton, subtree_weights, table.feather)


def bind_reference(scope: Scope, clips: ClipFinder, index: int) -> Callable[[Clip], Pose] | None:
    """Resolve the pose that each clip of an additive layer is a difference from."""
    table = scope.spec.layer[index]
    if not table.additive:
        return None
    named_clip = None
    if table.reference is not None:
        path = ("layer", index, "reference")
        with scope.at(*path):
            node = NodeBuilder(scope, clips).node(table.reference, path)
            if not isinstance(node, ClipNode):
                raise RigError(f'must be a clip or "{REST}", not a blend or a machine.')
            named_clip = node.clip

    def first_frame(clip: Clip) -> Pose:
        clip = named_clip or clip
        return scope.model.evaluate(clip, np.array([clip.start]))

    return first_frame


def morph_mask(model: Model, mask: Floats, clip_nodes: list[ClipNode]) -> Floats:
    """Give (M,) weights: a layer has the morphs that it keys, as far as it has their joints."""
    weights = np.zeros(len(model.morph_names))
    if model.mesh:
        vertices = model.mesh.vertices
        moved_joints = vertices.main_joints[vertices.deltas.vertices]
        np.maximum.at(weights, vertices.deltas.morphs, mask[moved_joints])
    keyed = np.zeros(len(weights), bool)
    for node in clip_nodes:
        for track in node.clip.tracks:
            if track.channel == "morphs":
                keyed[track.targets] = True
    return np.where(keyed, weights, 0.0)
