"""Bone mapping: which of a motion's joints drives each of a character's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rigcompile._errors import RigError
from rigcompile._humanoid.attachment import attach_loose_parts
from rigcompile._humanoid.hips import hips_and_body
from rigcompile._humanoid.roles import find_roles
from rigcompile._humanoid.shape import ARM, LEG, SIDES
from rigcompile._retarget.spine import JointBlend, match_by_length, spine_and_neck
from rigcompile._rig.model import Model
from rigcompile._rig.skeleton import Skeleton

# A skeleton that has all of these is a humanoid.
_LIMB_ROOTS = [side + limb[0] for side in SIDES for limb in (ARM, LEG)]
# Any other creature needs a match for this fraction of the joints that move its vertices.
_MIN_MATCHED_FRACTION = 0.6
_SAME_REST_TOLERANCE = 1e-4  # relative, between the rest matrices of identical skeletons
_MAX_LISTED_JOINTS = 60  # in an error


@dataclass(frozen=True, kw_only=True)
class Match:
    """How two skeletons correspond.

    Attributes:
        pairs: For each of our joints that follows one of theirs, that joint.
        blends: The same for those that follow a blend of two.
        our_roles: Our joint for each role that is known.
        their_roles: Their joint for each role that is known.
        hips: Our hips, and theirs.
        skeletons: Our skeleton and theirs, with their loose parts attached.
        identical: Whether the skeletons are the same, so that keys can be copied.
    """

    pairs: dict[int, int]
    blends: dict[int, JointBlend]
    our_roles: dict[str, int]
    their_roles: dict[str, int]
    hips: tuple[int, int]
    skeletons: tuple[Skeleton, Skeleton]
    identical: bool

    def describe(self, ours: Skeleton, theirs: Skeleton) -> dict[str, str]:
        """Name what drives each of our matched joints, parents first."""
        drivers = {joint: theirs.label(other) for joint, other in self.pairs.items()}
        for joint, blend in self.blends.items():
            drivers[joint] = f"{theirs.label(blend.start)} to {theirs.label(blend.end)}"
        parents_first = np.concatenate(ours.levels).tolist()
        return {ours.label(joint): drivers[joint] for joint in parents_first if joint in drivers}

    def has_limbs(self, limb: Sequence[str]) -> bool:
        """Tell whether both skeletons have every bone of `ARM` or of `LEG`, on both sides."""
        needed = {side + bone for side in SIDES for bone in limb}
        return needed <= self.our_roles.keys() and needed <= self.their_roles.keys()


def limb_joints(roles: dict[str, int], limb: Sequence[str]) -> list[list[int]]:
    """Look up the joints of `ARM` or of `LEG`: the left limb's, then the right's."""
    return [[roles[side + bone] for bone in limb] for side in SIDES]


def match_skeletons(ours: Model, theirs: Model, given: dict[int, int]) -> Match:
    """Find which of their joints drives each of ours.

    The `given` pairs, from our joints to theirs, come first. Then come the spine and the neck by
    length, the other humanoid roles, and equal names.

    Raises:
        RigError: If too few joints match.
    """
    same_names = _match_names(ours.skeleton, theirs.skeleton)
    by_role = _match_roles(ours, theirs, given)
    # A control rig's helper bones must follow, which copied keys would not make them do.
    if not given and not ours.controls and _are_identical(ours, theirs, same_names):
        return replace(by_role, pairs=same_names, identical=True)

    common_roles = by_role.our_roles.keys() & by_role.their_roles.keys()
    humanoid = common_roles.issuperset(_LIMB_ROOTS)
    if humanoid:
        found = _match_trunk(*by_role.skeletons, by_role, given)
        # Only what hangs off the body is left: equal names within it may mean different things.
        taken = _with_ancestors(found.skeletons[0], [*found.pairs, *found.blends])
    else:
        found = by_role
        taken = set(found.pairs)

    our_hips, _ = found.hips
    below_hips = found.skeletons[0].subtree(our_hips)
    by_name = {
        joint: other
        for joint, other in same_names.items()
        if below_hips[joint] and joint not in taken
    }
    pairs = found.pairs | by_name | given

    if not humanoid and not _is_enough(ours, pairs):
        raise _too_few_matches(ours, theirs, found)
    return replace(found, pairs=pairs)


def _match_roles(ours: Model, theirs: Model, given: dict[int, int]) -> Match:
    """Pair the hips, and the joints that have the same humanoid role."""
    our_roles, their_roles = _find_both_roles(ours, theirs, given)
    ours = _attached(ours, our_roles)
    theirs = _attached(theirs, their_roles)
    our_hips = _find_hips(ours, our_roles)
    their_hips = _find_hips(theirs, their_roles)

    common_roles = our_roles.keys() & their_roles.keys()
    pairs = {our_roles[role]: their_roles[role] for role in sorted(common_roles - {"hips"})}
    pairs[our_hips] = their_hips
    return Match(
        pairs=pairs,
        blends={},
        our_roles=our_roles,
        their_roles=their_roles,
        hips=(our_hips, their_hips),
        skeletons=(ours.skeleton, theirs.skeleton),
        identical=False,
    )


def _attached(model: Model, roles: dict[str, int]) -> Model:
    """Give a model the hierarchy of a body, in which its trunk can be followed."""
    return replace(model, skeleton=attach_loose_parts(model, roles), clips=())


def _match_trunk(ours: Skeleton, theirs: Skeleton, by_role: Match, given: dict[int, int]) -> Match:
    """Match two humanoids' spines and necks by length, in place of their roles."""
    our_hips, their_hips = by_role.hips
    our_spine, our_neck = spine_and_neck(ours, by_role.our_roles, our_hips)
    their_spine, their_neck = spine_and_neck(theirs, by_role.their_roles, their_hips)
    trunk = match_by_length(ours, theirs, our_spine, their_spine)
    trunk |= match_by_length(ours, theirs, our_neck, their_neck)

    pairs = {joint: other for joint, other in by_role.pairs.items() if joint not in trunk}
    blends = {}
    for joint, blend in trunk.items():
        if blend.t == 0:
            pairs[joint] = blend.start
        elif blend.t == 1:
            pairs[joint] = blend.end
        elif joint not in given:
            blends[joint] = blend
    return replace(by_role, pairs=pairs, blends=blends)


def _match_names(ours: Skeleton, theirs: Skeleton) -> dict[int, int]:
    """Pair the joints that have equal names."""
    # Two copies of one hierarchy pair up whole, even where names are missing or repeated.
    if ours.names == theirs.names and np.array_equal(ours.parents, theirs.parents):
        return {joint: joint for joint in range(len(ours))}
    their_names = set(theirs.names)
    common_names = [name for name in dict.fromkeys(ours.names) if name and name in their_names]
    return {ours.find(name, ""): theirs.find(name, "") for name in common_names}


def _find_both_roles(
    ours: Model, theirs: Model, given: dict[int, int]
) -> tuple[dict[str, int], dict[str, int]]:
    """Find our roles and theirs. A given pair passes either joint's role on to the other."""
    our_roles = find_roles(ours)
    their_roles = find_roles(theirs)
    for our_joint, their_joint in given.items():
        our_role = _role_of(our_roles, our_joint)
        their_role = _role_of(their_roles, their_joint)
        if our_role:
            their_roles[our_role] = their_joint
        elif their_role:
            our_roles[their_role] = our_joint
    return our_roles, their_roles


def _role_of(roles: dict[str, int], joint: int) -> str | None:
    return next((role for role, holder in roles.items() if holder == joint), None)


def _find_hips(model: Model, roles: dict[str, int]) -> int:
    """Find the lowest joint above all four limbs.

    The role alone will not do: a named pelvis sometimes carries only the legs, or only the spine.
    A model that declares its hips is believed, even if they hang beside its spine, as MMD's do.
    """
    if "hips" in model.humanoid and model.humanoid["hips"] == roles.get("hips"):
        return roles["hips"]
    joints = [roles[role] for role in (*_LIMB_ROOTS, "hips") if role in roles]
    lineages = [model.skeleton.lineage(joint) for joint in joints]
    by_depth = zip(*lineages, strict=False)
    common_ancestors: list[int] = [level[0] for level in by_depth if len(set(level)) == 1]
    if common_ancestors and len(joints) >= len(_LIMB_ROOTS):
        return common_ancestors[-1]
    hips, _ = hips_and_body(model)
    return hips


def _are_identical(ours: Model, theirs: Model, same_names: dict[int, int]) -> bool:
    """Tell whether we have all their bones, and all above those, in the same rest pose."""
    their_bones = np.flatnonzero(theirs.skeleton.bones).tolist()
    their_joints = _with_ancestors(theirs.skeleton, their_bones)
    theirs_to_ours = {other: joint for joint, other in same_names.items()}
    if ours.facing != theirs.facing or not their_joints <= theirs_to_ours.keys():
        return False

    our_matrices = ours.skeleton.rest_world[[theirs_to_ours[joint] for joint in their_joints]]
    their_matrices = theirs.skeleton.rest_world[list(their_joints)]
    # Each column is judged alone, since axes and translations have different units.
    differences = np.abs(our_matrices - their_matrices).max(axis=(0, 1))
    magnitudes = np.abs(their_matrices).max(axis=(0, 1))
    return bool((differences <= _SAME_REST_TOLERANCE * magnitudes).all())


def _with_ancestors(skeleton: Skeleton, joints: list[int]) -> set[int]:
    return {ancestor for joint in joints for ancestor in skeleton.lineage(joint)}


def _is_enough(ours: Model, pairs: dict[int, int]) -> bool:
    """Tell whether enough of the joints that move our vertices are matched."""
    if ours.mesh:
        deforming_joints = np.unique(ours.mesh.vertices.main_joints).tolist()
    else:
        deforming_joints = list(range(len(ours.skeleton)))
    unmatched = [joint for joint in deforming_joints if joint not in pairs]
    max_unmatched = (1 - _MIN_MATCHED_FRACTION) * len(deforming_joints)
    # The hips are always paired, so one pair says nothing.
    return len(pairs) > 1 and len(unmatched) <= max_unmatched


def _too_few_matches(ours: Model, theirs: Model, found: Match) -> RigError:
    """Make the error that says which limbs each model lacks, and which joints it has."""
    details = []
    for model, roles in ((ours, found.our_roles), (theirs, found.their_roles)):
        missing = ", ".join(role for role in _LIMB_ROOTS if role not in roles)
        if missing:
            listed = range(min(len(model.skeleton), _MAX_LISTED_JOINTS))
            labels = ", ".join(model.skeleton.label(joint) for joint in listed)
            details.append(
                f"  {model.name}: cannot tell which joints are {missing}. It has: {labels}"
            )
    return RigError(
        f"too few joints of {ours.name} match those of {theirs.name}. In a scene, pair the hips "
        'and each limb\'s bones with map = { ours = "theirs", ... }.\n' + "\n".join(details)
    )
