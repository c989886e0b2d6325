"""Snapping stage segments to the numbers that a chart can hold."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from rigcompile._arrays import Floats, Ints, offsets
from rigcompile._stage.space import CHART_ORIGIN, CHART_UNIT, FAR, depth_rate

_WIDEST = 99_999  # steps; far off any screen
_BITS = 21


@dataclass(frozen=True)
class Grid:
    """x and y count hundredths of a chart unit, or thousandths for ArcCreate alone.

    Depth counts steps of 2 ms at the slow bpm: ArcCreate joins arcs whose times are 1 ms apart, which could make
    an edge vanish, so all times are even.
    """

    base_bpm: float
    note_speed: float
    arccreate: bool = False

    @property
    def decimals(self) -> int:
        return 3 if self.arccreate else 2

    @property
    def flags(self) -> str:
        return "noinput,noshadow,nohead,noarccap,noheightindicator" if self.arccreate else "noinput"

    @property
    def slow_bpm(self) -> float:
        """The bpm at which arcs are laid out. A depth step is then finer than a step of x or y."""
        return max(round(self.base_bpm / 8, 2), 0.01)

    @property
    def jump_bpm(self) -> int:
        """One millisecond at this bpm moves a drawing past the far cut, even at note speed 1."""
        return ceil(4000 * self.base_bpm)

    @property
    def steps(self) -> Floats:
        """One step of depth, x and y, in stage units."""
        return np.array(
            [
                2 * self.slow_bpm / self.base_bpm * depth_rate(self.note_speed) / 1000,
                *CHART_UNIT / 10**self.decimals,
            ]
        )

    def snap(self, ends: Floats, counts: Ints) -> list[Ints]:
        """Turn (S, 2, 3) segments into an (n, 2, 3) array of depth, x and y for each drawing.

        Arcs run from near to far, in sorted order, without points or repeats. Equal pictures get equal bytes.
        """
        measured = np.concatenate([-ends[..., 2:], ends[..., :2] - CHART_ORIGIN], -1) / self.steps
        deepest = min(10 * FAR / self.steps[0], _WIDEST)
        arcs = np.rint(measured.clip((1, -_WIDEST, -_WIDEST), (deepest, _WIDEST, _WIDEST))).astype(
            np.int32
        )
        keys = (arcs + _WIDEST).astype(np.int64) @ (1 << _BITS * np.arange(2, -1, -1))
        backwards = keys[:, 0] > keys[:, 1]
        arcs[backwards], keys[backwards] = arcs[backwards, ::-1], keys[backwards, ::-1]

        owners = np.repeat(np.arange(len(counts)), counts)
        order = np.lexsort((keys[:, 1], keys[:, 0], owners))
        keys, kept = keys[order], np.ones(len(order), bool)
        kept[1:] = (keys[1:] != keys[:-1]).any(1) | (owners[1:] != owners[:-1])
        kept &= keys[:, 0] != keys[:, 1]
        return np.split(
            arcs[order[kept]], offsets(np.bincount(owners[kept], minlength=len(counts)))[1:-1]
        )
