import re
import wave
import zipfile

import numpy as np
import pytest
import yaml
from arcfutil import aff

import rigcompile
from rigcompile import RigError
from rigcompile._backends.flipbook.stress import stress_chart
from tests.player import Player

BODY = "timing(0,150.00,4.00);\n(1000,1);\ntiminggroup(noinput){\n  timing(0,150.00,4.00);\n"
BODY += "  arc(0,900,0.00,1.00,s,1.00,1.00,0,none,true);\n};\n"
PLAIN = "AudioOffset:-500\n-\n" + BODY
CHARTS = {
    "plain": PLAIN.encode(),
    "no header": BODY.encode(),
    "no final newline": PLAIN.encode()[:-1],
    "notepad": PLAIN.replace("\n", "\r\n").encode("utf-8-sig")[:-2],
    "utf-16": PLAIN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 with line-end bytes in a name": (PLAIN + "// 上不\n").encode("utf-16-be"),
    "old mac": PLAIN.replace("\n", "\r").encode(),
    "mixed ends and blank lines": (PLAIN.replace("\n", "\r\n", 1) + "\n \n\t").encode(),
    "gbk and unknown lines": (
        PLAIN + '// 注释 };\nfuture(1,2);\ntiminggroup(name="初(音)",noclip){timing(0,1,4);};\n'
    ).encode("gbk"),
}


@pytest.fixture
def chart(tmp_path):
    (tmp_path / "2.aff").write_text(PLAIN, newline="")
    return tmp_path / "2.aff"


def merged(model, chart, name="merged.aff", **options):
    return rigcompile.build(model, into=chart, **{"fps": 4, **options}).write(chart.with_name(name))


def removed(chart, **options):
    rigcompile.remove(chart, chart.with_name("clean.aff"), **options)
    return chart.with_name("clean.aff").read_bytes()


def round_trip(model, chart):
    original, once = chart.read_bytes(), merged(model, chart)
    assert once.read_bytes().startswith(original)
    assert len(once.read_bytes()) > len(original)
    assert merged(model, once, "twice.aff").read_bytes() == once.read_bytes()
    assert removed(once) == chart.read_bytes() == original
    return once


@pytest.mark.parametrize("name", CHARTS)
def test_merging_twice_equals_once_and_removing_gives_the_original(cube, chart, name):
    chart.write_bytes(CHARTS[name])
    round_trip(cube, chart)


@pytest.mark.parametrize("name", ["affcompose_TestChart", "gift_2", "tanaka_2", "umpopoff_3"])
def test_real_charts(shared, cube, chart, name):
    chart.write_bytes((shared / "charts" / f"{name}.aff").read_bytes())
    once = round_trip(cube, chart)
    if name != "affcompose_TestChart":  # arcfutil cannot read that dialect, even before the merge.
        before, after = (
            [str(note) for note in aff.load(path.read_text())] for path in (chart, once)
        )
        assert after[: len(before)] == before
        assert rigcompile.check(once)["ok"]


def test_the_tempo_and_the_line_ends_come_from_the_chart(cube, chart):
    chart.write_bytes(CHARTS["notepad"])
    result = rigcompile.build(cube, into=chart, beats=5)
    assert (result.report["base_bpm"], result.report["end"]) == (150, 2000)
    assert not re.search(rb"[^\r]\n", result.write(chart.with_name("a.aff")).read_bytes())
    assert rigcompile.build(cube, into=chart, beats=5, bpm=300).report["base_bpm"] == 150


def test_rerunning_after_an_editor_has_saved_it(cube, chart):
    text = merged(cube, chart, dialect="arccreate").read_text()
    head, *groups = re.split(
        r"(?=timinggroup)", re.sub(r"\d+\.\d{3}", lambda found: f"{float(found[0]):.2f}", text)
    )
    groups = [
        (lines := group.split("\n"))[0]
        + "".join(f"\n\t{line.strip()}" for line in lines[-3:0:-1])
        + "\n};\n"
        for group in groups
    ]
    chart.write_text(head + "".join(groups))
    assert rigcompile.check(merged(cube, chart, clip="rest"))["generated_groups"] == 1


def test_scenes_coexist_and_leave_one_at_a_time(cube, chart):
    first = rigcompile.build(cube, into=chart, fps=7, name="a").write(chart.with_name("a.aff"))
    both = rigcompile.build(cube, into=first, fps=7, name="b").write(chart.with_name("b.aff"))
    spans = sorted(
        (group.arcs[..., 0].min(), group.arcs[..., 0].max()) for group in Player(both).groups
    )
    assert (np.diff(np.ravel(spans))[1::2] >= 12).all()
    assert removed(both, name="b") == first.read_bytes()
    assert removed(both) == chart.read_bytes()


def test_the_authors_later_groups_keep_their_numbers_and_their_edits_stay(cube, chart):
    own = "timinggroup(){\n  timing(0,150.00,4.00);\n  (5,2);\n};\n"
    chart.write_text(merged(cube, chart, fps=7).read_text() + own)
    for fps in (3, 11):
        assert (
            merged(cube, chart, fps=fps)
            .read_text()
            .split("timinggroup")
            .index(own.removeprefix("timinggroup"))
            == 9
        )
    chart.write_text(chart.read_text().replace("7342.01);\n", "7342.01);\n  (77,1);\n", 1))
    assert b"(77,1)" in removed(chart)


def test_writing_over_an_authors_chart_leaves_backups(cube, chart):
    merged(cube, chart, "2.aff")
    second = chart.read_bytes()
    rigcompile.build(cube).write(chart)  # --into was forgotten
    assert [chart.with_name(name).read_bytes() for name in ("2.aff.bak", "2.aff.bak2")] == [
        PLAIN.encode(),
        second,
    ]
    rigcompile.build(cube, fps=3).write(chart)
    assert not chart.with_name("2.aff.bak3").exists()


def test_an_unclosed_group_is_refused(cube, chart):
    chart.write_text(PLAIN[:-3])
    with pytest.raises(RigError, match="line 5"):
        merged(cube, chart)


@pytest.mark.parametrize(("time", "warnings"), [(0, 1), (2500, 1), (4000, 0)])
def test_a_moved_camera_is_a_warning(cube, chart, time, warnings):
    chart.write_text(PLAIN + f"camera({time},0.00,100.00,0.00,0.00,0.00,0.00,l,100);\n")
    assert len(rigcompile.build(cube, into=chart, start=2000).report["warnings"]) == warnings


def test_a_package_has_the_audio_the_base_bpm_and_the_colours(cube, chart):
    with wave.open(str(audio := chart.with_name("song.wav")), "wb") as file:
        file.setparams((1, 1, 8000, 0, "NONE", ""))
        file.writeframes(bytes(8000 * 20))
    result = rigcompile.build(cube, into=chart, audio=audio, trace_color="#ff0000", name="a: b")
    with zipfile.ZipFile(result.write(chart.with_name("a.arcpkg"))) as package:
        (entry,) = yaml.safe_load(package.read("index.yml"))
        (settings,) = yaml.safe_load(package.read(f"{entry['directory']}/{entry['settingsFile']}"))[
            "charts"
        ]
        assert package.read(f"{entry['directory']}/{settings['audioPath']}") == audio.read_bytes()
        chart.write_bytes(package.read(f"{entry['directory']}/{settings['chartPath']}"))
    assert (settings["baseBpm"], settings["title"], settings["colors"]) == (
        150,
        "a: b",
        {"trace": "#FF0000FF", "shadow": "#00000000"},
    )
    # 20 s of audio, an offset of -0.5 s, a margin of 10 s, and 40 s for later scenes
    assert 70_500 <= Player(chart).groups[-1].timings[-1][0] < 71_000
    with pytest.raises(RigError, match="--audio"):
        rigcompile.build(cube).write(chart.with_name("b.arcpkg"))
    assert not chart.with_name("b.arcpkg").exists()


def test_arccreates_dialect_is_finer_and_only_for_it(cube, tmp_path):
    chart = rigcompile.build(cube, dialect="arccreate").write(tmp_path / "a.aff")
    assert re.search(r"timinggroup\(noinput,noshadow[\s\S]*,s,\d\.\d{3},", chart.read_text())
    assert [
        rigcompile.check(chart, player=player)["ok"] for player in ("arccreate", "official")
    ] == [True, False]


def test_the_test_chart_doubles_its_arcs(tmp_path):
    text, steps = stress_chart(400, 120)
    (tmp_path / "a.aff").write_bytes(text)
    player = Player(tmp_path / "a.aff")
    assert [len(player.segments(start + 500)) for start, _ in steps] == [50, 100, 200, 400]
    assert rigcompile.check(tmp_path / "a.aff")["ok"]
