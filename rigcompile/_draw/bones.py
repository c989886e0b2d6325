"""The `bones` style: a stick figure, as a wire whose vertices each follow one joint."""

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._deform.figure import Figure
from rigcompile._draw.strokes import Style, StyleOptions
from rigcompile._draw.wire import Wire, Wireframe
from rigcompile._maths.vectors import length
from rigcompile._rig.mesh import MorphDeltas, SkinnedVertices
from rigcompile._rig.skeleton import Skeleton

# A leaf joint whose vertices extend further than this fraction of the figure's size carries a whole
# limb or a large head, and so gets a bone of its own.
_MIN_LEAF_BONE = 0.25


def _stick_figure(figure: Figure) -> Wireframe:
    """Join each joint of the body to its parent, with the longest bones first."""
    skeleton = figure.model.skeleton
    parents = skeleton.parents
    in_body = _body_joints(figure)
    children = np.flatnonzero(in_body & (parents >= 0) & in_body[parents])

    # There is a vertex at every joint, and then one at the tip of each leaf bone.
    vertex_joints = list(range(len(skeleton)))
    positions = list(skeleton.rest_world[:, :3, 3])
    bones = [(int(parents[child]), int(child)) for child in children]
    for leaf, tip in _leaf_tips(figure, parents[children]).items():
        bones.append((leaf, len(positions)))
        vertex_joints.append(leaf)
        positions.append(tip)

    edges = np.array(bones, int).reshape(-1, 2)
    positions_model = np.array(positions)
    lengths = length(positions_model[edges[:, 0]] - positions_model[edges[:, 1]])
    longest_first = np.argsort(-lengths, kind="stable")
    vertices = _bind_rigidly(skeleton, np.array(vertex_joints), positions_model)
    return Wireframe(vertices, edges[longest_first])


def _body_joints(figure: Figure) -> Bools:
    """Flag the joints that deform the mesh, and those between them.

    That leaves out controls, and any roots above the body.
    """
    skeleton = figure.model.skeleton
    if figure.mesh is None:
        from_bones_down = skeleton.subtree(np.flatnonzero(skeleton.bones))
        return skeleton.figure_joints & from_bones_down
    deforming = figure.mesh.vertices.influencing_joints

    deforming_in_subtree = np.zeros(len(skeleton), int)
    deforming_in_subtree[deforming] = 1
    total = deforming_in_subtree.sum()
    for level in reversed(skeleton.levels[1:]):
        np.add.at(deforming_in_subtree, skeleton.parents[level], deforming_in_subtree[level])

    in_body = deforming_in_subtree > 0
    holds_whole_body = (deforming_in_subtree == total) & (skeleton.parents >= 0)
    in_body[skeleton.parents[holds_whole_body]] = False
    return in_body


def _leaf_tips(figure: Figure, inner_joints: Ints) -> dict[int, Floats]:
    """Find where the long leaf bones end, in model space, by joint.

    A leaf is any joint that is the main influence on some vertices and is not an inner joint.
    """
    if figure.mesh is None:
        return {}
    main_joints = figure.mesh.vertices.main_joints
    figure_size = np.ptp(figure.rest_vertices, axis=0).max()
    tips = {}
    for leaf in np.setdiff1d(main_joints, inner_joints):
        origin = figure.model.skeleton.rest_world[leaf, :3, 3]
        vertices = figure.rest_vertices[main_joints == leaf]
        low = vertices.min(axis=0)
        high = vertices.max(axis=0)
        tip = low + high - origin  # the joint, mirrored through the middle of the bounding box
        if length(tip - origin) > _MIN_LEAF_BONE * figure_size:
            tips[int(leaf)] = tip.clip(low, high)
    return tips


def _bind_rigidly(skeleton: Skeleton, joints: Ints, positions_model: Floats) -> SkinnedVertices:
    """Make vertices at (V, 3) positions in the rest pose, which each follow one of (V,) joints."""
    # A joint that is scaled to nothing has no true inverse.
    inverse_axes = np.linalg.pinv(skeleton.rest_world[joints, :3, :3])
    offsets_model = positions_model - skeleton.rest_world[joints, :3, 3]
    positions_local = np.einsum("nij,nj->ni", inverse_axes, offsets_model)
    return SkinnedVertices(
        positions=positions_local.astype(np.float32),
        bindings=joints[:, None],
        weights=np.ones((len(joints), 1), np.float32),
        deltas=MorphDeltas.none(),
        bound_joints=np.arange(len(skeleton)),
        inverse_binds=np.tile(np.eye(4), (len(skeleton), 1, 1)),
    )


def _keep_longest_bones(stick_figure: Wireframe, options: StyleOptions) -> Wire:
    longest = Wireframe(stick_figure.vertices, stick_figure.edges[: options.budget])
    return Wire(longest, options)


BONES = Style(
    analyse=_stick_figure,
    configure=_keep_longest_bones,
    flat=False,
    needs_budget=True,
    draws_from="skeleton",
)
