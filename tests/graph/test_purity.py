"""A playing node and a root path answer alike, whatever was asked before and by whom."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rigcompile
from rigcompile import RigError, _limits
from rigcompile._graph.clips import ClipNode, ClipTiming
from rigcompile._graph.conditions import Condition
from rigcompile._graph.machines import Machine, Transition
from rigcompile._graph.root_motion import RootMotion, RootPath
from rigcompile._graph.timeline import Fade
from rigcompile._maths.curves import Curve
from rigcompile._tempo import Tempo
from tests.documents import puppet

TEMPO = Tempo([(0, 60)])  # Beats are seconds.
CUT = Fade()


@pytest.fixture
def clips(tmp_path):
    """Three of the puppet's clips that travel."""
    model = rigcompile.load(puppet().save(tmp_path / "puppet.glb"))._model
    hips = model.skeleton.names.index("Hips")
    root_motion = RootMotion(
        model=model, hips=hips, root_joint=hips, extracts_yaw=True, extracts_roaming=False
    )
    timing = ClipTiming(beats=None, speed=Curve.constant(1.0), loop=True, offset=0, lands=0)
    return [
        ClipNode(
            name=name,
            clip=model.find_clip(name),
            model=model,
            tempo=TEMPO,
            timing=timing,
            root_motion=root_motion,
            reference=None,
        )
        for name in ("Go", "Side", "Corner")
    ]


@pytest.fixture
def eager_threads():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def rule(source, target, fade=CUT, when=None, after=None):
    condition = Condition(when, {}) if when else None
    return Transition(
        sources=(source,),
        target=target,
        fade=fade,
        when=condition,
        exit=None,
        after=after,
        snap=None,
    )


def machine(*rules):
    return Machine(
        name="m",
        start=rules[0].sources[0],
        transitions=list(rules),
        tempo=TEMPO,
        location="machine.m",
    )


def enter(node):
    playing = node.play(0, node.phase_from(0))
    return playing, RootPath(playing)


def ask(playing, path, question, time):
    """The answer as numbers, or the error's words."""
    seconds = np.array([time, time / 2])
    try:
        if question == "spans":
            return np.array([(span.start, span.end) for span in playing.spans(time)])
        if question == "path":
            return path(seconds)
        return np.concatenate([channel.ravel() for channel in playing.pose(seconds).channels()])
    except RigError as error:
        return str(error)


def assert_same(answer, expected):
    if isinstance(expected, str):
        assert answer == expected
    else:
        assert_allclose(answer, expected, rtol=0, atol=1e-12)


def loop_at_3(clips):
    go, side, corner = clips
    return machine(
        rule(go, side, Fade(0.5, sync=True), after=1),
        rule(side, corner, Fade(0.5, sync=True), when="beat >= 3"),
        rule(corner, side),
    )


def busy(clips):
    """Every kind of fade, overlapping, with a machine inside a machine."""
    go, side, corner = clips
    inner = machine(rule(side, corner, after=0.21), rule(corner, side, Fade(0.1), after=0.17))
    return machine(
        rule(go, corner, Fade(0.6, sync=True), after=0.37),
        rule(corner, inner, Fade(0.3, mode="inertial"), after=0.41),
        rule(inner, go, Fade(0.5, mode="frozen"), after=0.53),
    )


@pytest.mark.usefixtures("eager_threads")
@pytest.mark.parametrize("make", [busy, loop_at_3])
def test_threads_that_ask_in_any_order_get_the_answers_of_a_fresh_one(clips, make):
    node = make(clips)
    times = (0.2, 1, 1.7, 2.9, 3, 5.5)
    questions = [(question, time) for question in ("pose", "path", "spans") for time in times]
    expected = [ask(*enter(node), *question) for question in questions]
    rng = np.random.default_rng(0)
    with ThreadPoolExecutor(6) as pool:
        for _ in range(5):
            shared = enter(node)
            order = rng.permutation(2 * len(questions)) % len(questions)
            answers = [pool.submit(ask, *shared, *questions[index]) for index in order]
            for index, answer in zip(order, answers, strict=True):
                assert_same(answer.result(), expected[index])


@pytest.mark.parametrize("question", ["pose", "path", "spans"])
def test_an_error_repeats_and_spoils_no_earlier_time(clips, question):
    node = loop_at_3(clips)
    used = enter(node)
    errors = {ask(*used, question, 4) for _ in range(3)}
    assert len(errors) == 1
    assert "at beat 3 the states Corner -> Side -> Corner follow" in errors.pop()
    answer = ask(*used, question, 2.9)
    assert not isinstance(answer, str)
    assert_same(answer, ask(*enter(node), question, 2.9))


def test_a_path_is_the_same_up_to_an_error_as_without_it(clips):
    go, side, _ = clips
    _, sound = enter(machine(rule(go, side, Fade(0.5, sync=True), after=1)))
    _, faulty = enter(loop_at_3(clips))
    for time in (0.001, 1.2, 2.999):
        assert_same(faulty(np.array([time])), sound(np.array([time])))


def test_spans_resolve_no_transition_at_their_end(clips, monkeypatch):
    playing, _ = enter(loop_at_3(clips))
    assert [span.path for span in playing.spans(3)] == [("Go",), ("Side",)]

    go, side, _ = clips
    monkeypatch.setattr(_limits, "TRANSITIONS", 2)
    playing, _ = enter(machine(rule(go, side, after=1), rule(side, go, after=1)))
    assert [span.start for span in playing.spans(3)] == [0, 1, 2]
    with pytest.raises(RigError, match="transitions is past the limit"):
        playing.spans(3.1)
