"""Matching spines and necks by length, so that they may have any number of joints."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._maths.vectors import length
from rigcompile._rig.skeleton import Skeleton

# Every bone is lengthened by this fraction of its path, so that joints on one spot stay in order.
_BONE_PADDING = 1e-3


class JointBlend(NamedTuple):
    """A point between two of their joints, at a fraction `t` of the way from `start` to `end`."""

    start: int
    end: int
    t: float


def spine_and_neck(
    skeleton: Skeleton, roles: dict[str, int], hips: int
) -> tuple[list[int], list[int]]:
    """List the joints from the hips to the chest, and those from the chest to the head.

    The chest is where the arms part. The second list is empty if no head hangs from it.
    """
    left_arm = skeleton.lineage(roles["leftUpperArm"])
    right_arm = skeleton.lineage(roles["rightUpperArm"])
    trunk = [joint for joint in left_arm if joint in right_arm]
    # The hips need not be among the spine's ancestors: MMD's are its sibling.
    above_hips = skeleton.lineage(hips)
    spine = [joint for joint in trunk if joint not in above_hips]
    if spine or hips in trunk:
        spine.insert(0, hips)
    if not spine or "head" not in roles:
        return spine, []

    chest = spine[-1]
    to_head = skeleton.lineage(roles["head"])
    if chest not in to_head:
        return spine, []
    return spine, to_head[to_head.index(chest) :]


def match_by_length(
    ours: Skeleton, theirs: Skeleton, our_path: list[int], their_path: list[int]
) -> dict[int, JointBlend]:
    """Find where each joint of our path, after the first, lies along theirs.

    Joints are placed by the middles of their bones. The last joints pair up, and so do all the
    joints of two paths that have equally many.
    """
    if len(our_path) < 2 or len(their_path) < 2:
        return {}
    their_middles = _bone_middles(theirs, their_path)
    if len(our_path) == len(their_path):
        our_middles = their_middles
    else:
        our_middles = _bone_middles(ours, our_path)

    indices = np.interp(our_middles[1:], their_middles, np.arange(len(their_path)))
    # Rounded, so that a joint that all but meets one of theirs follows that one alone.
    indices = indices.round(6)

    blends = {}
    for joint, index in zip(our_path[1:], indices.tolist(), strict=True):
        below = min(int(index), len(their_path) - 2)
        blends[joint] = JointBlend(their_path[below], their_path[below + 1], index - below)
    return blends


def _bone_middles(skeleton: Skeleton, path: list[int]) -> Floats:
    """Measure along a path to the middle of each joint's bone, from 0 at the first to 1."""
    positions = skeleton.rest_world[:, :3, 3]
    bones = [positions[child] - positions[joint] for joint, child in pairwise(path)]
    lengths = np.array([length(bone) for bone in bones])
    padding = _BONE_PADDING * (lengths.sum() or 1)

    # The last joint has no bone on the path, so it is given an average one.
    lengths = np.append(lengths, lengths.mean()) + padding
    middles = np.cumsum(lengths) - lengths / 2
    return np.asarray((middles - middles[0]) / (middles[-1] - middles[0]))
