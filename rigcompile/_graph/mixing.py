"""Blending poses.

The signs of quaternions are taken as given, so the caller chooses the arc: see `nodes`.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rigcompile._arrays import Floats, Ints
from rigcompile._errors import RigError
from rigcompile._maths import quaternions
from rigcompile._maths.vectors import dot
from rigcompile._rig.pose import Pose


class WeightedPose(NamedTuple):
    """One input of a blend, in the K frames where it has any weight."""

    frames: Ints  # (K,)
    weights: Floats  # (K,)
    pose: Pose  # of K frames


def signs_towards(pose: Pose, reference: Pose) -> Floats:
    """Find (F, J, 1) signs that put each quaternion on the shortest arc to the reference's."""
    opposed = dot(pose.rotation, reference.rotation) < 0
    return np.where(opposed, -1.0, 1.0)[..., None]


def signed(pose: Pose, signs: Floats) -> Pose:
    """Multiply a pose's quaternions by signs that broadcast to (F, J, 1)."""
    return replace(pose, rotation=pose.rotation * signs)


def crossfade(source: Pose, target: Pose, weights: Floats, morph_weights: Floats) -> Pose:
    """Interpolate between two poses. Weights of 0 and 1 are exact.

    Args:
        source: The pose at weight 0.
        target: The pose at weight 1.
        weights: (F, J) or (F, 1), for the joints.
        morph_weights: (F, M) or (F, 1).
    """
    t = weights[..., None]
    slerped = quaternions.slerp_signed(source.rotation, target.rotation, weights)
    return Pose(
        translation=_lerp(source.translation, target.translation, t),
        rotation=_with_exact_ends(slerped, source.rotation, target.rotation, t),
        scale=_lerp(source.scale, target.scale, t),
        morphs=_lerp(source.morphs, target.morphs, morph_weights),
    )


def _lerp(start: Floats, end: Floats, t: Floats) -> Floats:
    between = start + t * (end - start)
    return _with_exact_ends(between, start, end, t)


def _with_exact_ends(between: Floats, start: Floats, end: Floats, t: Floats) -> Floats:
    """Replace interpolated values, which have been rounded, by the ends where t is 0 or 1."""
    between = np.where(t == 1, end, between)
    return np.where(t == 0, start, between)


def average(frame_count: int, inputs: list[WeightedPose]) -> Pose:
    """Find the weighted mean of poses, whose weights must sum to 1 in every frame."""
    shapes = [channel.shape[1:] for channel in inputs[0].pose.channels()]
    totals = [np.zeros((frame_count, *shape)) for shape in shapes]
    for frames, weights, pose in inputs:
        for total, channel in zip(totals, pose.channels(), strict=True):
            other_axes = tuple(range(1, channel.ndim))
            total[frames] += channel * np.expand_dims(weights, other_axes)
    translation, rotation_sum, scale, morphs = totals
    rotation = _spherical_mean(rotation_sum, inputs)
    return Pose(translation, rotation, scale, morphs)


def _spherical_mean(rotation_sum: Floats, inputs: list[WeightedPose]) -> Floats:
    """Take one step from the (F, J, 4) weighted sum of quaternions to their mean on the sphere.

    For two poses, the result is exactly slerp.
    """
    estimate = quaternions.normalize(rotation_sum)
    correction = np.zeros((*rotation_sum.shape[:2], 3))
    for frames, weights, pose in inputs:
        residual = quaternions.multiply(quaternions.inverse(estimate[frames]), pose.rotation)
        correction[frames] += weights[:, None, None] * quaternions.to_rotvec(residual)
    return quaternions.multiply(estimate, quaternions.from_rotvec(correction))


def difference(pose: Pose, reference: Pose) -> Pose:
    """Make the additive pose that `add` must put on the reference to give this pose."""
    collapsed = reference.scale == 0
    if (collapsed & (pose.scale != 0)).any():
        raise RigError(
            "the reference pose scales a joint to zero, so nothing can be measured from it. "
            "Choose another `reference`."
        )
    # A scale that is zero in both is unchanged, so its ratio is 1.
    scale_ratio = pose.scale / np.where(collapsed, 1, reference.scale)
    return Pose(
        translation=pose.translation - reference.translation,
        rotation=quaternions.multiply(quaternions.inverse(reference.rotation), pose.rotation),
        scale=np.where(collapsed, 1, scale_ratio),
        morphs=pose.morphs - reference.morphs,
    )


def add(base: Pose, additive: Pose, weights: Floats, morph_weights: Floats) -> Pose:
    """Put an additive pose on a base. A weight of 0 is exact, and -w undoes w.

    Args:
        base: The pose to add to.
        additive: A result of `difference`.
        weights: (F, J), for the joints.
        morph_weights: (F, M).
    """
    weights = weights[..., None]
    rotation_vectors = weights * quaternions.to_rotvec(additive.rotation)
    rotated = quaternions.multiply(base.rotation, quaternions.from_rotvec(rotation_vectors))

    # A ratio that is zero or negative has no fractional power, so it is weighted linearly.
    positive = additive.scale > 0
    geometric_ratio = np.where(positive, additive.scale, 1) ** weights
    linear_ratio = 1 + weights * (additive.scale - 1)
    return Pose(
        translation=base.translation + weights * additive.translation,
        rotation=np.where(weights == 0, base.rotation, rotated),
        scale=base.scale * np.where(positive, geometric_ratio, linear_ratio),
        morphs=base.morphs + morph_weights * additive.morphs,
    )
