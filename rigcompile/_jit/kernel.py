"""The decorators that compile kernels with Numba, and their cache on disk.

Importing this module imports Numba, so commands do it only when they must.

| Decorator            | Called from | Checks indices | May allocate |
| -------------------- | ----------- | -------------- | ------------ |
| `kernel`             | Python      | no             | yes          |
| `checked_kernel`     | Python      | yes            | yes          |
| `subroutine`         | kernels     | no             | yes          |
| `checked_subroutine` | kernels     | yes            | yes          |
| `inlined`            | kernels     | no             | no           |
"""

import logging
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

from rigcompile._jit.compilers import HelperCompiler, KernelCompiler
from rigcompile._jit.crew import CREW
from rigcompile._jit.signatures import full_name

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Division by zero gives infinity, as in NumPy, with no test. Nothing calls a kernel from C.
_COMMON_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}

# A cached kernel is renewed when a file changes in its own package or in one of these. A kernel
# must take its helpers and constants from nowhere else, or a stale copy of it will load.
_SHARED_PACKAGES = ("_jit", "_maths", "_stage")

# Numba tests every signed index for wrapping round. In hot loops, `array[unsigned(i)]` spares that.
unsigned = cast(Callable[[Any], int], np.uint64)


def kernel(function: _Function) -> _Function:
    """Compile on first use, cache on disk, and run without the GIL. Indices are NOT checked."""
    return _compile_kernel(function, boundscheck=False)


def checked_kernel(function: _Function) -> _Function:
    """Compile a kernel for untrusted data: an index out of range raises IndexError."""
    return _compile_kernel(function, boundscheck=True)


def subroutine(function: _Function) -> _Function:
    """Compile a helper that only kernels call. It may allocate, and is quicker to compile."""
    return _compile_helper(function)


def checked_subroutine(function: _Function) -> _Function:
    """Compile a helper of checked kernels."""
    return _compile_helper(function, boundscheck=True)


def inlined(function: _Function) -> _Function:
    """Compile a helper of kernels that costs no call.

    It cannot allocate or return an array. Reference counting is off inside it, because one atomic
    count for each array argument slows a hot loop sevenfold.
    """
    return _compile_helper(function, forceinline=True, _nrt=False)


def _compile_helper(function: _Function, **options: bool) -> _Function:
    decorate = numba.njit(
        pipeline_class=HelperCompiler,
        no_cpython_wrapper=True,
        no_rewrites=True,
        **_COMMON_OPTIONS,
        **options,
    )
    helper = decorate(function)
    get_call_template = helper.get_call_template

    def get_template_without_literals(argument_types: Any, keyword_types: Any) -> Any:
        plain_types = tuple(numba.types.unliteral(each) for each in argument_types)
        return get_call_template(plain_types, keyword_types)

    # Left alone, Numba compiles a helper again for each constant that it is called with.
    helper.get_call_template = get_template_without_literals
    return cast(_Function, helper)


def _compile_kernel(function: _Function, *, boundscheck: bool) -> _Function:
    options = {
        "pipeline_class": KernelCompiler,
        "nogil": True,
        "boundscheck": boundscheck,
        **_COMMON_OPTIONS,
    }
    try:
        compiled = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # Neither the package's folder nor the user's cache folder is writable.
        compiled = numba.njit(**options)(function)
    else:
        own_package = function.__module__.split(".")[1]
        _adjust_cache(compiled, own_package)
        _share_compiling(compiled, full_name(function))
    return cast(_Function, compiled)


def _share_compiling(compiled: Any, name: str) -> None:
    """Make a kernel call for the crew's help if it is not cached, and take its turn with them."""
    if not hasattr(getattr(compiled, "_cache", None), "_load_overload"):
        return
    disk_cache = compiled._cache
    compile_alone = compiled.compile

    def load_or_call_for_help(signature: object, context: Any) -> object:
        # Numba's own `load_overload` first imports all of its compiler, which takes half a second.
        # Code that is compiled already needs only the memory manager.
        rtsys.initialize(context)
        found = None
        with suppress(OSError):
            found = disk_cache._load_overload(signature, context)
        if found is None:
            CREW.call_for_help()
        return found

    def compile_in_turn(signature: object) -> object:
        with global_compiler_lock, CREW.turn_at(name):
            return compile_alone(signature)

    disk_cache.load_overload = load_or_call_for_help
    compiled.compile = compile_in_turn


def _adjust_cache(compiled: Any, own_package: str) -> None:
    """Make a kernel's cache notice changes in other files, and survive upgrades and full disks."""
    # These attributes are private to Numba, and absent under NUMBA_DISABLE_JIT.
    disk_cache = getattr(compiled, "_cache", None)
    cache_file = getattr(disk_cache, "_cache_file", None)
    if cache_file is None:
        return

    # Numba renews a cached kernel when its own file changes, but not when a helper or a constant
    # from another file does.
    packages = (own_package, *_SHARED_PACKAGES)
    cache_file._source_stamp = tuple(_source_checksum(package) for package in packages)

    save = cache_file.save

    def save_if_possible(*arguments: object) -> None:
        with suppress(OSError):  # A full disk costs only the cache.
            save(*arguments)

    cache_file.save = save_if_possible

    load_index = cache_file._load_index

    def load_index_if_possible() -> Any:
        # An index that an earlier version left may name a class that has gone.
        with suppress(AttributeError, ImportError):
            return load_index()
        return {}

    cache_file._load_index = load_index_if_possible


@cache
def _source_checksum(package: str) -> int:
    """Checksum all the source of one of rigcompile's packages, such as "_draw"."""
    folder = Path(__file__).parents[1] / package
    files = sorted(folder.rglob("*.py"))
    source = b"".join(file.read_bytes() for file in files)
    return zlib.crc32(source)


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the wait, once, when a kernel is not in the cache, and counts what is compiled."""

    shown = False
    started = 0
    finished = 0

    def on_start(self, _: object) -> None:
        """Log the notice if this is the first compilation."""
        self.started += 1
        if not self.shown:
            self.shown = True
            logger = logging.getLogger("rigcompile")
            logger.info("Compiling kernels for this computer. Later runs skip this.")

    def on_end(self, _: object) -> None:
        """Count one more function."""
        self.finished += 1


_notice = _CompileNotice()
event.register("numba:compile", _notice)


def functions_compiled() -> int | None:
    """Count the functions that this process has compiled, or give None if it is compiling none."""
    is_compiling = _notice.started > _notice.finished or CREW.is_waiting
    return _notice.finished if is_compiling else None
