import io
import time
import zipfile

import numpy as np
import pytest
import soundfile
import yaml

from rigcompile._backends.package import Package

READABLE_NAMES = [
    *("null", "~", "true", "no", "1e3", "0o17", "012", "1:30", ".inf", "2001-01-01", "<<"),
    *("a: b", "# c", "- d", "[e]", "{f}", "*g", "&h", "!!int 1", "| i", "%j", "---", "it's"),
    *(" padded ", "米娅的舞", "ミク", "💃🏽 𠮷", "long name " * 40),
]
ESCAPED_NAMES = ['"', "\\", "\\U0001F600", "\\💃", "\ufeff"]


@pytest.fixture
def write(tmp_path):
    soundfile.write(tmp_path / "song.ogg", np.zeros(800), 8000)

    def write(name):
        package = Package(
            name=name,
            audio=tmp_path / "song.ogg",
            base_bpm=222.22,
            trace_colour="#123456",
            needs_hidegroup=False,
        )
        file = io.BytesIO()
        package.write(file, b"chart")
        return file

    return write


def yaml_texts(file):
    with zipfile.ZipFile(file) as archive:
        index = archive.read("index.yml").decode()
        (level,) = yaml.safe_load(index)
        return index, archive.read(f"{level['directory']}/{level['settingsFile']}").decode()


@pytest.mark.parametrize("name", READABLE_NAMES + ESCAPED_NAMES, ids=lambda name: ascii(name[:12]))
def test_any_name_comes_back_and_every_string_is_quoted_on_one_line(write, name):
    index, project = yaml_texts(write(name))
    assert yaml.safe_load(project)["charts"][0]["title"] == name
    if name in READABLE_NAMES:
        assert f'"title": "{name}"\n' in project

    scalars = [
        token
        for text in (index, project)
        for token in yaml.scan(text)
        if isinstance(token, yaml.ScalarToken)
    ]
    unquoted = [token.value for token in scalars if token.style != '"']
    assert unquoted == ["0", "222.22", "false", "0", "0", "5000"]
    assert all(token.start_mark.line == token.end_mark.line for token in scalars)


def test_control_characters_are_spelled_out_for_the_app_too(write):
    _, project = yaml_texts(write("a\n\x1b\x85\u202e"))
    assert yaml.safe_load(project)["charts"][0]["title"] == r"a\u000a\u001b\u0085\u202e"


def test_a_lone_surrogate_becomes_a_question_mark(write):
    _, project = yaml_texts(write("a\udc80"))
    assert '"title": "a?"' in project


def test_keys_keep_their_order(write):
    index, project = map(yaml.safe_load, yaml_texts(write("a")))
    assert list(index[0]) == ["directory", "identifier", "settingsFile", "version", "type"]
    assert list(project) == ["lastOpenedChartPath", "charts"]
    assert list(project["charts"][0])[:3] == ["chartPath", "audioPath", "baseBpm"]


def test_a_later_run_gives_the_same_bytes(write, monkeypatch):
    first = write("米娅").getvalue()
    monkeypatch.setattr(time, "time", lambda: 2e9)
    assert write("米娅").getvalue() == first


def test_pyyaml_is_left_as_it_was(write):
    write("a")
    assert yaml.safe_dump({"a": "b"}) == "a: b\n"
