"""An actor's drawings frame by frame, with where the figure carries each segment next."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints, chunks, offsets
from rigcompile._draw.drawings import Drawings
from rigcompile._draw.skinning import StageSkinner
from rigcompile._draw.strokes import Anchors, Strokes
from rigcompile._jit.threads import ordered_map
from rigcompile._maths.vectors import length
from rigcompile._stage.camera import PHONE

_FRAMES_A_BLOCK = 32
_MAX_FLOW = 2.0  # of the figure's size, in one frame
_CALM = 0.03  # of the figure's size. A frame that deforms less keeps every stroke, such as an eye.
_BLUR = 3.0  # the length that a stroke needs for each unit past that


@dataclass(frozen=True, eq=False, kw_only=True)
class Cels:
    """The S segments of F frames."""

    ends: Floats  # (S, 2, 3) float32, in stage space
    arrivals: Floats  # (S, 2, 3) float32: where the figure has carried them by the next frame
    inks: Ints  # (S,)
    nodes: Ints | None  # (S, 2), as in `Anchors`
    lines: Ints | None  # (S,): a number that a segment has for as long as it is the same line
    starts: Ints  # (F + 1,): where each frame's run of segments starts
    cuts: Bools  # (F,): whether the frame holds, and then jumps to the next
    figure_size: float  # in stage units
    importance: Floats | None = None  # (S,) as in `Anchors`, until the strokes are cut again

    @property
    def frames(self) -> Ints:
        """(S,) the frame of each segment."""
        counts = np.diff(self.starts)
        return np.repeat(np.arange(len(counts)), counts)


def join_strokes(blocks: list[Strokes]) -> Strokes:
    """Put blocks of anchored strokes together, in single precision."""
    anchors = [block.anchors for block in blocks if block.anchors]

    def join(pieces: list[Floats | None], dtype: type[np.number[Any]]) -> Floats | None:
        given = [piece for piece in pieces if piece is not None]
        return np.concatenate(given, dtype=dtype) if given else None

    joined = Anchors(
        vertices=anchors[0].vertices,
        corners=np.concatenate([each.corners for each in anchors], dtype=np.int32),
        weights=np.concatenate([each.weights for each in anchors], dtype=np.float32),
        nodes=join([each.nodes for each in anchors], np.int32),
        colours=join([each.colours for each in anchors], np.float32),
        widths=join([each.widths for each in anchors], np.float32),
        importance=join([each.importance for each in anchors], np.float32),
    )
    ends = np.concatenate([block.ends for block in blocks], dtype=np.float32)
    return Strokes(ends, np.concatenate([block.counts for block in blocks]), joined)


def make_cels(
    drawings: Drawings,
    strokes: Strokes,
    inks: Ints,
    sequence: Ints,
    *,
    cuts: Bools,
    figure_size: float,
    threads: int,
) -> Cels:
    """Lay drawings out in F + 1 frames. The extra one shows where the last frame's lines arrive.

    Args:
        drawings: For the poses.
        strokes: Those of every pose, with their anchors.
        inks: The ink of each of their segments.
        sequence: (F + 1,) the pose of each frame, and the pose that the last frame leads to.
        cuts: (F,) the frames that hold still.
        figure_size: As `measure_figure` gives it.
        threads: They do not change the result.
    """
    anchors = strokes.anchors
    assert anchors is not None
    sequence = np.append(sequence, sequence[-1])
    cuts = np.append(cuts, True)
    counts = strokes.counts[sequence[:-1]]
    starts = offsets(counts)
    frames = np.repeat(np.arange(len(counts)), counts)
    first_segments = offsets(strokes.counts)[sequence[:-1]]
    segments = first_segments[frames] + np.arange(len(frames)) - starts[frames]
    ends = strokes.ends[segments]

    def flow_in(block: slice) -> Floats:
        rows = slice(starts[block.start], starts[block.stop])
        poses = sequence[block.start : block.stop + 1]
        return _flow(drawings, anchors, segments[rows], frames[rows] - block.start, poses=poses)

    flow = np.zeros_like(ends)
    if not cuts.all():
        blocks = chunks(len(counts), _FRAMES_A_BLOCK)
        flow = np.concatenate(list(ordered_map(flow_in, blocks, threads)), dtype=np.float32)
        flow[cuts[frames]] = 0
        # A point that passes behind the eye is thrown any distance.
        flow[(length(flow) > _MAX_FLOW * figure_size).any(axis=1)] = 0
    nodes = lines = None
    if anchors.nodes is not None:
        nodes = anchors.nodes[segments].astype(np.int64)
        lines = nodes[:, 0] * (nodes.max() + 1) + nodes[:, 1]
    return Cels(
        ends=ends,
        arrivals=ends + flow,
        inks=inks[segments],
        nodes=nodes,
        lines=lines,
        starts=starts,
        cuts=cuts,
        figure_size=figure_size,
        importance=None if anchors.importance is None else anchors.importance[segments],
    )


def without_last_frame(cels: Cels) -> Cels:
    """Drop the extra frame, from cels that have their nodes and lines."""
    assert cels.nodes is not None
    assert cels.lines is not None
    kept = slice(cels.starts[-2])
    return Cels(
        ends=cels.ends[kept],
        arrivals=cels.arrivals[kept],
        inks=cels.inks[kept],
        nodes=cels.nodes[kept],
        lines=cels.lines[kept],
        starts=cels.starts[:-1],
        cuts=cels.cuts[:-1],
        figure_size=cels.figure_size,
    )


def without_blurred(cels: Cels, thrift: float) -> Cels:
    """Drop the strokes that are short for how far their frame deforms, and more with more `thrift`.

    In a fast turn they cannot be made out, would tangle, and would cost the most keys.
    """
    frames = cels.frames
    flow = cels.arrivals[:, 0] - cels.ends[:, 0]
    counts = np.maximum(np.diff(cels.starts), 1)
    mean_flow = np.zeros((len(counts), 3))
    np.add.at(mean_flow, frames, flow / counts[frames, None])
    deformation = np.bincount(frames, length(flow - mean_flow[frames]), len(counts)) / counts

    is_head = (cels.ends[:, 0] != np.roll(cels.ends[:, 1], 1, axis=0)).any(axis=1)
    strokes = np.cumsum(is_head | (np.diff(frames, prepend=-1) != 0)) - 1
    lengths = length(cels.ends[:, 1] - cels.ends[:, 0])
    if cels.importance is not None:  # An eye is short, but is missed at once.
        lengths *= cels.importance
    stroke_lengths = np.bincount(strokes, lengths)
    calm = _CALM * cels.figure_size / np.sqrt(thrift)
    min_lengths = thrift * _BLUR * (deformation - calm)
    kept = stroke_lengths[strokes] >= min_lengths[frames]
    return replace(
        cels,
        ends=cels.ends[kept],
        arrivals=cels.arrivals[kept],
        inks=cels.inks[kept],
        importance=None,
        starts=offsets(np.bincount(frames[kept], minlength=len(counts))),
    )


def unlinked(cels: Cels) -> Cels:
    """Make every segment a line of its own, between nodes of its own."""
    count = len(cels.ends)
    return replace(cels, nodes=np.arange(2 * count).reshape(count, 2), lines=np.arange(count))


def measure_figure(strokes: Strokes) -> float:
    """Measure the longest side of a typical drawing's bounding box."""
    first_points = 2 * offsets(strokes.counts)[:-1][strokes.counts > 0]
    points = strokes.ends.reshape(-1, 3)
    sides = np.maximum.reduceat(points, first_points) - np.minimum.reduceat(points, first_points)
    longest_sides = sides.max(axis=1)
    visible = longest_sides[longest_sides > 0]  # A figure may be scaled away to a point.
    return float(np.median(visible)) if len(visible) else 1.0


def _flow(
    drawings: Drawings, anchors: Anchors, segments: Ints, frames: Ints, *, poses: Ints
) -> Floats:
    """Find how far the ends of N segments move, (N, 2, 3), from their frames' poses to the next."""
    if not len(segments):
        return np.zeros((0, 2, 3))
    stage_poses = drawings.sampled.poses
    corners = anchors.corners[segments]
    is_used = np.zeros(len(anchors.vertices), bool)
    is_used[corners] = True
    used = np.flatnonzero(is_used)
    corners = (np.cumsum(is_used) - 1)[corners]
    weights = anchors.weights[segments]
    vertices_stage = StageSkinner(anchors.vertices.subset(used), stage_poses).skin(poses)

    def locate(at_frames: Ints) -> Floats:
        rows = at_frames[:, None, None] * len(used) + corners
        corners_stage = vertices_stage.reshape(-1, 3).take(rows, axis=0)
        points: Floats = np.einsum("nek,nekx->nex", weights, corners_stage)
        if drawings.flat:
            return PHONE.flatten(points, stage_poses.planes[poses[at_frames], None])
        return points

    return np.asarray(locate(frames + 1) - locate(frames))
