"""Blend spaces and direct blends.

Their members share one phase, which runs at the weighted mean of their periods.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats
from rigcompile._graph import mixing
from rigcompile._graph.clock import last_at_or_before
from rigcompile._graph.nodes import Node, Phase, Playing, Span, mean_rate
from rigcompile._maths.vectors import dot
from rigcompile._rig.pose import Pose

_MIN_TOTAL_WEIGHT = 0.1  # Direct weights that add up to less are topped up with the rest pose.


@dataclass(frozen=True, eq=False, kw_only=True)
class Blend(Node):
    """The weighted mean of N nodes that play at once."""

    name: str
    members: list[Node]
    weights: Callable[[Floats], Floats]  # (F,) seconds -> (F, N), summing to 1
    keys: Floats  # the seconds at which the weights may jump or bend
    sync: bool  # whether the members share one phase

    def __post_init__(self) -> None:
        _limits.check(
            self.size, _limits.BLEND_MEMBERS, "members, with those of nested blends,", "Nest fewer."
        )

    @cached_property
    def breaks(self) -> Floats:
        """The seconds at which a weight, or a member's rate, may jump or bend."""
        member_breaks = [member.breaks for member in self.members]
        return np.unique(np.concatenate([self.keys, *member_breaks]))

    @cached_property
    def cyclic(self) -> bool:
        """Whether any member has a phase to share."""
        return any(member.cyclic for member in self.members)

    @cached_property
    def size(self) -> int:
        """How many clips and machines play at once in it, with those of nested blends."""
        return sum(member.size for member in self.members)

    def rate(self, seconds: Floats) -> Floats:
        """Find the rate of the members' weighted mean period at (F,) times."""
        # Still poses and machines have no period to offer, so they count only if nothing has.
        counted = [
            index for index, member in enumerate(self.members) if member.cyclic or not self.cyclic
        ]
        rates = [self.members[index].rate(seconds) for index in counted]
        weights = self.weights(seconds)[:, counted]
        return mean_rate(np.stack(rates, axis=1), weights)

    def play(self, since: float, phase: Phase) -> Playing:
        """Enter every member at this time."""
        shared = _SharedPhase(phase)
        entry_time = np.array([since])
        members = []
        with shared.known_at(entry_time):
            for member in self.members:
                member_phase = shared if self.sync else member.phase_from(since)
                members.append(member.play(since, member_phase))
            rotations = np.stack([member.pose(entry_time).rotation[0] for member in members])
        return _PlayingBlend(self, members, _hemisphere_signs(rotations), shared)


class _SharedPhase(threading.local):
    """The phase of a blend's members. It depends on them all, so it is worked out once for all."""

    def __init__(self, phase: Phase) -> None:
        self._phase = phase
        self._seconds = np.zeros(0)  # rising
        self._cycles: Floats | None = None

    @contextmanager
    def known_at(self, seconds: Floats) -> Iterator[None]:
        """Remember the phase at these times during the block, on this thread."""
        outer = self._seconds, self._cycles
        self._seconds = np.unique(seconds)
        self._cycles = None
        try:
            yield
        finally:
            self._seconds, self._cycles = outer

    def __call__(self, seconds: Floats) -> Floats:
        rows = last_at_or_before(self._seconds, seconds)
        if not len(self._seconds) or not np.array_equal(self._seconds[rows], seconds):
            return self._phase(seconds)
        if self._cycles is None:
            self._cycles = self._phase(self._seconds)
        return np.asarray(self._cycles[rows])


def _hemisphere_signs(rotations: Floats) -> Floats:
    """Find (N, J, 1) signs that put each joint's (N, J, 4) quaternions in one hemisphere.

    It is the hemisphere round their principal axis. That depends on neither the members' order nor
    their weights, so nothing jumps when another member takes the lead.
    """
    scatter = np.einsum("nji,njk->jik", rotations, rotations)
    _, eigenvectors = np.linalg.eigh(scatter)
    axis = eigenvectors[..., -1]
    # An eigenvector's sign is arbitrary, so point it the way that the quaternions lean.
    agreement = dot(rotations, axis).sum(axis=0)
    axis = axis * np.where(agreement < 0, -1, 1)[:, None]
    return np.where(dot(rotations, axis) < 0, -1.0, 1.0)[..., None]


@dataclass(frozen=True, eq=False)
class _PlayingBlend(Playing):
    node: Blend
    members: list[Playing]
    signs: Floats  # (N, J, 1), for the members' quaternions
    phase: _SharedPhase

    def pose(self, seconds: Floats) -> Pose:
        with self.phase.known_at(seconds):
            return self._average(seconds)

    def _average(self, seconds: Floats) -> Pose:
        member_weights = self.node.weights(seconds).T
        inputs = []
        for member, weights, signs in zip(self.members, member_weights, self.signs, strict=True):
            frames = np.flatnonzero(weights)
            if len(frames) == 0:
                continue
            pose = mixing.signed(member.pose(seconds[frames]), signs)
            inputs.append(mixing.WeightedPose(frames, weights[frames], pose))
        return mixing.average(len(seconds), inputs)

    def root_delta(self, start: Floats, end: Floats) -> Floats:
        with self.phase.known_at(np.append(start, end)):
            deltas = np.stack([member.root_delta(start, end) for member in self.members], axis=1)
        weights = self.node.weights((start + end) / 2)
        return np.asarray(np.einsum("fn,fnk->fk", weights, deltas))

    def spans(self, until: float) -> list[Span]:
        return [span for member in self.members for span in member.spans(until)]


def direct_weights(raw: Floats) -> Floats:
    """Normalize a direct blend's (F, N) weights, none of which may be negative.

    Returns:
        (F, N + 1) weights that sum to 1. The last is the rest pose's.
    """
    rest_weight = np.maximum(_MIN_TOTAL_WEIGHT - raw.sum(axis=1), 0)
    weights = np.column_stack([raw, rest_weight])
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
