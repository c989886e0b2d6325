"""Playing and checking pens, from files that are written here."""

import json
import re
import subprocess
import sys
import zipfile
from io import BytesIO

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

import rigcompile
from rigcompile._chart.channels import PlayerContext
from rigcompile._chart.mark import Mark
from rigcompile._chart.packages import open_chart
from rigcompile._chart.pen_loading import load_pens
from rigcompile._chart.pen_playback import PenPlayback
from tests.editor import save_in_editor
from tests.player import on_screen

HEADER = "AudioOffset:0\n-\ntiming(0,100.00,4.00);\n"
EMPTY_GROUP = "timinggroup(){\n  timing(0,100.00,4.00);\n};\n"
TEXTURE = np.array([191, 183, 218])
SHOWN = ["0,0,cnsti", "1000,1,cnsti", "3000,0,cnsti"]
OPAQUE = 255 * 255 / 0x7A  # cancels the alpha of ArcCreate's trace colour

PLACE_IN_BROWSER = """async ([text, scenecontrol, time]) => {
  const { Chart } = await import("/chart.js");
  const chart = new Chart(text, 100, { scenecontrol });
  return { pens: chart.visiblePens(time, 4.5, 16 / 9), span: chart.span };
}"""


class Project:
    """A chart and its units, which are added to group by group."""

    def __init__(self, folder):
        self.chart = folder / "a.aff"
        self.side = folder / "a.sc.json"
        self.groups = []
        self.units = [{"Type": "versioning", "Properties": [1]}]

    def unit(self, kind, properties):
        self.units.append({"Type": kind, "Properties": properties})
        return len(self.units) - 1

    def channel(self, value):
        """Add a number, a list of keys, or a type with its properties."""
        if isinstance(value, tuple):
            return self.unit(*value)
        if isinstance(value, list):
            return self.unit("channel.key", value)
        return self.unit("channel.const", [float(value)])

    def group(self, text=EMPTY_GROUP, *, parent=None, active=SHOWN, colour=None, **moves):
        self.groups.append(text)
        at_rest = dict.fromkeys(["tx", "ty", "tz", "rx", "ry", "rz"], 0) | {
            "sx": 1,
            "sy": 1,
            "sz": 1,
        }
        transform = [self.channel(value) for value in (at_rest | moves).values()]
        colours = [self.channel(value) for value in colour] if colour else [None] * 7
        properties = [parent, self.channel(active), True, *transform, bool(colour), *colours]
        return self.unit(f"tg.{len(self.groups)}", [*properties, False, *[None] * 13])

    def pen(self, length, width=0.3, **channels):
        y = 222 + len(self.groups) / 100
        text = (
            "timinggroup(noinput,noclip,nohead,noshadow){\n"
            f"{Mark.of('scene', 'actor').pen_timings(1)}"
            f"  arc(4,4,0.50,0.50,s,-0.22,{y:.2f},0,none,true);\n}};\n"
        )
        return self.group(text, sx=width / 0.3, sy=length / (1 + 4.5 * y), **channels)

    def write(self):
        self.chart.write_text(HEADER + "".join(self.groups))
        self.side.write_text(json.dumps(self.units))
        return self.chart


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def place_in_python(chart, time):
    playback = PenPlayback(load_pens(open_chart(chart)).pens, PlayerContext(4.5, 16 / 9))
    (pens,) = playback.visible_pens(np.array([float(time)]))
    return pens.corners, pens.tints, playback.whole_span


@pytest.fixture(params=["python", "browser"])
def place(request):
    """Give the corners and tints of a chart's pens at a time, and their span."""
    if request.param == "python":
        return place_in_python
    page = request.getfixturevalue("page")

    def place_in_browser(chart, time):
        texts = [chart.read_text(), chart.with_suffix(".sc.json").read_text()]
        found = page.evaluate(PLACE_IN_BROWSER, [*texts, time])
        points = [point for pen in found["pens"] for end in pen["corners"] for point in end]
        corners = np.reshape([[point[axis] for axis in "xyz"] for point in points], (-1, 2, 3, 3))
        tints = np.array([pen["tint"] for pen in found["pens"]])
        return corners, tints, (found["span"]["start"], found["span"]["end"])

    return place_in_browser


def pixel(picture, point_stage):
    fractions = (on_screen(np.array([point_stage], float), False)[0] * (1, -1) + 1) / 2
    return picture.convert("RGB").getpixel(tuple((fractions * picture.size).astype(int).tolist()))


def instant(chart, time=2000, **options):
    path = rigcompile.preview(chart, chart.with_suffix(".png"), time=time, **options)
    return Image.open(BytesIO(path.read_bytes()))


def test_a_flat_pen_moves_and_swings_between_its_keys(project, place):
    project.pen(
        2, width=0.1, tx=["1000,0,l", "3000,2,l"], ty=3, tz=-6, rz=["1000,0,l", "3000,60,l"]
    )
    (corners,), _, span = place(project.write(), 2000)
    # World +x is stage -x, and 30 degrees about z tips +y towards world -x.
    assert_allclose(corners[:, 1], [[-1, 3, -6], [0, 3 + 3**0.5, -6]], atol=3e-4)
    assert_allclose(np.linalg.norm(corners[:, 2] - corners[:, 0], axis=1), 0.1)
    assert span == (1000, 3000)


def test_a_solid_pen_at_rest_lies_along_the_line_of_sight(project, place):
    parent = project.group(rx=116.565, ry=180, tz=-1)
    project.pen(5**0.5, parent=parent, active=1, tx=2)
    (corners,), _, span = place(project.write(), 2000)
    # The camera looks down by 1 in 2. Half a turn about y makes the parent's +x the stage's.
    assert_allclose(corners[:, 1], [[2, 0, -1], [2, -1, -3]], atol=3e-4)
    assert span == (1000, 3000)
    assert len(place(project.chart, 3000)[0]) == 0


def test_rotations_are_about_z_then_x_then_y(project, place):
    project.pen(1, rz=90, rx=90, ry=90)  # +y to -x, which stays, and then to +z
    (corners,), _, _ = place(project.write(), 2000)
    assert_allclose(corners[1, 1], [0, 0, 1], atol=3e-4)


def test_pens_that_are_off_empty_too_far_or_not_finite_are_not_drawn(project, place):
    project.pen(1, active=0.49)
    project.pen(0)
    project.pen(1, tz=-101)
    project.pen(1, tx=("channel.inverse", [project.channel(0)]))
    project.pen(1, active=0.5, ty=7)
    (corners,), _, _ = place(project.write(), 2000)
    assert corners[0, 1, 1] == pytest.approx(7, abs=1e-3)


def test_a_span_comes_from_conditions_or_else_from_the_keys(project, place):
    now = project.unit("channel.context.currenttiming", None)
    off, on, start = map(project.channel, (0, 1, 499.5))
    project.pen(
        1, active=("channel.condition", [now, start, on, off, off]), tx=["0,0,l", "800,1,l"]
    )
    assert place(project.write(), 0)[2] == (500, 801)


@pytest.mark.parametrize(
    ("colour", "tint"),
    [
        ((255, 102, 51, 510, 0, 0, 0), (1, 0.4, 0.2, 2)),
        ((204, 510, 0, 255, 0, 0, 0), (0.4, 1, 0, 1)),  # It cannot brighten.
        ((255, 0, 0, 255, 240, -0.5, -0.2), (0.4, 0.4, 0.8, 1)),
        ((0, 0, 0, 255, 0, 0, 0), (0, 0, 0, 1)),
    ],
)
def test_a_groups_colour_passes_through_hsv(project, place, colour, tint):
    project.pen(1, colour=colour)
    assert_allclose(place(project.write(), 2000)[1], [tint], atol=1e-9)


def crossing_pens(project):
    """Write a red upright pen, and then a nearer green one that crosses it at (0, 3)."""
    project.pen(4, width=0.6, ty=1, tz=-6, colour=(255, 0, 0, OPAQUE, 0, 0, 0))
    project.pen(4, width=0.6, tx=2, ty=3, tz=-5.9, rz=90, colour=(0, 255, 0, OPAQUE / 2, 0, 0, 0))
    return project.write()


def assert_crossing_pens(picture, floor):
    red, green, _ = TEXTURE * (0x91, 0x78, 0xAA) / 255
    assert pixel(picture, (0, 3, -6)) == pytest.approx((red, 0, 0), abs=2)  # The earlier is on top.
    assert pixel(picture, (1.2, 3, -5.9)) == pytest.approx(np.add(floor, (0, green, 0)) / 2, abs=2)
    assert pixel(picture, (0.25, 2, -6)) == pytest.approx((red, 0, 0), abs=2)
    assert pixel(picture, (0.36, 2, -6)) == floor


@pytest.mark.parametrize(("track", "floor"), [("light", (255, 255, 255)), ("dark", (38, 34, 52))])
def test_pictures_have_each_pens_colour_width_and_order(project, track, floor):
    assert_crossing_pens(instant(crossing_pens(project), track=track), floor)


def test_the_one_file_player_paints_the_same(project, page):
    chart = crossing_pens(project)
    path = rigcompile.preview(chart, chart.with_suffix(".html"), time=2000, track="dark")
    player = page.context.browser.new_page(viewport={"width": 1400, "height": 900})
    player.set_content(path.read_text("utf-8"))
    player.get_by_text("2000 ms · 2 on screen").wait_for()
    assert_crossing_pens(Image.open(BytesIO(player.locator("#screen").screenshot())), (38, 34, 52))
    player.click("#forward")
    player.get_by_text("2016 ms").wait_for()


def test_the_trace_colour_is_the_options_the_projects_or_the_packages(project, tmp_path):
    chart = crossing_pens(project)
    settings = "charts:\n- chartPath: a.aff\n  colors:\n    trace: '#FFFFFFFF'\n"
    (tmp_path / "project.arcproj").write_text(settings)
    package = tmp_path / "a.arcpkg"
    with zipfile.ZipFile(package, "w") as archive:
        archive.writestr("index.yml", "- {directory: d, settingsFile: p.arcproj, type: Level}")
        archive.writestr("d/p.arcproj", settings.replace("#FF", "#55"))
        archive.write(chart, "d/a.aff")
        archive.write(project.side, "d/a.sc.json")
    assert pixel(instant(chart), (0, 3, -6)) == (191, 0, 0)
    assert pixel(instant(chart, trace_color="#330000"), (0, 3, -6)) == (38, 0, 0)
    assert pixel(instant(package), (0, 3, -6)) == (64, 0, 0)


def test_a_gif_covers_the_pens_span(project):
    project.pen(2, tx=["1000,-4,l", "3000,4,l"], tz=-6)
    with Image.open(rigcompile.preview(project.write(), project.chart.with_suffix(".gif"))) as gif:
        durations = [gif.seek(index) or gif.info["duration"] for index in range(gif.n_frames)]
    assert durations == [40] * 50


def test_check_reports_pens_and_who_cannot_play_them(project):
    project.pen(2, tx=["1000,-4,l", "3000,4,l"])
    project.pen(2)
    project.pen(0)
    project.unit("channel.fft", [])  # An effect that no pen uses does no harm.
    report = rigcompile.check(project.write())
    assert report["pens"] == [{"start": 1000, "end": 3000, "arcs": 3, "keys": 11}]
    assert (report["ok"], report["keys"], report["most_on_screen"]) == (True, 11, 2)
    assert (report["base_bpm"], report["warnings"]) == (100, [])
    for player in ("arcade", "official"):
        assert (
            "cannot play" in rigcompile.check(project.chart, player=player)["faults"][0]["message"]
        )


def test_a_flipbook_has_no_keys(cube, tmp_path):
    report = rigcompile.check(rigcompile.build(cube).write(tmp_path / "a.aff"))
    assert (report["keys"], report["pens"]) == (0, [])


def replace_in(path, old, new):
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda project: project.side.unlink(), "'a.sc.json' is missing.*1,000 units"),
        (lambda project: replace_in(project.chart, HEADER, HEADER + EMPTY_GROUP), "out of step"),
        (lambda project: replace_in(project.chart, EMPTY_GROUP, ""), "out of step"),
        (lambda project: replace_in(project.chart, project.groups[-1], ""), "moves group 3"),
    ],
)
def test_a_file_that_is_missing_or_out_of_step_is_told_of(project, caplog, spoil, message):
    project.group()
    crossing_pens(project)
    spoil(project)
    report = rigcompile.check(project.chart)
    assert not report["ok"]
    assert re.search(message, report["faults"][0]["message"])
    instant(project.chart)
    assert re.search(message, caplog.text)


def test_a_broken_file_is_a_fault_and_gives_no_picture(project):
    project.pen(1, parent=len(project.units) + 10)  # itself
    assert "depends on itself" in rigcompile.check(project.write())["faults"][0]["message"]
    with pytest.raises(rigcompile.RigError, match=r"'a\.sc\.json' is broken"):
        instant(project.chart)


def test_a_pen_that_previews_cannot_play_is_left_out_with_a_warning(project, place):
    project.pen(1, tx=("channel.noise", []))
    project.pen(1, parent=project.unit("camera", []))
    project.pen(1)
    report = rigcompile.check(project.write())
    assert report["ok"]
    assert "2 of 3 pens are left out" in report["warnings"][0]
    assert len(place(project.chart, 2000)[0]) == 1


def test_a_pen_that_has_been_given_a_note_is_told_of(project):
    crossing_pens(project)
    replace_in(project.chart, "  arc(4,4,0.50,0.50,s,-0.22,222.00", "(9,1);\n  arc(4,4,0,0,s,0,222")
    assert "pens at lines 4 have been edited" in rigcompile.check(project.chart)["warnings"][0]


def test_a_loop_counts_its_keys_and_fills_a_sheet_with_one_cycle(project):
    period, zero, half, four = map(project.channel, (400, 0, 200, 4))
    phase = project.unit("channel.saw", [period, zero, zero, period, "l"])
    ramp = project.unit("channel.saw", [period, zero, zero, four, "l"])
    project.pen(2, tz=-6, tx=("channel.condition", [phase, half, four, four, ramp]))
    chart = project.write()
    assert rigcompile.check(chart)["keys"] == len(SHOWN) + 2
    whole = rigcompile.preview(chart, chart.with_name("whole.png"))
    once = rigcompile.preview(chart, chart.with_name("once.png"), duration=400)
    assert np.array_equal(Image.open(whole), Image.open(once))


@pytest.mark.parametrize("reuse", [True, False], ids=["loop", "keys"])
def test_a_build_plays_the_same_once_the_editor_has_saved_it(cube, tmp_path, place, reuse):
    build = rigcompile.build(cube, scheme="pens", start=500, duration=3000, reuse=reuse)
    chart = build.write(tmp_path / "a.aff")
    as_built = [place(chart, time) for time in (500, 1234, 3499)]
    save_in_editor(chart)
    for time, (corners, tints, span) in zip((500, 1234, 3499), as_built, strict=True):
        saved_corners, saved_tints, saved_span = place(chart, time)
        assert len(corners)
        assert_allclose(saved_corners, corners, atol=1e-3)
        assert_allclose(saved_tints, tints, atol=1e-5)
        assert saved_span == span == (500, 3500)
    assert rigcompile.check(chart)["ok"]


def test_an_independent_reader_agrees(project, place, shared):
    random = np.random.default_rng(1)

    def keys(scale):
        return [f"{time},{random.uniform(-scale, scale):.4f},l" for time in (1000, 1700, 3000)]

    parent = project.group(rx=116.565, ry=180, tz=-6)
    for index in range(12):
        moves = {name: keys(4) for name in ("tx", "ty", "tz")}
        moves |= {name: keys(400) for name in ("rx", "ry", "rz")}
        colour = (*random.uniform(0, 400, 4), keys(300), keys(0.3), keys(0.3))
        project.pen(1 + index, parent=parent if index % 2 else None, colour=colour, **moves)
    command = [sys.executable, shared / "tools/scenecontrol.py", project.write(), "1900"]
    printed = subprocess.check_output([*command, "--trace-color", "#FFFFFFFF"])
    traces = json.loads(printed)["traces"]
    ends = np.array([[trace["start"], trace["end"]] for trace in traces])
    sections = np.array([trace["section"] for trace in traces])

    corners, tints, _ = place(project.chart, 1900)
    assert_allclose(corners, (ends[:, :, None] + sections[:, None]) * (-1, 1, 1), atol=1e-4)
    assert_allclose(tints, [trace["rgba"] for trace in traces], atol=1e-4)
