"""Writing a chart, with a backup of any author's work that it would replace."""

import re
from pathlib import Path

from rigcompile._chart.mark import SIGNATURE
from rigcompile._errors import located
from rigcompile._io.files import read_bytes
from rigcompile._io.saving import replacing

_SIGNATURE_TEXT = b"%.2f" % SIGNATURE
_GROUP_START = b"timinggroup"
# Only an author writes these. "false" ends an arc that is played.
_AUTHORS_WORDS = (b"hold(", b"arctap(", b"false", b"camera(")
_TAP = re.compile(rb"\n[ \t]*\(")


def save_chart(path: Path, text: bytes, origin: Path | None) -> Path | None:
    """Write a chart, and back up the file that it replaces if need be.

    A backup is made of the origin itself, and of any other file with notes that the new chart may
    not have.

    Args:
        path: Where to write.
        text: The whole new file.
        origin: The chart that it was made from, if any.

    Returns:
        The backup's path, if one was made.
    """
    backup = None
    if path.is_file():
        with located(str(path)):
            old = read_bytes(path)
        in_place = origin is not None and origin.is_file() and path.samefile(origin)
        if old != text and (in_place or _may_lose_work(old, text)):
            backup = _back_up(path, old)
    with replacing(path) as file:
        file.write(text)
    return backup


def _may_lose_work(old: bytes, new: bytes) -> bool:
    """Tell whether the old file has something of an author's that the new one may lack."""
    first_signature = old.find(_SIGNATURE_TEXT)
    if first_signature < 0:
        generated_start = len(old)
    else:
        generated_start = old.rfind(_GROUP_START, 0, first_signature)
    if _looks_hand_made(old[generated_start:]):
        return True
    authors_part = old[:generated_start]
    return not new.startswith(authors_part) and _looks_hand_made(authors_part)


def _looks_hand_made(text: bytes) -> bool:
    """Tell whether part of a chart has notes to play, or a group that was not generated."""
    ascii_text = text.replace(b"\0", b"")  # so that the words are found in UTF-16 too
    if any(word in ascii_text for word in _AUTHORS_WORDS) or _TAP.search(ascii_text):
        return True
    return ascii_text.count(_GROUP_START) > ascii_text.count(_SIGNATURE_TEXT)


def _back_up(path: Path, content: bytes) -> Path:
    """Save the content as NAME.bak, NAME.bak2 and so on. No earlier backup is ever lost."""
    backup = path.with_name(f"{path.name}.bak")
    number = 1
    while backup.exists() and not _holds(backup, content):
        number += 1
        backup = path.with_name(f"{path.name}.bak{number}")
    with replacing(backup) as file:
        file.write(content)
    return backup


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content
