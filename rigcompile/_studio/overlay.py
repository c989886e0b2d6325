"""An actor's skeleton, IK targets and mesh at one instant, in stage space."""

from typing import Any

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._compiler.actor import Actor
from rigcompile._deform.deformer import skin_one_pose
from rigcompile._maths import transforms
from rigcompile._maths.vectors import dot, length, unit
from rigcompile._stage.camera import PHONE

_LIGHT = np.array([0.3, 0.55, 0.78])


def overlay(actor: Actor, seconds: Floats, with_mesh: bool) -> dict[str, Any]:
    """`seconds` holds the one instant."""
    skeleton, pose, to_stage = (
        actor.model.skeleton,
        actor.pose(seconds),
        actor.placement.matrices(seconds)[0],
    )
    world = to_stage @ skeleton.world(pose)[0]
    places = world[:, :3, 3].round(3)
    joints = np.flatnonzero(
        skeleton.bones & (skeleton.parents >= 0) & skeleton.bones[skeleton.parents]
    )
    missed = {
        fault["ik"] for fault in actor.corrected.solving.faults(seconds) if fault["kind"] != "pole"
    }
    goals = [
        {
            "tip": places[goal.tip].tolist(),
            "target": transforms.apply(to_stage, target[0]).tolist(),
            "pole": goal.pole and transforms.apply(to_stage, goal.pole(seconds, pose)[0]).tolist(),
            "missed": goal.index in missed,
        }
        for goal, target in actor.corrected.solving.run(seconds)[1].items()
        if goal.weight(actor.tempo.beats(seconds))[0] > 0
    ]
    facts = {
        "bones": places[np.stack([skeleton.parents[joints], joints], 1)].tolist(),
        "goals": goals,
    }
    if not (with_mesh and actor.mesh):
        return facts | {"vertices": [], "faces": [], "shades": []}
    vertices = skin_one_pose(actor.mesh.vertices, world, pose.morphs)
    faces = actor.mesh.faces[actor.shown(seconds)[0, actor.mesh.face_parts]]
    faces = faces[
        np.argsort(-length(vertices[faces].mean(1) - PHONE.eye))
    ]  # The page paints them in this order.
    a, b, c = vertices[faces].swapaxes(0, 1)
    shades = 66 + 28 * np.abs(dot(unit(np.cross(b - a, c - a)), _LIGHT))
    return facts | {
        "vertices": vertices.round(3).tolist(),
        "faces": faces.tolist(),
        "shades": shades.astype(int).tolist(),
    }
