"""Finding a character's own lashes, irises, brows, mouth and fringe, in front views of its head.

The eyes and the mouth come from a view of one size, so that they have the same shape in every shot.
All else is traced as finely as the pen has room for. Distances are in gaps between the eyes.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rigcompile._arrays import Bools, Floats
from rigcompile._draw.contour.curves import Curves, join_curves, lift_stroke, lift_valleys
from rigcompile._draw.contour.eyes import fit_eyes, iris_colour
from rigcompile._draw.contour.face_views import FaceView, within
from rigcompile._draw.contour.facial_features import FacialFeatures
from rigcompile._draw.contour.mouth import about_mouth, find_lips, trace_jaw, trace_mouth
from rigcompile._draw.contour.valleys import STEP, follow_valleys
from rigcompile._draw.contour.views import FRONT, Framing, Sitter, take_view
from rigcompile._draw.edges import half_edges
from rigcompile._draw.paint import Paint
from rigcompile._draw.regions import connected_components

_HEAD_BOUNDS = np.array([[-2.0, -1.9], [2.0, 2.6]])
_HEAD_DEPTH = 1.3  # behind the eyes
_FEATURE_BOUNDS = np.array([[-1.125, -1.9], [1.125, 0.9]])
_FEATURE_PIXELS = 56  # a gap. It puts the middle of the face on a column of pixels.
_PIXELS_A_LINE = 2.6
_MIN_HEAD_PIXELS = 24  # a gap
_MAX_HEAD_PIXELS = 84

_HAIRLINE = 0.95
_CHEEKS = ((0.1, -0.45), (0.2, 0.15))  # centre and radii
_MIN_SKIN = 0.15  # of the cheeks, that a piece must cover to be the face
_MAX_UNDER_HAIR = 0.8  # of an eye

_START_STRENGTH = 0.16
_STOP_STRENGTH = 0.08
_MAX_STRENGTH = 0.5  # that counts as ink
_MIN_INK = 1.6  # pixels of length times strength
_MAX_DEPTH_RANGE = 0.7  # round a line. With more it is a silhouette, and slides as the head turns.
_MIN_FRONTALITY = 0.35
_MIN_IN_EYE = 0.8  # of a stroke that belongs to it
_TAKEN_RADIUS = 0.06  # round an iris, a lash or the lips

# These depend on the gap in line widths, from a whole figure's face to a close-up.
_SIZES = (8, 30)
_FINE_WIDTHS = (0.8, 1.3)
_IRIS_WIDTHS = (0.8, 1.5)
_LASH_WIDTHS = (1.2, 2.6)
_FEATURE_IMPORTANCE = (22.0, 8.0)
_MIN_SIZE_FOR_DETAILS = 18  # a nose, a pupil, a highlight, a lower lid
_DETAIL_IMPORTANCE = 2.5
_HAIR_IMPORTANCE = 2.0
_BROW_IMPORTANCE = 0.5  # of a feature's
_JAW_IMPORTANCE = 5.0
_JAW_COVER = 0.08
_SEEN_THROUGH = 0.22  # of hair or skin, before a feature is hidden


@dataclass(frozen=True, eq=False, kw_only=True)
class Expression:
    """How a figure at rest looks just now."""

    vertices: Floats  # (V, 3) in upright space
    paint: Paint
    shown: Bools  # (P,)


@dataclass(frozen=True, eq=False)
class FaceTracer:
    """Finds the lines of one figure's face."""

    sitter: Sitter
    features: FacialFeatures
    neutral: Expression
    in_head: Bools  # (T,)

    @cached_property
    def framed_faces(self) -> Bools:
        """(T,) the faces whose lines are found here: the front of the head and of the neck."""
        points, depths = self._face_middles
        is_inside = ((points > _HEAD_BOUNDS[0]) & (points < _HEAD_BOUNDS[1])).all(axis=1)
        return np.asarray(is_inside & (depths < _HEAD_DEPTH))

    @cached_property
    def feature_faces(self) -> Bools:
        """(T,) the faces that lie about the eyes, the nose and the mouth."""
        points, _ = self._face_middles
        about_features = self._about_eyes(points) | self._about_nose(points)
        return np.asarray(self.framed_faces & (about_features | about_mouth(points, self._lips)))

    def trace(self, expression: Expression, line_width: float) -> Curves:
        """Find the lines of an expression, for a pen of some width in model units."""
        size = self.features.eye_gap / line_width
        pixels = np.clip(_PIXELS_A_LINE * size, _MIN_HEAD_PIXELS, _MAX_HEAD_PIXELS)
        head = self._view(expression, _HEAD_BOUNDS, pixels)
        bare = self._view(expression, _FEATURE_BOUNDS, _FEATURE_PIXELS, hidden=self.hair_faces)

        eyes = self._trace_eyes(bare, head, size)
        mouth = _as_features(trace_mouth(bare, self._lips), size, widths=_FINE_WIDTHS)
        jaw = trace_jaw(bare, self._lips, self.in_head)
        ones = np.ones(len(jaw.faces))
        jaw = jaw._replace(importance=_JAW_IMPORTANCE * ones, cover=_JAW_COVER * size * ones)
        features = join_curves([eyes, mouth, jaw])
        taken = bare.locate(features)
        others = self._trace_others(head, taken, size, has_eyes=len(eyes.faces) > 0)
        return join_curves([features, others])

    @cached_property
    def hair_faces(self) -> Bools:
        """(T,) the pieces of mesh that hang from above the brows, other than the face itself."""
        mesh = self.sitter.mesh
        # Parts that share a vertex are still separate pieces.
        keys, corners = np.unique(
            mesh.faces * len(mesh.parts) + mesh.face_parts[:, None], return_inverse=True
        )
        corners = corners.reshape(-1, 3)
        pieces = connected_components(len(keys), half_edges(corners))[corners[:, 0]]
        points, _ = self._face_middles
        is_high = np.isin(pieces, pieces[points[:, 1] > _HAIRLINE])

        face = self._view(self.neutral, _FEATURE_BOUNDS, _MIN_HEAD_PIXELS)
        on_cheeks = within(face.pixel_gaps, *_CHEEKS) & face.view.covered
        seen = np.bincount(pieces[face.view.picture.face_ids[on_cheeks]], minlength=1)
        skin = np.flatnonzero(seen > _MIN_SKIN * seen.sum())
        eyes = pieces[np.concatenate([eye.faces for eye in self.features.eyes])]
        return np.asarray(is_high & self.in_head & ~np.isin(pieces, [*skin, *eyes]))

    @cached_property
    def _face_middles(self) -> tuple[Floats, Floats]:
        """(T, 2) where the mesh's faces lie, and (T,) how far behind the eyes."""
        features = self.features
        mesh = self.sitter.mesh
        eye_z = features.eyes[0].locate(mesh, self.sitter.vertices)[:, 2].mean()
        middles = self.sitter.vertices[mesh.faces].mean(axis=1)
        points = (middles[:, :2] - features.between_eyes) / features.eye_gap
        return points, (eye_z - middles[:, 2]) / features.eye_gap

    @cached_property
    def _lips(self) -> float:
        """How far the lips lie below the eyes."""
        if self.features.lips_drop:
            return self.features.lips_drop / self.features.eye_gap
        return find_lips(self._bare_neutral)

    @cached_property
    def _bare_neutral(self) -> FaceView:
        return self._view(self.neutral, _FEATURE_BOUNDS, _FEATURE_PIXELS, hidden=self.hair_faces)

    @cached_property
    def _iris_width(self) -> float:
        """The narrower iris of the neutral face, in pixels of a bare view; 0 if it lacks one."""
        irises = [eye.iris[:, 0] for eye in fit_eyes(self._bare_neutral)]
        return min(float(np.ptp(iris)) if len(iris) else 0.0 for iris in irises)

    @cached_property
    def _eye_half_height(self) -> float:
        height = self.features.eye_height / self.features.eye_gap
        return float(np.clip(0.12 + 0.6 * height, 0.2, 0.5))

    def _about_eyes(self, points: Floats) -> Bools:
        return within(points, (0.54, 0.02), (0.42, self._eye_half_height))

    def _about_nose(self, points: Floats) -> Bools:
        return within(points, (0, -0.45 * self._lips), (0.3, 0.5 * self._lips))

    def _view(
        self,
        expression: Expression,
        bounds: Floats,
        pixels_a_gap: float,
        hidden: Bools | None = None,
    ) -> FaceView:
        gap = self.features.eye_gap
        framing = Framing(FRONT, self.features.between_eyes + gap * bounds, pixels_a_gap / gap)
        shown = expression.shown[self.sitter.mesh.face_parts]
        if hidden is not None:
            shown &= ~hidden
        view = take_view(
            self.sitter,
            expression.vertices,
            framing,
            paint=expression.paint,
            shown=shown,
        )
        return FaceView(view, bounds[0], pixels_a_gap)

    def _trace_eyes(self, bare: FaceView, head: FaceView, size: float) -> Curves:
        """Give the lash line, iris and brow of each eye that hair does not hide altogether."""
        seen = []
        for eye in fit_eyes(bare, self._iris_width):
            lash = _as_features(lift_stroke(bare.view, eye.lash), size, widths=_LASH_WIDTHS)
            iris = _as_features(lift_stroke(bare.view, eye.iris), size, widths=_IRIS_WIDTHS)
            if len(iris.faces):
                iris.colours[:] = iris_colour(bare.view.picture.colours, eye.iris)
            both = join_curves([lash, iris])
            columns, rows = np.rint(head.to_pixels(bare.locate(both))).astype(int).T
            under_hair = self.hair_faces[head.view.picture.face_ids[rows, columns]]
            if under_hair.sum() <= _MAX_UNDER_HAIR * len(under_hair):
                brow = _as_features(lift_stroke(bare.view, eye.brow), size, widths=_FINE_WIDTHS)
                seen += [both, brow._replace(importance=_BROW_IMPORTANCE * brow.importance)]
        return join_curves(seen)

    def _trace_others(
        self, head: FaceView, taken: Floats, size: float, *, has_eyes: bool
    ) -> Curves:
        """Trace the hair and any details, keeping clear of (N, 2) taken points."""
        pixels = head.pixel_gaps
        relief = head.relief
        is_blank = about_mouth(pixels, self._lips)
        if size < _MIN_SIZE_FOR_DETAILS:
            is_blank |= self._about_nose(pixels) | (self._about_eyes(pixels) & has_eyes)
        is_blank |= head.view.beside(head.to_pixels(taken), round(_TAKEN_RADIUS * head.gap))
        allowed = ~is_blank & (head.view.frontality > _MIN_FRONTALITY)

        points, valleys = follow_valleys(
            relief, allowed, start_at=_START_STRENGTH, stop_at=_STOP_STRENGTH
        )
        curves, depth_ranges = lift_valleys(head.view, points, valleys)
        is_shallow = depth_ranges < _MAX_DEPTH_RANGE * head.gap
        is_steady = self._about_eyes(head.locate(curves)) | is_shallow
        curves = curves.only(is_steady & self.framed_faces[curves.faces])
        ink = curves.totals(STEP * np.minimum(curves.strength, _MAX_STRENGTH))
        curves = curves.only(ink > _MIN_INK)
        curves = curves.thinned(2)
        in_eye = curves.means(self._about_eyes(head.locate(curves))) > _MIN_IN_EYE
        if has_eyes:
            return curves._replace(
                importance=np.where(in_eye, _DETAIL_IMPORTANCE, _HAIR_IMPORTANCE)
            )
        # Eyes such as crosses or spirals fit no pattern, so they are drawn as they were traced.
        eyes = _as_features(curves.only(in_eye), size, widths=_FINE_WIDTHS)
        return join_curves([eyes, curves.only(~in_eye)])


def _as_features(curves: Curves, size: float, *, widths: tuple[float, float]) -> Curves:
    """Mark curves as those that are paid for first. `size` is the gap in line widths."""
    ones = np.ones(len(curves.faces))
    return curves._replace(
        strength=ones,
        importance=ones * np.interp(size, _SIZES, _FEATURE_IMPORTANCE),
        widths=ones * np.interp(size, _SIZES, widths),
        is_feature=ones > 0,
        cover=ones * _SEEN_THROUGH * size,
    )
