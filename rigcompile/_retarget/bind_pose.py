"""Recovering the pose that a skin was bound in, where the nodes were saved in another."""

from dataclasses import replace

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._humanoid.shape import SIDES, mean_leg_length
from rigcompile._maths import quaternions, transforms
from rigcompile._maths.vectors import TINY, length
from rigcompile._rig.model import Model
from rigcompile._rig.skeleton import Skeleton

_SAME_ORIENTATION = np.cos(np.radians(2) / 2)  # the dot product of two quaternions
_ANKLE_HEIGHTS = (0.0, 0.3)  # leg lengths; the range for a figure that stands on the floor


def bind_skeleton(
    model: Model, skeleton: Skeleton, roles: dict[str, int], hips: int
) -> Skeleton | None:
    """Make a skeleton rest with its body in the bind pose. Hair, props and scales stay as stored.

    Returns:
        None if there is no bind pose, or it is the rest pose already.
    """
    body = {joint for end in roles.values() for joint in skeleton.lineage(end)}
    binds = {joint: bind for joint, bind in _bind_matrices(model).items() if joint in body}
    joints = [joint for joint in np.concatenate(skeleton.levels).tolist() if joint in binds]
    if not joints:
        return None
    bound = transforms.orientation(np.array([binds[joint] for joint in joints]))
    stored = transforms.orientation(skeleton.rest_world[joints])
    changes = quaternions.multiply(stored, quaternions.inverse(bound))
    if (np.abs(changes @ changes[0]) > _SAME_ORIENTATION).all():
        return None

    # The mesh may have axes of its own. They differ by right angles; what is left is the pose.
    mesh_to_model = _nearest_right_angles(quaternions.to_matrix(changes[0]))
    orientations = quaternions.multiply(quaternions.from_matrix(mesh_to_model), bound)
    posed = with_orientations(skeleton, dict(zip(joints, orientations, strict=True)))

    top = joints[0]
    sizes = [length(matrix[:3, 0]) for matrix in (skeleton.rest_world[top], binds[top])]
    top_model = sizes[0] / max(sizes[1], TINY) * mesh_to_model @ binds[top][:3, 3]
    up = model.upright[1]
    rise = (top_model - posed.rest_world[top, :3, 3]) @ up
    ankles = [roles[side + "Foot"] for side in SIDES]
    positions = posed.rest_world[:, :3, 3]
    ankle_height = (positions[ankles] @ up).min()
    lowest, highest = mean_leg_length(roles, positions) * np.array(_ANKLE_HEIGHTS)
    if not lowest < ankle_height + rise < highest:
        # The mesh has an origin of its own too, so the stored feet must show the floor.
        rise = (skeleton.rest_world[ankles, :3, 3] @ up).min() - ankle_height
    return _moved(posed, hips, rise * up)


def with_orientations(skeleton: Skeleton, orientations: dict[int, Floats]) -> Skeleton:
    """Make some joints rest at these (4,) orientations in model space. Others ride along."""
    rest = skeleton.rest.repeated(1)
    reached = {-1: np.array(quaternions.IDENTITY)}
    for joint in np.concatenate(skeleton.levels).tolist():
        parent = reached[int(skeleton.parents[joint])]
        if joint in orientations:
            # A negative scale on some of its axes is a half turn of its own.
            flip = transforms.orientation(np.diag(np.sign(rest.scale[0, joint])))
            local = quaternions.multiply(quaternions.inverse(parent), orientations[joint])
            rest.rotation[0, joint] = quaternions.multiply(local, quaternions.inverse(flip))
            reached[joint] = orientations[joint]
        else:
            local = transforms.compose(np.zeros(3), rest.rotation[0, joint], rest.scale[0, joint])
            reached[joint] = quaternions.multiply(parent, transforms.orientation(local))
    return replace(skeleton, rest=rest)


def _bind_matrices(model: Model) -> dict[int, Floats]:
    """Find each skinned joint's (4, 4) matrix in its mesh's space. The first skin's counts."""
    if not model.mesh:
        return {}
    vertices = model.mesh.vertices
    binds: dict[int, Floats] = {}
    for joint, inverse in zip(vertices.bound_joints.tolist(), vertices.inverse_binds, strict=True):
        is_rigid_part = np.array_equal(inverse, np.eye(4))
        if model.skeleton.in_skin[joint] and not is_rigid_part:
            binds.setdefault(joint, transforms.inverse(inverse))
    return binds


def _nearest_right_angles(rotation: Floats) -> Floats:
    """Find the (3, 3) rotation near to this one that takes axes to axes."""
    remaining = np.abs(rotation)
    snapped = np.zeros((3, 3))
    for _ in range(3):
        row, column = np.unravel_index(remaining.argmax(), (3, 3))
        snapped[row, column] = np.sign(rotation[row, column])
        remaining[row] = remaining[:, column] = -1
    return transforms.nearest_rotation(snapped)


def _moved(skeleton: Skeleton, joint: int, offset_model: Floats) -> Skeleton:
    rest = skeleton.rest.repeated(1)
    parent_to_model = skeleton.world_of(rest, int(skeleton.parents[joint]))[0]
    rest.translation[0, joint] += transforms.inverse3(parent_to_model[:3, :3]) @ offset_model
    return replace(skeleton, rest=rest)
