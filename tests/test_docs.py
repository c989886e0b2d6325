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
from rigcompile._cli.app import app
from rigcompile._scene.schema import json_schema

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("README*.md")), *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(toml|console|python)\n(.*?)^```", re.DOTALL | re.MULTILINE)
SCHEMA = json.loads((ROOT / "docs" / "scene.schema.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))],
    ids=lambda page: page.name,
)
def test_examples(page, mia, tmp_path, monkeypatch):
    shutil.copy(mia, tmp_path)
    monkeypatch.chdir(tmp_path)
    for language, text in EXAMPLE.findall(page.read_text("utf-8")):
        if language == "toml":
            jsonschema.validate(tomllib.loads(text), SCHEMA)
            Path("scene.toml").write_text(text, encoding="utf-8")
            assert rigcompile.build("scene.toml").report["warnings"] == [], text
        elif language == "python":
            exec(text, {})
        else:
            for line in text.splitlines():
                assert (
                    CliRunner().invoke(app, shlex.split(line)[1:], catch_exceptions=False).exit_code
                    == 0
                ), line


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


def test_the_published_schema_is_current_and_strict():
    assert json_schema()["$defs"].keys() == SCHEMA["$defs"].keys()
    for name, table in json_schema()["$defs"].items():
        assert table["properties"].keys() == SCHEMA["$defs"][name]["properties"].keys()
    for scene in (ROOT / "assets" / "demo.toml", ROOT / "tests" / "data" / "everything.toml"):
        jsonschema.validate(tomllib.loads(scene.read_text("utf-8")), SCHEMA)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"actor": {"a": {"model": "a.glb", "plaec": "left"}}}, SCHEMA)
