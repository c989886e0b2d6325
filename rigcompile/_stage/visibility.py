"""Whether a figure is on screen, on phones and tablets and at other note speeds."""

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._limits import FASTEST_NOTE_SPEED, SLOWEST_NOTE_SPEED
from rigcompile._stage.camera import PHONE, TABLET
from rigcompile._stage.space import FAR, depth_rate, scale_depth


def screen_extent(points: Floats, depth_factors: Floats) -> Floats:
    """Measure how far points go towards the edge of a phone's or a tablet's screen.

    Args:
        points: (N, 3) in stage space.
        depth_factors: (S,) factors on their depth, one for each note speed.

    Returns:
        (S,) the largest screen coordinate: 0 in the middle, and 1 at an edge.
    """
    at_each_speed = scale_depth(points, depth_factors[:, None])
    points_screen = [camera.project(at_each_speed) for camera in (PHONE, TABLET)]  # (2, S, N, 2)
    return np.asarray(np.abs(points_screen).max(axis=(0, 2, 3)))


def is_on_screen(points: Floats) -> bool:
    """Tell whether (N, 3) points that keep their depth at any note speed are all in view."""
    depths = -points[:, 2]
    return bool(screen_extent(points, np.ones(1))[0] <= 1 and depths.max() <= FAR)


def speeds_on_screen(points: Floats, note_speed: float) -> tuple[float, float] | None:
    """Find the range of ArcCreate note speeds that show all of a figure.

    Args:
        points: (N, 3) in stage space.
        note_speed: The speed at which their depth is true.

    Returns:
        The slowest and the fastest of the unbroken range round `note_speed`, or None if that speed
        itself loses a point.
    """
    tenths = np.arange(10 * SLOWEST_NOTE_SPEED, 10 * FASTEST_NOTE_SPEED + 1)
    speeds = np.union1d(tenths / 10, [note_speed])
    rates = np.array([depth_rate(speed) for speed in speeds])
    depth_factors = rates / depth_rate(note_speed)

    depths = -points[:, 2]
    off_screen = screen_extent(points, depth_factors) > 1
    too_far = depths.max() * depth_factors > FAR
    too_near = depths.min() < 0
    lost = off_screen | too_far | too_near

    own_speed = np.searchsorted(speeds, note_speed)
    if lost[own_speed]:
        return None
    # The count of lost speeds is constant along each unbroken range of good ones.
    lost_so_far = np.cumsum(lost)
    in_range = ~lost & (lost_so_far == lost_so_far[own_speed])
    good_speeds = speeds[in_range]
    return float(good_speeds[0]), float(good_speeds[-1])
