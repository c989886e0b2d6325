"""An ArcCreate package: a zip with an index, a project file, the chart and its audio."""

import json
import re
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from rigcompile._errors import RigError, located
from rigcompile._io.files import read_bytes


@dataclass(frozen=True)
class Package:
    name: str
    audio: Path | None
    base_bpm: float
    trace_colour: str  # #RRGGBB or #RRGGBBAA
    needs_hidegroup: bool
    scenecontrol: (
        Path | None
    )  # the editor's .sc.json for the author's chart, without which the app ignores theirs

    def write(self, file: BinaryIO, chart: bytes) -> None:
        if not self.audio:
            raise RigError(
                "a package needs the song. Give --audio base.ogg, or `audio` under [song]."
            )
        if self.audio.suffix.lower() not in (".ogg", ".wav"):
            raise RigError(
                f"{self.audio}: ArcCreate plays only .ogg and .wav. Convert the audio to one of those."
            )
        if self.needs_hidegroup:
            raise RigError(
                "ArcCreate's app cannot play the near scheme from a package. Use --scheme parked."
            )
        folder, audio = re.sub(r"[^\w-]", "_", self.name), "base" + self.audio.suffix.lower()
        files = {"2.aff": chart, "project.arcproj": self._project(audio).encode("utf-8", "replace")}
        for name, path in ((audio, self.audio), ("2.sc.json", self.scenecontrol)):
            if path:
                with located(str(path)):
                    files[name] = read_bytes(path)
        identifier = f"rigcompile.{folder}.{zlib.crc32(files[audio]):08x}"  # One model may dance to many songs.
        index = (
            f"- directory: {_text(folder)}\n  identifier: {_text(identifier)}\n"
            "  settingsFile: project.arcproj\n  version: 0\n  type: level\n"
        )
        with zipfile.ZipFile(file, "w") as archive:
            for name, data in {
                "index.yml": index.encode(),
                **{f"{folder}/{key}": files[key] for key in files},
            }.items():
                archive.writestr(
                    zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED
                )  # No date, so reruns are equal.

    def _project(self, audio: str) -> str:
        colour = self.trace_colour.upper().ljust(9, "F")
        return f"""\
lastOpenedChartPath: 2.aff
charts:
- chartPath: 2.aff
  audioPath: {audio}
  baseBpm: {self.base_bpm:g}
  bpmText: "{self.base_bpm:g}"
  syncBaseBpm: false
  title: {_text(self.name)}
  composer: ""
  difficulty: Future ?
  difficultyColor: "#482B54FF"
  chartConstant: 0
  previewStart: 0
  previewEnd: 5000
  colors:
    trace: "{colour}"
    shadow: "#00000000"
"""


def _text(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)  # A JSON string is a YAML string.
