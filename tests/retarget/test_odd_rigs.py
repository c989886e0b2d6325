"""Copies of Mia that are saved in odd ways must dance as she does, and lend their dances."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import rigcompile
from tests.documents import turn
from tests.retarget.test_captures import AT, write_bvh
from tests.retargeting import add_root, edited


def index_of(tree, name):
    return next(index for index, node in enumerate(tree["nodes"]) if node.get("name") == name)


def strike_a_pose(tree):
    for name, axis, degrees in [
        ("Hips", "y", 20),
        ("Spine", "x", 30),
        ("Head", "z", 25),
        ("LeftArm", "y", 70),
        ("RightLeg", "x", 50),
    ]:
        tree["nodes"][index_of(tree, name)]["rotation"] = turn(axis, degrees)
    tree["nodes"][index_of(tree, "Hips")]["translation"][1] -= 0.1


def loosen(rest):
    def edit(tree):
        root = add_root(tree, name="rig")
        for side in ("Left", "Right"):
            for part in ("Shoulder", "Arm", "UpLeg", "Foot"):
                joint = index_of(tree, side + part)
                tree["nodes"][rest.parents[joint]]["children"].remove(joint)
                root["children"].append(joint)
                tree["nodes"][joint]["translation"] = rest.joints[0, joint, :3, 3].tolist()
        for node in tree["nodes"]:
            if node.get("children") == []:
                del node["children"]
        del tree["animations"]

    return edit


def dance(model, motion, **options):
    return rigcompile.bake(
        model, motion=motion, at=AT, root_motion="keep", physics=False, **options
    )


@pytest.mark.parametrize("oddity", ["saved in an action pose", "limbs hang from the root"])
def test_an_odd_rig_dances_alike_and_lends_its_dance(mia, tmp_path, oddity):
    edit = strike_a_pose if "pose" in oddity else loosen(rigcompile.bake(mia, rest=True))
    odd = edited(mia, tmp_path / "odd.glb", edit)
    capture = write_bvh(tmp_path / "a.bvh")
    expected = dance(mia, capture).vertices
    danced = dance(odd, capture)
    assert_allclose(danced.vertices, expected, atol=1e-4)
    assert_allclose(dance(mia, danced.write(tmp_path / "lent.glb")).vertices, expected, atol=1e-3)


def test_a_root_with_skin_on_it_travels_with_the_figure(mia, tmp_path):
    def skin_the_root(tree):
        # The root takes the place of the tail's first joint in the skin.
        add_root(tree, name="root")
        joints = tree["skins"][0]["joints"]
        tail = next(joint for joint in joints if "Tail" in tree["nodes"][joint]["name"])
        joints[joints.index(tail)] = len(tree["nodes"]) - 1
        tree["nodes"][index_of(tree, "Hips")]["translation"][1] += 0.01
        del tree["animations"]

    baked = dance(edited(mia, tmp_path / "a.glb", skin_the_root), mia, clip="WalkForward")
    hips, root = (baked.joint_names.tolist().index(name) for name in ("Hips", "root"))
    travel = baked.joints[:, :, 2, 3] - baked.joints[0, :, 2, 3]
    assert travel[:, hips].max() > 0.3
    assert_allclose(travel[:, root], travel[:, hips], atol=0.005)


def test_a_motion_that_rests_with_its_hips_at_the_origin_does_not_float(mia, tmp_path):
    def sink(tree):
        tree["nodes"][index_of(tree, "Hips")]["translation"] = [0, 0, 0]

    sunk = edited(mia, tmp_path / "a.glb", sink)
    expected = dance(mia, mia, clip="Idle").vertices
    assert_allclose(dance(mia, sunk, clip="Idle").vertices, expected, atol=0.015)


@pytest.mark.parametrize("degrees", [0, 180])
def test_a_humanoid_without_names_is_turned_to_face_the_viewer(mia, tmp_path, degrees):
    def forget_names(tree):
        add_root(tree, rotation=turn("y", degrees))
        for node in tree["nodes"]:
            node.pop("name", None)

    model = rigcompile.load(edited(mia, tmp_path / "a.glb", forget_names))._model
    front = Rotation.from_euler("y", degrees, degrees=True).apply([0, 0, 1])
    assert_allclose(model.upright @ front, np.array([0, 0, 1]), atol=1e-9)
