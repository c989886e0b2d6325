"""Finding where a character's body hangs in its node tree."""

import re

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._humanoid.shape import fork
from rigcompile._rig.model import Model
from rigcompile._rig.skeleton import Skeleton

_HIPS_NAME = re.compile(
    r"(?i:(?<![a-z])hip(?![a-z]))"  # a word of its own
    r"|Hips(?!ter)"  # a word of camel case
    r"|(?i:(?<![csw])hips(?!ter))"  # run on from a prefix, but not in chips, ships or whips
    r"|(?i:pelvis)|下半身"
)
# Of its tree's influences. A joint that carries no more is not the hips, whatever its name.
_MIN_HIPS_FRACTION = 1 / 8


def hips_and_body(model: Model) -> tuple[int, int]:
    """Find the hips, and the joint that carries the whole figure.

    Returns:
        The hips, and the lowest joint that has them and all the skinned vertices of their tree
        beneath it. Where no joint is known or named as the hips, that joint stands for both.
    """
    skeleton = model.skeleton
    influences = _subtree_influences(model)
    root = max(skeleton.levels[0].tolist(), key=lambda joint: influences[joint])
    deepest_first = reversed(np.concatenate(skeleton.levels).tolist())
    body = next(
        joint
        for joint in deepest_first
        if influences[joint] == influences[root] and root in skeleton.lineage(joint)
    )

    hips = model.humanoid.get("hips")
    if hips is None:
        hips = _hips_by_name(skeleton, root, influences)
    if hips is None:
        return body, body

    carrier, _ = fork(skeleton, hips, body)
    return hips, carrier if carrier >= 0 else hips


def _subtree_influences(model: Model) -> Floats:
    """Count the (J,) skin weights on each joint and all below it. Without a mesh, count joints."""
    skeleton = model.skeleton
    counts: Floats = np.ones(len(skeleton))
    if model.mesh:
        joints = model.mesh.vertices.influencing_joints
        counts = np.bincount(joints, minlength=len(skeleton)).astype(float)
    for level in reversed(skeleton.levels[1:]):
        np.add.at(counts, skeleton.parents[level], counts[level])
    return counts


def _hips_by_name(skeleton: Skeleton, root: int, influences: Floats) -> int | None:
    """Find the highest joint in a root's tree that is named as the hips and carries enough."""
    carries_enough = influences > influences[root] * _MIN_HIPS_FRACTION
    eligible = skeleton.subtree(root) & carries_enough
    for joint in np.concatenate(skeleton.levels).tolist():
        if eligible[joint] and _HIPS_NAME.search(skeleton.names[joint]):
            return int(joint)
    return None
