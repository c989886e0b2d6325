"""A camera's motion, as a file gives it."""

from typing import NamedTuple, Protocol

from rigcompile._arrays import Floats


class CameraPoses(NamedTuple):
    """Where a camera is at F instants, in a space whose figure stands on y = 0 and faces +z."""

    eyes: Floats  # (F, 3)
    rotations: Floats  # (F, 3, 3): its right, up and backward directions, as columns
    tan_half_fovs: Floats  # (F,) vertical


class CameraMotion(Protocol):
    """A keyed camera."""

    @property
    def head_height(self) -> float:
        """How high the head joint is, in the figure that such a camera is usually keyed for."""

    def sample(self, seconds: Floats) -> CameraPoses:
        """Pose the camera at (F,) times on its own time line. Its first and last keys hold."""
