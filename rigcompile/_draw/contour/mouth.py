"""Finding the mouth and the jaw in a front view of a face, however faint they are.

Distances are in gaps between the eyes.
"""

import numpy as np

from rigcompile._arrays import Bools, Floats
from rigcompile._draw.contour.curves import NO_CURVES, Curves, lift_valleys
from rigcompile._draw.contour.face_views import FaceView, within
from rigcompile._draw.contour.paths import best_path
from rigcompile._draw.contour.valleys import Relief, follow_valleys

_MIN_CHIN_DROP = 0.6
_CHIN_RECESS = 0.55  # how far the middle of a face falls back, past its chin
_LIPS_TO_CHIN = 0.66  # the drop of the lips over that of the chin, in drawn and in real faces
_LIPS_SPREAD = 0.13
_LIPS_HALF_WIDTH = 0.16

_MOUTH_RADII = (0.45, 0.2)
_LIPS_REACH = 0.07
_CHIN_CLEARANCE = 0.13
_MIN_STRENGTH = 0.025
_START_STRENGTH = 0.6  # of the strongest level line
_STOP_STRENGTH = 0.27
_MAX_STOP_STRENGTH = 0.1
_MAX_OFF_CENTRE = 0.2  # of a stroke's middle
_MIN_INK = 0.4  # of the best stroke's
_MIN_CONTRAST = 0.7  # likewise
_OPEN_STRENGTH = 0.2  # Fainter lips are shut.

_JAW_FALL = 0.07  # in depth from one pixel to the next, at an edge that is beyond doubt
_JAW_THRESHOLD = 0.35
_JAW_SLOPE_COST = 0.03
_MIN_JAW_WIDTH = 0.4
_JAW_INSET = 1  # pixel
_JAW_STRIDE = 4


def find_lips(face: FaceView) -> float:
    """Find how far below the eyes the likeliest level line lies, between them and the chin."""
    points = face.pixel_gaps
    is_central = np.abs(points[0, :, 0]) < _LIPS_HALF_WIDTH
    drops = -points[:, 0, 1]
    chin = _find_chin(face, _MIN_CHIN_DROP)
    prior = np.exp(-0.5 * ((drops / chin - _LIPS_TO_CHIN) / _LIPS_SPREAD) ** 2)
    scores = np.sqrt(_level_strength(face.relief)[:, is_central].clip(min=0)).mean(axis=1)
    return float(drops[(scores * prior).argmax()])


def about_mouth(points: Floats, lips_drop: float) -> Bools:
    """Tell which (..., 2) points lie where a mouth may, be it open or shut."""
    return within(points, (0, -lips_drop - 0.04), _MOUTH_RADII)


def trace_mouth(face: FaceView, lips_drop: float) -> Curves:
    """Trace the lips: one line if they are shut, and a ring if they are open."""
    points = face.pixel_gaps
    chin = _find_chin(face, lips_drop)
    allowed = about_mouth(points, lips_drop) & (-points[..., 1] < chin - _CHIN_CLEARANCE)
    is_central = np.abs(points[..., 0]) < _LIPS_HALF_WIDTH
    on_lips = is_central & (np.abs(points[..., 1] + lips_drop) < _LIPS_REACH)
    strongest = float(_level_strength(face.relief)[on_lips].max(initial=_MIN_STRENGTH))
    found, valleys = follow_valleys(
        face.relief,
        allowed,
        start_at=_START_STRENGTH * strongest,
        stop_at=min(_STOP_STRENGTH * strongest, _MAX_STOP_STRENGTH),
    )
    curves, _ = lift_valleys(face.view, found, valleys)
    curves = curves.only(np.abs(curves.means(face.locate(curves)[:, 0])) < _MAX_OFF_CENTRE)
    if not len(curves.faces):
        return curves

    # The best stroke is strong, long and on the lips. Any other must be much like it.
    ink = curves.totals(curves.strength)
    off_lips = curves.means(np.abs(face.locate(curves)[:, 1] + lips_drop)) / _LIPS_REACH
    best = (ink * np.exp(-(off_lips**2))).argmax()
    strength = curves.means(curves.strength)
    is_alike = (ink > _MIN_INK * ink[best]) & (strength > _MIN_CONTRAST * strength[best])
    is_open = strength[best] > _OPEN_STRENGTH
    return curves.only(is_alike if is_open else ink == ink[best])


def trace_jaw(face: FaceView, lips_drop: float, in_head: Bools) -> Curves:
    """Trace the edge of the (T,) head's faces where they fall back to the neck, below the lips."""
    picture = face.view.picture
    depth = np.where(face.view.covered, picture.depth, np.nan) / face.gap
    falls = np.nan_to_num(np.roll(depth, 1, axis=0) - depth, nan=_JAW_FALL)
    points = face.pixel_gaps
    # The jaw rises towards the ears, but passes under the mouth.
    is_low = -points[..., 1] > lips_drop + _CHIN_CLEARANCE - points[..., 0] ** 2
    is_possible = is_low & face.view.covered & in_head[picture.face_ids]
    gains = np.where(is_possible, (falls / _JAW_FALL).clip(0, 1), 0) - _JAW_THRESHOLD
    path = best_path(gains, _JAW_SLOPE_COST)
    if len(path) < _MIN_JAW_WIDTH * face.gap:
        return NO_CURVES
    found = np.column_stack([path[:, 0], path[:, 1] + _JAW_INSET, np.ones(len(path))])
    curves, _ = lift_valleys(face.view, found, np.zeros(len(path), int))
    return curves.thinned(_JAW_STRIDE)


def _find_chin(face: FaceView, min_drop: float) -> float:
    """Find how far below the eyes the middle of the face falls back to the neck."""
    points = face.pixel_gaps
    is_central = np.abs(points[0, :, 0]) < _LIPS_HALF_WIDTH
    drops = -points[:, 0, 1]
    depths = face.view.picture.depth[:, is_central].min(axis=1) / face.gap
    front = depths[(drops > 0) & (drops < min_drop)].min(initial=np.inf)
    # The lowest row that is still in front, since an open mouth falls back too.
    in_front = (drops > min_drop) & (depths < front + _CHIN_RECESS)
    return float(drops[in_front].max(initial=min_drop))


def _level_strength(relief: Relief) -> Floats:
    return np.asarray(relief.strength * np.cos(relief.angle) ** 4)
