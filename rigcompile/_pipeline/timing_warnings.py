"""Times that are allowed, but that an author is unlikely to have meant."""

from collections.abc import Iterator
from itertools import pairwise
from math import inf

from rigcompile._bind.nodes import expand_parameter, merge_fades
from rigcompile._errors import first_few
from rigcompile._scene.scene import ActorEntry, Scene
from rigcompile._scene.schema import ActorSpec
from rigcompile._scene.schema_graph import CueSpec, FadeSpec, LayerSpec
from rigcompile._scene.toml import KeyPath

# Milliseconds. So few make a handful of frames, and as seconds they would be a song's length.
_SHORTEST_LIKELY_DURATION = 200


def timing_warnings(scene: Scene, actor: ActorEntry) -> list[str]:
    """Warn of a duration that looks like seconds, and of what lies outside an actor's span."""
    return [*_duration_warnings(scene), *_span_warnings(scene, actor)]


def _duration_warnings(scene: Scene) -> Iterator[str]:
    duration = scene.song.duration
    if duration and duration < _SHORTEST_LIKELY_DURATION and duration != scene.script_duration:
        yield (
            f"{scene.origin.describe(('song', 'duration'))} is in milliseconds, so only "
            f"{duration:g} ms are compiled. For {duration:g} seconds, give {1000 * duration:g}."
        )


def _span_warnings(scene: Scene, actor: ActorEntry) -> Iterator[str]:
    spec = actor.spec
    start, end = scene.song.span or (-inf, inf)
    if spec.span:
        start = max(start, spec.span[0])
        end = min(end, spec.span[1])
    if scene.song.duration:  # A slice leaves out what comes later on purpose.
        end = inf
    if start >= end:
        yield (
            f"{scene.origin.describe(('actor', actor.name, 'span'))} lies outside the song's span, "
            f"so {actor.name} is never shown. Move it, or lengthen the song's."
        )
        return

    tracks: dict[KeyPath, ActorSpec | LayerSpec] = {("play",): spec}
    tracks |= {("layer", index, "play"): layer for index, layer in enumerate(spec.layer)}
    for path, table in tracks.items():
        cues = expand_parameter(spec, table.play) if table.play else []
        if len(cues) == 1 and cues[0].beat == 0:  # a name, and no sequence
            continue
        early = _over_before(start, cues, table, spec)
        late = [cue for cue in cues if cue.beat >= end]
        if not (early or late):
            continue
        key = scene.origin.describe(("actor", actor.name, *path))
        if early:
            yield _outside(key, early, f"before the span, which starts at beat {start:g}")
        if late:
            yield _outside(key, late, f"after the span, which ends at beat {end:g}")


def _over_before(beat: float, cues: list[CueSpec], *fade_defaults: FadeSpec) -> list[CueSpec]:
    """Pick the cues that the next has wholly replaced by this beat."""
    return [
        cue
        for cue, following in pairwise(cues)
        if following.beat + merge_fades(following, *fade_defaults).beats <= beat
    ]


def _outside(key: str, cues: list[CueSpec], where: str) -> str:
    listed = first_few([f'"{cue.name}" at beat {cue.beat:g}' for cue in cues])
    subject = "a cue lies" if len(cues) == 1 else f"{len(cues)} cues lie"
    return f"{key}: {subject} {where}: {listed}. Lengthen `span`, or move the cues."
