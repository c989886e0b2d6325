"""Which players refuse or lose which lines. Each player's rules are in a module of its own."""

from rigcompile._chart.arcade import arcade_complaints
from rigcompile._chart.arccreate import arccreate_complaints
from rigcompile._chart.complaints import Complaint
from rigcompile._chart.official import official_complaints
from rigcompile._chart.pen_check import pens_elsewhere
from rigcompile._chart.reader import Chart

OFFICIAL = "official"
ARCCREATE = "arccreate"
ARCADE = "arcade"
PLAYERS = (OFFICIAL, ARCCREATE, ARCADE)


def complaints_by_player(chart: Chart) -> dict[str, list[Complaint]]:
    """Find what each player refuses or loses in a chart, in order of file and line."""
    encoding = _check_encoding(chart.encoding, chart.bom)
    pens = pens_elsewhere(chart)
    found = {
        OFFICIAL: pens + official_complaints(chart),
        ARCCREATE: encoding + arccreate_complaints(chart.text) + _check_includes(chart),
        ARCADE: encoding + pens + arcade_complaints(chart.text),
    }
    return {player: _in_order(complaints) for player, complaints in found.items()}


def common_complaints(by_player: dict[str, list[Complaint]]) -> list[Complaint]:
    """Pick the lines that no player takes as written. ArcCreate alone reads included files."""
    official_lines = {complaint.line for complaint in by_player[OFFICIAL]}
    arcade_lines = {complaint.line for complaint in by_player[ARCADE]}
    lines = official_lines & arcade_lines
    return [each for each in by_player[ARCCREATE] if each.file or each.line in lines]


def _check_encoding(encoding: str, bom: bytes) -> list[Complaint]:
    """Complain of text that the editors take for UTF-8, and so cannot read at all."""
    if encoding.startswith("utf-16") and not bom:
        return [Complaint(1, "it is UTF-16 text with no byte order mark; save it as UTF-8")]
    return []


def _check_includes(chart: Chart) -> list[Complaint]:
    found = [Complaint(each.line, each.message, each.file) for each in chart.includes.broken]
    for name, file in chart.includes.files.items():
        complaints = _check_encoding(file.decoded.encoding, file.decoded.bom)
        complaints += arccreate_complaints(file.decoded.text)
        found += [complaint._replace(file=name) for complaint in complaints]
    return found


def _in_order(complaints: list[Complaint]) -> list[Complaint]:
    """Sort complaints, and keep the first for each line: one mistake often leads to others."""
    by_place: dict[tuple[str, int], Complaint] = {}
    for complaint in sorted(complaints, key=lambda each: each.mended):
        by_place.setdefault((complaint.file, complaint.line), complaint)
    return [by_place[place] for place in sorted(by_place)]
