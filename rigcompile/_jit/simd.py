"""Explicit float32 vectors for kernels, in generic LLVM IR that suits any processor.

LLVM's own vectoriser gives up on the skinning loop at the first signed index or run-time stride,
so the lanes are spelled out. Arrays are contiguous, offsets count elements, and nothing is bounds
checked.

Each `@instruction` below runs at compile time, and emits IR through `builder`. A kernel calls it
without that first argument: `load(array, offset)`. `Lanes` also have `+`, `-`, `*` and `/`.
"""

from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from rigcompile._arrays import Ints
from rigcompile._jit.instructions import (
    ARRAY,
    INDEX,
    VectorType,
    call_llvm,
    instruction,
    pointer_to,
)
from rigcompile._jit.processor import instruction_set

# One register's worth, where there are at least 16 of those. A joint's 12 entries must fit in them.
LANES = 16 if instruction_set() == "AVX-512" else 8
Lanes: TypeAlias = Any  # LANES float32 values. It exists only inside kernels.
# In an image, the lanes may also be a tile of pixels, row by row.
TILE_COLUMNS = 4
TILE_ROWS = LANES // TILE_COLUMNS

# LLVM's types. A quad is 128 bits, which every processor's vectors hold.
_IR_LANES = ir.VectorType(ir.FloatType(), LANES)
_IR_QUAD = ir.VectorType(ir.FloatType(), 4)
_IR_BYTE = ir.IntType(8)
_IR_INT32 = ir.IntType(32)

# The arguments of `llvm.prefetch`.
_FOR_WRITING = 1
_KEEP_IN_ALL_CACHES = 3
_DATA_CACHE = 1

_LANES = VectorType(types.float32, LANES)


def _shuffle(builder: Any, a: Any, b: Any, order: list[int]) -> Any:
    """Emit a vector of lanes picked from two. Those of `b` are numbered after those of `a`."""
    mask = ir.Constant(ir.VectorType(_IR_INT32, len(order)), order)
    return builder.shuffle_vector(a, b, mask)


def _broadcast(builder: Any, value: Any) -> Any:
    """Emit a vector with one value in every lane."""
    undefined = ir.Constant(_IR_LANES, ir.Undefined)
    in_first_lane = builder.insert_element(undefined, value, _IR_INT32(0))
    return _shuffle(builder, in_first_lane, in_first_lane, [0] * LANES)


@instruction(ARRAY, INDEX, returns=_LANES)
def load(builder: Any, data: Any, offset: Any) -> Any:
    """Read LANES consecutive floats."""
    return builder.load(pointer_to(builder, data, offset, _IR_LANES), align=4)


@instruction(ARRAY, INDEX, _LANES)
def store(builder: Any, data: Any, offset: Any, value: Any) -> None:
    """Write LANES consecutive floats."""
    builder.store(value, pointer_to(builder, data, offset, _IR_LANES), align=4)


@instruction(ARRAY, INDEX, INDEX, returns=_LANES)
def load_tile(builder: Any, data: Any, offset: Any, stride: Any) -> Any:
    """Read a tile of an image whose rows are a stride apart."""
    rows = [builder.load(row, align=4) for row in _tile_rows(builder, data, offset, stride)]
    return _concatenate(builder, rows)


@instruction(ARRAY, INDEX, INDEX, _LANES)
def store_tile(builder: Any, data: Any, offset: Any, stride: Any, value: Any) -> None:  # noqa: PLR0917
    """Write a tile of an image whose rows are a stride apart."""
    for index, row in enumerate(_tile_rows(builder, data, offset, stride)):
        lanes = list(range(index * TILE_COLUMNS, (index + 1) * TILE_COLUMNS))
        builder.store(_shuffle(builder, value, value, lanes), row, align=4)


def _tile_rows(builder: Any, data: Any, offset: Any, stride: Any) -> list[Any]:
    """Emit the address of each row of a tile."""
    rows = [builder.mul(stride, stride.type(row)) for row in range(TILE_ROWS)]
    return [pointer_to(builder, data, builder.add(offset, row), _IR_QUAD) for row in rows]


@instruction(ARRAY, INDEX, returns=_LANES)
def splat_at(builder: Any, data: Any, offset: Any) -> Any:
    """Read one float into every lane."""
    return _broadcast(builder, builder.load(builder.gep(data, [offset])))


@instruction(ARRAY, INDEX, ARRAY, INDEX)
def copy16(builder: Any, source: Any, start: Any, target: Any, offset: Any) -> None:  # noqa: PLR0917
    """Copy 16 bytes in one move, from `source[start:]` to `target[offset:]`."""
    value = builder.load(pointer_to(builder, source, start, _IR_QUAD), align=1)
    builder.store(value, pointer_to(builder, target, offset, _IR_QUAD), align=1)


@instruction(ARRAY, INDEX)
def prefetch(builder: Any, data: Any, offset: Any) -> None:
    """Start fetching a cache line that will be written. Any offset is safe."""
    address = pointer_to(builder, data, offset, _IR_BYTE)
    hints = [_IR_INT32(hint) for hint in (_FOR_WRITING, _KEEP_IN_ALL_CACHES, _DATA_CACHE)]
    signature = ir.FunctionType(ir.VoidType(), [address.type, _IR_INT32, _IR_INT32, _IR_INT32])
    function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    builder.call(function, [address, *hints])


@instruction(types.float32, returns=_LANES)
def splat(builder: Any, value: Any) -> Any:
    """Put one value in every lane."""
    return _broadcast(builder, value)


@instruction(types.int32, returns=_LANES)
def splat_bits(builder: Any, value: Any) -> Any:
    """Put an integer in every lane, to be selected, compared or stored but not computed with."""
    return _broadcast(builder, builder.bitcast(value, ir.FloatType()))


@instruction(types.float32, returns=_LANES)
def tile_xs(builder: Any, left: Any) -> Any:
    """Give the x of each pixel of a tile."""
    columns = [float(lane % TILE_COLUMNS) for lane in range(LANES)]
    return builder.fadd(_broadcast(builder, left), ir.Constant(_IR_LANES, columns))


@instruction(types.float32, returns=_LANES)
def tile_ys(builder: Any, bottom: Any) -> Any:
    """Give the y of each pixel of a tile."""
    rows = [float(lane // TILE_COLUMNS) for lane in range(LANES)]
    return builder.fadd(_broadcast(builder, bottom), ir.Constant(_IR_LANES, rows))


@instruction(_LANES, _LANES, _LANES, returns=_LANES)
def fma(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """Compute a * b + c, fused where the processor can."""
    return call_llvm(builder, "llvm.fmuladd", a, b, c)


@instruction(_LANES, _LANES, returns=_LANES)
def copysign(builder: Any, magnitude: Any, sign: Any) -> Any:
    """Give each lane of `magnitude` the sign of that lane of `sign`."""
    return call_llvm(builder, "llvm.copysign", magnitude, sign)


@instruction(_LANES, _LANES, returns=_LANES)
def minimum(builder: Any, a: Any, b: Any) -> Any:
    """Select `a` in the lanes where it is less than `b`, and `b` in the rest, even for a NaN."""
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


@instruction(_LANES, _LANES, returns=_LANES)
def maximum(builder: Any, a: Any, b: Any) -> Any:
    """Select `a` in the lanes where it is more than `b`, and `b` in the rest, even for a NaN."""
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@instruction(_LANES, returns=_LANES)
def floor(builder: Any, a: Any) -> Any:
    """Round down."""
    return call_llvm(builder, "llvm.floor", a)


@instruction(_LANES, returns=_LANES)
def ceil(builder: Any, a: Any) -> Any:
    """Round up."""
    return call_llvm(builder, "llvm.ceil", a)


@instruction(_LANES, _LANES, returns=INDEX)
def lanes_below(builder: Any, a: Any, b: Any) -> Any:
    """Give a mask, with a bit for each lane in which a < b."""
    return _as_mask(builder, builder.fcmp_ordered("<", a, b))


@instruction(_LANES, _LANES, returns=INDEX)
def lanes_unlike(builder: Any, a: Any, b: Any) -> Any:
    """Give a mask, with a bit for each lane in which the bits of `a` and `b` differ."""
    integers = ir.VectorType(_IR_INT32, LANES)
    a, b = builder.bitcast(a, integers), builder.bitcast(b, integers)
    return _as_mask(builder, builder.icmp_signed("!=", a, b))


def _as_mask(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), cgutils.intp_t)


@instruction(INDEX, returns=types.UniTuple(INDEX, 2))
def pop_lane(builder: Any, mask: Any) -> Any:
    """Give the first lane of a mask that is not 0, and the mask without it."""
    lane = builder.cttz(mask, cgutils.true_bit)
    rest = builder.and_(mask, builder.sub(mask, mask.type(1)))
    return cgutils.pack_array(builder, [lane, rest])


@instruction(_LANES, _LANES, _LANES, _LANES, returns=_LANES)
def if_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:  # noqa: PLR0917
    """Select `then` in the lanes where a < b, and `otherwise` in the rest."""
    less = builder.fcmp_ordered("<", a, b)
    return builder.select(less, then, otherwise)


@instruction(ARRAY, INDEX, INDEX, ARRAY, INDEX, INDEX)
def transpose(  # noqa: PLR0917
    builder: Any,
    source: Any,
    source_start: Any,
    source_stride: Any,
    target: Any,
    target_start: Any,
    target_stride: Any,
) -> None:
    """Transpose a square of LANES by LANES floats, whose rows are a stride apart in each array.

    Loads gather the 4x4 pieces, so that no shuffle leaves its 128 bits. Such shuffles are cheap on
    every processor.
    """

    def offset_of(start: Any, stride: Any, row: int, column: int) -> Any:
        row_offset = builder.mul(stride, stride.type(row))
        within_square = builder.add(row_offset, stride.type(column))
        return builder.add(start, within_square)

    def gather(first_row: int, column: int) -> Any:
        """Load a quad from every fourth row, side by side in one vector."""
        quads = []
        for row in range(first_row, LANES, 4):
            offset = offset_of(source_start, source_stride, row, column)
            quads.append(builder.load(pointer_to(builder, source, offset, _IR_QUAD), align=4))
        return _concatenate(builder, quads)

    for column in range(0, LANES, 4):
        gathered = [gather(row, column) for row in range(4)]
        for row, value in enumerate(_transpose_quads(builder, gathered), start=column):
            offset = offset_of(target_start, target_stride, row, 0)
            builder.store(value, pointer_to(builder, target, offset, _IR_LANES), align=4)


@instruction(ARRAY, INDEX, _LANES, _LANES, _LANES)
def store_points(builder: Any, data: Any, offset: Any, *coordinates: Any) -> None:
    """Write the x, y and z of LANES points, as four floats each. `point_offset` says where."""
    vectors = _transpose_quads(builder, [*coordinates, coordinates[-1]])
    for index, vector in enumerate(vectors):
        at = builder.add(offset, offset.type(index * LANES))
        builder.store(vector, pointer_to(builder, data, at, _IR_LANES), align=4)


def point_offset(lanes: Ints) -> Ints:
    """Give the offsets at which `store_points` puts some lanes."""
    quads, vectors = np.divmod(lanes, 4)
    return np.asarray(vectors * LANES + quads * 4)


def _concatenate(builder: Any, vectors: list[Any]) -> Any:
    """Join vectors of one length, two at a time. Their number is a power of two."""
    while len(vectors) > 1:
        all_lanes = list(range(2 * vectors[0].type.count))
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        vectors = [_shuffle(builder, a, b, all_lanes) for a, b in pairs]
    return vectors[0]


def _transpose_quads(builder: Any, rows: list[Any]) -> list[Any]:
    """Transpose each 4x4 piece of four vectors, as SSE's `_MM_TRANSPOSE4_PS` does one."""

    def interleave(a: Any, b: Any, pattern: tuple[int, ...]) -> list[Any]:
        low_half = [quad + lane for quad in range(0, LANES, 4) for lane in pattern]
        high_half = [lane + 2 for lane in low_half]
        return [_shuffle(builder, a, b, low_half), _shuffle(builder, a, b, high_half)]

    by_singles = (0, LANES, 1, LANES + 1)
    by_pairs = (0, 1, LANES, LANES + 1)
    a, b, c, d = rows
    ab_low, ab_high = interleave(a, b, by_singles)
    cd_low, cd_high = interleave(c, d, by_singles)
    return interleave(ab_low, cd_low, by_pairs) + interleave(ab_high, cd_high, by_pairs)
