"""Finding the lines that a figure's colours paint on it: collars, cuffs, belts and trim.

They are looked for in views from all round, so it does not matter whether they come from textures,
vertex colours or materials, nor how those are cut up.
"""

import numpy as np

from rigcompile._arrays import Bools, Floats
from rigcompile._draw.contour import views
from rigcompile._draw.contour.curves import Curves, join_curves, lift_valleys
from rigcompile._draw.contour.valleys import STEP, follow_valleys, measure_relief
from rigcompile._draw.contour.views import Framing, Sitter, SurfacePoints, View, take_view
from rigcompile._draw.paint import Paint

_VIEWS = (views.FRONT, views.BACK, views.LEFT, views.RIGHT, views.ABOVE)  # An earlier one wins.
_PIXELS_A_LINE = 2.4
_MIN_PIXELS = 200  # across the figure
_MAX_PIXELS = 1100
_START_STRENGTH = 0.14
_STOP_STRENGTH = 0.07
_MIN_INK = 2.5  # pixels of length times strength. Less is a speck, or noise.
_MAX_STRENGTH = 0.5  # that counts towards that
_MIN_FRONTALITY = 0.3
# A line is a silhouette if the depth round it has a greater range than these two together.
_MAX_RANGE_PIXELS = 10.0
_MAX_RANGE_OF_FIGURE = 0.015
_TAKEN_RADIUS = 3  # pixels round a line that an earlier view has found
_STRIDE = 2


def find_painted_lines(
    sitter: Sitter, paint: Paint, shown: Bools, *, line_width: float, left_out: Bools
) -> Curves:
    """Find the lines that a pen of some width, in model units, has room for.

    Args:
        sitter: The figure.
        paint: Its colours.
        shown: (P,) which parts it shows.
        line_width: Finer patterns than this are blurred away.
        left_out: (T,) the faces whose lines are found in another way.
    """
    size = float(np.ptp(sitter.vertices, axis=0).max())
    if not size > 0:
        return join_curves([])
    pixels = np.clip(_PIXELS_A_LINE * size / line_width, _MIN_PIXELS, _MAX_PIXELS)
    faces_shown = shown[sitter.mesh.face_parts]
    found: list[Curves] = []
    for axes in _VIEWS:
        across = sitter.vertices @ axes[:2].T
        framing = Framing(axes, np.array([across.min(axis=0), across.max(axis=0)]), pixels / size)
        view = take_view(sitter, sitter.vertices, framing, paint=paint, shown=faces_shown)
        max_range = _MAX_RANGE_PIXELS + _MAX_RANGE_OF_FIGURE * pixels
        curves = _lines_in(view, _taken_pixels(view, join_curves(found)), max_range)
        curves = curves.only(~left_out[curves.faces])
        ink = curves.totals(STEP * np.minimum(curves.strength, _MAX_STRENGTH))
        found.append(curves.only(ink > _MIN_INK))
    return join_curves(found).thinned(_STRIDE)


def _lines_in(view: View, taken: Bools, max_range: float) -> Curves:
    relief = measure_relief(view.picture.colours)
    allowed = ~taken & (view.frontality > _MIN_FRONTALITY)
    points, valleys = follow_valleys(
        relief, allowed, start_at=_START_STRENGTH, stop_at=_STOP_STRENGTH
    )
    curves, depth_ranges = lift_valleys(view, points, valleys)
    return curves.only(depth_ranges < max_range)


def _taken_pixels(view: View, curves: Curves) -> Bools:
    """Flag the (H, W) pixels that show some curves, or lie beside them."""
    points: Floats = SurfacePoints(curves.faces, curves.weights).locate(view.mesh, view.screen)
    columns, rows = np.rint(points[:, :2]).astype(int).T
    is_seen = points[:, 2] < view.picture.depth[rows, columns] + _TAKEN_RADIUS
    return view.beside(points[is_seen, :2], _TAKEN_RADIUS)
