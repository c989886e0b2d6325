"""Curves that are found once in a view, and then ride on the surface."""

from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._draw.contour.chains import SOURCE, append_point
from rigcompile._draw.contour.valleys import STEP, STRENGTH
from rigcompile._draw.contour.views import View
from rigcompile._jit.kernel import inlined, subroutine

# The pixels round a point, the nearest first, among which it may find a surface in front.
_AROUND = np.array(sorted(np.ndindex(5, 5), key=lambda at: np.hypot(at[0] - 2, at[1] - 2))) - 2
_MAX_SLOPE = 2.0  # of a surface that is still one, in depth a pixel
_MAX_DEPTH_STEP = 4 * STEP  # pixels from one point of a curve to the next
_MIN_STROKE_POINTS = 3
_MIN_SLOPE_STEP = 0.5  # pixels
_MAX_STROKE_RELIEF = 6.0  # pixels
_DEPTH_TOLERANCE = 0.7  # pixels that a point may lie behind the surface, and still be seen


class Curves(NamedTuple):
    """The N points of some curves on a mesh, one curve after another."""

    faces: Ints  # (N,)
    weights: Floats  # (N, 3) barycentric
    is_start: Bools  # (N,)
    strength: Floats  # (N,): about the contrast across it
    colours: Floats  # (N, 3) sRGB
    importance: Floats  # (N,): a factor on the error of drawing it badly, or not at all
    widths: Floats  # (N,) in line widths
    is_feature: Bools  # (N,): whether it is of the eyes, the brows or the mouth
    cover: Floats  # (N,): the line widths of depth that may lie over it without hiding it

    def only(self, kept: Bools) -> "Curves":
        """Keep some points. A curve is cut where it loses any."""
        is_start = self.is_start | ~np.roll(kept, 1)
        return Curves(*(field[kept] for field in self._replace(is_start=is_start)))

    def totals(self, values: Floats) -> Floats:
        """Add up (N,) values along each curve, and give every point its curve's total."""
        numbers = np.cumsum(self.is_start) - 1
        return np.asarray(np.bincount(numbers, values)[numbers])

    def means(self, values: Floats) -> Floats:
        """Average (N,) values along each curve, and give every point its curve's mean."""
        return self.totals(values) / self.totals(np.ones(len(values)))

    def thinned(self, stride: int) -> "Curves":
        """Keep both ends of each curve, and every so many points between."""
        indices = np.arange(len(self.faces))
        along = indices - np.maximum.accumulate(np.where(self.is_start, indices, 0))
        kept = (along % stride == 0) | np.roll(self.is_start, -1)
        return Curves(*(field[kept] for field in self))


NO_CURVES = Curves(
    faces=np.zeros(0, np.int64),
    weights=np.zeros((0, 3)),
    is_start=np.zeros(0, bool),
    strength=np.zeros(0),
    colours=np.zeros((0, 3)),
    importance=np.zeros(0),
    widths=np.zeros(0),
    is_feature=np.zeros(0, bool),
    cover=np.zeros(0),
)


def join_curves(pieces: list[Curves]) -> Curves:
    """Put sets of curves together."""
    return Curves(*(np.concatenate(fields) for fields in zip(NO_CURVES, *pieces, strict=True)))


def lift_valleys(view: View, points: Floats, valleys: Ints) -> tuple[Curves, Floats]:
    """Pin valleys to a view's surface. At an occlusion, a line belongs to what is in front.

    Returns:
        The curves, and the (N,) range of depth round each point, in pixels. It is large where the
        line is a silhouette, which another view would not have.
    """
    is_start = np.diff(valleys, prepend=-1) != 0
    xy = _smoothed(points[:, :2], is_start)
    pixels = np.rint(xy).astype(int)
    around = pixels[:, None] + _AROUND
    depths = view.picture.depth[around[..., 1], around[..., 0]]
    nearest = depths.min(axis=1)
    farthest = np.where(np.isfinite(depths), depths, -np.inf).max(axis=1)

    # Take the closest pixel from which the surface may slope to the nearest depth.
    reach = _MAX_SLOPE * np.hypot(*_AROUND[-1])
    chosen = (depths <= nearest[:, None] + reach).argmax(axis=1)
    is_covered = np.isfinite(nearest)
    xy = (xy + _AROUND[chosen])[is_covered]
    depth = depths[np.arange(len(chosen)), chosen][is_covered]
    is_start = (is_start | ~np.roll(is_covered, 1))[is_covered]
    is_start |= np.abs(np.diff(depth, prepend=np.inf)) > _MAX_DEPTH_STEP + reach

    columns, rows = pixels[is_covered].T
    curves = _plain_curves(view, xy)._replace(
        is_start=is_start,
        strength=points[is_covered, STRENGTH],
        colours=view.picture.colours[rows, columns, :3].astype(float),
    )
    return curves, (farthest - nearest)[is_covered]


def lift_stroke(view: View, xy: Floats) -> Curves:
    """Pin one stroke's (N, 2) points to a view's surface, passing over what crosses in front."""
    columns, rows = np.rint(xy).astype(int).T
    depths = view.picture.depth[rows, columns]
    is_covered = np.isfinite(depths)
    if is_covered.sum() < _MIN_STROKE_POINTS:
        return NO_CURVES
    xy, depths = xy[is_covered], depths[is_covered]

    # Its depth may slope evenly across the face. A point that stands out of that is on hair.
    across = xy[:, 0] - xy[:, 0].mean()
    steps = np.diff(across)
    is_wide = np.abs(steps) > _MIN_SLOPE_STEP
    slope = np.median(np.diff(depths)[is_wide] / steps[is_wide]) if is_wide.any() else 0
    offsets = depths - slope * across
    is_in_line = np.abs(offsets - np.median(offsets)) < _MAX_STROKE_RELIEF
    if not is_in_line.any():  # Exactly half of it is on hair, so the median lies between.
        return NO_CURVES
    curves = _plain_curves(view, xy[is_in_line])
    darkest_first = curves.colours.sum(axis=1).argsort()
    darker = curves.colours[darkest_first[: len(curves.faces) // 2 + 1]]
    return curves._replace(colours=np.tile(darker.mean(axis=0), (len(curves.faces), 1)))


def _plain_curves(view: View, xy: Floats) -> Curves:
    """Make one ordinary curve of what lies under (N, 2) points."""
    surface = view.points_at(xy)
    columns, rows = np.rint(xy).astype(int).T
    return Curves(
        faces=surface.faces,
        weights=surface.weights,
        is_start=np.arange(len(xy)) == 0,
        strength=np.ones(len(xy)),
        colours=view.picture.colours[rows, columns, :3].astype(float),
        importance=np.ones(len(xy)),
        widths=np.ones(len(xy)),
        is_feature=np.zeros(len(xy), bool),
        cover=np.zeros(len(xy)),
    )


def _smoothed(xy: Floats, is_start: Bools) -> Floats:
    """Average each of (N, 2) points with its two neighbours, but for the ends of a curve."""
    is_end = is_start | np.roll(is_start, -1)
    averages = (np.roll(xy, 1, axis=0) + xy + np.roll(xy, -1, axis=0)) / 3
    return np.where(is_end[:, None], xy, averages)


@subroutine
def trace_curves(  # noqa: PLR0917
    curves: Curves,
    saliency: Floats,
    faces: Ints,
    screen: Floats,
    depth: Floats,
    line_width_pixels: float,
    chains: Floats,
    count: int,
) -> int:
    """Add a chain for each stretch of a curve that a rendered pose shows. Returns the new count."""
    first = count
    is_broken = True
    for point in range(len(curves.faces)):
        x = y = z = 0.0
        for corner in range(3):
            vertex = faces[curves.faces[point], corner]
            x += curves.weights[point, corner] * screen[vertex, 0]
            y += curves.weights[point, corner] * screen[vertex, 1]
            z += curves.weights[point, corner] * screen[vertex, 2]
        z -= curves.cover[point] * line_width_pixels
        if not (saliency[point] > 0 and _is_seen(depth, x, y, z)):
            is_broken = True
            continue
        is_start = is_broken or curves.is_start[point]
        if is_start:
            count = first if count == first + 1 else count  # One point alone is no line.
            first = count
        if count < len(chains):
            count = append_point(chains, count, x, y, saliency[point], is_start)
            chains[count - 1, SOURCE] = point
        is_broken = False
    return first if count == first + 1 else count


@inlined
def _is_seen(depth: Floats, x: float, y: float, z: float) -> bool:
    """Tell whether the figure, in any of the four pixels round a point, has nothing before it."""
    height, width = depth.shape
    if not (0 <= x < width - 1 and 0 <= y < height - 1):
        return False
    for row in range(int(y), int(y) + 2):
        for column in range(int(x), int(x) + 2):
            if z - _DEPTH_TOLERANCE <= depth[row, column] < np.inf:
                return True
    return False
