"""NumPy's `empty`, `zeros` and `full`, for kernels alone.

Numba writes its own in Python, and compiles two or three functions for each shape and type that
they are called with, which slows a first build by a fifth. These emit their instructions in place.
"""

from collections.abc import Callable
from typing import Any, cast

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray


def _allocator(choose_types: Callable[..., Any]) -> Callable[..., NDArray[Any]]:
    """Make an intrinsic of a function that gives a signature, and how to emit the call."""
    return cast(Callable[..., NDArray[Any]], intrinsic(choose_types))


def _array_type(shape: Any, dtype: Any) -> Any:
    dimensions = len(shape) if isinstance(shape, types.BaseTuple) else 1
    return types.Array(dtype.dtype, dimensions, "C")


def _allocate(context: Any, builder: Any, signature: Any, shape: Any) -> Any:
    from numba.np.arrayobj import _empty_nd_impl, _parse_shape  # Only compiling needs this module.

    sizes = _parse_shape(context, builder, signature.args[0], shape)
    return _empty_nd_impl(context, builder, signature.return_type, sizes)


def _shape_type(shape: Any) -> Any:
    """Have the sizes of a shape cast to one type."""
    is_tuple = isinstance(shape, types.BaseTuple)
    return types.UniTuple(types.intp, len(shape)) if is_tuple else types.intp


@_allocator
def empty(_: Any, shape: Any, dtype: Any) -> Any:
    """Allocate an array, and leave it as it is."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _allocate(context, builder, signature, values[0])._getvalue()

    return _array_type(shape, dtype)(_shape_type(shape), dtype), emit


@_allocator
def zeros(_: Any, shape: Any, dtype: Any) -> Any:
    """Allocate an array of zeros."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array = _allocate(context, builder, signature, values[0])
        cgutils.memset(builder, array.data, builder.mul(array.nitems, array.itemsize), 0)
        return array._getvalue()

    return _array_type(shape, dtype)(_shape_type(shape), dtype), emit


@_allocator
def full(_: Any, shape: Any, value: Any, dtype: Any) -> Any:
    """Allocate an array with one value throughout."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array = _allocate(context, builder, signature, values[0])
        with cgutils.for_range(builder, array.nitems) as loop:
            element = builder.gep(array.data, [loop.index])
            context.pack_value(builder, dtype.dtype, values[1], element)
        return array._getvalue()

    return _array_type(shape, dtype)(_shape_type(shape), dtype.dtype, dtype), emit
