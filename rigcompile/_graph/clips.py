"""The graph's leaves: one clip, stretched, offset and looped."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._graph import mixing
from rigcompile._graph.nodes import Node, Phase, Playing
from rigcompile._graph.root_motion import RootMotion, covered, displaced
from rigcompile._maths.curves import Curve
from rigcompile._rig.clip import Clip
from rigcompile._rig.model import Model
from rigcompile._rig.pose import Pose
from rigcompile._tempo import Tempo

_STILL_LENGTH = 1.0  # seconds


@dataclass(frozen=True, eq=False)
class Timing:
    beats: float | None  # in one cycle; None keeps the clip's own length
    speed: Curve  # a negative constant plays backwards
    loop: bool
    offset: float  # The moment this many seconds into the clip...
    lands: float  # ...comes this many beats after it is entered.


@dataclass(eq=False)
class ClipNode(Node):
    name: str
    clip: Clip
    model: Model
    tempo: Tempo
    timing: Timing
    root_motion: RootMotion | None  # None plays the travel as stored
    reference: Pose | None  # If given, the node yields differences from it.

    def __post_init__(self) -> None:
        self.cyclic = self.clip.duration > 0
        keys = [beat for beat, _ in self.tempo.changes] if self.timing.beats else []
        self.breaks = self.tempo.seconds(np.append(self.timing.speed.beats, keys))

    @property
    def cycle(self) -> float | None:
        """Seconds a cycle, if that never changes."""
        if self.timing.speed.varies or (self.timing.beats and not self.tempo.steady):
            return None
        rate = float(self.rate(np.zeros(1))[0])
        return 1 / rate if rate else None

    def rate(self, seconds: Floats) -> Floats:
        beats = self.timing.beats
        length = (
            beats * self.tempo.beat_length(seconds)
            if beats
            else self.clip.duration or _STILL_LENGTH
        )
        return np.asarray(np.abs(self.timing.speed(self.tempo.beats(seconds))) / length)

    def play(self, since: float, phase: Phase) -> Playing:
        timing = self.timing
        lead = (
            self.phase_from(since)(self.tempo.seconds(self.tempo.beats([since]) + timing.lands))
            if timing.lands
            else 0
        )
        direction = -1 if timing.speed.values[0] < 0 else 1
        start = (
            timing.offset / self.clip.duration if timing.offset and self.cyclic else direction < 0
        )

        def cycles(seconds: Floats) -> Floats:
            count = start + direction * (phase(seconds) - lead)
            # A frame that falls on the loop's seam must not land on either side of it by chance.
            count = np.where(np.abs(count - np.rint(count)) < 3e-10, np.rint(count), count)
            return np.asarray(count if timing.loop else count.clip(0, 1))

        return _PlayingClip(self, cycles)

    @cached_property
    def stride(self) -> Floats:
        return (
            self.root_motion.stride(self.clip) if self.root_motion and self.cyclic else np.zeros(3)
        )

    @cached_property
    def _roaming(self) -> Floats | None:
        return (
            self.root_motion.roaming(self.clip)
            if self.root_motion and self.root_motion.stays and self.cyclic
            else None
        )

    def travel(self, cycles: Floats) -> Floats:
        """(F, 3): the sum of the strides that are taken out of its poses, up to these counts of cycles."""
        travel: Floats = cycles[:, None] * self.stride
        if self._roaming is not None:
            shares = np.linspace(0, 1, len(self._roaming))
            travel += np.stack([np.interp(cycles % 1, shares, axis) for axis in self._roaming.T], 1)
        return travel

    def sample(self, shares: Floats) -> Pose:
        """The pose at (F,) shares of the cycle."""
        pose = self.model.evaluate(self.clip, self.clip.start + shares * self.clip.duration)
        if self.root_motion and (self.stride.any() or self._roaming is not None):
            pose = displaced(
                self.model.skeleton, pose, self.root_motion.mover, covered(-self.travel(shares))
            )
        return (
            pose
            if self.reference is None
            else mixing.signed(mixing.difference(pose, self.reference), self._unwound)
        )

    @cached_property
    def _unwound(self) -> Floats:
        """Signs that make the first frame's differences the short way round."""
        first = self.model.evaluate(self.clip, np.array([self.clip.start]))
        return mixing.signs_towards(first, first if self.reference is None else self.reference)

    @cached_property
    def seam_signs(self) -> Floats:
        """(1, J, 1): -1 for a joint that makes a whole turn in a cycle, and so ends on its first key's negative."""
        ends = self.sample(np.array([0.0, 1.0]))
        return mixing.signs_towards(ends[1:], ends[:1])


@dataclass(frozen=True)
class _PlayingClip(Playing):
    node: ClipNode
    cycles: Phase

    def pose(self, seconds: Floats) -> Pose:
        cycles = self.cycles(seconds)
        laps = np.floor(cycles) * self.node.timing.loop
        odd = (laps % 2 == 1)[:, None, None]
        return mixing.signed(
            self.node.sample(cycles - laps), np.where(odd, self.node.seam_signs, 1)
        )

    def stride(self, start: Floats, end: Floats) -> Floats:
        return np.asarray(self.node.travel(self.cycles(end)) - self.node.travel(self.cycles(start)))
