"""A decoder for KHR_meshopt_compression and its subset EXT_meshopt_compression.

It follows appendices A and B of https://github.com/KhronosGroup/glTF/tree/main/extensions/2.0/Khronos/KHR_meshopt_compression
Kernels here are bounds checked, and return how far they read so that the caller can check the framing.
"""

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Ints
from rigcompile._formats.gltf.schema import Meshopt, damaged
from rigcompile._jit.kernel import checked_kernel

_UINT32 = 0xFFFFFFFF


def decode(data: memoryview, view: Meshopt) -> memoryview:
    """The bytes of one compressed buffer view."""
    size = view.count * view.byte_stride
    _limits.check(
        size, _limits.FILE_BYTES, "bytes in one compressed buffer view", "Simplify the model."
    )
    stream = np.frombuffer(data, np.uint8).copy()
    try:
        if view.mode == "ATTRIBUTES":
            values = _unfilter(_attributes(stream, view.count, view.byte_stride), view.filter)
        else:
            values = _indices(stream, view)
    except (IndexError, ValueError):
        raise damaged(f"a meshopt stream of {view.mode.lower()} cannot be decoded") from None
    return memoryview(values.tobytes())


def _require(condition: object) -> None:
    if not condition:
        raise ValueError


def _attributes(stream: Ints, count: int, stride: int) -> Ints:
    """(count, stride) bytes."""
    version = int(stream[0]) - 0xA0
    _require(version in (0, 1) and stride % 4 == 0)
    tail = stride + version * stride // 4
    body = stream[1 : -max(tail, 24 if version else 32)]
    _require(
        len(stream) > max(tail, 24 if version else 32) and count * stride <= 1024 * len(stream)
    )
    baseline = stream[-tail:][:stride]
    modes = stream[-tail:][stride:] if version else np.zeros(stride // 4, np.uint8)
    deltas = np.zeros((count + 15 & ~15, stride), np.uint8)
    _require(_read_deltas(body, count, version, deltas) == len(body))

    for channel, mode in enumerate(modes.tolist()):
        _require(mode in (0, 1) or mode & 15 == 2)
        columns, kind = slice(4 * channel, 4 * channel + 4), ("u1", "<u2", "<u4")[mode & 15]
        steps, first = deltas[:, columns].copy().view(kind), baseline[columns].copy().view(kind)
        if mode < 2:
            values = first + np.cumsum(
                np.where(steps & 1, ~(steps >> 1), steps >> 1), 0, dtype=kind
            )
        else:
            turn = mode >> 4
            values = first ^ np.bitwise_xor.accumulate(steps >> turn | steps << (32 - turn & 31), 0)
        deltas[:, columns] = values.view(np.uint8)
    return deltas[:count]


@checked_kernel
def _read_deltas(body: Ints, count: int, version: int, deltas: Ints) -> int:
    stride = deltas.shape[1]
    block = min(8192 // stride & ~15, 256)
    at = 0
    for first in range(0, count, block):
        size = min(block, count - first)
        groups, controls = (size + 15) // 16, at
        at += version * stride // 4
        for byte in range(stride):
            control = body[controls + byte // 4] >> 2 * (byte % 4) & 3 if version else 0
            if control == 3:
                for element in range(size):
                    deltas[first + element, byte] = body[at + element]
                at += size
            elif control != 2:
                header = at
                at += (groups + 3) // 4
                for group in range(groups):
                    mode = body[header + group // 4] >> 2 * (group % 4) & 3
                    bits = 1 << mode if control == 1 else (1 << mode - version if mode else 0)
                    at = _read_group(body, at, bits, deltas[first + 16 * group :, byte])
    return at


@checked_kernel
def _read_group(body: Ints, at: int, bits: int, out: Ints) -> int:
    """Sixteen values of `bits` bits. All ones means that the value follows as a whole byte."""
    extra, ones = at + 2 * bits, (1 << bits) - 1
    for index in range(16 if bits else 0):
        shift = index % 8 if bits == 1 else 8 - bits - index * bits % 8
        value = body[at + index * bits // 8] >> shift & ones
        if value == ones and bits < 8:
            value = body[extra]
            extra += 1
        out[index] = value
    return extra


def _indices(stream: Ints, view: Meshopt) -> Ints:
    _require(view.byte_stride in (2, 4) and view.count <= 3 * len(stream))
    out = np.zeros(view.count, np.int64)
    if view.mode == "TRIANGLES":
        _require(stream[0] == 0xE1 and view.count % 3 == 0 and len(stream) >= 17)
        end = _read_triangles(stream[:-16], stream[-16:], out.reshape(-1, 3)) + 16
    else:
        _require(stream[0] in (0xD0, 0xD1))
        end = _read_sequence(stream, out) + 4
    _require(end == len(stream))
    return out.astype(f"<u{view.byte_stride}")


@checked_kernel
def _varint(stream: Ints, at: int) -> tuple[int, int]:
    """The number that starts at `at`, and where the next starts."""
    value = 0
    for index in range(5):
        value |= (stream[at + index] & 127) << 7 * index
        if stream[at + index] < 128:
            break
    return value & _UINT32, at + index + 1


@checked_kernel
def _step(last: int, zigzag: int) -> int:
    return last + (zigzag >> 1 ^ -(zigzag & 1)) & _UINT32


@checked_kernel
def _read_sequence(stream: Ints, out: Ints) -> int:
    last, at = np.zeros(2, np.int64), 1
    for index in range(len(out)):
        value, at = _varint(stream, at)
        out[index] = last[value & 1] = _step(last[value & 1], value >> 1)
    return at


@checked_kernel
def _read_triangles(stream: Ints, table: Ints, out: Ints) -> int:
    # The two queues are rings; `edge_count` and `vertex_count` count all that was ever pushed.
    edges, vertices = np.zeros((16, 2), np.int64), np.zeros(16, np.int64)
    edge_count = vertex_count = following = last = 0
    at = 1 + len(out)
    for index in range(len(out)):
        code, corners = np.int64(stream[1 + index]), out[index]
        shared = code < 0xF0
        # A corner's source is 0 for the next new vertex, 15 for an explicit one, or else in the queue.
        if shared:
            corners[0] = edges[edge_count - 1 - (code >> 4) & 15, 0]
            corners[1] = edges[edge_count - 1 - (code >> 4) & 15, 1]
            sources = code & 15
        elif code < 0xFE:
            sources = np.int64(table[code & 15])
        else:
            if stream[at] == 0:
                following = 0
            sources = (0xF00 if code == 0xFF else 0) | np.int64(stream[at])
            at += 1
        newest = vertex_count - 1 if shared else vertex_count
        pushed = 0
        for corner in range(2 if shared else 0, 3):
            source = sources >> 4 * (2 - corner) & 15
            if source == 0:
                corners[corner] = following
                following += 1
            elif source == 15:
                value, at = _varint(stream, at)
                corners[corner] = last = _step(last, value)
            elif shared and source >= 13:
                corners[corner] = last = last + 2 * int(source) - 27 & _UINT32
            else:
                corners[corner] = vertices[newest - source & 15]
                continue
            pushed |= 1 << corner
        for corner in range(3):
            if pushed >> corner & 1:
                vertices[vertex_count & 15] = corners[corner]
                vertex_count += 1
            if corner or not shared:
                edges[edge_count & 15, 0] = corners[(corner + 1) % 3]
                edges[edge_count & 15, 1] = corners[corner]
                edge_count += 1
    return at


def _unfilter(data: Ints, name: str) -> Ints:
    """Undo a filter on (count, stride) bytes. OCTAHEDRAL is left as it is: it holds normals, which we skip."""
    if name == "EXPONENTIAL":
        words = data.view("<i4")
        return np.asarray(
            np.ldexp((words << 8 >> 8).astype("<f4"), np.clip(words >> 24, -100, 100))
        )
    if name == "QUATERNION":
        _require(data.shape[1] == 8)
        words = data.view("<i2")
        small = words[:, :3] / (words[:, 3:] | 3) / np.sqrt(2)
        largest = np.sqrt(np.maximum(1 - (small**2).sum(1, keepdims=True), 0))
        order = (np.arange(4) - (words[:, 3:] & 3)) % 4
        return np.asarray(
            np.rint(np.take_along_axis(np.c_[largest, small], order, 1).clip(-1, 1) * 32767), "<i2"
        )
    if name == "COLOR":
        _require(data.shape[1] in (4, 8))
        size = data.shape[1] // 4
        luma, _, _, alpha = data.view(f"<u{size}").astype(np.int64).T
        _, orange, green, _ = data.view(f"<i{size}").astype(np.int64).T
        full = (
            1 << np.frexp(np.maximum(alpha, 1))[1]
        ) - 1  # The top bit of alpha tells the precision.
        alpha = (alpha & full >> 1) << 1 | alpha & 1
        rgba = (
            np.stack([luma + orange - green, luma + green, luma - orange - green, alpha], 1)
            / full[:, None]
        )
        return np.asarray(np.rint(rgba.clip(0, 1) * (256**size - 1)), f"<u{size}")
    return data
