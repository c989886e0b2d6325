"""Telling where a character's body hangs in its node tree."""

import re

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._rig.model import Model

_HIPS = re.compile(r"(?<![a-z])(hips?|pelvis)(?![a-z])|Hips|Pelvis|下半身", re.IGNORECASE)


def hips_and_body(model: Model) -> tuple[int, int]:
    """The hips, and the lowest joint that has them and all the flesh of their tree beneath it."""
    skeleton = model.skeleton
    flesh: Floats = np.ones(len(skeleton))
    if model.mesh:
        points = model.mesh.vertices
        flesh = (
            np.bincount(
                points.bound_joints[points.bindings[points.weights > 0]], minlength=len(skeleton)
            )
            * 1.0
        )
    for level in skeleton.levels[:0:-1]:
        np.add.at(flesh, skeleton.parents[level], flesh[level])
    order = np.concatenate(skeleton.levels).tolist()
    top = max(skeleton.levels[0].tolist(), key=lambda root: flesh[root])
    body = next(
        joint
        for joint in reversed(order)
        if flesh[joint] == flesh[top] and top in skeleton.lineage(joint)
    )
    inside = skeleton.subtree(top)
    named = (
        joint
        for joint in order
        if inside[joint] and flesh[joint] > flesh[top] / 8 and _HIPS.search(skeleton.names[joint])
    )
    hips = model.humanoid.get("hips", next(named, body))
    shared = [joint for joint in skeleton.lineage(hips) if joint in skeleton.lineage(body)]
    return hips, shared[-1] if shared else hips
