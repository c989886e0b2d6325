"""The folder that the studio was started in: its projects, and how a new one is made there."""

import os
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from threading import Lock

from rigcompile._cache import Cache
from rigcompile._errors import RigError, located
from rigcompile._formats.table import holds_scene
from rigcompile._io.files import file_on_disk, path_from, read_bytes, stamp
from rigcompile._io.saving import is_same_file, plain_file, save
from rigcompile._scene.scene import open_scene
from rigcompile._scene.toml import parse_toml
from rigcompile._studio.casting import Casting, choose_roles
from rigcompile._studio.downloads import Download, identify, numbered_names, short_name
from rigcompile._studio.page_messages import Added
from rigcompile._studio.project import Project
from rigcompile._studio.saving import scene_text
from rigcompile._studio.uploads import Uploads

_CACHE_SIZE = 200  # results of stages; a build or a frame uses about twenty for each actor
_MAX_LISTED = 200  # files that are opened to list the projects
_NEW_SCENE = """\
# A rigcompile scene. The studio edits it, and so may you: it keeps your comments.
version = 1

[song]
scheme = "pens"  # thin, coloured lines for ArcCreate; "parked" works in every player
"""


class Workspace:
    """Has one project open, or none yet."""

    def __init__(self, given: Path | None) -> None:
        """Start with a scene, a model, a folder of projects, or else the current folder."""
        self.project: Project | None = None
        self.uploads = Uploads()
        self.folder = (given if given and given.is_dir() else Path.cwd()).absolute()
        self._cache = Cache(_CACHE_SIZE)
        self._adding = Lock()
        if given and not given.is_dir():
            with located(str(given)):
                read_bytes(file_on_disk(given))
            scene = given if holds_scene(given) else self._scene_for_model(given.absolute())
            self.project = Project(scene, self._cache)

    def list_projects(self) -> list[str]:
        """List the scenes in the folder and one level down, the latest first."""
        found = []
        for pattern in ("*.toml", "*/*.toml"):
            for path in islice(self.folder.glob(pattern), _MAX_LISTED):
                with suppress(RigError):
                    if "actor" in parse_toml(scene_text(read_bytes(path))):
                        found.append(path)
        found.sort(key=lambda path: -path.stat().st_mtime)
        return [path.relative_to(self.folder).as_posix() for path in found]

    def open_project(self, name: str) -> None:
        """Open one of those that are listed."""
        if self.project or name not in self.list_projects():
            raise RigError("that project cannot be opened. Reload the page.")
        self.project = Project(self.folder / name, self._cache)

    def add_uploads(self, actor: str | None, wanted: str | None) -> list[Added]:
        """Put the uploaded files into the project. If there is none, a model among them starts one.

        Args:
            actor: Who gets the motions.
            wanted: "model" or "motion", if the user has said which they are adding.
        """
        with self._adding:
            folder = self.uploads.folder
            found = {
                name: identify(folder, name, self._cache, stamp(folder / name))
                for name in self.uploads.names
            }
            for name, downloads in found.items():
                if downloads and all(each.kind == "refused" for each in downloads):
                    self.uploads.discard(name)
            downloads = [each for listed in found.values() for each in listed]
            downloads = choose_roles(downloads, has_actor=bool(self.project), wanted=wanted)
            if self.project:
                return self._extend(self.project, downloads, actor)
            return self._start(downloads)

    def _start(self, downloads: list[Download]) -> list[Added]:
        model = next((each for each in downloads if each.kind == "model"), None)
        if not model:
            return [
                Added(
                    name=each.name, kind="refused" if each.reason else "waiting", reason=each.reason
                )
                for each in downloads
            ]
        path = self._new_scene_path(model.name)
        self.uploads.move_into(path.parent)
        added = self._write_scene(path, downloads)
        self.project = Project(path, self._cache)
        return added

    def _extend(
        self, project: Project, downloads: list[Download], actor: str | None
    ) -> list[Added]:
        revision = project.refresh()
        actors = [each.name for each in revision.checked_scene().actors]
        prefix = self.uploads.move_into(project.path.parent)
        casting = Casting(
            project.path, revision.text, actor if actor in actors else actors[0], self._cache
        )
        added = casting.add_all([replace(each, name=prefix + each.name) for each in downloads])
        project.edit(casting.edits, parse_toml(revision.text))
        return added

    def _scene_for_model(self, model: Path) -> Path:
        """Find the project that an earlier run made for a model, or make one that refers to it."""
        on_disk = file_on_disk(model)
        for name in self.list_projects():
            path = self.folder / name
            with suppress(RigError):
                files = map(file_on_disk, open_scene(path, {}).files)
                has_own_folder = path.parent != self.folder
                if has_own_folder and any(is_same_file(on_disk, each) for each in files):
                    return path

        downloads = identify(model.parent, model.name, self._cache, stamp(model))
        downloads = choose_roles(downloads, has_actor=False, wanted="model")
        lead = next((each for each in downloads if each.kind == "model"), None)
        if not lead:
            reasons = [each.reason for each in downloads if each.reason]
            usual = "this is no character. Give a model or a scene, and drop the rest on the page."
            raise RigError(f"{model}: {reasons[0] if reasons else usual}")
        path = self._new_scene_path(lead.name)
        link = path_from(path.parent.resolve(), model.parent.resolve()).as_posix()
        self._write_scene(path, [replace(each, name=f"{link}/{each.name}") for each in downloads])
        return path

    def _new_scene_path(self, model: str) -> Path:
        """Make a folder that is named after a model, and name the scene in it."""
        stem = short_name(model)
        try:
            names = numbered_names(stem)
            name = next(each for each in names if not os.path.lexists(self.folder / each))
            (self.folder / name).mkdir()
        except OSError as error:
            raise RigError(
                f"cannot make a project in {self.folder}: {error.strerror}. Start the studio with "
                "a folder of your own, as in: rigcompile studio Documents"
            ) from None
        return self.folder / name / f"{name}.toml"

    def _write_scene(self, path: Path, downloads: list[Download]) -> list[Added]:
        casting = Casting(path, _NEW_SCENE, None, self._cache)
        added = casting.add_all(downloads)
        save([plain_file(path, casting.text.encode("utf-8", "replace"))])
        return added
