"""Judging from its joints' positions whether a humanoid stands in a pose to measure from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._humanoid.evidence import foot_tip
from rigcompile._humanoid.shape import ARM, LEG, SIDES, mean_leg_length
from rigcompile._maths.vectors import TINY, dot, length, reject, unit
from rigcompile._rig.skeleton import Skeleton

STANCE_ROLES = {side + bone for side in SIDES for bone in (*ARM, *LEG)}

_MIN_STANDING_COSINE = 0.7  # between the legs and the trunk of a figure that stands
_MIN_SNAP_COSINE = 0.95  # A figure this near to an axis is taken to stand along it.
_MAX_NEUTRAL_ASYMMETRY = 0.15  # leg lengths
_MIN_FOOT_FORWARDS = 0.4  # the cosine between a standing foot and the front
_MIN_COLLAR_SIDEWAYS = 0.3  # the cosine between a collarbone and its own side
_ELBOW_WEIGHT = 0.5  # Modellers leave elbows a little bent more often than knees.
_MAX_CALIBRATION_AWKWARDNESS = 0.25
_MAX_CALIBRATION_ASYMMETRY = 0.03  # leg lengths
_MIN_CALIBRATION_SPREAD = 0.6  # the cosine between an arm and its own side


@dataclass(frozen=True, eq=False)
class Stance:
    """One pose of a skeleton that has all of `STANCE_ROLES`."""

    skeleton: Skeleton
    roles: dict[str, int]
    positions: Floats  # (J, 3) in model space

    @property
    def is_standing(self) -> bool:
        """Whether its trunk carries on from its legs, along whichever axis."""
        return self._straightness > _MIN_STANDING_COSINE

    @property
    def is_symmetric(self) -> bool:
        """Whether its limbs roughly mirror each other, as in any pose that a rig was built in."""
        return self._asymmetry < _MAX_NEUTRAL_ASYMMETRY

    @property
    def is_neutral(self) -> bool:
        """Whether it stands evenly, with its feet to the front and its shoulders to the sides."""
        ankles = [self.roles[side + "Foot"] for side in SIDES]
        tips = [foot_tip(self.skeleton, ankle) for ankle in ankles]
        feet = unit(self.positions[tips] - self.positions[ankles], self.to_upright[2])
        if (feet @ self.to_upright[2] < _MIN_FOOT_FORWARDS).any():
            return False
        if all(side + "Shoulder" in self.roles for side in SIDES):
            collars = self._pair("UpperArm") - self._pair("Shoulder")
            if (self._outwards(collars) < _MIN_COLLAR_SIDEWAYS)[length(collars) > 0].any():
                return False
        return self.is_standing and self.is_symmetric

    @property
    def is_calibration(self) -> bool:
        """Whether it is the exact T or A pose that many captures are given as a first frame."""
        arms = self._pair("Hand") - self._pair("UpperArm")
        return bool(
            self.is_neutral
            and self.awkwardness < _MAX_CALIBRATION_AWKWARDNESS
            and self._asymmetry < _MAX_CALIBRATION_ASYMMETRY
            and (self._outwards(arms) > _MIN_CALIBRATION_SPREAD).all()
        )

    @property
    def awkwardness(self) -> float:
        """How far it is from a straight and even stance, roughly in radians."""
        lean = np.arccos(np.clip(self._straightness, -1, 1))
        return float(self._asymmetry + lean + self._bend(LEG) + _ELBOW_WEIGHT * self._bend(ARM))

    @cached_property
    def up(self) -> Floats:
        """The (3,) unit vector from its feet to its head."""
        return unit(self._top - self._pair("Foot").mean(axis=0))

    @cached_property
    def to_upright(self) -> Floats:
        """The (3, 3) rotation that takes its up to +y, and its left to +x."""
        up = self.up
        # Take the axis that the figure leans from, not the lean itself, so that it keeps its lean.
        if np.abs(up).max() > _MIN_SNAP_COSINE:
            up = np.rint(up)
        left_thigh, right_thigh = self._pair("UpperLeg")
        left = unit(reject(left_thigh - right_thigh, up))
        return np.array([left, up, np.cross(left, up)])

    def _pair(self, bone: str) -> Floats:
        """Look up the (2, 3) positions of the left joint and the right."""
        return self.positions[[self.roles[side + bone] for side in SIDES]]

    def _outwards(self, pair: Floats) -> Floats:
        """Find the (2,) cosines between a left and a right vector and their own sides."""
        return np.asarray(unit(pair) @ self.to_upright[0] * (1, -1))

    def _bones(self, limb: tuple[str, ...]) -> Floats:
        """Find the (2 bones, 2 sides, 3) vectors along `ARM` or `LEG`."""
        return np.diff([self._pair(bone) for bone in limb], axis=0)

    def _bend(self, limb: tuple[str, ...]) -> float:
        upper, lower = unit(self._bones(limb))
        return float(np.arccos(dot(upper, lower).clip(-1, 1)).mean())

    @property
    def _top(self) -> Floats:
        if "head" in self.roles:
            return np.asarray(self.positions[self.roles["head"]])
        return np.asarray(self._pair("UpperArm").mean(axis=0))

    @property
    def _straightness(self) -> float:
        pelvis = self._pair("UpperLeg").mean(axis=0)
        feet = self._pair("Foot").mean(axis=0)
        return float(dot(unit(self._top - pelvis), unit(pelvis - feet)))

    @cached_property
    def _asymmetry(self) -> float:
        """The furthest that a left joint is from its right one's mirror image, in leg lengths."""
        pelvis = self._pair("UpperLeg").mean(axis=0)
        pairs = np.array([self._pair(bone) for bone in (*ARM, *LEG)])
        left, right = ((pairs - pelvis) @ self.to_upright.T).swapaxes(0, 1)
        leg_length = mean_leg_length(self.roles, self.positions)
        return float(length(left - right * (-1, 1, 1)).max() / max(leg_length, TINY))
