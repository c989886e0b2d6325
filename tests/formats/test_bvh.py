import json
from contextlib import suppress
from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

import rigcompile

BVH = """HIERARCHY
ROOT Pelvis Bone
{
  OFFSET 1 0 0
  CHANNELS 6 Xposition Yposition Zposition Arotation Brotation Crotation
  End Site
  {
    OFFSET 0 2 1
  }
}
MOTION
Frames: 2
Frame Time: .5
0 0 0 0 0 0
4 5 6 10 20 30
"""
PLAIN = BVH.replace("Arot", "Zrot").replace("Brot", "Xrot").replace("Crot", "Yrot")


@pytest.mark.parametrize("order", ["".join(each) for each in permutations("XYZ")])
def test_any_channel_order(tmp_path, order):
    (tmp_path / "a.bvh").write_text(
        BVH.replace("Arot", order[0] + "rot")
        .replace("Brot", order[1] + "rot")
        .replace("Crot", order[2] + "rot")
    )
    baked = rigcompile.bake(tmp_path / "a.bvh", at=[0.5])
    assert baked.joint_names.tolist() == ["Pelvis Bone", "Pelvis Bone_end"]
    assert_allclose(
        baked.joints[0, 1, :3, 3],
        Rotation.from_euler(order, [10, 20, 30], degrees=True).apply([0, 2, 1])
        + np.array([5, 5, 6]),
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_files_as_people_save_them(tmp_path, encoding):
    (tmp_path / "a.bvh").write_text(PLAIN)
    messy = PLAIN.replace("Bone\n{", "骨 {").replace(" ", " \t").replace("\n", " \r\n\r\n")
    (tmp_path / "b.bvh").write_bytes(messy.encode(encoding))
    assert_allclose(*(rigcompile.bake(tmp_path / name).joints for name in ("a.bvh", "b.bvh")))


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("センター", "cp932"), ("骨盆", "gbk"), ("骨盆", "utf-16"), ("é", "utf-8")],
)
def test_names_survive_the_encodings_of_windows(tmp_path, name, encoding):
    (tmp_path / "a.bvh").write_bytes(PLAIN.replace("Pelvis Bone", name).encode(encoding))
    assert rigcompile.load(tmp_path / "a.bvh").joint_names[0] == name


def test_a_mutated_file_loads_or_is_refused(tmp_path):
    rng, loaded = np.random.default_rng(0), 0
    for _ in range(500):
        text = list(PLAIN)
        text[rng.integers(len(text))] = rng.choice([*"09-.e{}x \n", "", "nan", "99999999"])
        (tmp_path / "a.bvh").write_text("".join(text))
        with suppress(rigcompile.RigError):
            assert np.isfinite(rigcompile.bake(tmp_path / "a.bvh", at=[0.2]).joints).all()
            loaded += 1
    assert 0 < loaded < 500


@pytest.mark.parametrize(
    "name", ["cmu_01_01", "wave_hello", "three_vrm_test", "hips_spine_twisting"]
)
def test_joints_match_three_js(shared, name):
    expected = json.loads((shared / "corpus" / "expected" / f"{name}.json").read_text())
    for case in expected["cases"]:
        options = {"rest": True} if case["clip"] is None else {"at": [case["time"]]}
        points = rigcompile.bake(shared / "corpus" / expected["file"], **options).joints[
            0, :, :3, 3
        ]
        assert cKDTree(points).query(case["samples"])[0].max() <= case["tolerance"]
        assert_allclose(
            [points.min(0), points.max(0)], [case["min"], case["max"]], 0, case["tolerance"]
        )


def six_channel_file(path, absolute):
    """A root at the origin, over hips whose stored offset is far off, with two legs."""
    channels = "CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation\n"
    legs = "".join(f"JOINT leg\n{{\nOFFSET {x} -2 0\n{channels}}}\n" for x in (-1, 1))
    hips = f"JOINT hips\n{{\nOFFSET 0 2 -50\n{channels}{legs}}}\n"
    moves = (
        [(0, 0, 0), (0, 2, 9), (-1, -2, 0), (1, -2, 0)]
        if absolute
        else [(0, 0, 0), (0, 0, 59), *[(0, 0, 0)] * 2]
    )
    frame = " ".join(f"{x} {y} {z} 0 0 0" for x, y, z in moves)
    path.write_text(
        f"HIERARCHY\nROOT r\n{{\nOFFSET 0 0 0\n{channels}{hips}}}\n"
        f"MOTION\nFrames: 1\nFrame Time: 0\n{frame}"
    )
    return path


@pytest.mark.parametrize("absolute", [False, True])
def test_position_channels_add_to_offsets_or_replace_them_throughout(tmp_path, absolute):
    baked = rigcompile.bake(six_channel_file(tmp_path / "a.bvh", absolute), at=[0])
    assert_allclose(baked.joints[0, :, :3, 3], [[0, 0, 0], [0, 2, 9], [-1, 0, 9], [1, 0, 9]])


def test_a_root_above_the_hips_is_not_drawn(tmp_path):
    assert rigcompile.build(six_channel_file(tmp_path / "a.bvh", True)).report["arcs"] == 2


@pytest.mark.parametrize(
    "text",
    [
        "# made by hand\n" + PLAIN.replace("1 0 0\n", "1 0 0 // hips\n").replace("4 5", "#\n4 5"),
        PLAIN.replace(".5", "0,5").replace("4 5 6", "4,0 5,00 0,6e1").replace("0 2 1", "0 2,0 1"),
        PLAIN + "\0\0\x1a",
        PLAIN + "exported by a tool\nin 2 seconds\n",
        PLAIN + "7 8 9",
        PLAIN.replace("Frames: 2", "Frames: 1"),
        PLAIN.replace("Frames: 2", "Frames: 0"),
        PLAIN.replace("Frames: 2", "Frames: 3"),
    ],
    ids=["comments", "commas", "padding", "words", "half a row", "more", "none", "fewer"],
)
def test_untidy_files_give_the_same_motion(tmp_path, text):
    (tmp_path / "a.bvh").write_text(text)
    joints = rigcompile.bake(tmp_path / "a.bvh", at=[0.25], root_motion="keep").joints
    assert_allclose(joints[0, 0, :3, 3], [3, 2.5, 3])


def test_a_file_that_was_cut_short_is_played_with_a_warning(tmp_path):
    (tmp_path / "a.bvh").write_text(PLAIN.replace("Frames: 2", "Frames: 90"))
    assert "90 frames, but holds 2" in rigcompile.build(tmp_path / "a.bvh").report["warnings"][0]


@pytest.mark.parametrize("rows", ["0 0 0 0\n" * 6, "0 0 0 0 0 0\n1 2\n0 0 0 0 0 0\n"])
def test_rows_that_do_not_fit_the_channels_are_refused(tmp_path, rows):
    (tmp_path / "a.bvh").write_text(PLAIN[: PLAIN.index("0 0 0 0 0 0")] + rows)
    with pytest.raises(rigcompile.RigError, match="do not fit"):
        rigcompile.load(tmp_path / "a.bvh")
