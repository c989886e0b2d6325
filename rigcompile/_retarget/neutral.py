"""Working out a T pose from a skeleton's motion, where its file holds no pose to measure from.

Many captures lay every bone along its own x axis, so that with all angles at zero the figure is
folded flat. No frame need be neutral either. But each joint gives its own axes away: a bone points
at the next joint, a knee or an elbow turns about its hinge, and a foot that bears weight is level.
Riggers line a joint's axes up with those directions, so an estimate near to an axis is that axis.

Everything here is in upright space, where +y is up and the figure faces +z.
"""

from itertools import pairwise

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._humanoid.evidence import foot_tip
from rigcompile._humanoid.roles import FINGERS
from rigcompile._humanoid.shape import ARM, LEG, SIDES
from rigcompile._ik.limbs import main_child
from rigcompile._maths import quaternions, transforms
from rigcompile._maths.vectors import length, reject, unit
from rigcompile._retarget.spine import spine_and_neck
from rigcompile._rig.skeleton import Skeleton

_LEFT, _UP, _FRONT = np.eye(3)
_OUTWARDS = {"left": _LEFT, "right": -_LEFT}

_SNAP_ANGLE = np.radians(32)  # An estimate this near to one of a joint's axes is that axis.
_HINGE_SNAP_ANGLE = np.radians(20)  # The same for a hinge, which is measured more exactly.
_ANY_ANGLE = np.pi
_MIN_BEND = 0.1  # the mean sine of a limb's bend; a straighter limb shows no hinge
_MAX_WRIST_TWIST = np.radians(75)  # on average over a clip
_MAX_FINGER_CURL = np.radians(110)
_MIN_PELVIS_HEIGHT = 0.15  # of the trunk; a joint nearer to the thighs shows no direction
_PLANTED_QUANTILE = 0.15  # A foot is flat on the floor in its lowest frames.
# The sines of the slope from the ankle down to the toes: the range of a foot that is flat, and
# what is assumed of one that never is.
_FLAT_FOOT_SLOPES = (-0.1, 0.7)
_USUAL_FOOT_SLOPE = 0.42


def neutral_orientations(
    skeleton: Skeleton, roles: dict[str, int], hips: int, matrices: Floats
) -> dict[int, Floats]:
    """Find the (4,) orientation that the hips, and each joint beneath them, has in a T pose.

    Args:
        skeleton: The hierarchy.
        roles: At least both arms and both legs.
        hips: The joint that carries them.
        matrices: (F, J, 4, 4) the joints, sampled through the whole motion.
    """
    solver = _Solver(skeleton, roles, matrices)
    spine, neck = spine_and_neck(skeleton, roles, hips)
    trunk = spine + neck[1:]
    next_in_trunk = dict(pairwise(trunk))
    role_of = {joint: role for role, joint in roles.items()}
    in_body = skeleton.subtree(hips)

    for joint in np.concatenate(skeleton.levels).tolist():
        if joint == hips:
            solver.neutral[joint] = solver.pelvis(hips, trunk)
        elif joint in trunk:
            solver.neutral[joint] = solver.vertebra(joint, next_in_trunk.get(joint))
        elif in_body[joint]:
            solver.neutral[joint] = solver.limb_bone(joint, role_of.get(joint, ""))
    return solver.neutral


class _Solver:
    """Finds joints' neutral orientations, each from its own motion and its parent's answer."""

    def __init__(self, skeleton: Skeleton, roles: dict[str, int], matrices: Floats) -> None:
        self._skeleton = skeleton
        self._roles = roles
        self._positions = matrices[..., :3, 3]
        self._orientations = transforms.orientation(matrices)
        self.neutral: dict[int, Floats] = {}

    def pelvis(self, hips: int, trunk: list[int]) -> Floats:
        """Level the thighs, and put the base of the spine above them."""
        left, right = (self._positions[:, self._roles[side + "UpperLeg"]] for side in SIDES)
        shoulders = self._positions[:, [self._roles[side + "UpperArm"] for side in SIDES]]
        to_shoulders = shoulders.mean(axis=1) - (left + right) / 2
        rises = [self._positions[:, joint] - (left + right) / 2 for joint in trunk[1:]]
        shortest = _MIN_PELVIS_HEIGHT * length(to_shoulders).mean()
        rise = next((rise for rise in rises if length(rise).mean() > shortest), to_shoulders)

        up = _snapped(self._local(hips, rise), _SNAP_ANGLE)
        across = _snapped(self._local(hips, left - right), _SNAP_ANGLE)
        return _aim((across, _LEFT), (up, _UP))

    def vertebra(self, joint: int, following: int | None) -> Floats:
        """Stand a bone of the spine, the neck or the head upright."""
        usual = self._usual(joint)
        bone = self._bone(joint, following) if following is not None else np.zeros(3)
        if not bone.any():
            # A head's children are eyes and a jaw as often as its crown.
            bone = _snapped(_seen_from(usual, _UP), _ANY_ANGLE)
        return _squared(usual, _snapped(bone, _SNAP_ANGLE), _UP)

    def limb_bone(self, joint: int, role: str) -> Floats:
        """Pose any joint outside the trunk. One without a rule is as it is on average."""
        side = "left" if role.startswith("left") else "right"
        part = role.removeprefix(side)
        if part in ("UpperLeg", "LowerLeg"):
            limb = [self._roles[side + bone] for bone in LEG]
            return self._hinged(joint, limb, along=-_UP, hinge=_LEFT)
        if part == "UpperArm":
            limb = [self._roles[side + bone] for bone in ARM]
            outwards = _OUTWARDS[side]
            return self._hinged(joint, limb, along=outwards, hinge=np.cross(outwards, _FRONT))
        if part == "LowerArm":
            return self._untwisted(joint, self._roles[side + "Hand"], _OUTWARDS[side])
        if part == "Hand":
            return self._untwisted(joint, self._knuckle(side), _OUTWARDS[side])
        if part in ("Foot", "Toes"):
            return self._level(joint, self._roles[side + "Foot"])

        usual = self._usual(joint)
        unturned = self._unturned(joint)
        is_finger = part.startswith(tuple(FINGERS)) and part != "ThumbMetacarpal"
        return unturned if is_finger and _angle(usual, unturned) < _MAX_FINGER_CURL else usual

    def _hinged(self, joint: int, limb: list[int], *, along: Floats, hinge: Floats) -> Floats:
        """Point one of a limb's two bones, and roll it so that the limb bends the right way."""
        bone = self._bone(joint, limb[limb.index(joint) + 1])
        upper, lower = unit(np.diff(self._positions[:, limb], axis=1)).swapaxes(0, 1)
        bends = _seen_from(self._orientations[:, joint], np.cross(upper, lower))
        if length(bends.mean(axis=0)) < _MIN_BEND:
            return _squared(self._usual(joint), bone, along)
        # A deep bend shows the hinge best.
        axis = unit(length(bends) @ bends)
        return _aim((bone, along), (_snapped(axis, _HINGE_SNAP_ANGLE), hinge))

    def _untwisted(self, joint: int, child: int | None, along: Floats) -> Floats:
        """Point a forearm or a hand. It is untwisted at zero angles, if those are believable."""
        usual = self._usual(joint)
        bone = self._bone(joint, child) if child is not None else np.zeros(3)
        if not bone.any():
            bone = _snapped(_seen_from(usual, along), _ANY_ANGLE)
        bone = _snapped(bone, _HINGE_SNAP_ANGLE)

        unturned = self._unturned(joint)
        is_straight = quaternions.rotate(unturned, bone) @ along > np.cos(_SNAP_ANGLE)
        unturned = _swung(unturned, bone, along)
        if is_straight and _angle(unturned, _swung(usual, bone, along)) < _MAX_WRIST_TWIST:
            return unturned
        return _squared(usual, bone, along)

    def _knuckle(self, side: str) -> int | None:
        """Find the joint that a hand points at: its middle finger, or else its only child."""
        hand = self._roles[side + "Hand"]
        only = (
            main_child(self._skeleton, hand)
            if (self._skeleton.parents == hand).sum() == 1
            else None
        )
        return self._roles.get(side + "MiddleProximal", only)

    def _level(self, joint: int, ankle: int) -> Floats:
        """Set a foot or its toes as they are when the foot is flat on the floor."""
        tip = foot_tip(self._skeleton, ankle)
        heights = self._positions[:, [ankle, tip], 1].sum(axis=1)
        planted = heights <= np.quantile(heights, _PLANTED_QUANTILE)
        up = unit(np.median(_seen_from(self._orientations[planted, joint], _UP), axis=0))

        usual = self._usual(joint)
        bone = self._bone(ankle, tip)
        if joint != ankle:
            foot_up = _seen_from(self.neutral[ankle], _UP)
            planted_up = quaternions.rotate(self._orientations[planted, ankle], foot_up)[:, 1]
            is_flat = np.median(planted_up) > np.cos(_HINGE_SNAP_ANGLE)
            return _aim((up, _UP), (_seen_from(usual, _FRONT), _FRONT)) if is_flat else usual
        if not bone.any():
            return _aim((up, _UP), (_seen_from(usual, _FRONT), _FRONT))

        lowest, highest = _FLAT_FOOT_SLOPES
        is_beneath_shin = quaternions.rotate(usual, up)[1] > np.cos(2 * _SNAP_ANGLE)
        if is_beneath_shin and lowest < -bone @ up < highest:
            return _aim((up, _UP), (bone, _FRONT))
        sloping = np.sqrt(1 - _USUAL_FOOT_SLOPE**2) * _FRONT - _USUAL_FOOT_SLOPE * _UP
        return _squared(usual, bone, sloping)

    def _usual(self, joint: int) -> Floats:
        """Orient a joint by its mean rotation, under its parent's neutral orientation."""
        parent = int(self._skeleton.parents[joint])
        to_parent = quaternions.inverse(self._orientations[:, parent])
        rotations = quaternions.multiply(to_parent, self._orientations[:, joint])
        _, axes = np.linalg.eigh(rotations.T @ rotations)
        return quaternions.multiply(self.neutral[parent], axes[:, -1])

    def _unturned(self, joint: int) -> Floats:
        """Orient a joint by its stored rotation, under its parent's neutral orientation."""
        parent = int(self._skeleton.parents[joint])
        return quaternions.multiply(self.neutral[parent], self._skeleton.rest.rotation[0, joint])

    def _bone(self, joint: int, child: int) -> Floats:
        """Find the direction to another joint in a joint's own axes. It is zero if they meet."""
        return self._local(joint, self._positions[:, child] - self._positions[:, joint])

    def _local(self, joint: int, vectors: Floats) -> Floats:
        """Average (F, 3) vectors in a joint's own axes, as a unit vector."""
        return unit(_seen_from(self._orientations[:, joint], vectors).mean(axis=0))


def _seen_from(orientations: Floats, vectors: Floats) -> Floats:
    return quaternions.rotate(quaternions.inverse(orientations), vectors)


def _angle(first: Floats, second: Floats) -> float:
    return float(2 * np.arccos(np.abs(first @ second).clip(0, 1)))


def _snapped(direction: Floats, max_angle: float) -> Floats:
    """Replace a unit vector by the nearest axis, if that is near enough."""
    nearest = np.abs(direction).argmax()
    if abs(direction[nearest]) < np.cos(max_angle):
        return direction
    return np.asarray(np.eye(3)[nearest] * np.sign(direction[nearest]))


def _swung(orientation: Floats, bone: Floats, along: Floats) -> Floats:
    """Turn an orientation by the least that makes a bone, in its own axes, point along a vector."""
    swing = quaternions.shortest_arc(quaternions.rotate(orientation, bone), along)
    return quaternions.multiply(swing, orientation)


def _squared(orientation: Floats, bone: Floats, along: Floats) -> Floats:
    """Swing an orientation, then roll it about the bone until its axes are square to the body."""
    swung = _swung(orientation, bone, along)
    across = _FRONT if abs(along @ _LEFT) > abs(along @ _FRONT) + abs(along @ _UP) else _LEFT
    return _aim((bone, along), (_snapped(_seen_from(swung, across), _SNAP_ANGLE), across))


def _aim(exact: tuple[Floats, Floats], nearest: tuple[Floats, Floats]) -> Floats:
    """Find the rotation that takes one vector to its target, and another as near as it can."""

    def axes(first: Floats, second: Floats) -> Floats:
        second = unit(reject(second, first))
        return np.array([first, second, np.cross(first, second)])

    own, wanted = (axes(first, second) for first, second in zip(exact, nearest, strict=True))
    return quaternions.from_matrix(transforms.nearest_rotation(wanted.T @ own))
