"""A model's own spring bones and colliders, whatever file they came from.

Every length is in model units as they are in the rest pose, but for points and directions that
are said to be in a joint's space, which that joint's scale applies to.
"""

import math
from dataclasses import dataclass
from typing import TypeAlias

Point: TypeAlias = tuple[float, float, float]

# A spring bone's `drag` is what it loses in one step at this rate, in hertz.
DRAG_RATE = 60.0


@dataclass(frozen=True, kw_only=True)
class CapsuleCollider:
    """All points within a radius of a segment that moves with a joint. Equal ends make a sphere."""

    joint: int
    # The segment's ends, in the joint's space.
    start: Point
    end: Point
    radius: float
    # Whether it keeps bones in, not out.
    inside: bool = False


@dataclass(frozen=True, kw_only=True)
class PlaneCollider:
    """A plane that moves with a joint, and keeps bones on the side that its normal points to."""

    joint: int
    # A point of the plane and its normal, in the joint's space.
    point: Point
    normal: Point


Collider: TypeAlias = CapsuleCollider | PlaneCollider


@dataclass(frozen=True, kw_only=True)
class SpringBone:
    """A joint that rotates to follow a particle at its tail, which stays at the bone's length."""

    joint: int
    # Where the particle rests, in the joint's space: usually the next joint's translation.
    tail: Point
    # The tail's acceleration along the direction in which the bone is animated to point, in model
    # units a second squared. A bone of length L swings at sqrt(stiffness / L) radians a second.
    # In metres, hair has about 30 to 60.
    stiffness: float
    # The fraction of its velocity that the tail loses in 1/60 s, from 0 to 1. Hair has about 0.4.
    drag: float
    # The tail's acceleration in model space, in model units a second squared.
    gravity: Point = (0.0, 0.0, 0.0)
    # The particle's radius, for collisions.
    hit_radius: float = 0.0
    # How far the bone may swing from its animated direction, in radians. Colliders overrule it.
    max_angle: float = math.pi


@dataclass(frozen=True, kw_only=True)
class SpringChain:
    """Spring bones that meet the same colliders. They may branch, and come in any order."""

    bones: tuple[SpringBone, ...]
    # Indices into `Physics.colliders`.
    colliders: tuple[int, ...] = ()
    # The joint in whose space inertia is measured, so that its own motion swings nothing.
    center: int | None = None


@dataclass(frozen=True, kw_only=True)
class Physics:
    """All of a model's spring bones and colliders. A joint named twice keeps its first bone."""

    chains: tuple[SpringChain, ...] = ()
    colliders: tuple[Collider, ...] = ()
