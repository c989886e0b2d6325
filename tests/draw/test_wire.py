import numpy as np
import pytest
import trimesh
from scipy.spatial import cKDTree

import rigcompile
from rigcompile._draw.edges import wire_edges
from tests.documents import Document, same_points
from tests.player import ink, on_screen

NO_LINES = np.zeros((0, 2), int)


@pytest.mark.parametrize("stretch", [(1, 1), (10, 0.2)])
def test_a_flat_grid_keeps_its_lines_and_loses_its_diagonals(stretch):
    x, y = np.divmod(np.arange(25), 5)
    corners = np.array([5 * i + j for i in range(4) for j in range(4)])[:, None]
    faces = np.concatenate([corners + np.array([0, 5, 6]), corners + np.array([0, 6, 1])])
    for each in (faces, np.concatenate([faces, faces[:, ::-1]])):  # and double-sided
        edges = wire_edges(np.stack([x * stretch[0], y * stretch[1], 0 * x], 1), each, NO_LINES)
        assert sorted(np.diff(edges).ravel()) == [1] * 20 + [5] * 20


def test_folds_are_kept():
    solid = trimesh.creation.icosahedron()
    assert len(wire_edges(solid.vertices, solid.faces, NO_LINES)) == 30


def test_a_cube_seen_from_above_a_corner_shows_nine_edges(cube, play):
    _, player = play(cube, clip="rest", style="wire", hidden_lines=False, size=0.5, yaw=45)
    lengths = np.linalg.norm(np.diff(player.segments(10), axis=1), axis=-1).ravel()
    assert len(lengths) == 9
    assert lengths.min() > 0.9 * lengths.max()


@pytest.mark.parametrize("hidden_lines", [True, False])
def test_under_a_budget_every_limb_survives(mia, play, hidden_lines):
    options = {
        "clip": "Dance",
        "fps": 4,
        "style": "wire",
        "budget": 150,
        "hidden_lines": hidden_lines,
    }
    report, player = play(mia, **options)
    assert 100 < report["arcs_per_frame"] <= 150
    baked = rigcompile.bake(mia, space="stage", **options)
    ends = [
        list(baked.joint_names).index(side + end)
        for side in ("Left", "Right")
        for end in ("Hand", "Foot")
    ]
    for time, joints in zip(baked.times, baked.joints, strict=True):
        gaps = cKDTree(ink(player.segments(time + 5))).query(
            on_screen(joints[ends, :3, 3]) * (16 / 9, 1)
        )[0]
        assert gaps.max() < 0.09  # The figure is about 1.2 tall.


def test_auto_is_wire_only_when_the_edges_fit(cube):
    styles = [
        rigcompile.build(cube, budget=budget).report["actors"]["cube"]["style"]
        for budget in (12, 11)
    ]
    assert styles == ["wire", "contour"]


def test_bones_join_the_joints_of_the_body(mia, play):
    _, player = play(mia, clip="rest", style="bones", hide=["Hair", "Tail", "Face"])
    baked = rigcompile.bake(mia, clip="rest", space="stage", hide=["Hair", "Tail", "Face"])
    body = [
        index
        for index, name in enumerate(baked.joint_names)
        if name != "Root" and baked.parents[index] >= 0 and "Ear" not in name and "Tail" not in name
    ]
    points = player.segments(10).reshape(-1, 3)
    crown = points[:, 1] == points[:, 1].max()  # Her head is large enough to get a line of its own.
    assert same_points(points[~crown], baked.joints[0, body, :3, 3], 0.052)


def test_flat_keeps_the_picture_and_has_one_depth(cube, play):
    solid, flat = (play(cube, clip="rest", flat=each)[1].segments(10) for each in (False, True))
    assert np.ptp(flat[..., 2]) == 0 < np.ptp(solid[..., 2])
    assert same_points(on_screen(flat).reshape(-1, 2), on_screen(solid).reshape(-1, 2), 0.015)


def test_hide_takes_globs_and_names_what_it_could_match(mia):
    counts = [len(rigcompile.bake(mia, rest=True, hide=hide).faces) for hide in ([], ["t*L"])]
    tail = next(
        mesh for mesh in rigcompile.load(mia).describe()["meshes"] if mesh["name"] == "Tail"
    )
    assert counts[0] - counts[1] == tail["triangles"]
    with pytest.raises(rigcompile.RigError, match='Did you mean "Dress"'):
        rigcompile.build(mia, hide=["Dres"])


@pytest.mark.parametrize("style", ["wire", "contour"])
def test_props_come_and_go_by_keys(scene, play, style):
    keys = "[[0, false], [1, true], [2, false]]"
    _, player = play(scene(f'play = "At0"\nstyle = "{style}"\nyaw = 0\nshow.Leg = {keys}'))
    lowest = [player.segments(time)[..., 1].min() for time in (999, 1000, 1999, 2000)]
    assert lowest[0] == lowest[3] > lowest[1] + 1 == lowest[2] + 1


@pytest.mark.parametrize("x", [8, 18, 20, 30], ids=["on", "astride", "mostly off", "off"])
def test_a_box_hides_its_far_corner_on_the_screen_and_off_it(tmp_path, play, x):
    path = tmp_path / "a.toml"
    path.write_text(f"[actor.a]\nmodel = {{ box = [4, 4, 4] }}\nposition = [{x}, 3, -12]")
    _, player = play(path, place="stage", style="wire", hidden_lines=False, duration=100)
    segments = player.segments(10)
    lengths = np.linalg.norm(segments[:, 1] - segments[:, 0], axis=1)
    assert lengths.sum() == pytest.approx(9 * 4, abs=0.3)
    # The eye is above it, before it and to its left.
    assert np.linalg.norm(segments - (x + 2, 1, -14), axis=-1).min() > 3


def test_no_budget_is_spent_on_what_is_cut_off_by_the_screen(tmp_path, play):
    # A wall of 40 squares has 121 edges. Those of its widest squares lie outside the screen.
    xs = np.sinh(np.linspace(-3, 3, 41))
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 0], [1, 1], [0, 1]])
    columns = np.arange(40)[:, None] + corners[:, 0]
    points = np.stack(np.broadcast_arrays(xs[columns], 0.1 * corners[:, 1], 0), axis=-1)
    doc = Document()
    doc.node(mesh=doc.mesh(points.reshape(-1, 3)))
    wall = doc.save(tmp_path / "wall.glb")
    options = {"style": "wire", "hidden_lines": False, "yaw": 0, "size": 8, "duration": 100}
    on_the_screen = len(play(wall, **options)[1].segments(10))
    assert on_the_screen < 80
    assert len(play(wall, budget=80, **options)[1].segments(10)) == on_the_screen


@pytest.mark.parametrize("same_actor", [True, False])
def test_an_ample_total_budget_keeps_both_ends_of_an_edge_behind_a_card(tmp_path, play, same_actor):
    card = Document()
    card.card(card.material())
    rod = card if same_actor else Document()
    rod.node(mesh=rod.mesh([[-3, -0.4, -1], [3, -0.4, -1]], mode=1))
    card.save(tmp_path / "card.glb")
    rod.save(tmp_path / "rod.glb")
    path = tmp_path / "a.toml"
    path.write_text(
        'actor.rod.model = "rod.glb"\n' + 'actor.card.model = "card.glb"' * (not same_actor)
    )
    options = {"style": "wire", "hidden_lines": not same_actor, "shared_stage": True, "yaw": 0}
    _, player = play(path, total_budget=1000, duration=100, **options)
    assert len(player.segments(10)) == 4 + 2
