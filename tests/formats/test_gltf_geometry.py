import json

import DracoPy
import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose
from scipy.spatial import cKDTree

import rigcompile
from tests.documents import TRIANGLE, Document, same_points, turn

SQUARE = [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]]


@pytest.fixture
def posed(tmp_path):
    return lambda doc, **options: rigcompile.bake(
        doc.save(tmp_path / "a.glb"), **(options or {"rest": True})
    ).vertices[0]


def test_only_joints_place_a_skinned_mesh(posed):
    doc = Document()
    joint = doc.node(parent=doc.node(rotation=turn("z", 90)), translation=[3, 0, 0])
    mesh = doc.mesh(attributes=doc.influences([[0]] * 3, [[1]] * 3))
    doc.node(mesh=mesh, skin=doc.skin([joint], [[1, 0, 0]]), translation=[50, 50, 50])
    assert same_points(posed(doc), [[0, 2, 0], [0, 3, 0], [-1, 2, 0]])


def test_every_influence_set_counts_and_weights_are_normalised(posed):
    doc = Document()
    joints = [doc.node(translation=[0, 0, z]) for z in range(6)]
    first = doc.influences([[0, 1, 2, 3], [2], [3]], [[2, 2, 2, 2], [0.5], [0]])
    second = doc.influences([[4, 5], [999], [0]], [[2, 2], [0], [0]], 1)
    doc.node(mesh=doc.mesh(attributes=first | second), skin=doc.skin(joints))
    # The vertex without weight follows its first joint.
    assert same_points(posed(doc), [[0, 0, 2.5], [1, 0, 2], [0, 1, 3]])


def test_morphs_come_before_skinning(posed):
    doc = Document()
    mesh = doc.mesh(
        targets={"Up": [[0, 2, 0]] * 3}, attributes=doc.influences([[0]] * 3, [[1]] * 3)
    )
    node = doc.node(mesh=mesh, skin=doc.skin([doc.node(rotation=turn("z", 90))]))
    doc.clip("Rise", (node, "weights", [0, 1], [0, 1]))
    assert same_points(posed(doc, at=[0.5]), [[-1, 0, 0], [-1, 1, 0], [-2, 0, 0]])


@pytest.mark.parametrize(
    ("on_node", "on_mesh", "lift"), [([0.25], [0.5], 0.25), (None, [0.5], 0.5), (None, None, 0)]
)
def test_default_morph_weights(posed, on_node, on_mesh, lift):
    doc = Document()
    doc.node(
        mesh=doc.mesh(targets={"Z": [[0, 0, 1]] * 3}, mesh={"weights": on_mesh}), weights=on_node
    )
    assert_allclose(posed(doc)[:, 2], lift)


def test_sparse_interleaved_and_normalised_accessors(posed):
    doc = Document()
    stored = np.array([[-32768, 0, 0, 7], [32767, 0, 0, 7], [0, 0, 0, 7]], "<i2")
    sparse = {
        "count": 1,
        "indices": {"bufferView": doc.view(bytes([2])), "componentType": 5121},
        "values": {"bufferView": doc.view(np.array([0, 32767, 0], "<i2").tobytes())},
    }
    view = doc.view(stored.tobytes(), byteStride=8)
    fields = {
        "componentType": 5122,
        "normalized": True,
        "count": 3,
        "type": "VEC3",
        "sparse": sparse,
    }
    doc.node(
        mesh=doc.mesh(attributes={"POSITION": doc.add("accessors", {"bufferView": view, **fields})})
    )
    assert same_points(posed(doc), [[-1, 0, 0], [1, 0, 0], [0, 1, 0]])


@pytest.mark.parametrize(
    ("mode", "indices", "triangles", "lines"),
    [
        (1, [0, 1, 2, 3], 0, 2),
        (2, [0, 1, 2, 3], 0, 4),
        (3, [0, 1, 2, 3], 0, 3),
        (5, [0, 1, 3, 2], 2, 0),
        (6, [0, 1, 2, 3], 2, 0),
    ],
)
def test_primitive_modes(tmp_path, mode, indices, triangles, lines):
    doc = Document()
    doc.node(mesh=doc.mesh([*SQUARE, [9, 9, 9]], indices, mode=mode))
    rig = rigcompile.load(doc.save(tmp_path / "a.gltf"))
    assert [rig.describe()[key] for key in ("vertices", "triangles", "lines")] == [
        4,
        triangles,
        lines,
    ]
    baked = rigcompile.bake(rig, rest=True)
    a, b, c = baked.vertices[0][baked.faces].swapaxes(0, 1)
    assert np.cross(b - a, c - a).tolist() == [[0, 0, 1]] * triangles


def test_a_matrix_may_mirror(posed):
    doc = Document()
    doc.node(mesh=doc.mesh(), matrix=[0, 2, 0, 0, 3, 0, 0, 0, 0, 0, 1, 0, 5, 0, 0, 1])
    assert same_points(posed(doc), [[5, 0, 0], [5, 2, 0], [8, 0, 0]])


def test_only_visible_nodes_of_the_default_scene_are_drawn(posed):
    doc = Document()
    mesh = doc.mesh()
    hidden = doc.node(extensions={"KHR_node_visibility": {"visible": False}})
    doc.node(parent=hidden, mesh=mesh, translation=[0, 0, 7])
    doc.tree |= {
        "scene": 1,
        "scenes": [
            {"nodes": [doc.node(mesh=mesh, translation=[9, 0, 0])]},
            {"nodes": [hidden, doc.node(mesh=mesh)]},
        ],
    }
    assert same_points(posed(doc), TRIANGLE)


def test_instances(posed):
    doc = Document()
    instances = {"attributes": {"TRANSLATION": doc.accessor([[0, 0, 1], [0, 0, 2]])}}
    doc.node(mesh=doc.mesh(), scale=[1, 1, 3], extensions={"EXT_mesh_gpu_instancing": instances})
    assert same_points(posed(doc), [[x, y, z] for x, y, _ in TRIANGLE for z in (3, 6)])


def test_animation_pointers(posed):
    doc = Document()
    doc.clip("Move", (doc.node(mesh=doc.mesh()), "translation", [0], [[0, 0, 4]]))
    pointer = {"KHR_animation_pointer": {"pointer": "/nodes/0/translation"}}
    doc.tree["animations"][0]["channels"][0]["target"] = {"path": "pointer", "extensions": pointer}
    assert_allclose(posed(doc, at=[0])[:, 2], 4)


def test_welding_joins_seams_but_not_vertices_that_can_part(posed):
    corners = np.array(SQUARE)[[0, 1, 2, 0, 2, 3]]
    for weights, lift, count in (
        ([1] * 6, [0] * 6, 4),
        ([1, 1, 1, 0.5, 1, 1], [0] * 6, 5),
        ([1] * 6, [0, 0, 0, 1, 1, 0], 6),
    ):
        doc = Document()
        attributes = doc.influences([[0, 1]] * 6, [[each, 1 - each] for each in weights])
        mesh = doc.mesh(corners, attributes=attributes, targets={"Lift": np.outer(lift, [0, 0, 1])})
        doc.node(mesh=mesh, skin=doc.skin([doc.node(), doc.node()]))
        assert len(posed(doc)) == count


def test_draco(posed):
    ball, doc = trimesh.creation.icosphere(1), Document()
    stream = DracoPy.encode(ball.vertices, ball.faces, quantization_bits=16)
    position = doc.add(
        "accessors", {"componentType": 5126, "count": len(ball.vertices), "type": "VEC3"}
    )
    draco = {
        "KHR_draco_mesh_compression": {
            "bufferView": doc.view(stream),
            "attributes": {"POSITION": 0},
        }
    }
    doc.node(mesh=doc.mesh(attributes={"POSITION": position}, extensions=draco))
    assert same_points(posed(doc), ball.vertices, 1e-3)


@pytest.mark.parametrize(
    ("component_type", "stored_scale", "normalized", "expected_scale"),
    [
        (5120, 127, True, 1),
        (5121, 255, True, 1),
        (5122, 32767, True, 1),
        (5123, 65535, True, 1),
        (5122, 1, True, 1),  # The decoder has divided them already.
        (5123, 1000, False, 1000),
    ],
)
def test_draco_over_quantised_positions(
    posed, component_type, stored_scale, normalized, expected_scale
):
    corners = np.array([[0, 0, 0], [1, 0, 0], [0, 0.6, 0.2]])
    stream = DracoPy.encode(corners * stored_scale, np.array([[0, 1, 2]]), quantization_bits=20)
    doc = Document()
    accessor = {"componentType": component_type, "normalized": normalized, "type": "VEC3"}
    position = doc.add("accessors", {**accessor, "count": 3})
    draco = {"bufferView": doc.view(stream), "attributes": {"POSITION": 0}}
    extensions = {"KHR_draco_mesh_compression": draco}
    doc.node(mesh=doc.mesh(attributes={"POSITION": position}, extensions=extensions))
    assert same_points(posed(doc) / expected_scale, corners, 0.005)


def test_vrm_0_faces_the_viewer_and_keeps_its_expressions(tmp_path):
    doc = Document()
    doc.node("Hips", mesh=doc.mesh([[0, 0, 0], [0, 2, 0], [0, 1, -1]], targets={"m": TRIANGLE}))
    groups = [{"presetName": "joy", "binds": [{"mesh": 0, "index": 0, "weight": 100}]}]
    doc.tree["extensions"] = {"VRM": {"blendShapeMaster": {"blendShapeGroups": groups}}}
    rig = rigcompile.load(doc.save(tmp_path / "a.vrm"))
    assert rig.describe()["expressions"] == ["happy"]
    foot, _, nose = rigcompile.bake(rig, rest=True, space="stage", yaw=0).vertices[0]
    assert nose[2] > foot[2]


def test_the_corpus_matches_three_js(shared):
    checked = 0
    for path in sorted((shared / "corpus" / "expected").glob("*.json")):
        expected = json.loads(path.read_text())
        if expected["kind"] != "vertices" or path.stem == "Mesh_PrimitiveMode_00":
            continue
        rig = rigcompile.load(shared / "corpus" / expected["file"])
        for case in expected["cases"]:
            options = (
                {"rest": True}
                if case["clip"] is None
                else {"clip": case["clip"], "at": [case["time"]]}
            )
            points = rigcompile.bake(rig, **options).vertices[0]
            assert cKDTree(points).query(case["samples"])[0].max() <= case["tolerance"], path.stem
            assert_allclose(
                [points.min(0), points.max(0)],
                [case["min"], case["max"]],
                0,
                case["tolerance"],
                err_msg=path.stem,
            )
        checked += 1
    assert checked
