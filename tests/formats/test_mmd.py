"""PMX, PMD, VMD and VPD. The expected values are worked out from the geometry."""

import io
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import rigcompile
from rigcompile import RigError
from rigcompile._formats.table import read_model
from rigcompile._humanoid.roles import find_roles
from rigcompile._retarget.transfer import face_clip
from tests import mmd_files as mmd
from tests.mmd_files import about, bone, key, morph, pmx, vertex, vmd

TRIANGLE = ((1, 0, 0), (0, 1, 0), (0, 0, 2))
SQUAT = [key("センター", 0), key("センター", 30, (0, -2, 0))]
POSE = "Vocaloid Pose Data file\n\nm.osm;\n1; // 総数\n\nBone0{腕\n 1,2,3; // t\n 0,0,0,1;\n}\n"


@pytest.fixture
def bake(tmp_path):
    def run(model, *motions, at=1.0, **options):
        paths = [tmp_path / f"file{index}" for index in range(1 + len(motions))]
        for path, data in zip(paths, (model, *motions), strict=True):
            path.write_bytes(data)
        return rigcompile.bake(paths[0], motion=paths[1:], at=at, **options)

    return run


def joint(baked, name, frame=0):
    return baked.joints[frame, list(baked.joint_names).index(name), :3, 3]


def prop(*bones, **sections):
    return pmx([vertex(point, len(bones) - 1) for point in TRIANGLE], bones, **sections)


def test_z_is_mirrored_and_the_winding_reversed(bake):
    baked = bake(prop(bone("腕", (0, 0, 0))), vmd([key("腕", 0, (0, 0, 3), about("y", 90))]))
    # In left-handed axes, a right angle about y takes +x to -z.
    assert np.allclose(baked.vertices[0], [(0, 0, -2), (0, 1, -3), (2, 0, -3)], atol=1e-6)
    assert baked.faces.tolist() == [[2, 1, 0]]


def test_a_span_takes_its_later_keys_curve_and_keys_may_be_unsorted_or_repeated(bake):
    eased = key("腕", 30, (8, 0, 0), curve=(127, 0, 127, 0))
    keys = [key("腕", 30, (99, 0, 0)), eased, key("腕", 0)]
    # Halfway along that Bezier curve, x is 7/8 and y is 1/8.
    baked = bake(prop(bone("腕", (0, 0, 0))), vmd(keys), at=[7 / 8, 5])
    assert np.allclose(baked.joints[:, 0, 0, 3], [1, 8])


def test_a_name_cut_within_a_character_matches(bake):
    name = "あいうえおかきくけ"
    assert joint(bake(prop(bone(name, (0, 0, 0))), vmd([key(name, 0, (1, 0, 0))])), name)[0] == 1


def test_ik_bends_the_knee_forwards_and_the_d_bones_follow(bake):
    baked = bake(mmd.humanoid(), vmd(SQUAT))
    # The hip is 8 above the ankle, so two 3-4-5 triangles put the knee 3 in front.
    assert np.allclose(joint(baked, "左ひざD"), (1, 5, 3), atol=0.01)
    assert np.allclose(baked.vertices[0, 0], (1, 1, 0), atol=0.01)


@pytest.mark.parametrize("drop", [-1, 0, 0.01, 0.5, 2, 6])
def test_a_straight_leg_bends_to_a_goal_in_line_with_it(bake, drop):
    baked = bake(mmd.humanoid(knee_z=0), vmd([key("センター", 0, (0, -drop, 0))]))
    half_reach = min(5 - drop / 2, 5)
    knee = (1, 11 - drop - half_reach, (25 - half_reach**2) ** 0.5)
    assert np.allclose(joint(baked, "左ひざ"), knee, atol=0.01)


def test_an_ik_switch_holds_from_its_key(bake):
    baked = bake(mmd.humanoid(), vmd(SQUAT, switches=[("左足ＩＫ", 30, 0)]), at=[0.99, 1])
    heights = [joint(baked, name, frame)[1] for name in ("左足首", "右足首") for frame in (0, 1)]
    assert np.allclose(heights, [1, -1, 1, 1], atol=0.01)


def test_appends_follow_the_deform_order_and_may_be_negative(bake):
    bones = [
        bone("a", (0, 0, 0)),
        bone("late", (0, 0, 0), layer=1, append=(2, -1)),
        bone("half", (0, 0, 0), append=(0, 0.5)),
    ]
    baked = bake(prop(*bones), vmd([key("a", 0, rotation=about("z", 60))]))
    assert np.allclose(baked.joints[0, 1, :3, 0], (0.75**0.5, -0.5, 0))


def test_a_twist_bone_keeps_the_angle_about_its_own_axis(bake):
    motion = vmd([key("捩", 0, rotation=(0.5, 0.5, 0, 0.5**0.5))])
    baked = bake(prop(bone("捩", (0, 0, 0), axis=(0, 2, 0))), motion)
    assert np.allclose(baked.vertices[0, 0], (0, 0, 1), atol=1e-6)


@pytest.mark.parametrize(("centre", "radius"), [((0, 0, 0), 2), (None, 1)])
def test_sdef_keeps_the_radius_that_linear_blending_loses(bake, centre, radius):
    vertices = [vertex(point, 0, 1, centre) for point in TRIANGLE]
    bones = [bone("a", (0, 0, 0)), bone("b", (0, 0, 0), 0)]
    model = pmx(vertices, bones, morphs=[morph("m", 1, "H3f", (0, 1, 0, 0))])
    motion = vmd([key("b", 0, rotation=about("z", 120))], [("m", 0, 1)])
    expected = radius * np.array([0.5, 0.75**0.5, 0])
    assert np.allclose(bake(model, motion).vertices[0, 0], expected, atol=1e-5)

    staged = bake(model, motion, space="stage", mirror=True)
    on_stage = staged.joints[0, 0] @ np.append(expected, 1)
    assert np.allclose(staged.vertices[0, 0], on_stage[:3], atol=1e-4)


def test_a_group_scales_its_vertex_and_bone_morphs(bake):
    morphs = [
        morph("v", 1, "H3f", (0, 4, 0, 0)),
        morph("b", 2, "h7f", (0, 0, 0, 8, *about("z", 180))),
        morph("uv", 3, "H4f", (0, 1, 1, 0, 0)),
        morph("group", 0, "hf", (4, 0.25), (1, 1), (2, 1), (3, 1)),
        morph("inner", 0, "hf", (0, 2), (3, 1)),
    ]
    baked = bake(prop(bone("a", (0, 0, 0)), morphs=morphs), vmd(morphs=[("group", 0, 0.5)]))
    assert np.allclose(np.abs(baked.vertices[0, 0]), (0, 2, 4), atol=1e-5)


@pytest.mark.parametrize("keyed", [0, 1])
def test_a_scene_keys_a_bone_morph_in_place_of_the_motions_weight(tmp_path, keyed):
    bones = [bone("a", (0, 0, 0)), bone("copy", (0, 0, 0), append=(0, 1))]
    morphs = [morph("b", 2, "h7f", (0, 8, 0, 0, *about("z", 120))), morph("g", 0, "hf", (0, 0.5))]
    (tmp_path / "m.pmx").write_bytes(prop(*bones, morphs=morphs))
    (tmp_path / "m.vmd").write_bytes(vmd(morphs=[("g", 0, keyed)]))
    actor = '[actor.a]\nmodel = "m.pmx"\nmotion = "m.vmd"\nmorph = { g = 0.5 }\n'
    (tmp_path / "scene.toml").write_text(f"[song]\nbpm = 120\n{actor}")
    baked = rigcompile.bake(tmp_path / "scene.toml", at=[0])
    assert np.allclose(joint(baked, "a"), (2, 0, 0))
    assert np.allclose(baked.vertices[0, 0], (0.75**0.5, 0.5, 0), atol=1e-6)


def test_pmd_copies_rotations_and_indexes_morphs_through_its_base(bake):
    model = mmd.pmd(TRIANGLE, [("両目", (0, 0, 0), -1, 0, 0), ("左目", (0, 0, 0), -1, 5, 0)])
    baked = bake(model, vmd([key("両目", 0, rotation=about("z", 90))], [("あ", 0, 1)]))
    assert np.allclose(baked.vertices[0], [(0, 1, 0), (-1, 0, 0), (-5, 0, -2)], atol=1e-5)


@pytest.mark.parametrize("encoding", ["cp932", "utf-8", "utf-8-sig", "utf-16"])
def test_a_pose_in_any_encoding(bake, encoding):
    baked = bake(prop(bone("腕", (0, 0, 0))), POSE.encode(encoding))
    assert np.allclose(joint(baked, "腕"), (1, 2, -3))


def test_textures_are_found_in_any_letter_case_and_missing_ones_are_named(tmp_path):
    picture = io.BytesIO()
    Image.new("RGB", (2, 2), (255, 0, 0)).save(picture, "TGA")
    (tmp_path / "tex").mkdir()
    (tmp_path / "tex" / "顔.tga").write_bytes(picture.getvalue())
    materials = [mmd.material("face", texture=0), mmd.material("hair", 0, texture=1)]
    data = prop(bone("a", (0, 0, 0)), materials=materials, textures=["TEX\\顔.TGA", "gone.png"])
    (tmp_path / "m.pmx").write_bytes(data)
    model = read_model(tmp_path / "m.pmx")
    assert model.mesh.parts[0].material.texture()[0, 0].tolist() == [255, 0, 0, 255]
    assert "gone.png" in model.warnings[0]


@pytest.mark.parametrize("order", [1, -1])
def test_a_dance_and_its_lips_play_together_despite_their_resting_keys(bake, order):
    dance = vmd(SQUAT, [("あ", 0, 0)])
    lips = vmd([key("センター", 0)], [("あ", 0, 0), ("あ", 60, 1)])
    baked = bake(mmd.humanoid(), *[dance, lips][::order])
    assert np.allclose(baked.vertices[0, 3], (0, 17 - 2 - 0.5, 1))


def test_a_motion_alone_stands_on_the_standard_skeleton(bake):
    baked = bake(vmd(SQUAT))
    assert np.allclose(joint(baked, "左足首"), (0.88, 1.34, 0), atol=0.01)
    assert joint(baked, "左ひざ")[2] > 2


@pytest.mark.parametrize(
    ("motion", "words"),
    [
        (vmd() + mmd.counted([bytes(61)]), "only a camera"),
        (vmd(), "no keys"),
        (vmd([key("尾", 0, (1, 0, 0))]), "no bone or morph"),
        (vmd([key("センター", 4_000_000_000, (1, 0, 0))]), "past the limit"),
        (vmd([key("センター", 0, (np.nan, 0, 0))]), "undefined"),
        (vmd(SQUAT)[:-20], "ends within its bone keys"),
        (POSE.encode("cp932")[:-9], "fewer bones"),
        (POSE.encode("utf-8-sig")[:-9], "fewer bones"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_motion_that_cannot_play_says_why(bake, motion, words):
    with pytest.raises(RigError, match=words):
        bake(mmd.humanoid(), motion)


def test_material_morphs_hide_and_show_parts_by_their_alpha(tmp_path):
    def alpha(amount):
        return (1, 1, 1, amount, *[0] * 24)

    morphs = [
        morph("off", 8, "hB28f", (-1, 0, *alpha(0))),
        morph("on", 8, "hB28f", (1, 1, *alpha(1))),
    ]
    materials = [mmd.material("skin"), mmd.material("blush", 0, alpha=0)]
    (tmp_path / "m.pmx").write_bytes(prop(bone("a", (0, 0, 0)), morphs=morphs, materials=materials))
    shown = read_model(tmp_path / "m.pmx").shown_parts(np.array([[0.0, 0], [1, 0], [0, 1]]))
    assert shown.tolist() == [[True, False], [False, False], [True, True]]


def test_uv_morphs_slide_the_texture_and_move_nothing(tmp_path):
    morphs = [
        morph("wink", 3, "H4f", (1, 0.5, 0.25, 9, 9)),
        morph("shader", 4, "H4f", (1, 9, 9, 9, 9)),
        morph("half", 0, "hf", (0, 0.5)),
    ]
    (tmp_path / "m.pmx").write_bytes(prop(bone("a", (0, 0, 0)), morphs=morphs))
    mesh = read_model(tmp_path / "m.pmx").mesh
    slid = mesh.morphed_uvs(np.array([1.0, 1, 1])) - mesh.corner_uvs
    assert slid.tolist() == [[[0, 0], [0.75, 0.375], [0, 0]]]
    assert not len(mesh.vertices.deltas.vertices)


def test_rigid_bodies_become_springs_and_colliders_of_their_groups(tmp_path):
    bones = [bone("頭", (0, 10, 0)), bone("髪1", (3, 10, 0), 0), bone("髪2", (3, 8, 1), 1)]
    bodies = [
        mmd.body(0, (0, 10, 0), (1, 4, 0), mode=0, angles=(np.pi / 4, 0, 0)),
        mmd.body(0, (0, 0, 0), (1, 0, 0), mode=0, shape=0, group=3),
        mmd.body(1, (3, 9, 0.5), (0.5, 1, 0), mask=1),
        mmd.body(2, (3, 7, 1), (0.5, 1, 0), mask=1),
    ]
    (tmp_path / "m.pmx").write_bytes(prop(*bones, bodies=bodies))
    physics = read_model(tmp_path / "m.pmx").physics
    (chain,) = physics.chains
    assert [(each.joint, each.tail) for each in chain.bones] == [(1, (0, -2, -1)), (2, (0, -2, 0))]
    assert chain.colliders == (0,)
    # A positive angle about x tips the file's +y towards its +z, which is our -z.
    assert np.allclose(physics.colliders[0].end, (0, 2**0.5, -(2**0.5)))


def test_a_vmd_is_retargeted_with_its_pelvis_apart_from_its_spine(tmp_path):
    motion = vmd([*SQUAT, key("下半身", 0, rotation=about("y", 40))])
    (tmp_path / "m.vmd").write_bytes(motion)
    mia = Path(__file__).parents[2] / "assets" / "mia.glb"
    roles = find_roles(read_model(mia))
    rest = rigcompile.bake(mia, rest=True).joints[0, :, :3, 3]
    posed = rigcompile.bake(mia, motion=tmp_path / "m.vmd", at=1).joints[0, :, :3, 3]

    def yaw(part):
        x, _, z = posed[roles["left" + part]] - posed[roles["right" + part]]
        return np.degrees(np.arctan2(z, x))

    assert np.allclose([yaw("UpperLeg"), yaw("UpperArm")], [40, 0], atol=1)
    foot, knee = roles["leftFoot"], roles["leftLowerLeg"]
    leg = rest[roles["leftUpperLeg"], 1] - rest[foot, 1]
    assert abs(posed[foot, 1] - rest[foot, 1]) < 0.02 * leg
    assert posed[knee, 2] - posed[foot, 2] > 0.15 * leg


def test_another_motion_moves_an_mmd_models_d_bones_and_takes_lips_from_a_vmd(tmp_path):
    mia = Path(__file__).parents[2] / "assets" / "mia.glb"
    (tmp_path / "m.pmx").write_bytes(mmd.humanoid())
    (tmp_path / "lips.vmd").write_bytes(vmd(morphs=[("あ", 0, 1)]))
    roles = find_roles(read_model(mia))
    options = {"clip": "Dance", "at": [0.3, 0.8]}
    source = rigcompile.bake(mia, **options).joints[..., :3, 3]
    baked = rigcompile.bake(tmp_path / "m.pmx", motion=[mia, tmp_path / "lips.vmd"], **options)
    for frame in (0, 1):
        theirs = source[frame, roles["leftFoot"]] - source[frame, roles["leftLowerLeg"]]
        ours = joint(baked, "左足首D", frame) - joint(baked, "左ひざD", frame)
        assert np.allclose(ours / 5, theirs / np.linalg.norm(theirs), atol=0.01)
        assert np.allclose(joint(baked, "左足首", frame), joint(baked, "左足首D", frame))
        assert np.allclose(joint(baked, "上半身", frame), joint(baked, "下半身", frame))
    assert np.isclose(np.linalg.norm(baked.vertices[0, 3] - baked.vertices[0, 4]), 11**0.5)


def test_lips_and_blinks_reach_morphs_that_have_other_tools_names(tmp_path):
    (tmp_path / "m.pmx").write_bytes(prop(bone("a", (0, 0, 0)), morphs=[morph("x", 1, "")] * 4))
    names = ("Face.vrc_v_aa", "eyeBlinkLeft", "eyeBlinkRight", "browUp")
    ours = replace(read_model(tmp_path / "m.pmx"), morph_names=names)
    (tmp_path / "m.vmd").write_bytes(vmd(morphs=[("あ", 0, 0.25), ("まばたき", 0, 0.5)]))
    theirs = read_model(tmp_path / "m.vmd")
    clip = face_clip(ours, theirs, theirs.clips[0], gain=1)
    assert ours.evaluate(clip, np.zeros(1)).morphs.tolist() == [[0.25, 0.5, 0.5, 0]]


def test_bones_in_a_cycle_are_refused(bake):
    with pytest.raises(RigError, match="own ancestors"):
        bake(prop(bone("a", (0, 0, 0), 1), bone("b", (0, 0, 0), 0)))


@pytest.mark.parametrize("kind", ["pmx", "pmd", "vmd", "vpd"])
def test_a_mutated_file_is_read_or_refused(tmp_path, kind):
    original = {
        "pmx": mmd.humanoid(),
        "pmd": mmd.pmd(TRIANGLE, [("センター", (0, 0, 0), -1, 0, 0), ("目", (0, 0, 0), 0, 5, 0)]),
        "vmd": vmd(SQUAT, [("あ", 3, 1)], [("左足ＩＫ", 9, 0)]),
        "vpd": POSE.encode("cp932"),
    }[kind]
    (tmp_path / "squat.vmd").write_bytes(vmd(SQUAT))
    squat = read_model(tmp_path / "squat.vmd")
    random = np.random.default_rng(7)
    path = tmp_path / f"mutant.{kind}"
    played = 0
    for trial in range(200):
        data = np.frombuffer(original, np.uint8).copy()
        data[random.integers(len(data), size=2)] = random.choice([0, 1, 5, 127, 128, 255], 2)
        path.write_bytes(data[: None if trial % 5 else random.integers(len(data))].tobytes())
        with suppress(RigError):
            model = read_model(path)
            clip = model.clips[0] if model.clips else model.controls.play(squat, 1)
            assert np.isfinite(model.skeleton.world(model.evaluate(clip, np.array([0.5])))).all()
            played += 1
    assert 0 < played < 200


@pytest.mark.parametrize(
    ("stored", "alphas"), [([0, 64, 128, 255], [0, 64, 128, 255]), ([0] * 4, [255] * 4)]
)
def test_the_fourth_byte_of_a_bmp_is_alpha_unless_it_is_all_zero(tmp_path, stored, alphas):
    blue_green_red_alpha = np.array([(30, 20, 10, alpha) for alpha in stored], np.uint8)
    bottom_up = blue_green_red_alpha.reshape(2, 2, 4)[::-1].tobytes()
    header = b"BM" + mmd.pack("I4xI", 70, 54) + mmd.pack("I2i2H24x", 40, 2, 2, 1, 32)
    (tmp_path / "a.bmp").write_bytes(header + bottom_up)
    materials = [mmd.material("shadow", texture=0)]
    data = prop(bone("a", (0, 0, 0)), materials=materials, textures=["a.bmp"])
    (tmp_path / "m.pmx").write_bytes(data)
    texture = read_model(tmp_path / "m.pmx").mesh.parts[0].material.texture()
    assert texture.reshape(4, 4).tolist() == [[10, 20, 30, alpha] for alpha in alphas]
