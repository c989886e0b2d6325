"""The save stage: a compiled scene as a chart or a package on the disk."""

from pathlib import Path

from rigcompile._backends.package import Package
from rigcompile._backends.package_files import ProjectFiles, find_project_files
from rigcompile._chart.companions import read_companions
from rigcompile._chart.mark import Mark
from rigcompile._chart.project_saving import Source, save_project
from rigcompile._chart.sealing import chart_file
from rigcompile._errors import RigError, located
from rigcompile._io.files import read_bytes
from rigcompile._io.saving import NewFile, is_same_file, save
from rigcompile._io.seals import sealed_file
from rigcompile._pipeline.compile import Compilation
from rigcompile._scene.scene import Scene


def is_out_of_date(scene: Scene, compilation: Compilation) -> bool:
    """Tell whether the author's chart, or a file beside it, has been saved since it was read."""
    target = compilation.target_chart
    if not (target.chart and target.path and target.path.is_file()):
        return False
    with located(str(target.path)):
        is_same_chart = read_bytes(target.path) == target.chart.data
        if is_same_chart and read_companions(target.path) == target.companions:
            return False
        if not is_same_file(target.path, scene.chart_path):
            raise RigError("it has changed, and so has the current folder. Build again.")
    return True


def save_compilation(scene: Scene, compilation: Compilation, path: Path) -> dict[Path, Path]:
    """Write an .aff with the files beside it, or an .arcpkg. Give the backups that were made."""
    target = compilation.target_chart
    if path.suffix.lower() == ".aff":
        return save_project(
            _chart_file(scene, compilation, path),
            compilation.output.companions,
            source=Source(target.path, target.companions) if target.path else None,
            scene=Mark.of(scene.name),
            inputs=compilation.inputs,
        )
    package = _package(scene, compilation)
    chart = compilation.output.chart
    file = sealed_file(path, lambda file: package.write(file, chart), owner=scene.name)
    return save([file], inputs=compilation.inputs)


def _chart_file(scene: Scene, compilation: Compilation, path: Path) -> NewFile:
    target = compilation.target_chart
    edits = target.chart.data if target.chart and is_same_file(path, target.path) else None
    return chart_file(path, compilation.output.chart, Mark.of(scene.name), edits=edits)


def _package(scene: Scene, compilation: Compilation) -> Package:
    target = compilation.target_chart
    project = ProjectFiles()
    if target.chart and target.path:
        project = find_project_files(target.chart, target.path)
    return Package(
        name=scene.name,
        audio=scene.audio_path or project.audio,
        base_bpm=compilation.output.base_bpm,
        trace_colour=scene.song.trace_color,
        needs_hidegroup=compilation.output.needs_hidegroup,
        companions=compilation.output.companions,
        project=project,
    )
