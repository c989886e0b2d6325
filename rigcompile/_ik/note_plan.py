"""An actor's goals on notes, taken together: sharing the notes out, and telling what is missed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from rigcompile._arrays import Floats, in_blocks
from rigcompile._errors import first_few
from rigcompile._ik.chains import Chain
from rigcompile._ik.constraints import Goal
from rigcompile._ik.misses import FULL_WEIGHT
from rigcompile._ik.sight import SightLines, stretch_needed
from rigcompile._ik.targets import Moments
from rigcompile._ik.touches import HandTrack, NoteTarget, Offer, Touch, share_notes

_TOUCH_TOLERANCE = 0.02  # of the chain's length

Poser = Callable[[Floats], Moments]  # (F,) seconds to those instants, with their poses


@dataclass(frozen=True, eq=False)
class NotePlan:
    """Which hand touches which note."""

    goals: dict[int, Goal]  # those on notes, by their index
    tracks: dict[int, HandTrack]  # by the index of each goal that takes any
    skipped: list[Touch]  # No hand is free for these.

    def at(self, goal: Goal, seconds: Floats) -> tuple[Floats, Floats]:
        """Give a goal's (F, 3) stage points, and the (F,) weights that ease it in and out."""
        if goal.index not in self.tracks:
            return np.zeros((len(seconds), 3)), np.zeros(len(seconds))
        points, weights, owners = self.tracks[goal.index].at(seconds)
        return points, np.where(owners == goal.index, weights, 0.0)

    def warnings(self, solve: Poser, first: float, last: float) -> list[str]:
        """Sum up the notes between two seconds that are out of reach, or find no hand free."""
        touched: set[Touch] = set()
        misses: dict[Touch, float] = {}
        for index, track in self.tracks.items():
            goal = self.goals[index]
            own = [offer.touch for offer in track.offers if offer.goal == index]
            touches = [touch for touch in own if first <= touch.start <= last]
            if touches and not goal.aims:
                touched.update(touches)
                misses |= _find_misses(goal, touches, solve)
        skipped = [touch for touch in self.skipped if first <= touch.start <= last]

        total = len(touched) + len(skipped)
        sentences = []
        if misses:
            sentences.append(
                f"{len(misses)} of {total} notes are out of reach, by up to "
                f"{max(misses.values()):.2g} times the limb's length: at {_times(list(misses))}. "
                "Bring the figure nearer with `place`, `position` or `size`, or let it lean, with "
                'solver = "jacobian" and root = "spine".'
            )
        if skipped:
            sentences.append(
                f"{len(skipped)} of {total} notes come while no hand is free: at "
                f"{_times(skipped)}. Give another hand the same target, or ask for fewer kinds."
            )
        if not sentences:
            return []
        key = ".".join(map(str, next(iter(self.goals.values())).key_path[:-1]))
        return [f"{key}: {' '.join(sentences)}"]


def plan_notes(goals: tuple[Goal, ...], animated: Poser) -> NotePlan:
    """Share out the notes, by where the shoulders are in the `animated` pose at each one's time."""
    on_notes = {goal.index: goal for goal in goals if isinstance(goal.target, NoteTarget)}
    offers = {index: _make_offers(goal, animated) for index, goal in on_notes.items()}

    # Hands share their notes. A joint that only looks follows all of its own.
    reaching = [offer for index in offers if not on_notes[index].aims for offer in offers[index]]
    taken, skipped = share_notes(reaching)
    by_hand = list(taken.values())
    looking = [offer for index in offers if on_notes[index].aims for offer in offers[index]]
    for tip in {offer.hand for offer in looking}:
        seen, _ = share_notes([offer for offer in looking if offer.hand == tip])
        by_hand += seen.values()

    tracks: dict[int, HandTrack] = {}
    for hand_offers in filter(None, by_hand):
        tracks |= dict.fromkeys([offer.goal for offer in hand_offers], HandTrack(hand_offers))
    return NotePlan(on_notes, tracks, skipped)


def _make_offers(goal: Goal, animated: Poser) -> list[Offer]:
    """Offer a goal the notes at whose times it has any weight."""
    target = goal.target
    assert isinstance(target, NoteTarget)
    if not target.touches:
        return []

    def measure(knots: Floats) -> Floats:
        moments = animated(knots[:, 0])
        stretches = np.zeros(len(knots))
        if target.limb:
            stretches = stretch_needed(_lines(knots, moments), target.limb, moments)
        return np.stack([stretches, goal.weight(moments.beats)], 1)

    measures = in_blocks(measure, np.array([touch.path[0] for touch in target.touches]))
    return [
        Offer(touch=touch, goal=goal.index, hand=goal.tip, target=target, stretch=stretch)
        for touch, (stretch, weight) in zip(target.touches, measures.tolist(), strict=True)
        if weight > 0
    ]


def _find_misses(goal: Goal, touches: list[Touch], solve: Poser) -> dict[Touch, float]:
    """Find the notes that a goal's tip is off, and how far at worst, in the chain's lengths."""
    knots = np.array([knot for touch in touches for knot in touch.path])
    errors = in_blocks(partial(_measure_errors, goal, solve), knots)
    first_knots = np.cumsum([0, *(len(touch.path) for touch in touches[:-1])])
    worst = np.maximum.reduceat(errors, first_knots).tolist()
    tolerance = _TOUCH_TOLERANCE + goal.soften
    return {touch: error for touch, error in zip(touches, worst, strict=True) if error > tolerance}


def _measure_errors(goal: Goal, solve: Poser, knots: Floats) -> Floats:
    solved = solve(knots[:, 0])
    chain = Chain(solved.skeleton, solved.pose, goal.root, [goal.tip])
    distances = _lines(knots, solved).distance(chain.tip_positions()[:, 0])
    errors = distances / np.maximum(chain.length(), np.finfo(float).eps)
    return np.where(goal.weight(solved.beats) > FULL_WEIGHT, errors, 0.0)


def _lines(knots: Floats, moments: Moments) -> SightLines:
    """Make the lines of sight through (F, 3) knots of paths, which lie on the judgement line."""
    return SightLines.through(np.column_stack([knots[:, 1:], np.zeros(len(knots))]), moments)


def _times(touches: list[Touch]) -> str:
    times = sorted({touch.chart_ms for touch in touches})
    return first_few([f"{time:.0f} ms" for time in times])
