import numpy as np
import pytest
from numpy.linalg import norm
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import rigcompile
from benchmarks import ik
from rigcompile import RigError
from tests.documents import turn

BENT, STRAIGHT = [[1, 0, 0], [0.6, 0, 0.45]], [[1, 0, 0], [0.75, 0, 0]]  # bones of 1 and 0.75
PARENTS = {
    "plain": {},
    "moved": {"translation": [3, -2, 5]},
    "turned": {"rotation": turn("y", 130)},
    "tiny": {"scale": [0.01] * 3, "rotation": turn("x", -90)},
    "uneven": {"scale": [1, 2, 0.5], "rotation": turn("z", 20)},
    "mirrored": {"scale": [-3, 3, 3]},
}


def places(joints):
    return joints[..., :3, 3]


def bend(joints):
    upper, lower = np.diff(places(joints), axis=1).swapaxes(0, 1)
    return np.degrees(np.arctan2(norm(np.cross(upper, lower), axis=1), (upper * lower).sum(1)))


def shell(low, high, count=50):
    rng = np.random.default_rng(0)
    return Rotation.random(count, rng).apply([1, 0, 0]) * rng.uniform(low, high, (count, 1))


@pytest.mark.parametrize("parent", PARENTS)
@pytest.mark.parametrize("offsets", [BENT, STRAIGHT])
def test_it_reaches_keeps_its_bones_and_bends_to_the_pole(limb, parent, offsets):
    solve = limb(offsets, PARENTS[parent])
    frame, targets, pole = solve()[0, 0], shell(0.26, 1.74), np.array([0.3, 2, -1])
    joints = solve(
        targets @ frame[:3, :3].T + frame[:3, 3],
        pole=(frame[:3, :3] @ pole + frame[:3, 3]).tolist(),
    )
    root, elbow, tip = places(np.linalg.inv(frame) @ joints).swapaxes(0, 1)
    assert_allclose(tip, targets, atol=1e-9)
    assert_allclose(
        [norm(root, axis=1), norm(elbow, axis=1), norm(tip - elbow, axis=1)],
        np.outer([0, 1, 0.75], np.ones(50)),
        atol=1e-9,
    )
    normals = [
        each / norm(each, axis=1, keepdims=True)
        for each in (np.cross(tip, elbow), np.cross(tip, pole))
    ]
    assert_allclose(*normals, atol=1e-7)


def test_uneven_scale_and_twist_joints_inside_the_limb(limb):
    offsets = [[0.5, 0, 0], [0.5, 0, 0], [0.3, 0, 0.2], [0.3, 0, 0.2]]
    solve = limb(
        offsets,
        J0={"scale": [1.13, 0.9, 1]},
        J1={"rotation": turn("x", 40)},
        J3={"rotation": turn("x", 10)},
    )
    assert_allclose(places(solve(shell(0.6, 1.7), mid="J2"))[:, -1], shell(0.6, 1.7), atol=1e-9)


@pytest.mark.parametrize(
    ("target", "tip"),
    [([0, 5, 0], [0, 1.75, 0]), ([0, 0.1, 0], [0, 0.25, 0]), ([-1, 0, 0], [-1, 0, 0])],
)
def test_out_of_reach_it_straightens_or_folds_towards_the_target(limb, target, tip):
    assert_allclose(places(limb(STRAIGHT)([target], pole=[0, 9, 0]))[0, -1], tip, atol=1e-9)


@pytest.mark.parametrize(
    ("offsets", "parent"),
    [(BENT, {"scale": [0, 0, 0]}), ([[0, 0, 0], [1, 0, 0]], {}), ([[0, 0, 0]] * 2, {})],
)
def test_degenerate_limbs_stay_finite(limb, offsets, parent):
    for solver in ("two_bone", "ccd", "fabrik", "jacobian", "aim"):
        assert np.isfinite(limb(offsets, parent)([[0, 0, 0], [0.5, 0.5, 0]], solver=solver)).all()


def test_a_target_on_the_tip_changes_nothing(limb):
    solve = limb(BENT)
    assert_allclose(solve([[1.6, 0, 0.45]]), solve(), atol=1e-9)


def test_twist_weight_and_orientation(limb):
    solve = limb([[1, 0, 0], [0, 0, 1]])
    line = np.array([1, 0, 1]) / np.sqrt(2)
    for degrees in (90, 180, 360):
        expected = Rotation.from_rotvec(np.radians(degrees) * line).apply([1, 0, 0])
        assert_allclose(places(solve([[1, 0, 1]], twist=degrees))[0, 1], expected, atol=1e-9)
    assert bend(solve([[9, 0, 9]], weight=0.5))[0] == pytest.approx(45)
    assert_allclose(solve([[0, 1, 1]], orientation="keep")[0, -1, :3, :3], np.eye(3), atol=1e-9)
    expected = Rotation.from_euler("xyz", [10, 20, 30], degrees=True).as_matrix()
    assert_allclose(
        solve([[0, 1, 1]], orientation=[10, 20, 30])[0, -1, :3, :3], expected, atol=1e-9
    )


def test_softening_starts_with_slope_one_and_never_locks(limb):
    distances = np.array([1, 1.575, 1.576, 1.75, 2, 3])
    reached = places(limb(BENT)(np.outer(distances, [1, 0, 0]), soften=0.1))[:, -1, 0]
    assert_allclose(reached[:3], distances[:3], atol=1e-5)
    assert (np.diff([*reached, 1.75]) > 0).all()


def test_the_elbow_keeps_its_side_when_the_clip_bends_through_straight(limb):
    clip = [(2, "rotation", [0, 200], [turn("y", -60), turn("y", 10)])]
    elbows = places(limb(STRAIGHT, clip=clip)([[1.2, 0, 0]] * 200))[:, 1]
    assert norm(np.diff(elbows, axis=0), axis=1).max() < 0.01


def test_a_hinge_limit_stops_the_elbow(limb):
    joints = limb(BENT)([[0.3, 0, 0], [9, 0, 0], [0, 1.5, 0]], limit={"J1": {"hinge": [10, 100]}})
    assert_allclose(bend(joints)[:2], [100, 10], atol=1e-6)
    assert_allclose(places(joints)[2, -1], [0, 1.5, 0], atol=1e-9)


def test_a_straight_knee_bends_forwards_and_an_elbow_back(mia):
    goals = [
        {"tip": "LeftFoot", "target": [0.095, 0.25, 0]},
        {"tip": "LeftHand", "target": [0.35, 0.86, 0]},
    ]
    baked = rigcompile.bake(mia, clip="rest", ik=goals)
    depth = dict(zip(baked.joint_names, baked.joints[0, :, 2, 3], strict=True))
    assert depth["LeftLeg"] > 0.1 > -0.1 > depth["LeftForeArm"]


@pytest.mark.parametrize(
    "name",
    [
        "Mesh2Motion_Human.glb",
        "Sintel.glb",
        "VALID_Avatar.glb",
        "CoolBanana.vrm",
        "KayKit_Knight.glb",
    ],
)
def test_real_limbs_are_found_and_reach(shared, name):
    rig = rigcompile.load(shared / "corpus" / "characters" / name)
    for path in ik.chains(rig)["two_bone"]:
        assert ik.measure(rig, "two_bone", path)[0].max() < 1e-9


def test_mannequiny_reaches_although_its_clips_squash_the_thighs(shared):
    rig, target = (
        rigcompile.load(shared / "corpus" / "characters" / "Mannequiny.glb"),
        [0.15, 0.45, 0.2],
    )
    for clip in ("run", "kick", "air_land"):
        baked = rigcompile.bake(rig, clip=clip, ik=[{"tip": "foot.l", "target": target}])
        assert (
            norm(places(baked.joints)[:, rig.joint_names.index("foot.l")] - target, axis=1).max()
            < 1e-9
        )


@pytest.mark.parametrize(
    ("name", "tip"), [("RobotExpressive.glb", "Foot.L"), ("Kenney_Soldier.glb", "leg-left")]
)
def test_legs_that_are_no_chain_are_refused(shared, name, tip):
    for options in ({"ik": [{"tip": tip, "target": [0, 0, 0]}]}, {"plant_feet": True}):
        with pytest.raises(RigError, match=r"knee"):
            rigcompile.bake(shared / "corpus" / "characters" / name, **options)
