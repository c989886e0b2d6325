"""Putting generated groups into an author's chart, and taking them out. No other byte changes."""

from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Ints
from rigcompile._chart.mark import PEN_EVENT, PLAIN_BEATS, SIGNATURE, Mark
from rigcompile._chart.parser import NEWLINE
from rigcompile._chart.reader import Chart, Group
from rigcompile._errors import RigError, first_few

_GROUP_END = "};\n"


@dataclass(frozen=True, kw_only=True)
class Renumbering:
    """What a merge or a removal does to ArcCreate's numbers of a chart's groups.

    Attributes:
        kept: The new number of each of the file's own groups. None for a generated one that goes.
        generated: The number of each new group.
        growth: How many groups the file gains. Those of included files follow, so move as far.
    """

    kept: list[int | None]
    generated: list[int]
    growth: int

    def new_number(self, old: int) -> int | None:
        """Give a group's number afterwards, or None if it goes."""
        return self.kept[old] if old < len(self.kept) else old + self.growth


def merge(chart: Chart, text: bytes, mark: Mark, base_bpm: float) -> bytes:
    """Put generated groups in place of the same scene's earlier ones, and the rest at the end.

    Scripts know groups by their numbers, so every group of the author's keeps its own: where the
    new animation has fewer groups than the old, empty ones hold the places in front of it.

    Args:
        chart: The chart to add to.
        text: The generated groups, in ASCII with LF line ends.
        mark: Says which scene they belong to.
        base_bpm: The bpm for the timings of an empty group.

    Returns:
        The whole new file.
    """
    for group in chart.groups:
        if not group.closed:
            raise RigError(
                f"line {group.line}: this timinggroup is never closed. Add its }}; and try again."
            )
    pieces = text.decode().split(_GROUP_END)[:-1]
    new_groups = (piece + _GROUP_END for piece in pieces)
    last_authors_line = _last_authors_line(chart)
    if PEN_EVENT.encode() in text:
        placeholder = f"timinggroup(noinput){{\n{mark.pen_timings(0)}{_GROUP_END}"
    else:
        placeholder = _empty_group(mark, base_bpm)

    replacements = []
    for group in _generated_groups(chart, mark):
        filler = placeholder if group.line < last_authors_line else ""
        replacements.append((group, next(new_groups, filler)))
    return _splice(chart, replacements, addition="".join(new_groups))


def remove(chart: Chart, scene: Mark | None) -> tuple[bytes, int]:
    """Take out one scene's generated groups, or every scene's if `scene` is None.

    Returns:
        The whole new file, and the number of groups that went.
    """
    replacements = [(group, "") for group in _generated_groups(chart, scene)]
    return _splice(chart, replacements, addition=""), len(replacements)


def renumbering(chart: Chart, scene: Mark | None, group_count: int | None) -> Renumbering:
    """Work out the numbers after `merge` puts in so many groups, or with None, after `remove`."""
    wanted = group_count or 0
    fill_before_line = 0 if group_count is None else _last_authors_line(chart)
    kept: list[int | None] = []
    generated: list[int] = []
    number = 0
    for group in chart.groups:
        if not _is_of_scene(group, scene):
            kept.append(number)
            number += 1
            continue
        kept.append(None)
        if len(generated) < wanted:
            generated.append(number)
            number += 1
        elif group.line < fill_before_line:
            number += 1
    total = number + wanted - len(generated)
    generated += range(number, total)
    return Renumbering(kept=kept, generated=generated, growth=total - len(chart.groups))


def text_of_scene(chart: Chart, scene: Mark) -> bytes:
    """Give a scene's groups as `merge` takes them, without those that only hold a place."""
    generated = _generated_groups(chart, scene)
    groups = [group for group in generated if group.of("arc") or group.of("scenecontrol")]
    lines = NEWLINE.split(chart.text) if groups else []
    texts = ["\n".join(lines[group.line - 1 : group.last_line]) + "\n" for group in groups]
    return "".join(texts).encode("utf-8", "replace")


def edited_groups(chart: Chart) -> list[str]:
    """Warn of groups that were generated, but now hold something of the author's."""
    lines = [str(group.line) for group in chart.groups if group.signed and not group.mark]
    if not lines:
        return []
    return [
        f"the generated groups at lines {first_few(lines)} have been edited by hand, "
        "so they were left alone."
    ]


def _generated_groups(chart: Chart, scene: Mark | None) -> list[Group]:
    return [group for group in chart.groups if _is_of_scene(group, scene)]


def _is_of_scene(group: Group, scene: Mark | None) -> bool:
    return group.mark is not None and (not scene or scene.same_scene(group.mark))


def _last_authors_line(chart: Chart) -> int:
    return max(group.line for group in chart.groups if not group.mark)


def _empty_group(mark: Mark, base_bpm: float) -> str:
    """Write a group that holds only the mark."""
    lines = ["timinggroup(noinput){\n"]
    (tally,) = mark.tallies(np.zeros(1, int))
    for time, beats in enumerate((SIGNATURE, tally, PLAIN_BEATS, mark.scene, mark.actor)):
        lines.append(f"  timing({time},{base_bpm:.2f},{beats:.2f});\n")
    return "".join(lines) + _GROUP_END


def _splice(chart: Chart, replacements: list[tuple[Group, str]], addition: str) -> bytes:
    """Replace the lines of some groups, given in the file's order, and add text at the end."""
    newline = chart.newline

    def encode(text: str) -> bytes:
        return text.replace("\n", newline).encode(chart.encoding)

    # A chart without a final line end gets one only for now. It ends as it did before, which is
    # how `remove` knows to take away the line end in front of the generated groups.
    lacks_final_newline = not chart.text.endswith(("\n", "\r"))
    data = chart.data.removeprefix(chart.bom)
    if lacks_final_newline:
        data += encode("\n")
    line_starts = _line_starts(data, chart.encoding)

    pieces = [chart.bom]
    copied = 0
    for group, text in replacements:
        assert group.last_line is not None  # A group with a mark has its lines to itself.
        pieces.append(data[copied : line_starts[group.line - 1]])
        pieces.append(encode(text))
        copied = line_starts[group.last_line]
    pieces.append(data[copied:])
    pieces.append(encode(addition))

    result = b"".join(pieces)
    return result.removesuffix(encode("\n")) if lacks_final_newline else result


def _line_starts(data: bytes, encoding: str) -> Ints:
    """Find the byte offset of each line, and last the offset after the final line end."""
    # In UTF-16 a line end's byte can be half of another character, so compare whole code units.
    unit_size = len("\n".encode(encoding))
    units = np.frombuffer(data, f"u{unit_size}")
    carriage_return, line_feed = np.frombuffer("\r\n".encode(encoding), units.dtype)
    is_line_feed = units == line_feed
    before_line_feed = np.append(is_line_feed[1:], False)
    ends_line = is_line_feed | ((units == carriage_return) & ~before_line_feed)
    starts: Ints = np.append(0, np.flatnonzero(ends_line) + 1)
    return starts * unit_size
