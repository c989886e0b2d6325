"""Telling an author where an IK goal is not met."""

from typing import Literal

import numpy as np

from rigcompile._arrays import Bools, Floats, runs
from rigcompile._errors import first_few
from rigcompile._ik.aim import line_of_sight
from rigcompile._ik.chains import Chain
from rigcompile._ik.constraints import Goal
from rigcompile._ik.targets import Moments
from rigcompile._ik.two_bone import POLE_IN_LINE
from rigcompile._maths import quaternions
from rigcompile._maths.vectors import length, unit
from rigcompile._reports import IkMiss

_REACH_TOLERANCE = 1e-3  # of the chain's length
_AIM_TOLERANCE = 1.0  # degrees
FULL_WEIGHT = 1 - 1e-6

_WARNINGS = {
    "miss": (
        "misses its target by up to {worst:.3g} at beats {beats}. Move it nearer, or widen any "
        "limits. `rigcompile inspect` lists the joints' places."
    ),
    "aim": "looks up to {worst:.3g} degrees past its target at beats {beats}. Widen the limits.",
    "pole": (
        "has pole and target in line at beats {beats}, so the bend may swing round. Move the pole."
    ),
}


def measure_goal(goal: Goal, targets: Floats, solved: Moments) -> Floats:
    """Measure how well a solved pose meets a goal's (F, 3) targets.

    Returns:
        (F, 3) rows of: the error, in model units or for an aim in degrees; the chain's length;
        and the sine of the angle between the target and the pole, as seen from the root.
    """
    chain = Chain(solved.skeleton, solved.pose, goal.root, [goal.tip])
    tip, gaze = line_of_sight(chain, goal.forward)
    if goal.aims:
        rotation = quaternions.shortest_arc(gaze, targets - tip)
        error = np.degrees(length(quaternions.to_rotvec(rotation)))
    else:
        error = length(targets - tip)

    pole_sine = np.ones(len(targets))
    if goal.pole:
        root = chain.world()[goal.root][:, :3, 3]
        to_target = unit(targets - root)
        to_pole = unit(goal.pole.at(solved) - root)
        pole_sine = length(np.cross(to_target, to_pole))
    return np.stack(np.broadcast_arrays(error, chain.length(), pole_sine), 1)


def is_missed(goal: Goal, measures: Floats) -> Bools:
    """Tell from the rows of `measure_goal` where a goal is not met."""
    error = measures[:, 0]
    chain_length = measures[:, 1]
    if not goal.aims:
        return np.asarray(error > chain_length * (_REACH_TOLERANCE + goal.soften))
    # An aim with a largest angle is meant to fall short.
    return np.asarray((error > _AIM_TOLERANCE) & (goal.max_angle is None))


def find_misses(goal: Goal, tip_label: str, beats: Floats, measures: Floats) -> list[IkMiss]:
    """Find the stretches of (F,) beats in which a goal at full weight goes wrong.

    Args:
        goal: The goal.
        tip_label: How messages name its tip.
        beats: The frames' times.
        measures: What `measure_goal` gave for them, and then the goal's weight: (F, 4).
    """
    error, _, pole_sine, weights = measures.T
    full_weight = weights > FULL_WEIGHT

    def stretches(kind: Literal["miss", "aim", "pole"], wrong: Bools) -> list[IkMiss]:
        return [
            IkMiss(
                ik=goal.index,
                tip=tip_label,
                kind=kind,
                start=float(beats[first]),
                end=float(beats[end - 1]),
                distance=float(error[first:end].max()),
            )
            for first, end in runs(wrong & full_weight)
        ]

    missed = is_missed(goal, measures)
    if goal.aims:
        return stretches("aim", missed)
    return stretches("miss", missed) + stretches("pole", pole_sine < 2 * POLE_IN_LINE)


def describe_misses(goal: Goal, misses: list[IkMiss]) -> list[str]:
    """Word one warning for each kind of miss that a goal has."""
    key = ".".join(map(str, goal.key_path))
    warnings = []
    for kind, template in _WARNINGS.items():
        alike = [miss for miss in misses if miss["kind"] == kind]
        if alike:
            beats = first_few([f"{miss['start']:.4g} to {miss['end']:.4g}" for miss in alike])
            worst = max(miss["distance"] for miss in alike)
            warnings.append(f"{key}: {alike[0]['tip']} {template.format(worst=worst, beats=beats)}")
    return warnings
