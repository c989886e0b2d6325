"""What pens draw, played from the written files and held against the mathematics or the mesh."""

import json

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose
from PIL import Image

import rigcompile
from rigcompile import RigError
from rigcompile._backends.pens import encoding
from tests import mmd_files as mmd
from tests.documents import Document, turn

EYE = np.array([0, 9, 9])
TEXTURE = np.array([191, 183, 218]) / 255
DEFAULT_TRACE = np.array([0x91, 0x78, 0xAA, 0x7A]) / 255
ON_STAGE = {"place": "stage", "position": (0, 3, -8), "start": 1000}


def distances(points, lines):
    """From each of (N, D) points to each of (P, 2, D) lines."""
    along = lines[:, 1] - lines[:, 0]
    offsets = points[:, None] - lines[:, 0]
    t = ((offsets * along).sum(-1) / (along**2).sum(-1)).clip(0, 1)
    return np.linalg.norm(offsets - t[..., None] * along, axis=-1)


def on_plane(points, depth=8):
    rays = points - EYE
    return EYE + rays * (EYE[2] + depth) / -rays[..., 2:]


def cube_edges(seconds):
    """The twelve edges of the `cube` fixture on the stage."""
    corners = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]) / 2
    pairs = [(a, b) for a in range(8) for b in range(a) if (a ^ b) in (1, 2, 4)]
    cos, sin = np.cos(2 * np.pi * seconds), np.sin(2 * np.pi * seconds)
    turned = corners @ np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]])
    return (turned + ON_STAGE["position"])[np.array(pairs)]


def mismatch(lines, expected):
    """The furthest that an end of any expected line is from that of the line most like it."""
    either_way = np.concatenate([lines, lines[:, ::-1]])
    gaps = np.linalg.norm(expected[:, None] - either_way, axis=-1).max(axis=2)
    return gaps.min(axis=1).max()


def model(path, mesh, *channels, colours=None):
    doc = Document()
    attributes = {} if colours is None else {"COLOR_0": doc.accessor(colours)}
    node = doc.node("Thing", mesh=doc.mesh(mesh.vertices, mesh.faces, attributes=attributes))
    if channels:
        doc.clip("Move", *((node, *channel) for channel in channels))
    return doc.save(path)


@pytest.fixture
def ball(tmp_path):
    """A ball of radius 1 that spins twice a second, and goes 4 units right and back in 2 s."""
    spin = ("rotation", np.linspace(0, 2, 17), [turn("y", 90 * step) for step in range(17)])
    travel = ("translation", [0, 1, 2], [[-2, 0, 0], [2, 0, 0], [-2, 0, 0]])
    return model(tmp_path / "ball.glb", trimesh.creation.icosphere(3), spin, travel)


@pytest.mark.parametrize("flat", [False, True])
def test_each_edge_of_a_wire_keeps_one_pen_and_is_true_between_frames(pens, cube, flat):
    played = pens(cube, flat=flat, line_width=0.01, **ON_STAGE)
    assert played.report["arcs"] == 12
    times = np.arange(1003, 2000, 7)
    lines = played.lines(*times)
    for time, drawn in zip(times, lines, strict=True):
        expected = cube_edges((time - 1000) / 1000)
        assert mismatch(drawn, on_plane(expected) if flat else expected) < 0.02
    # A corner goes 2 pi / sqrt 2 units a second.
    assert np.linalg.norm(np.diff(lines, axis=0), axis=-1).max() < 0.007 * 4.45 * 1.3


def test_without_tweening_a_drawing_holds_until_the_next(pens, cube):
    played = pens(cube, tween=False, fps=10, line_width=0.002, **ON_STAGE)
    for time, posed_at in ((1000, 0), (1099, 0), (1100, 0.1), (1750, 0.7)):
        (drawn,) = played.lines(time)
        assert mismatch(drawn, cube_edges(posed_at)) < 0.004


def test_nothing_shows_outside_the_span(pens, cube):
    counts = [len(lines) for lines in pens(cube, **ON_STAGE).lines(0, 999, 1000, 1999, 2000, 1e6)]
    assert counts == [0, 0, 12, 12, 0, 0]


def test_a_loop_costs_one_cycle_and_does_not_drift(pens, cube):
    options = {"bpm": 173, "beats": 3, "line_width": 0.01, **ON_STAGE}
    short = pens(cube, duration=5000, **options).report["keys"]
    played = pens(cube, duration=200_000, **options)
    assert played.report["keys"] < 1.1 * short
    for time in (1010, 77_777, 200_900):
        (drawn,) = played.lines(time)
        assert mismatch(drawn, cube_edges((time - 1000) / 1000 * 173 / 180)) < 0.025


def test_a_loop_may_have_frames_shorter_than_a_millisecond(pens, cube):
    options = {"bpm": 240, "beats": 2, "frames_per_beat": 400, "duration": 3000}
    (drawn,) = pens(cube, line_width=0.01, **options, **ON_STAGE).lines(3123)
    assert mismatch(drawn, cube_edges(2 * 2.123)) < 0.03


def test_an_outline_stays_closed_and_on_the_figure_at_every_instant(pens, ball):
    played = pens(ball, style="contour", detail=0, root_motion="keep", **ON_STAGE)
    times = np.arange(1001, 3000, 13)
    for time, drawn in zip(times, played.lines(*times), strict=True):
        middle = np.array([2 - 4 * abs(time / 1000 - 2), 3, -8])
        rays = drawn.reshape(-1, 3) - EYE
        rays /= np.linalg.norm(rays, axis=1, keepdims=True)
        radii = np.linalg.norm(np.cross(rays, middle - EYE), axis=1)
        # A spot of the surface itself would fall a third of the way in between two drawings.
        assert_allclose(radii, 1, atol=0.1)
        # Each end touches another line, to within a line's width.
        gaps = np.sort(distances(drawn.reshape(-1, 3), drawn), axis=1)[:, 1]
        assert gaps.max() < 0.05
        perimeter = np.linalg.norm(drawn[:, 1] - drawn[:, 0], axis=1).sum()
        assert perimeter > 5.8


@pytest.mark.parametrize("style", ["wire", "contour"])
def test_a_figure_that_jumps_is_never_seen_on_the_way(pens, tmp_path, style):
    jump = ("translation", [0, 0.51, 1], [[-3, 0, 0], [3, 0, 0], [3, 0, 0]], "STEP")
    box = model(tmp_path / "box.glb", trimesh.creation.box(), jump)
    played = pens(box, style=style, root_motion="keep", duration=3000, **ON_STAGE)
    lines = played.lines(*range(1000, 4000))
    assert min(map(len, lines)) >= 4
    assert np.abs(np.concatenate(lines)[..., 0]).min() > 2.3


def test_a_part_that_is_hidden_for_a_while_takes_its_pens_with_it(pens, scene):
    path = scene('play = "Spin"\nshow.Arm = [[0, true], [1, false], [2, true]]\nspan = [0, 3]')
    counts = [len(lines) for lines in pens(path).lines(500, 999, 1000, 1999, 2000, 2999)]
    assert counts == [12, 12, 9, 9, 12, 12]


@pytest.mark.parametrize(
    "options",
    [
        {"style": "contour"},
        {"style": "contour", "flat": False},
        {"style": "bones"},
        {"style": "wire", "budget": 200, "hidden_lines": False},
    ],
)
def test_no_pen_strays_from_a_dancer(pens, mia, options):
    options = {"duration": 1000, "start": 1000, **options}
    played = pens(mia, **options)
    seconds = np.arange(0.011, 1, 0.061)
    baked = rigcompile.bake(mia, at=seconds, space="stage", scheme="pens", **options)
    for vertices, drawn in zip(baked.vertices, played.lines(*(1000 + 1000 * seconds)), strict=True):
        body = on_plane(vertices)[:, :2]
        edges = body[baked.faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)]
        edges = edges[(edges[:, 0] != edges[:, 1]).any(axis=1)]
        middles = on_plane(drawn.mean(axis=1))[:, :2]
        assert len(drawn) > 10
        assert distances(middles, edges).min(axis=1).max() < 0.03 * np.ptp(body, axis=0).max()


def test_a_dance_keeps_to_its_pens_and_its_keys(pens, mia):
    played = pens(mia, duration=4000, reuse=False, budget=120)
    assert 60 < played.report["arcs_per_frame"] <= 120
    assert played.report["arcs"] <= 180
    units = json.loads(played.chart.with_suffix(".sc.json").read_text())
    keys = sum(len(unit["Properties"]) for unit in units if unit["Type"] == "channel.key")
    assert keys <= 50 * 4 * played.report["arcs_per_frame"]


def test_build_and_check_count_a_loops_keys_alike(pens, mia):
    played = pens(mia, clip="Walk", duration=30_000)
    assert played.report["keys"] == rigcompile.check(played.chart)["keys"]


def test_the_files_do_not_depend_on_threads_note_speed_or_base_bpm(pens, mia):
    def keys(**options):
        return pens(mia, duration=1500, **options).chart.with_suffix(".sc.json").read_bytes()

    assert keys(threads=1) == keys(threads=3, note_speed=2, base_bpm=333)


def test_the_report_says_whether_the_figure_stays_in_view(pens, cube):
    inside = pens(cube, **ON_STAGE).report
    assert inside["actors"]["cube"]["note_speeds"] == [1, 10]
    assert not inside["warnings"]
    outside = pens(cube, place="stage", position=(40, 3, -8)).report
    assert outside["actors"]["cube"]["note_speeds"] is None
    assert any("leaves the screen" in warning for warning in outside["warnings"])


def test_a_line_is_as_wide_as_asked(pens, cube):
    (shown,) = pens(cube, line_width=0.123, flat=True, **ON_STAGE).pens(1100)
    widths = np.linalg.norm(shown.corners[:, 0, 2] - shown.corners[:, 0, 0], axis=1)
    assert_allclose(widths, 0.123, rtol=1e-3)


def test_one_ink_is_shown_as_given_and_opaque(pens, cube):
    played = pens(cube, ink="#402060", **ON_STAGE)
    shown = played.pens(1100)[0].tints * DEFAULT_TRACE * [*TEXTURE, 1]
    assert_allclose(255 * shown, np.tile([0x40, 0x20, 0x60, 255], (12, 1)), atol=1)
    assert not [warning for warning in played.report["warnings"] if "ink" in warning]


def test_an_ink_that_is_too_bright_keeps_its_hue_and_is_warned_of(pens, cube):
    played = pens(cube, ink="#FF8000", **ON_STAGE)
    red, green, blue = played.pens(1100)[0].tints[0, :3] * DEFAULT_TRACE[:3] * TEXTURE
    assert (255 * red, green / red, blue) == pytest.approx((108.6, 0.5, 0), abs=0.1)
    assert any("--trace-color #FFFFFFFF" in warning for warning in played.report["warnings"])


def test_the_trace_ink_changes_nothing(pens, cube):
    assert_allclose(pens(cube, ink="trace", **ON_STAGE).pens(1100)[0].tints, 1, atol=1e-3)


@pytest.mark.parametrize("style", ["wire", "contour"])
def test_lines_have_the_colour_of_the_surface_under_them(pens, tmp_path, style):
    boxes = [trimesh.creation.box().apply_translation([x, 0, 0]) for x in (-1, 1)]
    colours = np.repeat([[1.0, 0, 0], [0, 1.0, 0]], 8, axis=0)
    path = model(tmp_path / "two.glb", trimesh.util.concatenate(boxes), colours=colours)
    played = pens(path, style=style, duration=1000, **ON_STAGE)
    (lines,) = played.lines(1500)
    strongest = played.pens(1500)[0].tints[:, :3].argmax(axis=1)
    assert set(strongest) == {0, 1}
    assert strongest.tolist() == (lines[:, 0, 0] > 0).tolist()


@pytest.mark.parametrize(("weight", "channel"), [(0, 0), (1, 1)])
def test_an_outline_has_the_colour_that_a_morph_slides_under_it(pens, tmp_path, weight, channel):
    texture = np.zeros((8, 8, 3), np.uint8)
    texture[..., 1] = 255
    texture[:, 2:6] = (255, 0, 0)
    Image.fromarray(texture).save(tmp_path / "skin.png")
    corners = [mmd.vertex(corner, 0) for corner in ((-5, 0, 0), (0, 9, 0), (5, 0, 0))]
    slide = mmd.morph("green", 3, "H4f", *((index, 0.5, 0, 0, 0) for index in range(3)))
    (tmp_path / "a.pmx").write_bytes(
        mmd.pmx(
            corners,
            [mmd.bone("a", (0, 0, 0))],
            morphs=[slide],
            materials=[mmd.material("skin", texture=0)],
            textures=["skin.png"],
        )
    )
    (tmp_path / "a.vmd").write_bytes(mmd.vmd(morphs=[("green", 0, weight), ("green", 30, weight)]))
    played = pens(tmp_path / "a.pmx", motion=tmp_path / "a.vmd", style="contour", duration=1000)
    assert set(played.pens(500)[0].tints[:, :3].argmax(axis=1)) == {channel}


def test_skipping_a_hopeless_keying_changes_no_key(pens, mia, monkeypatch):
    def keys():
        played = pens(mia, clip="Dance", duration=5000, reuse=False)
        return played.chart.with_suffix(".sc.json").read_bytes()

    monkeypatch.setattr(encoding, "_MAX_KEYS_A_SECOND", 8)
    recuts = []
    recut = encoding.recut
    monkeypatch.setattr(encoding, "recut", lambda *given: recuts.append(given) or recut(*given))
    tried_in_full = keys()
    monkeypatch.setattr(encoding, "_TRIAL_FRAMES", 8)
    monkeypatch.setattr(encoding, "_TRIAL_SPACING", 2)
    full_size = len(recuts[0][0].starts)
    recuts.clear()
    assert keys() == tried_in_full
    assert [len(cels.starts) < 0.6 * full_size for cels, thrift in recuts if thrift < 1] == [True]


def test_flat_pens_see_the_figure_level_and_solid_ones_leave_it_standing(tmp_path):
    post = model(tmp_path / "post.glb", trimesh.creation.box([0.2, 2, 0.2]))

    def lean(**options):
        """Degrees between the post and square to the line of sight."""
        baked = rigcompile.bake(post, at=[0], space="stage", **options)
        vertices = baked.vertices[0]
        up = baked.joints[0, -1, :3, 1]
        sight = EYE - vertices.mean(axis=0)
        return np.degrees(np.arcsin(up @ sight / np.linalg.norm(up) / np.linalg.norm(sight)))

    assert lean(scheme="pens", flat=True) == pytest.approx(5, abs=0.5)
    assert lean(scheme="pens", flat=False) > 15
    assert lean(flat=True) > 15


def test_several_actors_share_the_pens(pens, mia, tmp_path):
    scene = tmp_path / "three.toml"
    actors = [
        f"[actor.{place}]\nmodel = '{mia}'\nplace = '{place}'\ndetail = 1\n"
        for place in ("left", "center", "right")
    ]
    scene.write_text("[song]\nduration = 500\n" + "".join(actors), encoding="utf-8")
    assert 300 < pens(scene).report["arcs"] <= 510
    assert 60 < pens(scene, total_budget=120).report["arcs"] <= 120


def test_what_pens_cannot_do_is_refused_with_the_way_out(pens, mia, cube):
    with pytest.raises(RigError, match="smaller --budget"):
        pens(mia, style="wire", budget=900)
    with pytest.raises(RigError, match="--scheme parked"):
        pens(cube, linger=3)
    with pytest.raises(RigError, match="less than a millisecond"):
        pens(cube, duration=0.2)


def test_a_flipbook_says_that_it_has_no_width_or_ink(cube):
    for options, is_warned in (
        ({"line_width": 0.1}, True),
        ({"ink": "#112233"}, True),
        ({}, False),
    ):
        warnings = rigcompile.build(cube, fps=2, **options).report["warnings"]
        assert any("Only --scheme pens" in warning for warning in warnings) == is_warned


def test_a_figure_that_is_seen_only_briefly_in_a_long_song_is_keyed(pens, tmp_path):
    doc = Document()
    box = doc.node("box", mesh=doc.mesh(trimesh.creation.box().triangles.reshape(-1, 3)))
    times = np.arange(0, 200, 0.25)
    sizes = np.where((times > 15) & (times < 17), 1.0, 0)[:, None].repeat(3, axis=1)
    sway = np.random.default_rng(0).normal(0, 0.3, (len(times), 3))
    doc.clip("Peek", (box, "scale", times, sizes, "STEP"), (box, "translation", times, sway))
    played = pens(doc.save(tmp_path / "a.glb"), style="contour", root_motion="keep")
    assert len(played.lines(16_000)[0]) >= 4
    assert len(played.lines(30_000)[0]) == 0
