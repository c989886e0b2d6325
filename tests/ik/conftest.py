import numpy as np
import pytest

import rigcompile
from tests.documents import Document


@pytest.fixture
def limb(tmp_path):
    """Build a chain J0, J1, ... under a parent, and give a function that solves it for targets."""

    def build(offsets, parent=None, clip=(), **fields):
        doc = Document()
        node = doc.node("Parent", mesh=doc.mesh(), **(parent or {}))
        for index, offset in enumerate([[0, 0, 0], *offsets]):
            node = doc.node(f"J{index}", node, translation=offset, **fields.get(f"J{index}", {}))
        if clip:
            doc.clip("Clip", *clip)
        rig = rigcompile.load(doc.save(tmp_path / "limb.glb"))

        def solve(targets=None, limit=None, **goal):
            """(F, joints, 4, 4), one frame a target."""
            frames = 1 if targets is None else len(targets)
            goal = {"tip": f"J{len(offsets)}", "root": "J0", **goal}
            ik = (
                []
                if targets is None
                else [goal | {"target": list(enumerate(np.asarray(targets, float).tolist()))}]
            )
            options = {"bpm": 60, "fps": 1, "reuse": False, "duration": 1000 * frames}
            return rigcompile.bake(rig, ik=ik, limit=limit, **options).joints[:, 1:]

        return solve

    return build
