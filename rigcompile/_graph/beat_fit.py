"""Laying a dance's beats on a song's."""

from dataclasses import dataclass
from math import ceil, floor, log2

from rigcompile._rig.clip import Clip
from rigcompile._tempo import Tempo

_SLACK = 0.05  # beats by which a length may miss a whole number
_LONGEST_LOOP = 64  # beats; a longer clip that lasts whole beats does so by chance


@dataclass(frozen=True, eq=False, kw_only=True)
class BeatFit:
    """How a dance is played so that it keeps to the beat."""

    clip: Clip  # perhaps cut to whole beats
    beats: float  # of the song, in one cycle
    offset: float  # seconds from the start of `clip` to the beat that lands first
    song_beats: float  # in one beat of the dance: 1, or 2 at half time, or 0.5 at double time
    speed: float  # relative to the dance's own, on average


def fit_to_song(
    clip: Clip, tempo: Tempo, *, bpm: float, first_beat: float, whole_beats: bool, lead_in: bool
) -> BeatFit:
    """Stretch a dance to a song's tempo, or to half or double that where it is nearer.

    Args:
        clip: The part of the dance that is played.
        tempo: The song's.
        bpm: The dance's.
        first_beat: Seconds on the clip's own time line. If that is before the part, the part's
            first beat stands in.
        whole_beats: Whether a cycle must last whole beats, so that the next is on the beat too.
        lead_in: Whether what comes before the first beat is played.
    """
    period = 60 / bpm
    beats_skipped = max(ceil((clip.start - first_beat) / period - _SLACK), 0)
    first_beat += beats_skipped * period

    length = clip.duration / period
    is_loop = abs(length - round(length)) <= _SLACK and 1 <= round(length) <= _LONGEST_LOOP
    if whole_beats and not is_loop:
        beats_before = floor((first_beat - clip.start) / period + _SLACK) if lead_in else 0
        start = first_beat - beats_before * period
        length = max(floor((clip.end - start) / period + _SLACK), 1)
        clip = clip.trimmed(start, start + length * period)
    elif whole_beats:
        length = round(length)

    song_bpm = 60 * float(tempo.beats(clip.duration)) / clip.duration
    song_beats = 2.0 ** round(log2(song_bpm / bpm))
    return BeatFit(
        clip=clip,
        beats=length * song_beats,
        offset=max(first_beat - clip.start, 0),
        song_beats=song_beats,
        speed=song_bpm / song_beats / bpm,
    )
