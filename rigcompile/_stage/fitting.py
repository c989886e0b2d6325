"""Finding the largest size at which a figure fits its place.

A figure is given by its hull: (N, 3) outermost points over all of its motion, already turned, with the
origin under its middle and level with its lowest point.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._maths import quaternions
from rigcompile._maths.vectors import reject, unit
from rigcompile._stage.camera import PHONE, TABLET
from rigcompile._stage.space import TRACK_HALF_WIDTH, deepened
from rigcompile._stage.visibility import reach

Place: TypeAlias = Literal["center", "left", "right"]

_CENTER_DEPTH = (
    5.0  # Nearer is larger on screen, but the camera then looks down on the figure too steeply.
)
_SIDE_DEPTH = (
    40.0  # Lines are three times finer here, and the far cut is still out of reach at speed 10.
)
_NEAREST = 0.5
_SCREEN = 0.98  # Leaves room for the traces' thickness and for the hull's error.
_LANE_GAP = 0.6
# Factors on depth that must leave the figure on screen. The centre's are note speeds 1 to 10, the sides'
# 4 to 6.5, from 4.5 and in either player.
_CENTER_SPEEDS = np.array([0.19, 1.0, 2.23])
_SIDE_SPEEDS = np.array([0.78, 1.0, 1.45])


@dataclass(frozen=True, eq=False)
class Fit:
    """A hull point p stands at `position + scale * tilt @ p`."""

    position: Floats
    scale: float
    tilt: Floats

    def apply(self, hull: Floats) -> Floats:
        return np.asarray(self.position + self.scale * hull @ self.tilt.T)


def fit(hull: Floats, place: Place, depth: float | None, size: float) -> Fit:
    """Place a hull. `size` scales the fitted figure about its feet."""
    if place == "center":
        scale = (
            _largest(hull, lambda s: _on_screen(hull, _on_track(hull, s, depth), _CENTER_SPEEDS))
            * size
        )
        return _on_track(hull, scale, depth)
    side, tilt = (-1 if place == "left" else 1), np.eye(3)
    # A low, flat figure seen from its own level would be a sliver.
    elevation = np.radians(
        np.interp(np.ptp(hull[:, 1]) / (np.ptp(hull[:, 2]) or 1), (0.25, 0.8), (30, 5))
    )
    for _ in range(
        4
    ):  # The tilt depends on where the figure stands, which depends a little on the tilt.
        found = _beside_track(hull, side, depth or _SIDE_DEPTH, tilt)
        tilt = _facing_the_eye(found.apply(np.array([0, hull[:, 1].max() / 2, 0])), elevation)
    return Fit(found.position, found.scale * size, found.tilt)


def _largest(hull: Floats, fits: Callable[[float], bool]) -> float:
    """The largest scale that fits, by bisection on the figure's size in stage units."""
    extent = float(np.ptp(hull, axis=0).max()) or 1.0
    low, high = 0.01, 200.0
    for _ in range(30):
        middle = (low + high) / 2
        low, high = (middle, high) if fits(middle / extent) else (low, middle)
    return low / extent


def _on_screen(hull: Floats, found: Fit, speeds: Floats) -> bool:
    """Whether it fits both solid and flat, so that the style never changes the place."""
    solid = found.apply(hull)
    both = np.concatenate([solid, PHONE.flatten(solid, -found.position[2])])
    return bool(solid[:, 2].max() <= 1e-9 - _NEAREST and reach(both, speeds).max() <= _SCREEN)


def _on_track(hull: Floats, scale: float, depth: float | None) -> Fit:
    depth = depth or max(_CENTER_DEPTH, _NEAREST + scale * hull[:, 2].max())
    return Fit(np.array([0, 0, -depth]), scale, np.eye(3))


def _beside_track(hull: Floats, side: int, depth: float, tilt: Floats) -> Fit:
    """The free room is a triangle in a top corner of the screen, so push the figure into that corner."""

    def cornered(scale: float) -> Fit:
        position = np.array([0.0, 0.0, -depth])
        for axis, sign in ((1, 1), (0, side)):
            points = deepened(Fit(position, scale, tilt).apply(hull), _SIDE_SPEEDS[:, None])
            edges = [
                (camera.edge(axis, sign * (_SCREEN - 0.02)), camera.eye)
                for camera in (PHONE, TABLET)
            ]
            position[axis] += sign * min(
                -((points - eye) @ edge).max() / abs(edge[axis]) for edge, eye in edges
            )
        return Fit(position, scale, tilt)

    def fits(scale: float) -> bool:
        found = cornered(scale)
        x, y, _ = (found.apply(hull) - PHONE.eye).T
        # On screen, the lanes end at the plane through the eye and the track's edge.
        clear = side * x * PHONE.eye[1] >= -y * (TRACK_HALF_WIDTH + _LANE_GAP)
        return bool(clear.all()) and _on_screen(hull, found, _SIDE_SPEEDS)

    return cornered(_largest(hull, fits))


def _facing_the_eye(middle: Floats, elevation: float) -> Floats:
    """The rotation that stands a figure upright on screen, seen from an angle above its own level."""
    front = unit(PHONE.eye - middle)
    up = unit(reject(PHONE.axes[1], front))
    level = np.column_stack([np.cross(up, front), up, front])
    return np.asarray(
        level @ quaternions.to_matrix(quaternions.from_axis_angle((1, 0, 0), elevation))
    )
