"""Running the iterative solvers. Each frame stops on its own, so no frame depends on the others."""

from collections.abc import Callable

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._ik.ccd import ccd_step
from rigcompile._ik.chains import Chain
from rigcompile._ik.fabrik import fabrik_step, point_bones
from rigcompile._ik.jacobian import descend
from rigcompile._maths import quaternions
from rigcompile._maths.vectors import TINY, length

TOLERANCE = 1e-6  # of the chain's length
_SWEEPS = 24
_STEPS: dict[str, Callable[[Chain, Floats], None]] = {"ccd": ccd_step, "fabrik": fabrik_step}


def solve_iterative(
    chain: Chain, solver: str, hinges: dict[int, Floats], targets: Floats, weights: Floats
) -> None:
    """Bring the tips to (F, tips, 3) targets. `hinges` are the axes that straight joints should bend about."""
    frames, size = np.arange(len(targets)), chain.length()
    start, root = chain[frames], chain.world()[chain.joints[0]][:, :3, 3]
    distances = length(targets - root[:, None])
    _loosen(chain, hinges, length(chain.ends() - root[:, None]), distances, size, weights)
    if len(chain.tips) == 1 and (far := distances[:, 0] >= size).any():
        stretched = chain[far]
        point_bones(stretched, [targets[far, 0]] * len(chain.free))
        chain[far] = stretched
    for _ in range(_SWEEPS if solver in _STEPS else 0):
        missing = length(targets - chain.ends())[:, 0] > TOLERANCE * size
        if not len(rows := np.flatnonzero(missing & (distances[:, 0] < size))):
            break
        _STEPS[solver](part := chain[rows], targets[rows, 0])
        chain[rows] = part
    # CCD and FABRIK give the pose its shape, but crawl near full reach and against limits. This finishes it.
    descend(chain, targets, weights, TOLERANCE)
    before, after = (
        np.square(length(targets - each.ends()) * weights).sum(1) for each in (start, chain)
    )
    chain[after > before] = start[after > before]


def _loosen(
    chain: Chain,
    hinges: dict[int, Floats],
    now: Floats,
    wanted: Floats,
    size: Floats,
    weights: Floats,
) -> None:
    """A straight chain cannot see a target on its own line. Bend it a little, the more the nearer that is."""
    size = np.maximum(size, TINY)[:, None]
    straight = 1.0 if len(chain.tips) > 1 else ((now / size - 0.9) / 0.08).clip(0, 1)
    amount = (np.sqrt(((now - wanted) / size).clip(0, 0.25)) * straight * weights).max(1)
    for joint, axis in hinges.items():
        chain.rotate(joint, quaternions.from_axis_angle(axis, 2 * amount / len(hinges)))
