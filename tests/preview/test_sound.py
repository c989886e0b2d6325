import base64
import json
import re
import zipfile

import numpy as np
import pytest
import soundfile
from numpy.testing import assert_allclose
from playwright.sync_api import expect

import rigcompile
from benchmarks.studio import CHROMIUM, browser_page
from rigcompile import _limits

# Notes the page's audio element, and the playhead's time at which each click is to be heard.
SPY = """
window.Audio = class extends Audio { constructor(url) { super(url); window.song = this; } };
window.playhead = () => Number(/(-?\\d+) ms/.exec(document.getElementById("clock").value)[1]);
window.clicks = [];
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (when) {
  const delay = when - this.context.currentTime + this.context.outputLatency;
  queueMicrotask(() => clicks.push([playhead() + 1000 * delay, this.frequency.value]));
  start.call(this, when);
};
"""
# How far the song is ahead of the playhead, at the first frame from a time on.
LEAD = """(time) => playhead() >= time && !song.paused && [1000 * song.currentTime - playhead()]"""


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("no Chromium or Chrome is on the PATH")
    with browser_page() as page:
        page.add_init_script(SPY)
        yield page


@pytest.fixture
def song(tmp_path):
    path = tmp_path / "base.ogg"
    soundfile.write(path, 0.1 * np.sin(np.arange(8 * 22050) / 10), 22050)
    return path


@pytest.fixture
def player(tmp_path):
    def write(offset=0, more="", **options):
        chart = tmp_path / "2.aff"
        chart.write_text(f"AudioOffset:{offset}\n-\ntiming(0,120.00,2.00);\n{more}(6000,1);\n")
        return rigcompile.preview(chart, tmp_path / "a.html", **options)

    return write


def held_song(page):
    data = re.search(r'type="application/json">(.*)</script>', page.read_text("utf-8"))[1]
    held = json.loads(data).get("song")
    return held and base64.b64decode(held["base64"])


@pytest.mark.parametrize("offset", [700, -700])
def test_the_playhead_keeps_to_the_song_at_its_offset(browser, player, song, offset):
    browser.goto(player(offset, audio=song).as_uri())
    expect(browser.locator("#play")).to_have_accessible_name("Play")
    browser.click("#play")
    for time in (900, 1800):
        (lead,) = browser.wait_for_function(LEAD, arg=time).json_value()
        assert lead == pytest.approx(offset, abs=100)

    box = browser.locator("#timeline").bounding_box()
    browser.mouse.click(box["x"] + 0.7 * box["width"], box["y"] + 5)
    (lead,) = browser.wait_for_function(LEAD, arg=3500).json_value()
    assert lead == pytest.approx(offset, abs=100)
    browser.click("#play")
    assert browser.evaluate("song.paused")


def test_a_loop_goes_back_to_before_the_song_starts(browser, player, song):
    browser.goto(player(-2000, audio=song, time=5600).as_uri())
    browser.click("#play")
    browser.wait_for_function("playhead() > 200 && playhead() < 1900 && song.paused")


def test_clicks_fall_on_the_beats_through_a_change_of_tempo(browser, player, song):
    notes = "".join(f"({time},1);\n" for time in (0, 500, 1000, 1500, 2000, 2400, 2800, 3200))
    page = player(300, f"timing(2000,150.00,4.00);\n{notes}", audio=song, click=True)
    browser.goto(page.as_uri())
    browser.click("#play")
    browser.wait_for_function("playhead() > 3000")
    browser.uncheck("#click")
    heard = np.array([click for click in browser.evaluate("clicks") if 700 < click[0] < 3000])
    beats = np.array([1000, 1500, 2000, 2400, 2800])
    nearest = beats[np.abs(heard[:, :1] - beats).argmin(1)]
    assert len(set(nearest)) == len(nearest) >= 3  # A busy machine may drop one.
    assert_allclose(heard[:, 0], nearest, atol=60)
    assert ((heard[:, 1] > 1200) == np.isin(nearest, [1000, 2000])).all()


def test_a_song_that_the_browser_cannot_play_is_reported(browser, player, tmp_path):
    soundfile.write(tmp_path / "a.au", np.zeros(8000), 8000, format="IRCAM", subtype="FLOAT")
    browser.goto(player(audio=tmp_path / "a.au").as_uri())
    expect(browser.locator("#status")).to_contain_text("cannot play the song")
    expect(browser.locator("#clicking")).to_be_hidden()
    browser.click("#play")
    browser.wait_for_function("playhead() > 200")


def test_a_package_brings_its_own_song(cube, song, tmp_path, monkeypatch, caplog):
    package = rigcompile.build(cube, audio=song).write(tmp_path / "a.arcpkg")
    with zipfile.ZipFile(package) as files:
        (packed,) = (files.read(name) for name in files.namelist() if name.endswith(".ogg"))
    page = tmp_path / "a.html"
    assert held_song(rigcompile.preview(package, page)) == packed
    assert not held_song(rigcompile.preview(package, page, mute=True))

    monkeypatch.setattr(_limits, "PAGE_AUDIO_BYTES", 100)
    assert not held_song(rigcompile.preview(package, page))
    assert "is left out" in caplog.text
    with pytest.raises(rigcompile.RigError, match="past the limit of 100"):
        rigcompile.preview(package, page, audio=song)


def test_sound_that_cannot_be_had_is_refused(player, song, tmp_path):
    (tmp_path / "no.ogg").write_text("no song")
    with pytest.raises(rigcompile.RigError, match=r"no\.ogg.*no audio"):
        player(audio=tmp_path / "no.ogg")
    with pytest.raises(rigcompile.RigError, match="a picture has no sound"):
        rigcompile.preview(tmp_path / "2.aff", tmp_path / "a.png", audio=song)


def test_a_timing_without_its_beats_clicks_in_bars_of_four(tmp_path):
    (tmp_path / "2.aff").write_text("AudioOffset:0\n-\ntiming(0,120.00);\n(6000,1);\n")
    page = rigcompile.preview(tmp_path / "2.aff", tmp_path / "a.html", click=True)
    assert re.findall(r'"bar": ?(\w+)', page.read_text("utf-8")) == ["4"]
