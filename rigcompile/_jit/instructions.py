"""Making functions that emit LLVM IR callable in kernels, and vectors for them to work on."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable


class VectorType(types.Type):  # type: ignore[misc]
    """What Numba knows a vector of floats as."""

    def __init__(self, element: Any, count: int) -> None:
        super().__init__(name=f"{element}x{count}")
        self.element = element
        self.count = count


def _vector_model(manager: Any, numba_type: Any) -> Any:
    """Tell Numba to hold it in one LLVM vector."""
    element = manager.lookup(numba_type.element).get_value_type()
    return models.PrimitiveModel(manager, numba_type, ir.VectorType(element, numba_type.count))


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
            5: lambda _, a, b, c, d, e: resolve(a, b, c, d, e),
            6: lambda _, a, b, c, d, e, f: resolve(a, b, c, d, e, f),
        }
        return intrinsic(typing_functions[len(parameters)])

    return decorate


def pointer_to(builder: Any, data: Any, offset: Any, ir_type: Any) -> Any:
    """Emit the address of an array's element, as a pointer to another type."""
    element = builder.gep(data, [offset])
    return builder.bitcast(element, ir_type.as_pointer())


def call_llvm(builder: Any, name: str, *values: Any) -> Any:
    """Emit a call of one of LLVM's own functions from vectors to a vector."""
    vector = values[0].type
    signature = ir.FunctionType(vector, [vector] * len(values))
    full_name = f"{name}.v{vector.count}{vector.element.intrinsic_name}"
    function = cgutils.get_or_insert_function(builder.module, signature, full_name)
    return builder.call(function, values)


def _define_operator(python_operator: Callable[[Any, Any], Any], opcode: str) -> None:
    """Make an operator between two vectors emit an LLVM instruction."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, opcode)(*values)

    def resolve(a: Any, b: Any) -> Any:
        return a if a == b and isinstance(a, VectorType) else None

    type_callable(python_operator)(lambda _: resolve)
    lower_builtin(python_operator, VectorType, VectorType)(emit)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
