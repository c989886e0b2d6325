"""A test chart whose arc count doubles every few seconds, for finding a device's limit."""

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._backends.flipbook.grid import Grid
from rigcompile._backends.flipbook.groups import PARKING, group, origins
from rigcompile._backends.flipbook.text import write_groups, write_header
from rigcompile._chart.mark import Mark

FEWEST = 50
_START, _STEP_LENGTH = 1000, 4000  # ms
_FPS, _DRAWINGS = 25, 10
_DEPTH = 8.0
# A digit's seven strokes join these corners of a box one wide and two tall.
_CORNERS = np.array([(0, 2), (1, 2), (1, 1), (1, 0), (0, 0), (0, 1)])
_STROKES = _CORNERS[[(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (5, 0), (5, 2)]]
_DIGITS = ("012345", "12", "01346", "01236", "1256", "02356", "023456", "012", "0123456", "012356")


def stress_chart(most: int, bpm: float) -> tuple[bytes, list[tuple[int, int]]]:
    """The chart, and each step's start and arcs a frame. A step shows its count above a turning spiral."""
    counts = [FEWEST << step for step in range((most // FEWEST).bit_length())]
    grid, frames = Grid(round(bpm, 2), 4.5), _STEP_LENGTH * _FPS // 1000
    drawings = [
        drawing
        for count in counts
        for drawing in grid.snap(_step(count).reshape(-1, 2, 3), np.full(_DRAWINGS, count))
    ]
    sequence = (_DRAWINGS * np.arange(len(counts))[:, None] + np.arange(frames) % _DRAWINGS).ravel()
    groups = group(
        Mark.of("stress", "spiral"),
        drawings,
        sequence,
        _START + np.arange(len(sequence) + 1) * 1000 // _FPS,
    )
    text = write_header(grid.base_bpm, []) + b"".join(
        write_groups(groups, origins([groups], "parked", PARKING, [])[0], grid)
    )
    return text, [(_START + index * _STEP_LENGTH, count) for index, count in enumerate(counts)]


def _step(count: int) -> Floats:
    """(drawings, count, 2, 3)."""
    text = str(count)
    label = np.concatenate(
        [
            _STROKES[list(map(int, _DIGITS[int(digit)]))] + (1.7 * place, 0)
            for place, digit in enumerate(text)
        ]
    )
    label = 0.7 * (label - (0.85 * len(text), 0)) + (0, 6.2)
    index = np.arange(count - len(label))
    angle = index * np.pi * (3 - np.sqrt(5)) + 2 * np.pi * np.arange(_DRAWINGS)[:, None] / _DRAWINGS
    radius = np.sqrt((index + 1) / len(index))[:, None] + (0, 0.2)
    spiral = np.stack(
        [
            5 * radius * np.cos(angle[..., None] + (0, 0.2)),
            2.8 + 2.3 * radius * np.sin(angle[..., None] + (0, 0.2)),
        ],
        -1,
    )
    flat = np.concatenate([np.broadcast_to(label, (_DRAWINGS, *label.shape)), spiral], 1)
    return np.insert(flat, 2, -_DEPTH, axis=-1)
