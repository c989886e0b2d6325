import io
import re
import wave

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import rigcompile
from benchmarks.studio import CHROMIUM, browser_page, running_studio

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no Chromium or Chrome is on the PATH")
expect.set_options(timeout=90_000)

NAME = "<img src=x onerror=alert(1)>"
SCENE = """# My scene
[song]
fps = 4
audio = "song.wav"

[actor."{name}"]
model = '{model}'   # the star
yaw = 10  # a little to the right
play = "Wave"

[[actor."{name}".ik]]
tip = "LeftHand"
target = [0.3, 0.7, 0.1]
"""


@pytest.fixture(scope="module")
def page():
    with browser_page() as page:
        errors = []
        page.on("pageerror", errors.append)
        yield page
        assert errors == []


@pytest.fixture(scope="module")
def served(tmp_path_factory, mia):
    scene = tmp_path_factory.mktemp("studio") / "scene.toml"
    scene.write_text(SCENE.format(name=NAME, model=mia), encoding="utf-8")
    with wave.open(str(scene.with_name("song.wav")), "wb") as file:
        file.setparams((1, 1, 8000, 0, "NONE", ""))
        file.writeframes(bytes(16_000))
    with running_studio(scene) as address:
        yield scene, address


@pytest.fixture
def scene(page, served, mia):
    path, address = served
    path.write_text(SCENE.format(name=NAME, model=mia), encoding="utf-8")
    page.goto(address)
    expect(page.locator("#status")).to_have_text("Up to date")
    return path


def picture(page):
    return page.evaluate("document.getElementById('screen').toDataURL()")


def move(page, key, value):
    page.locator(f"input[type=range][aria-label$='{key}']").fill(str(value))
    expect(page.locator("#status")).to_have_text("Unsaved changes")


def test_pens_play_in_the_build_and_in_a_draft(page, scene):
    text = scene.read_text("utf-8").replace("fps = 4", 'scheme = "pens"')
    scene.write_text(text.replace("yaw = 10", 'style = "bones"\nyaw = 10'), encoding="utf-8")
    expect(page.locator("#cost")).not_to_contain_text("Arcade-plus")
    before = picture(page)
    page.click("#forward")
    expect(page.locator("#clock")).to_contain_text(re.compile(r" 1\d ms · [1-9]\d* on screen"))
    stepped = picture(page)
    assert stepped != before

    held_builds = []
    page.route("**/api/build", lambda route: held_builds.append(route))
    page.locator("input[type=range][aria-label$='yaw']").fill("-40")
    expect(page.locator("#screen")).to_have_attribute("data-change", re.compile(r"\d"))
    expect(page.locator("#clock")).to_contain_text(re.compile(r" [1-9]\d* on screen"))
    assert picture(page) != stepped
    page.unroute("**/api/build")
    page.click("#revert")
    expect(page.locator("#status")).to_have_text("Up to date")


def test_a_control_changes_the_picture_and_is_saved_with_the_comments(page, scene):
    text, before = scene.read_text("utf-8"), picture(page)
    move(page, "yaw", -40)
    assert picture(page) != before
    assert scene.read_text("utf-8") == text
    page.click("#export")
    expect(page.locator("#status")).to_contain_text("Wrote")
    page.click("#save")
    expect(page.locator("#status")).to_have_text("Up to date")
    assert scene.read_text("utf-8") == text.replace("yaw = 10", "yaw = -40")
    assert (
        scene.with_suffix(".aff").read_bytes()
        == rigcompile.build(scene).write(scene.with_name("cli.aff")).read_bytes()
    )


def test_an_edit_in_a_text_editor_rebuilds_and_a_mistake_shows_over_the_last_picture(page, scene):
    text, before = scene.read_text("utf-8"), picture(page)
    scene.write_text(text.replace("Wave", "Wvae"), encoding="utf-8")
    expect(page.locator("#error")).to_contain_text('Did you mean "Wave"')
    assert picture(page) == before
    scene.write_text(text.replace("Wave", "Run"), encoding="utf-8")
    expect(page.locator("#error")).to_be_hidden()
    assert picture(page) != before


def test_names_stay_text_and_overlays_and_the_transport_work(page, scene):
    expect(page.locator("summary").first).to_have_text(NAME)
    assert page.locator("img").count() == 0
    for action in ("#skeleton", "#targets", "#mesh", "#forward"):
        before = picture(page)
        page.click(action)
        page.wait_for_timeout(50)
        for _ in range(200):
            if picture(page) != before:
                break
            page.wait_for_timeout(50)
        assert picture(page) != before, action
    expect(page.locator("#clock")).to_contain_text("beat 0.50 · 250 ms")
    page.uncheck("#loop")
    page.click("#play")
    expect(page.locator("#clock")).to_contain_text("999 ms")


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


def test_the_header_estimates_each_editors_load_time(page, scene):
    assert re.search(r"\d s in ArcCreate, [\d.]+ s in Arcade-plus", page.inner_text("#cost"))


def test_emptying_a_box_takes_its_edit_back(page, scene):
    box = page.locator("input[type=number][aria-label$='yaw']")
    move(page, "yaw", -40)
    box.fill("")
    box.blur()
    expect(page.locator("#status")).to_have_text("Up to date")
    expect(box).to_have_value("10")
