"""Reading a chart of any dialect, with the files that it includes."""

import re
from dataclasses import dataclass
from functools import cached_property
from math import isnan, nan
from pathlib import Path

from rigcompile._cache import NO_CACHE, Cache
from rigcompile._chart.folders import ChartFolder, DiskFolder
from rigcompile._chart.includes import REFERENCE_KINDS, Includes
from rigcompile._chart.parser import NEWLINE, HeaderEntry, ParsedText
from rigcompile._chart.statements import (
    ARC_COLOUR,
    ARC_EASING,
    ARC_IS_TRACE,
    TAP,
    UNREADABLE,
    Group,
    Statement,
    Timing,
)
from rigcompile._errors import RigError, located
from rigcompile._io.files import read_bytes
from rigcompile._io.text import decode

__all__ = [
    "ARC_COLOUR",
    "ARC_EASING",
    "ARC_IS_TRACE",
    "COMMENT_STARTS",
    "TAP",
    "UNREADABLE",
    "ZIP_MAGIC",
    "Chart",
    "Group",
    "Statement",
    "Timing",
    "parse_chart",
    "read_chart",
]

ZIP_MAGIC = b"PK\x03\x04"
COMMENT_STARTS = ("//", "#", "/*", "*", "--")

_DEFAULT_BASE_BPM = 100.0
_KINDS = (TAP, "timing", "hold", "arc", "camera", "scenecontrol", "flick", *REFERENCE_KINDS)
# The word before a bracket or a number, or any word before a time of 0; full-width forms too.
_LIKE_A_TIMING = re.compile(
    r"timing\W{0,9}[\d(\uff08]|^\w*\s*[(\uff08]\s*0\s*[,\uff0c]", re.IGNORECASE
)


@dataclass(frozen=True, kw_only=True)
class Chart:
    """A parsed .aff file.

    Attributes:
        data: The file's bytes. Edits are spliced into these, so the author's text is never encoded
            again.
        text: The decoded text, without its byte order mark.
        bom: The byte order mark at the start of `data`, if any.
        has_header: Whether the `-` that ends the header was found.
        groups: The body, and then the timing groups in the file's order. Included files have no
            part in these.
        loose_lines: Where a statement lacks its ending, or runs on to the next line.
        folder: Reads the files beside it, on the disk or in its package. None for bare text.
        name: Its own name in that folder.
        project_bpm: The base bpm in its package's project file.
        project_trace_colour: The colour of traces there, as it is written.
        project_audio: The name of its song there.
    """

    data: bytes
    text: str
    encoding: str
    bom: bytes
    header: dict[str, HeaderEntry]
    has_header: bool
    groups: list[Group]
    loose_lines: list[int]
    includes: Includes
    folder: ChartFolder | None = None
    name: str = ""
    project_bpm: float | None = None
    project_trace_colour: str = ""
    project_audio: str = ""

    @property
    def all_groups(self) -> list[Group]:
        """Its own groups and then those of included files. An index is ArcCreate's group number."""
        return self.groups + self.includes.groups

    @property
    def included_paths(self) -> list[Path]:
        """Every file that was read for its `include` and `fragment` statements."""
        if not self.folder:
            return []
        paths = [self.folder.path_of(name) for name in self.includes.files]
        return list(dict.fromkeys(paths))

    @property
    def newline(self) -> str:
        """The line end that the file uses first."""
        found = NEWLINE.search(self.text)
        return found[0] if found else "\n"

    @property
    def flat_text(self) -> str:
        """Its text with the included groups written after it, for a player that has no files."""
        return self.text + "".join(_group_text(group) for group in self.includes.groups)

    @cached_property
    def first_timing(self) -> Statement | None:
        """The earliest timing of the first group with any, or the mistyped line in its place."""
        candidates = (_first_timing(group) for group in self.all_groups)
        return next((timing for timing in candidates if timing), None)

    @property
    def first_bpm(self) -> float:
        """The first timing's bpm, which is normally the base bpm. NaN if it cannot be read."""
        timing = self.first_timing
        return timing.number(1) if timing and _is_readable_timing(timing) else nan

    @property
    def stated_base_bpm(self) -> float | None:
        """The project's base bpm, or that of the generated groups, or else the first bpm."""
        generated_bpms = (group.timings[0].bpm for group in self.all_groups if group.mark)
        # A pen suits any base bpm, and states 0.
        bpm = self.project_bpm or next(filter(None, generated_bpms), self.first_bpm)
        return None if isnan(bpm) else abs(bpm)

    @property
    def base_bpm(self) -> float:
        """The base bpm to play it at."""
        return self.stated_base_bpm or _DEFAULT_BASE_BPM

    @property
    def last_event(self) -> float:
        """The time in ms at which the last of the author's notes and events ends."""
        end_times = []
        for group in self.all_groups:
            if group.mark and not group.file:
                continue
            for statement in group.statements:
                if statement.kind in (UNREADABLE, *REFERENCE_KINDS):
                    continue
                end_index = 1 if statement.kind in ("arc", "hold") else 0
                end_times.append(statement.number(end_index))
        return max((time for time in end_times if not isnan(time)), default=0)


def read_chart(path: Path, cache: Cache = NO_CACHE) -> Chart:
    """Read a chart that may be written back, and refuse a package or a file that is no chart."""
    with located(str(path)):
        data = read_bytes(path)
        if data.startswith(ZIP_MAGIC):
            raise RigError(
                "this is a package or an archive. "
                "Give the .aff chart: unzip it, or build with -o OUT.aff."
            )
        chart = parse_chart(data, DiskFolder(path.parent), path.name, cache)
        if not chart.first_timing:
            raise RigError("this is not a chart: it has no timing(...) line. Give an .aff file.")
        return chart


def parse_chart(
    data: bytes, folder: ChartFolder | None = None, name: str = "", cache: Cache = NO_CACHE
) -> Chart:
    """Parse any text as a chart. With its folder and its name there, follow what it includes."""
    decoded = cache(decode)(data)
    parsed = cache(ParsedText)(decoded.text)
    return Chart(
        data=data,
        text=decoded.text,
        encoding=decoded.encoding,
        bom=decoded.bom,
        header=parsed.header,
        has_header=parsed.has_header,
        groups=parsed.groups,
        loose_lines=parsed.loose_lines,
        includes=Includes(parsed.groups, folder, name),
        folder=folder,
        name=name,
    )


def _first_timing(group: Group) -> Statement | None:
    """Find a group's earliest timing. A mistyped line that may have been it is given instead."""
    readable = [timing for timing in group.of("timing") if _is_readable_timing(timing)]
    earliest = min(readable, key=lambda timing: timing.number(0), default=None)
    has_start = earliest is not None and earliest.number(0) <= 0
    for statement in group.statements:
        if has_start and statement is earliest:
            break
        # Timings need not be in order, and one that says it is later is not the first.
        is_later = earliest is not None and statement.number(0) > earliest.number(0)
        if not is_later and _is_mistyped_timing(statement):
            return statement
    return earliest


def _is_readable_timing(statement: Statement) -> bool:
    if statement.kind != "timing" or isnan(statement.number(0)) or isnan(statement.number(1)):
        return False
    # With a decimal comma, as in timing(0,174,50,4,00), the second argument is not the bpm.
    return len(statement.arguments) <= len(Timing._fields)


def _is_mistyped_timing(statement: Statement) -> bool:
    if statement.kind == UNREADABLE:
        text = statement.word(0)
        return not text.startswith(COMMENT_STARTS) and _LIKE_A_TIMING.search(text) is not None
    if statement.kind == "timing":
        return not _is_readable_timing(statement)
    return statement.kind not in _KINDS and statement.number(0) == 0


def _group_text(group: Group) -> str:
    """Write a group out again, starting on a new line."""
    lines = ["", f"timinggroup({group.flags}){{"]
    for kind, arguments, arctaps, _line in group.statements:
        if kind not in (UNREADABLE, *REFERENCE_KINDS):
            tail = f"[{arctaps}]" if arctaps else ""
            lines.append(f"{kind}({','.join(arguments)}){tail};")
    return "\n".join([*lines, "};"])
