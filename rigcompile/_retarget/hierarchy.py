"""Returning a retargeted pose to the hierarchy that the model really has."""

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._humanoid.attachment import weighted_joints
from rigcompile._maths import quaternions, transforms
from rigcompile._retarget.reference import ReferencePose
from rigcompile._rig.pose import Pose

_KEEP_YAW = (0, 1, 0, 1)  # Multiplied by this, a quaternion keeps only its twist about y.


def to_own_hierarchy(pose: Pose, ours: ReferencePose, carrier: int) -> None:
    """Rewrite a pose of the reference's skeleton, in place, as one of the model's own.

    The body stays where it is. Loose parts get the transforms that hold them to it, and a root
    that has skin or loose parts on it travels along, so that it leaves nothing behind.
    """
    own = ours.model.skeleton
    loose = np.flatnonzero(own.parents != ours.skeleton.parents).tolist()
    held = np.zeros(len(own), bool)
    if ours.model.mesh:
        held = weighted_joints(ours.model) & own.in_skin
    above = own.lineage(carrier)[:-1]
    roots = [joint for joint in above if held[joint] or joint in own.parents[loose]]

    placed = {joint: ours.skeleton.world_of(pose, joint) for joint in loose}
    if roots:
        placed[carrier] = ours.skeleton.world_of(pose, carrier)
        root = ours.skeleton.world_of(pose, roots[0])
        placed[roots[0]] = _travel(pose, ours) @ root

    for joint in sorted(placed, key=lambda joint: len(own.lineage(joint))):
        parent = own.world_of(pose, int(own.parents[joint]))
        local = transforms.inverse(parent) @ placed[joint]
        scale = own.rest.scale[0, joint]
        pose.translation[:, joint] = local[:, :3, 3]
        pose.rotation[:, joint] = transforms.orientation(local[:, :3, :3] * np.sign(scale))
        pose.scale[:, joint] = scale


def _travel(pose: Pose, ours: ReferencePose) -> Floats:
    """Find the (F, 4, 4) motion in model space that follows the hips along the ground."""
    to_upright = transforms.affine(ours.model.upright)
    hips = to_upright @ ours.skeleton.world_of(pose, ours.hips)
    standing = quaternions.inverse(ours.orientations[ours.hips])
    rotation = quaternions.multiply(transforms.orientation(hips), standing)
    yaw = quaternions.to_matrix(quaternions.normalize(rotation * _KEEP_YAW))
    shift = (hips[:, :3, 3] - yaw @ ours.positions[ours.hips]) * (1, 0, 1)
    return np.asarray(to_upright.T @ transforms.affine(yaw, shift) @ to_upright)
