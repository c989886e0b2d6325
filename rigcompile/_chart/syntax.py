"""Which players reject which lines. For the editors this follows their source; for the game it is second-hand."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rigcompile._chart.reader import Chart, Group, Statement

PLAYERS = OFFICIAL, ARCCREATE, ARCADE = "official", "arccreate", "arcade"

# One letter an argument: a time, an integer, a float, a lane or a word. A second form has the optional ones too.
_FORMS = {
    "": ("tl",),
    "hold": ("ttl",),
    "timing": ("tff",),
    "arc": ("ttffwffiww", "ttffwffiwwf"),
    "camera": ("tffffffwi",),
    "flick": ("tffff",),
}
_FREE_FORMS = {"scenecontrol": (), "include": (OFFICIAL, ARCADE), "fragment": (OFFICIAL, ARCADE)}
_EASINGS = {"s", "b", "si", "so", "sisi", "siso", "sosi", "soso"}
_PATTERNS = {
    "t": re.compile(r"-?\d+"),
    "i": re.compile(r"-?\d+"),
    "f": re.compile(r"-?\d+\.\d+"),
    "l": re.compile(r"-?\d+(\.\d+)?"),
}
_EXPRESSION = re.compile(r"[-+*/%^\d.e\s]*\d[-+*/%^\d.e\s]*")  # ArcCreate works these out.
_OFFICIAL_FLAG = re.compile(r"noinput|fadingholds|angle[xy]\d+")
_ARCCREATE_FLAG = re.compile(
    r"no(input|clip|heightindicator|head|shadow|arccap|connection)|fadingholds|autoplay|ignoremirror|light|conflict"
    r"|(name|angle[xy]|arcresolution|judgesize[xy]|judgeoffset[xyz]|max|perfect\w*|good\w*|miss\w*)=.+"
)


class Complaint(NamedTuple):
    line: int
    players: tuple[str, ...]
    message: str


def complaints(chart: Chart) -> list[Complaint]:
    found = (
        []
        if chart.has_header
        else [Complaint(1, PLAYERS, "the header is missing: AudioOffset:0 and a line with -")]
    )
    if chart.encoding.startswith("utf-16"):
        found.append(Complaint(1, (OFFICIAL,), "it is UTF-16 text; save it as UTF-8"))
    for key, (value, line) in chart.header.items():
        if key not in ("AudioOffset", "TimingPointDensityFactor"):
            found.append(Complaint(line, (ARCCREATE,), f"unknown header {key}"))
        elif not _EXPRESSION.fullmatch(value[:100]):
            found.append(Complaint(line, PLAYERS, f"{key} is not a number"))
    for group in chart.groups:
        found += _group(group, group is chart.groups[0])
        found += [
            Complaint(each.line, *fault) for each in group.statements for fault in _statement(each)
        ]
    return sorted(found)


def _group(group: Group, is_body: bool) -> Iterator[Complaint]:
    line = max(group.line, 1)
    if not group.closed:
        yield Complaint(line, PLAYERS, "this timinggroup is never closed")
    if not any(time == 0 for time, _, _ in group.timings):
        yield Complaint(
            line,
            PLAYERS if not group.timings else (OFFICIAL, ARCCREATE),
            f"the {'chart' if is_body else 'group'} has no timing at time 0",
        )
    if not all(
        _ARCCREATE_FLAG.fullmatch(flag.strip()) for flag in group.flags.split(",") if group.flags
    ):
        yield Complaint(line, (ARCCREATE,), f"unknown group flags {group.flags[:60]}")
    if not all(_OFFICIAL_FLAG.fullmatch(flag) for flag in group.flags.split("_") if group.flags):
        yield Complaint(
            line,
            (OFFICIAL, ARCADE) if "=" in group.flags else (OFFICIAL,),
            f"unknown group flags {group.flags[:60]}",
        )


def _statement(each: Statement) -> Iterator[tuple[tuple[str, ...], str]]:
    if each.kind == "?":
        comment = each.word(0).startswith(("//", "#", "/*", "*"))
        yield (
            ((OFFICIAL, ARCADE), "a comment")
            if comment
            else (PLAYERS, f"cannot read {each.word(0)[:60]!r}")
        )
        return
    if each.kind not in _FORMS:
        if players := _FREE_FORMS.get(each.kind, (OFFICIAL, ARCADE)):
            yield players, f"unknown statement {each.kind}"
        return
    name = each.kind or "tap"
    if not (
        form := next((form for form in _FORMS[each.kind] if len(form) == len(each.arguments)), None)
    ):
        yield (
            PLAYERS,
            f"a {name} has {len(_FORMS[each.kind][0])} arguments, not {len(each.arguments)}",
        )
        return
    for letter, argument in zip(form, each.arguments, strict=True):
        if letter != "w" and not _PATTERNS[letter].fullmatch(text := argument.strip()):
            if not _EXPRESSION.fullmatch(text[:100]):
                yield PLAYERS, f"{text[:30]!r} is not a number"
            else:
                yield (
                    (OFFICIAL, ARCADE),
                    "a number needs its decimal point"
                    if letter == "f"
                    else "a time must be a whole number",
                )
            break
    if each.number(0) < 0:
        yield (OFFICIAL,), "a negative time"
    if each.kind in ("arc", "hold") and each.number(0) > each.number(1):
        yield PLAYERS, f"this {name} ends before it starts"
    if each.kind == "timing" and each.number(1) and each.number(2) == 0:
        yield (OFFICIAL,), "a timing with a bpm but no beats"
    if each.kind == "arc":
        if each.word(4) not in _EASINGS or each.word(9) not in ("true", "false", "designant"):
            yield PLAYERS, "unknown easing or kind of arc"
        if len(form) > 10 or each.word(9) == "designant":
            yield (ARCCREATE,), "smoothness and designant arcs are newer than this player"
