"""Laying a model's spring bones and colliders out as arrays for the kernels."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Bools, Floats, Ints, offsets
from rigcompile._ik.physics_kernels import (
    INSIDE_CAPSULE,
    OUTSIDE_CAPSULE,
    PLANE,
    SpringArrays,
    collide,
    simulate,
)
from rigcompile._ik.skirt import Probes, Skirt, join_probes
from rigcompile._ik.skirt_kernels import SkirtArrays
from rigcompile._maths import transforms
from rigcompile._maths.vectors import length
from rigcompile._rig.physics import (
    DRAG_RATE,
    Collider,
    Physics,
    PlaneCollider,
    SpringBone,
    SpringChain,
)
from rigcompile._rig.pose import Pose
from rigcompile._rig.skeleton import Skeleton

_WAY_OUT = "Build with --no-physics."


@dataclass(frozen=True, eq=False, kw_only=True)
class SpringRig:
    """The B spring bones that an actor simulates."""

    arrays: SpringArrays
    slot_joints: Ints  # (K,) the joint in each of the kernels' slots
    bone_joints: Ints  # (B,)
    anchors: Ints  # (B,) the joint that each bone's chain hangs from, or -1
    figure_size: float  # in model units

    def local_transforms(self, pose: Pose) -> Floats:
        """Gather the (F, K, 10) translations, rotations and scales that the kernels read."""
        channels = (pose.translation, pose.rotation, pose.scale)
        gathered = [channel[:, self.slot_joints] for channel in channels]
        return np.ascontiguousarray(np.concatenate(gathered, axis=2), float)

    def simulate(self, times: Floats, local: Floats, teleports: Bools) -> Floats:
        """Give the (F, B, 4) swings, as the kernel of this name does."""
        return simulate(self.arrays, times, local, teleports)

    def collide(self, pose: Pose, swings: Floats) -> None:
        """Correct (F, B, 4) swings in place, so that they clear the colliders in F poses."""
        collide(self.arrays, self.local_transforms(pose), swings)


def make_spring_rig(
    skeleton: Skeleton,
    physics: Physics,
    *,
    taken: Collection[int],
    figure_size: float,
    skirt: Skirt | None = None,
) -> SpringRig | None:
    """Lay out the bones that can swing, or give None if there are none.

    Args:
        skeleton: The model's.
        physics: The model's.
        taken: Joints that something else drives.
        figure_size: The figure's largest extent, in model units.
        skirt: The model's, if it has one.
    """
    by_joint: dict[int, tuple[SpringBone, SpringChain]] = {}
    for chain in physics.chains:
        for bone in chain.bones:
            if bone.joint not in taken and _rest_length(skeleton, bone) > 0:
                by_joint.setdefault(bone.joint, (bone, chain))
    if not by_joint:
        return None
    bones = [bone for bone, _ in by_joint.values()]
    chains = [chain for _, chain in by_joint.values()]
    colliders = physics.colliders
    pair_count = sum(len(chain.colliders) for chain in chains)
    _limits.check(len(bones), _limits.SPRING_BONES, "spring bones", _WAY_OUT)
    _limits.check(len(colliders), _limits.COLLIDERS, "colliders", _WAY_OUT)
    _limits.check(pair_count, _limits.COLLIDER_PAIRS, "bone-collider pairs", _WAY_OUT)

    bone_joints = np.array(list(by_joint))
    centers = [-1 if chain.center is None else chain.center for chain in chains]
    collider_joints = [collider.joint for collider in colliders]
    leg_joints = [skirt.pelvis, *skirt.limbs.ravel().tolist()] if skirt else []
    fixed, swung = _order_joints(skeleton, bone_joints, centers + collider_joints + leg_joints)
    slot_joints = np.array([0, *fixed, *swung])  # Slot 0 is model space, whose joint is not read.
    slot_of = np.zeros(len(skeleton) + 1, np.int64)  # The last entry is that of joint -1.
    slot_of[slot_joints[1:]] = np.arange(1, len(slot_joints))
    bone_of = np.full(len(slot_joints), -1, np.int64)
    bone_of[slot_of[bone_joints]] = np.arange(len(bones))

    meets = [_colliders_met(joint, chain, physics, skirt) for joint, (_, chain) in by_joint.items()]
    shapes = [_shape(skeleton, collider) for collider in colliders]
    arrays = SpringArrays(
        parents=slot_of[skeleton.parents[slot_joints]],
        bone_of=bone_of,
        first_swung=1 + len(fixed),
        tails=np.array([bone.tail for bone in bones], float),
        stiffness=np.array([bone.stiffness for bone in bones], float),
        gravity=np.array([bone.gravity for bone in bones], float),
        drag=np.array([bone.drag for bone in bones], float).clip(0, 1),
        drag_rate=DRAG_RATE,
        hit_radii=np.array([bone.hit_radius / _rest_length(skeleton, bone) for bone in bones]),
        min_cosines=np.cos([min(bone.max_angle, np.pi) for bone in bones]),
        centers=slot_of[centers],
        # Indexing checks the numbers, which the kernels do not.
        meets=np.arange(len(colliders))[[each for met in meets for each in met]],
        meets_offsets=offsets(np.array([len(met) for met in meets])),
        collider_slots=slot_of[collider_joints],
        shapes=np.array([shape.kind for shape in shapes], np.int64),
        starts=np.array([shape.start for shape in shapes], float).reshape(-1, 3),
        vectors=np.array([shape.vector for shape in shapes], float).reshape(-1, 3),
        radii=np.array([shape.radius for shape in shapes], float),
        skirt=_skirt_arrays(skeleton, skirt, bone_joints, slot_of),
    )
    return SpringRig(
        arrays=arrays,
        slot_joints=slot_joints,
        bone_joints=bone_joints,
        anchors=_find_anchors(skeleton, swung)[bone_joints],
        figure_size=figure_size,
    )


def _colliders_met(
    joint: int, chain: SpringChain, physics: Physics, skirt: Skirt | None
) -> Sequence[int]:
    """List a bone's colliders. A skirt leaves out the legs', which would part its strips."""
    if not skirt or joint not in skirt.panels:
        return chain.colliders
    return [each for each in chain.colliders if not skirt.in_legs[physics.colliders[each].joint]]


def _skirt_arrays(
    skeleton: Skeleton, skirt: Skirt | None, bone_joints: Ints, slot_of: Ints
) -> SkirtArrays:
    """Put a skirt's measurements in the spaces of its joints. With no skirt, there are none."""
    panels = skirt.panels if skirt else {}
    pelvis = skirt.pelvis if skirt else -1
    limbs = skirt.limbs if skirt else np.zeros((0, 2), np.int64)
    # The last matrix is that of joint -1.
    from_model = np.concatenate([transforms.inverse(skeleton.rest_world), np.eye(4)[None]])

    counts = np.zeros(len(bone_joints), np.int64)
    parts = [Probes.none()]
    for bone, joint in enumerate(bone_joints.tolist()):
        if joint in panels:
            probes = panels[joint]
            counts[bone] = len(probes.points)
            parts.append(probes._replace(points=transforms.apply(from_model[joint], probes.points)))
    probes = join_probes(parts)

    to_pelvis = from_model[pelvis, :3, :3]
    ends = skeleton.rest_world[limbs, :3, 3]
    return SkirtArrays(
        pelvis=int(slot_of[pelvis]),
        limb_slots=slot_of[limbs],
        limb_axes=(ends[:, 1] - ends[:, 0]) @ to_pelvis.T,
        is_shin=np.isin(limbs[:, 0], limbs[:, 1]),
        probe_offsets=offsets(counts),
        points=np.ascontiguousarray(probes.points),
        weights=probes.weights,
        limbs=probes.limbs,
        levels=probes.levels,
        sides=probes.sides @ to_pelvis.T,
        radii=probes.radii,
        max_lifts=probes.max_lifts,
    )


@dataclass(frozen=True)
class _ColliderShape:
    """A collider in its joint's space, as `SpringArrays` describes."""

    kind: int
    start: Floats
    vector: Floats
    radius: float


def _shape(skeleton: Skeleton, collider: Collider) -> _ColliderShape:
    if isinstance(collider, PlaneCollider):
        return _ColliderShape(PLANE, np.array(collider.point), np.array(collider.normal), 0.0)
    kind = INSIDE_CAPSULE if collider.inside else OUTSIDE_CAPSULE
    start = np.array(collider.start)
    rest_scale = float(length(skeleton.rest_world[collider.joint, :3, 0]))
    radius = collider.radius / rest_scale if rest_scale else 0.0
    return _ColliderShape(kind, start, collider.end - start, radius)


def _rest_length(skeleton: Skeleton, bone: SpringBone) -> float:
    linear = skeleton.rest_world[bone.joint, :3, :3]
    return float(length(transforms.apply_linear(linear, np.array(bone.tail, float))))


def _order_joints(
    skeleton: Skeleton, bones: Ints, others: list[int]
) -> tuple[list[int], list[int]]:
    """Sort these joints and their ancestors, parents first, into the unswung and the swung."""
    needed = np.zeros(len(skeleton), bool)
    needed[bones] = True
    needed[[joint for joint in others if joint >= 0]] = True
    for level in reversed(skeleton.levels[1:]):
        needed[skeleton.parents[level[needed[level]]]] = True

    parents_first = np.concatenate(skeleton.levels)
    joints = parents_first[needed[parents_first]]
    is_swung = skeleton.subtree(bones)[joints]
    return joints[~is_swung].tolist(), joints[is_swung].tolist()


def _find_anchors(skeleton: Skeleton, swung: list[int]) -> Ints:
    """Find (J,) the nearest ancestor of each swung joint that is not swung itself."""
    anchors = skeleton.parents.copy()
    is_swung = set(swung)
    for joint in swung:
        parent = int(skeleton.parents[joint])
        if parent in is_swung:
            anchors[joint] = anchors[parent]
    return anchors
