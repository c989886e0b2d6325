import os
import re
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rigcompile
from rigcompile import RigError
from rigcompile._backends.flipbook.stress import stress_chart
from tests.documents import same_points
from tests.player import Player

FLOAT = r"(?!-0\.00)-?\d+\.\d\d"
PORTABLE = re.compile(
    rf"AudioOffset:0|-|timinggroup\(noinput\)\{{|\}};|timing\(\d+,{FLOAT},{FLOAT}\);"
    rf"|arc\(\d*[02468],\d*[02468],{FLOAT},{FLOAT},s,{FLOAT},{FLOAT},0,none,true\);"
)


@pytest.mark.parametrize("speed", [1, 4.5, 10])
@pytest.mark.parametrize(
    ("scheme", "hidegroup"), [("parked", False), ("parked", True), ("near", True)]
)
@pytest.mark.parametrize(
    ("bpm", "fps", "start"), [(90, 60, 0), (222.22, 23.99, 1000), (400, 500, -30)]
)
def test_exactly_one_frame_at_every_millisecond(
    cube, tmp_path, speed, scheme, hidegroup, bpm, fps, start
):
    chart = rigcompile.build(
        cube, bpm=bpm, fps=fps, start=start, duration=1201, scheme=scheme
    ).write(tmp_path / "a.aff")
    times = np.arange(-500, 4000)
    shown = Player(chart, speed, hidegroup).shown(times).sum(0)
    assert shown.tolist() == ((times >= max(start, 2)) & (times < start + 1201)).tolist()


def test_frame_n_starts_at_its_rounded_time(cube, play):
    _, player = play(cube, fps=23.99, start=100, duration=2000, reuse=False)
    assert player.shown(np.arange(2200)).argmax(1).tolist() == [
        100 + round(1000 * n / 23.99) for n in range(48)
    ]


@pytest.mark.parametrize("options", [{}, {"note_speed": 2}, {"base_bpm": 77.7, "bpm": 200}])
def test_arcs_lie_on_the_baked_vertices(cube, tmp_path, options):
    chart = rigcompile.build(cube, fps=7, **options).write(tmp_path / "a.aff")
    player, baked = (
        Player(chart, options.get("note_speed", 4.5)),
        rigcompile.bake(cube, fps=7, space="stage", **options),
    )
    for time, vertices in zip(baked.times, baked.vertices, strict=True):
        segments = player.segments(time + 5)
        assert len(segments) == 12
        assert same_points(segments.reshape(-1, 3), vertices, 0.052)  # half a cell's diagonal


def test_only_syntax_that_every_player_accepts(mia, tmp_path):
    chart = rigcompile.build(mia, clip="Walk", style="bones", duration=2500, bpm=10_000).write(
        tmp_path / "a.aff"
    )
    assert [
        line
        for line in chart.read_bytes().decode().split("\n")[:-1]
        if not PORTABLE.fullmatch(line.strip())
    ] == []
    for group in Player(chart).groups:
        assert (np.diff([time for time, _, _ in group.timings]) > 0).all()
        assert all((bpm == 0) == (beats == 0) for _, bpm, beats in group.timings)
        assert (np.diff(group.arcs[..., 0]) >= 0).all()
        assert np.diff(group.arcs, axis=1).any((1, 2)).all()


def test_parked_drawings_are_too_far_apart_to_link_and_follow_the_end(cube, play):
    report, player = play(cube, fps=7, start=700_000)
    spans = np.array(
        [(group.arcs[..., 0].min(), group.arcs[..., 0].max()) for group in player.groups]
    )
    assert (spans[:-1, 0] - spans[1:, 1] >= 12).all()
    assert spans.min() >= report["end"] + 60_000


def falls_throughout(chart):
    times = [group.arcs[..., 0] for group in Player(chart).groups]
    return all(above.min() - below.max() >= 12 for above, below in pairwise(times))


def test_later_groups_have_earlier_arcs_across_actors_and_scenes(cube, tmp_path):
    scene = tmp_path / "pair.toml"
    scene.write_text(
        'actor.a = { model = "cube.glb" }\n'
        'actor.b = { model = "cube.glb", place = "left", flat = true, depth = 40 }'
    )
    chart = rigcompile.build(scene, fps=5).write(tmp_path / "a.aff")
    assert len(Player(chart).groups) == 10
    assert falls_throughout(chart)
    for name in ("second", "third", "second"):
        rigcompile.build(cube, fps=5, name=name, into=chart).write(chart)
        assert falls_throughout(chart)
    assert len(Player(chart).groups) == 20


def test_the_stress_chart_falls_too_and_hides_nothing(tmp_path):
    text, _ = stress_chart(100, 120)
    (tmp_path / "a.aff").write_bytes(text)
    assert falls_throughout(tmp_path / "a.aff")
    assert b"hidegroup" not in text


@pytest.mark.parametrize(("scheme", "count"), [("parked", 0), ("near", 5)])
def test_only_near_groups_are_hidden(cube, tmp_path, scheme, count):
    chart = rigcompile.build(cube, fps=5, scheme=scheme).write(tmp_path / "a.aff")
    assert (
        len(re.findall(r"\n  scenecontrol\(\d+,hidegroup,0\.00,1\);\n", chart.read_text())) == count
    )
    assert rigcompile.check(chart)["generated_groups"] == 5


@pytest.mark.parametrize("style", ["contour", "bones"])
def test_a_long_loop_costs_the_arcs_of_one_cycle(mia, style):
    options = {"clip": "Walk", "bpm": 174, "beats": 2, "style": style}
    once, long = (
        rigcompile.build(mia, **options, duration=duration).report for duration in (None, 30_000)
    )
    assert (long["arcs"], long["groups"], long["frames"]) == (once["arcs"], 17, 740)


def test_beats_put_every_cycle_on_the_beat(mia, play):
    _, player = play(mia, clip="Walk", style="bones", bpm=174, beats=2, start=500, duration=600_000)
    cycles = 500 + np.rint(np.arange(0, 870, 79) * 2 * 60_000 / 174)
    assert player.shown(cycles)[0].all()
    assert not player.shown(cycles - 1)[0].any()


def test_the_rate_bends_to_the_cycle_but_the_speed_does_not(cube):
    assert_allclose(np.diff(rigcompile.bake(cube, fps=7.3).times), 1000 / 7)
    baked = rigcompile.bake(cube, fps=7.3, reuse=False)
    assert_allclose(np.diff(baked.times), 1000 / 7.3)
    assert_allclose(
        baked.vertices, rigcompile.bake(cube, at=baked.times / 1000).vertices, atol=1e-6
    )


def test_a_still_is_one_group_shown_once(mia, play):
    report, player = play(mia, clip="rest", style="bones")
    assert (report["groups"], report["end"], len(player.groups[0].timings)) == (1, 1000, 7)


def test_the_mark_is_a_stored_format(cube, play):
    """The numbers are 1000 + crc32(name) % 900000 / 100.

    crc32 of "123456789" is the check value 0xCBF43926.
    """
    _, player = play(cube, name="123456789")
    assert {(group.timings[0][2], group.timings[-2][2]) for group in player.groups} == {
        (7342.01, (100_000 + 0xCBF43926 % 900_000) / 100)
    }


def test_the_report_counts_what_was_written(mia, tmp_path):
    result = rigcompile.build(mia.with_name("demo.toml"), duration=1000, fps=20)
    player = Player(chart := result.write(tmp_path / "a.aff"))
    sizes = np.array([len(group.arcs) for group in player.groups])
    counted = [
        20,
        (sizes @ player.shown(np.arange(1000))).max(),
        sizes.sum(),
        len(sizes),
        chart.stat().st_size,
        120,
    ]
    assert [
        result.report[key]
        for key in ("frames", "arcs_per_frame", "arcs", "groups", "bytes", "base_bpm")
    ] == counted


def test_the_demo_loads_in_seconds(mia):
    report = rigcompile.build(mia.with_name("demo.toml")).report
    assert report["arcs"] <= 9000
    assert report["warnings"] == []


def test_past_the_limit_it_names_the_ways_to_cut(cube):
    assert rigcompile.build(cube, fps=10, reuse=False, max_arcs=120).report["arcs"] == 120
    with pytest.raises(RigError, match=r"(?s)120 arcs.*--budget.*--fps.*--max-arcs"):
        rigcompile.build(cube, fps=10, reuse=False, max_arcs=119)


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(OSError(28, "No space left on device"), RigError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_failed_write_leaves_the_old_file_and_nothing_else(
    cube, tmp_path, monkeypatch, fault, raised
):
    def fail(_):
        raise fault

    (tmp_path / "a.aff").write_text("weeks of work")
    result = rigcompile.build(cube)
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised):
        result.write(tmp_path / "a.aff")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.aff", "cube.glb"]
    assert (tmp_path / "a.aff").read_text() == "weeks of work"
