"""A test chart whose arc count doubles every few seconds, for finding a device's limit."""

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, Ints
from rigcompile._backends.flipbook.grid import Grid
from rigcompile._backends.flipbook.groups import build_groups
from rigcompile._backends.flipbook.origins import Parking, parked_origins
from rigcompile._backends.flipbook.text import write_groups
from rigcompile._backends.stress_pattern import (
    DEPTH,
    START,
    STEP_DURATION,
    choose_steps,
    draw_number,
    draw_spirals,
)
from rigcompile._backends.whole_chart import write_header
from rigcompile._chart.mark import Mark
from rigcompile._chart.sealing import sealed_chart

MARK = Mark.of("stress", "spiral")

_FPS = 25
_DRAWINGS_PER_STEP = 10  # They loop, and make one turn of the spiral.


def stress_chart(max_arcs: int, bpm: float) -> tuple[bytes, list[tuple[int, int]]]:
    """Write a chart of steps, each of which shows its arc count above a turning spiral.

    Args:
        max_arcs: No step has more arcs a frame than this.
        bpm: The chart's base bpm.

    Returns:
        The chart's text, and each step's start in milliseconds with its arcs a frame.
    """
    steps = choose_steps(max_arcs)
    step_count = len(steps)
    grid = Grid(round(bpm, 2), _limits.DEFAULT_NOTE_SPEED)

    drawings: list[Ints] = []
    for _, arc_count in steps:
        segments = _draw_step(arc_count).reshape(-1, 2, 3)
        drawings += grid.snap(segments, np.full(_DRAWINGS_PER_STEP, arc_count))

    frames_per_step = STEP_DURATION * _FPS // 1000
    loop = np.arange(frames_per_step) % _DRAWINGS_PER_STEP
    first_drawings = _DRAWINGS_PER_STEP * np.arange(step_count)
    sequence = (first_drawings[:, None] + loop).ravel()
    edges = START + np.arange(len(sequence) + 1) * 1000 // _FPS

    groups = build_groups(MARK, drawings, sequence, edges)
    (group_origins,) = parked_origins([groups], Parking())
    header = write_header(grid.base_bpm, tempos=[])
    body = b"".join(write_groups(groups, group_origins, grid, hidegroup=False))

    return sealed_chart(header, body, MARK), steps


def _draw_step(arc_count: int) -> Floats:
    """Draw one step's loop, as (drawings, arc_count, 2, 3) segments in stage space."""
    label = draw_number(arc_count)
    labels = np.broadcast_to(label, (_DRAWINGS_PER_STEP, *label.shape))
    spins = 2 * np.pi * np.arange(_DRAWINGS_PER_STEP) / _DRAWINGS_PER_STEP
    spirals = draw_spirals(arc_count - len(label), spins)
    segments_xy = np.concatenate([labels, spirals], axis=1)
    return np.insert(segments_xy, 2, -DEPTH, axis=-1)
