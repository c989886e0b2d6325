"""CCD: cyclic coordinate descent (Wang and Chen, 1991)."""

from itertools import pairwise

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._ik.chains import Chain

# The fraction of its swing that the root makes. It rises evenly to 1 at the joint above the tip.
# At full weight the root would do most of the work, and swing the whole chain like one rod.
_ROOT_WEIGHT = 0.4


def ccd_step(chain: Chain, target: Floats) -> None:
    """Swing each joint once, from the tip's parent up to the root, to bring the tip to a target.

    Args:
        chain: Has one tip. It is changed in place.
        target: (F, 3) positions in model space.
    """
    # Rotating a joint moves nothing above it, so these matrices stay true for the next joint.
    world = chain.world()
    weights = np.linspace(1, _ROOT_WEIGHT, len(chain.free)).tolist()

    tip_to_joint = np.tile(np.eye(4), (len(target), 1, 1))
    bones_from_tip = reversed(list(pairwise(chain.joints)))
    for (joint, child), weight in zip(bones_from_tip, weights, strict=True):
        tip_to_joint = chain.local(child) @ tip_to_joint
        tip_to_model = world[joint] @ tip_to_joint
        chain.swing(joint, world, start=tip_to_model[:, :3, 3], end=target, weight=weight)
