"""Putting downloads into a scene: each where it belongs, with the dance on the song's beat."""

from collections.abc import Callable
from dataclasses import replace
from math import floor
from pathlib import Path, PurePosixPath
from typing import Any

from rigcompile._cache import Cache
from rigcompile._chart.beat import find_chart_beat
from rigcompile._chart.reader import read_chart
from rigcompile._errors import RigError
from rigcompile._graph.clips import ClipNode
from rigcompile._humanoid.bounce import find_beat, measure_bounce
from rigcompile._pipeline.read import read_file
from rigcompile._pipeline.rehearse import read_cast
from rigcompile._rig.clip import MIN_MOVE_SECONDS
from rigcompile._rig.model import Model
from rigcompile._scene.scene import Scene, scene_of_text
from rigcompile._scene.toml import KeyPath, Tree, parse_toml
from rigcompile._studio.catalogue import clip_name
from rigcompile._studio.clip_tables import LONGEST_LOOP, make_playable, unused_name
from rigcompile._studio.downloads import Download, short_name
from rigcompile._studio.operations import Edit
from rigcompile._studio.page_messages import Added, ClipEntry
from rigcompile._studio.song import describe_song
from rigcompile._studio.steps import take_step
from rigcompile._studio.view import without_path

_ORDER = ("chart", "song", "model", "motion", "face", "camera", "refused")
_PLACES = ("right", "left", "center")  # for those who come after the first


def choose_roles(
    downloads: list[Download], *, has_actor: bool, wanted: str | None
) -> list[Download]:
    """Decide which downloads are used, and as what, in the order in which they are added.

    Args:
        downloads: All that was dropped at once.
        has_actor: Whether the scene has one already.
        wanted: "model" or "motion", if the user has said which they are adding.
    """
    models = [each for each in downloads if each.kind == "model"]
    others = [each for each in downloads if each.kind != "model"]

    # Mixamo's dances come with a body. Of several models, as in a pack, one is the character.
    def is_dance(model: Download) -> bool:
        return model.seconds > 0 and (wanted == "motion" or model.name.lower().endswith(".fbx"))

    characters = [each for each in models if not is_dance(each)]
    if not characters and (wanted == "model" or not has_actor):
        characters = models
    lead = max(characters, key=lambda each: each.triangles, default=None)
    chosen = [lead] if lead else []
    chosen += [replace(each, kind="motion") for each in models if is_dance(each) and each != lead]

    # A song's folder has a chart for each difficulty, and sounds for its notes.
    charts = sorted((each for each in others if each.kind == "chart"), key=_chart_rank)
    songs = sorted((each for each in others if each.kind == "song"), key=lambda each: -each.seconds)
    chosen += charts[:1] + songs[:1]
    chosen += [each for each in others if each.kind not in ("chart", "song")]
    return sorted(chosen, key=lambda each: (_ORDER.index(each.kind), -each.seconds))


def _chart_rank(chart: Download) -> tuple[bool, str]:
    return PurePosixPath(chart.name).name != "2.aff", chart.name


class Casting:
    """Gathers the edits that add some downloads to a scene. One that does not fit is left out."""

    def __init__(self, path: Path, text: str, actor: str | None, cache: Cache) -> None:
        """Start from a scene's text. Motions go to `actor`, or to one that is added."""
        self.text = text
        self.edits: list[Edit] = []
        self._path = path
        self._actor = actor or ""
        self._cache = cache
        self._has_new_dance = False
        self._keeps_span = False  # A new actor stays as long as the one that it joins.

    def add_all(self, downloads: list[Download]) -> list[Added]:
        """Add each, and then let the actor dance for as long as the dance and the song last."""
        added = [self._try_to_add(download) for download in downloads]
        is_timed = any(each["kind"] in ("chart", "song", "model", "motion") for each in added)
        if is_timed and not self._keeps_span:
            self._fit_span()
        return added

    def _try_to_add(self, download: Download) -> Added:
        if download.kind == "refused":
            return Added(name=download.name, kind="refused", reason=download.reason)
        adders: dict[str, Callable[[str], None]] = {
            "chart": self._add_chart,
            "song": lambda name: self._set(("song", "audio"), name),
            "model": self._add_model,
            "motion": self._add_motion,
            "face": self._add_face,
            "camera": lambda name: self._set_own("camera", name),
        }
        before = self.text, self.edits.copy(), self._actor, self._has_new_dance, self._keeps_span
        try:
            adders[download.kind](download.name)
            if self._actor:
                read_cast(self._scene(), self._cache)
        except RigError as error:
            self.text, self.edits, self._actor, self._has_new_dance, self._keeps_span = before
            reason = without_path(self._path, error)
            return Added(name=download.name, kind="refused", reason=reason)
        return Added(name=download.name, kind=download.kind, reason="")

    def _add_chart(self, name: str) -> None:
        has_beat = find_chart_beat(read_chart(self._path.parent / name, self._cache))
        self._set(("song", "chart"), name)
        for key in ("bpm", "start"):  # Without them, the chart's first timing counts.
            self._set(("song", key), "auto" if has_beat else None)

    def _add_model(self, name: str) -> None:
        actors = self._tree().get("actor", {})
        leader = actors.get(self._actor, {})
        self._actor = unused_name(short_name(name), actors)
        self._set_own("model", name)
        taken = [actor.get("place", "center") for actor in actors.values()]
        if actors:
            self._set_own("place", min(_PLACES, key=taken.count))
            self._keeps_span = "span" in leader
            self._set_own("span", leader.get("span"))

        model = read_file(self._path.parent / name, self._cache, False, is_motion=False)
        moves = [i for i in model.keyed_clips if model.clips[i].duration > MIN_MOVE_SECONDS]
        if not moves:
            self._dance_along(leader)
        else:
            dances = [index for index in moves if "danc" in model.clips[index].name.lower()]
            index = (dances or moves)[0]
            label = model.clip_labels[index]
            entry = ClipEntry(name=label, kind="own", file=None, index=index, seconds=None)
            self._set_own("play", self._add_clip(entry, model))

    def _dance_along(self, leader: Tree) -> None:
        """Give a new actor another's motions and its cues, if they suit it."""
        clips = {name: table for name, table in leader.get("clip", {}).items() if "file" in table}
        before = self.text, self.edits.copy()
        try:
            self._set_own("clip", clips or None)
            self._set_own("play", leader.get("play") if clips else None)
            read_cast(self._scene(), self._cache)
        except RigError:
            self.text, self.edits = before

    def _add_motion(self, name: str) -> None:
        source = self._read_motion(name)
        index = source.keyed_clips[0]
        if not self._has_new_dance and source.clips[index].duration > LONGEST_LOOP:
            self._take_beat_from(source, index)
        playable = self._add_motion_clip(name, source)
        if not self._has_new_dance and self._plays_one_clip():
            self._set_own("play", playable)
        self._has_new_dance = True

    def _add_face(self, name: str) -> None:
        """Lay lips over the dance, in its time."""
        playable = self._add_motion_clip(name, self._read_motion(name))
        actor = self._own_table()
        dance = actor["clip"].get(actor["play"], {}) if isinstance(actor.get("play"), str) else {}
        if "bpm" in dance:
            self._set(("actor", self._actor, "clip", playable, "bpm"), dance["bpm"])
        path = ("actor", self._actor, "layer", len(actor.get("layer", ())))
        self._apply(Edit(path, {"play": playable}, inserts=True))

    def _read_motion(self, name: str) -> Model:
        source = read_file(self._path.parent / name, self._cache, False, is_motion=True)
        if not source.clips:
            raise RigError("it has no clips. Give a file with an animation in it.")
        return source

    def _add_motion_clip(self, file: str, source: Model) -> str:
        index = source.keyed_clips[0]
        name = clip_name(source, index, file)
        for known, table in self._own_table().get("clip", {}).items():
            if table.get("file") == file:
                return str(known)
        entry = ClipEntry(name=name, kind="motion", file=file, index=index, seconds=None)
        return self._add_clip(entry, source)

    def _add_clip(self, entry: ClipEntry, source: Model) -> str:
        cast = read_cast(self._scene(), self._cache)
        _, bpm = cast[self._actor].motion.tempo.changes[0]
        playable = make_playable(entry, source, self._own_table(), bpm)
        if playable["table"]:
            self._set(("actor", self._actor, "clip", playable["name"]), playable["table"])
        return playable["name"]

    def _take_beat_from(self, source: Model, index: int) -> None:
        """With no chart, give the song the dance's own beat, so that it plays as it was made."""
        song = self._tree().get("song", {})
        clip = source.clips[index]
        if not song.keys() & {"chart", "bpm"} and (beat := find_beat(measure_bounce(source, clip))):
            self._set(("song", "bpm"), round(beat.bpm, 3))
            self._set(("song", "start"), round(1000 * (beat.first_beat - clip.start)))

    def _fit_span(self) -> None:
        scene = self._scene()
        if not self._plays_one_clip() or scene.song.span or scene.song.duration:
            return
        motion = read_cast(scene, self._cache)[self._actor].motion
        song_end = describe_song(scene, self._cache)["end"]
        ends = [float(motion.tempo.beats((song_end - scene.song.start) / 1000))] if song_end else []
        node = motion.base
        if isinstance(node, ClipNode) and node.clip.duration > LONGEST_LOOP:
            ends.append(node.timing.beats or float(motion.tempo.beats(node.clip.duration)))
        end = floor(round(min(ends, default=0), 3))
        self._set_own("span", [0, end] if end > 0 else None)

    def _plays_one_clip(self) -> bool:
        """Tell whether the actor has no choreography yet, which a new dance would replace."""
        actor = self._own_table()
        play = actor.get("play", "")
        others = [name for kind in ("blend", "machine", "param") for name in actor.get(kind, {})]
        return not isinstance(play, list) and play not in others

    def _tree(self) -> Tree:
        return parse_toml(self.text)

    def _scene(self) -> Scene:
        return scene_of_text(self._path, self.text, self._cache)

    def _own_table(self) -> Tree:
        table: Tree = self._tree().get("actor", {}).get(self._actor, {})
        return table

    def _set_own(self, key: str, value: Any) -> None:
        self._set(("actor", self._actor, key), value)

    def _set(self, path: KeyPath, value: Any) -> None:
        self._apply(Edit(path, value))

    def _apply(self, edit: Edit) -> None:
        _, self.text = take_step([edit], self._tree(), self.text)
        self.edits.append(edit)
