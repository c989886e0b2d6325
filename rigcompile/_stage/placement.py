"""Where an actor stands: the matrices from its model space to stage space."""

from dataclasses import dataclass, field
from typing import Literal, Protocol

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._maths import quaternions, transforms
from rigcompile._maths.curves import Curve
from rigcompile._rig.camera import CameraMotion
from rigcompile._stage.camera import PHONE
from rigcompile._stage.fitting import Place
from rigcompile._stage.following import Path
from rigcompile._tempo import Tempo

_SCREEN_CORNERS = 1.02 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])  # with a line's width


class Placement(Protocol):
    """Where an actor is on the stage, at any (F,) seconds."""

    @property
    def is_cropped(self) -> bool:
        """Whether its author means part of it to be out of sight, at least for a time."""

    def matrices(self, seconds: Floats) -> Floats:
        """Give the (F, 4, 4) matrices from model space to stage space."""

    def scales(self, seconds: Floats) -> Floats:
        """Give the (F,) stage units of a model unit."""

    def plane_depths(self, seconds: Floats) -> Floats:
        """Give the (F,) depths at which a flat drawing of it lies."""

    def windows(self, seconds: Floats) -> Floats:
        """Give the (F, 4, 2) corners, on its plane, of the part of the stage where it is drawn."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Staging:
    """Where the author wants an actor. What is None is chosen when it is fitted."""

    place: Place | Literal["stage"]  # "stage" is not fitted
    size: Curve
    depth: float | None
    yaw: Curve | None  # degrees
    rotation: Curve | None  # degrees about x, then y, then z
    position: Curve | None  # in stage space
    mirror: bool
    shots: Curve  # 0 is the whole figure, 1 from the waist up, and 2 the face
    camera: CameraMotion | None
    may_follow: bool  # whether a figure that roams may be followed, and not fitted with all its way

    @property
    def is_framed(self) -> bool:
        """Whether it is ever seen otherwise than whole."""
        return self.camera is not None or bool(self.shots.values.any())


@dataclass(frozen=True, eq=False, kw_only=True)
class Facing:
    """How an actor is rotated before it is fitted: stood up, tumbled, yawed and mirrored."""

    tempo: Tempo
    upright: Floats  # (3, 3)
    middle: Floats  # (3,): the middle of the figure at rest, which it tumbles about
    rotation: Curve | None
    yaw: Curve
    mirror: bool
    # (4, 4): the move that puts the yaw's axis at the origin
    to_pivot: Floats = field(default_factory=lambda: np.eye(4))
    roaming: Path | None = None  # in model space: the travel that is taken out first

    def tumble(self, seconds: Floats) -> Floats:
        """Give the (F, 4, 4) matrices that stand the figure up and apply its `rotation`."""
        degrees = self.rotation(self.tempo.beats(seconds)) if self.rotation else np.zeros((1, 3))
        rotation = quaternions.from_euler(np.radians(degrees))
        linear = quaternions.to_matrix(rotation) @ self.upright
        middle_now = self.middle + self.roaming(seconds) if self.roaming else self.middle
        return transforms.affine(linear, self.middle - transforms.apply_linear(linear, middle_now))

    def matrices(self, seconds: Floats) -> Floats:
        """Give the (F, 4, 4) matrices of all four steps."""
        degrees = self.yaw(self.tempo.beats(seconds))
        yaw = transforms.rotation_y(np.radians(degrees))
        mirror = np.diag([-1.0 if self.mirror else 1.0, 1, 1])
        return np.asarray(transforms.affine(mirror @ yaw) @ self.to_pivot @ self.tumble(seconds))


@dataclass(frozen=True, eq=False, kw_only=True)
class WholePlacement:
    """All of an actor, fitted to its place."""

    facing: Facing
    to_feet: Floats  # (4, 4): the move that puts the middle of its footprint at the origin
    size: Curve
    max_size: float
    max_scale: float  # stage units a model unit, at the largest size
    tilt: Floats  # (3, 3): towards the camera
    position: Curve
    fitted: bool  # False where model space is stage space
    extreme_times: tuple[float, ...] = ()  # the seconds at which it fills its place

    @property
    def is_cropped(self) -> bool:
        """Whether its place or its size is keyed, as for an entrance."""
        return self.position.varies or self.size.varies

    def matrices(self, seconds: Floats) -> Floats:
        """Give the (F, 4, 4) matrices from model space to stage space."""
        beats = self.facing.tempo.beats(seconds)
        scale = self.scales(seconds)
        to_stage = transforms.affine(self.tilt * scale[:, None, None], self.position(beats))
        return np.asarray(to_stage @ self.to_feet @ self.facing.matrices(seconds))

    def scales(self, seconds: Floats) -> Floats:
        """Give the (F,) stage units of a model unit."""
        beats = self.facing.tempo.beats(seconds)
        return np.asarray(self.max_scale / self.max_size * self.size(beats))

    def windows(self, seconds: Floats) -> Floats:
        """Give the (F, 4, 2) corners, on its plane, of the part of the stage where it is drawn."""
        return screen_windows(self.plane_depths(seconds))

    def plane_depths(self, seconds: Floats) -> Floats:
        """Give the (F,) depths at which a flat drawing of it lies."""
        if self.fitted:
            return -self.position(self.facing.tempo.beats(seconds))[:, 2]
        return -transforms.apply(self.matrices(seconds), self.facing.middle)[:, 2]


def screen_windows(depths: Floats) -> Floats:
    """Give the (F, 4, 2) x and y of the screen's corners, anticlockwise, on (F,) planes."""
    rays = PHONE.axes[2] + (_SCREEN_CORNERS * PHONE.tan_half_fov) @ PHONE.axes[:2]
    return PHONE.flatten(PHONE.eye + rays, depths[:, None])[..., :2]
