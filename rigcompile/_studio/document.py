"""The scene as the studio has it: the file, and the unsaved steps that are laid over it.

When the file changes, the steps are made again on the new text. One that does not fit, as while a
name is misspelt, is *held*: it does nothing, but it is kept, and it returns once it fits again.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from rigcompile._errors import RigError, first_few, located
from rigcompile._io.files import read_bytes
from rigcompile._scene.toml import Tree
from rigcompile._studio.journal import read_journal, write_journal
from rigcompile._studio.operations import Edit, MisfitError
from rigcompile._studio.saving import save_text, scene_text
from rigcompile._studio.steps import Step, joined, take_step


class _Unsaved(NamedTuple):
    step: Step
    text: str  # the scene after it
    is_held: bool


@dataclass(frozen=True)
class Version:
    """The document at one moment, to be saved once it is known to build."""

    file: bytes
    steps: tuple[Step, ...]
    text: str


class Document:
    """One scene file with its unsaved work, and all that can be undone. It is not thread-safe."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.journal_error: str | None = None  # why the unsaved work would not outlast a restart
        self._file = b""
        self._file_text = ""
        self._unsaved: list[_Unsaved] = []
        self._done = read_journal(path)
        self._undone: list[Step] = []
        self._gesture: str | None = None  # which made the last step, and may make it anew
        self.reread()
        self._replay(self._done)

    @property
    def text(self) -> str:
        """The scene with its unsaved steps."""
        return self._unsaved[-1].text if self._unsaved else self._file_text

    @property
    def held(self) -> list[str]:
        """The keys whose unsaved changes do not fit the file."""
        steps = [each.step for each in self._unsaved if each.is_held]
        return list(dict.fromkeys(each.label for step in steps for each in step.forward))

    @property
    def is_saved(self) -> bool:
        """Whether the file has all the work."""
        return self.text == self._file_text and not self.held

    @property
    def can_undo(self) -> bool:
        """Whether any step has been made, saved or not."""
        return bool(self._done)

    @property
    def can_redo(self) -> bool:
        """Whether the last action was an undo."""
        return bool(self._undone)

    def reread(self) -> None:
        """Take in what another program has saved."""
        with located(str(self.path)):
            data = read_bytes(self.path)
            if data != self._file:
                self._file_text = scene_text(data)
                self._file = data
                self._replay(self._steps)

    def edit(
        self, edits: Sequence[Edit], seen: Tree, check: Callable[[str], None], gesture: str | None
    ) -> None:
        """Make a step.

        Args:
            edits: What the user did.
            seen: The scene that they did it to.
            check: Given the new text. If it raises, nothing has changed.
            gesture: Names a drag. Each of its edits replaces the last, so that one undo does.
        """
        continues = gesture is not None and gesture == self._gesture
        before = self._with(self._done[-1].reverse) if continues else self._unsaved
        try:
            step, text = take_step(edits, seen, before[-1].text if before else self._file_text)
        except MisfitError:
            raise RigError("that has just been changed or removed. Try again.") from None
        check(text)

        if continues:
            self._done.pop()
        self._unsaved = before
        self._gesture = None
        if step.forward:
            self._unsaved = [*before, _Unsaved(step, text, is_held=False)]
            self._done.append(step)
            self._undone.clear()
            self._gesture = gesture
        self._record()

    def undo(self) -> None:
        """Take back the last step. If that was saved, this is an unsaved change."""
        if self._done:
            self._undone.append(self._done.pop())
            self._change_to(self._with(self._undone[-1].reverse))

    def redo(self) -> None:
        """Make the step that was undone last."""
        if self._undone:
            self._done.append(self._undone.pop())
            self._change_to(self._with(self._done[-1]))

    def revert(self) -> None:
        """Go back to what the file says, in a step that can be undone."""
        self.drop_held()
        if self._unsaved:
            self._done.append(joined(self._steps).reverse)
            self._undone.clear()
            self._change_to([])

    def drop_held(self) -> None:
        """Give up the steps that do not fit the file."""
        held = [each.step for each in self._unsaved if each.is_held]
        self._done = [step for step in self._done if step not in held]
        self._change_to([each for each in self._unsaved if not each.is_held])

    def version_to_save(self) -> Version:
        """Take the present version, unless saving it would lose some of the work."""
        if self.held:
            raise RigError(
                f"{self.path.name} has been edited meanwhile, at {first_few(self.held)}. Nothing "
                "was saved. Mend the file, or drop the changes that no longer fit it."
            )
        return Version(self._file, tuple(self._steps), self.text)

    def save(self, version: Version) -> None:
        """Write a version. What has been done or undone since then stays as unsaved work."""
        self._file = save_text(self.path, version.file, version.text)
        self._file_text = version.text
        pairs = zip(version.steps, self._steps, strict=False)
        shared = len(list(takewhile(lambda pair: pair[0] is pair[1], pairs)))
        undone = [step.reverse for step in reversed(version.steps[shared:])]
        self._replay(undone + self._steps[shared:])
        self._record()

    @property
    def _steps(self) -> list[Step]:
        return [each.step for each in self._unsaved]

    def _with(self, step: Step) -> list[_Unsaved]:
        """List the unsaved steps with one more. One that undoes the last just removes that."""
        if self._unsaved and self._unsaved[-1].step == step.reverse:
            return self._unsaved[:-1]
        try:
            return [*self._unsaved, _Unsaved(step, step.apply(self.text), is_held=False)]
        except (MisfitError, RigError):
            return [*self._unsaved, _Unsaved(step, self.text, is_held=True)]

    def _replay(self, steps: list[Step]) -> None:
        self._unsaved = []
        for step in steps:
            self._unsaved = self._with(step)

    def _change_to(self, unsaved: list[_Unsaved]) -> None:
        self._unsaved = unsaved
        self._gesture = None
        self._record()

    def _record(self) -> None:
        try:
            write_journal(self.path, self._steps)
            self.journal_error = None
        except RigError as error:
            self.journal_error = str(error)
