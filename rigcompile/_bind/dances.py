"""Putting the clips that have a tempo of their own on the song's beat."""

from dataclasses import replace
from math import log2

from rigcompile._bind.clips import ClipFinder
from rigcompile._bind.scope import Scope
from rigcompile._errors import RigError
from rigcompile._graph.beat_fit import BeatFit, fit_to_song
from rigcompile._humanoid.bounce import (
    Bounce,
    DanceBeat,
    find_beat,
    find_first_beat,
    measure_bounce,
)
from rigcompile._reports import DanceFacts
from rigcompile._rig.clip import Clip
from rigcompile._scene.schema_graph import ClipSpec

_SAME_TEMPO = 0.015  # octaves


def fit_dance(
    scope: Scope, clips: ClipFinder, name: str, clip: Clip, *, table: ClipSpec, backwards: bool
) -> BeatFit | None:
    """Fit a clip to the song if it is given a tempo, and note in the scope what was chosen."""
    bpm = table.bpm or (None if table.beats else scope.spec.clip_bpm)
    if not bpm or not clip.duration:
        return None
    with scope.at(*(("clip", name, "bpm") if table.bpm else ("clip_bpm",))):
        beat = _choose_beat(scope, clips, name, clip, table=table, bpm=bpm)
        fit = fit_to_song(
            clip,
            scope.tempo,
            bpm=beat.bpm,
            first_beat=beat.first_beat,
            whole_beats=table.loop or backwards,
            lead_in=bool(table.lands),
        )
        scope.dances[name] = DanceFacts(
            bpm=round(beat.bpm, 3),
            first_beat=round(beat.first_beat, 4),
            sure=beat.sure,
            found=bpm == "auto",
            song_beats=fit.song_beats,
            speed=round(fit.speed, 4),
        )
        # Backwards, a clip that does not loop has to start from its end.
        return replace(fit, offset=0) if backwards and not table.loop else fit
    return None


def check_first_beat(scope: Scope, clip: Clip, table: ClipSpec) -> None:
    """Refuse a first beat that has no tempo, or that is never reached."""
    if table.first_beat is None:
        return
    if not table.bpm and (table.beats or not scope.spec.clip_bpm):
        raise RigError('a first beat needs a tempo. Give the clip a `bpm`, or bpm = "auto".')
    if clip.duration and table.first_beat >= clip.end:
        raise RigError(f"what is played ends at {clip.end:.4g} seconds. Give an earlier beat.")


def _choose_beat(
    scope: Scope, clips: ClipFinder, name: str, clip: Clip, *, table: ClipSpec, bpm: float | str
) -> DanceBeat:
    """Take what the scene gives of a clip's beat, and find the rest."""
    given_beat = clip.start + table.offset if table.offset else table.first_beat
    if not isinstance(bpm, str) and given_beat is not None:
        return DanceBeat(bpm, given_beat, sure=True)

    sources = clips.sources_of(clip)
    if scope.dances and not any(model.moves_body for model, _ in sources):
        # Lips in a layer have no bounce. They keep time with the dance beneath them.
        dance = next(iter(scope.dances.values()))
        if bpm == "auto" or abs(log2(float(bpm) / dance["bpm"])) < _SAME_TEMPO:
            own_bpm = dance["bpm"] if bpm == "auto" else float(bpm)
            first_beat = dance["first_beat"] if given_beat is None else given_beat
            return DanceBeat(own_bpm, first_beat, sure=True)

    bounces = [measure_bounce(*source) for source in sources]
    # Of files that play together, the last that moves the hips wins.
    bounce = next((each for each in reversed(bounces) if each.moves), bounces[0])
    if not isinstance(bpm, str):
        found = find_first_beat(bounce, bpm)
        return DanceBeat(bpm, bounce.seconds[0] if found is None else found, found is not None)

    beat = scope.cache(_beat_of_part)(bounce, clip.start, clip.end)
    if not beat:
        raise RigError(
            f'the hips do not bounce in "{name}", so its tempo cannot be found. '
            "Give the bpm of the music that it was made for, in place of auto."
        )
    return beat if given_beat is None else replace(beat, first_beat=given_beat)


def _beat_of_part(bounce: Bounce, start: float, end: float) -> DanceBeat | None:
    """Find the beat of a range. The whole clip tells it more exactly, unless it is a medley."""
    whole = find_beat(bounce)
    if end - start >= bounce.duration:
        return whole
    own = find_beat(bounce.between(start, end))
    if not (whole and own and own.sure):
        return whole or own
    octaves = log2(own.bpm / whole.bpm)
    return whole if whole.sure and abs(octaves - round(octaves)) < _SAME_TEMPO else own
