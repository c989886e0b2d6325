"""Cutting out of an actor's poses just enough to draw one frame as a whole build draws it."""

from dataclasses import fields, replace

import numpy as np

from rigcompile._draw.contour.hysteresis import HORIZON
from rigcompile._draw.drawings import SampledPoses


def excerpt_at(sampled: SampledPoses, time: float) -> SampledPoses:
    """Keep the frame shown at a chart millisecond, and the poses that steady its strokes."""
    frame = int(np.searchsorted(sampled.edges, time, side="right")) - 1
    poses = sampled.poses

    # In both of these, an extra last entry stands for -1, which is "no neighbour".
    is_kept = np.zeros(len(poses) + 1, bool)
    new_numbers = np.full(len(poses) + 1, -1)
    is_kept[sampled.sequence[frame]] = True
    for _ in range(HORIZON):
        is_kept[poses.neighbours[is_kept[:-1]]] = True
    kept = np.flatnonzero(is_kept[:-1])
    new_numbers[kept] = np.arange(len(kept))

    values = {field.name: getattr(poses, field.name) for field in fields(poses)}
    for name, value in values.items():
        if isinstance(value, np.ndarray):  # Each array has a row for each pose.
            values[name] = value[kept]
    values["neighbours"] = new_numbers[values["neighbours"]]
    sequence = new_numbers[sampled.sequence[frame : frame + 1]]
    return SampledPoses(replace(poses, **values), sequence, sampled.edges[frame : frame + 2])
