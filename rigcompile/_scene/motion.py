"""Assembling an actor's whole animation graph: the base, its layers, root motion and the face."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._errors import RigError, unknown
from rigcompile._graph.clips import ClipNode
from rigcompile._graph.expressions import MorphOverrides
from rigcompile._graph.layers import Layer, joint_mask
from rigcompile._graph.nodes import Node, Playing
from rigcompile._graph.root_motion import RootMotion, RootPath, displaced, find_mover
from rigcompile._humanoid.hips import hips_and_body
from rigcompile._rig.clip import Clip
from rigcompile._rig.pose import Pose
from rigcompile._scene import schema_graph
from rigcompile._scene.borrowing import borrow
from rigcompile._scene.context import Context
from rigcompile._scene.library import REST, Library

PoseSource = Callable[[Floats], Pose]  # (F,) seconds from beat 0 -> poses

_SAMPLES = 48


@dataclass(frozen=True)
class Motion:
    pose: PoseSource
    base: Node
    tracks: dict[str, tuple[Node, Playing]]  # "base", then "layer 0" and so on
    pinned: Callable[
        [Floats], Floats
    ]  # (F,) seconds -> (F, 2) x and z of travel that is left out of the poses
    body: int  # the joint that carries the whole figure
    samples: Pose  # a few poses of every clip that is played, whatever the span


def assemble(context: Context) -> Motion | None:
    """None if the scene has mistakes, which are noted in the context."""
    spec, skeleton, tempo = context.spec, context.model.skeleton, context.tempo
    hips, body = hips_and_body(context.model)
    as_stored = (
        spec.root_motion == "keep" or context.model.z_up
    )  # Travel is measured in the x-z plane.
    travels, stays = spec.root_motion == "accumulate", spec.root_motion == "stay"
    if spec.motion:
        with context.at("motion"):
            context.repertoire = borrow(context, spec.motion, spec)
    root = None
    if not as_stored:
        survey = Library(context, None)
        survey.program(spec.play, [spec], "play")
        for index, table in enumerate(spec.layer):
            survey.program(table.play, [table, spec], "layer", index, "play")
        mover = find_mover(skeleton, body, [node.clip for node in survey.clips])
        root = RootMotion(context.model, hips, mover, travels, stays)
    library = Library(context, root)
    base = library.program(spec.play, [spec], "play")
    layers = [_plan_layer(context, index, root) for index in range(len(spec.layer))]
    face = _face(context)
    Library(context.aside(), None).check_all()
    if context.source.problems:
        return None

    tracks = {"base": (base, base.play(0, base.phase_from(0)))}
    pose: PoseSource = tracks["base"][1].pose
    for index, (node, finish) in enumerate(layers):
        tracks[f"layer {index}"] = (node, playing := node.play(0, node.phase_from(0)))
        pose = finish(pose, playing).pose
    path = RootPath(tracks["base"][1])

    def final(seconds: Floats) -> Pose:
        posed = face.apply(pose(seconds), tempo.beats(seconds))
        return displaced(skeleton, posed, root.mover, path(seconds)) if root and travels else posed

    def pinned(seconds: Floats) -> Floats:
        return path(seconds)[:, :2] if root and not travels else np.zeros((len(seconds), 2))

    samples = [node.sample(np.linspace(0, 1, _SAMPLES)).channels() for node in library.clips]
    return Motion(
        final, base, tracks, pinned, body, Pose(*map(np.concatenate, zip(*samples, strict=True)))
    )


def _plan_layer(
    context: Context, index: int, root: RootMotion | None
) -> tuple[Node, Callable[[PoseSource, Playing], Layer]]:
    table, skeleton, keys = context.spec.layer[index], context.model.skeleton, ("layer", index)
    library = Library(context, root, _reference(context, table, index) if table.additive else None)
    node = library.program(table.play, [table, context.spec], *keys, "play")
    weight = context.curve(table.weight, (*keys, "weight"))
    with context.at(*keys, "weight"):
        if not table.additive and not 0 <= weight.values.min() <= weight.values.max() <= 1:
            raise RigError("must stay from 0 to 1. Only an additive layer can go beyond.")
    with context.at(*keys):
        if table.additive and table.space == "model":
            raise RigError('an additive layer is always local. Remove space = "model".')
        if table.reference is not None and not table.additive:
            raise RigError("only an additive layer has a `reference`. Add additive = true.")

    tops: dict[int, float] = {}
    for joint, amount in (table.mask or {}).items():
        with context.at(*keys, "mask"):
            tops[context.joint(joint)] = amount
    mask = (
        np.ones(len(skeleton)) if table.mask is None else joint_mask(skeleton, tops, table.feather)
    )
    morph_mask = _morph_mask(context, mask, library.clips)
    in_model_space = table.space == "model"
    return node, lambda beneath, playing: Layer(
        beneath,
        playing,
        weight,
        mask,
        morph_mask,
        table.additive,
        in_model_space,
        skeleton,
        context.tempo,
    )


def _reference(context: Context, table: schema_graph.Layer, index: int) -> Callable[[Clip], Pose]:
    chosen = None
    if table.reference is not None:
        with context.at("layer", index, "reference"):
            node = Library(context, None).node(table.reference, ("layer", index, "reference"))
            if not isinstance(node, ClipNode):
                raise RigError(f'must be a clip or "{REST}", not a blend or a machine.')
            chosen = node.clip
    return lambda clip: context.model.evaluate(chosen or clip, np.array([(chosen or clip).start]))


def _morph_mask(context: Context, mask: Floats, clips: list[ClipNode]) -> Floats:
    """A layer has the morphs that its clips key, as far as it has the joints that those morphs sit on."""
    model = context.model
    weights = np.zeros(len(model.morph_names))
    if model.mesh:
        deltas = model.mesh.vertices.deltas
        np.maximum.at(
            weights, deltas.morphs, mask[model.mesh.vertices.main_joints[deltas.vertices]]
        )
    keyed = [
        track.targets for node in clips for track in node.clip.tracks if track.channel == "morphs"
    ]
    return np.asarray(weights * np.isin(np.arange(len(weights)), np.concatenate([[], *keyed])))


def _face(context: Context) -> MorphOverrides:
    spec, model = context.spec, context.model
    names = np.array(model.morph_names, str)

    def morphs(name: str, choices: list[str]) -> Ints:
        if name not in names:
            raise unknown(
                "morph target" + " or expression" * bool(choices),
                name,
                [*names.tolist(), *choices],
                model.name,
            )
        return np.flatnonzero(names == name)

    recipes = {name: np.zeros(len(names)) for name in (*model.expressions, *spec.expression)}
    for name, members in model.expressions.items():
        if name not in spec.expression:
            recipes[name][list(members)] = list(members.values())
    for name, weights in spec.expression.items():
        for morph, weight in weights.items():
            with context.at("expression", name, morph):
                recipes[name][morphs(morph, [])] = weight

    face = MorphOverrides([], [])
    for name, value in spec.morph.items():
        curve = context.curve(value, ("morph", name))
        with context.at("morph", name):
            if name in spec.expression or (name in recipes and name not in names):
                face.expressions.append((recipes[name], curve))
            else:
                face.morphs.append((morphs(name, list(recipes)), curve))
    return face
