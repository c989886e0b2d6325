"""A total budget without a frame rate: fewer drawings, each of them readable."""

import re

import numpy as np
import pytest

import rigcompile
from rigcompile import RigError
from rigcompile._cli.printing import build_summary
from rigcompile._sample.key_poses import choose_keys, merge_near_repeats, rate_holds
from rigcompile._studio.session import Session
from tests.player import Player

BOX_EDGES = 12


def keys_of(path, price, *, share=False):
    """Choose keys for a point that moves along one axis, with no beats."""
    features = np.array(path, np.float32)[:, None]
    holds = rate_holds(features, np.arange(len(path)), np.zeros(len(path), bool))
    return choose_keys(holds, price, share=share)


def write_scene(folder, song, **actors):
    path = folder / "scene.toml"
    tables = "".join(f"[actor.{name}]\n{keys}\n" for name, keys in actors.items())
    path.write_text(f"[song]\n{song}\n{tables}", encoding="utf-8")
    return path


def spinning_box(beats, degrees):
    return f"model = {{ box = [1, 2, 3] }}\nyaw = [[0, 0], [{beats}, {degrees}]]"


def showing_starts(player):
    return np.sort([time for group in player.groups for time, _, _ in group.timings[2:-2:4]])


def test_a_swing_is_drawn_at_its_extremes():
    path = np.sin(2 * np.pi * np.arange(97) / 16)
    keys = keys_of(path, price=1.5)
    assert set(range(4, 97, 8)) <= set(keys)
    assert len(set(keys)) <= 26


def test_fast_motion_gets_more_drawings_than_slow():
    """The error of a hold of n is speed * n^2 / 4, so 16 times the speed quarters the best n."""
    keys = keys_of(np.cumsum(np.repeat([0.01, 0.16], 120)), price=0.36)
    assert len(set(keys[:120])) == pytest.approx(10, abs=1)
    assert len(set(keys[120:])) == pytest.approx(40, abs=1)


def test_poses_share_a_drawing_only_if_they_look_alike():
    path = np.repeat([0, 1, 0.001, 1.001, 0.2], 12)
    keys = keys_of(path, price=1e3, share=True)
    assert path[keys[::12]].tolist() == [0, 1, 0, 1, 0.2]
    assert len(set(keys_of(path, price=1e3))) == 5


def test_cycles_that_differ_by_less_than_can_be_seen_are_one():
    path = np.array([0, 0.1, 0.2, 0.001, 0.101, 0.21], np.float32)
    kept, merged = merge_near_repeats(path[:, None])
    assert (kept.tolist(), merged.tolist()) == ([0, 1, 2, 5], [0, 1, 2, 0, 1, 3])


def test_drawings_stay_readable_and_the_total_is_spent(mia, tmp_path):
    result = rigcompile.build(mia, clip="Dance", total_budget=700)
    sizes = [len(group.arcs) for group in Player(result.write(tmp_path / "a.aff")).groups]
    assert min(sizes) >= 42
    assert 600 < sum(sizes) <= 700
    facts = result.report["actors"]["mia"]["key_poses"]
    assert (facts["even_frames"], facts["drawings"]) == (48, len(sizes))
    assert f"{len(sizes)} key poses" in build_summary(result.report, tmp_path)


@pytest.mark.parametrize("rate", [{"fps": 24}, {"frames_per_beat": 12}])
def test_a_given_frame_rate_is_kept(mia, rate):
    report = rigcompile.build(mia, clip="Dance", total_budget=700, **rate).report
    assert (report["frames"], report["arcs_per_frame"]) == (48, 700 // 48)
    assert report["actors"]["mia"]["key_poses"] is None


def test_a_figure_of_few_edges_is_charged_only_for_those(cube):
    report = rigcompile.build(cube, total_budget=24 * BOX_EDGES).report
    assert (report["frames"], report["arcs_per_frame"]) == (24, BOX_EDGES)


def test_drawings_change_on_the_beats_with_no_gap(tmp_path, play):
    song = "bpm = 137\nstart = 310\nspan = [0, 16]\ntotal_budget = 400"
    report, player = play(write_scene(tmp_path, song, box=spinning_box(16, 340)))
    beats = np.rint(310 + np.arange(16) * 60_000 / 137)
    assert np.isin(beats, showing_starts(player)).all()
    assert (player.shown(np.arange(310, report["end"])).sum(0) == 1).all()


def test_a_long_loop_gets_the_drawings_of_one_cycle(mia):
    options = {"clip": "Dance", "total_budget": 700, "duration": 120_000}
    report = rigcompile.build(mia, **options).report
    assert report["groups"] == 700 // 50
    assert report["frames"] >= 60 * report["groups"]


def test_a_movement_that_nearly_repeats_is_drawn_once(tmp_path):
    song = "bpm = 60\nspan = [0, 30]\ntotal_budget = 900"
    report = rigcompile.build(write_scene(tmp_path, song, box=spinning_box(30, 3613))).report
    assert report["arcs"] <= 900
    assert report["frames"] > 5 * report["groups"]


@pytest.mark.parametrize("reuse", [True, False])
@pytest.mark.parametrize("total", [700, 1100, 2500])
def test_actors_share_the_total_by_how_much_they_move(mia, tmp_path, total, reuse):
    scene = write_scene(
        tmp_path,
        f"span = [0, 4]\ntotal_budget = {total}",
        dancer=f"model = '{mia}'\nplay = 'Dance'",
        idler=f"model = '{mia}'\nplay = 'Idle'\nplace = 'left'",
        box=spinning_box(4, 90),
    )
    result = rigcompile.build(scene, reuse=reuse)
    assert 0.8 * total < result.write(tmp_path / "a.aff").read_text().count("arc(") <= total
    actors = result.report["actors"]
    assert actors["dancer"]["groups"] > actors["idler"]["groups"]
    assert actors["box"]["arcs_per_frame"] == BOX_EDGES


def test_a_refusal_names_a_total_that_is_enough(mia):
    with pytest.raises(RigError, match=r"--scheme pens.*--total-budget.*--duration") as refusal:
        rigcompile.build(mia, clip="Dance", total_budget=100)
    least = int(re.search(r"at least (\d+)", str(refusal.value))[1])
    assert least <= 4 * 50  # two drawings a second, for two seconds
    assert rigcompile.build(mia, clip="Dance", total_budget=least).report["arcs"] <= least
    with pytest.raises(RigError):
        rigcompile.build(mia, clip="Dance", total_budget=least - 1)


def test_a_figure_that_grows_from_nothing_is_thinned_too(tmp_path):
    box = spinning_box(8, 300) + "\nsize = [[5, 0], [8, 1]]"
    scene = write_scene(tmp_path, "span = [0, 8]\ntotal_budget = 120", box=box)
    assert 60 < rigcompile.build(scene).report["arcs"] <= 120


def test_a_draft_shows_the_builds_own_drawing(mia, tmp_path):
    dancer = (
        f"model = '{mia}'\nplay = [[0, 'Walk'], [4, 'Dance']]\nspring = [{{ joint = 'Tail1' }}]"
    )
    session = Session(write_scene(tmp_path, "span = [0, 16]\ntotal_budget = 3000", mia=dancer))

    def player_of(answer):
        (tmp_path / "a.aff").write_text(answer["chart"])
        return Player(tmp_path / "a.aff")

    built = player_of(session.build({}))
    for time in (10, 1499, 1500, 4321, 7990):
        draft = player_of(session.draft({}, time))
        assert len(draft.groups) == 1
        np.testing.assert_allclose(draft.segments(time), built.segments(time), atol=1e-6)
