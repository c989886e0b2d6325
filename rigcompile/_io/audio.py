"""Reading a song's length."""

import io
from contextlib import suppress
from pathlib import Path

from rigcompile._errors import RigError
from rigcompile._io.files import read_bytes


def audio_length(path: Path) -> float:
    """In seconds."""
    from tinytag import TinyTag, TinyTagException

    with suppress(TinyTagException):
        if seconds := TinyTag.get(path.name, io.BytesIO(read_bytes(path)), tags=False).duration:
            return seconds
    raise RigError("its length cannot be read. Give an .ogg, .wav or .mp3 file.")
