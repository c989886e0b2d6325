import numpy as np
import pytest
from numpy.linalg import norm
from numpy.testing import assert_allclose

import rigcompile

EYE = np.array([0, 9, 9])
HEADER = "AudioOffset:0\n-\ntiming(0,120.00,4.00);\n"
HANDS = ("LeftHand", "RightHand")
ON_STAGE = {"place": "stage", "size": 7, "position": [0, -3.5, -3], "clip": "Idle"}


def arctap(time, x, y=0.6):
    return f"arc({time - 7},{time + 4},{x},{x},s,{y},{y},0,none,true)[arctap({time})];\n"


def sky(x, y=0.6):
    return [8.5 * x - 4.25, 4.5 * y + 1]


def both(**target):
    return [{"tip": hand, "target": target} for hand in HANDS]


@pytest.fixture
def chart(tmp_path):
    def write(*lines):
        path = tmp_path / "2.aff"
        path.write_text(HEADER + "".join(lines))
        return path

    return write


@pytest.fixture
def seen(mia):
    """Where the hands are seen on the judgement plane: (ms, hands, 2), a row every 5 ms."""

    def bake(**options):
        options = ON_STAGE | {"duration": 3000} | options
        baked = rigcompile.bake(mia, space="stage", fps=200, **options)
        hands = [list(baked.joint_names).index(each) for each in HANDS]
        rays = baked.joints[..., :3, 3][:, hands] - EYE
        return (EYE + rays * (-EYE[2] / rays[..., 2:]))[..., :2].repeat(5, 0)

    return bake


@pytest.mark.parametrize("more", [{}, {"mirror": True}, {"yaw": 180}, {"start": 250}])
def test_a_hand_covers_its_note_and_eases_in_and_out(seen, chart, more):
    into = chart(arctap(1500, 0.45))
    goal = {"tip": "rightHand", "target": {"note": 1500}}
    hand = seen(into=into, ik=[goal], **more)[:, 1]
    loose = seen(into=into, **more)[:, 1]
    at = 1500 - more.get("start", 0)
    assert_allclose(hand[at - 45 : at + 45], np.tile(sky(0.45), (90, 1)), atol=1e-3)
    assert_allclose(hand[: at - 355], loose[: at - 355], atol=1e-5)
    assert_allclose(hand[at + 355 :], loose[at + 355 :], atol=1e-5)
    assert norm(np.diff(hand, axis=0), axis=1).max() < 0.08 * norm(hand[at] - loose[at])


@pytest.mark.parametrize("solver", ["two_bone", "jacobian"])
def test_a_stage_point_is_covered_from_beside_the_track(seen, solver):
    placing = {"place": "left", "size": 1, "position": None}
    point = seen(**placing)[0, 1] + (0.1, 0.6)
    goal = {"tip": "rightHand", "solver": solver, "target": {"stage": [*point.tolist(), 0]}}
    assert_allclose(seen(ik=[goal], **placing)[::500, 1], np.tile(point, (6, 1)), atol=5e-3)


def test_two_hands_share_notes_without_crossing(seen, chart):
    into = chart(arctap(500, 0.3), arctap(1000, 0.7), arctap(2000, 0.7), arctap(2000, 0.3))
    hands = seen(into=into, ik=both(notes="arctaps"))
    # She faces the player, so her right hand is on the left of the screen.
    assert_allclose(hands[500, 1], sky(0.3), atol=1e-3)
    assert_allclose(hands[500, 0], seen()[500, 0], atol=1e-5)
    assert_allclose(hands[1000, 0], sky(0.7), atol=1e-3)
    assert_allclose(hands[2000], [sky(0.7), sky(0.3)], atol=1e-3)


@pytest.mark.parametrize("one_goal_each", [False, True])
def test_a_hand_stays_out_between_fast_notes(seen, chart, one_goal_each):
    notes = {1000: 0.3, 1100: 0.4, 1200: 0.3, 1300: 0.4}
    into = chart(*(arctap(time, x) for time, x in notes.items()))
    targets = [{"note": time} for time in notes] if one_goal_each else [{"notes": "all"}]
    hand = seen(into=into, ik=[{"tip": "rightHand", "target": each} for each in targets])[:, 1]
    for time, x in notes.items():
        assert_allclose(hand[[time - 40, time]], [sky(x), sky(x)], atol=1e-3)
    assert_allclose(hand[1000:1300, 1], sky(0)[1], atol=1e-3)


def test_a_hand_follows_an_arc_into_the_next(seen, chart):
    into = chart(
        "arc(500,1500,0.30,0.55,s,0.60,0.60,0,none,false);\n",
        "arc(1500,2500,0.55,0.55,s,0.60,0.80,0,none,false);\n",
    )
    hand = seen(into=into, ik=both(notes="blue"))[:, 1]
    assert_allclose(hand[[1000, 1500, 2000]], [sky(0.425), sky(0.55), sky(0.55, 0.7)], atol=1e-3)


def test_notes_come_from_groups_and_files_that_take_input(seen, chart, tmp_path):
    group = "timinggroup({}){{\ntiming(0,120.00,4.00);\n{}}};\n".format
    (tmp_path / "part.aff").write_text(HEADER + "(2500,2);\n")
    into = chart(group("", "(500,2);\n"), group("noinput", "(1500,2);\n"), "include(part.aff);\n")
    lower = {"position": [0, -7, -2]}
    hand = seen(into=into, ik=both(notes="taps")[1:], **lower)[:, 1]
    assert_allclose(hand[[500, 2500]], [[-2.125, 0]] * 2, atol=1e-3)
    assert_allclose(hand[1500], seen(**lower)[1500, 1], atol=1e-5)


def test_one_warning_sums_up_what_is_missed(mia, chart):
    far = [arctap(time, x) for time, x in ((1000, -0.5), (1500, 1.5), (9000, 1.5))]
    chord = [arctap(2000, x) for x in (0.3, 0.5, 0.7)]
    into = chart(arctap(500, 0.4), *far, *chord)
    found = rigcompile.explain(mia, into=into, ik=both(notes="arctaps"), duration=3000, **ON_STAGE)
    (warning,) = found["actors"]["mia"]["warnings"]
    assert "2 of 6 notes are out of reach" in warning
    assert "at 1000 ms, 1500 ms." in warning
    assert "1 of 6 notes come while no hand is free: at 2000 ms." in warning


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ({"note": 1400}, "no note at 1400 ms. Nearest: the arctap at 1500 and the tap at 900"),
        ({"notes": "holds"}, "no holds. Choose from taps, arctaps, all"),
        ({"notes": "arctap"}, 'Did you mean "arctaps"'),
        ({"note": 900, "notes": "taps"}, "either a time"),
        ({"note": 900, "stage": [0, 0, 0]}, "do not go together"),
        ({"stage": [0, 0]}, "not a point"),
    ],
)
def test_a_wrong_target_is_explained(mia, chart, target, message):
    into = chart("(900,1);\n", arctap(1500, 0.5), "(5000,1);\n")
    with pytest.raises(rigcompile.RigError, match=message):
        rigcompile.bake(mia, into=into, ik=[{"tip": "rightHand", "target": target}])


def test_notes_are_met_from_a_start_that_is_found(seen, chart):
    into = chart(*(arctap(time, 0.4) for time in range(4000, 8000, 1000)))
    hand = seen(into=into, start="auto", ik=both(note=5000)[1:])[:, 1]
    assert_allclose(hand[1000], sky(0.4), atol=1e-3)


def test_notes_need_a_chart(mia):
    with pytest.raises(rigcompile.RigError, match="there is no chart to take notes from"):
        rigcompile.bake(mia, ik=both(notes="taps"))
