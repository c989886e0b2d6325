"""Making spring bones and colliders from a model's rigid bodies and joints.

A dynamic body makes its bone swing, and a body that follows its bone is a collider. The joint
above a body bounds its swing. Joints that tie neighbouring chains together have no counterpart:
`_ik/skirt.py` keeps the legs within a skirt, with or without them.
"""

from typing import NamedTuple

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, Ints
from rigcompile._formats.mmd.document import ModelFile, RigidBody
from rigcompile._maths import quaternions
from rigcompile._maths.vectors import dot, length, unit
from rigcompile._rig.physics import CapsuleCollider, Physics, Point, SpringBone, SpringChain
from rigcompile._rig.skeleton import Skeleton

_UNITS_A_METRE = 12.5
_GRAVITY = (0.0, -9.8 * _UNITS_A_METRE, 0.0)
# MMD's hair hangs by its weight and its joints. Without the ties, this keeps its modelled shape.
_STIFFNESS = 20 * _UNITS_A_METRE
# About critical for a link of hair. A spring bone does not pull back on its parent, so with a
# body's own damping, which is far less, a swing would grow down a chain as in a whip.
_DRAG = 0.4
_MIN_SWING = np.radians(10)  # MMD's joints give way even where their limits are 0.
_MIN_LENGTH = 0.01

_BOX = 1
_CAPSULE = 2


class _Capsules(NamedTuple):
    """C colliders in model space, at rest."""

    starts: Floats  # (C, 3)
    ends: Floats  # (C, 3)
    radii: Floats  # (C,)
    groups: Ints  # (C,)
    masks: Ints  # (C,)


def make_physics(file: ModelFile, skeleton: Skeleton, roles: dict[str, int]) -> Physics:
    """Make the model's springs. The bones that carry its humanoid `roles` never swing."""
    bodies = {
        index: body for index, body in enumerate(file.bodies) if 0 <= body.bone < len(file.bones)
    }
    in_body = {ancestor for bone in roles.values() for ancestor in skeleton.lineage(bone)}
    swinging: dict[int, RigidBody] = {}
    for body in bodies.values():
        if body.is_dynamic and body.bone not in in_body:
            swinging.setdefault(body.bone, body)
    fixed = [body for body in bodies.values() if not body.is_dynamic]
    pair_count = len(swinging) * len(fixed)
    _limits.check(pair_count, _limits.MMD_BODY_PAIRS, "pairs of rigid bodies", "Delete some.")

    positions = skeleton.rest_world[:, :3, 3]
    capsules = _capsules(fixed)
    max_angles = _max_angles(file, bodies, skeleton)
    by_colliders: dict[tuple[int, ...], list[SpringBone]] = {}
    for bone, body in swinging.items():
        children = [
            child for child in np.flatnonzero(skeleton.parents == bone) if child in swinging
        ]
        tail = _tail(body.position - positions[bone], positions[children] - positions[bone])
        if length(tail) < _MIN_LENGTH:
            continue
        colliders, hit_radius = _collisions(body, positions[bone] + tail, capsules)
        spring = SpringBone(
            joint=bone,
            tail=_point(tail),
            stiffness=_STIFFNESS,
            drag=_DRAG,
            gravity=_GRAVITY,
            hit_radius=hit_radius,
            max_angle=max_angles.get(bone, np.pi),
        )
        by_colliders.setdefault(colliders, []).append(spring)

    chains = [SpringChain(bones=tuple(bones), colliders=key) for key, bones in by_colliders.items()]
    return Physics(chains=tuple(chains), colliders=_colliders(fixed, capsules, positions))


def _point(vector: Floats) -> Point:
    x, y, z = vector.tolist()
    return x, y, z


def _tail(to_body: Floats, to_children: Floats) -> Floats:
    """Choose the swinging child that lies most nearly beyond the body, or else the body's end."""
    to_children = to_children[length(to_children) >= _MIN_LENGTH]
    if not len(to_children):
        return 2 * to_body
    return np.asarray(to_children[dot(unit(to_children), to_body).argmax()])


def _shape(body: RigidBody) -> tuple[Floats, float]:
    """Give half the axis, in model space, and the radius of the capsule that fits in a body."""
    half_axis = np.zeros(3)
    radius = body.size[0]
    if body.shape == _CAPSULE:
        half_axis[1] = body.size[1] / 2
    elif body.shape == _BOX:
        radius = body.size.min()
        half_axis[body.size.argmax()] = body.size.max() - radius
    rotation = quaternions.from_euler(body.angles[[2, 0, 1]], "zxy")
    return quaternions.rotate(rotation, half_axis), float(radius)


def _capsules(bodies: list[RigidBody]) -> _Capsules:
    shapes = [_shape(body) for body in bodies]
    centres = np.array([body.position for body in bodies]).reshape(-1, 3)
    half_axes = np.array([half_axis for half_axis, _ in shapes]).reshape(-1, 3)
    return _Capsules(
        starts=centres - half_axes,
        ends=centres + half_axes,
        radii=np.array([radius for _, radius in shapes]),
        groups=np.array([body.group for body in bodies], int),
        masks=np.array([body.mask for body in bodies], int),
    )


def _colliders(
    bodies: list[RigidBody], capsules: _Capsules, positions: Floats
) -> tuple[CapsuleCollider, ...]:
    return tuple(
        CapsuleCollider(
            joint=body.bone,
            start=_point(capsules.starts[index] - positions[body.bone]),
            end=_point(capsules.ends[index] - positions[body.bone]),
            radius=float(capsules.radii[index]),
        )
        for index, body in enumerate(bodies)
    )


def _collisions(
    body: RigidBody, tail_model: Floats, capsules: _Capsules
) -> tuple[tuple[int, ...], float]:
    """Choose the colliders that a body's tail meets, and its radius.

    The tail is not the body, so it may touch at rest what the body does not. Its radius shrinks to
    clear those, and it passes through any that it lies within, or the rest pose would be bent.
    """
    accepts = (body.mask >> capsules.groups) & 1
    is_accepted = (capsules.masks >> body.group) & 1
    axes = capsules.ends - capsules.starts
    from_starts = tail_model - capsules.starts
    along = dot(from_starts, unit(axes)).clip(0, length(axes))
    clearances = length(from_starts - along[:, None] * unit(axes)) - capsules.radii

    met = np.flatnonzero((accepts & is_accepted != 0) & (clearances >= 0))
    _, radius = _shape(body)
    return tuple(met.tolist()), float(clearances[met].min(initial=radius))


def _max_angles(
    file: ModelFile, bodies: dict[int, RigidBody], skeleton: Skeleton
) -> dict[int, float]:
    """Find how far each bone may swing, from the joint that hangs it on a bone above it."""
    angles: dict[int, float] = {}
    for joint in file.joints:
        if joint.first not in bodies or joint.second not in bodies:
            continue
        ends = (bodies[joint.first].bone, bodies[joint.second].bone)
        widest = np.abs(joint.angle_limits).max()
        for upper, lower in (ends, ends[::-1]):
            if upper in skeleton.lineage(lower)[:-1]:
                angles.setdefault(lower, float(np.clip(widest, _MIN_SWING, np.pi)))
    return angles
