"""The kernels that swing a model's own spring bones, and keep them out of its colliders.

A bone's tail is a particle, integrated as VRM specifies. As it stays at the bone's length, a
collider or an angle limit leaves it a cone of directions, which it is moved into exactly.

K counts the joints that matter (`slots`), B the bones and C the colliders. A *swing* is the
quaternion, in the parent's axes, that rotates a bone from its animated direction.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._ik.skirt_kernels import (
    SkirtArrays,
    about,
    hinge_of,
    opening_angle,
    place_limbs,
    plane_of,
)
from rigcompile._jit import tuples as vec
from rigcompile._jit.allocation import empty, full, zeros
from rigcompile._jit.kernel import inlined, kernel, subroutine
from rigcompile._jit.tuples import Vector

# A collider's shape.
OUTSIDE_CAPSULE = 0
INSIDE_CAPSULE = 1
PLANE = 2

# The columns of a local transform.
_TRANSLATION = 0
_ROTATION = 3
_SCALE = 7

SUBSTEPS = 3  # between two poses, so that a kick does not carry a leg past a skirt in one step
_COLLISION_PASSES = 3  # Leaving one collider may enter another.
_TINY = 1e-30


class SpringArrays(NamedTuple):
    """A model's physics as arrays. Slot 0 is model space, and parents come before children."""

    parents: Ints  # (K,) slots
    bone_of: Ints  # (K,) each slot's bone, or -1
    first_swung: int  # This slot and all later ones are bones, or hang from bones.

    tails: Floats  # (B, 3) in the joint's space
    stiffness: Floats  # (B,)
    gravity: Floats  # (B, 3)
    drag: Floats  # (B,) the fraction of velocity that is lost in 1 / drag_rate seconds
    drag_rate: float
    hit_radii: Floats  # (B,) in bone lengths, so that they scale with the joint
    min_cosines: Floats  # (B,) of the angle limits
    centers: Ints  # (B,) slots
    meets: Ints  # every bone's colliders, one bone after another
    meets_offsets: Ints  # (B + 1,) into `meets`

    collider_slots: Ints  # (C,)
    shapes: Ints  # (C,)
    starts: Floats  # (C, 3) in the joint's space
    vectors: Floats  # (C, 3) in the joint's space: from start to end, or a plane's normal
    radii: Floats  # (C,) in the joint's space

    skirt: SkirtArrays


class _State(NamedTuple):
    """What one step works on."""

    local: Floats  # (K, 10)
    world: Floats  # (K, 3, 4)
    starts: Floats  # (C, 3) in model space, as are the next two
    vectors: Floats
    radii: Floats
    tilts: Floats  # (L, 4) of the limbs under a skirt
    tails: Floats  # (B, 3) in the center's space
    velocities: Floats  # (B, 3) likewise
    retention: Floats  # (B,) the fraction of its velocity that a tail keeps in this step
    gain: Floats  # (B,) the velocity that it gains in this step from a unit of acceleration
    swings: Floats  # (B, 4)


@kernel
def simulate(rig: SpringArrays, times: Floats, local: Floats, teleports: Bools) -> Floats:
    """Simulate from the animated pose at the first time, to give (F, B, 4) swings.

    Args:
        rig: The bones and colliders.
        times: (F,) rising seconds.
        local: (F, K, 10) animated translations, rotations and scales.
        teleports: (F, B) whether a bone is carried to this pose, with no inertia. The first row
            must be true.
    """
    state = _new_state(rig)
    swings = empty((len(times), len(rig.tails), 4), np.float64)
    _copy(local[0], state.local)
    _place_swung(rig, state)
    for frame in range(len(times)):
        before = max(frame - 1, 0)
        dt = (times[frame] - times[before]) / SUBSTEPS
        _set_damping(rig, state, dt)
        for substep in range(1, SUBSTEPS + 1):
            _interpolate(local[before], local[frame], substep / SUBSTEPS, state.local)
            _step(rig, state, dt, teleports[frame])
        _copy(state.swings, swings[frame])
    return swings


@kernel
def collide(rig: SpringArrays, local: Floats, swings: Floats) -> None:
    """Correct (F, B, 4) swings in place, so that they clear the colliders in (F, K, 10) poses."""
    state = _new_state(rig)
    carried = full(len(rig.tails), True, np.bool_)
    for frame in range(len(local)):
        _copy(local[frame], state.local)
        _copy(swings[frame], state.swings)
        _place_swung(rig, state)
        _step(rig, state, 0.0, carried)
        _copy(state.swings, swings[frame])


@subroutine
def _new_state(rig: SpringArrays) -> _State:
    slots = len(rig.parents)
    bones = len(rig.tails)
    colliders = len(rig.shapes)
    world = zeros((slots, 3, 4), np.float64)
    for axis in range(3):
        world[0, axis, axis] = 1
    swings = zeros((bones, 4), np.float64)
    for bone in range(bones):
        swings[bone, 3] = 1
    return _State(
        local=zeros((slots, 10), np.float64),
        world=world,
        starts=zeros((colliders, 3), np.float64),
        vectors=zeros((colliders, 3), np.float64),
        radii=zeros(colliders, np.float64),
        tilts=zeros((len(rig.skirt.limb_slots), 4), np.float64),
        tails=zeros((bones, 3), np.float64),
        velocities=zeros((bones, 3), np.float64),
        retention=zeros(bones, np.float64),
        gain=zeros(bones, np.float64),
        swings=swings,
    )


@inlined
def _copy(source: Floats, target: Floats) -> None:
    for row in range(source.shape[0]):
        for column in range(source.shape[1]):
            target[row, column] = source[row, column]


@inlined
def _set_damping(rig: SpringArrays, state: _State, dt: float) -> None:
    """Convert drag to a step of `dt`, keeping both the rate of decay and the terminal velocity."""
    for bone in range(len(rig.drag)):
        drag = rig.drag[bone]
        retention = (1 - drag) ** (dt * rig.drag_rate)
        state.retention[bone] = retention
        state.gain[bone] = (1 - retention) / (drag * rig.drag_rate) if drag > 1e-9 else dt


@inlined
def _interpolate(start: Floats, end: Floats, t: float, local: Floats) -> None:
    """Blend two poses. The rotations are left unnormalised, which `vec.rotate` allows."""
    for slot in range(len(local)):
        alignment = 0.0
        for column in range(_ROTATION, _SCALE):
            alignment += start[slot, column] * end[slot, column]
        for column in range(local.shape[1]):
            first = start[slot, column]
            if alignment < 0 and _ROTATION <= column < _SCALE:
                first = -first
            local[slot, column] = first + t * (end[slot, column] - first)


@subroutine
def _step(rig: SpringArrays, state: _State, dt: float, carried: Bools) -> None:
    """Advance every bone, from the roots down."""
    # A collider or a center that hangs from a bone is where the last step left it.
    for slot in range(1, rig.first_swung):
        _place_joint(rig, state, slot, vec.quaternion_at(state.local, slot, _ROTATION))
    _place_colliders(rig, state)
    place_limbs(rig.skirt, state.world, state.tilts)

    for slot in range(rig.first_swung, len(rig.parents)):
        rotation = vec.quaternion_at(state.local, slot, _ROTATION)
        bone = rig.bone_of[slot]
        if bone >= 0:
            _swing_bone(rig, state, slot, dt, carried[bone])
            rotation = vec.multiply(vec.quaternion_at(state.swings, bone, 0), rotation)
        _place_joint(rig, state, slot, rotation)


@subroutine
def _place_swung(rig: SpringArrays, state: _State) -> None:
    """Place every joint as the swings have it, for a step that follows no other."""
    for slot in range(1, len(rig.parents)):
        rotation = vec.quaternion_at(state.local, slot, _ROTATION)
        bone = rig.bone_of[slot]
        if bone >= 0:
            rotation = vec.multiply(vec.quaternion_at(state.swings, bone, 0), rotation)
        _place_joint(rig, state, slot, rotation)


@inlined
def _place_joint(rig: SpringArrays, state: _State, slot: int, rotation: vec.Quaternion) -> None:
    """Compute one joint's matrix in model space, from its parent's."""
    parent = rig.parents[slot]
    x, y, z = vec.vector_at(state.local, slot, _SCALE)
    axes = ((x, 0.0, 0.0), (0.0, y, 0.0), (0.0, 0.0, z))
    for column in range(3):
        axis = vec.transform_vector(state.world, parent, vec.rotate(rotation, axes[column]))
        vec.set_column(state.world, slot, column, axis)
    translation = vec.vector_at(state.local, slot, _TRANSLATION)
    vec.set_column(state.world, slot, 3, vec.transform_point(state.world, parent, translation))


@inlined
def _place_colliders(rig: SpringArrays, state: _State) -> None:
    world = state.world
    for collider in range(len(rig.shapes)):
        slot = rig.collider_slots[collider]
        start = vec.transform_point(world, slot, vec.vector_at(rig.starts, collider, 0))
        vector = vec.transform_vector(world, slot, vec.vector_at(rig.vectors, collider, 0))
        if rig.shapes[collider] == PLANE:
            vector = vec.unit(vector)
        vec.set_row(state.starts, collider, start)
        vec.set_row(state.vectors, collider, vector)
        state.radii[collider] = rig.radii[collider] * vec.length(vec.column(world, slot, 0))


@inlined
def _swing_bone(rig: SpringArrays, state: _State, slot: int, dt: float, carried: bool) -> None:  # noqa: PLR0917
    """Move one bone's tail, and set its swing."""
    world = state.world
    bone = rig.bone_of[slot]
    parent = rig.parents[slot]
    center = rig.centers[bone]

    scale = vec.vector_at(state.local, slot, _SCALE)
    x, y, z = vec.vector_at(rig.tails, bone, 0)
    rotation = vec.quaternion_at(state.local, slot, _ROTATION)
    bone_parent = vec.rotate(rotation, (x * scale[0], y * scale[1], z * scale[2]))
    bone_model = vec.transform_vector(world, parent, bone_parent)
    length = vec.length(bone_model)
    animated = vec.unit(bone_model)
    head = vec.transform_point(world, parent, vec.vector_at(state.local, slot, _TRANSLATION))

    if carried:
        swung_parent = vec.rotate(vec.quaternion_at(state.swings, bone, 0), bone_parent)
        direction = vec.unit(vec.transform_vector(world, parent, swung_parent))
    else:
        direction = vec.unit(vec.subtract(_integrate(rig, state, bone, animated, dt), head))
    direction = _into_cone(direction, animated, rig.min_cosines[bone])
    direction = _leave_colliders(rig, state, bone, head, direction, length)
    unlifted = direction
    if rig.skirt.probe_offsets[bone] < rig.skirt.probe_offsets[bone + 1]:
        direction = _clear_legs(rig, state, slot, head, animated, direction)

    tail = vec.add_scaled(head, direction, length)
    lift = vec.scaled(vec.subtract(direction, unlifted), length)
    if center > 0:
        lift = vec.untransform_vector(world, center, lift)
        tail = vec.untransform_vector(
            world, center, vec.subtract(tail, vec.column(world, center, 3))
        )
    if not carried:
        moved = vec.subtract(tail, vec.vector_at(state.tails, bone, 0))
        # A leg stops the cloth that it lifts, but does not throw it.
        thrown = vec.dot(moved, lift) / max(vec.dot(lift, lift), _TINY)
        moved = vec.add_scaled(moved, lift, -min(max(thrown, 0.0), 1.0))
        vec.set_row(state.velocities, bone, vec.scaled(moved, 1 / dt))
    vec.set_row(state.tails, bone, tail)

    direction_parent = vec.unit(vec.untransform_vector(world, parent, direction))
    swing = vec.shortest_arc(vec.unit(bone_parent), direction_parent)
    for component in range(4):
        state.swings[bone, component] = swing[component]


@inlined
def _integrate(rig: SpringArrays, state: _State, bone: int, animated: Vector, dt: float) -> Vector:  # noqa: PLR0917
    """Find where a tail would go if it were free, in model space."""
    tail = vec.vector_at(state.tails, bone, 0)
    velocity = vec.vector_at(state.velocities, bone, 0)
    coasted = vec.add_scaled(tail, velocity, state.retention[bone] * dt)
    coasted_model = vec.transform_point(state.world, rig.centers[bone], coasted)
    gravity = vec.vector_at(rig.gravity, bone, 0)
    acceleration = vec.add_scaled(gravity, animated, rig.stiffness[bone])
    return vec.add_scaled(coasted_model, acceleration, state.gain[bone] * dt)


@inlined
def _leave_colliders(  # noqa: PLR0917
    rig: SpringArrays, state: _State, bone: int, head: Vector, direction: Vector, length: float
) -> Vector:
    """Rotate a bone's direction until its tail clears the colliders that it meets."""
    hit_radius = rig.hit_radii[bone] * length
    for _ in range(_COLLISION_PASSES):
        before = direction
        for entry in range(rig.meets_offsets[bone], rig.meets_offsets[bone + 1]):
            collider = rig.meets[entry]
            shape = rig.shapes[collider]
            start = vec.subtract(vec.vector_at(state.starts, collider, 0), head)
            vector = vec.vector_at(state.vectors, collider, 0)
            if shape == PLANE:
                min_height = hit_radius + vec.dot(start, vector)
                direction = _into_cone(direction, vector, min_height / max(length, _TINY))
                continue

            tail = vec.scaled(direction, length)
            along = vec.dot(vec.subtract(tail, start), vector) / max(vec.dot(vector, vector), _TINY)
            nearest = vec.add_scaled(start, vector, min(max(along, 0.0), 1.0))
            gap = vec.subtract(tail, nearest)
            if shape == INSIDE_CAPSULE:
                radius = max(state.radii[collider] - hit_radius, 0.0)
                cosine = _touching_cosine(length, nearest, radius)
                direction = _into_cone(direction, vec.unit(nearest), cosine)
                continue

            radius = state.radii[collider] + hit_radius
            if vec.dot(gap, gap) < radius * radius:
                cosine = _touching_cosine(length, nearest, radius)
                direction = _into_cone(direction, vec.scaled(vec.unit(nearest), -1.0), -cosine)
        if direction == before:
            break
    return direction


@inlined
def _clear_legs(  # noqa: PLR0917
    rig: SpringArrays, state: _State, slot: int, head: Vector, animated: Vector, direction: Vector
) -> Vector:
    """Open a skirt's bone until its cloth is outside the legs."""
    skirt = rig.skirt
    world = state.world
    bone = rig.bone_of[slot]
    parent = rig.parents[slot]
    scale = vec.vector_at(state.local, slot, _SCALE)
    rotation = vec.quaternion_at(state.local, slot, _ROTATION)
    swing_model = vec.shortest_arc(animated, direction)
    for probe in range(skirt.probe_offsets[bone], skirt.probe_offsets[bone + 1]):
        x, y, z = vec.vector_at(skirt.points, probe, 0)
        point_parent = vec.rotate(rotation, (x * scale[0], y * scale[1], z * scale[2]))
        unswung = vec.transform_vector(world, parent, point_parent)
        weight = skirt.weights[probe]
        pivot = vec.add_scaled(head, unswung, 1 - weight)
        lever = vec.scaled(vec.rotate(swing_model, unswung), weight)
        normal, height = plane_of(skirt, world, state.tilts, probe)
        lift = min(height - vec.dot(pivot, normal), skirt.max_lifts[probe] * vec.length(lever))
        if vec.dot(lever, normal) < lift:
            axis = hinge_of(skirt, world, probe, lever, normal)
            # A swing has no twist.
            hinge = vec.unit(vec.add_scaled(axis, direction, -vec.dot(axis, direction)))
            opening = about(hinge, opening_angle(lever, hinge, normal, lift))
            direction = vec.rotate(opening, direction)
            swing_model = vec.shortest_arc(animated, direction)
    return direction


@inlined
def _touching_cosine(length: float, center: Vector, radius: float) -> float:
    """Find the cosine of the angle from a sphere's center at which a bone's tail is on it."""
    distance = vec.length(center)
    return (length**2 + distance**2 - radius**2) / max(2 * length * distance, _TINY)


@inlined
def _into_cone(direction: Vector, axis: Vector, min_cosine: float) -> Vector:
    """Find the nearest unit vector whose cosine with a unit axis is at least `min_cosine`."""
    cosine = vec.dot(direction, axis)
    # An axis of no length, as from a sphere about the bone's head, favours no direction.
    if cosine >= min_cosine or min_cosine <= -1 or vec.dot(axis, axis) == 0:
        return direction
    if min_cosine >= 1:
        return axis
    sideways = vec.add_scaled(direction, axis, -cosine)
    if vec.dot(sideways, sideways) < 1e-20:  # Every side is as near.
        sideways = vec.perpendicular(axis)
    sine = sqrt(1 - min_cosine**2)
    return vec.add_scaled(vec.scaled(axis, min_cosine), vec.unit(sideways), sine)
