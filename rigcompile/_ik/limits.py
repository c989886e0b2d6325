"""Joint limits. A rotation is split into a twist about the bone and a swing of the bone, each limited alone."""

from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._maths import quaternions
from rigcompile._maths.vectors import dot, length


@dataclass(frozen=True, eq=False)
class JointLimit:
    neutral: Floats  # (4,): the local rotation that angles are measured from
    bone: Floats  # (3,) unit, in the joint's own axes
    axis: Floats | None  # the hinge's, in the joint's own axes and at right angles to the bone
    hinge: tuple[float, float] | None  # radians
    cone: float | None
    twist: tuple[float, float] | None

    def clamp(self, rotation: Floats) -> Floats:
        away = quaternions.aligned(
            quaternions.multiply(quaternions.inverse(self.neutral), rotation), quaternions.IDENTITY
        )
        twist = 2 * np.arctan2(dot(away[:, :3], self.bone), away[:, 3])
        untwisted = quaternions.multiply(away, quaternions.from_axis_angle(self.bone, -twist))
        swing = allowed = quaternions.to_rotvec(
            quaternions.aligned(untwisted, quaternions.IDENTITY)
        )
        if self.hinge and self.axis is not None:
            allowed = self.axis * _nearest(dot(swing, self.axis), *self.hinge)[:, None]
        if self.cone is not None:
            allowed = (
                allowed * np.minimum(self.cone / np.maximum(length(allowed), 1e-12), 1)[:, None]
            )
        turned = _nearest(twist, *self.twist) if self.twist else twist
        clamped = quaternions.multiply(
            quaternions.from_rotvec(allowed), quaternions.from_axis_angle(self.bone, turned)
        )
        within = (length(allowed - swing) + np.abs(turned - twist) < 1e-12)[:, None]
        return np.where(
            within,
            rotation,
            quaternions.aligned(quaternions.multiply(self.neutral, clamped), rotation),
        )


def _nearest(angle: Floats, low: float, high: float) -> Floats:
    """Clamp round the circle: 190 degrees is just past 150, not far short of 0."""
    middle = (low + high) / 2
    return np.asarray((middle + (angle - middle + np.pi) % (2 * np.pi) - np.pi).clip(low, high))
