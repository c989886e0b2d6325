"""How the commands word what was found of a song's beat and a dance's."""

from rigcompile._reports import BeatFacts, DanceFacts, TempoFacts

UNSURE_ADVICE = "Where it is not sure, give --clip-bpm the tempo of the dance's own music."


def describe_tempo(tempo: TempoFacts) -> str:
    """Word a clip's own beat, for `inspect`."""
    if tempo["bpm"] is None:
        return "no tempo: the hips do not bounce"
    beat = f"{tempo['bpm']:.2f} bpm, first beat at {tempo['first_beat']:.3f} s"
    return beat if tempo["sure"] else f"not sure: perhaps {beat}"


def describe_beat(beat: BeatFacts) -> list[str]:
    """Word the beat that a build used."""
    bpms = [bpm for _, bpm in beat["bpm"]]
    tempo = f"{bpms[0]:g} bpm"
    if len(bpms) > 1:
        tempo += f" and {len(bpms) - 1} change{'s' if len(bpms) > 2 else ''}"
    if "bpm" in beat["found"]:
        tempo += ", as in the chart,"
    line = f"{tempo} from {beat['start']:,.0f} ms"
    if "start" in beat["found"]:
        line += ", the chart's first downbeat"
    if beat["off_beat_from"] is None:
        return [line]
    slip = f"the chart's bars slip half a beat at {beat['off_beat_from']:,} ms"
    return [line, f"{slip}; --bpm auto follows them"]


def describe_dance(clip: str, dance: DanceFacts) -> list[str]:
    """Word a clip's own beat, and how it is laid on the song's."""
    source = "found" if dance["found"] else "given"
    doubt = "" if dance["sure"] else " (not sure)"
    own = f"{dance['bpm']:.5g} bpm {source}, first beat at {dance['first_beat']:.3f} s{doubt}"
    return [f"{clip}: {own}", f"{_describe_time(dance['song_beats'])}, {dance['speed']:.0%} speed"]


def _describe_time(song_beats: float) -> str:
    if song_beats == 1:
        return "beat for beat with the song"
    if song_beats > 1:
        name = "half time" if song_beats == 2 else "slow time"
        return f"{name}: one of its beats to {song_beats:g} of the song's"
    name = "double time" if song_beats == 0.5 else "fast time"
    return f"{name}: {1 / song_beats:g} of its beats to one of the song's"
