"""Mixing poses. Signs of quaternions are taken as given: see `nodes`."""

from dataclasses import replace

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._errors import RigError
from rigcompile._maths import quaternions
from rigcompile._maths.vectors import dot
from rigcompile._rig.pose import Pose


def signs_towards(pose: Pose, reference: Pose) -> Floats:
    """(F, J, 1) signs that put each rotation on the short way round to the reference's."""
    return np.where(dot(pose.rotation, reference.rotation) < 0, -1.0, 1.0)[..., None]


def signed(pose: Pose, signs: Floats) -> Pose:
    return replace(pose, rotation=pose.rotation * signs)


def crossfade(a: Pose, b: Pose, share: Floats, morph_share: Floats | None = None) -> Pose:
    """Go (F, J) or (F, 1) shares of the way from one pose to another. Shares of 0 and 1 are exact."""
    morph_share = share if morph_share is None else morph_share

    def pick(start: Floats, end: Floats, amount: Floats, between: Floats | None = None) -> Floats:
        between = start + amount * (end - start) if between is None else between
        return np.where(amount == 0, start, np.where(amount == 1, end, between))

    each = share[..., None]
    return Pose(
        pick(a.translation, b.translation, each),
        pick(a.rotation, b.rotation, each, quaternions.slerp_signed(a.rotation, b.rotation, share)),
        pick(a.scale, b.scale, each),
        pick(a.morphs, b.morphs, morph_share),
    )


def average(frames: int, members: list[tuple[Ints, Floats, Pose]]) -> Pose:
    """The weighted mean of poses, each given with the frames that it is part of and its weights there."""
    sums = [np.zeros((frames, *channel.shape[1:])) for channel in members[0][2].channels()]
    for rows, weights, pose in members:
        for total, channel in zip(sums, pose.channels(), strict=True):
            total[rows] += channel * weights.reshape(-1, *(1,) * (channel.ndim - 1))
    # One step from the normalised sum towards the mean on the sphere. For two poses that is exactly slerp.
    guess, correction = quaternions.normalize(sums[1]), np.zeros((*sums[1].shape[:2], 3))
    for rows, weights, pose in members:
        away = quaternions.multiply(quaternions.inverse(guess[rows]), pose.rotation)
        correction[rows] += weights[:, None, None] * quaternions.to_rotvec(away)
    return Pose(
        sums[0], quaternions.multiply(guess, quaternions.from_rotvec(correction)), sums[2], sums[3]
    )


def difference(pose: Pose, reference: Pose) -> Pose:
    """What `add` must put on the reference to make the pose."""
    if ((reference.scale == 0) & (pose.scale != 0)).any():
        raise RigError(
            "the reference pose scales a joint to zero, so nothing can be measured from it. Choose another `reference`."
        )
    return Pose(
        pose.translation - reference.translation,
        quaternions.multiply(quaternions.inverse(reference.rotation), pose.rotation),
        np.where(
            reference.scale == 0, 1, pose.scale / np.where(reference.scale == 0, 1, reference.scale)
        ),
        pose.morphs - reference.morphs,
    )


def add(base: Pose, change: Pose, amount: Floats, morph_amount: Floats) -> Pose:
    """Put (F, J) amounts of a difference on a pose. An amount of 0 is exact, and -w undoes w."""
    each = amount[..., None]
    turned = quaternions.multiply(
        base.rotation, quaternions.from_rotvec(each * quaternions.to_rotvec(change.rotation))
    )
    stretch = np.where(
        change.scale > 0,
        np.where(change.scale > 0, change.scale, 1) ** each,
        1 + each * (change.scale - 1),
    )
    return Pose(
        base.translation + each * change.translation,
        np.where(each == 0, base.rotation, turned),
        base.scale * stretch,
        base.morphs + morph_amount * change.morphs,
    )
