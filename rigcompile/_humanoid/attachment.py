"""Hanging a humanoid's loose parts where they belong.

An export of a control rig, such as Rigify's, keeps the bones that deform but not what held them
together, so limbs hang from the root. Other rigs hang their feet there, as IK targets.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._humanoid.shape import ARM, LEG, SIDES, fork
from rigcompile._maths import transforms
from rigcompile._maths.vectors import TINY, dot, length
from rigcompile._rig.model import Model
from rigcompile._rig.skeleton import Skeleton

# Heights along the trunk, from 0 at the thighs to 1 at the shoulders.
_WAIST = 0.15
_COLLAR = 0.9
_MIN_SPINE_JOINTS = 1  # between those two
_MAX_OFF_CENTRE = 0.25  # of the shoulders' distance, for a joint of the spine


def attach_loose_parts(model: Model, roles: dict[str, int]) -> Skeleton:
    """Make a skeleton with the same joints in the same places, and a body's hierarchy.

    Returns:
        The model's own skeleton, if nothing is loose.
    """
    skeleton = model.skeleton
    if any(side + limb[0] not in roles for side in SIDES for limb in (ARM, LEG)):
        return skeleton

    parents = skeleton.parents.copy()
    for side in SIDES:
        for limb in (("Shoulder", *ARM), (*LEG, "Toes")):
            chain = [roles[side + bone] for bone in limb if side + bone in roles]
            for upper, lower in pairwise(chain):
                _hang(parents, lower, upper)

    spine = _loose_spine(model, roles)
    if spine:
        _hang_limbs(skeleton, parents, roles, spine)
        _hang_strays(model, parents, hips=spine[0])
    if np.array_equal(parents, skeleton.parents):
        return skeleton
    return _reparented(skeleton, parents)


def weighted_joints(model: Model) -> Bools:
    """Mark the (J,) bones that move some vertex. Without a mesh, any bone may."""
    if not model.mesh:
        return model.skeleton.bones
    weighted = np.zeros(len(model.skeleton), bool)
    weighted[model.mesh.vertices.influencing_joints] = True
    return np.asarray(weighted & model.skeleton.bones)


def _hang(parents: Ints, joint: int, holder: int) -> None:
    """Make a joint a child of another, unless either is beneath the other already."""
    if not _is_beneath(parents, joint, holder) and not _is_beneath(parents, holder, joint):
        parents[joint] = holder


def _is_beneath(parents: Ints, joint: int, ancestor: int) -> bool:
    while joint >= 0 and joint != ancestor:
        joint = int(parents[joint])
    return joint == ancestor


def _trunk_heights(skeleton: Skeleton, roles: dict[str, int]) -> Floats:
    """Measure the (J,) joints along the trunk, from 0 at the thighs to 1 at the shoulders."""
    positions = skeleton.rest_world[:, :3, 3]
    pelvis = positions[[roles[side + "UpperLeg"] for side in SIDES]].mean(axis=0)
    trunk = positions[[roles[side + "UpperArm"] for side in SIDES]].mean(axis=0) - pelvis
    return np.asarray((positions - pelvis) @ trunk / max(trunk @ trunk, TINY))


def _loose_spine(model: Model, roles: dict[str, int]) -> list[int]:
    """Find a spine that the arms do not hang from, from the hips upwards. There may be none."""
    skeleton = model.skeleton
    positions = skeleton.rest_world[:, :3, 3]
    heights = _trunk_heights(skeleton, roles)
    arms = [roles[side + "UpperArm"] for side in SIDES]
    across = positions[arms[0]] - positions[arms[1]]
    off_centre = np.abs((positions - positions[arms].mean(axis=0)) @ across)
    central = weighted_joints(model) & (off_centre < _MAX_OFF_CENTRE * (across @ across))
    in_back = central & (heights > _WAIST) & (heights < _COLLAR)

    chest, _ = fork(skeleton, *arms)
    if not model.rest_is_pose or in_back[skeleton.lineage(chest)].any():
        return []
    tops = np.flatnonzero(central & (heights >= _COLLAR)).tolist()
    lineages = [skeleton.lineage(top) for top in tops]
    chains = [chain for chain in lineages if in_back[chain].sum() >= _MIN_SPINE_JOINTS]
    if not chains:
        return []
    chain = max(chains, key=lambda chain: (in_back[chain].sum(), heights[chain[-1]]))
    # Of several joints at the pelvis, the last is the one that the spine bends from.
    hips = len(chain) - 1 - int(np.abs(heights[chain[::-1]]).argmin())
    return chain[hips:]


def _hang_limbs(skeleton: Skeleton, parents: Ints, roles: dict[str, int], spine: list[int]) -> None:
    """Hang the legs from a spine's first joint, and the arms from its last below the collar."""
    heights = _trunk_heights(skeleton, roles)
    chest = [spine[0], *(joint for joint in spine if heights[joint] < _COLLAR)][-1]
    for side in SIDES:
        _hang(parents, roles[side + "UpperLeg"], spine[0])
        _hang(parents, roles.get(side + "Shoulder", roles[side + "UpperArm"]), chest)


def _hang_strays(model: Model, parents: Ints, hips: int) -> None:
    """Hang the other loose bones, such as a face's or a palm's, from the nearest of the body's."""
    skeleton = replace(model.skeleton, parents=parents.copy())
    positions = model.skeleton.rest_world[:, :3, 3]
    in_body = skeleton.subtree(hips)
    is_stray = weighted_joints(model) & ~in_body
    is_stray[skeleton.lineage(hips)] = False

    # A bone runs from a joint's parent to the joint. The last of a chain is only a point.
    ends = np.flatnonzero(in_body & (np.arange(len(skeleton)) != hips))
    leaves = np.setdiff1d(ends, parents)
    starts = np.append(parents[ends], leaves)
    bones = positions[np.append(ends, leaves)] - positions[starts]
    for joint in np.flatnonzero(is_stray).tolist():
        if is_stray[skeleton.lineage(joint)[:-1]].any():
            continue
        offsets = positions[joint] - positions[starts]
        along = (dot(offsets, bones) / np.maximum(dot(bones, bones), TINY)).clip(0, 1)
        distances = length(offsets - along[:, None] * bones)
        _hang(parents, joint, int(starts[distances.argmin()]))


def _reparented(skeleton: Skeleton, parents: Ints) -> Skeleton:
    """Give joints other parents, and the rest transforms that keep them where they are."""
    moved = np.flatnonzero(parents != skeleton.parents)
    local = transforms.inverse(skeleton.rest_world[parents[moved]]) @ skeleton.rest_world[moved]
    rest = skeleton.rest.repeated(1)
    translation, rotation, scale = transforms.decompose(local)
    rest.translation[0, moved] = translation
    rest.rotation[0, moved] = rotation
    rest.scale[0, moved] = scale
    return replace(skeleton, parents=parents, rest=rest)
