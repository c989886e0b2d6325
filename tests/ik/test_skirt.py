"""A skirt of spring bones, on a figure with round legs and no colliders."""

import numpy as np
import pytest
from numpy.linalg import norm
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import rigcompile
from rigcompile._formats.table import read_model
from rigcompile._ik.skirt import find_skirt
from tests.documents import Document, turn

LEG_RADIUS = 0.06
THIGH = 0.4
HIP = np.array([0.08, 0.9, 0])
AROUND = 24  # vertices
SKIRTS = {"four panels": (4, 1, 0.3), "strips": (12, 3, 0.35), "long": (8, 5, 0.8)}


def ring(radius, y, x=0):
    angles = np.arange(AROUND) * 2 * np.pi / AROUND
    return np.stack([x + radius * np.sin(angles), np.full(AROUND, y), radius * np.cos(angles)], 1)


class Dancer(Document):
    """A VRM 1.0 whose skirt has some strips, each of some links, and a length."""

    def __init__(self, strips, links, length, *, hung_on="hips", gravity=0.5):
        super().__init__()
        self.places, self.roles = [], {}
        self.points, self.faces, self.joints, self.weights = [], [], [], []
        self.add_body()
        springs = self.add_skirt(strips, links, length, self.roles[hung_on])
        attributes = self.influences(self.joints, self.weights)
        skin = self.skin(list(range(len(self.places))), self.places)
        self.node("Mesh", mesh=self.mesh(self.points, self.faces, attributes=attributes), skin=skin)
        settings = {"stiffness": 0.5, "gravityPower": gravity, "dragForce": 0.4}
        bones = {role: {"node": node} for role, node in self.roles.items()}
        self.tree["extensions"] = {
            "VRMC_vrm": {"specVersion": "1.0", "humanoid": {"humanBones": bones}},
            "VRMC_springBone": {
                "springs": [{"joints": [{"node": n, **settings} for n in each]} for each in springs]
            },
        }

    def joint(self, name, parent, place):
        offset = np.subtract(place, 0 if parent is None else self.places[parent])
        self.places.append(np.array(place, float))
        return self.node(name, parent, translation=offset.tolist())

    def limb(self, parent, places):
        for role, place in places.items():
            parent = self.roles[role] = self.joint(role, parent, place)

    def tube(self, rings):
        for row in range(len(rings) - 1):
            for column in range(AROUND):
                a, b = (len(self.points) + row * AROUND + (column + k) % AROUND for k in (0, 1))
                self.faces += [[a, a + AROUND, b], [b, a + AROUND, b + AROUND]]
        self.points += np.concatenate(rings).tolist()

    def add_body(self):
        self.limb(None, {"hips": [0, 0.95, 0], "spine": [0, 1.05, 0], "head": [0, 1.4, 0]})
        for side, sign in (("left", 1), ("right", -1)):
            x = sign * HIP[0]
            arm = {"UpperArm": 0.15, "LowerArm": 0.4, "Hand": 0.6}
            self.limb(self.roles["spine"], {side + k: [sign * v, 1.3, 0] for k, v in arm.items()})
            leg = {"UpperLeg": HIP[1], "LowerLeg": HIP[1] - THIGH, "Foot": 0.1}
            self.limb(self.roles["hips"], {side + k: [x, v, 0] for k, v in leg.items()})
            for part in ("UpperLeg", "LowerLeg"):
                self.tube([ring(LEG_RADIUS, leg[part] - y, x) for y in np.linspace(0, THIGH, 6)])
                self.joints += [[self.roles[side + part]]] * 6 * AROUND
                self.weights += [[1]] * 6 * AROUND

    def add_skirt(self, strips, links, length, parent):
        def at(drop):
            return ring(0.15 + 0.2 * drop, 1 - drop)

        chains = []
        for strip in range(strips):
            chain = [parent]
            for link in range(links + 1):
                place = at(length * link / links)[strip * AROUND // strips]
                chain.append(self.joint(f"Skirt{strip}.{link}", chain[-1], place))
            chains.append(chain[1:])
        rows = range(3 * links + 1)
        self.tube([at(length * row / rows[-1]) for row in rows])
        for row in rows:
            link = max(row - 1, 0) // 3
            for column in range(AROUND):
                strip, t = divmod(column * strips / AROUND, 1)
                self.joints.append([chains[(int(strip) + k) % strips][link] for k in (0, 1)])
                self.weights.append([1 - t, t])
        return chains

    def kick(self, bearing, degrees, interpolation="LINEAR"):
        """Raise the left leg towards a bearing, hold it from 1 s to 2 s, and lower it."""
        axis = np.array([-np.cos(np.radians(bearing)), 0, np.sin(np.radians(bearing))])
        angles = np.radians(degrees) * np.array([0, 0, 1, 1, 0, 0])
        rotations = Rotation.from_rotvec(angles[:, None] * axis).as_quat()
        times = [0, 0.7, 1, 2, 2.3, 5]
        self.clip("Kick", (self.roles["leftUpperLeg"], "rotation", times, rotations, interpolation))
        return self


@pytest.fixture
def bake(tmp_path):
    return lambda doc, **options: rigcompile.bake(doc.save(tmp_path / "a.vrm"), **options)


def pierced(baked, doc):
    """(F,) whether any of four lines along the left thigh's skin passes through the skirt."""
    rest = baked.vertices[0]
    is_cloth = norm(rest[:, [0, 2]], axis=1) > HIP[0] + LEG_RADIUS + 1e-3
    triangles = baked.vertices[:, baked.faces[is_cloth[baked.faces].all(axis=1)]].astype(float)
    thigh = baked.joints[:, doc.roles["leftUpperLeg"]]
    along = np.broadcast_to(-THIGH * thigh[:, None, :3, 1], triangles[:, :, 0].shape)
    corner, second, third = np.moveaxis(triangles, 2, 0)
    system = np.stack([second - corner, third - corner, -along], axis=-1)
    hits = np.zeros(len(thigh), bool)
    for offset in ring(0.9 * LEG_RADIUS, 0)[:: AROUND // 4]:
        start = (thigh @ [*offset, 1])[:, None, :3]
        u, v, t = np.moveaxis(np.linalg.solve(system, (start - corner)[..., None])[..., 0], -1, 0)
        hits |= ((u >= 0) & (v >= 0) & (u + v <= 1) & (t >= 0) & (t <= 1)).any(axis=1)
    return hits


@pytest.mark.parametrize("skirt", SKIRTS)
@pytest.mark.parametrize(("bearing", "degrees"), [(0, 85), (35, 70), (90, 60), (170, 45)])
def test_a_kick_lifts_the_skirt_and_lets_it_fall(bake, skirt, bearing, degrees):
    doc = Dancer(*SKIRTS[skirt], gravity=0).kick(bearing, degrees)
    assert pierced(bake(doc, fps=10, physics=False), doc).any()
    baked = bake(doc, fps=10)
    assert not pierced(baked, doc).any()
    assert_allclose(baked.vertices[-1], bake(doc, rest=True).vertices[0], atol=2e-3)


@pytest.mark.parametrize("skirt", SKIRTS)
def test_a_leg_that_is_cut_to_a_new_pose_is_still_within(bake, skirt):
    doc = Dancer(*SKIRTS[skirt], gravity=0).kick(10, 85, "STEP")
    assert not pierced(bake(doc, fps=10), doc).any()


@pytest.mark.parametrize("skirt", SKIRTS)
def test_it_does_not_shake_on_a_raised_leg_at_any_frame_rate(bake, skirt):
    doc = Dancer(*SKIRTS[skirt]).kick(20, 70)
    fine = bake(doc, fps=100).vertices
    assert np.abs(np.diff(fine[180:198], 2, axis=0)).max() < 1e-3
    assert_allclose(bake(doc, fps=10).vertices, fine[::10], atol=1e-5)


def test_the_rest_pose_is_not_bent(bake):
    doc = Dancer(*SKIRTS["long"], gravity=0).kick(0, 0)
    assert np.abs(bake(doc, fps=2).vertices - bake(doc, rest=True).vertices).max() < 1e-6


def test_the_far_side_is_left_hanging(bake):
    doc = Dancer(*SKIRTS["strips"], gravity=0).kick(0, 85)
    baked = bake(doc, fps=10)
    hem = baked.joints[:, baked.joint_names.tolist().index("Skirt6.3"), :3, 3]
    assert np.ptp(hem, axis=0).max() < 1e-6


def test_the_files_leg_colliders_do_not_part_it(bake):
    doc = Dancer(*SKIRTS["strips"]).kick(0, 85)
    without = bake(doc, fps=10).vertices
    sphere = {"sphere": {"offset": [0, -0.2, 0], "radius": 0.12}}
    table = doc.tree["extensions"]["VRMC_springBone"]
    table["colliders"] = [{"node": doc.roles["leftUpperLeg"], "shape": sphere}]
    table["colliderGroups"] = [{"colliders": [0]}]
    for spring in table["springs"]:
        spring["colliderGroups"] = [0]
    assert_allclose(bake(doc, fps=10).vertices, without, atol=1e-6)


def test_a_short_loop_closes(bake):
    doc = Dancer(*SKIRTS["strips"])
    thigh = doc.roles["leftUpperLeg"]
    doc.clip("March", (thigh, "rotation", [0, 0.5, 1], [turn("x", a) for a in (0, -70, 0)]))
    vertices = bake(doc, fps=20, duration=2000).vertices
    assert_allclose(vertices[:20], vertices[20:], atol=1e-6)


@pytest.mark.parametrize("options", [{"strips": 8, "hung_on": "head"}, {"strips": 1}])
def test_long_hair_and_a_tail_are_no_skirt(tmp_path, options):
    path = Dancer(links=2, length=0.5, **options).save(tmp_path / "a.vrm")
    assert find_skirt(read_model(path)) is None
