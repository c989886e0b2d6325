"""An actor's skeleton, IK targets and mesh at one instant, in stage space."""

import numpy as np

from rigcompile._arrays import Bools, Floats
from rigcompile._deform.deformer import skin_one_pose
from rigcompile._ik.modifiers import Marker
from rigcompile._maths import transforms
from rigcompile._maths.vectors import dot, length, unit
from rigcompile._pipeline.compile import Drawn
from rigcompile._pipeline.frames import frame_at
from rigcompile._rig.mesh import Mesh
from rigcompile._rig.skeleton import Skeleton
from rigcompile._stage.camera import PHONE
from rigcompile._studio.messages import ActorOverlay, GoalOverlay, MeshOverlay

_LIGHT = np.array([0.3, 0.55, 0.78])
_DARKEST = 66  # per cent lightness
_LIGHT_GAIN = 28
_DECIMALS = 3


def overlay(
    drawn: Drawn, name: str, time: float, *, with_mesh: bool, with_idle_goals: bool = False
) -> ActorOverlay:
    """Show an actor at a chart millisecond that has a frame. A mesh is large, so it is optional."""
    actor = drawn.actors[name]
    sampled = drawn.drawings[name].sampled
    frame = np.searchsorted(sampled.edges[1:-1], time, side="right")
    pose = sampled.poses.take(sampled.sequence[[frame]])
    positions = pose.joints[0, :, :, 3].round(_DECIMALS)

    shaded = MeshOverlay(vertices=[], faces=[], shades=[])
    mesh = actor.figure.mesh
    if with_mesh and mesh:
        joints_stage = transforms.affine(pose.joints[0, :, :, :3], pose.joints[0, :, :, 3])
        vertices = skin_one_pose(mesh.vertices, joints_stage, pose.morphs)
        shaded = _shade(mesh, vertices, pose.shown[0])

    shown = frame_at(drawn.frames[name], time)
    assert shown
    to_stage = drawn.placements[name].matrices(shown.seconds)[0]
    markers = drawn.stacks[name].markers(shown.seconds[0])
    goals = [_goal(each, positions, to_stage) for each in markers if each.weight or with_idle_goals]
    return {
        "bones": _bones(actor.figure.model.skeleton, positions).tolist(),
        "goals": goals,
        **shaded,
    }


def _bones(skeleton: Skeleton, positions: Floats) -> Floats:
    """Give (B, 2, 3): a line from each joint of the skin to its parent, if that is one too."""
    has_parent_bone = (skeleton.parents >= 0) & skeleton.bones[skeleton.parents]
    children = np.flatnonzero(skeleton.bones & has_parent_bone)
    return np.stack([positions[skeleton.parents[children]], positions[children]], 1)


def _goal(marker: Marker, positions: Floats, to_stage: Floats) -> GoalOverlay:
    pole = None if marker.pole is None else transforms.apply(to_stage, marker.pole).tolist()
    return GoalOverlay(
        index=marker.index,
        weight=marker.weight,
        tip=positions[marker.tip].tolist(),
        target=transforms.apply(to_stage, marker.target).tolist(),
        pole=pole,
        missed=marker.missed,
    )


def _shade(mesh: Mesh, vertices: Floats, parts_shown: Bools) -> MeshOverlay:
    faces = mesh.faces[parts_shown[mesh.face_parts]]
    distances = length(vertices[faces].mean(1) - PHONE.eye)
    faces = faces[np.argsort(-distances)]  # The page paints them in this order.
    a, b, c = vertices[faces].swapaxes(0, 1)
    normals = unit(np.cross(b - a, c - a))
    shades = _DARKEST + _LIGHT_GAIN * np.abs(dot(normals, _LIGHT))
    return MeshOverlay(
        vertices=vertices.round(_DECIMALS).tolist(),
        faces=faces.tolist(),
        shades=shades.astype(int).tolist(),
    )
