"""One scene in the studio. Each request reads the file afresh and lays the page's unsaved edits over it.

Models, styles and unchanged actors are remembered from one build to the next.
"""

from functools import partial
from math import ceil, floor
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from rigcompile._api.build import Build
from rigcompile._compiler.actor import Actor
from rigcompile._compiler.budgets import share_out
from rigcompile._compiler.build import compile_chart
from rigcompile._compiler.cast import cast
from rigcompile._compiler.explain import explain_actor
from rigcompile._compiler.poses import distinct_poses
from rigcompile._errors import RigError
from rigcompile._io.files import read_bytes, stamp
from rigcompile._scene.document import Keys
from rigcompile._scene.memory import Memory
from rigcompile._scene.source import Source, open_source
from rigcompile._studio.controls import find_controls
from rigcompile._studio.overlay import overlay
from rigcompile._studio.saving import save_values

Edits = dict[
    str, dict[str, Any]
]  # a control's id -> its `value`, and what it `was` when the edit began


class Session:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.files = {path}  # all that the scene is made from
        self.audio: Path | None = None
        self._memory = Memory()
        self._actors: list[Actor] = []  # of the last good build or draft
        self._posing, self._saving = Lock(), Lock()

    def controls(self) -> list[dict[str, Any]]:
        return [
            control.describe()
            for control in find_controls(open_source(self.path, {}).tree).values()
        ]

    def draft(self, edits: Edits, time: float) -> dict[str, Any]:
        """A chart of just the frame that is shown at a time."""
        source, actors = self._cast(edits)
        song = source.scene.song
        counts = [
            len(distinct_poses(actor)[0]) if song.total_budget and song.reuse else len(actor.frames)
            for actor in actors
        ]
        budgets = dict(zip(actors, share_out(actors, counts), strict=True))
        frames = {actor: actor.frames.at(time) for actor in actors}
        for actor, frame in frames.items():
            actor.frames = frame or actor.frames
        shown = [actor for actor in actors if frames[actor]]
        text = (
            compile_chart(source, lambda *_: None, shown, [budgets[actor] for actor in shown])[0]
            if shown
            else b""
        )
        self._actors = shown
        encoding = source.chart.encoding if source.chart else "utf-8"
        return {"chart": text.decode(encoding, "replace"), "baseBpm": source.base_bpm}

    def build(self, edits: Edits) -> dict[str, Any]:
        source, actors = self._cast(edits)
        text, report = compile_chart(source, lambda *_: None, actors)
        tempo, start = source.tempo, source.scene.song.start

        def when(beat: float) -> float:
            return start + 1000 * float(tempo.seconds(beat))

        tracks: dict[str, dict[str, Any]] = {}
        for actor in actors:
            facts = source.remember(("explained", actor.identity), partial(explain_actor, actor))
            for state in facts["states"]:
                name = " · ".join(
                    [
                        actor.name,
                        *[state["track"]] * (state["track"] != "base"),
                        *state["path"][:-1],
                    ]
                )
                misses = [
                    [when(each["start"]), when(each["end"])]
                    for each in facts["misses"]
                    if name == actor.name
                ]
                times = {
                    "start": state["start"],
                    "faded": state["start"] + state["fade"],
                    "end": state["end"],
                }
                track = tracks.setdefault(name, {"name": name, "states": [], "misses": misses})
                track["states"].append(
                    {"name": state["state"], **{key: when(beat) for key, beat in times.items()}}
                )
        first, last = tempo.beats((np.array([report["start"], report["end"]]) - start) / 1000)
        self._actors, self.audio = actors, source.audio
        return {
            "chart": text.decode(source.chart.encoding if source.chart else "utf-8", "replace"),
            "report": report,
            "tracks": list(tracks.values()),
            "beats": [
                [when(beat), beat]
                for beat in range(floor(first), min(ceil(last), floor(first) + 20_000) + 1)
            ],
            "audio": source.audio and f"/audio?{hash((source.audio, stamp(source.audio)))}",
        }

    def overlay(self, time: float, with_mesh: bool) -> list[dict[str, Any]]:
        with (
            self._posing
        ):  # An actor resolves its schedule as it goes, so two threads must not pose it at once.
            frames = ((actor, actor.frames.at(time)) for actor in self._actors)
            return [overlay(actor, frame.seconds, with_mesh) for actor, frame in frames if frame]

    def export(self, edits: Edits) -> dict[str, Any]:
        source, actors = self._cast(edits)
        path = Build(source, *compile_chart(source, lambda *_: None, actors)).write(
            self.path.with_suffix(".aff")
        )
        return {"path": str(path)}

    def save(self, edits: Edits) -> dict[str, Any]:
        with self._saving:
            seen = read_bytes(self.path)
            now = find_controls(open_source(self.path, {}).tree)
            if clashes := [
                name
                for name, edit in edits.items()
                if name not in now or now[name].value not in (edit.get("was"), edit["value"])
            ]:
                raise RigError(
                    f"{self.path.name} has been edited meanwhile, at {', '.join(clashes)}. Nothing was saved. "
                    "Revert to take the file's values, then make your change again."
                )
            self._cast(edits)  # A scene that does not build is not saved.
            save_values(self.path, seen, self._values(edits))
        return {}

    def _values(self, edits: Edits) -> dict[Keys, Any]:
        """Only what the studio offers can be set, so a request can never point the scene at another file."""
        controls = find_controls(open_source(self.path, {}).tree) if edits else {}
        for name, edit in edits.items():
            if name not in controls or not controls[name].accepts(edit["value"]):
                raise RigError(f"{name} cannot be set to that. Revert, or reload the page.")
        return {controls[name].path: edit["value"] for name, edit in edits.items()}

    def _cast(self, edits: Edits) -> tuple[Source, list[Actor]]:
        source = open_source(self.path, {"set": self._values(edits)}, memory=self._memory)
        names = [source.scene.song.chart, source.scene.song.audio]
        for spec in source.scene.actor.values():
            names += [
                spec.model if isinstance(spec.model, str) else None,
                spec.motion,
                *(clip.file for clip in spec.clip.values()),
            ]
        self.files = {self.path, *(self.path.parent / name for name in names if name)}
        return source, [
            actor for actor in cast(source).values() if actor.window[1] > actor.window[0]
        ]
