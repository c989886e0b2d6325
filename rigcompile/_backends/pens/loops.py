"""Repeating keys, though no channel of ArcCreate's can shift time.

A saw gives the phase, and a tree of conditions on it picks the stretch between two keys. A stretch
that moves is a saw of its own: the straight line through its keys, drawn out over the whole cycle.
pens.lua builds the same in the editor.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._backends.pens.controllers import PHASE_LEAD, Cycle, KeyTrack


@dataclass(frozen=True, eq=False, kw_only=True)
class Stretches:
    """The S stretches of several tracks, by track and then by time.

    Attributes:
        tracks: (S,) the track that each belongs to.
        starts: (S,) the phase at which each begins.
        at_zero: (S,) the value of its line at phase 0.
        at_period: (S,) and at the end of the cycle.
    """

    cycle: Cycle
    tracks: Ints
    starts: Ints
    at_zero: Floats
    at_period: Floats

    @staticmethod
    def of(tracks: list[KeyTrack], cycle: Cycle) -> "Stretches":
        """Cut tracks into stretches."""
        lines = [_lines(track, cycle.period) for track in tracks]
        starts, at_zero, at_period = np.concatenate(lines, axis=1)
        return Stretches(
            cycle=cycle,
            tracks=np.repeat(np.arange(len(lines)), [each.shape[1] for each in lines]),
            starts=starts.astype(np.int64),
            at_zero=at_zero,
            at_period=at_period,
        )

    @property
    def constants(self) -> Floats:
        """Every number that their units need."""
        saw = [self.cycle.period, self.cycle.offset]
        thresholds = self.starts[1:][np.diff(self.tracks) == 0]
        return np.concatenate([saw, thresholds, self.at_zero, self.at_period])


def _lines(track: KeyTrack, period: float) -> Floats:
    """Find (3, S) the start of each of a track's stretches, and its line's ends."""
    durations = np.diff(track.times)
    # A phase can fall between whole milliseconds, where a jump would show a pen in flight.
    jumps = track.holds[:-1] | (durations <= 1)
    slopes = np.append(np.where(jumps, 0, np.diff(track.steps) / np.maximum(durations, 1)), 0)
    at_zero = track.steps - slopes * (track.times + PHASE_LEAD)
    at_period = at_zero + slopes * period
    ends = np.floor(np.stack([at_zero, at_period]) + 0.5) / 10**track.decimals
    lines = np.vstack([track.times, ends])
    if track.times[0] <= 0:
        return lines
    first_value = track.steps[0] / 10**track.decimals
    return np.column_stack([(0, first_value, first_value), lines])


def condition_trees(
    tracks: Ints, leaves: Ints, add_conditions: Callable[[Ints, Ints, Ints], Ints]
) -> Ints:
    """Join neighbours in pairs, for all tracks at once, until each track is one node.

    Args:
        tracks: (S,) the track of each leaf, in order.
        leaves: (S,) their nodes.
        add_conditions: Makes nodes. It is given the first leaf of each later half, the node of that
            half, and the node of the earlier half.

    Returns:
        Each track's root.
    """
    nodes = leaves.copy()
    firsts = np.arange(len(leaves))
    while True:
        owners = tracks[firsts]
        is_later = (np.arange(len(owners)) - np.searchsorted(owners, owners)) % 2 == 1
        later = np.flatnonzero(is_later)
        if not len(later):
            return nodes
        nodes[later - 1] = add_conditions(firsts[later], nodes[later], nodes[later - 1])
        nodes = nodes[~is_later]
        firsts = firsts[~is_later]
