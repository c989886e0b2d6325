"""Finding a model's skirt, and measuring it against the legs in the rest pose.

Files say little of use: a skirt may be four bones wide apart, and its colliders thinner than the
legs, or missing. So both the cloth and the legs are measured from the mesh.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._humanoid.roles import find_roles
from rigcompile._humanoid.shape import LEG, SIDES
from rigcompile._maths import transforms
from rigcompile._maths.vectors import dot, length, reject, unit
from rigcompile._rig.mesh import SkinnedVertices
from rigcompile._rig.model import Model
from rigcompile._rig.skeleton import Skeleton

# What hangs from these is hair, a sleeve or a boot's trimming.
_NO_SKIRT = ("neck", "head", *(side + part for side in SIDES for part in ("UpperArm", "LowerLeg")))
_MIN_STRIPS = 2  # One is a tail.

# In lengths of a thigh.
_WAIST = 0.3  # above the hip joints: no leg reaches cloth that is higher
_PROBE_SPACING = 0.12
_MARGIN = 0.04  # for the cloth between probes
_BAND = 0.25  # above and below a probe, in which a limb's thickness is measured
_SAME_PLACE = 0.05

# How much further than at rest a bone may stand from a leg. Cloth that needs more is weighted
# partly to the body, and clearing it would turn the rest of the skirt inside out.
_MAX_FLARES = np.radians([10, 10, 40, 40])  # by limb. Cloth must also reach out to a shin.

_MAX_PROBES = 10  # for one bone and one leg
_MAX_SKIN_POINTS = 2000  # for one limb
_MIN_WEIGHT = 0.2  # of a bone on its probes
_MIN_LEVER = 0.5  # of the bone's longest. Cloth near the hinge could be cleared only by a flip.


class Probes(NamedTuple):
    """P vertices of a skirt, each against one limb, as in `SkirtArrays` but in model space."""

    points: Floats
    weights: Floats
    limbs: Ints
    levels: Floats
    sides: Floats
    radii: Floats
    max_lifts: Floats

    @staticmethod
    def none() -> "Probes":
        """Make the empty set."""
        numbers = np.zeros(0)
        vectors = np.zeros((0, 3))
        return Probes(vectors, numbers, np.zeros(0, np.int64), numbers, vectors, numbers, numbers)


@dataclass(frozen=True, eq=False, kw_only=True)
class Skirt:
    """A skirt, or a coat's tails, and the legs within."""

    pelvis: int
    limbs: Ints  # (4, 2) the upper and lower joints of both thighs, then of both shins
    panels: dict[int, Probes]  # the cloth that each bone carries, by joint
    in_legs: Bools  # (J,) the joints that move with a leg


def find_skirt(model: Model) -> Skirt | None:
    """Find the spring bones that hang about a humanoid's legs, if there are any."""
    roles = find_roles(model)
    needed = ["hips", *(side + part for side in SIDES for part in LEG)]
    if model.mesh is None or not all(role in roles for role in needed):
        return None
    legs = np.array([[roles[side + part] for part in LEG] for side in SIDES])
    limbs = np.concatenate([legs[:, :2], legs[:, 1:]])
    skeleton = model.skeleton
    ends = skeleton.rest_world[limbs, :3, 3]
    if not length(ends[:, 1] - ends[:, 0]).all():
        return None

    bones = sorted({bone.joint for chain in model.physics.chains for bone in chain.bones})
    swung = skeleton.subtree(bones)
    elsewhere = skeleton.subtree([roles[role] for role in _NO_SKIRT if role in roles])
    figure = _Figure(skeleton, model.mesh.vertices, pelvis=roles["hips"], limbs=limbs, swung=swung)
    is_top = swung & ~elsewhere & ~(swung[skeleton.parents] & (skeleton.parents >= 0))
    tops = [top for top in np.flatnonzero(is_top).tolist() if figure.hangs_low(top)]
    in_skirt = skeleton.subtree(tops)
    found = {joint: figure.panel(joint) for joint in bones if in_skirt[joint]}
    panels = {joint: panel for joint, panel in found.items() if panel}
    strips = [joint for joint in panels if not panels.keys() & skeleton.lineage(joint)[:-1]]
    if len(strips) < _MIN_STRIPS:
        return None
    in_legs = skeleton.subtree(np.flatnonzero(figure.at_limbs.any(axis=0)))
    return Skirt(pelvis=roles["hips"], limbs=limbs, panels=panels, in_legs=in_legs)


class _Figure:
    """A model's mesh and legs in the rest pose, in model space."""

    def __init__(
        self,
        skeleton: Skeleton,
        vertices: SkinnedVertices,
        *,
        pelvis: int,
        limbs: Ints,
        swung: Bools,
    ) -> None:
        self._skeleton = skeleton
        self._joints = vertices.bound_joints[vertices.bindings]
        self._weights = vertices.weights
        self._swung = swung
        heaviest = vertices.main_bindings
        matrices = vertices.palette(skeleton.rest_world)[heaviest]
        self._points = transforms.apply(matrices, vertices.positions.astype(float))

        positions = skeleton.rest_world[:, :3, 3]
        self._tops = positions[limbs[:, 0]]
        self._axes = positions[limbs[:, 1]] - self._tops
        self._centre = self._tops[:2].mean(axis=0)
        self._down = unit(self._axes[:2].mean(axis=0))
        self._thigh = float(length(self._axes[:2]).mean())
        self._depths = dot(self._points - self._centre, self._down)

        # A limb's skin may be bound to a double of its joint, as to MMD's D-bones.
        apart = length(positions - self._tops[:, None])
        self.at_limbs = (apart < _SAME_PLACE * self._thigh) & ~swung  # (4, J)
        is_body = (swung[self._joints] * self._weights).sum(axis=1) == 0
        self._main_joints = vertices.main_joints
        in_limbs = self.at_limbs[:, self._main_joints]
        # Each thigh takes its half of the pelvis.
        is_left = dot(self._points - self._centre, self._tops[0] - self._tops[1]) > 0
        in_limbs[:2] |= (self._main_joints == pelvis) & np.stack([is_left, ~is_left])
        skins = [self._points[in_limb & is_body] for in_limb in in_limbs]
        self._skins = [skin[:: 1 + len(skin) // _MAX_SKIN_POINTS] for skin in skins]

    def hangs_low(self, top: int) -> bool:
        """Tell whether a chain's middle is below the waist, unlike a necktie's."""
        depths = self._depths[self._skeleton.subtree(top)[self._main_joints]]
        top_depth = float(dot(self._skeleton.rest_world[top, :3, 3] - self._centre, self._down))
        return bool((top_depth + depths.max(initial=top_depth)) / 2 > -_WAIST * self._thigh)

    def panel(self, joint: int) -> Probes | None:
        """Measure a spring bone's cloth, if it has any that a leg can reach."""
        owned, _ = np.nonzero((self._joints == joint) & (self._weights >= _MIN_WEIGHT))
        owned = owned[self._depths[owned] > -_WAIST * self._thigh]
        if not len(owned):
            return None
        head = self._skeleton.rest_world[joint, :3, 3]
        points = self._points[owned]

        # Cloth that it shares with a neighbour counts as its own, since both will clear it.
        moves = self._swung.copy()
        moves[self._skeleton.lineage(joint)[:-1]] = False
        weights = (moves[self._joints[owned]] * self._weights[owned]).sum(axis=1)
        levers = weights * length(points - head)
        usable = np.flatnonzero(levers > _MIN_LEVER * levers.max())
        if not len(usable):
            return None
        spacing = _PROBE_SPACING * self._thigh
        chosen = usable[_spread(points[usable], int(levers[usable].argmax()), spacing)]

        is_low = self._depths[owned[chosen]] > self._thigh
        by_limb = [chosen[~is_low]] * 2 + [chosen[is_low]] * 2
        return join_probes(
            [
                self._probes(limb, head, points[each], weights[each])
                for limb, each in enumerate(by_limb)
            ]
        )

    def _outward(self, points: Floats) -> Floats:
        return unit(reject(points - self._centre, self._down))

    def _probes(self, limb: int, head: Floats, points: Floats, weights: Floats) -> Probes:
        """Find the planes that touch a limb on the sides where these (P, 3) points lie."""
        top = self._tops[limb]
        limb_length = float(length(self._axes[limb]))
        along = self._axes[limb] / limb_length
        sides = unit(reject(self._outward(points), along))
        depths = dot(points - top, along).clip(0, limb_length)

        skin = self._skins[limb] - top
        is_near = np.abs(dot(skin, along) - depths[:, None]) < _BAND * self._thigh
        thickness = (sides @ skin.T).max(axis=1, where=is_near, initial=0)
        # No plane lies beyond its probe, or the rest pose would be bent.
        radii = np.minimum(thickness + _MARGIN * self._thigh, dot(points - top, sides))
        flares = np.arcsin(dot(unit(points - head), sides).clip(-1, 1))
        return Probes(
            points=points,
            weights=weights,
            limbs=np.full(len(points), limb),
            levels=depths / limb_length,
            sides=sides,
            radii=radii / limb_length,
            max_lifts=np.sin(np.minimum(flares + _MAX_FLARES[limb], np.pi / 2)),
        )


def join_probes(parts: list[Probes]) -> Probes:
    """Concatenate one or more sets of probes."""
    return Probes(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def _spread(points: Floats, first: int, spacing: float) -> list[int]:
    """Choose a few points that lie far apart, by farthest-point sampling."""
    chosen = [first]
    distances = length(points - points[first])
    while len(chosen) < _MAX_PROBES and distances.max() > spacing:
        chosen.append(int(distances.argmax()))
        distances = np.minimum(distances, length(points - points[chosen[-1]]))
    return chosen
