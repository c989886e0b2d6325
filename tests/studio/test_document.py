"""The scene as a document: operations, undo, and work that must not be lost."""

import tomllib
from copy import deepcopy
from pathlib import Path

import pytest

from rigcompile import RigError
from rigcompile._studio.document import Document
from rigcompile._studio.operations import Edit

DEMO = (Path(__file__).parents[2] / "assets" / "demo.toml").read_text("utf-8")
MIA = ("actor", "mia")
RULES = (*MIA, "machine", "moves", "transitions")

# One scene, as different people write it.
LAYOUTS = {
    "headers": """# top
[song]
bpm = 120  # tempo
[actor.a]
model = "m"  # file
play = [[0, "One"], [4, "Two"]]
[actor.a.param]
x = [
  [0, 0],  # first
  [4, 1],
]
[[actor.a.layer]]
play = "Up"
[actor.b]
model = "m"
""",
    "dotted": """# top
song.bpm = 120  # tempo
[actor.a]
model = "m"  # file
param.x = [[0, 0], [4, 1]]  # first
play = [[0, "One"], [4, "Two"]]
layer = [{ play = "Up" }]
[actor.b]
model = "m\"""",
    "scattered": """# top
[actor.a]
model = "m"  # file
play = [[0, "One"], [4, "Two"]]
[actor.b]
model = "m"
[song]
bpm = 120  # tempo
[[actor.a.layer]]
play = "Up"
[actor.a.param]
x = [[0, 0], [4, 1]]  # first
""",
    "flat": """# top
song = { bpm = 120 }  # tempo
actor.a.model = "m"  # file
actor.b = { model = "m" }
actor.a.play = [[0, "One"], [4, "Two"]]
actor.a.param.x = [[0, 0], [4, 1]]  # first
actor.a.layer = [{ play = "Up" }]
""",
}


def drop_first_layer(actor):
    if later := actor.pop("layer")[1:]:
        actor["layer"] = later


A = ("actor", "a")
CHANGES = [
    (Edit(("song", "scheme"), "pens"), lambda t: t["song"].update(scheme="pens")),
    (Edit((*A, "yaw"), 3), lambda t: t["actor"]["a"].update(yaw=3)),
    (Edit(("actor", "b", "size"), 0.5), lambda t: t["actor"]["b"].update(size=0.5)),
    (Edit((*A, "param", "y"), 2), lambda t: t["actor"]["a"]["param"].update(y=2)),
    (
        Edit((*A, "param", "x", 0), [2, 5], inserts=True),
        lambda t: t["actor"]["a"]["param"]["x"].insert(1, [2, 5]),
    ),
    (Edit((*A, "param", "x", 1)), lambda t: t["actor"]["a"]["param"]["x"].pop(1)),
    (
        Edit((*A, "play", 1), [5, "Two", {"fade": 1}]),
        lambda t: t["actor"]["a"].update(play=[[0, "One"], [5, "Two", {"fade": 1}]]),
    ),
    (
        Edit((*A, "clip", '踊り "1"'), {"file": "a\\b.vmd"}),
        lambda t: t["actor"]["a"].update(clip={'踊り "1"': {"file": "a\\b.vmd"}}),
    ),
    (
        Edit((*A, "layer", 1), {"play": "Down"}, inserts=True),
        lambda t: t["actor"]["a"]["layer"].append({"play": "Down"}),
    ),
    (Edit((*A, "layer", 0)), lambda t: drop_first_layer(t["actor"]["a"])),
    (
        Edit((*A, "ik", 0), {"tip": "h", "target": [0, 1, 2]}, inserts=True),
        lambda t: t["actor"]["a"].update(ik=[{"tip": "h", "target": [0, 1, 2]}]),
    ),
    (
        Edit(("actor", "b", "ik", 0), {"tip": "h"}, inserts=True),
        lambda t: t["actor"]["b"].update(ik=[{"tip": "h"}]),
    ),
    (
        Edit(("actor", "初音"), {"model": "k", "clip": {"d": {"bpm": "auto"}}}),
        lambda t: t["actor"].update({"初音": {"model": "k", "clip": {"d": {"bpm": "auto"}}}}),
    ),
    (Edit(("actor", "b")), lambda t: t["actor"].pop("b")),
]


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "scene.toml").write_text(DEMO, "utf-8")
    return path


def do(document, *edits, gesture=None, seen=None):
    document.edit(edits, seen or tomllib.loads(document.text), lambda text: None, gesture)


def save(document):
    document.save(document.version_to_save())


def retype(document, old, new):
    text = document.path.read_text("utf-8")
    assert old in text
    document.path.write_text(text.replace(old, new), "utf-8")
    document.reread()


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("edit", "change"), CHANGES)
def test_each_edit_keeps_the_comments_and_is_undone_after_saving(path, layout, edit, change):
    path.write_text(LAYOUTS[layout], "utf-8")
    before = tomllib.loads(LAYOUTS[layout])
    change(expected := deepcopy(before))
    document = Document(path)
    do(document, edit)
    save(document)
    text = path.read_text("utf-8")
    assert tomllib.loads(text) == expected
    assert all(f"# {word}" in text for word in ("top", "tempo", "file", "first"))
    document.undo()
    assert tomllib.loads(document.text) == before
    document.redo()
    assert document.is_saved


@pytest.mark.parametrize("layout", LAYOUTS)
def test_all_edits_together_and_then_the_first_actor_goes(path, layout):
    path.write_text(LAYOUTS[layout], "utf-8")
    expected = tomllib.loads(LAYOUTS[layout])
    document = Document(path)
    for edit, change in CHANGES:
        do(document, edit)
        change(expected)
        assert tomllib.loads(document.text) == expected
    do(document, Edit(A))
    assert list(tomllib.loads(document.text)["actor"]) == ["初音"]
    while document.can_undo:
        document.undo()
    assert document.text == LAYOUTS[layout]


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("\nspeed =", "\nsped ="),
        ("machine.moves]", "machine.mvoes]"),
        ("[actor.twin]", "[actor.twn]"),
        ("bpm = 120", "bpm = = 120"),
    ],
)
def test_work_outlasts_a_typo(path, right, wrong):
    document = Document(path)
    do(document, Edit((*MIA, "param", "speed", 1), [2, 0.8]))
    do(document, Edit((*RULES, 0, "fade"), 2))
    do(document, Edit(("actor", "twin", "size"), 0.5))
    wanted = document.text
    retype(document, right, wrong)
    assert document.held
    with pytest.raises(RigError, match="Nothing was saved"):
        save(document)
    retype(document, wrong, right)
    assert (document.text, document.held) == (wanted, [])


def test_edits_stay_with_their_rule_and_their_key(path):
    document = Document(path)
    do(document, Edit((*RULES, 0, "fade"), 2), Edit((*MIA, "yaw", 1), [6, 50]))
    retype(
        document, "transitions = [\n", 'transitions = [\n{ from = "A", to = "B", fade = 0.25 },\n'
    )
    retype(document, "yaw = [[0, 35],", "yaw = [[0, 35], [3, 35],")
    retype(document, 'mode = "inertial"', 'mode = "frozen"')
    save(document)
    mia = tomllib.loads(path.read_text("utf-8"))["actor"]["mia"]
    assert [rule["fade"] for rule in mia["machine"]["moves"]["transitions"][:2]] == [0.25, 2]
    assert mia["yaw"][:3] == [[0, 35], [3, 35], [6, 50]]


def test_an_edit_from_a_page_that_is_behind_finds_its_item(path):
    document = Document(path)
    seen = tomllib.loads(DEMO)
    do(document, Edit((*MIA, "yaw", 0)))
    do(document, Edit((*MIA, "yaw", 1), [6, 50]), seen=seen)
    assert tomllib.loads(document.text)["actor"]["mia"]["yaw"] == [[6, 50], [8, 8, "smooth"]]


def test_a_value_changed_in_both_places_is_never_overwritten(path):
    document = Document(path)
    do(document, Edit((*MIA, "budget"), 100))
    do(document, Edit((*MIA, "size"), 0.5))
    retype(document, "budget = 200", "budget = 300")
    assert document.held == ["actor.mia.budget"]
    document.drop_held()
    save(document)
    mia = tomllib.loads(path.read_text("utf-8"))["actor"]["mia"]
    assert (mia["budget"], mia["size"]) == (300, 0.5)


def test_work_outlasts_a_restart_and_leaves_no_file_once_saved(path):
    first = Document(path)
    do(first, Edit((*RULES, 1, "exit"), 0.5), Edit((*MIA, "yaw", 9), [9, 0], inserts=True))
    second = Document(path)
    assert second.text == first.text != DEMO
    second.undo()
    assert second.text == DEMO
    second.redo()
    save(second)
    assert [file.name for file in path.parent.iterdir()] == ["scene.toml"]


def test_a_journal_of_version_1_opens(path):
    item = '{"content": [6, 35], "index": 1, "is_named": true}'
    change = f'{{"path": ["actor", "mia", "yaw", {item}], "was": [6, 35], "value": [6, 50]}}'
    journal = f'{{"version": 1, "steps": [{{"forward": [{change}], "backward": []}}]}}'
    path.with_name("scene.toml.unsaved").write_text(journal)
    assert Document(path).text == DEMO.replace("[6, 35]", "[6, 50]")


def test_what_is_done_and_undone_while_saving_is_kept(path):
    document = Document(path)
    do(document, Edit((*MIA, "budget"), 100))
    version = document.version_to_save()
    document.undo()
    do(document, Edit(("song", "bpm"), 90))
    document.save(version)
    assert path.read_text("utf-8") == DEMO.replace("budget = 200", "budget = 100")
    assert document.text == DEMO.replace("bpm = 120", "bpm = 90")


def test_a_drag_is_one_step_and_reverting_can_be_undone(path):
    document = Document(path)
    seen = tomllib.loads(DEMO)
    for beat in (1, 2, 3):
        do(document, Edit((*MIA, "yaw", 1), [beat, 0], inserts=True), gesture="drag", seen=seen)
    wanted = DEMO.replace("[0, 35], ", "[0, 35], [3, 0], ")
    assert document.text == wanted
    document.revert()
    assert document.is_saved
    document.undo()
    assert document.text == wanted
    document.undo()
    assert (document.text, document.can_undo) == (DEMO, False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_saving_keeps_the_encoding_and_the_line_ends(path, encoding, newline):
    text = f"# 这是我的第一个场景，她在跳舞\n{DEMO}".replace("\n", newline)  # noqa: RUF001
    path.write_bytes(text.encode(encoding))
    document = Document(path)
    do(document, Edit(("song", "bpm"), 90))
    save(document)
    assert path.read_bytes() == text.replace("bpm = 120", "bpm = 90").encode(encoding)
