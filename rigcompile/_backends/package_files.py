"""What a package takes from the author's project: all that ArcCreate's own exporter would pack."""

import logging
from dataclasses import dataclass, field
from math import isnan
from pathlib import Path
from typing import Any

from rigcompile._chart.chart_script import is_module
from rigcompile._chart.companions import SCRIPT_FOLDER
from rigcompile._chart.folders import DiskFolder, inner_name
from rigcompile._chart.packages import project_settings
from rigcompile._chart.reader import Chart
from rigcompile._chart.statements import read_number
from rigcompile._errors import RigError, first_few, located

DEFAULT_CHART_FILE = "2.aff"  # Charts are named by difficulty, and 2 is Future.

_ARC_SOUND = 8  # which of an arc's arguments names its hit sound
# Each setting that names a file, and the usual names of that file where there is no project file.
_MEDIA = {
    "jacketPath": ("base.jpg", "base.png", "1080_base.jpg", "jacket.jpg", "jacket.png"),
    "backgroundPath": ("bg.jpg", "bg.png", "background.jpg", "background.png"),
    "videoPath": (),
}
_USUAL_AUDIO = ("base.ogg", "base.wav")
_CREDITS = ("composer", "charter", "alias", "illustrator", "searchTags")
_TEXT_SETTINGS = (*_CREDITS, "difficulty", "difficultyColor")
_NUMBER_SETTINGS = {"chartConstant": float, "previewStart": int, "previewEnd": int}
_SKIN_PARTS = ("side", "note", "particle", "track", "accent", "singleLine")
_YAML_NULLS = ("", "~", "null")


@dataclass(frozen=True, kw_only=True)
class ProjectFiles:
    """The author's part in a package.

    Attributes:
        chart_file: What to call the chart.
        files: The files to copy, by their names from the chart's folder.
        settings: The chart's own settings, as a project file has them.
        audio: The project's song.
    """

    chart_file: str = DEFAULT_CHART_FILE
    files: dict[str, Path] = field(default_factory=dict)
    settings: dict[str, object] = field(default_factory=dict)
    audio: Path | None = None


def find_project_files(chart: Chart, path: Path) -> ProjectFiles:
    """Find what belongs to the author's chart. Warn of what it names but does not have."""
    for file, line, message in chart.includes.broken:
        with located(f"{path.parent / (file or path.name)}, line {line}"):
            raise RigError(f"a package would lack this {message}")
    folder = DiskFolder(path.parent)
    stated = project_settings(folder, path.name, "Save the project again in ArcCreate's editor.")
    settings = _carried_settings(stated)

    names = [*chart.includes.files, *_hit_sounds(chart), *_script_files(folder, path)]
    for key, usual in _MEDIA.items():
        name = _text(stated, key) if stated else next(filter(folder.has, usual), "")
        if name and folder.has(name):
            settings[key] = inner_name(name)
        if name:
            names.append(name)
    missing = sorted({name for name in names if not _can_pack(folder, name)})
    if missing:
        logging.getLogger("rigcompile").warning(
            f"warning: the package lacks {first_few([repr(name) for name in missing])}. Put what "
            f"the chart needs into its folder, {path.parent}, and build again."
        )
    files = {inner_name(name): folder.path_of(name) for name in names if name not in missing}

    # Under another name, the chart would take the place of an included file, or get its script.
    default_stem = Path(DEFAULT_CHART_FILE).stem
    clashing = {DEFAULT_CHART_FILE, f"{SCRIPT_FOLDER}/{default_stem}.lua"} & files.keys()
    songs = [path.parent / name for name in _USUAL_AUDIO]
    if folder.has(_text(stated, "audioPath")):
        songs.insert(0, folder.path_of(_text(stated, "audioPath")))
    return ProjectFiles(
        chart_file=path.name if stated or clashing else DEFAULT_CHART_FILE,
        files=files,
        settings=settings,
        audio=next(filter(Path.is_file, songs), None),
    )


def _can_pack(folder: DiskFolder, name: str) -> bool:
    """Tell whether a file is in the folder, and has a name that a zip can hold."""
    return folder.has(name) and name.encode("utf-8", "replace").decode() == name


def _hit_sounds(chart: Chart) -> list[str]:
    """List the files of the arctaps' sounds. `clap`, `clap_wav` and `clap.wav` are all clap.wav."""
    arcs = (arc for group in chart.all_groups if not group.mark for arc in group.of("arc"))
    sounds = {arc.word(_ARC_SOUND) for arc in arcs if arc.arctaps} - {"", "none"}
    stems = (each[:-4] if each.endswith(("_wav", ".wav")) else each for each in sorted(sounds))
    return [f"{stem}.wav" for stem in stems]


def _script_files(folder: DiskFolder, chart: Path) -> list[str]:
    """List `Scenecontrol/`, but for backups, packages, and the scripts that a build writes anew."""
    names = []
    for path in sorted((folder.root / SCRIPT_FOLDER).rglob("*")):
        name = path.relative_to(folder.root).as_posix()
        is_rewritten = is_module(path.stem) or name == f"{SCRIPT_FOLDER}/{chart.stem}.lua"
        is_left_over = path.suffix.rstrip("0123456789").lower() in (".bak", ".arcpkg")
        if path.is_file() and not is_rewritten and not is_left_over:
            names.append(name)
    return names


def _carried_settings(stated: dict[str, Any]) -> dict[str, object]:
    """Copy the credits, the difficulty and the skin. The project file was read as text only."""
    settings: dict[str, object] = {**_texts(stated, _TEXT_SETTINGS)}
    for key, kind in _NUMBER_SETTINGS.items():
        number = read_number(_text(stated, key))
        if not isnan(number):
            settings[key] = kind(number)
    skin = stated.get("skin")
    if isinstance(skin, dict):
        settings["skin"] = _texts(skin, _SKIN_PARTS)
    return settings


def _texts(table: dict[str, Any], keys: tuple[str, ...]) -> dict[str, str]:
    return {key: _text(table, key) for key in keys if _text(table, key)}


def _text(table: dict[str, Any], key: str) -> str:
    value = table.get(key)
    return value if isinstance(value, str) and value not in _YAML_NULLS else ""
