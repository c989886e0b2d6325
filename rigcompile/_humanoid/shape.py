"""Telling a humanoid's parts from the shape of its skeleton, in the bone names of VRM 1.0."""

from itertools import combinations

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._maths.vectors import length
from rigcompile._rig.model import Model
from rigcompile._rig.skeleton import Skeleton

SIDES = ("left", "right")
ARM, LEG = ("UpperArm", "LowerArm", "Hand"), ("UpperLeg", "LowerLeg", "Foot")

_OFF_CENTRE = 0.12  # of how far out a limb ends; a joint nearer to the middle is a collarbone or a part of the pelvis


def limbs_by_shape(model: Model) -> dict[str, int]:
    """For a figure that stands: feet are the lowest ends, and hands the widest."""
    skeleton = model.skeleton
    places = skeleton.rest_world[:, :3, 3] @ model.upright.T
    body = np.flatnonzero(skeleton.bones)
    x, y, _ = (places - np.median(places[body], axis=0)).T
    ends = np.setdiff1d(body, skeleton.parents[body])
    if len(ends) < 5 or not (x[ends] > 0).any() or not (x[ends] < 0).any():
        return {}
    feet = [int(min(ends[sign * x[ends] > 0], key=lambda end: y[end])) for sign in (1, -1)]
    hips, legs = _fork(skeleton, *feet)
    upper = ends[~skeleton.subtree([leg[0] for leg in legs])[ends]]
    if hips < 0 or len(upper) < 3 or np.ptp(x[upper]) == 0:
        return {}
    chest, arms = _fork(skeleton, int(upper[x[upper].argmax()]), int(upper[x[upper].argmin()]))
    crown = upper[~skeleton.subtree([arm[0] for arm in arms])[upper]]
    if chest < 0 or not len(crown) or min(map(len, (*legs, *arms))) < 3:
        return {}
    roles = {"hips": hips}
    for side, leg, arm in zip(SIDES, legs, arms, strict=True):
        # Fingers fork at the hand, and toes add a short bone. The limb is the best balanced pair of bones.
        forks = [
            index
            for index, joint in enumerate(arm)
            if index > 1 and (skeleton.parents[body] == joint).sum() > 2
        ]
        for parts, path in ((LEG, leg), (ARM, arm[: forks[0] + 1] if forks else arm)):
            aside = np.abs(x[path] - x[hips])
            path = path[min(int((aside >= _OFF_CENTRE * aside[-1]).argmax()), len(path) - 3) :]
            chosen = max(combinations(path, 3), key=lambda trio: _limb_merit(places, trio, path))
            roles |= {side + part: joint for part, joint in zip(parts, chosen, strict=True)}
    return roles


def head_by_shape(model: Model, roles: dict[str, int]) -> dict[str, int]:
    """The neck and the head, on the line that runs on from the spine between two known arms."""
    skeleton, places = model.skeleton, model.skeleton.rest_world[:, :3, 3]
    if not all(side + limb[0] in roles for side in SIDES for limb in (ARM, LEG)):
        return {}
    shoulders, thighs = ([roles[side + limb[0]] for side in SIDES] for limb in (ARM, LEG))
    chest, arms = _fork(skeleton, *shoulders)
    body = np.flatnonzero(skeleton.bones)
    others = body[
        (skeleton.subtree(chest) & ~skeleton.subtree([arm[0] for arm in arms if arm] + thighs))[
            body
        ]
        & (body != chest)
    ]
    if chest < 0 or not len(others):
        return {}
    heights = (places[others] - places[chest]) @ (
        places[shoulders].mean(0) - places[thighs].mean(0)
    )
    if heights.max() <= 0:
        return {}
    line = skeleton.lineage(int(others[heights.argmax()]))[len(skeleton.lineage(chest)) :]
    flesh = np.bincount(
        model.mesh.vertices.main_joints if model.mesh else body[:0], minlength=len(skeleton)
    )[line]
    forks = [joint for joint in line[1:] if (skeleton.parents[body] == joint).sum() > 1]
    # The head carries the flesh, or the eyes and the jaw, or else only the tip that marks its end.
    head = (
        line[flesh.argmax()]
        if flesh.any()
        else forks[0]
        if forks
        else line[-2 if len(line) > 2 else -1]
    )
    return {"head": head} if head == line[0] else {"neck": line[0], "head": head}


def _fork(skeleton: Skeleton, first: int, second: int) -> tuple[int, list[list[int]]]:
    """The lowest common ancestor of two ends, and the paths from below it to each."""
    paths = [skeleton.lineage(first), skeleton.lineage(second)]
    shared = sum(a == b for a, b in zip(*paths, strict=False))
    return (paths[0][shared - 1] if shared else -1), [path[shared:] for path in paths]


def balance(places: Floats, root: int, mid: int, tip: int) -> float:
    """How much three joints look like a limb: two long bones of about one length."""
    bones = length(places[[mid, tip]] - places[[root, mid]])
    return float(bones.min() - bones.max() / 2)


def _limb_merit(places: Floats, trio: tuple[int, ...], path: list[int]) -> float:
    # Without names, a joint between two of the trio is more often a real one than a twist joint.
    skipped = path.index(trio[2]) - path.index(trio[0]) - 2
    return balance(places, *trio) * 0.7**skipped
