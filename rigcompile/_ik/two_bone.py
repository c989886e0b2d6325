"""Two-bone IK: the analytic solution for an arm or a leg.

The middle joint bends until the tip is as far from the root as the target is. The root then swings
the tip on to the target, and twists about that line towards the pole. Joints between the named
ones ride along.

Three spaces meet here, and a vector's name ends in the one that it is in:

- `_model`: model space.
- `_rs`, root space: the axes of the root's parent, with the root as the origin. The root rotates
  in these.
- `_ms`, mid space: the axes of the middle joint's parent. The middle joint rotates in these.
"""

from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._ik.chains import Chain, Limit
from rigcompile._ik.limbs import limb_bones
from rigcompile._ik.limits import JointLimit
from rigcompile._maths import quaternions, transforms
from rigcompile._maths.vectors import dot, length, perpendicular, reject, unit

# Below this sine, the pole shows no side, and the animated plane takes over.
POLE_IN_LINE = 0.02
# Below this sine, the animated bend is too slight to show a plane, and the hinge takes over.
_MIN_BEND_SINE = 0.1

_MIN_DIVISOR = 1e-300  # for bones of no length

# The search for the bend under non-uniform scale.
_CIRCLE_TOLERANCE = 1e-9  # as a fraction of the lower bone's length
_SEARCH_MARGIN = 1  # radians beyond straight and beyond folded, where skew can put the extremes
_SEARCH_SAMPLES = 257
_BISECTIONS = 50


@dataclass(frozen=True, eq=False)
class _BendArc:
    """The path of the tip as the middle joint bends: a circle, or under scale an ellipse.

    Attributes:
        upper_rs: (F, 3) the upper bone, which ends at the path's centre.
        lower_straight_rs: (F, 3) the lower bone when the limb is straight.
        lower_bent_rs: (F, 3) the lower bone when the limb is bent by a right angle.
    """

    upper_rs: Floats
    lower_straight_rs: Floats
    lower_bent_rs: Floats

    def tip_distance(self, bend_angle: Floats) -> Floats:
        """Measure from the root to the tip, at (..., F) angles from straight."""
        along_rs = self.lower_straight_rs * np.cos(bend_angle)[..., None]
        across_rs = self.lower_bent_rs * np.sin(bend_angle)[..., None]
        return length(self.upper_rs + along_rs + across_rs)


def solve_two_bone(
    chain: Chain,
    mid: int,
    hinge: Floats,
    target: Floats,
    *,
    pole: Floats | None = None,
    twist: Floats | float = 0.0,
    soften: float = 0.0,
) -> None:
    """Rotate a limb's root and middle joint so that its tip reaches a target.

    A target out of reach straightens the limb towards it, and one too near folds it.

    Args:
        chain: Has one tip. It is changed in place.
        mid: The elbow or knee.
        hinge: (3,) the axis that `mid` bends about, in the space of its parent. It never bends
            the other way, so it cannot flip.
        target: (F, 3) positions in model space.
        pole: (F, 3) positions in model space for `mid` to point at. Without them, the limb keeps
            its animated plane.
        twist: Radians to rotate the limb about the line to the target, after the pole. One
            angle, or (F,).
        soften: The fraction of its length over which the limb eases straight.
    """
    root = chain.root
    # Only the root's position and the two parents' axes are read, which the bend does not change.
    world = chain.world()
    target_rs = chain.offset_from(root, world, target)

    upper_ms, lower_ms = limb_bones(chain, mid)
    bend_axis_ms = _bend_axis(upper_ms, lower_ms, hinge, chain.limits.get(mid))
    ms_to_model = world[chain.parent(mid)][:, :3, :3]
    model_to_rs = transforms.inverse3(world[chain.parent(root)][:, :3, :3])
    arc = _bend_arc(upper_ms, lower_ms, bend_axis_ms, model_to_rs @ ms_to_model)

    # Bend the middle joint until the tip is at the right distance.
    distance = _soften_distance(arc, length(target_rs), soften)
    bend_ms = quaternions.from_axis_angle(bend_axis_ms, _bend_angle(arc, distance))
    chain.rotate(mid, _mid_rotation(arc, upper_ms, lower_ms, bend_ms))

    # Swing the root until the tip is in the right direction. A limit may have cut the bend short,
    # so the tip is measured again.
    tip_rs = chain.offset_from(root, world, chain.tip_positions()[:, 0])
    swing_rs = quaternions.shortest_arc(tip_rs, target_rs)

    # Twist about the line to the target, which leaves the tip where it is.
    twist_axis_rs = unit(target_rs)
    if pole is not None:
        pole_rs = chain.offset_from(root, world, pole)
        twist = twist + _pole_angle(arc, swing_rs, twist_axis_rs, pole_rs)
    twist_rs = quaternions.from_axis_angle(twist_axis_rs, twist)
    chain.rotate(root, quaternions.multiply(twist_rs, swing_rs))


def _bend_axis(upper_ms: Floats, lower_ms: Floats, hinge_ms: Floats, limit: Limit | None) -> Floats:
    """Choose the (F, 3) unit axes that the middle joint bends about, in mid space.

    A hinge limit dictates the axis. Otherwise it is the normal of the animated bend, on the side
    of `hinge_ms`.
    """
    upper_direction_ms = unit(upper_ms)
    if isinstance(limit, JointLimit) and limit.hinge and limit.axis is not None:
        limit_axis_ms = quaternions.rotate(limit.neutral, limit.axis)
        # Bend angles are positive, so a range that is mostly negative needs the opposite axis.
        if sum(limit.hinge) < 0:
            limit_axis_ms = -limit_axis_ms
        return _orthonormalize(limit_axis_ms, upper_direction_ms)

    hinge_ms = _orthonormalize(hinge_ms, upper_direction_ms)
    normal_ms = np.cross(upper_direction_ms, unit(lower_ms))
    # Taking the absolute value mirrors a backward bend to the hinge's side. The hinge fades in as
    # the limb straightens, so that the axis never jumps.
    straightness = np.maximum(_MIN_BEND_SINE - length(normal_ms), 0)
    along_hinge = np.abs(dot(normal_ms, hinge_ms)) + straightness
    axis_ms = reject(normal_ms, hinge_ms) + along_hinge[:, None] * hinge_ms
    return unit(axis_ms, hinge_ms)


def _orthonormalize(axis: Floats, directions: Floats) -> Floats:
    """Put a (3,) axis at right angles to each of (F, 3) unit directions, with a length of 1."""
    across = reject(np.broadcast_to(axis, directions.shape), directions)
    # An axis along the direction has nothing left, so any will do.
    return unit(across, perpendicular(directions))


def _bend_arc(upper_ms: Floats, lower_ms: Floats, axis_ms: Floats, ms_to_rs: Floats) -> _BendArc:
    """Find the tip's path about the bend axis, and carry it by (F, 3, 3) matrices to root space."""
    upper_direction_ms = unit(upper_ms)
    lower_length = length(lower_ms)[:, None]
    lower_straight_ms = upper_direction_ms * lower_length
    lower_bent_ms = np.cross(axis_ms, upper_direction_ms) * lower_length
    return _BendArc(
        upper_rs=transforms.apply_linear(ms_to_rs, upper_ms),
        lower_straight_rs=transforms.apply_linear(ms_to_rs, lower_straight_ms),
        lower_bent_rs=transforms.apply_linear(ms_to_rs, lower_bent_ms),
    )


def _soften_distance(arc: _BendArc, distance: Floats, soften: float) -> Floats:
    """Shorten (F,) distances that are near the limb's length, so that they only approach it.

    Near full reach a knee straightens very fast. This slows it down, and never lets it lock.
    """
    if not soften:
        return distance
    limb_length = length(arc.upper_rs + arc.lower_straight_rs)
    soft_zone = np.maximum(soften * limb_length, _MIN_DIVISOR)
    excess = np.maximum(distance - (limb_length - soft_zone), 0)
    eased_excess = -soft_zone * np.expm1(-excess / soft_zone)
    return np.asarray(distance - excess + eased_excess)


def _bend_angle(arc: _BendArc, distance: Floats) -> Floats:
    """Find the (F,) angles from straight that put the tip nearest to a distance from the root."""
    upper_length = length(arc.upper_rs)
    lower_length = length(arc.lower_straight_rs)

    # The law of cosines. Clipping straightens or folds the limb where there is no such triangle.
    numerator = distance**2 - upper_length**2 - lower_length**2
    denominator = np.maximum(2 * upper_length * lower_length, _MIN_DIVISOR)
    angle = np.arccos((numerator / denominator).clip(-1, 1))

    # Non-uniform scale makes the tip's path an ellipse, on which that law is only a guess.
    stretch = np.abs(length(arc.lower_bent_rs) - lower_length)
    skew = np.abs(dot(arc.lower_bent_rs, unit(arc.upper_rs)))
    is_ellipse = stretch + skew > _CIRCLE_TOLERANCE * lower_length
    if is_ellipse.any():
        angle = np.where(is_ellipse, _search_bend_angle(arc, distance), angle)
    return np.asarray(angle)


def _search_bend_angle(arc: _BendArc, distance: Floats) -> Floats:
    """Bisect between the bends at which the tip is furthest from the root and nearest to it."""
    angles = np.linspace(-_SEARCH_MARGIN, np.pi + _SEARCH_MARGIN, _SEARCH_SAMPLES)
    distances = arc.tip_distance(angles[:, None])
    far_angle = angles[distances.argmax(axis=0)]
    near_angle = angles[distances.argmin(axis=0)]

    for _ in range(_BISECTIONS):
        middle = (far_angle + near_angle) / 2
        too_far = arc.tip_distance(middle) > distance
        far_angle = np.where(too_far, middle, far_angle)
        near_angle = np.where(too_far, near_angle, middle)
    return np.asarray(far_angle)


def _mid_rotation(arc: _BendArc, upper_ms: Floats, lower_ms: Floats, bend_ms: Floats) -> Floats:
    """Find the (F, 4) rotations that replace the middle joint's animated bend with a new one."""
    straighten_ms = quaternions.shortest_arc(lower_ms, upper_ms)
    rotation_ms = quaternions.multiply(bend_ms, straighten_ms)
    # A bone of no length makes no angle with the other, so the joint is left alone.
    has_two_bones = (length(arc.upper_rs) > 0) & (length(arc.lower_straight_rs) > 0)
    return np.where(has_two_bones[:, None], rotation_ms, quaternions.IDENTITY)


def _pole_angle(arc: _BendArc, swing_rs: Floats, twist_axis_rs: Floats, pole_rs: Floats) -> Floats:
    """Find the (F,) angles about the twist axis that point the swung middle joint at the pole."""
    # The plane's normal, unlike the elbow's offset, still has a direction in a straight limb.
    normal_rs = unit(np.cross(arc.upper_rs, arc.lower_bent_rs))
    swung_normal_rs = quaternions.rotate(swing_rs, normal_rs)
    elbow_side_rs = np.cross(twist_axis_rs, swung_normal_rs)

    # The elbow's own side fades in as the pole nears the twist axis.
    pole_side_rs = reject(unit(pole_rs), twist_axis_rs)
    fade = np.maximum(POLE_IN_LINE - length(pole_side_rs), 0)
    pole_side_rs = pole_side_rs + elbow_side_rs * fade[:, None]

    sine = dot(np.cross(elbow_side_rs, pole_side_rs), twist_axis_rs)
    cosine = dot(elbow_side_rs, pole_side_rs)
    return np.asarray(np.arctan2(sine, cosine))
