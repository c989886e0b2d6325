import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import rigcompile
from tests.documents import Document
from tests.player import Player


@pytest.fixture
def run(tmp_path):
    def command(*words, **environment):
        return subprocess.run(
            [sys.executable, "-m", "rigcompile", *map(str, words)],
            cwd=tmp_path,
            capture_output=True,
            encoding="utf-8",
            env={**os.environ, "PYTHONIOENCODING": "utf-8", **environment},
        )

    return command


def test_build_prints_a_summary_and_shows_progress(run, cube, tmp_path):
    options = ["--bpm", 174, "--beats", 2, "--solid", "--no-reuse", "--position", "0,0,-8"]
    done = run("build", cube, "-o", "a.aff", *options)
    assert all(
        word in done.stdout
        for word in ("frames", "arcs a frame", "total arcs", "groups", "bytes", "base bpm to 174")
    )
    assert "17/17" in done.stderr
    assert len(Player(tmp_path / "a.aff").groups) == 17


def test_json_is_alone_on_standard_output(run, cube):
    done = run("build", cube, "-o", "a.aff", "--json", "--scheme", "near")
    assert json.loads(done.stdout) == rigcompile.build(cube, scheme="near").report
    assert "warning: the near scheme" in done.stderr
    assert json.loads(run("inspect", cube, "--json").stdout)["clips"] == [
        {"name": "Turn", "start": 0, "duration": 1}
    ]


def test_a_glb_is_baked_where_the_vertices_would_not_fit(run, mia, tmp_path, monkeypatch):
    frame = rigcompile.bake(mia, at=[0])
    monkeypatch.setattr(
        "rigcompile._limits.BAKED_BYTES", frame.vertices.nbytes + frame.joints.nbytes
    )
    with pytest.raises(rigcompile.RigError, match="bytes of baked frames"):
        rigcompile.bake(mia, at=[0, 0.25])
    run("bake", mia, "-o", "a.glb", "--at", "0,0.25")
    assert rigcompile.load(tmp_path / "a.glb").describe()["clips"][0]["duration"] == 0.25


def test_bake_writes_the_arrays(run, cube, tmp_path):
    run("bake", cube, "-o", "a.npz", "--at", "0,0.25")
    with np.load(tmp_path / "a.npz") as arrays:
        shapes = {name: array.shape for name, array in arrays.items()}
    assert shapes == {
        "times": (2,),
        "vertices": (2, 8, 3),
        "faces": (12, 3),
        "joints": (2, 1, 4, 4),
        "joint_names": (1,),
        "parents": (1,),
    }


@pytest.mark.parametrize(
    "words",
    [
        ("--clip", "Nope"),
        ("--fps", "-1"),
        ("--max-arcs", 5),
        ("--position", "a"),
        ("-o", "cube.glb"),
        ("--nope",),
    ],
)
def test_a_mistake_exits_2_without_a_traceback_or_a_file(run, cube, tmp_path, words):
    before = cube.read_bytes()
    done = run("build", cube, "-o", "a.aff", *words)
    assert (done.returncode, done.stdout, "Traceback" in done.stderr) == (2, "", False)
    assert (list(tmp_path.iterdir()), cube.read_bytes()) == ([cube], before)


def test_init_writes_a_scene_that_builds_and_never_overwrites(run, mia, tmp_path):
    assert run("init", mia).returncode == 0
    assert rigcompile.build(tmp_path / "scene.toml").report["frames"] == 16 * 12
    assert run("init", mia).returncode == 2


def test_the_demo(run, tmp_path):
    assert run("demo").returncode == 0
    assert Image.open(tmp_path / "demo" / "demo.gif").n_frames > 200
    assert Image.open(tmp_path / "demo" / "pens.gif").n_frames > 200
    assert (tmp_path / "demo" / "demo.aff").read_text().count("arc(") <= 9000
    assert (tmp_path / "demo" / "pens.aff").read_text().count("arc(") <= 510
    assert "when dancing, snap 4" in run("explain", "demo/demo.toml").stdout
    (tmp_path / "demo" / "demo.toml").write_text("# my edits")
    assert run("demo").returncode == 2
    assert (tmp_path / "demo" / "demo.toml").read_text() == "# my edits"


def test_a_console_that_cannot_print_a_name(run, tmp_path):
    doc = Document()
    doc.node("初音", mesh=doc.mesh())
    doc.save(tmp_path / "ミク.glb")
    for words in (("inspect",), ("build", "-o", "a.aff")):
        assert run(*words, "ミク.glb", PYTHONIOENCODING="ascii").returncode == 0


def test_check_exits_1_on_a_fault_and_remove_gives_the_chart_back(run, cube, tmp_path):
    (tmp_path / "own.aff").write_text(text := "AudioOffset:0\n-\ntiming(0,90.00,4.00);\n(5,1);\n")
    assert "kept as own.aff.bak" in run("build", cube, "--into", "own.aff", "-o", "own.aff").stderr
    assert (
        run("check", "own.aff").returncode
        == run("remove", "own.aff", "-o", "back.aff").returncode
        == 0
    )
    assert (tmp_path / "back.aff").read_text() == text
    (tmp_path / "own.aff").write_text(text + "hold(9,5,1);")
    done = run("check", "own.aff")
    assert (done.returncode, "line 5: this hold ends before it starts" in done.stdout) == (1, True)


def test_bench_reports_each_method_and_draws_a_plot(run, mia, tmp_path):
    report = json.loads(run("bench", mia, "--json", "--plot", "a.png").stdout)
    rows = report["results"]
    assert report["posing"]["joints"] == len(rigcompile.load(mia).describe()["joints"])
    assert report["instruction_set"] in ("AVX-512", "AVX2", "AVX", "NEON", "baseline")
    assert {(row["method"], row["vertices"]) for row in rows} == {
        (method, rigcompile.load(mia).describe()["vertices"])
        for method in ("linear", "dual_quaternion")
    }
    assert Image.open(tmp_path / "a.png").width == 960


def test_replacing_an_animation_and_a_clash_of_base_bpms_are_told(run, cube):
    run("build", cube, "-o", "a.aff", "--fps", 4)
    assert "the earlier animation" in run("build", cube, "-o", "b.aff", "--into", "a.aff").stdout
    beside = run(
        "build", cube, "-o", "b.aff", "--into", "a.aff", "--name", "other", "--base-bpm", 90
    )
    assert "the earlier animation" not in beside.stdout
    assert "built for a base bpm of 120, and this one for 90" in beside.stderr


def test_a_preview_of_an_empty_moment_says_when_the_animation_runs(cube, tmp_path, caplog):
    chart = rigcompile.build(cube, start=500).write(tmp_path / "a.aff")
    rigcompile.preview(chart, tmp_path / "a.png", time=600)
    assert not caplog.text
    rigcompile.preview(chart, tmp_path / "a.png", time=9000)
    assert "from 500 to 1,500 ms" in caplog.text


def test_inspect_lists_where_joints_are(run, tmp_path):
    doc = Document()
    doc.node(
        "手",
        doc.node("Root", translation=[1, 2, 3], scale=[2, 2, 2]),
        translation=[0, 1, 0],
        mesh=doc.mesh(),
    )
    assert "手   [1.000, 4.000, 3.000]" in run("inspect", doc.save(tmp_path / "a.glb")).stdout


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="it needs a device that is always full")
def test_output_to_a_full_disk_is_a_short_message(cube):
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "rigcompile", "inspect", cube]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert "disk" in done.stderr


@pytest.mark.parametrize("name", ["a" * 300, "a\0"])
def test_a_name_that_no_file_can_have_is_refused(cube, tmp_path, name):
    with pytest.raises(rigcompile.RigError, match="cannot write"):
        rigcompile.build(cube).write(tmp_path / f"{name}.aff")


@pytest.mark.parametrize(
    ("words", "unneeded"), [(["--help"], "numpy"), (["inspect", "cube.glb"], "numba")]
)
def test_quick_commands_skip_the_slow_imports(run, cube, words, unneeded):
    imported = {
        line.rpartition("|")[2].strip()
        for line in run(*words, PYTHONPROFILEIMPORTTIME="1").stderr.splitlines()
    }
    assert "typer" in imported
    assert unneeded not in imported


def test_ctrl_c_while_writing_says_so_and_leaves_no_file(cube, tmp_path):
    code = """if True:
        import os, signal, rigcompile._cli.app as app
        signal.signal(signal.SIGINT, signal.default_int_handler)
        os.fsync = lambda _: signal.raise_signal(signal.SIGINT)
        app.main()"""
    command = [sys.executable, "-c", code, "build", cube, "-o", "a.aff"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 130
    assert done.stderr.endswith("Stopped. No file was left half written.\n")
    assert list(tmp_path.iterdir()) == [cube]
