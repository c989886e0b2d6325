"""Running an actor's IK goals over its poses, and telling where they miss."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rigcompile._arrays import Bools, Floats, in_blocks, runs
from rigcompile._errors import first_few
from rigcompile._ik.aim import line_of_sight, solve_aim
from rigcompile._ik.chains import Chain, Limit
from rigcompile._ik.iterative import TOLERANCE, solve_iterative
from rigcompile._ik.jacobian import descend
from rigcompile._ik.limbs import hinge_axis
from rigcompile._ik.two_bone import POLE_IN_LINE, solve_two_bone
from rigcompile._maths import quaternions
from rigcompile._maths.vectors import length, unit
from rigcompile._rig.model import Model
from rigcompile._rig.pose import Pose
from rigcompile._scene.goals import Goal
from rigcompile._scene.motion import PoseSource
from rigcompile._tempo import Tempo

_MISS = 1e-3  # of the chain's length
_AIM_MISS = 1.0  # degrees


@dataclass(eq=False)
class Solving:
    """Goals apply in order, except that Jacobian goals in a row that share joints are met together."""

    model: Model
    beneath: PoseSource
    goals: list[Goal]
    limits: Mapping[int, Limit]
    samples: Pose
    tempo: Tempo

    def __post_init__(self) -> None:
        skeleton = self.model.skeleton
        self._teams: list[list[Goal]] = []
        for goal in self.goals:
            team = self._teams[-1] if self._teams else []
            related = any(
                goal.root in skeleton.lineage(each.root) or each.root in skeleton.lineage(goal.root)
                for each in team
            )
            if related and goal.table.solver == team[0].table.solver == "jacobian":
                team.append(goal)
            else:
                self._teams.append([goal])
        self._hinges = {goal: self._find_hinges(goal) for goal in self.goals}

    def _find_hinges(self, goal: Goal) -> dict[int, Floats]:
        if goal.mid is not None:
            return {goal.mid: hinge_axis(self.model, self.samples, goal.root, goal.mid, goal.tip)}
        path = self.model.skeleton.lineage(goal.tip)
        path = path[path.index(goal.root) :] if goal.table.solver != "aim" else []
        return {
            trio[1]: hinge_axis(self.model, self.samples, *trio)
            for trio in zip(path, path[1:], path[2:], strict=False)
        }

    def pose(self, seconds: Floats) -> Pose:
        return self.run(seconds)[0]

    def run(self, seconds: Floats) -> tuple[Pose, dict[Goal, Floats]]:
        """The solved pose, and each goal's targets."""
        pose, beats = self.beneath(seconds), self.tempo.beats(seconds)
        targets: dict[Goal, Floats] = {}
        for team in self._teams:
            targets |= {goal: goal.target(seconds, pose) for goal in team}
            weights = np.stack([goal.weight(beats) for goal in team], 1)
            if len(rows := np.flatnonzero(weights.any(1))):
                part = pose[rows]
                self._solve(
                    team,
                    part,
                    seconds[rows],
                    np.stack([targets[goal][rows] for goal in team], 1),
                    weights[rows],
                )
                pose[rows] = part
        return pose, targets

    def _solve(
        self, team: list[Goal], pose: Pose, seconds: Floats, targets: Floats, weights: Floats
    ) -> None:
        skeleton, goal = self.model.skeleton, team[0]
        root = min((each.root for each in team), key=lambda joint: len(skeleton.lineage(joint)))
        chain, strongest = (
            Chain(skeleton, pose, root, [each.tip for each in team], self.limits),
            weights.max(1),
        )
        if goal.table.solver == "aim":
            most = None if goal.table.angle is None else np.radians(goal.table.angle)
            solve_aim(chain, goal.shares, goal.forward, targets[:, 0], most)
        elif goal.mid is not None:
            pole, twist = (
                goal.pole and goal.pole(seconds, pose),
                np.radians(goal.twist(self.tempo.beats(seconds))),
            )
            solve_two_bone(
                chain,
                goal.mid,
                self._hinges[goal][goal.mid],
                targets[:, 0],
                pole,
                twist,
                goal.table.soften,
            )
            if (
                chain.limits and not goal.table.soften
            ):  # A limit may have held it back from a target that it can reach.
                chain.free = [goal.root, goal.mid]
                descend(chain, targets, np.ones_like(weights), TOLERANCE)
            if goal.orientation:
                chain.orient(goal.tip, goal.orientation(seconds, pose))
        else:
            # A goal that is fading in, beside a stronger one, pulls less far and less hard.
            shares, ends = weights / strongest[:, None], chain.ends()
            hinges = {joint: axis for each in team for joint, axis in self._hinges[each].items()}
            solve_iterative(
                chain,
                goal.table.solver,
                hinges,
                ends + shares[..., None] * (targets - ends),
                shares,
            )
        chain.write(pose, strongest)

    def faults(self, seconds: Floats) -> list[dict[str, Any]]:
        """The stretches of these times in which a goal at full weight is not met, or its pole shows no side."""
        if not self.goals:
            return []
        measures, beats = in_blocks(self._measure, seconds), self.tempo.beats(seconds).round(6)
        found = []
        for goal, (amounts, sizes, sines) in zip(
            self.goals, measures.transpose(1, 2, 0), strict=True
        ):
            full, aims = goal.weight(beats) > 1 - 1e-6, goal.table.solver == "aim"
            allowed = _AIM_MISS if aims else sizes * (_MISS + goal.table.soften)
            missed = (amounts > allowed) & full & (goal.table.angle is None)
            kinds = (
                ("aim" if aims else "miss", missed),
                ("pole", (sines < 2 * POLE_IN_LINE) & full),
            )
            found += [
                fault
                for kind, flags in kinds
                for fault in self._describe(goal, kind, flags, beats, amounts)
            ]
        return found

    def _describe(
        self, goal: Goal, kind: str, flags: Bools, beats: Floats, amounts: Floats
    ) -> Iterator[dict[str, Any]]:
        for first, end in runs(flags):
            where = {"ik": goal.index, "tip": self.model.skeleton.label(goal.tip), "kind": kind}
            yield where | {
                "start": float(beats[first]),
                "end": float(beats[end - 1]),
                "distance": float(amounts[first:end].max()),
            }

    def _measure(self, seconds: Floats) -> Floats:
        """(F, goals, 3): the miss, the chain's length, and the sine between the target and the pole."""
        pose, targets = self.run(seconds)
        rows = []
        for goal in self.goals:
            chain = Chain(self.model.skeleton, pose, goal.root, [goal.tip])
            place, gaze = line_of_sight(chain, goal.forward)
            miss, sine = length(targets[goal] - place), np.ones(len(seconds))
            if goal.table.solver == "aim":
                miss = np.degrees(
                    length(quaternions.to_rotvec(quaternions.between(gaze, targets[goal] - place)))
                )
            if goal.pole:
                root = chain.world()[goal.root][:, :3, 3]
                sine = length(
                    np.cross(unit(targets[goal] - root), unit(goal.pole(seconds, pose) - root))
                )
            rows.append(np.stack(np.broadcast_arrays(miss, chain.length(), sine), 1))
        return np.stack(rows, 1)


def fault_warnings(actor: str, faults: list[dict[str, Any]]) -> list[str]:
    """One sentence for each goal and kind of fault."""
    groups: dict[tuple[int, str, str], list[dict[str, Any]]] = {}
    for fault in faults:
        groups.setdefault((fault["ik"], fault["tip"], fault["kind"]), []).append(fault)
    warnings = []
    for (index, tip, kind), each in groups.items():
        beats = first_few([f"{fault['start']:.4g} to {fault['end']:.4g}" for fault in each])
        worst = max(fault["distance"] for fault in each)
        what = {
            "miss": (
                f"misses its target by up to {worst:.3g} at beats {beats}. Move it nearer, or widen any limits. "
                "`rigcompile inspect` lists the joints' places"
            ),
            "aim": f"looks up to {worst:.3g} degrees past its target at beats {beats}. Widen the limits",
            "pole": f"has pole and target in line at beats {beats}, so the bend may swing round. Move the pole",
        }
        warnings.append(f"actor.{actor}.ik.{index}: {tip} {what[kind]}.")
    return warnings
