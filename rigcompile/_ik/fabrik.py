"""FABRIK: forward and backward reaching (Aristidou and Lasenby, 2011).

The pass from the root down rotates joints where the paper moves points, so joint limits apply.
All positions are in model space.
"""

from itertools import pairwise

from rigcompile._arrays import Floats
from rigcompile._ik.chains import Chain
from rigcompile._maths.vectors import length, unit


def fabrik_step(chain: Chain, target: Floats) -> None:
    """Put the tip on a target and drag the joints after it, then follow them from the root.

    Args:
        chain: Has one tip. It is changed in place.
        target: (F, 3) positions.
    """
    world = chain.world()
    # The root cannot move, so it is not dragged.
    positions = [world[joint][:, :3, 3] for joint in chain.joints[1:]]

    dragged = [target]
    for child_position, position in pairwise(reversed(positions)):
        bone_length = length(child_position - position)
        dragged_child = dragged[-1]
        direction = unit(position - dragged_child)
        dragged.append(dragged_child + direction * bone_length[:, None])

    point_bones(chain, dragged[::-1])


def point_bones(chain: Chain, targets: list[Floats]) -> None:
    """Point each bone at its own (F, 3) target, from the root down, as far as limits allow."""
    world = chain.world()
    for (joint, child), target in zip(pairwise(chain.joints), targets, strict=True):
        # The joint has moved with its parent's swing, and its own will move the next.
        parent_matrix = world[chain.parent(joint)]
        world[joint] = parent_matrix @ chain.local(joint)
        child_matrix: Floats = world[joint] @ chain.local(child)
        chain.swing(joint, world, start=child_matrix[:, :3, 3], end=target)
        world[joint] = parent_matrix @ chain.local(joint)
