"""Reading the camera of a VMD. It orbits a target, and has a Bezier curve for each channel."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._errors import RigError, located
from rigcompile._formats.input_file import open_file
from rigcompile._formats.mmd.cursor import finite, points
from rigcompile._formats.mmd.curves import sample_channels
from rigcompile._formats.mmd.keys import FRAME_RATE, FULL_CURVE, read_sections
from rigcompile._formats.mmd.standard import HEAD_HEIGHT
from rigcompile._maths import quaternions
from rigcompile._rig.camera import CameraPoses

_SIGNATURE = b"Vocaloid Motion Data"
# The channels are x, y and z, three angles, the distance and the field of view. These are their
# curves: the angles share one.
_CURVES = [0, 1, 2, 3, 3, 3, 4, 5]
_FOV_DEGREES = (1, 170)
_ORTHOGRAPHIC_ZOOM = 50.0  # From so many times as far, there is no perspective to be seen.
_ON_THE_FRAME = 1e-6  # Rounding must not put a frame before the cut that it starts.


@dataclass(frozen=True, eq=False, kw_only=True)
class VmdCamera:
    """A camera's K keys, in rising order."""

    frames: Floats  # (K,)
    values: Floats  # (K, 8) by channel, in our axes
    curves: Floats  # (K, 8, 4): x1, y1, x2, y2 of the span before the key
    head_height: float = HEAD_HEIGHT

    def sample(self, seconds: Floats) -> CameraPoses:
        """Pose the camera at (F,) times. Keys that are one frame apart make a cut."""
        frames = seconds * FRAME_RATE + _ON_THE_FRAME
        values = sample_channels(self.frames, self.values, self.curves, frames)
        targets = values[:, :3]
        pitch, yaw, roll, distances, fovs = values[:, 3:].T
        orientations = quaternions.from_euler(np.column_stack([roll, pitch, yaw]), "zxy")
        rotations = quaternions.to_matrix(orientations)
        eyes = targets + distances[:, None] * rotations[..., 2]
        return CameraPoses(eyes, rotations, np.tan(fovs / 2))


def read_camera(path: Path) -> VmdCamera:
    """Read a camera from a file, which may be in a zip."""
    with located(str(path)):
        data = open_file(path, allow_outside=False).data
        if not data.startswith(_SIGNATURE):
            raise RigError(
                "this is no VMD. Give an MMD camera file. One in a zip is named like "
                "pack.zip/camera.vmd."
            )
        return _make_camera(read_sections(data).camera_keys)


def _make_camera(keys: Floats) -> VmdCamera:
    if not len(keys):
        raise RigError("this VMD has no camera keys. A dance goes with --motion.")
    keys = keys[np.argsort(keys["frame"], kind="stable")]
    keys = keys[np.diff(keys["frame"].astype(np.int64), append=-1) != 0]  # A repeat's last counts.

    zooms = np.where(keys["is_orthographic"], _ORTHOGRAPHIC_ZOOM, 1)
    tan_half_fovs = np.tan(np.radians(keys["fov"].clip(*_FOV_DEGREES)) / 2) / zooms
    values = np.column_stack(
        [
            points(keys["target"], "camera keys"),
            finite(keys["angles"], "camera keys") * (1, 1, -1),
            -finite(keys["distance"], "camera keys") * zooms,
            2 * np.arctan(tan_half_fovs),
        ]
    )
    # The file has x1, x2, y1, y2.
    curves = np.minimum(keys["curves"][:, _CURVES][..., [0, 2, 1, 3]], FULL_CURVE) / FULL_CURVE
    frames = keys["frame"].astype(float)
    return VmdCamera(frames=frames, values=values, curves=np.ascontiguousarray(curves))
