"""Every example in the manual is run, in order, in a folder that has the demo's model."""

import json
import re
import shlex
import shutil
import tomllib
from pathlib import Path

import jsonschema
import pytest
from typer.testing import CliRunner

import rigcompile
from docs.make_reference import generated_files
from rigcompile._cli.app import app
from tests import mmd_files

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("README*.md")), *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(toml|console|python)\n(.*?)^```", re.DOTALL | re.MULTILINE)
SCHEMA = json.loads((ROOT / "docs" / "scene.schema.json").read_text(encoding="utf-8"))


@pytest.fixture
def folder(mia, tmp_path, monkeypatch):
    """The files that the examples name. The studio starts, but does not wait for a browser."""
    monkeypatch.chdir(tmp_path)
    for name in ("mia.glb", "model.glb", "模型.glb", "avatar.vrm"):
        shutil.copy(mia, name)
    notes = "(1000,1);\narc(800,1200,0.50,0.50,s,1.00,1.00,0,none,true)[arctap(1000)];\n"
    Path("2.aff").write_text(f"AudioOffset:0\n-\ntiming(0,150.00,4.00);\n{notes}")
    Path("scene.toml").write_text('[actor.mia]\nmodel = "mia.glb"\n')
    Path("dance.bvh").write_text(standing_bvh(rigcompile.load(mia).describe()["joints"]))
    Path("miku.pmx").write_bytes(mmd_files.humanoid())
    nod = [mmd_files.key("頭", 0), mmd_files.key("頭", 15, rotation=mmd_files.about("x", 20))]
    nod.append(mmd_files.key("頭", 30))
    dip = [mmd_files.key("センター", frame, (0, -(frame % 2), 0)) for frame in (0, 15, 30)]
    Path("dance.vmd").write_bytes(mmd_files.vmd(nod + dip))
    monkeypatch.setattr("webbrowser.open", lambda address: None)
    monkeypatch.setattr("uvicorn.Server.run", lambda server, sockets: None)


def standing_bvh(joints):
    """A skeleton that holds its rest pose for one frame."""

    def block(index, origin):
        joint = joints[index]
        offset = " ".join(str(a - b) for a, b in zip(joint["position"], origin, strict=True))
        children = [i for i, child in enumerate(joints) if child["parent"] == index]
        inner = "".join(f"JOINT {block(child, joint['position'])}" for child in children)
        return f"{joint['name']}\n{{\nOFFSET {offset}\nCHANNELS 1 Yrotation\n{inner}}}\n"

    hierarchy = block([joint["name"] for joint in joints].index("Hips"), [0, 0, 0])
    frame = "0 " * hierarchy.count("CHANNELS")
    return f"HIERARCHY\nROOT {hierarchy}MOTION\nFrames: 1\nFrame Time: 0.1\n{frame}\n"


def run(line):
    result = CliRunner().invoke(app, shlex.split(line, comments=True)[1:], catch_exceptions=False)
    assert result.exit_code == 0, line


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))],
    ids=lambda page: page.name,
)
def test_examples(page, folder):
    text = page.read_text("utf-8")
    for language, example in EXAMPLE.findall(text):
        if language == "toml":
            jsonschema.validate(tomllib.loads(example), SCHEMA)
            Path("scene.toml").write_text(example, encoding="utf-8")
            assert rigcompile.build("scene.toml").report["warnings"] == [], example
        elif language == "python":
            exec(example, {})
        else:
            for line in example.splitlines():
                run(line)
    if page.name.startswith("README"):
        Path("scene.toml").unlink()  # Their `init` writes it.
        for line in re.findall(r"`(rigcompile [^`]+)`", text):
            run(line)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_command_is_in_a_block_that_is_not_run(page):
    outside = EXAMPLE.sub("", page.read_text("utf-8"))
    assert not re.findall(r"^rigcompile \w+ .*\.\w+(?: +#.*)?$", outside, re.MULTILINE)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
            ]


def test_the_published_schema_and_options_are_current():
    for path, text in generated_files().items():
        assert path.read_text("utf-8") == text, "run docs/make_reference.py"


@pytest.mark.parametrize(
    ("key", "right", "wrong"),
    [
        ("style", "contour", "sketch"),
        ("budget", 10, 0),
        ("size", [[0, 1], [4, 2, "smooth"]], [[0, 1, "smoth"]]),
        ("position", [0, 1, 2], [0, 1]),
        ("mirror", True, [True]),
        ("ik", [{"tip": "LeftHand", "target": [0, 1, 0]}], [{"tip": "LeftHand"}]),
    ],
)
def test_the_published_schema_and_the_compiler_agree(mia, key, right, wrong):
    jsonschema.validate({"actor": {"a": {"model": "a.glb", key: right}}}, SCHEMA)
    assert "mia" in rigcompile.explain(mia, **{key: right})["actors"]
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"actor": {"a": {"model": "a.glb", key: wrong}}}, SCHEMA)
    with pytest.raises(rigcompile.RigError, match=key):
        rigcompile.explain(mia, **{key: wrong})


def test_the_published_schema_takes_real_scenes_and_no_stray_key():
    for scene in (ROOT / "assets" / "demo.toml", ROOT / "tests" / "data" / "everything.toml"):
        jsonschema.validate(tomllib.loads(scene.read_text("utf-8")), SCHEMA)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"actor": {"a": {"model": "a.glb", "plaec": "left"}}}, SCHEMA)
