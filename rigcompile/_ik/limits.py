"""Joint limits, by swing-twist decomposition.

A rotation is split into a twist about the bone and a swing of the bone, and each is limited alone.
"""

from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._maths import quaternions
from rigcompile._maths.vectors import dot, length

_MIN_ANGLE = 1e-12  # radians; any less is rounding error


@dataclass(frozen=True, eq=False, kw_only=True)
class JointLimit:
    """The rotations that one joint may take. Angles are in radians, and None means no bound.

    Attributes:
        neutral: (4,) the local rotation that angles are measured from.
        bone: (3,) the bone's unit direction, in the joint's own space.
        axis: (3,) the hinge's unit axis, in the joint's own space and at right angles to the bone.
        hinge: The lowest and highest angle about `axis`. The bone then swings about no other.
        cone: The largest angle that the bone may swing by.
        twist: The lowest and highest angle about the bone.
    """

    neutral: Floats
    bone: Floats
    axis: Floats | None
    hinge: tuple[float, float] | None
    cone: float | None
    twist: tuple[float, float] | None

    def clamp(self, rotation: Floats) -> Floats:
        """Find the allowed local rotations that are nearest to these (F, 4) ones."""
        swing_rotvec, twist_angle = self._decompose(rotation)
        allowed_rotvec = self._clamp_swing(swing_rotvec)
        allowed_angle = _clamp_angle(twist_angle, *self.twist) if self.twist else twist_angle

        swing = quaternions.from_rotvec(allowed_rotvec)
        twist = quaternions.from_axis_angle(self.bone, allowed_angle)
        clamped = quaternions.multiply(self.neutral, quaternions.multiply(swing, twist))
        clamped = quaternions.aligned(clamped, rotation)

        # An allowed rotation is given back exactly, without the rounding of the way round.
        excess = length(allowed_rotvec - swing_rotvec) + np.abs(allowed_angle - twist_angle)
        within_limits = excess < _MIN_ANGLE
        return np.where(within_limits[:, None], rotation, clamped)

    def _decompose(self, rotation: Floats) -> tuple[Floats, Floats]:
        """Split (F, 4) rotations into (F, 3) rotation vectors of swing and (F,) angles of twist."""
        from_neutral = quaternions.multiply(quaternions.inverse(self.neutral), rotation)
        # Aligning with the identity picks the short way round.
        from_neutral = quaternions.aligned(from_neutral, quaternions.IDENTITY)
        twist_angle = 2 * np.arctan2(dot(from_neutral[:, :3], self.bone), from_neutral[:, 3])

        untwist = quaternions.from_axis_angle(self.bone, -twist_angle)
        swing = quaternions.multiply(from_neutral, untwist)
        swing = quaternions.aligned(swing, quaternions.IDENTITY)
        return quaternions.to_rotvec(swing), twist_angle

    def _clamp_swing(self, rotvec: Floats) -> Floats:
        """Bring (F, 3) rotation vectors on to the hinge and into the cone."""
        if self.hinge and self.axis is not None:
            hinge_angle = _clamp_angle(dot(rotvec, self.axis), *self.hinge)
            rotvec = self.axis * hinge_angle[:, None]
        if self.cone is not None:
            swing_angle = np.maximum(length(rotvec), _MIN_ANGLE)
            fraction = np.minimum(self.cone / swing_angle, 1)
            rotvec = rotvec * fraction[:, None]
        return rotvec


def _clamp_angle(angle: Floats, low: float, high: float) -> Floats:
    """Clamp round the circle: for 0 to 150 degrees, -170 is just past 150, not far short of 0."""
    middle = (low + high) / 2
    from_opposite = (angle - middle + np.pi) % (2 * np.pi)
    unwrapped = middle + from_opposite - np.pi
    return np.asarray(unwrapped.clip(low, high))
