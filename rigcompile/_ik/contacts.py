"""Foot contacts: when a foot is on the ground, and where it should stay.

Lengths are in leg lengths, so that one set of thresholds suits characters of any size. Positions
are (x, z) on the ground.
"""

from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Floats, runs
from rigcompile._maths.easing import EASES
from rigcompile._maths.vectors import dot, length, unit

CONTACT_HEIGHT = 0.05  # A foot this near to its standing height may be on the ground.
_MAX_SPEED = 0.55  # of a planted foot, in leg lengths a second; a walk is twice as fast

# How far the animated foot may be from its anchor: on the way there, and once it has settled.
_MAX_ARRIVAL_DISTANCE = 0.1
_MAX_DRIFT = 0.25

# A walk in place drags each foot the same way, step after step. A dance's slides go all ways.
_SAME_WAY = 0.9  # a cosine
_MAX_STEP_SECONDS = 1.5

_MIN_CONTACT_SECONDS = 0.09  # of being both low and slow
_SETTLE_SECONDS = 0.25  # The anchor is the foot's median position over this long.
_EASE_SECONDS = 0.15  # to blend into a contact, or out of it
_TIME_EPSILON = 1e-9  # seconds; far above rounding error, and far below a sample


@dataclass(frozen=True, eq=False)
class Contacts:
    """The C contacts of one foot, in order of time.

    Attributes:
        spans: (C, 2) the first and the last second of each.
        anchors: (C, 2) the position where the foot is held.
        slips: (C, 2, 2) from the animated foot to the anchor, at the span's start and its end.
        skids: (S, 3) the steps of a walk in place: the second of each, and its unit direction.
    """

    spans: Floats
    anchors: Floats
    slips: Floats
    skids: Floats

    def correction(self, seconds: Floats, positions: Floats) -> Floats:
        """Find the offsets that hold a foot still during each contact, and ease in and out of it.

        Args:
            seconds: (F,) times, in any order.
            positions: (F, 2) the animated foot at those times.

        Returns:
            (F, 2) offsets to add to the positions.
        """
        count = len(self.spans)
        if not count:
            return np.zeros_like(positions)

        starts, ends = self.spans.T
        started = np.searchsorted(starts, seconds, side="right")
        previous = np.maximum(started - 1, 0)
        upcoming = np.minimum(started, count - 1)
        since_end = np.where(started > 0, seconds - ends[previous], np.inf)
        until_start = np.where(started < count, starts[upcoming] - seconds, np.inf)

        # A short gap has a short ease, so that neither contact disturbs the other.
        ease_seconds = np.clip(since_end + until_start, _TIME_EPSILON, _EASE_SECONDS)
        leaving = _fade_out(since_end / ease_seconds) * self.slips[previous, 1]
        arriving = _fade_out(until_start / ease_seconds) * self.slips[upcoming, 0]

        in_contact = since_end <= 0
        to_anchor = self.anchors[previous] - positions
        return np.where(in_contact[:, None], to_anchor, leaving + arriving)


@dataclass(frozen=True, eq=False)
class _Plant:
    """One contact, by the indices of its first and last samples."""

    first: int
    last: int
    anchor: Floats


def find_contacts(times: Floats, positions: Floats, heights: Floats) -> Contacts:
    """Find the stretches in which a foot is both low and slow.

    Args:
        times: (N,) rising seconds.
        positions: (N, 2) the foot at those times.
        heights: (N,) how far it is above its standing height.
    """
    speeds = length(np.gradient(positions, times, axis=0))

    spans = []
    anchors = []
    slips = []
    drags = []  # for each time that it is low: when, and how far it went with no contact
    for landing, lift_off in runs(heights < CONTACT_HEIGHT):
        low = slice(landing, lift_off)
        plants = _find_plants(times[low], positions[low], speeds[low])
        for plant in plants:
            samples = [landing + plant.first, landing + plant.last]
            spans.append(times[samples])
            anchors.append(plant.anchor)
            slips.append(plant.anchor - positions[samples])
        drag = np.zeros(2) if plants else positions[lift_off - 1] - positions[landing]
        drags.append([times[landing], *drag])

    skids = _find_skids(np.reshape(drags, (-1, 3)))
    if not spans:
        return Contacts(np.zeros((0, 2)), np.zeros((0, 2)), np.zeros((0, 2, 2)), skids)
    return Contacts(np.array(spans), np.array(anchors), np.array(slips), skids)


def _find_skids(drags: Floats) -> Floats:
    """Pick the (D, 3) drags that are long, and go the same way as the ones before them."""
    is_long = length(drags[:, 1:]) > _MAX_DRIFT
    directions = unit(drags[:, 1:])
    repeats = is_long[1:] & is_long[:-1] & (dot(directions[1:], directions[:-1]) > _SAME_WAY)
    return np.asarray(np.column_stack([drags[:, 0], directions])[1:][repeats])


def walks_in_place(feet: list[Contacts]) -> bool:
    """Tell whether, at some time, all of the feet skid the same way step after step."""
    first, *others = (foot.skids for foot in feet)
    together = np.ones(len(first), bool)
    for skids in others:
        is_soon = np.abs(first[:, :1] - skids[:, 0]) < _MAX_STEP_SECONDS
        together &= (is_soon & (first[:, 1:] @ skids[:, 1:].T > _SAME_WAY)).any(1)
    return bool(together.any())


def _find_plants(times: Floats, positions: Floats, speeds: Floats) -> list[_Plant]:
    """Find the contacts within one stretch of low samples. A foot that drifts is planted anew."""
    plants = []
    earliest = 0  # the first sample that is free of the contact before, and of its ease
    for slow_start, slow_stop in runs(speeds < _MAX_SPEED):
        start = max(slow_start, earliest)
        while start < slow_stop and times[slow_stop - 1] - times[start] >= _MIN_CONTACT_SECONDS:
            settled = min(_sample_after(times, start, _SETTLE_SECONDS), slow_stop)
            anchor = np.median(positions[start:settled], axis=0)

            # The contact reaches back and forward for as long as the foot is near the anchor.
            first = earliest
            arrival_distances = length(positions[earliest:start] - anchor)
            not_arrived = np.flatnonzero(arrival_distances > _MAX_ARRIVAL_DISTANCE)
            if len(not_arrived):
                first += not_arrived[-1] + 1

            last = len(times) - 1
            drifted = np.flatnonzero(length(positions[settled:] - anchor) > _MAX_DRIFT)
            if len(drifted):
                last = settled + drifted[0] - 1

            plants.append(_Plant(first, last, anchor))
            earliest = _sample_after(times, last, _EASE_SECONDS)
            start = earliest
    return plants


def _sample_after(times: Floats, sample: int, seconds: float) -> int:
    """Find the first sample that is at least so many seconds after another, rounding aside."""
    return int(np.searchsorted(times, times[sample] + seconds - _TIME_EPSILON))


def _fade_out(t: Floats) -> Floats:
    """Map (F,) values to (F, 1) weights that fall smoothly from 1 at t = 0 to 0 at t = 1."""
    return np.asarray(1 - EASES["smooth"](t.clip(0, 1))[:, None])
