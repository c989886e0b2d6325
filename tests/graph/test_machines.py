import numpy as np
import pytest
from numpy.testing import assert_allclose

import rigcompile
from rigcompile import RigError
from tests.documents import angle_about


def machine(transitions, parameters="", start="One"):
    rules = ", ".join(f"{{ {rule} }}" for rule in transitions)
    return (
        f'play = "m"\nparam = {{ {parameters} }}\n'
        f'machine.m = {{ start = "{start}", transitions = [{rules}] }}\n'
    )


@pytest.fixture
def states(scene):
    def entered(actor):
        rows = rigcompile.explain(scene(actor, "bpm = 60\nspan = [0, 12]"))["actors"]["p"]["states"]
        return [(row["start"], "/".join(row["path"])) for row in rows[1:]]

    return entered


GO, BACK = 'from = "One", to = "Half"', 'from = "Half", to = "One"'
RAMP = "x = [[0, 0], [4, 1], [8, 0]]"


@pytest.mark.parametrize(
    ("transitions", "parameters", "expected"),
    [
        (
            [f'{GO}, when = "x > 0.1"', f'{BACK}, when = "x <= 0.1"'],
            RAMP,
            [(0.4, "Half"), (7.6, "One")],
        ),
        ([f'{GO}, when = "x >= 1"'], RAMP, [(4, "Half")]),
        ([f'{GO}, when = "x > 1"'], RAMP, []),
        ([f'{GO}, when = "x > 0.5"'], 'x = [[0, 0], [3, 1, "out"]]', [(1, "Half")]),
        ([f'{GO}, when = "x > 0"'], 'x = [[2, 0], [3, 1, "smooth"]]', [(2, "Half")]),
        ([f'{GO}, when = "0.2 < 2 * x - y && !(beat < 6.5)"'], f"{RAMP}, y = 0.1", [(6.5, "Half")]),
        (
            [f"{GO}, when = \"mood == 'glad'\""],
            'mood = [[0, "sad"], [2.5, "glad"]]',
            [(2.5, "Half")],
        ),
        (
            [f"{GO}, when = \"!(mood != 'go!  a&&b')\""],
            'mood = [[0, "sad"], [2.5, "go!  a&&b"]]',
            [(2.5, "Half")],
        ),
        ([f"{GO}, exit = 2.25"], "", [(2.25, "Half")]),
        (
            [f"{GO}, exit = 1", f'{BACK}, exit = 3, when = "beat < 3"'],
            "",
            [(1, "Half"), (2.5, "One"), (3.5, "Half")],
        ),
        ([f'{GO}, when = "on", snap = 4'], "on = [[0, false], [4.01, true]]", [(8, "Half")]),
        ([f'{GO}, when = "on", snap = 4'], "on = [[0, false], [4, true]]", [(4, "Half")]),
        ([f"{GO}, snap = 4", f"{BACK}, snap = 4"], "", [(4, "Half"), (8, "One")]),
        ([f"{GO}, exit = 5", 'from = "One", to = "Long", when = "x > 0.5"'], RAMP, [(2, "Long")]),
        ([f"{GO}, exit = 2", 'from = "One", to = "Long", after = 2'], "", [(2, "Half")]),
        (
            [f'{GO}, when = "t"', f'{BACK}, when = "t"'],
            "t = { trigger = [0, 1.001, 1.002] }",
            [(0, "Half"), (1.001, "One"), (1.002, "Half")],
        ),
        ([f'{GO}, when = "t", exit = 3'], "t = { trigger = [1] }", [(3, "Half")]),
        (
            [f"{GO}, exit = 2", f'{BACK}, when = "t"'],
            "t = { trigger = [2] }",
            [(2, "Half"), (2, "One"), (4, "Half")],
        ),
        (['from = "*", to = "Half", when = "on"'], "on = [[0, false], [1, true]]", [(1, "Half")]),
    ],
)
def test_transitions_happen_at_their_exact_beats(states, scene, transitions, parameters, expected):
    found = states(machine(transitions, parameters))
    if expected and expected[0][0] == 0:  # The start state lasted no time, so it is not listed.
        expected = expected[1:]
    assert found == expected


def test_a_nested_machine_starts_afresh_when_entered(states):
    inner = (
        'machine.inner = { start = "At0", transitions = [{ from = "At0", to = "At20", exit = 1 }] }'
    )
    actor = (
        machine(
            ['from = "One", to = "inner", after = 5', 'from = "inner", to = "One", after = 1.5']
        )
        + inner
    )
    assert states(actor)[:4] == [(5, "inner"), (5, "inner/At0"), (6, "inner/At20"), (6.5, "One")]


def test_a_cycle_in_no_time_names_its_states(states):
    with pytest.raises(RigError, match=r"machine.m: at beat 2 .* Half -> One -> Half"):
        states(machine([f'{GO}, when = "x > 0.5"', BACK], RAMP))


def test_a_transition_between_frames_starts_its_clock_on_time(scene):
    baked = rigcompile.bake(
        scene(machine([f'{GO}, when = "t"'], "t = { trigger = [1.01] }"), "bpm = 60\nfps = 4")
    )
    assert_allclose(angle_about("z", baked.joints[4:6, 5]), [0, 90 * 0.24 / 0.5], atol=1e-5)


@pytest.mark.parametrize("mode", ["smooth", "frozen", "inertial"])
def test_after_a_fade_the_pose_is_the_targets_own(scene, mode):
    faded = rigcompile.bake(
        scene(f'play = [[0, "Sway"], [1.25, "Long", {{ fade = 0.5, mode = "{mode}" }}]]'),
        at=[1.75, 3],
    )
    assert_allclose(
        faded.joints, rigcompile.bake(scene('play = "Long"'), at=[0.5, 1.75]).joints, atol=1e-12
    )


def test_fade_curves_and_cuts(joint):
    for options, degrees in (
        ("fade = 4", 12.5),
        ('fade = 4, ease = "linear"', 20),
        ("fade = 0", 80),
    ):
        arm = joint("Arm", f'play = [[0, "At0"], [1, "At80", {{ {options} }}]]', [0.999, 2])
        assert_allclose(angle_about("z", arm), [0, degrees], atol=1e-5)


def test_a_smooth_fade_lets_the_source_play_on_and_a_frozen_one_holds_it(joint):
    for mode, source in (("smooth", 80), ("frozen", 40)):
        leg = joint(
            "Leg", f'play = [[0, "Long"], [1, "At0", {{ fade = 2, mode = "{mode}" }}]]', [2]
        )
        assert angle_about("z", leg)[0] == pytest.approx(source / 2, abs=1e-4)


def test_an_inertial_fade_keeps_the_pose_and_its_velocity(joint):
    leg = joint(
        "Leg",
        'play = [[0, "Long"], [1, "One", { fade = 0.5, mode = "inertial" }]]',
        [1, 1.0001, 1.4999, 1.5],
    )
    degrees = angle_about("z", leg)
    assert degrees[0] == pytest.approx(40, abs=1e-4)
    assert_allclose(np.diff(degrees)[::2] / 1e-4, [40, 90], atol=0.2)


@pytest.mark.parametrize("mode", ["smooth", "frozen", "inertial"])
def test_repeated_interruption_never_jumps(scene, mode):
    names = ["Sway", "At80", "Bend", "Long"] * 3
    cues = ", ".join(f'[{0.31 * index}, "{name}"]' for index, name in enumerate(names))
    joints = rigcompile.bake(
        scene(f'play = [{cues}]\nfade = 1\nmode = "{mode}"'), at=np.arange(0, 5, 0.001)
    ).joints
    assert np.abs(np.diff(joints, axis=0)).max() < 0.02


def test_a_synced_fade_shares_the_phase_and_the_mean_period(joint):
    """The period falls from 1 to 0.5 over a second, which covers 2 ln 2 cycles."""
    leg = joint(
        "Leg",
        'play = [[0, "One"], [0.25, "Half", { fade = 1, sync = true, ease = "linear" }]]',
        [0.75, 1.35],
    )
    assert_allclose(
        angle_about("z", leg) / 90,
        np.mod([0.25 - 2 * np.log(0.75), 0.45 + 2 * np.log(2)], 1),
        atol=1e-6,
    )


@pytest.mark.parametrize(
    ("when", "message"),
    [
        ("sped > 1", 'Did you mean "speed"'),
        ("speed = 1", "cannot read"),
        ("open('x')", "not allowed"),
        ("speed.real", "not allowed"),
        ("speed > 'fast'", "cannot be compared"),
        ("not " * 200 + "speed", "limit"),
    ],
)
def test_bad_conditions(states, when, message):
    with pytest.raises(RigError, match=rf"transitions\.0\.when: .*{message}"):
        states(machine([f'{GO}, when = "{when}"'], "speed = 1"))
