"""Finding which way up a humanoid stands, and which way it looks, to the nearest right angle."""

from dataclasses import replace

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._humanoid.roles import find_roles, roles_by_name
from rigcompile._rig.model import Model

_CLIP_SAMPLES = 64
_RIGHT_ANGLE = np.pi / 2

_TRUNK_TOP = ("head", "leftUpperArm", "rightUpperArm")
_THIGHS = ("leftUpperLeg", "rightUpperLeg")
_FEET = ("leftFoot", "rightFoot")


def orient_capture(model: Model) -> Model:
    """Set a motion capture's up axis and facing from its motion, since BVH fixes no axes."""
    # Finding roles by shape needs an up axis already, so guess one from the rest pose's extent.
    _, height, depth = np.ptp(model.skeleton.rest_world[:, :3, 3], axis=0)
    roles = find_roles(replace(model, z_up=bool(depth > 2 * height)))
    positions = _positions_in_first_clip(model)
    if not all(thigh in roles for thigh in _THIGHS):
        return model
    model = replace(model, z_up=_stands_along_z(roles, positions))
    return replace(model, facing=_facing(roles, positions @ model.upright.T))


def orient_character(model: Model) -> Model:
    """Set a character's up axis and facing from its rest pose.

    glTF says y up and looking along +z. That is overruled only where named joints all say
    otherwise.
    """
    roles = roles_by_name(model.skeleton)
    rest_positions = model.skeleton.rest_world[None, :, :3, 3]
    z_up = _stands_along_z(roles, rest_positions)
    if z_up and model.clips:
        # Some files lie down at rest, and stand up in their clips.
        z_up = _stands_along_z(roles, _positions_in_first_clip(model))
    if z_up:
        model = replace(model, z_up=True)
    if not {*_THIGHS, "leftFoot", "leftToes"} <= roles.keys():
        return model

    to_y_up = replace(model, facing=0).upright
    rotated = replace(model, facing=_facing(roles, rest_positions @ to_y_up.T))
    # The thighs alone would mislead in a mirrored rig, so the toes must point forwards too.
    foot_to_toes = rest_positions[0, roles["leftToes"]] - rest_positions[0, roles["leftFoot"]]
    sideways, _, forwards = rotated.upright @ foot_to_toes
    return rotated if forwards > abs(sideways) else model


def _positions_in_first_clip(model: Model) -> Floats:
    """Sample the joints' (F, J, 3) positions in model space, through the first clip."""
    clip = model.clips[model.keyed_clips[0]]
    times = np.linspace(clip.start, clip.end, _CLIP_SAMPLES)
    matrices = model.skeleton.world(model.evaluate(clip, times))
    return matrices[..., :3, 3]


def _stands_along_z(roles: dict[str, int], positions: Floats) -> bool:
    """Tell whether the trunk and the legs run along +z, on average over (F, J, 3) positions."""
    top = _mean_position(roles, _TRUNK_TOP, positions)
    thighs = _mean_position(roles, _THIGHS, positions)
    feet = _mean_position(roles, _FEET, positions)
    if top is None or thighs is None or feet is None:
        return False
    _, trunk_y, trunk_z = top - thighs
    # An animal's trunk runs along z too, but its legs do not carry on from it.
    _, leg_y, leg_z = thighs - feet
    return bool(trunk_z > abs(trunk_y) and leg_z > abs(leg_y))


def _mean_position(
    roles: dict[str, int], wanted: tuple[str, ...], positions: Floats
) -> Floats | None:
    """Average (F, J, 3) positions over the frames and the wanted roles, if any is known."""
    joints = [roles[role] for role in wanted if role in roles]
    if not joints:
        return None
    return np.asarray(positions[:, joints].mean(axis=(0, 1)))


def _facing(roles: dict[str, int], positions_y_up: Floats) -> float:
    """Find the multiple of a right angle about y that brings the left thigh nearest to +x."""
    left = positions_y_up[:, roles["leftUpperLeg"]]
    right = positions_y_up[:, roles["rightUpperLeg"]]
    x, _, z = (left - right).mean(axis=0)
    right_angles = round(np.arctan2(z, x) / _RIGHT_ANGLE)
    return float(_RIGHT_ANGLE * right_angles)
