import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation, Slerp

from rigcompile._maths import quaternions, transforms
from rigcompile._maths.barycentric import BlendSpace
from rigcompile._stage.hull import outermost
from rigcompile._tempo import Tempo

generators = st.integers(0, 2**32).map(np.random.default_rng)


@given(generators)
def test_quaternions_agree_with_scipy(rng):
    a, b, points = Rotation.random(8, rng), Rotation.random(8, rng), rng.normal(size=(8, 3))
    assert_allclose(
        quaternions.to_matrix(quaternions.multiply(a.as_quat(), b.as_quat())),
        (a * b).as_matrix(),
        atol=1e-12,
    )
    assert_allclose(quaternions.rotate(a.as_quat(), points), a.apply(points), atol=1e-12)
    assert_allclose(quaternions.to_rotvec(a.as_quat(canonical=True)), a.as_rotvec(), atol=1e-12)
    assert_allclose(quaternions.from_rotvec(a.as_rotvec()), a.as_quat(canonical=True), atol=1e-12)
    assert_allclose(
        quaternions.to_matrix(quaternions.from_matrix(a.as_matrix())), a.as_matrix(), atol=1e-12
    )


@given(generators, st.floats(0, 1), st.sampled_from([1, -1]))
def test_slerp_agrees_with_scipy_whatever_the_signs(rng, share, sign):
    ends = Rotation.random(2, rng)
    ours = quaternions.slerp(ends[0].as_quat(), sign * ends[1].as_quat(), np.array(share))
    assert_allclose(quaternions.to_matrix(ours), Slerp([0, 1], ends)(share).as_matrix(), atol=1e-9)


@given(generators, st.lists(st.sampled_from([-3, -1, 0, 0.01, 1, 2]), min_size=3, max_size=3))
def test_decomposing_keeps_mirrored_and_flattened_matrices(rng, scale):
    matrix = np.eye(4)
    matrix[:3] = np.column_stack(
        [Rotation.random(None, rng).as_matrix() * scale, rng.normal(size=3)]
    )
    assert_allclose(transforms.compose(*transforms.decompose(matrix)), matrix, atol=1e-12)


@given(generators)
def test_barycentric_weights_reproduce_points_inside_the_hull(rng):
    places = rng.normal(size=(7, 2))
    points = rng.dirichlet(np.ones(7), 20) @ places
    weights = BlendSpace(places).weights(np.concatenate([points, places]))
    assert (weights >= 0).all()
    assert ((weights > 0).sum(1) <= 3).all()
    assert_allclose(weights[:20] @ places, points, atol=1e-9)
    assert_allclose(weights[20:], np.eye(7), atol=1e-9)


def test_outside_the_hull_the_nearest_point_counts():
    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1.0]])
    assert_allclose(
        BlendSpace(square).weights(np.array([[0.25, -3], [5, 5]])),
        [[0.75, 0.25, 0, 0], [0, 0, 1, 0]],
    )


def test_a_square_is_split_alike_in_any_listing_order():
    square, point = np.array([[0, 0], [1, 0], [1, 1], [0, 1.0]]), np.array([[0.4, 0.3]])
    for order in ([1, 2, 3, 0], [3, 1, 0, 2]):
        assert_allclose(
            BlendSpace(square[order]).weights(point), BlendSpace(square).weights(point)[:, order]
        )


def test_collinear_samples_act_as_one_dimension():
    line = np.array([[0, 0], [3, 3], [1, 1.0]])
    assert_allclose(BlendSpace(line).weights(np.array([[1, 3.0]])), [[0, 0.5, 0.5]])


def test_outermost_points_of_a_filled_box_are_its_corners():
    corners = np.array(np.meshgrid(*[[-1, 1]] * 3)).reshape(3, -1).T
    points = np.concatenate([np.random.default_rng(0).uniform(-0.9, 0.9, (500, 3)), corners])
    assert outermost(points).tolist() == list(range(500, 508))


def test_tempo_changes():
    tempo = Tempo([(0, 120), (8, 60)])
    assert_allclose(tempo.seconds([-2, 8, 10]), [-1, 4, 6])
    assert_allclose(tempo.beats([-1, 4, 6]), [-2, 8, 10])
