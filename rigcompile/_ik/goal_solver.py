"""The modifier that runs an actor's IK goals over its poses."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rigcompile._arrays import Floats, in_blocks
from rigcompile._ik.chains import Chain
from rigcompile._ik.constraints import Goal
from rigcompile._ik.misses import describe_misses, find_misses, is_missed, measure_goal
from rigcompile._ik.modifiers import Marker, Modifier, ModifierContext, Review
from rigcompile._ik.note_plan import NotePlan, plan_notes
from rigcompile._ik.sight import touching_points
from rigcompile._ik.solvers import SOLVERS, Task
from rigcompile._ik.targets import Moments
from rigcompile._ik.touches import NoteTarget
from rigcompile._reports import IkMiss
from rigcompile._rig.pose import Pose, PoseSource
from rigcompile._rig.skeleton import Skeleton


@dataclass(frozen=True, eq=False)
class _Pull:
    """What one goal asks for at F instants."""

    targets: Floats  # (F, 3)
    weights: Floats  # (F,)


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
            if isinstance(goal.target, NoteTarget) and not goal.aims:  # Notes are summed up below.
                found = [miss for miss in found if miss["kind"] == "pole"]
            warnings += describe_misses(goal, found)
        warnings += self._notes.warnings(
            lambda times: self._solve(times)[0], seconds.min(), seconds.max()
        )
        return Review(tuple(misses), tuple(warnings))

    def markers(self, second: float) -> list[Marker]:
        """List the goals at one instant. Whether each can be met does not depend on its weight."""
        seconds = np.array([second])
        solved, pulls = self._solve(seconds)
        is_partial = any(pull.weights[0] % 1 for pull in pulls.values())
        in_full = self._solve(seconds, in_full=True)[0] if is_partial else solved
        return [
            Marker(
                index=goal.index,
                tip=goal.tip,
                target=pulls[goal].targets[0],
                pole=goal.pole.at(solved)[0] if goal.pole else None,
                weight=float(pulls[goal].weights[0]),
                missed=bool(is_missed(goal, measure_goal(goal, pulls[goal].targets, in_full))[0]),
            )
            for goal in self._goals
        ]

    @cached_property
    def _notes(self) -> NotePlan:
        return plan_notes(self._goals, self._animated)

    def _animated(self, seconds: Floats) -> Moments:
        return Moments(
            seconds=seconds,
            beats=self.context.tempo.beats(seconds),
            skeleton=self.skeleton,
            pose=self.beneath(seconds),
            surroundings=self.context.surroundings,
        )

    def _solve(
        self, seconds: Floats, *, in_full: bool = False
    ) -> tuple[Moments, dict[Goal, _Pull]]:
        """Give the instants with their solved pose, and what each goal asked for.

        With `in_full`, a goal that has any weight has all of it.
        """
        moments = self._animated(seconds)
        pulls: dict[Goal, _Pull] = {}
        for goals in self._batches:
            pulls |= {goal: self._pull(goal, moments) for goal in goals}
            batch = [pulls[goal] for goal in goals]
            if in_full:
                batch = [replace(pull, weights=np.ceil(pull.weights)) for pull in batch]
            self._solve_batch(goals, batch, moments)
        return moments, pulls

    def _pull(self, goal: Goal, moments: Moments) -> _Pull:
        weights = goal.weight(moments.beats)
        if not isinstance(goal.target, NoteTarget):
            return _Pull(goal.target.at(moments), weights)
        points_stage, easing = self._notes.at(goal, moments.seconds)
        return _Pull(touching_points(points_stage, goal.target.limb, moments), weights * easing)

    def _solve_batch(self, goals: list[Goal], pulls: list[_Pull], moments: Moments) -> None:
        """Move `moments.pose` towards the goals' targets, in the frames where they have weight."""
        targets = np.stack([pull.targets for pull in pulls], 1)
        weights = np.stack([pull.weights for pull in pulls], 1)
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
        solved, pulls = self._solve(seconds)
        measures = [
            np.column_stack([measure_goal(goal, pulls[goal].targets, solved), pulls[goal].weights])
            for goal in self._goals
        ]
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
