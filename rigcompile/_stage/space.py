"""Stage space: the players' world units, with +x to the right, +y up and +z towards the viewer.

The origin is the middle of the judgement line, on the track's floor. docs/charts.md gives the sources.
"""

from typing import Literal, TypeAlias

import numpy as np

from rigcompile._arrays import Floats

Player: TypeAlias = Literal["arccreate", "arcade"]

CHART_ORIGIN = np.array([-4.25, 1.0])  # where chart (0, 0) is
CHART_UNIT = np.array([8.5, 4.5])  # the length of one chart unit in x and in y
TRACK_HALF_WIDTH = 8.5
FAR = 100.0  # players draw nothing deeper

# A trace is an open tent, swept along its edge without turning.
TRACE_PROFILE = np.array([[-0.15, -0.075], [0.0, 0.075], [0.15, -0.075]])
TRACE_WIDTH = 0.225  # halfway between an upright trace's and a level one's


def depth_rate(note_speed: float, player: Player = "arccreate") -> float:
    """Stage units a second that notes travel while the bpm is the base bpm."""
    setting = round(30 * note_speed)
    return float(setting) if player == "arccreate" else setting // 3 * 2.65


def deepened(points: Floats, factor: Floats | float) -> Floats:
    """(..., 3) points as another note speed shows them: depth scales with it, and x and y do not."""
    return np.asarray(points * np.stack(np.broadcast_arrays(1.0, 1.0, factor), -1))
