import codecs
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rigcompile
from rigcompile import RigError
from rigcompile._io.text import decode, decode_text

CHART = "AudioOffset:0\n-\ntiming(0,100.00,4.00);\narc(0,0,0.00,1.00,s,0.00,1.00,0,none,true);\n"
SCENE = '[actor."初音"]\nmodel = "a.glb"\n'
STRAY_BYTES = [
    "café, 90°".encode("latin-1"),
    "骨盆".encode("gbk") + " 骨盆 ".encode() + "センター".encode("cp932"),
    b"\xff",
    b"\x81",
    b"\x85v 7 7 7 \xff",  # 0x85 is a line end in Latin-1.
    b"\x87\x90 \xed\x40",  # Python's Shift-JIS codec writes these two characters as other bytes.
]


def bvh(names):
    joints = "".join(f"ROOT {name}\n{{\nOFFSET 0 1 0\nCHANNELS 1 Xrotation\n}}\n" for name in names)
    return f"HIERARCHY\n{joints}MOTION\nFrames: 1\nFrame Time: 1\n{'0 ' * len(names)}\n"


@pytest.mark.parametrize("text", [CHART, SCENE, bvh(["洛天依", "😀"]), "v 0 0 0\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("bom", ["", "\ufeff"])
def test_unicode_is_read_and_written_as_it_was_stored(text, encoding, bom):
    decoded = decode((bom + text).encode(encoding))
    assert (decoded.text, decoded.encoding) == (text, encoding)
    assert decoded.encode("ミク\n") == (bom + "ミク\n").encode(encoding)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "a",
        "ab",
        "头",
        "初音",
        "é",
        "👨‍👩‍👧‍👦" * 4,
        "\U0001fa77",
        "(,);" * 99,
        "# coding: gbk\n骨",
    ],
)
def test_short_or_odd_utf_8_is_utf_8(text):
    decoded = decode(text.encode())
    assert (decoded.text, decoded.encoding) == (text, "utf-8")


@given(st.text(st.characters(codec="utf-8", exclude_categories=["Cc"])))
def test_any_name_in_utf_8_is_read_rightly(name):
    assert decode_text(f"# {name}\n".encode()) == f"# {name}\n"


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp932", "上半身 下半身 首 頭 左腕 右足首"),
        ("cp932", "左足"),
        ("cp932", "センター 上半身 首 頭 ﾈｸﾀｲ１ 左肩 左腕 左ひじ 左手首 左ｽｶｰﾄ前 右足"),
        ("gbk", "骨盆 脊柱 颈部 头 左踝 右膝"),
        ("gbk", "左手"),
        ("gbk", "頭 頸部 左腳"),
        ("latin-1", "épaule café"),
    ],
)
def test_joint_names_in_the_code_pages_of_windows(tmp_path, encoding, names):
    (tmp_path / "a.bvh").write_bytes(bvh(names.split()).encode(encoding))
    assert list(rigcompile.load(tmp_path / "a.bvh").joint_names) == names.split()


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "cp932"])
def test_one_name_deep_in_a_large_file(encoding):
    half = "v 0.125 -1.5 2\n" * 400_000  # charset-normalizer works differently from 10 MB on.
    assert "g 左手\n" in decode_text(f"{half}g 左手\n{half}".encode(encoding))


@pytest.mark.parametrize("stray", STRAY_BYTES)
def test_stray_bytes_in_a_comment_change_no_vertex(tmp_path, stray):
    for bom, padding in product([b"", codecs.BOM_UTF8], [b"", b" "]):
        data = bom + b"v 0 0 0\n# " + stray + b"\nv 1 0 0\nv 0 2 0\nf 1 2 3\n" + padding
        (tmp_path / "a.obj").write_bytes(data)
        vertices = rigcompile.bake(tmp_path / "a.obj").vertices[0]
        assert sorted(vertices.tolist()) == [[0, 0, 0], [0, 2, 0], [1, 0, 0]]


@pytest.mark.parametrize("stray", STRAY_BYTES)
@pytest.mark.parametrize("bom", [b"", codecs.BOM_UTF8])
def test_stray_bytes_in_a_chart_come_back(tmp_path, cube, stray, bom):
    chart = tmp_path / "a.aff"
    chart.write_bytes(bom + CHART.encode() + b"// " + stray)
    assert rigcompile.check(chart, player="arccreate")["ok"]
    merged = rigcompile.build(cube, into=chart, fps=2).write(tmp_path / "merged.aff")
    rigcompile.remove(merged, tmp_path / "clean.aff")
    assert (tmp_path / "clean.aff").read_bytes() == chart.read_bytes()


def test_a_chart_with_a_gbk_comment_is_an_arc_model(tmp_path):
    (tmp_path / "a.aff").write_bytes((CHART + "// 注释\n").encode("gbk"))
    assert rigcompile.build(tmp_path / "a.aff").report["arcs_per_frame"] == 1


def test_utf_16_that_is_cut_short_is_refused():
    with pytest.raises(RigError, match="UTF-16 text that is damaged or cut short"):
        decode(CHART.encode("utf-16")[:-1])


def test_text_that_the_encoding_cannot_hold_is_refused():
    with pytest.raises(RigError, match="Save the file again with the encoding UTF-8"):
        decode(bvh(["センター"]).encode("cp932")).encode("😀")


STL = (
    "solid a\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 2 0\n"
    "endloop\nendfacet\nendsolid a\n"
)
PLY = (
    "ply\nformat ascii 1.0\ncomment a\nelement vertex 3\n"
    "property float x\nproperty float y\nproperty float z\n"
    "element face 1\nproperty list uchar int vertex_indices\nend_header\n"
    "0 0 0\n1 0 0\n0 2 0\n3 0 1 2\n"
)
OBJ = "# a\nv 0 0 0\nv 1 0 0\nv 0 2 0\nf 1 2 3\n"
VPD = "Vocaloid Pose Data file\n\nm.osm;\n1; // a\n\nBone0{センター\n 1,2,3; // b\n 0,0,0,1;\n}\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("name", "text"), {"a.stl": STL, "a.ply": PLY, "a.obj": OBJ}.items())
def test_a_mesh_with_any_line_ends(tmp_path, name, text, line_end):
    (tmp_path / name).write_text(text, newline=line_end)
    vertices = rigcompile.bake(tmp_path / name).vertices[0]
    assert sorted(vertices.tolist()) == [[0, 0, 0], [0, 2, 0], [1, 0, 0]]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_pose_with_any_line_ends(tmp_path, line_end):
    path = tmp_path / "a.vpd"
    path.write_text(VPD, "cp932", newline=line_end)
    posed = rigcompile.bake(path, at=0, root_motion="keep")
    centre = list(posed.joint_names).index("センター")
    moved = posed.joints - rigcompile.bake(path, rest=True).joints
    assert moved[0, centre, :3, 3] == pytest.approx([1, 2, -3])

    path.write_text(VPD.replace("1; //", "2; //"), "cp932", newline=line_end)
    with pytest.raises(RigError, match="fewer bones"):
        rigcompile.load(path)
