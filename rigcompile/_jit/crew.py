"""Compiling a first build's kernels on every core.

Numba compiles on one thread, so other processes help. They start only once a kernel is missing from
the cache, and hand their work over through that cache. A lock for each kernel keeps two from
compiling the same one, and a process that would wait for a lock compiles another kernel meanwhile.
"""

import atexit
import gc
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rigcompile._jit.signatures import Job, read_jobs

_MAX_HELPERS = 3  # One kernel takes a quarter of all the time, so more would only cost memory.
_HELPER = "from rigcompile._jit.crew import help_compile; help_compile()"


class Crew:
    """This process's part in compiling. All but `expect` runs under Numba's compiler lock."""

    def __init__(self) -> None:
        self.is_waiting = False
        self._expected: frozenset[str] = frozenset()
        self._started: frozenset[str] = frozenset()
        self._helper_count = 0
        self._folder: Path | None = None  # of the locks
        self._jobs: list[Job] = []
        self._held: dict[str, Any] = {}  # this process's locks, by kernel

    def expect(self, kinds: frozenset[str], threads: int) -> None:
        """Say which kinds of work are coming, as signatures.json names them. It costs nothing."""
        self._expected = kinds
        self._helper_count = 0 if getattr(sys, "frozen", False) else min(threads - 1, _MAX_HELPERS)

    def call_for_help(self) -> None:
        """Start helpers for the work that is expected, since a kernel has to be compiled."""
        kinds = self._expected - self._started
        if not kinds or not self._helper_count:
            return
        self._started |= kinds
        cleanup = ExitStack()
        atexit.register(cleanup.close)
        with suppress(OSError):  # Then this process compiles everything itself.
            if not self._folder:
                scratch = TemporaryDirectory(prefix="rigcompile-", ignore_cleanup_errors=True)
                self._folder = Path(cleanup.enter_context(scratch))
            self._jobs += read_jobs(kinds)
            for _ in range(self._helper_count):
                helper = _start_helper(self._folder, kinds)
                cleanup.callback(helper.wait)
                cleanup.callback(helper.kill)

    def join(self, folder: Path, kinds: frozenset[str]) -> None:
        """As a helper, compile all that no other process has taken."""
        self._folder = folder
        self._jobs = read_jobs(kinds)
        while self._do_a_job():
            pass

    @contextmanager
    def turn_at(self, name: str) -> Iterator[None]:
        """Keep other processes from compiling a kernel during the block."""
        if not self._folder or name in self._held:
            yield
            return
        while not self._take(name, wait=False):
            if not self._do_a_job(but=name):
                self._take(name, wait=True)
                break
        try:
            yield
        finally:
            self._release(name)

    def _do_a_job(self, but: str = "") -> bool:
        """Compile one kernel that is free, and tell whether there was any."""
        assert self._folder
        while self._jobs:
            job = self._jobs.pop(0)
            is_done = self._path(job.name).with_suffix(".done").exists()
            if job.name != but and not is_done and self._take(job.name, wait=False):
                try:
                    job.compile()
                finally:
                    self._release(job.name)
                return True
        return False

    def _take(self, name: str, *, wait: bool) -> bool:
        from filelock import FileLock, Timeout  # Slow to import, and only a first build needs it.

        lock = FileLock(self._path(name))
        self.is_waiting = wait
        try:
            lock.acquire(blocking=wait)
        except Timeout:
            return False
        finally:
            self.is_waiting = False
        self._held[name] = lock
        return True

    def _release(self, name: str) -> None:
        with suppress(OSError):
            self._path(name).with_suffix(".done").touch()
        self._held.pop(name).release()

    def _path(self, name: str) -> Path:
        assert self._folder
        return self._folder / f"{name.replace(':', '.')}.lock"


CREW = Crew()


def help_compile() -> None:
    """Run a helper process, whose arguments are the folder of locks and the kinds of work."""
    folder, *kinds = sys.argv[1:]
    gc.set_threshold(200_000)  # Compiling makes many objects, and little garbage.
    CREW.join(Path(folder), frozenset(kinds))


def _start_helper(folder: Path, kinds: frozenset[str]) -> "subprocess.Popen[bytes]":
    # -P keeps the current folder, which is the user's, off the path of imports.
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    silent = subprocess.DEVNULL
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _HELPER, str(folder), *kinds],
        env=environment,
        stdin=silent,
        stdout=silent,
        stderr=silent,
    )
