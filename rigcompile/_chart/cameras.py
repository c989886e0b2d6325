"""How a chart moves the camera: by `camera` events, and by the scenecontrol `enwidencamera`.

Previews follow ArcCreate. Arcade-plus's rules are here only so that the warning holds for both.
"""

import re
from bisect import bisect_right, insort
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from math import inf
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._chart.reader import Chart, Group, Statement
from rigcompile._maths.easing import EASES

# Where the arguments are in camera(start,x,y,z,yaw,pitch,roll,easing,duration).
_START = 0
_CHANGE = range(1, 7)
_EASING = 7
_DURATION = 8

# And in scenecontrol(start,enwidencamera,duration,on).
_CONTROL_TYPE = 1
_ENWIDEN_DURATION = 2
_ENWIDEN_ON = 3
_MIN_ON_VALUE = 0.5

# A camera's "s" is not an arc's, which is straight. ArcCreate takes any other name as "reset".
_LINEAR = EASES["s"]
_CAMERA_EASES: dict[str, Callable[[Floats], Floats]] = {
    "l": _LINEAR,
    "qi": lambda t: t**3,
    "qo": lambda t: 1 - (1 - t) ** 3,
    "s": EASES["smooth"],
}

# A chart gives hundredths of a stage unit, and degrees.
_TO_STAGE_UNITS_AND_RADIANS = np.repeat([0.01, np.pi / 180], 3)
_AT_REST = 1e-6  # Events that cancel out leave rounding errors behind.

_INTEGER = re.compile(r"-?\d+")
_DECIMAL = re.compile(r"-?\d+\.\d+")


class _CameraEvent(NamedTuple):
    """A `camera` statement."""

    start: float  # ms
    duration: float  # ms
    change: Floats  # (6,) as `CameraTrack.at` gives it
    easing: str
    statement: Statement
    place: str  # its line, and its file if that is an included one

    @property
    def resets(self) -> bool:
        """Whether it undoes all earlier events, before it makes its own change."""
        return self.easing not in _CAMERA_EASES

    @property
    def ramp(self) -> float:
        """The milliseconds that its change takes. One of no duration is complete after 1."""
        return max(self.duration, 1)


class _EnwidenEvent(NamedTuple):
    """An `enwidencamera` statement."""

    start: float  # ms
    duration: float  # ms
    is_on: bool
    statement: Statement
    place: str


class _EnwidenKey(NamedTuple):
    """A keyframe of how far the camera is enwidened."""

    time: float  # ms
    weight: float  # from 0 to 1
    place: str  # of its event


# ArcCreate's first key, long before any chart begins.
_FIRST_KEY = _EnwidenKey(time=-999_999, weight=0, place="")


class CameraTrack:
    """How far the camera is from its place at rest, over time."""

    def __init__(self, chart: Chart) -> None:
        events: list[_CameraEvent] = []
        enwidens: list[_EnwidenEvent] = []
        for group in chart.all_groups:
            events += _read_camera_events(group)
            enwidens += _read_enwiden_events(group)
        enwidens.sort(key=attrgetter("start"))

        # Of events that start together, ArcCreate takes the shortest first, and it drops a
        # negative duration. Arcade-plus keeps the file's order.
        in_arccreate = [event for event in events if event.duration >= 0]
        self._events = sorted(in_arccreate, key=attrgetter("start", "duration"))
        self._enwiden_keys = _enwiden_keys(enwidens)

        in_arcade_plus = filter(_arcade_plus_reads_camera, events)
        self._arcade_plus_events = sorted(in_arcade_plus, key=attrgetter("start"))
        self._arcade_plus_enwidens = list(filter(_arcade_plus_reads_enwiden, enwidens))

    def at(self, times: Floats) -> Floats:
        """Add up the `camera` events at (F,) times in ms.

        Returns:
            (F, 6): the move right, up and back in stage units, then yaw, pitch and roll in radians.
        """
        return _add_up(self._events, times)

    def enwidening_at(self, times: Floats) -> Floats:
        """Find how far the camera is enwidened, from 0 to 1, at (F,) times in ms."""
        return np.array([_interpolate(self._enwiden_keys, time) for time in times], float)

    def warnings(self, start: float, end: float) -> list[str]:
        """Warn if either editor's camera is not at rest from `start` until `end` ms."""
        consequence = "during the animation, which is drawn for a camera at rest."
        in_arccreate = [
            *_camera_causes(self._events, start, end),
            *_arccreate_enwiden_causes(self._enwiden_keys, start, end),
        ]
        if in_arccreate:
            return [f"{in_arccreate[0]} {consequence}"]

        in_arcade_plus = [
            *_camera_causes(self._arcade_plus_events, start, end),
            *_arcade_plus_enwiden_causes(self._arcade_plus_enwidens, start, end),
        ]
        if in_arcade_plus:
            return [f"in Arcade-plus, {in_arcade_plus[0]} {consequence}"]
        return []


def _place(statement: Statement, group: Group) -> str:
    line = f"line {statement.line}"
    return f"{line} of {group.file!r}" if group.file else line


def _read_camera_events(group: Group) -> Iterator[_CameraEvent]:
    """Read the `camera` statements whose numbers can all be read."""
    for statement in group.of("camera"):
        start = statement.number(_START)
        duration = statement.number(_DURATION)
        change = np.array([statement.number(index) for index in _CHANGE])
        if np.isfinite([start, duration, *change]).all():
            yield _CameraEvent(
                start=round(start),
                duration=round(duration),
                change=change * _TO_STAGE_UNITS_AND_RADIANS,
                easing=statement.word(_EASING),
                statement=statement,
                place=_place(statement, group),
            )


def _read_enwiden_events(group: Group) -> Iterator[_EnwidenEvent]:
    """Read the `enwidencamera` statements whose numbers can all be read."""
    for statement in group.of("scenecontrol"):
        if statement.word(_CONTROL_TYPE) != "enwidencamera":
            continue
        start = statement.number(_START)
        duration = statement.number(_ENWIDEN_DURATION)
        value = statement.number(_ENWIDEN_ON)
        if np.isfinite([start, duration, value]).all():
            yield _EnwidenEvent(
                start=round(start),
                duration=round(duration),
                is_on=value >= _MIN_ON_VALUE,
                statement=statement,
                place=_place(statement, group),
            )


def _arcade_plus_reads_camera(event: _CameraEvent) -> bool:
    """Tell whether Arcade-plus obeys an event. It drops one with an unknown easing."""
    if event.resets and event.easing != "reset":
        return False
    return not _is_mistyped(event.statement, integers=(_START, _DURATION), decimals=_CHANGE)


def _arcade_plus_reads_enwiden(event: _EnwidenEvent) -> bool:
    integers = (_START, _ENWIDEN_ON)
    return not _is_mistyped(event.statement, integers=integers, decimals=[_ENWIDEN_DURATION])


def _is_mistyped(statement: Statement, *, integers: Iterable[int], decimals: Iterable[int]) -> bool:
    """Tell whether `1.00` stands for `1` or the reverse, for which Arcade-plus drops an event."""
    if any(_DECIMAL.fullmatch(statement.word(index)) for index in integers):
        return True
    return any(_INTEGER.fullmatch(statement.word(index)) for index in decimals)


def _add_up(events: list[_CameraEvent], times: Floats) -> Floats:
    """Add up sorted events at (F,) times, into (F, 6) changes."""
    total: Floats = np.zeros((len(times), len(_CHANGE)))
    for event in events:
        if event.resets:
            total[times >= event.start] = 0
        ease = _CAMERA_EASES.get(event.easing, _LINEAR)
        elapsed = times - event.start
        t = (elapsed / event.ramp).clip(0, 1)
        total += np.outer(ease(t), event.change)
    return total


def _enwiden_keys(events: list[_EnwidenEvent]) -> list[_EnwidenKey]:
    """Make ArcCreate's keyframes for sorted events.

    Each event adds a key at its start that holds the weight there, and one at its end. It removes
    none, so of two events that overlap, the one that ends last decides where the camera stays.
    """
    keys = [_FIRST_KEY]
    for event in events:
        first = _EnwidenKey(event.start, _interpolate(keys, event.start), event.place)
        last = _EnwidenKey(event.start + event.duration, float(event.is_on), event.place)
        insort(keys, first, key=attrgetter("time"))
        insort(keys, last, key=attrgetter("time"))
    return keys


def _interpolate(keys: list[_EnwidenKey], time: float) -> float:
    """Find the weight at a time, linearly. Of keys at that very time, the last counts."""
    following = bisect_right(keys, time, key=attrgetter("time"))
    if following == 0:
        return keys[0].weight
    if following == len(keys):
        return keys[-1].weight
    before = keys[following - 1]
    after = keys[following]
    t = (time - before.time) / (after.time - before.time)
    return before.weight + t * (after.weight - before.weight)


def _camera_causes(events: list[_CameraEvent], start: float, end: float) -> Iterator[str]:
    """Describe how sorted `camera` events keep the camera from rest, from `start` until `end`."""
    running = []
    next_reset = inf
    for event in reversed(events):
        stops = min(event.start + event.ramp, next_reset)
        if event.change.any() and max(event.start, start) < min(stops, end):
            running.append(event)
        if event.resets:
            next_reset = event.start
    for event in reversed(running):
        yield f"the camera event at {event.place} runs"

    translation, angles = _add_up(events, np.array([start])).reshape(2, 3)
    # The sine of half an angle is 0 after any number of full rotations.
    if np.abs([translation, np.sin(angles / 2)]).max() > _AT_REST:
        yield "earlier events leave the camera moved"


def _arccreate_enwiden_causes(keys: list[_EnwidenKey], start: float, end: float) -> Iterator[str]:
    """Describe the events by which ArcCreate enwidens the camera, from `start` until `end`."""
    held_for_ever = keys[-1]._replace(time=inf)
    for before, after in pairwise([*keys, held_for_ever]):
        if max(before.time, start) >= min(after.time, end):
            continue
        if before.weight > 0:
            yield _enwiden_cause(before.place)
        elif after.weight > 0:
            yield _enwiden_cause(after.place)


def _arcade_plus_enwiden_causes(
    events: list[_EnwidenEvent], start: float, end: float
) -> Iterator[str]:
    """Describe the events by which Arcade-plus enwidens the camera, from `start` until `end`.

    Only the latest event counts there, and it starts from the opposite state, whatever came before.
    """
    starts = [event.start for event in events]
    for event, (_, next_start) in zip(events, pairwise([*starts, inf]), strict=True):
        back_at_rest = inf if event.is_on else event.start + event.duration
        if max(event.start, start) < min(back_at_rest, next_start, end):
            yield _enwiden_cause(event.place)


def _enwiden_cause(place: str) -> str:
    return f"the enwidencamera at {place} keeps the camera moved"
