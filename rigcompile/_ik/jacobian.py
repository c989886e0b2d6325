"""Damped least squares (Buss, "Introduction to Inverse Kinematics", 2004), for any number of goals at once."""

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._ik.chains import Chain
from rigcompile._maths import quaternions
from rigcompile._maths.vectors import TINY, length, unit

_STEPS = 80
_FIRST_DAMPING = 0.1  # in squared lengths of the chain
_MOST_DAMPING = 1e4
_ROOT_LOOSENESS = 0.25
_LONGEST_TURN = 0.5  # radians in one step


def jacobian(chain: Chain) -> Floats:
    """(F, tips, 3, free joints, 3): how each tip moves as each joint turns about its parent's axes."""
    world, skeleton = chain.world(), chain.skeleton
    columns = np.zeros((len(world[chain.tips[0]]), len(chain.tips), 3, len(chain.free), 3))
    for goal, tip in enumerate(chain.tips):
        for index, joint in enumerate(chain.free):
            if joint in skeleton.lineage(tip):
                moves = np.cross(
                    np.eye(3), chain.seen_from(joint, world, world[tip][:, :3, 3])[:, None]
                )
                columns[:, goal, :, index] = world[skeleton.parents[joint]][
                    :, :3, :3
                ] @ moves.swapaxes(1, 2)
    return columns


def descend(chain: Chain, targets: Floats, weights: Floats, tolerance: float) -> None:
    """Bring the tips towards (F, tips, 3) targets, which matter by (F, tips) weights.

    A step that makes a frame worse is undone and its damping raised, so the result is never worse than the start.
    """
    size = chain.length()
    scales = weights[..., None] / np.where(size > TINY, size, np.inf)[:, None, None]
    errors = (targets - chain.ends()) * scales
    costs, damping = np.square(errors).sum((1, 2)), np.full(len(targets), _FIRST_DAMPING)
    for _ in range(_STEPS):
        if not len(rows := np.flatnonzero((costs > tolerance**2) & (damping < _MOST_DAMPING))):
            break
        trial = _step(chain[rows], errors[rows], scales[rows], damping[rows])
        tried = (targets[rows] - trial.ends()) * scales[rows]
        better = np.square(tried).sum((1, 2)) < costs[rows] * (1 - 1e-9)
        chain[rows[better]] = trial[better]
        errors[rows[better]], costs[rows[better]] = (
            tried[better],
            np.square(tried[better]).sum((1, 2)),
        )
        damping[rows] *= np.where(better, 0.5, 4)


def _step(chain: Chain, errors: Floats, scales: Floats, damping: Floats) -> Chain:
    frames = np.arange(len(errors))
    columns = (jacobian(chain) * scales[..., None, None]).reshape(
        len(frames), -1, len(chain.free), 3
    )
    # Joints near the root have the longest levers, and would do all the work if they were not made stiffer.
    depths = np.array([len(chain.skeleton.lineage(joint)) for joint in chain.free])
    looseness = np.interp(depths, (depths.min() - 1e-9, depths.max()), (_ROOT_LOOSENESS, 1))[
        :, None
    ]
    columns *= looseness
    for _ in range(3 if chain.limits else 1):
        matrix = columns.reshape(*columns.shape[:2], -1)
        system = matrix @ matrix.swapaxes(1, 2) + (damping[:, None, None] + 1e-12) * np.eye(
            matrix.shape[1]
        )
        turns = (
            matrix.swapaxes(1, 2) @ np.linalg.solve(system, errors.reshape(len(frames), -1, 1))
        ).reshape(len(frames), -1, 3)
        turns *= looseness
        turns *= np.minimum(_LONGEST_TURN / np.maximum(length(turns).max(1), 1e-300), 1)[
            :, None, None
        ]
        trial = chain[frames]
        for index, joint in enumerate(chain.free):
            trial.rotate(joint, quaternions.from_rotvec(turns[:, index]))
            if joint in chain.limits:
                # The way that a limit refused is taken out, so that the next try leaves it to other joints.
                done = quaternions.multiply(
                    trial.rotations[joint], quaternions.inverse(chain.rotations[joint])
                )
                refused = turns[:, index] - quaternions.to_rotvec(
                    quaternions.aligned(done, quaternions.IDENTITY)
                )
                way = (
                    unit(refused)
                    * (length(refused) > 0.1 * length(turns[:, index]) + 1e-9)[:, None]
                )
                columns[:, :, index] -= (columns[:, :, index] @ way[..., None]) * way[:, None]
    return trial
