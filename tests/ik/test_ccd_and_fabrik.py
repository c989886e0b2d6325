"""CCD and FABRIK themselves. The Jacobian finish meets a target without them, so test the shape."""

from itertools import pairwise

import numpy as np
import pytest
from numpy.linalg import norm
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import rigcompile
from rigcompile._ik import iterative
from rigcompile._ik.chains import Chain
from tests.documents import Document

# Too curled to count as straight, so it is not bent before solving.
CURL = [[0, 1, 0], [0.6, 0.8, 0], [0.8, 0, 0.6], [0, -0.6, 0.8]]
TARGETS = [[1, 2, 1], [2, 1, 0.5], [0.5, 0.8, 2], [1.8, 0.5, 1.5]]


def one_step(tmp_path, solver, target):
    """The elbow and the tip of two unit bones along x, after one iteration."""
    doc = Document()
    root = doc.node("Root", mesh=doc.mesh())
    elbow = doc.node("Elbow", root, translation=[1, 0, 0])
    tip = doc.node("Tip", elbow, translation=[1, 0, 0])
    skeleton = rigcompile.load(doc.save(tmp_path / "arm.glb"))._model.skeleton
    chain = Chain(skeleton, skeleton.rest, root, [tip])
    iterative._STEPS[solver](chain, np.array([target], float))
    world = chain.world()
    return world[elbow][0, :3, 3], world[tip][0, :3, 3]


def test_one_ccd_step(tmp_path):
    # The elbow points the tip straight up at the target, which leaves it at (1, 1), or 45 degrees.
    # The root then makes 0.4 of the swing from there to the target.
    angle = 0.4 * (np.arctan(0.25) - np.pi / 4)
    cos, sin = np.cos(angle), np.sin(angle)
    elbow, tip = one_step(tmp_path, "ccd", [1, 0.25, 0])
    assert_allclose(elbow, [cos, sin, 0], atol=1e-12)
    assert_allclose(tip, [cos - sin, sin + cos, 0], atol=1e-12)


def test_one_fabrik_step(tmp_path):
    # A tip on the target pushes the elbow down to (1, -0.75), which is 1.25 from the root. The
    # root pulls it back to (0.8, -0.6), from where the target lies along (0.2, 0.85).
    elbow, tip = one_step(tmp_path, "fabrik", [1, 0.25, 0])
    assert_allclose(elbow, [0.8, -0.6, 0], atol=1e-12)
    assert_allclose(tip - elbow, np.array([0.2, 0.85, 0]) / np.hypot(0.2, 0.85), atol=1e-12)


def ccd_on_points(points, target):
    pivots = range(len(points) - 2, -1, -1)
    for pivot, weight in zip(pivots, np.linspace(1, 0.4, len(pivots)), strict=True):
        arms = points[pivot:] - points[pivot]
        swing, _ = Rotation.align_vectors(target - points[pivot], arms[-1])
        points[pivot:] = points[pivot] + (swing**weight).apply(arms)


def fabrik_on_points(points, target):
    """Algorithm 1 of Aristidou and Lasenby, for bones of length 1."""
    downwards = range(len(points))
    for start, order in ((target, downwards[::-1]), (points[0].copy(), downwards)):
        points[order[0]] = start
        for leader, follower in pairwise(order):
            bone = points[follower] - points[leader]
            points[follower] = points[leader] + bone / norm(bone)


@pytest.mark.parametrize(("solver", "step"), [("ccd", ccd_on_points), ("fabrik", fabrik_on_points)])
def test_a_baked_chain_has_its_solvers_shape(limb, solver, step):
    baked = limb(CURL)(TARGETS, solver=solver)[..., :3, 3]
    for joints, target in zip(baked, np.array(TARGETS), strict=True):
        expected = np.cumsum([[0, 0, 0], *CURL], axis=0)
        for _ in range(100):
            step(expected, target)
        assert_allclose(expected[-1], target, atol=1e-9)
        assert_allclose(joints, expected, atol=1e-3)
