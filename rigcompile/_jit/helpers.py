"""Compiling a kernel's helpers no further than the kernel needs them.

Numba optimizes each function with all that it calls, and makes machine code of it. A helper is only
ever linked into kernels, where that is done again, so for helpers it is a third of a first build.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _NoEnvironments:
    """Numba's code generator, for a library that has no machine code to hold an environment."""

    def __init__(self, codegen: Any) -> None:
        self._codegen = codegen

    def __getattr__(self, name: str) -> Any:
        return getattr(self._codegen, name)

    def set_env(self, name: str, environment: object) -> None:
        """Do nothing. Only code that calls Python reads its environment, and no helper does."""


class _LinkedOnlyLibrary(JITCodeLibrary):  # type: ignore[misc]
    """A function's LLVM module, which stays as it is until a kernel links it."""

    @property
    def codegen(self) -> _NoEnvironments:
        return _NoEnvironments(self._codegen)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


class HelperCompiler(Compiler):  # type: ignore[misc]
    """Numba's own pipeline, into such a library."""

    def compile_extra(self, function: Any) -> Any:
        """Compile a Python function."""
        codegen = self.state.targetctx.codegen()
        self.state.library = _LinkedOnlyLibrary(codegen, function.__qualname__)
        return super().compile_extra(function)
