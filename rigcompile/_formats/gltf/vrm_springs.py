"""Reading a VRM's spring bones and colliders: 0.x's `secondaryAnimation`, or `VRMC_springBone`."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from rigcompile import _limits
from rigcompile._arrays import Floats
from rigcompile._formats.gltf.schema import MALFORMED_JSON_ERRORS
from rigcompile._formats.gltf.vrm_values import index_in, number, point
from rigcompile._maths import transforms
from rigcompile._maths.vectors import unit
from rigcompile._rig.model import Model
from rigcompile._rig.physics import (
    DRAG_RATE,
    CapsuleCollider,
    Collider,
    Physics,
    PlaneCollider,
    Point,
    SpringBone,
    SpringChain,
)
from rigcompile._rig.skeleton import Skeleton

_ORIGIN = (0.0, 0.0, 0.0)
_DOWN = (0.0, -1.0, 0.0)
_VRM0_LEAF_LENGTH = 0.07  # metres: in VRM 0.x, a joint with no child swings a bone this long


def add_springs(model: Model, extensions: Any) -> Model:
    """Give a model the file's springs. If they are malformed, it gets a warning in their place."""
    if not isinstance(extensions, dict):
        return model
    try:
        if extensions.get("VRMC_springBone"):
            physics = _read_vrm1(extensions["VRMC_springBone"], model.skeleton)
        elif extensions.get("VRM"):
            physics = _read_vrm0(extensions["VRM"].get("secondaryAnimation") or {}, model.skeleton)
        else:
            return model
    except MALFORMED_JSON_ERRORS:
        warning = (
            f"{model.name}: its spring bones are damaged or too many, so its hair and clothes "
            "will not swing. Export it again, or write springs in a scene."
        )
        return replace(model, warnings=(*model.warnings, warning))
    return replace(model, physics=physics)


def _read_vrm1(table: dict[str, Any], skeleton: Skeleton) -> Physics:
    colliders = [_vrm1_collider(each, skeleton) for each in table.get("colliders", ())]
    groups = [
        [index_in(colliders, collider) for collider in group.get("colliders", ())]
        for group in table.get("colliderGroups", ())
    ]
    chains = []
    for spring in table.get("springs", ()):
        # The last joint only marks the end of the bone before it.
        bones = [_vrm1_bone(head, tail, skeleton) for head, tail in pairwise(spring["joints"])]
        chains.append(_chain(spring, bones, groups, skeleton))
    return Physics(chains=tuple(chains), colliders=tuple(colliders))


def _vrm1_bone(head: dict[str, Any], tail: dict[str, Any], skeleton: Skeleton) -> SpringBone:
    joint = index_in(skeleton, head["node"])
    tail_model = skeleton.rest_world[index_in(skeleton, tail["node"]), :3, 3]
    return _bone(
        head,
        joint=joint,
        tail=_in_joint_space(skeleton, joint, tail_model),
        stiffness=head.get("stiffness", 1),
        down=point(head.get("gravityDir", _DOWN)),
    )


def _vrm1_collider(collider: dict[str, Any], skeleton: Skeleton) -> Collider:
    joint = index_in(skeleton, collider["node"])
    # Where there is an extended shape, the plain one is only a fallback for older readers.
    extended = collider.get("extensions", {}).get("VRMC_springBone_extended_collider", {})
    shapes = extended.get("shape") or collider["shape"]
    if "plane" in shapes:
        plane = shapes["plane"]
        normal = point(plane.get("normal", (0, 0, 1)))
        return PlaneCollider(joint=joint, point=point(plane.get("offset", _ORIGIN)), normal=normal)

    shape = shapes["sphere"] if "sphere" in shapes else shapes["capsule"]
    start = point(shape.get("offset", _ORIGIN))
    return CapsuleCollider(
        joint=joint,
        start=start,
        end=start if "sphere" in shapes else point(shape.get("tail", _ORIGIN)),
        radius=max(number(shape.get("radius", 0)), 0),
        inside=bool(shape.get("inside")),
    )


def _read_vrm0(table: dict[str, Any], skeleton: Skeleton) -> Physics:
    colliders: list[Collider] = []
    groups = []
    for group in table.get("colliderGroups") or ():
        spheres = _vrm0_spheres(group, skeleton)
        groups.append(list(range(len(colliders), len(colliders) + len(spheres))))
        colliders += spheres

    chains = []
    free = np.ones(len(skeleton), bool)
    for group in table.get("boneGroups") or ():
        roots = [index_in(skeleton, root) for root in group.get("bones") or () if root != -1]
        joints = np.flatnonzero(skeleton.subtree(roots) & free)
        free[joints] = False
        # The format itself misspells this key.
        stiffness = group.get("stiffiness", group.get("stiffness", 1))
        down = _vrm0_point(group["gravityDir"]) if "gravityDir" in group else _DOWN
        bones = [
            _bone(
                group, joint=joint, tail=_vrm0_tail(skeleton, joint), stiffness=stiffness, down=down
            )
            for joint in joints.tolist()
        ]
        chains.append(_chain(group, bones, groups, skeleton))
    return Physics(chains=tuple(chains), colliders=tuple(colliders))


def _vrm0_spheres(group: dict[str, Any], skeleton: Skeleton) -> list[CapsuleCollider]:
    if group.get("node", -1) == -1:  # Exporters write this for a node that was deleted.
        return []
    joint = index_in(skeleton, group["node"])
    spheres = []
    for sphere in group.get("colliders") or ():
        # Unlike the rest of the file, an offset is in Unity's axes, where z is reversed.
        x, y, z = _vrm0_point(sphere.get("offset", {}))
        radius = max(number(sphere.get("radius", 0)), 0)
        center = (x, y, -z)
        spheres.append(CapsuleCollider(joint=joint, start=center, end=center, radius=radius))
    return spheres


def _vrm0_point(vector: dict[str, Any]) -> Point:
    return point([vector.get(axis, 0) for axis in "xyz"])


def _vrm0_tail(skeleton: Skeleton, joint: int) -> Point:
    """Find a joint's first child, or else go on in the direction of the bone that leads to it."""
    children = np.flatnonzero(skeleton.parents == joint)
    if len(children):
        return point(skeleton.rest.translation[0, children[0]].tolist())
    parent = skeleton.parents[joint]
    if parent < 0:
        return _ORIGIN
    head_model = skeleton.rest_world[joint, :3, 3]
    direction = unit(head_model - skeleton.rest_world[parent, :3, 3])
    return _in_joint_space(skeleton, joint, head_model + _VRM0_LEAF_LENGTH * direction)


def _in_joint_space(skeleton: Skeleton, joint: int, point_model: Floats) -> Point:
    matrix = skeleton.rest_world[joint]
    to_joint = transforms.inverse3(matrix[:3, :3])
    return point(transforms.apply_linear(to_joint, point_model - matrix[:3, 3]).tolist())


def _bone(
    settings: dict[str, Any], *, joint: int, tail: Point, stiffness: object, down: Point
) -> SpringBone:
    """Make a bone. VRM gives forces as the speed that they add in a frame, taken as 1/60 s."""
    x, y, z = down
    gravity = DRAG_RATE * number(settings.get("gravityPower", 0))
    return SpringBone(
        joint=joint,
        tail=tail,
        stiffness=DRAG_RATE * max(number(stiffness), 0),
        drag=min(max(number(settings.get("dragForce", 0.5)), 0), 1),
        gravity=(gravity * x, gravity * y, gravity * z),
        hit_radius=max(number(settings.get("hitRadius", 0)), 0),
    )


def _chain(
    spring: dict[str, Any], bones: list[SpringBone], groups: list[list[int]], skeleton: Skeleton
) -> SpringChain:
    used = {index_in(groups, group) for group in spring.get("colliderGroups") or () if group != -1}
    colliders = {collider for group in used for collider in groups[group]}
    if len(colliders) > _limits.COLLIDERS:
        raise ValueError
    center = spring.get("center")
    return SpringChain(
        bones=tuple(bones),
        colliders=tuple(sorted(colliders)),
        center=None if center in (None, -1) else index_in(skeleton, center),
    )
