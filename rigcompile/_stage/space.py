"""Stage space: the players' world units, with +x to the right, +y up and +z towards the viewer.

The origin is the middle of the judgement line, on the track's floor. A point's depth is its -z.
docs/charts.md gives the sources.
"""

from typing import Literal, TypeAlias

import numpy as np

from rigcompile._arrays import Floats

Player: TypeAlias = Literal["arccreate", "arcade"]

CHART_ORIGIN = np.array([-4.25, 1.0])  # where chart (0, 0) is
CHART_UNIT = np.array([8.5, 4.5])  # the length of one chart unit in x and in y
TRACK_HALF_WIDTH = 8.5
FAR = 100.0  # players draw nothing deeper

# The cross-section of a trace: an open tent, swept along its edge without rotating.
TRACE_PROFILE = np.array([[-0.15, -0.075], [0.0, 0.075], [0.15, -0.075]])
TRACE_TEXTURE = np.array([191, 183, 218]) / 255  # the mean sRGB of ArcCreate's default
TRACE_WIDTH = 0.225  # halfway between an upright trace's and a level one's

# Players store the note speed as a whole number of steps. In ArcCreate a step is one stage unit a
# second. Arcade's steps are coarser, and a little slower.
_STEPS_PER_NOTE_SPEED = 30
_STEPS_PER_ARCADE_STEP = 3
_ARCADE_UNITS_PER_STEP = 2.65


def depth_rate(note_speed: float, player: Player = "arccreate") -> float:
    """Find the stage units a second that notes travel while the bpm is the base bpm."""
    steps = round(_STEPS_PER_NOTE_SPEED * note_speed)
    if player == "arccreate":
        return float(steps)
    arcade_steps = steps // _STEPS_PER_ARCADE_STEP
    return arcade_steps * _ARCADE_UNITS_PER_STEP


def scale_depth(points: Floats, factor: Floats | float) -> Floats:
    """Show (..., 3) points as another note speed does: depth scales with it, and x and y do not."""
    scale = np.stack(np.broadcast_arrays(1.0, 1.0, factor), axis=-1)
    return np.asarray(points * scale)
