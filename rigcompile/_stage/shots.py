"""Placements that show part of an actor: keyed shots, and the view of a camera file."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._maths import quaternions, transforms
from rigcompile._maths.curves import Curve
from rigcompile._maths.vectors import TINY, length
from rigcompile._rig.camera import CameraMotion
from rigcompile._stage.camera import PHONE
from rigcompile._stage.following import Path
from rigcompile._stage.frame import Frame
from rigcompile._stage.placement import Facing, Placement, WholePlacement

_FACE_REACH = 0.8  # of the frame's height, to each side. An arm beyond that would take its lines.
_MIN_CAMERA_DISTANCE = 0.15  # head heights, at which a figure's detail is at its finest


class Subject(NamedTuple):
    """What a close shot frames, in model space."""

    middle: Path
    height: float


@dataclass(frozen=True, eq=False, kw_only=True)
class ShotPlacement:
    """An actor seen whole, from the waist up or by its face, or on the way from one to the next."""

    whole: WholePlacement
    frame: Frame
    shots: Curve  # as in `Staging`
    waist: Subject
    face: Subject
    is_cropped: bool = True

    def matrices(self, seconds: Floats) -> Floats:
        """Give the (F, 4, 4) matrices from model space to stage space.

        Between two shots, the face moves in a straight line and grows at a steady rate.
        """
        weights = self._weights(seconds)
        facing = self.whole.facing.matrices(seconds)
        face_model = self.face.middle(seconds)
        face_by_shot = [transforms.apply(self.whole.matrices(seconds), face_model)]
        for subject in (self.waist, self.face):
            offset = transforms.apply_linear(
                facing[:, :3, :3], face_model - subject.middle(seconds)
            )
            scales = self.frame.heights(seconds)[:, None] / subject.height
            face_by_shot.append(self.frame.middles(seconds) + scales * offset @ self.frame.tilt.T)
        face_stage = np.einsum("fs,sfx->fx", weights, face_by_shot)

        tilt_by_shot = np.array([self.whole.tilt, self.frame.tilt, self.frame.tilt])
        tilts = quaternions.from_matrix(tilt_by_shot)
        tilts = quaternions.aligned(tilts, tilts[0])
        tilt = quaternions.to_matrix(quaternions.normalize(weights @ tilts))
        linear = self.scales(seconds)[:, None, None] * tilt @ facing[:, :3, :3]
        return transforms.affine(linear, face_stage - transforms.apply_linear(linear, face_model))

    def scales(self, seconds: Floats) -> Floats:
        """Give the (F,) stage units of a model unit."""
        heights = self.frame.heights(seconds)
        by_shot = [
            self.whole.scales(seconds),
            heights / self.waist.height,
            heights / self.face.height,
        ]
        return np.asarray(np.prod(np.transpose(by_shot) ** self._weights(seconds), axis=1))

    def plane_depths(self, seconds: Floats) -> Floats:
        """Give the (F,) depths at which a flat drawing of it lies."""
        framed = self.frame.plane_depths(seconds)
        wholeness = self._weights(seconds)[:, 0]
        return np.asarray(framed + wholeness * (self.whole.plane_depths(seconds) - framed))

    def windows(self, seconds: Floats) -> Floats:
        """Give the (F, 4, 2) corners of where it is drawn, which close in on the frame."""
        weights = self._weights(seconds)
        framed = self.frame.windows(seconds, _FACE_REACH / np.maximum(weights[:, 2], TINY))
        wholeness = weights[:, 0, None, None]
        return np.asarray(framed + wholeness * (self.whole.windows(seconds) - framed))

    def _weights(self, seconds: Floats) -> Floats:
        """Give the (F, 3) weights of the whole figure, the waist and the face."""
        shots = self.shots(self.frame.tempo.beats(seconds)).clip(0, 2)
        return np.asarray((1 - np.abs(shots[:, None] - np.arange(3))).clip(min=0))


@dataclass(frozen=True, eq=False, kw_only=True)
class CameraPlacement:
    """An actor that is moved and stretched, so that the players' eye sees it as a camera does."""

    frame: Frame  # which the camera's picture is as tall as
    camera: CameraMotion
    clock: Callable[[Floats], Floats]  # the song's seconds to the camera's
    facing: Facing  # without a mirror
    to_set: Floats  # (4, 4): from there to the space that the camera was keyed in
    head: Path  # in model space
    mirror: bool
    is_cropped: bool = True

    def matrices(self, seconds: Floats) -> Floats:
        """Give the (F, 4, 4) matrices from model space to stage space."""
        to_view, stretches = self._view(seconds)
        axes = PHONE.billboard(self.frame.middles(seconds))
        if self.mirror:
            axes[..., 0] *= -1
        return np.asarray(transforms.affine(axes * stretches[:, None], PHONE.eye) @ to_view)

    def scales(self, seconds: Floats) -> Floats:
        """Give the (F,) stage units of a model unit, at its head."""
        _, stretches = self._view(seconds)
        return np.asarray(stretches[:, 1] * self.to_set[1, 1])

    def plane_depths(self, seconds: Floats) -> Floats:
        """Give the (F,) depths at which a flat drawing of it lies."""
        return self.frame.plane_depths(seconds)

    def windows(self, seconds: Floats) -> Floats:
        """Give the (F, 4, 2) corners of where it is drawn."""
        return self.frame.windows(seconds)

    def _view(self, seconds: Floats) -> tuple[Floats, Floats]:
        """Give (F, 4, 4) matrices to the camera's own space, and (F, 3) factors on its axes.

        The factors bring the head as far away as the frame, and the field of view to its height.
        """
        eyes, rotations, tan_half_fovs = self.camera.sample(self.clock(seconds))
        from_view = transforms.affine(rotations, eyes)
        to_view = transforms.inverse(from_view) @ self.to_set @ self.facing.matrices(seconds)
        head_distances = -transforms.apply(to_view, self.head(seconds))[:, 2]
        head_distances = head_distances.clip(min=_MIN_CAMERA_DISTANCE * self.camera.head_height)

        along = length(self.frame.middles(seconds) - PHONE.eye) / head_distances
        across = self.frame.heights(seconds) / (2 * tan_half_fovs * head_distances)
        return to_view, np.column_stack([across, across, along])


@dataclass(frozen=True, eq=False, kw_only=True)
class BystanderPlacement:
    """An actor that shares a stage with one who is framed, and is seen in the same shot."""

    whole: WholePlacement
    lead_whole: WholePlacement
    lead: Placement
    is_cropped: bool = True

    def matrices(self, seconds: Floats) -> Floats:
        """Give the (F, 4, 4) matrices from model space to stage space."""
        zoom = self.lead.matrices(seconds) @ transforms.inverse(self.lead_whole.matrices(seconds))
        return np.asarray(zoom @ self.whole.matrices(seconds))

    def scales(self, seconds: Floats) -> Floats:
        """Give the (F,) stage units of a model unit."""
        zoom = self.lead.scales(seconds) / np.maximum(self.lead_whole.scales(seconds), TINY)
        return np.asarray(zoom * self.whole.scales(seconds))

    def plane_depths(self, seconds: Floats) -> Floats:
        """Give the (F,) depths of the lead's plane."""
        return self.lead.plane_depths(seconds)

    def windows(self, seconds: Floats) -> Floats:
        """Give the (F, 4, 2) corners of the lead's window."""
        return self.lead.windows(seconds)
