import re
from contextlib import suppress

import numpy as np
import pytest
from PIL import Image

import rigcompile
from tests.player import on_screen

HEADER = "AudioOffset:0\n-\ntiming(0,100.00,4.00);\n"
ALL = "official arccreate arcade"


@pytest.fixture
def chart(tmp_path):
    return tmp_path / "a.aff"


@pytest.mark.parametrize(
    ("line", "players"),
    [
        ("arc(0,9,0.00,1.00,siso,0.00,1.00,0,none,true)[arctap(5)];", ""),
        ("timing(5,100,4);", "official arcade"),
        ("(-5,1);", "official"),
        ("// a note to myself", "official arcade"),
        ("timinggroup(noinput_fadingholds){timing(0,1.00,4.00);};", "arccreate"),
        ('timinggroup(noinput,name="a"){\ntiming(0,1.00,4.00);\n};', "official arcade"),
        ("arc(0,9,0.00,1.00,s,0.00,1.00,0,none,designant);", "arccreate"),
        ("hold(9,5,1);", ALL),
        ("arc(9,5,0.00,1.00,s,0.00,1.00,0,none,true);", ALL),
        ("arc(0,9,0.00);", ALL),
        ("timing(5,fast,4.00);", ALL),
        ("(5,1)", "official arcade"),
        ("timinggroup(){timing(0,1.00,4.00);", ALL),
    ],
)
def test_syntax_by_player(chart, line, players):
    chart.write_text(HEADER + line)
    facts = rigcompile.check(chart)
    assert {
        name: [each["line"] for each in found] for name, found in facts["syntax"].items() if found
    } == {name: [4] for name in players.split()}
    assert facts["ok"] == (players != ALL)


@pytest.mark.parametrize("options", [{}, {"scheme": "near"}, {"linger": 3}])
@pytest.mark.parametrize("speed", [1, 10])
def test_our_charts_are_clean_and_cost_what_the_build_said(mia, chart, options, speed):
    result = rigcompile.build(mia.with_name("demo.toml"), duration=1500, style="bones", **options)
    facts = rigcompile.check(result.write(chart), note_speed=speed)
    assert (facts["ok"], facts["animations"]) == (True, 2)
    assert [facts[key] for key in ("arcs", "groups", "bytes")] == [
        result.report[key] for key in ("arcs", "groups", "bytes")
    ]
    assert speed == 10 or facts["most_on_screen"] == result.report["arcs_per_frame"]


def test_each_picture_can_linger(cube, play):
    _, player = play(cube, fps=10, reuse=False, linger=3)
    assert player.shown([50, 150, 250, 950, 1000]).sum(0).tolist() == [1, 2, 3, 3, 0]


def test_a_lost_group_is_a_gap_and_a_doubled_one_a_ghost(cube, chart):
    head, *groups = re.split(
        r"(?=timinggroup)", rigcompile.build(cube, fps=10, reuse=False).write(chart).read_text()
    )
    chart.write_text(head + "".join([*groups[:3], *groups[4:], groups[7]]))
    facts, line = (
        rigcompile.check(chart),
        [4 + 21 * index for index in range(10)],
    )  # A group has 21 lines.
    assert [(each["start"], each["end"], each["lines"]) for each in facts["gaps"]] == [
        (300, 400, line[2:4])
    ]
    assert [(each["start"], each["end"], each["lines"]) for each in facts["ghosts"]] == [
        (700, 800, [line[6], line[9]])
    ]


def test_the_reference_programs_ghosts_are_found(shared):
    ghosts = rigcompile.check(shared / "reference" / "scheme2.out")["ghosts"]
    assert sum(each["end"] - each["start"] for each in ghosts) == pytest.approx(124, abs=4)


def test_a_preview_draws_the_notes_and_follows_the_camera(chart):
    def picture(text):
        chart.write_text(HEADER + text)
        return np.asarray(
            Image.open(rigcompile.preview(chart, chart.with_suffix(".png"), time=1000)), int
        )

    for camera, shift in (("", 0), ("camera(0,200.00,0.00,0.00,0.00,0.00,0.00,l,2000);\n", 1)):
        rows, columns = np.nonzero(
            np.abs(picture(camera + "(1100,4);") - picture(camera)).sum(-1) > 60
        )
        expected = (on_screen(np.array([6.375 - shift, 0, -14])) * (1, -1) + 1) / 2 * (1280, 720)
        assert [columns.mean(), rows.mean()] == pytest.approx(expected, abs=2)


def test_a_mutated_chart_is_checked_drawn_and_merged_or_refused(cube, chart):
    notes = "(9,1);\nhold(5,90,2);\narc(0,90,0.00,1.00,b,0.00,1.00,1,none,true)[arctap(5)];\n"
    notes += "camera(0,1.00,0.00,0.00,0.00,0.00,0.00,l,9);\n"
    original = rigcompile.build(cube, fps=2, name="old").write(chart).read_bytes() + notes.encode()
    rng, read = np.random.default_rng(0), 0
    for _ in range(150):
        damaged = bytearray(original)
        for at in rng.integers(0, len(original), 12):
            damaged[at] = rng.choice(list(b"0-9e,.;(){}\n\xff\0"))
        chart.write_bytes(damaged)
        with suppress(rigcompile.RigError):
            read += rigcompile.check(chart)["bytes"] > 0
            rigcompile.preview(chart, chart.with_suffix(".png"), width=64, time=5)
            merged = rigcompile.build(cube, into=chart, fps=1).write(chart.with_name("b.aff"))
            rigcompile.remove(merged, chart.with_name("c.aff"), name="cube")
            assert chart.with_name("c.aff").read_bytes() == damaged
    assert read > 100


def test_a_spoilt_timing_in_a_generated_group_is_reported(mia, chart):
    rigcompile.build(mia, duration=100, style="bones").write(chart)
    lines = chart.read_text().splitlines()
    second = next(i for i, line in enumerate(lines) if line.startswith("timinggroup")) + 2
    lines[second] = lines[second].rpartition(",")[0] + ",x);"
    chart.write_text("\n".join(lines))
    assert [each["line"] for each in rigcompile.check(chart)["syntax"]["official"]] == [second + 1]


def test_a_package_with_too_long_a_name_is_refused(tmp_path):
    with pytest.raises(rigcompile.RigError, match=r"3\.aff"):
        rigcompile.check(tmp_path / ("a" * 300 + ".arcpkg") / "3.aff")
