"""Models and motions that are read from inside a zip."""

import io
import json
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

import rigcompile
from rigcompile import RigError, _limits
from rigcompile._formats.input_file import open_file
from rigcompile._formats.table import read_model
from rigcompile._io.files import stamp

CORNERS = np.array([[0, 0, 0], [2, 0, 0], [0, 3, 0]], "<f4")
OBJ = b"v 0 0 0\nv 2 0 0\nv 0 3 0\nf 1 2 3\n"
BVH = b"""HIERARCHY
ROOT Hips { OFFSET 0 0 0 CHANNELS 1 Xrotation End Site { OFFSET 0 1 0 } }
MOTION
Frames: 2
Frame Time: 1
0
9
"""


def zipped(path, files, encoding=None, compression=zipfile.ZIP_DEFLATED):
    """Write a zip. With an encoding, its names are stored in that, without the UTF-8 flag."""
    stand_ins = {}
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", compression) as archive:
        for index, (name, content) in enumerate(files.items()):
            written = name
            if encoding:
                stored = name.encode(encoding)
                written = str(index).ljust(len(stored), "~")
                stand_ins[written.encode()] = stored
            archive.writestr(written, content)
    data = stream.getvalue()
    for stand_in, stored in stand_ins.items():
        data = data.replace(stand_in, stored)
    path.write_bytes(data)
    return path


def triangle_gltf(buffer, image="none.png"):
    primitive = {"attributes": {"POSITION": 0}, "material": 0}
    document = {
        "asset": {"version": "2.0"},
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [primitive]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"uri": buffer, "byteLength": 36}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"source": 0}],
        "images": [{"uri": image}],
    }
    return json.dumps(document).encode()


def test_gltf_finds_its_buffer_and_texture(tmp_path):
    picture = io.BytesIO()
    Image.new("RGB", (1, 1), (10, 20, 30)).save(picture, "PNG")
    files = {
        "pack/source/a.gltf": triangle_gltf("my%20data.bin", "../Textures/Skin.png"),
        "pack/source/my data.bin": CORNERS.tobytes(),
        "pack/textures/skin.PNG": picture.getvalue(),
        "__MACOSX/pack/source/._a.gltf": b"\0\5\26\7",
    }
    path = zipped(tmp_path / "a.zip", files)
    assert read_model(path).mesh.parts[0].material.texture().tolist() == [[[10, 20, 30, 255]]]
    baked = rigcompile.bake(path)
    assert_allclose(baked.vertices[0], CORNERS)
    assert [file.name for file in tmp_path.iterdir()] == ["a.zip"]
    assert_allclose(rigcompile.bake(baked.write(tmp_path / "out.glb")).vertices[0], CORNERS)


def test_a_zipped_model_never_reaches_the_disk(tmp_path):
    (tmp_path / "data.bin").write_bytes(CORNERS.tobytes())
    for uri in ("data.bin", "../data.bin", str(tmp_path / "data.bin")):
        path = zipped(tmp_path / "a.zip", {"a.gltf": triangle_gltf(uri)})
        with pytest.raises(RigError, match="is not in the zip"):
            read_model(path, allow_outside=True)


@pytest.mark.parametrize(
    ("encoding", "folder", "texture"),
    [
        ("cp932", "初音ミク", "ソックス/表情.png"),  # ソ and 表 hold a backslash's byte.
        ("cp932", "model", "顔.png"),  # As GBK, this is 婄.
        ("gbk", "洛天依", "贴图/头发.png"),
        ("utf-8", "初音ミク", "顔.png"),
        (None, "初音ミク", "顔.png"),
    ],
)
def test_names_are_found_in_any_encoding(tmp_path, encoding, folder, texture):
    files = {f"{folder}/a.obj": OBJ, f"{folder}/{texture}": b"pixels"}
    path = zipped(tmp_path / "a.zip", files, encoding)
    file = open_file(path / folder / "a.obj", False)
    assert file.sibling(texture.replace("/", "\\").upper()) == b"pixels"


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp932", ["初音ミク.obj", "鏡音リン.obj"]),
        ("cp932", ["公式配布用/ふっとび　全身無し.obj", "咲夜　ガード.obj"]),
        ("cp932", ["顔.obj", "体.obj"]),
        ("cp932", ["初音ﾐｸ.obj", "ﾈｸﾀｲ.obj"]),
        ("cp932", ["ﾐｸ.obj", "ｽﾃｰｼﾞ.obj"]),
        ("gbk", ["夜兰.obj", "夜.obj"]),  # As Shift-JIS, these are well-spelt katakana.
        ("gbk", ["銀狼.obj", "夜兰.obj"]),
        ("gbk", ["甘雨.obj", "雷電將軍.obj"]),
        ("gbk", ["洛天依.obj", "武器/长剑.obj"]),
    ],
)
def test_several_models_are_listed_and_one_can_be_chosen(tmp_path, encoding, names):
    path = zipped(tmp_path / "a.zip", dict.fromkeys(names, OBJ), encoding)
    with pytest.raises(RigError, match=r'as in "a\.zip/') as refusal:
        read_model(path)
    for name in names:
        assert name in str(refusal.value)
        assert_allclose(rigcompile.bake(path / name).vertices[0], CORNERS)
    with pytest.raises(RigError, match=r'no file named "b\.obj"'):
        read_model(path / "b.obj")


def test_one_zip_gives_a_model_and_a_motion(tmp_path, mia):
    path = zipped(tmp_path / "a.zip", {"a.obj": OBJ, "nod.bvh": BVH})
    assert read_model(path).name == "a.obj"
    assert read_model(path, as_motion=True).clips[0].name == "nod"

    path = zipped(tmp_path / "b.zip", {"mia.glb": mia.read_bytes()})
    expected = rigcompile.bake(mia, motion=str(mia), at=[0.3]).vertices
    assert_allclose(rigcompile.bake(path, motion=str(path), at=[0.3]).vertices, expected)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "holds no model"),
        ({"readme.txt": b"hello"}, r"holds no model or motion that can be read, only readme\.txt"),
        ({"a.blend": b"BLENDER-v300"}, r"a\.blend: this is a \.blend file"),
        ({"source/a.zip": b"PK\x03\x04"}, r"source/a\.zip: this is an archive"),
        ({"a.glb": b""}, "the file is empty"),
    ],
)
def test_a_zip_without_a_model_says_what_it_holds(tmp_path, files, message):
    with pytest.raises(RigError, match=message):
        read_model(zipped(tmp_path / "a.zip", files))


def test_what_is_unpacked_has_a_limit(tmp_path, monkeypatch):
    files = {"a.gltf": triangle_gltf("a.bin"), "a.bin": bytes(1500), "unused.txt": bytes(9000)}
    path = zipped(tmp_path / "a.zip", files)
    needed = len(files["a.gltf"]) + 1500
    monkeypatch.setattr(_limits, "UNPACKED_BYTES", needed)
    read_model(path)
    monkeypatch.setattr(_limits, "UNPACKED_BYTES", needed - 1)
    with pytest.raises(RigError, match="unpacked bytes is past the limit"):
        read_model(path)


def test_passwords_and_other_compressions_are_named(tmp_path):
    path = zipped(tmp_path / "a.zip", {"a.obj": OBJ}, compression=zipfile.ZIP_BZIP2)
    with pytest.raises(RigError, match="other than Deflate"):
        read_model(path)
    data = bytearray(zipped(path, {"a.obj": OBJ}).read_bytes())
    data[data.index(b"PK\x01\x02") + 8] |= 1
    path.write_bytes(data)
    with pytest.raises(RigError, match="needs a password"):
        read_model(path)


def test_a_file_in_a_zip_changes_with_the_zip(tmp_path):
    path = zipped(tmp_path / "a.zip", {"a.obj": OBJ})
    before = stamp(path / "a.obj")
    zipped(path, {"a.obj": OBJ, "b.obj": OBJ})
    assert stamp(path / "a.obj") != before


def test_a_buffer_is_an_input_that_saving_keeps(tmp_path):
    (tmp_path / "a.gltf").write_bytes(triangle_gltf("data.npz"))
    (tmp_path / "data.npz").write_bytes(CORNERS.tobytes())
    with pytest.raises(RigError, match="made from"):
        rigcompile.bake(tmp_path / "a.gltf").write(tmp_path / "data.npz")


def test_a_damaged_zip_is_refused_or_read_rightly(tmp_path):
    files = {"模型/a.gltf": triangle_gltf("a.bin"), "模型/a.bin": CORNERS.tobytes()}
    path = zipped(tmp_path / "a.zip", files)
    whole = path.read_bytes()
    random = np.random.default_rng(0)
    for _ in range(500):
        data = bytearray(whole)
        data[random.integers(len(data))] = random.integers(256)
        path.write_bytes(data)
        try:
            model = read_model(path)
        except RigError:
            continue
        assert_allclose(model.mesh.vertices.positions, CORNERS)
