"""The estimate of load time, against what the editors' own code took (docs/performance.md)."""

import re
from pathlib import Path

import numpy as np
import pytest

import rigcompile
from rigcompile._chart.load_time import GroupArcs, estimate_load, load_warnings
from rigcompile._cli.printing import build_summary, check_summary

HEAD = "AudioOffset:0\n-\ntiming(0,120.00,4.00);\n"
REPEATABILITY = 0.3  # Measurements of one chart differed by up to a third.


def flipbook(arcs, *, step, depth=0):
    """List a chart's body, and groups of 150 arcs whose times are `step` apart."""
    count = round(arcs / 150)
    times = 10_000_000 + step * np.arange(count)
    return [GroupArcs(), *(GroupArcs(150, time, time + depth) for time in times)]


def seconds(groups, keys=0):
    return estimate_load(groups, keys=keys, has_pens=keys > 0)


def traces(times, count):
    """Write a group of `count` flat traces at each time."""
    line = "arc({0},{0},0.00,1.00,s,1.00,1.00,0,none,true);\n"
    bodies = [line.format(time) * count for time in times]
    return "".join(
        f"timinggroup(noinput){{\ntiming(0,120.00,4.00);\n{body}}};\n" for body in bodies
    )


@pytest.mark.parametrize(
    ("arcs", "step", "depth", "measured"),
    [
        (3_144, 12, 0, 0.9),
        (10_172, 12, 0, 5.75),
        (30_195, 12, 0, 38),
        (10_172, -12, 0, 1.4),
        (30_195, -12, 0, 5.5),
        (100_436, -12, 0, 40),
        (15_000, 300, 200, 5),
        (40_000, 300, 200, 30),
    ],
)
def test_arccreate_as_measured(arcs, step, depth, measured):
    estimate = seconds(flipbook(arcs, step=step, depth=depth))["arccreate"]
    assert estimate == pytest.approx(measured, rel=0.15)


@pytest.mark.parametrize("step", [12, -12])
@pytest.mark.parametrize(("arcs", "measured"), [(3_144, 1.0), (10_172, 5.35), (30_195, 55)])
def test_arcade_as_measured_in_any_order(arcs, measured, step):
    estimate = seconds(flipbook(arcs, step=step))["arcade"]
    assert estimate == pytest.approx(measured, rel=REPEATABILITY)


@pytest.mark.parametrize(("pens", "pens_alone"), [(150, 0.2), (400, 0.35), (1000, 0.9)])
@pytest.mark.parametrize(
    ("keys", "keys_alone"), [(1, 0), (100_000, 0.5), (10**6, 3.4), (3 * 10**6, 8)]
)
def test_pens_as_measured(pens, pens_alone, keys, keys_alone):
    estimate = seconds([GroupArcs(), *[GroupArcs(1, 600_000, 600_000)] * pens], keys)
    assert estimate["arccreate"] == pytest.approx(pens_alone + keys_alone, rel=0.35)
    assert estimate["arcade"] is None


def test_each_pair_of_groups_in_rising_order_costs_the_same():
    """Past one block of groups, too. A random order has some fraction of the pairs rising."""
    falling = flipbook(180_000, step=-12)[1:]
    order = np.random.default_rng(0).permutation(len(falling))
    rising_pairs = np.triu(order[:, None] > order).sum()
    fraction = rising_pairs / (len(order) * (len(order) - 1) / 2)
    best = seconds(falling)["arccreate"]
    worst = seconds(falling[::-1])["arccreate"]
    shuffled = seconds([falling[index] for index in order])["arccreate"]
    assert shuffled == pytest.approx(best + fraction * (worst - best), abs=0.02)


@pytest.mark.parametrize(
    ("arccreate", "arcade", "count"), [(10, 10, 0), (10.1, 1, 1), (1, 10.1, 1), (9, None, 0)]
)
def test_either_editor_past_ten_seconds_warns_with_pens_first(arccreate, arcade, count):
    warnings = load_warnings({"arccreate": arccreate, "arcade": arcade})
    assert [re.findall(r"--\w+ \w+", text)[0] for text in warnings] == ["--scheme pens"] * count


def test_check_goes_by_the_order_that_a_chart_really_has(tmp_path):
    times = 600_000 + 12 * np.arange(68)
    (tmp_path / "rising.aff").write_text(HEAD + traces(times, 150))
    (tmp_path / "falling.aff").write_text(HEAD + traces(times[::-1], 150))
    rising = rigcompile.check(tmp_path / "rising.aff")
    falling = rigcompile.check(tmp_path / "falling.aff")
    assert 5.3 <= rising["load_seconds"]["arccreate"] <= 6.2
    assert falling["load_seconds"]["arccreate"] == pytest.approx(1.4, rel=0.15)
    assert re.search(r"1\.\d s in ArcCreate, \d\.\d s in Arcade-plus", check_summary(falling))
    assert falling["warnings"] == []


@pytest.mark.parametrize("scheme", ["parked", "near"])
def test_a_build_counts_the_authors_arcs_and_agrees_with_check(cube, tmp_path, scheme):
    chart = tmp_path / "2.aff"
    (tmp_path / "more.aff").write_text(HEAD + traces([50], 7000))
    chart.write_text(HEAD + "include(more.aff);\n" + traces([100], 7000))
    for fps in (100, 40, 160):
        result = rigcompile.build(cube, into=chart, fps=fps, scheme=scheme, reuse=False)
        facts = rigcompile.check(result.write(chart))
        assert result.report["load_seconds"] == facts["load_seconds"]
        assert facts["load_seconds"]["arcade"] > 10
        assert facts["ok"]
        assert facts["warnings"][0] in result.report["warnings"]
        chart.write_text(chart.read_text() + traces([200], 10))
    assert "s in Arcade-plus" in build_summary(result.report, chart)


@pytest.mark.parametrize(("name", "is_advised"), [("parked.aff", True), ("near.aff", False)])
def test_a_slow_chart_parked_by_the_first_release_is_told_to_build_again(
    tmp_path, name, is_advised
):
    released = Path(__file__).parents[1] / "releases" / "0.1" / name
    (tmp_path / name).write_text(released.read_text() + traces([100], 14_000))
    (warning,) = rigcompile.check(tmp_path / name)["warnings"]
    assert ("building its animation again" in warning) == is_advised
