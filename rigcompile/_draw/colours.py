"""Sampling the base colour of a mesh's surface."""

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._rig.mesh import Mesh

_VARIED = -1  # in each colour channel of a face that has no one colour
_MAX_EVEN_RANGE = 0.1  # A face whose samples differ by more than this is varied.
_GAMMA = 2.2  # near enough to sRGB for telling colours apart
# Barycentric weights: the middle of a face, and halfway from there to each corner.
_FACE_SAMPLES = np.array([[2, 2, 2], [4, 1, 1], [1, 4, 1], [1, 1, 4]]) / 6


def colours_at(mesh: Mesh, faces: Ints, weights: Floats) -> Floats:
    """Sample (N, 4) sRGB and alpha on (N,) faces, at (N, 3) barycentric weights."""
    colours = np.ones((len(faces), 4))
    colours[:, :3] = _interpolate(mesh.corner_colours[faces], weights).clip(0, 1)
    point_parts = mesh.face_parts[faces]
    for material in dict.fromkeys(part.material for part in mesh.parts):
        part_has_material = np.array([part.material is material for part in mesh.parts])
        points = np.flatnonzero(part_has_material[point_parts])
        if not len(points):
            continue  # Its texture need not be decoded.
        linear = colours[points, :3] * material.colour[:3]
        colours[points, :3] = linear ** (1 / _GAMMA)
        texture = material.texture()
        if texture is not None:
            uvs = _interpolate(mesh.corner_uvs[faces[points]], weights[points])
            colours[points] *= _sample_texture(texture, uvs, material.clamped)
    return colours


def sample_faces(mesh: Mesh) -> Floats:
    """Sample sRGB and alpha at a few spots on each face: (spots, T, 4)."""
    face_count = len(mesh.faces)
    faces = np.tile(np.arange(face_count), len(_FACE_SAMPLES))
    weights = np.repeat(_FACE_SAMPLES, face_count, axis=0)
    return colours_at(mesh, faces, weights).reshape(len(_FACE_SAMPLES), face_count, 4)


def vertex_colours(mesh: Mesh) -> Floats:
    """Find the mean sRGB of the faces round each vertex, (V, 3). One that has none is white."""
    means = sample_faces(mesh).mean(axis=0)[:, :3]
    sums = np.zeros((len(mesh.vertices), 3))
    np.add.at(sums, mesh.faces, means[:, None])
    counts = np.bincount(mesh.faces.ravel(), minlength=len(sums))[:, None]
    return np.where(counts > 0, sums / np.maximum(counts, 1), 1.0)


def even_colours(samples: Floats) -> Floats:
    """Find each face's sRGB and alpha, (T, 4), from its samples. A colour that varies is -1."""
    colours: Floats = samples.mean(axis=0)
    ranges = np.ptp(samples[..., :3], axis=0).max(axis=1)
    colours[ranges > _MAX_EVEN_RANGE, :3] = _VARIED
    return colours


def _interpolate(corner_values: Floats, weights: Floats) -> Floats:
    """Blend (N, 3, K) values at triangles' corners by (N, 3) barycentric weights."""
    return np.asarray(np.einsum("nc,nck->nk", weights, corner_values))


def _sample_texture(texture: Ints, uvs: Floats, clamped: tuple[bool, bool]) -> Floats:
    """Look up the nearest texels of (H, W, 4) bytes at (N, 2) UVs, as values from 0 to 1."""
    wrapped = np.where(clamped, uvs.clip(0, 1), uvs % 1)
    wrapped = np.nan_to_num(wrapped)  # NaN would make no valid index.
    height, width = texture.shape[:2]
    size = np.array([width, height])
    columns, rows = np.minimum(wrapped * size, size - 1).astype(int).T
    return np.asarray(texture[rows, columns] / 255)
