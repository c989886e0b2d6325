"""Binding what a scene asks of an actor's body: limits, planted feet, goals and springs."""

from typing import TYPE_CHECKING

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._bind.goals import bind_goal
from rigcompile._bind.limits import bind_limits
from rigcompile._bind.scope import Scope
from rigcompile._errors import RigError
from rigcompile._humanoid.roles import find_roles
from rigcompile._humanoid.shape import SIDES
from rigcompile._ik.constraints import Constraints, Floor, Goal, Leg, Spring
from rigcompile._ik.limbs import find_two_bones, hinge_axis, main_child
from rigcompile._ik.sight import StagePoint
from rigcompile._ik.targets import CameraPoint, JointOrientation, JointPoint
from rigcompile._ik.touches import NoteTarget
from rigcompile._maths import transforms
from rigcompile._maths.vectors import length
from rigcompile._rig.model import Model
from rigcompile._rig.pose import Pose
from rigcompile._rig.skeleton import Skeleton
from rigcompile._scene.schema_ik import SpringSpec

if TYPE_CHECKING:
    from rigcompile._ik.physics_rig import SpringRig

_USUAL_TOE = np.array([0.0, -0.1, 0.18])  # from the ankle, in leg lengths: left, up and forward


def bind_constraints(scope: Scope, samples: Pose, rest_vertices: Floats) -> Constraints:
    """Resolve all of an actor's constraints.

    Args:
        scope: The actor.
        samples: Poses of its clips, which show the way that each joint bends.
        rest_vertices: (V, 3), which show where its soles are.
    """
    limits = bind_limits(scope, samples)
    legs = _bind_legs(scope, samples)
    springs = _bind_springs(scope)
    bound = [bind_goal(scope, index, samples) for index in range(len(scope.spec.ik))]
    goals = tuple(goal for goal in bound if goal)
    points = [point for goal in goals for point in (goal.target, goal.pole)]
    return Constraints(
        limits=limits,
        legs=legs,
        floor=_bind_floor(scope, rest_vertices),
        goals=goals,
        springs=springs,
        physics=_bind_physics(scope, springs, goals, rest_vertices),
        follows=_followed_actors(goals),
        watches_camera=any(
            isinstance(each, CameraPoint | StagePoint | NoteTarget) for each in points
        ),
    )


def _followed_actors(goals: tuple[Goal, ...]) -> dict[str, int]:
    follows: dict[str, int] = {}
    for goal in goals:
        for target in (goal.target, goal.pole, goal.orientation):
            if isinstance(target, JointPoint | JointOrientation) and target.reference.actor:
                follows.setdefault(target.reference.actor, goal.index)
    return follows


def _bind_floor(scope: Scope, rest_vertices: Floats) -> Floor:
    table = scope.spec.floor
    soles = float((rest_vertices @ scope.model.to_y_up[1]).min())
    height = soles if table.height is None else table.height
    return Floor(height, np.tan(np.radians(table.slope)), soles)


def _bind_legs(scope: Scope, samples: Pose) -> tuple[Leg, ...]:
    ankles = scope.spec.plant_feet or []
    if ankles is True:
        ankles = []
        with scope.at("plant_feet"):
            ankles = _find_ankles(scope.model)
    legs = []
    for ankle in ankles:
        with scope.at("plant_feet"):
            legs.append(_find_leg(scope.model, scope.joint(ankle), samples))
    return tuple(legs)


def _find_ankles(model: Model) -> list[str | int]:
    roles = find_roles(model)
    ankles: list[str | int] = [roles[f"{side}Foot"] for side in SIDES if f"{side}Foot" in roles]
    if not ankles:
        raise RigError(
            f"cannot find feet in {model.name}: each leg must be a chain of hip, knee and ankle. "
            'If it has such legs, name the ankles, as in plant_feet = ["foot.L", "foot.R"].'
        )
    return ankles


def _find_leg(model: Model, ankle: int, samples: Pose) -> Leg:
    skeleton = model.skeleton
    hip, knee = find_two_bones(model, ankle)
    bones = np.diff(skeleton.rest_world[[hip, knee, ankle], :3, 3], axis=0)
    if not length(bones).all():
        raise RigError(
            f"the leg of {skeleton.label(ankle)} has a bone of no length, so it cannot bend."
        )
    hinge = hinge_axis(model, samples, hip, mid=knee, tip=ankle)
    return Leg(hip, knee, ankle, hinge, _find_toe(model, ankle, float(length(bones).sum())))


def _find_toe(model: Model, ankle: int, leg_length: float) -> Floats:
    """Find the ball of a foot in its ankle's space. A humanoid with no joint there gets a guess."""
    skeleton = model.skeleton
    roles = find_roles(model)
    side = next((side for side in SIDES if roles.get(f"{side}Foot") == ankle), None)
    toe = roles.get(f"{side}Toes", main_child(skeleton, ankle))
    to_ankle = transforms.inverse(skeleton.rest_world[ankle])
    if toe is not None and ankle in skeleton.lineage(toe):
        return transforms.apply(to_ankle, skeleton.rest_world[toe, :3, 3])
    if side is None:
        return np.zeros(3)
    return np.asarray(to_ankle[:3, :3] @ (leg_length * _USUAL_TOE @ model.upright))


def _bind_springs(scope: Scope) -> tuple[Spring, ...]:
    skeleton = scope.model.skeleton
    by_joint: dict[int, Spring] = {}  # A later table wins a joint.
    for index, table in enumerate(scope.spec.spring):
        for name in table.joint:
            with scope.at("spring", index, "joint"):
                springs = _springs_below(skeleton, scope.joint(name), table)
                if not springs:
                    raise RigError(
                        f"{name} has no joint below it, so it has no bone to swing. "
                        "Name its parent."
                    )
                by_joint |= {spring.joint: spring for spring in springs}
    parents_first = np.concatenate(skeleton.levels).tolist()
    return tuple(by_joint[joint] for joint in parents_first if joint in by_joint)


def _bind_physics(
    scope: Scope, springs: tuple[Spring, ...], goals: tuple[Goal, ...], rest_vertices: Floats
) -> "SpringRig | None":
    """Take the model's own spring bones, but for those that the scene's springs or goals drive."""
    model = scope.model
    if not (scope.spec.physics and model.physics.chains):
        return None
    from rigcompile._ik.physics_rig import make_spring_rig  # Few models need these modules.
    from rigcompile._ik.skirt import find_skirt

    skeleton = model.skeleton
    taken = {spring.joint for spring in springs}
    for goal in goals:
        taken |= set(skeleton.lineage(goal.tip)) - set(skeleton.lineage(goal.root)[:-1])
    points = np.concatenate([rest_vertices, skeleton.rest_world[skeleton.bones, :3, 3]])
    size = float(np.ptp(points, axis=0).max())
    with scope.at("physics"):
        return make_spring_rig(
            skeleton,
            model.physics,
            taken=taken,
            figure_size=size,
            skirt=scope.cache(find_skirt)(model),
        )


def _springs_below(skeleton: Skeleton, top: int, table: SpringSpec) -> list[Spring]:
    """Make a spring of every bone from one joint down."""
    springs = []
    for joint in np.flatnonzero(skeleton.subtree(top)).tolist():
        child = main_child(skeleton, joint)
        if child is not None:
            spring = Spring(
                joint=joint,
                end=skeleton.rest.translation[0, child],
                frequency=table.frequency,
                damping=table.damping,
                gravity=table.gravity,
                max_angle=np.radians(table.angle),
            )
            springs.append(spring)
    return springs
