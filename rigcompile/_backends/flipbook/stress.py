"""A test chart whose arc count doubles every few seconds, for finding a device's limit."""

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats, Ints
from rigcompile._backends.flipbook.grid import Grid
from rigcompile._backends.flipbook.groups import build_groups
from rigcompile._backends.flipbook.origins import Parking, parked_origins
from rigcompile._backends.flipbook.text import write_groups
from rigcompile._backends.whole_chart import write_header
from rigcompile._chart.mark import Mark
from rigcompile._chart.sealing import sealed_chart

MARK = Mark.of("stress", "spiral")

_FIRST_ARC_COUNT = 50
_START = 1000  # ms
_STEP_DURATION = 4000  # ms
_FPS = 25
_DRAWINGS_PER_STEP = 10  # They loop, and make one turn of the spiral.
_DEPTH = 8.0  # stage units

# A digit is a seven-segment display, whose segments join these corners of a 1 by 2 box.
_CORNERS = np.array([(0, 2), (1, 2), (1, 1), (1, 0), (0, 0), (0, 1)])
_SEGMENTS = _CORNERS[[(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (5, 0), (5, 2)]]
_LIT_SEGMENTS = {
    "0": [0, 1, 2, 3, 4, 5],
    "1": [1, 2],
    "2": [0, 1, 3, 4, 6],
    "3": [0, 1, 2, 3, 6],
    "4": [1, 2, 5, 6],
    "5": [0, 2, 3, 5, 6],
    "6": [0, 2, 3, 4, 5, 6],
    "7": [0, 1, 2],
    "8": [0, 1, 2, 3, 4, 5, 6],
    "9": [0, 1, 2, 3, 5, 6],
}
_DIGIT_PITCH = 1.7  # box widths from one digit to the next
_LABEL_SCALE = 0.7  # stage units to a box width
_LABEL_BOTTOM = 6.2  # stage y

# The spiral is a sunflower pattern of short dashes, in an ellipse on the stage.
_GOLDEN_ANGLE_OVER_PI = 3 - np.sqrt(5)
_SPIRAL_HALF_WIDTH = 5
_SPIRAL_HALF_HEIGHT = 2.3
_SPIRAL_CENTRE_Y = 2.8
_DASH_RADII = (0, 0.2)  # added at a dash's two ends, as a fraction of the spiral's radius
_DASH_ANGLES = (0, 0.2)  # added at a dash's two ends, in radians


def stress_chart(max_arcs: int, bpm: float) -> tuple[bytes, list[tuple[int, int]]]:
    """Write a chart of steps, each of which shows its arc count above a turning spiral.

    Args:
        max_arcs: No step has more arcs a frame than this.
        bpm: The chart's base bpm.

    Returns:
        The chart's text, and each step's start in milliseconds with its arcs a frame.
    """
    step_count = (max_arcs // _FIRST_ARC_COUNT).bit_length()
    arc_counts = [_FIRST_ARC_COUNT * 2**step for step in range(step_count)]
    grid = Grid(round(bpm, 2), _limits.DEFAULT_NOTE_SPEED)

    drawings: list[Ints] = []
    for arc_count in arc_counts:
        segments = _draw_step(arc_count).reshape(-1, 2, 3)
        drawings += grid.snap(segments, np.full(_DRAWINGS_PER_STEP, arc_count))

    frames_per_step = _STEP_DURATION * _FPS // 1000
    loop = np.arange(frames_per_step) % _DRAWINGS_PER_STEP
    first_drawings = _DRAWINGS_PER_STEP * np.arange(step_count)
    sequence = (first_drawings[:, None] + loop).ravel()
    edges = _START + np.arange(len(sequence) + 1) * 1000 // _FPS

    groups = build_groups(MARK, drawings, sequence, edges)
    (group_origins,) = parked_origins([groups], Parking())
    header = write_header(grid.base_bpm, tempos=[])
    body = b"".join(write_groups(groups, group_origins, grid, hidegroup=False))

    steps = [(_START + step * _STEP_DURATION, count) for step, count in enumerate(arc_counts)]
    return sealed_chart(header, body, MARK), steps


def _draw_step(arc_count: int) -> Floats:
    """Draw one step's loop, as (drawings, arc_count, 2, 3) segments in stage space."""
    label = _draw_number(arc_count)
    labels = np.broadcast_to(label, (_DRAWINGS_PER_STEP, *label.shape))
    spirals = _draw_spirals(arc_count - len(label))
    segments_xy = np.concatenate([labels, spirals], axis=1)
    return np.insert(segments_xy, 2, -_DEPTH, axis=-1)


def _draw_number(number: int) -> Floats:
    """Draw a number above the spiral, as (S, 2, 2) segments of stage x and y."""
    text = str(number)
    digits = [
        _SEGMENTS[_LIT_SEGMENTS[digit]] + (_DIGIT_PITCH * index, 0)
        for index, digit in enumerate(text)
    ]
    half_width = _DIGIT_PITCH / 2 * len(text)
    centred = np.concatenate(digits) - (half_width, 0)
    return np.asarray(_LABEL_SCALE * centred + (0, _LABEL_BOTTOM))


def _draw_spirals(dash_count: int) -> Floats:
    """Draw one turn of the spiral, as (drawings, dash_count, 2, 2) segments of stage x and y."""
    dashes = np.arange(dash_count)
    dash_angles = dashes * np.pi * _GOLDEN_ANGLE_OVER_PI
    spins = 2 * np.pi * np.arange(_DRAWINGS_PER_STEP) / _DRAWINGS_PER_STEP
    start_angles = dash_angles + spins[:, None]
    # The square root gives each dash an equal area.
    start_radii = np.sqrt((dashes + 1) / dash_count)

    angles = start_angles[..., None] + _DASH_ANGLES
    radii = start_radii[:, None] + _DASH_RADII
    x = _SPIRAL_HALF_WIDTH * radii * np.cos(angles)
    y = _SPIRAL_CENTRE_Y + _SPIRAL_HALF_HEIGHT * radii * np.sin(angles)
    return np.stack([x, y], axis=-1)
