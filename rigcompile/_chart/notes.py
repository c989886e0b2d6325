"""A group's notes as arrays, with curved arcs cut into straight pieces. Notes that cannot be read are left out."""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._chart.reader import Group, Statement
from rigcompile._maths.easing import EASES
from rigcompile._stage.space import CHART_ORIGIN, CHART_UNIT, TRACK_HALF_WIDTH

TRACE = -1  # in place of an arc's colour
_PIECES = 12
_LANE = TRACK_HALF_WIDTH / 2


@dataclass(frozen=True, eq=False)
class Notes:
    """SkinnedVertices are (time, stage x, stage y)."""

    arcs: Floats  # (A, 2, 3)
    colours: Floats  # (A,)
    floor: Floats  # (N, 2, 3): holds, and taps, which end where they start
    sky: Floats  # (S, 3): arctaps


def read_notes(group: Group) -> Notes:
    arcs: list[tuple[list[float], list[float]]] = []
    colours, floor, sky = [], [], []
    for each in group.statements:
        if each.kind == "arc":
            start, end = (
                [each.number(place) for place in places] for places in ((0, 2, 5), (1, 3, 6))
            )
            points = [start, end]
            if each.word(4) != "s" and start[0] != end[0]:
                points = _along(each, start, end, np.linspace(0, 1, _PIECES + 1))
            arcs += pairwise(points)
            colours += [
                each.number(7) if each.word(9) == "false" and not each.arctaps else TRACE
            ] * (len(points) - 1)
            if each.arctaps and start[0] < end[0]:
                times = np.array(re.findall(r"arctap\(\s*(-?\d{1,12})", each.arctaps), float)
                sky += _along(
                    each, start, end, ((times - start[0]) / (end[0] - start[0])).clip(0, 1)
                )
        elif each.kind in ("", "hold"):
            place = 2 if each.kind else 1
            # A lane with a decimal point is a place along x.
            x = (
                each.number(place)
                if "." in each.word(place)
                else (each.number(place) - 2.5) * _LANE / CHART_UNIT[0] + 0.5
            )
            floor.append(
                [
                    [each.number(index), x, -CHART_ORIGIN[1] / CHART_UNIT[1]]
                    for index in (0, place - 1)
                ]
            )
    pieces, held, taps = (
        _on_stage(rows, shape) for rows, shape in ((arcs, (2, 3)), (floor, (2, 3)), (sky, (3,)))
    )
    readable = np.isfinite(pieces).all((1, 2))
    return Notes(
        pieces[readable],
        np.array(colours)[readable],
        held[np.isfinite(held).all((1, 2))],
        taps[np.isfinite(taps).all(1)],
    )


def _along(
    arc: Statement, start: list[float], end: list[float], shares: Floats
) -> list[list[float]]:
    """`si` curves x alone, `siso` x and y, and `b` both."""
    name = arc.word(4)
    x, y = (name, name) if name == "b" else (name[:2], name[2:])
    eased = np.stack([shares, *(EASES.get(each, EASES["s"])(shares) for each in (x, y))], 1)
    points: list[list[float]] = (start + eased * np.subtract(end, start)).tolist()
    return points


def _on_stage(rows: object, shape: tuple[int, ...]) -> Floats:
    return np.asarray(
        np.array(rows, float).reshape(-1, *shape) * (1, *CHART_UNIT) + (0, *CHART_ORIGIN)
    )
