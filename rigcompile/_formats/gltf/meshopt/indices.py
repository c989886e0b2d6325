"""Meshopt's two modes for index buffers: TRIANGLES, and INDICES for any other sequence."""

import numpy as np

from rigcompile._arrays import Ints
from rigcompile._jit.allocation import zeros
from rigcompile._jit.kernel import checked_kernel, checked_subroutine

_TRIANGLES_HEADER = 0xE1
_SEQUENCE_HEADERS = (0xD0, 0xD1)
_SOURCE_TABLE_BYTES = 16  # the tail of a TRIANGLES stream
_SEQUENCE_TAIL_BYTES = 4
_MAX_INDICES_PER_BYTE = 3  # A triangle takes at least a byte.
_MAX_VARINT_BYTES = 5
_UINT32_MASK = 0xFFFFFFFF

# The FIFOs of recent edges and vertices are rings of 16, indexed through this mask.
_FIFO_SIZE = 16
_FIFO_MASK = _FIFO_SIZE - 1

# Each triangle has a code byte. One below all of these reuses an edge from the FIFO.
_CODE_TABLE = 0xF0  # From here, the low four bits pick the last two corners' sources from a table.
_CODE_INLINE = 0xFE  # Those two sources are in the next byte of data.
_CODE_INLINE_EXPLICIT = 0xFF  # The same, and the first corner is explicit instead of new.

# A corner's source has four bits. Any value but these is a distance back in the vertex FIFO.
_SOURCE_NEW = 0  # the next vertex that has not been used yet
_SOURCE_DECREMENT = 13  # the last explicit index less one; only after a reused edge
_SOURCE_INCREMENT = 14  # the last explicit index plus one; only after a reused edge
_SOURCE_EXPLICIT = 15  # a varint in the data: the difference from the last explicit index


def decode_triangles(stream: Ints, count: int, stride: int) -> Ints:
    """Decode a TRIANGLES stream to `count` indices of `stride` bytes each."""
    indices = _allocate_indices(stream, count, stride)
    if stream[0] != _TRIANGLES_HEADER or count % 3 != 0 or len(stream) <= _SOURCE_TABLE_BYTES:
        raise ValueError("not a stream of triangles")
    body = stream[:-_SOURCE_TABLE_BYTES]
    source_table = stream[-_SOURCE_TABLE_BYTES:]
    if _read_triangles(body, source_table, indices.reshape(-1, 3)) != len(body):
        raise ValueError("the data does not end at the tail")
    return indices.astype(f"<u{stride}")


def decode_index_sequence(stream: Ints, count: int, stride: int) -> Ints:
    """Decode an INDICES stream to `count` indices of `stride` bytes each."""
    indices = _allocate_indices(stream, count, stride)
    if stream[0] not in _SEQUENCE_HEADERS:
        raise ValueError("not a stream of indices")
    if _read_sequence(stream, indices) != len(stream) - _SEQUENCE_TAIL_BYTES:
        raise ValueError("the data does not end at the tail")
    return indices.astype(f"<u{stride}")


def _allocate_indices(stream: Ints, count: int, stride: int) -> Ints:
    """Make room for `count` indices, unless the stream cannot hold that many."""
    if stride not in (2, 4) or count > _MAX_INDICES_PER_BYTE * len(stream):
        raise ValueError("impossible stride or count")
    return np.zeros(count, np.int64)


@checked_subroutine
def _read_varint(stream: Ints, start: int) -> tuple[int, int]:
    """Read a number stored seven bits to a byte, low bits first. Return it and where it ends."""
    value = 0
    for index in range(_MAX_VARINT_BYTES):
        byte = stream[start + index]
        value |= (byte & 0x7F) << (7 * index)
        if byte < 0x80:  # The top bit says that another byte follows.
            break
    return value & _UINT32_MASK, start + index + 1


@checked_subroutine
def _add_zigzag(index: int, zigzag: int) -> int:
    """Add a difference whose sign is in its lowest bit, wrapping round as a uint32 does."""
    difference = (zigzag >> 1) ^ -(zigzag & 1)
    return (index + difference) & _UINT32_MASK


@checked_kernel
def _read_sequence(stream: Ints, indices: Ints) -> int:
    """Fill in `indices`, and return the bytes read.

    Each is a difference from one of two running baselines. Its lowest bit says which.
    """
    baselines = zeros(2, np.int64)
    cursor = 1
    for position in range(len(indices)):
        value, cursor = _read_varint(stream, cursor)
        baseline = value & 1
        baselines[baseline] = _add_zigzag(baselines[baseline], value >> 1)
        indices[position] = baselines[baseline]
    return cursor


# This stays one function because its steps share five counters, and because an `inlined` helper
# would not check its indices.
@checked_kernel
def _read_triangles(stream: Ints, source_table: Ints, triangles: Ints) -> int:  # noqa: C901, PLR0912, PLR0915
    """Fill in (T, 3) `triangles`, and return the bytes read.

    The stream is a header byte, a code byte for each triangle, and the data that some codes need.
    """
    edge_fifo = zeros((_FIFO_SIZE, 2), np.int64)
    vertex_fifo = zeros(_FIFO_SIZE, np.int64)
    edges_pushed = 0
    vertices_pushed = 0
    next_new = 0
    last_explicit = 0
    cursor = 1 + len(triangles)

    for triangle in range(len(triangles)):
        corners = triangles[triangle]
        code = np.int64(stream[1 + triangle])
        reuses_edge = code < _CODE_TABLE

        # Gather the corners' sources, four bits each, with the last corner's lowest.
        if reuses_edge:
            edge = (edges_pushed - 1 - (code >> 4)) & _FIFO_MASK
            corners[0] = edge_fifo[edge, 0]
            corners[1] = edge_fifo[edge, 1]
            sources = code & 0xF
        elif code < _CODE_INLINE:
            sources = np.int64(source_table[code & 0xF])
        else:
            sources = np.int64(stream[cursor])
            cursor += 1
            if sources == 0:  # The table could have said this, so it marks a restart.
                next_new = 0
            if code == _CODE_INLINE_EXPLICIT:
                sources |= _SOURCE_EXPLICIT << 8

        # Find each corner's vertex. The FIFO must not move until all three are known.
        first_unknown = 2 if reuses_edge else 0
        fifo_origin = vertices_pushed - 1 if reuses_edge else vertices_pushed
        corners_to_push = 0  # a bit for each corner
        for corner in range(first_unknown, 3):
            source = (sources >> (4 * (2 - corner))) & 0xF
            if source == _SOURCE_NEW:
                corners[corner] = next_new
                next_new += 1
            elif source == _SOURCE_EXPLICIT:
                zigzag, cursor = _read_varint(stream, cursor)
                last_explicit = _add_zigzag(last_explicit, zigzag)
                corners[corner] = last_explicit
            elif reuses_edge and source >= _SOURCE_DECREMENT:
                step = 1 if source == _SOURCE_INCREMENT else -1
                last_explicit = (last_explicit + step) & _UINT32_MASK
                corners[corner] = last_explicit
            else:
                corners[corner] = vertex_fifo[(fifo_origin - source) & _FIFO_MASK]
                continue
            corners_to_push |= 1 << corner

        # Push the vertices and edges that did not come from a FIFO. An edge is pushed reversed,
        # which is how the triangle on its other side will run along it.
        for corner in range(3):
            if corners_to_push & (1 << corner):
                vertex_fifo[vertices_pushed & _FIFO_MASK] = corners[corner]
                vertices_pushed += 1
            if corner > 0 or not reuses_edge:
                edge_fifo[edges_pushed & _FIFO_MASK, 0] = corners[(corner + 1) % 3]
                edge_fifo[edges_pushed & _FIFO_MASK, 1] = corners[corner]
                edges_pushed += 1
    return cursor
