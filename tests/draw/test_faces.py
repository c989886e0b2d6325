"""Mia's face in a close shot, held against the numbers that she is modelled with."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial import cKDTree

import rigcompile
from rigcompile._deform.figure import make_figure
from rigcompile._draw.contour.curves import lift_stroke
from rigcompile._draw.contour.surface import CREASE, analyse_mesh, build_surface
from rigcompile._draw.contour.views import View
from rigcompile._draw.render import Picture
from rigcompile._formats.table import read_model
from tests.player import ink, on_screen

WIDE = (16 / 9, 1)
STILL = {"clip": "rest", "shot": "face", "yaw": 0}
ANGLES = np.radians(np.arange(200, 341, 20))  # below the lash


def on_face(x, y):
    """Points of her head, which is nearly an ellipsoid, from its middle."""
    z = 0.245 * np.sqrt(1 - (x / 0.275) ** 2 - (y / 0.25) ** 2)
    return np.column_stack([x, 1.19 + y, 0.01 + z])


def iris(side):
    return on_face(side * 0.108 + 0.038 * np.cos(ANGLES), -0.025 + 0.058 * np.sin(ANGLES))


def curve(x, y, half_width, bend):
    across = np.linspace(-0.7, 0.7, 7)
    return on_face(x + half_width * across, y + bend * (across**2 - 0.4))


@pytest.fixture
def misses(mia, pens):
    """How far some points of her head are from any line, in the model's centimetres."""

    def draw(**options):
        options = STILL | options
        (lines,) = pens(mia, **options).lines(10)
        baked = rigcompile.bake(mia, scheme="pens", space="stage", **options)
        head = baked.joints[0, list(baked.joint_names).index("Head")]

        def project(points):
            return on_screen((points - (0, 0.97, 0)) @ head[:3, :3].T + head[:3, 3]) * WIDE

        centimetre = np.linalg.norm(
            np.diff(project(on_face(np.zeros(2), np.array([0, 0.01]))), axis=0)
        )
        return lambda points: cKDTree(ink(lines)).query(project(points))[0] / centimetre

    return draw


@pytest.mark.parametrize("options", [{}, {"yaw": 25}, {"rotation": [15, 0, 20]}, {"budget": 70}])
def test_irises_lashes_and_mouth_are_drawn_where_they_are(misses, options):
    miss = misses(**options)
    for side in (-1, 1):
        assert miss(iris(side)).max() < 1
        assert miss(curve(side * 0.11, 0.015, 0.06, -0.034)).max() < 1
    assert miss(curve(0, -0.135, 0.028, 0.008)).max() < 1


def test_nothing_is_scribbled_between_the_features(misses):
    miss = misses(budget=500)
    assert (
        miss(
            on_face(np.array([0, -0.05, 0.05, 0.09]), np.array([-0.03, -0.09, -0.09, -0.15]))
        ).min()
        > 1.5
    )


def test_she_blinks_and_smiles(misses):
    miss = misses(morph={"Blink": 1, "Smile": 0})
    assert miss(curve(0.11, -0.039, 0.058, 0.022)).max() < 1
    assert miss(iris(1)[2:-2]).min() > 1.5
    assert misses(morph={"Smile": 1})(curve(0, -0.135, 0.068, 0.04)).max() < 1.5


def test_more_budget_follows_her_outline_more_closely(mia, pens):
    options = STILL | {"yaw": 20, "shot": "waist"}
    finest = ink(pens(mia, budget=500, **options).lines(10)[0])
    errors = [
        cKDTree(ink(pens(mia, budget=budget, **options).lines(10)[0])).query(finest)[0].mean()
        for budget in (60, 120, 250)
    ]
    assert errors[0] > 1.2 * errors[1] > 1.44 * errors[2]


def test_a_face_has_no_creases_but_the_hair_round_it_keeps_them(mia):
    model = read_model(mia, allow_outside=False)
    shown = (False,) * len(model.mesh.parts)
    analysis = analyse_mesh(make_figure(model, shown, dual_quaternions=False))
    medium = SimpleNamespace(is_thin=True)
    options = SimpleNamespace(budget=250, detail=1, favoured=shown, medium=medium)
    details = np.ones((len(analysis.mesh.faces), 2))

    surface = build_surface(analysis, options, details, line_width=0.002, has_face_lines=True)

    creases = surface.detail[:, CREASE]
    assert set(creases[analysis.in_head & analysis.in_hair]) == {1}
    assert set(creases[analysis.in_head & ~analysis.in_hair]) == {0}


@pytest.mark.parametrize(("on_hair", "kept"), [(0, 8), (3, 5), (4, 0)])
def test_a_stroke_keeps_the_depth_of_most_of_its_points_or_is_left_out(on_hair, kept):
    depth = np.full((1, 8), 100.0)
    depth[0, :on_hair] = 0
    picture = Picture(np.ones((1, 8, 4)), depth, np.zeros((1, 8), int))
    triangle = np.array([[-1.0, -1, 0], [20, -1, 0], [-1, 20, 0]])
    view = View(SimpleNamespace(faces=np.array([[0, 1, 2]])), triangle, picture)
    stroke = np.column_stack([np.arange(8.0), np.zeros(8)])
    assert len(lift_stroke(view, stroke).faces) == kept
