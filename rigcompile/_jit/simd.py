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
_QUAD = ir.VectorType(ir.FloatType(), 4)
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
            return result(
                *(wanted or kind for wanted, kind in zip(parameters, given, strict=True))
            ), generate

        # Numba reads the number of arguments from the typing function's own signature.
        typers: dict[int, Callable[..., Any]] = {
            1: lambda _, a: signature(a),
            2: lambda _, a, b: signature(a, b),
            3: lambda _, a, b, c: signature(a, b, c),
            4: lambda _, a, b, c, d: signature(a, b, c, d),
            6: lambda _, a, b, c, d, e, f: signature(a, b, c, d, e, f),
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
    return builder.call(
        cgutils.get_or_insert_function(builder.module, kind, f"{name}.v{LANES}f32"), values
    )


@_instruction(_LANES, None, types.intp)
def load(builder: Any, data: Any, offset: Any) -> Any:
    """load(array, offset): LANES consecutive floats."""
    return builder.load(_address(builder, data, offset, _VECTOR), align=4)


@_instruction(types.void, None, types.intp, _LANES)
def store(builder: Any, data: Any, offset: Any, value: Any) -> None:
    """store(array, offset, lanes)."""
    builder.store(value, _address(builder, data, offset, _VECTOR), align=4)


@_instruction(types.void, None, types.intp, None, types.intp)
def copy16(builder: Any, source: Any, start: Any, target: Any, offset: Any) -> None:
    """copy16(source, start, target, offset): 16 bytes in one move."""
    value = builder.load(_address(builder, source, start, _QUAD), align=1)
    builder.store(value, _address(builder, target, offset, _QUAD), align=1)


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
    return builder.fadd(
        _spread(builder, first), ir.Constant(_VECTOR, [float(lane) for lane in range(LANES)])
    )


@_instruction(types.void, None, types.intp, types.intp, None, types.intp, types.intp)
def transpose(
    builder: Any, source: Any, start: Any, step: Any, target: Any, offset: Any, stride: Any
) -> None:
    """transpose(source, start, step, target, offset, stride): a square of LANES rows, which are `step` apart in
    the source and `stride` apart in the target.

    Loads gather the 4x4 pieces, so no shuffle leaves its 128 bits: those are cheap on every processor.
    """

    def address(data: Any, first: Any, apart: Any, row: int, column: int, kind: Any) -> Any:
        within = builder.add(builder.mul(apart, apart.type(row)), apart.type(column))
        return _address(builder, data, builder.add(first, within), kind)

    def gather(row: int, column: int) -> Any:
        parts = [
            builder.load(address(source, start, step, r, column, _QUAD), align=4)
            for r in range(row, LANES, 4)
        ]
        while len(parts) > 1:
            order = list(range(2 * parts[0].type.count))
            parts = [
                _shuffle(builder, a, b, order) for a, b in zip(parts[::2], parts[1::2], strict=True)
            ]
        return parts[0]

    def interleave(a: Any, b: Any, pattern: tuple[int, ...]) -> list[Any]:
        order = [quad + lane for quad in range(0, LANES, 4) for lane in pattern]
        return [_shuffle(builder, a, b, [lane + half for lane in order]) for half in (0, 2)]

    singles, pairs = (0, LANES, 1, LANES + 1), (0, 1, LANES, LANES + 1)
    for column in range(0, LANES, 4):
        a, b, c, d = (gather(row, column) for row in range(4))
        (ab_low, ab_high), (cd_low, cd_high) = interleave(a, b, singles), interleave(c, d, singles)
        for row, value in enumerate(
            interleave(ab_low, cd_low, pairs) + interleave(ab_high, cd_high, pairs), column
        ):
            builder.store(value, address(target, offset, stride, row, 0, _VECTOR), align=4)


def _define_operator(symbol: Callable[[Any, Any], Any], name: str) -> None:
    apply = _instruction(_LANES, _LANES, _LANES)(lambda builder, a, b: getattr(builder, name)(a, b))
    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == _LANES else None)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
