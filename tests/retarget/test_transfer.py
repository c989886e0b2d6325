import re
from dataclasses import replace
from itertools import count

import numpy as np
import pytest
from numpy.linalg import norm
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import rigcompile
from rigcompile import RigError
from rigcompile._humanoid.bone_names import plain_name
from tests.documents import Document, puppet, turn
from tests.retargeting import limb_errors

AT = [0.1, 0.45, 0.8, 1.3]
LIMBS = [
    (side + a, side + b)
    for side in ("Left", "Right")
    for a, b in [("Arm", "ForeArm"), ("ForeArm", "Hand"), ("UpLeg", "Leg"), ("Leg", "Foot")]
]


@pytest.fixture
def twin(mia, tmp_path):
    """Mia's skeleton, rebuilt in other ways. Gives its path, and each of her joints' node in it."""
    rest = rigcompile.bake(mia, rest=True)
    names, parents = rest.joint_names.tolist()[:-5], rest.parents.tolist()

    def build(
        size=1.0,
        unit=1.0,
        rolled=False,
        a_pose=False,
        extra=False,
        rename=str,
        backwards=False,
        shoulders=0.0,
        top=None,
    ):
        doc, rng = Document(), np.random.default_rng(0)
        places = dict(zip(names, size * rest.joints[0, :, :3, 3], strict=False))
        for side, x in (("Left", 1), ("Right", -1)):
            for name in ("Hand", "ForeArm", "Arm"):
                bone = Rotation.from_euler("z", -50 * x * a_pose, degrees=True).apply(
                    places[side + name] - places[side + "Arm"]
                )
                places[side + name] = places[side + "Arm"] + bone + (x * shoulders, 0, 0)
        top = doc.node(**top or {"scale": [unit] * 3, "rotation": turn("y", 180 * backwards)})
        nodes, frames = {}, {top: (np.zeros(3), Rotation.identity())}

        def add(name, parent, place):
            origin, axes = frames[parent]
            own = Rotation.random(None, rng) if rolled else axes
            offset, rotation = axes.inv().apply(place - origin) / unit, (axes.inv() * own).as_quat()
            frames[
                node := doc.node(
                    name, parent, translation=offset.tolist(), rotation=rotation.tolist()
                )
            ] = place, own
            return node

        for name, parent in zip(names, parents, strict=False):
            if "Ear" in name or "Tail" in name:
                continue
            above = nodes[names[parent]] if parent >= 0 else top
            if extra and name in ("Chest", "LeftForeArm"):
                above = add(f"{name}_twist", above, (frames[above][0] + places[name]) / 2)
            nodes[name] = add(rename(name), above, places[name])
        doc.tree["nodes"][nodes["Hips"]]["mesh"] = doc.mesh(targets={"smile": [[0, 0, 1]] * 3})
        return doc.save(tmp_path / "twin.glb"), nodes

    return build


def places(model, nodes=None, **options):
    baked = rigcompile.bake(model, **{"at": AT, **options})
    nodes = nodes or {name: index for index, name in enumerate(baked.joint_names)}
    return {name: baked.joints[:, node, :3, 3] for name, node in nodes.items()}


@pytest.mark.parametrize("clip", ["Dance", "WalkForward"])
def test_onto_the_same_skeleton_is_the_identity(mia, clip):
    own, borrowed = (
        rigcompile.bake(mia, clip=clip, motion=motion, at=AT) for motion in (None, mia)
    )
    assert_allclose(borrowed.joints, own.joints, atol=1e-12)
    assert_allclose(borrowed.vertices, own.vertices, atol=1e-6)


@pytest.mark.parametrize(
    "changes",
    [
        {"size": 2},
        {"unit": 0.01, "rolled": True},
        {"a_pose": True, "rolled": True},
        {"extra": True},
        {"rename": lambda _: None},
        {"backwards": True},
    ],
    ids=[
        "twice the size",
        "rolled in centimetres",
        "a pose",
        "extra joints",
        "no names",
        "facing -z",
    ],
)
def test_limbs_point_alike_and_keep_their_lengths(mia, twin, changes):
    path, nodes = twin(**changes)
    ours, theirs = places(path, nodes, motion=mia, clip="Dance"), places(mia, clip="Dance")
    scale = changes.get("size", 1) * np.array([-1, 1, -1] if "backwards" in changes else 1)
    for start, end in LIMBS:
        assert_allclose(ours[end] - ours[start], scale * (theirs[end] - theirs[start]), atol=1e-5)


FAMILIES = {
    "SMPL": "pelvis spine1 spine2 neck head {}_collar {}_shoulder {}_elbow {}_wrist "
    "{}_hip {}_knee {}_ankle {}_foot",
    "Rigify": "DEF-spine DEF-spine.001 DEF-spine.003 DEF-spine.004 DEF-spine.006 "
    "DEF-shoulder.{} DEF-upper_arm.{} DEF-forearm.{} DEF-hand.{} "
    "DEF-thigh.{} DEF-shin.{} DEF-foot.{} DEF-toe.{}",
}
OURS = "Hips Spine Chest Neck Head {}Shoulder {}Arm {}ForeArm {}Hand {}UpLeg {}Leg {}Foot {}ToeBase"


@pytest.mark.parametrize("family", FAMILIES)
def test_other_names_for_the_ankle_and_the_head(mia, twin, family):
    pairs = list(zip(OURS.split(), FAMILIES[family].split(), strict=True))
    names = {
        ours.format(side): theirs.format(side[0])
        for ours, theirs in pairs
        for side in ("Left", "Right")
    }
    path, nodes = twin(rename=lambda name: names.get(name, name))
    ours, theirs = (rigcompile.bake(each, motion=mia, clip="Dance", at=AT) for each in (path, mia))
    for name, node in nodes.items():
        assert_allclose(
            ours.joints[:, node], theirs.joints[:, list(theirs.joint_names).index(name)], atol=1e-5
        )


def test_a_mirrored_model_moves_the_limbs_on_the_same_side(mia, twin):
    path, nodes = twin(top={"scale": [-1, 1, 1]})
    ours, theirs = places(path, nodes, motion=mia, clip="Dance"), places(mia, clip="Dance")
    for part in ("Hand", "Foot"):
        assert_allclose(ours["Right" + part], theirs["Left" + part], atol=1e-5)


def test_a_model_that_stands_along_z_dances_along_z_and_lends_its_dance_upright(
    mia, twin, tmp_path
):
    path, nodes = twin(top={"rotation": turn("x", 90)})
    ours, theirs = places(path, nodes, motion=mia, clip="Dance"), places(mia, clip="Dance")
    lent = rigcompile.bake(path, motion=mia, clip="Dance", at=[0, *AT]).write(tmp_path / "z.glb")
    back = places(mia, motion=lent)
    for name in ("LeftHand", "RightFoot", "Head"):
        assert_allclose(ours[name], theirs[name][:, [0, 2, 1]] * (1, -1, 1), atol=1e-5)
        assert_allclose(back[name], theirs[name], atol=1e-5)


def test_a_model_with_no_clips_whose_rest_may_be_no_pose_is_retargeted_on_to(mia, twin):
    path, nodes = twin(size=2)
    rig = rigcompile.load(path)
    rig._model = replace(rig._model, rest_is_pose=False, clips=())
    ours, theirs = places(rig, nodes, motion=mia, clip="Dance"), places(mia, clip="Dance")
    for name in ("Hips", "LeftHand", "RightFoot", "Head"):
        assert_allclose(ours[name], 2 * theirs[name], atol=1e-5)


def test_a_capture_without_names_is_matched_by_its_shape(shared, mia, tmp_path):
    named, numbers = shared / "corpus" / "motions" / "cmu_01_01.bvh", count()
    (tmp_path / "a.bvh").write_text(
        re.sub(r"(JOINT|ROOT) \w+", lambda _: f"JOINT j{next(numbers)}", named.read_text())
    )
    ours, theirs = places(mia, motion=tmp_path / "a.bvh"), places(mia, motion=named)
    for start, end in LIMBS:
        assert_allclose(ours[end] - ours[start], theirs[end] - theirs[start], atol=1e-6)


def test_a_rig_twice_the_size_travels_twice_as_far_with_its_feet_on_the_floor(mia, twin):
    path, nodes = twin(size=2)
    ours, theirs = (
        places(path, nodes, motion=mia, clip="WalkForward"),
        places(mia, clip="WalkForward"),
    )
    for name in ("Hips", "LeftFoot", "Head"):
        assert_allclose(ours[name], 2 * theirs[name], atol=1e-5)


def test_a_scene_takes_clips_from_files_and_a_map_overrides_the_match(mia, twin, tmp_path):
    path, _ = twin(extra=True)
    scene = tmp_path / "a.toml"
    scene.write_text(
        f"[actor.a]\nmodel = 'twin.glb'\nplay = 'x'\n"
        f"clip.x = {{ file = '{mia}', source = 'Wave', map = {{ Head = 'Neck' }} }}"
    )
    pairs = rigcompile.explain(scene)["actors"]["a"]["matches"]["mia.glb"]
    assert (pairs["Head"], pairs["LeftForeArm"], pairs["Chest_twist"]) == (
        "Neck",
        "LeftForeArm",
        "Spine to Chest",
    )
    assert (
        rigcompile.build(scene).report["end"]
        == rigcompile.build(path, motion=mia, clip="Wave").report["end"]
        == 1000
    )


def test_a_poor_match_says_what_to_map(mia, tmp_path):
    with pytest.raises(
        RigError, match=r"(?s)map = .*puppet.glb: cannot tell which joints are leftUpperArm"
    ):
        rigcompile.build(mia, motion=puppet().save(tmp_path / "puppet.glb"))


def test_morphs_carry_over_by_name_with_a_gain(mia, twin):
    path, nodes = twin()
    baked = rigcompile.bake(path, motion=mia, clip="Wave", gain=0.25, at=[0])
    assert (np.linalg.inv(baked.joints[0, nodes["Hips"]]) @ [*baked.vertices[0, 0], 1])[
        2
    ] == pytest.approx(0.25)


def test_hands_that_meet_still_meet_on_wider_shoulders(mia, twin, tmp_path):
    clap = [
        {"tip": side + "Hand", "target": [x, 0.8, 0.22]}
        for side, x in (("Left", 0.03), ("Right", -0.03))
    ]
    motion = rigcompile.bake(mia, clip="Idle", ik=clap).write(tmp_path / "clap.glb")
    path, nodes = twin(shoulders=0.08)
    for hands, gap in ((False, 0.22), (True, 0.06)):
        ours = places(path, nodes, motion=motion, hands=hands)
        assert_allclose(norm(ours["LeftHand"] - ours["RightHand"], axis=1), gap, atol=0.003)


@pytest.mark.parametrize(
    "name",
    [
        "mixamorig:LeftForeArm",
        "DEF-forearm.L",
        "forearm_l",
        "Bip001 L Forearm",
        "CC_Base_L_Forearm",
        "lForeArm",
        "J_Bip_L_ForeArm",
    ],
)
def test_naming_families(name):
    assert plain_name(name) == ("left", "forearm")


@pytest.mark.parametrize(
    "model",
    [
        "Sintel.glb",
        "VALID_Avatar.glb",
        "CoolBanana.vrm",
        "Mannequiny.glb",
        "KayKit_Knight.glb",
        "CesiumMan.glb",
        None,
    ],
)
def test_the_corpus_plays_every_motion_without_a_map(shared, mia, model):
    corpus = shared / "corpus"
    motions = [(path, 0) for path in sorted((corpus / "motions").iterdir())]
    for motion, clip in [*motions, (corpus / "characters" / "Mesh2Motion_Human.glb", "Dance")]:
        assert (
            limb_errors(corpus / "characters" / model if model else mia, motion, clip).max() < 1
        ), motion.name


@pytest.mark.parametrize("motion", ["cmu_01_01.bvh", "wave_hello.bvh"])
def test_captures_stand_on_the_floor_and_face_the_viewer(shared, mia, motion):
    at = places(mia, motion=shared / "corpus" / "motions" / motion, at=np.linspace(0, 6, 30))
    assert np.median(np.minimum(at["LeftFoot"], at["RightFoot"])[:, 1]) == pytest.approx(
        0.08, abs=0.025
    )
    assert (at["Head"] - at["Hips"])[:, 1].min() > 0.2
    assert (at["LeftUpLeg"] - at["RightUpLeg"])[:, 0].min() > 0.15
