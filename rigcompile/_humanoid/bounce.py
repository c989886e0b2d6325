"""Finding a dance's own beat, from the bounce of its hips.

The hips' vertical velocity is squashed, so that one leap counts no more than one step, and its
strongest frequency is the tempo. A beat is where the hips are lowest. The bounce tells nothing of
bars, and a dancer may bounce on every second beat, or twice in each.
"""

from dataclasses import dataclass
from math import ceil, log2
from weakref import WeakKeyDictionary

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats
from rigcompile._humanoid.hips import hips_and_body
from rigcompile._rig.clip import Clip
from rigcompile._rig.model import Model

_SAMPLES_A_SECOND = 30
_MIN_SAMPLES = 32
_BLOCK = 1024  # poses that are held at once
_STILL_HIPS = 1e-4  # of the skeleton's size
_SAME_ROTATION = np.cos(np.radians(2) / 2)  # the dot product of quaternions 2 degrees apart
_SAME_HEIGHT = 0.02  # of the hips' range

_POSSIBLE_BPM = (40, 300)
_LIKELY_BPM = (70, 220)
_UNLIKELY_WEIGHT = 0.5
_BPM_STEP = 0.005  # of the spectrum, at most
_SAME_TEMPO = 0.03  # octaves

# What makes a tempo sure.
_MIN_BEATS = 8
_MIN_PROMINENCE = 10  # its peak, over the spectrum's median
_MAX_RIVAL = 0.7  # the highest peak of another tempo, over its own
_MIN_COHERENCE = 0.9  # 1 if the bounce has the same phase in every stretch
_STRETCHES = 8
_LONGEST_LOOP = 12  # seconds
_MIN_LOOP_SHARE = 0.5  # of a short loop's bounce, which is at that tempo

_MIN_PHASE_PROMINENCE = 3  # A known tempo needs less evidence.
_PHASE_SLACK = 0.02  # beats; a beat so soon before the first pose is taken to be on it


@dataclass(frozen=True, eq=False)
class Bounce:
    """The height of the hips, at even steps through a clip."""

    seconds: Floats  # (N,) on the clip's own time line, both ends included
    heights: Floats  # (N,) all 0 if the hips do not move
    loops: bool = False  # whether the clip ends as it begins

    def between(self, start: float, end: float) -> "Bounce":
        """Take a part of it."""
        inside = (self.seconds >= start) & (self.seconds <= end)
        return Bounce(self.seconds[inside], self.heights[inside], self.loops and bool(inside.all()))

    @property
    def moves(self) -> bool:
        """Whether there is anything to find a beat in."""
        return len(self.heights) > _STRETCHES and bool(np.diff(self.heights).std() > 1e-12)

    @property
    def duration(self) -> float:
        """Its length in seconds."""
        return float(self.seconds[-1] - self.seconds[0])


@dataclass(frozen=True)
class DanceBeat:
    """A dance's steady beat."""

    bpm: float
    first_beat: float  # seconds on the clip's own time line
    sure: bool


# The studio binds an actor again at each edit, and posing a whole song takes a second.
_measured: WeakKeyDictionary[Clip, Bounce] = WeakKeyDictionary()


def measure_bounce(model: Model, clip: Clip) -> Bounce:
    """Follow the hips' height through one of a model's own clips."""
    if clip not in _measured:
        _measured[clip] = _measure(model, clip)
    return _measured[clip]


def find_beat(bounce: Bounce) -> DanceBeat | None:
    """Find the tempo and the first beat of a bounce. Hips that stay level have none."""
    if not bounce.moves:
        return None
    is_short_loop = bounce.loops and bounce.duration <= _LONGEST_LOOP
    bpm, sure = _tempo_of_loop(bounce) if is_short_loop else _tempo_of_dance(bounce)
    return DanceBeat(bpm, _first_dip(bounce, bpm), sure)


def find_first_beat(bounce: Bounce, bpm: float) -> float | None:
    """Find the first beat of a known tempo, or None if the hips do not bounce to that."""
    if not bounce.moves:
        return None
    rates = [bpm, 2 * bpm, bpm / 2]
    strengths = [abs(_phasors(bounce, rate).sum()) for rate in rates]
    rate = rates[int(np.argmax(strengths * np.array([1, _UNLIKELY_WEIGHT, _UNLIKELY_WEIGHT])))]
    is_prominent = max(strengths) >= _MIN_PHASE_PROMINENCE * _noise_floor(*_spectrum(bounce))
    if not is_prominent and _share(bounce, rate) < _MIN_LOOP_SHARE:
        return None
    start = float(bounce.seconds[0])
    return start + (_first_dip(bounce, rate) - start) % (60 / bpm)


def _measure(model: Model, clip: Clip) -> Bounce:
    _limits.check(clip.duration, _limits.SECONDS, "seconds in a clip", "Give its tempo yourself.")
    count = max(ceil(clip.duration * _SAMPLES_A_SECOND), _MIN_SAMPLES) + 1
    seconds = np.linspace(clip.start, clip.end, count)
    if not clip.duration or not model.moves_body:
        return Bounce(seconds, np.zeros(count))

    skeleton = model.skeleton
    hips, _ = hips_and_body(model)
    up = model.to_y_up[1]
    blocks = np.array_split(seconds, ceil(count / _BLOCK))
    matrices = [skeleton.world_of(model.evaluate(clip, block), hips) for block in blocks]
    heights = np.concatenate(matrices)[:, :3, 3] @ up
    size = np.ptp(skeleton.rest_world[:, :3, 3], axis=0).max()
    if np.ptp(heights) <= _STILL_HIPS * size:
        return Bounce(seconds, np.zeros(count))

    first, last = model.evaluate(clip, seconds[[0, -1]]).rotation
    same_rotations = np.abs((first * last).sum(axis=-1)).min() >= _SAME_ROTATION
    same_height = abs(heights[-1] - heights[0]) <= _SAME_HEIGHT * np.ptp(heights)
    return Bounce(seconds, heights, loops=bool(same_rotations and same_height))


def _tempo_of_dance(bounce: Bounce) -> tuple[float, bool]:
    """Find the spectrum's peak, and whether it is the only one and holds throughout."""
    bpms, amplitudes = _spectrum(bounce)
    weighted = amplitudes * _likelihood(bpms)
    peak = weighted.argmax()
    bpm = float(bpms[peak])

    octaves = np.log2(bpms / bpm)
    peak_width = log2(1 + 60 / bounce.duration / bpm)  # A short clip has a wide peak.
    is_rival = np.abs(octaves - np.rint(octaves)) > max(_SAME_TEMPO, peak_width)
    stretches = np.array([part.sum() for part in np.array_split(_phasors(bounce, bpm), _STRETCHES)])
    sure = (
        bounce.duration * bpm / 60 >= _MIN_BEATS
        and 0 < peak < len(bpms) - 1
        and amplitudes[peak] >= _MIN_PROMINENCE * _noise_floor(bpms, amplitudes)
        and weighted[is_rival].max(initial=0) <= _MAX_RIVAL * weighted[peak]
        and abs(stretches.sum()) >= _MIN_COHERENCE * np.abs(stretches).sum()
    )
    return bpm, bool(sure)


def _tempo_of_loop(bounce: Bounce) -> tuple[float, bool]:
    """Choose among the tempos that put whole beats in a loop."""
    slowest, fastest = _POSSIBLE_BPM
    one_a_cycle = 60 / bounce.duration
    bpms = one_a_cycle * np.arange(ceil(slowest / one_a_cycle), ceil(fastest / one_a_cycle) + 1)
    shares = np.array([_share(bounce, bpm) for bpm in bpms])
    best = (np.sqrt(shares) * _likelihood(bpms)).argmax()
    return float(bpms[best]), bool(shares[best] >= _MIN_LOOP_SHARE)


def _velocity(bounce: Bounce) -> Floats:
    """Find the (N - 1,) squashed velocities between the samples."""
    steps = np.diff(bounce.heights)
    squashed = np.tanh((steps - steps.mean()) / steps.std())
    return np.asarray(squashed - squashed.mean())


def _spectrum(bounce: Bounce) -> tuple[Floats, Floats]:
    """List the possible tempos, and the velocity's amplitude at each."""
    velocity = _velocity(bounce)
    minutes_a_step = bounce.duration / len(velocity) / 60
    padded = max(len(velocity), 60 * _SAMPLES_A_SECOND / _BPM_STEP)
    length = 2 ** ceil(log2(padded))
    bpms = np.fft.rfftfreq(length, minutes_a_step)
    possible = (bpms >= _POSSIBLE_BPM[0]) & (bpms <= _POSSIBLE_BPM[1])
    return bpms[possible], np.abs(np.fft.rfft(velocity, length))[possible]


def _likelihood(bpms: Floats) -> Floats:
    return np.where((bpms >= _LIKELY_BPM[0]) & (bpms <= _LIKELY_BPM[1]), 1, _UNLIKELY_WEIGHT)


def _noise_floor(bpms: Floats, amplitudes: Floats) -> float:
    return float(np.median(amplitudes[_likelihood(bpms) == 1]))


def _phasors(bounce: Bounce, bpm: float) -> np.ndarray:
    """Turn each velocity by its phase at a tempo. Their sum is the spectrum there."""
    midpoints = (bounce.seconds[:-1] + bounce.seconds[1:]) / 2 - bounce.seconds[0]
    return np.asarray(_velocity(bounce) * np.exp(-2j * np.pi * bpm / 60 * midpoints))


def _share(bounce: Bounce, bpm: float) -> float:
    """Find how much of the velocity's power is at one tempo: 1 for a sine."""
    phasors = _phasors(bounce, bpm)
    return float(2 * abs(phasors.mean()) ** 2 / np.mean(np.abs(phasors) ** 2))


def _first_dip(bounce: Bounce, bpm: float) -> float:
    """Find when the hips are first lowest: a quarter of a beat before they rise fastest."""
    fastest_rise = -np.angle(_phasors(bounce, bpm).sum()) / (2 * np.pi)
    beats = (fastest_rise - 0.25 + _PHASE_SLACK) % 1 - _PHASE_SLACK
    return float(bounce.seconds[0] + max(beats, 0) * 60 / bpm)
