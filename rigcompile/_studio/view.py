"""What the page is shown after each change: the document, its outline, and one frame."""

from pathlib import Path

from rigcompile._errors import RigError
from rigcompile._pipeline.compile import Drawn
from rigcompile._scene.toml import parse_toml
from rigcompile._studio.figures import describe_figures
from rigcompile._studio.outline import outline_scene
from rigcompile._studio.page_messages import View
from rigcompile._studio.project import Project
from rigcompile._studio.sketch import sketch_frame

_HASH_MASK = (1 << 48) - 1  # JavaScript's numbers hold no more exactly.


def view_project(project: Project, time: float, *, with_mesh: bool) -> View:
    """Look at the present revision, at a chart millisecond. What fails is told in `error`."""
    with project.lock:
        revision = project.refresh()
        document = project.document
        view = View(
            revision=revision.number,
            files_revision=hash(frozenset(revision.stamps.items())) & _HASH_MASK,
            path=str(project.path),
            tree=None,
            is_saved=document.is_saved,
            can_undo=document.can_undo,
            can_redo=document.can_redo,
            held=document.held,
            journal_error=document.journal_error,
            error=revision.error,
            outline=None,
            frame=None,
            figures=[],
        )
    scene = revision.scene
    if not scene:
        return view

    view["tree"] = parse_toml(revision.text)
    try:
        view["outline"] = outline_scene(scene, project.cache)
        drawn: Drawn | None = project.builder.finished(scene)
        if not drawn:
            drawn = project.builder.frame(scene, time)
            if drawn:
                view["frame"] = sketch_frame(drawn, scene.song)
        if drawn:
            view["figures"] = describe_figures(drawn, time, project.cache, with_mesh=with_mesh)
    except RigError as error:
        view["error"] = without_path(project.path, error)
    return view


def without_path(scene_path: Path, error: RigError) -> str:
    """Word an error without the scene's file, which may not hold the value that is wrong."""
    return str(error).replace(f"{scene_path}: ", "")
