"""What the studio's page can ask for. Each action is a function here, by its name in `ACTIONS`."""

from collections.abc import Callable
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, JsonValue, field_validator

from rigcompile._errors import RigError
from rigcompile._interruption import UnwantedError
from rigcompile._jit.kernel import functions_compiled
from rigcompile._pipeline.read import read_models
from rigcompile._pipeline.rehearse import read_cast
from rigcompile._rig.model import Model
from rigcompile._scene.scene import Scene, scene_of_text
from rigcompile._scene.toml import parse_toml
from rigcompile._studio.builder import picture_of
from rigcompile._studio.catalogue import catalogue_actors, list_clips
from rigcompile._studio.clip_tables import make_playable, trim_cue
from rigcompile._studio.document import Document
from rigcompile._studio.exporting import Written, export_project
from rigcompile._studio.operations import Edit, MisfitError
from rigcompile._studio.page_messages import (
    Added,
    Catalogue,
    ClipEntry,
    Picture,
    PlayableClip,
    SongFacts,
    View,
    Whole,
)
from rigcompile._studio.project import Project
from rigcompile._studio.song import describe_song
from rigcompile._studio.steps import take_step
from rigcompile._studio.thumbnails import draw_thumbnail
from rigcompile._studio.view import view_project
from rigcompile._studio.workspace import Workspace


class _EditBody(BaseModel):
    path: tuple[str | int, ...]
    value: JsonValue = None
    inserts: bool = False

    @field_validator("path")
    @classmethod
    def _check_path(cls, path: tuple[str | int, ...]) -> tuple[str | int, ...]:
        if not path:
            raise ValueError("an edit needs a key")
        return path


class PageRequest(BaseModel):
    """All that any action may be told."""

    model_config = ConfigDict(allow_inf_nan=False)

    revision: int = 0  # the one that the page has
    time: float = 0  # the playhead, in chart milliseconds
    until: float = 0  # the end of a passage
    mesh: bool = False  # whether figures come with their meshes
    edits: list[_EditBody] = []
    gesture: str | None = None
    name: str = ""  # of a project, or of an entry in the catalogue
    file: str | None = None  # that entry's
    actor: str = ""
    track: int = 0
    cue: int = 0
    beat: float = 0
    wanted: Literal["model", "motion"] | None = None
    kind: Literal["chart", "package"] = "chart"
    may_replace: list[str] = []

    @property
    def scene_edits(self) -> list[Edit]:
        """Its edits."""
        return [Edit(edit.path, edit.value, edit.inserts) for edit in self.edits]


def _progress(workspace: Workspace, request: PageRequest) -> dict[str, Any]:
    project = workspace.project
    return {"compiled": functions_compiled(), "drawn": project and project.builder.progress}


def _projects(workspace: Workspace, request: PageRequest) -> dict[str, Any]:
    return {"folder": str(workspace.folder), "names": workspace.list_projects()}


def _open(workspace: Workspace, request: PageRequest) -> None:
    workspace.open_project(request.name)


def _add(workspace: Workspace, request: PageRequest) -> list[Added]:
    return workspace.add_uploads(request.actor, request.wanted)


def _revision(workspace: Workspace, request: PageRequest) -> list[object]:
    """Tell just enough for a page to know whether it must look again."""
    project = workspace.project
    if not project:
        return [None, None, None]
    with project.lock:
        return [project.refresh().number, project.document.is_saved, project.document.held]


def _look(workspace: Workspace, request: PageRequest) -> View | None:
    project = workspace.project
    return view_project(project, request.time, with_mesh=request.mesh) if project else None


def _edit(workspace: Workspace, request: PageRequest) -> View | None:
    project = _project(workspace)
    project.edit(request.scene_edits, project.seen_tree(request.revision), request.gesture)
    return _look(workspace, request)


def _changing(action: Callable[[Document], None]) -> Callable[[Workspace, PageRequest], object]:
    def change_and_look(workspace: Workspace, request: PageRequest) -> View | None:
        _project(workspace).change(action)
        return _look(workspace, request)

    return change_and_look


def _save(workspace: Workspace, request: PageRequest) -> None:
    _project(workspace).save()


def _export(workspace: Workspace, request: PageRequest) -> Written:
    return export_project(_project(workspace), request.kind, may_replace=request.may_replace)


def _passage(workspace: Workspace, request: PageRequest) -> Picture | None:
    """Draw some seconds, with any edits that are only being tried. A new revision ends it."""
    project = _project(workspace)
    revision = project.refresh()
    scene = revision.checked_scene()
    if request.edits:
        try:
            _, text = take_step(request.scene_edits, parse_toml(revision.text), revision.text)
        except MisfitError:
            return None
        project.check(text)
        scene = scene_of_text(project.path, text, project.cache)
    if scene.song.total_budget:  # It is shared by the whole, so there are no passages.
        return None
    try:
        span = (request.time, request.until)
        compilation = project.builder.passage(scene, span, lambda: project.has_left(revision))
    except UnwantedError:
        return None
    if not request.edits:
        project.builder.learn_from(compilation)
    return picture_of(scene, compilation)


def _whole(workspace: Workspace, request: PageRequest) -> Whole | None:
    """Build it all. A new revision ends it."""
    project = _project(workspace)
    revision = project.refresh()
    scene = revision.checked_scene()
    try:
        compilation = project.builder.whole(scene, lambda: project.has_left(revision))
    except UnwantedError:
        return None
    picture = picture_of(scene, compilation)
    return Whole(revision=revision.number, picture=picture, report=compilation.report)


def _song(workspace: Workspace, request: PageRequest) -> SongFacts:
    return describe_song(_scene(workspace), _project(workspace).cache)


def _catalogue(workspace: Workspace, request: PageRequest) -> dict[str, Catalogue]:
    scene = _scene(workspace)
    return catalogue_actors(scene, read_models(scene, _project(workspace).cache))


def _thumbnail(workspace: Workspace, request: PageRequest) -> Any:
    entry, source = _find_entry(workspace, request)
    return draw_thumbnail(source, source.find_clip(entry["index"] or 0)).tolist()


def _playable(workspace: Workspace, request: PageRequest) -> PlayableClip:
    entry, source = _find_entry(workspace, request)
    scene = _scene(workspace)
    tempo = read_cast(scene, _project(workspace).cache)[request.actor].motion.tempo
    bpm = 60 / float(tempo.beat_length(tempo.seconds(request.beat)))
    return make_playable(entry, source, scene.tree["actor"][request.actor], bpm)


def _trimmed(workspace: Workspace, request: PageRequest) -> PlayableClip:
    project = _project(workspace)
    revision = project.refresh()
    if revision.number != request.revision:
        raise RigError("the scene has just changed. Try again.")
    scene = revision.checked_scene()
    return trim_cue(
        read_cast(scene, project.cache)[request.actor],
        scene.tree["actor"][request.actor],
        read_models(scene, project.cache),
        track=request.track,
        cue=request.cue,
        beat=request.beat,
    )


def _find_entry(workspace: Workspace, request: PageRequest) -> tuple[ClipEntry, Model]:
    """Find an entry of an actor's catalogue, and the model or the motion that it is from."""
    scene = _scene(workspace)
    models = read_models(scene, _project(workspace).cache)
    model = models.of_actor(request.actor, scene.name)
    spec = next(actor.spec for actor in scene.actors if actor.name == request.actor)
    for entry in list_clips(spec, model, models):
        if (entry["name"], entry["file"]) == (request.name, request.file):
            return entry, models.of_motion_file(request.file) if request.file else model
    raise RigError("that clip is no longer in the scene.")


def _project(workspace: Workspace) -> Project:
    if not workspace.project:
        raise RigError("no project is open. Drop a model on the page.")
    return workspace.project


def _scene(workspace: Workspace) -> Scene:
    return _project(workspace).refresh().checked_scene()


ACTIONS: dict[str, Callable[[Workspace, PageRequest], object]] = {
    "progress": _progress,
    "projects": _projects,
    "open": _open,
    "add": _add,
    "revision": _revision,
    "look": _look,
    "edit": _edit,
    "undo": _changing(Document.undo),
    "redo": _changing(Document.redo),
    "revert": _changing(Document.revert),
    "drop-held": _changing(Document.drop_held),
    "save": _save,
    "export": _export,
    "passage": _passage,
    "whole": _whole,
    "song": _song,
    "catalogue": _catalogue,
    "thumbnail": _thumbnail,
    "playable": _playable,
    "trimmed": _trimmed,
}
