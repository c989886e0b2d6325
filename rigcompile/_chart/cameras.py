"""A chart's camera events. They add up, until one resets them."""

from collections.abc import Callable

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._chart.reader import Chart
from rigcompile._maths.easing import EASES

_EASES: dict[str, Callable[[Floats], Floats]] = {
    "qi": lambda u: u**3,
    "qo": lambda u: 1 - (1 - u) ** 3,
    "s": EASES["smooth"],
}


class CameraTrack:
    def __init__(self, chart: Chart) -> None:
        events = [each for group in chart.groups for each in group.of("camera")]
        rows = [
            (each, np.array([each.number(place) for place in (0, 8, *range(1, 7))]))
            for each in events
        ]
        self._events = sorted(
            ((each, row) for each, row in rows if np.isfinite(row).all()),
            key=lambda event: event[1][0],
        )

    def at(self, times: Floats) -> Floats:
        """(F, 6): its move right, up and back in stage units, then its yaw, pitch and roll in radians."""
        total = np.zeros((len(times), 6))
        for event, (start, duration, *change) in self._events:
            if event.word(7) == "reset":
                total[times >= start] = 0
            else:
                share = _EASES.get(event.word(7), EASES["s"])(
                    ((times - start) / max(duration, 1)).clip(0, 1)
                )
                total += np.outer(share, change)
        return np.asarray(total * np.repeat([0.01, np.pi / 180], 3))

    def warnings(self, start: float, end: float) -> list[str]:
        """About an animation that was placed for the default camera, and is shown in this stretch."""
        lines = [
            event.line
            for event, row in self._events
            if row[0] < end and row[0] + max(row[1], 1) > start
        ]
        if lines:
            return [
                f"the camera event at line {lines[0]} runs during the animation, which is drawn for a camera at rest."
            ]
        if np.abs(self.at(np.array([start]))).max() > 1e-6:
            return [
                "earlier events leave the camera moved during the animation, which is drawn for a camera at rest."
            ]
        return []
