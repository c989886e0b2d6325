"""Writing a chart without ever losing an author's work."""

import re
from itertools import count
from pathlib import Path

from rigcompile._chart.mark import SIGNATURE
from rigcompile._errors import located
from rigcompile._io.files import read_bytes
from rigcompile._io.saving import replacing

_TAP = re.compile(rb"\n[ \t]*\(")


def save_chart(path: Path, text: bytes, origin: Path | None) -> Path | None:
    """Write a chart that was made from the one at `origin`. Returns the backup, if one was needed.

    One is made of the origin itself, and of any other file with notes that the new chart may not have.
    """
    backup = None
    if path.is_file():
        with located(str(path)):
            old = read_bytes(path)
        in_place = bool(origin and origin.is_file() and path.samefile(origin))
        authors = (
            old[: old.rfind(b"timinggroup", 0, at)]
            if (at := old.find(b"%.2f" % SIGNATURE)) >= 0
            else old
        )
        at_risk = _hand_made(old[len(authors) :]) or (
            not text.startswith(authors) and _hand_made(authors)
        )
        if old != text and (in_place or at_risk):
            backup = _back_up(path, old)
    with replacing(path) as file:
        file.write(text)
    return backup


def _hand_made(text: bytes) -> bool:
    plain = text.replace(b"\0", b"")
    notes = any(
        word in plain for word in (b"hold(", b"arctap(", b"false", b"camera(")
    ) or _TAP.search(plain)
    return bool(notes) or plain.count(b"timinggroup") > plain.count(b"%.2f" % SIGNATURE)


def _back_up(path: Path, content: bytes) -> Path:
    """An earlier backup is never replaced."""
    names = (
        path.with_name(f"{path.name}.bak{number if number > 1 else ''}") for number in count(1)
    )
    backup = next(
        name
        for name in names
        if not name.exists() or (name.is_file() and name.read_bytes() == content)
    )
    with replacing(backup) as file:
        file.write(content)
    return backup
