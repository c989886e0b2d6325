import numpy as np
import pygltflib
import pytest
import trimesh
from numpy.testing import assert_allclose

import rigcompile
from tests.documents import Document


@pytest.mark.parametrize(
    "model",
    [
        "characters/Fox_meshopt.glb",
        "characters/CesiumMan_Draco/CesiumMan_Draco.gltf",
        "conformance/SimpleMorph/SimpleMorph.gltf",
    ],
)
def test_compressed_and_split_files_round_trip(shared, tmp_path, model):
    baked = rigcompile.bake(shared / "corpus" / model, fps=5)
    again = rigcompile.bake(baked.write(tmp_path / "out.glb"), at=baked.times / 1000)
    assert_allclose(again.vertices, baked.vertices, atol=1e-5 * abs(baked.vertices).max())


def test_a_scene_becomes_one_clip_that_other_tools_open(mia, tmp_path):
    baked = rigcompile.bake(mia.with_name("demo.toml"), actor="mia", hide=["Tail"], fps=6)
    path = baked.write(tmp_path / "out.glb")
    assert [clip.name for clip in pygltflib.GLTF2.load(path).animations] == ["demo"]
    assert sum(len(mesh.faces) for mesh in trimesh.load(path).dump()) == len(baked.faces)
    assert rigcompile.load(path).describe()["clips"][0]["duration"] == 12
    assert_allclose(
        rigcompile.bake(path, at=baked.times / 1000).vertices, baked.vertices, atol=1e-5
    )


@pytest.mark.parametrize("total", [1, 0.99, 2])
def test_skin_weights_are_written_with_a_sum_of_one(tmp_path, total):
    doc = Document()
    attributes = doc.influences([[0, 1]] * 3, [[total / 4, total / 4]] * 3)
    attributes |= doc.influences([[2]] * 3, [[total / 2]] * 3, number=1)
    skin = doc.skin([doc.node() for _ in range(3)])
    doc.node(mesh=doc.mesh(attributes=attributes), skin=skin)
    path = rigcompile.bake(doc.save(tmp_path / "a.gltf")).write(tmp_path / "out.glb")

    gltf = pygltflib.GLTF2.load(path)
    written = gltf.meshes[0].primitives[0].attributes
    assert (attributes["WEIGHTS_0"] == written.WEIGHTS_0) == (total == 1)
    for accessor, expected in (
        (written.WEIGHTS_0, [0.25, 0.25, 0, 0]),
        (written.WEIGHTS_1, [0.5, 0, 0, 0]),
    ):
        view = gltf.bufferViews[gltf.accessors[accessor].bufferView]
        assert_allclose(np.frombuffer(gltf.binary_blob(), "<f4", 4, view.byteOffset), expected)


def test_the_model_is_never_overwritten(cube):
    with pytest.raises(rigcompile.RigError, match="made from"):
        rigcompile.bake(cube).write(cube)


def test_a_meshopt_view_whose_fallback_buffer_is_missing_is_refused(tmp_path):
    doc = Document()
    doc.node(mesh=doc.mesh())
    stream = {"buffer": 0, "byteLength": 4, "byteStride": 4, "count": 1, "mode": "ATTRIBUTES"}
    doc.view(bytes(4), buffer=7, extensions={"EXT_meshopt_compression": stream})
    baked = rigcompile.bake(doc.save(tmp_path / "a.glb"))
    with pytest.raises(rigcompile.RigError, match="names buffer 7, which it does not have"):
        baked.write(tmp_path / "out.glb")
    assert not (tmp_path / "out.glb").exists()
