"""Keeping a retargeted figure on the floor, although its proportions are not the performer's."""

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._humanoid.shape import LEG, SIDES
from rigcompile._maths import transforms
from rigcompile._maths.vectors import length, sphere_directions
from rigcompile._retarget.reference import ReferencePose
from rigcompile._rig.pose import Pose

# A level is a floor if it holds this fraction of the frames, or of those at the commonest level.
_ENOUGH_OF_FRAMES = 0.25
_ENOUGH_OF_COMMONEST = 0.6
# Besides feet, a figure kneels, sits, lies or stands on these.
_BEARING_ROLES = (
    "head",
    *(
        side + bone
        for side in SIDES
        for bone in ("UpperLeg", "LowerLeg", "UpperArm", "LowerArm", "Hand")
    ),
)
_SOLE_DIRECTIONS = 96  # A sole is kept as its furthest vertex in each.

# In leg lengths:
_FLOOR_BAND = 0.02  # how much the height of a planted foot varies in a capture
_FLESH = 0.04  # how far the skin is from a bearing joint
_MAX_FOOT_REACH = 0.4  # from an ankle to any joint that moves its shoe
_SLACK = 0.012  # how far a sole may press into the floor
_MAX_ACCIDENT = 0.15  # A performer who goes deeper than this beneath the floor means to.


def foot_roles(ours: ReferencePose, theirs: ReferencePose) -> list[str]:
    """List the ankles, and the toes if both skeletons have them."""
    roles = [side + bone for side in SIDES for bone in ("Foot", "Toes")]
    return [role for role in roles if role in ours.roles and role in theirs.roles]


def lowest_lift(reference: ReferencePose, roles: list[str], positions: Floats) -> Floats:
    """Find the (F,) least height of these joints above where the reference pose has them.

    Args:
        reference: The figure, standing.
        roles: Which joints.
        positions: (F, J, 3) of all its joints, in upright space.
    """
    joints = [reference.roles[role] for role in roles]
    return np.asarray((positions[:, joints, 1] - reference.positions[joints, 1]).min(axis=1))


def clearance(reference: ReferencePose, positions: Floats) -> Floats:
    """Find the (F,) height of a body above its reference pose's floor, from (F, J, 3) joints."""
    lift = lowest_lift(reference, foot_roles(reference, reference), positions)
    bearing = [reference.roles[role] for role in _BEARING_ROLES if role in reference.roles]
    above_floor = positions[:, bearing, 1].min(axis=1) - lowest_joint(reference)
    return np.asarray(np.minimum(lift, above_floor))


def lowest_joint(reference: ReferencePose) -> float:
    """Find the height of the lowest joint in the feet of a reference pose."""
    feet = reference.skeleton.subtree([reference.roles[side + "Foot"] for side in SIDES])
    return float(reference.positions[feet, 1].min())


def find_floor(theirs: ReferencePose, positions: Floats) -> float:
    """Find how far a clip's floor is above its reference pose's, from (F, J, 3) upright joints."""
    has_legs = all(side + bone in theirs.roles for side in SIDES for bone in LEG)
    if has_legs:
        standing = lowest_joint(theirs)
        heights = clearance(theirs, positions)
        size = theirs.leg_length
    else:
        joints = theirs.skeleton.figure_joints
        standing = theirs.positions[joints, 1].min()
        heights = positions[:, joints, 1].min(axis=1) - standing
        size = theirs.positions[theirs.hips, 1] - standing
    seen = _resting_height(heights, _FLOOR_BAND * size)
    if not theirs.stands_on_floor:
        return seen

    # Some files rest with their hips at the origin, and yet play above it, on a floor at zero.
    is_buried = has_legs and standing < -theirs.leg_length / 2
    return seen if is_buried and seen > -standing / 2 else 0.0


def _resting_height(heights: Floats, band: float) -> float:
    """Find the lowest level that many of (F,) heights lie at, to within a band.

    A quantile would be pulled down by a glitch or a squat, and up by a run's time in the air.
    """
    heights = np.sort(heights)
    ends = np.searchsorted(heights, heights + abs(band), side="right")
    counts = ends - np.arange(len(heights))
    enough = min(_ENOUGH_OF_FRAMES * len(heights), _ENOUGH_OF_COMMONEST * counts.max())
    first = int((counts >= enough).argmax())
    # That band is only the edge of its cluster, so the fullest that overlaps it is taken.
    fullest = first + int(counts[first : ends[first]].argmax())
    return float(np.median(heights[fullest : ends[fullest]]))


def rise_to_floor(
    pose: Pose, ours: ReferencePose, *, feet: list[str], lift: Floats, their_clearance: Floats
) -> Floats:
    """Find the (F,) heights by which to raise a posed figure.

    Args:
        pose: F frames of the reference pose's skeleton.
        ours: The figure, standing.
        feet: The roles that `lift` was measured on.
        lift: (F,) how far the lowest of those should be above its standing height.
        their_clearance: (F,) the performer's height above the floor, at our size.
    """
    to_upright = transforms.affine(ours.model.upright)
    roles = [role for role in (*foot_roles(ours, ours), *_BEARING_ROLES) if role in ours.roles]
    matrices = {role: to_upright @ ours.skeleton.world_of(pose, ours.roles[role]) for role in roles}
    heights = {role: matrix[:, 1, 3] for role, matrix in matrices.items()}
    our_lift = np.min(
        [heights[role] - ours.positions[ours.roles[role], 1] for role in feet], axis=0
    )
    rise = lift - our_lift

    # That alone would let a longer foot, or a shorter thigh, through the floor.
    soles = _soles(ours)
    floor = min((points[:, 1].min() for points in soles.values()), default=lowest_joint(ours))
    lowest = [heights[role] - _FLESH * ours.leg_length for role in roles if role in _BEARING_ROLES]
    for role, points in soles.items():
        to_joint = transforms.inverse(ours.matrices[ours.roles[role]])
        up = matrices[role][:, 1]
        lowest.append((up[:, :3] @ transforms.apply(to_joint, points).T).min(axis=1) + up[:, 3])

    meant = 2 * (their_clearance + _MAX_ACCIDENT * ours.leg_length)
    deepest = np.minimum(meant, 0) - _SLACK * ours.leg_length
    return np.asarray(np.maximum(rise, floor + deepest - np.min(lowest, axis=0)))


def _soles(reference: ReferencePose) -> dict[str, Floats]:
    """Find the (N, 3) outermost points under each foot and its toes, in the reference pose."""
    if not reference.model.mesh:
        return {}
    vertices = reference.model.mesh.vertices
    ankles = reference.positions[[reference.roles[side + "Foot"] for side in SIDES]]
    # Shoes are found by place, as some rigs skin them to copies of the leg's bones.
    distances = length(reference.positions[:, None] - ankles)
    in_foot = distances.min(axis=1) < _MAX_FOOT_REACH * reference.leg_length
    in_foot[reference.skeleton.lineage(reference.hips)] = False
    main_joints = vertices.main_joints
    owned = np.flatnonzero(in_foot[main_joints])
    points = vertices.rigidly_posed(reference.matrices, owned)
    sides = distances.argmin(axis=1)[main_joints[owned]]

    soles = {}
    directions = sphere_directions(_SOLE_DIRECTIONS)
    for index, side in enumerate(SIDES):
        sole = points[(sides == index) & (points[:, 1] <= ankles[index, 1])]
        toes = reference.roles.get(side + "Toes")
        in_toes = sole[:, 2] > (np.inf if toes is None else reference.positions[toes, 2])
        for bone, part in (("Foot", sole[~in_toes]), ("Toes", sole[in_toes])):
            if len(part):
                soles[side + bone] = part[np.unique((part @ directions.T).argmax(axis=0))]
    return soles
