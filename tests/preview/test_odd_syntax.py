"""The chart readers in Python and in the browser, against one list of cases."""

import tomllib
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from benchmarks.studio import CHROMIUM, browser_page
from rigcompile._chart.cameras import CameraTrack
from rigcompile._chart.notes import TRACE
from rigcompile._chart.playback import Playback
from rigcompile._chart.reader import parse_chart
from rigcompile._preview.page import WEB

HEADER = "AudioOffset:0\n-\ntiming(0,100.00,4.00);\n"
TOPICS = tomllib.loads((Path(__file__).parents[1] / "data/odd_syntax.toml").read_text("utf-8"))
CASES = [
    pytest.param(HEADER + case["text"], case["pieces"], id=f"{topic}.{name}")
    for topic, cases in TOPICS.items()
    for name, case in cases.items()
]
CASES.append(pytest.param(HEADER + "(100,1);" + " " * 100_000 + "(200,2);", 0, id="endless line"))

READ_IN_BROWSER = """async (text) => {
  const { Chart } = await import("/chart.js");
  const chart = new Chart(text, 100);
  const pieces = chart.visiblePieces(0, 4.5);
  return { pieces, move: chart.cameras.at(0), audioOffset: chart.audioOffset };
}"""


@pytest.fixture(scope="module")
def read_in_browser():
    if not CHROMIUM:
        pytest.skip("no Chromium or Chrome is on the PATH")

    def answer(route):
        if name := route.request.url.rpartition("/")[2]:
            route.fulfill(path=WEB / name, content_type="text/javascript")
        else:
            route.fulfill(body="", content_type="text/html")

    with browser_page() as page:
        page.route("**/*", answer)  # Modules need an origin, but no request leaves the browser.
        page.goto("http://player.invalid/")
        yield lambda text: page.evaluate(READ_IN_BROWSER, text)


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
