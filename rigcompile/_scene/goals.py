"""An actor's `[[ik]]` tables, with their names resolved."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._errors import RigError, unknown
from rigcompile._humanoid.roles import find_roles
from rigcompile._ik.limbs import find_two_bones, unbranched
from rigcompile._maths import quaternions, transforms
from rigcompile._maths.curves import Curve
from rigcompile._maths.vectors import unit
from rigcompile._rig.pose import Pose
from rigcompile._scene.context import Context
from rigcompile._scene.schema_ik import Ik, OnJoint, Target
from rigcompile._scene.values import Parameter


class Surroundings(Protocol):
    """The rest of the scene, in one actor's model space."""

    def camera(self, seconds: Floats) -> Floats:
        """(F, 3)."""

    def joint(self, actor: str, joint: int, seconds: Floats) -> Floats:
        """(F, 4, 4): another actor's joint, after that actor's own IK."""


Locator = Callable[
    [Floats, Pose], Floats
]  # seconds, and the pose so far -> (F, 3) points or (F, 4) orientations


@dataclass(frozen=True, eq=False)
class Goal:
    index: int
    table: Ik
    root: int
    mid: int | None
    tip: int
    target: Locator
    pole: Locator | None
    orientation: Locator | None
    weight: Curve
    twist: Curve
    forward: Floats
    shares: dict[int, float]


class Goals:
    def __init__(self, context: Context, surroundings: Surroundings) -> None:
        self._context, self._surroundings = context, surroundings
        self.follows: dict[str, int] = {}  # other actors, and the first table that names each
        self.goals: list[Goal] = []
        for index, table in enumerate(context.spec.ik):
            self._add(index, table)

    def _add(self, index: int, table: Ik) -> None:
        context, skeleton = self._context, self._context.model.skeleton
        named = {
            key: name for key in ("tip", "root", "mid") if (name := getattr(table, key)) is not None
        }
        joints, shares = {}, {}
        for key, name in named.items():
            with context.at("ik", index, key):
                joints[key] = context.joint(name)
        for name, share in table.shares.items():
            with context.at("ik", index, "shares", name):
                shares[context.joint(name)] = share
        target = self._point(table.target, index, "target")
        pole = table.pole and self._point(table.pole, index, "pole")
        weight, twist = (
            context.curve(getattr(table, key), ("ik", index, key)) for key in ("weight", "twist")
        )
        if len(joints) < len(named):
            return
        with context.at("ik", index):
            tip, root, mid = joints["tip"], joints.get("root"), None
            if (
                "solver" not in table.model_fields_set
                and tip == find_roles(context.model).get("head")
                and "root" not in named
            ):
                raise RigError(
                    f'{skeleton.label(tip)} ends no limb. To make it look at the target, add solver = "aim".'
                )
            if table.solver == "two_bone":
                root, mid = find_two_bones(context.model, tip, root, joints.get("mid"))
            else:
                root = self._root(table.solver, tip, root, shares)
            path = skeleton.lineage(tip)
            front = transforms.inverse3(skeleton.rest_world[tip, :3, :3]) @ context.model.upright[2]
            forward = unit(np.array(table.forward) if table.forward else front)
            orientation = table.orientation and self._orientation(table.orientation, index, tip)
            shares = shares or dict.fromkeys(path[path.index(root) :], 1.0)
            self.goals.append(
                Goal(
                    index,
                    table,
                    root,
                    mid,
                    tip,
                    target,
                    pole,
                    orientation,
                    weight,
                    twist,
                    forward,
                    shares,
                )
            )

    def _root(self, solver: str, tip: int, root: int | None, shares: dict[int, float]) -> int:
        skeleton = self._context.model.skeleton
        path = skeleton.lineage(tip)
        for joint in (*shares, *(() if root is None else (root,))):
            if joint not in path or (joint == tip and solver != "aim"):
                raise RigError(
                    f"{skeleton.label(joint)} is not above {skeleton.label(tip)}, so they are no chain."
                )
        if solver == "aim":
            return min([tip if root is None else root, *shares], key=path.index)
        if root is None and not (limb := unbranched(skeleton, tip)):
            raise RigError(
                f"{skeleton.label(tip)} has no limb of its own above it. Give the chain's `root`."
            )
        return limb[0] if root is None else root

    def _point(self, target: Target, index: int, key: str) -> Locator:
        context = self._context
        if isinstance(target, OnJoint):
            matrices = self._joint(target, index, key)
            return lambda seconds, pose: matrices(seconds, pose)[:, :3, 3] + target.offset
        if (
            isinstance(target, Parameter)
            and target.name == "camera"
            and "camera" not in context.spec.param
        ):
            return lambda seconds, _: self._surroundings.camera(seconds)
        curve = context.curve(target, ("ik", index, key), [0.0, 0.0, 0.0])
        return lambda seconds, _: curve(context.tempo.beats(seconds))

    def _orientation(self, given: Target, index: int, tip: int) -> Locator:
        skeleton = self._context.model.skeleton
        if isinstance(given, Parameter) and given.name == "keep":
            return lambda _, pose: transforms.orientation(skeleton.world_of(pose, tip))
        if isinstance(given, OnJoint):
            matrices = self._joint(given, index, "orientation")
            return lambda seconds, pose: transforms.orientation(matrices(seconds, pose))
        curve = self._context.curve(given, ("ik", index, "orientation"), [0.0, 0.0, 0.0])

        rest, beats = transforms.orientation(skeleton.rest_world[tip]), self._context.tempo.beats
        return lambda seconds, _: quaternions.multiply(
            quaternions.from_euler(np.radians(curve(beats(seconds)))), rest
        )

    def _joint(self, target: OnJoint, index: int, key: str) -> Locator:
        context, source, joint = self._context, self._context.source, 0
        actor = target.actor or context.name
        with context.at("ik", index, key):
            if actor not in source.scene.actor:
                raise unknown("actor", actor, source.scene.actor, source.path.name)
            model = source.model(source.scene.actor[actor].model)
            joint = model.skeleton.find(target.joint, model.name)
            if actor != context.name:
                self.follows.setdefault(actor, index)
        if actor == context.name:
            return lambda _, pose: context.model.skeleton.world_of(pose, joint)
        return lambda seconds, _: self._surroundings.joint(actor, joint, seconds)
