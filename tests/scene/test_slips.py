"""What is said about the slips that authors make, and the odd spellings that are taken."""

import io

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import rigcompile
from rigcompile import RigError
from rigcompile._scene.toml import parse_toml


def complaint(path):
    with pytest.raises(RigError) as caught:
        rigcompile.explain(path)
    return str(caught.value)


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("size = .8", "size = 0.8"),
        ("yaw = -.8", "yaw = -0.8"),
        ("size = 5.", "size = 5.0"),
        ("size = 0\u30028", "size = 0.8"),
        ("size \uff1d \uff10\uff0e\uff18", "size = 0.8"),
        ("yaw = \u221230", "yaw = -30"),
        ("yaw = 08", "yaw = 8"),
        ("size = 80%", "size = 0.8"),
        ("budget = 1,000", "budget = 1000"),
        ("size: 1", "size = 1"),
        ("size = 1;", "size = 1"),
        ("size = 1,", "size = 1"),
        ("size = 1 // big", "size = 1 # big"),
        ("size\u200b = 1", "size = 1"),
        ("mirror = yes", "mirror = true"),
        ("position = (0, .5, 100)", "position = [0, 0.5, 100]"),
        ("position = [0 1 2]", "position = [0, 1, 2]"),
        ("position = 0,1,2", "position = [0,1,2]"),
        ('play = [[.5, "a\u3002.5"]] # \u201c.5', 'play = [[0.5, "a\u3002.5"]] # \u201c.5'),
    ],
)
def test_a_slip_is_shown_mended(scene, line, meant):
    assert complaint(scene(line)).endswith(f"Write: {meant}")


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("size = 1,5", "as in 1.5"),
        ('size = "0.8"', "Write 0.8, without quotes"),
        ('size = "0,8"', "Write 0.8, without quotes"),
        ('position = "0,1,2"', "Write [0,1,2], without quotes"),
        ('yaw = [[0, "30"]]', "Write 30, without quotes"),
        ('budget = "\uff11\uff10"', "Write 10, without quotes"),
        ('size = "big"', 'no parameter named "big"'),
        ("yaw = 30\xb0", "no unit"),
        ("size = 1/2", "no arithmetic"),
        ("size =", "value is missing"),
        ('play = "One', "quote is not closed"),
        ("hide = [a, b]", "needs quotes"),
        ("size = 1\nyaw = 0\nsize = 2", "`size` is given twice, first at line 5"),
        ("span = [0, 1]\nspan = [\n0,\n2]", "`span` is given twice, first at line 5"),
        ("clip.One = { loop = true, loop = false }", "given twice"),
        ("[actor.p]", "table is given twice"),
        ("flat = true\nsolid = true", "`flat` and `solid` set the same thing"),
    ],
)
def test_a_mistake_is_named(scene, text, advice):
    assert advice in complaint(scene(text))


@given(st.text("a1 .,=[]{}()\"'\\#%;:\n\u3002\uff11\u0661\x1b", max_size=20))
def test_any_text_is_parsed_or_explained(text):
    try:
        parse_toml(f"size = {text}")
    except RigError as error:
        assert "\x1b" not in str(error)


@pytest.mark.parametrize(
    "line",
    [
        *("budget = true", "linger = true", "fade = true", "play = true", "play = [[0, false]]"),
        *("span = [false, 4]", "plant_feet = [true]", "clip.One.beats = true"),
        *("limit.a.cone = false", "map.a = true", "spring = [{ joint = true }]"),
        'blend.b = { by = "x", clips = { One = true } }',
        'layer = [{ play = "One", mask = true }]',
    ],
)
def test_a_switch_is_no_number(scene, line):
    said = complaint(scene(line))
    assert any(words in said for words in (", not true.", ", not false.", "must be a joint"))


def test_nor_is_it_a_frame_rate(scene):
    assert "song.fps: must be a number, not true." in complaint(scene("", "fps = true"))


@pytest.mark.parametrize(
    ("odd", "plain"),
    [
        ('budget = "100"', "budget = 100"),
        ('mirror = "yes"', "mirror = true"),
        ("mirror = 1", "mirror = true"),
        ("fade = false", "fade = 0"),
        ("flat = false\nsolid = true", "flat = false"),
        ('size = "2"\nparam.2 = 0.5', "size = 0.5"),
    ],
)
def test_an_odd_value_with_one_meaning_is_taken(scene, odd, plain):
    assert rigcompile.build(scene(odd)).report == rigcompile.build(scene(plain)).report


@pytest.mark.parametrize(("name", "encoding"), [("scene.txt", "utf-16"), ("scene", "utf-8-sig")])
def test_a_scene_is_known_by_its_tables(scene, name, encoding):
    path = scene('play = [[0, "One"], [1, "Half"]]')
    other = path.with_name(name)
    other.write_text(path.read_text(), encoding=encoding)
    assert rigcompile.explain(other) == rigcompile.explain(path)


def picture(kind):
    file = io.BytesIO()
    Image.new("RGB", (9, 9)).save(file, kind)
    return file.getvalue()


def sound(kind):
    file = io.BytesIO()
    soundfile.write(file, np.zeros(4000), 44_100, format=kind)
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "words"),
    [
        *[(picture(kind), "a picture") for kind in ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")],
        *[(sound(kind), "--audio") for kind in ("MP3", "OGG", "WAV", "FLAC")],
        (b'<?xml version="1.0"?>\n<!-- made by hand -->\n<svg/>', "an SVG"),
        (b"<!DOCTYPE html>\n<title>404</title>", "a web page"),
        (b"\0\0\0\x20ftypisom", "a video"),
    ],
    ids=len,
)
def test_what_is_no_model_is_named(tmp_path, data, words):
    (tmp_path / "a.glb").write_bytes(data)
    assert words in complaint(tmp_path / "a.glb")


def warnings(path, **options):
    built = rigcompile.build(path, **options).report["warnings"]
    actors = rigcompile.explain(path, **options)["actors"].values()
    explained = [each for actor in actors for each in actor["warnings"]]
    assert set(explained) <= set(built)
    return " ".join(explained)


CUES = 'play = [[0, "One"], [2, "Half", { fade = 1 }], [8, "One"]]'


@pytest.mark.parametrize(
    ("actor", "song", "words"),
    [
        (CUES, "span = [0, 8]", 'after the span, which ends at beat 8: "One" at beat 8'),
        (CUES, "span = [3, 9]", 'before the span, which starts at beat 3: "One" at beat 0'),
        (f"{CUES}\nspan = [0, 4]", "", "ends at beat 4"),
        (f"[[actor.p.layer]]\n{CUES}", "span = [0, 1]", "layer.0.play: 2 cues lie after"),
        ('play = "x"\nparam.x = [[0, "One"], [5, "Half"]]', "span = [0, 1]", '"Half" at beat 5'),
        ('[actor.q]\nmodel = "box"\nspan = [4, 5]', "span = [0, 1]", "q is never shown"),
        ("", "duration = 30", "For 30 seconds, give 30000"),
    ],
)
def test_unlikely_times_are_warned_of(scene, actor, song, words):
    assert words in warnings(scene(actor, song))


@pytest.mark.parametrize(
    ("song", "options"),
    [
        ("", {}),
        ("span = [2.5, 9]", {}),
        ("", {"duration": 500}),
        ("span = [0, 9]", {"duration": 500}),
    ],
)
def test_cues_that_play_and_slices_are_not(scene, song, options):
    assert not warnings(scene(CUES, song), **options)
