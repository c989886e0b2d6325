import subprocess
import sys

import numpy as np
import pytest

from rigcompile._deform.figure import make_figure
from rigcompile._draw.flatten import Flattened
from rigcompile._draw.strokes import Medium, StagePoses, StyleOptions
from rigcompile._draw.styles import STYLES, load_style
from rigcompile._formats.table import read_model
from rigcompile._stage.placement import screen_windows

MEDIUM = Medium(0.2, (0.03, -0.07), (0.11, 0.13))


def drawer_and_poses(path, name):
    model = read_model(path, False)
    no_parts = (False,) * len(model.mesh.parts)
    options = StyleOptions(
        budget=60, detail=None, favoured=no_parts, steady=True, hidden_lines=True, medium=MEDIUM
    )
    style = load_style(name)
    analysis = style.analyse(make_figure(model, no_parts, dual_quaternions=False))
    hash((analysis, options))
    joints = 4 * model.skeleton.rest_world[None, :, :3]
    joints[..., 2, 3] -= 5
    poses = StagePoses(
        joints=joints.astype(np.float32),
        morphs=model.skeleton.rest.morphs.reshape(1, -1),
        shown=~np.array([no_parts]),
        planes=np.array([5.0]),
        neighbours=np.full((1, 2), -1),
        scales=np.array([4.0]),
        windows=screen_windows(np.array([5.0])),
    )
    return style.configure(analysis, options), poses


def test_the_table_imports_without_numpy():
    code = "import sys, rigcompile._draw.styles; assert not {'numpy', 'numba'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("name", STYLES)
def test_a_drawer_can_be_cached_and_used_again(mia, name):
    drawer, poses = drawer_and_poses(mia, name)
    hash(Flattened(drawer))
    (first,), (second,) = (drawer.draw(poses, threads) for threads in (1, 2))
    assert 0 < len(first.ends) <= 60
    assert np.array_equal(first.ends, second.ends)


def test_contour_fits_its_corners_to_the_medium(mia):
    drawer, poses = drawer_and_poses(mia, "contour")
    (strokes,) = Flattened(drawer).draw(poses, 1)
    nodes = (strokes.ends[..., :2] - MEDIUM.origin) / MEDIUM.resolution
    assert np.abs(nodes - nodes.round()).max() < 1e-6
