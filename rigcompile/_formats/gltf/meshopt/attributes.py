"""Meshopt's ATTRIBUTES mode, which stores each element as its difference from the one before.

A stream is a header byte, blocks of deltas, and a tail. A block stores its elements one byte
position at a time, in groups of 16 that each have their own bit width. The tail holds the baseline,
which is the element before the first. Version 1 adds a mode for each *channel* of four bytes.
"""

import numpy as np

from rigcompile._arrays import Ints
from rigcompile._jit.kernel import checked_kernel, checked_subroutine

_HEADER = 0xA0  # plus the version
_MIN_TAIL_BYTES = (32, 24)  # by version; a shorter tail is padded in front
_MAX_EXPANSION = 1024  # No stream decodes to more than this many times its length.

_CHANNEL_BYTES = 4
_GROUP_SIZE = 16
_MAX_BLOCK_BYTES = 8192
_MAX_BLOCK_SIZE = 256

# A channel's mode says how its deltas were taken. The high four bits of an XOR mode are a rotation.
_BYTE_DELTAS = 0
_SHORT_DELTAS = 1
_XOR_DELTAS = 2

# In version 1, each byte position of a block has a control. Controls 0 and 1 mean groups.
_ALL_ZERO = 2
_LITERAL = 3

# The bits in each delta of a group, by the group's two-bit header.
_GROUP_BITS = np.array(
    [
        [0, 2, 4, 8],  # version 0
        [0, 1, 2, 4],  # version 1, control 0
        [1, 2, 4, 8],  # version 1, control 1
    ]
)


def decode_attributes(stream: Ints, count: int, stride: int) -> Ints:
    """Decode a stream to (count, stride) bytes."""
    version = int(stream[0]) - _HEADER
    if version not in (0, 1) or stride % _CHANNEL_BYTES != 0:
        raise ValueError("unknown version or stride")

    channel_count = stride // _CHANNEL_BYTES
    tail_bytes = stride + channel_count if version == 1 else stride
    padded_tail_bytes = max(tail_bytes, _MIN_TAIL_BYTES[version])
    if len(stream) <= padded_tail_bytes or count * stride > _MAX_EXPANSION * len(stream):
        raise ValueError("the stream is too short")
    blocks = stream[1:-padded_tail_bytes]
    tail = stream[-tail_bytes:]
    baseline = tail[:stride]
    modes = tail[stride:].tolist() if version == 1 else [_BYTE_DELTAS] * channel_count

    # The last group is stored whole, even if it runs past the last element.
    padded_count = count + -count % _GROUP_SIZE
    elements = np.zeros((padded_count, stride), np.uint8)
    if _read_deltas(blocks, count, version, elements) != len(blocks):
        raise ValueError("the blocks do not end at the tail")

    for channel, mode in enumerate(modes):
        columns = slice(channel * _CHANNEL_BYTES, (channel + 1) * _CHANNEL_BYTES)
        deltas = elements[:, columns].copy()
        values = _accumulate(deltas, baseline[columns].copy(), mode)
        elements[:, columns] = values.view(np.uint8)
    return elements[:count]


def _accumulate(deltas: Ints, baseline: Ints, mode: int) -> Ints:
    """Turn one channel's (N, 4) bytes of deltas into N rows of values, from its (4,) baseline."""
    if mode in (_BYTE_DELTAS, _SHORT_DELTAS):
        dtype = "u1" if mode == _BYTE_DELTAS else "<u2"
        zigzag = deltas.view(dtype)
        magnitude = zigzag >> 1
        steps = np.where(zigzag & 1, ~magnitude, magnitude)
        # The sums are meant to wrap round, so they must not be widened.
        return np.asarray(baseline.view(dtype) + np.cumsum(steps, axis=0, dtype=dtype))

    if mode & 0xF != _XOR_DELTAS:
        raise ValueError("unknown channel mode")
    right_shift = mode >> 4
    left_shift = (32 - right_shift) % 32
    words = deltas.view("<u4")
    rotated = (words >> right_shift) | (words << left_shift)
    return np.asarray(baseline.view("<u4") ^ np.bitwise_xor.accumulate(rotated, axis=0))


@checked_kernel
def _read_deltas(blocks: Ints, count: int, version: int, deltas: Ints) -> int:
    """Unpack the blocks into zeroed (padded count, stride) `deltas`, and return the bytes read."""
    stride = deltas.shape[1]
    groups_that_fit = _MAX_BLOCK_BYTES // stride // _GROUP_SIZE
    block_size = min(groups_that_fit * _GROUP_SIZE, _MAX_BLOCK_SIZE)

    cursor = 0
    for block_start in range(0, count, block_size):
        element_count = min(block_size, count - block_start)
        group_count = (element_count + _GROUP_SIZE - 1) // _GROUP_SIZE
        # Controls and group headers have two bits each, and are packed four to a byte.
        controls_start = cursor
        if version == 1:
            cursor += stride // 4

        for byte in range(stride):
            control = 0
            if version == 1:
                control = (blocks[controls_start + byte // 4] >> (byte % 4 * 2)) & 3

            if control == _LITERAL:
                for element in range(element_count):
                    deltas[block_start + element, byte] = blocks[cursor + element]
                cursor += element_count
            elif control != _ALL_ZERO:
                headers_start = cursor
                cursor += (group_count + 3) // 4
                for group in range(group_count):
                    header = (blocks[headers_start + group // 4] >> (group % 4 * 2)) & 3
                    bits = _GROUP_BITS[version + control, header]
                    group_start = block_start + group * _GROUP_SIZE
                    cursor = _read_group(blocks, cursor, bits, deltas[group_start:, byte])
    return cursor


@checked_subroutine
def _read_group(blocks: Ints, start: int, bits: int, deltas: Ints) -> int:
    """Unpack 16 deltas of `bits` bits each into zeroed `deltas`, and return where they end.

    A delta of all ones is a sentinel: the real one follows the packed bits, as a whole byte.
    """
    if bits == 0:
        return start
    sentinel = (1 << bits) - 1
    cursor = start + _GROUP_SIZE * bits // 8
    for index in range(_GROUP_SIZE):
        first_bit = index * bits
        # Single bits fill a byte from its low end, and wider deltas from its high end.
        shift = first_bit % 8 if bits == 1 else 8 - bits - first_bit % 8
        delta = (blocks[start + first_bit // 8] >> shift) & sentinel
        if delta == sentinel and bits < 8:
            delta = blocks[cursor]
            cursor += 1
        deltas[index] = delta
    return cursor
