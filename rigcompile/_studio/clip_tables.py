"""The `clip.NAME` tables that cues need: to keep to the beat, or to start part of the way in."""

import json
from collections.abc import Container
from typing import Any

import numpy as np

from rigcompile._bind.actors import BoundActor
from rigcompile._bind.clips import table_source
from rigcompile._bind.models import Models
from rigcompile._errors import RigError
from rigcompile._graph.clips import ClipNode
from rigcompile._graph.machines import Sequence
from rigcompile._humanoid.bounce import find_beat, measure_bounce
from rigcompile._rig.clip import Clip
from rigcompile._rig.model import Model
from rigcompile._scene.schema_graph import ClipSpec
from rigcompile._scene.toml import Tree
from rigcompile._studio.downloads import numbered_names
from rigcompile._studio.page_messages import ClipEntry, PlayableClip

LONGEST_LOOP = 12.0  # seconds; a longer clip is taken for a dance

_USUAL_BEATS = 8.0  # that a machine, a blend or a still pose is given


def unused_name(name: str, taken: Container[str]) -> str:
    """Number a name, if it is taken."""
    return next(each for each in numbered_names(name) if each not in taken)


def make_playable(entry: ClipEntry, source: Model, actor: Tree, bpm: float) -> PlayableClip:
    """Find the name that plays an entry of the catalogue, with a table that puts it on the beat.

    Args:
        entry: What to play.
        source: The model or the motion that it is a clip of.
        actor: The actor's table in the scene.
        bpm: The song's.
    """
    name = entry["name"]
    if entry["index"] is None:
        return PlayableClip(name=name, table=None, beats=_USUAL_BEATS)
    clip = source.find_clip(entry["index"])
    beats = clip.duration * bpm / 60 or _USUAL_BEATS
    # A table would also change the clip where it is played already.
    if entry["kind"] == "table" or (entry["kind"] == "own" and _mentions(actor, name)):
        return PlayableClip(name=name, table=None, beats=beats)

    table: dict[str, Any] = {}
    if entry["kind"] == "motion":
        table["file"] = entry["file"]
        if len(source.keyed_clips) > 1:
            is_unique = source.clip_labels.count(name) == 1
            table["source"] = name if is_unique else entry["index"]
        name = unused_name(name, _table_names(actor))
    if "beats" not in actor and "clip_bpm" not in actor:
        table |= _timing(source, clip, beats)
    return PlayableClip(name=name, table=table or None, beats=table.get("beats", beats))


def trim_cue(
    actor: BoundActor, table: Tree, models: Models, *, track: int, cue: int, beat: float
) -> PlayableClip:
    """Find the clip that, entered at another beat, goes on exactly as a cue's does.

    Args:
        actor: Whose cue it is.
        table: That actor's table in the scene.
        models: The scene's.
        track: 0 for the base, and then the layers.
        cue: Its index in the track's sequence.
        beat: Where it is to start.
    """
    node = actor.motion.tracks[track].node
    entered = 0.0
    if isinstance(node, Sequence):
        entered = node.switches[cue].time
        node = node.switches[cue].node
    if not isinstance(node, ClipNode) or not node.cyclic:
        raise RigError(f"{node.name} is no clip that moves, so it cannot be trimmed. Move it.")

    name = node.name
    clip_table = dict(table.get("clip", {}).get(name, {}))
    playing = node.play(entered, node.phase_from(entered))
    (reached,) = playing.clip_seconds(actor.motion.tempo.seconds(np.array([beat]))).tolist()
    is_cut_to_beats = name in actor.dances and node.clip.duration > LONGEST_LOOP
    if node.timing.loop and (reached >= node.clip.start or not is_cut_to_beats):
        reached = node.clip.start + (reached - node.clip.start) % node.clip.duration

    file = clip_table.get("file") or next(iter(actor.spec.motion), None)
    source = models.of_motion_file(file) if file else actor.figure.model
    wanted = table_source(name, actor.spec.clip.get(name, ClipSpec()), source)
    if wanted == name:  # The new table may get another name.
        clip_table["source"] = name
    whole = source.find_clip(wanted)
    start = max(clip_table.get("range", [whole.start])[0], whole.start)
    clip_table["offset"] = round(max(reached - start, 0), 4)
    clip_table.pop("first_beat", None)
    clip_table.pop("lands", None)

    # Its own table is reused if it has been trimmed before, and only this cue plays it.
    is_private = "offset" in table.get("clip", {}).get(name, {}) and _mentions(table, name) == 2
    if not is_private:
        name = unused_name(name, {name, *_table_names(table), *source.clip_labels})
    return PlayableClip(name=name, table=clip_table, beats=_USUAL_BEATS)


def _timing(source: Model, clip: Clip, beats: float) -> dict[str, Any]:
    """Put a dance's own beats on the song's, and make a short loop last whole beats."""
    if not clip.duration or not source.moves_body:
        return {}
    if clip.duration <= LONGEST_LOOP:
        return {"beats": max(round(beats), 1)}
    return {"bpm": "auto"} if find_beat(measure_bounce(source, clip)) else {}


def _table_names(actor: Tree) -> set[str]:
    return {name for kind in ("clip", "blend", "machine") for name in actor.get(kind, {})}


def _mentions(actor: Tree, name: str) -> int:
    """Count the keys and the values in an actor's table that are this name."""
    return json.dumps(actor).count(json.dumps(name))
