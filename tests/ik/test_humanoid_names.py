import numpy as np
import pytest
from numpy.testing import assert_array_equal

import rigcompile
from tests.documents import Document

POINT = [-0.3, 0.8, 0.25]
OWN_NAMES = {
    "rightHand": "RightHand",
    "rightLowerArm": "RightForeArm",
    "rightUpperArm": "RightArm",
    "leftHand": "LeftHand",
    "leftFoot": "LeftFoot",
    "spine": "Spine",
    "neck": "Neck",
    "head": "Head",
}
USES = {
    "chain": lambda name: {
        "ik": [
            {
                "tip": name("rightHand"),
                "mid": name("rightLowerArm"),
                "root": name("rightUpperArm"),
                "target": {"joint": name("head"), "offset": [0, 0, 0.2]},
                "pole": {"joint": name("leftHand")},
            }
        ]
    },
    "aim": lambda name: {
        "ik": [{"solver": "aim", "tip": name("head"), "shares": {name("neck"): 1}, "target": POINT}]
    },
    "mask": lambda name: {"layer": [{"play": "Jump", "mask": name("spine")}]},
    "limit": lambda name: {"limit": {name("rightLowerArm"): {"hinge": [80, 90]}}},
    "spring": lambda name: {"spring": [{"joint": name("rightUpperArm")}]},
    "feet": lambda name: {"plant_feet": [name("leftFoot")], "floor": {"height": 0.1}},
}


@pytest.mark.parametrize("use", USES)
def test_a_humanoid_name_stands_for_the_joint(mia, use):
    def joints(**options):
        return rigcompile.bake(mia, clip="WalkForward", fps=4, **options).joints

    by_role = joints(**USES[use](str))
    assert_array_equal(by_role, joints(**USES[use](OWN_NAMES.get)))
    assert np.abs(by_role - joints()).max() > 1e-3


def test_a_joints_own_name_wins(tmp_path):
    doc = Document()
    real_head = doc.node("Head", mesh=doc.mesh())
    doc.node("head", real_head, translation=[0, 1, 0])
    goal = {"solver": "aim", "tip": "head", "target": [5, 1, 0]}
    baked = rigcompile.bake(doc.save(tmp_path / "a.glb"), ik=[goal], duration=100)
    assert_array_equal(baked.joints[0, 0], np.eye(4))
    assert baked.joints[0, 1, 0, 2] == pytest.approx(1)


@pytest.mark.parametrize(
    ("name", "message"), [("right_hand", 'spelt "rightHand"'), ("jaw", "as a humanoid's jaw")]
)
def test_a_name_that_is_not_found_gets_a_hint(mia, name, message):
    with pytest.raises(rigcompile.RigError, match=message):
        rigcompile.bake(mia, ik=[{"tip": name, "target": POINT}])
