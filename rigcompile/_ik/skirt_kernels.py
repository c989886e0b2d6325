"""The kernels that keep a skirt outside the legs.

A *probe* is a vertex of the skirt. It belongs on one side of a leg, beyond a plane that touches the
leg there and tilts as the leg rises. A bone opens outwards until all its probes are beyond
their planes. A plane has no edge to slip round and no far side to be caught on, and neighbouring
strips have nearly the same planes, so they rise together.
"""

from math import acos, atan2, cos, hypot, pi, sin
from typing import NamedTuple

from rigcompile._arrays import Bools, Floats, Ints
from rigcompile._jit import tuples as vec
from rigcompile._jit.kernel import inlined
from rigcompile._jit.tuples import Quaternion, Vector

# Near the end of its reach a probe gains little from a large angle, so it stops short of that.
_MAX_REACH = 0.9
_MIN_LEVERAGE = 0.5  # A hinge that lifts less of a lever's length than this is used only in part.
_OUTWARD_BIAS = 2.0
# A plane's normal that is this far behind a probe is taken to lie ahead, the other way round.
_WRAP = -0.75 * pi


class SkirtArrays(NamedTuple):
    """The P probes of B spring bones, and the L limbs that they rest on: thighs and shins."""

    pelvis: int  # slot
    limb_slots: Ints  # (L, 2) each limb's upper and lower joint
    limb_axes: Floats  # (L, 3) at rest, in the pelvis's space
    is_shin: Bools  # (L,)

    probe_offsets: Ints  # (B + 1,) into the probes
    points: Floats  # (P, 3) in the joint's space
    weights: Floats  # (P,) how much of the bone's swing a probe follows
    limbs: Ints  # (P,)
    levels: Floats  # (P,) from 0 at the limb's upper joint to 1 at its lower
    sides: Floats  # (P, 3) the plane's normal at rest, in the pelvis's space
    radii: Floats  # (P,) the plane's distance from the limb's axis, in the limb's lengths
    max_lifts: Floats  # (P,) the greatest cosine with the normal that a probe is opened to


@inlined
def place_limbs(skirt: SkirtArrays, world: Floats, tilts: Floats) -> None:
    """Set the (L, 4) rotations, in model space, that take each limb from where it would hang."""
    for limb in range(len(skirt.limb_slots)):
        hanging = vec.transform_vector(world, skirt.pelvis, vec.vector_at(skirt.limb_axes, limb, 0))
        _, axis = _limb(skirt, world, limb)
        tilt = vec.shortest_arc(vec.unit(hanging), vec.unit(axis))
        for component in range(4):
            tilts[limb, component] = tilt[component]


@inlined
def plane_of(skirt: SkirtArrays, world: Floats, tilts: Floats, probe: int) -> tuple[Vector, float]:
    """Give the unit normal of a probe's plane, and its height along that, in model space."""
    limb = skirt.limbs[probe]
    top, axis = _limb(skirt, world, limb)
    side = vec.unit(vec.transform_vector(world, skirt.pelvis, vec.vector_at(skirt.sides, probe, 0)))
    normal = side
    if vec.dot(side, axis) > 0:  # A limb that leans away leaves the cloth to hang.
        normal = vec.rotate(vec.quaternion_at(tilts, limb, 0), side)
        if skirt.is_shin[limb]:  # Cloth slides off a shin, which may fold right back.
            normal = vec.unit(vec.add_scaled(normal, side, 1.0))
    beside = vec.add_scaled(top, axis, skirt.levels[probe])
    return normal, vec.dot(beside, normal) + skirt.radii[probe] * vec.length(axis)


@inlined
def hinge_of(  # noqa: PLR0917
    skirt: SkirtArrays, world: Floats, probe: int, lever: Vector, normal: Vector
) -> Vector:
    """Find an axis that rotates a probe's lever towards its plane's normal.

    It takes the short way, but the further the lever points away, the more it goes round outside.
    """
    down = vec.vector_at(skirt.limb_axes, skirt.limbs[probe], 0)
    outwards = vec.cross(
        vec.transform_vector(world, skirt.pelvis, down),
        vec.transform_vector(world, skirt.pelvis, vec.vector_at(skirt.sides, probe, 0)),
    )
    away = max(-vec.dot(lever, normal), 0.0)
    return vec.add_scaled(vec.cross(lever, normal), vec.unit(outwards), _OUTWARD_BIAS * away)


@inlined
def opening_angle(lever: Vector, hinge: Vector, normal: Vector, height: float) -> float:
    """Find the least angle about a unit hinge after which a lever is this high along a normal."""
    # At an angle t, its height is fixed + cosine * cos(t) + sine * sin(t).
    fixed = vec.dot(lever, hinge) * vec.dot(hinge, normal)
    cosine = vec.dot(lever, normal) - fixed
    sine = vec.dot(vec.cross(hinge, lever), normal)
    reach = hypot(cosine, sine)
    if reach == 0:
        return 0.0
    highest = atan2(sine, cosine)
    if highest < _WRAP:
        highest += 2 * pi
    angle = max(highest - acos(max(min((height - fixed) / reach, _MAX_REACH), -1.0)), 0.0)
    return angle * min(reach / (_MIN_LEVERAGE * vec.length(lever)), 1.0) ** 2


@inlined
def about(axis: Vector, angle: float) -> Quaternion:
    """Make the rotation about a unit axis."""
    x, y, z = vec.scaled(axis, sin(angle / 2))
    return x, y, z, cos(angle / 2)


@inlined
def _limb(skirt: SkirtArrays, world: Floats, limb: int) -> tuple[Vector, Vector]:
    """Give a limb's upper joint, and the vector from it to the lower."""
    top = vec.column(world, skirt.limb_slots[limb, 0], 3)
    return top, vec.subtract(vec.column(world, skirt.limb_slots[limb, 1], 3), top)
