"""From dropped files to a package, in the browser."""

import base64
import re
import shutil
import tomllib
import zipfile

from playwright.sync_api import expect

import rigcompile
from tests import mmd_files
from tests.studio.driver import PLAIN

DROP = """(files) => {
  const dataTransfer = new DataTransfer();
  for (const [name, text] of files) {
    dataTransfer.items.add(new File([Uint8Array.from(atob(text), (c) => c.charCodeAt(0))], name));
  }
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def drop(page, *paths):
    page.evaluate(
        DROP, [[each.name, base64.b64encode(each.read_bytes()).decode()] for each in paths]
    )


def test_dropped_files_become_a_project_that_dances_and_a_package(
    studio, page, downloads, tmp_path
):
    (home := tmp_path / "home").mkdir()
    with zipfile.ZipFile(pack := downloads / "米娅.zip", "w") as archive:
        archive.write(downloads / "mia.glb", "model/mia.glb")
    (junk := downloads / "broken.vmd").write_bytes(b"nothing")
    studio.serve(home)
    page.goto(studio.address)
    expect(page.locator("h1")).to_have_text("Drop your files here")
    drop(page, downloads / "2.aff", junk)
    expect(page.locator("#notices")).to_contain_text("2.aff is waiting for a model")
    expect(page.locator(".notice.error")).to_contain_text("broken.vmd: ")
    assert list(home.iterdir()) == []

    page.set_input_files("#picker", [pack, downloads / "song.wav"])
    expect(page.locator("#play")).to_have_attribute("aria-pressed", "true")
    project = home / "米娅"
    assert {path.name for path in project.iterdir()} == {
        "米娅.toml",
        "米娅.zip",
        "2.aff",
        "song.wav",
    }
    report = rigcompile.build(project / "米娅.toml").report
    assert (report["beat"]["start"], report["beat"]["bpm"]) == (400, [[0, 150]])
    assert (report["actors"]["米娅"]["plays"], report["end"]) == ("Dance", 8000)

    page.click("#export")
    expect(page.locator("#loads")).to_contain_text(
        re.compile(r"ArcCreate loads it in about [\d.]+ s")
    )
    page.click("#write-package")
    expect(page.locator("#outcome")).to_contain_text("Wrote")
    names = zipfile.ZipFile(project / "米娅.arcpkg").namelist()
    assert {"米娅/2.aff", "米娅/2.sc.json", "index.yml"} <= set(names)

    studio.serve(home)
    page.goto(studio.address)
    page.get_by_role("button", name="米娅/米娅.toml").click()
    expect(page.locator(".cue")).to_have_text("Dance")


def test_a_model_on_the_command_line_gets_one_project(
    studio, page, downloads, tmp_path, monkeypatch
):
    (home := tmp_path / "home").mkdir()
    monkeypatch.chdir(home)
    for _ in range(2):
        studio.serve(downloads / "mia.glb")
    page.goto(studio.address)
    expect(page.locator(".cue")).to_have_text("Dance")
    (scene,) = home.glob("*/*")
    assert tomllib.loads(scene.read_text())["actor"]["mia"]["model"] == "../../downloads/mia.glb"


def test_compiling_is_shown_while_the_page_waits(studio, page):
    studio.open()
    page.route("**/page/progress", lambda route: route.fulfill(json={"compiled": 7, "drawn": 0}))
    page.route("**/page/whole", lambda route: None)
    studio.slider("actor.mia.size").fill("0.5")
    expect(page.locator("#compiling")).to_contain_text("7 routines compiled")


def test_a_later_drop_is_one_step_and_replaces_no_file(studio, page, downloads, tmp_path):
    studio.open()
    original = (downloads / "2.aff").read_text()
    (other := tmp_path / "2.aff").write_text(original.replace("(400,2)", "(400,3)"))
    shutil.copy(downloads / "mia.glb", twin := tmp_path / "twin.glb")
    drop(page, other, twin)
    expect(page.locator(".row.actor")).to_have_count(2)
    scene = studio.save()
    assert (scene["song"]["chart"], scene["song"]["bpm"]) == ("added 2/2.aff", "auto")
    assert (downloads / "2.aff").read_text() == original
    page.click("#undo")
    assert studio.save() == tomllib.loads(PLAIN)


def test_a_second_model_joins_in_the_dance_for_as_long_as_that_lasts(studio, page, tmp_path):
    nod = [mmd_files.key("頭", 0), mmd_files.key("頭", 15, rotation=mmd_files.about("x", 20))]
    studio.path.with_name("nod.vmd").write_bytes(mmd_files.vmd(nod))
    (model := tmp_path / "miku.pmx").write_bytes(mmd_files.humanoid())
    cues = '[[0, "nod"], [4, "nod"]]\nclip.nod.file = "nod.vmd"'
    studio.open(PLAIN.replace('[[0, "Wave"], [4, "Dance"]]', cues))
    drop(page, model)
    expect(page.locator(".row.actor")).to_have_count(2)
    miku = studio.saved("miku")
    assert (miku["play"], miku["span"], miku["place"]) == (
        [[0, "nod"], [4, "nod"]],
        [0, 8],
        "right",
    )
    expect(page.locator("#play")).to_have_attribute("aria-pressed", "false")


def test_export_asks_first_and_names_the_backup(studio, page):
    studio.open()
    (chart := studio.path.with_suffix(".aff")).write_text(own := "AudioOffset:0\n-\n// by hand\n")
    page.click("#export")
    expect(page.locator("#loads")).to_contain_text(re.compile(r"Arcade-plus in about [\d.]+ s"))
    page.click("#write-chart")
    expect(page.locator("#outcome")).to_contain_text("would replace")
    assert chart.read_text() == own
    page.click("#replace")
    expect(page.locator("#outcome")).to_contain_text("scene.aff.bak")
    page.wait_for_timeout(1500)
    expect(page.locator("#outcome")).to_contain_text("Wrote")
    page.click("#write-chart")
    page.click("#replace")
    expect(page.locator("#outcome")).to_have_text(f"Wrote {chart}")
    assert [path.read_text() for path in chart.parent.glob("*.bak*")] == [own]

    page.keyboard.press("Escape")
    page.keyboard.press("Space")  # It plays, and does not press Export again.
    expect(page.locator("#play")).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#exporting")).to_be_hidden()
