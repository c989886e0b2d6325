"""Finding the parts of a mesh that can never be seen, such as a collision box or a clear card."""

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._rig.material import MIN_OPACITY
from rigcompile._rig.mesh import Mesh

_MAX_CARD_FACES = 64  # Only so small a part is worth decoding its texture for.


def find_clear_parts(mesh: Mesh) -> Bools:
    """Flag the (P,) parts that are clear all over, and that no morph target can change."""
    may_change = np.zeros(len(mesh.parts), bool)
    for change in mesh.opacity_changes:
        may_change[change.parts] = True
    may_change[mesh.face_parts[mesh.uv_deltas.corners // 3]] = True

    face_counts = np.bincount(mesh.face_parts, minlength=len(mesh.parts))
    alphas = np.array([part.material.colour[3] for part in mesh.parts], float)
    if mesh.corner_alphas is not None:
        corner_alphas = np.where(face_counts > 0, 0.0, 1.0)
        np.maximum.at(corner_alphas, mesh.face_parts, mesh.corner_alphas.max(axis=1))
        alphas *= corner_alphas
    for card in np.flatnonzero((face_counts > 0) & (face_counts <= _MAX_CARD_FACES)):
        image = mesh.parts[card].material.texture()
        if image is not None:
            alphas[card] *= _greatest_alpha(image, mesh.corner_uvs[mesh.face_parts == card])

    cutoffs = [part.material.cutoff for part in mesh.parts]
    least_seen = [MIN_OPACITY if cutoff is None else cutoff for cutoff in cutoffs]
    return np.asarray((alphas < least_seen) & ~may_change)


def _greatest_alpha(image: Ints, uvs: Floats) -> float:
    """Find the most alpha in the box round some (..., 2) texture coordinates."""
    low = uvs.reshape(-1, 2).min(axis=0)
    high = uvs.reshape(-1, 2).max(axis=0)
    if (low >= 0).all() and (high < 1).all():
        (left, top), (right, bottom) = (np.array([low, high]) * image.shape[1::-1]).astype(int)
        image = image[top : bottom + 1, left : right + 1]
    return float(image[..., 3].max(initial=0) / 255)
