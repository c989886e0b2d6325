"""Turning baked poses into the channels of a glTF animation."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, Ints
from rigcompile._maths import quaternions
from rigcompile._rig.pose import Pose


class BakedChannel(NamedTuple):
    """The keys of one property of one node."""

    node: int
    path: str
    values: Floats  # (F, 3) or (F, 4); for a node's M morph weights, (F * M, 1)


def bake_channels(pose: Pose, rest: Pose, node_morphs: Mapping[int, Ints]) -> list[BakedChannel]:
    """Make a channel for all that leaves its rest value.

    Args:
        pose: The F keys.
        rest: One frame.
        node_morphs: For each node with a mesh, the model's morph for each of the mesh's targets.
    """
    channels = _transform_channels(pose, rest)
    for node, morphs in node_morphs.items():
        weights = pose.morphs[:, morphs]
        if (weights != rest.morphs[:, morphs]).any():
            channels.append(BakedChannel(node, "weights", weights.reshape(-1, 1)))
    key_count = sum(len(channel.values) for channel in channels)
    _limits.check(key_count, _limits.KEYS, "keys", "Lower --fps, or bake a part at a time.")
    # A clip needs a channel, even if nothing moves.
    return channels or [BakedChannel(0, "translation", pose.translation[:, 0])]


def _transform_channels(pose: Pose, rest: Pose) -> list[BakedChannel]:
    """Make a channel for each translation, rotation and scale that leaves its rest value."""
    # q and -q are one rotation. Start with the sign of the rest pose, so that a still joint
    # compares equal to it, and never flip from one key to the next.
    rotation = quaternions.aligned(pose.rotation, rest.rotation)
    rotation = quaternions.unwound(rotation)

    channels = []
    for path, values, rest_values in (
        ("translation", pose.translation, rest.translation),
        ("rotation", rotation, rest.rotation),
        ("scale", pose.scale, rest.scale),
    ):
        # The file holds float32, so a smaller difference is no motion.
        differs = values.astype(np.float32) != rest_values.astype(np.float32)
        moving_joints = np.flatnonzero(differs.any(axis=(0, 2)))
        for joint in moving_joints.tolist():
            channels.append(BakedChannel(joint, path, values[:, joint]))
    return channels
