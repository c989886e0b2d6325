"""A dance's own tempo, and its beats on the song's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from typer.testing import CliRunner

import rigcompile
from rigcompile._cli.app import app
from rigcompile._humanoid.bounce import Bounce, find_beat
from tests import mmd_files

BPM = 131.7
FIRST_BEAT = 0.21
SECONDS = np.arange(1200) / 30


def dips(bpm, first_beat=FIRST_BEAT, seconds=SECONDS):
    return -np.cos(2 * np.pi * bpm / 60 * (seconds - first_beat))


def wander(seed):
    return np.cumsum(np.random.default_rng(seed).normal(size=len(SECONDS)))


def write_dance(path, heights):
    keys = [mmd_files.key("センター", frame, (0, y, 0)) for frame, y in enumerate(heights)]
    path.write_bytes(mmd_files.vmd(keys))
    return path


@pytest.fixture
def dance(tmp_path):
    (tmp_path / "miku.pmx").write_bytes(mmd_files.humanoid())
    return write_dance(tmp_path / "dance.vmd", dips(BPM))


@pytest.fixture
def heights(dance):
    """The hips' height at some beats, from -1 at a dip to 1."""

    def bake(song, clip, beats):
        scene = dance.with_name("scene.toml")
        scene.write_text(
            f'[song]\nbpm = {song}\n[actor.a]\nmodel = "miku.pmx"\nroot_motion = "keep"\n'
            f'play = "d"\nclip.d = {{ file = "dance.vmd", {clip} }}\n'
        )
        baked = rigcompile.bake(scene, at=beats)
        hips = list(baked.joint_names).index("センター")
        rest = rigcompile.bake(scene, rest=True).joints[0, hips, 1, 3]
        return baked.joints[:, hips, 1, 3] - rest

    return bake


@pytest.mark.parametrize("bpm", [60, 88.8, 167, 240])
def test_tempo_through_noise_and_a_leap(bpm):
    leap = 30 * np.exp(-(((SECONDS - 20) / 0.3) ** 2))
    beat = find_beat(Bounce(SECONDS, dips(bpm) + 0.1 * wander(0) + leap))
    assert beat.sure
    assert beat.bpm == pytest.approx(bpm, abs=0.1)
    assert beat.first_beat == pytest.approx(FIRST_BEAT, abs=0.02)


def test_no_steady_bounce_is_never_sure():
    medley = np.where(SECONDS < 20, dips(120), dips(150))
    slipped = np.where(SECONDS < 20, dips(120), -dips(120))
    for heights in [medley, slipped, *map(wander, range(8))]:
        assert not find_beat(Bounce(SECONDS, heights)).sure


def test_a_short_loop_has_whole_beats():
    seconds = np.linspace(0, 1.3, 40)
    beat = find_beat(Bounce(seconds, dips(3 * 60 / 1.3, seconds=seconds), loops=True))
    assert beat.sure
    assert beat.bpm == pytest.approx(3 * 60 / 1.3)


def test_describe(dance):
    rig = rigcompile.load(dance)
    assert "tempo" not in rig.describe()["clips"][0]
    expected = {"bpm": BPM, "first_beat": FIRST_BEAT, "sure": True}
    assert rig.describe(tempo=True)["clips"][0]["tempo"] == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(
    ("song", "clip", "song_beats"),
    [
        (150, 'bpm = "auto"', 1),
        (150, f"bpm = {BPM}", 1),
        ("[[0, 150], [21, 110], [50.5, 170]]", 'bpm = "auto"', 1),
        (240, 'bpm = "auto"', 2),
        (70, 'bpm = "auto"', 0.5),
        (150, 'bpm = "auto", range = [3.3, 9]', 1),
        (150, f"bpm = {BPM}, range = [3.3, 9], speed = -1", 1),
        (150, f"bpm = {BPM}, first_beat = {FIRST_BEAT + 600 / BPM}, lands = 2", 1),
    ],
)
def test_dips_fall_on_beats_lap_after_lap(heights, song, clip, song_beats):
    beats = song_beats * np.arange(0, 300, 7)
    assert_allclose(heights(song, clip, beats), -1, atol=0.05)
    # Here the hips move fastest, so an error of a fiftieth of a beat shows.
    assert_allclose(heights(song, clip, beats + song_beats / 4), 0, atol=0.12)
    assert_allclose(heights(song, clip, beats + song_beats / 2), 1, atol=0.05)


def test_a_given_first_beat_wins(heights):
    clip = f'bpm = "auto", first_beat = {FIRST_BEAT + 30 / BPM}, loop = false'
    assert_allclose(heights(150, clip, [0, 1, 40]), 1, atol=0.05)


def test_a_range_of_a_medley_has_its_own_tempo(heights, dance):
    write_dance(dance, np.where(SECONDS < 26, dips(120), dips(150)))
    assert_allclose(heights(140, 'bpm = "auto", range = [27, 39]', np.arange(25)), -1, atol=0.06)


def run(dance, *options):
    files = [dance.with_name("miku.pmx"), "--motion", dance, "-o", dance.with_name("out.aff")]
    arguments = ["build", *files, "--style", "bones", "--duration", 300, *options]
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_the_summary_tells_what_was_chosen(dance):
    lips = dance.with_name("lips.vmd")
    lips.write_bytes(mmd_files.vmd(morphs=[("あ", 0, 0), ("あ", 1500, 1)]))
    result = run(dance, "--motion", lips, "--clip-bpm", "auto", "--bpm", 240)
    assert "131.7" in result.stdout
    assert "half time" in result.stdout
    assert "91% speed" in result.stdout
    assert "not sure" not in result.output


def test_lips_in_a_layer_keep_time_with_the_dance(dance):
    lips = dance.with_name("lips.vmd")
    lips.write_bytes(mmd_files.vmd(morphs=[("あ", 0, 0), ("あ", 1199, 1)]))
    report = rigcompile.build(
        dance.with_name("miku.pmx"),
        motion=dance,
        clip_bpm="auto",
        clip={"lips": {"file": lips}},
        layer=[{"play": "lips"}],
        style="bones",
        duration=300,
    ).report
    dances = report["actors"]["miku"]["dances"]
    assert dances["lips"] == pytest.approx(dances["dance"], abs=1e-3)


def test_a_guess_is_warned_of(dance):
    assert "not sure where the beats" in run(dance, "--clip-bpm", 101).stderr
    write_dance(dance, 0.1 * wander(0))
    assert "--clip-bpm B" in run(dance, "--clip-bpm", "auto").stderr


@pytest.mark.parametrize(
    ("clip", "message"),
    [
        ("bpm = 120, beats = 4", "not both"),
        ("bpm = 120, first_beat = 1, offset = 1", "not both"),
        ("first_beat = 1", "needs a tempo"),
        ("bpm = 120, first_beat = 50", "earlier beat"),
        ('bpm = "fast"', "not a number or"),
    ],
)
def test_mistakes(heights, clip, message):
    with pytest.raises(rigcompile.RigError, match=message):
        heights(120, clip, [0])


def test_level_hips_have_no_tempo(heights, dance):
    write_dance(dance, np.zeros(60))
    tempo = rigcompile.load(dance).describe(tempo=True)["clips"][0]["tempo"]
    assert tempo == {"bpm": None, "first_beat": None, "sure": False}
    with pytest.raises(rigcompile.RigError, match="do not bounce"):
        heights(120, 'bpm = "auto"', [0])
