"""Reading the timings and the straight traces of a chart."""

import re
from dataclasses import dataclass, field
from math import isfinite
from pathlib import Path

from rigcompile._chart.mark import SIGNATURE
from rigcompile._errors import RigError, located
from rigcompile._files import decode_text, read_bytes

_STATEMENT = re.compile(r"\b([a-z]+)\s*\(([^()\n]*)\)|(\})")


@dataclass
class Group:
    timings: list[tuple[float, float, float]] = field(default_factory=list)  # time, bpm, beats
    hides: list[tuple[float, float]] = field(default_factory=list)  # time, and 1 to hide or 0 to show
    traces: list[tuple[float, ...]] = field(default_factory=list)  # t1, x1, y1, t2, x2, y2

    @property
    def generated(self) -> bool:
        return bool(self.timings) and abs(min(self.timings)[2] - SIGNATURE) < 0.005


@dataclass
class Chart:
    groups: list[Group]  # The first is the chart's body.

    @property
    def base_bpm(self) -> float:
        """The one that our groups were written for, or else the first timing's."""
        ranked = sorted((group for group in self.groups if group.timings), key=lambda group: not group.generated)
        return abs(min(ranked[0].timings)[1]) or 100.0


def read_chart(path: Path) -> Chart:
    with located(str(path)):
        return parse_chart(decode_text(read_bytes(path)))


def parse_chart(text: str) -> Chart:
    """Statements that draw no straight trace are passed over."""
    groups = [group := Group()]
    for match in _STATEMENT.finditer(text):
        name, arguments = match[1], (match[2] or "").split(",")
        try:
            if match[3]:
                group = groups[0]
            elif name == "timinggroup":
                groups.append(group := Group())
            elif name == "timing":
                time, bpm, beats = _numbers(arguments, 0, 1, 2)
                group.timings.append((time, bpm, beats))
            elif name == "scenecontrol" and arguments[1].strip() == "hidegroup":
                time, hidden = _numbers(arguments, 0, 3)
                group.hides.append((time, hidden))
            elif name == "arc" and (arguments[4].strip(), arguments[9].strip()) == ("s", "true"):
                group.traces.append(_numbers(arguments, 0, 2, 5, 1, 3, 6))
        except (ValueError, IndexError):
            line = text.count("\n", 0, match.start()) + 1
            raise RigError(f"line {line}: cannot read {match[0][:100]}. Check its arguments.") from None
    if not any(group.timings for group in groups):
        raise RigError("this is not a chart: it has no timing(...) line. Give an .aff file.")
    return Chart(groups)


def _numbers(arguments: list[str], *places: int) -> tuple[float, ...]:
    numbers = tuple(float(arguments[place]) for place in places)
    if not all(isfinite(number) and abs(number) < 1e12 for number in numbers):
        raise ValueError
    return numbers
