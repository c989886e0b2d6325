"""The scene that `rigcompile init` writes."""

import json
import os
import re
import textwrap
from pathlib import Path
from typing import Any

_TEMPLATE = """\
# Build it with:  rigcompile build {file} -o {stem}.aff
# Times are beats. Remove the # from a line to use it. `rigcompile schema` lists every key.
version = 1

[song]
bpm = 120                # or tempo changes: [[0, 174], [128, 87]]
start = 0                # the chart millisecond of beat 0
span = [0, 16]           # the beats to compile
frames_per_beat = 12     # Moves that last whole beats then reuse their drawings.

[actor.{actor}]
model = {model}
place = "center"         # or "left" or "right", beside the track and with finer lines
style = "auto"           # or "contour", "wire" or "bones"
budget = 150             # the most arcs in one frame
# yaw = 0                # degrees; 0 faces the viewer
# hide = [{mesh}]
"""
_CLIPS = """
{names}
play = {first}
clip.{key}.beats = {beats}  # One cycle takes this many beats.

# To change move on the beat, use these two lines in place of `play` above:
# play = [[0, {first}], [8, {last}]]
# fade = 0.5
"""
_MORPHS = """
{names}
# morph.{key} = [[3, 0], [4, 1], [7, 1], [8, 0]]
"""


def starter_scene(facts: dict[str, Any], model: Path, scene: Path) -> str:
    """A commented scene for a model that `Rig.describe` gave these facts about."""
    try:
        link = Path(os.path.relpath(model, scene.absolute().parent))
    except ValueError:  # They are on different Windows drives.
        link = model.absolute()
    mesh = next((mesh["node"] or mesh["name"] for mesh in facts["meshes"]), "")
    text = _TEMPLATE.format(
        file=scene.name,
        stem=scene.stem,
        actor=_key(model.stem.lower()),
        model=_text(link.as_posix()),
        mesh=_text(mesh),
    )
    if clips := facts["clips"]:
        names = [clip["name"] or str(index) for index, clip in enumerate(clips)]
        first = next((index for index, clip in enumerate(clips) if clip["duration"] > 0.25), 0)
        beats = max(1, round(2 * clips[first]["duration"]))
        text += _CLIPS.format(
            names=_comment("Clips", names),
            first=_text(names[first]),
            key=_key(names[first]),
            beats=beats,
            last=_text(names[-1]),
        )
    if morphs := facts["expressions"] + facts["morphs"]:
        text += _MORPHS.format(names=_comment("Morph targets", morphs), key=_key(morphs[0]))
    return text


def _text(value: str) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else _text(name)


def _comment(title: str, names: list[str]) -> str:
    listed = re.sub(r"[\x00-\x1f\x7f]", " ", ", ".join(names))
    return textwrap.fill(
        f"{title}: {listed}",
        100,
        initial_indent="# ",
        subsequent_indent="#   ",
        break_on_hyphens=False,
    )
