"""Opening a chart to look at it, whether it is a file or inside an ArcCreate package."""

import io
import logging
import posixpath
import zipfile
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rigcompile import _limits
from rigcompile._chart.folders import DiskFolder, inner_name
from rigcompile._chart.reader import ZIP_MAGIC, Chart, parse_chart
from rigcompile._chart.statements import read_number
from rigcompile._errors import RigError, first_few, located
from rigcompile._io.files import file_on_disk, read_bytes
from rigcompile._io.text import decode_text

_INDEX_FILE = "index.yml"
_SUFFIX = ".arcpkg"
_EXPORT_AGAIN = "Export the package again."
# Only with these does zipfile unpack no more than it is asked for.
_COMPRESSIONS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
# RuntimeError is for a password, and for a feature that zipfile lacks.
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError)


class _Archive:
    """A zip in memory, with a limit on all that is unpacked from it."""

    def __init__(self, path: Path, data: bytes) -> None:
        self.path = path
        self._unpacked_bytes = 0
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except _ZIP_ERRORS:
            raise RigError(f"this package is damaged or cut short. {_EXPORT_AGAIN}") from None
        self.entries = {info.filename.replace("\\", "/"): info for info in self._zip.infolist()}

    def read(self, name: str, limit: int = _limits.UNPACKED_BYTES) -> bytes:
        """Unpack one file, of at most `limit` bytes."""
        if name not in self.entries:
            raise RigError(f"no such file in the package. {_EXPORT_AGAIN}")
        info = self.entries[name]
        total = self._unpacked_bytes + info.file_size
        _limits.check(info.file_size, limit, "unpacked bytes", "Use a smaller file.")
        _limits.check(total, _limits.UNPACKED_BYTES, "unpacked bytes", "Use smaller files.")
        if info.compress_type not in _COMPRESSIONS:
            raise RigError(f"it is not compressed with Deflate. {_EXPORT_AGAIN}")
        self._unpacked_bytes = total
        try:
            with self._zip.open(info) as file:
                return file.read(info.file_size + 1)  # The stated size may be false.
        except _ZIP_ERRORS:
            raise RigError(f"it is damaged, or needs a password. {_EXPORT_AGAIN}") from None


@dataclass(frozen=True)
class _PackageFolder:
    """A `ChartFolder` in a package."""

    archive: _Archive
    directory: str

    def has(self, name: str) -> bool:
        """Tell whether it holds this file."""
        try:
            return self._entry(name) in self.archive.entries
        except RigError:
            return False

    def read(self, name: str) -> bytes:
        """Read a file, or raise a `RigError` that does not name it."""
        return self.archive.read(self._entry(name))

    def path_of(self, name: str) -> Path:
        """Give the package's path, which is the same for every file in it."""
        return self.archive.path

    def _entry(self, name: str) -> str:
        return posixpath.join(self.directory, inner_name(name))


def open_chart(path: Path) -> Chart:
    """Read an .aff file, an .arcpkg, or `LEVEL.arcpkg/3.aff` for one of a package's charts."""
    path, wanted = split_package_path(path)
    with located(str(path)):
        data = read_bytes(path)
        if data.startswith(ZIP_MAGIC) or wanted:
            chart = _read_packaged_chart(_Archive(path, data), wanted)
        else:
            chart = parse_chart(data, DiskFolder(path.parent), path.name)
        has_chart_header = chart.has_header and "AudioOffset" in chart.header
        if not chart.first_timing and not has_chart_header:
            raise RigError("this is not a chart: it has no timing(...) line. Give an .aff file.")
        return chart


def find_trace_colour(chart: Chart) -> str:
    """Find a chart's colour of traces in its package, or in a project file beside it. Else ""."""
    if not isinstance(chart.folder, DiskFolder):
        return chart.project_trace_colour
    return _trace_colour(project_settings(chart.folder, chart.name, "Give --trace-color."))


def project_settings(folder: DiskFolder, chart_name: str, way_out: str) -> dict[str, Any]:
    """Find a chart's settings in a project file beside it, with every value as text. Else {}."""
    for path in sorted(folder.root.glob("*.arcproj")):
        with located(str(path)):
            data = folder.read(path.name)
            _limits.check(len(data), _limits.YAML_BYTES, "bytes", way_out)
            project = _parse_yaml(data, way_out)
        charts = project.get("charts") if isinstance(project, dict) else None
        for settings in _tables(charts):
            if _text(settings, "chartPath") == chart_name:
                return settings
    return {}


def split_package_path(path: Path) -> tuple[Path, str]:
    """Split a path into the file on the disk, and the name of a chart in it, which may be empty."""
    holder = file_on_disk(path)
    if holder != path and holder.suffix.lower() == _SUFFIX:
        return holder, path.relative_to(holder).as_posix()
    return path, ""


def _read_packaged_chart(archive: _Archive, wanted: str) -> Chart:
    """Read the chart of this name or, with no name, the one that the editor last had open."""
    settings_by_entry, last_opened = _list_charts(archive)
    names = first_few([repr(entry) for entry in settings_by_entry])
    if wanted:
        matching = [entry for entry in settings_by_entry if f"/{entry}".endswith(f"/{wanted}")]
        if not matching:
            raise RigError(f"it has no chart {wanted!r}. Choose from {names}.")
        entry = matching[0]
    else:
        entry = last_opened if last_opened in settings_by_entry else next(iter(settings_by_entry))
        if len(settings_by_entry) > 1:
            logging.getLogger("rigcompile").warning(
                f"warning: only {entry!r} is read, of {names}. "
                f"For another, put its name after the package's: {archive.path.name}/NAME.aff."
            )

    directory, name = posixpath.split(entry)
    with located(repr(entry)):
        chart = parse_chart(archive.read(entry), _PackageFolder(archive, directory), name)
    settings = settings_by_entry[entry]
    return replace(
        chart,
        project_bpm=_base_bpm(settings),
        project_trace_colour=_trace_colour(settings),
        project_audio=_text(settings, "audioPath"),
    )


def _list_charts(archive: _Archive) -> tuple[dict[str, dict[str, Any]], str]:
    """Find each chart's settings by its name in the zip, and the chart that was last open."""
    if _INDEX_FILE not in archive.entries:
        raise RigError(
            f"this archive is no ArcCreate package: it has no {_INDEX_FILE}. "
            "Unzip it, and give the .aff chart."
        )
    settings_by_entry = {}
    last_opened = ""
    for level in _tables(_read_yaml(archive, _INDEX_FILE)):
        if _text(level, "type").lower() == "level":
            directory = _text(level, "directory")
            project = _read_yaml(archive, _join(directory, _text(level, "settingsFile")))
            if not isinstance(project, dict):
                continue
            last_opened = last_opened or _join(directory, _text(project, "lastOpenedChartPath"))
            for settings in _tables(project.get("charts")):
                entry = _join(directory, _text(settings, "chartPath"))
                settings_by_entry[entry] = settings
    if not settings_by_entry:
        raise RigError(f"this package lists no level with a chart. {_EXPORT_AGAIN}")
    return settings_by_entry, last_opened


def _base_bpm(settings: dict[str, Any]) -> float | None:
    bpm = abs(read_number(_text(settings, "baseBpm")))
    return bpm if bpm > 0 else None


def _trace_colour(settings: dict[str, Any]) -> str:
    colours = settings.get("colors")
    return _text(colours, "trace") if isinstance(colours, dict) else ""


def _join(directory: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(directory, name).replace("\\", "/"))


def _read_yaml(archive: _Archive, name: str) -> object:
    """Read YAML with every value as text, so that a level may be called `no` or `007`."""
    with located(repr(name)):
        return _parse_yaml(archive.read(name, _limits.YAML_BYTES), _EXPORT_AGAIN)


def _parse_yaml(data: bytes, way_out: str) -> object:
    import yaml  # Not at the top: only a project needs it.

    try:
        return yaml.load(decode_text(data), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError):
        raise RigError(f"it cannot be read as YAML. {way_out}") from None


def _tables(value: object) -> list[dict[str, Any]]:
    """List the maps in what should be a YAML list of them."""
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, dict)]


def _text(table: dict[str, Any], key: str) -> str:
    value = table.get(key)
    return value if isinstance(value, str) else ""
