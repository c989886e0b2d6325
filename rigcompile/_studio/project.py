"""One open scene, which all the page's tabs share: its document, and its numbered revisions."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import RLock

from rigcompile._cache import Cache
from rigcompile._errors import RigError
from rigcompile._io.files import stamp
from rigcompile._scene.scene import Scene, scene_of_text
from rigcompile._scene.toml import Tree, parse_toml
from rigcompile._studio.builder import Builder
from rigcompile._studio.document import Document
from rigcompile._studio.operations import Edit

_REVISIONS_KEPT = 2000  # A drag makes many, and its edits all refer to the one before it.


@dataclass(frozen=True, eq=False, kw_only=True)
class Revision:
    """The document and the files that it names, at one moment."""

    number: int
    text: str
    stamps: dict[Path, object]  # of the files that it names
    scene: Scene | None
    error: str | None  # why there is no scene

    def checked_scene(self) -> Scene:
        """Give its scene, or raise what is wrong with it."""
        if not self.scene:
            raise RigError(self.error)
        return self.scene


class Project:
    """Threads may share it. Its lock is never held while anything is built."""

    def __init__(self, path: Path, cache: Cache) -> None:
        self.path = path.absolute()
        self.cache = cache
        self.builder = Builder(cache)
        self.document = Document(self.path)
        self.lock = RLock()
        self.is_closing = False
        self._texts: dict[int, str] = {}  # by revision
        self.latest = self._revise(0, known_files=set())

    @property
    def files(self) -> set[Path]:
        """All that the scene is made from."""
        return {self.path, *self.latest.stamps}

    def has_left(self, revision: Revision) -> bool:
        """Tell whether a build of a revision is no longer wanted."""
        with self.lock:  # It waits for an edit that is being made, and so does not slow that.
            return self.latest is not revision or self.is_closing

    def refresh(self) -> Revision:
        """Take in any change to the document or to its files, and give the present revision."""
        with self.lock:
            latest = self.latest
            unreadable = None
            try:
                self.document.reread()
            except RigError as error:
                unreadable = str(error)
            is_same = latest.text == self.document.text and latest.stamps == _stamp_all(
                set(latest.stamps)
            )
            if unreadable:
                if unreadable != latest.error:
                    self.latest = Revision(
                        number=latest.number + 1, text="", stamps={}, scene=None, error=unreadable
                    )
            elif not is_same:
                self.latest = self._revise(latest.number + 1, known_files=set(latest.stamps))
            return self.latest

    def seen_tree(self, revision: int) -> Tree:
        """Give the tables of the revision that a page has."""
        if revision not in self._texts:
            raise RigError("this page is out of date. Reload it: your work is kept.")
        return parse_toml(self._texts[revision])

    def edit(self, edits: Sequence[Edit], seen: Tree, gesture: str | None = None) -> None:
        """Make a step, unless it gives a key a value that it cannot have."""
        with self.lock:
            self.refresh()
            self.document.edit(edits, seen, self.check, gesture)
            self.refresh()

    def change(self, action: Callable[[Document], None]) -> None:
        """Undo, redo, or the like."""
        with self.lock:
            self.refresh()
            action(self.document)
            self.refresh()

    def check(self, text: str) -> None:
        """Refuse a scene that is wrong, or that reaches further than the author has let it."""
        scene = scene_of_text(self.path, text, self.cache)
        folder = self.path.parent.resolve()
        for file in scene.files - self.files:
            if not file.resolve().is_relative_to(folder):
                raise RigError(f"{file.name} is outside the project's folder. Drop it on the page.")
        before = self.latest.scene
        if scene.song.allow_outside and not (before and before.song.allow_outside):
            raise RigError("`allow_outside` can only be typed into the scene file.")

    def save(self) -> None:
        """Write the document, once it is known to build. Work may go on meanwhile."""
        with self.lock:
            revision = self.refresh()
            version = self.document.version_to_save()
        try:
            self.builder.whole(revision.checked_scene())
        except RigError as error:
            raise RigError(f"nothing was saved, since the scene does not build: {error}") from None
        self.change(lambda document: document.save(version))

    def _revise(self, number: int, known_files: set[Path]) -> Revision:
        text = self.document.text
        self._texts[number] = text
        self._texts.pop(number - _REVISIONS_KEPT, None)
        try:
            scene = scene_of_text(self.path, text, self.cache)
        except RigError as error:
            with suppress(RigError, KeyError, TypeError):  # The mistake may be in the chart.
                known_files.add(self.path.parent / parse_toml(text)["song"]["chart"])
            stamps = _stamp_all(known_files)
            return Revision(number=number, text=text, stamps=stamps, scene=None, error=str(error))
        stamps = _stamp_all(scene.files - {self.path})
        return Revision(number=number, text=text, stamps=stamps, scene=scene, error=None)


def _stamp_all(files: set[Path]) -> dict[Path, object]:
    return {file: stamp(file) for file in files}
