"""Temporary files beside their targets, which take a target's place at once or not at all."""

import os
import secrets
import shutil
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

# On Windows a virus scanner, an indexer or a sync client often holds a file for a moment.
_RETRY_WAITS = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8)  # seconds


class _Terminated(BaseException):
    """SIGTERM has come."""


class Drafts:
    """The temporary files of one save."""

    def __init__(self) -> None:
        self.paths: list[Path] = []

    def write(self, target: Path, write: Callable[[BinaryIO], object]) -> Path:
        """Write a draft, with the mode of the target if that exists."""
        target.parent.mkdir(parents=True, exist_ok=True)
        # A rename is atomic only within one file system, so the draft goes beside the target.
        draft = target.with_name(f".rigcompile-{secrets.token_hex(4)}.tmp")
        self.paths.append(draft)
        with draft.open("xb+") as file:
            if target.exists():
                shutil.copymode(target, draft)
            write(file)
            file.flush()
            os.fsync(file.fileno())
        return draft

    def copy(self, source: Path, target: Path) -> Path:
        """Make a draft that is a copy of a file, with its mode and its times."""
        with source.open("rb") as original:
            draft = self.write(target, lambda file: shutil.copyfileobj(original, file))
        shutil.copystat(source, draft)
        return draft


@contextmanager
def drafting() -> Iterator[Drafts]:
    """Delete the drafts that are left when the block ends, even if it ends by SIGTERM."""
    drafts = Drafts()
    with _unwinding_on_sigterm():
        try:
            yield drafts
        finally:
            for path in drafts.paths:
                with suppress(OSError):
                    path.unlink()


def put_in_place(draft: Path, target: Path) -> None:
    """Rename a draft to its target, and try again for a moment if another program holds that."""
    for wait in _RETRY_WAITS:
        with suppress(PermissionError):
            draft.replace(target)
            return
        time.sleep(wait)
    draft.replace(target)


@contextmanager
def _unwinding_on_sigterm() -> Iterator[None]:
    """Let the block clean up before SIGTERM ends the process. A program's own handler stays."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL:
        yield
        return

    def unwind(*_: object) -> None:
        raise _Terminated

    signal.signal(signal.SIGTERM, unwind)
    try:
        yield
    except _Terminated:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)
        raise
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
