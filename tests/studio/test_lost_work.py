"""Each way in which work could be lost or changed, in the browser."""

import tomllib

import pytest
from playwright.sync_api import expect

import rigcompile
from tests.studio.driver import PLAIN

KEYED = PLAIN.replace("yaw = 10", "yaw = [[0, 10], [4, 20]]")


@pytest.mark.parametrize("scheme", ["parked", "pens"])
def test_a_saved_scene_builds_to_what_the_page_showed(studio, page, scheme):
    text = PLAIN.replace("fps = 4", f'fps = 4\nscheme = "{scheme}"')
    studio.open(text)
    with page.expect_response("**/page/whole") as answer:
        studio.slide("actor.mia.yaw", -40)
    shown = answer.value.json()["picture"]
    assert studio.path.read_text() == text
    studio.save()
    assert studio.path.read_text() == text.replace("yaw = 10", "yaw = -40")
    chart = rigcompile.build(studio.path).write(studio.path.with_name("out.aff"))
    assert shown["chart"] == chart.read_bytes().decode()
    if scheme == "pens":
        assert shown["pens"]["scenecontrol"] == chart.with_suffix(".sc.json").read_text()

    page.route("**/page/whole", lambda route: None)  # What comes now is the rough frame.
    before = studio.picture()
    revision = page.get_attribute("#screen", "data-revision")
    studio.slider("actor.mia.yaw").fill("70")
    expect(page.locator("#screen")).not_to_have_attribute("data-revision", revision)
    expect(page.locator("#clock")).not_to_contain_text(" 0 on screen")
    assert studio.picture() != before


def test_work_outlasts_a_typo_and_stays_with_its_key(studio, page):
    studio.open(KEYED)
    studio.seek(4)
    studio.slide("actor.mia.yaw", 77)
    before = studio.picture()
    studio.retype("Wave", "Wvae")
    expect(page.locator("#error")).to_contain_text('Did you mean "Wave"')
    assert studio.picture() == before
    studio.retype("Wvae", "Wave")
    studio.retype("[actor.mia]", "[actor.mai]")
    expect(page.locator("#held")).to_contain_text("actor.mia.yaw")
    studio.retype("[actor.mai]", "[actor.mia]")
    studio.retype("[[0, 10],", "[[0, 10], [2, 20],")
    expect(page.locator(".key")).to_have_count(3)
    expect(page.locator("#held")).to_be_hidden()
    assert studio.saved()["yaw"] == [[0, 10], [2, 20], [4, 77]]


def test_a_number_that_is_typed_and_deleted_is_no_edit(studio, page):
    studio.open()
    box = studio.box("actor.mia.budget")
    box.press_sequentially("80")
    box.press("Backspace")
    box.press("Backspace")
    box.blur()
    studio.settle()
    expect(page.locator("#undo")).to_be_disabled()


def test_an_edit_made_while_saving_is_kept(studio, page):
    studio.open()
    studio.slide("actor.mia.yaw", 50)
    saves = []
    page.route("**/page/save", lambda route: saves.append((route, route.fetch())))
    page.click("#save")
    while not saves:
        page.wait_for_timeout(20)
    studio.slider("actor.mia.size").fill("0.5")
    route, response = saves[0]
    route.fulfill(response=response)
    page.unroute("**/page/save")
    expect(page.locator("#status")).to_have_text("Unsaved changes")
    mia = studio.saved()
    assert (mia["yaw"], mia["size"]) == (50, 0.5)


def test_work_outlasts_a_reload_and_a_restart_and_can_then_be_undone(studio, page):
    studio.open()
    studio.slide("actor.mia.yaw", 50)
    studio.slide("actor.mia.size", 0.5)
    page.reload()
    expect(studio.box("actor.mia.size")).to_have_value("0.5")
    with page.expect_navigation(timeout=60_000):  # The page finds the new studio by itself.
        studio.serve(studio.path, port=studio.address.split(":")[-1].strip("/"))
    studio.settle()
    page.click("#undo")
    page.click("#undo")
    expect(studio.box("actor.mia.yaw")).to_have_value("10")
    page.click("#redo")
    studio.save()
    assert studio.path.read_text() == PLAIN.replace("yaw = 10", "yaw = 50")


def test_a_scene_that_does_not_build_is_not_saved(studio, page):
    studio.open(text := PLAIN.replace("fps = 4", "fps = 4\nmax_arcs = 2000"))
    studio.choose("actor.mia.style", "wire")
    page.click("#save")
    expect(page.locator(".notice.error")).to_contain_text("nothing was saved")
    assert studio.path.read_text() == text
    page.reload()
    expect(page.locator("#error")).to_be_visible()
    page.click("#forward")
    page.click("#revert")
    expect(page.locator("#status")).to_have_text("Up to date")


def test_a_scene_whose_lines_end_in_cr_is_saved(studio):
    studio.open(PLAIN.replace("\n", "\r"))
    studio.slide("actor.mia.yaw", 50)
    assert studio.save() != tomllib.loads(PLAIN)
    assert studio.path.read_bytes().decode() == PLAIN.replace("= 10", "= 50").replace("\n", "\r")
