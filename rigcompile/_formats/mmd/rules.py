"""Checking a model's bones, appends and IK chains, and laying them out for the solver."""

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Bools, Floats
from rigcompile._formats.mmd import solver
from rigcompile._formats.mmd.cursor import check_indices, damaged
from rigcompile._formats.mmd.document import NO_BONE, Bone, IkChain
from rigcompile._maths import quaternions
from rigcompile._rig.pose import Pose
from rigcompile._rig.skeleton import Skeleton

_MAX_LOOPS = 256  # MMD's own bound
_YXZ = (1, 0, 2)
_ZYX = (2, 1, 0)
_XZY = (0, 2, 1)


def make_skeleton(bones: list[Bone], morph_count: int, in_skin: Bools) -> Skeleton:
    """Make the hierarchy of the bones, of which those flagged in (J,) `in_skin` are a skin's."""
    count = len(bones)
    parents = np.array([max(bone.parent, NO_BONE) for bone in bones], np.int64)
    check_indices(parents[parents >= 0], count, "a bone's parent is missing")
    parents[parents == np.arange(count)] = NO_BONE
    positions = np.array([bone.position for bone in bones])
    origins = np.where(parents[:, None] >= 0, positions[parents], 0)
    rest = Pose(
        translation=(positions - origins)[None],
        rotation=np.tile(quaternions.IDENTITY, (1, count, 1)),
        scale=np.ones((1, count, 3)),
        morphs=np.zeros((1, morph_count)),
    )
    skeleton = Skeleton(tuple(bone.name for bone in bones), parents, rest, in_skin)
    if sum(len(level) for level in skeleton.levels) < count:
        raise damaged("some bones are their own ancestors")
    return skeleton


def make_rules(skeleton: Skeleton, bones: list[Bone], steps: list[int | IkChain]) -> solver.Rules:
    """Lay out the deform order. Appends and chains that can move nothing are left out."""
    appends = np.zeros(len(bones), solver.APPEND)
    for index, bone in enumerate(bones):
        source = bone.source if 0 <= bone.source < len(bones) and bone.source != index else NO_BONE
        appends[index] = (source, bone.rotation_ratio, bone.translation_ratio, bone.appends_world)

    step_rows = []
    chain_rows: list[tuple[int, ...]] = []
    link_rows: list[tuple[object, ...]] = []
    paths: list[int] = []
    for step in steps:
        if not isinstance(step, IkChain):
            if appends["source"][step] != NO_BONE:
                step_rows.append((step, solver.NO_CHAIN))
            continue
        path = _path(skeleton, step)
        if not path:
            continue
        first_link = len(link_rows)
        top = len(paths)
        link_rows += _link_rows(step, {bone: top + depth for depth, bone in enumerate(path[:-1])})
        paths += path
        size = max(len(paths), len(link_rows))
        _limits.check(size, _limits.MMD_IK_LINKS, "IK links", "Use a simpler model.")
        step_rows.append((step.goal, len(chain_rows)))
        loops = min(step.loops, _MAX_LOOPS)
        chain_rows.append((step.goal, loops, first_link, len(link_rows), top, len(paths)))

    return solver.Rules(
        parents=skeleton.parents,
        offsets=skeleton.rest.translation[0],
        positions=np.array([bone.position for bone in bones]),
        appends=appends,
        steps=np.array(step_rows, solver.STEP),
        chains=np.array(chain_rows, solver.CHAIN),
        links=np.array(link_rows, solver.LINK),
        paths=np.array(paths, np.int64),
    )


def _path(skeleton: Skeleton, chain: IkChain) -> list[int]:
    """List the bones from a chain's highest link to its effector, or none if no link moves that."""
    linked = {link.bone for link in chain.links}
    named = [bone for bone in (chain.effector, *linked) if bone != NO_BONE]
    check_indices([chain.goal, *named], len(skeleton), "an IK chain names a missing bone")
    lineage = skeleton.lineage(chain.effector)
    for depth, bone in enumerate(lineage[:-1]):
        if bone in linked:
            return lineage[depth:]
    return []


def _link_rows(chain: IkChain, in_path: dict[int, int]) -> list[tuple[object, ...]]:
    rows: list[tuple[object, ...]] = []
    for number, link in enumerate(chain.links, 1):
        is_limited = link.limits is not None
        limits = np.zeros((2, 3)) if link.limits is None else link.limits
        free_axes = np.flatnonzero(limits.any(axis=0))
        is_locked = is_limited and not len(free_axes)
        if is_locked or link.bone not in in_path:
            continue
        hinge = free_axes[0] if len(free_axes) == 1 else solver.ANY_AXIS
        max_angle = number * chain.unit_angle
        rows.append((in_path[link.bone], max_angle, is_limited, hinge, _order(limits), *limits))
    return rows


def _order(limits: Floats) -> tuple[int, int, int]:
    """Choose Euler axes whose middle one has a range that its arcsine can reach."""
    x_fits, y_fits, _ = np.abs(limits).max(axis=0) < np.pi / 2
    if x_fits:
        return _YXZ
    return _ZYX if y_fits else _XZY
