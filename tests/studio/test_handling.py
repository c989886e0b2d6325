"""The picture's handles and the panel, in the browser."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import rigcompile
from tests.player import on_screen
from tests.studio.driver import PLAIN, middle

WEB = Path(rigcompile.__file__).parent / "_studio" / "web"
NAME = "<img src=x onerror=alert(1)>"


def pixel_of(page, point_stage):
    """Where the tests' own camera sees a stage point."""
    screen = page.locator("#screen").bounding_box()
    ((x, y),) = on_screen([point_stage])
    return screen["x"] + screen["width"] * (1 + x) / 2, screen["y"] + screen["height"] * (1 - y) / 2


def test_a_figure_is_moved_scaled_and_turned_in_the_picture(studio, page):
    studio.open(PLAIN + "position = [0, 0, -8]\n")
    x, y = pixel_of(page, [0, 0, -8])
    studio.drag(page.locator(".figure"), 90, 20)
    assert pixel_of(page, studio.saved()["position"]) == pytest.approx((x + 90, y + 20), abs=1)

    feet = x + 90, y + 20
    grip = middle(page.locator(".grip.scale"))
    studio.drag(
        page.locator(".grip.scale"), to=[(a + b) / 2 for a, b in zip(feet, grip, strict=True)]
    )
    studio.drag(page.locator(".grip.turn"), 45)
    mia = studio.saved()
    assert (mia["size"], mia["yaw"]) == (pytest.approx(0.5, abs=0.011), 55)
    page.keyboard.press("Control+z")  # A whole drag is one step.
    assert studio.saved()["yaw"] == 10
    studio.choose("actor.mia.place", "left")
    assert "position" not in studio.saved()


def test_a_first_cut_starts_where_it_is_made(studio, page):
    studio.open()
    studio.seek(4)
    page.locator(".field", has=page.locator("[name='actor.mia.shot']")).locator(".keying").click()
    studio.seek(3.7)  # The playhead goes to the key that is changed.
    studio.choose("actor.mia.shot", "face")
    expect(page.locator("#clock")).to_contain_text("beat 4.00")
    expect(page.locator(".key-name")).to_have_text(["Full", "Face"])
    assert studio.saved()["shot"] == [[0, "full"], [4, "face"]]


def test_goals_are_added_dragged_coloured_and_removed(studio, page):
    studio.open()
    page.click("#tab-goals")
    studio.choose("add goal", "leftHand")
    target = page.locator(".goal.target")
    chest_x, chest_y = middle(page.locator(".figure"))
    wanted = chest_x + 25, chest_y - 10
    studio.drag(target, to=wanted)
    expect(target).not_to_have_class(re.compile("missed"))
    studio.save()
    baked = rigcompile.bake(studio.path, at=[0], space="stage")
    hand = baked.joints[0, list(baked.joint_names).index("LeftHand"), :3, 3]
    assert pixel_of(page, hand) == pytest.approx(wanted, abs=2)

    studio.slide("actor.mia.ik.0.weight", 0.5)
    expect(target).not_to_have_class(re.compile("missed"))
    studio.drag(target, 250)
    expect(target).to_have_class(re.compile("missed"))

    page.get_by_text("Add a pole").click()
    pole = studio.saved()["ik"][0]["pole"]
    studio.drag(page.locator(".goal.pole"), 0, 30)
    assert studio.saved()["ik"][0]["pole"][1] < pole[1]
    page.locator(".group .remove").click()
    assert "ik" not in studio.saved()


def test_actors_layers_parts_and_looks_are_chosen_from_lists(studio, page):
    studio.open()
    studio.choose("add actor", "A copy of this one")
    assert studio.saved("mia 2")["place"] == "right"
    page.click("#remove-actor")
    page.uncheck("[name='part Tail']")
    studio.choose("actor.mia.shot", "waist")
    studio.choose("actor.mia.ink", "trace")
    page.click("#tab-song")
    studio.choose("song.scheme", "pens")
    page.click("#tab-motion")
    studio.choose("add layer", "Wave")
    scene = studio.save()
    (mia,) = scene["actor"].values()
    assert (scene["song"]["scheme"], mia["shot"], mia["ink"]) == ("pens", "waist", "trace")
    assert (mia["hide"], mia["layer"]) == (["Tail"], [{"play": "Wave", "mask": "spine"}])
    page.locator(".group .remove").click()
    page.click("#tab-figure")
    page.check("[name='part Tail']")
    assert not studio.saved().keys() & {"layer", "hide"}


def test_a_point_is_moved_in_a_blend_space(studio, page):
    clips = "{ Walk = [0, 1], Run = [0, 2], StrafeL = [1, 1] }"
    studio.open(
        PLAIN.replace('"Wave"', '"b"')
        + "param = { x = 0, y = [[0, 1], [8, 1]] }\n"
        + f'blend.b = {{ by = ["x", "y"], clips = {clips} }}'
    )
    page.click("#tab-motion")
    studio.drag(page.locator(".blend-point"), to=middle(page.locator(".member", has_text="Run")))
    assert studio.saved()["param"] == {"x": 0, "y": [[0, 2], [8, 1]]}


def test_auto_shows_its_value_and_can_be_returned_to(studio, page):
    studio.open(PLAIN.replace('style = "bones"', 'style = "contour"'))
    expect(studio.slider("actor.mia.budget")).to_have_value("150")
    expect(studio.box("actor.mia.budget")).to_have_attribute("placeholder", "auto 150")
    studio.slider("actor.mia.budget").press("ArrowLeft")
    assert studio.saved()["budget"] == 145
    page.locator(".field", has=studio.box("actor.mia.budget")).locator(".reset").click()
    assert "budget" not in studio.saved()


def test_a_bad_number_is_refused_and_a_warning_moves_nothing(studio, page):
    studio.open()
    place = studio.slider("actor.mia.size").bounding_box()
    studio.box("actor.mia.budget").fill("-3")
    studio.box("actor.mia.budget").blur()
    expect(page.locator(".notice.error")).to_contain_text(re.compile("^actor.mia.budget"))
    expect(studio.box("actor.mia.budget")).to_have_value("")
    expect(page.locator("#status")).to_have_text("Up to date")

    studio.slide("actor.mia.size", 2)
    expect(page.locator("#tab-warnings")).not_to_have_text("⚠ 0")
    assert studio.slider("actor.mia.size").bounding_box() == place
    page.click("#tab-warnings")
    expect(page.locator("#warnings")).to_contain_text("“Shot” waist")


def test_names_stay_text_and_each_tab_has_its_own_overlays(studio, page):
    studio.open(PLAIN.replace("actor.mia", f'actor."{NAME}"'))
    expect(page.locator(".actor .title")).to_have_text(NAME)
    assert page.locator("img").count() == 0
    for name in ("showsSkeleton", "showsMesh"):
        before = studio.picture()
        page.check(f"[name={name}]")
        studio.settle()
        assert studio.picture() != before

    before = studio.picture()
    other = page.context.new_page()
    other.goto(studio.address)
    other.click("#ruler")
    other.wait_for_timeout(500)
    studio.settle()
    assert studio.picture() == before
    other.locator("[type=range][name$=size]").fill("0.5")
    expect(page.locator("[type=number][name$=size]")).to_have_value("0.5")


def test_the_language_follows_the_browser_and_the_switch(studio, browser):
    studio.open()
    with browser.new_context(locale="zh-CN", viewport={"width": 700, "height": 860}) as context:
        page = context.new_page()
        page.goto(studio.address)
        expect(page.locator("#export")).to_have_text("导出…")
        expect(page.locator("#play .play")).to_have_text("播放")
        expect(page.locator("#status")).to_have_text("已保存")
        assert page.locator("#screen").bounding_box()["width"] > 600
        assert page.evaluate("document.documentElement.scrollWidth") == 700
        page.click("#language")
        page.reload()
        expect(page.locator("#export")).to_have_text("Export…")


def test_every_phrase_has_its_chinese(studio, page):
    studio.open()
    known = set(
        page.evaluate("import('/web/chinese.js').then(({ CHINESE }) => [...CHINESE.keys()])")
    )
    source = "".join(path.read_text("utf-8") for path in WEB.glob("*.js"))
    phrases = set(re.findall(r'\bt\(\s*"([^"]+)"', source))
    options = page.evaluate("import('/web/server.js').then(({ OPTIONS }) => OPTIONS)")
    names = [name for each in options for name in (each["key"], *each["choices"])]
    labels = {name.capitalize().replace("_", " ") for name in names if isinstance(name, str)}
    assert len(phrases) > 100
    assert (phrases | labels) - known == set()


def test_showing_a_material_of_a_hidden_mesh_keeps_its_other_materials_hidden(studio, page):
    studio.open(PLAIN + 'hide = ["Bod*"]\n')
    page.check("[name='part Skin']")
    assert studio.saved()["hide"] == ["Sleeves", "Stockings", "Boots"]
