from contextlib import suppress

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose

import rigcompile
from tests.documents import same_points
from tests.player import Player

# From the centre to 1.7 stage units on its right.
ROD = "arc(5000,5000,0.50,0.70,s,0.50,0.50,0,none,true);"
STEPS = "1,0,0.2,0,0,0,90,1000\n2,500\n1,0,0,1,0,0,0,1000\n0\n"
SCRIPT = f"5000\n{ROD}\n#\n150000\n60\n100\n30000\n2\n{STEPS}"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_script_moves_its_model_exactly(tmp_path, play, encoding):
    (tmp_path / "rod.in").write_bytes(
        SCRIPT.replace(",", " , ").replace("\n", "\u3000 \r\n").encode(encoding)
    )
    report, player = play(tmp_path / "rod.in")
    assert (
        report["frames"],
        report["start"],
        report["end"],
        report["scheme"],
        report["base_bpm"],
    ) == (
        150,
        150_000,
        152_500,
        "near",
        100,
    )
    assert (player.shown(np.arange(150_000, 152_500)).sum(0) == 1).all()
    # The centre is 7500 / 100 ms away. A positive turn about z is clockwise.
    for time, points in (
        (0, [[0, 3.25], [1.7, 3.25]]),
        (500, [[0, 3.7], [1.202, 2.498]]),
        (1250, [[0, 4.15], [0, 2.45]]),
    ):
        assert same_points(
            player.segments(150_000 + time)[0], np.insert(points, 2, -10.125, axis=1), 0.052
        )
    assert_allclose(player.segments(152_000)[..., 2], -10.125 + 17 * 0.135, atol=0.02)


@pytest.mark.parametrize("name", ["hold", "scheme1", "scheme2", "steps"])
def test_the_reference_scripts_agree_with_their_outputs(shared, tmp_path, play, name):
    report, ours = play(shared / "reference" / f"{name}.in")
    assert rigcompile.check(tmp_path / "out.aff")["ok"]
    header = f"AudioOffset:0\n-\ntiming(0,{report['base_bpm']:.2f},4.00);\n"
    (tmp_path / "theirs.aff").write_text(
        header + (shared / "reference" / f"{name}.out").read_text()
    )
    theirs = Player(tmp_path / "theirs.aff")
    times = np.arange(report["start"], report["end"], 7)
    times = times[theirs.shown(times).sum(0) == 1]
    assert len(times) > 50
    for time in times:
        assert same_points(
            ours.segments(time).reshape(-1, 3), theirs.segments(time).reshape(-1, 3), 0.35
        ), time


def test_a_mutated_script_builds_or_is_refused(tmp_path):
    rng, built = np.random.default_rng(0), 0
    for _ in range(200):
        text = list(SCRIPT.replace("\n60\n", "\n5\n"))
        text[rng.integers(len(text))] = rng.choice([*"0129-.,#e(x \n", ""])
        (tmp_path / "a.in").write_text("".join(text))
        with suppress(rigcompile.RigError):
            built += rigcompile.build(tmp_path / "a.in").report["arcs"] > 0
    assert 0 < built < 200


@pytest.mark.parametrize("model", ['"a.obj"', '"a.stl"', '"a.ply"', "{ box = [2, 4, 6] }"])
def test_meshes_and_boxes_move_by_keys(tmp_path, play, model):
    for suffix in ("obj", "stl", "ply"):
        trimesh.creation.box((2, 4, 6)).export(tmp_path / f"a.{suffix}")
    keys = "position = [[0, [0, 4, -12]], [2, [2, 4, -12]]]\n"
    keys += "rotation = [[0, [0, 0, 0]], [2, [90, 0, 0]]]"
    (tmp_path / "a.toml").write_text(f'[actor.a]\nmodel = {model}\nplace = "stage"\n{keys}')
    segments = play(tmp_path / "a.toml")[1].segments(1000)
    assert len(segments) == 12
    assert same_points(
        segments.reshape(-1, 3),
        trimesh.creation.box((2, 6, 4)).vertices + np.array([2, 4, -12]),
        0.052,
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_an_obj_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    lines = ["v 0 0 0", "# 三角形", "  v\t1  0 0 ", "v 0 2 0", "\tf 1 2 3 "]
    (tmp_path / "a.obj").write_bytes(newline.join(lines).encode(encoding))
    assert same_points(
        rigcompile.bake(tmp_path / "a.obj").vertices[0], [[0, 0, 0], [1, 0, 0], [0, 2, 0]], 1e-6
    )


def test_arc_lines_stay_where_they_were_drawn(tmp_path, play):
    (tmp_path / "rod.txt").write_text(ROD + "\narc(4990,5010,0.00,0.00,s,1.00,1.00,0,none,true);")
    segments = play(tmp_path / "rod.txt", place="stage", depth=5)[1].segments(10)
    assert same_points(
        segments.reshape(-1, 3),
        [[0, 3.25, -5], [1.7, 3.25, -5], [-4.25, 5.5, -3.65], [-4.25, 5.5, -6.35]],
        0.02,
    )


def test_the_turns_of_all_steps_count_towards_the_limit(tmp_path):
    steps = "1,0,0,0,0,0,9000000,1\n" * 3 + "0\n"
    (tmp_path / "rod.in").write_text(SCRIPT.replace(STEPS, steps))
    with pytest.raises(rigcompile.RigError, match="300,000 quarter turns"):
        rigcompile.build(tmp_path / "rod.in")
