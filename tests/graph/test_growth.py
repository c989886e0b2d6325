"""The work that a graph costs, counted in calls, grows no faster than the graph."""

import pytest

import rigcompile
from rigcompile._graph.clips import ClipNode


@pytest.fixture
def calls(monkeypatch):
    """Counts the calls of one method of clips' nodes."""

    def count(method):
        made = []
        original = getattr(ClipNode, method)
        monkeypatch.setattr(ClipNode, method, lambda *given: made.append(1) or original(*given))
        return made

    return count


def test_a_blend_asks_each_member_for_its_rate_only_a_few_times(scene, calls):
    def rates_asked(members):
        names = [f"c{index}" for index in range(members)]
        tables = "".join(f'clip.{name}.source = "One"\n' for name in names)
        weights = ", ".join(f"{name} = 1" for name in names)
        made.clear()
        rigcompile.bake(scene(f'play = "b"\n{tables}blend.b.weights = {{ {weights} }}'), at=[0.3])
        return len(made)

    made = calls("rate")
    assert rates_asked(40) <= 4 * rates_asked(10)


def test_too_many_transitions_are_refused_before_they_are_posed(scene, calls):
    rules = (
        '{ from = "One", to = "Half", after = 0.01 }, { from = "Half", to = "One", after = 0.01 }'
    )
    actor = f'play = "m"\nmachine.m = {{ start = "One", transitions = [{rules}] }}'
    path = scene(actor, "bpm = 60\nspan = [0, 300]")
    made = calls("sample")
    with pytest.raises(rigcompile.RigError, match="transitions is past the limit"):
        rigcompile.bake(path, at=[300])
    assert len(made) < 100
