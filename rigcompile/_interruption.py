"""Giving up a long build that nobody waits for any more, as when the studio's scene changes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_is_unwanted: ContextVar[Callable[[], bool]] = ContextVar("is_unwanted", default=lambda: False)


class UnwantedError(Exception):
    """The work was given up. It is no `RigError`, which stages take for a user's mistake."""


@contextmanager
def interruptible(is_unwanted: Callable[[], bool]) -> Iterator[None]:
    """Let each `checkpoint` inside the block, on this thread, ask whether to go on."""
    token = _is_unwanted.set(is_unwanted)
    try:
        yield
    finally:
        _is_unwanted.reset(token)


def checkpoint() -> None:
    """Raise `UnwantedError` if the work is no longer wanted. Posing and threads call it."""
    if _is_unwanted.get()():
        raise UnwantedError
