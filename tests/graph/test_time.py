import numpy as np
import pytest
from numpy.testing import assert_allclose

import rigcompile
from tests.documents import angle_about


@pytest.fixture
def phase(joint):
    """The clips One and Half turn the leg by 90 degrees in a cycle."""
    return lambda actor, at, **more: angle_about("z", joint("Leg", actor, at, **more)) / 90


@pytest.mark.parametrize(
    ("settings", "at", "expected"),
    [
        ("", [0.25, 1, 7.5], [0.25, 0, 0.5]),
        ("beats = 4", [1, 6], [0.25, 0.5]),
        ("speed = 0.5", [1], [0.5]),
        ("speed = -1", [0.25, 1.25], [0.75, 0.75]),
        ("speed = [[0, 0], [2, 1]]", [1, 2.25], [0.25, 0.25]),
        ("loop = false", [0.5, 1, 9], [0.5, 1, 1]),
        ("loop = false, speed = -1", [0, 0.25, 9], [1, 0.75, 0]),
        ("range = [0.25, 0.75]", [0, 0.25, 0.5], [0.25, 0.5, 0.25]),
        ("offset = 0.25", [0, 0.5], [0.25, 0.75]),
        ("offset = 0.25, lands = 2, loop = false", [0, 1.75, 2, 2.5], [0, 0, 0.25, 0.75]),
    ],
)
def test_clip_settings(phase, settings, at, expected):
    assert_allclose(phase(f'play = "One"\nclip.One = {{ {settings} }}', at), expected, atol=1e-6)


def test_a_clip_keeps_its_speed_or_its_beats_through_a_tempo_change(phase):
    song = "bpm = [[0, 60], [4, 240]]"
    assert_allclose(phase('play = "One"', [3.5, 5], song=song), [0.5, 0.25], atol=1e-6)
    assert_allclose(
        phase('play = "One"\nclip.One.beats = 2', [3.5, 5], song=song), [0.75, 0.5], atol=1e-6
    )


def test_nothing_drifts_in_ten_minutes(scene):
    song = "bpm = [[0, 174], [1000, 87.5]]\nstart = 1200\nframes_per_beat = 2\nspan = [0, 1400]"
    baked = rigcompile.bake(scene('play = "One"\nclip.One.beats = 2', song))
    beats = np.arange(2800) / 2
    assert_allclose(
        baked.times,
        1200 + 60_000 * (np.minimum(beats, 1000) / 174 + np.maximum(beats - 1000, 0) / 87.5),
        0,
        1e-6,
    )
    assert_allclose(baked.joints, np.tile(baked.joints[:4], (700, 1, 1, 1)), atol=1e-9)


def test_a_passage_that_repeats_reuses_its_drawings(scene):
    def groups(bars):
        cues = ", ".join(f'[{4 * bar}, "{("One", "Sway")[bar % 2]}"]' for bar in range(bars))
        song = f"bpm = 133\nframes_per_beat = 4\nspan = [0, {4 * bars}]"
        return rigcompile.build(scene(f"play = [{cues}]\nbeats = 2\nfade = 1", song)).report[
            "groups"
        ]

    assert groups(4) == groups(40)


@pytest.mark.parametrize(
    ("ease", "share"),
    [("linear", 0.25), ("s", 0.25), ("smooth", 5 / 32), ("b", 5 / 32), ("step", 0)]
    + [(name, 1 - np.cos(np.pi / 8)) for name in ("in", "so")]
    + [(name, np.sin(np.pi / 8)) for name in ("out", "si")],
)
def test_eases_shape_the_segment_that_arrives(joint, ease, share):
    layer = f'play = "At0"\n[[actor.p.layer]]\nplay = "At80"\nweight = [[1, 0], [5, 1, "{ease}"]]'
    assert_allclose(
        angle_about("z", joint("Arm", layer, [0, 2, 5, 9])), [0, 80 * share, 80, 80], atol=1e-5
    )


def test_each_actor_has_its_own_span(scene, play):
    other = '[actor.q]\nmodel = "puppet.glb"\nplay = "At80"\nplace = "left"\nspan = [1, 2]'
    _, player = play(scene(f'play = "At0"\n{other}', "bpm = 60\nstart = 500\nspan = [0, 3]"))
    assert player.shown([499, 500, 1499, 1500, 2499, 2500, 3499, 3500]).sum(0).tolist() == [
        0,
        1,
        1,
        2,
        2,
        1,
        1,
        0,
    ]


def test_the_songs_span_cuts_an_actors(scene):
    baked = rigcompile.bake(
        scene('play = "One"\nspan = [0, 16]', "bpm = 60\nfps = 1\nspan = [8, 11]")
    )
    assert baked.times.tolist() == [8000, 9000, 10_000]


@pytest.mark.parametrize(
    ("actor", "options", "end"),
    [
        ('play = "One"\nlayer = [{ play = "Long" }]', {}, 4000),
        ('play = "One"\nclip.One.beats = 2', {"beats": 8}, 8000),
        (
            'play = "m"\nmachine.m = { start = "One", '
            'transitions = [{ from = "One", to = "Half", after = 8 }] }',
            {},
            12_000,
        ),
    ],
)
def test_without_a_span_everything_gets_its_turn(scene, actor, options, end):
    assert rigcompile.build(scene(actor), **options).report["end"] == end
