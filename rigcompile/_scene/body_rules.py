"""An actor's limits, legs and springs, with their names resolved."""

import numpy as np

from rigcompile._errors import RigError
from rigcompile._humanoid.roles import find_roles
from rigcompile._humanoid.shape import ARM, LEG, SIDES
from rigcompile._ik.chains import Chain
from rigcompile._ik.feet import Leg
from rigcompile._ik.limbs import bones_at, find_two_bones, hinge_axis, main_child
from rigcompile._ik.limits import JointLimit
from rigcompile._ik.springs import Spring
from rigcompile._maths import quaternions
from rigcompile._maths.vectors import length, perpendicular, reject, unit
from rigcompile._rig.model import Model
from rigcompile._rig.pose import Pose
from rigcompile._scene import schema_ik
from rigcompile._scene.context import Context


def resolve_limits(context: Context, samples: Pose) -> dict[int, JointLimit]:
    limits = {}
    for name, table in context.spec.limit.items():
        with context.at("limit", name):
            joint = context.joint(name)
            limits[joint] = _limit(context.model, joint, table, samples)
    return limits


def _limit(model: Model, joint: int, table: schema_ik.Limit, samples: Pose) -> JointLimit:
    skeleton, rest = model.skeleton, model.skeleton.rest
    neutral, axis = rest.rotation[0, joint], None
    child = main_child(skeleton, joint)
    # A last joint's bone carries on from its parent's.
    bone = (
        quaternions.rotate(quaternions.inverse(neutral), rest.translation[0, joint])
        if child is None
        else rest.translation[0, child] * rest.scale[0, joint]
    )
    bone = unit(bone, (0.0, 1.0, 0.0))
    if table.axis:
        axis = unit(np.array(table.axis))
        bone = unit(reject(bone, axis) * (length(reject(bone, axis)) > 1e-6), perpendicular(axis))
    elif table.hinge:
        if child is None or skeleton.parents[joint] < 0:
            raise RigError(
                "it has no bone on each side, so its hinge cannot be found. Give the `axis`."
            )
        roles, root, tip = find_roles(model), int(skeleton.parents[joint]), child
        for limb in (
            [roles.get(side + part, -1) for part in parts] for side in SIDES for parts in (ARM, LEG)
        ):
            if limb[1] == joint and limb[2] >= 0 and set(limb) <= set(skeleton.lineage(limb[2])):
                root, _, tip = limb  # It has twist joints between these, perhaps.
        upper, lower = (each[0] for each in bones_at(Chain(skeleton, rest, root, [tip]), joint))
        neutral = quaternions.multiply(quaternions.between(lower, upper), neutral)
        bone = unit(quaternions.rotate(quaternions.inverse(neutral), upper), bone)
        axis = quaternions.rotate(
            quaternions.inverse(neutral), hinge_axis(model, samples, root, joint, tip)
        )
        axis = unit(reject(axis, bone), perpendicular(bone))

    def radians(pair: tuple[float, float] | None) -> tuple[float, float] | None:
        return pair and (np.radians(pair[0]), np.radians(pair[1]))

    cone = None if table.cone is None else np.radians(table.cone)
    return JointLimit(neutral, bone, axis, radians(table.hinge), cone, radians(table.twist))


def resolve_legs(context: Context, samples: Pose) -> list[Leg]:
    model, wanted, legs = context.model, context.spec.plant_feet, []
    roles = find_roles(model) if wanted is True else {}
    feet = (
        [roles[side + LEG[2]] for side in SIDES if side + LEG[2] in roles]
        if isinstance(wanted, bool)
        else wanted
    )
    with context.at("plant_feet"):
        if wanted is True and not feet:
            raise RigError(
                f"cannot find feet in {model.name}: each leg must be a chain of hip, knee and ankle. "
                'If it has such legs, name the ankles, as in plant_feet = ["foot.L", "foot.R"].'
            )
    for foot in feet:
        with context.at("plant_feet"):
            hip, knee = find_two_bones(model, ankle := context.joint(foot))
            if not length(
                np.diff(model.skeleton.rest_world[[hip, knee, ankle], :3, 3], axis=0)
            ).all():
                raise RigError(
                    f"the leg of {model.skeleton.label(ankle)} has a bone of no length, so it cannot bend."
                )
            legs.append(Leg(hip, knee, ankle, hinge_axis(model, samples, hip, knee, ankle)))
    return legs


def resolve_springs(context: Context) -> list[Spring]:
    skeleton, springs = context.model.skeleton, {}
    for index, table in enumerate(context.spec.spring):
        for name in table.joint:
            with context.at("spring", index, "joint"):
                joints = np.flatnonzero(skeleton.subtree(context.joint(name))).tolist()
                ends = {
                    joint: child
                    for joint in joints
                    if (child := main_child(skeleton, joint)) is not None
                }
                if not ends:
                    raise RigError(
                        f"{name} has no joint below it, so it has no bone to swing. Name its parent."
                    )
                for joint, child in ends.items():
                    end, most = skeleton.rest.translation[0, child], np.radians(table.angle)
                    springs[joint] = Spring(
                        joint, end, table.frequency, table.damping, table.gravity, most
                    )
    return [
        springs[joint] for joint in np.concatenate(skeleton.levels).tolist() if joint in springs
    ]
