"""Fitting an iris, a lash line and a brow to an eye, in a front view of one expression.

Traced edge by edge, a painted eye is a tangle of highlights. These strokes keep what tells it
from another: the size and shape of the iris, and the length, arch and slant of the lid.

Distances are in gaps between the eyes, unless they are said to be in pixels.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints, runs
from rigcompile._draw.contour.face_views import FaceView
from rigcompile._draw.contour.paths import best_path
from rigcompile._jit.allocation import empty
from rigcompile._jit.kernel import kernel

# The ellipses that are tried: their offsets from the eye's centre, half widths, and aspects.
_ELLIPSES = np.array(
    list(
        product(
            np.linspace(-0.1, 0.1, 7),
            np.linspace(-0.15, 0.12, 9),
            np.geomspace(0.055, 0.27, 10),
            (1.0, 1.2, 1.45, 1.75, 2.1),
        )
    )
)
_REFINEMENTS = np.array(list(product((-1, 0, 1), repeat=4))) * (0.008, 0.008, 0.006, 0.05)
_REFINING_ROUNDS = 3
_ANGLES = np.pi / 2 + np.linspace(0, 2 * np.pi, 25)  # from the top, and round to it
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_RIM_WEIGHTS = np.interp(np.sin(_ANGLES), (0.2, 0.8), (1, 0.15))  # The lid hides the top.
_TOP = np.sin(_ANGLES) > 0.85
_LEFT_SIDE = slice(6, 9)
_RIGHT_SIDE = slice(16, 19)
_MIN_TOP_CONTRAST = 0.7  # of the average
_TUCK = 1.3  # The top of an iris is this many times as far above its centre as the lid is.
_RIM_REACH = 0.028  # to each side of the rim, where its contrast is measured
_MAX_CONTRAST = 0.45  # that counts, so that a whole faint rim beats half of a strong one
_SIZE_EXPONENT = 0.3  # An iris is preferred to its pupil.
_MIN_IRIS_CONTRAST = 0.14
_MIN_SIDE_CONTRAST = 0.08
_MIN_IRIS_WIDTH = 0.6  # of the usual

_INNER_REACH = 0.34  # of a lash line, from the eye's centre towards the nose
_OUTER_REACH = 0.44
_LID_ABOVE_IRIS = 0.13
_CLOSED_LID = (-0.3, 0.2)  # the heights between which it lies, if there is no iris
_LID_THRESHOLD = 0.22  # of the strongest point: what a column must give to lengthen the line
_SLOPE_COST = 0.05
_MIN_LID_STRENGTH = 0.07
_MIN_LID_LENGTH = 0.15
_MIN_LID_TO_IRIS = 1.2  # in width. An eye with a shorter one is a plain dot.
_MIN_LID_COVER = 0.65  # of the iris, likewise
_LID_DEGREE = 3
_LID_POINTS = 13
_MAX_LID_GAIN = 1.0

_BROW_REACH = (-0.4, 0.45)
_MIN_BROW_RISE = 0.1  # above the eye
_MAX_BROW_HEIGHT = 0.75
_MIN_BROW_LENGTH = 0.3

_IRIS_RINGS = np.array([0.4, 0.6, 0.8])
_PALENESS_COST = 0.3
_MIRROR_WEIGHT = 0.6
_NO_POINTS = np.zeros((0, 2))


class Eye(NamedTuple):
    """Three strokes, as (N, 2) pixels. Any may have no points."""

    iris: Floats
    lash: Floats
    brow: Floats


class _Iris(NamedTuple):
    """The ellipse that fits an eye best."""

    rim: Floats  # (A, 2) pixels
    is_seen: bool  # whether it is really there
    has_top: bool  # whether its top is too, or else it runs on up to the lid


class _Sight(NamedTuple):
    """(H, W) images of a face, in which one eye is on the right."""

    whiteness: Floats
    lid_likeness: Floats  # high where a line is dark and level

    def mirrored(self, middle: int) -> "_Sight":
        """Reflect it about a column, which brings the other eye to the right."""
        width = self.whiteness.shape[1]
        columns = (2 * middle - np.arange(width)).clip(0, width - 1)
        return _Sight(self.whiteness[:, columns], self.lid_likeness[:, columns])


def fit_eyes(face: FaceView, usual_iris_width: float = 0.0) -> tuple[Eye, Eye]:
    """Fit both eyes. Unless one winks, each helps to find the other.

    `usual_iris_width` is that of the neutral face, in pixels. Far less is a bit of a shut lid.
    """
    colours = face.view.picture.colours[..., :3]
    levelness = np.abs(np.cos(face.relief.angle))
    darkness = 1 - colours.max(axis=2)
    lid_likeness = face.relief.strength.clip(min=0) * (0.5 + 0.5 * levelness) * (0.25 + darkness)
    centre = face.to_pixels(np.array([0.5, 0]))
    middle = round(centre[0] - face.gap / 2)
    right = _Sight(colours.min(axis=2), lid_likeness)
    left = right.mirrored(middle)

    right_iris = _fit_iris(right.whiteness, left.whiteness, centre, face.gap)
    left_iris = _fit_iris(left.whiteness, right.whiteness, centre, face.gap)
    right_iris = _unless_shrunken(right_iris, usual_iris_width)
    left_iris = _unless_shrunken(left_iris, usual_iris_width)
    help_given = _MIRROR_WEIGHT if right_iris.is_seen == left_iris.is_seen else 0.0
    right_lids = right.lid_likeness + help_given * left.lid_likeness
    left_lids = left.lid_likeness + help_given * right.lid_likeness
    mirrored = _fit_eye(left_iris, left_lids, centre, face.gap)
    left_eye = Eye(*((2 * middle, 0) + stroke * (-1, 1) for stroke in mirrored))
    return left_eye, _fit_eye(right_iris, right_lids, centre, face.gap)


def _unless_shrunken(iris: _Iris, usual_width: float) -> _Iris:
    is_wide = bool(np.ptp(iris.rim[:, 0]) > _MIN_IRIS_WIDTH * usual_width)
    return iris._replace(is_seen=iris.is_seen and is_wide)


def _fit_eye(iris: _Iris, lid_likeness: Floats, centre: Floats, gap: float) -> Eye:
    rim, lash = _fit_lash(iris, lid_likeness, centre, gap)
    top = np.concatenate([rim, lash])[:, 1].max(initial=centre[1])
    columns = np.arange(*(centre[0] + gap * np.array(_BROW_REACH)).astype(int))
    rows = np.arange(len(lid_likeness))[:, None]
    in_zone = (rows > top + _MIN_BROW_RISE * gap) & (rows < centre[1] + _MAX_BROW_HEIGHT * gap)
    scores = lid_likeness[:, columns] * in_zone
    brow = _fit_arch(scores, scores.max(), columns, min_length=_MIN_BROW_LENGTH * gap)
    return Eye(rim, lash, brow)


def _fit_lash(
    iris: _Iris, lid_likeness: Floats, centre: Floats, gap: float
) -> tuple[Floats, Floats]:
    """Fit a lid over an iris. Returns what it leaves of the iris, and itself."""
    rim = iris.rim if iris.is_seen else _NO_POINTS
    columns = np.arange(int(centre[0] - gap * _INNER_REACH), int(centre[0] + gap * _OUTER_REACH))
    scores = lid_likeness[:, columns] * _lid_zone(len(lid_likeness), columns, rim, centre[1], gap)
    # The iris has a dark rim of its own, so a lid must show beside it.
    beside_iris = ~_spans(rim, columns, _RIM_REACH * gap)
    lash = _fit_arch(
        scores, scores[:, beside_iris].max(initial=0), columns, min_length=_MIN_LID_LENGTH * gap
    )
    if not iris.is_seen:
        return rim, lash
    is_long = len(lash) and np.ptp(lash[:, 0]) > _MIN_LID_TO_IRIS * np.ptp(rim[:, 0])
    if not is_long or _spans(lash, rim[:, 0], _RIM_REACH * gap).mean() < _MIN_LID_COVER:
        return rim, _NO_POINTS

    if not iris.has_top:
        rim = _tucked_under(rim, lash)
    stretches = runs(rim[:, 1] < np.interp(rim[:, 0], *lash.T))
    if not len(stretches):
        return _NO_POINTS, lash
    first, end = stretches[np.ptp(stretches, axis=1).argmax()]
    return rim[first:end], lash


def _tucked_under(rim: Floats, lash: Floats) -> Floats:
    """Stretch the upper half of a rim until it passes behind a lid."""
    x, y = (rim.min(axis=0) + rim.max(axis=0)) / 2
    heights = rim[:, 1] - y
    stretch = max(_TUCK * (np.interp(x, *lash.T) - y) / heights.max(), 1)
    return np.column_stack([rim[:, 0], y + np.where(heights > 0, stretch * heights, heights)])


def iris_colour(colours: Floats, iris: Floats) -> Floats:
    """Find the sRGB that an iris is known by, from (N, 2) points of its rim: the vivid one."""
    centre = (iris.min(axis=0) + iris.max(axis=0)) / 2
    inside = centre + _IRIS_RINGS[:, None, None] * (iris - centre)
    samples = _look_up(colours[..., :3], inside).reshape(-1, 3)
    vividness = np.ptp(samples, axis=1) - _PALENESS_COST * samples.min(axis=1)
    return np.asarray(samples[vividness >= np.median(vividness)].mean(axis=0))


def _spans(stroke: Floats, columns: Floats, margin: float) -> Bools:
    """Tell which columns cross a stroke, or pass within a margin of it."""
    return np.asarray((np.abs(columns[:, None] - stroke[:, 0]) < margin + 1).any(axis=1))


def _fit_iris(whiteness: Floats, other: Floats, centre: Floats, gap: float) -> _Iris:
    """Find the ellipse that is whiter outside than inside, in one eye and a little in the other."""

    def contrasts(image: Floats, ellipses: Floats) -> Floats:
        return _rim_contrasts(np.ascontiguousarray(image), ellipses, centre, float(gap))

    def best_of(ellipses: Floats) -> Floats:
        both = contrasts(whiteness, ellipses) + _MIRROR_WEIGHT * contrasts(other, ellipses)
        scores = (both @ _RIM_WEIGHTS) * ellipses[:, 2] ** _SIZE_EXPONENT
        return np.asarray(ellipses[scores.argmax()])

    ellipse = best_of(_ELLIPSES)
    for _ in range(_REFINING_ROUNDS):
        ellipse = best_of(ellipse + _REFINEMENTS)
    by_angle = contrasts(whiteness, ellipse[None])[0]
    # A shut lid is dark too, but it runs on past both sides.
    sides = min(np.median(by_angle[_LEFT_SIDE]), np.median(by_angle[_RIGHT_SIDE]))
    overall = np.average(by_angle, weights=_RIM_WEIGHTS)
    x, y, half_width, aspect = ellipse
    return _Iris(
        rim=centre + gap * ((x, y) + _CIRCLE * (half_width, half_width * aspect)),
        is_seen=bool(overall > _MIN_IRIS_CONTRAST and sides > _MIN_SIDE_CONTRAST),
        has_top=bool(by_angle[_TOP].mean() > _MIN_TOP_CONTRAST * overall),
    )


@kernel
def _rim_contrasts(whiteness: Floats, ellipses: Floats, centre: Floats, gap: float) -> Floats:
    """Measure (E, A) how much whiter it is just outside (E, 4) ellipses than just inside."""
    height, width = whiteness.shape
    contrasts = empty((len(ellipses), len(_CIRCLE)), np.float64)
    for ellipse in range(len(ellipses)):
        x, y, half_width, aspect = ellipses[ellipse]
        for angle in range(len(_CIRCLE)):
            inside = outside = 0.0
            for growth in (-_RIM_REACH, _RIM_REACH):
                across = x + (half_width + growth) * _CIRCLE[angle, 0]
                up = y + (half_width * aspect + growth) * _CIRCLE[angle, 1]
                column = min(max(int(centre[0] + gap * across + 0.5), 0), width - 1)
                row = min(max(int(centre[1] + gap * up + 0.5), 0), height - 1)
                inside, outside = outside, whiteness[row, column]
            contrasts[ellipse, angle] = min((outside - inside) / (0.5 + outside / 2), _MAX_CONTRAST)
    return contrasts


def _look_up(image: Floats, points: Floats) -> Floats:
    height, width = image.shape[:2]
    columns = np.rint(points[..., 0]).astype(int).clip(0, width - 1)
    rows = np.rint(points[..., 1]).astype(int).clip(0, height - 1)
    return np.asarray(image[rows, columns])


def _lid_zone(height: int, columns: Ints, rim: Floats, eye_row: float, gap: float) -> Bools:  # noqa: PLR0917
    """Flag the (H, C) pixels of some columns where an upper lid may lie."""
    rows = np.arange(height)[:, None]
    if not len(rim):
        lowest, highest = eye_row + gap * np.array(_CLOSED_LID)
        return np.asarray((rows > lowest) & (rows < highest))
    (left, bottom), (right, top) = rim.min(axis=0), rim.max(axis=0)
    beside_iris = np.maximum(np.maximum(left - columns, columns - right), 0)
    # It may sink over the top third of the iris, and lower towards the corners of the eye.
    lowest = np.maximum(0.35 * bottom + 0.65 * top - beside_iris, 0.7 * bottom + 0.3 * top)
    return np.asarray((rows > lowest) & (rows < top + _LID_ABOVE_IRIS * gap))


def _fit_arch(scores: Floats, full_score: float, columns: Ints, *, min_length: float) -> Floats:
    """Find the smooth line from left to right that gathers the most of (H, C) scores."""
    if full_score < _MIN_LID_STRENGTH:
        return _NO_POINTS
    gains = np.sqrt(scores / full_score).clip(max=_MAX_LID_GAIN) - np.sqrt(_LID_THRESHOLD)
    path = best_path(gains, _SLOPE_COST)
    if len(path) < min_length:
        return _NO_POINTS
    curve = np.polynomial.Polynomial.fit(columns[path[:, 0]], path[:, 1], _LID_DEGREE)
    return np.column_stack(curve.linspace(_LID_POINTS))
