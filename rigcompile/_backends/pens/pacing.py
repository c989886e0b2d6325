"""Choosing the frames at which pens change their strokes, and finding where the motion is cut.

Pens move in straight lines from one chosen frame to the next. So a fast turn needs every frame, and
a steady glide needs few.
"""

from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints, chunks
from rigcompile._backends.pens.timeline import Timeline
from rigcompile._draw.clipping import are_in_windows
from rigcompile._draw.skinning import StageSkinner
from rigcompile._draw.strokes import Anchors, StagePoses
from rigcompile._jit.allocation import zeros
from rigcompile._jit.kernel import kernel
from rigcompile._maths.vectors import length

_PROBES = 128  # vertices under the strokes, which stand for all
_POSES_A_BLOCK = 512
# A step from one frame to the next is a cut if it is this much longer than the steps on both sides,
# and if it takes some point this fraction of the figure's size.
_CUT_RATIO = 4.0
_MIN_CUT_STEP = 0.08
_WORSE_QUANTILE = 0.85
_MAX_STRIDE = 4  # frames
_MORPH_ERROR = 0.03  # of the figure's size, for missing a whole morph, such as a blink
_MIN_ERROR = 0.002  # of the figure's size: a frame that would be missed by less is never kept
_MAX_ERROR = 0.045  # and one that would be missed by more is always kept, whatever it costs
_BISECTION_STEPS = 16


@dataclass(frozen=True, eq=False)
class Pacing:
    """What it would cost to skip some of F frames."""

    cuts: Bools  # (F,): whether the frame holds, and then jumps to the next
    errors: Floats  # (strides, F): the squared error of going from a frame to one 1, 2... later

    def choose_frames(self, max_count: float) -> Ints:
        """Choose the frames that miss the motion least, from 0 to F, which is the end."""
        low = _MIN_ERROR
        high = _MAX_ERROR
        chosen = _cheapest_frames(self.errors, low**2)
        if len(chosen) - 1 <= max_count:
            return chosen
        for _ in range(_BISECTION_STEPS):
            middle = np.sqrt(low * high)
            if len(_cheapest_frames(self.errors, middle**2)) - 1 > max_count:
                low = middle
            else:
                high = middle
        return _cheapest_frames(self.errors, high**2)


def measure_pacing(
    poses: StagePoses, anchors: Anchors, timeline: Timeline, figure_size: float
) -> Pacing:
    """Follow some of the points that are drawn through a timeline."""
    sequence = timeline.sequence
    probes = _probe(poses, anchors)
    points = probes[sequence] / figure_size
    # A close shot makes large movements of what it does not show.
    is_seen = are_in_windows(probes, poses.planes, poses.windows)[sequence]
    steps = length(np.diff(points, axis=0)) * (is_seen[:-1] | is_seen[1:])
    morphs = poses.morphs[sequence]
    cuts = _find_cuts(steps.max(axis=1))
    is_sudden = cuts | np.diff(poses.shown[sequence], axis=0).any(axis=1)

    errors = np.full((_MAX_STRIDE, len(cuts)), np.inf)
    errors[0] = 0
    for stride in range(2, min(_MAX_STRIDE, len(cuts)) + 1):
        count = len(sequence) - stride
        error = np.zeros(count)
        for skipped in range(1, stride):
            misses = _misses(points, stride, skipped) * is_seen[skipped : skipped - stride, :, None]
            morph_misses = np.abs(_misses(morphs, stride, skipped)).max(axis=1, initial=0)
            error += _worse_misses(misses) ** 2 + (_MORPH_ERROR * morph_misses) ** 2
        passes_change = np.lib.stride_tricks.sliding_window_view(is_sudden, stride).any(axis=1)
        errors[stride - 1, :count] = np.where(passes_change, np.inf, error)
    return Pacing(cuts, errors)


def _probe(poses: StagePoses, anchors: Anchors) -> Floats:
    """Skin an even sample of the anchors' vertices in each pose: (N, probes, 3)."""
    corners = anchors.corners.ravel()
    sample = np.unique(np.random.default_rng(0).choice(corners, _PROBES))
    skinner = StageSkinner(anchors.vertices.subset(sample), poses)
    return np.concatenate([skinner.skin(block) for block in chunks(len(poses), _POSES_A_BLOCK)])


def _misses(values: Floats, stride: int, skipped: int) -> Floats:
    """Give how far a straight line over each stride is from the value some frames into it."""
    before = values[:-stride]
    expected = before + (values[stride:] - before) * (skipped / stride)
    return np.asarray(values[skipped : skipped - stride] - expected)


def _worse_misses(misses: Floats) -> Floats:
    """Sum up (F, probes, 3) misses by one of the longer: a head that whips round spoils a frame."""
    return np.asarray(np.quantile(length(misses), _WORSE_QUANTILE, axis=1))


def _find_cuts(steps: Floats) -> Bools:
    """Flag the (F,) frames after which the figure jumps, from the furthest that each moves."""
    padded = np.pad(steps, 1, mode="wrap")  # A loop's last frame is next to its first.
    beside = np.maximum(padded[:-2], padded[2:])
    return np.asarray((steps > _MIN_CUT_STEP) & (steps > _CUT_RATIO * beside))


@kernel
def _cheapest_frames(errors: Floats, price: float) -> Ints:
    """Find the path through the frames with the least error, at a price for each that it keeps."""
    stride_count, frame_count = errors.shape
    totals = zeros(frame_count + 1, np.float64)
    following = zeros(frame_count + 1, np.int64)
    for frame in range(frame_count - 1, -1, -1):
        totals[frame] = np.inf
        for stride in range(1, min(stride_count, frame_count - frame) + 1):
            total = price + errors[stride - 1, frame] + totals[frame + stride]
            if total < totals[frame]:
                totals[frame] = total
                following[frame] = frame + stride

    chosen = zeros(frame_count + 1, np.int64)
    count = 1
    while chosen[count - 1] < frame_count:
        chosen[count] = following[chosen[count - 1]]
        count += 1
    return chosen[:count]
