"""Binding an actor's joint limits: finding each joint's bone, hinge and neutral rotation."""

from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._bind.scope import Scope
from rigcompile._errors import RigError
from rigcompile._humanoid.roles import find_roles
from rigcompile._humanoid.shape import ARM, LEG, SIDES
from rigcompile._ik.chains import Chain
from rigcompile._ik.limbs import hinge_axis, limb_bones, main_child
from rigcompile._ik.limits import JointLimit
from rigcompile._maths import quaternions
from rigcompile._maths.vectors import length, perpendicular, reject, unit
from rigcompile._rig.model import Model
from rigcompile._rig.pose import Pose
from rigcompile._scene.schema_ik import LimitSpec

_ALONG_THE_BONE = 1e-6  # the sine below which an axis leaves the bone no direction of its own


@dataclass(frozen=True, eq=False)
class _JointAxes:
    """What a limit's angles are measured from. Directions are in the joint's own space."""

    neutral: Floats  # (4,) local rotation
    bone: Floats
    hinge: Floats | None = None


def bind_limits(scope: Scope, samples: Pose) -> dict[int, JointLimit]:
    """Resolve the `limit` tables. Sample poses of the clips show which way a hinge bends."""
    limits = {}
    for name, table in scope.spec.limit.items():
        with scope.at("limit", name):
            joint = scope.joint(name)
            axes = _find_axes(scope.model, joint, table, samples)
            limits[joint] = JointLimit(
                neutral=axes.neutral,
                bone=axes.bone,
                axis=axes.hinge,
                hinge=_radians(table.hinge),
                cone=None if table.cone is None else np.radians(table.cone),
                twist=_radians(table.twist),
            )
    return limits


def _radians(degrees: tuple[float, float] | None) -> tuple[float, float] | None:
    return None if degrees is None else (np.radians(degrees[0]), np.radians(degrees[1]))


def _find_axes(model: Model, joint: int, table: LimitSpec, samples: Pose) -> _JointAxes:
    at_rest = _axes_at_rest(model, joint)
    if table.axis:
        hinge = unit(np.array(table.axis))
        across = reject(at_rest.bone, hinge)
        bone = unit(across) if length(across) > _ALONG_THE_BONE else perpendicular(hinge)
        return _JointAxes(at_rest.neutral, bone, hinge)
    if table.hinge:
        return _axes_when_straight(model, joint, at_rest, samples)
    return at_rest


def _axes_at_rest(model: Model, joint: int) -> _JointAxes:
    rest = model.skeleton.rest
    neutral = rest.rotation[0, joint]
    child = main_child(model.skeleton, joint)
    if child is None:  # A last joint's bone carries on from its parent's.
        bone = quaternions.rotate(quaternions.inverse(neutral), rest.translation[0, joint])
    else:
        bone = rest.translation[0, child] * rest.scale[0, joint]
    return _JointAxes(neutral, unit(bone, (0.0, 1.0, 0.0)))


def _axes_when_straight(model: Model, joint: int, at_rest: _JointAxes, samples: Pose) -> _JointAxes:
    """Find the axes of an elbow or a knee, whose angles are measured from a straight limb."""
    skeleton = model.skeleton
    root, tip = _limb_around(model, joint)
    uppers, lowers = limb_bones(Chain(skeleton, skeleton.rest, root, [tip]), joint)
    straighten = quaternions.shortest_arc(lowers[0], uppers[0])
    neutral = quaternions.multiply(straighten, at_rest.neutral)

    to_joint = quaternions.inverse(neutral)
    bone = unit(quaternions.rotate(to_joint, uppers[0]), at_rest.bone)
    hinge = quaternions.rotate(to_joint, hinge_axis(model, samples, root, mid=joint, tip=tip))
    return _JointAxes(neutral, bone, unit(reject(hinge, bone), perpendicular(bone)))


def _limb_around(model: Model, joint: int) -> tuple[int, int]:
    """Find the joints at the two ends of the limb that bends at this one."""
    skeleton = model.skeleton
    parent = int(skeleton.parents[joint])
    child = main_child(skeleton, joint)
    if child is None or parent < 0:
        raise RigError(
            "it has no bone on each side, so its hinge cannot be found. Give the `axis`."
        )
    # A humanoid's limb may have twist joints between its three.
    roles = find_roles(model)
    for side in SIDES:
        for limb in (ARM, LEG):
            root, mid, tip = (roles.get(side + part, -1) for part in limb)
            if mid == joint and tip >= 0 and {root, mid} <= set(skeleton.lineage(tip)):
                return root, tip
    return parent, child
