"""Binding an actor's `[[ik]]` tables: their chains and their targets."""

from dataclasses import replace

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._bind.joints import find_joint
from rigcompile._bind.notes import bind_notes
from rigcompile._bind.scope import ORIGIN_POINT, Scope
from rigcompile._errors import RigError
from rigcompile._humanoid.roles import find_roles
from rigcompile._humanoid.shape import SIDES
from rigcompile._ik import targets
from rigcompile._ik.constraints import Goal
from rigcompile._ik.limbs import find_two_bones, hinge_axis, limb_above
from rigcompile._ik.sight import Limb, StagePoint
from rigcompile._ik.touches import NoteTarget
from rigcompile._maths import transforms
from rigcompile._maths.curves import Curve
from rigcompile._maths.vectors import unit
from rigcompile._rig.model import Model
from rigcompile._rig.pose import Pose
from rigcompile._rig.skeleton import Skeleton
from rigcompile._scene.schema_ik import (
    IkSpec,
    JointTargetSpec,
    NoteTargetSpec,
    StageTargetSpec,
    TargetSpec,
)
from rigcompile._scene.toml import KeyPath
from rigcompile._scene.values import Animated, Parameter


def bind_goal(scope: Scope, index: int, samples: Pose) -> Goal | None:
    """Resolve one `[[ik]]` table, or give None if its joints make no chain.

    Sample poses of the clips show which way its joints bend.
    """
    table = scope.spec.ik[index]
    model = scope.model
    path = ("ik", index)
    joints = _find_named_joints(scope, table, path)
    aim_weights = {}
    for name, aim_weight in table.shares.items():
        with scope.at(*path, "shares", name):
            aim_weights[scope.joint(name)] = aim_weight
    target = _bind_target(scope, table.target, (*path, "target"))
    pole = _bind_point(scope, table.pole, (*path, "pole")) if table.pole else None
    weight = scope.curve(table.weight, (*path, "weight"))
    twist = scope.curve(table.twist, (*path, "twist"))
    if joints is None:
        return None

    with scope.at(*path):
        tip = joints["tip"]
        root, mid = _find_chain(model, table, joints, list(aim_weights))
        lineage = model.skeleton.lineage(tip)
        chain = lineage[lineage.index(root) :]
        bending = chain if mid is None else [root, mid, tip]
        if isinstance(target, StagePoint | NoteTarget) and table.solver != "aim":
            target = replace(target, limb=_reaching_limb(model, root, tip, mid))
        return Goal(
            key_path=("actor", scope.name, *path),
            solver=table.solver,
            root=root,
            tip=tip,
            target=target,
            weight=weight,
            hinges={} if table.solver == "aim" else _find_hinges(model, samples, bending),
            mid=mid,
            pole=pole,
            orientation=_bind_orientation(scope, table.orientation, (*path, "orientation"), tip),
            twist=twist,
            soften=table.soften,
            forward=unit(np.array(table.forward) if table.forward else _front_axis(model, tip)),
            aim_weights=aim_weights or dict.fromkeys(chain, 1.0),
            max_angle=None if table.angle is None else np.radians(table.angle),
        )
    return None


def _find_named_joints(scope: Scope, table: IkSpec, path: KeyPath) -> dict[str, int] | None:
    """Find the joints that a table names, by key, or give None if one is unknown."""
    named = {"tip": table.tip, "root": table.root, "mid": table.mid}
    given = {key: name for key, name in named.items() if name is not None}
    joints = {}
    for key, name in given.items():
        with scope.at(*path, key):
            joints[key] = scope.joint(name)
    return joints if len(joints) == len(given) else None


def _find_chain(
    model: Model, table: IkSpec, joints: dict[str, int], aiming: list[int]
) -> tuple[int, int | None]:
    """Find a chain's root, and for two bones its middle joint, where the table leaves them out."""
    skeleton = model.skeleton
    tip = joints["tip"]
    root = joints.get("root")
    chose_nothing = "solver" not in table.model_fields_set and root is None
    if chose_nothing and tip == find_roles(model).get("head"):
        raise RigError(
            f"{skeleton.label(tip)} ends no limb. "
            'To make it look at the target, add solver = "aim".'
        )
    if table.solver == "two_bone":
        return find_two_bones(model, tip, root, joints.get("mid"))
    if table.solver == "aim":
        lineage = skeleton.lineage(tip)
        candidates = [*aiming, tip if root is None else root]
        _require_above(skeleton, candidates, tip, lineage)
        return min(candidates, key=lineage.index), None
    if root is not None:
        _require_above(skeleton, [root], tip, skeleton.lineage(tip)[:-1])
        return root, None
    limb = limb_above(skeleton, tip)
    if not limb:
        raise RigError(
            f"{skeleton.label(tip)} has no limb of its own above it. Give the chain's `root`."
        )
    return limb[0], None


def _require_above(skeleton: Skeleton, joints: list[int], tip: int, allowed: list[int]) -> None:
    for joint in joints:
        if joint not in allowed:
            raise RigError(
                f"{skeleton.label(joint)} is not above {skeleton.label(tip)}, so they are no chain."
            )


def _find_hinges(model: Model, samples: Pose, joints: list[int]) -> dict[int, Floats]:
    """Find the axis that each joint between the first and the last bends about."""
    trios = zip(joints, joints[1:], joints[2:], strict=False)
    return {mid: hinge_axis(model, samples, root, mid=mid, tip=tip) for root, mid, tip in trios}


def _front_axis(model: Model, joint: int) -> Floats:
    """Find the direction, in a joint's own space, in which the character faces at rest."""
    to_joint = transforms.inverse3(model.skeleton.rest_world[joint, :3, :3])
    return np.asarray(to_joint @ model.upright[2])


def _reaching_limb(model: Model, root: int, tip: int, mid: int | None) -> Limb:
    """Find the arm at the end of a chain, so that a spine leans only for what the arm cannot do."""
    skeleton = model.skeleton
    if mid is None:
        roles = find_roles(model)
        shoulders = [roles.get(f"{side}UpperArm") for side in SIDES]
        lineage = skeleton.lineage(tip)
        chain = lineage[lineage.index(root) : -1]
        root = next((joint for joint in chain if joint in shoulders), root)
    parent = int(skeleton.parents[root])
    return Limb(root, tip, _front_axis(model, parent) if parent >= 0 else model.upright[2])


def _bind_target(scope: Scope, value: TargetSpec, path: KeyPath) -> targets.Target | NoteTarget:
    if not isinstance(value, NoteTargetSpec):
        return _bind_point(scope, value, path)
    with scope.at(*path):
        return bind_notes(scope, value)
    return targets.KeyedPoint(Curve.constant(ORIGIN_POINT))


def _bind_point(
    scope: Scope, value: Animated | JointTargetSpec | StageTargetSpec, path: KeyPath
) -> targets.Target:
    if isinstance(value, StageTargetSpec):
        return StagePoint(scope.curve(value.stage, (*path, "stage"), stand_in=ORIGIN_POINT))
    if isinstance(value, JointTargetSpec):
        return targets.JointPoint(_bind_joint(scope, value, path), value.offset)
    if _is_word(value, "camera") and "camera" not in scope.spec.param:
        return targets.CameraPoint()
    return targets.KeyedPoint(scope.curve(value, path, stand_in=ORIGIN_POINT))


def _bind_orientation(
    scope: Scope, value: Animated | JointTargetSpec | None, path: KeyPath, tip: int
) -> targets.Target | None:
    if value is None:
        return None
    if isinstance(value, JointTargetSpec):
        return targets.JointOrientation(_bind_joint(scope, value, path))
    if _is_word(value, "keep"):
        return targets.JointOrientation(targets.JointReference(tip))
    at_rest = transforms.orientation(scope.model.skeleton.rest_world[tip])
    return targets.KeyedOrientation(scope.curve(value, path, stand_in=ORIGIN_POINT), at_rest)


def _is_word(value: Animated, word: str) -> bool:
    return isinstance(value, Parameter) and value.name == word


def _bind_joint(scope: Scope, table: JointTargetSpec, path: KeyPath) -> targets.JointReference:
    actor = table.actor or scope.name
    with scope.at(*path):
        model = scope.models.of_actor(actor, scope.origin.path.name)
        joint = find_joint(model, table.joint)
        return targets.JointReference(joint, None if actor == scope.name else actor)
    return targets.JointReference(0)
