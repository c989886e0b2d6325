"""Finding the head, the eyes and the lips from what a model's rig says of them."""

import re

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._draw.contour.patches import Patch
from rigcompile._draw.contour.portrait import Portrait
from rigcompile._draw.contour.views import Sitter
from rigcompile._humanoid.bust import HEAD_JOINT
from rigcompile._humanoid.roles import find_roles
from rigcompile._rig.model import Model

_LEG_HEIGHT = 0.3  # of the figure's height
_JAW_DROP = 0.25  # of the skull's height: how far a jaw with its own joint may hang below it

_MIN_EYE_PIXELS = 4
_MAX_EYE_RISE = 0.2  # over their gap

_OPEN_MOUTH_MORPH = re.compile(r"(jaw|mouth).?open|mth_a$|(^|[._ ])(aa?|ah)$|^あ$", re.IGNORECASE)
# Distances are in gaps between the eyes.
_LIPS_OFF_CENTRE = 0.12
_MIN_LIPS_DROP = 0.25
_MAX_LIPS_DROP = 1.6
_MIN_OPENING = 0.02
_MOUTH_HALF_SIZE = (0.15, 0.03)
_LOWER_LIP_MOTION = 0.5  # of the greatest


def _head_vertices(model: Model, sitter: Sitter) -> Bools:
    """Flag the (V,) vertices that mainly follow the head joint or a joint below it."""
    skeleton = model.skeleton
    named_heads = [joint for joint, name in enumerate(skeleton.names) if HEAD_JOINT.search(name)]
    head_joints = skeleton.subtree(model.humanoid.get("head", named_heads))
    return np.asarray(head_joints[sitter.mesh.vertices.main_joints])


def face_region(model: Model, sitter: Sitter) -> Bools:
    """Flag the (V,) vertices among which the face lies: the head's, without its long hair."""
    heights = sitter.vertices[:, 1]
    in_head = _head_vertices(model, sitter)
    if not in_head.any():
        # Without a head joint, the face may be anywhere but on the legs.
        return np.asarray(heights >= heights.min() + _LEG_HEIGHT * np.ptp(heights))
    in_skull = sitter.mesh.vertices.main_joints == model.humanoid.get("head", -1)
    if not in_skull.any():
        return in_head
    chin = heights[in_skull].min() - _JAW_DROP * np.ptp(heights[in_skull])
    return np.asarray(in_head & (heights >= chin))


def jointed_eyes(model: Model, sitter: Sitter, portrait: Portrait) -> tuple[Patch, Patch] | None:
    """Find what is seen of the two eyeballs, from left to right, if they have joints."""
    roles = find_roles(model)
    if "leftEye" not in roles or "rightEye" not in roles:
        return None
    mesh = sitter.mesh
    seen_joints = mesh.vertices.main_joints[mesh.faces[portrait.points.faces, 0]]
    eyes = []
    for role in ("rightEye", "leftEye"):
        in_eye = model.skeleton.subtree([roles[role]])[seen_joints]
        pixels = np.flatnonzero(portrait.image(in_eye, False))
        if len(pixels) < _MIN_EYE_PIXELS:
            return None
        eyes.append(_patch(portrait, pixels))
    left, right = sorted(eyes, key=lambda eye: eye.centre[0])
    gap, rise = right.centre - left.centre
    are_apart = gap > max(left.extent[0], right.extent[0])
    return (left, right) if are_apart and abs(rise) < _MAX_EYE_RISE * gap else None


def morphing_lips(
    model: Model, sitter: Sitter, portrait: Portrait, eyes: tuple[Patch, Patch]
) -> Patch | None:
    """Find where the lips meet: the top of what an open mouth's morph pulls down."""
    morphs = np.array([bool(_OPEN_MOUTH_MORPH.search(name)) for name in model.morph_names], float)
    for morph, weight in model.expressions.get("aa", {}).items():
        morphs[morph] = weight
    shifts = sitter.morphed(morphs) - sitter.vertices
    falls = portrait.image(-portrait.points.locate(sitter.mesh, shifts)[:, 1], 0.0).ravel()

    left, right = eyes
    eye_gap = right.centre[0] - left.centre[0]
    offsets: Floats = (portrait.pixel_xy - (left.centre + right.centre) / 2) / eye_gap
    across, drops = offsets[:, 0], -offsets[:, 1]
    is_central = np.abs(across) < _LIPS_OFF_CENTRE
    falls = np.where(is_central & (drops > _MIN_LIPS_DROP) & (drops < _MAX_LIPS_DROP), falls, 0)
    if falls.max() * portrait.scale < _MIN_OPENING * eye_gap:
        return None

    lips_drop = drops[falls > _LOWER_LIP_MOTION * falls.max()].min()
    half_width, half_height = _MOUTH_HALF_SIZE
    on_lips = (np.abs(across) < half_width) & (np.abs(drops - lips_drop) <= half_height)
    return _patch(portrait, np.flatnonzero(on_lips & portrait.covered.ravel()))


def _patch(portrait: Portrait, pixels: Ints) -> Patch:
    xy = portrait.pixel_xy[pixels]
    return Patch(pixels, xy.mean(axis=0), np.ptp(xy, axis=0) + 1, strength=1.0)
