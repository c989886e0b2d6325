import re
import tomllib
from pathlib import Path

import pytest

from rigcompile._cli.starter import starter_scene

AWKWARD_NAMES = [
    'say "hi"',
    "it's",
    '"""',
    "back\\slash\\",
    "two\nlines\r\n",
    "\0\a\b\t\f\x1b\x7f",
    "初音ミク",
    "a.b = [c] # {d}",
]


def facts_with(name):
    return {
        "clips": [{"name": name, "start": 0, "duration": 2}],
        "meshes": [{"name": "", "node": name, "triangles": 1}],
        "expressions": [],
        "morphs": [name],
    }


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_any_name_reads_back_from_the_scene_and_from_its_commented_lines(name):
    text = starter_scene(facts_with(name), Path("初音 v1.0.glb"), Path("scene.toml"))
    actor = tomllib.loads(text)["actor"]["初音 v1.0"]
    assert actor["model"] == "初音 v1.0.glb"
    assert (actor["play"], actor["clip"]) == (name, {name: {"beats": 4}})

    examples = re.findall(r"^# ((?:hide =|play =|morph\.).*)", text, re.MULTILINE)
    uncommented = tomllib.loads("\n".join(examples))
    assert uncommented["hide"] == list(uncommented["morph"]) == [name]
    assert uncommented["play"] == [[0, name], [8, name]]


def test_plain_keys_go_bare_and_the_comments_stay():
    text = starter_scene(facts_with("Walk-1"), Path("Mia.glb"), Path("scene.toml"))
    assert "\n[actor.mia]\n" in text
    assert "\n# Clips: Walk-1\n" in text
    assert "\nclip.Walk-1.beats = 4  # One cycle takes this many beats.\n" in text
