"""Reading a scene file's text, and writing it back with its encoding and its line ends."""

from dataclasses import replace
from pathlib import Path

from rigcompile._io.saving import plain_file, save
from rigcompile._io.text import decode


def scene_text(data: bytes) -> str:
    """Read a scene file's bytes as text whose lines end in LF."""
    return decode(data).text.replace("\r\n", "\n").replace("\r", "\n")


def save_text(path: Path, seen: bytes, text: str) -> bytes:
    """Replace a scene file, unless it is no longer as it was seen. Gives what was written."""
    decoded = decode(seen)
    newline = next((end for end in ("\r\n", "\r") if end in decoded.text), "\n")
    content = decoded.encode(text.replace("\n", newline))
    # All that the old version held is in the new one, but for the values that were to change.
    file = replace(plain_file(path, content, edits=seen), is_disposable=lambda old: True)
    save([file])
    return content
