"""Reading a song's length."""

import io
from pathlib import Path

from rigcompile._errors import RigError
from rigcompile._io.files import read_bytes


def audio_length(path: Path) -> float:
    """Find the length of an audio file, in seconds."""
    from tinytag import TinyTag, TinyTagException  # Most builds have no audio.

    stream = io.BytesIO(read_bytes(path))
    try:
        seconds = TinyTag.get(path.name, stream, tags=False).duration
    except TinyTagException:
        seconds = None
    if not seconds:
        raise RigError("its length cannot be read. Give an .ogg, .wav or .mp3 file.")
    return seconds
