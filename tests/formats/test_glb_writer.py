import pygltflib
import pytest
import trimesh
from numpy.testing import assert_allclose

import rigcompile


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


def test_the_model_is_never_overwritten(cube):
    with pytest.raises(rigcompile.RigError, match="made from"):
        rigcompile.bake(cube).write(cube)
