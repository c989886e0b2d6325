"""A song's length and its kind, which its content decides and never its suffix."""

from functools import lru_cache
from pathlib import Path

from rigcompile._errors import RigError
from rigcompile._io.audio_headers import stated_length
from rigcompile._io.files import read_bytes, stamp

# By libsndfile's name for the format. These are the ones that browsers play.
_MEDIA_TYPES = {
    "OGG": "audio/ogg",
    "WAV": "audio/wav",
    "WAVEX": "audio/wav",
    "RF64": "audio/wav",
    "MP3": "audio/mpeg",
    "FLAC": "audio/flac",
    "AIFF": "audio/aiff",
}


def audio_length(path: Path) -> float:
    """Find the length of an audio file, in seconds. An error does not name the file."""
    return _measure(path, stamp(path))


@lru_cache(maxsize=1)  # The studio asks at each move of a slider, and an MP3 must be decoded.
def _measure(path: Path, version: object) -> float:
    return length_of(read_bytes(path))


def length_of(data: bytes) -> float:
    """Find the length of an audio file's bytes, in seconds."""
    from rigcompile._io.sound import open_sound  # Most builds have no audio.

    sound = open_sound(data)
    seconds = sound.measure() if sound else stated_length(data)
    if not seconds:
        raise RigError(
            "its length cannot be read: it is empty, damaged or no audio. "
            "Give an Ogg, WAV, MP3 or FLAC file."
        )
    return seconds


def media_type(path: Path) -> str:
    """Find the type that a browser needs to be told for an audio file."""
    return media_type_of(read_bytes(path))


def media_type_of(data: bytes) -> str:
    """Find the type that a browser needs to be told for an audio file's bytes."""
    from rigcompile._io.sound import open_sound

    sound = open_sound(data)
    if sound:
        return _MEDIA_TYPES.get(sound.format, "application/octet-stream")
    if data.startswith(b"OggS"):
        return "audio/ogg"
    return "audio/mp4" if data.startswith(b"ftyp", 4) else "application/octet-stream"
