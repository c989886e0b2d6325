"""Four float64s as one vector: a matrix's row or a quaternion.

`Row`s also have `+` and `*`. As in `simd`, arrays are contiguous, offsets count elements, and
nothing is bounds checked.
"""

from functools import reduce
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types

from rigcompile._jit.instructions import (
    ARRAY,
    INDEX,
    VectorType,
    call_llvm,
    instruction,
    pointer_to,
)

Row: TypeAlias = Any  # It exists only inside kernels.

_ROW = VectorType(types.float64, 4)
_IR_ROW = ir.VectorType(ir.DoubleType(), 4)
_COLUMNS = [ir.IntType(32)(column) for column in range(4)]


def _pack(builder: Any, values: Any) -> Any:
    row = ir.Constant(_IR_ROW, ir.Undefined)
    for column, value in zip(_COLUMNS, values, strict=True):
        row = builder.insert_element(row, value, column)
    return row


@instruction(types.float64, types.float64, types.float64, types.float64, returns=_ROW)
def row_of(builder: Any, *values: Any) -> Any:
    """Make a row of four numbers."""
    return _pack(builder, values)


@instruction(types.float64, returns=_ROW)
def repeat(builder: Any, value: Any) -> Any:
    """Put one number in every column."""
    return _pack(builder, [value] * 4)


@instruction(ARRAY, INDEX, returns=_ROW)
def load_row(builder: Any, data: Any, offset: Any) -> Any:
    """Read four consecutive numbers."""
    return builder.load(pointer_to(builder, data, offset, _IR_ROW), align=8)


@instruction(ARRAY, INDEX, returns=_ROW)
def repeat_at(builder: Any, data: Any, offset: Any) -> Any:
    """Read one number into every column."""
    return _pack(builder, [builder.load(builder.gep(data, [offset]))] * 4)


@instruction(ARRAY, INDEX, _ROW)
def store_row(builder: Any, data: Any, offset: Any, row: Any) -> None:
    """Write four consecutive numbers."""
    builder.store(row, pointer_to(builder, data, offset, _IR_ROW), align=8)


@instruction(_ROW, returns=_ROW)
def magnitudes(builder: Any, row: Any) -> Any:
    """Drop the signs."""
    return call_llvm(builder, "llvm.fabs", row)


@instruction(_ROW, returns=types.float64)
def add_up(builder: Any, row: Any) -> Any:
    """Add the four numbers."""
    return reduce(builder.fadd, [builder.extract_element(row, column) for column in _COLUMNS])
