"""Checking a humanoid's parts against its proportions, and against the way that its joints bend."""

from collections import Counter

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._humanoid.bone_names import plain_names
from rigcompile._humanoid.shape import ARM, LEG, SIDES, limb_score, limbs_by_shape
from rigcompile._maths.vectors import dot, length, unit
from rigcompile._rig.clip import Clip
from rigcompile._rig.model import Model
from rigcompile._rig.skeleton import Skeleton

_CLIP_SAMPLES = 64
_VOTING_STRIDE = 4  # Every so many of those samples are searched for limbs.
# Some riggers mean the limb's first bone by these, and others a helper before it.
_AMBIGUOUS_NAMES = ("shoulder", "hip")
# A pair of helpers are at most this far apart, as a fraction of the next pair's distance.
_MAX_HELPER_SPAN = 0.45
_MAX_JOINED_SPAN = 0.05  # The same, for joints whose names leave no doubt.
_MIN_TIP_REACH = 0.5  # of the distance from the ankle to the foot's furthest joint
_MIN_BACKWARDS = 0.1  # the mean sine by which knees bend, or feet point, the wrong way


def sample_matrices(model: Model, clip: Clip, count: int = _CLIP_SAMPLES) -> Floats:
    """Sample the joints' (F, J, 4, 4) matrices in model space, evenly through a clip."""
    times = np.linspace(clip.start, clip.end, count)
    return model.skeleton.world(model.evaluate(clip, times))


def sample_positions(model: Model) -> Floats:
    """Sample the joints' (F, J, 3) positions through the first clip, or at rest without one."""
    if not model.clips:
        return model.skeleton.rest_world[None, :, :3, 3]
    return sample_matrices(model, model.clips[model.keyed_clips[0]])[..., :3, 3]


def foot_tip(skeleton: Skeleton, ankle: int) -> int:
    """Find the joint that a foot points at, or the ankle itself if there is none.

    It is the first that lies well out along the foot: some rigs have a heel or an arch before it.
    """
    joints = np.flatnonzero(skeleton.subtree(ankle))
    positions = skeleton.rest_world[:, :3, 3]
    reaches = length(positions - positions[ankle])
    well_out = joints[reaches[joints] >= _MIN_TIP_REACH * reaches[joints].max()].tolist()
    return int(min(well_out, key=lambda joint: (len(skeleton.lineage(joint)), -reaches[joint])))


def with_limbs_checked(model: Model, roles: dict[str, int]) -> dict[str, int]:
    """Correct the roles that names gave, where the skeleton's shape knows better."""
    for limb in (ARM, LEG):
        for side in SIDES:
            roles = _with_gap_filled(model.skeleton, roles, [side + bone for bone in limb])
        roles = _past_helpers(model, roles, limb)
    return roles


def _with_gap_filled(skeleton: Skeleton, roles: dict[str, int], limb: list[str]) -> dict[str, int]:
    """Find the one joint of a limb whose name says nothing, from the other two."""
    root, mid, tip = (roles.get(role) for role in limb)
    options = []
    if root is not None and mid is None and tip is not None:
        options = [(root, joint, tip) for joint in _between(skeleton, root, tip)]
    elif root is None and mid is not None and tip is not None:
        options = [(int(skeleton.parents[mid]), mid, tip)] if skeleton.parents[mid] >= 0 else []
    elif root is not None and mid is not None and tip is None:
        # A wrist or an ankle has a bone of its own, which a marker at the limb's end has not.
        children = np.intersect1d(np.flatnonzero(skeleton.parents == mid), skeleton.parents)
        options = [(root, mid, joint) for joint in children.tolist() if skeleton.bones[joint]]

    taken = {joint for role, joint in roles.items() if role not in limb}
    options = [option for option in options if taken.isdisjoint(option)]
    if not options:
        return roles
    positions = skeleton.rest_world[:, :3, 3]
    best = max(options, key=lambda option: limb_score(positions, *option))
    if limb_score(positions, *best) <= 0:
        return roles
    return roles | dict(zip(limb, best, strict=True))


def _past_helpers(model: Model, roles: dict[str, int], limb: tuple[str, ...]) -> dict[str, int]:
    """Move a pair of limbs' roots down their chains, past joints that only lead out to them.

    Such helpers start together at the body's middle, as collarbones do.
    """
    skeleton = model.skeleton
    root, mid, _ = limb
    if any(side + bone not in roles for side in SIDES for bone in (root, mid)):
        return roles
    named = [roles[side + root] for side in SIDES]
    chains = [_between(skeleton, roles[side + root], roles[side + mid]) for side in SIDES]
    if not all(chains):
        return roles

    positions = (
        skeleton.rest_world[None, :, :3, 3] if model.rest_is_pose else sample_positions(model)
    )

    def span(pair: list[int]) -> float:
        return float(length(positions[:, pair[0]] - positions[:, pair[1]]).mean())

    following = [chain[0] for chain in chains]
    _, name = plain_names(skeleton.names)[named[0]]
    max_span = _MAX_HELPER_SPAN if name in _AMBIGUOUS_NAMES else _MAX_JOINED_SPAN
    if span(named) >= max_span * span(following):
        return roles
    moved = {side + root: joint for side, joint in zip(SIDES, following, strict=True)}
    if limb == ARM:
        collarbones = {side + "Shoulder": joint for side, joint in zip(SIDES, named, strict=True)}
        roles = collarbones | roles
    return roles | moved


def _between(skeleton: Skeleton, ancestor: int, joint: int) -> list[int]:
    """List the joints strictly between two. There are none if the first is no ancestor."""
    above = skeleton.lineage(joint)[:-1]
    return above[above.index(ancestor) + 1 :] if ancestor in above else []


def limbs_in_motion(model: Model) -> dict[str, int]:
    """Find an unnamed capture's hips and limbs: those that most of its frames agree on.

    It may stand along y or z, and face any way. Which side is its left is not settled.
    """
    skeleton = model.skeleton
    frames = sample_positions(model)[::_VOTING_STRIDE]
    _, height, depth = np.ptp(frames[:, skeleton.figure_joints], axis=1).mean(axis=0)
    up = np.eye(3)[2 if depth > height else 1]

    votes: Counter[frozenset[int]] = Counter()
    found = {}
    for positions in frames:
        # The figure is widest from side to side.
        level = positions[skeleton.figure_joints] * (1 - up)
        _, axes = np.linalg.eigh(np.cov(level.T, bias=True))
        left = axes[:, -1]
        roles = limbs_by_shape(skeleton, positions @ np.array([left, up, np.cross(left, up)]).T)
        if roles:
            joints = frozenset(roles.values())
            votes[joints] += 1
            found[joints] = roles
    return found[votes.most_common(1)[0][0]] if votes else {}


def faces_backwards(skeleton: Skeleton, roles: dict[str, int], positions: Floats) -> bool:
    """Tell whether, with these sides, the knees would bend forwards and the feet point back.

    Args:
        skeleton: The figure's hierarchy.
        roles: Its parts.
        positions: (F, J, 3) of its joints in motion.
    """
    if any(side + bone not in roles for side in SIDES for bone in LEG):
        return False
    hips, knees, ankles = ([roles[side + bone] for side in SIDES] for bone in LEG)
    tips = [foot_tip(skeleton, ankle) for ankle in ankles]
    left = unit(positions[:, hips[:1]] - positions[:, hips[1:]])
    thighs = unit(positions[:, knees] - positions[:, hips])
    shins = unit(positions[:, ankles] - positions[:, knees])
    feet = unit(positions[:, tips] - positions[:, ankles])

    knee_bend = dot(np.cross(thighs, shins), left).mean()
    ankle_bend = dot(np.cross(feet, shins), left).mean()
    return bool(knee_bend + ankle_bend < -_MIN_BACKWARDS)
