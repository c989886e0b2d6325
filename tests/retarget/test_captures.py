"""One performance, written in the ways that capture tools write it, must give one result."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import rigcompile
from rigcompile._cli.printing import explanation_summary

FRAMES = 40
AT = np.arange(0, FRAMES - 1, 4) / 30
TRUNK = [
    ("Hips", None, (0, 0, 0)),
    ("Spine", "Hips", (0, 12, 0)),
    ("Chest", "Spine", (0, 18, 0)),
    ("Neck", "Chest", (0, 20, 0)),
    ("Head", "Neck", (0, 10, 0)),
    ("Crown", "Head", (0, 20, 0)),
]
LEFT_SIDE = [
    ("{}Shoulder", "Chest", (4, 16, 0)),
    ("{}Arm", "{}Shoulder", (13, 0, 0)),
    ("{}ForeArm", "{}Arm", (28, 0, 0)),
    ("{}Hand", "{}ForeArm", (26, 0, 0)),
    ("{}Nail", "{}Hand", (15, 0, 0)),
    ("{}UpLeg", "Hips", (10, -5, 0)),
    ("{}Leg", "{}UpLeg", (0, -42, 0)),
    ("{}Foot", "{}Leg", (0, -42, 0)),
    ("{}Toe", "{}Foot", (0, -6, 13)),
    ("{}Tip", "{}Toe", (0, 0, 6)),
]
BONES = TRUNK + [
    (name.format(side), parent.format(side), (sign * x, y, z))
    for side, sign in (("Left", 1), ("Right", -1))
    for name, parent, (x, y, z) in LEFT_SIDE
]


def about(axis, degrees):
    return Rotation.from_euler(axis, np.broadcast_to(degrees, FRAMES)[:, None], degrees=True)


def performance():
    """Bobbing on flat feet, stooped and with bent arms throughout. No frame is neutral."""
    bend = 35 + 20 * np.sin(np.linspace(0, 2 * np.pi, FRAMES))
    turns = {"Spine": about("x", 25), "Head": about("y", bend - 35)}
    for side, sign in (("Left", 1), ("Right", -1)):
        turns[side + "Arm"] = about("z", -sign * 60) * about("x", sign * 15)
        turns[side + "ForeArm"] = about("y", -sign * (20 + bend))
        turns[side + "UpLeg"] = about("x", -bend)
        turns[side + "Leg"] = about("x", 2 * bend)
        turns[side + "Foot"] = about("x", -bend)
    heights = 11 + 84 * np.cos(np.radians(bend))
    return turns, np.outer(heights, (0, 1, 0))


def write_bvh(path, *, bones=BONES, along=None, rename=str, yaw=0, mirror=1, heights=1):
    """Write the performance. With `along`, every bone lies along that axis of its own."""
    turns, hips = performance()
    lines = ["HIERARCHY"]
    columns = [hips * np.reshape(heights, (-1, 1))]
    flip = np.diag([mirror, 1, 1])

    def write(name, offset, parent_axes):
        children = [bone for bone in bones if bone[1] == name]
        axes = Rotation.identity()
        if along and children:
            axes, _ = Rotation.align_vectors([children[0][2]], [along])
        is_root = name == "Hips"
        lines.append(f"{'ROOT' if is_root else 'JOINT'} {rename(name)}" if children else "End Site")
        lines.append("{{ OFFSET {} {} {}".format(*flip @ parent_axes.inv().apply(offset)))
        if children:
            channels = "6 Xposition Yposition Zposition" if is_root else "3"
            lines.append(f"CHANNELS {channels} Zrotation Xrotation Yrotation")
            turn = about("y", yaw) if is_root else turns.get(name, about("x", 0))
            local = flip @ (parent_axes.inv() * turn * axes).as_matrix() @ flip
            columns.append(Rotation.from_matrix(local).as_euler("ZXY", degrees=True))
        for child, _, child_offset in children:
            write(child, child_offset, axes)
        lines.append("}")

    write("Hips", (0, 0, 0), Rotation.identity())
    lines += ["MOTION", f"Frames: {FRAMES}", f"Frame Time: {1 / 30}"]
    lines += [" ".join(map(str, row)) for row in np.hstack(columns)]
    path.write_text("\n".join(lines))
    return path


def with_hip_helpers(offset):
    bones = [bone for bone in BONES if not bone[0].endswith("UpLeg")]
    for side, sign in (("Left", 1), ("Right", -1)):
        bones.append((side + "Helper", "Hips", (sign * offset, 0, 0)))
        bones.append((side + "UpLeg", side + "Helper", (sign * (10 - offset), -5, 0)))
    return bones


def renaming(**words):
    def rename(name):
        side = next((side for side in ("Left", "Right") if name.startswith(side)), "")
        part = name.removeprefix(side)
        return side + words.get(part, part)

    return rename


def numbered(name):
    return f"j{[bone[0] for bone in BONES].index(name)}"


WAYS = {
    "bones along x": {"along": (1, 0, 0)},
    "bones along y": {"along": (0, 1, 0)},
    "bones along -z, facing aside": {"along": (0, 0, -1), "yaw": 90},
    "a prefix": {"rename": "Take2_Anna_{}".format, "yaw": -90},
    "a prefix with a side in it": {"rename": "R_Unit_{}".format},
    "a prefix and a suffix": {"rename": "rig_{}_bind".format},
    "lower case": {"rename": str.lower},
    "hip helpers": {
        "bones": with_hip_helpers(0),
        "rename": renaming(Helper="HipJoint", UpLeg="Hip", Leg="Knee"),
    },
    "helpers of the same name": {"bones": with_hip_helpers(0), "rename": renaming(Helper="_UpLeg")},
    "an unknown upper arm": {"rename": renaming(Arm="Bicep")},
    "an unknown shin": {"rename": renaming(Leg="Shank")},
    "sides named the wrong way": {
        "rename": lambda name: (
            name.replace("Left", "?").replace("Right", "Left").replace("?", "Right")
        )
    },
    "no names, facing aside": {"rename": numbered, "yaw": 90},
    "no names, facing back": {"rename": numbered, "yaw": 180},
    "no names, bones along x": {"rename": numbered, "along": (1, 0, 0)},
}


@pytest.mark.filterwarnings("ignore::UserWarning")  # scipy's, of gimbal lock
@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_writing_a_capture_gives_the_same_figure(mia, tmp_path, way):
    plain, odd = (
        rigcompile.bake(mia, motion=write_bvh(tmp_path / name, **options), at=AT, physics=False)
        for name, options in (("plain.bvh", {}), ("odd.bvh", WAYS[way]))
    )
    assert_allclose(odd.vertices, plain.vertices, atol=0.005)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_stoop_that_lasts_the_whole_clip_is_kept_and_the_soles_are_on_the_floor(mia, tmp_path):
    baked = rigcompile.bake(mia, motion=write_bvh(tmp_path / "a.bvh", along=(1, 0, 0)), at=AT)
    rest = rigcompile.bake(mia, rest=True)
    chest = baked.joint_names.tolist().index("Chest")
    turned = baked.joints[:, chest, :3, :3] @ rest.joints[0, chest, :3, :3].T
    assert_allclose(Rotation.from_matrix(turned).as_rotvec(degrees=True) - (25, 0, 0), 0, atol=0.5)
    assert_allclose(baked.vertices[..., 1].min(axis=1), rest.vertices[..., 1].min(), atol=0.005)


def test_a_limb_that_never_bends_is_reported_with_the_map_that_mends_it(mia, tmp_path):
    rename = renaming(Helper="Thigh", UpLeg="Swing")
    write_bvh(tmp_path / "a.bvh", bones=with_hip_helpers(6), rename=rename)
    scene = tmp_path / "a.toml"
    scene.write_text(f"[actor.a]\nmodel = '{mia}'\nmotion = 'a.bvh'\n")
    (warning,) = rigcompile.explain(scene)["actors"]["a"]["warnings"]
    mend = 'map = {"LeftUpLeg" = "LeftSwing", "RightUpLeg" = "RightSwing"}'
    assert mend in warning
    assert warning in rigcompile.build(scene).report["warnings"]

    scene.write_text(scene.read_text() + mend)
    assert not rigcompile.explain(scene)["actors"]["a"]["warnings"]


def test_a_figure_that_goes_under_the_floor_is_reported(mia, tmp_path):
    heights = np.append(np.ones(FRAMES - 10), np.linspace(0.5, -1, 10))
    report = rigcompile.build(mia, motion=write_bvh(tmp_path / "a.bvh", heights=heights)).report
    assert any("under the floor" in warning for warning in report["warnings"])


def test_explain_sums_up_a_good_match_in_a_line(mia, tmp_path):
    text = explanation_summary(rigcompile.explain(mia, motion=write_bvh(tmp_path / "a.bvh")))
    assert "both arms and both legs" in text
    assert "LeftForeArm" not in text
