"""The table of IK solvers. A new solver is one new module and one row here."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._ik.aim import solve_aim
from rigcompile._ik.chains import Chain
from rigcompile._ik.constraints import Goal
from rigcompile._ik.iterative import TOLERANCE, solve_iterative
from rigcompile._ik.jacobian import solve_jacobian
from rigcompile._ik.targets import Moments
from rigcompile._ik.two_bone import solve_two_bone


@dataclass(frozen=True, eq=False)
class Task:
    """G goals to meet together, over F frames. Only Jacobian goals come more than one at a time."""

    goals: list[Goal]
    targets: Floats  # (F, G, 3) in model space
    weights: Floats  # (F, G)
    moments: Moments


def _two_bone(chain: Chain, task: Task) -> None:
    (goal,) = task.goals
    assert goal.mid is not None
    solve_two_bone(
        chain,
        goal.mid,
        goal.hinges[goal.mid],
        task.targets[:, 0],
        pole=goal.pole.at(task.moments) if goal.pole else None,
        twist=np.radians(goal.twist(task.moments.beats)),
        soften=goal.soften,
    )
    if chain.limits and not goal.soften:
        # A limit may have held the limb back from a target that it can reach another way.
        chain.free = [goal.root, goal.mid]
        solve_jacobian(chain, task.targets, np.ones_like(task.weights), TOLERANCE)
    if goal.orientation:
        chain.orient(goal.tip, goal.orientation.at(task.moments))


def _aim(chain: Chain, task: Task) -> None:
    (goal,) = task.goals
    solve_aim(chain, goal.aim_weights, goal.forward, task.targets[:, 0], max_angle=goal.max_angle)


def _iterative(chain: Chain, task: Task) -> None:
    # A goal that is fading in, beside a stronger one, pulls less far and less hard.
    relative_weights = task.weights / task.weights.max(1)[:, None]
    tips = chain.tip_positions()
    targets = tips + relative_weights[..., None] * (task.targets - tips)
    hinges = {joint: axis for goal in task.goals for joint, axis in goal.hinges.items()}
    solve_iterative(chain, task.goals[0].solver, hinges, targets, weights=relative_weights)


# Each rotates the chain's joints to meet the task at full weight.
SOLVERS: dict[str, Callable[[Chain, Task], None]] = {
    "two_bone": _two_bone,
    "aim": _aim,
    "ccd": _iterative,
    "fabrik": _iterative,
    "jacobian": _iterative,
}
