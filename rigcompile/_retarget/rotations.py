"""Retargeting rotations.

Each of our joints rotates away from its aligned reference pose just as theirs rotates away from
its own, measured in upright space. Joint axes, bone rolls and unmatched joints therefore do not
matter, and our bone lengths stay.
"""

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._maths import quaternions, transforms
from rigcompile._retarget.matching import Match
from rigcompile._retarget.reference import ReferencePose
from rigcompile._rig.pose import Pose


def measure_rotations(
    theirs: ReferencePose, match: Match, their_matrices: Floats
) -> dict[int, Floats]:
    """Find how far the driver of each of our matched joints has rotated from its reference pose.

    Args:
        theirs: Their reference pose.
        match: Says what drives each of our joints.
        their_matrices: (F, J, 4, 4) their animated joints, in upright space.

    Returns:
        (F, 4) rotations in upright space, by our joint.
    """

    def delta(their_joint: int) -> Floats:
        animated = transforms.orientation(their_matrices[:, their_joint])
        return quaternions.multiply(animated, quaternions.inverse(theirs.orientations[their_joint]))

    deltas = {joint: delta(their_joint) for joint, their_joint in match.pairs.items()}
    for joint, blend in match.blends.items():
        deltas[joint] = quaternions.slerp(delta(blend.start), delta(blend.end), np.array(blend.t))
    return deltas


def apply_rotations(
    pose: Pose, ours: ReferencePose, deltas: dict[int, Floats], alignments: Floats
) -> None:
    """Set the local rotations of our matched joints. The others ride along with their parents.

    Args:
        pose: F frames of our reference pose, which are changed in place.
        ours: Our reference pose.
        deltas: As from `measure_rotations`.
        alignments: (J, 4) as from `align_limbs`.
    """
    skeleton = ours.skeleton
    # The extra row is read at index -1, as the parent of a root: the axes of model space.
    model_axes = quaternions.from_matrix(ours.model_to_upright)
    orientations = np.vstack([ours.orientations, model_axes])

    # Each joint's whole rotation from the reference pose, in upright space. Model space has one
    # too if the model lies down at rest, since the result must stand.
    totals = {-1: quaternions.from_matrix(ours.model.upright @ ours.model_to_upright.T)}
    for joint in np.concatenate(skeleton.levels).tolist():
        parent = int(skeleton.parents[joint])
        if joint not in deltas:
            totals[joint] = totals[parent]
            continue
        totals[joint] = quaternions.multiply(deltas[joint], alignments[joint])

        # The joint makes up the difference between where its parent's axes are, and where they
        # would have to be for it to keep its rest rotation.
        actual_axes = quaternions.multiply(totals[parent], orientations[parent])
        wanted_axes = quaternions.multiply(totals[joint], orientations[parent])
        difference = quaternions.multiply(quaternions.inverse(actual_axes), wanted_axes)
        pose.rotation[:, joint] = quaternions.multiply(difference, skeleton.rest.rotation[0, joint])
