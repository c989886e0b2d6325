"""Programs and files from each release keep working.

Each folder here was written by the release that it is named after. Never write one again.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import rigcompile
from rigcompile._cli.app import app
from tests.player import Player
from tests.releases.interface import command_line, result_keys, signatures

CHARTS = ["parked.aff", "near.aff", "arccreate.aff"]


@pytest.fixture(params=["0.1"])
def stored(request, tmp_path):
    """A copy of a release's files, with its own Mia among them."""
    return shutil.copytree(Path(__file__).with_name(request.param), tmp_path / "stored")


@pytest.fixture
def promised(stored):
    return json.loads((stored / "interface.json").read_text("utf-8"))


def test_functions_keep_their_parameters_and_new_ones_are_optional(promised):
    now = signatures()
    for name, parameters in promised["signatures"].items():
        assert set(parameters) <= set(now[name]), name
        by_position = [each for each in parameters if each.startswith("positional")]
        assert now[name][: len(by_position)] == by_position, name
        assert all("=" in each for each in set(now[name]) - set(parameters)), name


def test_commands_keep_their_flags(promised):
    now = command_line()
    for name, flags in promised["commands"].items():
        assert set(flags) <= set(now[name]), name


def test_results_keep_their_keys(promised, stored):
    now = result_keys(stored / "mia.glb", stored)
    for name, keys in promised["results"].items():
        assert set(keys) <= set(now[name]), name


def test_the_schema_keeps_its_tables_and_their_keys(promised):
    tables = json.loads(CliRunner().invoke(app, ["schema"]).stdout)["$defs"]
    for name, keys in promised["scene_keys"].items():
        assert set(keys) <= set(tables[name]["properties"]), name


@pytest.mark.parametrize("name", ["demo.toml", "everything.toml", "spellings.toml"])
def test_a_scene_plays_as_it_did(promised, stored, name):
    actors = rigcompile.explain(stored / name)["actors"]
    assert list(actors) == list(promised["scenes"][name])
    for actor, then in promised["scenes"][name].items():
        states = actors[actor]["states"]
        assert [f"{s['track']}: {s['state']} at {s['start']:.3f}" for s in states] == then["states"]
        baked = rigcompile.bake(stored / name, actor=actor, at=[1.5, 9], space="stage")
        # Release 0.1 let a planted foot slide once it was on tiptoe.
        slack = 1e-2 if "plant_feet" in (stored / name).read_text("utf-8") else 1e-3
        assert baked.vertices.std(1).ravel() == pytest.approx(then["vertex_spread"], abs=slack)
    assert rigcompile.build(stored / name, fps=1).report["arcs"] > 0


@pytest.mark.parametrize("name", CHARTS)
def test_a_chart_is_checked_and_previewed(stored, name):
    facts = rigcompile.check(stored / name, player="arccreate")
    assert facts["ok"]
    assert (facts["generated_groups"], facts["animations"]) == (3, 1)
    assert rigcompile.preview(stored / name, stored / "sheet.png").stat().st_size > 0


@pytest.mark.parametrize("name", CHARTS)
def test_a_charts_animation_is_replaced(stored, name):
    options = {"clip": "Dance", "fps": 1, "style": "bones", "name": "walk"}
    again = rigcompile.build(stored / "mia.glb", into=stored / name, **options)
    fresh = rigcompile.build(stored / "mia.glb", into=stored / "author.aff", **options)
    assert again.report["replaced"] == 3
    written = again.write(stored / "again.aff")
    assert written.read_bytes() == fresh.write(stored / "fresh.aff").read_bytes()
    assert len(Player(written).segments(1500)) > 6


@pytest.mark.parametrize("name", CHARTS)
@pytest.mark.parametrize("scene", [None, "walk"])
def test_a_charts_animation_is_removed(stored, name, scene):
    facts = rigcompile.remove(stored / name, stored / "clean.aff", name=scene)
    assert (facts["groups"], facts["warnings"]) == (3, [])
    assert (stored / "clean.aff").read_bytes() == (stored / "author.aff").read_bytes()


def test_a_baked_file_is_replaced_by_one_with_the_same_arrays(stored):
    with np.load(stored / "box.npz") as file:
        then = dict(file)
    (stored / "box.toml").write_text('[actor.box]\nmodel = "box"\n')
    with np.load(rigcompile.bake(stored / "box.toml", at=[0, 1]).write(stored / "box.npz")) as now:
        for key, array in then.items():
            np.testing.assert_array_equal(now[key], array, strict=True)
