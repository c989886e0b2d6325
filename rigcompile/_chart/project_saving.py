"""Saving a chart together with its .sc.json and its scripts: all of them, or none."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from rigcompile._chart import chart_script, merge, unit_merge
from rigcompile._chart.companions import (
    SCRIPT_FOLDER,
    Companions,
    read_companions,
    scenecontrol_path,
    script_path,
)
from rigcompile._chart.mark import Mark
from rigcompile._chart.reader import Chart, read_chart
from rigcompile._chart.unit_file import UnitFile
from rigcompile._errors import RigError, first_few
from rigcompile._io.files import read_bytes
from rigcompile._io.saving import NewFile, is_same_file, plain_file, save


@dataclass(frozen=True)
class Source:
    """The author's chart that an output was made from, and its companions as they were read."""

    path: Path
    companions: Companions


def save_project(
    chart: NewFile,
    companions: Companions,
    *,
    source: Source | None,
    scene: Mark | None,
    inputs: Iterable[Path],
) -> dict[Path, Path]:
    """Save a chart and the files beside it, and delete those of ours that it no longer needs.

    Args:
        chart: The .aff file.
        companions: What belongs beside it.
        source: What both were made from, if anything.
        scene: The scene that was built. Its untouched earlier units need no backup.
        inputs: As for `save`.

    Returns:
        The backup of each path that needed one.
    """
    path = chart.path
    in_place = source is not None and _has_same_companions(path, source.path)
    old = source.companions if source and in_place else read_companions(path)
    script = _script_for(companions, old)

    files = []
    if _replaces_units(old, companions, in_place=in_place):
        units = _file(scenecontrol_path(path), companions.scenecontrol, old.scenecontrol)
        if scene:
            units = replace(
                units, is_disposable=lambda _: _is_superseded(chart, old, scene, source)
            )
        files.append(units)
    if script != old.script:
        keeps_own_lines = _own_lines(old.script) in (None, _own_lines(script))
        lua = _file(script_path(path), script, old.script)
        files.append(replace(lua, is_disposable=lambda _: keeps_own_lines))
    files += _module_files(path, companions, old)

    backups = save([chart, *files], inputs=inputs)
    if old.modules and not companions.modules:
        with suppress(OSError):  # It goes only if it is empty.
            script_path(path).parent.rmdir()
    if source:
        _warn_of_files_left_behind(source, path)
    return backups


def _has_same_companions(chart: Path, other: Path) -> bool:
    """Tell whether two paths are one name in one folder. A link has companions of its own."""
    same_name = chart.stem.casefold() == other.stem.casefold()
    return same_name and is_same_file(chart, other) and is_same_file(chart.parent, other.parent)


def _file(path: Path, new: bytes | None, old: bytes | None) -> NewFile:
    """Describe a change to a file, which is refused if the file is no longer as it was read."""
    if new is None:
        return NewFile(path=path, write=None, edits=old or b"")
    return plain_file(path, new, edits=old or b"")


def _replaces_units(old: Companions, new: Companions, *, in_place: bool) -> bool:
    """Tell whether the .sc.json changes. Another chart's may stay if it touches no group."""
    if new.scenecontrol == old.scenecontrol:
        return False
    return in_place or new.scenecontrol is not None or b'"tg.' in (old.scenecontrol or b"")


def _own_lines(script: bytes | None) -> bytes | None:
    return chart_script.with_modules(script, [])


def _script_for(new: Companions, old: Companions) -> bytes | None:
    """Choose the output's script. It keeps the author's lines if the source brings none."""
    if _own_lines(new.script) is None and _own_lines(old.script) is not None:
        return chart_script.with_modules(old.script, list(new.modules))
    return new.script


def _module_files(chart: Path, new: Companions, old: Companions) -> list[NewFile]:
    """Describe the modules to write, and the old ones to delete unless another script has them."""
    files = [
        _module_file(script_path(chart, name), text, old.modules.get(name))
        for name, text in new.modules.items()
        if text != old.modules.get(name)
    ]
    unused = old.modules.keys() - new.modules.keys()
    if unused:
        unused -= _named_by_other_scripts(chart)
    files += [_module_file(script_path(chart, name), None, None) for name in sorted(unused)]
    return files


def _module_file(path: Path, new: bytes | None, old: bytes | None) -> NewFile:
    def is_untouched(found: Path) -> bool:
        return chart_script.is_as_named(found.stem, found.read_bytes())

    return replace(_file(path, new, old), edits=old, is_disposable=is_untouched)


def _named_by_other_scripts(chart: Path) -> set[str]:
    own = script_path(chart)
    names = set()
    for path in own.parent.glob("*.lua"):
        if not is_same_file(path, own) and not chart_script.is_module(path.stem):
            with suppress(RigError):
                names.update(chart_script.named_modules(read_bytes(path)))
    return names


def _is_superseded(chart: NewFile, old: Companions, scene: Mark, source: Source | None) -> bool:
    """Tell whether the .sc.json that is there has nothing to lose but this scene's earlier build.

    It is kept whenever its chart is, so that the two backups belong together.
    """
    try:
        if not chart.path.is_file() or not chart.is_disposable(chart.path):
            return False
        old_chart = read_chart(chart.path)
        units = UnitFile.parse(old.scenecontrol or b"")
        removal = merge.renumbering(old_chart, scene, None)
        if not unit_merge.is_untouched(units, old_chart, scene, removal):
            return False
        if source and old is source.companions:
            return True
        rest = _without_scene(old, old_chart, scene)
        if rest is None or source is None:
            return rest is None
        return rest == _without_scene(source.companions, read_chart(source.path), scene)
    except RigError:
        return False


def _without_scene(companions: Companions, chart: Chart, scene: Mark) -> bytes | None:
    return companions.updated(chart, scene, None).scenecontrol


def _warn_of_files_left_behind(source: Source, chart: Path) -> None:
    """Name the source's scripts and pictures that an output in another folder lacks."""
    folder = source.path.parent / SCRIPT_FOLDER
    own = script_path(source.path)
    missing = [
        path.name
        for path in sorted(folder.glob("*"))
        if path != own
        and not chart_script.is_module(path.stem)
        and not (chart.parent / SCRIPT_FOLDER / path.name).exists()
    ]
    if missing:
        logging.getLogger("rigcompile").warning(
            f"{chart} is in another folder than your project, so it lacks {first_few(missing)} "
            f"from {folder}. Copy them into the {SCRIPT_FOLDER} folder beside it."
        )
