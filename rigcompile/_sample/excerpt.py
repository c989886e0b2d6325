"""Cutting out of an actor's poses just enough to draw one frame as a whole build draws it."""

from dataclasses import replace

import numpy as np

from rigcompile._draw.contour.hysteresis import HORIZON
from rigcompile._draw.drawings import SampledPoses


def excerpt_at(sampled: SampledPoses, time: float) -> SampledPoses:
    """Keep the frame shown at a chart millisecond, and the poses that steady its strokes."""
    frame = int(np.searchsorted(sampled.edges, time, side="right")) - 1
    poses = sampled.poses
    kept = poses.around(int(sampled.sequence[frame]), HORIZON)

    # The extra entry keeps -1, which is "no neighbour", as it is.
    new_numbers = np.full(len(poses) + 1, -1)
    new_numbers[kept] = np.arange(len(kept))

    excerpt = replace(poses.take(kept), neighbours=new_numbers[poses.neighbours[kept]])
    sequence = new_numbers[sampled.sequence[frame : frame + 1]]
    return replace(
        sampled, poses=excerpt, sequence=sequence, edges=sampled.edges[frame : frame + 2]
    )
