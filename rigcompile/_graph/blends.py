"""Blend spaces and direct blends. Their members share one phase, which runs at the weighted mean period."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats
from rigcompile._graph import mixing
from rigcompile._graph.nodes import Node, Phase, Playing, Span, mean_rate
from rigcompile._maths.vectors import dot
from rigcompile._rig.pose import Pose

LEAST_TOTAL = 0.1  # Direct weights that add up to less are topped up with the rest pose.


@dataclass(eq=False)
class Blend(Node):
    name: str
    members: list[Node]
    weights: Callable[[Floats], Floats]  # (F,) seconds -> (F, N), summing to 1
    keys: Floats  # the seconds at which the weights may jump or bend
    sync: bool

    def __post_init__(self) -> None:
        self.size = sum(member.size for member in self.members)
        _limits.check(
            self.size, _limits.BLEND_MEMBERS, "members, with those of nested blends,", "Nest fewer."
        )
        self.breaks = np.unique(
            np.concatenate([self.keys, *(member.breaks for member in self.members)])
        )
        self.cyclic = any(member.cyclic for member in self.members)

    def rate(self, seconds: Floats) -> Floats:
        # Stills and machines have no period to offer.
        counted = [
            index for index, member in enumerate(self.members) if member.cyclic or not self.cyclic
        ]
        rates = np.stack([self.members[index].rate(seconds) for index in counted], 1)
        return mean_rate(rates, self.weights(seconds)[:, counted])

    def play(self, since: float, phase: Phase) -> Playing:
        playing = [
            member.play(since, phase if self.sync else member.phase_from(since))
            for member in self.members
        ]
        # Each rotation takes the sign nearest to the members' main axis. That depends on neither their
        # order nor their weights, so nothing jumps when the lead changes.
        first = np.stack([each.pose(np.array([since])).rotation[0] for each in playing])
        axis = np.linalg.eigh(np.einsum("nji,njk->jik", first, first))[1][..., -1]
        axis = axis * np.where(dot(first, axis).sum(0) < 0, -1, 1)[:, None]
        return _PlayingBlend(self, playing, np.where(dot(first, axis) < 0, -1.0, 1.0)[..., None])


@dataclass(frozen=True)
class _PlayingBlend(Playing):
    node: Blend
    members: list[Playing]
    signs: Floats  # (N, J, 1)

    def pose(self, seconds: Floats) -> Pose:
        parts = [
            (rows, weights[rows], mixing.signed(member.pose(seconds[rows]), signs))
            for member, weights, signs in zip(
                self.members, self.node.weights(seconds).T, self.signs, strict=True
            )
            if len(rows := np.flatnonzero(weights))
        ]
        return mixing.average(len(seconds), parts)

    def stride(self, start: Floats, end: Floats) -> Floats:
        strides = np.stack([member.stride(start, end) for member in self.members], 1)
        return np.asarray(np.einsum("fn,fnk->fk", self.node.weights((start + end) / 2), strides))

    def spans(self, until: float) -> list[Span]:
        return [span for member in self.members for span in member.spans(until)]


def direct_weights(raw: Floats) -> Floats:
    """(F, N) weights, none negative -> (F, N + 1) that sum to 1. The last is the rest pose's."""
    weights = np.column_stack([raw, np.maximum(LEAST_TOTAL - raw.sum(1), 0)])
    return np.asarray(weights / weights.sum(1, keepdims=True))
