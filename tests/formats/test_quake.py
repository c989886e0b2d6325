"""Quake 2 MD2 and GoldSrc MDL models, built byte by byte."""

import io
import struct
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

import rigcompile
from rigcompile import RigError
from rigcompile._formats.table import read_model
from tests.documents import same_points

# Seen from +x, the way that Quake looks, this triangle winds clockwise.
MD2_CORNERS = [(0, 0, 0), (0, 0, 4), (0, 2, 0)]


def md2(names, skin=b""):
    """Make a triangle at half its stored size, which is n units along x in frame n."""
    tables = [
        skin.ljust(64, b"\0"),
        struct.pack("<6h", 0, 0, 0, 2, 4, 0),
        struct.pack("<6H", 0, 1, 2, 0, 1, 2),
        b"",
    ]
    for index, name in enumerate(names):
        tables[3] += struct.pack("<6f16s", 0.5, 0.5, 0.5, index, 0, 0, name.encode() + b"\0junk")
        tables[3] += b"".join(bytes([*corner, 0]) for corner in MD2_CORNERS)
    offsets = np.cumsum([68, *map(len, tables)]).tolist()
    counts = [int(bool(skin)), 3, 3, 1, 0, len(names)]
    header = struct.pack("<4s16i", b"IDP2", 8, 4, 4, 52, *counts, *offsets, offsets[-1])
    return header + b"".join(tables)


def saved(path, data):
    path.write_bytes(data)
    return path


def posed(path, clip, seconds, **options):
    return rigcompile.bake(path, clip=clip, at=[seconds], **options).vertices[0]


def normals(mesh):
    a, b, c = mesh.vertices.positions[mesh.faces].swapaxes(0, 1)
    return np.cross(b - a, c - a)


def test_md2_frames_blend_linearly_in_gltf_axes(tmp_path):
    path = saved(tmp_path / "a.md2", md2(["jump1", "jump2", "wave1", "wave2", "wave3"]))
    assert same_points(posed(path, "wave", 0.125), [(0, 0, 3.25), (0, 2, 3.25), (1, 0, 3.25)])
    assert_allclose(normals(read_model(path).mesh), [(0, 0, 2)])


@pytest.mark.parametrize(
    ("frames", "clips"),
    [
        ("pain101 pain102 pain201 pain202 pain203", {"pain1": 0.1, "pain2": 0.2}),
        ("taunt001 taunt002 jump9 jump10", {"taunt": 0.1, "jump": 0.1}),
        ("f_098 f_099 f_100 f_101", {"f": 0.3}),
        ("run1 run2 run3 death1 death2 death3", {"run": 0.3, "death": 0.2}),
        ("stand", {"stand": 0}),
    ],
)
def test_md2_frames_are_grouped_by_name(tmp_path, frames, clips):
    model = read_model(saved(tmp_path / "a.md2", md2(frames.split())))
    assert {clip.name: clip.duration for clip in model.clips} == pytest.approx(clips)


def test_an_md2_cycle_blends_back_to_its_first_frame(tmp_path):
    path = saved(tmp_path / "a.md2", md2(["run1", "run2", "run3"]))
    assert_allclose(posed(path, "run", 0.275)[:, 2], 0.5, atol=1e-6)


def test_an_md2_skin_is_found_beside_it(tmp_path):
    picture = io.BytesIO()
    Image.new("RGB", (4, 4), (9, 8, 7)).save(picture, "PCX")
    saved(tmp_path / "RED.PCX", picture.getvalue())
    mesh = read_model(saved(tmp_path / "a.md2", md2(["a"], b"models/a/red.pcx"))).mesh
    assert mesh.parts[0].material.texture()[0, 0].tolist() == [9, 8, 7, 255]
    heights = mesh.vertices.positions[mesh.faces[0], 1]
    assert_allclose(mesh.corner_uvs[0, heights.argmax()], (0, 0.5))


class MdlFile:
    """An .mdl file that grows by its tables."""

    def __init__(self, magic=b"IDST"):
        self.data = bytearray(struct.pack("<4si236x", magic, 10))

    def add(self, table):
        offset = len(self.data)
        self.data += table
        return offset

    def list_at(self, field, records):
        offset = self.add(b"".join(records))
        struct.pack_into("<2i", self.data, field, len(records), offset)

    def add_texture(self):
        palette = bytes([1, 2, 3]) + bytes(765)
        pixels = self.add(bytes([0, 255]) + palette)
        self.list_at(180, [struct.pack("<64s4i", b"skin.bmp", 0x40, 2, 1, pixels)])
        struct.pack_into("<3i", self.data, 192, 1, 1, self.add(bytes(2)))

    def add_submodel(self, name, positions, strip_length):
        """Add one strip or fan through all these vertices, on the second bone."""
        count = len(positions)
        corners = b"".join(struct.pack("<4h", index, 0, 0, 0) for index in range(count))
        strips = self.add(struct.pack("<h", strip_length) + corners + bytes(2))
        mesh = self.add(struct.pack("<3i8x", count - 2, strips, 0))
        bones = self.add(bytes([1] * count))
        vertices = self.add(np.array(positions, "<f4").tobytes())
        return struct.pack("<64s8x5i20x", name, 1, mesh, count, bones, vertices)

    def add_keys(self):
        """Add three blends: the root slides along x, and its child has rotations about x and z."""
        runs = struct.pack("<2B2h2Bh", 2, 3, 0, -4, 1, 1, 6)  # 0, -4, -4, 6
        right_angle = struct.pack("<2Bh", 1, 4, 90)
        first = struct.pack("<12H", 72, 0, 0, 0, 0, 0, 0, 0, 0, 70, 0, 70)
        return self.add(first + bytes(48) + runs + right_angle)


# Seen from +z, both wind clockwise.
STRIP = [(0, 0, 0), (0, 1, 0), (1, 0, 0), (1, 1, 0), (2, 0, 0)]
FAN = [(0, 0, 5), (0, 1, 5), (1, 1, 5), (1, 0, 5)]


def mdl(folder, *, is_split=False, motion_flags=0):
    """Write a root at z = 10, a child 3 further along x, and a body part of two submodels."""
    main = MdlFile()
    textures = MdlFile() if is_split else main
    keys = MdlFile(b"IDSQ") if is_split else main
    scales = [0.5] * 3 + [np.pi / 180] * 3
    root = struct.pack("<32si28x12f", b"root", -1, 0, 0, 10, 0, 0, 0, *scales)
    child = struct.pack("<32si28x12f", b"child", 0, 3, 0, 0, 0, 0, 0, *scales)
    main.list_at(140, [root, child])
    textures.add_texture()

    fields = (b"slide", 2.0, 4, motion_flags, 0, 3, keys.add_keys(), int(is_split))
    main.list_at(164, [struct.pack("<32sf20xi8x2i44x2i28xi16x", *fields)])
    submodels = main.add_submodel(b"strip", STRIP, 5) + main.add_submodel(b"fan", FAN, -4)
    main.list_at(204, [struct.pack("<64s3i", b"heads", 2, 1, main.add(submodels))])
    if is_split:
        saved(folder / "At.MDL", textures.data)
        saved(folder / "a01.mdl", keys.data)
    return saved(folder / "a.mdl", main.data)


def sliding(points, root_x):
    """Pose points by hand. Right angles about x and then z take (x, y, z) to (z, x, y)."""
    in_file = [(z + 3 + root_x, x, y + 10) for x, y, z in points]
    return [(y, z, x) for x, y, z in in_file]


@pytest.mark.parametrize("is_split", [False, True])
@pytest.mark.parametrize(("seconds", "root_x"), [(0, 0), (0.25, -1), (0.75, -2), (1.25, 0.5)])
def test_mdl_sequences_are_decoded(tmp_path, is_split, seconds, root_x):
    path = mdl(tmp_path, is_split=is_split)
    assert same_points(posed(path, 0, seconds, root_motion="keep"), sliding(STRIP, root_x))
    texture = read_model(path).mesh.parts[0].material.texture()
    assert texture.tolist() == [[[1, 2, 3, 255], [0, 0, 0, 0]]]


def test_an_axis_that_the_engine_moves_is_zeroed(tmp_path):
    path = mdl(tmp_path, motion_flags=1)
    assert same_points(posed(path, 0, 0.5, root_motion="keep"), sliding(STRIP, 0))


def test_the_middle_blend_is_a_clip_of_its_own(tmp_path):
    path = mdl(tmp_path)
    assert rigcompile.load(path).clip_names == ["slide", "slide_middle"]
    assert same_points(posed(path, "slide_middle", 0.5), [(y, z + 10, x + 3) for x, y, z in STRIP])


def test_strips_and_fans_face_outwards(tmp_path):
    assert_allclose(normals(read_model(mdl(tmp_path)).mesh), [(0, 1, 0)] * 5, atol=1e-5)


def test_another_submodel_can_be_shown(tmp_path):
    mdl(tmp_path)
    text = '[actor.a]\nmodel = "a.mdl"\nplay = "slide"\nshow = { heads = false, fan = true }'
    scene = saved(tmp_path / "a.toml", text.encode())
    assert same_points(rigcompile.bake(scene, at=[0]).vertices[0], sliding(FAN, 0))


def test_a_zip_of_a_split_model_holds_one_model(tmp_path):
    mdl(tmp_path, is_split=True)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in ("a.mdl", "At.MDL", "a01.mdl"):
            archive.write(tmp_path / name, f"models/{name}")
    assert same_points(posed(tmp_path / "a.zip", 0, 0), sliding(STRIP, 0))


def test_missing_companions_are_named(tmp_path):
    path = mdl(tmp_path, is_split=True)
    for name, message in (("At.MDL", "only the textures"), ("a01.mdl", "only some sequences")):
        with pytest.raises(RigError, match=message):
            read_model(tmp_path / name)
        (tmp_path / name).unlink()
    textures, sequences = read_model(path).warnings
    assert "aT.mdl" in textures
    assert "a01.mdl" in sequences
    with pytest.raises(RigError, match=r"a01\.mdl: this file is missing"):
        posed(path, 0, 0)


@pytest.mark.parametrize(
    ("name", "start", "message"),
    [
        ("a.mdl", b"IDPO\6\0\0\0", "Quake 1"),
        ("a.mdl", b"IDST\x30\0\0\0", "Source engine"),
        ("a.mdl", b"IDST\x09\0\0\0", "version 9"),
        ("a.mdl", b"MDL7\0\0\0\0", "3D GameStudio"),
        ("a.mdl", b"// A unit\nVersion {\n\tFormatVersion 800,\n}", "Warcraft III"),
        ("a.mdl", b'Model {\n  Name "filter"\n}', "no GoldSrc"),
        ("a.mdl", b"IDST\x0a\0\0\0", "cut short"),
        ("a.md2", b"IDP3\x0f\0\0\0", "Quake 3"),
        ("a.md2", b"IDP2\x0f" + bytes(80), "version 15"),
    ],
)
def test_other_formats_are_refused_by_name(tmp_path, name, start, message):
    with pytest.raises(RigError, match=message):
        read_model(saved(tmp_path / name, start))


@pytest.mark.parametrize("suffix", ["md2", "mdl"])
def test_a_damaged_file_is_refused_or_gives_finite_poses(tmp_path, suffix):
    whole = md2(["run1", "run2"], b"a.pcx") if suffix == "md2" else mdl(tmp_path).read_bytes()
    words = [0, 1, -1, 255, 70_000, 2**31 - 1, -(2**31), 0x7FC00000, 0x7F800001]
    random = np.random.default_rng(0)
    refusals = 0
    for _ in range(1500):
        data = bytearray(whole)
        for _ in range(3):
            struct.pack_into(
                "<i", data, 2 * random.integers(len(data) // 2 - 1), random.choice(words)
            )
        if random.random() < 0.1:
            del data[random.integers(len(data)) :]
        try:
            model = read_model(saved(tmp_path / f"b.{suffix}", data))
            for clip in model.clips:
                pose = model.evaluate(clip, np.array([0, 0.05, clip.end]))
                assert np.isfinite(model.skeleton.world(pose)).all()
        except RigError:
            refusals += 1
            continue
        if model.mesh:
            assert np.isfinite(model.mesh.vertices.positions).all()
            assert 0 <= model.mesh.faces.min() <= model.mesh.faces.max() < len(model.mesh.vertices)
            model.mesh.parts[0].material.texture()
    assert refusals


def test_an_md2_skin_that_cannot_be_read_is_passed_over(tmp_path):
    saved(tmp_path / "red.pcx", b"version https://git-lfs.github.com/spec/v1\n")
    Image.new("RGB", (4, 4), (9, 8, 7)).save(tmp_path / "skin.png")
    mesh = read_model(saved(tmp_path / "a.md2", md2(["a"], b"red.pcx"))).mesh
    assert mesh.parts[0].material.texture()[0, 0].tolist() == [9, 8, 7, 255]
