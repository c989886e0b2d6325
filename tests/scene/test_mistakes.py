from contextlib import suppress

import numpy as np
import pytest

import rigcompile
from rigcompile import RigError
from rigcompile._graph.conditions import Condition
from rigcompile._maths.curves import Curve, Trigger
from tests.documents import puppet


@pytest.mark.parametrize(
    ("actor", "message"),
    [
        (
            'play = "Swya"',
            r'scene.toml: actor.p.play: no clip, blend or machine named "Swya". '
            r'Did you mean "Sway"\?\n  puppet.glb has: At0, ',
        ),
        (
            'plaec = "left"',
            r'actor.p.plaec: no key named "plaec". Did you mean "place"\?\n  choose from: .*budget',
        ),
        ('place = "lfet"', r'actor.p.place: .*Did you mean "left"'),
        ("clip.One.beets = 2", r'actor.p.clip.One.beets: .*Did you mean "beats"'),
        ("clip.Nope.beats = 2", r"actor.p.clip.Nope: no clip named"),
        ("clip.One.range = [0.5, 3]", r"range: the clip runs from 0 to 1 seconds"),
        ('play = [[0, "One", { fdae = 1 }]]', r'play.0.fdae: .*Did you mean "fade"'),
        ('play = [[4, "One"], [2, "Half"]]', r"actor.p.play: the key at beat 2 comes after"),
        ('play = ["One", "Half"]', r'actor.p.play: .* is not a list of cues such as \[\[0, "Walk"'),
        (
            'play = "b12"\nblend.a0.weights.One = 1\nblend.b0.weights.One = 1\n'
            + "".join(
                f"blend.{x}{n + 1}.weights = {{ a{n} = 1, b{n} = 1 }}\n"
                for n in range(12)
                for x in "ab"
            ),
            r"members, with those of nested blends, is past the limit",
        ),
        (
            'play = "m"\nmachine.m = { start = "One", fade = 1, transitions = '
            '[{ from = "*", to = "One", after = 0.002 }, '
            '{ from = "*", to = "Half", after = 0.002 }] }',
            r"more than 100 fades overlap",
        ),
        ("bpm = 174", r"actor.p.bpm: this key belongs under \[song\]"),
        ('play = [[0, "One"], [30000, "Half"]]', r"times are beats, not milliseconds"),
        ('size = [[0, 1], [1, 2, "smoth"]]', r'size: no ease named "smoth". Did you mean "smooth"'),
        ("size = nan", r"size: must be from 0 to 100"),
        ('size = "big"', r'size: no parameter named "big"'),
        ('size = "t"\nparam.t.trigger = [1]', r"t is a trigger"),
        ("budget = 0", r"budget: must be greater than or equal to 1"),
        ("morph.Smiel = 1", r'morph.Smiel: .*Did you mean "Smile"'),
        ("blend.b.weights = { One = -1 }", r"blend.b.weights.One: must be 0 or more"),
        (
            'blend.b = { by = "x", clips = { One = 1, Half = 1 } }',
            r"One and Half are at the same place",
        ),
        ('blend.b = { by = ["x", "y"], clips = { One = 1 } }', r"One needs one number for each"),
        (
            "blend.a.weights = { b = 1 }\nblend.b.weights = { a = 1 }",
            r"a -> b -> a contains itself",
        ),
        (
            'blend.a.weights = { One = 1 }\nmachine.a.start = "One"',
            r"machine.a: a blend has that name too",
        ),
        (
            'machine.m = { start = "One", transitions = [{ from = "One" }] }',
            r"transitions.0.to: this is missing",
        ),
        ('[actor.p.layer]\nplay = "One"', r"double brackets"),
        (
            '[[actor.p.layer]]\nplay = "One"\nmask = "Spin"',
            r'layer.0.mask: no joint named "Spin". Did you mean "Spine"',
        ),
        ('[[actor.p.layer]]\nplay = "One"\nweight = 2', r"layer.0.weight: must stay from 0 to 1"),
        ('[actor.q]\nmodel = "gone.glb"', r"actor.q.model: .*gone.glb: no such file"),
        ('[actor.q]\nmodel = "C:\\Users\\a.glb"', r"(?s)line 6.*forward slashes"),
        ('[actor.q]\nmodel = "models\\fox.glb"', r"actor.q.model: .*forward slashes"),
        ("[actor.初音]", r"needs quotes"),
        ("play = \u201cOne\u201d", r"straight quotes"),
        ("span = [0\uff0c 4]", r"full-width"),
        ("play = One", r"Text needs quotes"),
    ],
)
def test_a_mistake_is_named_with_its_place_and_the_way_out(scene, actor, message):
    with pytest.raises(RigError, match=message):
        rigcompile.build(scene(actor))


@pytest.mark.parametrize(
    ("actor", "places"),
    [
        ('budget = "x"\nstyle = "y"\nz = 1', ["actor.p.style", "actor.p.budget", "actor.p.z"]),
        (
            'play = "a1"\nhide = "b"\nmorph.c = 1\nlayer = [{ play = "One", mask = "d" }]',
            ["actor.p.hide", "actor.p.play", "actor.p.layer.0.mask", "actor.p.morph.c"],
        ),
    ],
)
def test_mistakes_are_reported_together(scene, actor, places):
    with pytest.raises(RigError) as raised:
        rigcompile.build(scene(actor.replace("a1", "zz")))
    assert sorted(
        line.split(": ")[1] for line in str(raised.value).splitlines() if not line.startswith(" ")
    ) == sorted(places)


def test_a_newer_version_asks_for_an_upgrade(tmp_path):
    (tmp_path / "a.toml").write_text('version = 2\n[actor.a]\nmodel = "a.glb"')
    with pytest.raises(RigError, match="Upgrade rigcompile"):
        rigcompile.build(tmp_path / "a.toml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "gbk"])
def test_a_scene_saved_by_notepad_builds_the_same(tmp_path, encoding):
    (tmp_path / "模型").mkdir()
    puppet().save(tmp_path / "模型" / "ミク.glb")
    clean, path = '[actor."初音"]\nmodel = \'模型/ミク.glb\'\nplay = "Sway"\n', tmp_path / "舞.toml"
    charts = []
    for content in (
        clean.encode(),
        clean.replace("/", "\\").replace("\n", "  \r\n").encode(encoding),
    ):
        path.write_bytes(content)
        charts.append(rigcompile.build(path).write(tmp_path / "a.aff").read_bytes())
    assert charts[0] == charts[1]


def test_options_and_settings_override_the_file(scene):
    path = scene(
        'play = "One"\nsolid = true\nlayer = [{ play = "At80", weight = 0 }]',
        "frames_per_beat = 4\nspan = [0, 2]",
    )
    baked = rigcompile.bake(
        path, fps=3, set=["actor.p.layer.0.weight=1", "song.bpm = 60", "actor.p.play=Half"]
    )
    assert len(baked.times) == 6
    assert baked.joints[0, 4, 1, 0] == pytest.approx(np.sin(np.radians(80)))
    for settings, message in (
        (["actor.z.size=1"], "no actor"),
        (["size"], "KEY=VALUE"),
        (["#song.bpm=174"], "is not a key"),
        (["actor.p.layer.3.weight=1"], "a list of 1"),
    ):
        with pytest.raises(RigError, match=message):
            rigcompile.bake(path, set=settings)


def test_a_bad_option_is_named_by_its_flag(cube):
    for options, message in (
        ({"fps": 0}, "^--fps: "),
        ({"clip": "Nope"}, "^--clip: .*\n.*Turn"),
        ({"clip": 1}, "clips 0 to 0"),
        ({"fsp": 1}, '"fps"'),
    ):
        with pytest.raises(RigError, match=message):
            rigcompile.build(cube, **options)


def test_clips_match_by_index_case_or_a_unique_part(mia):
    wanted = rigcompile.bake(mia, clip="WalkForward", at=[0.3]).joints
    for clip in (8, "8", "walkforward", "forw"):
        assert np.array_equal(rigcompile.bake(mia, clip=clip, at=[0.3]).joints, wanted)
    with pytest.raises(RigError, match="StrafeL, StrafeR"):
        rigcompile.bake(mia, clip="strafe")


def test_random_conditions_work_or_are_refused():
    rng, accepted = np.random.default_rng(0), 0
    words = [
        "x",
        "t",
        "name",
        "at",
        "beat",
        "0",
        "1e400",
        "'a'",
        "not",
        "and",
        "or",
        "(",
        ")",
        ">",
        "==",
        "-",
        "/",
        "*",
        ",",
        "\0",
    ]
    parameters = {
        "x": Curve.of([(0, 0, "s"), (1, 2, "in")]),
        "t": Trigger(np.ones(1)),
        "name": Curve.constant("a"),
        "at": Curve.constant([0.0] * 3),
    }
    for _ in range(3000):
        with suppress(RigError):
            accepted += (
                Condition(" ".join(rng.choice(words, rng.integers(0, 6))), parameters).first(
                    0, True
                )
                >= 0
            )
    assert accepted > 50


def test_clip_tables_can_be_given_as_a_keyword_in_any_order(mia):
    options = [("clip", {"Walk": {"beats": 8}}), ("play", "Walk"), ("fps", 1)]
    for order in (options, options[::-1]):
        assert rigcompile.explain(mia, **dict(order))["actors"]["mia"]["span"] == [0, 8]
        assert rigcompile.explain(mia, beats=3, **dict(order))["actors"]["mia"]["span"] == [0, 3]
