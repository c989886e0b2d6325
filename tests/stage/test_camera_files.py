"""An MMD camera, held against its projection as worked out in the file's own axes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import rigcompile
from rigcompile import RigError
from tests import mmd_files
from tests.mmd_files import camera_key, camera_vmd
from tests.player import on_screen


def through_camera(points, *, distance=-45, target=(0, 10, 0), angles=(0, 0, 0), fov=30):
    """Project points of our axes, to half heights of the camera's picture."""
    pitch, yaw, roll = angles
    axes = Rotation.from_euler("YXZ", [-yaw, -pitch, -roll])
    eye = target + axes.apply([0, 0, distance])
    x, y, z = axes.inv().apply(points * (1, 1, -1) - eye).T
    return np.column_stack([x, y]) / (z[:, None] * np.tan(np.radians(fov) / 2))


def in_frame(points_stage, middle, top):
    """Project points of the stage, to half heights of a frame that faces the eye."""
    eye = np.array([0, 9, 9])
    forward = (middle - eye) / np.linalg.norm(middle - eye)
    axes = np.array([[1, 0, 0], np.cross([1, 0, 0], forward), forward])
    view = (np.vstack([top, points_stage]) - eye) @ axes.T
    picture = view[:, :2] / view[:, 2:]
    return picture[1:] / picture[0, 1]


@pytest.fixture
def miku(tmp_path):
    path = tmp_path / "miku.pmx"
    path.write_bytes(mmd_files.humanoid())
    return path


@pytest.fixture
def film(miku, tmp_path):
    def joints(*keys, model=miku, **options):
        (tmp_path / "camera.vmd").write_bytes(camera_vmd(*keys))
        baked = rigcompile.bake(model, camera=tmp_path / "camera.vmd", space="stage", **options)
        return baked.joints[..., :3, 3]

    return joints


@pytest.mark.parametrize(
    "view",
    [
        {},
        {"angles": (0.3, 0, 0), "distance": -20, "target": (1, 15, 2)},
        {"angles": (-0.2, 2.5, 0.4), "fov": 12, "distance": -80},
        {"angles": (0, -1, 0), "fov": 70, "distance": -18},
    ],
)
def test_the_figure_is_seen_as_the_camera_sees_it(miku, film, view):
    # A camera that looks at the head, and one that has it at its top, show where the frame is.
    rest = rigcompile.bake(miku, rest=True).joints[0, :, :3, 3]
    head = 4
    middle = film(camera_key(0, target=(0, 17, 0)))[0, head]
    top = film(camera_key(0, target=(0, 17 - 45 * np.tan(np.radians(15)), 0)))[0, head]
    assert on_screen(top)[1] == pytest.approx(0.95, abs=0.06)
    picture = in_frame(film(camera_key(0, **view))[0], middle, top)
    assert_allclose(picture, through_camera(rest, **view), atol=1e-4)


def test_keys_follow_their_curves_and_cut_when_one_frame_apart(film):
    def at(x):
        return film(camera_key(0, target=(x, 10, 0)))[0]

    slow_start = (127, 127, 0, 0)  # x = 3t(1 - t) + t^3 and y = t^3, so y is 1/8 where x is 7/8.
    keys = [
        camera_key(9, target=(-5, 10, 0)),
        camera_key(0, target=(0, 10, 0)),
        camera_key(8, target=(8, 10, 0), curve=slow_start),
    ]
    frames = film(*keys, fps=60, duration=500)
    assert_allclose(frames[14], at(1), atol=1e-4)
    assert_allclose(frames[17], at(8), atol=1e-4)
    assert_allclose(frames[18], at(-5), atol=1e-4)


def test_the_camera_is_stretched_with_its_dance_which_keeps_its_travel(film, tmp_path):
    walk = [mmd_files.key("センター", 0), mmd_files.key("センター", 30, (12, 0, 0))]
    (tmp_path / "walk.vmd").write_bytes(mmd_files.vmd(walk))
    alongside = [camera_key(0), camera_key(30, target=(12, 10, 0))]
    heads = film(*alongside, motion=tmp_path / "walk.vmd", bpm=60, beats=3, fps=4)[:, 4]
    assert len(heads) == 12
    assert_allclose(heads, heads[[0] * 12], atol=1e-4)


def test_another_figure_is_brought_to_the_usual_height(mia, film):
    head = rigcompile.load(mia).joint_names.index("Head")
    at_head = camera_key(0, target=(0, 16.8, 0), distance=-10)
    assert_allclose(
        on_screen(film(at_head, model=mia, clip="rest")[0, head]),
        on_screen(film(camera_key(0, target=(0, 17, 0)))[0, 4]),
        atol=1e-3,
    )


def test_a_camera_that_flies_through_the_figure_draws_only_on_screen(mia, pens, tmp_path):
    keys = [camera_key(0, distance=-40), camera_key(30, distance=20)]
    (tmp_path / "camera.vmd").write_bytes(camera_vmd(*keys))
    played = pens(mia, clip="Idle", camera=tmp_path / "camera.vmd", duration=1000, tween=False)
    before, *others, after = played.lines(*range(10, 1000, 50))
    assert len(before) > 50
    assert len(after) == 0
    assert np.abs(on_screen(np.concatenate(others))).max() < 1.04
    assert played.report["warnings"] == []


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (mmd_files.vmd([mmd_files.key("頭", 0)]), {}, "no camera keys"),
        (b"RIFF", {}, "no VMD"),
        (camera_vmd(camera_key(0))[:-9], {}, "ends within its camera keys"),
        (camera_vmd(camera_key(0, distance=float("nan"))), {}, "infinite or undefined"),
        (camera_vmd(camera_key(0)), {"shot": "face"}, "not both"),
    ],
)
def test_mistakes(mia, tmp_path, content, options, message):
    (tmp_path / "camera.vmd").write_bytes(content)
    with pytest.raises(RigError, match=message):
        rigcompile.build(mia, camera=tmp_path / "camera.vmd", **options)


def test_a_camera_given_as_the_motion_is_sent_to_its_option(mia, tmp_path):
    (tmp_path / "camera.vmd").write_bytes(camera_vmd(camera_key(0)))
    with pytest.raises(RigError, match="Give it with --camera"):
        rigcompile.build(mia, motion=tmp_path / "camera.vmd")
