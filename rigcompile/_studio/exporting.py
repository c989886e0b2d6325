"""Writing a project's chart or its package beside its scene."""

from pathlib import Path
from typing import Literal, TypedDict

from rigcompile._chart.companions import scenecontrol_path, script_path
from rigcompile._io.saving import chart_path_for, check_output
from rigcompile._pipeline.save import save_compilation
from rigcompile._studio.project import Project


class Written(TypedDict):
    """The outcome of an export."""

    path: str
    in_the_way: list[str]  # the files that would be replaced. If there are any, nothing is written.
    backups: list[str]
    notes: list[str]


def export_project(
    project: Project, kind: Literal["chart", "package"], *, may_replace: list[str]
) -> Written:
    """Write the present revision, saved or not, unless it would replace a file unasked."""
    scene = project.refresh().checked_scene()
    if kind == "chart":
        path = chart_path_for(project.path, scene.files)
        targets = [path, scenecontrol_path(path), script_path(path)]
    else:
        path = project.path.with_suffix(".arcpkg")
        targets = [path]
    check_output(path, path.suffix)

    compilation = project.builder.whole(scene)
    present = [str(target) for target in filter(Path.exists, targets)]
    if not set(present) <= set(may_replace):
        return Written(path=str(path), in_the_way=present, backups=[], notes=[])
    backups = save_compilation(scene, compilation, path)
    notes = compilation.report["notes"] if kind == "chart" else []
    return Written(
        path=str(path), in_the_way=[], backups=list(map(str, backups.values())), notes=notes
    )
