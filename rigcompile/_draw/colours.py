"""The colour of a mesh's surface."""

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._rig.mesh import Mesh

_GAMMA = 2.2  # near enough to sRGB for telling colours apart
_SPOTS = np.array([[2, 2, 2], [4, 1, 1], [1, 4, 1], [1, 1, 4]]) / 6
_EVEN = 0.1  # A face whose spots differ by more than this has no one colour.


def colours_at(mesh: Mesh, faces: Ints, weights: Floats) -> Floats:
    """(N, 4) sRGB and alpha, at points given by (N,) faces and (N, 3) barycentric weights."""
    colours = np.ones((len(faces), 4))
    colours[:, :3] = np.einsum("nc,nck->nk", weights, mesh.corner_colours[faces]).clip(0, 1)
    for material in dict.fromkeys(part.material for part in mesh.parts):
        own = np.flatnonzero(
            np.array([part.material is material for part in mesh.parts])[mesh.face_parts[faces]]
        )
        colours[own, :3] = (colours[own, :3] * material.colour[:3]) ** (1 / _GAMMA)
        if len(own) and (texture := material.texture()) is not None:
            uvs = np.einsum("nc,nck->nk", weights[own], mesh.corner_uvs[faces[own]])
            uvs = np.where(material.clamped, uvs.clip(0, 1), uvs % 1)
            last = np.array(texture.shape[1::-1]) - 1
            x, y = np.minimum(np.nan_to_num(uvs) * (last + 1), last).astype(int).T
            colours[own] *= texture[y, x] / 255
    return colours


def face_colours(mesh: Mesh) -> Floats:
    """(T, 4) sRGB and alpha. The colour is -1 where it varies across the face."""
    count = len(mesh.faces)
    spots = colours_at(
        mesh, np.tile(np.arange(count), len(_SPOTS)), np.repeat(_SPOTS, count, axis=0)
    )
    spots = spots.reshape(len(_SPOTS), count, 4)
    colours = np.asarray(spots.mean(0))
    colours[np.ptp(spots[..., :3], axis=0).max(1) > _EVEN, :3] = -1
    return colours
