"""Reading the vertices of a PMX, whose records differ in length with their kind of skinning."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rigcompile import _limits
from rigcompile._arrays import Floats, Ints
from rigcompile._formats.mmd.cursor import Cursor, damaged, finite_or_zero, points
from rigcompile._formats.mmd.document import VertexTable
from rigcompile._jit.allocation import empty
from rigcompile._jit.kernel import checked_kernel
from rigcompile._rig.mesh import SphericalBlend

# By kind (BDEF1, BDEF2, BDEF4, SDEF and QDEF): how many bones, and how many floats after them.
_BONE_COUNTS = np.array([1, 2, 4, 2, 4])
_FLOAT_COUNTS = np.array([0, 1, 4, 10, 4])
_SDEF = 3
_UV_OFFSET = 24  # bytes, after the position and the normal
_FIXED_BYTES = 32
_EXTRA_UV_BYTES = 16


def read_vertices(cursor: Cursor, extra_uv_sets: int, bone_index: str) -> VertexTable:
    """Read the section. `bone_index` is the `struct` letter of an index of a bone."""
    kind_offset = _FIXED_BYTES + _EXTRA_UV_BYTES * extra_uv_sets
    index_bytes = np.dtype(bone_index).itemsize
    # A record ends with one more float, the width of its outline.
    sizes = kind_offset + 1 + index_bytes * _BONE_COUNTS + 4 * (_FLOAT_COUNTS + 1)
    count = cursor.begin("vertices", "I", int(sizes.min()), _limits.VERTICES)

    data = np.frombuffer(cursor.data, np.uint8)
    bounds = _find_records(data, cursor.offset, count, kind_offset, sizes)
    if len(bounds) <= count:
        raise damaged("its vertices are cut short, or one has an unknown kind of skinning")
    cursor.skip(int(bounds[-1]) - cursor.offset)
    starts = bounds[:-1]
    kinds = data[starts + kind_offset]
    bones_at = starts + kind_offset + 1
    floats_at = bones_at + index_bytes * _BONE_COUNTS[kinds]

    bones = np.zeros((count, 4), np.int64)
    weights = np.zeros((count, 4))
    for bone_count in (1, 2, 4):
        rows = _BONE_COUNTS[kinds] == bone_count
        bones[rows, :bone_count] = _gather(data, bones_at[rows], bone_index, bone_count)
        weights[rows, :bone_count] = _read_weights(data, floats_at[rows], bone_count)

    rows = np.flatnonzero((kinds == _SDEF) & (weights[:, :2] > 0).all(axis=1))
    return VertexTable(
        positions=points(_gather(data, starts, "f", 3), "vertices"),
        uvs=finite_or_zero(_gather(data, starts + _UV_OFFSET, "f", 2)),
        bones=bones,
        weights=weights,
        spherical=_read_spherical(data, rows, floats_at[rows] + 4, weights[rows]),
    )


def _read_weights(data: Ints, starts: Ints, bone_count: int) -> Floats:
    if bone_count == 1:
        return np.ones((len(starts), 1))
    if bone_count == 2:
        first = finite_or_zero(_gather(data, starts, "f", 1)).clip(0, 1)
        return np.hstack([first, 1 - first])
    return np.maximum(finite_or_zero(_gather(data, starts, "f", 4)), 0)


def _read_spherical(data: Ints, rows: Ints, starts: Ints, weights: Floats) -> SphericalBlend | None:
    """Read the points C, R0 and R1 of the SDEF vertices."""
    if not len(rows):
        return None
    stored = finite_or_zero(_gather(data, starts, "f", 9)).reshape(-1, 3, 3)
    centres, first, second = points(stored, "vertices").swapaxes(0, 1)
    # SDEF skins C + (Ri - m) / 2 by each bone i, where m is the weighted mean of R0 and R1.
    # Weighted, those two offsets from C are equal and opposite.
    product = weights[:, :1] * weights[:, 1:2]
    return SphericalBlend(rows, centres, product * (first - second) / 2)


def _gather(data: Ints, starts: Ints, letter: str, count: int) -> Floats:
    """Read (N, count) numbers of one type, from N offsets that need not be aligned."""
    dtype = np.dtype("<" + letter)
    if not len(starts):
        return np.zeros((0, count), dtype)
    windows = sliding_window_view(data, dtype.itemsize * count)
    return np.ascontiguousarray(windows[starts]).view(dtype)


@checked_kernel
def _find_records(data: Ints, start: int, count: int, kind_offset: int, sizes: Ints) -> Ints:  # noqa: PLR0917
    """Find where each record starts and the last ends. The list stops short at a bad record."""
    bounds = empty(count + 1, np.int64)
    bounds[0] = start
    for index in range(count):
        kind_at = bounds[index] + kind_offset
        if kind_at >= len(data) or data[kind_at] >= len(sizes):
            return bounds[: index + 1]
        bounds[index + 1] = bounds[index] + sizes[data[kind_at]]
    return bounds
