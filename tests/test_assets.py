import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rigcompile

LOOPS = ["Idle", "Walk", "Run", "StrafeL", "StrafeR", "Jump", "Wave", "Dance"]


def test_the_committed_model_is_what_the_script_makes(mia, tmp_path):
    subprocess.run([sys.executable, mia.with_name("make_mia.py"), tmp_path / "mia.glb"], check=True)
    fresh, stored = rigcompile.load(tmp_path / "mia.glb"), rigcompile.load(mia)
    assert fresh.clip_names == stored.clip_names == [*LOOPS, "WalkForward"]
    for clip in stored.clip_names:
        assert_allclose(
            *(rigcompile.bake(rig, clip=clip, fps=5).vertices for rig in (fresh, stored)), atol=1e-4
        )


@pytest.mark.parametrize("clip", [*LOOPS, "WalkForward"])
def test_every_clip_loops_without_a_seam_and_stays_above_the_floor(mia, clip):
    vertices = rigcompile.bake(mia, clip=clip, at=np.linspace(0, 2, 49)).vertices
    assert_allclose(vertices[-1], vertices[0] + (0, 0, 0.5 * (clip == "WalkForward")), atol=1e-5)
    assert vertices[..., 1].min() == pytest.approx(0, abs=0.015)
