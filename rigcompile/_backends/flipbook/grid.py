"""Snapping stage segments to the numbers that a chart can hold."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from rigcompile._arrays import Floats, Ints, offsets
from rigcompile._stage.space import CHART_ORIGIN, CHART_UNIT, FAR, depth_rate

# ArcCreate joins arcs whose times are 1 ms apart, which could make an edge vanish. So all times are
# even, and one step of depth takes 2 ms.
MS_PER_DEPTH_STEP = 2

_MAX_STEPS = 99_999  # from the origin along any axis; far off any screen
_MAX_DEPTH = 10 * FAR  # stage units
_BITS_PER_AXIS = 21  # so that a point's three coordinates pack into one int64

_SLOWDOWN = 8  # the base bpm over the slow bpm
_JUMP_SPEEDUP = 4000  # the jump bpm over the base bpm
_MIN_BPM = 0.01  # the least that two decimals can hold


@dataclass(frozen=True)
class Grid:
    """The lattice of points that a chart's arcs can join.

    x and y count hundredths of a chart unit. Depth counts steps of `MS_PER_DEPTH_STEP` at the
    slow bpm.

    Attributes:
        base_bpm: The bpm at which notes scroll at the note speed.
        note_speed: The player's setting at which depth is true.
        arccreate: Whether the chart is for ArcCreate alone, which takes thousandths for x and y,
            and more group flags.
    """

    base_bpm: float
    note_speed: float
    arccreate: bool = False

    @property
    def decimals(self) -> int:
        """The number of decimals that x and y are written with."""
        return 3 if self.arccreate else 2

    @property
    def flags(self) -> str:
        """The flags of each timing group."""
        if self.arccreate:
            return "noinput,noshadow,nohead,noarccap,noheightindicator"
        return "noinput"

    @property
    def slow_bpm(self) -> float:
        """The bpm at which arcs are laid out. A depth step is then finer than a step of x or y."""
        return max(round(self.base_bpm / _SLOWDOWN, 2), _MIN_BPM)

    @property
    def jump_bpm(self) -> int:
        """The bpm at which 1 ms moves a drawing past the far cut, even at note speed 1."""
        return ceil(_JUMP_SPEEDUP * self.base_bpm)

    @property
    def steps(self) -> Floats:
        """The size of one step of depth, x and y, in stage units."""
        ms_at_base_bpm = MS_PER_DEPTH_STEP * self.slow_bpm / self.base_bpm
        depth_step = ms_at_base_bpm * depth_rate(self.note_speed) / 1000
        x_step, y_step = CHART_UNIT / 10**self.decimals
        return np.array([depth_step, x_step, y_step])

    def snap(self, ends: Floats, counts: Ints) -> list[Ints]:
        """Round the segments of several drawings to arcs on the grid.

        Args:
            ends: (S, 2, 3) segments in stage space, one drawing's after another's.
            counts: (D,) the number of segments in each drawing.

        Returns:
            For each drawing, (A, 2, 3) arcs as whole steps of depth, x and y. They run from near
            to far, in sorted order, with no repeats and none of zero length. So equal pictures
            get equal bytes.
        """
        arcs = self._round_to_steps(ends)
        keys = _sort_keys(arcs)

        backwards = keys[:, 0] > keys[:, 1]
        arcs[backwards] = arcs[backwards, ::-1]
        keys[backwards] = keys[backwards, ::-1]

        # The drawing is the first sort key and is already in order, so sorting leaves it as it is.
        drawing_of_arc = np.repeat(np.arange(len(counts)), counts)
        order = np.lexsort((keys[:, 1], keys[:, 0], drawing_of_arc))
        keys = keys[order]

        differs_from_previous = (keys[1:] != keys[:-1]).any(axis=1)
        starts_drawing = drawing_of_arc[1:] != drawing_of_arc[:-1]
        kept = keys[:, 0] != keys[:, 1]
        kept[1:] &= differs_from_previous | starts_drawing

        kept_counts = np.bincount(drawing_of_arc[kept], minlength=len(counts))
        boundaries = offsets(kept_counts)[1:-1]
        return np.split(arcs[order[kept]], boundaries)

    def _round_to_steps(self, points_stage: Floats) -> Ints:
        """Convert (..., 3) stage points to whole steps of depth, x and y."""
        steps = self.steps
        depths = -points_stage[..., 2:]
        from_origin = points_stage[..., :2] - CHART_ORIGIN
        points_grid = np.concatenate([depths, from_origin], axis=-1) / steps

        # Depth 0 is the judgement line, where a player ends an arc, so depths start at one step.
        max_depth = min(_MAX_DEPTH / steps[0], _MAX_STEPS)
        lowest = (1, -_MAX_STEPS, -_MAX_STEPS)
        highest = (max_depth, _MAX_STEPS, _MAX_STEPS)
        return np.asarray(np.rint(points_grid.clip(lowest, highest)), np.int32)


def _sort_keys(points_grid: Ints) -> Ints:
    """Pack each (..., 3) grid point into one integer that sorts by depth, then x, then y."""
    non_negative = (points_grid + _MAX_STEPS).astype(np.int64)
    shifts = _BITS_PER_AXIS * np.array([2, 1, 0])
    return np.asarray(non_negative @ (1 << shifts))
