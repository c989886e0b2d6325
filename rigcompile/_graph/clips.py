"""The graph's leaves: one clip, stretched, offset and looped."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._graph import mixing, planar
from rigcompile._graph.nodes import Node, Phase, Playing
from rigcompile._graph.root_motion import RootMotion, apply_root_motion
from rigcompile._maths.curves import Curve
from rigcompile._rig.clip import Clip
from rigcompile._rig.model import Model
from rigcompile._rig.pose import Pose
from rigcompile._tempo import Tempo

_STILL_DURATION = 1.0  # seconds in a cycle of a clip that is a single pose
_SEAM_TOLERANCE = 3e-10  # cycles


@dataclass(frozen=True, eq=False, kw_only=True)
class ClipTiming:
    """How a clip's time line is laid on the song's."""

    beats: float | None  # in one cycle; None keeps the clip's own length
    speed: Curve  # a negative constant plays backwards
    loop: bool
    offset: float  # The moment this many seconds into the clip...
    lands: float  # ...comes this many beats after it is entered.


@dataclass(frozen=True, eq=False, kw_only=True)
class ClipNode(Node):
    """A node that plays one clip on a model."""

    name: str
    clip: Clip
    model: Model
    tempo: Tempo
    timing: ClipTiming
    root_motion: RootMotion | None  # None leaves the root motion in the poses, as stored
    reference: Pose | None  # If given, the node yields additive poses: differences from this.

    @cached_property
    def breaks(self) -> Floats:
        """The seconds of its speed's keys, and of the tempo changes if it follows the beat."""
        tempo_beats = [beat for beat, _ in self.tempo.changes] if self.timing.beats else []
        return self.tempo.seconds(np.append(self.timing.speed.beats, tempo_beats))

    @property
    def cyclic(self) -> bool:
        """Whether the clip is more than a single pose."""
        return self.clip.duration > 0

    @property
    def cycle(self) -> float | None:
        """The seconds in one cycle, or None if that changes or the clip is stopped."""
        if self.timing.speed.varies:
            return None
        if self.timing.beats and not self.tempo.steady:
            return None
        rate = float(self.rate(np.zeros(1))[0])
        return 1 / rate if rate else None

    def rate(self, seconds: Floats) -> Floats:
        """Find the cycles a second at (F,) times. They are positive in either direction."""
        speed = np.abs(self.timing.speed(self.tempo.beats(seconds)))
        if self.timing.beats:
            period = self.timing.beats * self.tempo.beat_length(seconds)
            return np.asarray(speed / period)
        return np.asarray(speed / (self.clip.duration or _STILL_DURATION))

    def play(self, since: float, phase: Phase) -> Playing:
        """Enter the clip at this time, so that its offset lands where its timing says."""
        backwards = self.timing.speed.values[0] < 0
        if self.timing.offset and self.cyclic:
            landing_cycles = self.timing.offset / self.clip.duration
        elif backwards:
            landing_cycles = 1.0
        else:
            landing_cycles = 0.0
        return _PlayingClip(
            node=self,
            phase=phase,
            direction=-1 if backwards else 1,
            landing_phase=self._landing_phase(since),
            landing_cycles=landing_cycles,
        )

    def sample(self, fractions: Floats) -> Pose:
        """Evaluate the clip at (F,) fractions of its cycle, with its root motion taken out."""
        times = self.clip.start + fractions * self.clip.duration
        pose = self.model.evaluate(self.clip, times)
        if self.root_motion and (self._cycle_delta.any() or self._roaming is not None):
            undo = planar.integrate(-self.root_delta_at(fractions))
            pose = apply_root_motion(self.model, pose, self.root_motion.root_joint, undo)
        if self.reference is None:
            return pose
        additive = mixing.difference(pose, self.reference)
        return mixing.signed(additive, self._additive_signs)

    def root_delta_at(self, cycles: Floats) -> Floats:
        """Sum the (F, 3) root deltas that are taken out of its poses, up to (F,) cycle counts."""
        deltas: Floats = cycles[:, None] * self._cycle_delta
        if self._roaming is not None:
            fractions = np.linspace(0, 1, len(self._roaming))
            columns = [np.interp(cycles % 1, fractions, column) for column in self._roaming.T]
            deltas += np.stack(columns, axis=1)
        return deltas

    @cached_property
    def seam_signs(self) -> Floats:
        """(1, J, 1) signs that keep the quaternions continuous across the loop's seam.

        A joint that makes a full revolution in a cycle ends on its first key's negative, and
        gets -1.
        """
        ends = self.sample(np.array([0.0, 1.0]))
        return mixing.signs_towards(ends[1:], ends[:1])

    def _landing_phase(self, since: float) -> Floats | float:
        """Count the cycles from entering the clip to the beat on which its offset lands."""
        if not self.timing.lands:
            return 0.0
        landing_beat = self.tempo.beats([since]) + self.timing.lands
        own_phase = self.phase_from(since)
        return own_phase(self.tempo.seconds(landing_beat))

    @cached_property
    def _cycle_delta(self) -> Floats:
        """The (3,) root delta of one cycle."""
        if self.root_motion and self.cyclic:
            return self.root_motion.cycle_delta(self.clip)
        return np.zeros(3)

    @cached_property
    def _roaming(self) -> Floats | None:
        """The (N, 3) roaming over one cycle, if that is taken out too."""
        if self.root_motion and self.root_motion.extracts_roaming and self.cyclic:
            return self.root_motion.roaming(self.clip)
        return None

    @cached_property
    def _additive_signs(self) -> Floats:
        """(1, J, 1) signs that make the first frame's differences take the shortest arc."""
        assert self.reference is not None
        first = self.model.evaluate(self.clip, np.array([self.clip.start]))
        return mixing.signs_towards(first, self.reference)


@dataclass(frozen=True, eq=False, kw_only=True)
class _PlayingClip(Playing):
    node: ClipNode
    phase: Phase
    direction: int  # 1, or -1 for backwards
    landing_phase: Floats | float  # When the phase is this...
    landing_cycles: float  # ...the clip is this many cycles from its start.

    def pose(self, seconds: Floats) -> Pose:
        cycles = self._cycles(seconds)
        laps = np.floor(cycles) if self.node.timing.loop else np.zeros_like(cycles)
        pose = self.node.sample(cycles - laps)
        odd_lap = laps % 2 == 1
        signs = np.where(odd_lap[:, None, None], self.node.seam_signs, 1)
        return mixing.signed(pose, signs)

    def root_delta(self, start: Floats, end: Floats) -> Floats:
        at_end = self.node.root_delta_at(self._cycles(end))
        at_start = self.node.root_delta_at(self._cycles(start))
        return np.asarray(at_end - at_start)

    def clip_seconds(self, seconds: Floats) -> Floats:
        if not self.node.cyclic:
            return seconds
        return self.node.clip.start + self._cycles(seconds) * self.node.clip.duration

    def _cycles(self, seconds: Floats) -> Floats:
        """Find how far the clip is from its start at (F,) times, in cycles."""
        since_landing = self.phase(seconds) - self.landing_phase
        cycles = self.landing_cycles + self.direction * since_landing
        # A frame that falls on the loop's seam must not land on either side of it by chance.
        nearest_seam = np.rint(cycles)
        on_seam = np.abs(cycles - nearest_seam) < _SEAM_TOLERANCE
        cycles = np.where(on_seam, nearest_seam, cycles)
        return cycles if self.node.timing.loop else cycles.clip(0, 1)
