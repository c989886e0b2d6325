import gc
import weakref
from dataclasses import replace
from unittest.mock import patch

import rigcompile
from rigcompile._humanoid import roles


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
