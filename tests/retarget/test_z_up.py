import numpy as np
import pytest
from numpy.testing import assert_allclose

import rigcompile
from tests.documents import turn
from tests.retargeting import add_root, edited

AT = [0.0, 0.4, 1.3, 2.7]


@pytest.fixture
def z_up_mia(mia, tmp_path):
    """Mia under a parent that is turned a right angle about x."""

    def lay_down(tree):
        add_root(tree, rotation=turn("x", 90))

    return edited(mia, tmp_path / "z_up.glb", lay_down)


@pytest.mark.parametrize("clip", ["WalkForward", "Dance"])
@pytest.mark.parametrize("mode", ["keep", "pin", "stay", "accumulate"])
def test_a_figure_that_stands_along_z_moves_as_an_upright_one(mia, z_up_mia, mode, clip):
    options = {
        "clip": clip,
        "at": AT,
        "root_motion": mode,
        "plant_feet": True,
        "spring": [{"joint": "LeftArm", "gravity": 9.8}],
    }
    x, y, z = np.moveaxis(rigcompile.bake(mia, **options).vertices, -1, 0)
    turned = rigcompile.bake(z_up_mia, **options).vertices
    assert_allclose(turned, np.stack([x, -z, y], axis=-1), atol=1e-4)


def test_its_straight_knee_bends_forwards(z_up_mia):
    goal = {"tip": "LeftFoot", "target": [0.095, 0, 0.25]}
    baked = rigcompile.bake(z_up_mia, clip="rest", ik=[goal])
    knee = baked.joints[0, list(baked.joint_names).index("LeftLeg"), :3, 3]
    assert knee[1] < -0.1  # She faces -y.
