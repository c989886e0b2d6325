"""Finding the files that a model names."""

import pytest

from rigcompile._formats.input_file import InputFile


@pytest.fixture
def model_path(tmp_path):
    (tmp_path / "model" / "Tex").mkdir(parents=True)
    (tmp_path / "model" / "Tex" / "Face.PNG").write_bytes(b"face")
    (tmp_path / "other.png").write_bytes(b"other")
    return tmp_path / "model" / "doll.pmx"


@pytest.mark.parametrize("name", ["Tex/Face.PNG", "tex\\face.png", ".\\TEX//face.png"])
def test_a_sibling_is_found_in_any_case_with_either_slash(model_path, name):
    assert InputFile(model_path, b"", False).sibling(name) == b"face"


@pytest.mark.parametrize("name", ["", "tex", "none/face.png", "a\0b", "x" * 5000, "\ud800"])
def test_what_is_no_file_is_missing(model_path, name):
    assert InputFile(model_path, b"", False).sibling(name) is None


def test_a_file_outside_the_folder_needs_leave(model_path):
    for name in ("..\\OTHER.png", str(model_path.parent.parent / "other.png")):
        assert InputFile(model_path, b"", False).sibling(name) is None
        assert InputFile(model_path, b"", True).sibling(name) == b"other"
