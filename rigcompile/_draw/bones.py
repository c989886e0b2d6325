"""The `bones` style: a stick figure, as a wire whose vertices each follow one joint."""

import numpy as np

from rigcompile._arrays import Bools, Floats
from rigcompile._deform.figure import Figure
from rigcompile._draw.strokes import Style, StyleOptions
from rigcompile._draw.wire import Wire
from rigcompile._maths.vectors import length
from rigcompile._rig.mesh import MorphDeltas, SkinnedVertices
from rigcompile._rig.skeleton import Skeleton

# A last joint whose flesh reaches further than this share of the figure is a whole limb, or a large head.
_LIMB = 0.25


def stick_figure(
    skeleton: Skeleton, flesh: SkinnedVertices | None, vertices: Floats, budget: int | None
) -> Wire:
    """A line from each joint that matters to its parent. `vertices` is the flesh at rest, in model space."""
    kept = _moving_joints(skeleton, flesh)
    children = np.flatnonzero(kept & (skeleton.parents >= 0) & kept[skeleton.parents])
    origins = skeleton.rest_world[:, :3, 3]
    joints, places = list(range(len(skeleton))), list(origins)
    edges = [(int(skeleton.parents[child]), int(child)) for child in children]

    if flesh is not None:
        owners, size = flesh.main_joints, np.ptp(vertices, axis=0).max()
        for leaf in np.setdiff1d(owners, skeleton.parents[children]):
            own = vertices[owners == leaf]
            tip = own.min(0) + own.max(0) - origins[leaf]  # across its flesh from the joint
            if length(tip - origins[leaf]) > _LIMB * size:
                edges.append((int(leaf), len(joints)))
                joints.append(int(leaf))
                places.append(tip.clip(own.min(0), own.max(0)))

    pairs, rest = np.array(edges, int).reshape(-1, 2), np.array(places)
    longest = np.argsort(-length(rest[pairs[:, 0]] - rest[pairs[:, 1]]), kind="stable")[:budget]
    local = np.einsum(
        "nij,nj->ni", np.linalg.pinv(skeleton.rest_world[joints, :3, :3]), rest - origins[joints]
    )
    points = SkinnedVertices(
        local.astype(np.float32),
        np.array(joints)[:, None],
        np.ones((len(joints), 1), np.float32),
        MorphDeltas.none(),
        np.arange(len(skeleton)),
        np.tile(np.eye(4), (len(skeleton), 1, 1)),
    )
    return Wire(points, pairs[longest])


def _moving_joints(skeleton: Skeleton, flesh: SkinnedVertices | None) -> Bools:
    """The joints that carry flesh and those between them: no controls, and no roots above the body."""
    if flesh is None:
        return skeleton.figure_joints
    carriers = np.zeros(len(skeleton), int)
    carriers[flesh.bound_joints[flesh.bindings[flesh.weights > 0]]] = 1
    beneath = carriers.copy()
    for level in skeleton.levels[:0:-1]:
        np.add.at(beneath, skeleton.parents[level], beneath[level])
    above_all = np.zeros(len(skeleton), bool)
    only_branch = (beneath == carriers.sum()) & (skeleton.parents >= 0)
    above_all[skeleton.parents[only_branch]] = True
    return np.asarray((beneath > 0) & ~above_all)


def _configure(figure: Figure, options: StyleOptions) -> Wire:
    vertices = figure.mesh.vertices if figure.mesh else None
    return stick_figure(figure.model.skeleton, vertices, figure.rest_vertices, options.budget)


BONES: Style[Figure] = Style(
    analyse=lambda figure: figure, configure=_configure, flat=False, needs_budget=True
)
