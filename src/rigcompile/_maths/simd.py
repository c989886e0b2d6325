"""Explicit float32 vectors for kernels, in generic LLVM IR that suits any processor.

LLVM's own vectoriser gives up on the skinning loop at the first signed index or run-time stride, so the
lanes are spelled out. Arrays are contiguous, offsets count elements, and nothing is bounds checked.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 16
Lanes: TypeAlias = Any  # LANES float32 values. It exists only inside kernels.

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_OCTET = ir.VectorType(ir.FloatType(), 8)
_INT32 = ir.IntType(32)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType(name=f"float32x{LANES}")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _instruction(result: Any, *parameters: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make `emit(builder, *values)` callable in kernels. None stands for an array, passed as its address."""

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            arguments = [
                context.make_array(kind)(context, builder, value).data if wanted is None else value
                for wanted, kind, value in zip(parameters, signature.args, values, strict=True)
            ]
            return emit(builder, *arguments)

        def signature(*given: Any) -> Any:
            return result(*(wanted or kind for wanted, kind in zip(parameters, given, strict=True))), generate

        # Numba reads the number of arguments from the typing function's own signature.
        typers: dict[int, Callable[..., Any]] = {
            1: lambda _, a: signature(a),
            2: lambda _, a, b: signature(a, b),
            3: lambda _, a, b, c: signature(a, b, c),
            4: lambda _, a, b, c, d: signature(a, b, c, d),
            5: lambda _, a, b, c, d, e: signature(a, b, c, d, e),
        }
        return intrinsic(typers[len(parameters)])

    return define


def _address(builder: Any, data: Any, offset: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(data, [offset]), kind.as_pointer())


def _shuffle(builder: Any, a: Any, b: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_INT32, len(order)), order))


def _spread(builder: Any, value: Any) -> Any:
    single = builder.insert_element(ir.Constant(_VECTOR, ir.Undefined), value, _INT32(0))
    return _shuffle(builder, single, single, [0] * LANES)


def _call(builder: Any, name: str, *values: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR] * len(values))
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"{name}.v{LANES}f32"), values)


@_instruction(_LANES, None, types.intp)
def load(builder: Any, data: Any, offset: Any) -> Any:
    """load(array, offset): LANES consecutive floats."""
    return builder.load(_address(builder, data, offset, _VECTOR), align=4)


@_instruction(types.void, None, types.intp, _LANES)
def store(builder: Any, data: Any, offset: Any, value: Any) -> None:
    """store(array, offset, lanes)."""
    builder.store(value, _address(builder, data, offset, _VECTOR), align=4)


@_instruction(types.void, None, types.intp)
def prefetch(builder: Any, data: Any, offset: Any) -> None:
    """prefetch(array, offset): start fetching a cache line that will be written. Any offset is safe."""
    address = _address(builder, data, offset, ir.IntType(8))
    kind = ir.FunctionType(ir.VoidType(), [address.type, _INT32, _INT32, _INT32])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [address, _INT32(1), _INT32(3), _INT32(1)])


@_instruction(_LANES, types.float32)
def splat(builder: Any, value: Any) -> Any:
    """splat(x): x in every lane."""
    return _spread(builder, value)


@_instruction(_LANES, _LANES, _LANES, _LANES)
def fma(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """fma(a, b, c): a * b + c, fused where the processor can."""
    return _call(builder, "llvm.fmuladd", a, b, c)


@_instruction(_LANES, _LANES, _LANES)
def copysign(builder: Any, size: Any, sign: Any) -> Any:
    """copysign(size, sign), lane by lane."""
    return _call(builder, "llvm.copysign", size, sign)


@_instruction(_LANES, _LANES, _LANES, _LANES, _LANES)
def if_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """if_less(a, b, then, otherwise), lane by lane."""
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


@_instruction(_LANES, types.float32)
def count_from(builder: Any, first: Any) -> Any:
    """count_from(x): x, x + 1, x + 2 and so on."""
    return builder.fadd(_spread(builder, first), ir.Constant(_VECTOR, [float(lane) for lane in range(LANES)]))


@_instruction(types.void, None, types.intp, None, types.intp, types.intp)
def transpose8(builder: Any, source: Any, start: Any, target: Any, offset: Any, stride: Any) -> None:
    """transpose8(source, start, target, offset, stride): an 8x8 piece, from rows LANES apart to rows
    `stride` apart."""

    def row(data: Any, first: Any, step: Any, index: int) -> Any:
        return _address(builder, data, builder.add(first, builder.mul(step, first.type(index))), _OCTET)

    rows = [builder.load(row(source, start, start.type(LANES), i), align=4) for i in range(8)]
    # Interleave single floats, then pairs, then halves: the shuffles that are cheap everywhere.
    for distance, low, high in (
        (1, [0, 8, 1, 9, 4, 12, 5, 13], [2, 10, 3, 11, 6, 14, 7, 15]),
        (2, [0, 1, 8, 9, 4, 5, 12, 13], [2, 3, 10, 11, 6, 7, 14, 15]),
        (4, [0, 1, 2, 3, 8, 9, 10, 11], [4, 5, 6, 7, 12, 13, 14, 15]),
    ):
        rows = [
            _shuffle(builder, rows[i & ~distance], rows[i | distance], high if i & distance else low) for i in range(8)
        ]
    for index, source_row in enumerate((0, 2, 1, 3, 4, 6, 5, 7)):
        builder.store(rows[source_row], row(target, offset, stride, index), align=4)


def _define_operator(symbol: Callable[[Any, Any], Any], name: str) -> None:
    apply = _instruction(_LANES, _LANES, _LANES)(lambda builder, a, b: getattr(builder, name)(a, b))
    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == _LANES else None)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
