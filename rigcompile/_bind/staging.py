"""Binding the keys that say where an actor stands, and how much of it is seen."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rigcompile._bind.joints import find_joint
from rigcompile._bind.scope import ORIGIN_POINT, Scope
from rigcompile._errors import RigError, unknown
from rigcompile._maths.curves import Curve
from rigcompile._rig.camera import CameraMotion
from rigcompile._scene.values import SHOTS, Parameter
from rigcompile._stage.placement import Staging


class Parent(NamedTuple):
    """The joint that holds a prop."""

    actor: str
    joint: int


def bind_staging(scope: Scope) -> Staging:
    """Resolve an actor's keys about placing. A prop goes wherever its holder does."""
    spec = scope.spec

    def optional_curve(key: str, stand_in: object) -> Curve | None:
        value = getattr(spec, key)
        return None if value is None else scope.curve(value, (key,), stand_in)

    is_prop = spec.parent is not None
    shots = Curve.constant(0) if is_prop else _bind_shots(scope)
    return Staging(
        place="stage" if is_prop else spec.place,
        size=scope.curve(spec.size, ("size",), stand_in=1.0),
        depth=None if is_prop else spec.depth,
        yaw=optional_curve("yaw", 0.0),
        rotation=optional_curve("rotation", ORIGIN_POINT),
        position=optional_curve("position", ORIGIN_POINT),
        mirror=spec.mirror,
        shots=shots,
        camera=None if is_prop else _bind_camera(scope, shots),
        may_follow="root_motion" not in spec.model_fields_set,
    )


def bind_parent(scope: Scope) -> Parent | None:
    """Find the joint that holds a prop."""
    parent = scope.spec.parent
    if parent:
        with scope.at("parent"):
            holder = scope.models.of_actor(parent.actor, scope.origin.path.name)
            return Parent(parent.actor, find_joint(holder, parent.joint))
    return None


def _bind_shots(scope: Scope) -> Curve:
    """Number the shots, so that they can be eased between."""
    given = scope.spec.shot
    with scope.at("shot"):
        if isinstance(given, Parameter) and given.name not in scope.spec.param:
            raise unknown("shot", given.name, [*SHOTS, *scope.spec.param])
        names = scope.curve(given, ("shot",), stand_in=SHOTS[0])
        shots = replace(names, values=np.array([SHOTS.index(name) for name in names.values], float))
        if shots.values.any() and scope.spec.place == "stage":
            raise RigError('place = "stage" is not fitted, so it has no shots. Choose a place.')
        if isinstance(given, Parameter):  # A parameter's names always step.
            return replace(shots, eases=("step",) * len(shots.eases))
        return shots
    return Curve.constant(0)


def _bind_camera(scope: Scope, shots: Curve) -> CameraMotion | None:
    if scope.spec.camera:
        with scope.at("camera"):
            if shots.values.any():
                raise RigError("a camera chooses its own shots. Give `shot` or `camera`, not both.")
            if scope.spec.place == "stage":
                raise RigError(
                    'place = "stage" is not fitted, so it has no camera. Choose a place.'
                )
            return scope.models.camera(scope.spec.camera)
    return None
