"""The sheet of drawings beside the true look."""

import numpy as np
import pytest
from PIL import Image

import rigcompile
from rigcompile import RigError
from tests.documents import Document


@pytest.fixture
def flag(tmp_path):
    """A card that is red above and blue below."""
    image = Image.new("RGB", (64, 64), "blue")
    image.paste("red", (0, 0, 64, 32))
    doc = Document()
    doc.card(doc.material(image))
    return doc.save(tmp_path / "flag.glb")


def box_of(mask):
    rows, columns = np.nonzero(mask)
    return [rows.min(), rows.max(), columns.min(), columns.max()]


@pytest.mark.parametrize("mirror", [False, True])
def test_the_true_look_is_upright_and_lies_where_the_drawing_does(flag, tmp_path, mirror):
    options = {"scheme": "pens", "ink": "#005000", "mirror": mirror, "time": 10, "width": 800}
    sheet = np.asarray(Image.open(rigcompile.compare(flag, tmp_path / "a.png", **options)), int)
    look, drawing = np.moveaxis(np.split(sheet, 2, axis=1), -1, 1)
    is_red, is_blue = look[0] > look[2] + 100, look[2] > look[0] + 100
    assert np.nonzero(is_red)[0].mean() < np.nonzero(is_blue)[0].mean()
    is_ink = drawing[1] > drawing[0] + 30
    assert box_of(is_red | is_blue) == pytest.approx(box_of(is_ink), abs=4)
    assert sorted(path.name for path in tmp_path.glob("[af]*.*")) == ["a.png", "flag.glb"]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.gif", {}, ".png"),
        ("a.png", {"time": 9000}, "runs only"),
        ("a.png", {"track": "x"}, "dark"),
    ],
)
def test_mistakes(flag, tmp_path, name, options, message):
    with pytest.raises(RigError, match=message):
        rigcompile.compare(flag, tmp_path / name, **options)


@pytest.mark.parametrize("is_mirrored", [False, True])
def test_a_face_is_mirrored_by_its_heaviest_joint_and_not_its_first(tmp_path, is_mirrored):
    doc = Document()
    joints = [doc.node(), doc.node(scale=[-1, 1, 1])]
    light_then_heavy = [0, 1] if is_mirrored else [1, 0]
    influences = doc.influences([light_then_heavy] * 3, [[0.1, 0.9]] * 3)
    one_sided = doc.material(colour=(1, 0, 0, 1))
    doc.node(mesh=doc.mesh(attributes=influences, material=one_sided), skin=doc.skin(joints))
    model = doc.save(tmp_path / "a.glb")
    sheet = Image.open(rigcompile.compare(model, tmp_path / "a.png", time=10, width=200, yaw=0))
    # Mirrored in x or not, its front faces +z.
    assert np.mean(np.asarray(sheet)[:, :100, 1] < 50) > 0.2
