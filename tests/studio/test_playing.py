"""The player, with its song, in the studio and as one file."""

import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import rigcompile
from tests.studio.driver import PLAIN

# Each display frame's playhead, and the song's time if it is sounding.
RECORD = """async (laps) => {
  const { player } = await import("/web/state.js");
  const rows = [];
  while (laps > 0) {
    await new Promise(requestAnimationFrame);
    if (player.time < rows.at(-1)?.[0] - 500) laps -= 1;
    rows.push([player.time, player.audio.paused ? NaN : 1000 * player.audio.currentTime]);
  }
  return rows;
}"""


@pytest.mark.parametrize("offset", [-500, 0, 700])
def test_the_playhead_and_the_song_stay_together_across_loops(studio, page, downloads, offset):
    chart = downloads / "2.aff"
    chart.write_text(chart.read_text().replace("AudioOffset:0", f"AudioOffset:{offset}"))
    studio.open(PLAIN.replace("fps = 4", 'fps = 4\nchart = "2.aff"').replace("[0, 8]", "[0, 3]"))
    page.click("#play")
    times, song = np.array(page.evaluate(RECORD, 3), float).T
    starts = np.flatnonzero(np.diff(times) < -500) + 1
    for lap in np.split(np.arange(len(times)), starts)[1:-1]:
        assert times[lap[0]] < 100
        assert np.diff(times[lap]).max() < 400  # No lap skips its opening.
        assert np.nanmedian(np.abs(song[lap] - times[lap] - offset)) < 30
    assert np.isnan(song[times + offset < -50]).all()


def test_the_playhead_reaches_the_whole_song_and_stays_when_that_changes(studio, page, downloads):
    studio.open(PLAIN.replace("[0, 8]", "[4, 8]"))
    for beat in (1, 14):
        studio.seek(beat)
        expect(page.locator("#clock")).to_contain_text(f"beat {beat}.0")
        expect(page.locator("#clock")).to_contain_text(" 0 on screen")
    page.route("**/audio?*", lambda route: route.fulfill(body=b"a format that it lacks"))
    (downloads / "other.wav").write_bytes((downloads / "song.wav").read_bytes())
    studio.retype("song.wav", "other.wav")
    expect(page.locator(".notice")).to_contain_text("cannot play the song")
    studio.settle()
    expect(page.locator("#clock")).to_contain_text("beat 14.0")


def test_the_one_file_player_draws_what_the_png_does(page, cube, tmp_path):
    own = "AudioOffset:0\n-\ntiming(0,100.00,4.00);\n// </script><b>\n(400,1);\nhold(350,600,4);\n"
    own += "arc(310,700,0.00,1.00,siso,0.00,1.00,1,none,false);\n"
    own += "camera(0,90.00,50.00,0.00,5.00,-3.00,8.00,qo,500);\n"
    (tmp_path / "own.aff").write_text(own)
    chart = rigcompile.build(cube, into=tmp_path / "own.aff", size=0.6).write(tmp_path / "a.aff")
    page.goto(rigcompile.preview(chart, tmp_path / "a.html", time=300).as_uri())
    expect(page.locator("#clock")).to_contain_text("300 ms")
    shot = Image.open(io.BytesIO(page.locator("#screen").screenshot()))
    ours, theirs = (
        np.asarray(each.convert("RGB").resize((160, 90)), int)
        for each in (shot, Image.open(rigcompile.preview(chart, tmp_path / "a.png", time=300)))
    )
    assert (ours.min(-1) < 200).mean() > 0.05
    assert (np.abs(ours - theirs).max(-1) > 30).mean() < 0.003


def test_the_one_file_player_has_a_lead_in_and_fills_a_phone(page, cube, downloads):
    chart = rigcompile.build(cube, into=downloads / "2.aff", start=3000).write(downloads / "a.aff")
    page.goto(rigcompile.preview(chart, downloads / "a.html", time=1000).as_uri())
    expect(page.locator("#clock")).to_contain_text("1000 ms")
    page.set_viewport_size({"width": 740, "height": 340})
    page.wait_for_function("document.getElementById('screen').clientWidth > 520")
    page.click("#full")
    page.wait_for_function("document.fullscreenElement !== null")
