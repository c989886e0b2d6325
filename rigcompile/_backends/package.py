"""An ArcCreate package: a zip with an index, a project file, the chart and all that it needs."""

import re
import zipfile
import zlib
from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from typing import BinaryIO

from rigcompile._backends.package_files import ProjectFiles
from rigcompile._chart.companions import Companions, scenecontrol_path, script_path
from rigcompile._errors import RigError, located, printable
from rigcompile._io.files import read_bytes

_PROJECT_FILE = "project.arcproj"
_INDEX_FILE = "index.yml"

# Every escape is matched, so that an escaped backslash is never taken for the start of another.
_YAML_ESCAPE = re.compile(r"\\(?:U(?P<code_point>[0-9A-F]{8})|.)")


@dataclass(frozen=True, kw_only=True)
class Package:
    """What goes into an .arcpkg beside the chart.

    Attributes:
        name: The level's title.
        audio: The song, without which `write` refuses.
        base_bpm: The bpm that the chart was written for.
        trace_colour: "#RRGGBB" or "#RRGGBBAA".
        needs_hidegroup: Whether the chart shows wrongly without hidegroup, which `write` refuses.
        companions: The chart's .sc.json and its scripts.
        project: What the author's project adds.
    """

    name: str
    audio: Path | None
    base_bpm: float
    trace_colour: str
    needs_hidegroup: bool
    companions: Companions = field(default_factory=Companions)
    project: ProjectFiles = field(default_factory=ProjectFiles)

    def write(self, file: BinaryIO, chart: bytes) -> None:
        """Write the package round a chart's text. The same inputs always give the same bytes."""
        from rigcompile._backends.package_audio import playable_audio  # It loads libsndfile.

        if not self.audio:
            raise RigError(
                "a package needs the song. Give --audio base.ogg, or `audio` under [song]."
            )
        if self.needs_hidegroup:
            raise RigError(
                "ArcCreate's app cannot play the near scheme from a package. Use --scheme parked."
            )

        folder = re.sub(r"[^\w-]", "_", self.name)
        song = _read_file(self.audio)
        with located(str(self.audio)):
            audio_file, audio = playable_audio(song)
        # One model may dance to many songs, so the song is part of the identifier.
        identifier = f"rigcompile.{folder}.{zlib.crc32(song):08x}"

        made = {
            self.project.chart_file: chart,
            _PROJECT_FILE: self._project_yaml(audio_file),
            audio_file: audio,
            **self._companion_entries(),
        }
        with zipfile.ZipFile(file, "w") as archive:
            _add(archive, _INDEX_FILE, _index_yaml(folder, identifier))
            for name, data in made.items():
                _add(archive, f"{folder}/{name}", data)
            for name, path in self.project.files.items():
                if name not in made:
                    _add(archive, f"{folder}/{name}", _read_file(path))

    def _companion_entries(self) -> dict[str, bytes]:
        chart = Path(self.project.chart_file)
        contents = {
            scenecontrol_path(chart): self.companions.scenecontrol,
            script_path(chart): self.companions.script,
        }
        for name, module in self.companions.modules.items():
            contents[script_path(chart, name)] = module
        return {path.as_posix(): data for path, data in contents.items() if data}

    def _project_yaml(self, audio_file: str) -> bytes:
        """Write the project file, which holds the settings of the level's one chart."""
        trace_rgba = self.trace_colour.upper().ljust(len("#RRGGBBAA"), "F")
        bpm_text = f"{self.base_bpm:g}"
        chart_file = self.project.chart_file
        settings = {
            "chartPath": chart_file,
            "audioPath": audio_file,
            "baseBpm": float(bpm_text),
            "bpmText": bpm_text,
            "syncBaseBpm": False,
            "title": self.name,
            "composer": "",
            "difficulty": "Future ?",
            "difficultyColor": "#482B54FF",
            "chartConstant": 0,
            "previewStart": 0,
            "previewEnd": 5000,
            "colors": {"trace": trace_rgba, "shadow": "#00000000"},
            **self.project.settings,
        }
        return _dump_yaml({"lastOpenedChartPath": chart_file, "charts": [settings]})


def _add(archive: zipfile.ZipFile, name: str, data: bytes) -> None:
    # A bare ZipInfo has a fixed date, where a name alone would get the present time.
    archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)


def _index_yaml(folder: str, identifier: str) -> bytes:
    """Write the index, which lists the package's one level."""
    level = {
        "directory": folder,
        "identifier": identifier,
        "settingsFile": _PROJECT_FILE,
        "version": 0,
        "type": "level",
    }
    return _dump_yaml([level])


def _dump_yaml(document: object) -> bytes:
    """Write YAML in UTF-8, with keys in their order and each string double-quoted on one line.

    PyYAML would quote only what it would misread itself. ArcCreate's reader, YamlDotNet, has other
    rules for which bare words are numbers, booleans or null.
    """
    import yaml  # Not at the top: only a package needs it.

    class QuotingDumper(yaml.SafeDumper):
        """A subclass, so that the representer does not change PyYAML for the rest of a program."""

    def represent_string(dumper: QuotingDumper, value: str) -> yaml.ScalarNode:
        # A file's name can hold lone surrogates, which are not characters in YAML.
        valid = value.encode("utf-8", "replace").decode()
        # YAML's own escapes would hand control characters on to the app.
        return dumper.represent_scalar("tag:yaml.org,2002:str", printable(valid), style='"')

    QuotingDumper.add_representer(str, represent_string)
    text = yaml.dump(document, Dumper=QuotingDumper, sort_keys=False, allow_unicode=True, width=inf)
    return _YAML_ESCAPE.sub(_unescape_astral, text).encode()


def _unescape_astral(escape: re.Match[str]) -> str:
    """Restore a character past U+FFFF, such as an emoji, which PyYAML always escapes in quotes."""
    code_point = escape["code_point"]
    return chr(int(code_point, 16)) if code_point else escape[0]


def _read_file(path: Path) -> bytes:
    with located(str(path)):
        return read_bytes(path)
