"""Finding a limb's joints from its tip, and the axis that its elbow or knee bends about."""

from itertools import combinations

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._errors import RigError
from rigcompile._humanoid.roles import find_roles
from rigcompile._humanoid.shape import ARM, LEG, SIDES, limb_score
from rigcompile._ik.chains import Chain
from rigcompile._maths import transforms
from rigcompile._maths.vectors import length, perpendicular, reject, unit
from rigcompile._rig.model import Model
from rigcompile._rig.pose import Pose
from rigcompile._rig.skeleton import Skeleton

_MIN_BEND_SINE = 0.05  # Any less may be a rigger's noise.
_MIN_LEG_STEEPNESS = 0.7  # A limb hangs like a leg if its cosine with straight down is above this.
_MIN_BRANCH_LENGTH = 0.4  # of a branch that is a limb, as a fraction of the distance to the tip


def find_two_bones(
    model: Model, tip: int, root: int | None = None, mid: int | None = None
) -> tuple[int, int]:
    """Find the root and the middle joint of the limb that ends at `tip`, unless they are given.

    A humanoid's own arm or leg comes first. Otherwise it is the pair that looks most like a limb.

    Raises:
        RigError: If a given joint is not above the tip, or the tip ends no limb of two bones.
    """
    skeleton = model.skeleton
    ancestors = skeleton.lineage(tip)[:-1]
    for name, joint in (("root", root), ("mid", mid)):
        if joint is not None and joint not in ancestors:
            raise RigError(
                f"the {name}, {skeleton.label(joint)}, is not above {skeleton.label(tip)}, "
                "so they are no chain."
            )

    humanoid_pairs = _humanoid_pairs(model)
    for pair in _candidate_pairs(ancestors, root, mid):
        if pair in humanoid_pairs:
            return pair

    # A given root may lie above a fork.
    limb = limb_above(skeleton, tip, mid) if root is None else ancestors
    pairs = _candidate_pairs(limb, root, mid)
    if not pairs:
        nearest = " > ".join(skeleton.label(joint) for joint in ancestors[-3:])
        raise RigError(
            f"{skeleton.label(tip)} does not end a limb of two bones: it hangs from "
            f"{nearest or 'nothing'}, with no elbow or knee of its own above it. "
            "Give `root` and `mid` if there is one, or choose another tip."
        )

    positions = skeleton.rest_world[:, :3, 3]

    def score(pair: tuple[int, int]) -> float:
        # Rounded, so that equal bones tie.
        return round(limb_score(positions, pair[0], pair[1], tip), 9)

    # Reversed, so that a tie goes to the pair that is nearest to the tip.
    return max(reversed(pairs), key=score)


def _humanoid_pairs(model: Model) -> list[tuple[int | None, int | None]]:
    """List the root and the middle joint of each arm and leg, with None for one that is unknown."""
    roles = find_roles(model)
    return [
        (roles.get(side + upper), roles.get(side + lower))
        for side in SIDES
        for upper, lower, _ in (ARM, LEG)
    ]


def _candidate_pairs(path: list[int], root: int | None, mid: int | None) -> list[tuple[int, int]]:
    """List the (root, mid) pairs along a path that agree with whichever of the two is given."""
    return [
        (upper, lower)
        for upper, lower in combinations(path, 2)
        if root in (None, upper) and mid in (None, lower)
    ]


def limb_above(skeleton: Skeleton, tip: int, at_least: int | None = None) -> list[int]:
    """List the joints above a tip, parents first, that are below where another limb branches off.

    Args:
        skeleton: Its rest pose is measured.
        tip: Is not listed itself.
        at_least: A joint above the tip to list in any case. Branches up to there are ignored.
    """
    path = skeleton.lineage(tip)
    top = path.index(tip if at_least is None else at_least)
    while top > 0 and not _has_other_limb(skeleton, path[top - 1], path[top], tip):
        top -= 1
    return path[top:-1]


def _has_other_limb(skeleton: Skeleton, joint: int, child: int, tip: int) -> bool:
    """Tell whether a limb hangs from a joint, besides the one through `child` to `tip`.

    Twist joints and props do not count: a limb has at least two joints, and is not much shorter.
    """
    others = np.flatnonzero(skeleton.subtree(joint) & ~skeleton.subtree(child))
    beyond_children = others[(others != joint) & (skeleton.parents[others] != joint)]

    positions = skeleton.rest_world[:, :3, 3]
    distances = length(positions[beyond_children] - positions[joint])
    tip_distance = length(positions[tip] - positions[joint])
    return bool((distances > _MIN_BRANCH_LENGTH * tip_distance).any())


def main_child(skeleton: Skeleton, joint: int) -> int | None:
    """Find the child at the end of a joint's bone, or None if no child is away from the joint.

    A skin's joint is preferred, and then the child with the most descendants.
    """
    has_offset = skeleton.rest.translation[0].any(axis=1)
    children: list[int] = np.flatnonzero((skeleton.parents == joint) & has_offset).tolist()

    def rank(child: int) -> tuple[bool, int]:
        return bool(skeleton.in_skin[child]), int(skeleton.subtree(child).sum())

    return max(children, key=rank, default=None)


def hinge_axis(model: Model, samples: Pose, root: int, *, mid: int, tip: int) -> Floats:
    """Find the axis that a limb's middle joint bends about.

    Sample poses are tried first, and then the rest pose. A limb that is straight in all of them
    bends as a person's does: a knee forwards, anything else back.

    Returns:
        A (3,) unit vector in the space of `mid`'s parent. A positive angle about it bends the limb.
    """
    skeleton = model.skeleton
    for poses in (samples, skeleton.rest):
        upper, lower = limb_bones(Chain(skeleton, poses, root, [tip]), mid)
        axis = _observed_axis(upper, lower)
        if axis is not None:
            return axis
    upper_at_rest = upper[0]
    return _anatomical_axis(model, mid, upper_at_rest)


def _observed_axis(upper: Floats, lower: Floats) -> Floats | None:
    """Find the main axis of the bends between two (F, 3) bones, or None if they stay straight."""
    normals = np.cross(unit(upper), unit(lower))
    _, eigenvectors = np.linalg.eigh(normals.T @ normals)
    principal_axis = eigenvectors[:, -1]

    bend_sines = normals @ principal_axis
    if np.abs(bend_sines).max() <= _MIN_BEND_SINE:
        return None
    # An eigenvector's sign is arbitrary. Take the one that the limb mostly bends by.
    return np.asarray(principal_axis if bend_sines.sum() >= 0 else -principal_axis)


def _anatomical_axis(model: Model, mid: int, upper_parent: Floats) -> Floats:
    """Guess a straight limb's hinge from its (3,) upper bone, in the space of `mid`'s parent."""
    skeleton = model.skeleton
    parent_to_model = skeleton.rest_world[skeleton.parents[mid], :3, :3]
    front_parent = transforms.inverse3(parent_to_model) @ model.upright[2]

    direction_model = unit(parent_to_model @ upper_parent)
    hangs_down = model.upright[1] @ direction_model < -_MIN_LEG_STEEPNESS
    is_knee = hangs_down and not _is_elbow(model, mid)

    # A shin folds back, and a forearm forwards.
    fold_parent = -front_parent if is_knee else front_parent
    fold_parent = reject(fold_parent, unit(upper_parent))
    # A bone that points straight at the front has no such side, so any axis will do.
    return unit(np.cross(upper_parent, fold_parent), perpendicular(upper_parent))


def _is_elbow(model: Model, joint: int) -> bool:
    roles = find_roles(model)
    return any(roles.get(side + "LowerArm") == joint for side in SIDES)


def limb_bones(chain: Chain, mid: int) -> tuple[Floats, Floats]:
    """Find the two bones that meet at `mid`, in the space of its parent.

    Returns:
        (F, 3) vectors from the chain's root to `mid`, and (F, 3) from `mid` to the tip.
    """
    world = chain.world()
    root_model = world[chain.root][:, :3, 3]
    mid_model = world[mid][:, :3, 3]
    tip_model = world[chain.tips[0]][:, :3, 3]

    model_to_parent = transforms.inverse3(world[chain.parent(mid)][:, :3, :3])
    upper = transforms.apply_linear(model_to_parent, mid_model - root_model)
    lower = transforms.apply_linear(model_to_parent, tip_model - mid_model)
    return upper, lower
