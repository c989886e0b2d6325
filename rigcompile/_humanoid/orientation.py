"""Which way up a humanoid stands, and which way it looks, to the nearest right angle."""

from dataclasses import replace

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._humanoid.roles import find_roles, roles_by_name
from rigcompile._humanoid.shape import ARM, LEG, SIDES
from rigcompile._rig.model import Model


def orient_capture(model: Model) -> Model:
    """BVH fixes no axes, so the performer's motion decides."""
    _, height, depth = np.ptp(model.skeleton.rest_world[:, :3, 3], axis=0)
    roles, places = find_roles(replace(model, z_up=bool(depth > 2 * height))), _in_motion(model)
    if not all(side + LEG[0] in roles for side in SIDES):
        return model
    model = replace(model, z_up=_along_z(roles, places))
    return replace(model, facing=_facing(roles, places @ model.upright.T))


def orient_character(model: Model) -> Model:
    """glTF says y up and looking along +z. It is overruled only where named joints all say otherwise."""
    roles, rest = roles_by_name(model.skeleton), model.skeleton.rest_world[None, :, :3, 3]
    # Some files lie down at rest, and stand up in their clips.
    if _along_z(roles, rest) and (not model.clips or _along_z(roles, _in_motion(model))):
        model = replace(model, z_up=True)
    if not {"leftUpperLeg", "rightUpperLeg", "leftFoot", "leftToes"} <= roles.keys():
        return model
    turned = replace(model, facing=_facing(roles, rest @ replace(model, facing=0).upright.T))
    x, _, z = turned.upright @ (rest[0, roles["leftToes"]] - rest[0, roles["leftFoot"]])
    return turned if z > abs(x) else model


def _in_motion(model: Model) -> Floats:
    """(F, J, 3) places through the first clip."""
    clip, skeleton = model.clips[0], model.skeleton
    return skeleton.world(model.evaluate(clip, np.linspace(clip.start, clip.end, 64)))[..., :3, 3]


def _along_z(roles: dict[str, int], places: Floats) -> bool:
    """Whether the trunk runs along +z, on average over (F, J, 3) places."""
    tops = [roles[role] for role in ("head", *(side + ARM[0] for side in SIDES)) if role in roles]
    thighs = [roles[side + LEG[0]] for side in SIDES if side + LEG[0] in roles]
    if not (tops and thighs):
        return False
    _, y, z = places[:, tops].mean((0, 1)) - places[:, thighs].mean((0, 1))
    # An animal's trunk does too, but its legs do not carry on from it.
    feet = [roles[side + LEG[2]] for side in SIDES if side + LEG[2] in roles]
    _, leg_y, leg_z = (
        places[:, thighs].mean((0, 1)) - places[:, feet].mean((0, 1)) if feet else (0, 1, 0)
    )
    return bool(z > abs(y) and leg_z > abs(leg_y))


def _facing(roles: dict[str, int], places: Floats) -> float:
    x, _, z = (places[:, roles["leftUpperLeg"]] - places[:, roles["rightUpperLeg"]]).mean(0)
    return float(np.pi / 2 * round(np.arctan2(z, x) / (np.pi / 2)))
