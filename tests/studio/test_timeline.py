"""The clips and the timeline, in the browser."""

import numpy as np
from playwright.sync_api import expect

import rigcompile
from tests.studio.driver import PLAIN, middle

MACHINE = PLAIN.replace('[[0, "Wave"], [4, "Dance"]]', '"m"') + (
    """param.go = { trigger = [2] }
machine.m = { start = "Idle", transitions = [{ from = "Idle", to = "Run", when = "go" }] }
[[actor.mia.layer]]
play = "Wave"
weight = [[4, 0], [4, 1]]
"""
)


def test_clips_are_searched_move_and_are_tried_without_a_change(studio, page):
    studio.open()
    page.fill("#search", "STRAFE")
    expect(page.locator(".clip .caption span")).to_have_text(["StrafeL", "StrafeR"])
    page.fill("#search", "run")
    page.wait_for_function(
        """() => {
          (window.seen ??= new Set()).add(document.querySelector(".clip canvas").toDataURL());
          return window.seen.size > 4;
        }"""
    )
    before = studio.picture()
    page.click(".clip")
    expect(page.locator("#play")).to_have_attribute("aria-pressed", "true")
    page.click("#play")
    page.evaluate("import('/web/state.js').then(({ player }) => player.seek(2))")
    assert studio.picture() != before
    page.locator("#trying button").click()
    studio.settle()
    assert studio.picture() == before
    expect(page.locator("#undo")).to_be_disabled()


def test_cues_are_added_moved_faded_trimmed_and_deleted_on_beats(studio, page):
    studio.open()
    cues = page.locator(".cue")
    lane_y = middle(cues.first)[1]
    studio.drag(page.locator(".clip[data-name=Run]"), to=(studio.x_of(6.2), lane_y))
    mia = studio.saved()
    assert mia["play"] == [[0, "Wave"], [4, "Dance"], [6, "Run", {"fade": 0.5}]]
    assert isinstance(mia["clip"]["Run"]["beats"], int)

    studio.drag_beats(cues.nth(2), -3.9)  # past its neighbour
    studio.drag_beats(cues.nth(1).locator(".fade"), 0.55)
    studio.drag_beats(cues.nth(2).locator(".end"), 2.2)
    mia = studio.saved()
    assert mia["play"] == [[0, "Wave"], [2, "Run", {"fade": 1}], [4, "Dance"]]
    assert mia["span"] == [0, 10]

    before = rigcompile.bake(studio.path, at=[5.5, 7.25]).vertices
    studio.drag_beats(cues.nth(2).locator(".start"), 1)
    assert studio.saved()["play"][2][0] == 5
    np.testing.assert_allclose(
        rigcompile.bake(studio.path, at=[5.5, 7.25]).vertices, before, atol=1e-3
    )

    cues.first.click()
    page.keyboard.press("Delete")
    mia = studio.saved()
    assert ([cue[0] for cue in mia["play"]], mia["span"]) == ([2, 5], [2, 10])


def test_keys_are_added_moved_eased_and_removed(studio, page):
    studio.open()
    studio.seek(2)
    page.locator(".field", has=studio.slider("actor.mia.yaw")).locator(".keying").click()
    studio.seek(6)
    studio.slide("actor.mia.yaw", 90)
    keys = page.locator("[data-keys='actor.mia.yaw'] .key")
    page.mouse.dblclick(studio.x_of(3), middle(keys.first)[1])
    assert studio.saved()["yaw"] == [[2, 10], [3, 30], [6, 90]]

    studio.drag_beats(keys.nth(1), 4.1)
    studio.choose("key ease", "smooth")
    keys.first.click()
    page.click("#delete")
    assert studio.saved()["yaw"] == [[6, 90], [7, 30, "smooth"]]
    assert "# a little to the right" in studio.path.read_text()


def test_the_ruler_has_the_whole_song_its_waveform_and_its_notes_and_zooms(studio, page):
    studio.open(PLAIN.replace("fps = 4", 'fps = 4\nchart = "2.aff"'))
    page.wait_for_timeout(500)

    def inked(row, start, end):
        """How many pixels of a row of the ruler are painted, between two beats."""
        left = page.locator("#ruler").bounding_box()["x"]
        script = """([x, width, y]) => document.getElementById("ruler").getContext("2d")
            .getImageData(x, y, width, 1).data.filter((value, i) => i % 4 === 3 && value).length"""
        x = studio.x_of(start)
        return page.evaluate(script, [x - left, studio.x_of(end) - x, row])

    assert inked(20, 6.2, 6.8) == 0 < inked(20, 12.2, 12.8)  # The song is loud from beat 8.
    assert inked(52, 1.2, 1.4) == 0 < inked(52, 1.5, 1.7)  # A tap is at 800 ms.
    width = page.locator(".cue").first.bounding_box()["width"]
    page.click("#zoom-in")
    assert page.locator(".cue").first.bounding_box()["width"] > 1.5 * width


def test_a_machine_shows_its_states_and_is_tuned(studio, page):
    studio.open(MACHINE)
    states = page.locator("[data-machine=m] .state")
    expect(states).to_have_text(["Idle", "Run"])
    studio.drag_beats(page.locator("[data-keys$=trigger] .key"), 3)
    assert abs(states.last.bounding_box()["x"] - studio.x_of(5)) < 2
    page.click("#tab-motion")
    studio.slide("actor.mia.machine.m.transitions.0.fade", 1.5)
    assert studio.saved()["machine"]["m"]["transitions"][0]["fade"] == 1.5

    veil = page.locator(".veil").evaluate("(veil) => veil.style.background")
    assert veil.index("0.85)") < veil.index(", 0)")  # The layer is veiled until beat 4.
