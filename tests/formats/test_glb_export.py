"""Baking to .glb a model that was no glTF file."""

import io
from dataclasses import replace

import numpy as np
import pygltflib
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import rigcompile
from rigcompile._formats.gltf.export.exporter import export_glb
from rigcompile._formats.table import read_model
from rigcompile._rig.material import Material, Wrap
from rigcompile._rig.mesh import Mesh, MorphDeltas, Part, SkinnedVertices
from rigcompile._rig.model import Model
from rigcompile._rig.pose import Pose
from rigcompile._rig.skeleton import Skeleton
from tests.documents import same_points

BVH = """HIERARCHY
ROOT Hips
{
OFFSET 0 0 0
CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
JOINT Spine
{
OFFSET 0 1 0
CHANNELS 3 Zrotation Xrotation Yrotation
End Site
{
OFFSET 0 1 0
}
}
}
MOTION
Frames: 2
Frame Time: 1
0 0 0 0 0 0 0 0 0
2 0 0 0 0 0 90 0 0
"""
PIXELS = np.array([[[255, 0, 0, 255], [0, 0, 255, 0]]], np.uint8)
POSITIONS = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 2, 0]], np.float32)
JOINTS = 7  # The last is a bone that moves no vertex.
MORPH_WEIGHTS = (0.5, 1.0, -1.0)


def shifted(z):
    matrix = np.eye(4)
    matrix[2, 3] = z
    return matrix


def awkward_model():
    """Make a square and a line that use what glTF cannot say directly, or forbids."""
    rest = Pose(
        translation=np.zeros((1, JOINTS, 3)),
        rotation=np.tile([0.0, 0, 0, 1], (1, JOINTS, 1)),
        scale=np.ones((1, JOINTS, 3)),
        morphs=np.array([[0, 0, 0.25]]),
    )
    names = tuple(f"骨{joint}" for joint in range(JOINTS))
    skeleton = Skeleton(names, np.full(JOINTS, -1), rest, np.ones(JOINTS, bool))
    # Joint 1 is bound in two poses, and binding 7 repeats binding 2.
    vertices = SkinnedVertices(
        positions=POSITIONS,
        bindings=np.array([[1, 2, 3, 4, 5], [6, 3, 3, 3, 3], [2, 7, 2, 0, 0], [0] * 5, [1] * 5]),
        weights=np.array([[0.2] * 5, [1, 0, 0, 0, 0], [0.25, 0.25, 0.5, 0, 0], *[[0.2] * 5] * 2]),
        deltas=MorphDeltas(
            vertices=np.array([3, 3, 4]),
            morphs=np.array([0, 0, 2]),
            offsets=np.array([[0, 0, 2], [0, 0, 4], [0, 0, 1]], np.float32),
        ),
        bound_joints=np.array([0, 1, 2, 3, 4, 5, 1, 2]),
        inverse_binds=np.array([shifted(z) for z in (0, 0, 0, 0, 0, 0, 5, 0)]),
    )
    cloth = Material("布", (1, 0.5, 0.25, 1), lambda: PIXELS, (Wrap.CLAMP, Wrap.MIRROR))
    glass = Material("glass", (1, 1, 1, 0.5), PIXELS.copy)
    mesh = Mesh(
        vertices=vertices,
        parts=(Part(0, "body", cloth), Part(0, "body", glass)),
        faces=np.array([[0, 1, 2], [0, 2, 3]]),
        face_parts=np.array([0, 0]),
        corner_uvs=np.arange(12, dtype=np.float32).reshape(2, 3, 2) / 16,
        corner_colours=np.arange(18, dtype=np.float32).reshape(2, 3, 3) / 32,
        lines=np.array([[3, 4]]),
        line_parts=np.array([1]),
    )
    return Model(
        name="awkward",
        skeleton=skeleton,
        mesh=mesh,
        clips=(),
        morph_names=("あ", "moves bones", "wink"),
        morph_nodes=(0, 0, 0),
    )


def export(model, path):
    """Write a clip of one second, by the end of which joint j has moved j along x."""
    pose = model.skeleton.rest.repeated(2)
    pose.translation[1, :, 0] = np.arange(JOINTS)
    pose.morphs[1] = MORPH_WEIGHTS
    times = np.array([0.0, 1.0])
    path.write_bytes(export_glb(model, model.mesh, clip_name="go", times=times, pose=pose))
    return path


@pytest.fixture
def awkward(tmp_path):
    return export(awkward_model(), tmp_path / "awkward.glb")


def view_bytes(gltf, index):
    view = gltf.bufferViews[index]
    return gltf.binary_blob()[view.byteOffset : view.byteOffset + view.byteLength]


def test_skins_and_morphs_move_the_vertices_as_they_did(awkward):
    moves = [[3, 0, 0], [1, 0, 5], [2, 0, 0], [0, 0, 3], [1, 0, -1]]
    assert_allclose(rigcompile.bake(awkward, at=[1]).vertices[0], POSITIONS + moves, atol=1e-6)
    assert_allclose(rigcompile.bake(awkward, rest=True).vertices[0, 4], [0, 2, 0.25])
    model = read_model(awkward)
    assert model.morph_names == ("あ", "wink")
    assert model.skeleton.names[:JOINTS] == awkward_model().skeleton.names
    assert model.skeleton.in_skin[:JOINTS].all()


def test_the_skin_keeps_the_rules_of_gltf(awkward):
    gltf = pygltflib.GLTF2.load(awkward)
    (skin,) = gltf.skins
    assert len(set(skin.joints)) == len(skin.joints) == JOINTS + 1
    skeleton = read_model(awkward).skeleton
    assert len({skeleton.lineage(joint)[0] for joint in skin.joints}) == 1

    def influences(attributes, name, dtype):
        accessors = [gltf.accessors[getattr(attributes, f"{name}_{n}")] for n in (0, 1)]
        sets = [np.frombuffer(view_bytes(gltf, each.bufferView), dtype) for each in accessors]
        return np.hstack([each.reshape(-1, 4) for each in sets])

    attributes = gltf.meshes[0].primitives[0].attributes
    joints = influences(attributes, "JOINTS", "<u2")
    weights = influences(attributes, "WEIGHTS", "<f4")
    assert_allclose(weights.sum(axis=1), 1, atol=2e-7)
    assert not joints[weights == 0].any()
    for vertex_joints, vertex_weights in zip(joints, weights, strict=True):
        used = vertex_joints[vertex_weights > 0]
        assert len(set(used)) == len(used)


def test_seams_colours_and_textures_come_through(awkward):
    before = awkward_model().mesh
    after = read_model(awkward).mesh
    for name in ("faces", "lines", "corner_uvs", "corner_colours"):
        assert_array_equal(getattr(after, name), getattr(before, name))
    cloth = after.parts[0].material
    assert (cloth.name, cloth.colour, cloth.wraps) == (
        "布",
        (1, 0.5, 0.25, 1),
        (Wrap.CLAMP, Wrap.MIRROR),
    )

    gltf = pygltflib.GLTF2.load(awkward)
    assert [material.alphaMode for material in gltf.materials] == ["MASK", "BLEND"]
    (image,) = gltf.images
    assert_array_equal(Image.open(io.BytesIO(view_bytes(gltf, image.bufferView))), PIXELS)


def test_a_hidden_part_is_left_out(tmp_path):
    model = awkward_model()
    model = replace(model, mesh=model.mesh.only(np.array([False, True])))
    baked = rigcompile.bake(export(model, tmp_path / "line.glb"), at=[1])
    assert_allclose(baked.vertices[0], [[0, 1, 3], [1, 2, -1]], atol=1e-6)
    assert len(baked.faces) == 0


def test_a_capture_keeps_its_joints_and_motion(tmp_path):
    (tmp_path / "a.bvh").write_text(BVH)
    # Two of these instants are one as float32, and glTF forbids keys at the same time.
    baked = rigcompile.bake(tmp_path / "a.bvh", at=[1, 0, 0.5, 0.5 + 1e-10])
    path = baked.write(tmp_path / "out.glb")
    again = rigcompile.bake(path, at=[1])
    assert_array_equal(again.joint_names, baked.joint_names)
    assert_allclose(again.joints[0, :, :3, 3], [[2, 0, 0], [2, 1, 0], [1, 1, 0]], atol=1e-6)
    assert read_model(path).clips[0].tracks[0].times.tolist() == [0, 0.5, 1]


def test_a_clip_of_endless_length_is_refused(tmp_path):
    (tmp_path / "a.bvh").write_text(BVH)
    with pytest.raises(rigcompile.RigError, match="nearer together"):
        rigcompile.bake(tmp_path / "a.bvh", at=[0, 1e100]).write(tmp_path / "out.glb")


@pytest.mark.parametrize("model", ['"a.obj"', '"a.stl"', '"a.ply"', "{ box = [2, 4, 6] }"])
def test_another_tool_opens_a_rigid_model(tmp_path, model):
    box = trimesh.creation.box((2, 4, 6))
    for suffix in ("obj", "stl", "ply"):
        box.export(tmp_path / f"a.{suffix}")
    (tmp_path / "a.toml").write_text(f"[actor.a]\nmodel = {model}")
    baked = rigcompile.bake(tmp_path / "a.toml")
    for _ in range(2):
        path = baked.write(tmp_path / "out.glb")
    assert [each.name for each in tmp_path.glob("out*")] == ["out.glb"]  # sealed, so no backup
    (mesh,) = trimesh.load(path).dump()
    assert same_points(mesh.vertices, box.vertices)
    assert mesh.volume == pytest.approx(48)
    assert_array_equal(rigcompile.bake(path, at=[0]).vertices, baked.vertices[:1])


def test_a_script_keeps_its_lines_and_its_motion(tmp_path):
    rod = "arc(5000,5000,0.50,0.70,s,0.50,0.50,0,none,true);"
    steps = "1,0,0.2,0,0,0,90,1000\n0\n"
    (tmp_path / "rod.in").write_text(f"5000\n{rod}\n#\n0\n10\n100\n30000\n2\n{steps}")
    baked = rigcompile.bake(tmp_path / "rod.in")
    again = rigcompile.bake(baked.write(tmp_path / "out.glb"), at=baked.times / 1000)
    assert np.ptp(baked.vertices, axis=0).max() > 1
    assert_allclose(again.vertices, baked.vertices, atol=1e-5)
