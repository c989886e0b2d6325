"""A chart's beat, from its notes and its timings."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rigcompile
from rigcompile._chart.beat import find_chart_beat
from rigcompile._chart.reader import parse_chart
from rigcompile._tempo import Tempo

BAR = [0, 1, 1.5, 2, 3, 3.75]
TRIPLETS = [0, 1 / 3, 2 / 3, 1, 2, 7 / 3, 8 / 3, 3]


def taps(start, bpm, bars, pattern=BAR):
    beats = [4 * bar + beat for bar in range(bars) for beat in pattern]
    return "".join(f"({int(start + 60_000 / bpm * beat)},1);\n" for beat in beats)


def text(timings, notes):
    lines = "".join(f"timing({time},{bpm},{bar});\n" for time, bpm, bar in timings)
    return f"AudioOffset:777\n-\n{lines}{notes}"


STEADY = text([(0, 150, 4), (1234, 150, 4)], taps(1234, 150, 16))
FASTER = text([(0, 150, 4), (12_800, 180, 4)], taps(0, 150, 8) + taps(12_800, 180, 8))
HALF_BAR = text(
    [(0, 150, 4), (11_200, 150, 4.5), (13_000, 150, 4)], taps(0, 150, 8) + taps(13_000, 150, 8)
)
SCROLLS = text(
    [(0, 150, 4), (3200, 75, 4), (6400, 225, 4), (9600, 0, 0), (9900, 9999, 4), (10_200, 150, 4)],
    taps(0, 150, 16),
)


def beat_of(chart):
    return find_chart_beat(parse_chart(chart.encode()))


@pytest.mark.parametrize(
    ("chart", "downbeat", "bpm"),
    [
        (STEADY, 1234, 150),
        (SCROLLS, 0, 150),
        (text([(0, 150, 4)], taps(1234, 150, 16)), 1234, 150),
        (text([(0, 150, 4)], taps(1250, 150, 16)), 1250, 150),  # on its 32nd notes
        (text([(0, 150, 4)], taps(3200, 150, 8, TRIPLETS)), 3200, 150),
        (text([(0, 150, 4), (1234, 150, 4)], "(834,1);\n" + taps(1234, 150, 8)), 1234, 150),
        (text([(0, 100, 4)], taps(700, 173, 32)), 700, 173),
        (text([(0, 75, 4), (3200, 150, 4)], taps(0, 150, 16)), 0, 150),
        (STEADY + f"timinggroup(noinput){{\n{taps(100, 150, 40)}}};\n", 1234, 150),
    ],
)
def test_steady_beat(chart, downbeat, bpm):
    beat = beat_of(chart)
    assert beat.first_downbeat == downbeat
    assert beat.tempo_from(downbeat) == ((0, bpm),)


def test_arctaps_are_notes():
    arctaps = ",".join(f"arctap({1234 + 400 * beat})" for beat in range(16))
    chart = text([(0, 150, 4)], f"arc(0,9000,0,1,s,1,1,0,none,true)[{arctaps}];\n")
    assert beat_of(chart).first_downbeat == 1234


def test_notes_on_no_grid_have_no_beat():
    times = np.sort(np.random.default_rng(1).integers(0, 100_000, 300))
    assert beat_of(text([(0, 150, 4)], "".join(f"({time},1);\n" for time in times))) is None


def test_tempo_changes():
    assert beat_of(FASTER).tempo_from(0) == ((0, 150), (32, 180))
    assert_allclose(beat_of(FASTER).tempo_from(1600), [(-4, 150), (28, 180)])


def test_a_bar_with_half_a_beat_is_stretched():
    tempo = Tempo(beat_of(HALF_BAR).tempo_from(0))
    assert_allclose(tempo.beats(np.array([0, 11.2, 13, 17])), [0, 28, 32, 42])


@pytest.fixture
def report(cube, tmp_path):
    def build(chart, **options):
        (tmp_path / "2.aff").write_text(chart)
        options = {"duration": 25_000, "fps": 0.2, "beats": 4, **options}
        return rigcompile.build(cube, into=tmp_path / "2.aff", **options).report

    return build


def off_beat(report):
    return " ".join(warning for warning in report["warnings"] if "scene's beat" in warning)


@pytest.mark.parametrize(
    ("chart", "options", "advice"),
    [
        (STEADY, {}, "--bpm 150 --start 1234"),
        (STEADY, {"duration": 500}, "--bpm 150 --start 1234"),
        (STEADY, {"start": 1434}, "--bpm 150 --start 1234"),
        (STEADY, {"start": 4600}, "--bpm 150 --start 4434"),
        (STEADY, {"start": 1234, "bpm": 151}, "--bpm 150 --start 1234"),
        (FASTER, {}, "180 bpm from 12800 ms"),
    ],
)
def test_a_wrong_grid_is_told_what_fits(report, chart, options, advice):
    assert advice in off_beat(report(chart, **options))


@pytest.mark.parametrize(
    ("chart", "options"),
    [
        (STEADY, {"start": "auto"}),
        (STEADY, {"start": 1634, "bpm": 75}),
        (STEADY, {"start": 1234, "bpm": 300}),
        (STEADY, {"beats": None}),
        (SCROLLS, {}),
        (text([(0, 150, 4)], "(1000,1);\n"), {"bpm": 174}),
        (FASTER, {"duration": 10_000}),
        (FASTER, {"bpm": "auto"}),
        (FASTER, {"bpm": [[0, 150], [32, 180]]}),
        (HALF_BAR, {"bpm": "auto"}),
    ],
)
def test_a_right_grid_is_left_in_peace(report, chart, options):
    built = report(chart, **options)
    assert not off_beat(built)
    assert built["beat"]["off_beat_from"] is None


def test_a_slip_of_half_a_beat_is_reported(report):
    built = report(HALF_BAR)
    assert not off_beat(built)
    assert built["beat"]["off_beat_from"] == 13_000


def test_auto_start_moves_the_animation(report):
    built = report(STEADY, start="auto")
    assert built["start"] == 1234
    assert built["beat"]["found"] == ["start"]


def test_auto_needs_a_chart_with_notes(report, cube):
    with pytest.raises(rigcompile.RigError, match="--start: auto needs a chart"):
        rigcompile.build(cube, start="auto")
    with pytest.raises(rigcompile.RigError, match="too few notes"):
        report(text([(0, 150, 4)], ""), start="auto")
