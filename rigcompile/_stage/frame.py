"""The frame of a close shot: an upright card that fills a place, and faces the eye."""

from dataclasses import dataclass, replace

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._maths.curves import Curve
from rigcompile._maths.vectors import TINY
from rigcompile._stage.camera import PHONE
from rigcompile._stage.fitting import Viewing, fit, lanes_half_width
from rigcompile._stage.placement import Staging, screen_windows
from rigcompile._tempo import Tempo

# It narrows to a neck or a waist, which lets it go further into the corner beside the track.
_CARD = np.array([[-0.2, 0, 0], [0.2, 0, 0], [0.45, 1, 0], [-0.45, 1, 0]])
_X, _Y = range(2)
# The corners of a window.
_BOTTOM = [0, 1]
_TOP = [3, 2]
_INNER_SIDES = {"left": ([1, 2], -1), "right": ([0, 3], 1)}  # each with its sign in x


@dataclass(frozen=True, eq=False, kw_only=True)
class Frame:
    """The card, at any (F,) seconds."""

    tempo: Tempo
    foot: Curve  # the middle of its lower edge, in stage space
    size: Curve
    full_height: float  # in stage units, at a size of 1
    tilt: Floats  # (3, 3)
    beside_lanes: str | None  # "left" or "right", if it must keep off them

    def heights(self, seconds: Floats) -> Floats:
        """Give its (F,) heights in stage units."""
        return self.full_height * self.size(self.tempo.beats(seconds))

    def middles(self, seconds: Floats) -> Floats:
        """Give its (F, 3) middles in stage space."""
        half_heights = self.heights(seconds)[:, None] / 2
        return np.asarray(self.foot(self.tempo.beats(seconds)) + half_heights * self.tilt[:, _Y])

    def plane_depths(self, seconds: Floats) -> Floats:
        """Give the (F,) depths of its foot."""
        return -self.foot(self.tempo.beats(seconds))[:, 2]

    def windows(self, seconds: Floats, reach: Floats | float = np.inf) -> Floats:
        """Give (F, 4, 2) corners round the screen above its foot, and off the lanes.

        They go no further to each side of its middle than `reach` times its height.
        """
        windows = screen_windows(self.plane_depths(seconds))
        bottom = windows[:, _BOTTOM]
        rise = windows[:, _TOP] - bottom
        foot_heights = self.foot(self.tempo.beats(seconds))[:, _Y, None]
        fractions = ((foot_heights - bottom[..., _Y]) / rise[..., _Y]).clip(0, 1)
        windows[:, _BOTTOM] = bottom + fractions[..., None] * rise
        if self.beside_lanes:
            corners, sign = _INNER_SIDES[self.beside_lanes]
            windows[:, corners, _X] = sign * lanes_half_width(windows[:, corners, _Y])
        middles = PHONE.flatten(self.middles(seconds), self.plane_depths(seconds))[:, _X, None]
        half_widths = (reach * np.maximum(self.heights(seconds), TINY))[:, None]
        windows[..., _X] = windows[..., _X].clip(middles - half_widths, middles + half_widths)
        return windows


def fit_frame(staging: Staging, tempo: Tempo, viewing: Viewing) -> Frame:
    """Make the frame as large as a place allows."""
    assert staging.place != "stage"
    fitted = fit(_CARD, staging.place, staging.depth, 1, viewing=replace(viewing, level=True))
    is_in_corner = staging.place != "center" and not staging.position
    return Frame(
        tempo=tempo,
        foot=staging.position or Curve.constant(fitted.position),
        size=staging.size,
        full_height=fitted.scale,
        tilt=fitted.tilt,
        beside_lanes=staging.place if is_in_corner else None,
    )
