"""Finding the largest size at which a figure fits on the track or beside it.

A figure is given by its hull: (N, 3) outermost points over all of its motion, already rotated to
face the way it should, with the origin under its middle and level with its lowest point.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, TypeAlias

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._maths import quaternions
from rigcompile._stage.camera import PHONE, TABLET
from rigcompile._stage.space import TRACK_HALF_WIDTH, scale_depth
from rigcompile._stage.visibility import screen_extent

Place: TypeAlias = Literal["center", "left", "right"]

# Nearer is larger on screen, but the camera then looks down on the figure too steeply.
_CENTER_DEPTH = 5.0
# Lines are three times finer here, and even note speed 10 leaves it short of the far plane.
_SIDE_DEPTH = 40.0
# No point comes closer to the judgement line than this, give or take rounding.
_MIN_DEPTH = 0.5
_DEPTH_TOLERANCE = 1e-9
# The room that a side figure leaves beside the track, in stage units.
_LANE_GAP = 0.6

# The screen's edge is at 1. This leaves room for the traces' thickness and the hull's error.
_MAX_SCREEN_EXTENT = 0.98
# A side figure is pushed a little less far, so that it then passes the test against the above.
_CORNER_EXTENT = _MAX_SCREEN_EXTENT - 0.02

# Factors on depth that must leave the figure on screen. The centre's are note speeds 1 to 10 and
# the sides' are 4 to 6.5, each relative to the default speed and in either player.
_CENTER_DEPTH_FACTORS = np.array([0.19, 1.0, 2.23])
_SIDE_DEPTH_FACTORS = np.array([0.78, 1.0, 1.45])
_TRUE_DEPTH = np.ones(1)

# A low, flat figure seen from its own level would be a sliver. So a tilted figure is seen from an
# elevation that falls as the ratio of its height to its depth rises.
_HEIGHT_RATIOS = (0.25, 0.8)
_ELEVATIONS_DEGREES = (30, 5)
_TILT_ITERATIONS = 4

# The bisection's bounds on the figure's longest side, in stage units.
_MIN_SIZE = 0.01
_MAX_SIZE = 200.0
_BISECTION_STEPS = 30

_X = 0
_Y = 1


@dataclass(frozen=True, eq=False)
class Fit:
    """The transform from a hull to stage space: point p goes to `position + scale * tilt @ p`.

    Attributes:
        position: (3,) where the figure's feet are.
        scale: Stage units for each unit of the hull.
        tilt: (3, 3) the rotation that makes a figure beside the track look upright.
    """

    position: Floats
    scale: float
    tilt: Floats

    def apply(self, hull: Floats) -> Floats:
        """Transform (..., 3) points of the hull to stage space."""
        return np.asarray(self.position + (self.scale * hull) @ self.tilt.T)


@dataclass(frozen=True)
class Viewing:
    """How a figure will be seen."""

    depth_follows_speed: bool = True  # whether its depth grows with the player's note speed
    level: bool = False  # whether it is seen from its own level on the track, as it is beside it


def fit(hull: Floats, place: Place, depth: float | None, size: float, *, viewing: Viewing) -> Fit:
    """Place a figure as large as stays on screen, on phones and tablets.

    Args:
        hull: (N, 3) its outermost points.
        place: On the track, or in the free corner of the screen on one side of it.
        depth: Stage units from the judgement line to its feet, or None for the place's default.
        size: A factor that scales the fitted figure about its feet.
        viewing: How it will be seen.
    """
    if place == "center":
        return _fit_center(hull, depth, size, viewing)
    side = -1 if place == "left" else 1
    depth_factors = _SIDE_DEPTH_FACTORS if viewing.depth_follows_speed else _TRUE_DEPTH
    largest = _fit_side(hull, side, depth or _SIDE_DEPTH, depth_factors)
    return replace(largest, scale=largest.scale * size)


def _fit_center(hull: Floats, depth: float | None, size: float, viewing: Viewing) -> Fit:
    """Fit a figure that stands in the middle of the track."""
    depth_factors = _CENTER_DEPTH_FACTORS if viewing.depth_follows_speed else _TRUE_DEPTH

    def on_track(scale: float, tilt: Floats) -> Fit:
        front = scale * (hull @ tilt[2]).max()
        default_depth = max(_CENTER_DEPTH, _MIN_DEPTH + front)
        position = np.array([0, 0, -(depth or default_depth)])
        return Fit(position, scale, tilt)

    def fit_with(tilt: Floats) -> Fit:
        def fits(scale: float) -> bool:
            return _is_on_screen(hull, on_track(scale, tilt), depth_factors)

        return on_track(_largest_scale(hull, fits) * size, tilt)

    return _fit_level(hull, fit_with) if viewing.level else fit_with(np.eye(3))


def _fit_side(hull: Floats, side: int, depth: float, depth_factors: Floats) -> Fit:
    """Fit a figure to the left (-1) or right (1) of the track, tilted to look upright."""
    return _fit_level(hull, partial(_fit_corner, hull, side, depth, depth_factors=depth_factors))


def _fit_level(hull: Floats, fit_with: Callable[[Floats], Fit]) -> Fit:
    """Fit a figure with the tilt at which the camera sees it from about its own level."""
    height = np.ptp(hull[:, 1])
    thickness = np.ptp(hull[:, 2]) or 1
    elevation = np.radians(np.interp(height / thickness, _HEIGHT_RATIOS, _ELEVATIONS_DEGREES))
    middle_hull = np.array([0, hull[:, 1].max() / 2, 0])

    # The tilt depends on where the figure stands, which depends a little on the tilt.
    tilt = np.eye(3)
    for _ in range(_TILT_ITERATIONS):
        fitted = fit_with(tilt)
        tilt = _tilt_towards_eye(fitted.apply(middle_hull), elevation)
    return fitted


def _fit_corner(
    hull: Floats, side: int, depth: float, tilt: Floats, *, depth_factors: Floats
) -> Fit:
    """Fit a figure with a given tilt into the free room: a triangle in a top corner of the view."""

    def in_corner(scale: float) -> Fit:
        position = np.array([0.0, 0.0, -depth])
        for axis, sign in ((_Y, 1), (_X, side)):
            points_stage = Fit(position, scale, tilt).apply(hull)
            position[axis] += sign * _distance_to_edge(points_stage, axis, sign, depth_factors)
        return Fit(position, scale, tilt)

    def fits(scale: float) -> bool:
        candidate = in_corner(scale)
        if not _is_clear_of_lanes(candidate.apply(hull), side):
            return False
        return _is_on_screen(hull, candidate, depth_factors)

    return in_corner(_largest_scale(hull, fits))


def _distance_to_edge(points_stage: Floats, axis: int, sign: int, depth_factors: Floats) -> float:
    """Find how far a side figure can move along an axis before it meets either screen's edge."""
    at_each_speed = scale_depth(points_stage, depth_factors[:, None])
    distances = []
    for camera in (PHONE, TABLET):
        normal = camera.frustum_normal(axis, sign * _CORNER_EXTENT)
        beyond_edge = (at_each_speed - camera.eye) @ normal
        distances.append(-beyond_edge.max() / abs(normal[axis]))
    return float(min(distances))


def _largest_scale(hull: Floats, fits: Callable[[float], bool]) -> float:
    """Find the largest scale that fits, by bisection on the figure's size in stage units."""
    longest_side = float(np.ptp(hull, axis=0).max())
    if longest_side == 0:  # A single point.
        longest_side = 1.0

    low = _MIN_SIZE
    high = _MAX_SIZE
    for _ in range(_BISECTION_STEPS):
        middle = (low + high) / 2
        if fits(middle / longest_side):
            low = middle
        else:
            high = middle
    return low / longest_side


def _is_on_screen(hull: Floats, candidate: Fit, depth_factors: Floats) -> bool:
    """Test the figure both solid and flat, so that the drawing style never changes the fit."""
    solid = candidate.apply(hull)
    if solid[:, 2].max() > _DEPTH_TOLERANCE - _MIN_DEPTH:
        return False
    flat = PHONE.flatten(solid, -candidate.position[2])
    extents = screen_extent(np.concatenate([solid, flat]), depth_factors)
    return bool(extents.max() <= _MAX_SCREEN_EXTENT)


def lanes_half_width(heights: Floats) -> Floats:
    """Give the x within which a point at each height, and any depth, covers the lanes on screen."""
    # On screen, the lanes end at the plane through the eye and the track's edge.
    return np.asarray((1 - heights / PHONE.eye[1]) * (TRACK_HALF_WIDTH + _LANE_GAP))


def _is_clear_of_lanes(points_stage: Floats, side: int) -> bool:
    x, y, _ = points_stage.T
    return bool((side * x >= lanes_half_width(y)).all())


def _tilt_towards_eye(middle_stage: Floats, elevation: float) -> Floats:
    """Find the (3, 3) rotation that stands a figure upright on screen.

    Args:
        middle_stage: (3,) the middle of the figure.
        elevation: The angle above its own level from which it is to be seen, in radians.
    """
    pitch = quaternions.from_axis_angle((1, 0, 0), elevation)
    return np.asarray(PHONE.billboard(middle_stage) @ quaternions.to_matrix(pitch))
