"""A group's notes as arrays, with curved arcs cut into straight pieces."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._chart.reader import (
    ARC_COLOUR,
    ARC_EASING,
    ARC_IS_TRACE,
    TAP,
    Chart,
    Group,
    Statement,
)
from rigcompile._chart.statements import read_number
from rigcompile._maths.easing import EASES
from rigcompile._stage.space import CHART_ORIGIN, CHART_UNIT, TRACK_HALF_WIDTH

TRACE = -1  # in place of an arc's colour

_PIECES_PER_CURVE = 12
_ARC_KINDS = {0: "blue arc", 1: "red arc"}  # by colour
_WIDE_ARCTAP = 3  # the colour of an arc of no duration that stands for one
_ARC_START = (0, 2, 5)  # the arguments that are the time, x and y of an arc's start
_ARC_END = (1, 3, 6)
_ARCTAP_TIME = re.compile(r"arctap\s*\(([^,()]*)")

_LANE_WIDTH = TRACK_HALF_WIDTH / 2  # stage units
_MIDDLE_LANE = 2.5  # Lanes are 1 to 4.
_MIDDLE_X = 0.5  # chart units
_FLOOR_Y = -CHART_ORIGIN[1] / CHART_UNIT[1]

_ChartPoint: TypeAlias = list[float]  # time in ms, chart x, chart y


@dataclass(frozen=True, eq=False)
class Notes:
    """A group's notes. Each point is (time in ms, stage x, stage y)."""

    arcs: Floats  # (A, 2, 3)
    colours: Floats  # (A,)
    floor: Floats  # (H, 2, 3): holds, and taps, which end where they start
    sky: Floats  # (S, 3): arctaps


@dataclass(frozen=True)
class PlayedNote:
    """A note that the player must touch."""

    kind: str  # "tap", "hold", "arctap", "blue arc", "red arc", or "arc" for another colour
    path: tuple[tuple[float, float, float], ...]  # time in ms, stage x and stage y; one for a tap

    @property
    def time(self) -> float:
        """When it starts."""
        return self.path[0][0]

    @property
    def is_arc(self) -> bool:
        """Whether it is an arc, of any colour."""
        return self.kind.endswith("arc")


def played_notes(chart: Chart) -> tuple[PlayedNote, ...]:
    """List the notes of every group that takes input, in included files too, in order of time."""
    notes = []
    for group in chart.all_groups:
        if "noinput" in group.flags.lower():  # So are all the groups of an animation.
            continue
        for statement in group.statements:
            for kind, points in _played_paths(statement):
                path = _to_stage(points)
                if np.isfinite(path).all() and path[0, 0] <= path[-1, 0]:
                    notes.append(PlayedNote(kind, tuple(map(tuple, path.tolist()))))
    return tuple(sorted(notes, key=lambda note: note.time))


def _played_paths(statement: Statement) -> list[tuple[str, list[_ChartPoint]]]:
    """Find the kind and the path of each note that one statement makes."""
    if statement.kind == TAP:
        return [("tap", _floor_ends(statement)[:1])]
    if statement.kind == "hold":
        return [("hold", _floor_ends(statement))]
    if statement.kind != "arc":
        return []
    start = [statement.number(index) for index in _ARC_START]
    end = [statement.number(index) for index in _ARC_END]
    colour = _arc_colour(statement)
    if colour == TRACE:
        points = _arctap_points(statement, start, end)
        return [("arctap", [[round(time, 6), x, y]]) for time, x, y in points]
    if start[0] != end[0]:
        kind = next((name for each, name in _ARC_KINDS.items() if each == colour), "arc")
        return [(kind, _arc_polyline(statement, start, end))]
    return [("arctap", [np.mean([start, end], 0).tolist()])] if colour == _WIDE_ARCTAP else []


def read_notes(group: Group) -> Notes:
    """Collect a group's notes. Those whose numbers cannot be read are left out."""
    arc_ends: list[_ChartPoint] = []  # two for each piece
    colours = []
    floor_ends = []
    arctaps = []
    for statement in group.statements:
        if statement.kind == "arc":
            start = [statement.number(index) for index in _ARC_START]
            end = [statement.number(index) for index in _ARC_END]
            colour = _arc_colour(statement)
            for piece in pairwise(_arc_polyline(statement, start, end)):
                arc_ends += piece
                colours.append(colour)
            arctaps += _arctap_points(statement, start, end)
        elif statement.kind in (TAP, "hold"):
            floor_ends += _floor_ends(statement)

    arcs = _to_stage(arc_ends).reshape(-1, 2, 3)
    floor = _to_stage(floor_ends).reshape(-1, 2, 3)
    sky = _to_stage(arctaps)
    # A number that could not be read is NaN.
    readable_arcs = np.isfinite(arcs).all((1, 2))
    readable_floor = np.isfinite(floor).all((1, 2))
    readable_sky = np.isfinite(sky).all(1)
    return Notes(
        arcs=arcs[readable_arcs],
        colours=np.array(colours)[readable_arcs],
        floor=floor[readable_floor],
        sky=sky[readable_sky],
    )


def hit_times(group: Group) -> list[float]:
    """List the ms at which a group's notes are hit: taps, arctaps, and heads of holds and arcs."""
    times = []
    arc_starts = set()
    arc_ends = set()
    for statement in group.statements:
        if statement.kind in (TAP, "hold"):
            times.append(statement.number(0))
        elif statement.kind == "arc" and statement.arctaps:
            times += map(read_number, _ARCTAP_TIME.findall(statement.arctaps))
        elif statement.kind == "arc" and (colour := _arc_colour(statement)) != TRACE:
            arc_starts.add((statement.number(0), colour))
            arc_ends.add((statement.number(1), colour))
    times += [time for time, _ in arc_starts - arc_ends]
    return [time for time in times if np.isfinite(time)]


def plays_as_pen(group: Group) -> bool:
    """Tell whether a group is one upright trace that is never clipped and never scrolls."""
    flags = [flag.strip() for flag in group.flags.lower().split(",")]
    if "noclip" not in flags or not group.timings or any(timing.bpm for timing in group.timings):
        return False
    notes = read_notes(group)
    if notes.colours.tolist() != [TRACE] or len(notes.floor) or len(notes.sky):
        return False
    start, end = notes.arcs[0, :, :2]  # the time and the x of each
    return bool((start == end).all())


def _arc_colour(arc: Statement) -> float:
    """Read an arc's colour. One with arctaps is a trace, whatever it says."""
    is_played = arc.word(ARC_IS_TRACE).lower() == "false" and not arc.arctaps
    return arc.number(ARC_COLOUR) if is_played else TRACE


def _arc_polyline(arc: Statement, start: _ChartPoint, end: _ChartPoint) -> list[_ChartPoint]:
    """Find the points between which an arc is drawn straight. One of no duration never curves."""
    if arc.word(ARC_EASING) == "s" or start[0] == end[0]:
        return [start, end]
    return _points_along(arc, start, end, np.linspace(0, 1, _PIECES_PER_CURVE + 1))


def _arctap_points(arc: Statement, start: _ChartPoint, end: _ChartPoint) -> list[_ChartPoint]:
    """Find where an arc's arctaps are."""
    duration = end[0] - start[0]
    if not (arc.arctaps and duration > 0):
        return []
    times = np.array([read_number(text) for text in _ARCTAP_TIME.findall(arc.arctaps)])
    fractions = ((times - start[0]) / duration).clip(0, 1)
    return _points_along(arc, start, end, fractions)


def _points_along(
    arc: Statement, start: _ChartPoint, end: _ChartPoint, fractions: Floats
) -> list[_ChartPoint]:
    """Find the points at fractions of an arc's duration.

    An easing is a name for x and then one for y: `siso` is `si` along x and `so` along y, and `si`
    leaves y straight. `b` curves both, and `s` neither.
    """
    easing = arc.word(ARC_EASING)
    x_name = easing[:2]
    y_name = easing if easing == "b" else easing[2:]
    straight = EASES["s"]
    ease_x = EASES.get(x_name, straight)
    ease_y = EASES.get(y_name, straight)
    eased = np.stack([fractions, ease_x(fractions), ease_y(fractions)], 1)
    points: list[_ChartPoint] = (start + eased * np.subtract(end, start)).tolist()
    return points


def _floor_ends(note: Statement) -> list[_ChartPoint]:
    """Find the two ends of a `(time,lane)` or a `hold(start,end,lane)`."""
    end_index = 1 if note.kind == "hold" else 0
    lane_index = end_index + 1
    lane = note.number(lane_index)
    if "." in note.word(lane_index):
        x = lane  # A lane with a decimal point is a position along x.
    else:
        x = (lane - _MIDDLE_LANE) * _LANE_WIDTH / CHART_UNIT[0] + _MIDDLE_X
    return [[note.number(0), x, _FLOOR_Y], [note.number(end_index), x, _FLOOR_Y]]


def _to_stage(points: list[_ChartPoint]) -> Floats:
    """Convert points to an (N, 3) array of time, stage x and stage y."""
    points_chart = np.array(points, float).reshape(-1, 3)
    points_stage: Floats = points_chart * (1, *CHART_UNIT) + (0, *CHART_ORIGIN)
    return points_stage
