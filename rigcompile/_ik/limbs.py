"""Finding a limb's joints from its tip, and the way that a joint likes to bend."""

from itertools import combinations

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._errors import RigError
from rigcompile._humanoid.roles import find_roles
from rigcompile._humanoid.shape import ARM, LEG, SIDES, balance
from rigcompile._ik.chains import Chain
from rigcompile._maths import transforms
from rigcompile._maths.vectors import length, perpendicular, reject, unit
from rigcompile._rig.model import Model
from rigcompile._rig.pose import Pose
from rigcompile._rig.skeleton import Skeleton

_BENT = 0.05  # the sine of a bend that is more than a rigger's noise


def find_two_bones(
    model: Model, tip: int, root: int | None = None, mid: int | None = None
) -> tuple[int, int]:
    """The root and the middle joint of the limb that ends at `tip`, where they are not given."""
    skeleton, roles = model.skeleton, find_roles(model)
    above = skeleton.lineage(tip)[:-1]
    for name, joint in (("root", root), ("mid", mid)):
        if joint is not None and joint not in above:
            raise RigError(
                f"the {name}, {skeleton.label(joint)}, is not above {skeleton.label(tip)}, so they are no chain."
            )

    def allowed(pair: tuple[int | None, ...]) -> bool:
        return all(
            joint in above and given in (None, joint)
            for joint, given in zip(pair, (root, mid), strict=True)
        )

    named = [
        (roles.get(side + limb[0]), roles.get(side + limb[1]))
        for side in SIDES
        for limb in (ARM, LEG)
    ]
    free = above[above.index(root) :] if root is not None else unbranched(skeleton, tip, mid)
    pairs = [pair for pair in combinations(free, 2) if allowed(pair)]
    if known := [pair for pair in combinations(above, 2) if pair in named and allowed(pair)]:
        return known[0]
    if not pairs:
        raise RigError(
            f"{skeleton.label(tip)} does not end a limb of two bones: it hangs from "
            f"{' > '.join(map(skeleton.label, above[-3:])) or 'nothing'}, with no elbow or knee of its own above it. "
            "Give `root` and `mid` if there is one, or choose another tip."
        )
    return max(
        reversed(pairs),
        key=lambda pair: round(balance(skeleton.rest_world[:, :3, 3], pair[0], pair[1], tip), 9),
    )


def unbranched(skeleton: Skeleton, tip: int, at_least: int | None = None) -> list[int]:
    """The joints above a tip, up to where another limb leaves. Twist joints and props do not count as limbs."""
    places, path = skeleton.rest_world[:, :3, 3], skeleton.lineage(tip)
    for index in range(len(path) - 2 if at_least is None else path.index(at_least) - 1, -1, -1):
        others = np.flatnonzero(skeleton.subtree(path[index]) & ~skeleton.subtree(path[index + 1]))
        beyond = others[(others != path[index]) & (skeleton.parents[others] != path[index])]
        if (
            length(places[beyond] - places[path[index]])
            > 0.4 * length(places[tip] - places[path[index]])
        ).any():
            return path[index + 1 : -1]
    return path[:-1]


def main_child(skeleton: Skeleton, joint: int) -> int | None:
    """The child that carries on the joint's bone: a skin's joint if there is one, with the most beneath it."""
    children = np.flatnonzero(
        (skeleton.parents == joint) & skeleton.rest.translation[0].any(1)
    ).tolist()
    return max(
        children,
        key=lambda child: (skeleton.in_skin[child], skeleton.subtree(child).sum()),
        default=None,
    )


def hinge_axis(model: Model, samples: Pose, root: int, mid: int, tip: int) -> Floats:
    """The axis, in the space of its parent, that `mid` bends about in some sample poses or else at rest.

    A limb that is straight in all of them bends as a person's does: a knee forwards, anything else back.
    """
    skeleton = model.skeleton
    for poses in (samples, skeleton.rest):
        upper, lower = bones_at(Chain(skeleton, poses, root, [tip]), mid)
        turns = np.cross(unit(upper), unit(lower))
        main = np.linalg.eigh(turns.T @ turns)[1][:, -1]
        if np.abs(turns @ main).max() > _BENT:
            return np.asarray(main if (turns @ main).sum() >= 0 else -main)
    parent = skeleton.rest_world[skeleton.parents[mid], :3, :3]
    downwards = unit(parent @ upper[0])[1] < -0.7 and not {mid} & {
        find_roles(model).get(side + ARM[1]) for side in SIDES
    }
    front = transforms.inverse3(parent) @ model.upright[2]
    return unit(
        np.cross(upper[0], reject(-front if downwards else front, unit(upper[0]))),
        perpendicular(upper[0]),
    )


def bones_at(chain: Chain, mid: int) -> tuple[Floats, Floats]:
    """(F, 3) from the chain's root to `mid`, and from `mid` to its tip, in the space of `mid`'s parent."""
    world = chain.world()
    inverse = transforms.inverse3(world[chain.skeleton.parents[mid]][:, :3, :3])
    root, middle, tip = (world[joint][:, :3, 3] for joint in (chain.joints[0], mid, chain.tips[0]))
    return transforms.apply_linear(inverse, middle - root), transforms.apply_linear(
        inverse, tip - middle
    )
