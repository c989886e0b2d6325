"""Pointing a frame at an actor: following its body, its waist or its face, or a camera's keys."""

from dataclasses import replace

import numpy as np

from rigcompile._deform.figure import Figure
from rigcompile._graph.motion import Motion
from rigcompile._humanoid.bust import Bust, find_bust
from rigcompile._maths import transforms
from rigcompile._maths.vectors import TINY, length
from rigcompile._pipeline.sweep import Sweep
from rigcompile._stage.fitting import Viewing
from rigcompile._stage.following import Path
from rigcompile._stage.frame import Frame, fit_frame
from rigcompile._stage.placement import Placement, Staging, WholePlacement
from rigcompile._stage.shots import CameraPlacement, ShotPlacement, Subject

# These are in sizes of the head.
_FACE_FRAME = 1.55
_FACE_DROP = 0.1  # from its middle to that of the frame, which so holds the neck
_HEADROOM = 0.85  # from its middle to the top of a waist shot
_MIN_TRUNK = 0.9  # from its middle to the bottom of a waist shot
# How far the subject may stray from the middle, as a fraction of the frame or of the figure.
_FACE_LEASH = 0.08
_WAIST_LEASH = 0.06
_BODY_LEASH = 0.15


def roams(figure: Figure, motion: Motion) -> float:
    """Measure how far a figure's body travels over the floor, in sizes of the figure."""
    body = figure.model.skeleton.world_of(motion.samples, motion.body)
    roaming = np.ptp(body[:, :3, 3] @ figure.model.to_y_up[::2].T, axis=0).max()
    size = np.ptp(figure.rest_vertices, axis=0).max()
    return float(roaming / size) if size else 0.0


def follow_body(sweep: Sweep) -> Path:
    """Follow a figure's travel over the floor, but not its steps and sways."""
    model = sweep.figure.model
    bust = _find_bust(sweep.figure)
    (path,) = sweep.paths((bust.waist_joint, bust.waist))
    floor_axes = model.to_y_up[::2]
    on_floor = replace(path, points=path.points @ floor_axes.T @ floor_axes)
    return on_floor.calmed(_BODY_LEASH * float(np.ptp(sweep.figure.rest_vertices, axis=0).max()))


def frame_actor(
    staging: Staging, sweep: Sweep, whole: WholePlacement, viewing: Viewing
) -> Placement:
    """Place an actor that has close shots or a camera."""
    frame = fit_frame(staging, sweep.motion.tempo, viewing)
    bust = _find_bust(sweep.figure)
    head, waist = sweep.paths((bust.head_joint, bust.head), (bust.waist_joint, bust.waist))
    if staging.camera:
        return _film(staging, sweep, whole, frame=frame, bust=bust, head=head)

    # The frame hangs from above the head. When the body bends, it also moves towards the waist.
    face_height = _FACE_FRAME * bust.head_size
    trunk = max(float(length(bust.head - bust.waist)), _MIN_TRUNK * bust.head_size)
    waist_height = trunk + _HEADROOM * bust.head_size
    drop = waist_height / 2 - _HEADROOM * bust.head_size
    up = sweep.figure.model.to_y_up[1]
    to_waist = waist.points - head.points
    sideways = to_waist - np.outer(to_waist @ up, up)
    chest = replace(head, points=head.points - drop * up + sideways * drop / trunk)
    face = replace(head, points=head.points - _FACE_DROP * bust.head_size * up)
    return ShotPlacement(
        whole=whole,
        frame=frame,
        shots=staging.shots,
        waist=Subject(chest.calmed(_WAIST_LEASH * waist_height), waist_height),
        face=Subject(face.calmed(_FACE_LEASH * face_height), face_height),
    )


def _film(
    staging: Staging, sweep: Sweep, whole: WholePlacement, *, frame: Frame, bust: Bust, head: Path
) -> CameraPlacement:
    """Stand a figure before a camera: as it is if it has MMD's rig, and else at the usual size."""
    assert staging.camera
    model = sweep.figure.model
    to_set = np.eye(4)
    if not model.controls:
        up = model.to_y_up[1]
        floor = (sweep.figure.rest_vertices @ up).min()
        head_height = model.skeleton.rest_world[bust.head_joint, :3, 3] @ up - floor
        if not model.rest_is_pose:  # A capture's skeleton may rest anywhere.
            joints = model.skeleton.world(sweep.motion.samples)[..., :3, 3] @ up
            floor = joints[:, model.skeleton.figure_joints].min()
            head_height = np.median(joints[:, bust.head_joint]) - floor
        scale = staging.camera.head_height / max(head_height, bust.head_size, TINY)
        to_set = transforms.affine(scale * np.eye(3), (0, -scale * floor, 0))

    # Standing it up must leave its origin where it is.
    middle = whole.facing.middle
    to_origin = transforms.affine(np.eye(3), model.upright @ middle - middle)
    return CameraPlacement(
        frame=frame,
        camera=staging.camera,
        clock=sweep.motion.tracks[0].playing.clip_seconds,
        facing=replace(whole.facing, mirror=False, to_pivot=to_origin, roaming=None),
        to_set=to_set,
        head=head,
        mirror=staging.mirror,
    )


def _find_bust(figure: Figure) -> Bust:
    if figure.mesh:
        main_joints = figure.mesh.vertices.main_joints
    else:
        main_joints = np.flatnonzero(figure.model.skeleton.figure_joints)
    return find_bust(figure.model, figure.rest_vertices, main_joints)
