"""The kernel that applies a model's appends and solves its IK, in deform order.

IK is cyclic coordinate descent from the keyed rotations, with MMD's own limits. Dances are keyed
against its exact behaviour, so none of the scene's solvers can stand in for it.
"""

from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints, chunks
from rigcompile._formats.mmd.algebra import IDENTITY, about, basis, inverse, power, store
from rigcompile._jit.allocation import empty
from rigcompile._jit.kernel import inlined, kernel, subroutine
from rigcompile._jit.threads import for_each, posing_threads
from rigcompile._jit.tuples import (
    Quaternion,
    Vector,
    add_scaled,
    cross,
    dot,
    multiply,
    quaternion_at,
    rotate,
    unit,
    vector_at,
)

_FRAMES_A_JOB = 64

NO_CHAIN = -1
# One step of the deform order: a bone's append, or else a chain.
STEP = np.dtype([("bone", "i8"), ("chain", "i8")])
APPEND = np.dtype([("source", "i8"), ("rotation", "f8"), ("translation", "f8"), ("world", "i8")])
# A chain's path is the bones from its highest link down to its effector.
CHAIN = np.dtype(
    [(name, "i8") for name in ("goal", "loops", "first_link", "end_link", "top", "end_path")]
)
ANY_AXIS = -1
LINK = np.dtype(
    [
        ("in_path", "i8"),  # its index in `paths`
        ("max_angle", "f8"),
        ("is_limited", "i8"),
        ("hinge", "i8"),  # the only axis that its limits leave, or ANY_AXIS
        ("order", "i8", 3),  # the axes of its intrinsic Euler angles
        ("low", "f8", 3),
        ("high", "f8", 3),
    ]
)

_NEGLIGIBLE_SQUARED = 1e-8  # of a distance, or of the sine between two directions
_MAX_MIDDLE_ANGLE = np.radians(88)  # keeps Euler angles clear of gimbal lock


class Rules(NamedTuple):
    """A model's J bones, their appends and their IK. Every index in it has been checked."""

    parents: Ints  # (J,)
    offsets: Floats  # (J, 3) from the parent, at rest
    positions: Floats  # (J, 3) in model space, at rest
    appends: Floats  # (J,) of APPEND
    steps: Ints  # of STEP
    chains: Ints  # of CHAIN
    links: Floats  # of LINK
    paths: Ints


class _Frame(NamedTuple):
    """One frame's bones. A local rotation is (IK's) * (keyed) * (appended)."""

    keyed_translations: Floats
    keyed_rotations: Floats
    ik_rotations: Floats
    translations: Floats
    rotations: Floats
    world_positions: Floats  # These two are kept only along the path that is being solved.
    world_rotations: Floats


def solve(rules: Rules, translations: Floats, rotations: Floats, enabled: Bools) -> None:
    """Replace keyed poses with final ones.

    Args:
        rules: The model's.
        translations: (F, J, 3) from each bone's rest position.
        rotations: (F, J, 4) local rotations.
        enabled: (F, C) which chains are switched on.
    """

    def solve_frames(frames: slice) -> None:
        _solve_frames(rules, translations[frames], rotations[frames], enabled[frames])

    for_each(solve_frames, chunks(len(rotations), _FRAMES_A_JOB), posing_threads())


@kernel
def _solve_frames(rules: Rules, translations: Floats, rotations: Floats, enabled: Bools) -> None:
    count = len(rules.parents)
    keyed_translations = empty((count, 3), np.float64)
    keyed_rotations = empty((count, 4), np.float64)
    ik_rotations = empty((count, 4), np.float64)
    world_positions = empty((count, 3), np.float64)
    world_rotations = empty((count, 4), np.float64)
    for row in range(len(rotations)):
        frame = _Frame(
            keyed_translations=keyed_translations,
            keyed_rotations=keyed_rotations,
            ik_rotations=ik_rotations,
            translations=translations[row],
            rotations=rotations[row],
            world_positions=world_positions,
            world_rotations=world_rotations,
        )
        for bone in range(count):
            store(keyed_translations, bone, vector_at(frame.translations, bone))
            store(keyed_rotations, bone, quaternion_at(frame.rotations, bone))
            store(ik_rotations, bone, IDENTITY)
        for index in range(len(rules.steps)):
            step = rules.steps[index]
            if step.chain == NO_CHAIN:
                _apply_append(rules, frame, step.bone)
            elif enabled[row, step.chain]:
                _solve_chain(rules, frame, step.chain)


@subroutine
def _world(rules: Rules, frame: _Frame, bone: int) -> tuple[Vector, Quaternion]:
    """Find a bone's position and rotation in model space, as the frame now stands."""
    position = (0.0, 0.0, 0.0)
    rotation = IDENTITY
    while bone >= 0:
        local = quaternion_at(frame.rotations, bone)
        offset = add_scaled(
            vector_at(rules.offsets, bone), vector_at(frame.translations, bone), 1.0
        )
        position = add_scaled(offset, rotate(local, position), 1.0)
        rotation = multiply(local, rotation)
        bone = rules.parents[bone]
    return position, rotation


@subroutine
def _apply_append(rules: Rules, frame: _Frame, bone: int) -> None:
    """Set a bone from its keys and its source. Doing so again changes nothing."""
    append = rules.appends[bone]
    if append.source < 0:
        return
    travel = vector_at(frame.translations, append.source)
    rotation = quaternion_at(frame.rotations, append.source)
    if append.world:
        position, rotation = _world(rules, frame, append.source)
        travel = add_scaled(position, vector_at(rules.positions, append.source), -1.0)

    keyed_travel = vector_at(frame.keyed_translations, bone)
    store(frame.translations, bone, add_scaled(keyed_travel, travel, append.translation))
    own = multiply(quaternion_at(frame.keyed_rotations, bone), power(rotation, append.rotation))
    store(frame.rotations, bone, multiply(quaternion_at(frame.ik_rotations, bone), own))


@subroutine
def _solve_chain(rules: Rules, frame: _Frame, index: int) -> None:
    chain = rules.chains[index]
    for in_path in range(chain.top, chain.end_path):
        _apply_append(rules, frame, rules.paths[in_path])
    goal, _ = _world(rules, frame, chain.goal)
    top = rules.paths[chain.top]
    position, rotation = _world(rules, frame, top)
    store(frame.world_positions, top, position)
    store(frame.world_rotations, top, rotation)
    _update_path(rules, frame, chain.top + 1, chain.end_path)

    effector = rules.paths[chain.end_path - 1]
    for loop in range(chain.loops):
        miss = add_scaled(vector_at(frame.world_positions, effector), goal, -1.0)
        if dot(miss, miss) < _NEGLIGIBLE_SQUARED:
            return
        for link in range(chain.first_link, chain.end_link):
            tip = vector_at(frame.world_positions, effector)
            _aim_link(rules, frame, link, tip, goal, loop < chain.loops // 2)
            _update_path(rules, frame, rules.links[link].in_path + 1, chain.end_path)


@inlined
def _update_path(rules: Rules, frame: _Frame, start: int, end: int) -> None:
    """Run forward kinematics down a part of a path."""
    for in_path in range(start, end):
        bone = rules.paths[in_path]
        parent = rules.paths[in_path - 1]
        above = quaternion_at(frame.world_rotations, parent)
        offset = add_scaled(
            vector_at(rules.offsets, bone), vector_at(frame.translations, bone), 1.0
        )
        origin = vector_at(frame.world_positions, parent)
        store(frame.world_positions, bone, add_scaled(origin, rotate(above, offset), 1.0))
        store(frame.world_rotations, bone, multiply(above, quaternion_at(frame.rotations, bone)))


@inlined
def _aim_link(  # noqa: PLR0917
    rules: Rules, frame: _Frame, index: int, tip: Vector, goal: Vector, is_early: bool
) -> None:
    """Rotate one link so that the tip points at the goal, as far as it may."""
    link = rules.links[index]
    bone = rules.paths[link.in_path]
    pivot = vector_at(frame.world_positions, bone)
    to_tip = unit(add_scaled(tip, pivot, -1.0))
    to_goal = unit(add_scaled(goal, pivot, -1.0))
    normal = cross(to_tip, to_goal)
    local = quaternion_at(frame.rotations, bone)
    parent_world = multiply(quaternion_at(frame.world_rotations, bone), inverse(local))
    is_hinged = is_early and link.hinge != ANY_AXIS
    if dot(normal, normal) >= _NEGLIGIBLE_SQUARED:
        axis = unit(rotate(inverse(parent_world), normal))
        angle = min(link.max_angle, np.arctan2(np.sqrt(dot(normal, normal)), dot(to_tip, to_goal)))
        if is_hinged:
            if axis[link.hinge] < 0:
                angle = -angle
            axis = basis(link.hinge)
    elif is_hinged and _is_locked_straight(local, to_tip, add_scaled(goal, tip, -1.0)):
        # No rotation brings the tip nearer, so the hinge is bent towards the middle of its limits.
        axis = basis(link.hinge)
        bend = min(link.max_angle, _bend_to_reach(pivot, tip, goal))
        angle = np.copysign(bend, link.low[link.hinge] + link.high[link.hinge])
    else:
        return
    rotated = multiply(about(axis, angle), local)
    if link.is_limited:
        rotated = _limit(rules.links, index, rotated, is_early)

    # Each loop reuses its own result, which would let rounding grow.
    rotated = _renormalized(rotated)
    change = multiply(rotated, inverse(local))
    store(frame.ik_rotations, bone, multiply(change, quaternion_at(frame.ik_rotations, bone)))
    store(frame.rotations, bone, rotated)
    store(frame.world_rotations, bone, _renormalized(multiply(parent_world, rotated)))


@inlined
def _is_locked_straight(local: Quaternion, to_tip: Vector, tip_to_goal: Vector) -> bool:
    """Tell whether a link has not rotated at all, though its tip lies beyond the goal."""
    return 1 - local[3] * local[3] < _NEGLIGIBLE_SQUARED and dot(to_tip, tip_to_goal) < 0


@inlined
def _bend_to_reach(knee: Vector, tip: Vector, goal: Vector) -> float:
    """Find the angle that draws a straight leg's tip in to the goal, if its bones are alike."""
    shin = add_scaled(tip, knee, -1.0)
    excess = add_scaled(tip, goal, -1.0)
    shortening = np.sqrt(dot(excess, excess) / dot(shin, shin)) / 2
    return float(2 * np.arccos(max(1 - shortening, 0.0)))


@inlined
def _renormalized(q: Quaternion) -> Quaternion:
    scale = 1 / np.sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3])
    return q[0] * scale, q[1] * scale, q[2] * scale, q[3] * scale


@inlined
def _limit(links: Floats, index: int, rotation: Quaternion, reflects: bool) -> Quaternion:
    """Bring a rotation's intrinsic Euler angles within a link's limits."""
    link = links[index]
    i, j, k = link.order[0], link.order[1], link.order[2]
    parity = 1.0 if j == (i + 1) % 3 else -1.0
    last_column = rotate(rotation, basis(k))
    first_row = rotate(inverse(rotation), basis(i))
    middle = np.arcsin(min(max(parity * last_column[i], -1.0), 1.0))
    angles = (
        np.arctan2(-parity * last_column[j], last_column[k]),
        min(max(middle, -_MAX_MIDDLE_ANGLE), _MAX_MIDDLE_ANGLE),
        np.arctan2(-parity * first_row[j], first_row[i]),
    )
    limited = IDENTITY
    for place in range(3):
        axis = link.order[place]
        angle = _limit_angle(angles[place], link.low[axis], link.high[axis], reflects)
        if angle != 0:
            limited = multiply(limited, about(basis(axis), angle))
    return limited


@inlined
def _limit_angle(angle: float, low: float, high: float, reflects: bool) -> float:
    """Clamp an angle, or reflect it off its limit if that fits, which bends a straight knee."""
    clamped = min(max(angle, low), high)
    reflected = 2 * clamped - angle
    if reflects and low <= reflected <= high:
        return reflected
    return clamped
