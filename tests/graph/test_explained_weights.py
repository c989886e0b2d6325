import pytest
from numpy.testing import assert_allclose

import rigcompile

SCENE = """
span = [0, 8]
play = [[0, "One"], [1, "mix"]]
param.x = [[2, 0], [6, 2]]
blend.mix = { by = "x", clips = { rest = 0, Half = 1, One = 2 } }
layer = [{ play = "One", weight = [[0, 0.25], [3, 1, "step"]] }]
"""


@pytest.fixture
def weights(scene):
    return rigcompile.explain(scene(SCENE))["actors"]["p"]["weights"]


def test_a_blend_is_tabulated_while_it_plays_and_where_its_weights_bend(weights):
    blend = weights[0]
    assert (blend["track"], blend["blend"], blend["beats"]) == ("base", "mix", [1, 2, 4, 6, 8])
    assert_allclose(blend["weights"]["rest"], [1, 1, 0, 0, 0], atol=1e-3)
    assert_allclose(blend["weights"]["Half"], [0, 0, 1, 0, 0], atol=1e-3)
    assert_allclose(blend["weights"]["One"], [0, 0, 0, 1, 1], atol=1e-3)


def test_a_jump_in_a_layers_weight_is_two_rows(weights):
    assert weights[1] == {
        "track": "layer 0",
        "blend": None,
        "beats": [0, 3, 3, 8],
        "weights": {"One": [0.25, 0.25, 1, 1]},
    }
