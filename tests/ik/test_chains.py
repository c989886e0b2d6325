import numpy as np
import pytest
from numpy.linalg import norm
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import rigcompile
from rigcompile import RigError
from rigcompile._ik.chains import Chain
from rigcompile._ik.jacobian import jacobian
from tests.documents import angle_about, turn

SOLVERS = pytest.mark.parametrize("solver", ["ccd", "fabrik", "jacobian"])
ROD = [[0, 1, 0]] * 5


def forward(rotations):
    """The tip of ROD, from each joint's rotations."""
    total, tip = Rotation.identity(len(rotations[0])), 0
    for rotation in rotations:
        total = total * rotation
        tip = tip + total.apply([0, 1, 0])
    return tip


def local(joints):
    return np.linalg.inv(joints[:, :-1]) @ joints[:, 1:]


@SOLVERS
@pytest.mark.parametrize("scale", [[1, 1, 1], [-0.01, 0.01, 0.01], [1, 1.5, 0.7]])
def test_reachable_targets_are_met_with_the_root_and_the_bones_kept(limb, solver, scale):
    rng = np.random.default_rng(0)
    targets = (
        forward(
            [Rotation.from_rotvec(rng.normal(size=(200, 3)) * rng.random((200, 1))) for _ in ROD]
        )
        * scale
    )
    joints = limb(ROD, {"scale": scale})(targets, solver=solver)
    assert (norm(joints[:, -1, :3, 3] - targets, axis=1) < 1e-3 * 5 * scale[1]).mean() >= 0.99
    assert_allclose(joints[:, 0, :3, 3], 0)
    assert_allclose(local(joints)[..., :3, 3], np.broadcast_to(ROD, (200, 5, 3)), atol=1e-9)


@SOLVERS
def test_out_of_reach_it_straightens_and_on_its_own_axis_it_still_bends(limb, solver):
    joints = limb(ROD)([[30, 0, 40], [0, 3, 0], [0, -2, 0]], solver=solver)
    assert_allclose(joints[0, :, :3, 3], np.outer(np.arange(6), [0.6, 0, 0.8]), atol=1e-6)
    assert_allclose(joints[1:, -1, :3, 3], [[0, 3, 0], [0, -2, 0]], atol=1e-4)


@SOLVERS
def test_limits_hold_and_targets_within_them_are_met(limb, solver):
    rng = np.random.default_rng(0)
    hinges = [
        Rotation.from_euler("x", rng.uniform(0, 50, (100, 1)), degrees=True) for _ in range(2)
    ]
    cones = [Rotation.from_rotvec(rng.uniform(-0.35, 0.35, (100, 3)) * (1, 0, 1)) for _ in range(3)]
    targets = forward([cones[0], cones[1], hinges[0], hinges[1], cones[2]])
    hinge, cone = (
        {"hinge": [0, 50], "axis": [1, 0, 0], "twist": [0, 0]},
        {"cone": 30, "twist": [-10, 10]},
    )
    limit = {"J0": cone, "J1": cone, "J2": hinge, "J3": hinge, "J4": cone}
    joints = limb(ROD)(np.concatenate([targets, -targets]), limit, solver=solver)
    assert (norm(joints[:100, -1, :3, 3] - targets, axis=1) < 5e-3).mean() >= 0.97
    turns = local(joints)
    assert turns[:, [0, 3], 1, 1].min() >= np.cos(np.radians(30)) - 1e-9
    assert_allclose(turns[:, 1:3, 0, 0], 1)
    assert (
        -1e-6
        < angle_about("x", turns[:, 1]).min()
        < angle_about("x", turns[:, 1]).max()
        < 50 + 1e-6
    )


def test_the_jacobian_matches_finite_differences(mia):
    model = rigcompile.load(mia)._model
    skeleton, names = model.skeleton, model.skeleton.names
    pose = model.find_clip("Dance").sample(skeleton.rest, np.array([0.3]))
    pose.scale[:, names.index("Chest")] = 1.3, 0.8, -1
    chain = Chain(
        skeleton, pose, names.index("Spine"), [names.index("LeftHand"), names.index("RightHand")]
    )
    for index, joint in enumerate(chain.free):
        for axis in range(3):
            (moved := chain[np.arange(1)]).rotate(
                joint, Rotation.from_rotvec(1e-7 * np.eye(3)[axis]).as_quat()
            )
            assert_allclose(
                (moved.tip_positions() - chain.tip_positions()) / 1e-7,
                jacobian(chain)[..., index, axis],
                atol=1e-6,
            )


def test_two_hands_on_one_spine_are_met_together(mia):
    targets = {
        "LeftHand": [0.45, 0.7, 0.35],
        "RightHand": [-0.1, 1.0, 0.45],
    }  # Neither is within an arm's length.
    baked = rigcompile.bake(
        mia,
        clip="Idle",
        ik=[
            {"solver": "jacobian", "root": "Spine", "tip": tip, "target": at}
            for tip, at in targets.items()
        ],
    )
    for tip, target in targets.items():
        assert (
            norm(baked.joints[:, list(baked.joint_names).index(tip), :3, 3] - target, axis=1).max()
            < 1e-4
        )


def test_limits_clamp_an_additive_layer(joint):
    layer = '{ play = "At80", additive = true, reference = "rest", weight = 2.4 }'
    actor = f'play = "At0"\nlayer = [{layer}]\n'
    for limit, degrees in (("hinge = [0, 150], axis = [0, 0, 1]", 150), ("cone = 30", 30)):
        assert abs(
            angle_about("z", joint("Arm", actor + f"limit.Arm = {{ {limit} }}", [0]))[0]
        ) == pytest.approx(degrees)


@pytest.mark.parametrize("parent", [{}, {"scale": [-2, 1, 3], "rotation": turn("y", 50)}])
@pytest.mark.parametrize("axis", [[0, 0, 1], [-3, 0, 0]])
def test_aim_points_the_forward_axis(limb, parent, axis):
    targets = np.random.default_rng(0).normal(size=(20, 3)) * 9
    head = limb(ROD[:2], parent)(targets, solver="aim", forward=axis)[:, -1]
    gaze, wanted = head[:, :3, :3] @ axis, targets - head[:, :3, 3]
    assert_allclose(
        gaze / norm(gaze, axis=1, keepdims=True),
        wanted / norm(wanted, axis=1, keepdims=True),
        atol=1e-9,
    )


def test_aim_shares_its_turn_and_stops_at_its_angle(limb):
    solve = limb(ROD[:2])
    assert_allclose(
        angle_about("y", solve([[9, 2, 0]], solver="aim", shares={"J0": 1, "J2": 2})[0]),
        [30, 30, 90],
    )
    assert_allclose(angle_about("y", solve([[9, 2, 0]], solver="aim", angle=60)[0]), [20, 40, 60])
    assert_allclose(solve([[0, 2, 0]], solver="aim"), solve())


def test_aim_at_the_camera(mia):
    baked = rigcompile.bake(
        mia,
        clip="Dance",
        place="left",
        space="stage",
        ik=[{"solver": "aim", "tip": "Head", "target": "camera"}],
    )
    head = baked.joints[:, list(baked.joint_names).index("Head")]
    assert_allclose(np.cross(head[:, :3, 2], [0, 9, 9] - head[:, :3, 3]), 0, atol=1e-8)


def duet(tmp_path, mia, second):
    actor = f"model = '{mia}'\nplay = 'Idle'\nyaw = 0\nsize = 0.8\n"
    first = "ik = [{ tip = 'LeftHand', target = { actor = 'b', joint = 'RightHand' } }]"
    text = f"[actor.a]\n{actor}position = [-1.1, 0, -6]\n{first}\n"
    text += f"[actor.b]\n{actor}position = [1.1, 0, -6]\n{second}"
    (tmp_path / "duet.toml").write_text(text, encoding="utf-8")
    return tmp_path / "duet.toml"


def test_a_target_on_another_actor_is_met_on_stage(tmp_path, mia):
    scene = duet(tmp_path, mia, "ik = [{ tip = 'RightHand', target = [-0.3, 0.8, 0.1] }]")
    a, b = (rigcompile.bake(scene, actor=name, space="stage") for name in "ab")
    names = list(a.joint_names)
    assert_allclose(
        a.joints[:, names.index("LeftHand"), :, 3],
        b.joints[:, names.index("RightHand"), :, 3],
        atol=1e-9,
    )


def test_actors_that_follow_each_other_are_an_error(tmp_path, mia):
    with pytest.raises(RigError, match=r"ik\.0: .*circle: (a -> b -> a|b -> a -> b)"):
        rigcompile.build(
            duet(
                tmp_path,
                mia,
                "ik = [{ tip = 'RightHand', target = { actor = 'a', joint = 'Head' } }]",
            )
        )


def test_a_miss_is_reported_with_its_beats_and_distance(mia):
    target = [[0, [0.4, 0.86, 0]], [2, [0.99, 0.86, 0], "step"], [3, [0.4, 0.86, 0], "step"]]
    options = {"clip": "rest", "frames_per_beat": 4, "ik": [{"tip": "LeftHand", "target": target}]}
    (miss,) = rigcompile.explain(mia, **options)["actors"]["mia"]["misses"]
    assert (miss["start"], miss["end"], miss["distance"]) == (2, 2.75, pytest.approx(0.5))
    assert (
        "by up to 0.5 at beats 2 to 2.75" in rigcompile.build(mia, **options).report["warnings"][0]
    )
