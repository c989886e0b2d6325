import json
import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import trimesh
import typer.core

from rigcompile._cli import app, starter
from tests.documents import Document, turn

NAME = "a\x1b]0;b\x07\x9b\u202e\u2066\rz"
FILE = "m\x9b\u202e.glb"  # Windows allows these in a file's name.
CONTROL = "[\0-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"


@pytest.fixture
def run(tmp_path):
    doc = Document()
    node = doc.node(NAME, mesh=doc.mesh(trimesh.creation.box().triangles.reshape(-1, 3)))
    doc.clip(NAME, (node, "rotation", [0, 1], [turn("y", 0), turn("y", 90)]))
    doc.save(tmp_path / FILE)
    chart = "AudioOffset:0\n-\ntiming(0,100.00,4.00);\nbad\x1b[2J\u202e(1);\n"
    (tmp_path / "bad.aff").write_text(chart, encoding="utf-8")

    def command(*words, **environment):
        done = subprocess.run(
            [sys.executable, "-m", "rigcompile", *words],
            cwd=tmp_path,
            capture_output=True,
            env={**os.environ, "PYTHONIOENCODING": "utf-8", **environment},
        )
        return (done.stdout + done.stderr).decode().replace(os.linesep, "\n")

    return command


@pytest.mark.parametrize(
    "words",
    [
        ("inspect", FILE),
        ("explain", FILE),
        ("build", FILE, "-o", "\u202e.aff"),
        ("build", FILE, "-o", "a.aff", "--clip", "none"),
        ("inspect", FILE, FILE),
        ("check", "bad.aff"),
        (f"--{FILE}",),
    ],
    ids=ascii,
)
def test_no_command_prints_a_control_character(run, words):
    printed = run(*words)
    assert not re.search(CONTROL, printed)
    assert "Traceback" not in printed
    assert words[0] == "check" or r"\u202e" in printed


def test_a_progress_bar_keeps_its_own_codes_only(run):
    printed = run("build", FILE, "-o", "a.aff", FORCE_COLOR="1", TERM="xterm")
    assert "\x1b[" in printed
    assert r"Drawing m\u009b\u202e" in printed
    assert "\u202e" not in printed


def test_json_keeps_the_true_names(run):
    assert json.loads(run("inspect", FILE, "--json"))["clips"][0]["name"] == NAME


def test_a_starter_scene_holds_none():
    clips = [{"name": NAME, "start": 0, "duration": 2}]
    facts = {"clips": clips, "meshes": [], "expressions": [], "morphs": [NAME]}
    text = starter.starter_scene(facts, Path(FILE), Path("a\nb = 1\x1b.toml"))
    assert not re.search(CONTROL, text)
    assert "\nb = 1" not in text


def test_windows_does_not_expand_wildcards(monkeypatch, tmp_path, capsys):
    (tmp_path / "body.png").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(app, "_prepare_process", lambda: None)
    windows = SimpleNamespace(**{**vars(os), "name": "nt"})
    monkeypatch.setattr(typer.core, "os", windows)
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)  # Typer replaces it.
    (tmp_path / "a.toml").write_text('[actor.a]\nmodel = "box"')
    monkeypatch.setattr(sys, "argv", ["rigcompile", "explain", "a.toml", "--hide", "body*"])
    with pytest.raises(SystemExit):
        app.main()
    assert '"body*"' in capsys.readouterr().err
