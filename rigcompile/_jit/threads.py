"""Running kernels side by side. They release the GIL, so plain threads are enough."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache, partial
from typing import TypeVar

from rigcompile._interruption import checkpoint

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_JOBS_AHEAD_PER_THREAD = 2

_posing_threads: ContextVar[int] = ContextVar("posing_threads", default=1)


def available_cores() -> int:
    """Count the cores that this process may use."""
    get_affinity = getattr(os, "sched_getaffinity", None)  # Windows and macOS have none.
    if get_affinity is not None:
        return len(get_affinity(0))
    return os.cpu_count() or 1


@contextmanager
def posing_on(threads: int | None) -> Iterator[None]:
    """Let the kernels that pose use so many threads, or every core, inside the block.

    A motion is a function of time alone, so the number cannot be handed down to it.
    """
    token = _posing_threads.set(threads or available_cores())
    try:
        yield
    finally:
        _posing_threads.reset(token)


def posing_threads() -> int:
    """Tell how many threads posing may use."""
    return _posing_threads.get()


def for_each(job: Callable[[_Item], None], items: Iterable[_Item], threads: int) -> None:
    """Run short jobs in any order. The caller works too, so nothing waits for a thread to wake."""
    checkpoint()
    queue = deque(items)

    def work() -> None:
        while True:
            # Testing for an item first would race with the other threads.
            try:
                item = queue.popleft()
            except IndexError:
                return
            job(item)

    extra_threads = min(threads, len(queue)) - 1
    process_id = os.getpid()
    workers = [_shared_pool(process_id).submit(work) for _ in range(extra_threads)]
    try:
        work()
    finally:
        queue.clear()  # After an error or Ctrl-C, the others stop at the end of their job.
        for worker in workers:
            if not worker.cancel():
                worker.result()


@cache
def _shared_pool(process_id: int) -> ThreadPoolExecutor:
    """Keep one pool for each process, since a forked child inherits no threads."""
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="rigcompile")


def ordered_map(
    job: Callable[[_Item], _Result], items: Iterable[_Item], threads: int
) -> Iterator[_Result]:
    """Map on a pool of threads, only a little ahead of the reader, so that memory stays flat."""
    if threads == 1:
        yield from map(partial(_unless_unwanted, job), items)
        return

    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[_Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(copy_context().run, _unless_unwanted, job, item))
            if len(pending) > _JOBS_AHEAD_PER_THREAD * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _unless_unwanted(job: Callable[[_Item], _Result], item: _Item) -> _Result:
    checkpoint()
    return job(item)
