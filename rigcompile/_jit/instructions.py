"""Making functions that emit LLVM IR callable in kernels."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model


class VectorType(types.Type):  # type: ignore[misc]
    """What Numba knows a vector of floats as."""

    def __init__(self, count: int) -> None:
        super().__init__(name=f"float32x{count}")
        self.count = count


def _vector_model(manager: Any, numba_type: Any) -> Any:
    """Tell Numba to hold it in one LLVM vector."""
    return models.PrimitiveModel(
        manager, numba_type, ir.VectorType(ir.FloatType(), numba_type.count)
    )


register_model(VectorType)(_vector_model)

# Types that an instruction's parameters may have, beside vectors and Numba's own.
INDEX = types.intp
ARRAY = object()  # An array of any type. The instruction is given the address of its data.


def instruction(*parameters: Any, returns: Any = types.void) -> Callable[[Any], Any]:
    """Make a function `emit(builder, *values)` callable in kernels, as a Numba intrinsic."""

    def decorate(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            arguments = []
            for parameter, given, value in zip(parameters, signature.args, values, strict=True):
                if parameter is ARRAY:
                    array = context.make_array(given)(context, builder, value)
                    arguments.append(array.data)
                else:
                    arguments.append(value)
            return emit(builder, *arguments)

        def resolve(*given_types: Any) -> Any:
            argument_types = [
                given if parameter is ARRAY else parameter
                for parameter, given in zip(parameters, given_types, strict=True)
            ]
            return returns(*argument_types), generate

        # Numba reads the number of arguments from the typing function's own signature.
        typing_functions: dict[int, Callable[..., Any]] = {
            1: lambda _, a: resolve(a),
            2: lambda _, a, b: resolve(a, b),
            3: lambda _, a, b, c: resolve(a, b, c),
            4: lambda _, a, b, c, d: resolve(a, b, c, d),
            6: lambda _, a, b, c, d, e, f: resolve(a, b, c, d, e, f),
        }
        return intrinsic(typing_functions[len(parameters)])

    return decorate
