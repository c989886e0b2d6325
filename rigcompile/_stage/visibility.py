"""Whether a figure is on screen, on phones and tablets and at other note speeds."""

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._stage.camera import PHONE, TABLET
from rigcompile._stage.space import FAR, deepened, depth_rate

SLOWEST, FASTEST = 1.0, 10.0  # the note speeds that a player can set


def reach(points: Floats, factors: Floats) -> Floats:
    """How far (N, 3) points go towards the screen's edge (at 1), for each of (S,) factors on their depth."""
    moved = deepened(points, factors[:, None])
    return np.asarray(np.abs([camera.project(moved) for camera in (PHONE, TABLET)]).max((0, 2, 3)))


def speeds_on_screen(points: Floats, note_speed: float) -> tuple[float, float] | None:
    """The range of ArcCreate note speeds that show all of the points, or None if `note_speed` does not."""
    speeds = np.union1d(np.arange(10 * SLOWEST, 10 * FASTEST + 1) / 10, [note_speed])
    factors = np.array([depth_rate(speed) for speed in speeds]) / depth_rate(note_speed)
    depths = -points[:, 2]
    lost = (reach(points, factors) > 1) | (depths.max() * factors > FAR) | (depths.min() < 0)
    if lost[speeds == note_speed].any():
        return None
    stretches = np.cumsum(lost)
    kept = speeds[~lost & (stretches == stretches[speeds == note_speed])]
    return float(kept[0]), float(kept[-1])
