"""Tracing rendered poses into chains: all the strokes that might be drawn."""

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._draw.contour.chains import (
    INNER,
    MARK,
    OUTLINE,
    SOURCE,
    TRACED,
    Chains,
    smooth_chains,
)
from rigcompile._draw.contour.curves import Curves, trace_curves
from rigcompile._draw.contour.marks import Marks, trace_marks
from rigcompile._draw.contour.saliency import Cues, rate_pixels
from rigcompile._draw.contour.tracing import trace_inner_lines, trace_outline
from rigcompile._draw.depth_images import DepthImages
from rigcompile._jit.kernel import kernel

_MAX_POINTS = 16_000  # in one pose; a figure usually has two or three thousand


def trace_candidates(
    images: DepthImages,
    *,
    cues: Cues,
    marks: Marks,
    curves: Curves,
    curve_saliency: Floats,
    figure_sizes: Floats,
    line_widths: Floats,
) -> Chains:
    """Trace N poses, in which the figure has these (N,) sizes and line widths, in pixels."""
    capacity = len(figure_sizes) * _MAX_POINTS
    chains = Chains(
        points=np.empty((capacity, SOURCE + 1)),
        kinds=np.empty(capacity, np.uint8),
        pose_starts=np.zeros(len(figure_sizes) + 1, np.int64),
    )
    _trace_poses(images, cues, marks, curves, curve_saliency, figure_sizes, line_widths, chains)
    count = chains.pose_starts[-1]
    return Chains(chains.points[:count], chains.kinds[:count].copy(), chains.pose_starts)


@kernel
def _trace_poses(  # noqa: PLR0917
    images: DepthImages,
    cues: Cues,
    marks: Marks,
    curves: Curves,
    curve_saliency: Floats,
    figure_sizes: Floats,
    line_widths: Floats,
    out: Chains,
) -> None:
    faces = cues.faces
    for pose in range(len(figure_sizes)):
        screen, depth, face_ids = images.screens[pose], images.depth[pose], images.face_ids[pose]
        line_width = line_widths[pose]
        start = out.pose_starts[pose]
        chains = out.points[start : start + _MAX_POINTS]

        outline_end = trace_outline(face_ids, chains)
        marks_end = trace_marks(
            marks, faces, screen, depth, face_ids, line_width, chains, outline_end
        )
        curves_end = trace_curves(
            curves, curve_saliency, faces, screen, depth, line_width, chains, marks_end
        )
        saliency = rate_pixels(cues, screen, depth, face_ids, figure_sizes[pose])
        count = trace_inner_lines(saliency, chains, curves_end)
        smooth_chains(chains, 0, outline_end)
        smooth_chains(chains, curves_end, count)

        out.pose_starts[pose + 1] = start + count
        for point in range(count):
            source = int(chains[point, SOURCE])
            if point < outline_end:
                out.kinds[start + point] = OUTLINE
            elif point < marks_end or (source != TRACED and curves.is_feature[source]):
                out.kinds[start + point] = MARK
            else:
                out.kinds[start + point] = INNER
