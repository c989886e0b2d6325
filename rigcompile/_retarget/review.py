"""Telling the user how a motion was matched, and what looks wrong with the result."""

import json
from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Bools, Floats
from rigcompile._humanoid.evidence import sample_matrices
from rigcompile._humanoid.shape import ARM, LEG, SIDES
from rigcompile._maths import quaternions
from rigcompile._retarget.ground import clearance, find_floor
from rigcompile._retarget.matching import Match
from rigcompile._retarget.reference import ReferencePose
from rigcompile._retarget.transfer import Retargeter
from rigcompile._rig.model import Model

_LONG_BONES = [side + bone for side in SIDES for bone in (*ARM[:2], *LEG[:2])]
_SAMPLES = 60  # a clip
_MAX_SAMPLED_CLIPS = 4
_STILL_ANGLE = np.radians(0.1)
_MOVING_ANGLE = np.radians(10)
_MAX_DEPTH = 0.3  # leg lengths beneath the floor
_MAX_DEEP_FRACTION = 0.1  # of a clip


@dataclass(frozen=True)
class MatchReview:
    """What there is to say about one motion file's match.

    Attributes:
        pairs: What drives each of our matched joints, by name.
        summary: The match in a line, if there is no reason to read the pairs.
        warnings: What looks wrong, each with its way out.
    """

    pairs: dict[str, str]
    summary: str | None
    warnings: tuple[str, ...]


def review_match(retargeter: Retargeter) -> MatchReview:
    """Check a match against the motion that it will carry."""
    ours = retargeter.ours
    theirs = retargeter.theirs
    match = retargeter.match
    pairs = match.describe(ours.skeleton, theirs.skeleton)
    if match.identical:
        return MatchReview(pairs, "the same skeleton, so its keys are copied", ())

    # A file that has a mesh also warns of textures and the like, which do not matter here.
    warnings = [] if theirs.mesh else list(theirs.warnings)
    warnings += _still_limb_warnings(ours, theirs, match)
    if not (match.has_limbs(ARM) and match.has_limbs(LEG)):
        return MatchReview(pairs, None, tuple(warnings))
    warnings += _floor_warnings(retargeter.their_reference, ours, match)
    summary = f"{len(pairs)} joints follow it, among them the hips, both arms and both legs"
    return MatchReview(pairs, None if warnings else summary, tuple(warnings))


def _still_limb_warnings(ours: Model, theirs: Model, match: Match) -> list[str]:
    """Warn of our long bones that nothing moves, while a joint of theirs moves unheeded."""
    angles = _rotation_ranges(theirs)
    is_unheeded = angles > _MOVING_ANGLE
    is_unheeded[list(match.pairs.values())] = False
    for blend in match.blends.values():
        is_unheeded[[blend.start, blend.end]] = False

    suggestions = {}
    for role in _LONG_BONES:
        joint = match.our_roles.get(role)
        if joint is None or (joint in match.pairs and angles[match.pairs[joint]] > _STILL_ANGLE):
            continue
        driver = _likely_driver(match, role, is_unheeded)
        if driver is not None:
            suggestions[ours.skeleton.names[joint] or str(joint)] = theirs.skeleton.names[driver]
    if not suggestions:
        return []
    return [
        f"{theirs.name} never bends {', '.join(suggestions)} of {ours.name}, though it moves "
        f"joints near by. If those are the ones, give {_map_text(suggestions)} in a scene."
    ]


def _rotation_ranges(model: Model) -> Floats:
    """Find the (J,) radians by which each joint ever turns from where its clip starts."""
    angles = np.zeros(len(model.skeleton))
    for index in model.keyed_clips[:_MAX_SAMPLED_CLIPS]:
        clip = model.clips[index]
        rotations = model.evaluate(clip, np.linspace(clip.start, clip.end, _SAMPLES)).rotation
        changes = quaternions.multiply(quaternions.inverse(rotations[:1]), rotations)
        sines = np.linalg.norm(changes[..., :3], axis=-1).max(axis=0)
        angles = np.maximum(angles, 2 * np.arcsin(sines.clip(0, 1)))
    return angles


def _likely_driver(match: Match, role: str, is_unheeded: Bools) -> int | None:
    """Find the first unheeded joint of theirs between a role's neighbours in its limb."""
    _, skeleton = match.skeletons
    side = "left" if role.startswith("left") else "right"
    limb = [side + bone for bone in (ARM if role.endswith("Arm") else LEG)]
    index = limb.index(role)
    below = [match.their_roles[each] for each in limb[index + 1 :] if each in match.their_roles]
    own = [match.their_roles[each] for each in limb[: index + 1] if each in match.their_roles]

    candidates = is_unheeded.copy()
    if own:
        candidates &= skeleton.subtree(own[-1])
    if below:
        on_the_way = np.zeros(len(skeleton), bool)
        on_the_way[skeleton.lineage(below[0])] = True
        candidates &= on_the_way & skeleton.subtree(match.hips[1])
    if not (own or below) or not candidates.any():
        return None
    joints: list[int] = np.flatnonzero(candidates).tolist()
    return min(joints, key=lambda joint: len(skeleton.lineage(joint)))


def _floor_warnings(theirs: ReferencePose, ours: Model, match: Match) -> list[str]:
    """Warn of a file's only clip if it spends long far beneath the floor."""
    model = theirs.model
    if len(model.keyed_clips) > 1:
        return []
    matrices = sample_matrices(model, model.clips[model.keyed_clips[0]], _SAMPLES)
    positions = matrices[..., :3, 3] @ model.upright.T
    depths = (find_floor(theirs, positions) - clearance(theirs, positions)) / theirs.leg_length
    if np.mean(depths > _MAX_DEPTH) <= _MAX_DEEP_FRACTION:
        return []
    feet = {
        ours.skeleton.names[match.our_roles[role]]: model.skeleton.names[match.their_roles[role]]
        for role in ("leftFoot", "rightFoot")
    }
    return [
        f"{model.name} takes {ours.name} under the floor, by up to {depths.max():.1f} times the "
        f"length of its legs. If it should not, check the feet, which are taken as "
        f"{_map_text(feet)}, and give the right ones in a scene."
    ]


def _map_text(pairs: dict[str, str]) -> str:
    """Write pairs of names as a scene's `map`. JSON's strings are TOML's too."""
    return "map = " + json.dumps(pairs, ensure_ascii=False, separators=(", ", " = "))
