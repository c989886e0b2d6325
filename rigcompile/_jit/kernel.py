"""How kernels are compiled. Importing this module imports Numba, so commands do it only when they must."""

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

_Function = TypeVar("_Function", bound=Callable[..., Any])
_SETTINGS = {"error_model": "numpy", "no_cfunc_wrapper": True}

# Numba tests every signed index for wrapping round. In hot loops, `array[unsigned(i)]` spares that.
unsigned = np.uint64


def kernel(function: _Function) -> _Function:
    """Compile on first use, cache on disk, and run without the GIL. Indices are NOT checked."""
    return _compile(function, boundscheck=False)


def checked_kernel(function: _Function) -> _Function:
    """A kernel for untrusted data: an index out of range raises IndexError."""
    return _compile(function, boundscheck=True)


def subroutine(function: _Function) -> _Function:
    """A helper that only kernels call, and that may allocate. It compiles sooner than a kernel does."""
    return _helper(function)


def inlined(function: _Function) -> _Function:
    """A helper of kernels that costs no call. It cannot allocate or return an array: reference counting is
    off inside it, because one atomic count for each array argument slows a hot loop sevenfold."""
    return _helper(function, forceinline=True, _nrt=False)


def _helper(function: _Function, **options: bool) -> _Function:
    helper = numba.njit(no_cpython_wrapper=True, no_rewrites=True, **_SETTINGS, **options)(function)
    # Left alone, Numba compiles it again for each constant that it is called with.
    template = helper.get_call_template
    helper.get_call_template = lambda types, keywords: template(
        tuple(map(numba.types.unliteral, types)), keywords
    )
    return cast(_Function, helper)


def _compile(function: _Function, **options: bool) -> _Function:
    settings = {"nogil": True, **_SETTINGS, **options}
    try:
        compiled = numba.njit(cache=True, **settings)(function)
    except RuntimeError:  # Neither the package's folder nor the user's cache folder is writable.
        return cast(_Function, numba.njit(**settings)(function))
    # Numba renews a cached kernel when its own file changes, but not when a helper or a constant from another does.
    if cache_file := getattr(getattr(compiled, "_cache", None), "_cache_file", None):
        cache_file._source_stamp = tuple(
            map(_stamp, (function.__module__.split(".")[1], "_jit", "_maths", "_stage"))
        )
        # A full disk costs only the cache.
        cache_file.save = _forgiving(cache_file.save)
    return cast(_Function, compiled)


def _forgiving(save: Callable[..., None]) -> Callable[..., None]:
    def attempt(*arguments: object) -> None:
        with suppress(OSError):
            save(*arguments)

    return attempt


@cache
def _stamp(package: str) -> int:
    files = sorted((Path(__file__).parents[1] / package).rglob("*.py"))
    return zlib.crc32(b"".join(file.read_bytes() for file in files))


class _FirstCompile(event.Listener):  # type: ignore[misc]
    """Explains the wait, once, when a kernel is not in the cache."""

    told = False

    def on_start(self, _: object) -> None:
        if not self.told:
            self.told = True
            logging.getLogger("rigcompile").info(
                "Compiling kernels for this computer. Later runs skip this."
            )

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _FirstCompile())
