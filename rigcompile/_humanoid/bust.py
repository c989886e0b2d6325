"""Finding a figure's head and waist, which close shots frame."""

import re
from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._humanoid.roles import find_roles
from rigcompile._rig.model import Model

HEAD_JOINT = re.compile(r"head(?!.*(end|top|tip|leaf|nub))|頭|头", re.IGNORECASE)

_BULK = (0.01, 0.99)  # quantiles of a head's vertices, which leave out a stray lock or a horn
_MAX_CHIN_DROP = 0.3  # below the joint, over the head's height above it. Long hair hangs lower.
_MIN_SKULL = 0.2  # of the head's vertices that the joint itself must carry, to stand for them all
_MIN_HEAD_VERTICES = 8
_WIDTH_WEIGHT = 0.8  # A frame has more room to its sides.
_BARE_HEAD = 0.14  # of the figure's height, where the head has no mesh
_BARE_HEAD_BOX = np.array([[0, -0.25, 0], [0, 0.75, 0]])  # from its joint, in its own sizes
_HEADLESS_TOP = 0.4  # of the figure's height, which stands in for a head that has no joint
_WAIST_LEVEL = 0.45  # of the figure's height, where it has no hips


@dataclass(frozen=True, eq=False, kw_only=True)
class Bust:
    """A figure's upper body at rest, in model space."""

    head_joint: int
    head: Floats  # (3,) its middle
    head_size: float
    waist_joint: int
    waist: Floats  # (3,)


def find_bust(model: Model, vertices: Floats, main_joints: Ints) -> Bust:
    """Measure a figure from its (V, 3) vertices at rest, and the (V,) joints that carry them."""
    upright = model.upright
    points = vertices @ upright.T
    joint_points = model.skeleton.rest_world[:, :3, 3] @ upright.T
    roles = find_roles(model)
    floor = points[:, 1].min()
    height = float(np.ptp(points[:, 1])) or float(np.ptp(points, axis=0).max()) or 1.0

    head_joint = roles["head"] if "head" in roles else _named_head(model, main_joints)
    if head_joint is None:
        top = points[:, 1].max()
        is_top = points[:, 1] >= top - _HEADLESS_TOP * height
        head_joint = int(np.bincount(main_joints[is_top]).argmax())
        low, high = points[is_top].min(axis=0), points[is_top].max(axis=0)
        low[1] = top - _HEADLESS_TOP * height
    else:
        skull = _skull(model, points, main_joints, head_joint)
        if model.mesh and len(skull) >= _MIN_HEAD_VERTICES:
            low, high = np.quantile(skull, _BULK, axis=0)
        else:
            low, high = joint_points[head_joint] + _BARE_HEAD * height * _BARE_HEAD_BOX
    head = (low + high) / 2
    head_size = float(((high - low) * (_WIDTH_WEIGHT, 1, _WIDTH_WEIGHT)).max())

    if "hips" in roles:
        waist_joint = roles["hips"]
        waist = joint_points[roles.get("leftUpperLeg", waist_joint)].copy()
        waist[::2] = joint_points[waist_joint, ::2]
    else:
        waist = np.array([head[0], floor + _WAIST_LEVEL * height, head[2]])
        waist_joint = int(main_joints[np.linalg.norm(points - waist, axis=1).argmin()])
    return Bust(
        head_joint=head_joint,
        head=head @ upright,
        head_size=head_size or _BARE_HEAD * height,
        waist_joint=waist_joint,
        waist=waist @ upright,
    )


def _named_head(model: Model, main_joints: Ints) -> int | None:
    """Find the joint that is named as a head and carries the most."""
    skeleton = model.skeleton
    named = [joint for joint, name in enumerate(skeleton.names) if HEAD_JOINT.search(name)]
    loads = {joint: int(skeleton.subtree(joint)[main_joints].sum()) for joint in named}
    loaded = [joint for joint in named if loads[joint]]
    return max(loaded, key=loads.__getitem__, default=None)


def _skull(model: Model, points: Floats, main_joints: Ints, head_joint: int) -> Floats:
    """Pick the upright points of the head, without the hair that hangs or swings from it."""
    in_head = model.skeleton.subtree(head_joint)[main_joints]
    if not in_head.any():
        return points[in_head]
    joint_height = (model.upright @ model.skeleton.rest_world[head_joint, :3, 3])[1]
    above = points[in_head, 1].max() - joint_height
    if above > 0:
        in_head &= points[:, 1] >= joint_height - _MAX_CHIN_DROP * above
    in_skull = in_head & (main_joints == head_joint)
    return np.asarray(points[in_skull if in_skull.sum() > _MIN_SKULL * in_head.sum() else in_head])
