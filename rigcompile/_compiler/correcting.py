"""All that happens to a pose after blending: limits, then feet, IK and springs."""

from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._compiler.solving import Solving, fault_warnings
from rigcompile._ik.feet import Feet, Floor
from rigcompile._ik.fixed_step import Timebase
from rigcompile._ik.springs import Springs
from rigcompile._rig.pose import Pose
from rigcompile._scene.body_rules import resolve_legs, resolve_limits, resolve_springs
from rigcompile._scene.context import Context
from rigcompile._scene.goals import Goals, Surroundings
from rigcompile._scene.motion import Motion, PoseSource
from rigcompile._tempo import Tempo

_STEPS_A_SECOND = 90  # at least
_STEPS_A_BEAT = 24  # a multiple of this, so that beat-locked clips repeat on the grid
_WARM_UP = 8.0  # seconds in which a loop's springs settle


class Rules:
    """An actor's limits, feet, goals and springs, as the scene gives them."""

    def __init__(self, context: Context, samples: Pose, surroundings: Surroundings) -> None:
        self._context, self._samples = context, samples
        self._limits = resolve_limits(context, samples)
        self._legs = resolve_legs(context, samples)
        self._springs = resolve_springs(context)
        goals = Goals(context, surroundings)
        self._goals, self.follows = goals.goals, goals.follows

    def apply(
        self, motion: Motion, window: tuple[float, float], cycle: float | None, soles: float
    ) -> "Corrected":
        """`cycle` is given if the actor only repeats. `soles` is the height of its lowest point at rest."""
        context, model, limits = self._context, self._context.model, self._limits
        # A loop is played long enough to settle, and that last cycle stands for all.
        settled = (
            cycle * ceil(_WARM_UP / cycle) if cycle and (self._legs or self._springs) else None
        )
        if cycle and settled:
            timebase, expected = (
                Timebase(Tempo([(0, 60 / cycle)]), ceil(cycle * _STEPS_A_SECOND), 0),
                settled + cycle,
            )
        else:
            slowest = min(bpm for _, bpm in context.tempo.changes)
            steps = _STEPS_A_BEAT * ceil(_STEPS_A_SECOND * 60 / slowest / _STEPS_A_BEAT)
            timebase, expected = Timebase(context.tempo, steps, min(0, window[0])), window[1]

        def limited(seconds: Floats) -> Pose:
            pose = motion.pose(seconds)
            for joint, limit in limits.items():
                pose.rotation[:, joint] = limit.clamp(pose.rotation[:, joint])
            return pose

        feet = None
        if self._legs:
            table = context.spec.floor
            floor = Floor(
                soles if table.height is None else table.height, np.tan(np.radians(table.slope))
            )
            feet = Feet(
                model.skeleton, limited, motion.pinned, self._legs, motion.body, soles, floor,
                self._samples, limits, timebase, expected,
            )  # fmt: skip
        solving = Solving(
            model, feet.pose if feet else limited, self._goals, limits, self._samples, context.tempo
        )
        pose: PoseSource = solving.pose
        if self._springs:
            pose = Springs(model.skeleton, pose, self._springs, limits, timebase, expected).pose
        if cycle and settled:
            pose = _looped(pose, settled, cycle)
        return Corrected(context.name, pose, feet, solving)


def _looped(pose: PoseSource, start: float, cycle: float) -> PoseSource:
    return lambda seconds: pose(start + cycle * (np.round(seconds / cycle, 10) % 1))


@dataclass(frozen=True)
class Corrected:
    name: str
    pose: PoseSource
    feet: Feet | None
    solving: Solving

    def review(self, seconds: Floats) -> tuple[list[dict[str, Any]], list[str]]:
        """The IK's faults at these times, and the warnings about them and the feet."""
        faults = self.solving.faults(seconds)
        warnings = fault_warnings(self.name, faults)
        if self.feet and sum(each.skids for each in self.feet.history.covering(np.zeros(1))) > 1:
            warnings.append(
                f"actor.{self.name}.plant_feet: its feet slide along the ground, as in a walk that stays in place, "
                "so those steps are not locked. Use a clip that travels."
            )
        return faults, warnings
