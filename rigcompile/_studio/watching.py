"""Noticing when a file that the scene is made from is saved in another program."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from watchfiles import awatch

from rigcompile._io.files import file_on_disk, stamp

_POLL_INTERVAL = 300  # ms; the list of files may change without any event
_LONGEST_WAIT = 20  # seconds that a page's request is kept waiting


class Watcher:
    """Counts the changes to a set of files, which may itself change."""

    def __init__(self, files: Callable[[], set[Path]]) -> None:
        self.version = 0
        self._files = files
        self._changed = asyncio.Event()
        self._stopping = asyncio.Event()

    async def wait(self, seen: int) -> int:
        """Give the version: at once if it is not the one seen, else after a change or a while."""
        if seen == self.version:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), _LONGEST_WAIT)
        return self.version

    def count_change(self) -> None:
        """Go to the next version."""
        self.version += 1
        self.wake()

    def wake(self) -> None:
        """Answer all who are waiting."""
        self._changed.set()
        self._changed = asyncio.Event()

    def stop(self) -> None:
        """Let `run` return."""
        self._stopping.set()

    async def run(self) -> None:
        """Watch until stopped. It watches folders, because editors save by replacing a file."""
        stamps: dict[Path, object] = {}
        while not self._stopping.is_set():
            folders = self._folders()
            events = awatch(
                *folders,
                recursive=False,
                stop_event=self._stopping,
                rust_timeout=_POLL_INTERVAL,
                yield_on_timeout=True,
                watch_filter=None,
            )
            async for _ in events:
                before = stamps
                stamps = {path: stamp(path) for path in self._files()}
                if any(before[path] != stamps[path] for path in before.keys() & stamps.keys()):
                    self.count_change()
                if self._folders() != folders:
                    break

    def _folders(self) -> set[Path]:
        parents = {file_on_disk(path.absolute()).parent for path in self._files()}
        return {Path.cwd(), *filter(Path.is_dir, parents)}
