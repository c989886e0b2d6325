"""The players' default camera."""

from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._maths import quaternions
from rigcompile._maths.vectors import unit

_TARGET = np.array([0.0, -5.5, -20.0])


@dataclass(frozen=True, eq=False)
class Camera:
    eye: Floats  # (3,)
    axes: Floats  # rows: right, up and ahead
    slopes: Floats  # the tangents of half the horizontal and the vertical field of view

    @staticmethod
    def default(aspect: float) -> "Camera":
        """On screens squarer than 16:9 it moves closer and sees wider."""
        tablet = float(np.clip((16 / aspect - 9) / 3, 0, 1))
        eye = np.array([0.0, 9.0, 9.0 - tablet])
        right, ahead = np.array([1.0, 0.0, 0.0]), unit(_TARGET - eye)
        slope = np.tan(np.radians(25 + 7.5 * tablet))
        return Camera(
            eye, np.array([right, np.cross(right, ahead), ahead]), slope * np.array([aspect, 1])
        )

    def moved(self, change: Floats) -> "Camera":
        """After a move right, up and back, and a yaw to the left, a pitch up and a roll, in radians."""
        yaw, pitch, roll = change[3:]
        turn = quaternions.multiply(
            quaternions.from_euler(np.array([pitch, yaw]), "xy"),
            quaternions.from_axis_angle(self.axes[2], -roll),
        )
        return Camera(self.eye + change[:3], quaternions.rotate(turn, self.axes), self.slopes)

    def project(self, points: Floats) -> Floats:
        """(..., 3) stage points -> (..., 2) right and up, each from -1 to 1 on screen."""
        seen = (points - self.eye) @ self.axes.T
        # A point behind the camera lands far off screen.
        return np.asarray(seen[..., :2] / (np.maximum(seen[..., 2:], 1e-6) * self.slopes))

    def flatten(self, points: Floats, depth: Floats | float) -> Floats:
        """Slide (..., 3) points along their lines of sight to a depth. The picture stays the same."""
        rays = points - self.eye
        along = (self.eye[2] + depth) / np.maximum(-rays[..., 2], 1e-6)
        return np.asarray(self.eye + rays * along[..., None])

    def edge(self, axis: int, position: float) -> Floats:
        """The outward normal of the plane through the eye on which a screen coordinate has this value."""
        return np.asarray(
            np.sign(position) * (self.axes[axis] - position * self.slopes[axis] * self.axes[2])
        )


PHONE = Camera.default(16 / 9)
TABLET = Camera.default(4 / 3)
