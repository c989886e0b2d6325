"""Finding which way up a humanoid stands, and which way it looks, to the nearest right angle."""

from dataclasses import replace

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._humanoid.evidence import foot_tip, sample_positions
from rigcompile._humanoid.roles import find_roles, roles_by_name
from rigcompile._humanoid.shape import limbs_by_shape
from rigcompile._maths.vectors import length, unit
from rigcompile._rig.model import Model

_MIN_UPRIGHT_COSINE = 0.9  # between the vertical and the trunk or a leg of an unnamed humanoid
_MIN_FOOT_REACH = 0.03  # Of the leg's length. A foot that reaches less far points nowhere.
_RIGHT_ANGLE = np.pi / 2

_TRUNK_TOP = ("head", "leftUpperArm", "rightUpperArm")
_THIGHS = ("leftUpperLeg", "rightUpperLeg")
_FEET = ("leftFoot", "rightFoot")


def orient_capture(model: Model) -> Model:
    """Set a motion capture's up axis and facing from its motion, since BVH fixes no axes."""
    roles = find_roles(model)
    positions = sample_positions(model)
    if not all(thigh in roles for thigh in _THIGHS):
        return model
    model = replace(model, z_up=_stands_along_z(roles, positions))
    return replace(model, facing=_facing(roles, positions @ model.upright.T))


def orient_character(model: Model) -> Model:
    """Set a character's up axis and facing from its rest pose.

    glTF says y up and looking along +z. That is overruled only where named joints all say
    otherwise, or where an unnamed humanoid's feet point backwards.
    """
    roles = roles_by_name(model.skeleton)
    rest_positions = model.skeleton.rest_world[None, :, :3, 3]
    z_up = _stands_along_z(roles, rest_positions)
    if z_up and model.clips:
        # Some files lie down at rest, and stand up in their clips.
        z_up = _stands_along_z(roles, sample_positions(model))
    if z_up:
        model = replace(model, z_up=True)
    if not roles.keys() >= set(_THIGHS) and _unnamed_faces_back(model):
        return replace(model, facing=(model.facing + np.pi) % (2 * np.pi))
    if not {*_THIGHS, "leftFoot", "leftToes"} <= roles.keys():
        return model

    rotated = replace(model, facing=_facing(roles, rest_positions @ model.to_y_up.T))
    # The thighs alone would mislead in a mirrored rig, so the toes must point forwards too.
    foot_to_toes = rest_positions[0, roles["leftToes"]] - rest_positions[0, roles["leftFoot"]]
    sideways, _, forwards = rotated.upright @ foot_to_toes
    return rotated if forwards > abs(sideways) else model


def _unnamed_faces_back(model: Model) -> bool:
    """Tell whether a figure is shaped as a standing humanoid whose feet both point along -z."""
    positions = model.skeleton.rest_world[:, :3, 3] @ model.upright.T
    roles = limbs_by_shape(model.skeleton, positions)
    if not roles:
        return False
    shoulders = positions[[roles["leftUpperArm"], roles["rightUpperArm"]]]
    thighs = positions[[roles[role] for role in _THIGHS]]
    ankles = [roles[role] for role in _FEET]
    legs = thighs - positions[ankles]
    trunk = (shoulders - thighs).mean(axis=0)
    if (unit(np.vstack([trunk, legs]))[:, 1] < _MIN_UPRIGHT_COSINE).any():
        return False

    feet = np.array([_foot_centre(model, ankle) for ankle in ankles]) @ model.upright.T
    sideways, _, forwards = (feet - positions[ankles]).T
    return bool((-forwards > np.maximum(np.abs(sideways), _MIN_FOOT_REACH * length(legs))).all())


def _foot_centre(model: Model, ankle: int) -> Floats:
    """Find the (3,) middle of a foot's vertices at rest, or else the joint at its tip."""
    skeleton = model.skeleton
    if model.mesh:
        vertices = model.mesh.vertices
        owned = np.flatnonzero(skeleton.subtree(ankle)[vertices.main_joints])
        if len(owned):
            points = vertices.rigidly_posed(skeleton.rest_world, owned)
            return np.asarray((points.min(axis=0) + points.max(axis=0)) / 2)
    return np.asarray(skeleton.rest_world[foot_tip(skeleton, ankle), :3, 3])


def _stands_along_z(roles: dict[str, int], positions: Floats) -> bool:
    """Tell whether the trunk and a leg run along +z, on average over (F, J, 3) positions."""
    top = _mean_position(roles, _TRUNK_TOP, positions)
    thighs = _mean_position(roles, _THIGHS, positions)
    ankles = [roles[role] for role in _FEET if role in roles]
    if top is None or thighs is None or not ankles:
        return False
    _, trunk_y, trunk_z = top - thighs
    # An animal's trunk runs along z too, but neither of its legs carries on from it.
    _, legs_y, legs_z = (thighs - positions[:, ankles].mean(axis=0)).T
    return bool(trunk_z > abs(trunk_y) and (legs_z > np.abs(legs_y)).any())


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
