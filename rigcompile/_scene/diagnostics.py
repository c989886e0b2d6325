"""Reporting all of a scene's mistakes at once, each with the key or the flag that it is in."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rigcompile._errors import RigError, printable
from rigcompile._scene.toml import KeyPath, dotted

_MAX_REPORTED = 20


@dataclass(frozen=True)
class Origin:
    """Where a scene's values came from."""

    path: Path
    flags: tuple[tuple[KeyPath, str], ...]  # the keys that options have set, each with its flag
    is_scene_file: bool  # and not a model that stands for a scene of one actor

    def describe(self, path: KeyPath) -> str:
        """Name a value as its author gave it: by its flag, or by its file and its key."""
        for flagged, flag in self.flags:
            if path[: len(flagged)] == flagged:
                return flag
        return printable(f"{self.path}: {dotted(path)}" if path else str(self.path))


class Diagnostics:
    """The mistakes that one stage has found so far, without repeats."""

    def __init__(self, origin: Origin) -> None:
        self._origin = origin
        self.messages: list[str] = []

    def add(self, path: KeyPath, message: object) -> None:
        """Note a mistake in the value at this path."""
        self.messages.append(f"{self._origin.describe(path)}: {message}")

    @contextmanager
    def at(self, *path: str | int) -> Iterator[None]:
        """Note a mistake inside the block as one at this path, and carry on after the block."""
        try:
            yield
        except RigError as error:
            self.add(path, error)


def raise_if_any(messages: Iterable[str]) -> None:
    """Raise one error that lists these mistakes."""
    distinct = list(dict.fromkeys(messages))
    lines = distinct[:_MAX_REPORTED]
    if len(distinct) > _MAX_REPORTED:
        lines.append(f"... and {len(distinct) - _MAX_REPORTED} more")
    if lines:
        raise RigError("\n".join(lines))
