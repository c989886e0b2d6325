"""Remembering work from one build to the next, for the studio."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

_Result = TypeVar("_Result")


class Memory:
    """The results that were used most recently. Threads may share it: at worst, some work is done twice."""

    def __init__(self, size: int = 64) -> None:
        self._size = size
        self._results: dict[Hashable, Any] = {}

    def recall(self, key: Hashable, work: Callable[[], _Result]) -> _Result:
        result: _Result = found if (found := self._results.pop(key, None)) is not None else work()
        self._results[key] = result
        for oldest in list(self._results)[: -self._size]:
            self._results.pop(oldest, None)
        return result
