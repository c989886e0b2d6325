"""Forward and backward reaching (Aristidou and Lasenby, 2011)."""

from itertools import pairwise

import numpy as np

from rigcompile._arrays import Floats
from rigcompile._ik.chains import Chain
from rigcompile._maths.vectors import length, unit


def fabrik_step(chain: Chain, target: Floats) -> None:
    """Drag the joints after a tip placed on the (F, 3) target, then point each bone at its dragged end."""
    world = chain.world()
    places = [world[joint][:, :3, 3] for joint in chain.joints]
    dragged = [target]
    for end, start in pairwise(places[::-1]):
        dragged.append(dragged[-1] + unit(start - dragged[-1]) * length(end - start)[:, None])
    point_bones(chain, dragged[-2::-1])


def point_bones(chain: Chain, ends: list[Floats]) -> None:
    """From the root down, point each bone at its own (F, 3) point. Limits apply on the way."""
    world = chain.world()
    for (joint, child), end in zip(pairwise(chain.joints), ends, strict=True):
        parent = world[chain.skeleton.parents[joint]]
        world[joint] = parent @ chain.local(joint)
        chain.swing(joint, world, np.asarray(world[joint] @ chain.local(child))[:, :3, 3], end)
        world[joint] = parent @ chain.local(joint)
