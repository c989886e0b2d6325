"""The players' default camera."""

from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._maths import quaternions
from rigcompile._maths.vectors import reject, unit

_LOOK_AT = np.array([0.0, -5.5, -20.0])
_EYE_HEIGHT = 9.0

# The camera on a 16:9 phone, and how it differs on a 4:3 tablet.
_PHONE_EYE_Z = 9.0
_PHONE_HALF_FOV_DEGREES = 25
_TABLET_CLOSER = 1.0
_TABLET_WIDER_DEGREES = 7.5

# How far `enwidencamera` moves the camera up and back. ArcCreate does not blend the two.
_WIDE_SCREEN_ENWIDENING = np.array([0.0, 4.5, 4.5])
_SQUARE_SCREEN_ENWIDENING = np.array([0.0, 4.5, 3.0])
MIN_WIDE_ASPECT = 16 / 9 - 0.1  # ArcCreate takes any wider screen for 16:9.

# A point behind the camera counts as this far in front of it, so it lands far off screen.
_MIN_DISTANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Camera:
    """A perspective camera in stage space.

    Attributes:
        eye: (3,) its position.
        axes: (3, 3) its right, up and forward directions, as rows.
        tan_half_fov: (2,) the tangents of half the horizontal and the vertical field of view.
    """

    eye: Floats
    axes: Floats
    tan_half_fov: Floats

    @staticmethod
    def default(aspect: float) -> "Camera":
        """Make the players' camera for a screen's width over its height.

        On screens squarer than 16:9 it moves closer and sees wider.
        """
        # A screen that is 16 wide is 9 high on a phone, and 12 high on a tablet.
        height = 16 / aspect
        tablet_weight = float(np.clip((height - 9) / (12 - 9), 0, 1))

        eye = np.array([0.0, _EYE_HEIGHT, _PHONE_EYE_Z - _TABLET_CLOSER * tablet_weight])
        right = np.array([1.0, 0.0, 0.0])
        forward = unit(_LOOK_AT - eye)
        up = np.cross(right, forward)

        half_fov = np.radians(_PHONE_HALF_FOV_DEGREES + _TABLET_WIDER_DEGREES * tablet_weight)
        tan_half_fov = np.tan(half_fov) * np.array([aspect, 1])
        return Camera(eye, np.array([right, up, forward]), tan_half_fov)

    def moved(self, change: Floats) -> "Camera":
        """Move and rotate the camera, about the stage's axes: by pitch, then yaw, then roll.

        Args:
            change: (6,) a translation right, up and back in stage units, then a yaw to the left, a
                pitch up and a roll in radians. The roll is about the stage's z axis, not the line
                of sight, and tips the camera's top to the right.
        """
        translation = change[:3]
        yaw, pitch, roll = change[3:]
        rotation = quaternions.from_euler(np.array([pitch, yaw, -roll]), "xyz")
        axes = quaternions.rotate(rotation, self.axes)
        return Camera(self.eye + translation, axes, self.tan_half_fov)

    def enwidened(self, weight: float) -> "Camera":
        """Move the camera up and back as ArcCreate's `enwidencamera` does, by a weight up to 1."""
        aspect = self.tan_half_fov[0] / self.tan_half_fov[1]
        is_wide = aspect > MIN_WIDE_ASPECT
        translation = _WIDE_SCREEN_ENWIDENING if is_wide else _SQUARE_SCREEN_ENWIDENING
        return Camera(self.eye + weight * translation, self.axes, self.tan_half_fov)

    def project(self, points: Floats) -> Floats:
        """Project (..., 3) stage points to (..., 2) right and up, each from -1 to 1 on screen."""
        points_view = (points - self.eye) @ self.axes.T
        distance = np.maximum(points_view[..., 2:], _MIN_DISTANCE)
        return np.asarray(points_view[..., :2] / (distance * self.tan_half_fov))

    def flatten(self, points: Floats, depth: Floats | float) -> Floats:
        """Slide (..., 3) points along their lines of sight to z = -depth, keeping the picture."""
        rays = points - self.eye
        distance = np.maximum(-rays[..., 2], _MIN_DISTANCE)
        stretch = (self.eye[2] + depth) / distance
        return np.asarray(self.eye + rays * stretch[..., None])

    def billboard(self, points: Floats) -> Floats:
        """Find (..., 3, 3) rotations that face the eye from (..., 3) points, upright on screen."""
        front = unit(self.eye - points)
        up = unit(reject(self.axes[1], front))
        return np.stack([np.cross(up, front), up, front], axis=-1)

    def frustum_normal(self, axis: int, coordinate: float) -> Floats:
        """Find the outward normal of the plane through the eye that projects to a line on screen.

        Args:
            axis: 0 for a line of constant x on screen, 1 for one of constant y.
            coordinate: That constant. At -1 and 1 the plane is a side of the view frustum.
        """
        slope = coordinate * self.tan_half_fov[axis]
        normal = self.axes[axis] - slope * self.axes[2]
        return np.asarray(np.sign(coordinate) * normal)


PHONE = Camera.default(16 / 9)
TABLET = Camera.default(4 / 3)
