"""The argument types that each kernel is called with, so that it can be compiled beforehand.

They are in signatures.json, by the kind of work that needs them, with the slowest to compile first.
`python -m tests.record_signatures` writes that file, and a test holds it against real builds.
"""

import json
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numba import typeof, types
from numba.np.numpy_support import as_dtype

SIGNATURES = Path(__file__).with_name("signatures.json")


class Job(NamedTuple):
    """One kernel to compile."""

    name: str  # "module:function"
    arguments: list[Any]  # as `describe_type` gives them

    def compile(self) -> None:
        """Compile it, or load it from the cache."""
        _resolve(self.name).compile(tuple(map(_make_type, self.arguments)))


def read_jobs(kinds: frozenset[str]) -> list[Job]:
    """List the kernels that some kinds of work need."""
    rows = json.loads(SIGNATURES.read_text("utf-8"))
    return [Job(name, arguments) for kind, name, arguments in rows if kind in kinds]


def full_name(thing: Any) -> str:
    """Name a function or a class, so that it can be imported."""
    return f"{thing.__module__}:{thing.__name__}"


def describe_type(numba_type: Any) -> Any:
    """Spell a type in JSON: "int64", "float32 2 C w" for an array, or a list for a tuple.

    A table of records is a dict of each field's type and shape.
    """
    if isinstance(numba_type, types.Array) and isinstance(numba_type.dtype, types.Record):
        record = as_dtype(numba_type.dtype)
        return {name: [record[name].base.name, list(record[name].shape)] for name in record.names}
    if isinstance(numba_type, types.Array):
        access = "w" if numba_type.mutable else "r"
        return f"{numba_type.dtype} {numba_type.ndim} {numba_type.layout} {access}"
    if isinstance(numba_type, types.BaseTuple):
        is_named = isinstance(numba_type, types.BaseNamedTuple)
        kind = full_name(numba_type.instance_class) if is_named else None
        return [kind, *map(describe_type, numba_type.types)]
    return str(numba_type)


def _make_type(described: Any) -> Any:
    if isinstance(described, dict):
        columns = [(name, kind, tuple(shape)) for name, (kind, shape) in described.items()]
        return typeof(np.empty(0, columns))
    if isinstance(described, list):
        kind, *fields = described
        tuple_class = _resolve(kind) if kind else None
        return types.BaseTuple.from_types(list(map(_make_type, fields)), tuple_class)
    name, *shape = described.split()
    scalar = types.boolean if name == "bool" else getattr(types, name)
    if not shape:
        return scalar
    dimensions, layout, access = shape
    return types.Array(scalar, int(dimensions), layout, readonly=access == "r")


def _resolve(name: str) -> Any:
    module, attribute = name.split(":")
    return getattr(import_module(module), attribute)
