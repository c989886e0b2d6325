import struct
from contextlib import suppress

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import rigcompile
from rigcompile._formats.polygons import triangulate
from rigcompile._formats.table import read_model
from tests.documents import same_points

# Each outline winds anticlockwise, and has its area beside it.
OUTLINES = {
    "square": ([(0, 0), (1, 0), (1, 1), (0, 1)], 1),
    "dart": ([(0, 0), (2, 1), (4, 0), (2, 3)], 4),
    "ell": ([(2, 1), (1, 1), (1, 2), (0, 2), (0, 0), (2, 0)], 3),
    "cup": ([(0, 0), (1, 0), (3, 0), (3, 2), (2, 2), (2, 1), (1, 1), (1, 2), (0, 2)], 5),
    "keyhole": (
        [(0, 0), (3, 0), (3, 3), (0, 3), (0, 0), (1, 1), (1, 2), (2, 2), (2, 1), (1, 1)],
        8,
    ),
}
# A triangle, an L and a square, at z = 0, 1 and 2.
FLAT_FACES = [[(0, 0), (1, 0), (0, 1)], OUTLINES["ell"][0], OUTLINES["square"][0]]
POINTS = [(x, y, z) for z, face in enumerate(FLAT_FACES) for x, y in face]
FACES = [[0, 1, 2], [3, 4, 5, 6, 7, 8], [9, 10, 11, 12]]
TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"


def area_vectors(corners):
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2


def areas_by_level(path):
    baked = rigcompile.bake(path)
    corners = baked.vertices[0][baked.faces]
    areas = np.linalg.norm(area_vectors(corners), axis=1)
    return np.bincount(corners[:, 0, 2].astype(int), areas)


def ply(encoding, length_type=("uchar", "B"), newline="\n"):
    """Write the three faces, among properties and elements that are of no use."""
    header = f"""ply
format {encoding} 1.0
comment 模型 end_header
element camera 1
property list uchar double view
element vertex {len(POINTS)}
property uchar red
property double z
property float x
property short y
element face {len(FACES)}
property int flags
property list {length_type[0]} uint vertex_indices
property list uchar float texcoord
element edge 1
property int vertex1
end_header
"""
    records = [("Bdd", 2, 0.5, 0.25)]
    records += [("Bdfh", 255, z, x, y) for x, y, z in POINTS]
    for index, face in enumerate(FACES):
        form = f"i{length_type[1]}{len(face)}IB{index}f"
        records.append((form, -1, len(face), *face, index, *[0.5] * index))
    records.append(("i", 7))
    if encoding == "ascii":
        lines = "".join(" ".join(map(str, values)) + "\n" for _, *values in records)
        return (header + lines).replace("\n", newline).encode()
    order = "<" if "little" in encoding else ">"
    body = b"".join(struct.pack(order + form, *values) for form, *values in records)
    return header.replace("\n", newline).encode() + body


@pytest.mark.parametrize("name", OUTLINES)
def test_triangles_cover_a_polygon_from_any_corner_in_any_plane(name):
    outline, area = OUTLINES[name]
    flat = np.insert(np.array(outline, float), 2, 0, axis=1)
    for start in range(len(flat)):
        for quarter_turns in ([0, 0, 0], [2, 0, 0], [1, 0, 0], [0, -1, 0], [0.3, 0.7, 1.1]):
            rotation = Rotation.from_rotvec(np.pi / 2 * np.array(quarter_turns))
            points = rotation.apply(np.roll(flat, start, axis=0)) + 100
            vectors = area_vectors(points[triangulate(points, np.array([len(points)]))])
            assert_allclose(np.linalg.norm(vectors, axis=1).sum(), area)
            assert_allclose(vectors.sum(axis=0), rotation.apply([0, 0, area]), atol=1e-9)


def test_triangles_keep_the_order_of_their_polygons():
    points = np.array([*POINTS[3:], (0, 0, 9), (1, 0, 9), *POINTS[:3]], float)
    triangles = triangulate(points, np.array([6, 4, 2, 0, 3]))
    assert points[triangles[:, 0], 2].tolist() == [1, 1, 1, 1, 2, 2, 0]


@pytest.mark.parametrize("corner", ["{}", "{}/1", "{}//1", "{}/1/1"])
@pytest.mark.parametrize("relative", [False, True])
def test_obj_objects_comments_and_continued_lines(tmp_path, corner, relative):
    lines = ["mtllib missing.mtl", "vt 0 0", "vn 0 0 1"]
    for face in FACES:
        lines += ["# C:\\models\\", "usemtl red", "o part\\"]
        lines += ["v {} {} {} 1 0 0# red".format(*POINTS[index]) for index in face]
        numbers = range(-len(face), 0) if relative else [index + 1 for index in face]
        lines.append("f " + " \\\n ".join(map(corner.format, numbers)) + " # 1 2 3")
    (tmp_path / "a.obj").write_text("\n".join(lines))
    assert_allclose(areas_by_level(tmp_path / "a.obj"), [0.5, 3, 1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TRIANGLE + "f 0 1 2", "line 4: .* does not exist"),
        (TRIANGLE + "f -4 -2 -1", "line 4: .* does not exist"),
        (TRIANGLE + "f 1 2 4", "does not exist"),
        (TRIANGLE + "f 1 2 " + "9" * 30, "line 4: .* does not exist"),
        (TRIANGLE + "f 1 2 x", "line 4: a face needs"),
        (TRIANGLE + "v 1,5 0 0\nf 1 2 3", "line 4: a vertex needs three"),
        ("v 0 0\n" + TRIANGLE + "f 1 2 3", "line 1: a vertex needs three"),
        (TRIANGLE + "v nan 0 0\nf 1 2 3 4", "NaN"),
        (TRIANGLE + "f" + " 1" * 100_001, "corners of one face is past the limit"),
        (TRIANGLE + "f 1 2", "no faces"),
    ],
    ids=range(10),
)
def test_a_bad_obj_is_refused(tmp_path, text, message):
    (tmp_path / "a.obj").write_text(text)
    with pytest.raises(rigcompile.RigError, match=message):
        read_model(tmp_path / "a.obj")


@pytest.mark.parametrize("encoding", ["ascii", "binary_little_endian", "binary_big_endian"])
@pytest.mark.parametrize("length_type", [("uchar", "B"), ("int32", "i")])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_ply_faces_of_mixed_sizes(tmp_path, encoding, length_type, newline):
    path = tmp_path / "a.ply"
    path.write_bytes(ply(encoding, length_type, newline))
    assert_allclose(areas_by_level(path), [0.5, 3, 1])
    assert same_points(rigcompile.bake(path).vertices[0], POINTS)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_a_text_ply_reads_the_same_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "a.ply").write_bytes(ply("ascii").decode().encode(encoding))
    assert_allclose(areas_by_level(tmp_path / "a.ply"), [0.5, 3, 1])


@pytest.mark.parametrize("encoding", ["ascii", "binary_big_endian"])
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"face 3", b"face 99999999999999999999", "ends before its last 'face'"),
        (b"edge 1", b"edge 2", "ends before its last 'edge'"),
        (b"face 3", b"face 2", "more than its header"),
        (b"float x", b"real x", "line 9 of its header"),
        (b"float x", b"float u", "no x, y and z"),
        (b"element face", b"element cell", "no faces"),
    ],
)
def test_a_bad_ply_is_refused(tmp_path, encoding, old, new, message):
    (tmp_path / "a.ply").write_bytes(ply(encoding).replace(old, new))
    with pytest.raises(rigcompile.RigError, match=message):
        read_model(tmp_path / "a.ply")


@pytest.mark.parametrize("kind", ["obj", "ascii", "binary_little_endian"])
def test_a_mutated_file_is_read_or_refused(tmp_path, kind):
    vertices = "".join(f"v {x} {y} {z}\n" for x, y, z in POINTS)
    obj = f"{vertices}f 1 2 3\nf 4/1 5/1 6/1 7/1 8/1 9/1\nf -4 -3 -2 -1\n"
    original = obj.encode() if kind == "obj" else ply(kind)
    path = tmp_path / ("a.obj" if kind == "obj" else "a.ply")
    rng = np.random.default_rng(0)
    read = 0
    for _ in range(400):
        data = bytearray(original)
        data[rng.integers(len(data))] = rng.choice(list(b"0139-.e/ \n\0\x7f\xff"))
        path.write_bytes(data)
        with suppress(rigcompile.RigError):
            read += np.isfinite(read_model(path).mesh.vertices.positions).all()
    assert 0 < read < 400
