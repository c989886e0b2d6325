"""Finding a humanoid's parts from the shape of its skeleton, in the bone names of VRM 1.0."""

from itertools import combinations

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._maths.vectors import length
from rigcompile._rig.model import Model
from rigcompile._rig.skeleton import Skeleton

SIDES = ("left", "right")
ARM = ("UpperArm", "LowerArm", "Hand")
LEG = ("UpperLeg", "LowerLeg", "Foot")

_LIMB_JOINTS = 3
_MIN_UPPER_LEAVES = 3  # two hands and a head
_MIN_LEAVES = _MIN_UPPER_LEAVES + 2  # and two feet
_MIN_NECK_HEIGHT = 0.9  # of the way from the thighs to the shoulders
_MIN_FINGERS = 3  # A joint of an arm with this many children is the hand.
# Of how far to the side a limb ends. A joint nearer to the middle is a collarbone or a part of the
# pelvis.
_MIN_SIDEWAYS_FRACTION = 0.12
# Without names, a joint between two of a limb's is more often a real one than a twist joint. So a
# limb's score is multiplied by this for each joint that it skips.
_SKIP_PENALTY = 0.7


def mean_leg_length(roles: dict[str, int], positions: Floats) -> float:
    """Measure both legs of (J, 3) joints along their bones, from hip joint to ankle."""
    legs = [[roles[side + bone] for bone in LEG] for side in SIDES]
    bones = np.diff(positions[legs], axis=1)
    return float(length(bones).sum(axis=1).mean())


def limbs_by_shape(skeleton: Skeleton, positions: Floats) -> dict[str, int]:
    """Find the hips, arms and legs of a figure that stands.

    Its feet are the lowest leaves of the skeleton, and its hands the widest.

    Args:
        skeleton: Its hierarchy.
        positions: (J, 3) of its joints, with y up and its left towards +x.

    Returns:
        The joint of each role, or nothing if the skeleton is not shaped like that.
    """
    bones = np.flatnonzero(skeleton.bones)
    x, y, _ = (positions - np.median(positions[bones], axis=0)).T
    leaves = np.setdiff1d(bones, skeleton.parents[bones])
    left_leaves = leaves[x[leaves] > 0]
    right_leaves = leaves[x[leaves] < 0]
    if len(leaves) < _MIN_LEAVES or len(left_leaves) == 0 or len(right_leaves) == 0:
        return {}

    left_foot = int(left_leaves[y[left_leaves].argmin()])
    right_foot = int(right_leaves[y[right_leaves].argmin()])
    hips, legs = fork(skeleton, left_foot, right_foot)
    upper_leaves = _outside(skeleton, leaves, legs)
    if hips < 0 or len(upper_leaves) < _MIN_UPPER_LEAVES or np.ptp(x[upper_leaves]) == 0:
        return {}

    left_hand = int(upper_leaves[x[upper_leaves].argmax()])
    right_hand = int(upper_leaves[x[upper_leaves].argmin()])
    chest, arms = fork(skeleton, left_hand, right_hand)
    head_leaves = _outside(skeleton, upper_leaves, arms)
    shortest = min(len(chain) for chain in (*legs, *arms))
    if chest < 0 or len(head_leaves) == 0 or shortest < _LIMB_JOINTS:
        return {}

    roles = {"hips": hips}
    sideways = np.abs(x - x[hips])
    for side, leg, arm in zip(SIDES, legs, arms, strict=True):
        for parts, chain in ((LEG, leg), (ARM, _without_fingers(skeleton, arm))):
            limb = _best_limb(chain, positions, sideways)
            for part, joint in zip(parts, limb, strict=True):
                roles[side + part] = joint
    return roles


def _without_fingers(skeleton: Skeleton, arm: list[int]) -> list[int]:
    """Cut an arm's chain of joints off at the hand, where the fingers fork."""
    for index in range(_LIMB_JOINTS - 1, len(arm)):
        if _child_count(skeleton, arm[index]) >= _MIN_FINGERS:
            return arm[: index + 1]
    return arm


def _best_limb(chain: list[int], positions: Floats, sideways: Floats) -> tuple[int, int, int]:
    """Choose the three joints of a chain that make the best balanced pair of bones.

    The chain may also hold a collarbone, twist joints and the short bone of the toes.

    Args:
        chain: Joints from the trunk outwards.
        positions: (J, 3) at rest.
        sideways: (J,) distances from the figure's middle.
    """
    off_centre = sideways[chain] >= _MIN_SIDEWAYS_FRACTION * sideways[chain[-1]]
    first = min(int(off_centre.argmax()), len(chain) - _LIMB_JOINTS)

    def score(limb: tuple[int, int, int]) -> float:
        root, mid, tip = limb
        spanned = chain.index(tip) - chain.index(root) + 1
        skipped = spanned - _LIMB_JOINTS
        return limb_score(positions, root, mid, tip) * _SKIP_PENALTY**skipped

    return max(combinations(chain[first:], 3), key=score)


def limb_score(positions: Floats, root: int, mid: int, tip: int) -> float:
    """Score how much three joints look like a limb: two long bones of about one length.

    Args:
        positions: The (J, 3) positions of all joints.
        root: The shoulder or the hip.
        mid: The elbow or the knee.
        tip: The wrist or the ankle.
    """
    bone_lengths = length(positions[[mid, tip]] - positions[[root, mid]])
    return float(bone_lengths.min() - bone_lengths.max() / 2)


def head_by_shape(model: Model, roles: dict[str, int]) -> dict[str, int]:
    """Find the neck and the head, on the chain that runs on from the spine between known arms.

    Returns:
        The joint of each of those two roles that can be told.
    """
    chain = _chain_above_chest(model.skeleton, roles)
    if not chain:
        return {}
    head = _head_in_chain(model, chain)
    if head == chain[0]:
        return {"head": head}
    return {"neck": chain[0], "head": head}


def _chain_above_chest(skeleton: Skeleton, roles: dict[str, int]) -> list[int]:
    """List the joints after the chest, up to the highest that is in no limb. There may be none."""
    positions = skeleton.rest_world[:, :3, 3]
    shoulder_roles = [side + "UpperArm" for side in SIDES]
    thigh_roles = [side + "UpperLeg" for side in SIDES]
    if not all(role in roles for role in (*shoulder_roles, *thigh_roles)):
        return []
    shoulders = [roles[role] for role in shoulder_roles]
    thighs = [roles[role] for role in thigh_roles]
    chest, arms = fork(skeleton, *shoulders)
    if chest < 0:
        return []

    limb_tops = [arm[0] for arm in arms if arm] + thighs
    is_candidate = skeleton.bones & skeleton.subtree(chest) & ~skeleton.subtree(limb_tops)
    is_candidate[chest] = False
    candidates = np.flatnonzero(is_candidate)
    if len(candidates) == 0:
        return []

    up = positions[shoulders].mean(axis=0) - positions[thighs].mean(axis=0)
    heights = (positions[candidates] - positions[chest]) @ up
    if heights.max() <= 0:
        return []
    highest = int(candidates[heights.argmax()])
    chest_depth = len(skeleton.lineage(chest))
    chain = skeleton.lineage(highest)[chest_depth:]

    # Where the arms hang loose from the root, the whole spine is in the chain too.
    above_thighs = (positions - positions[thighs].mean(axis=0)) @ up
    if above_thighs[chest] > 0:
        return chain
    return [joint for joint in chain if above_thighs[joint] >= _MIN_NECK_HEIGHT * (up @ up)]


def _head_in_chain(model: Model, chain: list[int]) -> int:
    """Choose the head among the joints above the chest.

    It carries the most skinned vertices, or else the eyes and the jaw, or else only the tip that
    marks its end.
    """
    skeleton = model.skeleton
    if model.mesh:
        vertex_counts = np.bincount(model.mesh.vertices.main_joints, minlength=len(skeleton))
        if vertex_counts[chain].any():
            return chain[vertex_counts[chain].argmax()]
    for joint in chain[1:]:
        if _child_count(skeleton, joint) > 1:
            return joint
    has_tip = len(chain) > 2  # as well as a neck and a head
    return chain[-2] if has_tip else chain[-1]


def fork(skeleton: Skeleton, first: int, second: int) -> tuple[int, list[list[int]]]:
    """Find two joints' lowest common ancestor, or -1, and the chains from below it to each."""
    lineages = [skeleton.lineage(first), skeleton.lineage(second)]
    shared = [joint for joint, other in zip(*lineages, strict=False) if joint == other]
    ancestor = shared[-1] if shared else -1
    chains = [lineage[len(shared) :] for lineage in lineages]
    return ancestor, chains


def _outside(skeleton: Skeleton, joints: Ints, chains: list[list[int]]) -> Ints:
    """Keep the joints that are not in the subtree of any chain's first joint."""
    inside = skeleton.subtree([chain[0] for chain in chains if chain])
    return np.asarray(joints[~inside[joints]])


def _child_count(skeleton: Skeleton, joint: int) -> int:
    """Count the bones whose parent is this joint."""
    return int(np.count_nonzero(skeleton.parents[skeleton.bones] == joint))
