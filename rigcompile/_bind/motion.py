"""Assembling an actor's animation graph from its tables."""

from dataclasses import dataclass, replace

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._bind import layers
from rigcompile._bind.clips import ClipFinder
from rigcompile._bind.morphs import bind_morph_overrides
from rigcompile._bind.nodes import NodeBuilder
from rigcompile._bind.scope import Scope
from rigcompile._graph.clips import ClipNode
from rigcompile._graph.layers import Layer
from rigcompile._graph.motion import Motion, MotionTrack
from rigcompile._graph.nodes import Node
from rigcompile._graph.root_motion import RootMotion, RootPath, find_root_joint
from rigcompile._humanoid.hips import hips_and_body
from rigcompile._maths.curves import Curve
from rigcompile._rig.pose import Pose, PoseSource

_SAMPLES_A_CLIP = 48


@dataclass(frozen=True, eq=False)
class _BoundLayer:
    """A layer whose names are resolved, before it is put on top of anything."""

    node: Node
    weight: Curve
    mask: Floats
    morph_mask: Floats


def bind_motion(scope: Scope, clips: ClipFinder) -> Motion | None:
    """Build the actor's graph, or give None if the actor has mistakes."""
    spec = scope.spec
    hips, body = hips_and_body(scope.model)
    root_motion = _bind_root_motion(scope, clips, hips, body)
    builder = NodeBuilder(scope, clips, root_motion=root_motion)
    base = builder.play(spec.play, ("play",), spec)
    bound_layers = [_bind_layer(scope, clips, root_motion, i) for i in range(len(spec.layer))]
    morph_overrides = bind_morph_overrides(scope)
    _check_unplayed_tables(scope)
    if scope.diagnostics.messages:
        return None

    tracks = [_enter("base", base)]
    layered: PoseSource = tracks[0].playing.pose
    for index, (table, layer) in enumerate(zip(spec.layer, bound_layers, strict=True)):
        tracks.append(_enter(f"layer {index}", layer.node, layer.weight))
        layered = Layer(
            beneath=layered,
            playing=tracks[-1].playing,
            weight=layer.weight,
            mask=layer.mask,
            morph_mask=layer.morph_mask,
            additive=table.additive,
            in_model_space=table.space == "model",
            skeleton=scope.model.skeleton,
            tempo=scope.tempo,
        ).pose
    return Motion(
        tracks=tuple(tracks),
        layered=layered,
        morph_overrides=morph_overrides,
        root_motion=root_motion,
        root_path=RootPath(tracks[0].playing),
        accumulates=spec.root_motion == "accumulate",
        body=body,
        samples=_sample_clips(builder.clip_nodes),
        tempo=scope.tempo,
    )


def _bind_root_motion(scope: Scope, clips: ClipFinder, hips: int, body: int) -> RootMotion | None:
    """Decide how travel is taken out of the clips, or give None to play it as stored."""
    spec = scope.spec
    if spec.root_motion == "keep":
        return None
    # The joint that travels depends on every clip that is played, so those are found first.
    survey = NodeBuilder(scope, clips)
    survey.play(spec.play, ("play",), spec)
    for index, table in enumerate(spec.layer):
        survey.play(table.play, ("layer", index, "play"), table, spec)
    played = [node.clip for node in survey.clip_nodes]
    return RootMotion(
        model=scope.model,
        hips=hips,
        root_joint=find_root_joint(scope.model.skeleton, body, played),
        extracts_yaw=spec.root_motion == "accumulate",
        extracts_roaming=spec.root_motion == "stay",
    )


def _bind_layer(
    scope: Scope, clips: ClipFinder, root_motion: RootMotion | None, index: int
) -> _BoundLayer:
    table = scope.spec.layer[index]
    reference_of = layers.bind_reference(scope, clips, index)
    builder = NodeBuilder(scope, clips, root_motion=root_motion, reference_of=reference_of)
    node = builder.play(table.play, ("layer", index, "play"), table, scope.spec)
    weight = layers.bind_weight(scope, index)
    layers.check_layer(scope, index)
    mask = layers.bind_mask(scope, index)
    return _BoundLayer(node, weight, mask, layers.morph_mask(scope.model, mask, builder.clip_nodes))


def _check_unplayed_tables(scope: Scope) -> None:
    # In a scope of their own, their keys do not lengthen the scene.
    aside = replace(scope, key_beats=[])
    NodeBuilder(aside, ClipFinder(aside)).check_all_tables()


def _enter(name: str, node: Node, weight: Curve | None = None) -> MotionTrack:
    return MotionTrack(name, node, node.play(0, node.phase_from(0)), weight)


def _sample_clips(nodes: list[ClipNode]) -> Pose:
    phases = np.linspace(0, 1, _SAMPLES_A_CLIP)
    by_clip = [node.sample(phases).channels() for node in nodes]
    by_channel = zip(*by_clip, strict=True)
    return Pose(*map(np.concatenate, by_channel))
