"""Pose features: vectors whose distance tells how different two poses look on screen."""

import numpy as np

from rigcompile._arrays import Floats, Ints, chunks
from rigcompile._deform.figure import Figure
from rigcompile._draw.skinning import StageSkinner
from rigcompile._draw.strokes import StagePoses
from rigcompile._maths.vectors import length
from rigcompile._stage.camera import PHONE

_MARKERS = 96  # vertices that stand for the whole figure
_COMPONENTS = 32  # principal components that are kept of their movement
_POSES_A_BLOCK = 1024
_MAX_OFF_SCREEN = 4.0  # half screens; a point behind the camera projects to any distance
_MIN_SIZE = 1e-9

# These are distances, so fractions of the figure's size.
_MORPH_DISTANCE = 0.02  # for a weight of 1. The markers would miss a blink or a smile.
_VISIBILITY_DISTANCE = 10.0  # between poses that show different parts, which are never alike


def pose_features(figure: Figure, poses: StagePoses) -> Floats:
    """Describe N poses as (N, D) float32 vectors.

    The distance between two is the root mean square of how far the figure's markers move on a
    phone's screen, as a fraction of its usual size there.
    """
    markers = _markers_on_screen(figure, poses)
    sizes = np.ptp(markers, axis=1).max(axis=1)
    # A figure may be scaled away to a point, for some of the time or all of it.
    size = max(np.median(sizes), sizes.mean(), _MIN_SIZE)
    movement = markers.reshape(len(poses), -1) / (size * np.sqrt(markers.shape[1]))

    features = _principal_components(np.hstack([movement, _MORPH_DISTANCE * poses.morphs]))
    is_toggled = poses.shown.any(axis=0) & ~poses.shown.all(axis=0)
    visibility = np.where(poses.shown[:, is_toggled], _VISIBILITY_DISTANCE, 0)
    # Most pairs differ in their first columns, which lets a comparison stop early.
    return np.ascontiguousarray(np.hstack([features, visibility]), np.float32)


def _markers_on_screen(figure: Figure, poses: StagePoses) -> Floats:
    """Project points spread over a figure in each pose: (N, M, 2), in half screen heights."""
    chosen = _farthest_points(figure.rest_vertices, _MARKERS)
    if figure.mesh:
        skinner = StageSkinner(figure.mesh.vertices.subset(chosen), poses)
        blocks = [skinner.skin(block) for block in chunks(len(poses), _POSES_A_BLOCK)]
        markers_stage = np.concatenate(blocks)
    else:
        joints = np.flatnonzero(figure.model.skeleton.figure_joints)[chosen]
        markers_stage = poses.joints[..., 3][:, joints]
    markers_screen = PHONE.project(markers_stage).clip(-_MAX_OFF_SCREEN, _MAX_OFF_SCREEN)
    return np.asarray(markers_screen * PHONE.tan_half_fov / PHONE.tan_half_fov[1])


def _farthest_points(points: Floats, count: int) -> Ints:
    """Pick up to `count` of (V, 3) points, each as far as can be from those before it."""
    chosen = [0]
    distances = np.full(len(points), np.inf)
    for _ in range(count - 1):
        distances = np.minimum(distances, length(points - points[chosen[-1]]))
        chosen.append(int(distances.argmax()))
    return np.unique(chosen)


def _principal_components(rows: Floats) -> Floats:
    """Rotate (N, C) rows on to the axes along which they vary most, the greatest first."""
    centred = rows - rows.mean(axis=0)
    _, axes = np.linalg.eigh(centred.T @ centred)
    greatest_first = axes[:, ::-1]
    return np.asarray(centred @ greatest_first[:, :_COMPONENTS])
