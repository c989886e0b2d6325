"""Which of a motion's joints drives each of a character's."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._errors import RigError
from rigcompile._humanoid.hips import hips_and_body
from rigcompile._humanoid.roles import find_roles
from rigcompile._humanoid.shape import ARM, LEG, SIDES
from rigcompile._maths.vectors import length
from rigcompile._rig.model import Model
from rigcompile._rig.skeleton import Skeleton

_NEEDED = [side + limb[0] for side in SIDES for limb in (ARM, LEG)]
_ENOUGH_NAMES = 0.6  # of the joints that carry flesh, for a creature that is no humanoid


@dataclass(frozen=True)
class Match:
    pairs: dict[int, int]  # ours -> theirs
    blends: dict[int, tuple[int, int, float]]  # ours -> a share of the way between two of theirs
    our_roles: dict[str, int]
    their_roles: dict[str, int]
    hips: tuple[int, int]
    identical: bool  # whether the skeletons are the same, so that keys can be copied

    def describe(self, ours: Skeleton, theirs: Skeleton) -> dict[str, str]:
        names = {joint: theirs.label(other) for joint, other in self.pairs.items()}
        names |= {
            joint: f"{theirs.label(a)} to {theirs.label(b)}"
            for joint, (a, b, _) in self.blends.items()
        }
        return {
            ours.label(joint): names[joint]
            for joint in np.concatenate(ours.levels).tolist()
            if joint in names
        }


def match(ours: Model, theirs: Model, given: dict[int, int]) -> Match:
    """`given` pairs come first, then humanoid roles, then the spine by length, then equal names."""
    named = _same_names(ours.skeleton, theirs.skeleton)
    our_roles, their_roles = find_roles(ours), find_roles(theirs)
    for joint, other in given.items():  # A pair tells each side's role to the other.
        if role := _role_of(our_roles, joint):
            their_roles[role] = other
        elif role := _role_of(their_roles, other):
            our_roles[role] = joint
    hips = _hips(ours, our_roles), _hips(theirs, their_roles)
    if not given and _identical(ours, theirs, named):
        return Match(named, {}, our_roles, their_roles, hips, True)

    shared = our_roles.keys() & their_roles.keys()
    blends: dict[int, tuple[int, int, float]] = {}
    pairs = {our_roles[role]: their_roles[role] for role in sorted(shared - {"hips"})} | {
        hips[0]: hips[1]
    }
    if humanoid := shared.issuperset(_NEEDED):
        for our_line, their_line in zip(
            _trunk(ours, our_roles, hips[0]), _trunk(theirs, their_roles, hips[1]), strict=True
        ):
            for joint, (a, b, share) in _along(ours, theirs, our_line, their_line).items():
                pairs.pop(joint, None)
                if share in (0, 1):
                    pairs[joint] = b if share else a
                elif joint not in given:
                    blends[joint] = a, b, share
    inside = ours.skeleton.subtree(hips[0])
    # On a humanoid, only what hangs off the body is left: equal names within it may mean different things.
    taken = (
        {joint for each in (*pairs, *blends) for joint in ours.skeleton.lineage(each)}
        if humanoid
        else set(pairs)
    )
    pairs |= {
        joint: other for joint, other in named.items() if inside[joint] and joint not in taken
    } | given
    if not humanoid:
        _require_enough(ours, theirs, pairs, our_roles, their_roles)
    return Match(pairs, blends, our_roles, their_roles, hips, False)


def _role_of(roles: dict[str, int], joint: int) -> str | None:
    return next((role for role, each in roles.items() if each == joint), None)


def _same_names(ours: Skeleton, theirs: Skeleton) -> dict[int, int]:
    if ours.names == theirs.names and np.array_equal(ours.parents, theirs.parents):
        return {joint: joint for joint in range(len(ours))}
    counts = Counter(theirs.names)
    return {
        ours.find(name, ""): theirs.find(name, "")
        for name in dict.fromkeys(ours.names)
        if name and counts[name]
    }


def _identical(ours: Model, theirs: Model, named: dict[int, int]) -> bool:
    joints = np.flatnonzero(theirs.skeleton.bones)
    back = {other: joint for joint, other in named.items()}
    lineages = {joint for each in joints.tolist() for joint in theirs.skeleton.lineage(each)}
    if ours.facing != theirs.facing or not lineages <= back.keys():
        return False
    a, b = (
        ours.skeleton.rest_world[[back[joint] for joint in lineages]],
        theirs.skeleton.rest_world[list(lineages)],
    )
    return bool((np.abs(a - b).max((0, 1)) <= 1e-4 * np.abs(b).max((0, 1))).all())


def _hips(model: Model, roles: dict[str, int]) -> int:
    """The lowest joint above all four limbs. A named pelvis sometimes carries only the legs, or only the spine."""
    lines = [model.skeleton.lineage(roles[role]) for role in (*_NEEDED, "hips") if role in roles]
    common = [joints[0] for joints in zip(*lines, strict=False) if len(set(joints)) == 1]
    return common[-1] if common and len(lines) >= len(_NEEDED) else hips_and_body(model)[0]


def _trunk(model: Model, roles: dict[str, int], hips: int) -> tuple[list[int], list[int]]:
    """The joints from the hips to the chest, where the arms part, and from the chest to the head."""
    skeleton = model.skeleton
    left, right = (skeleton.lineage(roles[side + ARM[0]]) for side in SIDES)
    spine = [joint for joint in left if joint in right and hips in skeleton.lineage(joint)]
    head = skeleton.lineage(roles["head"]) if "head" in roles else []
    return spine, head[head.index(spine[-1]) :] if spine and spine[-1] in head else []


def _along(
    ours: Model, theirs: Model, our_line: list[int], their_line: list[int]
) -> dict[int, tuple[int, int, float]]:
    """Map the joints after a line's first by where the middles of their bones lie. The last joints pair up."""
    if len(our_line) < 2 or len(their_line) < 2:
        return {}
    our_places, their_places = _middles(ours, our_line), _middles(theirs, their_line)
    if len(our_line) == len(their_line):
        our_places = their_places
    steps = np.interp(our_places[1:], their_places, np.arange(len(their_line))).round(6)
    lows = np.minimum(steps.astype(int), len(their_line) - 2)
    return {
        joint: (their_line[low], their_line[low + 1], float(step - low))
        for joint, low, step in zip(our_line[1:], lows, steps, strict=True)
    }


def _middles(model: Model, line: list[int]) -> Floats:
    places = model.skeleton.rest_world[:, :3, 3]
    bones = np.array([length(places[b] - places[a]) for a, b in pairwise(line)])
    bones = np.append(bones, bones.mean()) + 1e-3 * (bones.sum() or 1)
    middles = np.cumsum(bones) - bones / 2
    return np.asarray((middles - middles[0]) / (middles[-1] - middles[0]))


def _require_enough(
    ours: Model,
    theirs: Model,
    pairs: dict[int, int],
    our_roles: dict[str, int],
    their_roles: dict[str, int],
) -> None:
    flesh = (
        np.unique(ours.mesh.vertices.main_joints) if ours.mesh else np.arange(len(ours.skeleton))
    )
    unmatched = [joint for joint in flesh.tolist() if joint not in pairs]
    if len(pairs) > 1 and len(unmatched) <= (1 - _ENOUGH_NAMES) * len(flesh):
        return
    lacking = [
        f"  {model.name}: cannot tell which joints are {', '.join(missing)}. It has: "
        + ", ".join(map(model.skeleton.label, range(min(len(model.skeleton), 60))))
        for model, roles in ((ours, our_roles), (theirs, their_roles))
        if (missing := [role for role in _NEEDED if role not in roles])
    ]
    raise RigError(
        f"too few joints of {ours.name} match those of {theirs.name}. In a scene, pair the hips and each limb's bones "
        'with map = { ours = "theirs", ... }.\n' + "\n".join(lacking)
    )
