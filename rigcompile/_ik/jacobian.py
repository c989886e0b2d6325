"""Jacobian IK by damped least squares, for any number of goals at once.

See Buss, "Introduction to Inverse Kinematics", 2004. The damping adapts as in Levenberg-Marquardt.
Errors are measured in lengths of the chain, so the constants suit a chain of any size.
"""

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._ik.chains import Chain
from rigcompile._maths import quaternions
from rigcompile._maths.vectors import TINY, length, unit

_MAX_ITERATIONS = 80
_MAX_STEP_ANGLE = 0.5  # radians; the Jacobian only holds for small rotations
_MIN_IMPROVEMENT = 1e-9  # as a fraction of the cost; any less may be rounding error

_INITIAL_DAMPING = 0.1  # in squared lengths of the chain
_MIN_DAMPING = 1e-12  # keeps the system solvable where the chain is singular
_MAX_DAMPING = 1e4  # A frame that needs this much is stuck, and stops.
_DAMPING_AFTER_SUCCESS = 0.5  # factors
_DAMPING_AFTER_FAILURE = 4

_ROOT_MOBILITY = 0.25  # It rises evenly to 1 at the deepest joint.

_ATTEMPTS_WITH_LIMITS = 3  # at each step
# A limit blocks a joint if it takes away this fraction of its step, and more than rounding error.
_BLOCKED_FRACTION = 0.1
_BLOCKED_MIN_ANGLE = 1e-9


def jacobian(chain: Chain) -> Floats:
    """Find how each tip moves in model space as each free joint rotates about its parent's axes.

    Returns:
        (F, tips, 3, free joints, 3) lengths per radian.
    """
    world = chain.world()
    frame_count = len(world[chain.root])
    derivatives = np.zeros((frame_count, len(chain.tips), 3, len(chain.free), 3))
    for tip_index, tip in enumerate(chain.tips):
        tip_model = world[tip][:, :3, 3]
        ancestors = chain.skeleton.lineage(tip)
        for joint_index, joint in enumerate(chain.free):
            if joint not in ancestors:
                continue
            lever_parent = chain.offset_from(joint, world, tip_model)
            velocities_parent = np.cross(np.eye(3), lever_parent[:, None]).swapaxes(1, 2)
            parent_to_model = world[chain.parent(joint)][:, :3, :3]
            derivatives[:, tip_index, :, joint_index] = parent_to_model @ velocities_parent
    return derivatives


def solve_jacobian(chain: Chain, targets: Floats, weights: Floats, tolerance: float) -> None:
    """Rotate a chain's free joints to bring its tips towards their targets.

    A step that makes a frame worse is dropped and that frame's damping is raised, so the result
    is never worse than the start.

    Args:
        chain: Is changed in place.
        targets: (F, tips, 3) positions in model space.
        weights: (F, tips) how much each target matters.
        tolerance: The error at which a frame is done, as a fraction of the chain's length.
    """
    chain_length = chain.length()
    # A chain of no length can do nothing. Dividing by infinity leaves it no error to work on.
    divisor = np.where(chain_length > TINY, chain_length, np.inf)
    error_scales = weights[..., None] / divisor[:, None, None]

    errors = (targets - chain.tip_positions()) * error_scales
    costs = np.square(errors).sum(axis=(1, 2))
    damping = np.full(len(targets), _INITIAL_DAMPING)

    for _ in range(_MAX_ITERATIONS):
        frames = np.flatnonzero((costs > tolerance**2) & (damping < _MAX_DAMPING))
        if not len(frames):
            break

        trial = _try_step(chain[frames], errors[frames], error_scales[frames], damping[frames])
        trial_errors = (targets[frames] - trial.tip_positions()) * error_scales[frames]
        trial_costs = np.square(trial_errors).sum(axis=(1, 2))

        better = trial_costs < costs[frames] * (1 - _MIN_IMPROVEMENT)
        improved = frames[better]
        chain[improved] = trial[better]
        errors[improved] = trial_errors[better]
        costs[improved] = trial_costs[better]
        damping[frames] *= np.where(better, _DAMPING_AFTER_SUCCESS, _DAMPING_AFTER_FAILURE)


def _try_step(chain: Chain, errors: Floats, error_scales: Floats, damping: Floats) -> Chain:
    """Take one step on a copy of the chain.

    Args:
        chain: Is left as it is.
        errors: (F, tips, 3) from the tips to their targets, already scaled.
        error_scales: (F, tips, 1) the factors that they were scaled by.
        damping: (F,) higher for a shorter and safer step.
    """
    frame_count = len(errors)
    mobility = _mobility(chain)
    scaled_jacobian = jacobian(chain) * error_scales[..., None, None]
    columns = scaled_jacobian.reshape(frame_count, -1, len(chain.free), 3)
    columns *= mobility

    attempts = _ATTEMPTS_WITH_LIMITS if chain.limits else 1
    for _ in range(attempts):
        rotvecs = _damped_least_squares(columns, errors, damping) * mobility
        rotvecs = _shorten_step(rotvecs)

        trial = chain[np.arange(frame_count)]
        for index, joint in enumerate(chain.free):
            rotvec = rotvecs[:, index]
            trial.rotate(joint, quaternions.from_rotvec(rotvec))
            if joint in chain.limits:
                # Project out the axis that the limit blocked, so that the next attempt leaves
                # that part of the work to other joints.
                axis = _blocked_axis(rotvec, chain.rotations[joint], trial.rotations[joint])
                along_axis = columns[:, :, index] @ axis[..., None]
                columns[:, :, index] -= along_axis * axis[:, None]
    return trial


def _mobility(chain: Chain) -> Floats:
    """Weigh how readily each free joint rotates: (free joints, 1).

    Joints near the root have the longest levers, and would do all the work if they were not made
    stiffer.
    """
    lineages = [chain.skeleton.lineage(joint) for joint in chain.free]
    depths = np.array([len(lineage) for lineage in lineages])
    # The margin keeps the range from being empty when there is only one joint.
    depth_range = (depths.min() - 1e-9, depths.max())
    mobility: Floats = np.interp(depths, depth_range, (_ROOT_MOBILITY, 1))
    return mobility[:, None]


def _damped_least_squares(columns: Floats, errors: Floats, damping: Floats) -> Floats:
    """Compute J^T (J J^T + damping I)^-1 errors.

    Args:
        columns: (F, 3 * tips, free joints, 3) the Jacobian J.
        errors: (F, tips, 3) how the tips should move.
        damping: (F,) the square of Buss's lambda.

    Returns:
        (F, free joints, 3) rotation vectors.
    """
    frame_count, row_count = columns.shape[:2]
    matrix = columns.reshape(frame_count, row_count, -1)
    transposed = matrix.swapaxes(1, 2)
    diagonal = (damping[:, None, None] + _MIN_DAMPING) * np.eye(row_count)
    system = matrix @ transposed + diagonal
    solution = np.linalg.solve(system, errors.reshape(frame_count, -1, 1))
    return np.asarray(transposed @ solution).reshape(frame_count, -1, 3)


def _shorten_step(rotvecs: Floats) -> Floats:
    """Scale down each frame's (F, free joints, 3) rotation vectors until none is too long."""
    # The floor is for a step of nothing.
    largest_angle = np.maximum(length(rotvecs).max(axis=1), 1e-300)
    fraction = np.minimum(_MAX_STEP_ANGLE / largest_angle, 1)
    return np.asarray(rotvecs * fraction[:, None, None])


def _blocked_axis(wanted_rotvec: Floats, before: Floats, after: Floats) -> Floats:
    """Find the axis about which a limit held a joint back.

    Args:
        wanted_rotvec: (F, 3) the step that was asked of the joint.
        before: (F, 4) its local rotations before the step.
        after: (F, 4) the same after the step and the limit.

    Returns:
        (F, 3) unit vectors, or zeros where the joint was free.
    """
    achieved = quaternions.multiply(after, quaternions.inverse(before))
    achieved = quaternions.aligned(achieved, quaternions.IDENTITY)
    refused_rotvec = wanted_rotvec - quaternions.to_rotvec(achieved)
    threshold = _BLOCKED_FRACTION * length(wanted_rotvec) + _BLOCKED_MIN_ANGLE
    blocked = length(refused_rotvec) > threshold
    return np.where(blocked[:, None], unit(refused_rotvec), 0.0)
