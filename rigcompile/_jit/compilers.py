"""Compiling functions no further than they are needed.

Numba optimizes each function with all that it calls, and makes machine code of it. A helper is only
ever linked into kernels, where that is done again, so for helpers it is a third of a first build.
A kernel is linked into nothing, so its cache need not hold its LLVM code, which is slow to load.
"""

from typing import Any

from llvmlite.binding import parse_assembly
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

_PYTHON_WRAPPER = "_ZN7cpython"  # how the name starts of the function through which Python calls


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


class _RunOnlyLibrary(JITCodeLibrary):  # type: ignore[misc]
    """A kernel's machine code. A function that calls the kernel fails to compile."""

    def _get_module_for_linking(self) -> Any:
        # Numba learns from this module which functions the cached machine code has.
        names = [each.name for each in self.get_defined_functions()]
        wrappers = [name for name in names if name.startswith(_PYTHON_WRAPPER)]
        stubs = [f'define void @"{name}"() {{ ret void }}' for name in wrappers]
        return parse_assembly("\n".join(stubs))


class _LibraryCompiler(Compiler):  # type: ignore[misc]
    """Numba's own pipeline, into another kind of library."""

    library_class: type[JITCodeLibrary]

    def compile_extra(self, function: Any) -> Any:
        """Compile a Python function."""
        codegen = self.state.targetctx.codegen()
        self.state.library = self.library_class(codegen, function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class HelperCompiler(_LibraryCompiler):
    """Compiles a function that only kernels call."""

    library_class = _LinkedOnlyLibrary


class KernelCompiler(_LibraryCompiler):
    """Compiles a function that only Python calls."""

    library_class = _RunOnlyLibrary
