import codecs
import copy
import json
from contextlib import suppress

import numpy as np
import pytest

import rigcompile
from rigcompile import RigError
from tests.documents import Document, puppet


def with_buffer(folder, uri):
    doc = Document()
    doc.node("初音", mesh=doc.mesh())
    doc.tree["buffers"] = [{"uri": uri, "byteLength": len(doc.blob)}]
    return doc.save(folder / "a.gltf"), doc.blob


@pytest.mark.parametrize(
    ("uri", "name"),
    [
        ("my%20data.bin", "my data.bin"),
        ("100%20 real.bin", "100%20 real.bin"),
        ("bin\\a.bin", "bin/a.bin"),
    ],
)
def test_buffer_names_escaped_or_as_written(tmp_path, uri, name):
    path, blob = with_buffer(tmp_path, uri)
    (tmp_path / "bin").mkdir()
    (tmp_path / name).write_bytes(blob)
    assert rigcompile.load(path).describe()["triangles"] == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_text_encodings(tmp_path, encoding):
    path, blob = with_buffer(tmp_path, "a.bin")
    (tmp_path / "a.bin").write_bytes(blob)
    path.write_bytes(path.read_text(encoding="utf-8").encode(encoding))
    assert rigcompile.load(path).joint_names == ["初音"]


@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
@pytest.mark.parametrize("encoding", ["gbk", "cp932"])
def test_text_in_another_encoding_is_refused_with_its_line(tmp_path, mark, encoding):
    text = '{"asset": {},\n"nodes": [{"name":\n"初音"}]}'
    (tmp_path / "a.gltf").write_bytes(mark + text.encode(encoding))
    with pytest.raises(RigError, match=r"a\.gltf: line 3 is not UTF-8.*Save the file again"):
        rigcompile.load(tmp_path / "a.gltf")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
def test_utf_16_that_is_cut_short_is_refused(tmp_path, encoding):
    (tmp_path / "a.gltf").write_bytes('{"asset": {}}'.encode(encoding)[:-1])
    with pytest.raises(RigError, match=r"UTF-16 text that is damaged or cut short\. Save it"):
        rigcompile.load(tmp_path / "a.gltf")


def test_a_buffer_stays_inside_the_models_folder_unless_allowed(tmp_path):
    (tmp_path / "model").mkdir()
    path, blob = with_buffer(tmp_path / "model", "../a.bin")
    (tmp_path / "a.bin").write_bytes(blob)
    with pytest.raises(RigError, match="--allow-outside"):
        rigcompile.load(path)
    assert rigcompile.load(path, allow_outside=True).describe()["triangles"] == 1


def test_a_buffer_is_never_downloaded(tmp_path):
    with pytest.raises(RigError, match="not a local file"):
        rigcompile.load(with_buffer(tmp_path, "http://localhost/a.bin")[0], allow_outside=True)


def test_required_extensions_are_refused_only_if_they_may_change_geometry(tmp_path):
    doc = puppet()
    doc.tree["extensionsRequired"] = ["KHR_texture_basisu", "KHR_materials_unlit"]
    assert rigcompile.load(doc.save(tmp_path / "a.glb")).clip_names[0] == "One"
    doc.tree["extensionsRequired"].append("ACME_mesh_folding")
    with pytest.raises(RigError, match="ACME_mesh_folding"):
        rigcompile.load(doc.save(tmp_path / "a.glb"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"Kaydara FBX Binary  \0", "FBX"),
        (b"PMX \0\0\0@", "ends within its header"),
        (b"version https://git-lfs.github.com/spec/v1", "Git LFS"),
        (b'{"asset": {"version": "1.0"}}', "version 1.0"),
        (b'{"asset": ', "JSON is invalid"),
        (b"glTF\2\0\0\0\xff\xff\0\0" + bytes(20), "cut short"),
    ],
)
def test_other_files_are_named_for_what_they_are(tmp_path, content, message):
    (tmp_path / "a.glb").write_bytes(content)
    with pytest.raises(RigError, match=message):
        rigcompile.load(tmp_path / "a.glb")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda doc: doc.node(mesh=doc.mesh(indices=[0, 1, 3])), "vertex 3"),
        (lambda doc: doc.node(mesh=doc.mesh([[np.nan] * 3] * 3)), "NaN"),
        (lambda doc: doc.node(mesh=99), "mesh 99"),
        (lambda doc: doc.tree["meshes"].insert(0, 5), r"meshes\.0: .* instance of Mesh\."),
        (lambda doc: doc.tree["nodes"][3].update(children=[0]), "cycle"),
        (lambda doc: doc.tree["nodes"][0].update(children=[1, 2]), "two parents"),
        (lambda doc: doc.tree["accessors"][0].update(count=1000), "needs 12,000"),
        (lambda doc: doc.tree["accessors"][0].update(count=10**12, bufferView=None), "limit"),
        (
            lambda doc: doc.tree["accessors"][0].update(count=3 * 10**7, bufferView=None),
            "30,000,000 vertices",
        ),
        (
            lambda doc: [node.update(scale=[1e9] * 3) for node in doc.tree["nodes"]],
            "endlessly large",
        ),
        (
            lambda doc: doc.tree.update(buffers=[{"byteLength": 9, "uri": "\ud800"}]),
            "not a local file",
        ),
        (lambda doc: doc.clip("Bad", (0, "scale", [1, 0], [[1] * 3] * 2)), "not in order"),
        (
            lambda doc: doc.node(
                mesh=doc.mesh(attributes=doc.influences([[2]] * 3, [[1]] * 3)), skin=doc.skin([0])
            ),
            "joint 2",
        ),
    ],
)
def test_damage_is_named(tmp_path, damage, message):
    damage(doc := puppet())
    with pytest.raises(RigError, match=message):
        rigcompile.load(doc.save(tmp_path / "a.glb"))


def slots(tree):
    for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
        yield tree, key
        if isinstance(value, dict | list):
            yield from slots(value)


def test_a_mutated_document_builds_or_is_refused(tmp_path):
    original, rng, built = Document(), np.random.default_rng(0), 0
    joints = [original.node("Head"), original.node(parent=0, translation=[0, 1, 0])]
    attributes = original.influences([[0, 1]] * 3, [[0.5, 0.5]] * 3)
    material = original.add(
        "materials", {"pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 1]}}
    )
    mesh = original.mesh(
        indices=[0, 1, 2],
        attributes=attributes,
        targets={"Blink": [[0, 0, 1]] * 3},
        material=material,
    )
    node = original.node(mesh=mesh, skin=original.skin(joints, [[0, 0, 0], [0, 1, 0]]))
    original.clip(
        "Clip",
        (1, "translation", [0, 1], [[0, 1, 0], [1, 1, 0]]),
        (node, "weights", [0, 1], [0, 1]),
    )
    for _ in range(600):
        doc = copy.deepcopy(original)
        holder, key = (places := list(slots(doc.tree)))[rng.integers(len(places))]
        holder[key] = json.loads(
            rng.choice(
                [
                    "null",
                    "-1",
                    "0",
                    "1",
                    "2",
                    "5",
                    "1e30",
                    "[]",
                    "{}",
                    '"x"',
                    "true",
                    "0.5",
                    "4294967296",
                ]
            )
        )
        with suppress(RigError):
            built += (
                rigcompile.build(
                    doc.save(tmp_path / "a.glb"), fps=2, style="contour", threads=1
                ).report["arcs"]
                > 0
            )
    assert 0 < built < 600


def test_the_lines_of_all_copies_count_towards_the_limit(tmp_path):
    doc = Document()
    mesh = doc.mesh(indices=np.tile([0, 1], 100_000), mode=1)
    for _ in range(101):
        doc.node(mesh=mesh)
    with pytest.raises(RigError, match="10,100,000 lines"):
        rigcompile.load(doc.save(tmp_path / "a.glb"))


def test_a_refusal_spells_the_choices_as_the_file_must(tmp_path):
    doc = Document()
    doc.clip("Go", (doc.node(), "translation", [0], [[0, 0, 0]], "linear"))
    with pytest.raises(RigError, match="input should be 'STEP', 'LINEAR' or 'CUBICSPLINE'"):
        rigcompile.load(doc.save(tmp_path / "a.gltf"))
