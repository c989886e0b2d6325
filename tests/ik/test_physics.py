"""A model's own spring bones, on a body with one bone of hair."""

import copy
import random
from dataclasses import replace

import numpy as np
import pytest
from numpy.linalg import norm
from numpy.testing import assert_allclose

import rigcompile
from rigcompile._ik.physics_kernels import simulate
from rigcompile._ik.physics_rig import make_spring_rig
from rigcompile._rig.physics import Physics, SpringBone, SpringChain
from rigcompile._rig.pose import Pose
from rigcompile._rig.skeleton import Skeleton
from tests.documents import Document, turn

BODY, HAIR, TIP = range(3)
LENGTH = 0.5
SWAY_TIMES = np.linspace(0, 2, 241)


def sway(times):
    return 0.2 * np.sin(2 * np.pi * times)


def avatar(shape=None, *, spring=None, body=None, **settings):
    """A VRM 1.0 whose hair points along +x from the origin."""
    doc = Document()
    doc.node("Body", mesh=doc.mesh(), **(body or {}))
    doc.node("Hair", BODY)
    doc.node("Tip", HAIR, translation=[LENGTH, 0, 0], mesh=doc.mesh())
    doc.clip("Still", (BODY, "translation", [0, 1], [[0, 0, 0]] * 2))
    doc.clip("Sway", (BODY, "translation", SWAY_TIMES, [[0, 0, z] for z in sway(SWAY_TIMES)]))
    places = [[0, 0, 0], [0, 0, 0], [0, 0, 40], [0, 0, 40]]
    doc.clip("Jump", (BODY, "translation", [0, 1.0001, 1.0418, 2], places))
    doc.clip("Flip", (BODY, "rotation", [0, 1, 2], [turn("y", a) for a in (0, 170, 170)], "STEP"))
    chain = {"joints": [{"node": HAIR, **settings}, {"node": TIP}], "colliderGroups": [0]}
    colliders = [{"node": BODY, **shape}] if shape else []
    doc.tree["extensions"] = {
        "VRMC_springBone": {
            "colliders": colliders,
            "colliderGroups": [{"colliders": list(range(len(colliders)))}],
            "springs": [chain | (spring or {})],
        }
    }
    return doc


def extended(**shape):
    fallback = {"sphere": {"offset": [0, -100, 0], "radius": 0}}
    return {
        "shape": fallback,
        "extensions": {"VRMC_springBone_extended_collider": {"shape": shape}},
    }


@pytest.fixture
def tips(tmp_path):
    def bake(doc, clip="Still", **options):
        """The (F, 3) tip, from the body."""
        path = doc.save(tmp_path / "avatar.vrm")
        joints = rigcompile.bake(path, clip=clip, root_motion="keep", **options).joints
        return joints[:, TIP, :3, 3] - joints[:, BODY, :3, 3]

    return bake


def hanging(degrees):
    return LENGTH * np.array([np.cos(np.radians(degrees)), -np.sin(np.radians(degrees)), 0])


@pytest.mark.parametrize("drag", [0.2, 0.5, 1])
def test_hair_rests_along_the_sum_of_its_stiffness_and_gravity(tips, drag):
    found = tips(avatar(stiffness=4, gravityPower=4 * 3**0.5, dragForce=drag))
    assert np.abs(found - hanging(60)).max() < 1e-5


@pytest.mark.parametrize("scale", [[2, 2, 2], [-1, 1, 1]])
def test_gravity_is_down_under_a_scaled_or_mirrored_body(tips, scale):
    found = tips(avatar(stiffness=4, gravityPower=4, body={"scale": scale}))
    assert_allclose(found[0], hanging(45) * scale, atol=1e-4)


def test_it_swings_as_the_specifications_steps_do(tips):
    tail = previous = np.array([LENGTH, 0, 0])
    expected = []
    for frame in range(1, 481):
        head = np.array([0, 0, sway(frame / 60)])
        free = tail + 0.8 * (tail - previous) + np.array([2 / 60, 0, 0])
        previous = tail
        tail = head + LENGTH * (free - head) / norm(free - head)
        expected.append(tail - head)
    found = tips(avatar(stiffness=2, dragForce=0.2), "Sway", fps=60)
    assert np.ptp(np.array(expected)[:, 2]) > 0.1
    assert_allclose(found, expected[359:479], atol=0.01)


@pytest.mark.parametrize(
    ("shape", "degrees"),
    [
        # The tail, the head and the collider's center make an equilateral triangle.
        ({"shape": {"sphere": {"offset": [0, -0.5, 0], "radius": 0.4}}}, 30),
        (
            {"shape": {"capsule": {"offset": [0, -0.5, -3], "tail": [0, -0.5, 1], "radius": 0.4}}},
            30,
        ),
        (extended(plane={"offset": [0, -0.35, 0], "normal": [0, 2, 0]}), 30),
        (extended(sphere={"offset": [0.5, 0, 0], "radius": 0.6, "inside": True}), 60),
    ],
)
def test_hair_comes_to_rest_on_a_collider(tips, shape, degrees):
    settings = {"stiffness": 0, "gravityPower": 4, "hitRadius": 0.1}
    assert_allclose(tips(avatar(shape, **settings))[0], hanging(degrees), atol=1e-4)
    unmet = avatar(shape, spring={"colliderGroups": []}, **settings)
    assert_allclose(tips(unmet)[0], hanging(90), atol=1e-4)


def test_no_frame_is_inside_a_collider(tips):
    center = [0.5, 0, 0.2]
    shape = {"shape": {"sphere": {"offset": center, "radius": 0.15}}}
    found = tips(avatar(shape, dragForce=0.1), "Sway", fps=233)
    assert norm(found - center, axis=1).min() == pytest.approx(0.15, abs=1e-9)


def test_vrm_0_swings_a_whole_branch_and_has_unitys_z_in_offsets(tips):
    doc = avatar()
    down = {"x": 0, "y": -1, "z": 0}
    group = {"bones": [HAIR], "stiffiness": 4, "gravityPower": 4, "gravityDir": down, "center": -1}
    tables = {"boneGroups": [group], "colliderGroups": []}
    doc.tree["extensions"] = {"VRM": {"secondaryAnimation": tables}}
    assert_allclose(tips(doc)[0], hanging(45), atol=1e-4)

    group |= {"gravityPower": 0, "colliderGroups": [0]}
    sphere = {"offset": {"x": 0.5, "y": 0, "z": 0.05}, "radius": 0.1}
    tables["colliderGroups"] = [{"node": BODY, "colliders": [sphere]}]
    tip = tips(doc)[0]
    assert tip[2] > 0.04
    assert norm(tip - [0.5, 0, -0.05]) == pytest.approx(0.1)


def test_the_motion_of_its_center_swings_nothing(tips):
    assert np.abs(tips(avatar(spring={"center": BODY}), "Sway") - hanging(0)).max() < 1e-9


@pytest.mark.parametrize("clip", ["Jump", "Flip"])
def test_a_teleport_does_not_whip_it(tmp_path, clip):
    path = avatar(stiffness=4, gravityPower=4).save(tmp_path / "avatar.vrm")
    joints = rigcompile.bake(path, clip=clip, root_motion="keep", fps=120).joints
    tip_body = (np.linalg.inv(joints[:, BODY]) @ joints[:, TIP])[:, :3, 3]
    assert np.abs(tip_body - hanging(45)).max() < 1e-3


def test_a_loop_costs_one_cycle_and_closes_even_without_drag(tips, tmp_path):
    doc = avatar(stiffness=0.3, dragForce=0)
    found = tips(doc, "Sway", fps=200, duration=4000)
    assert_allclose(found[:400], found[400:], atol=1e-9)
    steps = norm(np.diff(found, axis=0), axis=1)
    assert steps[399] < 2 * steps[395:399].max()
    report = rigcompile.build(tmp_path / "avatar.vrm", clip="Sway", fps=10, duration=20000).report
    assert report["groups"] <= 20


def scene(tmp_path, song="", actor=""):
    """A scene with a key, which is therefore no loop."""
    avatar(dragForce=0.1).save(tmp_path / "avatar.vrm")
    path = tmp_path / "scene.toml"
    path.write_text(
        f'[song]\nbpm = 131\n{song}\n[actor.a]\nmodel = "avatar.vrm"\nplay = "Sway"\n'
        f"yaw = [[0, 0], [60, 10]]\n{actor}"
    )
    return path


def test_neither_the_frame_rate_nor_the_span_changes_it(tmp_path):
    whole = rigcompile.bake(scene(tmp_path, "span = [-4, 60]\nframes_per_beat = 48"))
    part = rigcompile.bake(scene(tmp_path, "span = [40, 50]\nframes_per_beat = 2"))
    assert_allclose(part.joints[1:], whole.joints[44 * 48 : 54 * 48 : 24][1:], atol=1e-9)

    # Once settled, it repeats with the sway, wherever the simulation's windows meet.
    beats = np.linspace(8, 50, 500)
    now = rigcompile.bake(scene(tmp_path), at=beats).joints
    later = rigcompile.bake(scene(tmp_path), at=beats + 131 / 60).joints
    assert_allclose(now, later, atol=3e-3)
    assert np.ptp(now[:, TIP, 2, 3] - now[:, BODY, 2, 3]) > 0.2


def test_a_spring_in_the_scene_takes_the_joint(tmp_path):
    spring = 'spring = [{ joint = "Hair" }]\n'
    both = rigcompile.bake(scene(tmp_path, actor=spring), at=[1, 2.3])
    alone = rigcompile.bake(scene(tmp_path, actor=spring + "physics = false"), at=[1, 2.3])
    assert_allclose(both.joints, alone.joints, atol=0)


def test_it_is_left_out_on_request_and_from_stored_poses(tips):
    doc = avatar(gravityPower=4)
    for options in ({"physics": False}, {"at": [0.5]}, {"clip": None, "rest": True}):
        assert_allclose(tips(doc, **options)[0], hanging(0), atol=1e-12)


def test_node_constraints_follow_a_swing(tmp_path):
    doc = avatar(stiffness=4, gravityPower=4)
    follower = HAIR
    for name in ("Ribbon", "Bow"):
        constraint = {"specVersion": "1.0", "constraint": {"rotation": {"source": follower}}}
        follower = doc.node(name, BODY, extensions={"VRMC_node_constraint": constraint})
    joints = rigcompile.bake(doc.save(tmp_path / "avatar.vrm"), clip="Still").joints
    assert_allclose(LENGTH * joints[0, follower, :3, 0], hanging(45), atol=1e-4)


def test_an_angle_limit_holds_a_bone():
    rest = Pose(
        np.zeros((1, 1, 3)), np.array([[[0, 0, 0, 1.0]]]), np.ones((1, 1, 3)), np.zeros((1, 0))
    )
    skeleton = Skeleton(("Hair",), np.array([-1]), rest, np.ones(1, bool))
    free = SpringBone(joint=0, tail=(0.1, 0, 0), stiffness=0, drag=0.3, gravity=(0, -50, 0))
    for bone, degrees in [(free, -90), (replace(free, max_angle=np.radians(20)), -20)]:
        physics = Physics(chains=(SpringChain(bones=(bone,)),))
        rig = make_spring_rig(skeleton, physics, taken=(), figure_size=1)
        local = rig.local_transforms(rest.repeated(200))
        swings = simulate(rig.arrays, np.arange(200) / 50, local, np.arange(200)[:, None] == 0)
        assert_allclose(swings[-1, 0], turn("z", degrees), atol=1e-6)


def test_damaged_springs_are_left_out_with_a_warning(tmp_path):
    path = avatar(spring={"center": 99}).save(tmp_path / "avatar.vrm")
    (warning,) = [each for each in rigcompile.build(path).report["warnings"] if "spring" in each]
    assert "damaged" in warning


def test_any_value_anywhere_gives_finite_poses(tips):
    def places(tree):
        for key in tree if isinstance(tree, dict) else range(len(tree)):
            yield tree, key
            if isinstance(tree[key], dict | list):
                yield from places(tree[key])

    shape = {"shape": {"capsule": {"offset": [0.4, 0, 0], "tail": [0, 1, 0], "radius": 0.2}}}
    settings = {"stiffness": 1, "dragForce": 0.2, "gravityPower": 1, "hitRadius": 0.1}
    clean = avatar(shape, spring={"center": BODY}, gravityDir=[0, -1, 0], **settings)
    values = [None, -1, 0, 1, 2, 7, 1e8, 1e300, float("nan"), "x", [], {}]
    chance = random.Random(1)
    for _ in range(120):
        doc = copy.deepcopy(clean)
        tree, key = chance.choice(list(places(doc.tree["extensions"])))
        tree[key] = chance.choice(values)
        assert_allclose(norm(tips(doc, "Sway", fps=4), axis=1), LENGTH)


def test_windows_that_are_simulated_side_by_side_give_the_same_chart(tmp_path):
    path = avatar(stiffness=0.5, gravityPower=1).save(tmp_path / "avatar.vrm")
    options = {"root_motion": "keep", "style": "bones", "duration": 60_000}
    # The second clip keeps it from being a loop, of which one cycle would do.
    options |= {"set": ['actor.avatar.play = [[0, "Sway"], [100, "Flip"]]']}
    charts = [
        rigcompile.build(path, threads=threads, **options).write(tmp_path / f"{threads}.aff")
        for threads in (1, 3)
    ]
    assert charts[0].read_bytes() == charts[1].read_bytes()
