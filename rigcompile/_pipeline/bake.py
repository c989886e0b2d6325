"""Baking one actor: its posed vertices and joints as arrays, or its motion as a glTF clip."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, pose_blocks
from rigcompile._bind.actors import BoundActor
from rigcompile._deform.deformer import Deformer
from rigcompile._deform.figure import Figure
from rigcompile._errors import RigError, unknown
from rigcompile._formats.gltf.writer import GlbWriter
from rigcompile._graph.clips import ClipNode
from rigcompile._jit.threads import available_cores
from rigcompile._pipeline.rehearse import read_cast, rehearse
from rigcompile._rig.pose import PoseSource
from rigcompile._scene.scene import Scene
from rigcompile._stage.placement import Placement

_BYTES_A_VERTEX = 12
_BYTES_A_JOINT = 128
_BYTES_A_MORPH = 8
_MAX_CLIP_SECONDS = 2 * _limits.SECONDS  # A scene may lie on both sides of beat 0.
_JUST_BEFORE = 1e-7  # seconds; the very end of a loop is its start again


@dataclass(frozen=True, eq=False, kw_only=True)
class BakePlan:
    """Some instants of one actor, and how to pose it at them."""

    figure: Figure
    seconds: Floats  # (F,)
    pose: PoseSource
    placement: Placement | None  # None bakes in model space
    end: float | None = None  # where the last frame ends, if the instants are a build's frames


def plan_bake(
    scene: Scene, name: str | None, *, at: Floats | None, rest: bool, on_stage: bool
) -> BakePlan:
    """Choose the actor, its instants and its poses. The arguments are those of `bake`."""
    cast = read_cast(scene)
    actor = _choose_actor(scene, cast, name)
    model = actor.figure.model
    base = actor.motion.base

    # The stored pose, and a model's clip on its own time line, need no schedule.
    stored: tuple[Floats, PoseSource] | None = None
    if rest:
        chart_time_zero = np.array([-scene.song.start / 1000])
        stored = chart_time_zero, lambda seconds: model.skeleton.rest.repeated(len(seconds))
    elif at is not None and not scene.origin.is_scene_file and isinstance(base, ClipNode):
        stored = at, partial(model.evaluate, base.clip)
    if stored and not on_stage:
        return BakePlan(
            figure=actor.whole_figure, seconds=stored[0], pose=stored[1], placement=None
        )

    rehearsal = rehearse(scene, cast, [actor.name], on_stage=on_stage)
    placement = rehearsal.placements[actor.name] if on_stage else None
    plan = partial(BakePlan, figure=actor.whole_figure, placement=placement)
    if stored:
        return plan(seconds=stored[0], pose=stored[1])

    pose = rehearsal.stacks[actor.name].pose
    if at is not None:
        seconds = actor.motion.tempo.seconds(at)
        _limits.check(np.abs(seconds).max(), _limits.SECONDS, "seconds", "Give an earlier beat.")
        return plan(seconds=seconds, pose=pose)

    schedule = rehearsal.schedules[actor.name]
    if not schedule.frames:
        raise RigError(
            f"the span of {actor.name} lies outside the song's, so it has no frames. Give --at."
        )
    return plan(seconds=schedule.frames.seconds, pose=pose, end=schedule.window.end)


def _choose_actor(scene: Scene, cast: dict[str, BoundActor], name: str | None) -> BoundActor:
    if name is None:
        if len(cast) > 1:
            raise RigError(
                f"the scene has several actors. Choose one with --actor: {', '.join(cast)}"
            )
        (name,) = cast
    if name not in cast:
        raise RigError(f"--actor: {unknown('actor', name, cast, scene.origin.path.name)}")
    return cast[name]


def bake_arrays(plan: BakePlan, threads: int | None) -> tuple[Floats, Floats]:
    """Pose and skin the figure, to give its (F, J, 4, 4) joints and its (F, V, 3) vertices."""
    skeleton = plan.figure.model.skeleton
    mesh = plan.figure.mesh
    frame_count = len(plan.seconds)
    vertex_count = len(mesh.vertices) if mesh else 0
    _check_size(frame_count * (_BYTES_A_VERTEX * vertex_count + _BYTES_A_JOINT * len(skeleton)))

    joints = np.empty((frame_count, len(skeleton), 4, 4))
    vertices = np.empty((frame_count, vertex_count, 3), np.float32)
    for block in pose_blocks(frame_count, len(skeleton)):
        seconds = plan.seconds[block]
        pose = plan.pose(seconds)
        joints[block] = skeleton.world(pose)
        if plan.placement:
            joints[block] = plan.placement.matrices(seconds)[:, None] @ joints[block]
        if mesh:
            deformer = Deformer.of(mesh.vertices, pose.morphs)
            palette = mesh.vertices.palette(joints[block])
            deformer(palette, pose.morphs, vertices[block], threads or available_cores())
            _limits.check_bounded(vertices[block])
    return joints, vertices


def _check_size(size: int) -> None:
    way_out = "Lower --fps, or bake a part at a time."
    _limits.check(size, _limits.BAKED_BYTES, "bytes of baked frames", way_out)


def bake_glb(plan: BakePlan, scene: Scene) -> bytes:
    """Write the model again, with the plan's instants as the keys of its only clip, from 0."""
    model = plan.figure.model
    if plan.placement:
        raise RigError(
            "a .glb holds the motion in model space. Leave out --space stage, or write an .npz."
        )
    key_times, pose_times = _choose_keys(plan)
    frame_bytes = _BYTES_A_JOINT * len(model.skeleton) + _BYTES_A_MORPH * len(model.morph_names)
    _check_size(len(key_times) * frame_bytes)
    pose = plan.pose(pose_times)
    for channel in pose.channels():
        _limits.check_bounded(channel)
    if not model.gltf_path:
        from rigcompile._formats.gltf.export.exporter import export_glb  # It is slow to import.

        return export_glb(model, plan.figure.mesh, clip_name=scene.name, times=key_times, pose=pose)

    writer = GlbWriter(model.gltf_path, scene.song.allow_outside)
    writer.drop_meshes(_hidden_nodes(plan.figure))
    writer.set_clip(scene.name, model, key_times, pose)
    return writer.to_bytes()


def _choose_keys(plan: BakePlan) -> tuple[Floats, Floats]:
    """Find the (K,) times of a clip's keys, from 0, and the (K,) seconds to pose them at."""
    seconds = np.unique(plan.seconds)
    pose_times = seconds
    if plan.end is not None:
        # One more key, at the end of the last frame, gives the clip its full length.
        seconds = np.union1d(seconds, [plan.end])
        pose_times = np.minimum(seconds, plan.end - _JUST_BEFORE)
    since_first = seconds - seconds[0]
    _limits.check(since_first[-1], _MAX_CLIP_SECONDS, "seconds", "Give instants nearer together.")
    # Key times must rise strictly, even as the float32 that the file holds.
    key_times, kept = np.unique(since_first.astype(np.float32), return_index=True)
    return key_times, pose_times[kept]


def _hidden_nodes(figure: Figure) -> set[int]:
    """Find the nodes of which no part is shown."""
    if not figure.mesh:
        return set()
    parts = figure.mesh.parts
    shown = {parts[part].node for part in np.unique(figure.mesh.vertex_parts)}
    return {part.node for part in parts} - shown
