"""A rough frame as plain lines, which the page paints without reading a chart."""

import numpy as np

from rigcompile._backends.pens.inks import UNTINTED, choose_palette
from rigcompile._draw.drawings import Drawings, no_progress
from rigcompile._pipeline.compile import Drawn
from rigcompile._scene.schema import SongSpec
from rigcompile._studio.page_messages import Sketch

_MAX_LINES = 20_000  # of one actor. A wireframe with more is refused by the whole build.
_DECIMALS = 3


def sketch_frame(drawn: Drawn, song: SongSpec) -> Sketch:
    """Draw each actor's one pose, as pens or as traces."""
    lines = [row for each in drawn.drawings.values() for row in _lines(each, song.trace_color)]
    return Sketch(
        pens=lines if song.uses_pens else [],
        traces=[] if song.uses_pens else lines,
        traceColour=song.trace_color,
    )


def _lines(drawings: Drawings, trace_colour: str) -> list[list[float]]:
    (strokes,) = drawings.blocks(1, no_progress)
    columns = [strokes.ends.reshape(-1, 6)]
    if strokes.anchors and len(strokes.ends):
        palette = choose_palette(drawings.ink, strokes.anchors, trace_colour)
        columns.append(drawings.medium.line_width * palette.widths[palette.inks])
        columns.append(palette.tints[palette.inks] / UNTINTED)
    rows: list[list[float]] = (
        np.column_stack(columns)[:_MAX_LINES].astype(float).round(_DECIMALS).tolist()
    )
    return rows
