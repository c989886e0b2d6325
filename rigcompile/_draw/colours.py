"""Sampling the base colour of a mesh's surface."""

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._draw.paint import ALPHA, Paint, channel_at, lay_out_paint
from rigcompile._jit.allocation import empty
from rigcompile._jit.kernel import kernel
from rigcompile._rig.mesh import Mesh

VARIED = -1.0  # in each channel

_MAX_EVEN_RANGE = 0.1  # A face whose samples differ by more than this is varied.
# The weights of a face's second and third corners: its middle, and halfway to each corner.
_FACE_SAMPLES = np.array([[2, 2], [1, 1], [4, 1], [1, 4]]) / 6


def colours_at(paint: Paint, faces: Ints, weights: Floats) -> Floats:
    """Sample (N, 4) sRGB and alpha on (N,) faces, at their last two corners' (N, 2) weights."""
    faces = np.ascontiguousarray(faces, np.int32)
    return _sample_points(paint, faces, np.ascontiguousarray(weights, np.float32))


def even_colours(paint: Paint) -> Floats:
    """Find each face's (T, 3) sRGB, or VARIED where it has no one colour."""
    samples = _sample_faces(paint)
    is_varied = np.ptp(samples, axis=0).max(axis=1, keepdims=True) > _MAX_EVEN_RANGE
    return np.where(is_varied, VARIED, samples.mean(axis=0))


def _sample_faces(paint: Paint) -> Floats:
    """Sample sRGB at a few spots on each face: (spots, T, 3)."""
    face_count = len(paint.parts)
    faces = np.tile(np.arange(face_count), len(_FACE_SAMPLES))
    weights = np.repeat(_FACE_SAMPLES, face_count, axis=0)
    samples = colours_at(paint, faces, weights)[:, :ALPHA]
    return samples.reshape(len(_FACE_SAMPLES), face_count, 3)


def vertex_colours(mesh: Mesh) -> Floats:
    """Find the mean sRGB of the faces round each vertex, (V, 3). One that has none is white."""
    means = _sample_faces(lay_out_paint(mesh)).mean(axis=0)

    sums = np.zeros((len(mesh.vertices), 3))
    np.add.at(sums, mesh.faces, means[:, None])
    counts = np.bincount(mesh.faces.ravel(), minlength=len(sums))[:, None]
    return np.where(counts > 0, sums / np.maximum(counts, 1), 1.0)


@kernel
def _sample_points(paint: Paint, faces: Ints, weights: Floats) -> Floats:
    colours = empty((len(faces), 4), np.float32)
    for point in range(len(faces)):
        u, v = np.float64(weights[point, 0]), np.float64(weights[point, 1])
        for channel in range(4):
            colours[point, channel] = channel_at(paint, int(faces[point]), u, v, channel)
    return colours
