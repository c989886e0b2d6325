"""Steady grids of beats, and how well the times of notes suit them. Times are milliseconds."""

from dataclasses import dataclass
from math import log2

import numpy as np

from rigcompile._arrays import Floats

BEATS_A_BAR = 4

_SNAP = 5  # ms by which a note may miss a line: notes and timings are both rounded
# Into how many parts a beat is cut, and how much a note on such a line speaks for the grid.
_DIVISIONS = {8: 0.15, 6: 0.2, 4: 0.35, 3: 0.4, 2: 0.6, 1: 1.0}
_MIN_FRACTION_ON_LINES = 0.75
_SAME_TEMPO = 1e-3  # octaves

_SEARCHED_BPM = (100, 200)  # an octave, so it holds every tempo or its double or half
_SEARCHED_SPAN = 600_000  # ms of notes, from the first
_SPECTRUM_LENGTH = 2**21  # ms
_PEAKS_TRIED = 6
_ANCHORS_TRIED = 32
_CLEAR_ACCENT = 1.5  # times as many notes as on the first note's beat of the bar


@dataclass(frozen=True)
class Grid:
    """Beats at one tempo, counted from a bar line."""

    time: float
    bpm: float
    bar: float = BEATS_A_BAR  # beats

    @property
    def period(self) -> float:
        """The length of a beat."""
        return 60_000 / self.bpm

    def beats(self, times: Floats | float) -> Floats:
        """Count the beats up to some times."""
        return np.asarray((times - self.time) / self.period)

    def weights(self, times: Floats) -> Floats:
        """Weigh (N,) notes: 1 on a beat, less on each finer line, and 0 off them all."""
        weights = np.zeros(len(times))
        for parts, weight in _DIVISIONS.items():
            miss = off_whole(self.beats(times) * parts) * self.period / parts
            weights[miss <= _SNAP] = weight
        return weights

    def strength(self, times: Floats) -> float:
        """Tell how much some notes speak for it, from 0 to 1."""
        return float(self.weights(times).mean())

    def holds(self, times: Floats) -> bool:
        """Tell whether most notes lie on its lines."""
        return bool(np.mean(self.weights(times) > 0) >= _MIN_FRACTION_ON_LINES)


def off_whole(numbers: Floats | float) -> Floats:
    """Find how far each number is from a whole one."""
    return np.asarray(np.abs(numbers - np.rint(numbers)))


def same_pulse(bpm: float, other: float) -> bool:
    """Tell whether two tempos are the same, but for halving or doubling."""
    return bool(off_whole(log2(bpm / other)) < _SAME_TEMPO)


def grid_at_tempo(times: Floats, bpm: float) -> Grid:
    """Find the phase and the bar line that (N,) rising notes suit best, at a known tempo."""
    anchors = np.unique(times)[:_ANCHORS_TRIED].tolist()
    grid = max((Grid(anchor, bpm) for anchor in anchors), key=lambda each: each.strength(times))
    on_beats = times[grid.weights(times) == 1]
    beats = np.rint(grid.beats(on_beats) - grid.beats(on_beats[0])).astype(int)
    accents = np.bincount(beats % BEATS_A_BAR, minlength=BEATS_A_BAR)
    pickup = int(accents.argmax()) if accents.max() >= _CLEAR_ACCENT * accents[0] else 0
    return Grid(float(on_beats[0]) + pickup * grid.period, bpm)


def grid_of_notes(times: Floats) -> Grid:
    """Find the grid that (N,) rising notes suit best, from the peaks of their spectrum."""
    elapsed = times[times - times[0] < _SEARCHED_SPAN] - times[0]
    spectrum = np.abs(np.fft.rfft(np.bincount(np.rint(elapsed).astype(int)), _SPECTRUM_LENGTH))
    slowest, fastest = _SEARCHED_BPM
    bpms = np.arange(100 * slowest, 100 * fastest + 1) / 100  # Charts hold two decimals.
    bins = bpms / 60_000 * _SPECTRUM_LENGTH
    harmonics = [np.interp(parts * bins, np.arange(len(spectrum)), spectrum) for parts in (1, 2, 4)]
    scores = np.sum(harmonics, axis=0)

    is_peak = (scores >= np.append(0, scores[:-1])) & (scores >= np.append(scores[1:], 0))
    peaks = bpms[is_peak][np.argsort(-scores[is_peak])[:_PEAKS_TRIED]].tolist()
    # Of equals the first wins, and most songs have a whole tempo.
    grids = [grid_at_tempo(times, bpm) for peak in peaks for bpm in (round(peak), peak)]
    return max(grids, key=lambda grid: grid.strength(times))
