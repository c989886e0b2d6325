"""Telling whether a chart on the disk is our own untouched output, and so needs no backup.

A scene's first group carries a *seal*: a hash of all that scene's groups, and of the rest of the
file without any generated groups. It shares the beats of that group's second timing with the
linger.
"""

import re
import zlib
from collections import Counter
from enum import Enum, auto
from pathlib import Path

from rigcompile._chart import merge
from rigcompile._chart.mark import LINGER_MODULUS, Mark
from rigcompile._chart.reader import Chart, parse_chart
from rigcompile._errors import RigError
from rigcompile._io.files import read_bytes
from rigcompile._io.saving import NewFile
from rigcompile._io.text import decode_text

_SECOND_BEATS = re.compile(rb"timing\(.*\n *timing\(\d+,[\d.]+,(\d+)\.00\);")
_SEAL_COUNT = 10_000_000 // LINGER_MODULUS - 1  # Seven digits are all that the field can keep.


class _Rest(Enum):
    """Who wrote the rest of the file. The hash includes this."""

    OURS = auto()
    AUTHORS = auto()


def sealed_chart(header: bytes, groups: bytes, mark: Mark) -> bytes:
    """Make a chart of our own, from its header and one scene's groups."""
    return header + _seal(groups, header, mark, _Rest.OURS)


def sealed_merge(chart: Chart, groups: bytes, mark: Mark, base_bpm: float) -> bytes:
    """Put one scene's groups into a chart, as `merge.merge` does, with their seal."""
    rest, _ = merge.remove(chart, None)
    # Building into a chart of our own gives the same bytes as building it afresh.
    writer = _writer_of_rest(chart, mark) or _Rest.AUTHORS
    return merge.merge(chart, _seal(groups, rest, mark, writer), mark, base_bpm)


def chart_file(path: Path, text: bytes, mark: Mark, *, edits: bytes | None = None) -> NewFile:
    """Describe a chart to save. It needs no backup of an untouched earlier build of its scene."""
    return NewFile(
        path=path,
        write=lambda file: file.write(text),
        is_disposable=lambda old: _is_superseded(old, text, mark),
        edits=edits,
    )


def _seal(groups: bytes, rest: bytes, mark: Mark, writer: _Rest) -> bytes:
    """Give groups the seal that they should have, in place of any that they have."""
    found = _SECOND_BEATS.search(groups)
    if not found:
        return groups
    before = groups[: found.start(1)]
    after = groups[found.end(1) :]
    beats = int(found[1][-7:]) % LINGER_MODULUS

    checksum = zlib.crc32(repr((mark.scene, mark.scene_check, writer.name, beats)).encode())
    for piece in (rest, before, after):
        checksum = zlib.crc32(piece, checksum)
    seal = 1 + checksum % _SEAL_COUNT
    return b"%b%d%b" % (before, seal * LINGER_MODULUS + beats, after)


def _is_sealed(groups: bytes, rest: bytes, mark: Mark, writer: _Rest) -> bool:
    return bool(_SECOND_BEATS.search(groups)) and _seal(groups, rest, mark, writer) == groups


def _writer_of_rest(chart: Chart, mark: Mark) -> _Rest | None:
    """Check a scene's seal in a chart. Give None if it is absent, or anything has been changed."""
    groups = merge.text_of_scene(chart, mark)
    if not groups:
        return None
    rest, _ = merge.remove(chart, None)
    return next((writer for writer in _Rest if _is_sealed(groups, rest, mark, writer)), None)


def _is_superseded(path: Path, new: bytes, mark: Mark) -> bool:
    """Tell whether a file is an untouched build of this scene, of which only that would be lost."""
    try:
        old = read_bytes(path)
        # A chart of our own is known without parsing, which takes seconds for a long dance.
        header, start, rest = old.partition(b"timinggroup")
        if _is_sealed(start + rest, header, mark, _Rest.OURS):
            return True
        chart = parse_chart(old)
    except RigError:
        return False
    if not _writer_of_rest(chart, mark):
        return False
    others, _ = merge.remove(chart, mark)
    return _lines(others) <= _lines(new)


def _lines(data: bytes) -> Counter[str]:
    return Counter(decode_text(data).splitlines())
