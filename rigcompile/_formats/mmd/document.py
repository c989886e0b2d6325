"""What PMX and PMD files both hold, already in glTF's axes."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rigcompile._arrays import Floats, Ints
from rigcompile._formats.mmd.cursor import finite_or_zero
from rigcompile._rig.mesh import SphericalBlend

NO_BONE = -1


class IkLink(NamedTuple):
    """A bone that an IK chain rotates."""

    bone: int
    limits: Floats | None = None  # (2, 3) the lowest and the highest Euler angles


@dataclass(frozen=True, kw_only=True)
class IkChain:
    """Links that rotate, in this order, to bring the bone `effector` to the bone `goal`."""

    goal: int
    effector: int
    loops: int
    unit_angle: float  # Link n, from 1, rotates by at most n times this in a loop.
    links: list[IkLink]


@dataclass(kw_only=True)
class Bone:
    """A bone. At rest it has no rotation.

    Attributes:
        position: (3,) in model space.
        source: The bone whose rotation or translation it appends to its own.
        appends_world: Whether it takes the source's motion in model space, not the local one.
        fixed_axis: (3,) the only axis that its keys rotate it about, if it is a twist bone.
    """

    name: str
    position: Floats
    parent: int
    source: int = NO_BONE
    rotation_ratio: float = 0.0
    translation_ratio: float = 0.0
    appends_world: bool = False
    fixed_axis: Floats | None = None


class AlphaEntry(NamedTuple):
    """What a material morph does to alpha at full weight."""

    material: int  # negative for all of them
    adds: bool  # It multiplies otherwise.
    amount: float


@dataclass(kw_only=True)
class Morph:
    """A morph. It fills only the fields of its own kind."""

    name: str
    vertices: Ints = field(default_factory=lambda: np.zeros(0, int))
    offsets: Floats = field(default_factory=lambda: np.zeros((0, 3)))
    uv_vertices: Ints = field(default_factory=lambda: np.zeros(0, int))
    uv_offsets: Floats = field(default_factory=lambda: np.zeros((0, 2)))
    bones: Ints = field(default_factory=lambda: np.zeros(0, int))
    translations: Floats = field(default_factory=lambda: np.zeros((0, 3)))
    rotations: Floats = field(default_factory=lambda: np.zeros((0, 4)))
    alphas: list[AlphaEntry] = field(default_factory=list)
    members: list[tuple[int, float]] = field(default_factory=list)  # a group's morphs and ratios


@dataclass(frozen=True, kw_only=True)
class Surface:
    """A material, which covers the next `index_count` corners of the faces."""

    name: str
    diffuse: Floats  # (4,) sRGB and alpha
    ambient: Floats  # (3,)
    texture: str  # a path from the model's folder, or empty
    index_count: int
    double_sided: bool = True


@dataclass(frozen=True, kw_only=True)
class VertexTable:
    """The V vertices."""

    positions: Floats  # (V, 3)
    uvs: Floats  # (V, 2)
    bones: Ints  # (V, K), unchecked
    weights: Floats  # (V, K)
    spherical: SphericalBlend | None = None


@dataclass(frozen=True, kw_only=True)
class RigidBody:
    """A shape on a bone, for physics."""

    bone: int
    group: int  # from 0 to 15
    mask: int  # a bit for each group that it collides with
    shape: int  # 0 is a sphere, 1 a box and 2 a capsule along y.
    size: Floats  # (3,) a radius; half extents; or a radius and a height
    position: Floats  # (3,) in model space
    angles: Floats  # (3,) applied about z, then x, then y
    is_dynamic: bool  # whether it moves its bone. Otherwise it follows it.


class BodyJoint(NamedTuple):
    """A joint between two rigid bodies."""

    first: int
    second: int
    angle_limits: Floats  # (2, 3)


@dataclass(frozen=True, kw_only=True)
class ModelFile:
    """A whole model.

    Attributes:
        corners: (3 T,) the vertices of the faces, clockwise.
        steps: The deform order: each is a bone whose append is applied, or a chain to solve.
    """

    vertices: VertexTable
    corners: Ints
    surfaces: list[Surface]
    bones: list[Bone]
    steps: list[int | IkChain]
    morphs: list[Morph]
    bodies: list[RigidBody]
    joints: list[BodyJoint]


def angle_limits(values: ArrayLike) -> Floats:
    """Convert the six numbers of a lower and an upper limit to (2, 3).

    Mirroring negates the angles about x and y, so their lower and upper limits change places.
    """
    mirrored = finite_or_zero(values).reshape(2, 3) * (-1, -1, 1)
    return np.sort(mirrored, axis=0)


# Both formats store a body alike, after its name and its bone. Its mass, damping, bounce and
# friction are skipped.
BODY_LAYOUT = "BHB9f20xB"
# A joint's position, rotation and limits of travel are skipped, and so are its springs.
JOINT_LAYOUT = "48x6f24x"


def rigid_body(bone: int, fields: tuple[float, ...], origin: ArrayLike = 0) -> RigidBody:
    """Make a body from the fields of BODY_LAYOUT, whose position is relative to `origin`."""
    group, mask, shape, *numbers, mode = fields
    size, position, angles = finite_or_zero(numbers).reshape(3, 3)
    return RigidBody(
        bone=bone,
        group=int(group) % 16,
        mask=int(mask),
        shape=int(shape),
        size=np.abs(size),
        position=position * (1, 1, -1) + np.asarray(origin),
        angles=angles * (-1, -1, 1),
        is_dynamic=mode != 0,
    )
