"""A scene to arrays."""

from typing import Any

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, chunks
from rigcompile._compiler.actor import Actor
from rigcompile._deform.deformer import Deformer
from rigcompile._maths.threads import available

_BLOCK = 256


def bake_arrays(actor: Actor, seconds: Floats, on_stage: bool) -> dict[str, Any]:
    """The fields of `Baked`, at these times from beat 0."""
    song, skeleton, mesh = actor.source.scene.song, actor.model.skeleton, actor.mesh
    count = len(mesh.points) if mesh else 0
    size = len(seconds) * (12 * count + 128 * len(skeleton))
    _limits.check(
        size, _limits.BAKED_BYTES, "bytes of baked frames", "Lower --fps, or bake a part at a time."
    )
    joints = np.empty((len(seconds), len(skeleton), 4, 4))
    vertices = np.empty((len(seconds), count, 3), np.float32)
    for block in chunks(len(seconds), _BLOCK):
        pose = actor.pose(seconds[block])
        joints[block] = skeleton.world(pose)
        if on_stage:
            joints[block] = actor.to_stage(seconds[block])[:, None] @ joints[block]
        if mesh:
            deformer, palette = Deformer.of(mesh.points, pose.morphs), mesh.points.palette(joints[block])
            deformer(palette, pose.morphs, vertices[block], song.threads or available())
    return {
        "times": song.start + 1000 * seconds,
        "vertices": vertices,
        "faces": mesh.faces if mesh else np.zeros((0, 3), int),
        "joints": joints,
        "joint_names": np.array(skeleton.names, str),
        "parents": skeleton.parents.copy(),
    }
