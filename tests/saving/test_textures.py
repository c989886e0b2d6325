"""A picture that a model links to is one of its inputs, so no output replaces it."""

import pytest
from PIL import Image

import rigcompile
from rigcompile import RigError
from tests import mmd_files as mmd
from tests.documents import TRIANGLE, Document
from tests.formats.fbx_files import FbxFile, record

TEXTURE = "my skin.png"


def gltf(path, uri="my%20skin.png"):
    doc = Document()
    doc.card(doc.material(Image.new("RGB", (1, 1))))
    doc.tree["images"] = [{"uri": uri}]
    doc.save(path)


def fbx(path):
    file = FbxFile()
    node = file.node("a")
    file.mesh(node)
    material = file.add("Material", "skin", to=node)
    name = record("RelativeFilename", TEXTURE)
    file.add("Texture", "", "", name, to=material, on="DiffuseColor")
    path.write_bytes(file.binary())


def pmx(path):
    vertices = [mmd.vertex(point, 0) for point in TRIANGLE]
    bones = [mmd.bone("a", (0, 0, 0))]
    materials = [mmd.material("skin", texture=0)]
    path.write_bytes(mmd.pmx(vertices, bones, materials=materials, textures=[TEXTURE]))


@pytest.mark.parametrize(
    ("name", "write"), [("a.gltf", gltf), ("a.glb", gltf), ("a.fbx", fbx), ("a.pmx", pmx)]
)
def test_a_comparison_does_not_replace_a_texture(tmp_path, name, write):
    texture = tmp_path / TEXTURE
    Image.new("RGB", (2, 2), "red").save(texture)
    content = texture.read_bytes()
    write(tmp_path / name)
    with pytest.raises(RigError, match="made from"):
        rigcompile.compare(tmp_path / name, texture, time=10, width=64)
    assert texture.read_bytes() == content


@pytest.mark.parametrize("uri", ["gone.png", "../outside.png", "a\0.png", "", 7, None])
def test_a_link_that_leads_nowhere_is_no_error(tmp_path, uri):
    gltf(tmp_path / "a.gltf", uri)
    assert rigcompile.compare(tmp_path / "a.gltf", tmp_path / "a.png", time=10, width=64).exists()
