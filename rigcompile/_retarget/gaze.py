"""Carrying the gaze of a .vrma or a VMD to a VRM's eyes, within the ranges that the VRM allows."""

from dataclasses import replace

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._maths import quaternions, transforms
from rigcompile._rig.clip import Clip, Track
from rigcompile._rig.face import Gaze
from rigcompile._rig.model import Model

_FORWARD = np.array([0.0, 0.0, 1.0])


def gaze_expressions(ours: Model, theirs: Model, source: Clip, times: Floats) -> dict[str, Floats]:
    """Give the (K,) weights of the `look` expressions, if that is how our eyes move."""
    gaze = _ranges(ours, theirs)
    if not gaze or not gaze.by_expressions:
        return {}
    angles = _gaze_angles(theirs, source, times)
    if angles is None:
        return {}
    left, down = angles
    return {
        "lookLeft": gaze.outer.follow(left),
        "lookRight": gaze.outer.follow(-left),
        "lookDown": gaze.down.follow(down),
        "lookUp": gaze.up.follow(-down),
    }


def gaze_tracks(ours: Model, theirs: Model, source: Clip, times: Floats) -> list[Track]:
    """Make a rotation track for each of our eye joints, if that is how our eyes move."""
    gaze = _ranges(ours, theirs)
    if not gaze or gaze.by_expressions:
        return []
    angles = _gaze_angles(theirs, source, times)
    if angles is None:
        return []
    left, down = angles
    pitch = gaze.down.follow(down) - gaze.up.follow(-down)
    yaws = {
        "leftEye": gaze.outer.follow(left) - gaze.inner.follow(-left),
        "rightEye": gaze.inner.follow(left) - gaze.outer.follow(-left),
    }
    tracks = []
    for role, yaw in yaws.items():
        if role in ours.humanoid:
            eye = ours.humanoid[role]
            rotations = _eye_rotations(ours, eye, yaw, pitch)
            tracks.append(Track("rotation", np.array([eye]), times, rotations[:, None]))
    return tracks


def _gaze_angles(model: Model, clip: Clip, times: Floats) -> tuple[Floats, Floats] | None:
    """Find the (K,) radians by which a clip looks to its left, and down, if it keys its gaze."""
    directions = []
    for track in clip.tracks:
        columns = np.isin(track.targets, model.gaze_nodes)
        if track.channel == "rotation" and columns.any():
            eyes = replace(
                track, targets=track.targets[columns], values=track.values[..., columns, :]
            )
            pose = model.skeleton.rest.repeated(len(times))
            eyes.sample_into(pose, times)
            directions.append(quaternions.rotate(pose.rotation[:, eyes.targets], _FORWARD))
    if not directions:
        return None
    keyed = np.concatenate(directions, axis=1)
    still_count = len(model.gaze_nodes) - keyed.shape[1]
    x, y, z = (keyed.sum(axis=1) + still_count * _FORWARD).T
    return np.arctan2(x, z), np.arctan2(-y, np.hypot(x, z))


def _ranges(ours: Model, theirs: Model) -> Gaze | None:
    """Find our eyes' ranges. If their motion keys eyes, its furthest look becomes ours."""
    gaze = ours.gaze
    if not gaze or theirs.full_gaze is None:
        return gaze
    return replace(
        gaze,
        inner=replace(gaze.inner, max_input=theirs.full_gaze),
        outer=replace(gaze.outer, max_input=theirs.full_gaze),
        down=replace(gaze.down, max_input=theirs.full_gaze),
        up=replace(gaze.up, max_input=theirs.full_gaze),
    )


def _eye_rotations(model: Model, eye: int, yaw: Floats, pitch: Floats) -> Floats:
    """Give an eye's (K, 4) local rotations, whichever way its axes and the model face."""
    eye_to_upright = model.upright @ transforms.nearest_rotation(
        model.skeleton.rest_world[eye, :3, :3]
    )
    left_eye_space, up_eye_space, _ = eye_to_upright
    yawed = quaternions.from_axis_angle(up_eye_space, yaw)
    pitched = quaternions.from_axis_angle(left_eye_space, pitch)
    rest = model.skeleton.rest.rotation[0, eye]
    return quaternions.multiply(rest, quaternions.multiply(yawed, pitched))
