"""Pens and flipbooks in an author's project, with its .sc.json and its scripts."""

import json
import re
import shutil

import pytest

import rigcompile
from rigcompile import RigError
from rigcompile._chart import project_saving
from rigcompile._io.saving import ChangedError
from tests.editor import App, editor_units, save_in_editor
from tests.pen_actors import movers, write

GROUP = "timinggroup(){\n  timing(0,100.00,4.00);\n  scenecontrol(0,lift,%d);\n};\n"
HEAD = "AudioOffset:0\n-\ntiming(0,100.00,4.00);\n"
LIFT = """addScenecontrol("lift", 1, function(cmd)
  Scene.getNoteGroup(cmd.timingGroup).translationY = Channel.constant(cmd.args[1])
end)
return 1 -- 注释"""
SAVES = {
    "editor": lambda units: json.dumps(units, separators=(",", ":")).encode(),
    "indented": lambda units: json.dumps(units, indent="\t").replace("\n", "\r\n").encode() + b"\n",
    "bom": lambda units: json.dumps(units, ensure_ascii=False).encode("utf-8-sig"),
    "utf-16": lambda units: json.dumps(units, ensure_ascii=False, indent=1).encode("utf-16"),
}


@pytest.fixture
def chart(tmp_path):
    """Group 1 is lifted by 7, and group 2, which is included, by 8."""
    folder = tmp_path / "project"
    (folder / "Scenecontrol").mkdir(parents=True)
    (folder / "Scenecontrol" / "2.lua").write_text(LIFT, "utf-8")
    (folder / "Scenecontrol" / "init.lua").write_text("-- mine")
    (folder / "part.aff").write_text(HEAD + GROUP % 8)
    (folder / "2.aff").write_text(HEAD + "include(part.aff);\n" + GROUP % 7)
    save_in_editor(folder / "2.aff")
    return folder / "2.aff"


def files(chart):
    paths = [path for path in chart.parent.rglob("*") if ".bak" not in path.suffix]
    return {path.relative_to(chart.parent): path.is_file() and path.read_bytes() for path in paths}


def backups(chart):
    return sorted(path.name for path in chart.parent.rglob("*.bak*"))


def shown(chart):
    """Each controlled group's x and y at 2000 ms, on which the app and the editor must agree."""
    found = [
        {n: (app.at(n, "translationX", 2000), app.at(n, "translationY", 2000)) for n in app.groups}
        for app in (App(chart), App(editor_units(chart)))
    ]
    assert found[0] == found[1]
    return found[0]


@pytest.mark.parametrize("stored", SAVES)
def test_included_groups_are_renumbered_and_every_byte_comes_back(chart, stored):
    units = editor_units(chart)
    units += [{"Type": f"channel.context.{name}", "Properties": [2]} for name in ("bpm", "divisor")]
    units += [{"Type": "channel.context.floorposition", "Properties": [1]}]
    units += [{"Type": "channel.text.constant", "Properties": ['tg.2 "初音" [1]']}]
    chart.with_suffix(".sc.json").write_bytes(SAVES[stored](units))
    before = files(chart)

    write(chart, movers(3), into=chart)
    assert shown(chart) == {1: (0, 7), 2: (1, 0), 3: (2, 0), 4: (3, 0), 5: (0, 8)}
    read = [properties for kind, properties in App(chart).units if "context" in kind]
    assert read == [[5], [5], [1]]
    write(chart, movers(1, x=5), into=chart)
    assert shown(chart) == {1: (0, 7), 2: (5, 0), 3: (0, 8)}

    assert rigcompile.remove(chart, chart)["groups"] == 1
    assert files(chart) == before


def test_only_the_first_build_makes_backups(chart):
    for count in (1, 3, 2):
        write(chart, movers(count, solid=True), into=chart)
    assert backups(chart) == ["2.aff.bak", "2.sc.json.bak"]
    assert len(list(chart.parent.glob("Scenecontrol/*"))) == 3


@pytest.mark.parametrize("pattern", ["2.sc.json", "Scenecontrol/rigpen*.lua"])
def test_a_file_of_ours_that_was_edited_is_backed_up(tmp_path, pattern):
    out = tmp_path / "2.aff"
    write(out, movers(1))
    (path,) = tmp_path.glob(pattern)
    edited = path.read_bytes().replace(b"3000,2,", b"3000,9,").replace(b"= 256", b"= 128")
    path.write_bytes(edited)
    write(out, movers(2))
    assert backups(out) == [f"{path.name}.bak"]
    assert path.with_name(f"{path.name}.bak").read_bytes() == edited


def test_pens_are_replaced_and_removed_after_the_editor_has_saved_them(chart):
    before = files(chart)
    write(chart, movers(3, solid=True), into=chart)
    save_in_editor(chart)
    write(chart, movers(1, x=5), into=chart)
    assert shown(chart) == {1: (0, 7), 2: (5, 0), 3: (0, 8)}
    save_in_editor(chart)
    rigcompile.remove(chart, chart)
    assert files(chart) == before


@pytest.mark.parametrize("saved", [False, True])
def test_what_we_made_is_deleted(tmp_path, saved):
    chart = tmp_path / "初音 'v1.2'.aff"
    chart.write_text(HEAD)
    before = files(chart)
    write(chart, movers(2), into=chart, name='"); error("舞')
    assert shown(chart) == {1: (1, 0), 2: (2, 0)}
    if saved:
        save_in_editor(chart)
    rigcompile.remove(chart, chart)
    assert files(chart) == before


@pytest.mark.parametrize("units", ["[]", '[{"Type":"versioning","Properties":[1]}]'])
def test_the_authors_empty_files_come_back_too(tmp_path, units):
    chart = tmp_path / "2.aff"
    chart.write_text(HEAD)
    chart.with_suffix(".sc.json").write_text(units)
    (tmp_path / "Scenecontrol").mkdir()
    (tmp_path / "Scenecontrol" / "2.lua").touch()
    before = files(chart)
    write(chart, movers(2), into=chart)
    rigcompile.remove(chart, chart)
    assert files(chart) == before


@pytest.mark.parametrize("saved", [False, True])
def test_two_scenes_share_a_chart(chart, saved):
    before = files(chart)
    write(chart, movers(2), into=chart, name="a")
    write(chart, movers(1, x=10), into=chart, name="b")
    if saved:
        save_in_editor(chart)
    write(chart, movers(3, x=4), into=chart, name="a")
    assert shown(chart) == {1: (0, 7), 2: (4, 0), 3: (5, 0), 4: (10, 0), 5: (6, 0), 6: (0, 8)}
    rigcompile.remove(chart, chart, name="a")
    assert shown(chart) == {1: (0, 7), 2: (10, 0), 3: (0, 8)}
    rigcompile.remove(chart, chart, name="b")
    assert files(chart) == before


def test_the_authors_later_group_keeps_its_number(chart):
    write(chart, movers(3), into=chart)
    chart.write_text(chart.read_text() + GROUP % 9)
    save_in_editor(chart)
    write(chart, movers(1), into=chart)
    assert shown(chart) == {1: (0, 7), 2: (1, 0), 5: (0, 9), 6: (0, 8)}
    assert rigcompile.remove(chart, chart)["groups"] == 3
    assert shown(chart) == {1: (0, 7), 2: (0, 9), 3: (0, 8)}


def test_a_group_typed_in_front_of_the_pens_does_not_become_one(tmp_path):
    chart = tmp_path / "2.aff"
    write(chart, movers(2))
    chart.write_text(chart.read_text().replace("timinggroup", GROUP % 9 + "timinggroup", 1))
    write(chart, movers(2), into=chart)
    assert shown(chart) == {2: (1, 0), 3: (2, 0)}


@pytest.mark.parametrize(
    "addition",
    [
        "(500,1);",
        "timing(9,0.00,4.00);",
        "scenecontrol(9,hidegroup,0,1);",
        "arc(0,9,0,1,s,0,1,0,none,true);",
    ],
)
@pytest.mark.parametrize("solid", [False, True])
def test_an_addition_to_a_pen_or_a_parent_is_kept(tmp_path, addition, solid):
    chart = tmp_path / "2.aff"
    write(chart, movers(2, solid=solid))
    chart.write_text(chart.read_text().replace("};", addition + "\n};", 1))
    report = rigcompile.remove(chart, chart)
    assert addition in chart.read_text()
    assert "edited by hand" in report["warnings"][0]
    assert list(App(chart).groups) == [1]


def test_another_output_gets_files_of_its_own(chart, tmp_path, caplog):
    before = files(chart)
    for out in (tmp_path / "B.aff", chart.with_name("B.aff")):
        assert files(chart) == before
        if not out.with_name("part.aff").exists():
            shutil.copy(chart.with_name("part.aff"), out.parent)
        write(out, movers(3), into=chart)
        write(out, movers(1), into=chart)
        assert shown(out) == {1: (0, 7), 2: (1, 0), 3: (0, 8)}
        assert not backups(out)
    assert files(chart).items() >= before.items()
    assert caplog.text.count("lacks init.lua") == 2


def test_a_module_that_another_chart_uses_stays(chart):
    write(chart, movers(1), into=chart, name="a")
    other = chart.with_name("3.aff")
    write(other, movers(1, x=2), into=chart, name="b")
    rigcompile.remove(chart, chart)
    assert shown(other) == {1: (0, 7), 2: (1, 0), 3: (2, 0), 4: (0, 8)}


def test_switching_schemes_leaves_nothing_behind(chart, cube):
    before = files(chart)
    write(chart, movers(9), into=chart, name="cube")
    build = rigcompile.build(cube, into=chart, fps=3)
    build.write(chart)
    assert not build.report["keys"] and not build.report["warnings"]
    assert shown(chart) == {1: (0, 7), 2 + build.report["groups"]: (0, 8)}
    assert files(chart).keys() == before.keys()
    write(chart, movers(1), into=chart, name="cube")
    assert shown(chart) == {1: (0, 7), 2: (1, 0), 3: (0, 8)}
    rigcompile.remove(chart, chart)
    assert files(chart) == before


def test_a_flipbook_in_place_of_a_new_chart_of_pens(tmp_path, cube):
    out = tmp_path / "out" / "2.aff"
    write(out, movers(2), name="cube")
    rigcompile.build(cube, fps=3).write(out)
    assert list(out.parent.iterdir()) == [out]


@pytest.mark.parametrize("saved", [False, True])
def test_a_flipbook_of_release_0_1(chart, cube, saved):
    """That release wrote hidegroups and no tally, and left the .sc.json as it was."""
    before = files(chart)
    text = rigcompile.build(cube, into=chart, fps=3, scheme="near").write(chart).read_text()
    chart.write_text(re.sub(r"\d{5,7}\.00\);", "4.00);", text))
    chart.with_suffix(".sc.json").write_bytes(
        before[chart.with_suffix(".sc.json").relative_to(chart.parent)]
    )
    if saved:
        save_in_editor(chart)
        assert len(App(chart).groups) > 3
    build = rigcompile.build(cube, into=chart, fps=5)
    build.write(chart)
    assert build.report["replaced"]
    assert shown(chart) == {1: (0, 7), 2 + build.report["groups"]: (0, 8)}
    rigcompile.remove(chart, chart)
    assert files(chart) == before


def test_numbers_that_are_no_references_stay_when_units_move(tmp_path):
    chart = tmp_path / "2.aff"
    write(chart, movers(1))
    path = chart.with_suffix(".sc.json")
    units = json.loads(path.read_text())

    def authors(first, parent):
        return [
            {"Type": "channel.const", "Properties": [1e-05]},
            {"Type": "channel.random", "Properties": [3, first, first]},
            {"Type": "channel.text.value", "Properties": [first + 1, 3, 2]},
            {"Type": "channel.fft", "Properties": [2, 3, 0.0, 1.0, 0.5, 1.0]},
            {"Type": "autoExposure", "Properties": [True, first, 1]},
            {"Type": "canvas.true", "Properties": [parent, first]},
        ]

    path.write_text(json.dumps(units + authors(len(units), parent=len(units) - 1)))
    rigcompile.remove(chart, chart)
    assert json.loads(path.read_text())[1:] == authors(1, parent=None)


@pytest.mark.parametrize(
    "units",
    ["{}", "[1]", '[{"Type":"a"}', "[" * 99_999, '[{"Type":"channel.sum","Properties":[7]}]'],
)
def test_a_damaged_file_is_refused_with_the_way_out(chart, units):
    chart.with_suffix(".sc.json").write_text(units)
    before = files(chart)
    with pytest.raises(RigError, match=r"2\.aff: its \.sc\.json is damaged.*editor"):
        write(chart, movers(1), into=chart)
    assert files(chart) == before


def test_unsaved_events_are_warned_of_at_every_build(chart):
    assert not write(chart.with_name("B.aff"), movers(1), into=chart).warnings
    chart.with_suffix(".sc.json").unlink()
    for _ in range(2):
        output = write(chart, movers(1), into=chart)
        assert "Save the chart in ArcCreate's editor first" in output.warnings[0]
        assert "Rebuild" in " ".join(output.notes)


def test_a_script_that_is_saved_meanwhile_is_not_overwritten(chart, monkeypatch):
    script = chart.parent / "Scenecontrol" / "2.lua"
    save = project_saving.save

    def save_late(*arguments, **keywords):
        script.write_text("-- newer")
        return save(*arguments, **keywords)

    monkeypatch.setattr(project_saving, "save", save_late)
    before = files(chart)
    with pytest.raises(ChangedError):
        write(chart, movers(1), into=chart)
    assert files(chart) == before | {script.relative_to(chart.parent): b"-- newer"}


def test_a_build_takes_up_a_sc_json_that_was_saved_after_it_was_read(chart, cube):
    build = rigcompile.build(cube, into=chart, fps=3)
    chart.with_name("part.aff").write_text(HEAD + GROUP % 6)
    save_in_editor(chart)
    build.write(chart)
    assert shown(chart)[2 + build.report["groups"]] == (0, 6)


def test_groups_that_only_hold_a_place_pass_the_check(tmp_path):
    chart = tmp_path / "2.aff"
    write(chart, movers(3))
    chart.write_text(chart.read_text() + "timinggroup(){\n  timing(0,100.00,4.00);\n};\n")
    write(chart, movers(1), into=chart)
    report = rigcompile.check(chart, player="arccreate")
    assert report["ok"] and report["groups"] == 4
