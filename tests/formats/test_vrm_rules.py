"""A VRM's node constraints, expression rules and gaze."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import rigcompile
from tests import mmd_files as mmd
from tests.documents import Document, turn


def constraint(**kind):
    return {"VRMC_node_constraint": {"specVersion": "1.0", "constraint": kind}}


def about(axes, *degrees):
    return Rotation.from_euler(axes, degrees if len(axes) > 1 else degrees[0], degrees=True)


def followed(tmp_path, kind, source_rotation, *, source_rest=(0, 0, 0, 1), rest=(0, 0, 0, 1)):
    """The rotation of a joint that follows node 2, and of an earlier one that copies it."""
    doc = Document()
    doc.node("Copy", mesh=doc.mesh(), extensions=constraint(rotation={"source": 1}))
    doc.node("Follower", rotation=list(rest), extensions=constraint(**kind))
    source = doc.node("Source", rotation=list(source_rest), translation=[0, 2, 2])
    doc.clip("Pose", (source, "rotation", [0, 1], [source_rotation.as_quat()] * 2))
    joints = rigcompile.bake(doc.save(tmp_path / "a.vrm"), at=[0.5]).joints[0]
    return joints[1, :3, :3], joints[0, :3, :3]


def test_a_rotation_is_copied_about_each_joints_own_axes_and_in_order(tmp_path):
    kind = {"rotation": {"source": 2, "weight": 0.5}}
    posed = about("YX", 90, 60)
    found, copy = followed(tmp_path, kind, posed, source_rest=turn("y", 90), rest=turn("z", 90))
    assert_allclose(found, about("ZX", 90, 30).as_matrix(), atol=1e-6)
    assert_allclose(copy, about("x", 30).as_matrix(), atol=1e-6)


def test_a_roll_takes_the_twist_and_not_the_swing(tmp_path):
    # At rest, the follower's -y lies along the source's x.
    kind = {"roll": {"source": 2, "rollAxis": "Y", "weight": 0.25}}
    found, _ = followed(tmp_path, kind, about("ZX", 50, 80), rest=turn("z", 90))
    assert_allclose(found, about("XZ", 20, 90).as_matrix(), atol=1e-6)


def test_an_aim_points_an_axis_at_the_source(tmp_path):
    found, _ = followed(tmp_path, {"aim": {"source": 2, "aimAxis": "NegativeY"}}, about("x", 0))
    assert_allclose(found, about("x", -135).as_matrix(), atol=1e-6)


@pytest.mark.parametrize("source", [0, 1, 9, -1, "x", None])
def test_a_circle_or_a_missing_source_is_left_out_with_a_warning(tmp_path, source):
    found, _ = followed(tmp_path, {"rotation": {"source": source}}, about("x", 40))
    assert_allclose(found, np.eye(3))
    warnings = rigcompile.build(tmp_path / "a.vrm").report["warnings"]
    assert any("node constraints" in warning for warning in warnings)


def test_a_constraint_follows_ik(tmp_path):
    doc = Document()
    doc.node("Copy", mesh=doc.mesh(), extensions=constraint(rotation={"source": 1}))
    doc.node("Head", mesh=doc.mesh())
    doc.save(tmp_path / "a.vrm")
    scene = tmp_path / "scene.toml"
    goal = '{ solver = "aim", tip = "Head", target = [1, 0, 1] }'
    scene.write_text(f'[actor.a]\nmodel = "a.vrm"\nik = [{goal}]')
    joints = rigcompile.bake(scene, at=[0]).joints[0]
    assert_allclose(joints[0, :3, :3], about("y", 45).as_matrix(), atol=1e-6)


EXPRESSIONS = ("happy", "blink", "lookLeft", "lookUp")


def humanoid(facing=1):
    """A figure that looks along z times `facing`, and its joints by their VRM names."""
    doc = Document()
    bones = {}

    def bone(name, parent, x, y, **fields):
        bones[name] = doc.node(name, bones.get(parent), translation=[facing * x, y, 0], **fields)

    bone("hips", None, 0, 1)
    bone("spine", "hips", 0, 0.2)
    bone("head", "spine", 0, 0.4)
    for side, x in (("left", 1), ("right", -1)):
        bone(f"{side}Eye", "head", 0.03 * x, 0.1, rotation=turn("x", 70))
        bone(f"{side}UpperArm", "spine", 0.2 * x, 0.3)
        bone(f"{side}LowerArm", f"{side}UpperArm", 0.3 * x, 0)
        bone(f"{side}Hand", f"{side}LowerArm", 0.3 * x, 0)
        bone(f"{side}UpperLeg", "hips", 0.1 * x, 0)
        bone(f"{side}LowerLeg", f"{side}UpperLeg", 0, -0.5)
        bone(f"{side}Foot", f"{side}LowerLeg", 0, -0.5)
    return doc, bones


def human_bones(bones):
    return {"humanBones": {name: {"node": node} for name, node in bones.items()}}


def avatar(tmp_path, look_at=None, **rules):
    """A VRM 1.0 in which expression N lifts vertex N along z, by its weight."""
    doc, bones = humanoid()
    corners = [[0, 0, 0], [1, 0, 0], [2, 1, 0], [3, 1, 0]]
    targets = {f"m{n}": np.outer(np.eye(4)[n], [0, 0, 1]) for n in range(4)}
    face = doc.node("Face", mesh=doc.mesh(corners, [0, 1, 2, 1, 3, 2], targets=targets))
    preset = {
        name: {"morphTargetBinds": [{"node": face, "index": n, "weight": 1}], **rules.get(name, {})}
        for n, name in enumerate(EXPRESSIONS)
    }
    vrm = {"humanoid": human_bones(bones), "expressions": {"preset": preset}}
    doc.tree["extensions"] = {"VRMC_vrm": vrm | {"lookAt": look_at or {}}}
    return doc.save(tmp_path / "avatar.vrm")


def animation(tmp_path, gaze=None, **weights):
    doc, bones = humanoid()
    nodes = {name: doc.node(f"{name} weight") for name in weights}
    look = doc.node("Look")
    channels = [(nodes[name], "translation", [0, 1], [[weights[name], 0, 0]] * 2) for name in nodes]
    if gaze:
        channels.append((look, "rotation", [0, 1], [about("YX", *gaze).as_quat()] * 2))
    doc.clip("Face", *channels)
    doc.tree["extensions"] = {
        "VRMC_vrm_animation": {
            "humanoid": human_bones(bones),
            "expressions": {"preset": {name: {"node": node} for name, node in nodes.items()}},
            "lookAt": {"node": look},
        }
    }
    return doc.save(tmp_path / "face.vrma")


def shown(path, **options):
    vertices = rigcompile.bake(path, **options).vertices[0]
    return vertices[np.argsort(vertices[:, 0]), 2]


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ({}, [0.25, 0.8]),
        ({"happy": {"overrideBlink": "blend"}}, [0.25, 0.6]),
        ({"happy": {"overrideBlink": "block"}}, [0.25, 0]),
        ({"happy": {"overrideMouth": "block"}, "blink": {"overrideBlink": "block"}}, [0.25, 0.8]),
        ({"happy": {"overrideBlink": "block", "isBinary": True}}, [0, 0.8]),
        ({"blink": {"isBinary": True}}, [0.25, 1]),
        ({"happy": {"overrideBlink": "blend"}, "blink": {"isBinary": True}}, [0.25, 0]),
    ],
)
@pytest.mark.parametrize("in_scene", [(), ("happy",), ("happy", "blink")])
def test_expressions_keep_their_rules_wherever_they_are_keyed(tmp_path, rules, expected, in_scene):
    weights = {"happy": 0.25, "blink": 0.8}
    morph = {name: weights.pop(name) for name in in_scene}
    motion = animation(tmp_path, (0, 0), **weights)
    found = shown(avatar(tmp_path, **rules), motion=motion, morph=morph)
    assert_allclose(found[:2], expected, atol=1e-6)


def test_gaze_drives_the_look_expressions(tmp_path):
    look_at = {"type": "expression", "rangeMapHorizontalOuter": {"inputMaxValue": 60}}
    found = shown(avatar(tmp_path, look_at), motion=animation(tmp_path, (30, -18)))
    assert_allclose(found, [0, 0, 0.5, 0.2], atol=1e-6)


@pytest.mark.parametrize("version", [0, 1])
def test_gaze_rotates_each_eye_within_its_ranges(tmp_path, version):
    ranges = {"HorizontalOuter": (60, 20), "HorizontalInner": (10, 4), "VerticalDown": (90, 15)}
    facing = 1 if version else -1
    doc, bones = humanoid(facing)
    doc.node("Face", mesh=doc.mesh())
    if version:
        maps = {
            f"rangeMap{name}": {"inputMaxValue": x, "outputScale": y}
            for name, (x, y) in ranges.items()
        }
        doc.tree["extensions"] = {"VRMC_vrm": {"humanoid": human_bones(bones), "lookAt": maps}}
    else:
        maps = {f"lookAt{name}": {"xRange": x, "yRange": y} for name, (x, y) in ranges.items()}
        listed = [{"bone": name, "node": node} for name, node in bones.items()]
        doc.tree["extensions"] = {"VRM": {"humanoid": {"humanBones": listed}, "firstPerson": maps}}
    path = doc.save(tmp_path / "avatar.vrm")

    joints = rigcompile.bake(path, motion=animation(tmp_path, (30, 36))).joints[0]
    for eye, yaw in (("leftEye", 10), ("rightEye", 4)):
        expected = about("YX", yaw, 6 * facing) * about("x", 70)
        assert_allclose(joints[bones[eye], :3, :3], expected.as_matrix(), atol=1e-6)


@pytest.mark.parametrize("body", [[], [mmd.key("左腕", 0, rotation=mmd.about("z", 30))]])
@pytest.mark.parametrize("eyes", [{"両目": 10}, {"両目": 4, "左目": 6, "右目": 6}, {"右目": 20}])
def test_a_vmds_eyes_drive_the_gaze(tmp_path, eyes, body):
    # In MMD's axes a model faces -z, so a negative angle about y looks to its left, which is +x.
    keys = [mmd.key(name, 0, rotation=mmd.about("y", -angle)) for name, angle in eyes.items()]
    motion = tmp_path / "eyes.vmd"
    motion.write_bytes(mmd.vmd(keys + body))
    found = shown(avatar(tmp_path, {"type": "expression"}), motion=motion)
    assert_allclose(found, [0, 0, 0.5, 0], atol=1e-6)

    joints = rigcompile.bake(avatar(tmp_path), motion=motion).joints[0]
    bones = humanoid()[1]
    in_head = joints[bones["head"], :3, :3].T @ joints[bones["leftEye"], :3, :3]
    assert_allclose(in_head, about("YX", 5, 70).as_matrix(), atol=1e-6)
