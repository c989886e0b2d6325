"""Remembering the stages' results from one build to the next."""

import operator
from collections.abc import Callable
from functools import lru_cache, partial
from typing import ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class Cache:
    """Wraps a stage from outside: `cache(stage)(*arguments)`.

    The key is the stage and all of its arguments, so it cannot lack an input. Large values compare
    by identity. A stage that is remembered gives the very same value again, and so the stages
    after it are remembered too. Threads may share a cache: at worst, some work is done twice.
    """

    def __init__(self, size: int | None = None) -> None:
        """Keep the `size` results that were used last, or by default all."""
        self._call = lru_cache(size)(operator.call)

    def __call__(self, stage: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
        """Give a function that calls the stage only with arguments that are new."""
        return partial(self._call, stage)


NO_CACHE = Cache(size=0)
