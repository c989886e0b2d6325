"""A chart's camera events. They add up, until one resets them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._chart.reader import Chart, Statement
from rigcompile._maths.easing import EASES

# Where the arguments are in camera(start,x,y,z,yaw,pitch,roll,easing,duration).
_START = 0
_CHANGE = range(1, 7)
_EASING = 7
_DURATION = 8

# Any other name is linear. A camera's "s" is not an arc's, which is straight.
_CAMERA_EASES: dict[str, Callable[[Floats], Floats]] = {
    "qi": lambda t: t**3,
    "qo": lambda t: 1 - (1 - t) ** 3,
    "s": EASES["smooth"],
}
_LINEAR = EASES["s"]

# A chart gives hundredths of a stage unit, and degrees.
_TO_STAGE_UNITS_AND_RADIANS = np.repeat([0.01, np.pi / 180], 3)
_AT_REST = 1e-6  # Events that cancel out leave rounding errors behind.


class CameraEvent(NamedTuple):
    """A `camera` statement."""

    start: float  # ms
    duration: float  # ms, at least 1
    change: Floats  # (6,) in the chart's units
    easing: str
    line: int


class CameraTrack:
    """How far the camera is from its place at rest, over time."""

    def __init__(self, chart: Chart) -> None:
        statements = [statement for group in chart.groups for statement in group.of("camera")]
        events = [_read_event(statement) for statement in statements]
        readable = [event for event in events if event is not None]
        self._events = sorted(readable, key=lambda event: event.start)

    def at(self, times: Floats) -> Floats:
        """Add up the events at (F,) times in ms.

        Returns:
            (F, 6): the move right, up and back in stage units, then yaw, pitch and roll in radians.
        """
        total: Floats = np.zeros((len(times), 6))
        for event in self._events:
            if event.easing == "reset":
                total[times >= event.start] = 0
                continue
            ease = _CAMERA_EASES.get(event.easing, _LINEAR)
            t = ((times - event.start) / event.duration).clip(0, 1)
            total += np.outer(ease(t), event.change)
        total *= _TO_STAGE_UNITS_AND_RADIANS
        return total

    def warnings(self, start: float, end: float) -> list[str]:
        """Warn if the camera is not at rest while an animation runs from `start` to `end` ms."""
        consequence = "during the animation, which is drawn for a camera at rest."
        for event in self._events:
            if event.start < end and event.start + event.duration > start:
                return [f"the camera event at line {event.line} runs {consequence}"]
        change_at_start = self.at(np.array([start]))
        if np.abs(change_at_start).max() > _AT_REST:
            return [f"earlier events leave the camera moved {consequence}"]
        return []


def _read_event(statement: Statement) -> CameraEvent | None:
    """Read a `camera` statement. Return None if any of its numbers cannot be read."""
    start = statement.number(_START)
    duration = statement.number(_DURATION)
    change = np.array([statement.number(index) for index in _CHANGE])
    if not np.isfinite([start, duration, *change]).all():
        return None
    return CameraEvent(
        start=start,
        duration=max(duration, 1),  # It is divided by.
        change=change,
        easing=statement.word(_EASING),
        line=statement.line,
    )
