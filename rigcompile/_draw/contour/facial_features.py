"""Finding a character's eyes and mouth, once, among the patches of a portrait of it at rest.

Where the rig does not give them away (`landmarks`), the eyes are the best mirrored pair of patches,
and the mouth is a wide patch centred below them.
"""

from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Bools, Floats
from rigcompile._draw.contour.landmarks import face_region, jointed_eyes, morphing_lips
from rigcompile._draw.contour.patches import Patch, find_patches
from rigcompile._draw.contour.portrait import Portrait
from rigcompile._draw.contour.views import Sitter, SurfacePoints
from rigcompile._draw.paint import Paint
from rigcompile._draw.raster import MARGIN
from rigcompile._rig.model import Model

_MIN_SYMMETRY = 0.7  # the fraction of a silhouette that its mirror image must cover
_MAX_SAMPLES = 96  # points that stand for one feature

# One eye. Eyebrows are flatter than eyes, and cracks and seams fill less of their bounding box.
_MIN_EYE_PIXELS = 20
_WIDEST_ROUND_EYE = 1.3  # width over height
_TALLEST_ROUND_EYE = 2.5  # height over width
_MIN_ROUNDNESS = 0.25
_EYE_AREA_EXPONENT = 0.35  # A larger patch is likelier, but far less than in proportion.
_EYE_LEVEL = 0.45  # of the head's height: about halfway up
_EYE_LEVEL_SPREAD = 0.35

# A pair of eyes. Their gap is from centre to centre.
_MIN_GAP_TO_EYE_WIDTHS = 0.55  # Over the sum of their widths; at 0.5 they would touch.
_MAX_GAP_TO_EYE_SIZE = 10
_MIN_GAP_TO_HEAD_WIDTH = 0.05
_FULL_GAP_TO_HEAD_WIDTH = 0.25  # A closer pair scores less.
_MAX_RISE_TO_GAP = 0.12
_MAX_RISE_TO_EYE_HEIGHT = 0.7
_MAX_OFF_CENTRE = 0.15  # of the head's width
_MAX_AREA_RATIO = 2

# A mouth. Distances are in gaps between the eyes.
_MAX_MOUTH_OFF_CENTRE = 0.15
_MIN_MOUTH_DROP = 0.25
_MAX_MOUTH_DROP = 1.5
_MIN_MOUTH_WIDTH = 0.2
_MAX_MOUTH_WIDTH = 2
_MIN_MOUTH_ASPECT = 1.3  # width over height
_MAX_MOUTH_OFF_LIPS = 0.1


@dataclass(frozen=True, eq=False, kw_only=True)
class FacialFeatures:
    """Where a character's eyes and mouth are on its mesh."""

    eyes: tuple[SurfacePoints, SurfacePoints]
    mouth: SurfacePoints | None
    eye_gap: float  # from centre to centre, in model units
    mouth_drop: float  # how far the mouth lies below the eyes, in model units; 0 without one
    lips_drop: float  # the same, if a morph has shown where the lips meet; otherwise 0
    eye_height: float  # in model units
    between_eyes: Floats  # x and y in upright space


def find_facial_features(model: Model, sitter: Sitter, paint: Paint) -> FacialFeatures | None:
    """Find a pair of eyes, and a mouth if there is one."""
    in_head = face_region(model, sitter)
    if np.ptp(sitter.vertices[in_head, :2], axis=0).min() == 0:
        return None  # From the front, the head has no area.
    shown = model.shown_parts(model.skeleton.rest.morphs)[0]
    portrait = Portrait(sitter, paint, in_head, shown)
    eyes = jointed_eyes(model, sitter, portrait)
    if eyes is None and not _is_symmetric(portrait.covered):
        return None  # It is not seen from the front.

    patches = find_patches(portrait, sitter.mesh, model.morph_names)
    eyes = eyes or _find_eyes(patches, portrait.head_size)
    if eyes is None:
        return None
    left, right = eyes
    eye_gap = right.centre[0] - left.centre[0]
    between_eyes = (left.centre + right.centre) / 2
    lips = morphing_lips(model, sitter, portrait, eyes)
    if lips:
        reach = _MAX_MOUTH_OFF_LIPS * eye_gap
        patches = [patch for patch in patches if _lies_along(patch, lips, reach)]
    mouth = _find_mouth(patches, between_eyes, eye_gap) or lips

    def drop(patch: Patch | None) -> float:
        return float(between_eyes[1] - patch.centre[1]) / portrait.scale if patch else 0.0

    return FacialFeatures(
        eyes=(_sample(portrait, left), _sample(portrait, right)),
        mouth=_sample(portrait, mouth) if mouth else None,
        eye_gap=eye_gap / portrait.scale,
        mouth_drop=drop(mouth),
        lips_drop=drop(lips),
        eye_height=max(left.extent[1], right.extent[1]) / portrait.scale,
        between_eyes=portrait.to_upright(between_eyes),
    )


def _lies_along(patch: Patch, lips: Patch, reach: float) -> bool:
    return bool(abs(patch.centre[1] - lips.centre[1]) < reach and patch.extent[1] < 4 * reach)


def _is_symmetric(silhouette: Bools) -> bool:
    overlap = silhouette & silhouette[:, ::-1]
    return bool(overlap.sum() > _MIN_SYMMETRY * silhouette.sum())


def _find_eyes(patches: list[Patch], head_size: Floats) -> tuple[Patch, Patch] | None:
    """Pick the patches most like a pair of eyes, from left to right in the image."""
    if not patches:
        return None
    head_width, head_height = head_size
    x, y = np.array([patch.centre for patch in patches]).T
    width, height = np.array([patch.extent for patch in patches]).T
    area = np.array([len(patch.pixels) for patch in patches], float)

    # In these square arrays, the left patch goes by row and the right one by column.
    gap = x - x[:, None]
    rise = np.abs(y - y[:, None])
    off_centre = np.abs((x + x[:, None]) / 2 - MARGIN - head_width / 2)
    is_pair = (
        (gap > _MIN_GAP_TO_EYE_WIDTHS * (width + width[:, None]))
        & (gap > _MIN_GAP_TO_HEAD_WIDTH * head_width)
        & (gap < _MAX_GAP_TO_EYE_SIZE * np.maximum(width, height))
        & (rise < _MAX_RISE_TO_GAP * gap)
        & (rise < _MAX_RISE_TO_EYE_HEIGHT * height)
        & (off_centre < _MAX_OFF_CENTRE * head_width)
        & (area < _MAX_AREA_RATIO * area[:, None])
        & (area[:, None] < _MAX_AREA_RATIO * area)
    )

    level = (y - MARGIN) / head_height
    level_score = np.exp(-(((level - _EYE_LEVEL) / _EYE_LEVEL_SPREAD) ** 2))
    strength = np.array([patch.strength for patch in patches])
    eye_score = _score_eye_shapes(strength, area, width, height) * level_score
    gap_score = np.minimum(gap / (_FULL_GAP_TO_HEAD_WIDTH * head_width), 1)
    pair_score = np.where(is_pair, eye_score * eye_score[:, None] * gap_score, 0)
    if not pair_score.any():
        return None
    left, right = np.unravel_index(pair_score.argmax(), pair_score.shape)
    return patches[left], patches[right]


def _score_eye_shapes(strength: Floats, area: Floats, width: Floats, height: Floats) -> Floats:
    """Score each patch by how strong, large and round it is. It gets 0 if it cannot be an eye."""
    tall_enough = np.minimum(_WIDEST_ROUND_EYE * height / width, 1)
    wide_enough = np.minimum(_TALLEST_ROUND_EYE * width / height, 1)
    roundness = tall_enough * wide_enough * area / (width * height)
    is_plausible = (roundness > _MIN_ROUNDNESS) & (area > _MIN_EYE_PIXELS)
    return np.where(is_plausible, strength * area**_EYE_AREA_EXPONENT * roundness, 0)


def _find_mouth(patches: list[Patch], between_eyes: Floats, eye_gap: float) -> Patch | None:
    """Pick the patch most like a mouth: of those in the right place, a strong, wide, thin one."""

    def is_plausible(patch: Patch) -> bool:
        off_centre = abs(patch.centre[0] - between_eyes[0])
        drop = between_eyes[1] - patch.centre[1]
        width, height = patch.extent
        return bool(
            off_centre < _MAX_MOUTH_OFF_CENTRE * eye_gap
            and _MIN_MOUTH_DROP * eye_gap < drop < _MAX_MOUTH_DROP * eye_gap
            and _MIN_MOUTH_WIDTH * eye_gap < width < _MAX_MOUTH_WIDTH * eye_gap
            and width > _MIN_MOUTH_ASPECT * height
        )

    def score(patch: Patch) -> float:
        width, height = patch.extent
        return float(patch.strength * width**2 / height**0.5)

    return max(filter(is_plausible, patches), key=score, default=None)


def _sample(portrait: Portrait, patch: Patch) -> SurfacePoints:
    """Pick some points of the surface, spread at random over a patch."""
    shuffled = np.random.default_rng(0).permutation(patch.pixels)
    return portrait.points_at(shuffled[:_MAX_SAMPLES])
