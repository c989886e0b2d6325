"""Alpha, textures and painted lines, on cards whose pictures are known."""

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose
from PIL import Image, ImageDraw

import rigcompile
from rigcompile import RigError
from rigcompile._draw.colours import colours_at
from rigcompile._draw.paint import lay_out_paint
from rigcompile._formats.table import read_model
from tests.documents import Document, turn

# A card from -1 to 1 then covers x from -3 to 3 and y from 1 to 7, and lies on its own plane.
ON_STAGE = {"place": "stage", "position": (0, 4, -8), "size": 3, "style": "contour"}


def on_card(lines):
    """Points along lines, in the card's own units."""
    return (np.linspace(*lines.swapaxes(0, 1), 9).reshape(-1, 3)[:, :2] - (0, 4)) / 3


def inner(lines):
    points = on_card(lines)
    return points[np.abs(points).max(axis=1) < 0.9]


def picture(ground="white"):
    image = Image.new("RGBA", (256, 256), ground)
    return image, ImageDraw.Draw(image)


def save_card(path, image, **fields):
    doc = Document()
    doc.card(doc.material(image, **fields))
    return doc.save(path)


@pytest.mark.parametrize(("mode", "radius"), [("MASK", 0.5), ("BLEND", 0.5), ("OPAQUE", 2**0.5)])
def test_a_card_has_its_painted_shape(tmp_path, pens, mode, radius):
    image, draw = picture((255, 255, 255, 0))
    draw.ellipse((64, 64, 192, 192), "white")
    (lines,) = pens(save_card(tmp_path / "a.glb", image, alphaMode=mode), **ON_STAGE).lines(10)
    distances = np.linalg.norm(on_card(lines), axis=1)
    assert distances.max() == pytest.approx(radius, abs=0.04)
    assert distances.min() > 0.46


CLEAR_CARDS = {
    "by its colour": ({"colour": (1, 1, 1, 0), "alphaMode": "BLEND"}, {}),
    "by its cutoff": ({"colour": (1, 1, 1, 0.4), "alphaMode": "MASK"}, {}),
    "by its texture": ({"image": Image.new("RGBA", (4, 4)), "alphaMode": "BLEND"}, {}),
    "by its vertices": ({"alphaMode": "BLEND"}, {"COLOR_0": [[1, 1, 1, 0]] * 4}),
}


@pytest.mark.parametrize("clear", CLEAR_CARDS)
def test_a_clear_card_changes_neither_the_fit_nor_the_drawing_but_is_baked(tmp_path, play, clear):
    doc = Document()
    doc.node(mesh=doc.mesh(trimesh.creation.icosphere(2).triangles.reshape(-1, 3)))
    plain = play(doc.save(tmp_path / "a.glb"), style="contour")[1].segments(10)
    fields, attributes = CLEAR_CARDS[clear]
    doc.card(doc.material(**fields), size=5, z=2, **attributes)
    path = doc.save(tmp_path / "a.glb")
    assert_allclose(play(path, style="contour")[1].segments(10), plain)
    assert rigcompile.bake(path, rest=True).vertices.max() == 5


def test_an_opaque_material_ignores_its_vertices_alpha(tmp_path, pens):
    doc = Document()
    doc.card(doc.material(), COLOR_0=[[1, 1, 1, 0]] * 4)
    (lines,) = pens(doc.save(tmp_path / "a.glb"), **ON_STAGE).lines(10)
    assert np.abs(on_card(lines)).max() == pytest.approx(1, abs=0.03)


HALVES = Image.fromarray(np.array([[230] * 8 + [51] * 8] * 16, np.uint8))


@pytest.mark.parametrize(
    ("fields", "uv_scale"),
    [
        ({"image": Image.new("RGB", (16, 16), (51,) * 3), "image_format": "AVIF"}, 1),
        ({"image": Image.fromarray(np.full((4, 4), 51 * 257, np.uint16))}, 1),
        ({"image": HALVES, "sampler": {"wrapS": 33648}}, 2),  # u = 1.25 is mirrored to 0.75
    ],
)
def test_textures_decode_to_their_own_grey(tmp_path, fields, uv_scale):
    doc = Document()
    doc.card(doc.material(**fields), uv_scale=uv_scale)
    paint = lay_out_paint(read_model(doc.save(tmp_path / "a.glb"), False).mesh)
    assert_allclose(colours_at(paint, [0], [[0.3, 0.325]])[0, :3], 0.2, atol=0.02)


def belt():
    image, draw = picture()
    draw.rectangle((0, 64, 256, 128), "#203080")  # from y = 0.5 down to 0
    return image


def test_a_painted_belt_is_two_lines(tmp_path, pens):
    (lines,) = pens(save_card(tmp_path / "a.glb", belt()), **ON_STAGE).lines(10)
    x, y = inner(lines).T
    assert_allclose(y, np.where(y > 0.25, 0.5, 0), atol=0.03)
    assert min(np.ptp(x[y > 0.25]), np.ptp(x[y < 0.25])) > 1.2


@pytest.mark.parametrize("kind", ["gradient", "noise"])
def test_shading_and_noise_are_no_lines(tmp_path, pens, kind):
    gradient = np.tile(np.arange(256), (256, 1))
    noise = np.random.default_rng(0).integers(100, 160, (1024, 1024))
    image = Image.fromarray((gradient if kind == "gradient" else noise).astype(np.uint8))
    (lines,) = pens(save_card(tmp_path / "a.glb", image), **ON_STAGE).lines(10)
    assert len(inner(lines)) == 0


def test_painted_lines_ride_on_the_surface(tmp_path, pens):
    doc = Document()
    card = doc.card(doc.material(belt()))
    doc.clip("Tip", (card, "rotation", [0, 1], [turn("z", 0), turn("z", 40)]))
    played = pens(doc.save(tmp_path / "a.glb"), root_motion="keep", **ON_STAGE)
    for time in range(50, 950, 70):
        angle = np.radians(40 * time / 1000)
        turned_back = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        points = on_card(played.lines(time)[0]) @ turned_back
        y = points[np.abs(points).max(axis=1) < 0.9, 1]
        assert len(y) > 4
        assert_allclose(y, np.where(y > 0.25, 0.5, 0), atol=0.035)


VRM_SLIDES = {
    "VRMC_vrm": {
        "expressions": {
            "custom": {"sad": {"textureTransformBinds": [{"material": 0, "offset": [0, -0.25]}]}}
        }
    },
    "VRM": {
        "blendShapeMaster": {
            "blendShapeGroups": [
                {
                    "presetName": "sorrow",
                    "materialValues": [
                        {
                            "materialName": "Face",
                            "propertyName": "_MainTex_ST",
                            "targetValue": [1, 1, 0, 0.25],
                        }
                    ],
                }
            ]
        }
    },
}


@pytest.mark.parametrize("version", VRM_SLIDES)
def test_a_vrm_expression_slides_its_texture(tmp_path, pens, version):
    doc = Document()
    doc.card(doc.material(belt(), name="Face", doubleSided=True))
    doc.tree["extensions"] = {version: VRM_SLIDES[version]}
    path = doc.save(tmp_path / "a.vrm")
    played = pens(path, morph={"sad": [[0, 0], [1, 1, "step"]]}, bpm=60, **ON_STAGE)
    before, after = (inner(lines)[:, 1] for lines in played.lines(500, 1500))
    assert_allclose(
        [before.min(), before.max(), after.min(), after.max()], [0, 0.5, -0.5, 0], atol=0.03
    )
    rigcompile.load(rigcompile.bake(path, morph={"sad": 1}).write(tmp_path / "baked.glb"))


def test_a_vrm_expression_fades_a_material_in(tmp_path, pens):
    doc = Document()
    doc.card(doc.material(), size=0.5)
    doc.card(doc.material(colour=(1, 1, 1, 0), alphaMode="BLEND"), z=0.01)
    bind = {"material": 1, "type": "color", "targetValue": [1, 1, 1, 1]}
    expressions = {"preset": {"angry": {"materialColorBinds": [bind]}}}
    doc.tree["extensions"] = {"VRMC_vrm": {"expressions": expressions}}
    keys = {"angry": [[0, 0], [1, 1, "step"]]}
    played = pens(doc.save(tmp_path / "a.vrm"), morph=keys, bpm=60, **ON_STAGE)
    sizes = [np.abs(on_card(lines)).max() for lines in played.lines(500, 1500)]
    assert_allclose(sizes, [0.5, 1], atol=0.03)


def test_parts_are_found_by_material_unless_a_mesh_has_the_name(mia):
    def lowest(**options):
        return rigcompile.bake(mia, rest=True, **options).vertices[..., 1].min()

    assert lowest(hide="boot*") == pytest.approx(0.03)
    # Her ears are in the mesh that is called Hair, and have a material of their own.
    assert rigcompile.bake(mia, rest=True, hide="Hair").vertices[..., 1].max() < 1.45
    assert "Boots" in rigcompile.load(mia).describe()["meshes"][0]["materials"]
    with pytest.raises(RigError, match="Stockings"):
        lowest(hide="Stokings")
