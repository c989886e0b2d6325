import gc
import weakref
from dataclasses import replace
from unittest.mock import patch

import rigcompile
from rigcompile._formats.table import read_model
from rigcompile._humanoid import roles
from tests.documents import Document


def test_roles_are_found_once_and_each_caller_gets_its_own(mia):
    model = replace(rigcompile.load(mia)._model, humanoid={})
    with patch.object(roles, "roles_by_name", wraps=roles.roles_by_name) as search:
        first = roles.find_roles(model)
        hips = first.pop("hips")
        assert roles.find_roles(model) == first | {"hips": hips}
        assert "hips" not in first
    assert search.call_count == 1


def test_found_roles_do_not_keep_their_model_alive(mia):
    model = replace(rigcompile.load(mia)._model)
    roles.find_roles(model)
    reference = weakref.ref(model)
    del model
    gc.collect()
    assert reference() is None


def test_a_skeleton_whose_one_foot_hangs_from_the_other_is_no_humanoid(tmp_path):
    doc = Document()
    root = doc.node(translation=[0, 1, 0])
    tips = [doc.node(parent=root, translation=[x, 1, 0]) for x in (-2, 0, 2)]
    foot = doc.node(parent=root, translation=[1, -1, 0])
    between = doc.node(parent=foot)  # It is not in the skin, so both feet are leaves.
    other_foot = doc.node(parent=between, translation=[-2, 0, 0])
    skin = doc.skin([root, *tips, foot, other_foot])
    doc.node(mesh=doc.mesh(attributes=doc.influences([[0]] * 3, [[1]] * 3)), skin=skin)
    assert roles.find_roles(read_model(doc.save(tmp_path / "a.glb"))) == {}
