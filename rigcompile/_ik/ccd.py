"""Cyclic coordinate descent (Wang and Chen, 1991)."""

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._ik.chains import Chain

_ROOT_SHARE = 0.4


def ccd_step(chain: Chain, target: Floats) -> None:
    """From the tip's end up, swing each joint towards the (F, 3) target. Those nearer the root do less."""
    world = (
        chain.world()
    )  # Turning a joint moves nothing above it, so this stays true for the next.
    tip = np.tile(np.eye(4), (len(target), 1, 1))
    shares = np.linspace(1, _ROOT_SHARE, len(chain.free)).tolist()
    for joint, child, share in zip(chain.free[::-1], chain.joints[::-1], shares, strict=False):
        tip = chain.local(child) @ tip
        chain.swing(joint, world, (world[joint] @ tip)[:, :3, 3], target, share)
