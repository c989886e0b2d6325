"""Comparing a retargeted figure with its source."""

import numpy as np

import rigcompile
from rigcompile._humanoid.roles import find_roles

BONES = [
    (side + a, side + b)
    for side in ("left", "right")
    for a, b in [
        ("UpperArm", "LowerArm"),
        ("LowerArm", "Hand"),
        ("UpperLeg", "LowerLeg"),
        ("LowerLeg", "Foot"),
    ]
]


def limb_directions(rig, **options):
    """(F, 8, 3) unit vectors, with the figure upright and facing +z."""
    places, roles = (
        rigcompile.bake(rig, **options).joints[..., :3, 3] @ rig._model.upright.T,
        find_roles(rig._model),
    )
    bones = np.stack([places[:, roles[end]] - places[:, roles[start]] for start, end in BONES], 1)
    return bones / np.linalg.norm(bones, axis=-1, keepdims=True)


def limb_errors(model, motion, clip=0):
    """(8,) mean degrees between each limb bone and the source's."""
    source = rigcompile.load(motion)
    at = np.linspace(0, source._model.find_clip(clip).end, 37)
    ours, theirs = (
        limb_directions(rigcompile.load(model), motion=motion, clip=clip, at=at),
        limb_directions(source, clip=clip, at=at),
    )
    return np.degrees(np.arccos((ours * theirs).sum(-1).clip(-1, 1))).mean(0)
