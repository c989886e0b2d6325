"""Hands on a chart's notes: which hand takes which note, and how it gets from one to the next."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, product

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._ik.sight import Limb
from rigcompile._maths.easing import EASES

# Of the time between two notes, the most that a hand is early on the second and late on the first.
# It is more early than late, since a flipbook shows the frame that began before the note.
_MAX_EARLY = 0.5
_MAX_LATE = 0.3
_SAME_TIME = 0.005  # seconds; an arc that starts this near to another's end carries on from it
_MIN_SECONDS = 1e-9

# What counts against giving a note to a hand, beside the stretch that it needs, in limb lengths.
_OUT_OF_REACH_COST = 10.0
_HURRY_COST = 0.5  # for a hand that has only just left another place, so that a fast run alternates
_HURRY_SECONDS = 0.25
_LETTING_GO_COST = 100.0  # for a hand other than the one on the arc that this one continues
_SKIPPING_COST = 1000.0
_MAX_CHOICES = 10_000  # ways to share one chord, past which its notes are given out one by one


@dataclass(frozen=True)
class Touch:
    """One note to touch. A hold or an arc is followed to its end."""

    path: tuple[tuple[float, float, float], ...]  # seconds from beat 0, stage x and stage y
    chart_ms: float
    is_arc: bool

    @property
    def start(self) -> float:
        """The second at which it is played."""
        return self.path[0][0]

    @property
    def end(self) -> float:
        """The second at which it is let go."""
        return self.path[-1][0]


@dataclass(frozen=True, eq=False, kw_only=True)
class NoteTarget:
    """The notes that one goal asks for."""

    touches: tuple[Touch, ...]
    named: bool  # Each time was given, so one note of a chord will do, and hands may share one.
    limb: Limb | None = None  # None for a joint that only looks
    ease: float  # seconds to reach out, and to draw back
    hold: float  # seconds on a note before its time and after it, so that a frame shows it


@dataclass(frozen=True)
class Offer:
    """A note that one goal could take."""

    touch: Touch
    goal: int
    hand: int  # Goals with one tip are one hand.
    target: NoteTarget
    stretch: float  # in limb lengths


def share_notes(offers: Sequence[Offer]) -> tuple[dict[int, list[Offer]], list[Touch]]:
    """Give each note to the free hand that reaches it most easily, in order of time.

    Returns:
        The offers that each hand takes, and the notes for which no hand is free.
    """
    taken: dict[int, list[Offer]] = {offer.hand: [] for offer in offers}
    skipped = []
    in_order = sorted(offers, key=lambda offer: offer.touch.start)
    for _, group in groupby(in_order, lambda offer: offer.touch.start):
        chord = list(group)
        free = [offer for offer in chord if _is_free(taken[offer.hand], offer.touch)]
        chosen = _share_chord(free, taken)
        for offer in chosen:
            taken[offer.hand].append(offer)

        for offer in sorted(free, key=lambda offer: offer.stretch):
            if offer.target.named and _is_free(taken[offer.hand], offer.touch):
                taken[offer.hand].append(offer)
                chosen.append(offer)
        touched = {offer.touch for offer in chosen}
        content = {offer.goal for offer in chosen if offer.target.named}
        wanted = dict.fromkeys(offer.touch for offer in chord if offer.goal not in content)
        skipped += [touch for touch in wanted if touch not in touched]
    return taken, skipped


def _is_free(earlier: list[Offer], touch: Touch) -> bool:
    if not earlier:
        return True
    last = earlier[-1].touch
    return last.end < touch.start - _SAME_TIME or _continues(last, touch)


def _continues(last: Touch, touch: Touch) -> bool:
    are_arcs = last.is_arc and touch.is_arc
    return are_arcs and last.start < touch.start and abs(touch.start - last.end) <= _SAME_TIME


def _share_chord(offers: list[Offer], taken: dict[int, list[Offer]]) -> list[Offer]:
    """Choose at most one offer for each hand and each note, at the least cost in all."""
    costs = {offer: _cost(offer, taken) - _SKIPPING_COST for offer in offers}
    by_hand: dict[int, list[Offer | None]] = {}
    for offer in offers:
        by_hand.setdefault(offer.hand, [None]).append(offer)

    if np.prod([float(len(each)) for each in by_hand.values()]) > _MAX_CHOICES:
        chosen: list[Offer] = []
        for offer in sorted(offers, key=costs.__getitem__):
            if all(offer.hand != other.hand and offer.touch != other.touch for other in chosen):
                chosen.append(offer)
        return chosen

    choices = ([offer for offer in choice if offer] for choice in product(*by_hand.values()))
    allowed = (each for each in choices if len({offer.touch for offer in each}) == len(each))
    return min(allowed, key=lambda choice: sum(costs[offer] for offer in choice))


def _cost(offer: Offer, taken: dict[int, list[Offer]]) -> float:
    touch = offer.touch
    cost = min(offer.stretch, _OUT_OF_REACH_COST) ** 2  # Squared, so that arms do not cross.
    if offer.stretch > 1:
        cost += _OUT_OF_REACH_COST
    for hand, earlier in taken.items():
        if not earlier:
            continue
        last = earlier[-1].touch
        is_in_place = last.path[-1][1:] == touch.path[0][1:]
        if hand != offer.hand and is_in_place and _continues(last, touch):
            cost += _LETTING_GO_COST
        if hand == offer.hand and not is_in_place:
            cost += _HURRY_COST * max(1 - (touch.start - last.end) / _HURRY_SECONDS, 0)
    return cost


class HandTrack:
    """Where one hand is wanted on the stage, and how strongly, as a pure function of time."""

    def __init__(self, offers: list[Offer]) -> None:
        """Lay out the notes that it takes: at least one, in order of time."""
        self.offers = offers
        self._goals = np.array([offer.goal for offer in offers])
        self._eases = np.array([offer.target.ease for offer in offers])
        self._starts = np.array([offer.touch.start for offer in offers])
        self._ends = np.array([offer.touch.end for offer in offers])
        self._knots = np.array([knot for offer in offers for knot in offer.touch.path])
        self._knots[:, 0] = np.maximum.accumulate(self._knots[:, 0])

        holds = np.array([offer.target.hold for offer in offers])
        gaps = np.maximum(self._starts[1:] - self._ends[:-1], 0)
        self._arrivals = self._starts - np.minimum(holds, _MAX_EARLY * np.append(np.inf, gaps))
        self._departures = self._ends + np.minimum(holds, _MAX_LATE * np.append(gaps, np.inf))

    def at(self, seconds: Floats) -> tuple[Floats, Floats, Ints]:
        """Give (F, 3) stage points, (F,) weights, and (F,) the goal whose note is nearest.

        Between notes that are closer than the ease, the weight stays at 1 and the point travels.
        """
        count = len(self.offers)
        arrived = np.searchsorted(self._arrivals, seconds, side="right")
        previous = np.maximum(arrived - 1, 0)
        upcoming = np.minimum(arrived, count - 1)
        since = np.where(arrived > 0, seconds - self._departures[previous], np.inf)
        until = np.where(arrived < count, self._arrivals[upcoming] - seconds, np.inf)

        travel_seconds = since + until
        leaving = _fade_out(since, np.minimum(self._eases[previous], travel_seconds))
        arriving = _fade_out(until, np.minimum(self._eases[upcoming], travel_seconds))
        arriving = np.where(since <= 0, 0, arriving)
        weights = leaving + arriving
        t = arriving / np.where(weights > 0, weights, 1)

        start = self._point_on(previous, seconds)
        points = start + t[:, None] * (self._point_on(upcoming, seconds) - start)
        return points, weights.clip(0, 1), self._goals[np.where(t > 0.5, upcoming, previous)]

    def _point_on(self, touches: Ints, seconds: Floats) -> Floats:
        """Find where notes cross the judgement line, or where they first or last do."""
        times = seconds.clip(self._starts[touches], self._ends[touches])
        knot_times, knot_x, knot_y = self._knots.T
        x = np.interp(times, knot_times, knot_x)
        y = np.interp(times, knot_times, knot_y)
        return np.stack([x, y, np.zeros_like(x)], 1)


def _fade_out(seconds: Floats, duration: Floats) -> Floats:
    t = seconds / np.maximum(duration, _MIN_SECONDS)
    return np.asarray(1 - EASES["smooth"](t.clip(0, 1)))
