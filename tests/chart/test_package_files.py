import zipfile

import numpy as np
import pytest
import soundfile
import yaml

import rigcompile
from rigcompile import RigError
from tests.editor import App, editor_units
from tests.pen_actors import movers, write

HEAD = "AudioOffset:0\n-\ntiming(0,100.00,4.00);\n"
TAP = "arc(0,900,0.00,1.00,s,1.00,1.00,0,%s,true)[arctap(500)];\n"
PROJECT = """charts:
- chartPath: 2.aff
  jacketPath: other.jpg
- chartPath: 3.aff
  audioPath: 歌.ogg
  jacketPath: art\\封面.png
  backgroundPath: sky.jpg
  videoPath: null
  composer: 007
  chartConstant: 9.7
  previewEnd: 12000
  skin: {side: conflict}
"""


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    soundfile.write(folder / "base.ogg", np.zeros(800), 8000)
    return folder


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")


def packed(cube, chart):
    """Unpack a build, and give its folder, its files' names and its chart's settings."""
    package = rigcompile.build(cube, into=chart, fps=3).write(cube.with_suffix(".arcpkg"))
    with zipfile.ZipFile(package) as archive:
        archive.extractall(cube.parent / "unpacked")
        names = {name.removeprefix("cube/") for name in archive.namelist()}
        (settings,) = yaml.safe_load(archive.read("cube/project.arcproj"))["charts"]
    always = {"index.yml", "project.arcproj", "base.ogg", settings["chartPath"]}
    assert always <= names
    return cube.parent / "unpacked" / "cube", names - always, settings


def test_a_package_holds_what_the_exporter_packs(cube, folder, caplog):
    needed = {
        "parts/a.aff": HEAD + "fragment(100,b.aff);\n" + TAP % "clap_wav",
        "parts/b.aff": HEAD + TAP % "ding",
        "Scenecontrol/init.lua": "-- init",
        "Scenecontrol/3.lua": "-- three",
        "Scenecontrol/pictures/星.png": "star",
        **{name: name for name in ("clap.wav", "ding.wav", "pop.wav", "art/封面.png", "sky.jpg")},
    }
    unused = dict.fromkeys(("other.jpg", "base.jpg", "notes.txt", "Scenecontrol/3.lua.bak2"), "")
    chart = HEAD + "include(parts/a.aff);\n" + TAP % "pop.wav" + TAP % "none"
    put(folder, {**needed, **unused, "3.aff": chart, "my.arcproj": PROJECT})
    (folder / "base.ogg").rename(folder / "歌.ogg")

    unpacked, names, settings = packed(cube, folder / "3.aff")
    assert {name: (unpacked / name).read_text("utf-8") for name in names} == needed
    expected = {"chartPath": "3.aff", "jacketPath": "art/封面.png", "backgroundPath": "sky.jpg"}
    expected |= {"composer": "007", "chartConstant": 9.7, "previewEnd": 12000}
    assert settings.items() >= (expected | {"skin": {"side": "conflict"}}).items()
    assert "videoPath" not in settings and not caplog.text


def test_without_a_project_file_the_usual_names_are_taken(cube, folder):
    put(folder, {"my.aff": HEAD, "base.jpg": "", "bg.png": "", "Scenecontrol/my.lua": "-- mine"})
    _, names, settings = packed(cube, folder / "my.aff")
    assert names == {"base.jpg", "bg.png", "Scenecontrol/2.lua"}
    assert (settings["jacketPath"], settings["backgroundPath"]) == ("base.jpg", "bg.png")


def test_the_chart_does_not_take_the_place_of_one_that_it_includes(cube, folder):
    put(folder, {"3.aff": HEAD + "include(2.aff);\n", "2.aff": HEAD + "(5,1);\n"})
    unpacked, _, settings = packed(cube, folder / "3.aff")
    assert settings["chartPath"] == "3.aff"
    assert (unpacked / "2.aff").read_text() == HEAD + "(5,1);\n"


def test_pens_play_from_a_package_in_the_app_and_in_the_editor(cube, folder):
    write(folder / "my.aff", movers(2))
    chart = packed(cube, folder / "my.aff")[0] / "2.aff"
    for app in (App(chart), App(editor_units(chart))):
        assert app.at(2, "translationX", 2000) == 2


def test_files_that_are_missing_or_outside_are_named_and_left_out(cube, folder, caplog):
    put(folder.parent, {"outside.wav": "", "outside.png": ""})
    project = "charts:\n- chartPath: 2.aff\n  jacketPath: ../outside.png\n"
    put(folder, {"2.aff": HEAD + TAP % "gone" + TAP % "../outside", "p.arcproj": project})
    _, names, settings = packed(cube, folder / "2.aff")
    assert not names and "jacketPath" not in settings
    assert "lacks '../outside.png', '../outside.wav', 'gone.wav'" in caplog.text


def test_a_missing_included_chart_is_refused(cube, folder):
    put(folder, {"2.aff": HEAD + "include(gone.aff);\n"})
    with pytest.raises(RigError, match=r"line 4: .*'gone\.aff': no such file"):
        packed(cube, folder / "2.aff")
