"""Finding when a foot is on the ground, and where it should stay. Lengths are in legs."""

from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Floats, runs
from rigcompile._maths.easing import EASES
from rigcompile._maths.vectors import length

LOW = 0.05  # An ankle this near to its standing height may be on the ground.
_SLOW = 0.55  # legs a second; a walk is twice as fast
_SHORTEST = 0.09  # seconds of being low and slow
_SETTLE = 0.25  # seconds in which the foot finds its place
_ARRIVAL, _DRIFT = (
    0.1,
    0.25,
)  # how far the clip's foot may be from that place before the contact, and in it
_EASE = 0.15  # seconds


@dataclass(frozen=True, eq=False)
class Contacts:
    spans: Floats  # (C, 2) seconds
    anchors: Floats  # (C, 2): x and z
    slips: Floats  # (C, 2, 2): from the clip's foot to the anchor, at each end of the span
    skids: int  # how often the foot was dragged along the ground too fast to hold

    def correction(self, seconds: Floats, places: Floats) -> Floats:
        """(F, 2) moves that hold the clip's (F, 2) places still in a contact, and ease in and out of it."""
        if not len(self.spans):
            return np.zeros_like(places)
        following = np.searchsorted(self.spans[:, 0], seconds, side="right")
        last, coming = np.maximum(following - 1, 0), np.minimum(following, len(self.spans) - 1)
        since = np.where(following > 0, seconds - self.spans[last, 1], np.inf)
        until = np.where(following < len(self.spans), self.spans[coming, 0] - seconds, np.inf)
        room = np.clip(since + until, 1e-9, _EASE)
        leaving, arriving = (
            1 - EASES["smooth"]((gap / room).clip(0, 1))[:, None] for gap in (since, until)
        )
        eased = leaving * self.slips[last, 1] + arriving * self.slips[coming, 0]
        return np.where((since <= 0)[:, None], self.anchors[last] - places, eased)


def find_contacts(times: Floats, places: Floats, heights: Floats) -> Contacts:
    """From an ankle's (N, 2) places and (N,) heights above its standing height."""
    slow = length(np.gradient(places, times, axis=0)) < _SLOW
    found: list[tuple[Floats, Floats, Floats]] = []
    skids = 0
    for low, high in runs(heights < LOW):
        free, count = low, len(found)
        for first, last in runs(slow[low:high]) + low:
            first = max(first, free)
            while first < last and times[last - 1] - times[first] >= _SHORTEST:
                settling = min(int(np.searchsorted(times, times[first] + _SETTLE - 1e-9)), last)
                anchor = np.median(places[first:settling], axis=0)
                early = np.flatnonzero(length(places[free:first] - anchor) > _ARRIVAL)
                late = np.flatnonzero(length(places[settling:high] - anchor) > _DRIFT)
                start, end = (
                    free + (early[-1] + 1 if len(early) else 0),
                    settling + late[0] if len(late) else high,
                )
                found.append((times[[start, end - 1]], anchor, anchor - places[[start, end - 1]]))
                first = free = int(np.searchsorted(times, times[end - 1] + _EASE - 1e-9))
        skids += len(found) == count and bool(length(places[high - 1] - places[low]) > _DRIFT)
    spans, anchors, slips = (
        map(np.array, zip(*found, strict=True)) if found else (np.zeros((0, 2)),) * 3
    )
    return Contacts(spans, anchors, slips, skids)
