"""The modifier that runs an actor's IK goals over its poses."""

from dataclasses import replace

import numpy as np

from rigcompile._arrays import Floats, in_blocks
from rigcompile._ik.chains import Chain
from rigcompile._ik.constraints import Goal
from rigcompile._ik.misses import describe_misses, find_misses, measure_goal
from rigcompile._ik.modifiers import Marker, Modifier, ModifierContext, Review
from rigcompile._ik.solvers import SOLVERS, Task
from rigcompile._ik.targets import Moments
from rigcompile._reports import IkMiss
from rigcompile._rig.pose import Pose, PoseSource
from rigcompile._rig.skeleton import Skeleton


class GoalSolver(Modifier):
    """Meets goals in order, but for Jacobian goals in a row that share joints: those together."""

    def __init__(self, beneath: PoseSource, context: ModifierContext) -> None:
        super().__init__(beneath, context)
        self._goals = context.constraints.goals
        self._batches = _batch_goals(self._goals, self.skeleton)

    @staticmethod
    def is_needed(context: ModifierContext) -> bool:
        """Tell whether the actor has goals."""
        return bool(context.constraints.goals)

    def pose(self, seconds: Floats) -> Pose:
        """Solve every goal."""
        solved, _ = self._solve(seconds)
        return solved.pose

    def review(self, seconds: Floats) -> Review:
        """Find the stretches in which a goal at full weight is not met, or its pole is no use."""
        measures = in_blocks(self._measure, seconds)
        beats = self.context.tempo.beats(seconds).round(6)
        misses: list[IkMiss] = []
        warnings = []
        for column, goal in enumerate(self._goals):
            found = find_misses(goal, self.skeleton.label(goal.tip), beats, measures[:, column])
            misses += found
            warnings += describe_misses(goal, found)
        return Review(tuple(misses), tuple(warnings))

    def markers(self, second: float) -> list[Marker]:
        """List the goals that have any weight at one instant."""
        solved, targets = self._solve(np.array([second]))
        misses = self.review(solved.seconds).misses
        missed = {miss["ik"] for miss in misses if miss["kind"] != "pole"}
        return [
            Marker(
                tip=goal.tip,
                target=targets[goal][0],
                pole=goal.pole.at(solved)[0] if goal.pole else None,
                missed=goal.index in missed,
            )
            for goal in self._goals
            if goal.weight(solved.beats)[0] > 0
        ]

    def _solve(self, seconds: Floats) -> tuple[Moments, dict[Goal, Floats]]:
        """Give the instants with their solved pose, and the (F, 3) targets that each goal had."""
        moments = Moments(
            seconds=seconds,
            beats=self.context.tempo.beats(seconds),
            skeleton=self.skeleton,
            pose=self.beneath(seconds),
            surroundings=self.context.surroundings,
        )
        targets: dict[Goal, Floats] = {}
        for goals in self._batches:
            targets |= {goal: goal.target.at(moments) for goal in goals}
            self._solve_batch(goals, np.stack([targets[goal] for goal in goals], 1), moments)
        return moments, targets

    def _solve_batch(self, goals: list[Goal], targets: Floats, moments: Moments) -> None:
        """Move `moments.pose` towards (F, G, 3) targets, in the frames where they have weight."""
        weights = np.stack([goal.weight(moments.beats) for goal in goals], 1)
        frames = np.flatnonzero(weights.any(1))
        if not len(frames):
            return
        active = replace(
            moments,
            seconds=moments.seconds[frames],
            beats=moments.beats[frames],
            pose=moments.pose[frames],
        )
        roots = [goal.root for goal in goals]
        highest_root = min(roots, key=lambda joint: len(self.skeleton.lineage(joint)))
        tips = [goal.tip for goal in goals]
        limits = self.context.constraints.limits
        chain = Chain(self.skeleton, active.pose, highest_root, tips, limits=limits)
        SOLVERS[goals[0].solver](chain, Task(goals, targets[frames], weights[frames], active))
        chain.blend_into(active.pose, weights[frames].max(1))
        moments.pose[frames] = active.pose

    def _measure(self, seconds: Floats) -> Floats:
        solved, targets = self._solve(seconds)
        measures = [measure_goal(goal, targets[goal], solved) for goal in self._goals]
        return np.stack(measures, 1)


def _batch_goals(goals: tuple[Goal, ...], skeleton: Skeleton) -> list[list[Goal]]:
    def solved_together(first: Goal, second: Goal) -> bool:
        if not first.solver == second.solver == "jacobian":
            return False
        return first.root in skeleton.lineage(second.root) or (
            second.root in skeleton.lineage(first.root)
        )

    batches: list[list[Goal]] = []
    for goal in goals:
        if batches and any(solved_together(goal, other) for other in batches[-1]):
            batches[-1].append(goal)
        else:
            batches.append([goal])
    return batches
