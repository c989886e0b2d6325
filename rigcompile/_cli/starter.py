"""The scene that `rigcompile init` writes."""

import textwrap
from pathlib import Path

import tomlkit

from rigcompile._errors import printable
from rigcompile._io.files import path_from
from rigcompile._io.saving import chart_path_for
from rigcompile._reports import ClipFacts, ModelFacts
from rigcompile._rig.clip import MIN_MOVE_SECONDS

_COMMENT_WIDTH = 100
_BEATS_PER_SECOND = 2  # at the template's bpm

_TEMPLATE = """\
# Build it with:  rigcompile build {file} -o {chart}
# Times are beats. Remove the # from a line to use it. `rigcompile schema` lists every key.
version = 1

[song]
bpm = 120                # or tempo changes: [[0, 174], [128, 87]]
start = 0                # the chart millisecond of beat 0
span = [0, 16]           # the beats to compile
# For ArcCreate, pens are thin, coloured and smooth, and a whole song's load in seconds.
# To use them, put the next line in place of `frames_per_beat`, and raise `budget` to 250.
# scheme = "pens"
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


def starter_scene(facts: ModelFacts, model: Path, scene: Path) -> str:
    """Write the text of a commented scene that already builds.

    Args:
        facts: What `Rig.describe` tells of the model.
        model: The model's file.
        scene: Where the text will be saved.
    """
    mesh_names = [mesh["node"] or mesh["name"] for mesh in facts["meshes"]]
    model_link = path_from(scene.absolute().parent, model)
    text = _TEMPLATE.format(
        file=printable(scene.name),
        chart=printable(chart_path_for(scene, [model]).name),
        actor=_toml_key(model.stem.lower()),
        model=_toml_string(model_link.as_posix()),
        mesh=_toml_string(mesh_names[0] if mesh_names else ""),
    )
    if facts["clips"]:
        text += _clips_section(facts["clips"])
    morphs = facts["expressions"] + facts["morphs"]
    if morphs:
        comment = _list_in_comment("Morph targets", morphs)
        text += _MORPHS.format(names=comment, key=_toml_key(morphs[0]))
    return text


def _clips_section(clips: list[ClipFacts]) -> str:
    """List the clips, and play the first that moves, fitted to whole beats."""
    names = [clip["name"] or str(index) for index, clip in enumerate(clips)]
    moves = [index for index, clip in enumerate(clips) if clip["duration"] > MIN_MOVE_SECONDS]
    first = moves[0] if moves else 0
    beats = round(_BEATS_PER_SECOND * clips[first]["duration"])
    return _CLIPS.format(
        names=_list_in_comment("Clips", names),
        first=_toml_string(names[first]),
        key=_toml_key(names[first]),
        beats=max(beats, 1),
        last=_toml_string(names[-1]),
    )


def _toml_string(value: str) -> str:
    """Quote and escape a value."""
    return printable(tomlkit.string(value).as_string())


def _toml_key(name: str) -> str:
    """Quote and escape a key, unless it can go bare."""
    return printable(tomlkit.key(name).as_string())


def _list_in_comment(title: str, names: list[str]) -> str:
    """List names after a title, in a TOML comment of as many lines as it takes."""
    listed = printable(", ".join(names))
    return textwrap.fill(
        f"{title}: {listed}",
        width=_COMMENT_WIDTH,
        initial_indent="# ",
        subsequent_indent="#   ",
        break_on_hyphens=False,
    )
