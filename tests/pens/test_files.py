import json
import runpy
from fractions import Fraction

import numpy as np
import pytest

import rigcompile
from rigcompile import RigError
from rigcompile._backends.pens import assemble, controllers
from rigcompile._backends.pens.columns import decimal, join
from rigcompile._backends.pens.pen import Loop
from rigcompile._chart.pen_loading import load_pens
from rigcompile._chart.reader import read_chart
from tests.editor import App, editor_units
from tests.pen_actors import actor, keys, movers, pen, write


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.aff"


@pytest.fixture(params=["app", "editor"])
def load(request):
    """Both readers must give the same values: the app from the .sc.json, the editor from Lua."""
    return App if request.param == "app" else lambda chart: App(editor_units(chart))


def test_numbers_are_written_without_needless_zeros():
    steps = np.array([0, 5, -5, 1000, -1200, 100_020, 1 << 40])
    assert join(decimal(steps, 3), b" ") == b"0 0.005 -0.005 1 -1.2 100.02 1099511627.776 "
    assert join(decimal(steps[:5], 3, min_decimals=1), b" ") == b"0.0 0.005 -0.005 1.0 -1.2 "


def test_a_pen_has_its_place_length_width_colour_and_time(out, load):
    moving = pen(
        tx=keys([-1000, 2000, 3000], [-4, 2, -7], [False, True, False]),
        rz=keys([1000, 2000], [-90, 7110]),
        length=keys([1000, 2000], [0, 3]),
    )
    output = write(out, actor(pen(), moving))
    app = load(out)
    assert [app.at(2, "active", time) for time in (0, 999, 1000, 4999, 5000)] == [0, 0, 1, 1, 0]
    assert [app.at(2, "translationX", time) for time in (500, 2999, 3000)] == [-1, 2, -7]
    assert app.at(2, "rotationZ", 1250) == 1710
    assert app.at(2, "scaleY", 1500) * (1 + 4.5 * 222.01) == pytest.approx(1.5, abs=1e-4)
    assert app.at(1, "scaleY", 1500) * 1000 == pytest.approx(2, abs=1e-4)
    assert (app.at(2, "scaleX", 0), app.at(2, "scaleZ", 0)) == pytest.approx((0.2, 1))
    assert [app.at(2, f"color{part}", 0) for part in "RGBAHSV"] == [10, 20, 30, 533, 0, 0, 0]
    assert "arc(4,4,0.50,0.50,s,-0.22,222.01,0,none,true);" in out.read_text()
    assert output.keys == 3 + 2 + 2 + 3


@pytest.mark.parametrize("count", [2, 256, 257, 258, 1300])
def test_every_key_of_a_long_channel_is_met(out, load, count):
    random = np.random.default_rng(count)
    times = np.cumsum(random.integers(1, 4, count))
    values = random.uniform(-20, 20, count)
    holds = random.random(count) < 0.3
    write(out, actor(pen(ty=keys(times, values, holds))))
    app = load(out)

    every = np.arange(times[0], times[-1] + 2)
    last = np.searchsorted(times, every, side="right") - 1
    expected = np.where(holds[last], values[last], np.interp(every, times, values))
    found = [app.at(1, "translationY", int(time)) for time in every]
    assert found == pytest.approx(expected, abs=6e-5)


@pytest.mark.parametrize("period", [Fraction(1000), Fraction(240_000, 167)])
@pytest.mark.parametrize("origin", [-300, 200_123])
def test_a_loop_keeps_its_phase_for_ten_minutes(out, load, period, origin):
    times, values = [50, 300, 500, 700, round(period)], [1, 2, -1, 0.5, 1]
    looping = pen(tx=keys(times, values, [False, True, False, False, False]))
    write(out, actor(pen(), looping, looping, end=600_000, loop=Loop(origin, float(period))))
    app = load(out)
    for time in [*range(1000, 3000), *range(598_000, 600_000)]:
        phase = float((time - origin) % period)
        at_a_jump = abs(phase - 500) < 0.2 and period.denominator > 1
        expected = 2 if 300 <= phase < 500 else np.interp(phase, times, values)
        assert at_a_jump or abs(app.at(3, "translationX", time) - expected) < 2e-3


def test_a_loop_costs_one_cycle(out):
    looping = pen(tx=keys([0, 250, 500], [0, 1, 0]))
    short, long = (
        write(out, actor(looping, end=end, loop=Loop(0, 500))) for end in (2000, 900_000)
    )
    assert short.keys == long.keys
    assert len(long.companions.scenecontrol) - len(short.companions.scenecontrol) <= 4


def test_a_long_loop_of_few_cycles_is_written_out(out, load, monkeypatch):
    monkeypatch.setattr(controllers, "_LONG_LOOP_KEYS", 1)
    spinning = pen(rz=keys([0, 1000], [0, 360]))
    output = write(out, actor(spinning, start=500, end=3000, loop=Loop(100, 1000)))
    assert b"condition" not in output.companions.scenecontrol
    app = load(out)
    for time in (500, 1099, 1100, 1101, 2350, 2999):
        assert app.at(1, "rotationZ", time) == pytest.approx((time - 100) % 1000 * 0.36, abs=0.01)


def test_solid_pens_hang_from_their_own_parent(out):
    output = write(out, movers(1), movers(2, solid=True))
    assert [(cost.arcs, cost.groups) for cost in output.actors.values()] == [(1, 1), (2, 3)]
    for app in (App(out), App(editor_units(out)), App(editor_units(out, backwards=True))):
        assert [app.parent(group) for group in range(1, 5)] == [None, None, 2, 2]
        angles = [app.at(2, f"rotation{axis}", 2000) for axis in "XYZ"]
        assert angles == pytest.approx([116.565, 180, 0])
        assert [app.at(2, f"scale{axis}", 2000) for axis in "XYZ"] == [1, 1, 1]


def test_references_point_backwards_and_constants_are_shared(out):
    early = actor(pen(tx=keys([-7, 50], [3, 4])), loop=Loop(0, 77))
    still = actor(pen(), loop=Loop(0, 9))
    write(out, movers(3, solid=True, loop=Loop(0, 3000)), movers(3), early, still, actor())
    units = json.loads(out.with_suffix(".sc.json").read_text())
    for index, unit in enumerate(units[1:], 1):
        assert all(each < index for each in unit["Properties"] if type(each) is int)
    constants = [unit["Properties"][0] for unit in units if unit["Type"] == "channel.const"]
    assert len(constants) == len(set(constants))
    rigcompile.remove(out, out)
    assert not out.with_suffix(".sc.json").exists()


def test_an_independent_reader_draws_the_line(out, shared):
    line = pen(tx=keys([0, 4000], [0, 4]), ty=keys([0], [3]), rz=keys([0], [90]))
    write(out, actor(line, loop=Loop(0, 4000)), movers(2, solid=True))
    tool = runpy.run_path(shared / "tools" / "scenecontrol.py")
    chart = tool["Chart"](out)
    (trace,) = [trace for trace in chart.traces(1500) if trace.group == 1]
    assert [*trace.start, *trace.end] == pytest.approx([1.5, 3, 0, -0.5, 3, 0], abs=1e-3)
    assert not chart.warnings


def test_pens_state_no_base_bpm_and_pass_the_check(out):
    write(out, movers(2, solid=True))
    chart = read_chart(out)
    assert [group.is_pen for group in chart.groups] == [False, True, True, True]
    assert chart.stated_base_bpm == 120
    report = rigcompile.check(out, player="arccreate")
    assert report["ok"] and report["generated_groups"] == 3


def test_the_limit_counts_the_pens_of_other_scenes(out):
    write(out, actor(*[pen()] * 300), name="first")
    with pytest.raises(RigError, match=r"511 pens, with the 300 .* remove --name"):
        write(out, actor(*[pen()] * 211), into=out)
    write(out, actor(*[pen()] * 210), into=out)
    write(out, actor(*[pen()] * 210), into=out)
    tips = [arc.number(6) for group in read_chart(out).groups for arc in group.of("arc")]
    assert len(set(tips)) == 510


@pytest.mark.parametrize(
    ("pens", "message"),
    [
        (movers(4), "--max-arcs"),
        (movers(1, end=1 << 24), "16,777,215 ms"),
        (actor(pen(tx=keys([0, 1], [0, np.nan]))), "off the stage"),
        (actor(pen(tx=keys([0, 1], [0, 1e6]))), "off the stage"),
    ],
)
def test_refusals(out, pens, message):
    with pytest.raises(RigError, match=message):
        write(out, pens, max_arcs=3)
    assert not out.exists()


def test_many_keys_are_warned_of(out, monkeypatch):
    monkeypatch.setattr(assemble, "MANY_KEYS", 7)
    assert not write(out, movers(2)).warnings
    assert "9 keys" in write(out, movers(3)).warnings[0]


@pytest.mark.parametrize("units", [None, "{"], ids=["missing", "broken"])
def test_an_edited_pen_is_told_of_whatever_became_of_the_units(cube, out, units):
    rigcompile.build(cube, scheme="pens", duration=100).write(out)
    lines = out.read_text().splitlines()
    arc = next(index for index, line in enumerate(lines) if "arc(" in line)
    lines.insert(arc, "(500,1);")
    out.write_text("\n".join(lines))
    (warning,) = load_pens(read_chart(out)).warnings
    assert "have been edited" in warning

    out.with_suffix(".sc.json").unlink()
    if units:
        out.with_suffix(".sc.json").write_text(units)
    assert warning in rigcompile.check(out, player="arccreate")["warnings"]
