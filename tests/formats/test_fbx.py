"""FBX files, binary and ASCII, against values worked out by hand or with SciPy's rotations."""

import io
import random
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scipy.spatial.transform import Rotation

import rigcompile
from rigcompile import RigError, _limits
from rigcompile._deform.figure import make_figure
from rigcompile._draw.bones import _stick_figure
from rigcompile._formats.table import read_model
from tests.formats.fbx_files import CUBIC, LINEAR, STEPPED, USER, FbxFile, record


@pytest.fixture(params=["binary", "ascii"])
def save(request, tmp_path):
    def write(file, name="a.fbx"):
        (tmp_path / name).write_bytes(getattr(file, request.param)())
        return tmp_path / name

    return write


def shift(vector):
    matrix = np.eye(4)
    matrix[:3, 3] = vector
    return matrix


def spin(degrees, order="xyz"):
    angles = [degrees["xyz".index(letter)] for letter in order]
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_euler(order, angles, degrees=True).as_matrix()
    return matrix


def stretch(scale):
    return np.diag([*scale, 1])


def world_at(path, time):
    model = read_model(path)
    return model.skeleton.world(model.evaluate(model.clips[0], np.array([time])))[0]


@pytest.mark.parametrize(
    ("number", "order"), list(enumerate(["xyz", "xzy", "yzx", "yxz", "zxy", "zyx"]))
)
def test_a_node_follows_the_whole_chain_of_pivots(save, number, order):
    file = FbxFile(version=7500, template={"PostRotation": (5, 15, -25), "RotationActive": 1})
    file.node(
        "a",
        Lcl_Translation=(1, 2, 3),
        Lcl_Rotation=(10, 50, 70),
        Lcl_Scaling=(2, 3, 4),
        RotationOrder=number,
        PreRotation=(30, -20, 40),
        RotationOffset=(0, 1, 0),
        RotationPivot=(2, 0, 1),
        ScalingOffset=(0, 0, 5),
        ScalingPivot=(1, 1, 0),
    )
    rotation = spin((30, -20, 40)) @ spin((10, 50, 70), order) @ spin((5, 15, -25)).T
    rotating = shift((0, 1, 0)) @ shift((2, 0, 1)) @ rotation @ shift((-2, 0, -1))
    scaling = shift((0, 0, 5)) @ shift((1, 1, 0)) @ stretch((2, 3, 4)) @ shift((-1, -1, 0))
    found = read_model(save(file)).skeleton.rest_world[0]
    assert_allclose(found, shift((1, 2, 3)) @ rotating @ scaling, atol=1e-9)


def test_a_pre_rotation_that_is_switched_off_does_nothing(save):
    file = FbxFile()
    file.node("a", PreRotation=(30, 0, 0), RotationActive=0)
    assert_allclose(read_model(save(file)).skeleton.rest_world[0], np.eye(4))


@pytest.mark.parametrize(("front_sign", "z"), [(-1, -0.0508), (1, 0.0508)])
def test_inches_with_z_up_become_metres_with_y_up(save, front_sign, z):
    file = FbxFile(UnitScaleFactor=2.54, UpAxis=2, FrontAxis=1, FrontAxisSign=front_sign)
    file.mesh(file.node("a", Lcl_Translation=(0, 2, 3)))
    points = rigcompile.bake(save(file), rest=True).vertices[0]
    assert_allclose(points[0], (0.0254, 0.0762, z), atol=1e-7)
    assert_allclose(points[1], (0, 0.0762, 1.5 * z), atol=1e-7)


@pytest.mark.parametrize("scale", [(2, 2, 2), (2, 3, 5)])
@pytest.mark.parametrize("keyed", [False, True])
@pytest.mark.parametrize("inherit_type", [0, 1, 2])
def test_inherit_types(save, inherit_type, keyed, scale):
    file = FbxFile()
    parent = file.node("parent", Lcl_Scaling=(2, *scale[1:]) if not keyed else (1, *scale[1:]))
    placed = {"Lcl_Translation": (1, 1, 0), "Lcl_Rotation": (0, 0, 30)}
    file.node("child", parent, InheritType=inherit_type, **placed)
    _, layer = file.take()
    if keyed:
        file.curve(layer, (parent, "Lcl Scaling", "X"), {0: 1, 1: 3})

    position = shift((scale[0], scale[1], 0))
    rotation = spin((0, 0, 30))
    expected = [rotation @ stretch(scale), stretch(scale) @ rotation, rotation][inherit_type]
    assert_allclose(world_at(save(file), 0.5)[1], position @ expected, atol=1e-9)


def test_a_geometric_transform_moves_the_mesh_and_not_the_children(save):
    file = FbxFile()
    node = file.node("a", GeometricTranslation=(0, 0, 7), GeometricScaling=(2, 2, 2))
    file.mesh(node)
    file.node("child", node)
    baked = rigcompile.bake(save(file), rest=True)
    assert_allclose(baked.vertices[0, 0], (2, 0, 7))
    assert_allclose(baked.joints[0, 1], np.eye(4))


def character():
    file = FbxFile()
    geometry = file.mesh(file.node("body", Lcl_Translation=(0, 0, 9)))
    bones = [file.node(f"bone{i}", Lcl_Translation=(i, 0, 0)) for i in range(5)]
    skin = file.add("Deformer", "", "Skin", to=geometry)
    for bone in bones[:-1]:
        file.cluster(skin, bone, {0: 3.0})
    file.cluster(skin, bones[-1], {0: 3.0, 1: 0.5, 99: 1.0}, translation=(0, -5, 0))
    _, layer = file.take()
    file.curve(layer, (bones[-1], "Lcl Rotation", "Z"), {0: 0, 1: 90}, flags=CUBIC)
    file.channel(geometry, [(0, 0, 1)], [100])
    return file


def test_a_skin_has_any_number_of_weights_and_leaves_the_unweighted_on_their_node(save):
    points = rigcompile.bake(save(character()), rest=True).vertices[0]
    assert_allclose(points, [(3, -1, 0), (4, -4, 0), (0, 0, 10)], atol=1e-6)


@pytest.mark.parametrize(
    ("percent", "offset"), [(25, (0.5, 0)), (75, (0.5, 1)), (150, (-1, 4)), (-50, (-1, 0))]
)
def test_in_betweens_are_passed_through_and_the_ends_carry_on(save, percent, offset):
    file = FbxFile()
    channel = file.channel(file.mesh(file.node("a")), [(0, 0, 2), (0, 1, 0)], [100, 50])
    _, layer = file.take()
    file.curve(layer, (channel, "DeformPercent", "DeformPercent"), {0: 0, 1: 2 * percent})
    path = save(file)
    assert read_model(path).morph_names == ("smile@50", "smile")
    assert_allclose(rigcompile.bake(path, clip=0, at=[0.5]).vertices[0, 0], (1, *offset), atol=1e-6)


def test_blenders_full_weights_are_by_vertex(save):
    file = FbxFile(creator="Blender (stable FBX IO)")
    file.channel(file.mesh(file.node("a")), [(0, 8, 0)], [25], percent=50.0)
    assert_allclose(rigcompile.bake(save(file), rest=True).vertices[0, 0], (1, 1, 0))


# Both handles are 0.9 of the span long.
_WEIGHTS = np.uint32(9000 << 16 | 9000).view(np.float32)


@pytest.mark.parametrize(
    ("flags", "attributes", "time", "expected"),
    [
        (LINEAR, (0, 0, 0, 0), 0.25, 1),
        (STEPPED, (0, 0, 0, 0), 0.99, 0),
        (STEPPED | 0x100, (0, 0, 0, 0), 0.01, 4),
        # Hermite's midpoint is the mean, plus an eighth of the difference of the slopes.
        (USER, (6, -2, 0, 0), 0.5, 3),
        # Automatic slopes are 4 at the start, and (6 - 0) / 2 at the middle key.
        (CUBIC | 0x2100, (0, 0, 0, 0), 0.5, 2.125),
        # Without overshoot, the start is flat.
        (CUBIC | 0x6100, (0, 0, 0, 0), 0.5, 1.625),
        # A tension of 1 flattens every key.
        (CUBIC | 0x200, (1, 0, 0, 0), 0.2, 4 * 0.104),
        # At Bezier's t = 0.5, the value is (0 + 3 * 0.9 * 6 + 3 * 4 + 4) / 8.
        (USER | 0x3000000, (6, 0, _WEIGHTS, 0), 0.5, 4.025),
    ],
)
def test_keys(save, flags, attributes, time, expected):
    file = FbxFile()
    target = (file.node("a", Lcl_Translation=(0, 7, 0)), "Lcl Translation", "X")
    _, layer = file.take(stop=2)
    file.curve(layer, target, {0: 0, 1: 4, 2: 6}, flags=flags, attributes=attributes)
    assert_allclose(world_at(save(file), time)[0, :3, 3], (expected, 7, 0), atol=1e-5)


@pytest.mark.parametrize(("letter", "x"), [("C", 5), ("R", 1), ("A", 6), ("M", 4), ("K", 6)])
def test_extrapolation(save, letter, x):
    file = FbxFile()
    _, layer = file.take(stop=2)
    rule = record("Post-Extrapolation", children=[record("Type", letter)])
    file.curve(layer, (file.node("a"), "Lcl Translation", "X"), {0: 0, 1: 5}, rule)
    assert world_at(save(file), 1.2)[0, 0, 3] == pytest.approx(x)


def test_a_whole_turn_between_two_keys_is_kept(save):
    file = FbxFile()
    _, layer = file.take(start=2, stop=3)
    file.curve(layer, (file.node("a"), "Lcl Rotation", "Y"), {2: 0, 3: 360})
    assert_allclose(world_at(save(file), 2.25)[0], spin((0, 90, 0)), atol=1e-6)


@pytest.mark.parametrize("order", range(6))
def test_an_additive_layer_composes_its_weighted_rotation(save, order):
    file = FbxFile()
    node = file.node("a", RotationOrder=order)
    stack, base = file.take()
    file.curve(base, (node, "Lcl Rotation", "Y"), {0: 50})
    upper = file.add("AnimationLayer", "upper", to=stack, Weight=50.0)
    file.curve(upper, (node, "Lcl Rotation", "Z"), {0: 80})
    assert_allclose(world_at(save(file), 0)[0], spin((0, 50, 0)) @ spin((0, 0, 40)), atol=1e-9)


def test_mixamos_take_is_named_after_the_file_and_plays_before_an_empty_one(save):
    file = FbxFile()
    hips = file.node("mixamorig:Hips")
    file.node('名前 "1"', hips, Lcl_Translation=(0, 1, 0))
    file.take("Take 001", stop=3)
    _, layer = file.take("mixamo.com")
    file.curve(layer, (hips, "Lcl Rotation", "Z"), {0: 0, 1: 180})
    path = save(file, "Samba Dancing.fbx")

    model = read_model(path)
    assert model.mesh is None
    assert model.skeleton.names == ("mixamorig:Hips", '名前 "1"')
    assert [(c.name, c.duration) for c in model.clips] == [("Take 001", 0), ("Samba Dancing", 1)]
    assert_allclose(rigcompile.bake(path, at=[0.5]).joints[0, 1, :3, 3], (-1, 0, 0), atol=1e-6)


@pytest.mark.parametrize("embedded", [True, False])
def test_materials_and_textures(save, tmp_path, embedded):
    png = io.BytesIO()
    Image.new("RGB", (1, 1), (10, 20, 30)).save(png, "PNG")
    uvs = [
        record("MappingInformationType", "ByPolygonVertex"),
        record("ReferenceInformationType", "IndexToDirect"),
        record("UV", np.array([0, 0, 0.5, 0.25])),
        record("UVIndex", np.array([1, 0, 0, 0, 0, 0, 0], np.int32)),
    ]
    slots = [record("MappingInformationType", "ByPolygon"), record("Materials", np.array([1, 0]))]
    layers = [
        record("LayerElementUV", children=uvs),
        record("LayerElementMaterial", children=slots),
    ]
    file = FbxFile()
    node = file.node("a")
    points = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (5, 5, 5)]
    file.mesh(node, *layers, points=points, indices=(0, 1, 2, -4, 2, 1, -1))
    file.add("Material", "red", to=node, DiffuseColor=(1, 0, 0))
    skin = file.add("Material", "skin", to=node)
    name = record("RelativeFilename", "C:\\Users\\me\\Skin.png")
    texture = file.add("Texture", "", "", name, to=skin, on="DiffuseColor")
    if embedded:
        file.add("Video", "", "", record("Content", png.getvalue()), to=texture)
    else:
        (tmp_path / "Textures").mkdir()
        (tmp_path / "Textures" / "skin.PNG").write_bytes(png.getvalue())

    mesh = read_model(save(file)).mesh
    assert len(mesh.vertices) == 4
    assert mesh.face_parts.tolist() == [1, 1, 0]
    assert mesh.parts[0].material.colour == (1, 0, 0, 1)
    assert mesh.parts[1].material.texture().tolist() == [[[10, 20, 30, 255]]]
    assert mesh.corner_uvs[0, :2].tolist() == [[0.5, 0.75], [0, 1]]


def test_version_6_is_refused_with_the_way_out(save):
    with pytest.raises(RigError, match=r"version 6\.1, .* FBX 2011 or later"):
        read_model(save(FbxFile(version=6100)))


def test_a_cycle_is_refused(save):
    file = FbxFile()
    file.node("b", file.node("a", parent=2))
    with pytest.raises(RigError, match="its own ancestor"):
        read_model(save(file))


def test_a_polygon_past_the_vertices_is_refused(save):
    file = FbxFile()
    file.mesh(file.node("a"), indices=(0, 1, -4))
    with pytest.raises(RigError, match="names vertex 3, of 3"):
        read_model(save(file))


@pytest.mark.parametrize("limit", ["FBX_RECORDS", "FBX_ARRAY_VALUES", "NODES", "VERTICES", "KEYS"])
def test_limits(save, monkeypatch, limit):
    path = save(character())
    monkeypatch.setattr(_limits, limit, 2)
    with pytest.raises(RigError, match="past the limit of 2"):
        world_at(path, 0)


def test_a_file_that_is_cut_short_is_refused(save):
    path = save(character())
    whole = path.read_bytes()
    for length in range(30, len(whole) - 20, 97):
        path.write_bytes(whole[:length])
        with pytest.raises(RigError, match="FBX file is damaged"):
            read_model(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_ascii_reads_alike_however_it_is_saved(tmp_path, encoding):
    file = FbxFile()
    file.node("左手的骨头", Lcl_Translation=(1, 2, 3))
    without_comment = file.ascii().decode().partition("\n")[2]
    (tmp_path / "a.txt").write_bytes(without_comment.replace("\n", "\r\n").encode(encoding))
    skeleton = read_model(tmp_path / "a.txt").skeleton
    assert skeleton.names == ("左手的骨头",)
    assert skeleton.rest.translation.tolist() == [[[1, 2, 3]]]


@pytest.mark.filterwarnings("error")
def test_a_mutated_file_is_read_or_refused(save):
    path = save(character())
    whole = path.read_bytes()
    choices = random.Random(7)
    for _ in range(300):
        mutated = bytearray(whole)
        for _ in range(choices.randint(1, 3)):
            mutated[choices.randrange(len(whole))] = choices.choice(b'\0\1\x7f\xff09-e.,"{}*')
        path.write_bytes(mutated)
        with suppress(RigError):
            assert np.isfinite(rigcompile.bake(path, clip=0, at=[0.5]).joints).all()


def test_a_shape_of_version_7_1_is_inside_its_geometry(save):
    file = FbxFile(version=7100)
    arrays = [record("Indexes", np.zeros(1, np.int32)), record("Vertices", np.array([0, 8.0, 0]))]
    geometry = file.mesh(file.node("a"), record("Shape", "smile", children=arrays))
    _, layer = file.take()
    file.curve(layer, (geometry, "smile", "smile"), {0: 0, 1: 50})
    assert_allclose(rigcompile.bake(save(file), clip=0, at=[0.5]).vertices[0, 0], (1, 2, 0))


def test_a_binary_file_saved_from_notepad_is_called_damaged(tmp_path):
    (tmp_path / "a.fbx").write_bytes(character().binary().replace(b"\0", b" "))
    with pytest.raises(RigError, match="text editor"):
        read_model(tmp_path / "a.fbx")


def test_a_motions_control_rig_is_not_drawn(save):
    file = FbxFile()
    file.node("head", file.node("hips"), Lcl_Translation=(0, 1, 0))
    controls = file.add("Model", "controls", "Null", to=0)
    file.add("Model", "wrist", "IKEffector", to=controls, Lcl_Translation=(1, 1, 0))
    figure = make_figure(read_model(save(file)), (), dual_quaternions=False)
    assert _stick_figure(figure).edges.tolist() == [[0, 1]]


@pytest.mark.parametrize(
    ("skinning_type", "blend", "option", "radius", "warns"),
    [
        ("Linear", (), None, 0.5, False),
        ("DualQuaternion", (), None, 1, False),
        ("DualQuaternion", (), "linear", 0.5, False),
        ("Blend", (1, 1, 1), None, 1, False),
        ("Blend", (1, 1, 0), None, 1, True),
        ("Blend", (0, 0, 0.5), None, 0.5, True),
    ],
)
def test_a_skin_blends_as_the_file_says(save, skinning_type, blend, option, radius, warns):
    file = FbxFile()
    method = [record("SkinningType", skinning_type)]
    if blend:
        method.append(record("BlendWeights", np.array(blend, float)))
    skin = file.add("Deformer", "", "Skin", *method, to=file.mesh(file.node("body")))
    for angle in (-60, 60):
        file.cluster(skin, file.node(f"bone{angle}", Lcl_Rotation=(0, 0, angle)), {0: 1.0})
    path = save(file)
    baked = rigcompile.bake(path, rest=True, skinning=option)
    assert_allclose(baked.vertices[0, 0], (radius, 0, 0), atol=1e-6)
    assert bool(read_model(path).warnings) == warns


def test_weights_without_a_bone_are_warned_of(save):
    file = FbxFile()
    skin = file.add("Deformer", "", "Skin", to=file.mesh(file.node("body")))
    file.cluster(skin, 0, {0: 1.0})
    (warning,) = read_model(save(file)).warnings
    assert "the scene's root" in warning


def test_hidden_meshes_are_drawn_only_if_a_scene_shows_them(save, tmp_path):
    file = FbxFile()
    group = file.node("group", Visibility=0.0)
    nodes = {
        "plain": file.node("plain", file.node("unshown parent", Show=0)),
        "child": file.node("child", group),
        "apart": file.node("apart", group, **{"Visibility Inheritance": 0}),
        "unshown": file.node("unshown", Show=0),
        "layered": file.node("layered"),
        "keyed": file.node("keyed", Visibility=0.0),
    }
    for node in nodes.values():
        file.mesh(node)
    file.connect(nodes["layered"], file.add("CollectionExclusive", "", "DisplayLayer", Show=0))
    _, layer = file.take()
    file.curve(layer, (nodes["keyed"], "Visibility", "Visibility"), {0: 0, 1: 1}, flags=STEPPED)
    path = save(file)

    hidden, blinking = read_model(path).warnings
    assert hidden.endswith(": child, layered, unshown.")
    assert "always drawn: keyed." in blinking
    assert len(rigcompile.bake(path, rest=True).faces) == 3
    scene = '[song]\nbpm = 120\n[actor.a]\nmodel = "a.fbx"\nshow = { child = true }\n'
    (tmp_path / "scene.toml").write_text(scene)
    assert len(rigcompile.bake(tmp_path / "scene.toml", at=[0]).faces) == 4


def test_a_file_whose_meshes_are_all_hidden_is_drawn(save):
    file = FbxFile()
    file.mesh(file.node("a", Visibility=0.0))
    assert len(rigcompile.bake(save(file), rest=True).faces) == 1


@pytest.mark.parametrize("folder", ["source", "source/a.fbm", "textures"])
def test_a_zipped_file_finds_its_texture(tmp_path, folder):
    png = io.BytesIO()
    Image.new("RGB", (1, 1), (10, 20, 30)).save(png, "PNG")
    file = FbxFile()
    node = file.node("a")
    file.mesh(node)
    name = record("RelativeFilename", "..\\..\\Desktop\\Skin.png")
    file.add("Texture", "", "", name, to=file.add("Material", "skin", to=node), on="DiffuseColor")
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("source/a.fbx", file.binary())
        archive.writestr(f"{folder}/skin.png", png.getvalue())
    material = read_model(tmp_path / "a.zip").mesh.parts[0].material
    assert material.texture().tolist() == [[[10, 20, 30, 255]]]
