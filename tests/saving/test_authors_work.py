"""No ordinary use loses what an author has made, and no rebuild piles up backups of our own."""

import re
import shutil
import subprocess
import sys
import tempfile
import wave
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from typer.testing import CliRunner

import rigcompile
from rigcompile import RigError
from rigcompile._cli.app import app
from rigcompile._studio.session import Session

HEAD = "AudioOffset:0\n-\ntiming(0,120.00,4.00);\n"
TRACE = "arc(100,200,0.00,1.00,s,0.25,1.00,0,none,true);\n"
RELEASE = Path(__file__).parents[1] / "releases" / "0.1"


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


def backups(folder="."):
    return [path.read_bytes() for path in sorted(Path(folder).glob("*.bak*"))]


def build(source, output, **options):
    return rigcompile.build(source, **{"fps": 2, **options}).write(output)


def test_a_model_of_arcs_is_never_its_own_output():
    Path("cube.aff").write_text(TRACE)
    with pytest.raises(RigError, match="made from"):
        build("cube.aff", "cube.aff")

    advice = run("init cube.aff -o cube.toml").stdout.split("rigcompile ")[1]
    with pytest.raises(RigError, match="made from"):
        build("cube.toml", "cube.aff")
    assert run(advice).exit_code == 0
    assert Session(Path("cube.toml")).export({})["path"] == advice.split()[-1]
    assert Path("cube.aff").read_text() == TRACE
    assert "-o cube.aff" not in Path("cube.toml").read_text()


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_an_input_is_known_under_another_name(link):
    Path("art.aff").write_text(TRACE)
    link(Path("alias.aff"), "art.aff")
    with pytest.raises(RigError, match="made from"):
        build("art.aff", "alias.aff")


def test_a_chart_that_the_target_includes_is_an_input(cube):
    Path("2.aff").write_text(HEAD + "include(intro.aff);\n")
    Path("intro.aff").write_text("timing(0,120.00,4.00);\n(100,1);\n")
    with pytest.raises(RigError, match="made from"):
        build(cube, "intro.aff", into="2.aff")


def test_a_bake_replaces_neither_its_motion_nor_another_actors_model(mia):
    shutil.copy(mia, "moves.glb")
    with pytest.raises(RigError, match="made from"):
        rigcompile.bake(mia, motion="moves.glb", fps=1).write("moves.glb")
    Path("two.toml").write_text(f"actor.a.model = '{mia}'\nactor.b.model = 'moves.glb'")
    with pytest.raises(RigError, match="made from"):
        rigcompile.bake("two.toml", actor="a", fps=1).write("moves.glb")
    assert Path("moves.glb").read_bytes() == mia.read_bytes()


@pytest.mark.parametrize("command", ["build cube.glb --fps 2", "stress --most 50"])
@pytest.mark.parametrize(
    "text",
    [
        HEAD,
        HEAD + TRACE,
        HEAD + "timing(500,60.00,4.00);\n",
        HEAD + "scenecontrol(0,trackhide);\n",
        HEAD.replace(":0", ":-320"),
        "not a chart at all",
    ],
)
def test_a_chart_without_notes_is_backed_up_too(cube, command, text, caplog):
    Path("a.aff").write_text(text, newline="")
    assert run(f"{command} -o a.aff").exit_code == 0
    assert backups() == [text.encode()]
    assert "kept as a.aff.bak" in caplog.text


def test_another_scenes_animation_is_backed_up(cube):
    first = build(cube, "a.aff", name="one").read_bytes()
    build(cube, "a.aff", name="two")
    assert backups() == [first]
    both = build(cube, "both.aff", into="a.aff", name="one").read_bytes()
    build(cube, "both.aff", name="one")
    assert both in backups()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("AudioOffset:0", "AudioOffset:5"),
        ("4.00);\ntiminggroup", "4.00);\ntiming(9,1.00,4.00);\ntiminggroup"),
        (",s,0.", ",s,1."),
        ("noinput", "noinput_fadingholds"),
        ("};\n", "};\n(5,1);\n"),
    ],
)
def test_any_edit_to_our_own_chart_is_backed_up(cube, old, new):
    text = build(cube, "a.aff").read_text()
    Path("a.aff").write_text(edited := text.replace(old, new, 1), newline="")
    build(cube, "a.aff", fps=3)
    assert edited != text
    assert backups() == [edited.encode()]


def test_rebuilding_makes_no_backup_of_our_own_output(cube):
    Path("2.aff").write_text(original := HEAD + "(100,1);\n", "utf-16")
    for fps in (4, 2, 3):
        build(cube, "alone.aff", fps=fps, set={"song.bpm": [[0, 100 + fps], [1, 60]]})
        build(cube, "copy.aff", fps=fps, into="2.aff")
        run(f"stress --most {50 * fps} -o test.aff")
        Path("2.aff").write_text(original := original + f"({fps}00,2);\n", "utf-16")
    assert backups() == []

    for fps in (4, 2, 3, 5):
        for name in "ab":
            build(cube, "2.aff", into="2.aff", name=name, fps=fps, reuse=False)
    assert [data.decode("utf-16").count("timinggroup") for data in backups()] == [0, 4]


def test_a_copy_whose_notes_the_new_chart_lacks_is_backed_up(cube):
    Path("2.aff").write_text(HEAD + "(100,1);\n")
    old = build(cube, "out.aff", into="2.aff").read_bytes()
    Path("2.aff").write_text(HEAD + "(200,1);\n")
    build(cube, "out.aff", into="2.aff")
    assert backups() == [old]


def write_each_kind(cube, fps):
    with wave.open("song.wav", "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(32_000))
    build(cube, "a.arcpkg", fps=fps, audio="song.wav")
    for suffix in ("npz", "glb"):
        rigcompile.bake(cube, fps=fps).write(f"a.{suffix}")
    for suffix in ("png", "gif", "html"):
        rigcompile.preview(build(cube, "a.aff", fps=fps), f"a.{suffix}", width=64)
    return [Path(f"a.{suffix}") for suffix in ("arcpkg", "gif", "glb", "html", "npz", "png")]


def test_every_kind_of_file_is_backed_up_unless_it_is_ours_and_untouched(cube):
    write_each_kind(cube, fps=2)
    paths = write_each_kind(cube, fps=3)
    assert backups() == []
    for path in paths:
        data = bytearray(path.read_bytes())
        data[len(data) // 2] ^= 1
        path.write_bytes(data)
    edited = [path.read_bytes() for path in paths]
    write_each_kind(cube, fps=3)
    assert backups() == edited


def test_other_programs_read_a_sealed_file(cube):
    import pygltflib

    write_each_kind(cube, fps=3)
    assert zipfile.ZipFile("a.arcpkg").testzip() is None
    assert np.load("a.npz")["vertices"].shape == (3, 8, 3)
    assert Image.open("a.gif").n_frames == 3
    Image.open("a.png").verify()
    document = pygltflib.GLTF2.load("a.glb")
    in_use = max(view.byteOffset + view.byteLength for view in document.bufferViews)
    assert document.binary_blob().index(b"rigcompile") >= in_use


def test_another_scenes_package_is_backed_up(cube):
    old = write_each_kind(cube, fps=2)[0].read_bytes()
    build(cube, "a.arcpkg", audio="song.wav", name="other")
    assert backups() == [old]


def test_the_demo_keeps_a_different_mia():
    from rigcompile._cli.demo import copy_demo

    Path("mia.glb").write_bytes(b"my own")
    copy_demo(Path())
    copy_demo(Path())
    assert backups() == [b"my own"]


@pytest.mark.parametrize("output", ["2.aff", "copy.aff"])
def test_a_note_saved_during_the_build_is_kept(cube, output):
    Path("2.aff").write_text(HEAD)
    result = rigcompile.build(cube, into="2.aff", beats=2)
    Path("2.aff").write_text(later := HEAD.replace("120", "60") + "(100,1);\n")
    assert result.write(output).read_text().startswith(later)
    assert (result.report["base_bpm"], result.report["end"]) == (60, 2000)


def test_a_note_saved_while_the_chart_is_being_written_is_kept(cube, monkeypatch):
    Path("2.aff").write_text(HEAD)
    result = rigcompile.build(cube, into="2.aff")
    monkeypatch.setattr("os.fsync", lambda _: Path("2.aff").write_text(HEAD + "(100,1);\n"))
    assert "(100,1);\ntiminggroup" in result.write("2.aff").read_text()


def test_builds_at_the_same_moment_all_survive(cube):
    Path("2.aff").write_text(HEAD)
    code = """if True:
        import sys, rigcompile
        result = rigcompile.build("cube.glb", into="2.aff", name=sys.argv[1], fps=2)
        print(flush=True)
        sys.stdin.read()
        result.write("2.aff")"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    builds = [subprocess.Popen([sys.executable, "-c", code, name], **pipes) for name in "abc"]
    for each in builds:
        each.stdout.readline()
    for each in builds:
        each.stdin.close()
    assert [each.wait() for each in builds] == [0, 0, 0]
    facts = rigcompile.check("2.aff")
    assert (facts["animations"], facts["ok"]) == (3, True)


@pytest.mark.parametrize(
    "addition",
    [
        lambda arc: TRACE,
        lambda arc: arc.replace(",s,", ",si,"),
        lambda arc: re.sub(r",s,[^,]*", ",s,0.77", arc),
        lambda arc: "timing(700000,60.00,4.00);\n",
        lambda arc: "timing(300,60.00,4.00);\n",
        lambda arc: "scenecontrol(300,hidegroup,0.00,1);\n",
    ],
)
def test_what_was_added_to_a_generated_group_stays(cube, addition):
    text = build(cube, "a.aff", reuse=False).read_text()
    arc = re.search(r"  arc.*\n", text)[0]
    Path("a.aff").write_text(text.replace(arc, arc + addition(arc), 1))
    facts = rigcompile.remove("a.aff", "clean.aff")
    assert (facts["groups"], len(facts["warnings"])) == (1, 1)
    assert addition(arc) in Path("clean.aff").read_text()
    assert addition(arc) in build(cube, "again.aff", into="a.aff").read_text()


def test_a_trace_added_to_a_group_of_the_first_release_stays():
    text = (RELEASE / "parked.aff").read_text()
    Path("a.aff").write_text(text.replace("  arc(", f"  {TRACE}  arc(", 1))
    assert rigcompile.remove("a.aff", "clean.aff")["groups"] == 2
    assert TRACE in Path("clean.aff").read_text()


def test_names_whose_first_hashes_collide_are_told_apart(cube):
    first = build(cube, "a.aff", name="dance689").read_bytes()
    result = rigcompile.build(cube, into="a.aff", name="dance469", fps=2)
    assert result.report["replaced"] == 0
    assert rigcompile.check(result.write("b.aff"))["animations"] == 2
    rigcompile.remove("b.aff", "c.aff", name="dance469")
    assert Path("c.aff").read_bytes() == first


LINES = st.sampled_from(
    [
        *HEAD.splitlines(),
        TRACE.strip(),
        "(100,1);",
        "timing(0,120.00,7342.01);",
        "timing(5,0.00,1234.56);",
        "timinggroup(noinput){",
        "};",
        "scenecontrol(9,hidegroup,0.00,1);",
    ]
) | st.text(max_size=8)
CHARTS = st.binary(min_size=1, max_size=40) | st.builds(
    lambda head, lines, end, encoding: (head + end.join(lines) + "-").encode(encoding),
    st.sampled_from(["", HEAD]),
    st.lists(LINES, max_size=10),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "gb18030"]),
)
STEPS = st.lists(st.sampled_from(["over", "other", "into", "remove", "append"]), max_size=4)


def test_an_authors_bytes_are_always_found_afterwards(cube):
    over = rigcompile.build(cube, fps=2)
    other = rigcompile.build(cube, fps=2, name="other")

    @settings(max_examples=300)
    @given(CHARTS, STEPS)
    def check(data, steps):
        with tempfile.TemporaryDirectory() as folder:
            chart = Path(folder, "2.aff")
            chart.write_bytes(data)
            authored = [data]
            actions = {
                "over": lambda: over.write(chart),
                "other": lambda: other.write(chart),
                "into": lambda: build(cube, chart, into=chart),
                "remove": lambda: rigcompile.remove(chart, chart),
            }
            for step in [*steps, "over"]:
                if step == "append":
                    authored.append(chart.read_bytes() + b"(7,2);\r\n")
                    chart.write_bytes(authored[-1])
                    continue
                before = chart.read_bytes()
                try:
                    actions[step]()
                except RigError:
                    assert chart.read_bytes() == before
            kept = [path.read_bytes() for path in Path(folder).iterdir()]
            for version in authored:
                assert any(each.startswith(version) for each in kept)

    check()
