"""The chart readers in Python and in the browser, against one list of cases."""

import json
import re
import tomllib
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rigcompile
from rigcompile._chart.cameras import CameraTrack
from rigcompile._chart.notes import TRACE
from rigcompile._chart.playback import Playback
from rigcompile._chart.reader import parse_chart
from rigcompile._chart.statements import read_number

HEADER = "AudioOffset:0\n-\ntiming(0,100.00,4.00);\n"
TOPICS = tomllib.loads((Path(__file__).parents[1] / "data/odd_syntax.toml").read_text("utf-8"))
CASES = [
    pytest.param(HEADER + case["text"], case["pieces"], id=f"{topic}.{name}")
    for topic, cases in TOPICS.items()
    for name, case in cases.items()
]
CASES.append(pytest.param(HEADER + "(100,1);" + " " * 100_000 + "(200,2);", 0, id="endless line"))

VALUES = tomllib.loads((Path(__file__).parents[1] / "data/expressions.toml").read_text("utf-8"))
VALUES["(" * 300 + "1" + ")" * 300] = np.nan

READ_IN_BROWSER = """async (text) => {
  const { Chart } = await import("/chart.js");
  const chart = new Chart(text, 100);
  const pieces = chart.visibleNotes(0, 4.5);
  return { pieces, move: chart.cameras.at(0), audioOffset: chart.audioOffset };
}"""


@pytest.fixture
def read_in_browser(page):
    return lambda text: page.evaluate(READ_IN_BROWSER, text)


def read_in_python(text):
    """The pieces at time 0, each as the browser's name for its kind and its two ends."""
    chart = parse_chart(text.encode())
    (notes,) = Playback(chart, 100, 4.5).visible_notes(np.zeros(1))
    pieces = [("arctap", [point, point]) for point in notes.sky]
    pieces += [("tap" if ends[0, 2] == ends[1, 2] else "hold", ends) for ends in notes.floor]
    for colour, ends in zip(np.nan_to_num(notes.colours), notes.arcs, strict=True):
        pieces.append(("trace" if colour == TRACE else f"arc{colour % 4:g}", ends))
    return pieces, CameraTrack(chart).at(np.zeros(1))[0]


@pytest.mark.parametrize(("text", "count"), CASES)
def test_python_draws_the_expected_pieces(text, count):
    pieces, _ = read_in_python(text)
    assert len(pieces) == count


@pytest.mark.parametrize(("text", "count"), CASES)
def test_the_browser_draws_the_same_pieces_through_the_same_camera(read_in_browser, text, count):
    browser = read_in_browser(text)
    assert len(browser["pieces"]) == count

    pieces, move = read_in_python(text)
    in_python = sorted(pieces, key=lambda piece: piece[0])
    in_browser = sorted(browser["pieces"], key=lambda piece: piece["kind"])
    for (kind, ends), piece in zip(in_python, in_browser, strict=True):
        assert piece["kind"] == kind
        points = [[piece[end][axis] for axis in "xyz"] for end in ("from", "to")]
        assert_allclose(points, ends, atol=1e-9)
    axes = ("x", "y", "z", "yaw", "pitch", "roll")
    assert_allclose([browser["move"][axis] for axis in axes], move, atol=1e-9)


@pytest.mark.parametrize(
    ("header", "offset"),
    [
        ("\ufeffAudioOffset : -40\n-\n", -40),
        ("// AudioOffset:500\nAudioOffset:20\n-\n", 20),
        ("AudioOffset:500\nAudioOffset:20\n-\nAudioOffset:7\n", 20),
    ],
)
def test_both_take_the_same_audio_offset(read_in_browser, header, offset):
    assert int(parse_chart(header.encode()).header["AudioOffset"][0]) == offset
    assert read_in_browser(header)["audioOffset"] == offset


def test_python_works_out_expressions():
    values = {text: read_number(text) for text in VALUES}
    assert values == pytest.approx(VALUES, nan_ok=True)


def test_the_browser_works_out_expressions(page):
    script = 'async (texts) => texts.map((await import("/reader.js")).parseNumber)'
    values = dict(zip(VALUES, page.evaluate(script, list(VALUES)), strict=True))
    assert values == pytest.approx(VALUES, nan_ok=True)


def test_the_one_file_player_has_the_notes_of_a_fragment(read_in_browser, tmp_path):
    (tmp_path / "a.aff").write_text(HEADER + "fragment(200,b.aff);")
    (tmp_path / "b.aff").write_text(HEADER + "(50*2,1);")
    page = rigcompile.preview(tmp_path / "a.aff", tmp_path / "a.html").read_text("utf-8")
    text = json.loads(re.search(r'id="data"[^>]*>(.*?)</script>', page)[1])["chart"]
    (tap,) = read_in_browser(text)["pieces"]
    assert tap["from"]["z"] == pytest.approx(-300 * 30 * 4.5 / 1000)
