"""Analytic IK for a limb of two bones.

The middle joint opens until the tip is as far from the root as the target is. The root then swings the tip
on to the target and turns about that line towards the pole. Joints between the named ones ride along.
"""

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._ik.chains import Chain
from rigcompile._ik.limbs import bones_at
from rigcompile._ik.limits import JointLimit
from rigcompile._maths import quaternions, transforms
from rigcompile._maths.vectors import dot, length, perpendicular, reject, unit

_STRAIGHT = 0.1  # Below this sine, the animated bend is too slight to show a plane, and the hinge takes over.
POLE_IN_LINE = 0.02  # Below this sine, the pole shows no side, and the animated plane takes over.


def solve_two_bone(
    chain: Chain,
    mid: int,
    hinge: Floats,
    target: Floats,
    pole: Floats | None,
    twist: Floats,
    soften: float,
) -> None:
    """Turn the chain's root and `mid` so that its tip reaches (F, 3) targets, in model space.

    `hinge` is the side that `mid` bends to: it never bends to the other, so it cannot flip. A target out of
    reach straightens the limb towards it, and one too near folds it. Without a pole the limb keeps its animated
    plane. `twist` then turns it by (F,) radians. `soften` is the share of its length over which it eases straight.
    """
    root, world = chain.joints[0], chain.world()
    upper, lower = bones_at(chain, mid)
    along = unit(upper)
    axis = _bend_axis(chain, mid, along, unit(lower), hinge)
    # From here on, in the axes of the root's parent: the lower bone is straight * cos + aside * sin.
    to_root = (
        transforms.inverse3(world[chain.skeleton.parents[root]][:, :3, :3])
        @ world[chain.skeleton.parents[mid]][:, :3, :3]
    )
    bone, straight, aside = (
        transforms.apply_linear(to_root, each)
        for each in (
            upper,
            along * length(lower)[:, None],
            np.cross(axis, along) * length(lower)[:, None],
        )
    )
    goal = chain.seen_from(root, world, target)
    angle = _opening(
        bone, straight, aside, _softened(length(goal), length(bone + straight), soften)
    )
    usable = ((length(bone) > 0) & (length(straight) > 0))[:, None]
    bend = quaternions.multiply(
        quaternions.from_axis_angle(axis, angle), quaternions.between(lower, upper)
    )
    chain.rotate(mid, np.where(usable, bend, quaternions.IDENTITY))

    tip = chain.seen_from(root, world, chain.ends()[:, 0])
    swing, line = quaternions.between(tip, goal), unit(goal)
    if pole is not None:
        # The plane's normal, unlike the elbow's offset, still has a direction when the limb is straight.
        side = np.cross(line, quaternions.rotate(swing, unit(np.cross(bone, aside))))
        wanted = reject(unit(chain.seen_from(root, world, pole)), line)
        wanted = wanted + side * np.maximum(POLE_IN_LINE - length(wanted), 0)[:, None]
        twist = twist + np.arctan2(dot(np.cross(side, wanted), line), dot(side, wanted))
    chain.rotate(root, quaternions.multiply(quaternions.from_axis_angle(line, twist), swing))


def _bend_axis(chain: Chain, mid: int, upper: Floats, lower: Floats, hinge: Floats) -> Floats:
    limit = chain.limits.get(mid)
    if isinstance(limit, JointLimit) and limit.hinge and limit.axis is not None:
        axis = quaternions.rotate(limit.neutral, limit.axis) * (1 if sum(limit.hinge) >= 0 else -1)
        return unit(reject(np.broadcast_to(axis, upper.shape), upper), perpendicular(upper))
    side = unit(reject(np.broadcast_to(hinge, upper.shape), upper), perpendicular(upper))
    turn = np.cross(upper, lower)
    lean = np.abs(dot(turn, side)) + np.maximum(_STRAIGHT - length(turn), 0)
    return unit(reject(turn, side) + lean[:, None] * side, side)


def _softened(distance: Floats, reach: Floats, soften: float) -> Floats:
    """Near full reach a knee straightens very fast. This slows it down, and never lets it lock."""
    if not soften:
        return distance
    room = np.maximum(soften * reach, 1e-300)
    beyond = np.maximum(distance - (reach - room), 0)
    return np.asarray(distance - beyond - room * np.expm1(-beyond / room))


def _opening(bone: Floats, straight: Floats, aside: Floats, distance: Floats) -> Floats:
    """The bend at which the tip is at this distance, or as near to it as can be."""

    def span(angle: Floats) -> Floats:
        return length(bone + straight * np.cos(angle)[..., None] + aside * np.sin(angle)[..., None])

    a, b = length(bone), length(straight)
    angle = np.arccos(((distance**2 - a**2 - b**2) / np.maximum(2 * a * b, 1e-300)).clip(-1, 1))
    # Uneven scale makes the tip's path an ellipse, on which the law of cosines is only a guess.
    uneven = np.abs(length(aside) - b) + np.abs(dot(aside, unit(bone))) > 1e-9 * b
    if uneven.any():
        angles = np.linspace(-1, np.pi + 1, 257)[:, None]
        spans = span(angles)
        low, high = angles[spans.argmax(0), 0], angles[spans.argmin(0), 0]
        for _ in range(50):
            far = span(middle := (low + high) / 2) > distance
            low, high = np.where(far, middle, low), np.where(far, high, middle)
        angle = np.where(uneven, low, angle)
    return np.asarray(angle)
