import numpy as np
import pytest
from numpy.linalg import norm
from numpy.testing import assert_allclose

import rigcompile
from tests.documents import Document, turn

LEG, ANKLE = 0.48, 0.08
SIDES = {
    "LeftFoot": 0.0,
    "RightFoot": 0.5,
}  # when each comes down; it then stays for 0.6 of the cycle


def feet(source, **options):
    baked = rigcompile.bake(
        source,
        **{"clip": "WalkForward", "fps": 240, "duration": 4000, "plant_feet": True} | options,
    )
    return baked.times / 1000, {
        name: baked.joints[:, list(baked.joint_names).index(name)] for name in SIDES
    }


def stances(times, lag):
    return [(times >= step + lag) & (times <= step + lag + 0.6) for step in range(3)]


@pytest.mark.parametrize("slide", [False, True])
def test_a_travelling_walk_does_not_slide_or_jump(mia, slide):
    # Adding a side step, which does not travel, drags the feet.
    more = (
        {"layer": [{"play": "StrafeL", "weight": 0.15, "mask": ["LeftUpLeg", "RightUpLeg"]}]}
        if slide
        else {}
    )
    times, planted = feet(mia, root_motion="accumulate", **more)
    _, loose = feet(mia, root_motion="accumulate", plant_feet=False, **more)
    for name, lag in SIDES.items():
        for stance in stances(times, lag):
            assert norm(np.ptp(planted[name][stance, :3, 3], axis=0)) < 1e-3 * LEG
            assert (norm(np.ptp(loose[name][stance, :3, 3], axis=0)) > 0.03 * LEG) == slide
        assert planted[name][:, 1, 3].min() > ANKLE - 1e-3
        assert norm(np.diff(planted[name][:, :3, 3], axis=0), axis=1).max() < 0.012


def test_a_walk_is_planted_alike_when_it_stays(mia):
    options = {
        "clip": "WalkForward",
        "plant_feet": True,
        "layer": [{"play": "StrafeL", "weight": 0.15, "mask": "LeftUpLeg"}],
    }
    pinned, staying = (
        rigcompile.bake(mia, root_motion=mode, **options).vertices for mode in ("pin", "stay")
    )
    assert (
        np.ptp(staying - pinned, axis=1).max() < 1e-3 * LEG
    )  # The whole figure is moved, and nothing else.


def test_feet_are_planted_before_pinning_and_the_loop_is_reused(mia):
    times, pinned = feet(mia)
    ground = pinned["LeftFoot"][:, :3, 3] + np.outer(times, [0, 0, 0.5])
    assert max(norm(np.ptp(ground[stance], axis=0)) for stance in stances(times, 0)) < 1e-3 * LEG
    report = rigcompile.build(
        mia, clip="WalkForward", plant_feet=True, duration=9000, style="bones"
    ).report
    assert (report["groups"], report["warnings"]) == (24, [])


def test_soles_fit_a_slope_and_the_hips_come_down_for_it(mia):
    times, planted = feet(mia, root_motion="accumulate", floor={"height": 0.3, "slope": [20, 10]})
    normal = np.array([-np.tan(np.radians(20)), 1, -np.tan(np.radians(10))])
    normal /= norm(normal)
    for name, lag in SIDES.items():
        standing = planted[name][np.any(stances(times, lag), 0)]
        assert_allclose((standing[:, :3, 3] - (0, 0.3, 0)) @ normal, ANKLE, atol=1e-3)
        assert_allclose(standing[:, :3, 1], np.broadcast_to(normal, (len(standing), 3)), atol=5e-3)


def test_a_walk_in_place_warns_instead_of_locking(mia):
    assert (
        "stays in place"
        in rigcompile.build(mia, clip="Walk", plant_feet=True).report["warnings"][0]
    )
    planted, loose = (
        feet(mia, clip="Walk", plant_feet=each)[1]["LeftFoot"] for each in (True, False)
    )
    assert_allclose(planted[:, ::2, 3], loose[:, ::2, 3], atol=1e-6)


def legs(path, keys):
    """Save two bent legs with toes. `keys` makes the tracks from the hips and each ankle."""
    doc = Document()
    hips = doc.node(
        "Hips", mesh=doc.mesh([[0, -1, 0], [0.1, 0, 0], [0, 0, 0.1]]), translation=[0, 1, 0]
    )
    thighs, ankles = [], []
    for side, x in (("Left", 0.1), ("Right", -0.1)):
        thighs.append(doc.node(f"{side}UpLeg", hips, translation=[x, 0, 0]))
        knee = doc.node(f"{side}Leg", thighs[-1], translation=[0, -0.45, 0.2])
        ankles.append(doc.node(f"{side}Foot", knee, translation=[0, -0.45, -0.2]))
        doc.node(f"{side}ToeBase", ankles[-1], translation=[0, -0.1, 0.2])
    doc.clip("Dance", *keys(hips, thighs, ankles))
    return doc.save(path)


PLANTED = {"plant_feet": list(SIDES), "root_motion": "keep", "fps": 60}


def test_a_foot_on_tiptoe_is_held_by_its_toe(tmp_path):
    # The heels rise by 45 degrees and the hips with them, while the toes drift 0.1 sideways.
    times = np.linspace(0, 2, 41)
    angles = np.radians(45) * np.minimum(2 * times, 1)
    rise = 0.1 * np.cos(angles) + 0.2 * np.sin(angles) - 0.1
    path = np.stack([0.05 * times, 1 + rise, 0 * times], 1)
    pitches = [turn("x", angle) for angle in np.degrees(angles)]

    def keys(hips, _, ankles):
        return [(hips, "translation", times, path)] + [
            (ankle, "rotation", times, pitches) for ankle in ankles
        ]

    baked = rigcompile.bake(
        legs(tmp_path / "a.glb", keys),
        **PLANTED,
        duration=1900,
        set=["actor.a.clip.Dance.loop=false"],
    )
    toe, ankle = (
        baked.joints[15:, list(baked.joint_names).index(name), :3, 3]
        for name in ("LeftToeBase", "LeftFoot")
    )
    assert np.ptp(toe, axis=0).max() < 1e-3
    assert_allclose(toe[:, 1], 0, atol=1e-3)
    assert ankle[-1, 1] == pytest.approx(0.3 * np.sqrt(0.5), abs=1e-3)


@pytest.mark.parametrize(("ways", "warns"), [((1, -1), False), ((1, 1), True)])
def test_only_sliding_the_same_way_again_is_a_walk_in_place(tmp_path, ways, warns):
    # Slide along the ground, hop to where the next slide starts, and so on.
    path = []
    for way in ways:
        path += [[0.3 * way, 1, 0], [-0.3 * way, 1, 0], [-0.3 * way, 1.3, 0], [0, 1.3, 0]]
    times = [0, 0.4, 0.45, 0.55, 0.6, 1, 1.05, 1.15, 1.2]
    model = legs(
        tmp_path / "a.glb", lambda hips, *_: [(hips, "translation", times, [*path, path[0]])]
    )
    warnings = rigcompile.explain(model, **PLANTED)["actors"]["a"]["warnings"]
    assert any("clip that travels" in warning for warning in warnings) == warns


@pytest.fixture
def pendulum(tmp_path):
    """A hanging bone of length 1, whose parent moves sideways at 0.1 a second from time 1."""
    doc = Document()
    top = doc.node("Top", mesh=doc.mesh())
    doc.node("End", doc.node("Bone", top), translation=[0, -1, 0])
    doc.clip("Go", (top, "translation", [0, 1, 4], [[0, 0, 0], [0, 0, 0], [0.3, 0, 0]]))
    return doc.save(tmp_path / "a.glb")


def test_a_spring_is_a_damped_oscillator(pendulum):
    spring = {"joint": "Bone", "frequency": 1.5, "damping": 0.2}
    baked = rigcompile.bake(pendulum, root_motion="accumulate", spring=[spring])
    t, pace = np.maximum(baked.times / 1000 - 1, 0), 2 * np.pi * 1.5
    ringing = pace * np.sqrt(1 - 0.2**2)
    offset = baked.joints[:, 2, :3, 3] - baked.joints[:, 1, :3, 3]
    assert_allclose(
        offset[:, 0], -0.1 / ringing * np.exp(-0.2 * pace * t) * np.sin(ringing * t), atol=2e-4
    )
    assert_allclose(norm(offset, axis=1), 1)


def test_springs_settle_to_a_loop_at_any_frame_rate(mia):
    options = {"clip": "Jump", "spring": [{"joint": "Tail1"}], "duration": 3000}
    slow, fast = (rigcompile.bake(mia, fps=fps, **options).joints for fps in (24, 120))
    assert_allclose(fast[::5], slow, atol=1e-9)
    assert_allclose(slow[24:48], slow[:24], atol=1e-9)
    assert np.abs(np.diff(fast, axis=0)).max() < 0.25
    assert np.abs(slow - rigcompile.bake(mia, clip="Jump", duration=3000).joints).max() > 0.3
