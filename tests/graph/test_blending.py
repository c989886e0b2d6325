import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rigcompile
from tests.documents import angle_about


@pytest.fixture
def arm(joint):
    return lambda actor, at: (angle_about("z", joint("Arm", actor, at)) + 90) % 360 - 90


def blend(table, parameters=""):
    return f'play = "mix"\nblend.mix = {{ {table} }}\nparam = {{ {parameters} }}'


def test_one_dimension_with_uneven_samples(arm):
    actor = blend('by = "x", clips = { At80 = 5, At0 = 0, At20 = 1 }', "x = [[0, -1], [7, 6]]")
    assert_allclose(arm(actor, [0, 1.25, 2, 3, 6, 7]), [0, 5, 20, 35, 80, 80], atol=1e-5)


def test_two_dimensions(arm):
    table = 'by = ["x", "y"], clips = { At0 = [0, 0], At40 = [1, 0], At80 = [0, 1] }'
    assert_allclose(
        arm(
            blend(table, "x = [[0, 0.25], [1, 1], [2, 0.5]], y = [[0, 0.5], [1, 0], [2, -4]]"),
            [0, 1, 2],
        ),
        [50, 40, 20],
        atol=1e-5,
    )


@pytest.mark.parametrize(
    ("weights", "degrees"),
    [
        ("At40 = 3, At80 = 1", 50),
        ("At80 = 0.025", 20),
        ("At80 = 0", 0),
        ("At178 = 1, At182 = 1", 180),
    ],
)
def test_direct_weights_are_normalised_and_topped_up_with_rest(arm, weights, degrees):
    assert arm(blend(f"weights = {{ {weights} }}"), [0])[0] == pytest.approx(degrees, abs=1e-4)


def test_the_listing_order_does_not_matter(arm):
    orders = ("At0 = 1, At120 = 1.1, At240 = 1.2", "At240 = 1.2, At0 = 1, At120 = 1.1")
    assert_array_equal(*(arm(blend(f"weights = {{ {order} }}"), [0]) for order in orders))


@pytest.mark.parametrize(
    "actor",
    [
        blend("weights = { At0 = 1, Past = 1 }, sync = false"),
        blend('by = "x", clips = { At0 = 0, At120 = 1, At240 = 2 }', "x = [[0, 0], [4, 2]]"),
        'play = [[0, "At0"], [0, "Past", { fade = 4 }]]',
        'play = [[0, "At0"], [0.9, "Spin", { fade = 0.9 }]]',
        'play = "At0"\nlayer = [{ play = "Past", weight = 0.5 }]',
    ],
)
def test_nothing_jumps_as_a_joint_passes_180_degrees(joint, actor):
    assert (
        np.abs(np.diff(joint("Arm", actor, np.arange(0, 3.99, 0.002))[:, :3, :3], axis=0)).max()
        < 0.05
    )


def test_blends_nest(arm):
    actor = (
        'play = "a"\nblend.a.weights = { b = 1, m = 1 }\nblend.b.weights = { At0 = 1, At40 = 1 }\n'
    )
    machine = (
        'machine.m = { start = "At80", transitions = [{ from = "At80", to = "At120", after = 1 }] }'
    )
    assert_allclose(arm(actor + machine, [0, 2]), [50, 70], atol=1e-5)


def test_unequal_loops_share_a_phase_at_the_mean_period(joint):
    leg = angle_about(
        "z", joint("Leg", blend("weights = { One = 1, Half = 1 }"), [0.375, 0.75, 75.1875])
    )
    assert_allclose(leg / 90, [0.5, 0, 0.25], atol=1e-6)


def test_phase_is_the_integral_of_one_over_the_period(joint):
    """With the period 1 - t / 8, the phase is -8 ln(1 - t / 8)."""
    at = np.array([1, 2.5, 4])
    leg = joint("Leg", blend('by = "x", clips = { One = 0, Half = 1 }', "x = [[0, 0], [4, 1]]"), at)
    assert_allclose(angle_about("z", leg) / 90, -8 * np.log(1 - at / 8) % 1, atol=1e-6)


def layered(layer, base="Sway"):
    return f'play = "{base}"\n[[actor.p.layer]]\n{layer}'


def local(baked):
    return np.linalg.inv(baked.joints[:, np.maximum(baked.parents, 0)]) @ baked.joints


def test_outside_a_mask_the_base_is_untouched_and_inside_it_is_replaced(scene):
    at = [0.3, 1.7]
    base, over, bent = (
        rigcompile.bake(scene(each), at=at)
        for each in ('play = "Sway"', layered('play = "Bend"\nmask = "Chest"'), 'play = "Bend"')
    )
    inside = np.isin(base.joint_names, ["Chest", "Arm", "Face"])
    assert_array_equal(over.joints[:, ~inside], base.joints[:, ~inside])
    assert_allclose(local(over)[:, inside], local(bent)[:, inside], atol=1e-12)


@pytest.mark.parametrize(
    ("mask", "degrees"),
    [
        ('"Spine"\nfeather = 2', [0, 20, 40, 60, 0]),
        ('["Leg", 4]', [0, 0, 0, 60, 60]),
        ("{ Hips = 0.5, Chest = 0 }", [30, 30, 0, 0, 30]),
    ],
)
def test_masks(scene, mask, degrees):
    baked = rigcompile.bake(scene(layered(f'play = "Bend"\nmask = {mask}', "At0")), at=[0])
    assert_allclose(angle_about("x", local(baked)[0, 1:6]), degrees, atol=1e-5)


def test_a_model_space_layer_does_not_sway_with_the_hips(joint):
    steady = joint(
        "Chest", layered('play = "Bend"\nmask = "Spine"\nspace = "model"'), [0, 0.5, 1.5]
    )
    assert_allclose(
        steady[:, :3, :3], joint("Chest", 'play = "Bend"', [0] * 3)[:, :3, :3], atol=1e-9
    )


def test_an_additive_layer_adds_the_difference_from_its_first_frame(scene):
    chest = local(
        rigcompile.bake(
            scene(layered('play = "Nod"\nadditive = true\nweight = 0.5', "Bend")), at=[0, 0.5]
        )
    )[:, 3]
    assert_allclose(angle_about("x", chest), [60, 70], atol=1e-5)
    assert_allclose(np.linalg.norm(chest[:, :3, 0], axis=1), [1, np.sqrt(5 / 2)])


def test_the_reference_plus_the_difference_is_the_clip_and_a_negative_weight_undoes(joint):
    from_rest = 'play = "Nod"\nadditive = true\nreference = "rest"'
    assert_allclose(
        joint("Arm", layered(from_rest, "rest"), [0.3]),
        joint("Arm", 'play = "Nod"', [0.3]),
        atol=1e-12,
    )
    both = layered(f"{from_rest}\nweight = 0.7\n[[actor.p.layer]]\n{from_rest}\nweight = -0.7")
    assert_allclose(joint("Arm", both, [0.3]), joint("Arm", 'play = "Sway"', [0.3]), atol=1e-12)


@pytest.mark.parametrize(
    ("actor", "smile", "brow"),
    [
        ('play = "Grin"', 0.5, 0.25),
        ('play = "Grin"\nmorph.Smile = [[0, 0], [4, 0.4]]', 0.1, 0.25),
        ('play = "Grin"\nexpression.A = { Brow = 0.5 }\nmorph.A = 0.5', 0.5, 0.5),
        (
            "expression = { A = { Smile = 0.8, Brow = 0.25 }, B = { Smile = 0.8, Brow = 0.5 } }\n"
            "morph = { A = 1, B = 1 }",
            1,
            0.75,
        ),
        (layered('play = "Bend"', "Grin"), 0.5, 0.25),
        (layered('play = "Grin"\nmask = "Leg"', "At0"), 0, 0),
        (layered('play = "Grin"\nmask = "Chest"', "At0"), 0.5, 0.25),
    ],
)
def test_faces(scene, actor, smile, brow):
    baked = rigcompile.bake(scene(actor), at=[1])
    face = (
        np.column_stack([baked.vertices[0, -3:], np.ones(3)]) @ np.linalg.inv(baked.joints[0, -1]).T
    )
    assert_allclose(face[:2, 2], [smile, brow], atol=1e-6)
