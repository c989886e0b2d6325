import pytest
import trimesh

from rigcompile import RigError
from rigcompile._formats import input_file
from rigcompile._formats.table import read_input, read_model


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.obj", b"Kaydara FBX Binary  \0", "FBX file is damaged"),
        ("a.fbx", "; FBX 7.4.0 project file\n".encode("utf-8-sig"), "FBX file is damaged"),
        ("a.glb", b"BLENDER-v300", r"a \.blend file"),
        ("a.glb", b"7z\xbc\xaf\x27\x1c", "an archive"),
        ("a.toml", b"# arc(0,0,0,1,s,0,1,0,none,true);", "a scene file"),
        ("a.stl", bytes(135), "no faces can be read from it as STL"),
        ("a.bin", bytes(135), r"no model that can be read \(\.glb, \.gltf, .*\.ply\)"),
    ],
)
def test_a_refusal_says_what_the_file_is(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(RigError, match=message):
        read_model(tmp_path / name)


@pytest.mark.parametrize("file_type", ["glb", "stl", "ply"])
def test_binary_formats_are_known_by_their_bytes(tmp_path, monkeypatch, file_type):
    (tmp_path / "a.txt").write_bytes(trimesh.creation.box().export(file_type=file_type))
    monkeypatch.setattr(input_file, "decode_text", lambda data: pytest.fail("it was decoded"))
    assert len(read_model(tmp_path / "a.txt").mesh.faces) == 12


def test_a_script_gives_its_settings(tmp_path):
    arc = "arc(0,0,0.00,1.00,s,0.00,1.00,0,none,true);"
    (tmp_path / "a.in").write_text(f"0\n{arc}\n#\n500 30 120 9000 1\n2,250\n2,100\n0")
    script = read_input(tmp_path / "a.in", False)
    settings = (script.start, script.fps, script.bpm, script.scheme, script.duration)
    assert settings == (500, 30, 120, "parked", 350)
